"""Rows whose clusters must keep within size limits (Bradley, Bennett and Demiriz, 2000)."""

import math
from functools import partial
from numbers import Integral

import numpy as np

from kentron.arrays import Floats
from kentron.engine.passes import enter_moves, no_labels
from kentron.engine.sums import Accumulator
from kentron.errors import InputError
from kentron.rows.compatibility import Trait
from kentron.rows.objectives.many_clusters.assignment import balanced_by_paths
from kentron.rows.objectives.size_assignment import Bids, Limits, balanced, new_solver
from kentron.rows.protocol import ObjectiveRows, Partition, Rows
from kentron.rows.storage.dense import DensePartition, DenseRows

# `python -m benchmarks.size_limits` shows the effect of these.
_WORK_OF_STARTS = 25_000_000  # Rows x centers x starts.
_SMALL_GROUP = 32  # Rows, on average.
_FEW_CLUSTERS = 200


class LimitedRows(ObjectiveRows):
    """Dense rows under any objective. The limits count rows, whatever their weight, and bind only a partition."""

    def __init__(self, rows: Rows, size_min: int | None, size_max: int | None) -> None:
        for name, size in ("minimum", size_min), ("maximum", size_max):
            if size is not None and not (isinstance(size, Integral) and size >= 0):
                raise InputError(f"The {name} size must be a whole number of rows, 0 or more, not {size!r}.")
        if size_min is not None and size_max is not None and size_min > size_max:
            raise InputError(f"The minimum size, {size_min:,}, is above the maximum, {size_max:,}. Swap them.")
        super().__init__(rows.plain, rows.objective)
        assert isinstance(rows.plain, DenseRows)
        self.dense = rows.plain
        self.traits |= {Trait.SIZES}
        most = self.n_rows if size_max is None else int(size_max)
        self.limits = Limits(int(size_min or 0), max(min(most, self.n_rows), int(size_min or 0)))

    def check_k(self, k: int) -> None:
        """Refuse limits that k clusters cannot keep, and a missing solver."""
        super().check_k(k)
        n, least, most = self.n_rows, self.limits.least, self.limits.most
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

    def has_small_groups(self, k: int) -> bool:
        return self.n_rows <= _SMALL_GROUP * k

    def most_starts(self, k: int) -> int:
        """An assignment costs much more than finding the nearest centers. Small groups gain more by exchanges."""
        return 1 if self.has_small_groups(k) else max(2, _WORK_OF_STARTS // (self.n_rows * k))

    def partition(self, k: int, threads: int) -> Partition:
        self.check_k(k)
        partition = DensePartition(self.dense, k, _LimitedLabeller(self.dense, self.limits, threads), threads)
        return self.objective.partition(partition, threads)

    def in_range(self) -> tuple["LimitedRows", float]:
        rows, factor = super().in_range()
        return LimitedRows(rows, self.limits.least, self.limits.most), factor


class _LimitedLabeller:
    """Each assignment is the cheapest within the limits, and starts from the prices of the one before."""

    def __init__(self, rows: DenseRows, limits: Limits, threads: int) -> None:
        self._rows, self._limits, self._threads = rows, limits, threads
        self.labels, self._moved = no_labels(rows.n_rows), rows.n_rows
        self._prices: Floats | None = None

    def relabel(self, centers: Floats, accumulator: Accumulator) -> int:
        rows, before = self._rows, self.labels.copy()
        self._balance(centers[:, : rows.n_columns])
        self._moved = enter_moves(rows.source, accumulator, before, self.labels, self._moved, self._threads)
        return self._moved

    def _balance(self, centers: Floats) -> None:
        rows, current = self._rows, self.labels[: self._rows.n_rows]
        bids = Bids(rows, centers, self._threads)
        by_paths = partial(balanced_by_paths, rows, centers, self._threads, current)
        solve = by_paths if suits_paths(rows.n_rows, len(centers)) else partial(balanced, bids)
        if self._prices is None:
            current[:], self._prices = solve(np.zeros(len(centers) + 1), self._limits)
            return
        paid = bids.costs_in(current)
        if np.abs(self._prices).max() > paid.sum():  # Left from far centers, they would drown today's costs.
            self._prices.fill(0)
        labels, self._prices = solve(self._prices, self._limits)
        # Labels change only for a gain, so that the loop cannot go round among assignments of equal cost.
        if _gains(paid, bids.costs_in(labels)):
            current[:] = labels


def suits_paths(n_rows: int, k: int) -> bool:
    """The flow is the faster for large clusters, but its memory grows as the square of their number."""
    return k > max(_FEW_CLUSTERS, math.isqrt(n_rows)) or n_rows <= _SMALL_GROUP * k


def _gains(before: Floats, after: Floats) -> bool:
    """Whether the rows' costs fall in sum by more than rounding can explain."""
    differs = before != after
    before, after = before[differs], after[differs]
    return bool((before - after).sum() > 2.0**-48 * before.sum())
