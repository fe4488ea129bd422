"""Learning from the spread inside the groups how much each column and direction should count.

Fisher's discriminant and k-means take turns (Ding and Li, 2007): the space is stretched until the groups are round on
average, and the rows are assigned again. Such a scale makes any split look sharper, so its gaps are judged on rows that
it was not learned from.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from threading import RLock

import numpy as np
from threadpoolctl import threadpool_limits

from kentron.arrays import Counts, Floats
from kentron.grouping.scale.stretch import Stretch
from kentron.selection.candidate import without_outliers
from kentron.selection.columns import column_valleys, influence_of, rests_on_one_category
from kentron.selection.labelled_rows import LabelledRows
from kentron.selection.likelihood import likelihood
from kentron.selection.rule import CERTAIN, LIKELY, STRONG
from kentron.selection.samples import Sample, evenly
from kentron.selection.stability import QUICK_EFFORT, quick_fit
from kentron.selection.valleys import measure_borders

# All tuned on `benchmarks.real_tables`.
FEWEST_ROWS, MOST_ROWS, MOST_COORDINATES = 30, 3000, 300
MOST_GROUPS, ROWS_PER_GROUP = 20, 8
ROWS_PER_DIRECTION = 3
"""With fewer rows for each coordinate, only the columns' weights are learned, and no directions."""
ROUNDS, FOLDS, PATIENCE = 30, 5, 3
RIDGE, SPHERING_RIDGE, VARIANCE_FLOOR = 0.05, 0.02, 0.01
SPLIT_EMPHASIS, VALLEY_EMPHASIS, CHANCE_VALLEY = 4, 0.5, 2
SPHERED, SPHERED_EFFORT = 3, 0.3
"""The last start. Sphering makes every split cost about the same, so the best takes a longer search."""
FAINTEST_VALLEY, LARGEST_SHARE = 0.15, 0.9
EVIDENCE_WORTH = 4.5
"""In log-likelihood a row. Evidence grows with the root of the rows, and is divided by it."""
LEAST_GAIN, CHANCE_GAIN = 0.02, 4
"""The log-likelihood that learned groups must add: for each row, and for each group, as chance adds some."""


_LIMITING = RLock()


@contextmanager
def _repeatably() -> Iterator[None]:
    """The bits that BLAS gives may depend on its threads. The limit is the whole process's, so callers take turns."""
    with _LIMITING, threadpool_limits(1, "blas"):
        yield


@dataclass(frozen=True, eq=False)
class LearnedScale:
    stretch: Stretch
    held_out: LabelledRows
    """Smooth rows in the stretched space, each placed by a scale that was learned without it."""


class Learner:
    """Tries a scale for each k that it is asked about. The same sample and k always give the same answer."""

    def __init__(self, sample: Sample, seed: int) -> None:
        kept = evenly(np.arange(len(sample.records)), MOST_ROWS)
        has_directions = ROWS_PER_DIRECTION * sample.records.shape[1] < len(kept)
        self._rows = _Rows(sample.records[kept], sample.smooth[kept], has_directions, seed)
        self._names = sample.names
        self._trials: dict[int, tuple[_Trial, _Trial]] = {}

    @_repeatably()
    def scale_for(self, k: int) -> LearnedScale | None:
        """The scale for k groups, or None where it does not clearly improve on the plain one."""
        if not self._can_learn(k):
            return None
        plain, best = self._plain_and_best(k)
        if plain.evidence.min() >= CERTAIN or (plain.labels == best.labels).all() or not self._improves(best, plain):
            return None
        return LearnedScale(Stretch(best.matrix, best.means), best.held_out)

    @_repeatably()
    def finest(self, ks: Iterable[int]) -> int | None:
        """The largest of these rising k whose groups show a valley at every border, on held-out rows too."""
        hopeful, misses = [], 0
        for k in filter(self._can_learn, ks):
            if self._plain_and_best(k)[1].evidence.min() >= LIKELY:
                hopeful.append(k)
                misses = 0
            elif (misses := misses + 1) == PATIENCE:
                break
        proven = (k for k in hopeful[::-1] if self._plain_and_best(k)[1].held_out_evidence.min() >= LIKELY)
        return next((k for k in proven if self.scale_for(k)), None)

    def _can_learn(self, k: int) -> bool:
        rows, width = self._rows.values.shape
        has_room = rows >= max(FEWEST_ROWS, ROWS_PER_GROUP * k) and 1 < width <= MOST_COORDINATES
        return has_room and 2 <= k <= MOST_GROUPS and self._rows.differ

    def _plain_and_best(self, k: int) -> tuple["_Trial", "_Trial"]:
        if k not in self._trials:
            rows = self._rows
            starts = [rows.start(place, k) for place in range(len(rows.starting_spaces))]
            trials = [rows.learn(labels, k, place) for place, labels in enumerate(starts)]
            # Starts often end in the same groups, under other numbers.
            distinct = {trial.signature: trial for trial in trials[::-1] if not self._is_trivial(trial)}
            plain = _Trial(rows, starts[0], k, np.eye(rows.values.shape[1]), 0)
            self._trials[k] = plain, max(distinct.values(), key=lambda trial: trial.merit, default=plain)
        return self._trials[k]

    def _is_trivial(self, trial: "_Trial") -> bool:
        """Such groups are sharp and tell nothing: a column's own values, or a few odd rows beside all the others."""
        sizes = np.bincount(trial.labels, minlength=trial.k)
        influence = influence_of(trial.means, sizes, trial.matrix)
        is_lopsided = sizes.max() > LARGEST_SHARE * sizes.sum()
        return bool(is_lopsided) or rests_on_one_category(self._rows.values, self._names, influence, trial.k)

    def _improves(self, learned: "_Trial", plain: "_Trial") -> bool:
        if learned.evidence.mean() < FAINTEST_VALLEY or learned.cuts_a_bend:
            return False
        gain = learned.likelihood - plain.likelihood
        beats_chance = gain >= LEAST_GAIN + CHANCE_GAIN * learned.k / len(learned.labels)
        if beats_chance and learned.likelihood > self._rows.likelihood_as_one:
            return True
        if learned.evidence.mean() < LIKELY:
            return False
        held_out = learned.held_out_evidence
        opens_gap = held_out.min() >= LIKELY + (0 if gain >= LEAST_GAIN else max(plain.evidence.min(), 0))
        return bool(opens_gap or (beats_chance and held_out.mean() >= LIKELY))


