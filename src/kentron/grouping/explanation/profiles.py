"""The groups' centers, column by column, set against all rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.encoders import Encoder
from kentron.grouping.explanation.group_counts import GroupCounts
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.selection.samples import evenly

_SAMPLE = 20_000
STANDS_OUT = 0.75
"""The contrast from which a center is marked as high or low."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """Arrays have a row for each group and a column for each of `columns`. NaN stands where no member has a value."""

    preparation: Preparation
    sizes: tuple[int, ...]
    shares: Floats
    """Of all rows, by their weight."""
    centers: Floats
    """In the original units."""
    overall: Floats
    """The center of all rows, in the original units."""
    offsets: Floats
    """For each coordinate, how far each center lies above that of all rows, in its column's standard deviations."""
    spreads: Floats
    """The members' standard deviation, in the same unit."""
    steps: Floats
    """For each column, the size of a difference that matters, in the original units."""
    importance: Floats
    """For each column, the share of its variance that lies between the groups."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.preparation.names

    @cached_property
    def contrasts(self) -> Floats:
        """The offsets by column. A column of several coordinates has no high or low, and gives its distance."""
        return self.preparation.by_column(np.hypot, self.offsets)

    def gaps(self, group: int) -> Floats:
        """How far each center lies from this group's, in the same unit."""
        return np.abs(self.preparation.by_column(np.hypot, self.offsets - self.offsets[group]))

    def encoder(self, column: int) -> Encoder:
        return self.preparation.encoders[self.preparation.owners[column]]

    def text(self, value: float, column: int) -> str:
        """A value of the column, in the form that all its values share."""
        return self.encoder(column).text(value, self.steps[column])

    def leading_columns(self, most: int) -> list[int]:
        """All columns, or the `most` that differ most between the groups, in the table's order."""
        return sorted(np.argsort(-self.importance, kind="stable")[:most].tolist())


def profiles_of(prepared: Prepared, centers: Floats, members: list[Counts], counts: GroupCounts) -> Profiles:
    batch, preparation = prepared.batch, prepared.preparation
    shares = counts.filled / counts.filled.sum(axis=0)
    middle = (shares * centers).sum(axis=0)
    variances = np.array(
        [_variances(batch.subset(evenly(rows, _SAMPLE)), centers[g]) for g, rows in enumerate(members)]
    )
    between = (shares * (centers - middle) ** 2).sum(axis=0)
    # A column's variance is the sum of its coordinates', and is the unit of them all.
    totals = between + (shares * variances).sum(axis=0)
    deviations = np.sqrt(np.add.reduceat(totals, preparation.starts)).repeat(
        [own.width for own in preparation.encoders]
    )
    deviations[deviations == 0] = 1
    units = preparation.by_column(np.maximum, deviations)
    known = np.where(counts.filled > 0, centers, np.nan)
    low, overall, high = preparation.unscaled(np.array([middle - deviations / 2, middle, middle + deviations / 2]))
    originals = preparation.unscaled(known)
    is_amount = ~(originals < 0).any(axis=0)
    # Rounding to the spread of a skewed amount would turn the centers of its many small values into zeros.
    steps = np.fmin(high - low, np.where(is_amount, np.maximum(overall, (high - low) / 10), np.inf))
    return Profiles(
        preparation,
        tuple(counts.sizes.tolist()),
        counts.masses / counts.masses.sum(),
        originals,
        overall,
        (known - middle) / deviations,
        np.sqrt(preparation.by_column(np.add, variances)) / units,
        steps,
        preparation.by_column(np.add, between) / units**2,
    )


def _variances(members: Batch, center: Floats) -> Floats:
    weights = 1 if members.weights is None else members.weights[:, None]
    masses = (weights * ~np.isnan(members.scaled)).sum(axis=0)
    return np.nansum(weights * (members.scaled - center) ** 2, axis=0) / np.where(masses > 0, masses, 1)
