"""Threads: kernels release the GIL and run on a pool, while the calling thread works too and answers Ctrl-C."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in vector instructions, of which a core runs some billions a second.
_WORTH_A_THREAD = 600_000
_WAKING = 400_000  # What the caller gets done while another thread wakes.
_LONGEST_TASK = 200_000_000
_MOST_THREADS = 256
# Ranges come in rounds of one for each thread, each half as long as the last. See `python -m benchmarks.threads`.
_WORTH_A_ROUND = 3_000_000
_MOST_ROUNDS = 5


class _Worker:
    """A thread that sleeps on a lock of its own. With one queue for all, 16 threads would wake one after another."""

    def __init__(self) -> None:
        self._jobs: list[Callable[[], None]] = []
        self._alarm = threading.Lock()
        self._alarm.acquire()
        threading.Thread(target=self._serve, name="kentron", daemon=True).start()

    def wake(self, job: Callable[[], None]) -> None:
        self._jobs.append(job)
        self._alarm.release()

    def _serve(self) -> None:
        while self._alarm.acquire():
            self._jobs.pop()()
            _idle.append(self)


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child inherits the workers, and none of their threads.


def _idle_worker() -> _Worker:
    try:
        return _idle.pop()
    except IndexError:
        return _Worker()


def map_on_threads(task: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The task's result for each item, in their order. After an error or Ctrl-C, no further one is started."""
    if threads == 1 or len(items) <= 1:
        return [task(item) for item in items]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    waiting, unfinished, done = iter(range(len(items))), iter(range(1, len(items))), threading.Lock()
    done.acquire()

    def work() -> None:
        for index in waiting:
            try:
                if not errors:
                    results[index] = task(items[index])
            except BaseException as error:
                errors.append(error)
            if next(unfinished, None) is None:
                done.release()

    try:
        with suppress(RuntimeError):  # Python may start no threads once the main one has ended.
            for _ in range(min(threads, len(items), _MOST_THREADS) - 1):
                _idle_worker().wake(work)
        work()
        done.acquire()
    except BaseException as error:
        errors.insert(0, error)
    if errors:
        raise errors[0]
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
    if work < 2 * _WORTH_A_THREAD:
        return [task(0, count)]
    threads = int(min(threads, work // _WORTH_A_THREAD))
    rounds = 1 if one_each or threads == 1 else min(int(math.log2(2 + work / threads / _WORTH_A_ROUND)), _MOST_ROUNDS)
    shares: list[float] = []
    for share in (0.5 ** min(each + 1, rounds - 1) for each in range(rounds)):
        pieces = threads if one_each else max(threads, int(share * work // _LONGEST_TASK))
        shares += [share / pieces] * pieces
    if len(shares) == 1:
        return [task(0, count)]
    # The first range is the caller's. It is longer, so that the caller finishes last and need not be woken in turn.
    lead = _WAKING / work
    marks = [round(count * (lead + (1 - lead) * done) / step) * step for done in accumulate(shares[:-1])]
    edges = sorted({0, count, *(mark for mark in marks if mark < count)})
    return map_on_threads(lambda ends: task(*ends), list(pairwise(edges)), threads)
