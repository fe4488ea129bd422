"""Each cluster's weighted sum of rows, kept up to date by the rows that move.

A sum is a pair of float64 values, the second holding what rounding took from the first. So rows may come and go
without a trace, and a mean is correctly rounded almost always. Rows are added in an order that the thread count does
not affect: in row order within each of a fixed number of parts, and then part by part.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import NO_LABEL
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead, source_of
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import append, highest, total
from kentron.engine.vectors.lanes import (
    Lanes,
    counting,
    element,
    exact_fma,
    greater,
    load,
    magnitude,
    spread,
    store,
    store_one,
    where,
)
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.errors import InputError

# `python -m benchmarks.speed` and `python -m benchmarks.threads` show the effect of these.
_BLOCK, _MOST_PARTS, _SHORTEST_PART = 2048, 256, 1024
_CELLS_FOR_A_BYTE = 24  # Of a large table, for each byte that its sums may take.
_SMALL_SUMS = 2**18  # Bytes.
_TOO_LARGE = 2.0**30  # A row this many times larger than a mean may have left rounding in it.


class Sums(NamedTuple):
    """Only the engine looks inside. The first axes are part and cluster. Pairs lie as a vector of each half in turn."""

    values: Floats
    masses: Floats  # The weight in each column with blanks; else one vector with weights; else empty.
    counts: Counts  # Rows of positive weight.
    peaks: Floats  # A vector of the largest magnitudes that have left.


class Accumulator(NamedTuple):
    """Sums, and what it takes to enter a row in them."""

    sums: Sums
    weights: Floats  # Empty for none.
    part_shift: int  # A row's number, shifted right by this, is its part.


ONE_PART = 31
_NOTHING = np.empty((0, 0, 0))
NO_ACCUMULATOR = Accumulator(Sums(_NOTHING, _NOTHING, np.empty((0, 0), np.int64), _NOTHING), np.empty(0), ONE_PART)


def new_accumulator(source: Source, weights: Floats, k: int) -> Accumulator:
    """Its parts are many enough to share out among threads, and few enough to stay small beside the rows."""
    part_bytes = 8 * k * (2 * padded(source.n_columns, LANES) + _mass_width(source, len(weights) > 0) + LANES + 1)
    room = max(_SMALL_SUMS, source.n_rows * max(2, source.n_columns // _CELLS_FOR_A_BYTE))
    length = max(_SHORTEST_PART, source.n_rows // max(1, min(room // part_bytes, _MOST_PARTS)))
    shift = (length - 1).bit_length()
    return Accumulator(
        empty_sums(source, k, len(weights) > 0, padded(source.n_rows, 1 << shift) >> shift), weights, shift
    )


def empty_sums(source: Source, k: int, weighted: bool, parts: int = 1) -> Sums:
    return Sums(
        aligned((parts, k, 2 * padded(source.n_columns, LANES))),
        aligned((parts, k, _mass_width(source, weighted))),
        np.zeros((parts, k), np.int64),
        aligned((parts, k, LANES)),
    )


def _mass_width(source: Source, weighted: bool) -> int:
    return 2 * padded(source.n_columns, LANES) if source.blanks else 2 * LANES * weighted


def _has_column_masses(sums: Sums) -> bool:
    """Whether rows with blanks can be added. Up to eight columns, a weighted sum always can."""
    return sums.masses.shape[2] == sums.values.shape[2]


@inlined
def add_to_pair(high: Lanes, low: Lanes, value: Lanes) -> tuple[Lanes, Lanes]:
    """Knuth's two-sum, on vectors or scalars."""
    rounded = high + value
    taken = rounded - high
    return rounded, low + ((high - (rounded - taken)) + (value - taken))


@inlined
def _accumulate(pairs: Floats, place: int, values: Lanes, weight: float, plain: bool) -> None:
    product = values * weight
    high, low = add_to_pair(load(pairs, place, LANES), load(pairs, place + LANES, LANES), product)
    store(pairs, place, high)
    store(pairs, place + LANES, low if plain else low + exact_fma(values, weight, product * -1.0))


@inlined
def _add_lanes(source: Source, sums: Sums, slot: int, column: int, values: Lanes, weight: float, plain: bool) -> None:
    place = slot * sums.values.shape[2] + 2 * column
    if not plain and 2 * column < sums.masses.shape[2]:
        present = where(values == values, spread(1.0, LANES), 0.0)
        _accumulate(sums.masses, slot * sums.masses.shape[2] + 2 * column, present, weight, plain)
    if not plain and source.blanks:
        values = where(values == values, values, 0.0)
    _accumulate(sums.values, place, values, weight, plain)


