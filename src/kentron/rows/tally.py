"""What an assignment leaves for the move: each cluster's mean and row count."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.sums import Sums, lengths_of_sums, masses_of, means_of, with_moves
from kentron.engine.vectors.layout import pad_columns
from kentron.errors import InputError
from kentron.rows.sampling import WeightedRows

SUM_OVERFLOWS = "The weighted sum of a cluster's rows overflows. Divide the weights or the data down."


class ClusterSums(Protocol):
    """What a tally's means were taken from, wherever that lies."""

    def masses(self, tally: "Tally") -> Floats: ...

    def lengths(self, tally: "Tally") -> Floats:
        """A column with the length of each cluster's weighted sum of rows."""

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> "Tally": ...


@dataclass(frozen=True)
class Tally:
    means: Floats  # An empty cluster has its center here.
    counts: Counts  # Rows of positive weight.
    shift: float  # The sum of the squared distances from the centers to the means.
    changed: int  # Rows that changed cluster.
    sums: ClusterSums

    def __post_init__(self) -> None:
        if not math.isfinite(self.shift) and not np.isfinite(self.means).all():  # No kernel may get such centers.
            raise InputError(SUM_OVERFLOWS)

    def masses(self) -> Floats:
        """How much each mean counts, so that mean x mass is the sum: a column, or with blanks a weight a cell."""
        return self.sums.masses(self)

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> "Tally":
        """The tally if these rows were in the target clusters."""
        return replace(self.sums.with_rows_moved(rows, targets, centers), changed=self.changed)


def tally_of(
    sums: Sums, centers: Floats, n_columns: int, changed: int, threads: int, add_up: Callable[[], None] | None = None
) -> Tally:
    """The centers are padded. `add_up` enters all rows again, if the sums need that."""
    means, counts, shift = means_of(sums, centers, threads, add_up)
    return Tally(means[:, :n_columns], counts, shift, changed, _HostSums(sums))


class _HostSums(NamedTuple):
    sums: Sums

    def masses(self, tally: Tally) -> Floats:
        return masses_of(self.sums, tally.counts, tally.means.shape[1])

    def lengths(self, tally: Tally) -> Floats:
        return lengths_of_sums(self.sums, tally.counts)

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> Tally:
        assert rows.labels is not None
        sums = with_moves(self.sums, rows.values, rows.weights, rows.labels, targets)
        return tally_of(sums, pad_columns(centers), centers.shape[1], len(targets), 1)
