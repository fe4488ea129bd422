"""The float32 screen, with Hamerly's bound. docs/exactness.md proves its rounding bound.

A center's score for a row is a lower bound on their squared distance, less a term that is the same for all centers.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.cpu import TILE
from kentron.engine.drift import SHRINK, drift_between, look_up
from kentron.engine.exact import NO_LABEL, Shortlist, decide, new_shortlist
from kentron.engine.frame import FAR, TINY, Frame
from kentron.engine.lanes import (
    Lanes,
    append,
    bits,
    count_bits,
    counting,
    element,
    first_bit,
    fma,
    greater,
    lesser,
    load,
    lowest,
    spread,
    sqrt,
    store,
    where,
)
from kentron.engine.layout import aligned, padded
from kentron.engine.neighborhoods import spare_far_drift, worth_neighborhoods
from kentron.engine.source import Source
from kentron.engine.tiles import fill_last_tile, load_tile, tile_size

_BLOCK = 4096
_BAND = 16  # Centers that lie side by side, for each column.


class Packed(NamedTuple):
    exact: Floats  # The centers themselves, in octets.
    factors: Singles  # -2 x center, by band, column and center.
    norms: Singles
    drifts: Singles
    radii: Singles  # Empty until neighborhoods.py takes over the losses.
    losses: Singles  # How much of its slack a row of each cluster has lost since the last pass.


class Bounds(NamedTuple):
    labels: Labels
    previous: Labels  # Empty, like `slack`, where there is only one pass.
    slack: Singles  # At most how much farther a row is from any other center than from its own.


class Scratch(NamedTuple):
    due: Labels
    tile: Singles
    winners: Labels
    slack: Singles
    uppers: Singles
    lengths: Singles
    floors: Singles
    shortlist: Shortlist


def float_work(k: int, source: Source) -> float:
    """The vector instructions that screening one row takes."""
    return k * (source.n_columns + 5) / 16 + source.n_columns * (1 + source.item_size / 4) + 12


class FloatScreen:
    def __init__(self, source: Source, frame: Frame, k: int, labels: Labels, previous: Labels) -> None:
        self._source, self._frame, self._k = source, frame, k
        self._bounds = Bounds(labels, previous, aligned(len(previous), np.float32))
        width = padded(k, _BAND)
        norms, (drifts, losses) = np.full(width, np.inf, np.float32), np.zeros((2, width), np.float32)
        self._packed = Packed(
            np.empty((0, 0)), np.zeros(width * source.n_columns, np.float32), norms, drifts, drifts[:0], losses
        )
        self._passes = 0
        self.work_per_row = float_work(k, source)

    def aim(self, centers: Floats, last_work: float) -> None:
        """Take the centers, in octets, for the next pass."""
        source, before, packed = self._source, self._packed.exact, self._packed._replace(exact=centers)
        _pack(packed, before if len(before) else centers, self._frame, source.n_columns)
        bounds_fail = self._passes >= 2 and last_work > 0.6 * self.work_per_row * source.n_rows
        if bounds_fail and not len(packed.radii) and worth_neighborhoods(source, self._k):
            packed = packed._replace(radii=np.zeros_like(packed.losses))
            self._bounds.slack.fill(0)
        if len(packed.radii):
            spare_far_drift(
                source, self._frame.scale, centers, self._bounds.labels, packed.drifts, packed.radii, packed.losses
            )
        self._packed, self._passes = packed, self._passes + 1

    def scratch(self) -> Scratch:
        slack, uppers, lengths = aligned((3, TILE), np.float32)
        return Scratch(
            np.empty(min(_BLOCK, self._source.n_rows) + 2 * TILE, np.int32),
            aligned(tile_size(self._source.n_columns), np.float32),
            aligned(TILE, np.int32),
            slack,
            uppers,
            lengths,
            np.empty(len(self._packed.norms), np.float32),
            new_shortlist(np.arange(self._k, dtype=np.int32), self._source.n_columns),
        )

    def assign(self, scratch: Scratch, start: int, stop: int) -> int:
        """Label a range of rows. Returns the work that it took."""
        screened = _assign(self._source, self._frame, self._packed, self._bounds, scratch, start, stop)
        return int(screened * self.work_per_row) + 4 * (stop - start)


@kernel
def _pack(packed: Packed, before: Floats, frame: Frame, n_columns: int) -> None:
    fastest, largest, second = 0, 0.0, 0.0
    for center in range(len(packed.exact)):
        norm = 0.0
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            norm += value * value
        # A center too far for float32 gets a score that bounds its distance from every trusted row.
        trusted = norm < 16 * FAR
        packed.norms[center] = norm * (1 - frame.rounding) if trusted else 4 * FAR
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            packed.factors[_place(center, n_columns) + column * _BAND] = -2 * value if trusted else 0.0
        drift = drift_between(before, packed.exact, center, frame.scale)
        packed.drifts[center] = drift
        if drift > largest:
            fastest, largest, second = center, drift, largest
        elif drift > second:
            second = drift
    for center in range(len(packed.exact)):
        packed.losses[center] = packed.drifts[center] + (second if center == fastest else largest)


@inlined
def _place(center: int, n_columns: int) -> int:
    return (center & -_BAND) * n_columns + (center & (_BAND - 1))


@kernel
def _assign(
    source: Source, frame: Frame, packed: Packed, bounds: Bounds, scratch: Scratch, start: int, stop: int
) -> int:
    screened, k = 0, len(packed.exact)
    # So many checks cost more than a second screen of their tile.
    many = 1 + 4 * k * (2 * source.n_columns + 5) // (350 + k * (source.n_columns + 6) // 8)
    for block in range(start, stop, _BLOCK):
        count = _list_due_rows(source, packed, bounds, scratch.due, block, min(block + _BLOCK, stop))
        fill_last_tile(scratch.due, count)
        screened += count
        # The CPU itself foresees narrow rows that are mostly due.
        fetched = count if source.roomy_rows and (source.row_stride > 32 or 2 * count < _BLOCK) else 0
        for first in range(0, count, TILE):
            load_tile(source, frame, scratch.due, first, fetched, scratch.tile)
            filled = min(TILE, count - first)
            doubtful = _screen_tile(packed, frame, scratch, source.n_columns, filled)
            if count_bits(doubtful) >= many:
                doubtful = _screen_by_differences(packed, frame, scratch, source.n_columns, filled)
            while doubtful:
                lane = first_bit(doubtful)
                doubtful &= doubtful - 1
                _check_row(source, frame, packed, scratch, scratch.due[first + lane], lane)
            _record_tile(packed, bounds, scratch, first, filled)
    return screened


@inlined
def _list_due_rows(source: Source, packed: Packed, bounds: Bounds, due: Labels, start: int, stop: int) -> int:
    """List the rows whose slack has run out. The arrays are padded to whole vectors."""
    count, crowd = 0, 17
    if source.row_stride == source.item_size:
        # Stored column by column, a run of 16 rows is read as fast as two lone ones, so a few due rows take all along.
        screening = len(packed.exact) * (source.n_columns + 5) / 40 + 4
        crowd = int(16 * (0.4 * source.n_columns + screening) / (3 * source.n_columns + screening)) + 1
    for first in range(start, stop, 16):
        rows = counting(first, 16)
        wanted = rows < stop
        if len(bounds.slack):
            labels = load(bounds.labels, first, 16)
            store(bounds.previous, first, labels)
            slack = (load(bounds.slack, first, 16) - look_up(packed.losses, greater(labels, 0))) * SHRINK
            store(bounds.slack, first, slack)
            if count_bits(bits(slack > 0)) > 16 - crowd:
                wanted &= ~(slack > 0)
        count = append(due, count, rows, wanted)
    return count


@inlined
def _keep_two_lowest(state: tuple[Lanes, Lanes, Lanes], scores: Lanes, center: int) -> tuple[Lanes, Lanes, Lanes]:
    best, second, winners = state
    return lesser(scores, best), lesser(greater(scores, best), second), where(scores < best, center, winners)


@inlined
def _screen_tile(packed: Packed, frame: Frame, scratch: Scratch, n_columns: int, filled: int) -> int:
    """Find each row's likely center and its slack. Returns a bit for each row where rounding leaves a doubt."""
    tile, factors, norms = scratch.tile, packed.factors, packed.norms
    state = spread(np.float32(math.inf), TILE), spread(np.float32(math.inf), TILE), spread(np.int32(0), TILE)
    for center in range(0, len(packed.exact), 4):
        a, b = spread(element(norms, center), TILE), spread(element(norms, center + 1), TILE)
        c, d = spread(element(norms, center + 2), TILE), spread(element(norms, center + 3), TILE)
        place = _place(center, n_columns)
        for column in range(n_columns):
            values, at = load(tile, column * TILE, TILE), place + column * _BAND
            a, b = fma(values, element(factors, at), a), fma(values, element(factors, at + 1), b)
            c, d = fma(values, element(factors, at + 2), c), fma(values, element(factors, at + 3), d)
        state = _keep_two_lowest(_keep_two_lowest(state, a, center), b, center + 1)
        state = _keep_two_lowest(_keep_two_lowest(state, c, center + 2), d, center + 3)
    best, second, winners = state

    lengths = spread(np.float32(0), TILE)
    for column in range(n_columns):
        values = load(tile, column * TILE, TILE)
        lengths = fma(values, values, lengths)
    ceiling = (best + fma(lengths, 1 + 6 * frame.rounding, TINY)) * (1 / max(1 - 5 * frame.rounding, 0.0))
    floor = lesser(second + fma(lengths, 1 - frame.rounding, -TINY), FAR)
    slack = sqrt(greater(floor, 0)) * SHRINK - sqrt(ceiling)
    store(scratch.winners, 0, winners)
    store(scratch.slack, 0, slack)
    store(scratch.uppers, 0, sqrt(ceiling))
    store(scratch.lengths, 0, lengths)
    return bits(~((slack > 0) & (lengths < FAR)) & (counting(0, TILE) < filled))


