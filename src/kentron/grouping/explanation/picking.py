"""Picking a few rows out of many, alike on every run."""

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.selection.samples import drawn


def evenly(rows: Counts, most: int) -> Counts:
    """At most so many of the rows, in order, drawn alike on every run."""
    # A fixed stride could fall in step with a cycle in the table, such as the days of the week.
    return rows[drawn(len(rows), most, np.random.default_rng(0))]


def smallest(values: Floats, count: int) -> Counts:
    """The places of the smallest values, in rising order, with ties in the order of the rows."""
    last = min(count, len(values)) - 1
    candidates = np.flatnonzero(values <= np.partition(values, last)[last])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]
