"""Which columns count, what a blank means, and each column's scale. `prepared.prepare` decides it all."""

from kentron.grouping.preparation.transform import LARGEST_SCALED

__all__ = ["LARGEST_SCALED"]
