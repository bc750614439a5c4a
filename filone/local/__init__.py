"""`filone serve`: Redis, a worker and the API on one machine."""
