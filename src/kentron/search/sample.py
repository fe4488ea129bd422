"""The rows that seeding and the search work on: all of them, or a weighted sample. A sample never changes."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.vectors.layout import LANES, padded
from kentron.rows.compatibility import Trait
from kentron.rows.objectives.plain import Objective
from kentron.rows.protocol import Rows
from kentron.rows.sampling import WeightedRows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.seeding import seed_rows
from kentron.search.sketch import Sketch, sketch_of
from kentron.search.swaps import sparse_hartigan
from kentron.search.swaps.hartigan import Descent
from kentron.search.tiled_rows import Closing, Float32Copy

# `python -m benchmarks.quality` shows what these cost and gain.
ROWS_A_CENTER = 16  # No sample has fewer.
_SEEDING_ROWS, _SEEDING_CELLS = 16_384, 2**21
_FEWEST_SEARCH_ROWS, _MOST_SEARCH_ROWS, _SEARCH_CELLS = 8192, 65_536, 2**22
_SEARCH_BYTES = 20  # That the search's copies may take, for each row of a large table.
_HARTIGAN_CELLS, _HARTIGAN_CELLS_OF_BLOCKS = 50_000_000, 5_000_000
_ROUGH_CENTERS = 64
_LARGEST_ODDS = 1e30  # Of a far row, against a typical one.
_EFFORT_WITH_BLANKS = 1.25  # From `python -m benchmarks.blanks`.
# And `python -m benchmarks.sparse` these.
_MOST_DENSE_CELLS, _MOST_AXES = 2**21, 128
_SKETCH_ROWS_A_CENTER, _MOST_SKETCH_ROWS = 256, 16_384
_SETTLED = 0.01  # Hartigan passes end when one gains no more than this share of what all have.
_MOST_PASSES, _MOST_PASSES_TO_THE_END = 30, 1000
_OVERLOOKED = 0.02  # The share of the cost that the k dearest rows may hold, beyond what k average rows do.


@dataclass(frozen=True)
class Sample:
    objective: Objective
    rows: DenseRows  # Of positive weight, and without blanks.
    copy: Float32Copy

    def take(self, numbers: Counts) -> Floats:
        """Some rows in the data's own columns."""
        return self.rows.values[numbers]

    def placed(self, centers: Floats) -> Floats:
        """Centers in the columns that the search works on."""
        return centers

    def centers_of(self, labels: Labels, seeds: Floats) -> Floats:
        """From the search's labels and the placed seeds, in the data's own columns."""
        return self.objective.searched_centers(self.rows.means_of(labels, seeds), seeds)

    def claim(self, cost: float, centers: Floats) -> float:
        """What the search believes that its centers cost, from their cost on the copy; 0 where float32 cannot tell."""
        if not cost > self.copy.least_sharp:
            return 0.0
        scale, weights = self.copy.frame.scale, self.rows.weights
        return self.objective.searched_cost(cost / scale / scale / len(weights)) * float(weights.sum())

    def settled(self, centers: Floats, threads: int = 1) -> Floats:
        """The centers at which no single row gains by moving."""
        descent = Descent(self.copy, centers, threads)
        descent.settle(threads=threads)
        return self.centers_of(descent.clusters.own, centers)

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """Centers to try beside those that the search finds."""
        return []

    def sharpened(self, centers: Floats) -> Self | None:
        """A sample that float32 shows more sharply, if one can be made with these centers and not with seeds."""
        return None

    def summary(self, k: int, rng: np.random.Generator) -> WeightedRows:
        """Weighted rows, in the data's own columns, that stand for all in a search for k centers."""
        return WeightedRows(self.rows.values, self.rows.weights)

    def with_gaps_closed(self, seeds: Counts) -> Self:
        """The copy narrows each gap that would cost a cluster more than these rows, as centers, cost in all."""
        return self._closed(self.rows.cost_at(self.rows.values[seeds]))

    def _closed(self, cost: float) -> Self:
        values, weights = self.rows.values, self.rows.weights
        width = math.sqrt(2 * cost / float(weights.min()))
        if not (0 < width < math.inf and (closing := Closing.of(values, width))):
            return self
        closed = DenseRows(closing.applied_to(values), None, blanks=False, threads=1)
        return replace(self, copy=Float32Copy.of(closed.values, weights, closed.frame, closing))


