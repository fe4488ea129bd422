"""Passes over the rows: choosing a screen, and sharing screening and summing out among threads."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.byte_screen import NARROW, ByteScreen, byte_work
from kentron.engine.exact import NO_LABEL
from kentron.engine.float_screen import FloatScreen, float_work
from kentron.engine.frame import Frame
from kentron.engine.layout import aligned, padded
from kentron.engine.quantizing import HAS_BYTE_PRODUCT, MOST_COLUMNS
from kentron.engine.source import Source
from kentron.engine.sums import Moves, Sums, apply_moves, empty_sums, move_list, part_length
from kentron.engine.threads import over_ranges

_TRIAL_ROWS = 96
_ENOUGH_PARTS = 4  # For each thread.


class Labeller:
    """Labels rows with their nearest centers. Unless it is for one pass, it remembers what makes the next one cheap."""

    def __init__(self, source: Source, frame: Frame, threads: int, one_pass: bool = False) -> None:
        self._source, self._frame, self._threads = source, frame, threads
        room = padded(source.n_rows, 16)
        self.labels: Labels = aligned(room, np.int32)
        self.labels.fill(NO_LABEL)
        self.previous: Labels = aligned(0 if one_pass else room, np.int32)
        self._screen: Any = None
        self._work = 0.0

    def label(self, centers: Floats, then: Callable[[int, int], int] | None = None, step: int = 16) -> int:
        """Label all rows, with the centers in octets. `then` runs on each labelled range, and its results add up."""
        if self._screen is None:
            self._choose_screen(centers)
        elif self._loses_to_floats(self._work / self._source.n_rows, len(centers)):
            self._use(FloatScreen(self._source, self._frame, len(centers), self.labels, self.previous), centers)
        else:
            self._screen.aim(centers, self._work)

        def task(start: int, stop: int) -> tuple[int, int]:
            return self._assign(start, stop), then(start, stop) if then else 0

        done = over_ranges(task, self._source.n_rows, self._work, self._threads, step)
        self._work = sum(work for work, _ in done)
        return sum(result for _, result in done)

    def _assign(self, start: int, stop: int) -> int:
        if (scratch := self._scratches.get(threading.get_ident())) is None:
            scratch = self._scratches[threading.get_ident()] = self._screen.scratch()
        return self._screen.assign(scratch, start, stop)

    def _use(self, screen: Any, centers: Floats) -> None:
        self._screen, self._work = screen, screen.work_per_row * self._source.n_rows
        self._scratches: dict[int, Any] = {}
        screen.aim(centers, self._work)

    def _choose_screen(self, centers: Floats) -> None:
        source, k = self._source, len(centers)
        if prefers_bytes(source, k, one_pass=not len(self.previous)):
            self._use(ByteScreen(source, self._frame, centers, self.labels, self.previous, self._threads), centers)
            # Where one column dwarfs the others, eight bits rule out too little.
            tried = min(_TRIAL_ROWS, source.n_rows)
            work = self._assign(0, tried) / tried
            self.labels[:tried] = NO_LABEL
            if not self._loses_to_floats(work, k):
                return
        self._use(FloatScreen(source, self._frame, k, self.labels, self.previous), centers)

    def _loses_to_floats(self, work_per_row: float, k: int) -> bool:
        return isinstance(self._screen, ByteScreen) and work_per_row > 1.5 * float_work(k, self._source)


def prefers_bytes(source: Source, k: int, one_pass: bool) -> bool:
    if not HAS_BYTE_PRODUCT or source.blanks or source.n_columns > MOST_COLUMNS:
        return False
    coding = 3 * source.n_columns if one_pass or source.n_columns <= NARROW else 0
    floats = float_work(k, source)
    # Small jobs are not worth compiling a second screen for.
    return (
        floats * source.n_rows > 2_000_000 and byte_work(k, source.n_columns) + coding + source.n_columns / 2 < floats
    )


class Summer:
    """Keeps the clusters' sums in step with a pair of label arrays: those of the last pass, and of the one before."""

    def __init__(self, source: Source, weights: Floats, k: int, previous: Labels, labels: Labels, threads: int) -> None:
        self._source, self._k, self._threads = source, k, threads
        self._moves = Moves(previous, labels, weights, part_length(source, k, len(weights) > 0))
        parts = -(-source.n_rows // self._moves.part_length)
        self.sums: Sums = empty_sums(source, k, len(weights) > 0, parts)
        self._moved = source.n_rows

    def follow(self, labeller: Labeller, centers: Floats) -> int:
        """Have the labeller make a pass, and take up its changes. Returns their number."""
        if self._threads == 1 or len(self.sums.counts) >= _ENOUGH_PARTS * self._threads:
            return labeller.label(centers, self._update_rows, self._moves.part_length if self._threads > 1 else 16)
        labeller.label(centers)
        return self.update()

    def update(self) -> int:
        """Take up the changes between the two label arrays. Returns their number."""
        source = self._source

        def task(low: int, high: int) -> int:
            return apply_moves(source, self._moves, self.sums, move_list(), 0, source.n_rows, low, high)

        work = min(self._moved * (4 * source.n_columns + 40), 10_000_000)  # One range a thread: each scans all labels.
        self._moved = sum(over_ranges(task, self._k, work, self._threads))
        return self._moved

    def restart(self) -> None:
        """Add all rows up afresh."""
        for array in self.sums:
            array.fill(0)
        self._moves.previous.fill(NO_LABEL)
        self._moved = self._source.n_rows
        self.update()

    def _update_rows(self, start: int, stop: int) -> int:
        return apply_moves(self._source, self._moves, self.sums, move_list(), start, stop, 0, self._k)
