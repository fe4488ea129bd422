"""Where the Lloyd loop starts: seeds on the rows or on a sample of them, improved by the search that was asked for."""

from functools import cached_property

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.source import padded
from kentron.engine.sparse_moves import settle, without_offsets
from kentron.rows.cosine import CosineRows
from kentron.rows.dense import DenseRows
from kentron.rows.protocol import Rows
from kentron.rows.sparse import SparseRows
from kentron.rows.taken import Taken
from kentron.search.points import Points, points_of
from kentron.search.seeding import greedy_seeds
from kentron.search.sketch import sketch_of

_MOST_DENSE_CELLS = 2**21
_MOST_AXES = 128
_SETTLED = 0.01  # Hartigan passes end when one gains no more than this share of what all have.
_MOST_PASSES = 30


class Ground:
    """Rows in memory, of positive weight and without blanks, that seeding and the search work on."""

    def __init__(self, rows: Rows, taken: Taken) -> None:
        values, weights = taken.values, taken.weights
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if rows.special:
            values = np.where(np.isnan(values), rows.spread.mean, values)
        self.values, self.weights, self._special = values, weights, rows.special
        self.rows = DenseRows(values, np.array(weights), blanks=False, threads=1)

    @cached_property
    def points(self) -> Points:
        return points_of(self.values, self.weights, self.rows.frame)

    def means_of(self, labels: Labels, seeds: Floats) -> Floats:
        """The clusters' means. One that is empty, or zero and so without a direction, keeps its seed."""
        means = self.rows.means_of(labels, seeds)
        return np.where(means.any(axis=1, keepdims=True), means, seeds) if self._special else means

    def seeds(self, k: int, method: str, rng: np.random.Generator) -> Floats:
        return self.values[self._seed_rows(k, method, rng)]

    def placed(self, centers: Floats) -> Floats:
        """Centers in the columns that the search works on."""
        return centers

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """Centers to try beside those that the search finds."""
        return []

    def summary(self, k: int, rng: np.random.Generator) -> Taken:
        """Weighted rows, in the data's own columns, that stand for all in a search for k centers."""
        return Taken(self.values, self.weights)

    def _seed_rows(self, k: int, method: str, rng: np.random.Generator) -> Counts:
        if method == "k-means++":
            return greedy_seeds(self.points, k, rng)
        # Sorting by exponential clocks draws without replacement, in proportion to weight.
        distinct: dict[bytes, int] = {}
        for row in np.argsort(rng.exponential(size=len(self.weights)) / self.weights):
            distinct.setdefault((self.values[row] + 0.0).tobytes(), row)
            if len(distinct) == k:
                break
        return np.resize(list(distinct.values()), k)


class SketchGround(Ground):
    """For wide sparse rows: a dense sketch of a sample. What the search finds there is settled on all rows."""

    def __init__(self, rows: Rows, sparse: SparseRows, k: int, rng: np.random.Generator) -> None:
        self._all, self._sparse, self._spherical = rows, sparse, rows is not sparse
        mean, labels = sparse.spread.mean[np.newaxis], np.zeros(sparse.n_rows, np.int32)
        typical = sparse.spread.total_ss / sparse.weights.sum() or 1.0
        distances = np.minimum(sparse.distances_to_own(mean, labels), 1e30 * typical)
        size, width = max(8192, min(256 * k, 16_384), 16 * k), min(padded(k + k // 4 + 4, 8), _MOST_AXES)
        self._sample = sample = sparse.drawn(size, distances / typical + 1, rng)
        self._sketch = sketch_of(sample.as_scipy(slice(None)), sample.weights, width, rng)
        super().__init__(sparse, Taken(self._sketch.values, sample.weights))

    def seeds(self, k: int, method: str, rng: np.random.Generator) -> Floats:
        return self._sample.take(self._seed_rows(k, method, rng)).values

    def placed(self, centers: Floats) -> Floats:
        return self._sketch.of_centers(centers)

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """With more clusters than topics, the best cuts follow single columns, which the sketch blurs."""
        return [self.settled(starts[0], _SETTLED / 5, _MOST_PASSES)]

    def summary(self, k: int, rng: np.random.Generator) -> Taken:
        seeds = self._seed_rows(2 * k, "k-means++", rng)
        labels = self.rows.nearest(self.values[seeds])
        means = self._means(self._sample, labels, self._sample.take(seeds).values)
        return Taken(self._all.as_centers(means), np.bincount(labels, self.weights, 2 * k).astype(np.float64))

    def means_of(self, labels: Labels, seeds: Floats) -> Floats:
        """From the sample's labels and placed seeds. An empty cluster starts at the row nearest its seed."""
        stand_ins = DenseRows(seeds, None, blanks=False, threads=1).nearest(self.values)
        centers = self._means(self._sample, labels[: len(self.values)], self._sample.take(stand_ins).values)
        return self.settled(centers, _SETTLED, _MOST_PASSES)

    def settled(self, centers: Floats, tolerance: float = 0.0, most_passes: int = 1000) -> Floats:
        """The centers after Hartigan moves on all rows."""
        sparse, centers = self._sparse, self._all.as_centers(centers)
        labels = sparse.nearest(centers)
        matrix = sparse.matrix if self._spherical else without_offsets(sparse.matrix, sparse.weights)
        settle(matrix, sparse.weights, labels, len(centers), self._spherical, tolerance, most_passes)
        return self._means(sparse, labels, centers)

    def _means(self, rows: SparseRows, labels: Labels, fallback: Floats) -> Floats:
        means = rows.means_of(labels, fallback)
        return np.where(means.any(axis=1, keepdims=True), means, fallback) if self._spherical else means


def ground_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Ground:
    """All rows if there are at most `size`. Else a sample of that size which cannot miss a small far group.

    A row's odds rise with its squared distance from a rough set of centers, and with the rarity of its center.
    """
    plain = rows.directions if isinstance(rows, CosineRows) else rows
    if isinstance(plain, SparseRows) and _needs_sketch(plain, size):
        return SketchGround(rows, plain, k, rng)
    if rows.n_rows <= size:
        return Ground(rows, rows.spaced(size))
    spaced = rows.spaced(max(size // 4, 2 * k))
    rough = Ground(rows, Taken(spaced.values, np.ones(len(spaced.values))))
    centers = rough.seeds(min(k, 64), "k-means++", rng)
    labels = rough.rows.nearest(centers)
    typical = rough.rows.distances_to_own(centers, labels).mean() or rows.spread.variance * 1e-12 or 1.0
    rarity = len(labels) / len(centers) / np.maximum(np.bincount(labels, minlength=len(centers)), 1)

    def importance(labels: Labels, distances: Floats) -> Floats:
        return np.minimum(distances, 1e30 * typical) / typical + (1 + rarity / 2).take(labels)

    return Ground(rows, rows.sample(size, centers, importance, rng))


def _needs_sketch(rows: SparseRows, size: int) -> bool:
    """Whether a dense sample would be large, or too few rows for so many columns."""
    cells = min(size, rows.n_rows) * rows.n_columns
    return cells > _MOST_DENSE_CELLS or (rows.n_rows > size and rows.n_columns > _MOST_AXES)


def seeding_size(rows: Rows, k: int) -> int:
    return max(min(16_384, 2**21 // rows.n_columns), 16 * k)


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    rows, factor = rows.in_range()
    return ground_of(rows, k, seeding_size(rows, k), rng).seeds(k, method, rng) / factor
