"""The cheapest assignment within size limits where the clusters are many, in memory that is linear in the rows."""
