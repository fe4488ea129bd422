"""The choice of k with the figures behind it."""

from dataclasses import dataclass, field, replace

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import in_turns
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.rows.compatibility import Trait
from kentron.search import Progress
from kentron.selection.candidate import Candidate, Judge
from kentron.selection.columns import influence_of, rests_on_one_category
from kentron.selection.range_finder import FIRST_RANGE, LARGEST_K, RangeFinder
from kentron.selection.rule import Decision, decide, steadied
from kentron.selection.samples import SAMPLE_ROWS, Sample, dense
from kentron.selection.scores import classic_scores, gap_scores
from kentron.selection.stability import stability
from kentron.selection.sweep import Sweep, SweptFit
from kentron.selection.verdict import Verdict


@dataclass(frozen=True)
class ChosenK:
    k: int
    runner_up: int | None
    """The next best k; None where no other k of 2 or more was tried."""
    clear: bool
    """Whether real gaps part the groups. If not, `k` is a convenient split."""
    verdict: str
    """The outcome in plain words."""
    headline: str = field(repr=False)
    """The same in a few words."""
    ks: tuple[int, ...] = field(repr=False)
    wcss: tuple[float, ...] = field(repr=False)
    """The within-cluster sum of squares of all rows at each k."""
    centers: tuple[Floats, ...] = field(repr=False, compare=False)
    """The centers at each k: `centers[k - 1]` has k rows."""
    sampled: bool = field(default=False, repr=False)
    """Whether the centers were fitted on a sample."""
    grounds: Verdict | None = field(default=None, repr=False, compare=False)
    """What `verdict` was written from."""
    scores: dict[str, tuple[float, ...]] = field(default_factory=dict, repr=False, compare=False)
    """Each score at each k, NaN where it is undefined. Empty where only the choice was asked for."""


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
    comparison = Comparison(rows, Sample.of(rows, seed), seed, progress)
    return comparison.scored(comparison.chosen(comparison.decide(k_max)), gap)


class Comparison:
    """The fits of each k to one set of rows, with the sample that they are judged on."""

    def __init__(self, rows: Rows, sample: Sample, seed: int, progress: Progress | None) -> None:
        self._rows, self._sample, self._seed = rows, sample, seed
        self._progress = progress or (lambda stage, done, most: None)
        self._sweep = Sweep(rows, seed)

    def decide(self, k_max: int | None) -> Decision:
        """Extend the sweep until the range holds the decision."""
        if k_max is not None and not 2 <= k_max <= LARGEST_K:
            raise InputError(f"The largest k to try cannot be {k_max}. Give a number from 2 to {LARGEST_K}.")
        sweep, allow_groups = self._sweep, self._sample.signs.allow_groups
        judge = Judge(self._sample.smooth, by_angle=Trait.COSINE in self._rows.traits)
        finder = RangeFinder(sweep, judge)
        limit = min(k_max or (LARGEST_K if allow_groups else FIRST_RANGE), sweep.distinct_rows)
        wanted = min(k_max or FIRST_RANGE, limit)
        judged: dict[SweptFit, Candidate] = {}
        while True:
            sweep.extend(wanted, self._progress)
            new = [point for point in sweep.points if point not in judged]
            found = in_turns(judge.candidate, [point.centers for point in new], sweep.threads)
            for point, candidate in zip(new, found, strict=True):
                judged[point] = candidate
                self._progress("Judging each k", candidate.k, wanted)
            candidates = [judged[point] for point in sweep.points]
            decision = decide(candidates, [point.wcss for point in sweep.points], allow_groups)
            if wanted == limit or (wanted := min(finder.wanted(decision), limit)) == len(sweep.points):
                break
        decision = steadied(decision, candidates, self._stability)
        point = sweep.points[decision.chosen.k - 1]
        influence = influence_of(point.centers, point.sizes)
        if decision.clear and rests_on_one_category(
            self._sample.records, self._sample.names, influence, len(point.sizes)
        ):
            return replace(decision, basis="split")
        return decision

    @property
    def tried(self) -> int:
        return len(self._sweep.points)

    def chosen(self, decision: Decision, compared: int = 0, drawn: int = 0) -> ChosenK:
        """The decision beside the cost of each k: those `compared` for it elsewhere too, and up to `drawn`."""
        sweep, k = self._sweep, decision.chosen.k
        # A longer curve is only drawn, and had no part in the decision.
        cut_short = k >= (compared or self.tried) and k < sweep.distinct_rows
        if (wanted := min(max(compared, drawn, k), sweep.distinct_rows)) > self.tried:
            sweep.extend(wanted, self._progress)
        grounds = Verdict(decision, self._sample.signs.gapped, cut_short)
        return ChosenK(
            k=k,
            runner_up=decision.runner_up,
            clear=decision.clear,
            verdict=grounds.text(decision.chosen.borders),
            headline=grounds.headline(decision.chosen.borders),
            ks=tuple(range(1, self.tried + 1)),
            wcss=tuple(point.wcss for point in sweep.points),
            centers=tuple(point.centers for point in sweep.points),
            sampled=self._rows.n_rows > SAMPLE_ROWS,
            grounds=grounds,
        )

    def scored(self, choice: ChosenK, gap: bool) -> ChosenK:
        """With the classic scores, which are for people to compare with and have no part in the choice."""
        values, complete, points = dense(self._rows).values, self._sample.complete, self._sweep.points
        cells = values.size - (int(np.isnan(values).sum()) if Trait.BLANKS in self._rows.traits else 0)
        scores = classic_scores(points, complete, self._rows.n_rows, cells, np.random.default_rng(self._seed))
        if gap:
            scores |= gap_scores(complete, self.tried, self._seed, self._progress)
        return replace(choice, scores=scores)

    def _stability(self, k: int) -> float:
        return stability(self._sample.complete, self._sweep.points[k - 1].centers, self._seed)
