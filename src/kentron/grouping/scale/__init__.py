"""The space that k-means works in.

`scaling` decides each column's scale, by `evidence` under --scale auto. `learning` finds a `stretch` from the groups,
and `transform` puts rows into the space.
"""
