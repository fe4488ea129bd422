"""The float64 check, which has the last word on every label that a screen cannot prove."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.frame import FAR, TINY
from kentron.engine.source import Source, prefetch_cell, read_lanes
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, load, spread, store, where
from kentron.engine.vectors.layout import LANES, aligned, padded

NO_LABEL = -1
"""The label of a row that is not assigned yet, or that holds NaN or infinity."""

UNDERFLOWS = 2.0**-900
RESCUE = 2.0**600
_SLOP = 2.0**-20


class Shortlist(NamedTuple):
    """The centers that a screen could not rule out for a row, by their places in the screen's own order."""

    places: Labels
    centers: Labels  # The center at each place.
    row: Floats  # The row that is being checked, and a vector to spare.


def new_shortlist(centers: Labels, n_columns: int) -> Shortlist:
    return Shortlist(np.empty(len(centers) + 32, np.int32), centers, aligned(padded(n_columns, LANES) + LANES))


@inlined
def _squares(source: Source, values: Lanes, center: Lanes, unit: float) -> Lanes:
    gaps = values - center
    if unit != 1.0:
        gaps = gaps * RESCUE if unit < 1.0 else values * (1 / RESCUE) - center * (1 / RESCUE)
    return where(values == values, gaps * gaps, 0.0) if source.blanks else gaps * gaps


@inlined
def _squared_distance(source: Source, row: Floats, centers: Floats, center: int, unit: float, later: int) -> float:
    """The sum that defines "nearest", with the differences in multiples of `unit`.

    Whole vectors add up lane by lane, and other columns follow one by one. That is NumPy's order, up to 128 columns.
    """
    lanes, whole, start = spread(0.0, LANES), source.n_columns & -LANES, center * centers.shape[1]
    for column in range(0, whole, LANES):
        prefetch_cell(source, later, column)
        lanes += _squares(source, load(row, column, LANES), load(centers, start + column, LANES), unit)
    result = total(lanes)
    if whole < source.n_columns:
        store(row, whole + LANES, _squares(source, load(row, whole, LANES), load(centers, start + whole, LANES), unit))
        for column in range(whole, source.n_columns):
            result += element(row, column + LANES)
    return result


@inlined
def decide(
    source: Source,
    row: int,
    later: int,
    centers: Floats,
    scale: float,
    shortlist: Shortlist,
    floors: Singles,
    count: int,
) -> tuple[int, float]:
    """The place of the nearest center on the shortlist, and an upper bound on its squared distance in the frame.

    `floors` holds, for each place, a lower bound on the squared distance in the frame. Measuring tightens it.
    The row `later` is the next to be checked, or one soon after.
    """
    for column in range(0, source.n_columns, LANES):
        prefetch_cell(source, later, column)
        store(shortlist.row, column, read_lanes(source, row, column))
    unit = 1.0
    while True:
        winner, least, ceiling = NO_LABEL, math.inf, math.inf
        for position in range(count):
            place = shortlist.places[position]
            if min(floors[place], FAR) > ceiling:
                continue
            center = shortlist.centers[place]
            distance = _squared_distance(source, shortlist.row, centers, center, unit, later)
            if distance < least or (distance == least < math.inf and center < shortlist.centers[winner]):
                winner, least = place, distance
                ceiling = distance * unit * scale * unit * scale * (1 + _SLOP) + TINY
            if unit == 1.0:
                floors[place] = min(distance * scale * scale * (1 - _SLOP) - TINY, FAR)
        if unit != 1.0 or UNDERFLOWS <= least < math.inf:
            return winner, ceiling
        # The squares left float64's range, so measure again in another unit.
        unit = 1.0 / RESCUE if least < UNDERFLOWS else RESCUE


@helper
def settle(source: Source, row: int, centers: Floats, shortlist: Shortlist, floors: Singles, count: int) -> int:
    """The place of the nearest center on the shortlist, with all of them measured. `floors` is scratch."""
    for position in range(count):
        floors[shortlist.places[position]] = 0
    return decide(source, row, row, centers, 1.0, shortlist, floors, count)[0]


def nearest_unscreened(source: Source, centers: Floats) -> Labels:
    """The labels of a few rows, by measuring against every center. The centers are padded."""
    labels, order = np.empty(source.n_rows, np.int32), np.arange(len(centers), dtype=np.int32)
    _decide_all(source, centers, new_shortlist(order, source.n_columns), np.empty(len(order), np.float32), labels)
    return labels


@kernel
def _decide_all(source: Source, centers: Floats, shortlist: Shortlist, floors: Singles, labels: Labels) -> None:
    for row in range(len(labels)):
        for center in range(len(centers)):
            shortlist.places[center] = center
        labels[row] = settle(source, row, centers, shortlist, floors, len(centers))
