"""Float64 measurements of rows: their spread, their lengths, their cost, and their distance to every center."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import UNDERFLOWS
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead, weight_of
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, fma, load, spread, sqrt, store, store_rounded, where
from kentron.engine.vectors.layout import LANES, aligned, pad_columns, padded

_NO_FLOATS = np.empty(0)
# `python -m benchmarks.speed` shows the effect of these.
_TABLE_ROWS, _TABLE_CENTERS = 32, 16
_PART_CELLS, _MOST_PARTS = 2**16, 256
_WIDE = 64  # Columns.


def _part_length(source: Source, at_least: int) -> int:
    return max(at_least, _PART_CELLS // source.n_columns, source.n_rows // _MOST_PARTS, 1)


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
                    weight = spread(weight_of(weights, row), LANES)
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
    # Each part has a vector for every cluster, which weighs less beside wide rows.
    length = _part_length(source, (32 if source.n_columns < _WIDE else 8) * len(centers))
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
        _measure(source, _NO_FLOATS, centers, labels, distances, sizes, costs, stop - start or 1, start, stop)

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
            weight, slot = weight_of(weights, row), part * len(centers) + label
            store(sizes, slot, load(sizes, slot, 1) + 1)
            if weight > 0:
                _add_to(costs, slot * LANES, squares * weight)


@inlined
def _squared_gaps(source: Source, row: int, centers: Floats, center: int, column: int) -> Lanes:
    values = read_lanes(source, row, column)
    gaps = values - load(centers, center * centers.shape[1] + column, LANES)
    return where(values == values, gaps * gaps, 0.0) if source.blanks else gaps * gaps


def unit_for(centers: Floats) -> float:
    """A power of two to measure in, which keeps the squares in range."""
    exponent = math.frexp(max(centers.max(), -centers.min()))[1]
    return 1.0 if abs(exponent) < 400 else 2.0 ** max(-1000, min(exponent - 400, 1000))


def distance_table(
    source: Source, centers: Floats, dtype: DTypeLike, squared: bool, threads: int
) -> tuple[NDArray[Any], bool]:
    """Every row's distance to every center, and whether all are finite."""
    k, width, unit = len(centers), padded(source.n_columns, LANES), unit_for(centers)
    scaled = np.zeros((padded(k, _TABLE_CENTERS), source.n_columns))
    scaled[:k] = centers / unit
    bands = aligned((len(scaled) // _TABLE_CENTERS, source.n_columns, _TABLE_CENTERS))
    bands[:] = scaled.reshape(-1, _TABLE_CENTERS, source.n_columns).transpose(0, 2, 1)
    table = np.empty((source.n_rows, k), dtype)

    def task(start: int, stop: int) -> bool:
        values, block = aligned((_TABLE_ROWS, width + LANES)), aligned((_TABLE_ROWS, len(bands) * _TABLE_CENTERS))
        return _fill_table(source, bands, unit, squared, values, block, table, start, stop)

    return table, all(over_ranges(task, source.n_rows, source.n_rows * (bands.size / 4 + 4 * k), threads, _TABLE_ROWS))


@inlined
def _add_square(squares: Lanes, value: float, centers: Lanes, blanks: bool) -> Lanes:
    gaps = centers - value
    return squares if blanks and value != value else fma(gaps, gaps, squares)


@inlined
def _to_band(values: Floats, slot: int, bands: Floats, place: int, blanks: bool) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a = b = c = d = spread(0.0, _TABLE_CENTERS)
    width, n_columns = values.shape[1], bands.shape[1]
    for column in range(n_columns):
        centers, at = load(bands, place * n_columns + column * _TABLE_CENTERS, _TABLE_CENTERS), slot * width + column
        a = _add_square(a, element(values, at), centers, blanks)
        b = _add_square(b, element(values, at + width), centers, blanks)
        c = _add_square(c, element(values, at + 2 * width), centers, blanks)
        d = _add_square(d, element(values, at + 3 * width), centers, blanks)
    return a, b, c, d


@kernel
def _fill_table(
    source: Source,
    bands: Floats,
    unit: float,
    squared: bool,
    values: Floats,
    block: Floats,
    table: NDArray[Any],
    start: int,
    stop: int,
) -> bool:
    k, width, places, poison = table.shape[1], values.shape[1], block.shape[1], spread(0.0, _TABLE_CENTERS)
    for first in range(start, stop, _TABLE_ROWS):
        count = min(_TABLE_ROWS, stop - first)
        for slot in range(count):
            for column in range(0, source.n_columns, LANES):
                store(values, slot * width + column, read_lanes(source, first + slot, column) * (1 / unit))
        for place in range(0, places, _TABLE_CENTERS):
            for slot in range(0, count, 4):
                if source.blanks:  # The constant lets LLVM make a lean loop for each case.
                    a, b, c, d = _to_band(values, slot, bands, place, True)
                else:
                    a, b, c, d = _to_band(values, slot, bands, place, False)
                poison += (a + b + c + d) * 0.0
                store(block, slot * places + place, a)
                store(block, (slot + 1) * places + place, b)
                store(block, (slot + 2) * places + place, c)
                store(block, (slot + 3) * places + place, d)
        for slot in range(count):
            for place in range(0, k, LANES):
                squares = load(block, slot * places + place, LANES)
                distances, at = squares * unit * unit if squared else sqrt(squares) * unit, (first + slot) * k + place
                if at + LANES <= stop * k:  # What spills into the next row is written over in its turn.
                    store_rounded(table, at, distances)
                else:
                    store(block, 0, distances)
                    for lane in range(min(LANES, k - place)):
                        table[first + slot, place + lane] = element(block, lane)
    return total(poison) == 0
