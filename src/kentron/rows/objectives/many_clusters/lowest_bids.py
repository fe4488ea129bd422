"""A row's lowest bids, of cost plus price, among many clusters.

Centers that lie near each other share a box. A box whose nearest corner and lowest price cannot beat the bids so far is
passed over.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import helper, inlined
from kentron.engine.source import Source, read_lanes
from kentron.engine.vectors.across import append, bits, first_bit, lowest
from kentron.engine.vectors.lanes import Lanes, counting, element, fma, greater, lesser, load, spread, store
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.rows.objectives.size_assignment import FARTHEST
from kentron.rows.storage.dense import DenseRows

LISTED = 8  # Bids. `python -m benchmarks.size_limits` shows the effect of these.
_BOX = 16  # Centers.

Offer = tuple[Labels, Floats, int, float]
"""Arrays of clusters and of a row's costs there, where its list starts in them, and a floor under its other bids."""


class Boxes(NamedTuple):
    source: Source
    weights: Floats  # At most 1, or empty.
    centers: Floats  # By box, column and center.
    lows: Floats  # By run of boxes, column and box.
    highs: Floats
    prices: Floats  # Infinity for a cluster that is not on offer.
    lowest_prices: Floats  # By box.

    @property
    def work(self) -> float:
        """Of finding one row's bids, roughly."""
        return 1000 + self.lows.size

    def open_at(self, prices: Floats) -> None:
        self.prices[: len(prices)] = prices
        self.lowest_prices[: len(self.centers)] = self.prices.reshape(-1, _BOX).min(axis=1)


class Finder(NamedTuple):
    """What one thread needs to find bids. The last three hold those found, the lowest first."""

    row: Floats  # Its values, and its weight at the end.
    bounds: Floats  # By box.
    tied: Labels
    lanes: Floats
    bids: Floats
    clusters: Labels
    costs: Floats


