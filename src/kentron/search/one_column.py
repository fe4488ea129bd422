"""The optimal grouping of one column. docs/search.md explains why it is optimal.

Groups are runs of the sorted values. With a penalty for each run, the best cuts take one pass of dynamic programming,
whatever their number; the penalty is then adjusted until there are k runs. The pass first goes over coarse cells of
values, and only the cells that a lower bound cannot rule out are looked into.

A knot is a place where a cut may go. It holds the sums of weight, weight x value and weight x value^2 before it, each
as a pair of float64 values, because a run's cost is a small difference of these large sums.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.sums import add_to_pair
from kentron.engine.vectors.lanes import element, scalar_fma

# `python -m benchmarks.one_column` shows the effect of these.
_FIRST_CELLS, _FIRST_CELLS_A_RUN = 64, 12
_PIECES = 6  # That a cell is split into, once by count and once by width.
_BLURRED = 2.0**-80  # Sums have 106 bits, so a cost below this share of weight x span^2 is too rough.
KNOT = 6
STRIDE = 32  # Values between the knots that are kept for good.

Knot = tuple[float, float, float, float, float, float]


class _Cutting(NamedTuple):
    cuts: Counts  # From 0 to the number of values.
    cost: float

    @property
    def runs(self) -> int:
        return len(self.cuts) - 1


def optimal_centers(values: Floats, weights: Floats, k: int) -> Floats | None:
    """The centers in rising order. With fewer than k distinct values, the last one repeats.

    None where the weights differ so much that the sums cannot tell the cuttings apart.
    """
    values, weights = _distinct(values, weights)
    if len(values) <= k:
        return np.pad(values, (0, k - len(values)), mode="edge")
    line = _Line(_closed_up(values, weights, k), weights, k)
    cutting, penalty = _with_k_runs(line, line.coarse, k, 2 * line.whole.cost / k**3)
    if len(line.first_cuts) <= len(values):
        cutting, _ = _with_k_runs(line, line.exact, k, penalty)
    if not cutting.cost > _BLURRED * weights.sum() * line.values[-1] ** 2:
        return None
    starts, stops = cutting.cuts[:-1], cutting.cuts[1:]
    gaps = values - np.repeat(values[starts], stops - starts)
    return values[starts] + np.add.reduceat(gaps * weights, starts) / np.add.reduceat(weights, starts)


def _distinct(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    if weights.min() == weights.max():
        values, weights = np.sort(values), weights / weights[0]
    else:
        order = np.argsort(values)
        order = order[weights[order] > 0]
        values, weights = values[order], np.maximum(weights[order] / weights.max(), 2.0**-900)  # Never zero.
    rises = values[1:] != values[:-1]
    if rises.all():
        return values, weights
    starts = np.concatenate([[0], np.flatnonzero(rises) + 1])
    return values[starts], np.add.reduceat(weights, starts)


def _closed_up(values: Floats, weights: Floats, k: int) -> Floats:
    """The values from 0 on, with gaps that must be cut narrowed, so that far groups cost the others no precision."""
    gaps = np.diff(values, prepend=values[0])
    starts = np.concatenate([[0], np.flatnonzero(gaps > np.partition(gaps, -k)[-k])])
    widest = (values[np.append(starts[1:], len(values)) - 1] - values[starts]).max()
    # Cutting at the largest gaps costs at most weight x widest^2 / 4. A run across a gap this wide costs more.
    certain = widest * math.sqrt(weights.sum() / weights.min())
    np.minimum(gaps, certain, out=gaps)
    gaps *= 2.0 ** -max(math.frexp(widest)[1], -1000)
    return np.cumsum(gaps, out=gaps)


def _with_k_runs(line: "_Line", solve: Callable[[float], _Cutting], k: int, penalty: float) -> tuple[_Cutting, float]:
    """The least cost is convex in the number of runs, so some penalty makes k runs the best, perhaps in a tie."""
    few, many, on_chord = line.whole, None, False
    while (found := solve(penalty)).runs != k:
        most = len(line.values) if many is None else many.runs
        if few.runs < found.runs < most:
            few, many = (found, many) if found.runs < k else (few, found)
            penalty, on_chord = penalty * (found.runs / k) ** 3, False  # Right for values that are evenly spread.
        elif not on_chord:
            penalty, on_chord = (few.cost - (many.cost if many else 0.0)) / (most - few.runs), True
        else:
            return _spliced(few, many or _Cutting(np.arange(most + 1), 0.0), k), penalty
    return found, penalty


def _spliced(few: _Cutting, many: _Cutting, k: int) -> _Cutting:
    """Two cuttings that tie under one penalty give a best one with any number of runs in between."""
    extra = k - few.runs
    join = int(np.argmax(many.cuts[extra + 1 : k + 1] <= few.cuts[1:]))
    cost = few.cost + (many.cost - few.cost) * extra / (many.runs - few.runs)
    return _Cutting(np.concatenate([many.cuts[: join + extra + 1], few.cuts[join + 1 :]]), cost)


class _Line:
    def __init__(self, values: Floats, weights: Floats, k: int) -> None:
        self.values, self._weights, self._kept = values, weights, np.empty((0, KNOT))
        self._kept = self._knots(np.arange(0, len(values) + 1, STRIDE))
        ends = np.array([0, len(values)])
        self.whole = _cheapest(ends, self._knots(ends), 0.0)[0]
        self.first_cuts = self._split(ends[:1], ends[1:], max(_FIRST_CELLS, _FIRST_CELLS_A_RUN * k))
        self._first_knots = self._knots(self.first_cuts)

    def coarse(self, penalty: float) -> _Cutting:
        """The best cutting among the first cuts."""
        return _cheapest(self.first_cuts, self._first_knots, penalty)[0]

    def exact(self, penalty: float) -> _Cutting:
        cuts = self.first_cuts
        cells = np.flatnonzero(np.diff(cuts) > 1)  # Those that may still hide a best cut, by their first cut.
        while True:
            knots = self._knots(cuts)
            best, ceiling = _cheapest(cuts, knots, penalty)
            if not len(cells):
                return best
            # Moving a cell's weight out to its two ends, with the same mean, makes no cutting's bound dearer.
            starts, stops = cuts[cells], cuts[cells + 1]
            sums = knots[cells + 1] - knots[cells]
            mass, first = sums[:, 0] + sums[:, 1], sums[:, 2] + sums[:, 3]
            low, high = self.values[starts], self.values[stops - 1]
            at_low = np.clip(np.divide(mass * high - first, high - low, out=mass / 2, where=high > low), 0, mass)
            relaxed = np.insert(knots, cells + 1, self._knots(starts, at_low), axis=0)
            before, after = cheapest_paths(relaxed, penalty)[0], cheapest_paths(-relaxed[::-1], penalty)[0][::-1]
            possible = before + after <= ceiling + 1e-10 * (np.abs(before).max() + np.abs(after).max())
            inner = cells + 1 + np.arange(len(cells))
            starts, stops = starts[possible[inner]], stops[possible[inner]]
            cuts = np.union1d(
                np.union1d(cuts[np.delete(possible, inner)], best.cuts), self._split(starts, stops, _PIECES)
            )
            within = np.searchsorted(starts, cuts[:-1], "right") > np.searchsorted(stops, cuts[:-1], "right")
            cells = np.flatnonzero(within & (np.diff(cuts) > 1))

    def _split(self, starts: Counts, stops: Counts, pieces: int) -> Counts:
        """Cuts that divide the cells, their ends among them."""
        shares = np.arange(pieces + 1)[:, np.newaxis]
        low, high = self.values[starts], self.values[stops - 1]
        by_width = np.searchsorted(self.values, (low + (high - low) * (shares / pieces)).T).T
        return np.union1d(starts + (stops - starts) * shares // pieces, np.clip(by_width, starts, stops))

    def _knots(self, cuts: Counts, extras: Floats | None = None) -> Floats:
        knots = np.empty((len(cuts), KNOT))
        fill_knots(
            self.values, self._weights, self._kept, cuts, np.zeros(len(cuts)) if extras is None else extras, knots
        )
        return knots


def _cheapest(cuts: Counts, knots: Floats, penalty: float) -> tuple[_Cutting, float]:
    """The best cutting among these cuts, and its cost with the penalties."""
    costs, starts, last_runs = cheapest_paths(knots, penalty)
    path = [len(cuts) - 1]
    while path[-1]:
        path.append(int(starts[path[-1]]))
    return _Cutting(cuts[path[::-1]], float(last_runs[path].sum())), float(costs[-1])


@inlined
def _past(knot: Knot, value: float, weight: float) -> Knot:
    """The knot after one more value."""
    first = weight * value
    first_low, second = scalar_fma(weight, value, -first), first * value
    second_low = scalar_fma(first, value, -second) + first_low * value
    return (
        add_to_pair(knot[0], knot[1], weight)
        + add_to_pair(knot[2], knot[3] + first_low, first)
        + add_to_pair(knot[4], knot[5] + second_low, second)
    )


@inlined
def _read(knots: Floats, index: int) -> Knot:
    at = index * KNOT
    return (
        element(knots, at),
        element(knots, at + 1),
        element(knots, at + 2),
        element(knots, at + 3),
        element(knots, at + 4),
        element(knots, at + 5),
    )


@kernel
def fill_knots(values: Floats, weights: Floats, kept: Floats, cuts: Counts, extras: Floats, knots: Floats) -> None:
    """Write the knots before the values at `cuts`, which rise, each moved on by `extras` of that value's weight.

    `kept` holds every STRIDE-th knot, or nothing.
    """
    knot, reached = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0
    for index in range(len(cuts)):
        cut = cuts[index]
        if len(kept) and cut - reached > STRIDE:
            knot, reached = _read(kept, cut // STRIDE), cut // STRIDE * STRIDE
        for position in range(reached, cut):
            knot = _past(knot, element(values, position), element(weights, position))
        reached = cut
        written = _past(knot, values[cut], extras[index]) if extras[index] else knot
        for part in range(KNOT):
            knots[index, part] = written[part]


@helper
def _run_cost(knots: Floats, start: int, stop: int) -> float:
    a, b = _read(knots, start), _read(knots, stop)
    mass, mass_low = add_to_pair(b[0], b[1] - a[1], -a[0])
    first, first_low = add_to_pair(b[2], b[3] - a[3], -a[2])
    second, second_low = add_to_pair(b[4], b[5] - a[5], -a[4])
    if not mass + mass_low > 0:
        return second + second_low
    # The sum of squares about the rounded mean, which is off only by the square of that rounding.
    mean = (first + first_low) / (mass + mass_low)
    about_zero = scalar_fma(-mean, first, second) + (second_low - mean * first_low)
    return about_zero - mean * (scalar_fma(-mean, mass, first) + (first_low - mean * mass_low))


@inlined
def _beats(knots: Floats, costs: Floats, later: int, earlier: int, stop: int) -> bool:
    return costs[later] + _run_cost(knots, later, stop) <= costs[earlier] + _run_cost(knots, earlier, stop)


def cheapest_paths(knots: Floats, penalty: float) -> tuple[Floats, Counts, Floats]:
    """For each knot: the least cost up to it, the knot where the last run then starts, and that run's own cost."""
    costs, last_runs = np.zeros((2, len(knots)))
    starts, queue, takeovers = np.zeros((3, len(knots)), np.int64)
    _find_paths(knots, float(penalty), costs, starts, last_runs, queue, takeovers)
    return costs, starts, last_runs