@inlined
def _move_row(
    source: Source, accumulator: Accumulator, row: int, old: int, new: int, later: int, width: int, plain: bool
) -> None:
    """Plain rows have neither weights nor blanks."""
    sums, weight = (
        accumulator.sums,
        element(accumulator.weights, row) if not plain and len(accumulator.weights) else 1.0,
    )
    if not weight > 0:
        return
    first, peak = (np.int64(row) >> (accumulator.part_shift & 63)) * sums.counts.shape[1], spread(0.0, LANES)
    for column in range(0, width, LANES):
        prefetch_cell(source, later, column)
        values = read_lanes(source, row, column)
        if new >= 0:
            _add_lanes(source, sums, first + new, column, values, weight, plain)
        if old >= 0:
            _add_lanes(source, sums, first + old, column, values, -weight, plain)
            peak = greater(magnitude(values), peak)
    if new >= 0:
        store_one(sums.counts, first + new, element(sums.counts, first + new) + 1)
    if old >= 0:
        store_one(sums.counts, first + old, element(sums.counts, first + old) - 1)
        store(sums.peaks, (first + old) * LANES, greater(peak, load(sums.peaks, (first + old) * LANES, LANES)))


@inlined
def move_row(source: Source, accumulator: Accumulator, row: int, old: int, new: int, later: int) -> None:
    """Take a row out of one cluster's sums and add it to another's. Either may be NO_LABEL. `later` is due soon."""
    # The constants let LLVM make a lean copy for each common case.
    if accumulator.sums.masses.shape[2]:
        _move_row(source, accumulator, row, old, new, later, source.n_columns, False)
    elif source.n_columns > LANES:
        _move_row(source, accumulator, row, old, new, later, source.n_columns, True)
    else:
        _move_row(source, accumulator, row, old, new, later, LANES, True)


def enter_changes(
    source: Source, accumulator: Accumulator, before: Labels, after: Labels, rows: range, clusters: range
) -> int:
    """Enter, for some clusters, the rows whose labels differ. Returns how many joined them.

    Both label arrays are padded to a multiple of 16.
    """
    listed = np.empty(_BLOCK + 16, np.int32)
    return _enter_changes(
        source, accumulator, before, after, listed, rows.start, rows.stop, clusters.start, clusters.stop
    )


@kernel
def _enter_changes(
    source: Source,
    accumulator: Accumulator,
    before: Labels,
    after: Labels,
    listed: Labels,
    start: int,
    stop: int,
    low: int,
    high: int,
) -> int:
    joined, ahead = 0, rows_ahead(source)
    for block in range(start, stop, _BLOCK):
        count = 0
        for first in range(block, min(block + _BLOCK, stop), 16):
            olds, news, rows = load(before, first, 16), load(after, first, 16), counting(first, 16)
            ours = ((olds >= low) & (olds < high)) | ((news >= low) & (news < high))
            count = append(listed, count, rows, ours & (olds != news) & (rows < stop))
        for position in range(count):
            row, later = element(listed, position), element(listed, min(position + ahead, count - 1))
            old, new = element(before, row), element(after, row)
            old, new = old if low <= old < high else NO_LABEL, new if low <= new < high else NO_LABEL
            move_row(source, accumulator, row, old, new, later)
            joined += new != NO_LABEL
    return joined


@inlined
def _over_parts(pairs: Floats, cluster: int, offset: int) -> tuple[Lanes, Lanes]:
    high, low = spread(0.0, LANES), spread(0.0, LANES)
    for part in range(len(pairs)):
        place = (part * pairs.shape[1] + cluster) * pairs.shape[2] + offset
        high, low = add_to_pair(high, low + load(pairs, place + LANES, LANES), load(pairs, place, LANES))
    return add_to_pair(high, spread(0.0, LANES), low)


