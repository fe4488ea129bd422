"""The float16 screen: scores from the tensor cores rule centers out, and no table of them is ever written.

A score is a lower bound on a row's squared distance to a center, less the row's own squared length.
docs/exactness.md has the proof.
"""

from typing import NamedTuple

import triton
import triton.language as tl
from torch import Tensor

from kentron.engine.gpu.coding import RUN, CodedCenters, CodedRows, accumulation_error
from kentron.engine.gpu.leads import lead_of
from kentron.engine.gpu.source import Tile, append, lowest_bit

_FAR_SLOPE = tl.constexpr(2.0**28)  # A row with a lower slope is shorter than 2^39.
_FAR_SCORE = tl.constexpr(2.0**90)  # Such a row has a higher score for any center that was moved in to the edge.
_ANY_SCORE = tl.constexpr(2.0**126)
_GROUP_LANES = tl.constexpr(0x03030303)  # Those of a run's first group.
_TINY = tl.constexpr(2.0**-100)


class Shortlists(NamedTuple):
    """The centers that the screen could not rule out. Only the rows in doubt have anything written here."""

    words: Tensor  # By row and slot: a run's first center in the high half, and a bit for each center in the low.
    slots: Tensor  # By row: a bit for each slot that is in use.
    ceilings: Tensor  # By row: the highest score that its nearest center can have.
    doubtful: Tensor  # The rows in doubt.
    crowded: Tensor  # Those of them whose shortlists need a second look.
    unlisted: Tensor  # Those of these whose shortlists do not fit their slots.
    due: Tensor  # Before all that: the rows whose leads have run out.
    lengths: Tensor  # Of the four lists.


@triton.jit
def _scores(products: Tile, centers: CodedCenters, places: Tile, slopes: Tile) -> Tile:
    """Without `products`, all that they have yet to be added to."""
    squares = tl.load(centers.squares + places)[None, :]
    if products is not None:
        squares += products
    return tl.fma(-slopes[:, None], tl.load(centers.sizes + places)[None, :], squares)


@triton.jit
def _row_tile(halves: Tile, rows: Tile, first: Tile, width: Tile, COLUMNS: tl.constexpr) -> Tile:
    return tl.load(halves + rows[:, None].to(tl.int64) * width + first + tl.arange(0, COLUMNS)[None, :])


@triton.jit
def _word(runs: Tile, bits: Tile) -> Tile:
    return (runs.to(tl.int64) << 32) | (bits.to(tl.int64) & 0xFFFFFFFF)


@triton.jit
def _as_bits(chosen: Tile) -> Tile:
    """A bit for each place along the second axis."""
    return tl.sum(tl.where(chosen, 1 << tl.arange(0, chosen.shape[1])[None, :], 0), 1)


@triton.jit
def _several(bits: Tile) -> Tile:
    return (bits & (bits - 1)) != 0


