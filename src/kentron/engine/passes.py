"""Passes over the rows: choosing a screen, and sharing screening and summing out among threads."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.exact import NO_LABEL
from kentron.engine.float32.row_screen import RowScreen, can_measure_rows, worth_measuring_rows
from kentron.engine.float32.screen import FloatScreen
from kentron.engine.frame import Frame
from kentron.engine.int8.quantizing import HAS_BYTE_PRODUCT, MOST_COLUMNS
from kentron.engine.int8.screen import NARROW, ByteScreen, byte_work
from kentron.engine.int16.screen import ShortScreen, can_use_shorts
from kentron.engine.pruning.screen import PruningScreen, can_prune, preparing_work
from kentron.engine.source import Source
from kentron.engine.sums import NO_ACCUMULATOR, ONE_PART, Accumulator, Sums, empty_sums, enter_changes
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.layout import aligned, padded

# `python -m benchmarks.speed` shows the effect of these.
_TRIAL_ROWS, _LEEWAY = 96, 1.2  # Another screen stays while its work is within this factor of float32's.
_CHECKING = 120  # The work, for each row, that eight bits leave to float64.
_WORTH_COMPILING = 2_000_000  # The work of a pass, below which a second screen is not worth the wait.
_WORTH_PRUNING = 50_000_000  # The same for the pruning screen, for all passes together.
_FEWEST_IN_SHORTS = 4  # With fewer columns, the centers lie too close together for 16 bits.
_LEAST_SAVED = 0.1  # The share of float32's work that makes up for the doubts of 16 bits.
_LIKELY_PASSES = 5
_LEFT_BY_GROUP_BOUNDS = 0.3  # The int8 screen's later passes against its first, on rows that pruning suits.
_TRIAL_SHARE = 0.1  # Of the work that is likely, the most that a trial of pruning may waste.
_ENOUGH_PARTS = 2  # For each thread and two more, so that the threads end at about the same time.


class Screen(Protocol):
    """Finds the rows' labels, and writes them to the array that it was made with."""

    work_per_row: float

    def aim(self, centers: Floats, last_work: float) -> None:
        """Take the padded centers for the next pass."""

    def scratch(self) -> Any:
        """Room for one thread to work in."""

    def assign(self, scratch: Any, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        """Label a range of rows. Returns the work that it took and how many rows it moved in the accumulator."""


Kind = TypeVar("Kind", bound=Screen)
Progress = Callable[[int, int], None]
"""Called with the rows that are done, and the number of rows. Any thread may call it."""


def no_labels(n_rows: int, threads: int = 1) -> Labels:
    """Labels of rows that are not assigned yet, padded as kernels need them."""
    labels = aligned(padded(n_rows, TILE), np.int32)
    over_ranges(lambda start, stop: labels[start:stop].fill(NO_LABEL), len(labels), len(labels), threads)
    return labels


def _copy_of(labels: Labels, threads: int) -> Labels:
    copy = np.empty_like(labels)
    over_ranges(lambda start, stop: np.copyto(copy[start:stop], labels[start:stop]), len(copy), len(copy), threads)
    return copy


class Labeller:
    """Labels rows with their nearest centers. Unless it is for one pass, it remembers what makes the next one cheap."""

    def __init__(self, source: Source, frame: Frame, threads: int, one_pass: bool = False) -> None:
        self._source, self._frame, self._threads, self._one_pass = source, frame, threads, one_pass
        self.labels = no_labels(source.n_rows, threads)
        self._screen: Screen | None = None
        self._work, self._moved = 0.0, source.n_rows

    @property
    def work_per_row(self) -> float:
        """In the last pass."""
        return self._work / self._source.n_rows

    def take_after(self, other: "Labeller") -> bool:
        """Share the screen of another single pass with the same centers, if it took time to make. Returns whether."""
        if not isinstance(other._screen, ByteScreen | PruningScreen) or self._source.blanks:
            return False
        self._use(other._screen.for_rows(self._source, self.labels))
        return True

    def label(self, centers: Floats, progress: Progress | None = None) -> Labels:
        """The one pass of this labeller: label all rows, with the centers padded."""
        n_rows, done, lock = self._source.n_rows, 0, threading.Lock()
        screen = self._screen or self._use(self._cheapest(centers))

        def task(start: int, stop: int) -> tuple[int, int]:
            nonlocal done
            outcome = self._assign(screen, NO_ACCUMULATOR, start, stop)
            if progress:
                with lock:
                    done += stop - start
                    progress(done, n_rows)
            return outcome

        self._share_out(task, TILE)
        return self.labels[:n_rows]

    def relabel(self, centers: Floats, accumulator: Accumulator) -> int:
        """Label all rows, and enter those that move in the accumulator. Returns their number."""
        screen = self._aimed_at(centers)
        if _has_parts_for(accumulator, self._threads):
            self._moved = self._pass(screen, accumulator, 1 << accumulator.part_shift if self._threads > 1 else TILE)
        else:
            before = _copy_of(self.labels, self._threads)
            self._pass(screen, NO_ACCUMULATOR, TILE)
            self._moved = enter_moves(self._source, accumulator, before, self.labels, self._moved, self._threads)
        return self._moved

    def _pass(self, screen: Screen, accumulator: Accumulator, step: int) -> int:
        return self._share_out(partial(self._assign, screen, accumulator), step)

    def _share_out(self, task: Callable[[int, int], tuple[int, int]], step: int) -> int:
        work, moved = zip(*over_ranges(task, self._source.n_rows, self._work, self._threads, step), strict=True)
        self._work = sum(work)
        return sum(moved)

    def _assign(self, screen: Screen, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        """Scratch is lent to a task, and not kept by a thread: the pool may have many more threads than are at work."""
        try:
            scratch = self._idle_scratches.pop()
        except IndexError:
            scratch = screen.scratch()
        outcome = screen.assign(scratch, accumulator, start, stop)
        self._idle_scratches.append(scratch)
        return outcome

    def _aimed_at(self, centers: Floats) -> Screen:
        if self._screen is None:
            return self._use(self._cheapest(centers))
        source, k = self._source, len(centers)
        if isinstance(self._screen, ByteScreen | PruningScreen) and loses_to_floats(self.work_per_row, k, source):
            return self._use(self._new(float_screen(source, k), centers))
        self._screen.aim(centers, self._work)
        return self._screen

    def _cheapest(self, centers: Floats) -> Screen:
        """What pruning and eight bits can rule out depends on the data, so each is tried on a few rows."""
        source, k, pruning, pruned = self._source, len(centers), None, math.inf
        if self._one_pass and FloatScreen.work(k, source) * source.n_rows < _WORTH_COMPILING:
            return self._new(FloatScreen, centers)  # A small `predict` would notice the weighing.
        share = 1.0 if self._one_pass else _LEFT_BY_GROUP_BOUNDS
        if may_prune(source, k, self._one_pass):
            pruning = self._new(PruningScreen, centers)
            pruned = pruning.tried_work(_LEEWAY * float_work(k, source))
        if prefers_bytes(source, k, self._one_pass) and share * _work_in_bytes(source, k, self._one_pass) < pruned:
            screen, tried = self._new(ByteScreen, centers), min(_TRIAL_ROWS, source.n_rows)
            work = screen.assign(screen.scratch(), NO_ACCUMULATOR, 0, tried)[0] / tried
            self.labels[:tried] = NO_LABEL
            if share * work < pruned and not loses_to_floats(work, k, source):
                return screen
        return pruning if pruning and pruned < math.inf else self._new(float_screen(source, k), centers)

    def _new(self, kind: Callable[..., Kind], centers: Floats) -> Kind:
        screen = kind(self._source, self._frame, centers, self.labels, self._one_pass, self._threads)
        screen.aim(centers, screen.work_per_row * self._source.n_rows)
        return screen

    def _use(self, screen: Screen) -> Screen:
        self._screen, self._work = screen, screen.work_per_row * self._source.n_rows
        self._idle_scratches: list[Any] = []
        return screen


def loses_to_floats(work_per_row: float, k: int, source: Source) -> bool:
    return work_per_row > _LEEWAY * float_work(k, source)


def float_screen(source: Source, k: int) -> type[FloatScreen]:
    if can_measure_rows(k, source) and prefers_rows(source, k):
        return RowScreen
    return ShortScreen if can_use_shorts(k, source) and prefers_shorts(source, k) else FloatScreen


def prefers_shorts(source: Source, k: int) -> bool:
    floats = FloatScreen.work(k, source)
    saved = floats - ShortScreen.work(k, source)
    return (
        source.n_columns >= _FEWEST_IN_SHORTS
        and saved > _LEAST_SAVED * floats
        and saved * source.n_rows > _WORTH_COMPILING
    )


def prefers_rows(source: Source, k: int) -> bool:
    return worth_measuring_rows(k, source) and FloatScreen.work(k, source) * source.n_rows > _WORTH_COMPILING


def float_work(k: int, source: Source) -> float:
    return float_screen(source, k).work(k, source)


def prefers_bytes(source: Source, k: int, one_pass: bool) -> bool:
    if not HAS_BYTE_PRODUCT or source.blanks or source.n_columns > MOST_COLUMNS:
        return False
    floats = float_work(k, source)
    return _work_in_bytes(source, k, one_pass) < floats and floats * source.n_rows > _WORTH_COMPILING


def _work_in_bytes(source: Source, k: int, one_pass: bool) -> float:
    coding = (3 if source.n_columns <= NARROW else 1 if one_pass else 0) * source.n_columns
    return byte_work(k, source.n_columns) + coding + _CHECKING + source.n_columns / 2


def may_prune(source: Source, k: int, one_pass: bool) -> bool:
    """Whether pruning could win, and the job is long enough to find out."""
    unpruned = _work_in_bytes(source, k, one_pass) if prefers_bytes(source, k, one_pass) else float_work(k, source)
    likely = unpruned * source.n_rows * (1 if one_pass else _LIKELY_PASSES)
    if likely < _WORTH_PRUNING or not can_prune(source):
        return False
    return PruningScreen.work(k, source) < unpruned and preparing_work(k, source.n_columns) < _TRIAL_SHARE * likely


def enter_moves(
    source: Source, accumulator: Accumulator, before: Labels, after: Labels, expected: int, threads: int
) -> int:
    """Enter the rows whose labels differ, of which there are about `expected`. Returns their number."""
    all_rows, all_clusters = range(source.n_rows), range(accumulator.sums.counts.shape[1])
    work = expected * (4 * source.n_columns + 40)

    def for_rows(start: int, stop: int) -> int:
        return enter_changes(source, accumulator, before, after, range(start, stop), all_clusters)

    def for_clusters(low: int, high: int) -> int:
        return enter_changes(source, accumulator, before, after, all_rows, range(low, high))

    if _has_parts_for(accumulator, threads):
        return sum(over_ranges(for_rows, source.n_rows, work, threads, 1 << accumulator.part_shift))
    # One range a thread, because each scans all labels.
    return sum(over_ranges(for_clusters, len(all_clusters), work, threads, one_each=True))


def sums_of(source: Source, weights: Floats, labels: Labels, k: int) -> Sums:
    """The sums of labelled rows, on one thread and in a form that `merge_sums` takes."""
    before, after = no_labels(source.n_rows), no_labels(source.n_rows)
    after[: source.n_rows] = labels
    sums = empty_sums(source, k, len(weights) > 0)
    enter_moves(source, Accumulator(sums, weights, ONE_PART), before, after, source.n_rows, 1)
    return sums


def _has_parts_for(accumulator: Accumulator, threads: int) -> bool:
    return threads == 1 or len(accumulator.sums.counts) >= _ENOUGH_PARTS * (threads + 2)
