"""The mean of all rows and their sum of squares about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats


@dataclass(frozen=True)
class Spread:
    mean: Floats
    total_ss: float
    variance: float  # The mean of the columns' variances, which `tol` is relative to.

    @classmethod
    def from_moments(cls, pivot: Floats, moments: Floats) -> "Spread":
        """From each column's sums of weight, weight x gap and weight x gap^2, with the gaps taken from `pivot`."""
        mass, sums, squares = moments
        mass = np.where(mass > 0, mass, 1.0)
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = sums / mass
            column_ss = np.maximum(squares - sums * offsets, 0.0)
            return cls(pivot + offsets, float(column_ss.sum()), float((column_ss / mass).sum()) / len(pivot))

    def factor_into_range(self, find_largest: Callable[[], float]) -> float:
        """The power of two that keeps costs within float64. The largest magnitude is asked for only in a doubt."""
        if 2.0**-600 < self.total_ss < 2.0**900:
            return 1.0
        largest = find_largest()
        if 2.0**-200 < largest < 2.0**400 or largest == 0:
            return 1.0
        return 2.0 ** min(400 - math.frexp(largest)[1], 1000)