@dataclass(frozen=True)
class _SampleWithBlanks(Sample):
    """A row's blanks are filled in where it serves as a center, and passed over where it is measured."""

    drawn: DenseRows

    def centers_of(self, labels: Labels, seeds: Floats) -> Floats:
        return self.drawn.means_of(labels, seeds)

    def sharpened(self, centers: Floats) -> Self | None:
        """Among far groups, the columns' means fill blanks so badly that seeds cost too much to show any gap."""
        values = np.where(np.isnan(self.drawn.values), centers[self.drawn.nearest(centers)], self.drawn.values)
        refilled = replace(self, rows=DenseRows(values, self.rows.weights, blanks=False, threads=1))
        closed = refilled._closed(self.drawn.cost_at(centers))
        return None if closed is refilled else closed

    def _closed(self, cost: float) -> Self:
        closed = super()._closed(cost)
        return self if closed is self else replace(closed, copy=closed.copy.with_blanks(np.isnan(self.drawn.values)))


@dataclass(frozen=True)
class _SketchedSample(Sample):
    """For wide sparse rows: a dense sketch of a sample. What the search finds there is settled on all rows."""

    whole: SparseRows
    drawn: SparseRows
    sketch: Sketch

    def take(self, numbers: Counts) -> Floats:
        return self.drawn.take(numbers).values

    def placed(self, centers: Floats) -> Floats:
        return self.sketch.of_centers(centers)

    def centers_of(self, labels: Labels, seeds: Floats) -> Floats:
        """An empty cluster starts at the row nearest its seed."""
        stand_ins = DenseRows(seeds, None, blanks=False, threads=1).nearest(self.rows.values)
        centers = self._means(self.drawn, labels[: self.rows.n_rows], self.drawn.take(stand_ins).values)
        return self._settled(centers, _SETTLED, _MOST_PASSES)

    def claim(self, cost: float, centers: Floats) -> float:
        """The sketch cannot tell the cost, and is blind to far rows off its axes. It is trusted if none is left."""
        whole, k, centers = self.whole, len(centers), self.objective.as_centers(centers)
        costs = whole.weighted(whole.distances_to_own(centers, whole.nearest(centers)))
        excess = np.partition(costs, -k)[-k:].sum() - k * costs.mean()
        return math.inf if super().claim(cost, centers) and excess <= _OVERLOOKED * costs.sum() else 0.0

    def settled(self, centers: Floats, threads: int = 1) -> Floats:
        """Moves of sparse rows are made one after another, on one thread."""
        return self._settled(centers, 0.0, _MOST_PASSES_TO_THE_END)

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """With more clusters than topics, the best cuts follow single columns, which the sketch blurs."""
        return [self._settled(starts[0], _SETTLED / 5, _MOST_PASSES)]

    def summary(self, k: int, rng: np.random.Generator) -> WeightedRows:
        seeds, _ = seed_rows(self.rows, self.copy, 2 * k, "k-means++", rng, 1)
        labels = self.rows.nearest(self.rows.values[seeds])
        means = self.objective.as_centers(self._means(self.drawn, labels, self.take(seeds)))
        return WeightedRows(means, np.bincount(labels, self.rows.weights, 2 * k).astype(np.float64))

    def _settled(self, centers: Floats, tolerance: float, most_passes: int) -> Floats:
        """The centers after Hartigan moves on all rows."""
        centers = self.objective.as_centers(centers)
        labels = self.whole.nearest(centers)
        sparse_hartigan.settle(self.whole, self.objective, labels, len(centers), tolerance, most_passes)
        return self._means(self.whole, labels, centers)

    def _means(self, rows: SparseRows, labels: Labels, fallback: Floats) -> Floats:
        return self.objective.searched_centers(rows.means_of(labels, fallback), fallback)


def sample_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Sample:
    plain, cells = rows.plain, min(size, rows.n_rows) * rows.n_columns
    too_wide = cells > _MOST_DENSE_CELLS or (rows.n_rows > size and rows.n_columns > _MOST_AXES)
    if isinstance(plain, SparseRows) and too_wide:
        return _sketched(plain, rows.objective, k, rng)
    drawn = drawn_rows(rows, k, size, rng)
    dense, copy = _dense_and_copy(rows, drawn)
    if Trait.BLANKS not in rows.traits:
        return Sample(rows.objective, dense, copy)
    values = drawn.values if drawn.weights.all() else drawn.values[drawn.weights > 0]
    with_blanks = DenseRows(values, dense.weights, blanks=True, threads=1)
    return _SampleWithBlanks(rows.objective, dense, copy.with_blanks(np.isnan(values)), with_blanks)


