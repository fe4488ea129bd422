"""The float32 screen, which scores tiles of rows that lie across the lanes."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels, Singles
from kentron.engine.blanks import by_blanks
from kentron.engine.compiling import inlined, kernel
from kentron.engine.float32.blanks import check_with_blanks, screen_with_blanks
from kentron.engine.float32.centers import (
    FloatCenters,
    float_centers,
    pack,
    spare_far_drift,
    widen_radii,
    worth_neighborhoods,
)
from kentron.engine.float32.scores import Tile, check_row, new_tile, screen_by_differences, screen_tile
from kentron.engine.float32.tiles import AHEAD, fill_last_tile, load_tile
from kentron.engine.frame import FAR, SHRINK, Frame, look_up
from kentron.engine.source import Source
from kentron.engine.sums import Accumulator, move_row
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import append, bits, count_bits, first_bit
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.lanes import counting, element, greater, lesser, load, store, store_one
from kentron.engine.vectors.layout import aligned

# `python -m benchmarks.speed` shows the effect of these.
BLOCK, _PASSES_BETWEEN_RADII = 4096, 4
_BOUNDS_FAIL = 0.6  # Where a pass still takes this share of the work without bounds, neighborhoods are tried.

_screen_tile = by_blanks("blanks", screen_tile, screen_with_blanks)
_screen_again = by_blanks("blanks", screen_by_differences, screen_with_blanks)
_check_row = by_blanks("blanks", check_row, check_with_blanks)


class Bounds(NamedTuple):
    """Hamerly's bound: a row is screened again only when the centers' moves have used up its slack."""

    labels: Labels
    slack: Singles  # At most how much farther a row is from any other center than from its own. Empty for one pass.


class Due(NamedTuple):
    rows: Labels  # The rows of a block that must be screened.
    former: Labels  # Their labels before this pass.


def new_bounds(labels: Labels, one_pass: bool) -> Bounds:
    return Bounds(labels, aligned(0 if one_pass else len(labels), np.float32))


def new_due(source: Source) -> Due:
    return Due(*np.empty((2, min(BLOCK, source.n_rows) + TILE + AHEAD), np.int32))


@inlined
def list_due_rows(source: Source, packed: FloatCenters, bounds: Bounds, due: Due, start: int, stop: int) -> int:
    """List the rows whose slack has run out. The arrays are padded to whole tiles."""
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
            slack = (load(bounds.slack, first, 16) - look_up(packed.losses, greater(labels, 0))) * SHRINK
            store(bounds.slack, first, slack)
            if count_bits(bits(slack > 0)) > 16 - crowd:
                wanted &= ~(slack > 0)
            append(due.former, count, labels, wanted)
        count = append(due.rows, count, rows, wanted)
    fill_last_tile(due.rows, count)
    return count


@inlined
def record(
    source: Source,
    packed: FloatCenters,
    bounds: Bounds,
    due: Due,
    tile: Tile,
    accumulator: Accumulator,
    first: int,
    filled: int,
) -> int:
    """Keep what was found out about a tile of the listed rows. Returns how many of them moved."""
    if not len(bounds.slack):
        store(bounds.labels, element(due.rows, first), load(tile.winners, 0, TILE))
        return 0
    _record_slack(packed, bounds, due, tile, first, filled)
    return _record_moves(source, bounds, due, tile.winners, accumulator, first, filled)


@inlined
def _record_slack(packed: FloatCenters, bounds: Bounds, due: Due, tile: Tile, first: int, filled: int) -> None:
    start = element(due.rows, first)
    for lane in range(0, TILE if len(packed.radii) else 0, 16):
        radii = look_up(packed.radii, greater(load(tile.winners, lane, 16), 0))
        room = radii * SHRINK - load(tile.uppers, lane, 16) * 2
        store(tile.slack, lane, lesser(room, load(tile.slack, lane, 16)))
    if filled == TILE and element(due.rows, first + TILE - 1) == start + TILE - 1:
        store(bounds.slack, start, load(tile.slack, 0, TILE))
        return
    for lane in range(filled):
        store_one(bounds.slack, element(due.rows, first + lane), element(tile.slack, lane))


@inlined
def _record_moves(
    source: Source, bounds: Bounds, due: Due, winners: Labels, accumulator: Accumulator, first: int, filled: int
) -> int:
    """Write the labels that change, and enter those rows in the accumulator while they are still in the cache."""
    moving = bits((load(winners, 0, TILE) != load(due.former, first, TILE)) & (counting(0, TILE) < filled))
    count = count_bits(moving)
    while moving:
        lane = first_bit(moving)
        moving &= moving - 1
        row, new = element(due.rows, first + lane), element(winners, lane)
        store_one(bounds.labels, row, new)
        if len(accumulator.sums.counts):
            move_row(source, accumulator, row, element(due.former, first + lane), new, row)
    return count


class Scratch(NamedTuple):
    due: Due
    addresses: Counts
    tile: Tile


def _can_screen_blanks(packed: FloatCenters, frame: Frame) -> bool:
    """A far center may be near a row that lacks its far column, and an origin that overflows makes NaN of values."""
    return bool(packed.longest[0] < math.sqrt(FAR / 2) and float(np.abs(frame.origin).max()) * frame.scale < math.inf)


class FloatScreen:
    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, one_pass: bool, threads: int
    ) -> None:
        self._source, self._frame, self._k, self._threads = source, frame, len(centers), threads
        self._bounds = new_bounds(labels, one_pass)
        self._packed, self._passes = float_centers(centers, source.n_columns, bool(source.blanks)), 0
        self.work_per_row = self.work(self._k, source)

    @staticmethod
    def work(k: int, source: Source) -> float:
        """The vector instructions that screening one row takes."""
        return k * (source.n_columns + 5) / 16 + source.n_columns * (1 + source.item_size / 4) + 12

    def aim(self, centers: Floats, last_work: float) -> None:
        source, before, packed = self._source, self._packed.exact, self._packed._replace(exact=centers)
        pack(packed, before, self._frame, source.n_columns)
        if packed.blanks:
            packed = packed._replace(least_length=0.0 if _can_screen_blanks(packed, self._frame) else math.inf)
        bounds_fail = self._passes >= 2 and last_work > _BOUNDS_FAIL * self.work_per_row * source.n_rows
        if bounds_fail and not len(packed.radii) and worth_neighborhoods(source, self._k):
            packed = packed._replace(radii=np.zeros_like(packed.losses))
            self._bounds.slack.fill(0)
        if len(packed.radii):
            if self._passes % _PASSES_BETWEEN_RADII == 0 or not packed.radii.any():
                widen_radii(source, self._frame.scale, packed, self._bounds.labels, np.zeros((self._k, 2)))
            task = partial(spare_far_drift, self._frame, packed, source.n_columns)
            over_ranges(task, self._k, 2 * self._k * self.work_per_row, self._threads)
        self._packed, self._passes = packed, self._passes + 1

    def scratch(self) -> Any:
        tile = new_tile(self._k, self._source.n_columns)
        return Scratch(new_due(self._source), np.empty(TILE + AHEAD, np.int64), tile)

    def assign(self, scratch: Any, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        screened, moved = self._screen(scratch, accumulator, start, stop)
        return int(screened * self.work_per_row) + 4 * (stop - start), moved

    def _screen(self, scratch: Any, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        """Returns how many rows it screened, and how many moved."""
        return _assign(self._source, self._frame, self._packed, self._bounds, scratch, accumulator, start, stop)


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: FloatCenters,
    bounds: Bounds,
    scratch: Scratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int]:
    screened, moved, k, due, tile = 0, 0, len(packed.exact), scratch.due, scratch.tile
    # So many checks cost more than a second screen of their tile.
    many = 1 + 4 * k * (2 * source.n_columns + 5) // (350 + k * (source.n_columns + 6) // 8)
    for block in range(start, stop, BLOCK):
        count = list_due_rows(source, packed, bounds, due, block, min(block + BLOCK, stop))
        screened += count
        for first in range(0, count, TILE):
            load_tile(source, frame, due.rows, first, count, scratch.addresses, tile.values)
            filled = min(TILE, count - first)
            doubtful = _screen_tile(packed, frame, tile, source.n_columns, filled)
            if count_bits(doubtful) >= many and not source.blanks:
                doubtful = _screen_again(packed, frame, tile, source.n_columns, filled)
            while doubtful:
                lane = first_bit(doubtful)
                doubtful &= doubtful - 1
                _check_row(source, frame, packed, tile, due.rows[first + lane], lane)
            moved += record(source, packed, bounds, due, tile, accumulator, first, filled)
    return screened, moved
