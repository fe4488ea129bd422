"""What an assignment leaves for the move: each cluster's mean and row count."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.source import source_of
from kentron.engine.sums import ONE_PART, Ledger, Sums, enter_changes, has_column_masses, take_means
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.layout import OCTET, in_octets, padded
from kentron.errors import InputError
from kentron.rows.taken import Taken

SAME_DIRECTION = 2.0**-44
"""Unit vectors this close differ only by the rounding of their lengths."""


@dataclass(frozen=True)
class Tally:
    means: Floats  # An empty cluster has its center here.
    counts: Counts  # Rows of positive weight.
    shift: float  # The sum of the squared distances from the centers to the means.
    changed: int  # Rows that changed cluster.
    sums: Sums
    spherical: bool = False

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
        """The centers are in octets. Sums that huge rows have left are cleared, for `add_up` to make afresh."""
        k = len(centers)
        means, counts, shifts = np.empty_like(centers), np.empty(k, np.int64), np.empty(k)

        def task(low: int, high: int) -> bool:
            return take_means(sums, centers, means, counts, shifts, low, high)

        worn = any(over_ranges(task, k, 2 * sums.values.size, threads))
        if worn and add_up:
            for array in sums:
                array.fill(0)
            add_up()
            return cls.of(sums, centers, n_columns, changed, threads)
        shift = float(shifts.sum())
        if not math.isfinite(shift) and not np.isfinite(means).all():  # Kernels must never be given such centers.
            raise InputError("The weighted sum of a cluster's rows overflows. Divide the weights or the data down.")
        return cls(means[:, :n_columns], counts, shift, changed, sums)

    def masses(self) -> Floats:
        """How much each mean counts: a column of weights, or with blanks a weight for each cell.

        On the sphere it is the length of the sum of the rows, so that mean x mass is that sum all the same.
        """
        if not self.spherical and not self.sums.masses.size:
            return self.counts[:, np.newaxis].astype(np.float64)
        pairs = self.sums.values if self.spherical else self.sums.masses
        totals = pairs.sum(axis=0).reshape(len(self.counts), -1, 2, OCTET).sum(axis=2).reshape(len(self.counts), -1)
        if self.spherical:
            totals = np.sqrt((totals * totals).sum(axis=1, keepdims=True))
        width = self.means.shape[1] if has_column_masses(self.sums) else 1
        return np.maximum(totals[:, :width], 0.0) * (self.counts > 0)[:, np.newaxis]

    def on_sphere(self, centers: Floats) -> "Tally":
        """The tally with means of unit length. A center stays where its rows cancel out, or only rounding moves it."""
        means = unit_rows(self.means, centers)
        steps = means - centers
        shifts = np.einsum("ij,ij->i", steps, steps)
        still = shifts <= SAME_DIRECTION**2
        means[still], shifts[still] = centers[still], 0
        return replace(self, means=means, shift=float(shifts.sum()), spherical=True)

    def with_rows_moved(self, rows: Taken, targets: Labels, centers: Floats) -> "Tally":
        """The tally if these rows were in the target clusters."""
        count, n_columns = rows.values.shape
        labels = np.zeros((2, padded(count, 16)), np.int32)
        assert rows.labels is not None
        labels[:, :count] = rows.labels, targets
        sums = deepcopy(self.sums)
        source = source_of(rows.values, blanks=has_column_masses(sums))
        ledger = Ledger(sums, np.array(rows.weights), ONE_PART)
        enter_changes(source, ledger, labels[0], labels[1], range(count), range(len(centers)))
        moved = Tally.of(sums, in_octets(centers), n_columns, self.changed, 1)
        return moved.on_sphere(centers) if self.spherical else moved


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
