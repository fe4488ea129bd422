"""Rows on plain NumPy."""

import numpy as np
from numpy.typing import ArrayLike

from kentron.arrays import Floats, Labels
from kentron.errors import InputError


class Rows:
    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights
        self.n_rows, self.n_columns = values.shape

    def squared_distances(self, centers: Floats) -> Floats:
        """Each row's squared distance to each center, over the columns that the row has."""
        return np.stack([np.nansum((self.values - center) ** 2, axis=1) for center in centers], axis=1)

    def nearest(self, centers: Floats) -> Labels:
        return self.squared_distances(centers).argmin(axis=1).astype(np.int32)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        """Each row's squared distance to the center that its label names."""
        return np.nansum((self.values - centers[labels]) ** 2, axis=1)


def as_rows(values: ArrayLike, weights: ArrayLike | None = None, *, missing: str = "error") -> Rows:
    array = np.asarray(values, dtype=np.float64)
    if np.isinf(array).any() or (missing == "error" and np.isnan(array).any()):
        raise InputError("The rows hold NaN or infinity.")
    return Rows(array, np.ones(len(array)) if weights is None else np.asarray(weights, dtype=np.float64))
