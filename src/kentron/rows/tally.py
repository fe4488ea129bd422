"""What an assignment leaves for the move: each cluster's mean and row count."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.source import source_of
from kentron.engine.sums import ONE_PART, Accumulator, Sums, enter_changes, has_column_masses, take_means
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.layout import LANES, pad_columns, padded
from kentron.errors import InputError
from kentron.rows.sampling import WeightedRows

SAME_DIRECTION = 2.0**-44
"""Unit vectors this close differ only by the rounding of their lengths."""
SUM_OVERFLOWS = "The weighted sum of a cluster's rows overflows. Divide the weights or the data down."
_CACHED_CELLS = 2**15


class ClusterSums(Protocol):
    """What a tally's means were taken from, wherever that lies."""

    def masses(self, tally: "Tally") -> Floats: ...

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> "Tally": ...


@dataclass(frozen=True)
class Tally:
    means: Floats  # An empty cluster has its center here.
    counts: Counts  # Rows of positive weight.
    shift: float  # The sum of the squared distances from the centers to the means.
    changed: int  # Rows that changed cluster.
    sums: ClusterSums
    spherical: bool = False

    def __post_init__(self) -> None:
        if not math.isfinite(self.shift) and not np.isfinite(self.means).all():  # No kernel may get such centers.
            raise InputError(SUM_OVERFLOWS)

    @classmethod
    def of(
        cls,
        sums: Sums,
        centers: Floats,
        n_columns: int,
        changed: int,
        threads: int,
        add_up: Callable[[], None] | None = None,
    ) -> "Tally":
        """The centers are padded. Sums that huge rows have left are cleared, for `add_up` to make afresh."""
        k = len(centers)
        means, counts, shifts = np.empty_like(centers), np.empty(k, np.int64), np.empty(k)

        def task(low: int, high: int) -> bool:
            return take_means(sums, centers, means, counts, shifts, low, high)

        worn = any(over_ranges(task, k, 4 * sums.values.size, threads))
        if worn and add_up:
            for array in sums:
                array.fill(0)
            add_up()
            return cls.of(sums, centers, n_columns, changed, threads)
        return cls(means[:, :n_columns], counts, float(shifts.sum()), changed, _HostSums(sums))

    def masses(self) -> Floats:
        """How much each mean counts: a column of weights, or with blanks a weight for each cell.

        On the sphere it is the length of the sum of the rows, so that mean x mass is that sum all the same.
        """
        return self.sums.masses(self)

    def on_sphere(self, centers: Floats, threads: int = 1) -> "Tally":
        """The tally with means of unit length. A center stays where its rows cancel out, or only rounding moves it."""
        means, shifts = np.empty(centers.shape), np.empty(len(centers))
        step = max(1, _CACHED_CELLS // centers.shape[1])

        def task(low: int, high: int) -> None:
            for part in (slice(first, first + step) for first in range(low, high, step)):
                units = unit_rows(self.means[part], centers[part])
                steps = units - centers[part]
                squares = np.einsum("ij,ij->i", steps, steps)
                still = squares <= SAME_DIRECTION**2
                units[still], squares[still] = centers[part][still], 0
                means[part], shifts[part] = units, squares

        over_ranges(task, len(centers), 4 * centers.size, threads, step)
        return replace(self, means=means, shift=float(shifts.sum()), spherical=True)

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> "Tally":
        """The tally if these rows were in the target clusters."""
        moved = replace(self.sums.with_rows_moved(rows, targets, centers), changed=self.changed)
        return moved.on_sphere(centers) if self.spherical else moved


@dataclass(frozen=True)
class _HostSums:
    sums: Sums

    def masses(self, tally: Tally) -> Floats:
        if not tally.spherical and not self.sums.masses.size:
            return tally.counts[:, np.newaxis].astype(np.float64)
        pairs, k = self.sums.values if tally.spherical else self.sums.masses, len(tally.counts)
        totals = pairs.sum(axis=0).reshape(k, -1, 2, LANES).sum(axis=2).reshape(k, -1)
        if tally.spherical:
            totals = np.sqrt((totals * totals).sum(axis=1, keepdims=True))
        width = tally.means.shape[1] if has_column_masses(self.sums) else 1
        return np.maximum(totals[:, :width], 0.0) * (tally.counts > 0)[:, np.newaxis]

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> Tally:
        count, n_columns = rows.values.shape
        labels = np.zeros((2, padded(count, 16)), np.int32)
        assert rows.labels is not None
        labels[:, :count] = rows.labels, targets
        sums = deepcopy(self.sums)
        source = source_of(rows.values, blanks=has_column_masses(sums))
        accumulator = Accumulator(sums, np.array(rows.weights), ONE_PART)
        enter_changes(source, accumulator, labels[0], labels[1], range(count), range(len(centers)))
        return Tally.of(sums, pad_columns(centers), n_columns, count, 1)


def unit_rows(values: Floats, fallback: Floats) -> Floats:
    """The rows at unit length, with those of `fallback` for rows of zeros."""
    lengths = lengths_of(values, np.einsum("ij,ij->i", values, values))
    result = values / np.where(lengths > 0, lengths, 1.0)[:, np.newaxis]
    result[lengths == 0] = fallback[lengths == 0]
    return result


def lengths_of(values: NDArray[Any], squares: Floats) -> Floats:
    """The rows' lengths from their sums of squares, measured again where those left float64's range."""
    lengths, extreme = np.sqrt(squares), ~((squares > 2.0**-900) & (squares < np.inf))
    if extreme.any():
        lengths[extreme] = np.hypot.reduce(np.abs(values[extreme], dtype=np.float64), axis=1)
    return lengths
