"""Choosing k: the sweep, its scores and the verdict."""

from kentron.selection.choice import Choice, choose
from kentron.selection.separation import Border, borders

__all__ = ["Border", "Choice", "borders", "choose"]
