"""The groups' centers, column by column, set against all rows."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.group_counts import GroupCounts
from kentron.grouping.prepared import Prepared
from kentron.selection.samples import evenly
from kentron.text import decimals_for, number

_SAMPLE = 20_000
STANDS_OUT = 0.75
"""The contrast from which a center is marked as high or low."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """Arrays have a row for each group and a column for each feature. NaN stands where no member has a value."""

    columns: tuple[str, ...]
    sizes: tuple[int, ...]
    centers: Floats
    """In the original units."""
    overall: Floats
    """The center of all rows, in the original units."""
    contrasts: Floats
    """How far each center lies above that of all rows, in the column's standard deviations."""
    spreads: Floats
    """The members' standard deviation, in the same unit."""
    steps: Floats
    """For each column, the size of a difference that matters, in the original units."""
    importance: Floats
    """For each column, the share of its variance that lies between the groups."""

    def text(self, value: float, column: int) -> str:
        """A value of the column, with the decimal places that all its values share."""
        return number(value, decimals_for(self.steps[column] / 2, 2))

    def leading_columns(self, most: int) -> list[int]:
        """All columns, or the `most` that differ most between the groups, in the table's order."""
        return sorted(np.argsort(-self.importance, kind="stable")[:most].tolist())


def profiles_of(prepared: Prepared, centers: Floats, members: list[Counts], counts: GroupCounts) -> Profiles:
    scaled, preparation = prepared.batch.scaled, prepared.preparation
    shares = counts.filled / counts.filled.sum(axis=0)
    middle = (shares * centers).sum(axis=0)
    variances = np.array([_variances(scaled[evenly(rows, _SAMPLE)], centers[g]) for g, rows in enumerate(members)])
    between = (shares * (centers - middle) ** 2).sum(axis=0)
    deviations = np.sqrt(between + (shares * variances).sum(axis=0))
    deviations[deviations == 0] = 1
    known = np.where(counts.filled > 0, centers, np.nan)
    low, overall, high = preparation.unscaled(np.array([middle - deviations / 2, middle, middle + deviations / 2]))
    originals = preparation.unscaled(known)
    is_amount = ~(originals < 0).any(axis=0)
    # Rounding to the spread of a skewed amount would turn the centers of its many small values into zeros.
    steps = np.fmin(high - low, np.where(is_amount, np.maximum(overall, (high - low) / 10), np.inf))
    return Profiles(
        preparation.names,
        tuple(counts.sizes.tolist()),
        originals,
        overall,
        (known - middle) / deviations,
        np.sqrt(variances) / deviations,
        steps,
        between / deviations**2,
    )


def _variances(values: Floats, center: Floats) -> Floats:
    return np.nansum((values - center) ** 2, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