@triton.jit(do_not_specialize=["n_rows", "most_listed"])
def screen(
    coded: CodedRows,
    centers: CodedCenters,
    row_tiles: Tile,
    center_tiles: Tile,
    labels: Tile,
    leads: Tile,
    shortlists: Shortlists,
    n_rows: Tile,
    most_listed: Tile,
    n_places: Tile,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    CENTERS: tl.constexpr,
    COLUMNS: tl.constexpr,
    SLOTS: tl.constexpr,
    ONE_TILE: tl.constexpr,
    LISTED: tl.constexpr,
) -> None:
    """Label each row with its best center, and list it where another may be nearer.

    Carrying a center's number beside each score would cost more than the products. So a center is known by its lane,
    which is its place in its run, and by its group: the eight centers of that run whose scores one thread holds. The
    lowest score of each lane and of each group then tell both the best center and its rivals.

    Wide rows come with `row_tiles` and `center_tiles`, descriptors that let the GPU fetch tiles by itself. With
    `leads`, the LISTED kernel takes the due rows if they are at most `most_listed`, and the other takes all if not.
    """
    RUNS: tl.constexpr = CENTERS // RUN
    top, count = tl.program_id(0) * ROWS, n_rows
    if leads is not None:
        n_due = tl.load(shortlists.lengths + 3)
        count = tl.where(n_due <= most_listed, n_due, 0) if LISTED else tl.where(n_due > most_listed, n_rows, 0)
    if top >= count:
        return
    real, rows = top + tl.arange(0, ROWS) < count, tl.minimum(top + tl.arange(0, ROWS), count - 1)
    if LISTED:
        rows = tl.load(shortlists.due + rows)
    slopes = tl.load(coded.slopes + rows)
    if row_tiles is None:
        whole_rows = _row_tile(coded.halves, rows, 0, WIDTH, COLUMNS)
    by_lane = tl.full((ROWS, 4, 4, 2), float("inf"), tl.float32)
    lowest = tl.full((ROWS, RUNS, 4), float("inf"), tl.float32)
    second, starts = lowest, tl.zeros((ROWS, RUNS, 4), tl.int32)
    end = CENTERS if ONE_TILE else n_places
    for start in tl.range(0, end, CENTERS, num_stages=2 if row_tiles is None else None, flatten=True):
        places = start + tl.arange(0, CENTERS)
        if row_tiles is None:
            center_tile = _row_tile(centers.halves, places, 0, WIDTH, COLUMNS)
            scores = tl.dot(whole_rows, tl.trans(center_tile), _scores(None, centers, places, slopes))
        else:
            scores = tl.zeros((ROWS, CENTERS), tl.float32)
            for first in range(0, WIDTH, COLUMNS):
                tile = _row_tile(coded.halves, rows, first, WIDTH, COLUMNS) if LISTED else row_tiles.load([top, first])
                scores = tl.dot(tile, tl.trans(center_tiles.load([start, first])), scores)
            scores = _scores(scores, centers, places, slopes)
        # By row, run, eighth of the run, thread and neighbor. No minimum below crosses threads.
        grid = tl.reshape(scores, (ROWS, RUNS, 4, 4, 2))
        by_lane = tl.minimum(by_lane, tl.min(grid, 1))
        by_group = tl.min(tl.min(grid, 4), 2)
        starts = tl.where(by_group < lowest, start, starts)
        second = tl.minimum(second, tl.maximum(lowest, by_group))
        lowest = tl.minimum(lowest, by_group)

    slots = tl.arange(0, 4 * RUNS)[None, :]
    lanes, groups = tl.reshape(by_lane, (ROWS, RUN)), tl.reshape(lowest, (ROWS, 4 * RUNS))
    seconds, runs = tl.reshape(second, groups.shape), tl.reshape(starts, groups.shape) + slots // 4 * RUN
    best = tl.min(groups, 1)
    best_lanes = _as_bits(lanes == best[:, None])
    label = tl.max(tl.where(groups == best[:, None], runs, 0), 1) + lowest_bit(best_lanes)
    # Where lanes tie, only the run of a best center is known.
    size = tl.load(tl.where(_several(best_lanes), centers.run_sizes + label, centers.sizes + label))
    ceilings = best + 2.01 * slopes * size + accumulation_error(WIDTH) * (5 * size * size + slopes * slopes) + _TINY
    ceilings = tl.where((slopes < _FAR_SLOPE) & (best < _FAR_SCORE), tl.minimum(ceilings, _ANY_SCORE), _ANY_SCORE)
    near_lanes, near_groups = _as_bits(lanes <= ceilings[:, None]), groups <= ceilings[:, None]
    near_slots = _as_bits(near_groups)
    doubtful = real & (_several(near_lanes) | _several(near_slots) | (ceilings == _ANY_SCORE))
    if not ONE_TILE:  # Within one tile, no two groups share a slot.
        crowded = real & (tl.min(seconds, 1) <= ceilings)
        doubtful |= crowded
        tl.store(shortlists.ceilings + rows, ceilings, crowded)
        append(shortlists.crowded, shortlists.lengths + 1, rows, crowded)

    tl.store(labels + rows, label, real)
    if leads is not None:
        # Any other center is in another lane or in another group.
        other_lanes = tl.min(tl.where(lanes == best[:, None], _ANY_SCORE, lanes), 1)
        runners_up = tl.minimum(other_lanes, tl.min(tl.where(groups == best[:, None], seconds, groups), 1))
        tl.store(
            leads + rows, tl.where(doubtful, 0.0, lead_of(tl.load(coded.squares + rows), ceilings, runners_up)), real
        )
    if append(shortlists.doubtful, shortlists.lengths, rows, doubtful) > 0:
        words = _word(runs, near_lanes[:, None] & (_GROUP_LANES << slots % 4 * 2))
        tl.store(shortlists.words + rows[:, None] * SLOTS + slots, words, doubtful[:, None] & near_groups)
        tl.store(shortlists.slots + rows, near_slots, doubtful)


@triton.jit
def list_crowded(
    coded: CodedRows,
    centers: CodedCenters,
    shortlists: Shortlists,
    n_places: Tile,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    CENTERS: tl.constexpr,
    COLUMNS: tl.constexpr,
    SLOTS: tl.constexpr,
) -> None:
    """Score the rows again that had two near groups in one slot, now that their ceilings are known."""
    RUNS: tl.constexpr = CENTERS // RUN
    length = tl.load(shortlists.lengths + 1)
    for top in range(tl.program_id(0) * ROWS, length, tl.num_programs(0) * ROWS):
        real = top + tl.arange(0, ROWS) < length
        rows = tl.load(shortlists.crowded + top + tl.arange(0, ROWS), real, 0)
        slopes, ceilings = tl.load(coded.slopes + rows), tl.load(shortlists.ceilings + rows, real, float("-inf"))
        used = tl.zeros((ROWS,), tl.int32)
        for start in tl.range(0, n_places, CENTERS, flatten=True):
            places = start + tl.arange(0, CENTERS)
            scores = tl.zeros((ROWS, CENTERS), tl.float32)
            for first in range(0, WIDTH, COLUMNS):
                center_tile = _row_tile(centers.halves, places, first, WIDTH, COLUMNS)
                scores = tl.dot(_row_tile(coded.halves, rows, first, WIDTH, COLUMNS), tl.trans(center_tile), scores)
            near = _scores(scores, centers, places, slopes) <= ceilings[:, None]
            bits = tl.sum(tl.where(tl.reshape(near, (ROWS, RUNS, RUN)), 1 << tl.arange(0, RUN)[None, None, :], 0), 2)
            filled = (bits != 0).to(tl.int32)
            slots = used[:, None] + tl.cumsum(filled, 1) - 1
            words = _word(start + tl.arange(0, RUNS)[None, :] * RUN, bits)
            tl.store(shortlists.words + rows[:, None] * SLOTS + slots, words, (bits != 0) & (slots < SLOTS))
            used += tl.sum(filled, 1)
        in_use = tl.where(used <= SLOTS, (1 << tl.minimum(used, SLOTS).to(tl.int64)) - 1, 0)
        tl.store(shortlists.slots + rows, in_use.to(tl.int32), real)
        append(shortlists.unlisted, shortlists.lengths + 2, rows, used > SLOTS)
