"""Float64 distances from sparse rows to dense centers, without a walk over all columns. See docs/sparse.md."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import helper, kernel
from kentron.engine.sparse.matrix import Matrix, cell, span
from kentron.engine.sums import add_to_pair
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import bits, total
from kentron.engine.vectors.lanes import element, load, spread, store
from kentron.engine.vectors.layout import LANES

COST_ERROR = 2.0**-30
"""The most that cancellation may change a row's cost by, as a share of it. It is usually no more than rounding."""


class Centers(NamedTuple):
    values: Floats  # Padded to whole vectors.
    squares: Floats  # Each one's squared length, and what rounding took from it.
    vectors: Labels  # For each, the first columns of its whole vectors that are not all zero, then of the partial one.
    counts: Counts  # Of those whole vectors.


class Unpacked(NamedTuple):
    """Room for one row as a list of vectors, like a center's."""

    vectors: Labels
    values: Floats  # A vector of zeros, and then those listed.
    spare: Floats


def surveyed(centers: Floats, n_columns: int, threads: int) -> Centers:
    k = len(centers)
    result = Centers(centers, np.empty((k, 2)), np.empty((k, n_columns // LANES + 1), np.int32), np.empty(k, np.int64))
    over_ranges(lambda low, high: _survey(result, np.empty(2 * LANES), low, high), k, centers.size, threads)
    return result


@kernel
def _survey(centers: Centers, spare: Floats, low: int, high: int) -> None:
    width, whole = centers.values.shape[1], (centers.vectors.shape[1] - 1) * LANES
    for center in range(low, high):
        highs, lows, count = spread(0.0, LANES), spread(0.0, LANES), 0
        for column in range(0, width, LANES):
            values = load(centers.values, center * width + column, LANES)
            highs, lows = add_to_pair(highs, lows, values * values)
            centers.vectors[center, np.uint64(count)] = column
            count += (bits(values != 0.0) != 0) & (column < whole)
        centers.vectors[center, count], centers.counts[center] = whole, count
        store(spare, 0, highs)
        squares, rest = 0.0, total(lows)
        for lane in range(LANES):
            squares, rest = add_to_pair(squares, rest, spare[lane])
        centers.squares[center, 0], centers.squares[center, 1] = squares, rest


def room_to_unpack(matrix: Matrix, start: int, stop: int) -> Unpacked:
    longest = min(int(np.diff(matrix.starts[start : stop + 1]).max()), matrix.n_columns // LANES)
    return Unpacked(np.empty(longest + 1, np.int32), np.zeros((longest + 2) * LANES), np.empty(LANES))


@helper
def unpack(matrix: Matrix, row: int, into: Unpacked) -> None:
    count, latest, whole, (first, last) = 0, -1, matrix.n_columns & -LANES, span(matrix, row)
    for position in range(first, last):
        column, value = cell(matrix, row, position)
        if column & -LANES != latest:
            into.vectors[count] = latest = column & -LANES
            count += 1
            store(into.values, count * LANES, spread(0.0, LANES))
        into.values[count * LANES + column - latest] = value
    if latest != whole:
        into.vectors[count] = whole
        store(into.values, (count + 1) * LANES, spread(0.0, LANES))


@helper
def defining_sum(row: Unpacked, centers: Centers, center: int, n_columns: int, unit: float, for_label: bool) -> float:
    """A squared distance with the bits that a dense row's has. Vectors that are zero in both add nothing to it.

    Columns after the whole vectors follow one by one in the sum that defines "nearest", and join the lanes in a cost.
    """
    shrink, grow = min(1.0 / unit, 1.0), max(1.0 / unit, 1.0)
    lanes, ours, theirs = spread(0.0, LANES), 0, center * centers.vectors.shape[1]
    while True:
        in_row, in_center = element(row.vectors, ours), element(centers.vectors, theirs)
        column = min(in_row, in_center)
        if column == n_columns:
            return total(lanes)
        ours, theirs = ours + (in_row == column), theirs + (in_center == column)
        values = load(row.values, ours * LANES * (in_row == column), LANES)
        middle = load(centers.values, center * centers.values.shape[1] + column, LANES)
        gaps = values - middle if unit == 1.0 else (values * shrink - middle * shrink) * grow
        if column + LANES > n_columns:
            if not for_label:
                return total(lanes + gaps * gaps)
            store(row.spare, 0, gaps * gaps)
            result = total(lanes)
            for lane in range(n_columns - column):
                result += row.spare[lane]
            return result
        lanes += gaps * gaps


@helper
def estimate(matrix: Matrix, row: int, centers: Centers, center: int) -> tuple[float, float]:
    """A squared distance from the row's stored cells alone, and a bound on what cancellation did to it.

    The other columns add the center's squared length less its squares in the stored ones, in twice the precision.
    """
    stored, (first, last) = 0.0, span(matrix, row)
    others, rest = centers.squares[center, 0], centers.squares[center, 1]
    for position in range(first, last):
        column, value = cell(matrix, row, position)
        middle = element(centers.values, center * centers.values.shape[1] + column)
        stored += (value - middle) * (value - middle)
        others, rest = add_to_pair(others, rest, -(middle * middle))
    terms = centers.counts[center] + last - first + 24.0
    return stored + max(others + rest, 0.0), terms * terms * 2.0**-104 * centers.squares[center, 0]


def pair_costs(
    matrix: Matrix, rows: Counts, centers: Centers, labels: Labels, threads: int, error: float = COST_ERROR
) -> Floats:
    """The squared distance from each listed row to the center beside it in `labels`. The list does not fall.

    With an `error` of 0, the bits are those of a dense row's cost.
    """
    distances = np.empty(len(rows))

    def task(start: int, stop: int) -> None:
        room = room_to_unpack(matrix, rows[start], rows[stop - 1] + 1)
        _measure(matrix, rows[start:stop], centers, labels[start:stop], room, error, distances[start:stop])

    if len(rows):
        over_ranges(task, len(rows), len(rows) * 20 * (len(matrix.values) / len(matrix.factors) + 1), threads)
    return distances


@kernel
def _measure(
    matrix: Matrix, rows: Counts, centers: Centers, labels: Labels, room: Unpacked, allowed: float, distances: Floats
) -> None:
    for pair in range(len(rows)):
        distance, error = estimate(matrix, rows[pair], centers, labels[pair])
        if not error < allowed * distance < math.inf:
            unpack(matrix, rows[pair], room)
            distance = defining_sum(room, centers, labels[pair], matrix.n_columns, 1.0, False)
        distances[pair] = distance


@kernel
def add_up_squares(matrix: Matrix, spare: Floats, squares: Floats) -> None:
    """Each row's squared length, with the bits that a dense row's has."""
    for row in range(len(squares)):
        first, last = span(matrix, row)
        store(spare, 0, spread(0.0, LANES))
        for position in range(first, last):
            column, value = cell(matrix, row, position)
            spare[np.uint64(column & (LANES - 1))] += value * value
        squares[row] = total(load(spare, 0, LANES))
