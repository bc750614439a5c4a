"""What `ga_rules` and `gp_rules` share, and the species that each evolves."""
