"""Hamerly's bound: each row keeps its slack, and is screened again only when the centers' moves have used that up."""

from typing import NamedTuple

import numpy as np

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.drift import SHRINK, look_up
from kentron.engine.float32.centers import FloatCenters
from kentron.engine.float32.scores import Tile
from kentron.engine.float32.tiles import AHEAD, fill_last_tile
from kentron.engine.source import Source
from kentron.engine.sums import Accumulator, move_row
from kentron.engine.vectors.across import append, bits, count_bits, first_bit
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.lanes import counting, element, greater, lesser, load, store, store_one
from kentron.engine.vectors.layout import aligned

BLOCK = 4096


class Bounds(NamedTuple):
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
