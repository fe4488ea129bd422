"""Swap search (after Fränti's random swap, 2018): move a center to a badly served row, repair, keep what gains."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.team import fetch_and_add, peek
from kentron.engine.threads import map_on_threads
from kentron.engine.vectors.across import append, total
from kentron.engine.vectors.lanes import counting, element, lesser, load, spread, store, where
from kentron.engine.vectors.layout import OCTET, aligned
from kentron.search.grouping import Grouping, Workspace, move_centers, new_grouping, new_workspace, shift_row
from kentron.search.hartigan import DUE, WORK_BETWEEN_SIGNALS, Descent, sweep
from kentron.search.points import WIDTH, Points, add_square, add_up_odds, draw_row
from kentron.search.settings import Progress

TOLERANCE = 1e-4
"""A repair ends when a pass gains no more than this times the cost of a cluster."""
_PATIENCE = 5  # A repair is given up when the excess cost is over this many times the last pass's gain.
_TRIALS_A_CALL = 256
_WORK_OF_A_CALL = 3 * WORK_BETWEEN_SIGNALS  # Enough trials to keep many scouts busy.
_CELLS_FOR_A_SCOUT = 150_000  # Rows x (columns + 60), from `python -m benchmarks.threads`.
_NO_TURN = -1
_NEXT, _SPENT, _WINS = range(3)


class _Trials(NamedTuple):
    chances: Floats  # For each trial: one to draw the row, and three to draw the centers that may give way.
    running: Floats
    works: Floats  # What each trial took.
    turns: Floats  # Two numbers: the trials so far, and those up to the last gain.


class _Bench(NamedTuple):
    """What one thread makes its trials on."""

    trial: Grouping
    space: Workspace
    distances: Singles  # From each row to the new center.


class Budget(NamedTuple):
    work: float
    patience: float  # The failures in a row that end the search, beyond twice the trials up to its last gain.

    def share(self, fraction: float) -> "Budget":
        return Budget(self.work * fraction, self.patience)


def swap(
    descent: Descent, budget: Budget, rng: np.random.Generator, progress: Progress | None = None, threads: int = 1
) -> None:
    """Improve the grouping until the budget is spent."""
    if not descent.is_settled:  # The budget did not even pay for that, and a repair would have to finish it.
        return
    points, best, space = descent.points, descent.grouping, descent.space
    room, start = len(points.weights), space.work[0]
    k, scouts = len(best.masses), max(1, min(threads, room * (points.n_columns + 60) // _CELLS_FOR_A_SCOUT))
    benches = [
        _Bench(new_grouping(points, k), new_workspace(points, k), aligned(room, np.float32)) for _ in range(scouts)
    ]
    trials = _Trials(np.empty((_TRIALS_A_CALL, 4)), np.empty(room // WIDTH), np.empty(_TRIALS_A_CALL), np.zeros(2))
    while space.work[0] < start + budget.work:
        if progress:
            progress("Searching", int(100 * (space.work[0] - start) / budget.work), 100)
        rng.random(out=trials.chances)
        until = Budget(min(start + budget.work, space.work[0] + _WORK_OF_A_CALL), float(budget.patience))
        if scouts > 1:
            hopeful = _run_scouted(descent, benches, trials, until)
        else:
            hopeful = _run_trials(points, best, space, benches[0], trials, until, 0, _TRIALS_A_CALL, False, _NO_TURN)
        if not hopeful:
            return


def _run_scouted(descent: Descent, benches: list[_Bench], trials: _Trials, until: Budget) -> bool:
    """Nearly all trials fail, so threads make them side by side up to the first gain, and drop any after that.

    The outcome is that of one thread, bit for bit.
    """
    points, best, space = descent.points, descent.grouping, descent.space
    first, last, winner, bench = 0, 0, _NO_TURN, benches[0]
    while _run_trials(points, best, space, bench, trials, until, first, last, True, winner):
        first = last
        if first == _TRIALS_A_CALL or space.work[0] >= until.work:
            return True
        stop = min(first + max(1, math.ceil(3 * trials.turns[1] + until.patience - trials.turns[0])), _TRIALS_A_CALL)
        counters = np.array([first, 0, 0])
        scout = partial(_scout, points, best, trials, counters, stop, until.work - space.work[0])
        wins = dict(zip(map_on_threads(scout, benches, len(benches)), benches, strict=True))
        winner = min(wins.keys() - {_NO_TURN}, default=_NO_TURN)
        last, bench = min(int(counters[_NEXT]), stop) if winner == _NO_TURN else winner + 1, wins[winner]
    return False


@kernel
def _scout(
    points: Points, best: Grouping, trials: _Trials, counters: Counts, stop: int, allowance: float, bench: _Bench
) -> int:
    """Take the next turns, until any thread has a gain. Returns the turn of this one's, which stays on its bench."""
    while peek(counters, _WINS) == 0 and peek(counters, _SPENT) < allowance:
        turn = fetch_and_add(counters, _NEXT, 1)
        if turn >= stop:
            break
        if _attempt(points, best, bench, trials, turn):
            fetch_and_add(counters, _WINS, 1)
            return turn
        fetch_and_add(counters, _SPENT, int(trials.works[turn]))
    return _NO_TURN


@kernel
def _run_trials(
    points: Points,
    best: Grouping,
    space: Workspace,
    bench: _Bench,
    trials: _Trials,
    until: Budget,
    first: int,
    last: int,
    scouted: bool,
    winner: int,
) -> bool:
    """Make some trials, or take those that scouts have made. Returns whether there is still hope."""
    cost = add_up_odds(points, best.near, trials.running)
    for turn in range(first, last):
        if not cost > 0 or trials.turns[0] >= 3 * trials.turns[1] + until.patience:
            return False
        if space.work[0] >= until.work:
            break
        gains = turn == winner if scouted else _attempt(points, best, bench, trials, turn)
        space.work[0] += trials.works[turn]
        trials.turns[0] += 1
        if gains:
            _accept(points, best, bench.trial, space)
            trials.turns[1], cost = trials.turns[0], add_up_odds(points, best.near, trials.running)
    return True


