"""Hartigan's method (1975): move one row at a time wherever that lowers the cost, counting the shift of both means.

Taking a row of weight w from a cluster of weight W saves w d^2 W / (W - w), and putting it in costs w d^2 W / (W + w).
So a grouping that no such move improves is stable for Lloyd too, but not the other way round.
"""

import math
from functools import partial

import numpy as np

from kentron.arrays import Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.drift import look_up
from kentron.engine.team import NO_TASK, as_team, dismiss, has_helpers, join, next_task, open_round, team_size
from kentron.engine.vectors.across import append, total
from kentron.engine.vectors.lanes import (
    Lanes,
    as_doubles,
    counting,
    element,
    fma,
    gather,
    greater,
    lesser,
    load,
    spread,
    sqrt,
    store,
    where,
)
from kentron.engine.vectors.layout import OCTET
from kentron.search.grouping import (
    SCAN_PART,
    Grouping,
    Workspace,
    for_another_thread,
    move_centers,
    new_grouping,
    new_workspace,
    shift_row,
)
from kentron.search.points import WIDTH, Points, gather_tile, tile_odds, to_four

DUE = -1.0
"""The slack of a row that the next pass must look at."""
_FEWEST_LOOKS = 6
WORK_BETWEEN_SIGNALS = 300_000_000
"""A kernel returns after this much, so that Python can answer Ctrl-C."""


class Descent:
    """A grouping of the points that moves improve. It starts with each row at its nearest center."""

    def __init__(self, points: Points, centers: Singles, threads: int = 1) -> None:
        k = len(centers)
        self.points, self.grouping, self.space = points, new_grouping(points, k), new_workspace(points, k)
        self.grouping.centers[:k] = centers
        as_team(partial(_adopt, points, self.grouping), self.space.team, self._members(threads, 1))
        self._look, self.is_settled = self.space.work[0], False
        self._first_cost = float((self.grouping.far * points.weights).sum(dtype=np.float64))

    def settle(self, tolerance: float = 0.0, budget: float = math.inf, threads: int = 1) -> None:
        """Move rows until a look at all of them gains no more than `tolerance` times the cost of a cluster.

        The budget of work may end that sooner, but allows for a few looks.
        """
        work = self.space.work
        end = work[0] + max(budget, _FEWEST_LOOKS * self._look)
        self.is_settled, members = False, self._members(threads, _FEWEST_LOOKS)
        while work[0] < end and not self.is_settled:
            limit = min(end, work[0] + WORK_BETWEEN_SIGNALS)
            run = partial(_settle, self.points, self.grouping, tolerance, limit)
            self.is_settled = any(as_team(run, self.space.team, members))

    def _members(self, threads: int, looks: int) -> list[Workspace]:
        look = self.points.n_rows * (len(self.grouping.masses) + 8) * (self.points.n_columns + 4) / 12
        return [self.space, *(for_another_thread(self.space) for _ in range(1, team_size(threads, look, looks * look)))]

    def cost(self) -> float:
        """The cost by the distances last scanned, and never more than at the start."""
        return min(self._first_cost, float((self.grouping.near * self.points.weights).sum(dtype=np.float64)))