@inlined
def _screen_by_differences(packed: Packed, frame: Frame, scratch: Scratch, n_columns: int, filled: int) -> int:
    """As `_screen_tile`, at twice the work, but sharp within tight groups that lie far from the origin."""
    state = spread(np.float32(math.inf), TILE), spread(np.float32(math.inf), TILE), spread(np.int32(0), TILE)
    for center in range(len(packed.exact)):
        squares, place = spread(np.float32(0), TILE), _place(center, n_columns)
        for column in range(n_columns):
            gaps = load(scratch.tile, column * TILE, TILE) + element(
                packed.factors, place + column * _BAND
            ) * np.float32(0.5)
            squares = fma(gaps, gaps, squares)
        state = _keep_two_lowest(
            state, squares if element(packed.norms, center) < FAR else spread(np.float32(FAR), TILE), center
        )
    best, second, winners = state
    lengths = load(scratch.lengths, 0, TILE)
    blur = fma(sqrt(lengths), 3 * 2.0**-24, 2.0**-49)
    uppers = fma(sqrt(best), 1 + frame.rounding, blur)
    slack = sqrt(lesser(second, FAR / 4)) * (1 - frame.rounding) - blur - uppers
    store(scratch.winners, 0, winners)
    store(scratch.slack, 0, slack)
    store(scratch.uppers, 0, uppers)
    return bits(~((slack > 0) & (lengths < FAR / 16)) & (counting(0, TILE) < filled))


