"""What people are told about the groups. `analysis.analyze` gathers it."""
