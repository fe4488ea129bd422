"""The pruning screen, for many centers on columns that are few or correlated."""