@helper
def _attempt(points: Points, best: Grouping, bench: _Bench, trials: _Trials, turn: int) -> bool:
    """Make one trial, and note its work. Returns whether it ends up better."""
    trial, space, k = bench.trial, bench.space, len(best.masses)
    space.work[0] = points.n_rows * (points.n_columns / 6 + 2) + k * (4 + points.rows.shape[1] / 2) + 500
    row = draw_row(points, best.near, trials.running, trials.chances[turn, 0])
    victim = _cheapest_of_three(points, best, trials, bench.distances, row, turn)
    _copy_clusters(best, trial)
    _replace(points, best, trial, space, bench.distances, victim)
    gains = _repair(points, best, trial, space, trials.running[len(trials.running) - 1])
    trials.works[turn] = space.work[0]
    return gains


@inlined
def _cheapest_of_three(points: Points, best: Grouping, trials: _Trials, distances: Singles, row: int, turn: int) -> int:
    """Measure all rows against the new center, and pick of three old ones that which would be missed least."""
    k, width = len(best.masses), points.rows.shape[1]
    a, b, c = int(trials.chances[turn, 1] * k), int(trials.chances[turn, 2] * k), int(trials.chances[turn, 3] * k)
    loss_a = loss_b = loss_c = zeros = spread(np.float32(0), WIDTH)
    for first in range(0, points.n_rows, WIDTH):
        new = zeros
        for column in range(points.n_columns):
            values = load(points.tiles, first * points.n_columns + column * WIDTH, WIDTH)
            new = add_square(new, values, element(points.rows, row * width + column))
        store(distances, first, new)
        own, weights = load(best.own, first, WIDTH), load(points.weights, first, WIDTH)
        loss = (lesser(load(best.far, first, WIDTH), new) - lesser(load(best.near, first, WIDTH), new)) * weights
        loss_a, loss_b = loss_a + where(own == a, loss, zeros), loss_b + where(own == b, loss, zeros)
        loss_c += where(own == c, loss, zeros)
    if total(loss_a) <= min(total(loss_b), total(loss_c)):
        return a
    return b if total(loss_b) <= total(loss_c) else c


@helper
def _copy_clusters(source: Grouping, target: Grouping) -> None:
    for at in range(0, source.sums.size, OCTET):
        store(target.sums, at, load(source.sums, at, OCTET))
        store(target.centers, at, load(source.centers, at, OCTET))
    for cluster in range(np.uint64(len(source.masses))):
        target.masses[cluster], target.counts[cluster] = source.masses[cluster], source.counts[cluster]
        target.explained[cluster] = source.explained[cluster]


@inlined
def _replace(
    points: Points, best: Grouping, trial: Grouping, space: Workspace, distances: Singles, victim: int
) -> None:
    """Make `trial` the best grouping with the new center in the victim's place."""
    count = 0
    for first in range(0, points.n_rows, 16):
        own, rival, new = load(best.own, first, 16), load(best.rival, first, 16), load(distances, first, 16)
        near, far, rows = load(best.near, first, 16), load(best.far, first, 16), counting(first, 16)
        home = where(own == victim, where(new < far, own, rival), where(new < near, victim, own))
        due = (own == victim) | (rival == victim) | (new < far) | (new < near)
        store(trial.own, first, home)
        store(trial.rival, first, rival)
        store(trial.near, first, near)
        store(trial.far, first, far)
        store(trial.slack, first, where(due, DUE, load(best.slack, first, 16)))
        count = append(space.movers, count, rows, (home != own) & (rows < points.n_rows))
    for position in range(count):
        row = element(space.movers, position)
        shift_row(points, trial, space, row, element(best.own, row), -1)
        shift_row(points, trial, space, row, element(trial.own, row), 1)
    space.work[0] += count * (25 + points.rows.shape[1])
    move_centers(trial, space)


@inlined
def _repair(points: Points, best: Grouping, trial: Grouping, space: Workspace, cost: float) -> bool:
    """Make Hartigan moves while there is hope. Returns whether the trial ends up better."""
    while True:
        gain, excess = sweep(points, trial, space, False), 1e-9 * cost
        # Cluster by cluster, so that an untouched one adds no rounding however far out it lies.
        for cluster in range(len(best.masses)):
            change = best.explained[cluster] - trial.explained[cluster]
            excess += change + (1e-13 * best.explained[cluster] if change else 0.0)
        if gain <= TOLERANCE * cost / len(best.masses) or excess > _PATIENCE * gain:
            return excess < 0


@inlined
def _accept(points: Points, best: Grouping, trial: Grouping, space: Workspace) -> None:
    """Make the trial the best grouping, with fresh distances for the rows around the clusters that changed."""
    for cluster in range(len(best.masses)):
        space.drifts[cluster] = 1e30 if best.explained[cluster] != trial.explained[cluster] else 0
    _copy_clusters(trial, best)
    for first in range(0, points.n_rows, 16):
        store(best.own, first, load(trial.own, first, 16))
        store(best.rival, first, load(trial.rival, first, 16))
        store(best.near, first, load(trial.near, first, 16))
        store(best.far, first, load(trial.far, first, 16))
        store(best.slack, first, load(trial.slack, first, 16))
    sweep(points, best, space, False)
