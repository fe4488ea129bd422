"""The space that k-means works in: `scaling` decides it, and `transform` puts rows into it."""
