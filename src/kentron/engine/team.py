"""Threads that share out steps too short for the pool, from inside one call of a kernel.

Each runs the same kernel. The first to `join` leads: it does the serial work, and opens rounds of tasks. All take tasks
as they come, so a thread that never arrives holds nobody up. No result may depend on who takes which.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numba import types

from kentron.arrays import Counts
from kentron.engine.compiling import helper, inlined
from kentron.engine.threads import map_on_threads
from kentron.engine.vectors.emitter import INT64, Emitter, instruction
from kentron.engine.vectors.layout import aligned

Item = TypeVar("Item")
Result = TypeVar("Result")

NO_TASK = -1
# Places in a team's array. What is written often has a cache line to itself.
_MEMBERS, _TASKS, _DISMISSED, _UNCLAIMED, _UNFINISHED = 0, 1, 2, 16, 32
# Vector instructions, from `python -m benchmarks.threads`.
_SHARE_OF_A_ROUND = 30_000
_SHARE_OF_A_CALL = 2_000_000


def team_size(threads: int, round_work: float, call_work: float) -> int:
    """As many of the threads as would each have enough to do."""
    return int(max(1, min(threads, round_work // _SHARE_OF_A_ROUND, call_work // _SHARE_OF_A_CALL)))


def new_team() -> Counts:
    return aligned(_UNFINISHED + 8, np.int64)


def as_team(run: Callable[[Item], Result], team: Counts, members: Sequence[Item]) -> list[Result]:
    """Call `run` with what each member has to itself, on a thread each."""
    team.fill(0)
    return map_on_threads(run, members, len(members))


@instruction(types.int64)
def fetch_and_add(call: Emitter) -> Any:
    """fetch_and_add(counters, place, amount): add in one step that other threads see whole. Gives the value before."""
    return call.builder.atomic_rmw("add", call.pointer(INT64), call.scalar(2, types.int64), "acq_rel")


@instruction(types.int64)
def peek(call: Emitter) -> Any:
    """peek(counters, place): its value now, along with all that was written before it was."""
    return call.builder.load_atomic(call.pointer(INT64), "acquire", 8)


@instruction(types.void)
def publish(call: Emitter) -> None:
    """publish(counters, place, value)"""
    call.builder.store_atomic(call.scalar(2, types.int64), call.pointer(INT64), "release", 8)


@inlined
def join(team: Counts) -> bool:
    """Returns whether this thread leads."""
    return fetch_and_add(team, _MEMBERS, 1) == 0


@inlined
def has_helpers(team: Counts) -> bool:
    return peek(team, _MEMBERS) > 1 and peek(team, _DISMISSED) == 0


@inlined
def open_round(team: Counts, tasks: int) -> None:
    publish(team, _TASKS, tasks)
    publish(team, _UNFINISHED, tasks)
    publish(team, _UNCLAIMED, tasks)


@inlined
def dismiss(team: Counts) -> None:
    publish(team, _DISMISSED, 1)


@helper
def next_task(team: Counts, leads: bool, finished: int) -> int:
    """Hand in a task, or NO_TASK, and wait for another: the leader until the round is over, the others the call."""
    if finished != NO_TASK:
        fetch_and_add(team, _UNFINISHED, -1)
    while True:
        if peek(team, _UNCLAIMED) > 0:
            left = fetch_and_add(team, _UNCLAIMED, -1)
            if left > 0:
                return peek(team, _TASKS) - left
        if peek(team, _UNFINISHED) == 0 if leads else peek(team, _DISMISSED) != 0:
            return NO_TASK