@kernel
def _take_means(sums: Sums, centers: Floats, means: Floats, counts: Counts, shifts: Floats, low: int, top: int) -> bool:
    """Write the means of clusters low..top, their row counts and their squared distances from `centers`.

    Where a cluster has no value, its center's stands. Returns whether the sums should be made afresh.
    """
    worn = False
    for cluster in range(low, top):
        count, peak = 0, spread(0.0, LANES)
        for part in range(len(sums.counts)):
            count += sums.counts[part, cluster]
            peak = greater(load(sums.peaks, (part * len(counts) + cluster) * LANES, LANES), peak)
        mass, mass_low = spread(float(count), LANES), spread(0.0, LANES)
        size, shift = spread(0.0, LANES), spread(0.0, LANES)
        for column in range(0, centers.shape[1], LANES):
            if 2 * column < sums.masses.shape[2]:
                mass, mass_low = _over_parts(sums.masses, cluster, 2 * column)
            value, value_low = _over_parts(sums.values, cluster, 2 * column)
            mean = value / mass
            mean += (exact_fma(mean * -1.0, mass, value) + (value_low - mean * mass_low)) / mass
            center = load(centers, cluster * centers.shape[1] + column, LANES)
            mean = where(mass > 0, mean, center) if count else center
            store(means, cluster * centers.shape[1] + column, mean)
            size = greater(magnitude(mean), size)
            shift += (mean - center) * (mean - center)
        counts[cluster], shifts[cluster] = count, total(shift)
        worn |= count > 0 and highest(peak) > _TOO_LARGE * highest(size)
    return worn


def means_of(
    sums: Sums, centers: Floats, threads: int, add_up: Callable[[], None] | None = None
) -> tuple[Floats, Counts, float]:
    """The means, padded as the centers are, the row counts, and the sum of the centers' squared moves.

    Sums that huge rows have left are cleared, for `add_up` to make afresh.
    """
    k = len(centers)
    means, counts, shifts = np.empty_like(centers), np.empty(k, np.int64), np.empty(k)
    task = partial(_take_means, sums, centers, means, counts, shifts)
    if any(over_ranges(task, k, 4 * sums.values.size, threads)) and add_up:
        for array in sums:
            array.fill(0)
        add_up()
        return means_of(sums, centers, threads)
    return means, counts, float(shifts.sum())


def masses_of(sums: Sums, counts: Counts, n_columns: int) -> Floats:
    """A column of the clusters' weights, or with blanks a weight for each cell."""
    if not sums.masses.size:
        return counts[:, np.newaxis].astype(np.float64)
    masses = _totals(sums.masses)[:, : n_columns if _has_column_masses(sums) else 1]
    return np.maximum(masses, 0.0) * (counts > 0)[:, np.newaxis]


def lengths_of_sums(sums: Sums, counts: Counts) -> Floats:
    totals = _totals(sums.values)
    return np.sqrt((totals * totals).sum(axis=1, keepdims=True)) * (counts > 0)[:, np.newaxis]


def _totals(pairs: Floats) -> Floats:
    k = pairs.shape[1]
    return pairs.sum(axis=0).reshape(k, -1, 2, LANES).sum(axis=2).reshape(k, -1)


def with_moves(sums: Sums, values: Floats, weights: Floats, homes: Labels, targets: Labels) -> Sums:
    """A copy in which these rows have left their homes for the targets."""
    count, moved = len(values), deepcopy(sums)
    labels = np.zeros((2, padded(count, 16)), np.int32)
    labels[:, :count] = homes, targets
    source, moves = source_of(values, blanks=_has_column_masses(sums)), Accumulator(moved, np.array(weights), ONE_PART)
    enter_changes(source, moves, labels[0], labels[1], range(count), range(sums.counts.shape[1]))
    return moved


def merge_sums(first: Sums, second: Sums) -> Sums:
    if first.masses.shape != second.masses.shape:
        raise InputError("Some blocks have weights and others have none. Give weights for all of them, or for none.")
    values, masses = _add_pairs(first.values, second.values), _add_pairs(first.masses, second.masses)
    return Sums(values, masses, first.counts + second.counts, first.peaks)


def _add_pairs(first: Floats, second: Floats) -> Floats:
    ours, theirs = first.reshape(-1, 2, LANES), second.reshape(-1, 2, LANES)
    halves = add_to_pair.py_func(ours[:, 0], ours[:, 1] + theirs[:, 1], theirs[:, 0])
    return np.stack(halves, axis=1).reshape(first.shape)


def fewest_moves(before: Sums, after: Sums) -> int:
    """The least number of rows that can have changed cluster. It is 0 just where the sums have the same bits."""
    same = all(map(np.array_equal, before, after))
    return 0 if same else max(1, int(np.abs(after.counts - before.counts).sum()) // 2)