def boxes_of(rows: DenseRows, centers: Floats) -> tuple[Boxes, Counts]:
    """The boxes, and the centers' order in them. The kernels know a cluster by its place in that order."""
    (k, n_columns), order = centers.shape, _neighbors_together(centers)
    boxed = centers[order.take(range(padded(k, _BOX**2)), mode="clip")].reshape(-1, _BOX, n_columns)
    lows, highs = (_in_runs(ends.reshape(-1, _BOX, n_columns)) for ends in (boxed.min(axis=1), boxed.max(axis=1)))
    weights = rows.weights / rows.weights.max() if len(rows.weights) else rows.weights
    prices, lowest_prices = np.full(padded(k, _BOX), np.inf), np.full(len(boxed), np.inf)
    return Boxes(rows.source, weights, _in_runs(boxed[: -(-k // _BOX)]), lows, highs, prices, lowest_prices), order


def _in_runs(points: Floats) -> Floats:
    runs = aligned((len(points), points.shape[2], _BOX))
    runs[:] = points.transpose(0, 2, 1)
    return runs


def _neighbors_together(centers: Floats) -> Counts:
    """The order of a k-d tree whose leaves are whole boxes."""
    order, length = np.arange(len(centers)), 1 << (len(centers) - 1).bit_length()
    while length > _BOX:
        starts, parts, points = np.arange(0, len(order), length), np.arange(len(order)) // length, centers[order]
        widest = (np.maximum.reduceat(points, starts) / 2 - np.minimum.reduceat(points, starts) / 2).argmax(axis=1)
        order, length = order[np.lexsort((centers[order, widest[parts]], parts))], length // 2
    return order


def new_finder(boxes: Boxes) -> Finder:
    row, count = aligned(padded(boxes.source.n_columns, LANES) + 1), len(boxes.lowest_prices)
    found = np.empty(LISTED + 1), np.zeros(LISTED + 1, np.int32), np.empty(LISTED + 1)
    return Finder(row, aligned(count), np.empty(count + _BOX, np.int32), aligned(2 * _BOX), *found)


@inlined
def set_price(boxes: Boxes, cluster: int, price: float) -> None:
    boxes.prices[cluster] = price
    boxes.lowest_prices[cluster // _BOX] = lowest(load(boxes.prices, cluster & -_BOX, _BOX))


@inlined
def _costs_in_box(boxes: Boxes, finder: Finder, box: int) -> Lanes:
    squares, n_columns = spread(0.0, _BOX), boxes.source.n_columns
    for column in range(n_columns):
        value = element(finder.row, column)
        if value == value:
            gaps = load(boxes.centers, (box * n_columns + column) * _BOX, _BOX) - value
            squares = fma(gaps, gaps, squares)
    return lesser(squares, FARTHEST) * finder.row[-1]


@inlined
def cost_in(boxes: Boxes, finder: Finder, cluster: int) -> float:
    """Of the row whose bids were last found."""
    store(finder.lanes, 0, _costs_in_box(boxes, finder, cluster // _BOX))
    return finder.lanes[cluster % _BOX]


@inlined
def _bound_boxes(boxes: Boxes, finder: Finder) -> float:
    """Write a floor under the bids in each box, by the same steps as a bid so that it holds as rounded."""
    least, n_columns = spread(math.inf, _BOX), boxes.source.n_columns
    for first in range(0, len(finder.bounds), _BOX):
        squares = spread(0.0, _BOX)
        for column in range(n_columns):
            value, at = element(finder.row, column), first * n_columns + column * _BOX
            gaps = greater(greater(load(boxes.lows, at, _BOX) - value, value - load(boxes.highs, at, _BOX)), 0.0)
            squares = fma(gaps, gaps, squares)
        bounds = lesser(squares, FARTHEST) * finder.row[-1] + load(boxes.lowest_prices, first, _BOX)
        store(finder.bounds, first, bounds)
        least = lesser(bounds, least)
    return lowest(least)


@inlined
def _take_box(boxes: Boxes, finder: Finder, box: int, turn: int) -> None:
    """Enter the box's bids that are among the lowest, from the center at `turn` on."""
    costs = _costs_in_box(boxes, finder, box)
    bids = costs + load(boxes.prices, box * _BOX, _BOX)
    store(finder.lanes, 0, costs)
    store(finder.lanes, _BOX, bids)
    low = bits(bids < element(finder.bids, LISTED))
    low = ((low | low << _BOX) >> turn) & ((1 << _BOX) - 1)
    while low:
        lane, place = (first_bit(low) + turn) & (_BOX - 1), LISTED
        low &= low - 1
        bid = element(finder.lanes, _BOX + lane)
        if bid < finder.bids[place]:
            while place > 0 and bid < finder.bids[place - 1]:
                finder.bids[place], finder.costs[place] = finder.bids[place - 1], finder.costs[place - 1]
                finder.clusters[place] = finder.clusters[place - 1]
                place -= 1
            finder.bids[place], finder.costs[place] = bid, element(finder.lanes, lane)
            finder.clusters[place] = box * _BOX + lane


@helper
def find_lowest(boxes: Boxes, finder: Finder, row: int) -> float:
    """Find the row's `LISTED` lowest bids, and return the next. Where there are too few, the rest cost infinity."""
    for column in range(0, boxes.source.n_columns, LANES):
        store(finder.row, column, read_lanes(boxes.source, row, column))
    finder.row[-1] = boxes.weights[row] if len(boxes.weights) else 1.0
    for place in range(LISTED + 1):
        finder.bids[place] = finder.costs[place] = math.inf
    least, count = _bound_boxes(boxes, finder), 0
    if least == math.inf:
        return least
    for first in range(0, len(finder.bounds), _BOX):
        count = append(finder.tied, count, counting(first, _BOX), load(finder.bounds, first, _BOX) == least)
    # Equal rows break their ties in different ways, or they would all crowd into the same few of many equal centers.
    chance = row * 2654435761 >> 8
    nearest, turn = finder.tied[chance // _BOX % count], chance % _BOX
    _take_box(boxes, finder, nearest, turn)
    for first in range(0, len(finder.bounds), _BOX):
        hopeful = bits(load(finder.bounds, first, _BOX) < element(finder.bids, LISTED))
        while hopeful:
            box = first + first_bit(hopeful)
            hopeful &= hopeful - 1
            if box != nearest and element(finder.bounds, box) < element(finder.bids, LISTED):
                _take_box(boxes, finder, box, turn)
    return finder.bids[LISTED]
