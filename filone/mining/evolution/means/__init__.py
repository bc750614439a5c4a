"""The genetic k-means algorithms."""
