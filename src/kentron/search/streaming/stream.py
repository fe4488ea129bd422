"""Centers that learn from one batch of rows after another. Each is the mean of all the rows it was ever given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows.checks import on_host
from kentron.rows.protocol import Partition, Rows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.tally import Tally
from kentron.search.fitting import Fit, fit
from kentron.search.sample import sample_of, search_size
from kentron.search.settings import Settings

# `python -m benchmarks.mini_batch` shows the reviews' effect, and tests/api/estimators/test_streams.py the rest's.
FEWEST_IN_A_GROUP = 10
_FAR = 100  # A far row costs this many times the usual.
_NEIGHBORLY = 1 / 16  # A neighbor's squared distance, against that of the nearest center.
_MOST_JUDGED, _MOST_REMEMBERED = 512, 64  # The farthest rows of a batch, and the latest strays.
_WEIGHED = 64  # Rows that tell a batch's usual weight.
_LARGEST_SHARE = 0.02  # Of the stream's weight. If far rows are more than that, the data have changed.
_ROWS_BETWEEN_REVIEWS = 10  # For each center.
_BATCHES_BETWEEN_REVIEWS = 5  # A review can cost as much as two batches.
_SURPRISE = 3.0  # A batch whose rows cost this many times the usual holds something new.


@dataclass(frozen=True)
class Strays:
    """Lone rows far outside a stream. By cost alone each is worth a center, and two groups would merge to free one."""

    latest: Floats | None = None  # They are neighbors to later rows, so that a group may come one row at a time.
    weight: float = 0.0  # Of all that were set aside.

    def joined_by(self, batch: Rows, centers: Floats, weight: float, cost: float) -> tuple[Counts, "Strays"]:
        """The numbers of the batch's strays, and the strays so far, for a stream of this weight and cost."""
        labels = on_host(batch.nearest(centers))
        costs = on_host(batch.distances_to_own(centers, labels))
        far = np.flatnonzero(costs > _FAR * cost / weight)
        far = np.sort(far[np.argsort(-costs[far], kind="stable")[:_MOST_JUDGED]])
        plain: Any = batch.plain
        taken = plain.take(far)
        far, values, weights = (each[taken.weights > 0] for each in (far, taken.values, taken.weights))
        if not len(far):
            return far, self
        values = np.where(np.isnan(values), centers[labels[far]], values)
        earlier = values[:0] if self.latest is None else self.latest
        rows = DenseRows(values, None, blanks=False, threads=batch.threads)
        radii = _NEIGHBORLY * rows.distances_to_own(centers, labels[far])[:, np.newaxis]
        lone = (rows.squared_distances(np.vstack([earlier, values])) < radii).sum(axis=1) < FEWEST_IN_A_GROUP
        lone &= weights < FEWEST_IN_A_GROUP * batch.spaced(_WEIGHED).weights.mean()  # A heavy row stands for a group.
        set_aside = self.weight + float(weights[lone].sum())
        if set_aside > _LARGEST_SHARE * weight:
            return far[:0], self
        return far[lone], Strays(np.vstack([earlier, values[lone]])[-_MOST_REMEMBERED:].copy(), set_aside)


NO_STRAYS = Strays()


@dataclass(frozen=True)
class Rules:
    starving: float | None = None  # A center with at most this share of the heaviest one's mass may be moved.
    regroup: bool = False  # Whether a surprising batch starts a search among the centers and its rows.


@dataclass(frozen=True)
class Stream:
    centers: Floats
    masses: Floats  # As `Tally.masses` has them.
    cost: float = 0.0  # Of all rows so far, each when it came.
    unreviewed: int = 0  # Rows since the starving centers were last looked at.
    strays: Strays = NO_STRAYS

    @classmethod
    def starting_at(cls, centers: Floats) -> "Stream":
        return cls(centers, np.zeros((len(centers), 1)))

    @property
    def weights(self) -> Floats:
        return self.masses.max(axis=1)


Without = Callable[[Counts], Rows]
"""Gives the batch with a weight of zero for the rows of these numbers."""


def begin(batch: Rows, first_fit: Callable[[Rows], Fit], without: Without | None = None) -> Stream:
    """The stream that a fit of the first batch starts. With `without`, strays get no center."""
    found = first_fit(batch)
    stream = stream_of(found)
    groups = (found.sizes >= min(FEWEST_IN_A_GROUP, np.median(found.sizes) / 2)) & (stream.weights > 0)
    if not without or groups.all() or not groups.any():
        return stream
    centers, cost = found.centers[groups], found.within_ss[groups].sum()
    if not batch.cost_at(centers) > _SURPRISE * cost:
        return stream
    numbers, strays = NO_STRAYS.joined_by(batch, centers, stream.weights[groups].sum(), cost)
    return replace(stream_of(first_fit(without(numbers))), strays=strays) if len(numbers) else stream


