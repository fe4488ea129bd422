"""The optimal grouping of one column. docs/search.md explains why it is optimal.

Groups are runs of the sorted values. With a penalty for each run, the best cuts take one pass of dynamic programming,
whatever their number; the penalty is then adjusted until there are k runs. The pass first goes over coarse cells of
values, and only the cells that a lower bound cannot rule out are looked into.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.search.cuts import KNOT, STRIDE, cheapest_paths, fill_knots

_PIECES = 6  # That a cell is split into, once by count and once by width.
_BLURRED = 2.0**-80  # Sums have 106 bits, so a cost below this share of weight x span^2 is too rough.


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
        self.first_cuts = self._split(ends[:1], ends[1:], max(64, 12 * k))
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
