"""See docs/benchmarks.md."""
