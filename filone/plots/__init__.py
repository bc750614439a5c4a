"""Pictures of results. A plot turns tables into a `Chart`; only `painter` imports matplotlib."""
