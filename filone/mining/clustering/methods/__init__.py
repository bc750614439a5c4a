"""How each algorithm finds its clusters."""
