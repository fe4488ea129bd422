"""Rows that rest on other rows, and pass on to them whatever they do not change."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.rows.protocol import Importance, Rows
from kentron.rows.spread import Spread
from kentron.rows.taken import Taken


class WrappingRows(Rows):
    def __init__(self, inner: Rows) -> None:
        self.inner, self.in_memory, self.on_gpu = inner, inner.in_memory, inner.on_gpu
        self.n_rows, self.n_columns, self.threads = inner.n_rows, inner.n_columns, inner.threads

    @property
    def plain(self) -> Rows:
        return self.inner.plain

    @property
    def spread(self) -> Spread:
        return self.inner.spread

    def as_centers(self, centers: Floats) -> Floats:
        return self.inner.as_centers(centers)

    def nearest(self, centers: Floats) -> Labels:
        return self.inner.nearest(centers)

    def cost_at(self, centers: Floats) -> float:
        return self.inner.cost_at(centers)

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        return self.inner.distance_table(centers, dtype, squared)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        return self.inner.distances_to_own(centers, labels)

    def spaced(self, count: int) -> Taken:
        return self.inner.spaced(count)

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> Taken:
        return self.inner.sample(count, centers, importance, rng)
