"""The weighted sum of squared distances. Another objective is a subclass, which overrides what it changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats
from kentron.rows.compatibility import Traits
from kentron.rows.tally import Tally

if TYPE_CHECKING:
    from kentron.rows.protocol import Partition, Rows, Spread


class Objective:
    """Each method turns something of plain k-means into its counterpart under this objective."""

    traits: Traits = frozenset()

    def prepared(self, plain: Any) -> Rows:
        """A caller's rows in the form that `over` takes."""
        return plain

    def over(self, plain: Rows) -> Rows:
        return plain

    def as_centers(self, centers: Floats) -> Floats:
        """Centers from outside, in the form that the objective needs."""
        return centers

    def cost(self, squares: Any) -> Any:
        """From squared distances, or sums of them."""
        return squares

    def spread(self, plain: Spread) -> Spread:
        return plain

    def in_range(self, plain: Rows) -> tuple[Rows, float]:
        return plain.in_range()

    def partition(self, plain: Partition, threads: int) -> Partition:
        return plain

    def distance_table(self, plain: Rows, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        return plain.distance_table(centers, dtype, squared)

    def searched_values(self, values: Floats, rows: Rows) -> Floats:
        """Some of the rows' values, as the search needs them: it knows only plain k-means."""
        return values

    def searched_centers(self, means: Floats, seeds: Floats) -> Floats:
        """From the means that the search found. A seed stands in for a mean that cannot be a center."""
        return means

    def searched_cost(self, mean_square: float) -> float:
        """What a unit of weight costs at least, if the search found this mean squared distance."""
        return mean_square

    def masses(self, means: Floats, weights: Floats) -> Floats:
        """How much the centers count, from the means that the search found and their rows' weight."""
        return weights

    def pooled(self, centers: Floats, masses: Floats, tally: Tally) -> tuple[Floats, Floats]:
        """The centers and masses of a stream, after it has taken in the tally's rows."""
        added = tally.masses()
        masses, pooled = masses + added, tally.means - centers
        pooled *= added / np.where(masses > 0, masses, 1.0)
        pooled += centers
        return pooled, masses


PLAIN = Objective()
