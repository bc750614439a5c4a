"""Data sets: reading files, and preparing their rows for an algorithm."""
