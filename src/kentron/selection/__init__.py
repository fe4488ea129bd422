"""Choosing k: the sweep, its scores and the verdict."""

from kentron.selection.choice import ChosenK, choose
from kentron.selection.samples import SAMPLE_ROWS
from kentron.selection.valleys import Border, borders

__all__ = ["SAMPLE_ROWS", "Border", "ChosenK", "borders", "choose"]
