"""Float64 measurements of rows: their spread and their cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import UNDERFLOWS
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, load, spread, store, where
from kentron.engine.vectors.layout import LANES, aligned, pad_columns

_NO_FLOATS = np.empty(0)


def _part_length(source: Source, at_least: int) -> int:
    return max(at_least, 2**16 // source.n_columns, source.n_rows // 256, 1)


def _work(source: Source) -> float:
    return source.n_rows * (source.n_columns + LANES)


def moments(source: Source, weights: Floats, pivot: Floats, threads: int) -> Floats:
    """For each column, the sums of the weights, of weight x (value - pivot), and of weight x (value - pivot)^2."""
    length, pivot = _part_length(source, 64), pad_columns(pivot[np.newaxis])[0]
    parts = aligned((-(-source.n_rows // length), 3, len(pivot)))

    def task(start: int, stop: int) -> None:
        _add_moments(source, weights, pivot, parts, length, start, stop)

    over_ranges(task, source.n_rows, _work(source), threads, length)
    return parts.sum(axis=0)[:, : source.n_columns]


@kernel
def _add_moments(
    source: Source, weights: Floats, pivot: Floats, parts: Floats, length: int, start: int, stop: int
) -> None:
    width = len(pivot)
    # Few rows at a time keep wide reads in order.
    run = min(max(4096 // (width * source.item_size), 16), 256) if source.roomy_rows else 256
    for part_start in range(start, stop, length):
        part_stop, place = min(part_start + length, stop), part_start // length * 3 * width
        for first in range(part_start, part_stop, run):
            for column in range(0, width, LANES):
                mass, sums, squares = spread(0.0, LANES), spread(0.0, LANES), spread(0.0, LANES)
                for row in range(first, min(first + run, part_stop)):
                    prefetch_cell(source, row + run, column)
                    values = read_lanes(source, row, column)
                    weight = spread(element(weights, row) if len(weights) else 1.0, LANES)
                    gaps = values - load(pivot, column, LANES)
                    if source.blanks:
                        weight, gaps = where(values == values, weight, 0.0), where(values == values, gaps, 0.0)
                    mass, sums, squares = mass + weight, sums + weight * gaps, squares + weight * gaps * gaps
                _add_to(parts, place + column, mass)
                _add_to(parts, place + width + column, sums)
                _add_to(parts, place + 2 * width + column, squares)


@inlined
def _add_to(array: Floats, place: int, values: Lanes) -> None:
    store(array, place, load(array, place, LANES) + values)


def cluster_costs(
    source: Source, weights: Floats, centers: Floats, labels: Labels, threads: int
) -> tuple[Counts, Floats]:
    """Each cluster's row count and weighted sum of squared distances. The centers are padded."""
    length = _part_length(source, 32 * len(centers))
    sizes = np.zeros((-(-source.n_rows // length), len(centers)), np.int64)
    costs = aligned((*sizes.shape, LANES))

    def task(start: int, stop: int) -> None:
        _measure(source, weights, centers, labels, _NO_FLOATS, sizes, costs, length, start, stop)

    over_ranges(task, source.n_rows, _work(source), threads, length)
    return sizes.sum(axis=0), costs.sum(axis=0).sum(axis=1)


def row_costs(source: Source, centers: Floats, labels: Labels, threads: int) -> Floats:
    """Each row's squared distance to the center that its label names. The centers are padded."""
    distances, sizes, costs = np.empty(source.n_rows), np.empty((0, 0), np.int64), np.empty((0, 0, 0))

    def task(start: int, stop: int) -> None:
        _measure(source, _NO_FLOATS, centers, labels, distances, sizes, costs, stop - start, start, stop)

    over_ranges(task, source.n_rows, _work(source), threads)
    return distances


def lengths_of(values: NDArray[Any], squares: Floats) -> Floats:
    """The rows' lengths from their sums of squares, measured again where those left float64's range."""
    lengths, extreme = np.sqrt(squares), ~((squares > UNDERFLOWS) & (squares < np.inf))
    if extreme.any():
        lengths[extreme] = np.hypot.reduce(np.abs(values[extreme], dtype=np.float64), axis=1)
    return lengths


@kernel
def _measure(
    source: Source,
    weights: Floats,
    centers: Floats,
    labels: Labels,
    distances: Floats,
    sizes: Counts,
    costs: Floats,
    length: int,
    start: int,
    stop: int,
) -> None:
    ahead = rows_ahead(source)
    for part_start in range(start, stop, length):
        part = part_start // length
        for row in range(part_start, min(part_start + length, stop)):
            label = np.int64(element(labels, row))
            squares = _squared_gaps(source, row, centers, label, 0)
            for column in range(LANES, source.n_columns, LANES):
                prefetch_cell(source, row + ahead, column)
                squares += _squared_gaps(source, row, centers, label, column)
            if len(distances):
                distances[np.uint64(row)] = total(squares)
                continue
            weight, slot = element(weights, row) if len(weights) else 1.0, part * len(centers) + label
            store(sizes, slot, load(sizes, slot, 1) + 1)
            if weight > 0:
                _add_to(costs, slot * LANES, squares * weight)


@inlined
def _squared_gaps(source: Source, row: int, centers: Floats, center: int, column: int) -> Lanes:
    values = read_lanes(source, row, column)
    gaps = values - load(centers, center * centers.shape[1] + column, LANES)
    return where(values == values, gaps * gaps, 0.0) if source.blanks else gaps * gaps