@dataclass(frozen=True, eq=False)
class _Rows:
    """Complete rows to learn from."""

    values: Floats
    smooth: Floats
    has_directions: bool
    seed: int

    @cached_property
    def differ(self) -> bool:
        return bool(np.ptp(self.values, axis=0).any())

    @cached_property
    def middle(self) -> Floats:
        return self.values.mean(axis=0)

    @cached_property
    def centered(self) -> Floats:
        return self.values - self.middle

    @cached_property
    def covariance(self) -> Floats:
        """A step counts as spread. Else a split on a yes/no column would leave none in it, and win every time."""
        steps = ((self.smooth - self.values) ** 2).mean(axis=0)
        # A column that is constant in the sample varies elsewhere, by the 1 that it was scaled to.
        unseen = np.ptp(self.values, axis=0) == 0
        return self.centered.T @ self.centered / len(self.values) + np.diag(steps + unseen)

    @cached_property
    def likelihood_as_one(self) -> float:
        return self.likelihood(np.zeros(len(self.values), np.int64), 1)

    def likelihood(self, labels: Counts, k: int) -> float:
        """For each row. It is taken in the plain space, so that the groups of different scales compare."""
        return likelihood(LabelledRows(self.smooth, labels, k), VARIANCE_FLOOR) / len(labels)

    @cached_property
    def starting_spaces(self) -> list[Floats]:
        """The turns keep near their start, so there are several: as given, by range, by own gaps, and sphered."""
        ranges = np.ptp(self.smooth, axis=0)
        spaces = [self.centered, self.centered / np.where(ranges > 0, ranges, 1), self.centered * _promise(self.smooth)]
        if self.has_directions:
            spreads, axes = np.linalg.eigh(self.covariance)
            spaces.append(self.centered @ (axes / np.sqrt(spreads + SPHERING_RIDGE)))
        return spaces

    def start(self, place: int, k: int) -> Counts:
        return quick_fit(
            self.starting_spaces[place], k, self.seed, SPHERED_EFFORT if place == SPHERED else QUICK_EFFORT
        )[1]

    def learn(self, labels: Counts, k: int, start: int) -> "_Trial":
        for _ in range(ROUNDS):
            means, sizes = _means(self.centered, labels, k), np.bincount(labels, minlength=k)
            within = self._shrunk(self.covariance - (means.T * sizes) @ means / len(labels))
            directions = np.linalg.solve(within, means.T)
            moved = (self.centered @ directions - (means * directions.T).sum(axis=1) / 2).argmax(axis=1)
            if (moved == labels).all() or not np.bincount(moved, minlength=k).all():
                break
            labels = moved
        spreads, axes = np.linalg.eigh(within)
        # The symmetric root keeps each coordinate as near to its column as can be.
        matrix = (axes / np.sqrt(spreads)) @ axes.T
        total = np.trace(self.covariance)
        matrix *= np.sqrt(total / (matrix @ self.covariance * matrix).sum()) if total else 1
        return _Trial(self, labels, k, matrix, start)

    def _shrunk(self, within: Floats) -> Floats:
        """Toward a sphere, and the more so the fewer rows there are."""
        rows, width = self.values.shape
        share = max(RIDGE, width / (rows + width)) if self.has_directions else 2 * RIDGE
        kept = within if self.has_directions else np.diag(np.diag(within))
        variance = max(np.trace(within), VARIANCE_FLOOR**2) / width
        return (1 - share) * kept + share * variance * np.eye(width)


