"""A file beyond memory: `cutting` makes its parts, `sampling` its sample, and `parts` passes over all rows."""
