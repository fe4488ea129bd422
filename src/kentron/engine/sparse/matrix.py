"""A sparse matrix as kernels see it, and the sums over its rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.sums import Sums, add_to_pair
from kentron.engine.vectors.lanes import element, scalar_fma
from kentron.engine.vectors.layout import LANES


class Matrix(NamedTuple):
    """Compressed rows, with each row's columns strictly rising. Kernels trust every index."""

    starts: Counts
    columns: NDArray[np.int32]
    values: Floats
    factors: Floats  # Each row counts as multiplied by its own.
    n_columns: int


def matrix_of(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, factors: Floats, n_columns: int) -> Matrix:
    """Read-only arrays of fixed types, so that one compiled kernel serves every matrix."""
    arrays = []
    for array, dtype in (starts, np.int64), (columns, np.int32), (values, np.float64), (factors, np.float64):
        arrays.append(np.require(np.asarray(array), dtype, ("C", "A")).view())
        arrays[-1].flags.writeable = False
    return Matrix(arrays[0], arrays[1], arrays[2], arrays[3], int(n_columns))


@inlined
def span(matrix: Matrix, row: int) -> tuple[int, int]:
    """Where a row's stored cells begin and end."""
    return element(matrix.starts, row), element(matrix.starts, row + 1)


@inlined
def cell(matrix: Matrix, row: int, position: int) -> tuple[Any, float]:
    """A stored cell's column and value."""
    return np.int64(element(matrix.columns, position)), element(matrix.values, position) * element(matrix.factors, row)


def moments(matrix: Matrix, weights: Floats, pivot: Floats) -> Floats:
    """For each column, the sums of the weights, of weight x (value - pivot), and of weight x (value - pivot)^2."""
    stored = np.zeros((matrix.n_columns, 3))
    # The mass is added up in the columns' own order, so exactly none is left over for a column without zeros.
    mass = _add_moments(matrix, weights, pivot, stored)
    of_zeros = mass - stored[:, 0]
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = of_zeros * pivot
        return np.stack([np.full_like(pivot, mass), stored[:, 1] - gaps, stored[:, 2] + gaps * pivot])


@kernel
def _add_moments(matrix: Matrix, weights: Floats, pivot: Floats, stored: Floats) -> float:
    mass = 0.0
    for row in range(len(weights)):
        weight, (first, last) = weights[row], span(matrix, row)
        mass += weight
        for position in range(first, last):
            column, value = cell(matrix, row, position)
            gap, at = value - element(pivot, column), np.uint64(column)
            stored[at, 0] += weight
            stored[at, 1] += weight * gap
            stored[at, 2] += weight * gap * gap
    return mass


@inlined
def _accumulate(pairs: Floats, cluster: int, column: int, value: float, weight: float) -> None:
    at, product = np.uint64(cluster), value * weight
    high, low = np.uint64(column + (column & -LANES)), np.uint64(column + (column & -LANES) + LANES)
    pairs[0, at, high], rest = add_to_pair(pairs[0, at, high], pairs[0, at, low], product)
    pairs[0, at, low] = rest if abs(weight) == 1 else rest + scalar_fma(value, weight, -product)


@inlined
def _add_row(matrix: Matrix, row: int, weight: float, sums: Sums, cluster: int) -> None:
    """A negative weight takes the row out."""
    peak, (first, last) = 0.0, span(matrix, row)
    for position in range(first, last):
        column, value = cell(matrix, row, position)
        _accumulate(sums.values, cluster, column, value, weight)
        peak = max(peak, abs(value))
    for lane in range(LANES):
        _accumulate(sums.masses, cluster, lane, 1.0, weight)
    sums.counts[0, cluster] += 1 if weight > 0 else -1
    if weight < 0:
        sums.peaks[0, cluster, 0] = max(sums.peaks[0, cluster, 0], peak)


@kernel
def apply_moves(
    matrix: Matrix, weights: Floats, previous: Labels, labels: Labels, sums: Sums, low: int, high: int
) -> None:
    """Bring the weighted sums, in one part, of clusters low..high up to date with the labels, in row order."""
    for row in range(len(labels)):
        old, new = previous[row], labels[row]
        if old != new and weights[row] > 0:
            if low <= new < high:
                _add_row(matrix, row, weights[row], sums, new)
            if low <= old < high:
                _add_row(matrix, row, -weights[row], sums, old)
