"""The choice of k, with the figures behind it."""

from dataclasses import dataclass, field

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import in_turns
from kentron.errors import InputError
from kentron.search import Progress
from kentron.selection.candidate import Candidate, Judge
from kentron.selection.gap import gap_scores
from kentron.selection.rule import Decision, decide
from kentron.selection.samples import SAMPLE_ROWS, drawn, filled, smoothed, without_copies
from kentron.selection.scores import classic_scores
from kentron.selection.scouting import FIRST_RANGE, Scouts
from kentron.selection.sweep import Point, Sweep
from kentron.selection.verdict import verdict

LARGEST_K = 300


@dataclass(frozen=True)
class Choice:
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
    values: Floats,
    k_max: int | None = None,
    *,
    seed: int = 0,
    missing: str = "error",
    gap: bool = False,
    progress: Progress | None = None,
) -> Choice:
    """Fit each k from 1 and choose one. With `missing="ignore"`, NaN is a blank.

    Without `k_max`, the range starts at 10 and widens while there seem to be more groups.
    """
    if k_max is not None and not 2 <= k_max <= LARGEST_K:
        raise InputError(f"The largest k to try cannot be {k_max}. Give a number from 2 to {LARGEST_K}.")
    progress = progress or (lambda stage, done, most: None)
    sweep = Sweep(values, missing, seed)
    rng = np.random.default_rng([seed, 1])
    sample = np.asarray(values[drawn(len(values), SAMPLE_ROWS, rng)], dtype=np.float64)
    complete = filled(sample, rng)
    decision = _search(sweep, Judge(smoothed(complete[without_copies(sample)], rng)), k_max, progress)

    k, tried = decision.chosen.k, len(sweep.points)
    cells = values.size - (int(np.isnan(values).sum()) if missing == "ignore" else 0)
    scores = classic_scores(sweep.points, complete, cells, rng)
    if gap:
        scores |= gap_scores(complete, tried, seed, progress)
    return Choice(
        k=k,
        runner_up=decision.runner_up,
        clear=decision.clear,
        verdict=verdict(decision, cut_short=k == tried < sweep.distinct_rows),
        ks=tuple(range(1, tried + 1)),
        wcss=tuple(point.wcss for point in sweep.points),
        scores=scores,
        centers=tuple(point.centers for point in sweep.points),
        sampled=len(values) > SAMPLE_ROWS,
    )


def _search(sweep: Sweep, judge: Judge, k_max: int | None, progress: Progress) -> Decision:
    """Extend the sweep until the range holds the decision."""
    scouts = Scouts(sweep, judge)
    limit = min(k_max or LARGEST_K, sweep.distinct_rows)
    wanted = min(k_max or FIRST_RANGE, limit)
    judged: dict[Point, Candidate] = {}
    while True:
        sweep.extend(wanted, progress)
        new = [point for point in sweep.points if point not in judged]
        candidates = in_turns(judge.candidate, [point.centers for point in new], sweep.threads)
        for point, candidate in zip(new, candidates, strict=True):
            judged[point] = candidate
            progress("Judging each k", candidate.k, wanted)
        decision = decide([judged[point] for point in sweep.points], [point.wcss for point in sweep.points])
        if wanted == limit or (wanted := min(scouts.wanted(decision), limit)) == len(sweep.points):
            return decision
