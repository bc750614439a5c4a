"""Decision trees by Hunt's algorithm."""