@dataclass(frozen=True, eq=False)
class _Trial:
    """Groups, with the scale that makes them round."""

    rows: _Rows
    labels: Counts
    k: int
    matrix: Floats
    start: int

    @property
    def signature(self) -> bytes:
        _, firsts, places = np.unique(self.labels, return_index=True, return_inverse=True)
        return firsts[places].tobytes()

    @cached_property
    def means(self) -> Floats:
        return _means(self.rows.values, self.labels, self.k)

    @cached_property
    def likelihood(self) -> float:
        return self.rows.likelihood(self.labels, self.k)

    @cached_property
    def evidence(self) -> Floats:
        return _evidence(LabelledRows.around(self.rows.smooth @ self.matrix, self.means @ self.matrix))

    @property
    def cuts_a_bend(self) -> bool:
        """Stretching a ring crowds its rows at the two ends, and opens valleys that the plain scale does not have."""
        groups = LabelledRows(self.rows.smooth, self.labels, self.k)
        found = measure_borders(groups.only(groups.sizes > 0))
        return any(each.is_bent for each in found) and all(each.evidence < STRONG for each in found)

    @property
    def merit(self) -> float:
        return self.likelihood + EVIDENCE_WORTH * self.evidence.mean() / np.sqrt(len(self.labels))

    @cached_property
    def held_out_evidence(self) -> Floats:
        return _evidence(self.held_out)

    @cached_property
    def held_out(self) -> LabelledRows:
        """Each fold's rows take the place among the centers that a scale learned afresh from the others gives them.

        Folds that find other groups draw their rows toward the middle, and so fill in a gap that is only chance.
        """
        rows, k = self.rows, self.k
        stretched, centers = rows.smooth @ self.matrix, self.means @ self.matrix
        across = stretched - _carried(stretched, centers, centers)
        folds = np.random.default_rng(rows.seed).permutation(len(stretched)) % FOLDS
        for fold in range(FOLDS):
            seen = folds != fold
            others = _Rows(rows.values[seen], rows.smooth[seen], rows.has_directions, rows.seed)
            own = others.learn(others.start(self.start, k), k, self.start)
            here = _means(others.values, own.labels, k) @ self.matrix
            across[~seen] += _carried(rows.smooth[~seen] @ own.matrix, own.means @ own.matrix, here)
        return LabelledRows.around(across, centers)


def _means(values: Floats, labels: Counts, k: int) -> Floats:
    return np.eye(k)[labels].T @ values / np.maximum(np.bincount(labels, minlength=k), 1)[:, None]


def _carried(points: Floats, centers: Floats, targets: Floats) -> Floats:
    """Each point's place in the span of the centers, as the same blend of the targets."""
    origin, target_origin = centers.mean(axis=0), targets.mean(axis=0)
    return (points - origin) @ np.linalg.pinv(centers - origin, 1e-6) @ (targets - target_origin) + target_origin


def _evidence(groups: LabelledRows) -> Floats:
    """That of each border's valley. A group that is empty, or only a few outlying rows, adds a border with none."""
    regular = without_outliers(groups.only(groups.sizes > 0))
    found = measure_borders(regular, bends=False)
    return np.array([border.evidence for border in found] + [0.0] * (regular.k < groups.k))


def _promise(smooth: Floats) -> Floats:
    """A weight for each column that grows with how well it splits by itself."""
    rows = len(smooth)
    below = np.arange(1, rows)[:, None] / rows
    sums = np.sort(smooth - smooth.mean(axis=0), axis=0).cumsum(axis=0)[:-1] / rows
    variances = smooth.var(axis=0)
    explained = sums**2 / (below * (1 - below)) / np.where(variances > 0, variances, 1)
    share, most = below[explained.argmax(axis=0), 0], explained.max(axis=0).clip(0, 0.999)
    # The log-likelihood a row that two normal groups gain over one.
    gains = share * np.log(share) + (1 - share) * np.log1p(-share) - np.log1p(-most) / 2
    valleys = np.maximum(column_valleys(smooth)[0] - CHANCE_VALLEY, 0)
    return np.exp(SPLIT_EMPHASIS * (gains - gains.max())) * (1 + VALLEY_EMPHASIS * valleys)
