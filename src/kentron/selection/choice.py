"""The choice of k with the figures behind it, and how far the sweep goes when the user sets no limit."""

from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import in_turns, map_on_threads
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.search import Progress
from kentron.selection.candidate import Candidate, Judge, regular_groups
from kentron.selection.rule import Decision, decide, verdict
from kentron.selection.samples import (
    SAMPLE_ROWS,
    dense,
    filled,
    representative,
    smoothed,
    weights_of,
    without_copies,
)
from kentron.selection.scores import classic_scores, gap_scores
from kentron.selection.sweep import Sweep, SweptFit
from kentron.selection.valleys import count_parts, measure_borders

LARGEST_K = 300
# Checked by `benchmarks.choosing_k public`, with up to 100 groups, and `noise`, where the range must not grow.
FIRST_RANGE = 10
NEAR_EDGE, WIDENING, HEADROOM = 0.85, 1.25, 1.2
CELLS_PER_CHANCE_PART = 20
ROUGH_KS = (16, 26, 42, 66, 105, 168)
ROWS_PER_ROUGH_GROUP = 10
ROUGH_EVIDENCE = 2.0
BORDERS_PER_VALLEY, VALLEY_GAIN, FURTHER_VALLEYS = 3, 1.5, 3


@dataclass(frozen=True)
class ChosenK:
    k: int
    runner_up: int | None
    """The next best k; None where no other k of 2 or more was tried."""
    clear: bool
    """Whether real gaps part the groups. If not, `k` is a convenient split."""
    verdict: str
    """The outcome in plain words."""
    ks: tuple[int, ...] = field(repr=False)
    wcss: tuple[float, ...] = field(repr=False)
    """The within-cluster sum of squares of all rows at each k."""
    scores: dict[str, tuple[float, ...]] = field(repr=False, compare=False)
    """Each score at each k, NaN where it is undefined."""
    centers: tuple[Floats, ...] = field(repr=False, compare=False)
    """The centers at each k: `centers[k - 1]` has k rows."""
    sampled: bool = field(default=False, repr=False)
    """Whether the centers were fitted on a sample."""


def choose(
    rows: Rows,
    k_max: int | None = None,
    *,
    seed: int = 0,
    gap: bool = False,
    progress: Progress | None = None,
) -> ChosenK:
    """Fit each k from 1 and choose one, by the rows' own weights and objective.

    Without `k_max`, the range starts at 10 and widens while there seem to be more groups.
    """
    if k_max is not None and not 2 <= k_max <= LARGEST_K:
        raise InputError(f"The largest k to try cannot be {k_max}. Give a number from 2 to {LARGEST_K}.")
    progress = progress or (lambda stage, done, most: None)
    sweep = Sweep(rows, seed)
    rng = np.random.default_rng([seed, 1])
    sample = dense(rows).take(representative(np.arange(rows.n_rows), weights_of(rows), SAMPLE_ROWS, rng)).values
    complete = filled(sample, rng)
    decision = _search(sweep, Judge(smoothed(complete[without_copies(sample)], rng)), k_max, progress)

    k, tried = decision.chosen.k, len(sweep.points)
    cells = int(np.count_nonzero(~np.isnan(dense(rows).values)))
    scores = classic_scores(sweep.points, complete, rows.n_rows, cells, rng)
    if gap:
        scores |= gap_scores(complete, tried, seed, progress)
    return ChosenK(
        k=k,
        runner_up=decision.runner_up,
        clear=decision.clear,
        verdict=verdict(decision, cut_short=k == tried < sweep.distinct_rows),
        ks=tuple(range(1, tried + 1)),
        wcss=tuple(point.wcss for point in sweep.points),
        scores=scores,
        centers=tuple(point.centers for point in sweep.points),
        sampled=rows.n_rows > SAMPLE_ROWS,
    )


def _search(sweep: Sweep, judge: Judge, k_max: int | None, progress: Progress) -> Decision:
    """Extend the sweep until the range holds the decision."""
    finder = RangeFinder(sweep, judge)
    limit = min(k_max or LARGEST_K, sweep.distinct_rows)
    wanted = min(k_max or FIRST_RANGE, limit)
    judged: dict[SweptFit, Candidate] = {}
    while True:
        sweep.extend(wanted, progress)
        new = [point for point in sweep.points if point not in judged]
        candidates = in_turns(judge.candidate, [point.centers for point in new], sweep.threads)
        for point, candidate in zip(new, candidates, strict=True):
            judged[point] = candidate
            progress("Judging each k", candidate.k, wanted)
        decision = decide([judged[point] for point in sweep.points], [point.wcss for point in sweep.points])
        if wanted == limit or (wanted := min(finder.wanted(decision), limit)) == len(sweep.points):
            return decision


@dataclass(frozen=True)
class RoughFit:
    """What one rough fit at a large k shows."""

    k: int
    outlier_groups: int
    borders: int
    valleys: int
    parts: int

    def needs(self, decision: Decision) -> int:
        """The k that it would take to show what this fit sees and the decision does not; 0 if there is nothing."""
        groups, borders = (decision.chosen.groups, len(decision.chosen.borders)) if decision.clear else (1, 0)
        if self.valleys >= max(self.borders / BORDERS_PER_VALLEY, VALLEY_GAIN * borders + FURTHER_VALLEYS):
            return self.k
        return self.parts + self.outlier_groups if self.parts > groups + self.k // CELLS_PER_CHANCE_PART else 0


class RangeFinder:
    """Many groups show no valleys at a small k, so a few rough fits at far larger k look for them."""

    def __init__(self, sweep: Sweep, judge: Judge) -> None:
        self._sweep, self._judge = sweep, judge

    def wanted(self, decision: Decision) -> int:
        """The largest k to try, given the decision on the range so far."""
        tried = len(self._sweep.points)
        if decision.clear and decision.chosen.k >= NEAR_EDGE * tried:
            return ceil(WIDENING * tried) + 2
        needed = (rough.needs(decision) for rough in self._rough_fits)
        return min((ceil(HEADROOM * k) for k in needed if k >= tried), default=tried)

    @cached_property
    def _rough_fits(self) -> list[RoughFit]:
        most = min(self._judge.rows / ROWS_PER_ROUGH_GROUP, self._sweep.distinct_rows)
        return map_on_threads(self._rough_fit, [k for k in ROUGH_KS if k <= most], self._sweep.threads)

    def _rough_fit(self, k: int) -> RoughFit:
        cells = self._judge.partition(self._sweep.rough_centers(k))
        regular = cells.only(regular_groups(cells))
        found = measure_borders(regular)
        valleys = sum(border.evidence >= ROUGH_EVIDENCE for border in found)
        return RoughFit(k, k - regular.k, len(found), valleys, count_parts(regular.k, found, ROUGH_EVIDENCE))
