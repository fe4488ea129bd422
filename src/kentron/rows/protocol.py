"""What the search asks of rows, whatever their kind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.rows.spread import Spread
from kentron.rows.taken import Taken
from kentron.rows.tally import Tally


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

    def farthest(self, centers: Floats, count: int) -> Taken:
        """Up to `count` rows of positive weight that are off their centers, the farthest first."""


class Rows(Protocol):
    @property
    def n_rows(self) -> int: ...

    @property
    def n_columns(self) -> int: ...

    @property
    def threads(self) -> int: ...

    @property
    def searchable(self) -> bool:
        """Whether plain k-means on a sample finds good centers. If not, a fit makes several starts instead."""

    @property
    def special(self) -> str | None:
        """What makes the cost other than plain k-means, so that Hartigan's method and the 1-D optimum do not apply."""

    @property
    def spread(self) -> Spread: ...

    def as_centers(self, centers: Floats) -> Floats:
        """Centers from outside, in the form that these rows need."""

    def partition(self, k: int, threads: int) -> Partition: ...

    def nearest(self, centers: Floats) -> Labels: ...

    def cost_at(self, centers: Floats) -> float:
        """The cost with each row at its nearest center."""

    def distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """The n x k table of distances."""

    def squared_distances(self, centers: Floats, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """The n x k table of squared distances."""

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        """Each row's squared distance to the center that its label names."""

    def spaced(self, count: int) -> Taken:
        """At most `count` evenly spaced rows, and all of them if there are no more."""

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> Taken:
        """At most `count` random rows, weighted so that any cost on them estimates that on all rows without bias."""

    def in_range(self) -> tuple["Rows", float]:
        """Rows whose cost neither overflows nor underflows, and the power of two that they were multiplied by."""