def drawn_rows(rows: Rows, k: int, size: int, rng: np.random.Generator) -> WeightedRows:
    """All rows if there are at most `size`. Else a sample of that size which cannot miss a small far group.

    A row's odds rise with its squared distance from a rough set of centers, and with the rarity of its center.
    """
    if rows.n_rows <= size:
        return rows.spaced(size)
    spaced = rows.spaced(max(size // 4, 2 * k)).values
    rough, copy = _dense_and_copy(rows, WeightedRows(spaced, np.ones(len(spaced))))
    centers = rough.values[seed_rows(rough, copy, min(k, _ROUGH_CENTERS), "k-means++", rng, rows.threads)[0]]
    labels = rough.nearest(centers)
    typical = rough.distances_to_own(centers, labels).mean() or rows.spread.variance * 1e-12 or 1.0
    rarity = len(labels) / len(centers) / np.maximum(np.bincount(labels, minlength=len(centers)), 1)

    def importance(labels: Labels, distances: Floats) -> Floats:
        return np.minimum(distances, _LARGEST_ODDS * typical) / typical + (1 + rarity / 2).take(labels)

    return rows.sample(size, centers, importance, rng)


def coreset(rows: Rows, size: int, rng: np.random.Generator) -> WeightedRows:
    """As `drawn_rows`, but with odds by the distance from the mean alone (Bachem, Lucic and Krause, 2018)."""
    if rows.n_rows <= size:
        return rows.spaced(size)
    spread = rows.plain.spread
    typical = spread.variance * rows.n_columns or 1.0
    return rows.sample(size, spread.mean[np.newaxis], lambda labels, squares: 1 + squares / typical, rng)


def _dense_and_copy(whole: Rows, drawn: WeightedRows) -> tuple[DenseRows, Float32Copy]:
    values, weights = drawn.values, drawn.weights
    if not weights.all():
        values, weights = values[weights > 0], weights[weights > 0]
    rows = DenseRows(whole.objective.searched_values(values, whole), np.array(weights), blanks=False, threads=1)
    return rows, Float32Copy.of(rows.values, weights, rows.frame)


def _sketched(whole: SparseRows, objective: Objective, k: int, rng: np.random.Generator) -> Sample:
    mean, labels = whole.spread.mean[np.newaxis], np.zeros(whole.n_rows, np.int32)
    typical = whole.spread.total_ss / whole.weights.sum() or 1.0
    distances = np.minimum(whole.distances_to_own(mean, labels), _LARGEST_ODDS * typical)
    size = max(_FEWEST_SEARCH_ROWS, min(_SKETCH_ROWS_A_CENTER * k, _MOST_SKETCH_ROWS), ROWS_A_CENTER * k)
    drawn, width = whole.drawn(size, distances / typical + 1, rng), min(padded(k + k // 4 + 4, LANES), _MOST_AXES)
    sketch = sketch_of(drawn.as_scipy(slice(None)), drawn.weights, width, rng)
    rows, copy = _dense_and_copy(whole, WeightedRows(sketch.values, drawn.weights))
    return _SketchedSample(objective, rows, copy, whole, drawn, sketch)


def seeding_size(rows: Rows, k: int) -> int:
    return max(min(_SEEDING_ROWS, _SEEDING_CELLS // rows.n_columns), ROWS_A_CENTER * k)


def effort_on(rows: Rows, effort: float) -> float:
    """Blanks make more groupings stable, so the search for the best takes longer."""
    return effort * _EFFORT_WITH_BLANKS if Trait.BLANKS in rows.traits else effort


def search_size(rows: Rows, k: int, effort: float) -> int:
    affordable = _SEARCH_BYTES * rows.n_rows // (16 * padded(rows.n_columns, LANES) + 100)
    size = min(max(_FEWEST_SEARCH_ROWS, min(affordable, _MOST_SEARCH_ROWS)), _SEARCH_CELLS // rows.n_columns)
    return int(max(size * max(effort_on(rows, effort), 1), ROWS_A_CENTER * k))


def hartigan_size(rows: Rows, k: int) -> int:
    cells = _HARTIGAN_CELLS_OF_BLOCKS if Trait.BLOCKS in rows.traits else _HARTIGAN_CELLS
    return max(seeding_size(rows, k), cells // (rows.n_columns + 8))
