"""What the search asks of rows, whatever their kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.rows.sampling import WeightedRows
from kentron.rows.tally import Tally

Value = TypeVar("Value")


class once(Generic[Value]):
    """A property that is computed once.

    In Python 3.11, `functools.cached_property` holds one lock for all instances of a class. Fits on different threads
    would wait for each other, and a process forked during one would wait for ever.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))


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
    """The class attributes describe plain k-means on rows in memory, and a kind overrides those that differ."""

    n_rows: int
    n_columns: int
    threads: int

    special: str | None = None
    """What makes the cost other than plain k-means, in words. It rules out Hartigan's method and the 1-D optimum."""
    searchable = True
    """Whether plain k-means on a sample finds good centers. If not, a fit makes several starts instead."""
    spherical = False
    """Whether rows and centers count by their direction alone."""
    in_memory = True
    on_gpu = False
    """If so, what there is one of for each row comes as the kind of array that the values came as."""
    dear_assignments = False
    """Whether an assignment costs so much more than finding the nearest centers that starts must be few."""

    @property
    def plain(self) -> "Rows":
        """The Euclidean rows without limits that these rest on."""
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

    def as_centers(self, centers: Floats) -> Floats:
        """Centers from outside, in the form that these rows need."""
        return centers

    @abstractmethod
    def partition(self, k: int, threads: int) -> Partition: ...

    @abstractmethod
    def nearest(self, centers: Floats) -> Labels: ...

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


class WrappingRows(Rows):
    def __init__(self, inner: Rows) -> None:
        self.inner, self.in_memory, self.on_gpu = inner, inner.in_memory, inner.on_gpu
        self.n_rows, self.n_columns, self.threads = inner.n_rows, inner.n_columns, inner.threads

    @property
    def plain(self) -> Rows:
        return self.inner.plain

    @property
    def spread(self) -> Spread:
        return self.inner.spread

    def as_centers(self, centers: Floats) -> Floats:
        return self.inner.as_centers(centers)

    def nearest(self, centers: Floats) -> Labels:
        return self.inner.nearest(centers)

    def cost_at(self, centers: Floats) -> float:
        return self.inner.cost_at(centers)

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        return self.inner.distance_table(centers, dtype, squared)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        return self.inner.distances_to_own(centers, labels)

    def spaced(self, count: int) -> WeightedRows:
        return self.inner.spaced(count)

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        return self.inner.sample(count, centers, importance, rng)
