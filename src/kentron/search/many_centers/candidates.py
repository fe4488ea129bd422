"""Each row's best among a few candidate centers, in float32.

The rows of one cluster share their candidates, and are measured from that cluster's center. So float32 stays sharp
however far the cluster lies from the others. Nothing here is exact: it only makes offers.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.float32.tiles import read_strip
from kentron.engine.source import Source
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import total
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.lanes import (
    as_doubles,
    as_singles,
    element,
    fma,
    lesser,
    load,
    prefetch,
    spread,
    store,
    store_one,
    where,
)
from kentron.engine.vectors.layout import CACHE_LINE, LANES, aligned, padded
from kentron.search.many_centers.clusters import Clusters
from kentron.search.many_centers.members import Members

_WIDTH = max(TILE // 2, 16)  # Rows across the lanes. Half a tile wastes less on a small cluster.


class Choices(NamedTuple):
    """What the rows of each cluster may choose among. A price is the squared distance times a factor, plus a fee."""

    parents: Clusters  # Rows are measured from the mean of one of these.
    pivots: Counts  # By cluster: which one.
    starts: Counts  # By cluster, the run of `lists` that holds its candidates, of which there is at least one.
    stops: Counts
    lists: Labels
    centers: Floats
    factors: Floats  # By center.
    fees: Floats


class Offers(NamedTuple):
    """By place: the best of the clusters that each row was offered."""

    rivals: Labels
    prices: Floats  # What a unit of the row's weight would cost there.
    distances: Floats  # Squared, from the row to the center of its own cluster.


class _Scratch(NamedTuple):
    origin: Floats
    single_origin: Singles
    panel: Singles  # By candidate: its factor for each column, that for the row's squared length, and what it adds.
    tile: Singles  # By column and lane, and then the rows' squared lengths.
    rows: Labels
    addresses: Counts
    winners: Labels
    found: Singles


def best_offers(source: Source, members: Members, choices: Choices, threads: int) -> Offers:
    count, width, lengths = len(members.rows), choices.centers.shape[1], choices.stops - choices.starts
    offers = Offers(np.empty(count, np.int32), np.empty(count), np.empty(count))
    scales = np.ldexp(1.0, -np.clip(np.frexp(choices.parents.radii())[1], -500, 500))
    # The way through float32 is shorter, where that can hold the values and the scale.
    in_singles = source.item_size < 8 and scales.min() > 2.0**-60 and scales.max() < 2.0**60
    longest = padded(int(lengths.max()), 4)

    def task(start: int, stop: int) -> None:
        scratch = _Scratch(
            aligned(width),
            aligned(width * in_singles, np.float32),
            np.empty((longest, width + LANES), np.float32),
            aligned((width + 1, _WIDTH), np.float32),
            np.empty(2 * _WIDTH, np.int32),
            np.empty(2 * _WIDTH, np.int64),
            np.empty(_WIDTH, np.int32),
            np.empty(_WIDTH, np.float32),
        )
        first = int(np.searchsorted(members.firsts, start, "right")) - 1
        _offer(source, members, choices, scales, offers, scratch, first, start, stop)

    work = (members.sizes() * (lengths + 16)).sum() * (source.n_columns + 8) / 16
    over_ranges(task, count, work, threads)
    return offers


@kernel
def _offer(
    source: Source,
    members: Members,
    choices: Choices,
    scales: Floats,
    offers: Offers,
    scratch: _Scratch,
    cluster: int,
    start: int,
    stop: int,
) -> None:
    while start < stop:
        end, scale = min(members.firsts[cluster + 1], stop), scales[choices.pivots[cluster]]
        listed = choices.lists[choices.starts[cluster] : choices.stops[cluster]]
        if start < end:
            _set_origin(choices.parents.means, choices.pivots[cluster], scratch)
            _fill_panel(choices, listed, source.n_columns, scale, scratch)
        for first in range(start, end, _WIDTH):
            count = min(_WIDTH, end - first)
            _load_rows(source, members.rows, first, count, scale, scratch)
            _score(source, scratch, len(listed))
            for lane in range(count):
                store_one(offers.rivals, first + lane, element(listed, element(scratch.winners, lane)))
                store_one(offers.prices, first + lane, element(scratch.found, lane) * (1 / scale / scale))
                length = element(scratch.tile, source.n_columns * _WIDTH + lane)
                store_one(offers.distances, first + lane, length * (1 / scale / scale))
        start, cluster = end, cluster + 1


@inlined
def _set_origin(origins: Floats, pivot: int, scratch: _Scratch) -> None:
    for column in range(0, origins.shape[1], LANES):
        values = load(origins, pivot * origins.shape[1] + column, LANES)
        if len(scratch.single_origin):
            store(scratch.single_origin, column, as_singles(values))
            values = as_doubles(as_singles(values))
        store(scratch.origin, column, values)


@inlined
def _fill_panel(choices: Choices, listed: Labels, n_columns: int, scale: float, scratch: _Scratch) -> None:
    """The last candidate fills the list up to a multiple of four."""
    width, panel = choices.centers.shape[1], scratch.panel
    for slot in range((len(listed) + 3) & -4):
        center, first = element(listed, min(slot, len(listed) - 1)), slot * panel.shape[1]
        later = choices.centers.ctypes.data + element(listed, min(slot + 2, len(listed) - 1)) * width * 8
        factor, squares = element(choices.factors, center), spread(0.0, LANES)
        for column in range(0, width, LANES):
            prefetch(later + column * 8)
            gaps = (load(choices.centers, center * width + column, LANES) - load(scratch.origin, column, LANES)) * scale
            store(panel, first + column, as_singles(gaps * (-2 * factor)))
            squares = fma(gaps, gaps, squares)
        store_one(panel, first + n_columns, factor)
        store_one(panel, first + n_columns + 1, factor * total(squares) + element(choices.fees, center) * scale * scale)


@inlined
def _load_rows(source: Source, rows: Labels, first: int, count: int, scale: float, scratch: _Scratch) -> None:
    """Lay the rows across the lanes, and note the addresses of the next ones."""
    for lane in range(_WIDTH):
        row, later = (
            element(rows, first + min(lane, count - 1)),
            element(rows, min(first + count + lane, len(rows) - 1)),
        )
        store_one(scratch.rows, lane, row)
        store_one(scratch.addresses, lane, source.address + row * source.row_stride)
        store_one(scratch.addresses, _WIDTH + lane, source.address + later * source.row_stride)
    for lane in range(0, count, 16):
        for column in range(0, source.n_columns, 4):
            a, b, c, d = read_strip(
                source,
                scratch.rows,
                lane,
                scratch.addresses,
                lane,
                column,
                scratch.origin,
                scratch.single_origin,
                scale,
            )
            store(scratch.tile, column * _WIDTH + lane, a)
            store(scratch.tile, (column + 1) * _WIDTH + lane, b)
            store(scratch.tile, (column + 2) * _WIDTH + lane, c)
            store(scratch.tile, (column + 3) * _WIDTH + lane, d)
    a = b = spread(np.float32(0), _WIDTH)
    for column in range(0, source.n_columns - 1, 2):
        even, odd = load(scratch.tile, column * _WIDTH, _WIDTH), load(scratch.tile, (column + 1) * _WIDTH, _WIDTH)
        a, b = fma(even, even, a), fma(odd, odd, b)
    if source.n_columns & 1:
        last = load(scratch.tile, (source.n_columns - 1) * _WIDTH, _WIDTH)
        a = fma(last, last, a)
    store(scratch.tile, source.n_columns * _WIDTH, a + b)


@inlined
def _score(source: Source, scratch: _Scratch, count: int) -> None:
    """Find each lane's lowest price. Meanwhile the next rows are asked for, a few between two runs of products."""
    panel, stride, n_columns = scratch.panel, scratch.panel.shape[1], source.n_columns
    best, winners = spread(np.float32(math.inf), _WIDTH), spread(np.int32(0), _WIDTH)
    row_bytes, lane, offset = n_columns * source.item_size + CACHE_LINE - 1, _WIDTH, 0
    for slot in range(0, count, 4):
        at = slot * stride
        a, b = (
            spread(element(panel, at + n_columns + 1), _WIDTH),
            spread(element(panel, at + stride + n_columns + 1), _WIDTH),
        )
        c = spread(element(panel, at + 2 * stride + n_columns + 1), _WIDTH)
        d = spread(element(panel, at + 3 * stride + n_columns + 1), _WIDTH)
        for column in range(n_columns + 1):
            if lane < 2 * _WIDTH:
                prefetch(element(scratch.addresses, lane) + offset)
                lane, offset = (lane, offset + CACHE_LINE) if offset + CACHE_LINE < row_bytes else (lane + 1, 0)
            values, here = load(scratch.tile, column * _WIDTH, _WIDTH), at + column
            a, b = fma(values, element(panel, here), a), fma(values, element(panel, here + stride), b)
            c, d = fma(values, element(panel, here + 2 * stride), c), fma(values, element(panel, here + 3 * stride), d)
        best, winners = lesser(a, best), where(a < best, slot, winners)
        best, winners = lesser(b, best), where(b < best, slot + 1, winners)
        best, winners = lesser(c, best), where(c < best, slot + 2, winners)
        best, winners = lesser(d, best), where(d < best, slot + 3, winners)
    store(scratch.found, 0, best)
    store(scratch.winners, 0, winners)
