"""What people are told about the groups. `analysis.explain` gathers it."""
