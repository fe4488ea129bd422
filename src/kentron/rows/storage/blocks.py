"""A table cut into blocks of rows, and how a function is mapped over them in this process."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kentron.engine.thread_limits import available_threads
from kentron.engine.threads import map_on_threads
from kentron.rows.checks import one_for_each_row, plain_weights

# A block outweighs the handling of its sums, and is small enough to convert: see `python -m benchmarks.memory_map`.
_FEWEST_CELLS, _MOST_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2**20, 2**23, 8192, 2**17
Result = TypeVar("Result")

Block = NDArray[Any] | tuple[NDArray[Any], ArrayLike]
"""A 2-D array of any real type, perhaps with no rows; or that and its rows' weights."""
Loader = Callable[[], Block]
BlockProgress = Callable[[int, int], None]
"""Called with the blocks that a pass has done, from 0, and the blocks in the pass. Any thread may call it."""


class Blocks(Protocol):
    """The one thing in which rows on disk and rows on a cluster differ."""

    def __len__(self) -> int: ...

    def map(
        self,
        tasks: Mapping[int, Callable[[Block], Result]],
        merge: Callable[[Result, Result], Result],
        receive: Callable[[Result], None],
    ) -> None:
        """Run each task on the block of its number, and hand the results to `receive` in order.

        Neighbouring results may come merged, in a pattern that depends only on the number of tasks.
        """


class LocalBlocks:
    """Blocks that are loaded afresh in each pass, `at_once` of them at a time (by default, one for each CPU)."""

    def __init__(
        self, loaders: Sequence[Loader], at_once: int | None = None, progress: BlockProgress | None = None
    ) -> None:
        self._loaders, self._at_once = loaders, at_once or available_threads()
        self._progress = progress or (lambda done, most: None)

    def __len__(self) -> int:
        return len(self._loaders)

    def map(
        self,
        tasks: Mapping[int, Callable[[Block], Result]],
        merge: Callable[[Result, Result], Result],
        receive: Callable[[Result], None],
    ) -> None:
        numbers, lock, received = list(tasks), threading.Lock(), 0
        early: dict[int, Result] = {}

        def run(turn: int) -> None:
            nonlocal received
            early[turn] = tasks[numbers[turn]](self._loaders[numbers[turn]]())
            with lock:
                while received in early:
                    receive(early.pop(received))
                    received += 1
                    self._progress(received, len(numbers))

        self._progress(0, len(numbers))
        map_on_threads(run, range(len(numbers)), self._at_once)


def slices_of(values: NDArray[Any], weights: ArrayLike | None = None) -> tuple[list[Loader], list[int]]:
    """Loaders of views that cover an array, and their lengths."""
    n_rows, n_columns = values.shape
    length = max(1, min(max(_FEWEST_CELLS // n_columns, _FEWEST_ROWS), _MOST_CELLS // n_columns, _MOST_ROWS))
    arrays = [np.asarray(values)] + ([] if weights is None else [one_for_each_row(plain_weights(weights), n_rows)])
    firsts = range(0, n_rows, length)
    loaders: list[Loader] = [partial(_slice, arrays, slice(first, first + length)) for first in firsts]
    return loaders, [min(length, n_rows - first) for first in firsts]


def _slice(arrays: list[NDArray[Any]], rows: slice) -> Block:
    return arrays[0][rows] if len(arrays) == 1 else (arrays[0][rows], arrays[1][rows])
