"""Cosine distance. Between unit vectors, 1 - cos is half the squared distance, so any kind of rows can serve."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.measures import lengths_of
from kentron.engine.threads import over_ranges
from kentron.errors import InputError
from kentron.rows.compatibility import Trait
from kentron.rows.objectives.plain import Objective
from kentron.rows.protocol import Cost, ObjectiveRows, Partition, Rows, Spread
from kentron.rows.sampling import WeightedRows
from kentron.rows.tally import Tally

_SAME_DIRECTION = 2.0**-44  # Unit vectors this close differ only by the rounding of their lengths.
_CACHED_CELLS = 2**15  # Of the centers, normalized at a time. `python -m benchmarks.cosine` shows its effect.


class Cosine(Objective):
    """The plain rows have unit length. Both kinds of distance table hold 1 - cos, which is the cost."""

    traits = frozenset({Trait.COSINE})

    def prepared(self, plain: Any) -> Rows:
        return plain.directions()

    def over(self, plain: Rows) -> Rows:
        return ObjectiveRows(plain, self)

    def as_centers(self, centers: Floats) -> Floats:
        """Centers of unit length keep their bits, so that a fitted model predicts its own labels."""
        is_unit = np.abs(np.einsum("ij,ij->i", centers, centers) - 1) <= _SAME_DIRECTION
        if is_unit.all():
            return centers
        zero = ~centers.any(axis=1)
        if zero.any():
            raise InputError(
                f"Center {zero.argmax()} (counting from 0) is all zeros, so it has no direction for cosine distance."
            )
        return np.where(is_unit[:, np.newaxis], centers, _unit_rows(centers, centers))

    def cost(self, squares: Any) -> Any:
        return squares / 2

    def spread(self, plain: Spread) -> Spread:
        return Spread(plain.mean, plain.total_ss / (1 + float(np.sqrt((plain.mean**2).sum()))), plain.variance)

    def in_range(self, plain: Rows) -> tuple[Rows, float]:
        return plain, 1.0

    def partition(self, plain: Partition, threads: int) -> Partition:
        return CosinePartition(plain, threads)

    def distance_table(self, plain: Rows, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        table = plain.squared_distances(centers, dtype)
        table *= 0.5
        return table

    def searched_centers(self, means: Floats, seeds: Floats) -> Floats:
        return np.where(means.any(axis=1, keepdims=True), means, seeds)

    def searched_cost(self, mean_square: float) -> float:
        # For means of length r, the search lowers the mean of 1 - r^2, and cosine distance costs the mean of 1 - r.
        # That is at least 1 - sqrt(mean of r^2), so a fit that comes near this bound has nothing to gain.
        return mean_square / (1 + math.sqrt(max(1 - mean_square, 0)))

    def masses(self, means: Floats, weights: Floats) -> Floats:
        return weights * np.sqrt(np.einsum("ij,ij->i", means, means))

    def pooled(self, centers: Floats, masses: Floats, tally: Tally) -> tuple[Floats, Floats]:
        sums = centers * masses + tally.means * tally.masses()
        return _unit_rows(sums, centers), lengths_of(sums, (sums * sums).sum(axis=1))[:, np.newaxis]


COSINE = Cosine()


class CosinePartition:
    def __init__(self, directions: Partition, threads: int) -> None:
        self._directions, self._threads = directions, threads

    def assign(self, centers: Floats) -> Tally:
        return _on_sphere(self._directions.assign(centers), centers, self._threads)

    def labels(self) -> Labels:
        return self._directions.labels()

    def cost(self, centers: Floats) -> Cost:
        plain = self._directions.cost(centers)
        return Cost(plain.sizes, plain.within_ss / 2)

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        far = self._directions.farthest(centers, count)
        assert far.labels is not None
        # Twice the step that a center does not take, or equal rows would be passed to empty clusters for ever.
        off = np.linalg.norm(far.values - centers[far.labels], axis=1) > 2 * _SAME_DIRECTION
        return WeightedRows(far.values[off], far.weights[off], far.labels[off])


class _SumsOnSphere(NamedTuple):
    plain: Tally

    def masses(self, tally: Tally) -> Floats:
        return self.lengths(tally)  # A mean has unit length, so mean x mass is still the sum.

    def lengths(self, tally: Tally) -> Floats:
        return self.plain.sums.lengths(self.plain)

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> Tally:
        return _on_sphere(self.plain.with_rows_moved(rows, targets, centers), centers, 1)


def _on_sphere(plain: Tally, centers: Floats, threads: int) -> Tally:
    """The tally with means of unit length. A center stays where its rows cancel out, or only rounding moves it."""
    means, shifts = np.empty(centers.shape), np.empty(len(centers))
    step = max(1, _CACHED_CELLS // centers.shape[1])

    def task(low: int, high: int) -> None:
        for part in (slice(first, first + step) for first in range(low, high, step)):
            units = _unit_rows(plain.means[part], centers[part])
            steps = units - centers[part]
            squares = np.einsum("ij,ij->i", steps, steps)
            still = squares <= _SAME_DIRECTION**2
            units[still], squares[still] = centers[part][still], 0
            means[part], shifts[part] = units, squares

    over_ranges(task, len(centers), 4 * centers.size, threads, step)
    return Tally(means, plain.counts, float(shifts.sum()), plain.changed, _SumsOnSphere(plain))


def _unit_rows(values: Floats, fallback: Floats) -> Floats:
    """The rows at unit length, with those of `fallback` for rows of zeros."""
    lengths = lengths_of(values, np.einsum("ij,ij->i", values, values))
    result = values / np.where(lengths > 0, lengths, 1.0)[:, np.newaxis]
    result[lengths == 0] = fallback[lengths == 0]
    return result