@kernel
def _find_paths(
    knots: Floats, penalty: float, costs: Floats, starts: Counts, last_runs: Floats, queue: Counts, takeovers: Counts
) -> None:
    # Once a later start beats an earlier one it stays ahead (the costs are Monge). So a queue of starts suffices,
    # each with the knot from which it is the best.
    head, tail, count = 0, 0, len(knots)
    for knot in range(1, count):
        while head < tail and takeovers[head + 1] <= knot:
            head += 1
        starts[knot], last_runs[knot] = queue[head], _run_cost(knots, queue[head], knot)
        costs[knot] = costs[queue[head]] + last_runs[knot] + penalty
        if knot == count - 1:
            return
        while tail >= head and _beats(knots, costs, knot, queue[tail], max(takeovers[tail], knot + 1)):
            tail -= 1
        behind, ahead, step = knot, knot + 1, 1
        if tail >= head:
            behind, ahead = max(takeovers[tail], knot + 1), count
        while ahead - behind > 1:  # Gallop, then bisect.
            probe = min(behind + step, (behind + ahead) // 2)
            if _beats(knots, costs, knot, queue[tail], probe):
                ahead = probe
            else:
                behind, step = probe, 2 * step
        if ahead < count:
            tail += 1
            queue[tail], takeovers[tail] = knot, ahead
