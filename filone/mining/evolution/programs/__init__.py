"""Typed programs: how they are run, bred, tuned, simplified and written."""
