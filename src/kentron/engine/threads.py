"""Threads: kernels release the GIL and run on a pool, while the calling thread works too and answers Ctrl-C."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

from kentron.engine.thread_limits import available_threads as available_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in vector instructions, of which a core runs some billions a second.
_WORTH_A_THREAD = 600_000
_WAKING = 400_000  # What the caller gets done while another thread wakes.
_LONGEST_TASK = 200_000_000
_MOST_THREADS = 256


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="kentron")


_pool: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # A child inherits the pool, and none of its threads.


def map_on_threads(task: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The task's result for each item, in their order."""
    if threads == 1 or len(items) == 1:
        return [task(item) for item in items]
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def work() -> None:
        try:
            for index in waiting:
                results[index] = task(items[index])
        finally:
            for _ in waiting:  # After an error or Ctrl-C, leave the others nothing to start.
                pass

    helpers = []
    try:
        with suppress(RuntimeError):  # Once the main thread has ended, Python lends no threads: the caller does it all.
            for _ in range(min(threads, len(items)) - 1):
                helpers.append(_pool.submit(work))
        work()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(items))]


def in_turns(task: Callable[[Item], Result], items: Sequence[Item], threads: int) -> Iterator[Result]:
    """As `map_on_threads`, for results too large to hold all at once."""
    for first in range(0, len(items), threads):
        yield from map_on_threads(task, items[first : first + threads], threads)


def over_ranges(
    task: Callable[[int, int], Result], count: int, work: float, threads: int, step: int = 1, one_each: bool = False
) -> list[Result]:
    """Call `task(start, stop)` on ranges that cover 0..count, each but the last a multiple of `step` long.

    The ranges depend on the thread count, so no result may depend on them. A task that has much to do however short
    its range is asks for `one_each`: a single range for each thread.
    """
    threads = int(min(threads, max(1, work // _WORTH_A_THREAD)))
    pieces = threads * int(min(8, 1 + work // (10 * _WORTH_A_THREAD * threads))) if threads > 1 else 1
    pieces = threads if one_each else max(pieces, int(work // _LONGEST_TASK))
    if pieces == 1:
        return [task(0, count)]
    # The first range is the caller's. It is longer, so that the caller finishes last and need not be woken in turn.
    lead = _WAKING / work
    marks = [round(count * (lead + (1 - lead) * piece / pieces) / step) * step for piece in range(1, pieces)]
    edges = sorted({0, count, *(mark for mark in marks if mark < count)})
    return map_on_threads(lambda ends: task(*ends), list(pairwise(edges)), threads)
