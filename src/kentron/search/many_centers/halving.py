"""One step of Lloyd's algorithm for two centers, on listed rows where they lie. It only proposes centers.

A tree of splits visits each row many times in ever smaller lists. Copying those rows out and setting up a screen for
them would cost more than measuring them.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead
from kentron.engine.sparse.matrix import Matrix, cell, span
from kentron.engine.threads import map_on_threads
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import element, fma, load, spread, store, store_one
from kentron.engine.vectors.layout import LANES
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows

_PART_CELLS, _MOST_PARTS = 2**19, 32  # `python -m benchmarks.family` shows their effect.
_BLURRED = 2.0**-30  # Of the centers' squared lengths. Sparse rows that cost less are lost in rounding.
_MASS, _COST, _SIZE, _CHANGED = range(4)


class Members(NamedTuple):
    numbers: Counts
    weights: Floats  # One for each, above zero.
    sides: Labels  # Each step writes them.


class Move(NamedTuple):
    means: Floats
    sizes: Counts
    within_ss: Floats  # About the means.
    variance: float  # The rows' mean squared distance from their common mean.
    shift: float
    changed: int


def step(rows: DenseRows | SparseRows, members: Members, centers: Floats) -> Move | None:
    """Give each row to the nearer center. None where a side stays empty, or where rounding decides."""
    count, padded_centers = len(members.numbers), rows.pad_columns(centers)
    if isinstance(rows, SparseRows):
        squares = np.einsum("ij,ij->i", centers, centers)
        run, cells = partial(_sparse_step, rows.matrix, squares), count * len(rows.matrix.values) // rows.n_rows
    else:
        squares, run, cells = np.zeros(2), partial(_dense_step, rows.source), count * (rows.n_columns + LANES)
    parts = min(1 + cells // (_PART_CELLS + 4 * rows.n_columns), _MOST_PARTS)
    sums, totals = np.zeros((parts, *padded_centers.shape)), np.zeros((parts, 2, LANES))

    def task(part: int) -> None:
        run(members, padded_centers, sums[part], totals[part], part * count // parts, (part + 1) * count // parts)

    map_on_threads(task, range(parts), rows.threads)
    masses, costs, sizes, changed = totals.sum(axis=0).T[: _CHANGED + 1]
    if not (sizes.all() and costs.sum() >= _BLURRED * (masses * squares).sum()):
        return None
    means = (sums.sum(axis=0) if parts > 1 else sums[0])[:, : rows.n_columns] / masses[:, np.newaxis]
    if isinstance(rows, DenseRows):  # Their sums are of the gaps from the centers.
        means += centers
    moves, apart, mass = means - centers, means[0] - means[1], masses.sum()
    shifts = np.einsum("ij,ij->i", moves, moves)
    within_ss = np.maximum(costs - masses * shifts, 0.0)
    variance = within_ss.sum() / mass + (masses / mass).prod() * np.einsum("i,i->", apart, apart)
    return Move(means, sizes.astype(np.int64), within_ss, variance, shifts.sum(), int(changed.sum()))


@inlined
def _enter(members: Members, place: int, side: int, distance: float, totals: Floats) -> None:
    totals[side, _MASS] += members.weights[place]
    totals[side, _COST] += members.weights[place] * distance
    totals[side, _SIZE] += 1
    totals[side, _CHANGED] += members.sides[place] != side
    members.sides[place] = side


@kernel
def _dense_step(
    source: Source, members: Members, centers: Floats, sums: Floats, totals: Floats, start: int, stop: int
) -> None:
    width, ahead = centers.shape[1], rows_ahead(source)
    for place in range(start, stop):
        row, later = element(members.numbers, place), element(members.numbers, min(place + ahead, stop - 1))
        first = second = spread(0.0, LANES)
        for column in range(0, width, LANES):
            prefetch_cell(source, later, column)
            values = read_lanes(source, row, column)
            near, far = values - load(centers, column, LANES), values - load(centers, width + column, LANES)
            first, second = fma(near, near, first), fma(far, far, second)
        side, weight = np.int64(total(second) < total(first)), element(members.weights, place)
        for column in range(0, width, LANES):
            at = side * width + column
            gaps = read_lanes(source, row, column) - load(centers, at, LANES)
            store(sums, at, fma(gaps, weight, load(sums, at, LANES)))
        _enter(members, place, side, min(total(first), total(second)), totals)


@kernel
def _sparse_step(
    matrix: Matrix,
    squares: Floats,
    members: Members,
    centers: Floats,
    sums: Floats,
    totals: Floats,
    start: int,
    stop: int,
) -> None:
    width = centers.shape[1]
    for place in range(start, stop):
        row, first, second = members.numbers[place], squares[0], squares[1]
        begin, end = span(matrix, row)
        for position in range(begin, end):
            column, value = cell(matrix, row, position)
            first += value * (value - 2 * element(centers, column))
            second += value * (value - 2 * element(centers, width + column))
        side, weight = np.int64(second < first), members.weights[place]
        for position in range(begin, end):
            column, value = cell(matrix, row, position)
            store_one(sums, side * width + column, element(sums, side * width + column) + weight * value)
        _enter(members, place, side, min(first, second), totals)
