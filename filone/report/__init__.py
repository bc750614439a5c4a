"""A job's result as one self-contained HTML page."""
