"""Swap search (after Fränti's random swap, 2018): move a center to a badly served row, repair, keep what gains."""

from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.vectors.across import append, total
from kentron.engine.vectors.lanes import counting, element, lesser, load, spread, store, where
from kentron.engine.vectors.layout import OCTET, aligned
from kentron.search.grouping import Grouping, Workspace, move_centers, new_grouping, shift_row
from kentron.search.hartigan import DUE, WORK_BETWEEN_SIGNALS, Descent, sweep
from kentron.search.points import WIDTH, Points, add_square, add_up_odds, draw_row
from kentron.search.settings import Progress

TOLERANCE = 1e-4
"""A repair ends when a pass gains no more than this times the cost of a cluster."""
_PATIENCE = 5  # A repair is given up when the excess cost is over this many times the last pass's gain.
_TRIALS_A_CALL = 256


class _Trials(NamedTuple):
    chances: Floats  # For each trial: one to draw the row, and three to draw the centers that may give way.
    running: Floats
    distances: Singles  # From each row to the new center.
    turns: Floats  # Two numbers: the trials so far, and those up to the last gain.


class Budget(NamedTuple):
    work: float
    patience: float  # The failures in a row that end the search, beyond twice the trials up to its last gain.

    def share(self, fraction: float) -> "Budget":
        return Budget(self.work * fraction, self.patience)


def swap(descent: Descent, budget: Budget, rng: np.random.Generator, progress: Progress | None = None) -> None:
    """Improve the grouping until the budget is spent."""
    if not descent.is_settled:  # The budget did not even pay for that, and a repair would have to finish it.
        return
    points, best, space = descent.points, descent.grouping, descent.space
    room, start = len(points.weights), space.work[0]
    trial = new_grouping(points, len(best.masses))
    trials = _Trials(np.empty((_TRIALS_A_CALL, 4)), np.empty(room // WIDTH), aligned(room, np.float32), np.zeros(2))
    while space.work[0] < start + budget.work:
        if progress:
            progress("Searching", int(100 * (space.work[0] - start) / budget.work), 100)
        rng.random(out=trials.chances)
        limit = min(start + budget.work, space.work[0] + WORK_BETWEEN_SIGNALS)
        if not _run_trials(points, best, trial, space, trials, limit, float(budget.patience)):
            return


@kernel
def _run_trials(
    points: Points,
    best: Grouping,
    trial: Grouping,
    space: Workspace,
    trials: _Trials,
    work_limit: float,
    patience: float,
) -> bool:
    """Returns whether there is still hope."""
    k, cost = len(best.masses), add_up_odds(points, best.near, trials.running)
    for turn in range(len(trials.chances)):
        if not cost > 0 or trials.turns[0] >= 3 * trials.turns[1] + patience:
            return False
        if space.work[0] >= work_limit:
            break
        row = draw_row(points, best.near, trials.running, trials.chances[turn, 0])
        victim = _cheapest_of_three(points, best, trials, row, turn)
        _copy_clusters(best, trial)
        _replace(points, best, trial, space, trials.distances, victim)
        space.work[0] += points.n_rows * (points.n_columns / 6 + 2) + k * (4 + points.rows.shape[1] / 2) + 500
        trials.turns[0] += 1
        if _repair(points, best, trial, space, cost):
            _accept(points, best, trial, space)
            trials.turns[1], cost = trials.turns[0], add_up_odds(points, best.near, trials.running)
    return True


@inlined
def _cheapest_of_three(points: Points, best: Grouping, trials: _Trials, row: int, turn: int) -> int:
    """Measure all rows against the new center, and pick of three old ones that which would be missed least."""
    k, width = len(best.masses), points.rows.shape[1]
    a, b, c = int(trials.chances[turn, 1] * k), int(trials.chances[turn, 2] * k), int(trials.chances[turn, 3] * k)
    loss_a = loss_b = loss_c = zeros = spread(np.float32(0), WIDTH)
    for first in range(0, points.n_rows, WIDTH):
        new = zeros
        for column in range(points.n_columns):
            values = load(points.tiles, first * points.n_columns + column * WIDTH, WIDTH)
            new = add_square(new, values, element(points.rows, row * width + column))
        store(trials.distances, first, new)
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