@inlined
def _keep_rival(
    state: tuple[Lanes, Lanes, Lanes], own: Lanes, cluster: int, distances: Lanes, discounts: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    near, far, rival = state
    offer = where(own == cluster, math.inf, distances * discounts)
    return where(own == cluster, distances, near), lesser(offer, far), where(offer < far, cluster, rival)


@inlined
def _discounts(space: Workspace, cluster: int, weights: Lanes, by_weight: bool) -> Lanes:
    if by_weight and element(space.discounts, cluster) < 1e30:
        return element(space.masses, cluster) / (weights + element(space.masses, cluster))
    return spread(element(space.discounts, cluster), WIDTH)


@helper
def _scan(points: Points, grouping: Grouping, space: Workspace, count: int, by_weight: bool) -> int:
    """Find the rival of each due row. Lists the rows that seem to gain by moving, and returns their number.

    Rivals are ranked as for a row of average weight, unless `by_weight`.
    """
    store(space.due, count, spread(space.due[max(count - 1, 0)], WIDTH))
    k = len(grouping.masses)
    space.work[0] += (count + 16) * ((k + 2) * (points.n_columns + 4) / 12 + 0.7 * points.n_columns + 14)
    if count <= SCAN_PART or not has_helpers(space.team):
        return _scan_part(points, grouping, space, 0, count, by_weight, 0)
    space.scan[0], space.scan[1] = count, by_weight
    parts, movers = -(-count // SCAN_PART), 0
    open_round(space.team, parts)
    _scan_parts(points, grouping, space, True)
    for part in range(parts):
        for position in range(part * (SCAN_PART + WIDTH), space.scan[2 + part]):
            space.movers[movers] = space.movers[position]
            movers += 1
    return movers


@helper
def _scan_parts(points: Points, grouping: Grouping, space: Workspace, leads: bool) -> None:
    """Each part lists its movers in a stretch of its own."""
    part = next_task(space.team, leads, NO_TASK)
    while part != NO_TASK:
        start, stretch, by_weight = part * SCAN_PART, part * (SCAN_PART + WIDTH), space.scan[1] > 0
        stop = min(start + SCAN_PART, space.scan[0])
        space.scan[2 + part] = _scan_part(points, grouping, space, start, stop, by_weight, stretch)
        part = next_task(space.team, leads, part)


@helper
def _scan_part(
    points: Points, grouping: Grouping, space: Workspace, done: int, count: int, by_weight: bool, movers: int
) -> int:
    """Scan the due rows from `done` up to `count`. The list of movers goes on at `movers`, and its end is returned."""
    k, due = len(grouping.masses), space.due
    for first in range(done, count, WIDTH):
        rows, start = load(due, first, WIDTH), element(due, first)
        whole = first + WIDTH <= count and start % WIDTH == 0 and element(due, first + WIDTH - 1) == start + WIDTH - 1
        if whole:
            own, weights = load(grouping.own, start, WIDTH), load(points.weights, start, WIDTH)
        else:
            own, weights = gather(grouping.own, rows), gather(points.weights, rows)
            gather_tile(points, due, first, space.tile)
        state = spread(np.float32(0), WIDTH), spread(np.float32(1e37), WIDTH), own
        for cluster in range(0, k, 4):
            tiles = points.tiles if whole else space.tile
            a, b, c, d = to_four(tiles, start if whole else 0, points.n_columns, grouping.centers, cluster)
            state = _keep_rival(state, own, cluster, a, _discounts(space, cluster, weights, by_weight))
            state = _keep_rival(state, own, cluster + 1, b, _discounts(space, cluster + 1, weights, by_weight))
            state = _keep_rival(state, own, cluster + 2, c, _discounts(space, cluster + 2, weights, by_weight))
            state = _keep_rival(state, own, cluster + 3, d, _discounts(space, cluster + 3, weights, by_weight))
        near, far, rival = state
        mass = gather(space.masses, greater(own, 0))
        slack = sqrt(far) - sqrt(near * mass / greater(mass - weights, mass * 1e-6 + 1e-30))
        movers = append(space.movers, movers, rows, (slack < 0) & (counting(first, WIDTH) < count))
        if whole:
            store(grouping.near, start, near)
            store(grouping.far, start, far)
            store(grouping.slack, start, slack)
            store(grouping.rival, start, rival)
            continue
        store(space.lanes, 0, near)
        store(space.lanes, WIDTH, far)
        store(space.lanes, 2 * WIDTH, slack)
        store(space.rivals, 0, rival)
        for lane in range(min(WIDTH, count - first)):
            row = np.uint32(element(due, first + lane))
            grouping.near[row], grouping.far[row] = element(space.lanes, lane), element(space.lanes, WIDTH + lane)
            grouping.slack[row], grouping.rival[row] = (
                element(space.lanes, 2 * WIDTH + lane),
                element(space.rivals, lane),
            )
    return movers


@inlined
def _try_move(points: Points, grouping: Grouping, space: Workspace, row: int) -> float:
    """Move a row to its rival if that pays, by float64 on the present sums. Returns the gain."""
    own, rival, width = element(grouping.own, row), element(grouping.rival, row), points.rows.shape[1]
    weight, home, away = element(points.weights, row), element(grouping.masses, own), element(grouping.masses, rival)
    if element(grouping.counts, own) < 2 or home <= weight or own == rival:
        return 0.0
    leaving = joining = length = spread(0.0, OCTET)
    for column in range(0, width, OCTET):
        values = as_doubles(load(points.rows, row * width + column, OCTET))
        out = values * home - load(grouping.sums, own * width + column, OCTET)
        into = values * away - load(grouping.sums, rival * width + column, OCTET)
        leaving, joining, length = fma(out, out, leaving), fma(into, into, joining), fma(values, values, length)
    # The margins are far above rounding, so that near-duplicate rows cannot be passed around for ever.
    joining_factor = 1 / (away * (away + weight)) if element(grouping.counts, rival) else 0.0
    gain = total(leaving * ((1 - 1e-10) / (home * (home - weight))) - joining * joining_factor - length * 1e-20)
    if not gain > 0:
        return 0.0
    shift_row(points, grouping, space, row, own, -1)
    shift_row(points, grouping, space, row, rival, 1)
    grouping.own[row], grouping.rival[row] = rival, own
    return gain * weight


@helper
def sweep(points: Points, grouping: Grouping, space: Workspace, by_weight: bool) -> float:
    """One pass over the rows whose slack has run out. Returns the gain, and leaves the centers at the means."""
    count = 0
    for first in range(0, points.n_rows, 16):
        drift = look_up(space.drifts, load(grouping.own, first, 16)) + look_up(
            space.drifts, load(grouping.rival, first, 16)
        )
        slack, rows = load(grouping.slack, first, 16) - drift, counting(first, 16)
        store(grouping.slack, first, slack)
        count = append(space.due, count, rows, ~(slack >= 0) & (rows < points.n_rows))
    for cluster in range(len(grouping.masses)):
        mass = np.float32(grouping.masses[cluster])
        space.masses[cluster], space.discounts[cluster] = mass, mass / (mass + np.float32(1))
    gain, movers = 0.0, _scan(points, grouping, space, count, by_weight)
    for position in range(movers):
        gain += _try_move(points, grouping, space, element(space.movers, position))
    space.work[0] += (
        points.n_rows * (1 if len(space.drifts) == 16 else 4)
        + movers * (60 + 2 * points.rows.shape[1])
        + 500
        + 10 * len(grouping.masses)
    )
    move_centers(grouping, space)
    return gain


@inlined
def _cost_of(points: Points, grouping: Grouping) -> float:
    """The cost by the distances last scanned."""
    cost = 0.0
    for first in range(0, points.n_rows, WIDTH):
        cost += tile_odds(points, grouping.near, first)
    return cost


@inlined
def _make_all_due(grouping: Grouping) -> None:
    for first in range(0, len(grouping.slack), 16):
        store(grouping.slack, first, spread(np.float32(DUE), 16))


@kernel
def _adopt(points: Points, grouping: Grouping, space: Workspace) -> None:
    if not join(space.team):
        _scan_parts(points, grouping, space, False)
        return
    # A row of no cluster has its nearest center as its rival.
    for cluster in range(len(grouping.masses)):
        space.discounts[cluster], space.touched[cluster] = 1, 1
    for row in range(points.n_rows):
        space.due[row], grouping.own[row] = row, -1
    _scan(points, grouping, space, points.n_rows, False)
    dismiss(space.team)
    for row in range(points.n_rows):
        grouping.own[row] = grouping.rival[row] = max(grouping.rival[row], 0)
        shift_row(points, grouping, space, row, grouping.own[row], 1)
    move_centers(grouping, space)


@kernel
def _settle(points: Points, grouping: Grouping, tolerance: float, work_limit: float, space: Workspace) -> bool:
    """Returns whether it is done."""
    if not join(space.team):
        _scan_parts(points, grouping, space, False)
        return False
    done = False
    while space.work[0] < work_limit and not done:
        _make_all_due(grouping)
        gain = sweep(points, grouping, space, True)
        enough = tolerance * _cost_of(points, grouping) / len(grouping.masses)
        done = gain <= enough
        while not done and space.work[0] < work_limit and sweep(points, grouping, space, False) > enough:
            pass
    dismiss(space.team)
    return done
