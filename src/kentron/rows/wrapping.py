"""What rows that wrap other rows pass straight on."""

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.rows.protocol import Importance, Rows
from kentron.rows.taken import Taken


class WrappingRows:
    def __init__(self, inner: Rows) -> None:
        self.inner = inner
        self.n_rows, self.n_columns, self.threads = inner.n_rows, inner.n_columns, inner.threads

    def nearest(self, centers: Floats) -> Labels:
        return self.inner.nearest(centers)

    def spaced(self, count: int) -> Taken:
        return self.inner.spaced(count)

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> Taken:
        return self.inner.sample(count, centers, importance, rng)
