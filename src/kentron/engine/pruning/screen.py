"""The pruning screen: which rows are searched for, and what is kept of it. The bounds are the float32 screen's."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import settle
from kentron.engine.float32.centers import FloatCenters
from kentron.engine.float32.scores import Tile, new_tile
from kentron.engine.float32.screen import BLOCK, Bounds, Due, FloatScreen, list_due_rows, new_bounds, new_due, record
from kentron.engine.frame import Frame
from kentron.engine.pruning.axes import (
    Axes,
    Projector,
    finding_work,
    new_projector,
    principal_axes,
    project,
    projecting_work,
)
from kentron.engine.pruning.search import (
    CHECKS,
    MEASUREMENTS,
    Block,
    at_least,
    at_most,
    descend,
    guess,
    line_up,
    new_block,
    search,
)
from kentron.engine.pruning.tree import Tree, growing_work, new_tree, regrow
from kentron.engine.source import Source
from kentron.engine.sums import NO_ACCUMULATOR, Accumulator
from kentron.engine.vectors.across import bits, first_bit
from kentron.engine.vectors.cpu import PANEL, TILE
from kentron.engine.vectors.lanes import counting, element, gather, lesser, load, store, store_one, where
from kentron.engine.vectors.layout import aligned, padded

_MOST_COLUMNS = 16_384  # Up to here, a tenth covers the second-order terms of the points' rounding.
# `python -m benchmarks.speed` shows the effect of these.
_BLOCK_BYTES, _SLOTS_A_PANEL, _FEWEST_SLOTS = 1 << 20, 16, 512
_ROW_WORK, _VISIT_WORK, _PAIR_WORK = 150, 50, 40
_TRIAL_RUNS, _TRIAL_RUN = 8, 16
_NARROWEST, _WIDEST = 16, 64
_LITTLE_MEASURING, _MUCH_MEASURING = 0.2, 0.4  # Shares of the work at which other points are worth a trial.
_PASS_OVER_PREPARING = 80  # How many times a pass must outweigh getting ready, for a second trial.
_PASS_OVER_PAIRS = 40  # The same for the distances between all centers, which neighborhoods take.


class Scratch(NamedTuple):
    due: Due
    projector: Projector
    block: Block
    positions: Labels  # By slot.
    tile: Tile


def can_prune(source: Source) -> bool:
    return not source.blanks and source.n_columns <= _MOST_COLUMNS


def _fitted(width: int, n_columns: int) -> int:
    """The coordinates of a point of about this width. A rest costs as much as half of the axes."""
    return n_columns if n_columns <= 1.5 * width else width


def _usual_width(k: int) -> int:
    """Longer points cost each row more, and leave fewer centers to measure."""
    return 16 if k < 1024 else 32 if k < 16_384 else 64


def _measuring_work(n_columns: int) -> float:
    return n_columns / 4 + _PAIR_WORK


def _work_of(n_columns: int, n_coordinates: int, rows: int, visits: int, measurements: int, checks: int) -> float:
    return (
        rows * (projecting_work(n_columns, n_coordinates) + _ROW_WORK)
        + visits * (n_coordinates * PANEL / 16 + _VISIT_WORK)
        + measurements * _measuring_work(n_columns)
        + checks * (n_columns + 100)
    )


def preparing_work(k: int, n_columns: int) -> float:
    n_coordinates = _fitted(_usual_width(k), n_columns)
    return finding_work(n_columns, n_coordinates) + growing_work(k, n_columns, n_coordinates)


class PruningScreen(FloatScreen):
    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, one_pass: bool, threads: int
    ) -> None:
        super().__init__(source, frame, centers, labels, one_pass, threads)
        self._plant(centers, _fitted(_usual_width(self._k), source.n_columns))

    def _plant(self, centers: Floats, n_coordinates: int) -> None:
        self._axes = principal_axes(centers, self._frame, self._source.n_columns, n_coordinates)
        self._tree = new_tree(centers, self._axes)

    @staticmethod
    def work(k: int, source: Source) -> float:
        """The least that a row takes. What it does take shows only in a trial."""
        return _work_of(source.n_columns, _fitted(_NARROWEST, source.n_columns), 1, 2, 1, 0)

    def for_rows(self, source: Source, labels: Labels) -> "PruningScreen":
        """This screen of a single pass, for other rows."""
        twin = copy(self)
        twin._source, twin._bounds = source, new_bounds(labels, one_pass=True)
        return twin

    def aim(self, centers: Floats, last_work: float) -> None:
        if len(self._bounds.slack):
            affordable = _PASS_OVER_PAIRS * self._k * FloatScreen.work(self._k, self._source) < last_work
            super().aim(centers, last_work if affordable else 0)
        self._regrow(centers)

    def _regrow(self, centers: Floats) -> None:
        self._tree = regrow(self._tree, centers, self._frame, self._axes, self._source.n_columns, self._threads)

    def scratch(self) -> Scratch:
        source, axes = self._source, self._axes
        roomy = max(_BLOCK_BYTES // (4 * sum(axes.forward.shape)), len(self._tree.panels), TILE)
        slots = padded(
            min(max(_SLOTS_A_PANEL * len(self._tree.panels), _FEWEST_SLOTS), roomy, BLOCK, source.n_rows), TILE
        )
        block = new_block(slots, self._tree, axes, source.n_columns)
        return Scratch(new_due(source), new_projector(axes), block, aligned(slots, np.int32), new_tile(1, 1))

    def tried_work(self, limit: float) -> float:
        """The work of a row in a trial, or infinity beyond the limit. It may settle on longer or shorter points."""
        source, first = self._source, (self._axes, self._tree)
        work, measuring = self._trial(2 * limit)
        width = _usual_width(self._k)
        width = width // 2 if measuring < _LITTLE_MEASURING else 2 * width if measuring > _MUCH_MEASURING else width
        n_coordinates = _fitted(min(max(width, _NARROWEST), _WIDEST), source.n_columns)
        affordable = _PASS_OVER_PREPARING * preparing_work(self._k, source.n_columns) < work * source.n_rows < math.inf
        if affordable and n_coordinates != self._axes.n_coordinates:
            self._plant(self._tree.exact, n_coordinates)
            self._regrow(self._tree.exact)
            if (other := self._trial(work)[0]) < work:
                work = other
            else:
                self._axes, self._tree = first
        self.work_per_row = work
        return work if work <= limit else math.inf

    def _trial(self, limit: float) -> tuple[float, float]:
        """A row's work, and the share of it that measuring takes, by runs spread over the table. No label changes."""
        source, labels, scratch = self._source, self._bounds.labels, self.scratch()
        mean = measured = 0.0
        for run in range(_TRIAL_RUNS):
            start = run * source.n_rows // _TRIAL_RUNS // TILE * TILE
            stop, before = min(start + _TRIAL_RUN, source.n_rows), labels[start : start + TILE].copy()
            work, _ = self._search(new_bounds(labels, one_pass=True), scratch, NO_ACCUMULATOR, start, stop)
            labels[start : start + TILE] = before
            mean += work / (stop - start) / _TRIAL_RUNS
            measured += int(scratch.block.counts[MEASUREMENTS]) / (stop - start) / _TRIAL_RUNS
            if mean > limit:
                return math.inf, 1.0
        return mean, measured * _measuring_work(source.n_columns) / mean

    def assign(self, scratch: Scratch, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        return self._search(self._bounds, scratch, accumulator, start, stop)

    def _search(
        self, bounds: Bounds, scratch: Scratch, accumulator: Accumulator, start: int, stop: int
    ) -> tuple[int, int]:
        source, counts = self._source, scratch.block.counts
        counts.fill(0)
        searched, moved = _assign(
            source, self._frame, self._packed, self._axes, self._tree, bounds, scratch, accumulator, start, stop
        )
        work = _work_of(source.n_columns, self._axes.n_coordinates, searched, *counts.tolist())
        return int(work) + 4 * (stop - start), moved


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: FloatCenters,
    axes: Axes,
    tree: Tree,
    bounds: Bounds,
    scratch: Scratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int]:
    searched, moved, due, block = 0, 0, scratch.due, scratch.block
    for low in range(start, stop, BLOCK):
        count = list_due_rows(source, packed, bounds, due, low, min(low + BLOCK, stop))
        searched += count
        for first in range(0, count, len(block.homes)):
            rows = due.rows[first : min(first + len(block.homes), count)]
            project(source, frame, axes, scratch.projector, rows, block.rows, 0)
            _pair_with_likely(packed, tree, bounds, block, rows)
            search(source, frame, axes, tree, block, rows)
            for position in range(len(rows)):
                store_one(scratch.positions, element(block.standings.slots, position), position)
            for slot in range(0, len(rows), TILE):
                filled = min(TILE, len(rows) - slot)
                _fill_tile(source, frame, tree, scratch, rows, slot, filled)
                moved += record(source, packed, bounds, due, scratch.tile, accumulator, first + slot, filled)
    return searched, moved


