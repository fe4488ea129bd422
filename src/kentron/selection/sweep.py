"""The fits for k = 1, 2, ..., and their cost on all rows."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.engine.threads import in_turns
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.search import Fit, Progress, Settings, fit
from kentron.search.sample import coreset
from kentron.selection.samples import SAMPLE_ROWS, dense, distinct_places, rows_like, weights_of

FULL_EFFORT_UP_TO = 15  # Trades the time of `benchmarks.choosing_k time` against the record of `public`.
ROUGH_ITERATIONS = 20
SMALLEST_COST, LARGEST_COST = 1e-250, 1e280


@dataclass(frozen=True, eq=False)
class SweptFit:
    """One k of the curve. The sizes and the cost are those of all rows, by their weight."""

    centers: Floats
    sizes: Counts | Floats
    wcss: float


class Sweep:
    """A curve that can be extended. Large tables are fitted on a weighted sample."""

    def __init__(self, rows: Rows, seed: int) -> None:
        self._all, self._seed = rows, seed
        self.threads = self._all.threads
        whole = fit(self._all, Settings(1, algorithm="lloyd", starts=1))
        if not whole.wcss < LARGEST_COST:
            raise InputError("The values are too large to square. Divide them by a constant.")
        self._all_weights = weights_of(rows)
        drawn = coreset(dense(rows), SAMPLE_ROWS, np.random.default_rng(seed))
        values, self._weights = drawn.values, drawn.weights if rows.n_rows > SAMPLE_ROWS else self._all_weights
        self._fitted = rows_like(rows, values, self._weights)  # Threads take whole fits.
        self.distinct_rows = len(distinct_places(values if self._weights is None else values[self._weights > 0]))
        if self.distinct_rows < 2:
            raise InputError("All the rows are the same, so there are no groups to count. Give rows that differ.")
        if whole.wcss < SMALLEST_COST:
            raise InputError("The values are too small to square. Multiply them by a constant.")
        self._fits = [whole]
        self._unmerged: dict[int, Fit] = {}
        sizes = whole.sizes if self._all_weights is None else self._all_weights.sum(keepdims=True)
        self.points = [SweptFit(whole.centers, sizes, whole.wcss)]

    def extend(self, k_max: int, progress: Progress) -> None:
        """Add the points up to `k_max`. An earlier point is replaced if a later one leads to a better fit."""
        before = list(self._fits)
        for each in in_turns(self._fit, range(len(before) + 1, k_max + 1), self.threads):
            self._fits.append(each)
            progress("Trying each k", len(self._fits), k_max)
        for place in range(k_max - 2, 0, -1):
            self._fits[place] = self._better_by_merging(self._fits[place], self._fits[place + 1])
        kept = next((place for place, old in enumerate(before) if old is not self._fits[place]), len(before))
        del self.points[kept:]
        for each in self._fits[kept:]:
            self.points.append(self._no_worse(self._point(each.centers)))

    def _fit(self, k: int) -> Fit:
        """Each k is fitted once, whether `extend` or `probe` asks first."""
        if k not in self._unmerged:
            settings = Settings(k, seed=self._seed, effort=min(1, (FULL_EFFORT_UP_TO / k) ** 2))
            self._unmerged[k] = fit(self._fitted, settings)
        return self._unmerged[k]

    def probe(self, k: int) -> Floats:
        """The centers that `extend` would start from at this k."""
        return self._fit(k).centers

    def rough_centers(self, k: int) -> Floats:
        """One quick start: enough to see whether a far larger k finds more groups."""
        return fit(
            self._fitted, Settings(k, seed=self._seed, algorithm="lloyd", starts=1, max_iter=ROUGH_ITERATIONS)
        ).centers

    def _better_by_merging(self, own: Fit, larger: Fit) -> Fit:
        """Joining the cheapest two groups of the next k often mends a fit that missed a group."""
        sizes = np.maximum(np.bincount(larger.labels, self._weights, len(larger.centers)), 1e-12)
        gaps = rows_like(self._all, larger.centers).squared_distances(larger.centers)
        rises = gaps * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        np.fill_diagonal(rises, np.inf)
        pair = list(divmod(int(rises.argmin()), len(sizes)))
        if larger.wcss + rises.min() / 2 >= own.wcss:
            return own
        joined = np.average(larger.centers[pair], axis=0, weights=sizes[pair])
        start = np.vstack([np.delete(larger.centers, pair, axis=0), joined])
        merged = fit(self._fitted, Settings(len(start), init=start))
        return merged if merged.wcss < own.wcss else own

    def _no_worse(self, point: SweptFit) -> SweptFit:
        """The curve never rises: a further center on the farthest row can only lower the last cost."""
        last = self.points[-1]
        if point.wcss <= last.wcss:
            return point
        labels = self._all.nearest(last.centers)
        costs = self._all.distances_to_own(last.centers, labels)
        farthest = (costs if self._all_weights is None else costs * self._all_weights).argmax()
        row = dense(self._all).take([farthest]).values[0]
        return self._point(np.vstack([last.centers, np.where(np.isnan(row), last.centers[labels[farthest]], row)]))

    def _point(self, centers: Floats) -> SweptFit:
        (labels, cost), weights = dense(self._all).labelled(centers), self._all_weights
        sizes = cost.sizes if weights is None else np.bincount(labels, weights, len(centers))
        return SweptFit(centers, sizes, self._all.objective.cost(float(cost.within_ss.sum())))
