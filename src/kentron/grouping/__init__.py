"""From a typed table to explained groups, and the saved model."""

from kentron.grouping.deciding import Prepared, prepare
from kentron.grouping.options import PrepareOptions
from kentron.grouping.preparation import Batch, Feature, Preparation

__all__ = ["Batch", "Feature", "Preparation", "PrepareOptions", "Prepared", "prepare"]
