"""Choosing k: the sweep, its scores and the verdict."""

from kentron.selection.choice import Choice, choose
from kentron.selection.samples import SAMPLE_ROWS
from kentron.selection.separation import Border, borders

__all__ = ["SAMPLE_ROWS", "Border", "Choice", "borders", "choose"]
