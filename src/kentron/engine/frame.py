"""The frame that float32 work is done in: an origin among the rows, and a scale that brings them near 1.

Any frame gives the same labels. A good one leaves fewer rows to the float64 check. The centers' drift between
passes, which wears a row's bounds down, is measured in the frame too.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Singles
from kentron.engine.compiling import inlined
from kentron.engine.source import Source, prefetch_cell, read_lanes, read_singles
from kentron.engine.vectors.across import total
from kentron.engine.vectors.cpu import has
from kentron.engine.vectors.lanes import Lanes, as_singles, fma, gather, load, permute, spread, store, where
from kentron.engine.vectors.layout import LANES, padded

_WIDEST_EXPONENT = 400  # Beyond these scales a squared float64 distance could not be carried into the frame.
FAR = 2.0**96  # A squared length in the frame from which float32 is not trusted.
TINY = 2.0**-100  # More than all that underflow can take from a squared distance in the frame.
# Factors that keep a float32 bound on the safe side of its own rounding.
SHRINK = 1 - 2.0**-21
GROW = 1 + 2.0**-21
_LONGEST_PERMUTED = 256 if has("avx512f") else 32 if has("avx2") else 16


class Frame(NamedTuple):
    origin: Floats  # Padded to whole vectors.
    single_origin: Singles  # The same in float32, or empty where that cannot hold the origin and the scale.
    scale: float  # A power of two.
    rounding: float  # A float32 score is off by at most this times |row|^2 + |center|^2. See docs/exactness.md.


@lru_cache(maxsize=16)
def plain_frame(n_columns: int) -> Frame:
    """For jobs so small that checking every row costs less than finding a better frame."""
    return frame_around(np.zeros((1, n_columns)))


def frame_around(sample: Floats) -> Frame:
    """A frame from medians, which outliers do not move."""
    n_rows, n_columns = sample.shape
    sample = np.where(np.abs(sample) >= 2.0**1000, 0.0, sample)
    origin, columns = np.zeros(padded(n_columns, 2 * LANES)), np.sort(np.ascontiguousarray(sample.T))
    origin[:n_columns] = _medians_of_present(columns) if np.isnan(columns[:, -1]).any() else columns[:, n_rows // 2]
    reaches = np.sort(np.fmax.reduce(np.abs(sample - origin[:n_columns]), axis=1, initial=0.0))
    exponent = math.frexp(reaches[3 * (n_rows - 1) // 4] or reaches[-1])[1]
    scale = 2.0 ** -max(-_WIDEST_EXPONENT, min(exponent, _WIDEST_EXPONENT))
    return _frame_at(origin, scale, (2.5 * n_columns + 20) * 2.0**-24)


def _medians_of_present(columns: Floats) -> Floats:
    """Each column is sorted, and so has its blanks at the end."""
    return np.nan_to_num(columns[np.arange(len(columns)), (columns == columns).sum(axis=1) // 2])


def recentered(frame: Frame, sample: Floats, mean: Floats) -> Frame:
    """The frame moved to the rows' mean, in the columns where no outlier has pulled that away from the sample's middle.

    The int8 screen's doubt grows with the centers' distance from the origin, and so with a sample's noise.
    """
    if len(frame.single_origin):
        mean = _as_singles(mean).astype(np.float64)
    below, origin = np.count_nonzero(sample < mean, axis=0) / len(sample), frame.origin.copy()
    np.copyto(origin[: len(mean)], mean, where=np.abs(below - 0.5) < 0.3)
    return _frame_at(origin, frame.scale, frame.rounding)


def _frame_at(origin: Floats, scale: float, rounding: float) -> Frame:
    single = _as_singles(origin)
    fits = 2.0**-100 < scale < 2.0**100 and (single == origin).all() and np.abs(origin).max() < 2.0**100 / scale
    return Frame(origin, single if fits else single[:0], scale, rounding)


def _as_singles(values: Floats) -> Singles:
    return np.minimum(np.maximum(values, -1e38), 1e38).astype(np.float32)


@inlined
def store_framed(source: Source, frame: Frame, row: int, later: int, values: Singles, start: int) -> None:
    """Write a row in the frame, rounded once to float32, and at most zeros after it. The row `later` is due soon."""
    if source.item_size < 8 and source.plain_columns >= 16 and len(frame.single_origin):
        for first in range(0, source.n_columns, 16):
            column = min(first, source.n_columns - 16)
            prefetch_cell(source, later, column + 15)
            singles = read_singles(source, row, column) - load(frame.single_origin, column, 16)
            store(values, start + column, singles * frame.scale)
    else:
        for column in range(0, source.n_columns, LANES):
            prefetch_cell(source, later, column)
            shifted = read_lanes(source, row, column) - load(frame.origin, column, LANES)
            store(values, start + column, as_singles(shifted * frame.scale))


@inlined
def distance_between(these: Floats, this: int, those: Floats, that: int, scale: float) -> float:
    """The distance in the frame between two centers, each in its own padded array."""
    squares, width = spread(0.0, LANES), these.shape[1]
    for column in range(0, width, LANES):
        step = (load(these, this * width + column, LANES) - load(those, that * width + column, LANES)) * scale
        squares = fma(step, step, squares)
    return math.sqrt(total(squares))


@inlined
def drift_between(before: Floats, after: Floats, center: int, scale: float) -> float:
    """An upper bound on how far a center has moved, in the frame."""
    return distance_between(before, center, after, center, scale) * GROW + 2.0**-100


@inlined
def look_up(table: Singles, labels: Lanes) -> Lanes:
    """The entries for 16 labels, from a table that is padded to a multiple of 16."""
    if len(table) > _LONGEST_PERMUTED:
        return gather(table, labels)
    entries = permute(load(table, 0, 16), labels)
    for first in range(16, len(table), 16):
        entries = where(labels >= first, permute(load(table, first, 16), labels), entries)
    return entries
