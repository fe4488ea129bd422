"""Hartigan moves on sparse rows.

A row with rare columns pulls its own center so far toward it that Lloyd's rule seldom lets it go. These moves take that
pull into account. They only propose centers: the exact Lloyd loop has the last word.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.sparse.matrix import Matrix, cell, matrix_of, span
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.lanes import element, fma, greater, load, spread, sqrt, store
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.rows.compatibility import Trait
from kentron.rows.objectives.plain import Objective
from kentron.rows.storage.sparse import SparseRows

_BAND = 3 * LANES
_QUICK_PASSES = 3  # After each full one, with more than two bands: see `python -m benchmarks.sparse`.
_MARGIN = 1e-11  # Far above rounding, so that rows cannot be passed around for ever.


class _SparseClusters(NamedTuple):
    sums: Floats  # By column and cluster.
    squares: Floats  # The squared length of each sum.
    masses: Floats
    counts: Counts
    products: Floats  # Of one row with each sum.
    prices: Floats  # What each unit of that row's weight would cost in each cluster.
    rivals: Labels  # By row: the best other cluster when it was last priced.


def settle(rows: SparseRows, objective: Objective, labels: Labels, k: int, tolerance: float, most_passes: int) -> None:
    """Change `labels` row by row, until a full pass gains no more than `tolerance` times what all passes have."""
    width, weights, spherical = padded(k, _BAND), rows.weights, Trait.COSINE in objective.traits
    matrix = rows.matrix if spherical else _without_offsets(rows.matrix, weights)
    sums = aligned(matrix.n_columns * width, np.float64).reshape(-1, width)
    masses = np.bincount(labels, weights, width).astype(np.float64)
    counts = np.bincount(labels[weights > 0], minlength=k).astype(np.int64)
    clusters = _SparseClusters(sums, np.empty(width), masses, counts, np.empty(width), np.empty(width), labels.copy())
    _add_up(matrix, weights, labels, sums)
    np.einsum("ij,ij->j", sums, sums, out=clusters.squares)

    def sweep(quick: bool) -> float:
        task = partial(_sweep, matrix, weights, labels, clusters, spherical, quick)
        return sum(over_ranges(task, len(labels), (len(matrix.values) + 8 * len(labels)) * width, 1))

    gained = 0.0
    for _ in range(most_passes):
        gain = sweep(quick=False)
        gained += gain + sum(sweep(quick=True) for _ in range(_QUICK_PASSES * (gain > 0 and width > 2 * _BAND)))
        if gain <= tolerance * gained:
            return


def _without_offsets(matrix: Matrix, weights: Floats) -> Matrix:
    """The matrix with each column that every row stores, such as a timestamp, moved to near zero."""
    heaviest = int(weights.argmax())
    stored = slice(matrix.starts[heaviest], matrix.starts[heaviest + 1])
    offsets = np.zeros(matrix.n_columns)
    offsets[matrix.columns[stored]] = matrix.values[stored]
    offsets[np.bincount(matrix.columns, minlength=matrix.n_columns) < len(weights)] = 0
    if not offsets.any():
        return matrix
    values = matrix.values - offsets[matrix.columns]
    return matrix_of(matrix.starts, matrix.columns, values, matrix.factors, matrix.n_columns)


@inlined
def _shift_row(matrix: Matrix, row: int, weight: float, sums: Floats, cluster: int) -> None:
    first, last = span(matrix, row)
    for position in range(first, last):
        column, value = cell(matrix, row, position)
        sums[np.uint64(column), np.uint64(cluster)] += weight * value


@kernel
def _add_up(matrix: Matrix, weights: Floats, labels: Labels, sums: Floats) -> None:
    for row in range(len(labels)):
        _shift_row(matrix, row, weights[row], sums, labels[row])


@inlined
def _price(matrix: Matrix, row: int, weight: float, clusters: _SparseClusters, spherical: bool, bands: range) -> float:
    """Write the row's product with each sum, and the price of joining it. Returns the row's squared length."""
    width, square, (first, last) = len(clusters.masses), 0.0, span(matrix, row)
    for band in bands:
        products, square = spread(0.0, _BAND), 0.0
        for position in range(first, last):
            column, value = cell(matrix, row, position)
            square += value * value
            products = fma(load(clusters.sums, column * width + band, _BAND), value, products)
        squares, masses = load(clusters.squares, band, _BAND), load(clusters.masses, band, _BAND)
        if spherical:  # The cost is the mass less the length of the sum.
            growth = products * 2.0 + weight * square
            prices = 1.0 - growth / (sqrt(greater(squares + growth * weight, 0.0)) + sqrt(greater(squares, 0.0)))
        else:
            prices = (masses * square - products * 2.0 + squares / greater(masses, 2.0**-900)) / (masses + weight)
        store(clusters.products, band, products)
        store(clusters.prices, band, prices)
    return square


@inlined
def _saving(clusters: _SparseClusters, own: int, weight: float, square: float, spherical: bool) -> float:
    """What each unit of the priced row's weight saves by leaving."""
    squares, mass, product = clusters.squares[own], clusters.masses[own], clusters.products[own]
    if spherical:
        loss = 2 * product - weight * square
        return 1 - loss / (math.sqrt(max(squares - loss * weight, 0.0)) + math.sqrt(max(squares, 0.0)))
    return (mass * square - 2 * product + squares / mass) / (mass - weight)


@inlined
def _move(matrix: Matrix, row: int, weight: float, square: float, clusters: _SparseClusters, cluster: int) -> None:
    """Add the priced row to a cluster, or with a negative weight take it out."""
    _shift_row(matrix, row, weight, clusters.sums, cluster)
    clusters.squares[cluster] += weight * (2 * clusters.products[cluster] + weight * square)
    clusters.masses[cluster] += weight
    clusters.counts[cluster] += 1 if weight > 0 else -1


@kernel
def _sweep(
    matrix: Matrix,
    weights: Floats,
    labels: Labels,
    clusters: _SparseClusters,
    spherical: bool,
    quick: bool,
    start: int,
    stop: int,
) -> float:
    """A quick pass looks only at the bands of clusters that hold a row's own and its rival."""
    gained, k = 0.0, len(clusters.counts)
    for row in range(start, stop):
        own, weight = labels[row], weights[row]
        if weight == 0 or clusters.counts[own] < 2 or clusters.masses[own] <= weight * (1 + 1e-9):
            continue
        rival = clusters.rivals[row]
        low, high = min(own, rival) // _BAND * _BAND, max(own, rival) // _BAND * _BAND
        bands = range(low, high + 1, max(high - low, _BAND)) if quick else range(0, k, _BAND)
        square, least = _price(matrix, row, weight, clusters, spherical, bands), math.inf
        for band in bands:
            for cluster in range(band, min(band + _BAND, k)):
                if element(clusters.prices, cluster) < least and cluster != own:
                    rival, least = cluster, element(clusters.prices, cluster)
        saving, clusters.rivals[row] = _saving(clusters, own, weight, square, spherical), rival
        if saving - least > _MARGIN * (square + abs(saving)):
            _move(matrix, row, -weight, square, clusters, own)
            _move(matrix, row, weight, square, clusters, rival)
            labels[row], clusters.rivals[row] = rival, own
            gained += weight * (saving - least)
    return gained