@inlined
def _pair_with_likely(packed: FloatCenters, tree: Tree, bounds: Bounds, block: Block, rows: Labels) -> None:
    """The likely centers are the rows' labels, if all have one."""
    labelled, count = True, len(rows)
    for slot in range(count):
        label = element(bounds.labels, element(rows, slot))
        if label < 0:
            labelled = False
            descend(tree, block, count)
            break
        store_one(block.homes, slot, element(tree.homes, label))
    line_up(tree, block, count)
    if not labelled:
        guess(tree, block)
    for position in range(count if labelled else 0):
        label = element(bounds.labels, element(rows, element(block.standings.slots, position)))
        store_one(block.pair_centers, position, label)
        if len(bounds.slack):
            store_one(block.standings.losses, position, element(packed.losses, label))


@inlined
def _fill_tile(
    source: Source, frame: Frame, tree: Tree, scratch: Scratch, rows: Labels, first: int, filled: int
) -> None:
    """Hand over the standings of some slots. A row that float32 is not trusted with is checked against all centers."""
    block, standings, tile = scratch.block, scratch.block.standings, scratch.tile
    for lane in range(0, filled, 16):
        positions = load(scratch.positions, first + lane, 16)
        bests, lengths = gather(standings.bests, positions), gather(standings.lengths, positions)
        floors = lesser(bests + gather(standings.margins, positions), gather(standings.seconds, positions))
        uppers, untrusted = at_most(frame, bests, lengths), gather(standings.reaches, positions) < 0
        store(tile.winners, lane, gather(standings.winners, positions))
        store(tile.uppers, lane, uppers)
        store(tile.slack, lane, where(untrusted, 0, at_least(frame, floors, lengths) - uppers))
        unsettled = bits(untrusted & (counting(lane, 16) < filled))
        while unsettled:
            this, k = lane + first_bit(unsettled), len(tree.exact)
            unsettled &= unsettled - 1
            for center in range(k):
                block.shortlist.places[center] = center
            tile.winners[this] = settle(source, rows[first + this], tree.exact, block.shortlist, block.floors, k)
            block.counts[CHECKS] += k
