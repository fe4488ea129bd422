"""Each cluster's weighted sum of rows, kept up to date by the rows that move.

A sum is a pair of float64 values, the second holding what rounding took from the first. So rows may come and go
without a trace, and a mean is correctly rounded almost always. Rows are added in an order that the thread count does
not affect: in row order within each of a fixed number of parts, and then part by part.
"""

from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.lanes import (
    Lanes,
    append,
    counting,
    element,
    exact_fma,
    greater,
    highest,
    load,
    magnitude,
    spread,
    store,
    total,
    where,
)
from kentron.engine.layout import OCTET, aligned, padded
from kentron.engine.source import Source, prefetch_row, read_octet

_BLOCK = 2048
_AHEAD = 12
_MOST_PARTS = 256
# A row this many times larger than a mean may have left rounding in it.
_TOO_LARGE = 2.0**30


class Sums(NamedTuple):
    """The first two axes of each array are the part and the cluster. Pairs lie as an octet of each half in turn."""

    values: Floats
    masses: Floats  # The weight in each column with blanks; else one octet with weights; else empty.
    counts: Counts  # Rows of positive weight.
    peaks: Floats  # An octet of the largest magnitudes that have left.


def part_length(source: Source, k: int, weighted: bool) -> int:
    """The rows in a part: few enough to share out among threads, and enough for the sums to stay small beside them."""
    part_bytes = 8 * k * (2 * padded(source.n_columns, OCTET) + _mass_width(source, weighted) + OCTET + 1)
    return padded(max(_BLOCK, part_bytes // 2, source.n_rows // _MOST_PARTS), _BLOCK)


def empty_sums(source: Source, k: int, weighted: bool, parts: int = 1) -> Sums:
    return Sums(
        aligned((parts, k, 2 * padded(source.n_columns, OCTET))),
        aligned((parts, k, _mass_width(source, weighted))),
        np.zeros((parts, k), np.int64),
        aligned((parts, k, OCTET)),
    )


def _mass_width(source: Source, weighted: bool) -> int:
    return 2 * padded(source.n_columns, OCTET) if source.blanks else 2 * OCTET * weighted


def has_column_masses(sums: Sums) -> bool:
    """Whether rows with blanks can be added. Up to eight columns, a weighted sum always can."""
    return sums.masses.shape[2] == sums.values.shape[2]


def move_list() -> Labels:
    return np.empty(_BLOCK + 16, np.int32)


class Moves(NamedTuple):
    """Labels before and after a pass, both padded to a multiple of 16, and the rows' weights (empty for none)."""

    previous: Labels
    labels: Labels
    weights: Floats
    part_length: int


@inlined
def add_to_pair(high: Lanes, low: Lanes, value: Lanes) -> tuple[Lanes, Lanes]:
    """Knuth's two-sum, on vectors or scalars."""
    rounded = high + value
    taken = rounded - high
    return rounded, low + ((high - (rounded - taken)) + (value - taken))


@inlined
def _accumulate(pairs: Floats, place: int, values: Lanes, weight: float, plain: bool) -> None:
    product = values * weight
    high, low = add_to_pair(load(pairs, place, OCTET), load(pairs, place + OCTET, OCTET), product)
    store(pairs, place, high)
    store(pairs, place + OCTET, low if plain else low + exact_fma(values, weight, product * -1.0))


@inlined
def _add_octet(source: Source, sums: Sums, slot: int, column: int, values: Lanes, weight: float, plain: bool) -> None:
    place = slot * sums.values.shape[2] + 2 * column
    if not plain and 2 * column < sums.masses.shape[2]:
        present = where(values == values, spread(1.0, OCTET), 0.0)
        _accumulate(sums.masses, slot * sums.masses.shape[2] + 2 * column, present, weight, plain)
    if not plain and source.blanks:
        values = where(values == values, values, 0.0)
    _accumulate(sums.values, place, values, weight, plain)


@inlined
def _move_rows(
    source: Source,
    moves: Moves,
    sums: Sums,
    listed: Labels,
    count: int,
    slots: range,
    low: int,
    width: int,
    plain: bool,
) -> int:
    """`slots` are the places in the sums of the clusters from `low` on. Plain rows have neither weights nor blanks."""
    joined, scattered = 0, 2 * count < _BLOCK
    for position in range(min(_AHEAD, count)):
        prefetch_row(source, element(listed, position))
    for position in range(count):
        if scattered and position + _AHEAD < count:
            prefetch_row(source, element(listed, position + _AHEAD))
        row = element(listed, position)
        weight = element(moves.weights, row) if not plain and len(moves.weights) else 1.0
        old, new = element(moves.previous, row) - low + slots.start, element(moves.labels, row) - low + slots.start
        leaves, joins = slots.start <= old < slots.stop, slots.start <= new < slots.stop
        joined += joins
        if not weight > 0:
            continue
        peak = spread(0.0, OCTET)
        for column in range(0, width, OCTET):
            values = read_octet(source, row, column)
            if joins:
                _add_octet(source, sums, new, column, values, weight, plain)
            if leaves:
                _add_octet(source, sums, old, column, values, -weight, plain)
                peak = greater(magnitude(values), peak)
        if joins:
            store(sums.counts, new, load(sums.counts, new, 1) + 1)
        if leaves:
            store(sums.counts, old, load(sums.counts, old, 1) - 1)
            store(sums.peaks, old * OCTET, greater(peak, load(sums.peaks, old * OCTET, OCTET)))
    return joined


@kernel
def apply_moves(
    source: Source, moves: Moves, sums: Sums, listed: Labels, start: int, stop: int, low: int, high: int
) -> int:
    """Bring the sums of clusters low..high up to date with rows start..stop. Returns how many rows joined them."""
    joined, k = 0, sums.counts.shape[1]
    for block in range(start, stop, _BLOCK):
        count, part = 0, block // moves.part_length
        for first in range(block, min(block + _BLOCK, stop), 16):
            old, new, rows = load(moves.previous, first, 16), load(moves.labels, first, 16), counting(first, 16)
            wanted = (old != new) & (rows < stop)
            if high - low < k:
                wanted &= ((old >= low) & (old < high)) | ((new >= low) & (new < high))
            count = append(listed, count, rows, wanted)
        slots = range(part * k + low, part * k + high)
        # The constants let LLVM make a lean copy of the loop for each common case.
        if sums.masses.shape[2]:
            joined += _move_rows(source, moves, sums, listed, count, slots, low, source.n_columns, False)
        elif source.n_columns > OCTET:
            joined += _move_rows(source, moves, sums, listed, count, slots, low, source.n_columns, True)
        else:
            joined += _move_rows(source, moves, sums, listed, count, slots, low, OCTET, True)
    return joined


@inlined
def _over_parts(pairs: Floats, cluster: int, offset: int) -> tuple[Lanes, Lanes]:
    high, low = spread(0.0, OCTET), spread(0.0, OCTET)
    for part in range(len(pairs)):
        place = (part * pairs.shape[1] + cluster) * pairs.shape[2] + offset
        high, low = add_to_pair(high, low + load(pairs, place + OCTET, OCTET), load(pairs, place, OCTET))
    return add_to_pair(high, spread(0.0, OCTET), low)


@kernel
def take_means(sums: Sums, centers: Floats, means: Floats, counts: Counts, shifts: Floats, low: int, high: int) -> bool:
    """Write the means of clusters low..high, their row counts and their squared distances from `centers`.

    Where a cluster has no value, its center's stands. Returns whether the sums should be made afresh.
    """
    worn = False
    for cluster in range(low, high):
        count, peak = 0, spread(0.0, OCTET)
        for part in range(len(sums.counts)):
            count += sums.counts[part, cluster]
            peak = greater(load(sums.peaks, (part * len(counts) + cluster) * OCTET, OCTET), peak)
        mass, mass_low = spread(float(count), OCTET), spread(0.0, OCTET)
        size, shift = spread(0.0, OCTET), spread(0.0, OCTET)
        for column in range(0, centers.shape[1], OCTET):
            if 2 * column < sums.masses.shape[2]:
                mass, mass_low = _over_parts(sums.masses, cluster, 2 * column)
            value, value_low = _over_parts(sums.values, cluster, 2 * column)
            mean = value / mass
            mean += (exact_fma(mean * -1.0, mass, value) + (value_low - mean * mass_low)) / mass
            center = load(centers, cluster * centers.shape[1] + column, OCTET)
            mean = where(mass > 0, mean, center) if count else center
            store(means, cluster * centers.shape[1] + column, mean)
            size = greater(magnitude(mean), size)
            shift += (mean - center) * (mean - center)
        counts[cluster], shifts[cluster] = count, total(shift)
        worn |= count > 0 and highest(peak) > _TOO_LARGE * highest(size)
    return worn
