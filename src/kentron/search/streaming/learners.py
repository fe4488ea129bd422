"""A stream at work on some rows: it learns from all of them or from drawn ones, and then labels them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.exact import NO_LABEL
from kentron.engine.once import once
from kentron.engine.sparse.center_table import CenterTable
from kentron.rows.checks import check_centers
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Cost, Partition, Rows
from kentron.rows.storage.sparse import CANCELLED, SparseRows
from kentron.search.streaming.stream import Rules, Stream, Without, is_due, learn, reviewed, surprises

# `python -m benchmarks.mini_batch` shows the effect of these.
_FEWEST_COLUMNS = 256
_BATCHES_BETWEEN_REVIEWS = 100  # A review passes over all cells of the centers, once for each that starves.
_ROUGH = 2.0**-30  # Of its rows' squared lengths. A batch that costs more is measured well enough to learn from.
_OPPOSED = 2.0**-10  # Under cosine, a sum this much shorter than its parts is left to the general step.

BatchOf = Callable[[Counts], Rows]
"""Gives the rows of these numbers, each with a weight of 1."""


def learner_for(stream: Stream, rows: Rows) -> "Learner":
    if isinstance(rows.plain, SparseRows) and rows.n_columns >= _FEWEST_COLUMNS:
        return _SparseLearner(stream, rows, rows.plain)
    return Learner(stream, rows)


class Learner:
    def __init__(self, stream: Stream, rows: Rows) -> None:
        self._stream, self._rows = stream, rows

    def stream(self) -> Stream:
        return self._stream

    def learn(self, rules: Rules, rng: np.random.Generator, without: Without | None) -> None:
        self._stream, _ = learn(self.stream(), self._rows, self._partition, rules, rng, without)

    def learn_drawn(self, numbers: Counts, batch_of: BatchOf, rules: Rules, rng: np.random.Generator) -> float:
        """Returns those rows' cost before the step."""
        stream, batch = self.stream(), batch_of(numbers)
        self._stream, cost = learn(stream, batch, batch.partition(len(stream.centers), batch.threads), rules, rng)
        return cost

    def assign(self) -> Cost:
        """Give all rows to the present centers."""
        self._partition.assign(self._stream.centers)
        return self._partition.cost(self._stream.centers)

    def labels(self) -> Labels:
        """Of the last `assign`."""
        return self._partition.labels()

    @once
    def _partition(self) -> Partition:
        """Labelling the rows is cheap for the partition that learned from them."""
        return self._rows.partition(len(self._stream.centers), self._rows.threads)


class _SparseLearner(Learner):
    """The usual step costs a batch's stored cells, and no pass over all cells of the centers. Others are declined."""

    _is_table_ahead: bool  # Of the centers in `_stream`.

    def __init__(self, stream: Stream, rows: Rows, plain: SparseRows) -> None:
        super().__init__(stream, rows)
        self._plain = plain
        check_centers(stream.centers, rows.n_columns)
        self._load()

    def stream(self) -> Stream:
        if self._is_table_ahead:
            centers, self._is_table_ahead = self._table.centers(), False
            self._stream = replace(self._stream, centers=self._rows.objective.as_centers(centers))
            if self._stream.centers is not centers:
                self._load()
        return self._stream

    def learn(self, rules: Rules, rng: np.random.Generator, without: Without | None) -> None:
        if self._step(np.arange(self._rows.n_rows), self._plain.weights, rules) is None:
            super().learn(rules, rng, without)
            self._load()
        else:
            self._review(self._rows.n_rows, lambda: self._rows, rules, rng)

    def learn_drawn(self, numbers: Counts, batch_of: BatchOf, rules: Rules, rng: np.random.Generator) -> float:
        if (cost := self._step(numbers, np.ones(len(numbers)), rules)) is None:
            cost = super().learn_drawn(numbers, batch_of, rules, rng)
            self._load()
        else:
            self._review(len(numbers), lambda: batch_of(numbers), rules, rng)
        return cost

    def assign(self) -> Cost:
        k = len(self.stream().centers)
        self._labels, costs = self._labelled(np.arange(self._rows.n_rows), self._plain.weights)
        return Cost(np.bincount(self._labels, minlength=k), np.bincount(self._labels, costs, k).astype(np.float64))

    def labels(self) -> Labels:
        return self._labels

    def _load(self) -> None:
        self._table, self._is_table_ahead = CenterTable(self._stream.centers, self._rows.threads), False

    def _review(self, n_rows: int, batch: Callable[[], Rows], rules: Rules, rng: np.random.Generator) -> None:
        if rules.starving is not None and is_due(self._stream, _BATCHES_BETWEEN_REVIEWS * n_rows):
            self._stream = reviewed(self.stream(), batch(), rules.starving, rng)
            self._load()

    @np.errstate(over="ignore", under="ignore", invalid="ignore")
    def _labelled(self, numbers: Counts, weights: Floats, roughly: bool = False) -> tuple[Labels, Floats]:
        """The rows' exact labels and weighted costs. Roughly, only the costs' sum has to be right."""
        labels, distances, squares = self._table.label(self._plain.matrix, numbers)
        is_doubtful = labels == NO_LABEL
        if not (roughly and (weights * distances).sum() > _ROUGH * (weights * squares).sum()):
            is_doubtful |= distances < CANCELLED * squares
        if len(doubtful := np.flatnonzero(is_doubtful)):
            rows, centers = self._plain.subset(numbers[doubtful], None), self.stream().centers
            labels[doubtful] = rows.nearest(centers)
            distances[doubtful] = rows.distances_to_own(centers, labels[doubtful])
        return labels, self._rows.objective.cost(np.where(weights > 0, distances, 0.0) * weights)

    def _step(self, numbers: Counts, weights: Floats, rules: Rules) -> float | None:
        """The rows' cost before they are taken in, or None if the step is declined."""
        past, is_spherical = self._stream.weights, Trait.COSINE in self._rows.traits
        labels, costs = self._labelled(numbers, weights, roughly=True)
        cost, masses = float(costs.sum()), past + np.bincount(labels, weights, len(past))
        # Under cosine a mass is the length of a sum, which grows at least by the rows' parts along their centers.
        added = np.bincount(labels, weights - costs if is_spherical else weights, len(past))
        is_sound = np.isfinite(cost + masses.sum()) and (past + added >= _OPPOSED * masses).all()
        if not is_sound or (rules.regroup and surprises(self._stream, added.sum(), cost)):
            return None
        divisors = np.where(masses > 0, masses, 1.0)
        self._table.scale(np.where(masses > 0, past / divisors, 1.0))
        self._table.add(self._plain.matrix, numbers, labels, weights / divisors[labels])
        if is_spherical:
            lengths = np.where(masses > past, np.sqrt(self._table.squares), 1.0)
            self._table.scale(1 / lengths)
            masses *= lengths
        total, unreviewed = self._stream.cost + cost, self._stream.unreviewed + len(numbers)
        self._is_table_ahead = True
        self._stream = replace(self._stream, masses=masses[:, np.newaxis], cost=total, unreviewed=unreviewed)
        return cost