@inlined
def _check_row(source: Source, frame: Frame, packed: Packed, scratch: Scratch, row: int, lane: int) -> None:
    """Score one row again, with the centers across the lanes, and leave the close ones to float64."""
    floors, length, k = scratch.floors, scratch.lengths[lane], len(packed.exact)
    for band in range(0, k, _BAND):
        scores = load(packed.norms, band, _BAND)
        for column in range(source.n_columns):
            factors = load(packed.factors, band * source.n_columns + column * _BAND, _BAND)
            scores = fma(factors, element(scratch.tile, column * TILE + lane), scores)
        bound = lesser(scores + (length * (1 - frame.rounding) - TINY), FAR)
        store(floors, band, bound if length < FAR else spread(np.float32(0), _BAND))

    count, likely = 1, scratch.winners[lane]
    scratch.shortlist.places[0] = likely
    reach = (floors[likely] + length * 7 * frame.rounding + 4 * TINY) / max(1 - 6 * frame.rounding, 0.0)
    for band in range(0, k, _BAND):
        centers = counting(band, _BAND)
        close = ~(load(floors, band, _BAND) > reach) & (centers < k) & (centers != likely)
        count = append(scratch.shortlist.places, count, centers, close)
    winner, ceiling = decide(source, row, packed.exact, frame.scale, scratch.shortlist, floors, count)

    scratch.winners[lane], scratch.slack[lane], scratch.uppers[lane] = winner, 0, math.sqrt(ceiling)
    if winner != NO_LABEL:
        floors[winner] = FAR
        floor = spread(np.float32(FAR), _BAND)
        for band in range(0, k, _BAND):
            floor = lesser(load(floors, band, _BAND), floor)
        scratch.slack[lane] = math.sqrt(max(lowest(floor), 0.0)) * SHRINK - math.sqrt(ceiling)


@inlined
def _record_tile(packed: Packed, bounds: Bounds, scratch: Scratch, first: int, filled: int) -> None:
    for lane in range(0, TILE if len(packed.radii) else 0, 16):
        radii = look_up(packed.radii, greater(load(scratch.winners, lane, 16), 0))
        room = radii * SHRINK - load(scratch.uppers, lane, 16) * 2
        store(scratch.slack, lane, lesser(room, load(scratch.slack, lane, 16)))
    start = element(scratch.due, first)
    if filled == TILE and element(scratch.due, first + TILE - 1) == start + TILE - 1:
        store(bounds.labels, start, load(scratch.winners, 0, TILE))
        if len(bounds.slack):
            store(bounds.slack, start, load(scratch.slack, 0, TILE))
        return
    for lane in range(filled):
        row = np.uint32(element(scratch.due, first + lane))
        bounds.labels[row] = element(scratch.winners, lane)
        if len(bounds.slack):
            bounds.slack[row] = element(scratch.slack, lane)
