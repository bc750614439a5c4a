"""One evolutionary engine, and the algorithms that run on it."""