def stream_of(found: Fit) -> Stream:
    return Stream(found.centers, found.masses, found.wcss)


def learn(
    stream: Stream,
    batch: Rows,
    partition: Partition,
    rules: Rules,
    rng: np.random.Generator,
    without: Without | None = None,
) -> tuple[Stream, float]:
    """The stream after the batch, and the batch's cost before it. With `without`, strays are set aside."""
    tally, cost = _assess(partition, stream.centers)
    paid, strays = cost, stream.strays
    if without and surprises(stream, _mass_of(tally), cost):
        numbers, strays = strays.joined_by(batch, stream.centers, stream.weights.sum(), stream.cost)
        if len(numbers) == tally.counts.sum():
            return replace(stream, strays=strays), cost
        if len(numbers):
            batch = without(numbers)
            partition = batch.partition(len(stream.centers), batch.threads)
            tally, paid = _assess(partition, stream.centers)
    if rules.regroup and surprises(stream, _mass_of(tally), paid):
        centers = _regrouped_centers(stream, batch, rng)
        past, moving = _assess(_like(batch, stream.centers, stream.weights).partition(len(centers), 1), centers)
        stream = _absorbed(Stream.starting_at(centers), batch, past, stream.cost + moving, 0)
        tally, paid = _assess(partition, centers)
    stream = _absorbed(stream, batch, tally, paid, batch.n_rows)
    if rules.starving is not None and is_due(stream, _BATCHES_BETWEEN_REVIEWS * batch.n_rows):
        stream = reviewed(stream, batch, rules.starving, rng)
    return replace(stream, strays=strays), cost


def _assess(partition: Partition, centers: Floats) -> tuple[Tally, float]:
    return partition.assign(centers), float(partition.cost(centers).within_ss.sum())


def _absorbed(stream: Stream, batch: Rows, tally: Tally, cost: float, n_rows: int) -> Stream:
    centers, masses = batch.objective.pooled(stream.centers, stream.masses, tally)
    return Stream(centers, masses, stream.cost + cost, stream.unreviewed + n_rows)


def _mass_of(tally: Tally) -> float:
    return float(tally.masses().max(axis=1).sum())


def surprises(stream: Stream, mass: float, cost: float) -> bool:
    past = stream.weights.sum()
    return bool(past > 0 and cost / _SURPRISE > stream.cost / past * mass)


def _like(batch: Rows, values: Floats, weights: Floats) -> Rows:
    """Other rows under the batch's objective. Centers with their weights stand for the rows so far."""
    return batch.objective.over(DenseRows(values, weights, blanks=False, threads=batch.threads))


def _regrouped_centers(stream: Stream, batch: Rows, rng: np.random.Generator) -> Floats:
    """The search starts from the present centers, so those that it has no cause to move keep their numbers."""
    k = len(stream.centers)
    new = sample_of(batch, k, search_size(batch, k, 1.0), rng).summary(k, rng)
    both = _like(batch, np.vstack([stream.centers, new.values]), np.concatenate([stream.weights, new.weights]))
    return fit(both, Settings(k, init=lambda: stream.centers, seed=int(rng.integers(2**31)))).centers


def is_due(stream: Stream, patience: int) -> bool:
    """Unless a center is empty, a review waits for at least `patience` rows."""
    patient = stream.unreviewed < patience and stream.weights.all()
    return stream.unreviewed >= _ROWS_BETWEEN_REVIEWS * len(stream.centers) and not patient


def reviewed(stream: Stream, batch: Rows, starving: float, rng: np.random.Generator) -> Stream:
    """Move starving centers to rows drawn by distance. One stays if it saves more than an average cluster costs."""
    stream, weights = replace(stream, unreviewed=0), stream.weights
    bar = starving * weights.max()
    starved = np.flatnonzero(weights <= bar)
    if not 0 < len(starved) < len(weights):
        return stream
    gaps = _like(batch, stream.centers[starved], weights[starved]).squared_distances(stream.centers)
    savings = weights[starved] * np.partition(gaps, 1, axis=1)[:, 1]
    idle = starved[savings <= stream.cost / len(weights)][: batch.n_rows // 2]
    if not len(idle):
        return stream
    drawn = batch.sample(len(idle), stream.centers, _by_distance, rng).values
    idle, centers, masses = idle[: len(drawn)], stream.centers.copy(), stream.masses.copy()
    centers[idle] = np.where(np.isnan(drawn), centers[idle], drawn)
    masses[idle] = bar  # With less, it would be moved again before it had a chance.
    return replace(stream, centers=centers, masses=masses)


def _by_distance(labels: Labels, squared_distances: Floats) -> Floats:
    """The squares themselves would favor lone outliers, at which a center starves again."""
    return np.sqrt(squared_distances)
