"""The only code that speaks to Redis. Every change of state is one atomic operation in `lua/`."""
