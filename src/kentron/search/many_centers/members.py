"""The rows in order of their clusters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Labels
from kentron.engine.compiling import kernel
from kentron.engine.threads import Result, map_on_threads, over_ranges
from kentron.engine.vectors.lanes import element, store_one

# `python -m benchmarks.threads` shows the effect of these.
_SORTING_WORK = 4  # For each row.
_ROWS_A_COUNT = 8  # Each range of the rows has a count for every cluster, and one thread adds those up.


class Members(NamedTuple):
    """The rows of cluster j are `rows[firsts[j] : firsts[j + 1]]`, and they rise. An index into `rows` is a place."""

    rows: Labels
    firsts: Counts

    @classmethod
    def of(cls, labels: Labels, k: int, threads: int, rows: Labels | None = None) -> "Members":
        """From the labels of all rows, or of the listed ones, by a counting sort."""
        ordered, count = np.empty(len(labels), np.int32), len(labels)
        listed, threads = ordered[:0] if rows is None else rows, max(1, min(threads, count // (_ROWS_A_COUNT * k)))

        def counted(start: int, stop: int) -> tuple[int, int, Counts]:
            _count(labels, start, stop, sizes := np.zeros(k, np.int64))
            return start, stop, sizes

        parts = over_ranges(counted, count, _SORTING_WORK * count, threads, one_each=True)
        firsts = np.zeros(k + 1, np.int64)
        np.cumsum(sum(sizes for _, _, sizes in parts), out=firsts[1:])
        places = firsts[:-1]
        for _, _, sizes in parts:  # A range's counts become the places where its rows start.
            sizes[:], places = places, places + sizes
        map_on_threads(lambda part: _place(labels, listed, ordered, *part), parts, threads)
        return cls(ordered, firsts)

    def sizes(self) -> Counts:
        return np.diff(self.firsts)

    def every(self, step: int) -> "Members":
        return Members(np.ascontiguousarray(self.rows[::step]), -(-self.firsts // step))

    def only(self, wanted: np.ndarray) -> "Members":
        """With no rows in the clusters that a mask leaves out."""
        if wanted.all():
            return self
        sizes = self.sizes()
        return Members(self.rows[np.repeat(wanted, sizes)], np.append(0, np.cumsum(sizes * wanted)))

    def over_clusters(self, task: Callable[[int, int], Result], work_a_row: float, threads: int) -> list[Result]:
        """Call `task(low, high)` on runs of whole clusters, which together hold all rows."""

        def for_places(start: int, stop: int) -> Result:
            return task(*np.searchsorted(self.firsts[:-1], (start, stop)).tolist())

        return over_ranges(for_places, len(self.rows), len(self.rows) * work_a_row, threads)


@kernel
def _count(labels: Labels, start: int, stop: int, sizes: Counts) -> None:
    for at in range(start, stop):
        label = element(labels, at)
        store_one(sizes, label, element(sizes, label) + 1)


@kernel
def _place(labels: Labels, listed: Labels, ordered: Labels, start: int, stop: int, places: Counts) -> None:
    for at in range(start, stop):
        label = element(labels, at)
        place = element(places, label)
        store_one(ordered, place, element(listed, at) if len(listed) else at)
        store_one(places, label, place + 1)
