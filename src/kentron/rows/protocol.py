"""What the search asks of rows, whatever their kind."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.rows.compatibility import Traits
from kentron.rows.objectives.plain import PLAIN, Objective
from kentron.rows.sampling import WeightedRows
from kentron.rows.tally import Tally


@dataclass(frozen=True)
class Spread:
    """The mean of all rows and their sum of squares about it."""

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


@dataclass(frozen=True)
class Cost:
    sizes: Counts
    within_ss: Floats


Importance = Callable[[Labels, Floats], Floats]
"""Maps rows' nearest centers and their squared distances to how much a sample needs each unit of their weight."""


class Partition(Protocol):
    """One run's assignment of the rows to clusters. It may remember whatever makes the next assignment cheap."""

    def assign(self, centers: Floats) -> Tally:
        """Give each row to its nearest center."""

    def labels(self) -> Labels:
        """The last assignment. The next one may write over it."""

    def cost(self, centers: Floats) -> Cost:
        """The cost of the last assignment, with the centers here."""

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        """Up to `count` rows of positive weight that are off their centers, the farthest first."""


class Rows(ABC):
    """Weighted rows under an objective. A storage is a subclass, and is plain k-means until `ObjectiveRows` wraps it.

    On a GPU, what there is one of for each row comes as the kind of array that the values came as.
    """

    n_rows: int
    n_columns: int
    threads: int
    objective: Objective = PLAIN
    traits: Traits = frozenset()

    @property
    def plain(self) -> "Rows":
        """The storage that these rest on, as plain k-means."""
        return self

    @property
    @abstractmethod
    def spread(self) -> Spread: ...

    def check_k(self, k: int) -> None:
        """Refuse a number of clusters that these rows cannot be split into."""
        if k > self.n_rows:
            raise InputError(
                f"{k} clusters need at least as many rows, but there are only {self.n_rows}"
                f" (n_samples={self.n_rows} should be >= n_clusters={k})."
            )

    def take_after(self, whole: "Rows") -> None:  # noqa: B027
        """These rows were drawn from `whole`, so what makes its passes fast may serve them too."""

    def most_starts(self, k: int) -> int:
        """How many starts a fit can afford, where its caller names no number."""
        return sys.maxsize

    @abstractmethod
    def partition(self, k: int, threads: int) -> Partition: ...

    @abstractmethod
    def nearest(self, centers: Floats) -> Labels: ...

    def labelled(self, centers: Floats, progress: Callable[[int, int], None] | None = None) -> tuple[Labels, Cost]:
        """One assignment and its cost. Where it can, a storage reports progress and keeps nothing else."""
        partition = self.partition(len(centers), self.threads)
        partition.assign(centers)
        cost = partition.cost(centers)
        return partition.labels(), cost

    @abstractmethod
    def cost_at(self, centers: Floats) -> float:
        """The cost with each row at its nearest center."""

    def distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        return self.distance_table(centers, dtype, squared=False)

    def squared_distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        return self.distance_table(centers, dtype, squared=True)

    @abstractmethod
    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        """From each row to each center."""

    @abstractmethod
    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        """Each row's squared distance to the center that its label names."""

    @abstractmethod
    def spaced(self, count: int) -> WeightedRows:
        """At most `count` evenly spaced rows, and all of them if there are no more."""

    @abstractmethod
    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        """At most `count` random rows, weighted so that any cost on them estimates that on all rows without bias."""

    @abstractmethod
    def in_range(self) -> tuple["Rows", float]:
        """Rows whose cost neither overflows nor underflows, and the power of two that they were multiplied by."""


class ObjectiveRows(Rows):
    def __init__(self, plain: Rows, objective: Objective) -> None:
        self._plain, self.objective, self.traits = plain, objective, plain.traits | objective.traits
        self.n_rows, self.n_columns, self.threads = plain.n_rows, plain.n_columns, plain.threads

    @property
    def plain(self) -> Rows:
        return self._plain

    @property
    def spread(self) -> Spread:
        return self.objective.spread(self._plain.spread)

    def in_range(self) -> tuple[Rows, float]:
        plain, factor = self.objective.in_range(self._plain)
        return self if factor == 1 else ObjectiveRows(plain, self.objective), factor

    def take_after(self, whole: Rows) -> None:
        self._plain.take_after(whole)

    def partition(self, k: int, threads: int) -> Partition:
        return self.objective.partition(self._plain.partition(k, threads), threads)

    def nearest(self, centers: Floats) -> Labels:
        return self._plain.nearest(centers)

    def labelled(self, centers: Floats, progress: Callable[[int, int], None] | None = None) -> tuple[Labels, Cost]:
        labels, plain = self._plain.labelled(centers, progress)
        return labels, Cost(plain.sizes, self.objective.cost(plain.within_ss))

    def cost_at(self, centers: Floats) -> float:
        return self.objective.cost(self._plain.cost_at(centers))

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        return self.objective.distance_table(self._plain, centers, dtype, squared)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        return self.objective.cost(self._plain.distances_to_own(centers, labels))

    def spaced(self, count: int) -> WeightedRows:
        return self._plain.spaced(count)

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        return self._plain.sample(count, centers, importance, rng)
