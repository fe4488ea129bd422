"""Rows whose clusters must keep within size limits (Bradley, Bennett and Demiriz, 2000)."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.passes import Labeller, Summer
from kentron.errors import InputError
from kentron.rows.balancing import Limits, balanced
from kentron.rows.bids import Bids
from kentron.rows.cosine import CosinePartition, CosineRows
from kentron.rows.dense import DensePartition, DenseRows
from kentron.rows.flow import new_solver
from kentron.rows.protocol import Partition, Rows
from kentron.rows.spread import Spread
from kentron.rows.wrapping import WrappingRows


class LimitedRows(WrappingRows):
    """Dense rows, Euclidean or cosine. The limits count rows, whatever their weight, and bind only a partition."""

    searchable = False
    special = "size limits"

    def __init__(self, rows: Rows, size_min: int | None, size_max: int | None) -> None:
        for name, size in ("minimum", size_min), ("maximum", size_max):
            if size is not None and not (isinstance(size, Integral) and size >= 0):
                raise InputError(f"The {name} size must be a whole number of rows, 0 or more, not {size!r}.")
        if size_min is not None and size_max is not None and size_min > size_max:
            raise InputError(f"The minimum size, {size_min:,}, is above the maximum, {size_max:,}. Swap them.")
        super().__init__(rows)
        most = self.n_rows if size_max is None else int(size_max)
        self._limits = Limits(int(size_min or 0), max(min(most, self.n_rows), int(size_min or 0)))

    def check(self, k: int) -> None:
        """Refuse limits that k clusters cannot keep, and a missing solver."""
        n, least, most = self.n_rows, self._limits.least, self._limits.most
        if k * least > n:
            raise InputError(
                f"The minimum size needs {k:,} x {least:,} = {k * least:,} rows, but there are only {n:,}."
                f" Lower it to {n // k:,} or less" + (f", or k to {n // least:,} or less." if least <= n else ".")
            )
        if k * most < n:
            raise InputError(
                f"The maximum size leaves room for {k:,} x {most:,} = {k * most:,} rows, but there are {n:,}."
                f" Raise it to {-(-n // k):,} or more" + (f", or k to {-(-n // most):,} or more." if most else ".")
            )
        new_solver()

    def partition(self, k: int, threads: int) -> Partition:
        self.check(k)
        plain = self.inner.inner if isinstance(self.inner, CosineRows) else self.inner
        assert isinstance(plain, DenseRows)
        partition = LimitedPartition(plain, k, self._limits, threads)
        return partition if plain is self.inner else CosinePartition(partition)

    def in_range(self) -> tuple["LimitedRows", float]:
        rows, factor = self.inner.in_range()
        return LimitedRows(rows, self._limits.least, self._limits.most), factor

    @property
    def spread(self) -> Spread:
        return self.inner.spread

    def as_centers(self, centers: Floats) -> Floats:
        return self.inner.as_centers(centers)

    def cost_at(self, centers: Floats) -> float:
        return self.inner.cost_at(centers)

    def distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        return self.inner.distances(centers, dtype)

    def squared_distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        return self.inner.squared_distances(centers, dtype)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        return self.inner.distances_to_own(centers, labels)


class LimitedPartition(DensePartition):
    def __init__(self, rows: DenseRows, k: int, limits: Limits, threads: int) -> None:
        self._rows, self._threads = rows, threads
        self._labeller = labeller = _LimitedLabeller(rows, limits, threads)
        self._summer = Summer(rows.source, rows.weights, k, labeller.previous, labeller.labels, threads)


class _LimitedLabeller(Labeller):
    """Each assignment is the cheapest within the limits, and starts from the prices of the one before."""

    def __init__(self, rows: DenseRows, limits: Limits, threads: int) -> None:
        super().__init__(rows.source, rows.frame, threads)
        self._rows, self._limits = rows, limits
        self._prices: Floats | None = None

    def label(self, centers: Floats, then: Callable[[int, int], int] | None = None, step: int = 16) -> int:
        rows = self._rows
        self.previous[:] = self.labels
        bids, current = Bids(rows, centers[:, : rows.n_columns], self._threads), self.labels[: rows.n_rows]
        if self._prices is None:
            current[:], self._prices = balanced(bids, np.zeros(len(centers) + 1), self._limits)
        else:
            paid = bids.costs_in(current)
            if np.abs(self._prices).max() > paid.sum():  # Left from far centers, they would drown today's costs.
                self._prices.fill(0)
            labels, self._prices = balanced(bids, self._prices, self._limits)
            # Labels change only for a gain, so that the loop cannot go round among assignments of equal cost.
            if _gains(paid, bids.costs_in(labels)):
                current[:] = labels
        return then(0, rows.n_rows) if then else 0


def _gains(before: Floats, after: Floats) -> bool:
    """Whether the rows' costs fall in sum by more than rounding can explain."""
    differs = before != after
    before, after = before[differs], after[differs]
    return bool((before - after).sum() > 2.0**-48 * before.sum())
