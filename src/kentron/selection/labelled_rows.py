"""Rows in groups, with the sums that every judgement of them starts from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows import as_rows


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Complete rows and their labels. A group may be empty."""

    values: Floats
    labels: Counts
    k: int

    @classmethod
    def around(cls, values: Floats, centers: Floats) -> Self:
        """Each row goes to its nearest center."""
        return cls(values, as_rows(values).nearest(centers).astype(np.int64), len(centers))

    @cached_property
    def sizes(self) -> Counts:
        return np.bincount(self.labels, minlength=self.k)

    @cached_property
    def members(self) -> list[Counts]:
        return members_of(self.labels, self.k)

    @cached_property
    def means(self) -> Floats:
        sums = np.column_stack([np.bincount(self.labels, column, self.k) for column in self.values.T])
        return sums / np.maximum(self.sizes, 1)[:, None]

    @cached_property
    def residuals(self) -> Floats:
        return self.values - self.means[self.labels]

    @cached_property
    def squared_residuals(self) -> Floats:
        return np.einsum("ij,ij->i", self.residuals, self.residuals)

    def only(self, kept: np.ndarray) -> "LabelledRows":
        """The groups that a mask keeps, numbered afresh."""
        if kept.all():
            return self
        rows = kept[self.labels]
        return LabelledRows(self.values[rows], (kept.cumsum() - 1)[self.labels[rows]], int(kept.sum()))


def members_of(labels: Labels | Counts, k: int) -> list[Counts]:
    """The places of each group's rows, in order."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    return np.split(order, np.bincount(labels, minlength=k).cumsum()[:-1])


def squared_gaps(centers: Floats) -> Floats:
    """The squared distance between each two centers."""
    return as_rows(centers).squared_distances(centers)


def joint_counts(first: Labels | Counts, second: Labels | Counts) -> Counts:
    """How many rows have each pair of labels."""
    height, width = int(first.max()) + 1, int(second.max()) + 1
    return np.bincount(first.astype(np.int64) * width + second, minlength=height * width).reshape(height, width)
