"""Cosine distance. Between unit vectors, 1 - cos is half the squared distance, so any kind of rows can serve."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.errors import InputError
from kentron.rows.protocol import Cost, Partition, Spread, WrappingRows
from kentron.rows.sampling import WeightedRows
from kentron.rows.tally import SAME_DIRECTION, Tally, unit_rows


class CosineRows(WrappingRows):
    """The inner rows have unit length. Both kinds of distance table hold 1 - cos, which is the cost."""

    special = "cosine distance"
    spherical = True

    @property
    def spread(self) -> Spread:
        plain = self.inner.spread
        return Spread(plain.mean, plain.total_ss / (1 + float(np.sqrt((plain.mean**2).sum()))), plain.variance)

    def as_centers(self, centers: Floats) -> Floats:
        return as_directions(centers)

    def partition(self, k: int, threads: int) -> "CosinePartition":
        return CosinePartition(self.inner.partition(k, threads), threads)

    def cost_at(self, centers: Floats) -> float:
        return self.inner.cost_at(centers) / 2

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        table = self.inner.squared_distances(centers, dtype)
        table *= 0.5
        return table

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        return self.inner.distances_to_own(centers, labels) / 2

    def in_range(self) -> tuple["CosineRows", float]:
        return self, 1.0


class CosinePartition:
    def __init__(self, directions: Partition, threads: int) -> None:
        self._directions, self._threads = directions, threads

    def assign(self, centers: Floats) -> Tally:
        return self._directions.assign(centers).on_sphere(centers, self._threads)

    def labels(self) -> Labels:
        return self._directions.labels()

    def cost(self, centers: Floats) -> Cost:
        plain = self._directions.cost(centers)
        return Cost(plain.sizes, plain.within_ss / 2)

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        far = self._directions.farthest(centers, count)
        assert far.labels is not None
        # Twice the step that a center does not take, or equal rows would be passed to empty clusters for ever.
        off = np.linalg.norm(far.values - centers[far.labels], axis=1) > 2 * SAME_DIRECTION
        return WeightedRows(far.values[off], far.weights[off], far.labels[off])


def as_directions(centers: Floats) -> Floats:
    """Centers of unit length keep their bits, so that a fitted model predicts its own labels."""
    is_unit = np.abs(np.einsum("ij,ij->i", centers, centers) - 1) <= SAME_DIRECTION
    if is_unit.all():
        return centers
    zero = ~centers.any(axis=1)
    if zero.any():
        raise InputError(
            f"Center {zero.argmax()} (counting from 0) is all zeros, so it has no direction for cosine distance."
        )
    return np.where(is_unit[:, np.newaxis], centers, unit_rows(centers, centers))
