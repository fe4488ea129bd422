"""The groups' centers, column by column, set against all rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import Encoder
from kentron.grouping.explanation.group_counts import GroupCounts, Sums
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Preparation
from kentron.selection.columns import influence_of
from kentron.selection.samples import evenly

_SAMPLE = 20_000
STANDS_OUT = 0.75
"""The contrast from which a center is marked as high or low."""


@dataclass(frozen=True, eq=False)
class Description:
    """A measurement that did not form the groups."""

    encoder: Encoder
    means: Floats
    """Of each group, and last of all rows."""
    step: float

    def text(self, group: int) -> str:
        return self.encoder.text(self.means[group], self.step)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Arrays have a row for each group and a column for each of `columns`. NaN stands where no member has a value."""

    preparation: Preparation
    sizes: tuple[int, ...]
    shares: Floats
    """Of all rows, by their weight."""
    centers: Floats
    """In the original units: the members' means, or for a category the place of its most common value."""
    means: Floats
    """The members' mean of each coordinate."""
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
    influence: Floats
    """For each column, its part in the distances between the centers on the scale of the search."""
    explained: float
    """The share of all variation that lies between the groups, before any learned scale."""
    held: Floats
    """The share of the members that a center's value is true of. The last row is for all rows."""
    is_telling: np.ndarray
    """Whether a center's value is that of a usual member, and rests neither on a few cells nor on a wild one."""
    cells: list[list[Any]]
    """The centers as JSON holds them. The last row is for all rows."""
    described: tuple[Description, ...]
    """The most telling first."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.preparation.names

    @cached_property
    def contrasts(self) -> Floats:
        """The offsets by column. A column of several coordinates has no high or low, and gives its distance."""
        return self.preparation.by_column(np.hypot, self.offsets)

    @cached_property
    def heights(self) -> Floats:
        """The contrasts of the columns that have a high and a low, where the mean that is shown lies on their side."""
        is_number = np.isin(np.arange(len(self.columns)), list(self.preparation.numbers))
        agree = np.sign(self.centers - self.overall) == np.sign(self.contrasts)
        return np.where(is_number & agree, self.contrasts, 0 * self.contrasts)

    def center_text(self, group: int, column: int) -> str:
        """Group -1 is all rows."""
        value = self.overall[column] if group < 0 else self.centers[group, column]
        return self.encoder(column).center_text(value, self.steps[column], self.held[group, column])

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
    preparation, filled, with_all = prepared.preparation, counts.coordinates.masses, counts.coordinates.means
    shares = filled / np.maximum(filled.sum(axis=0), np.finfo(float).tiny)
    if preparation.metric == "cosine" and preparation.numbers:
        with_all = np.vstack([centers, (shares * centers).sum(axis=0)])
    means, middle = with_all[:-1], np.nan_to_num(with_all[-1])
    offsets = np.nan_to_num(means - middle)
    variances = np.array([_variances(prepared, evenly(rows, _SAMPLE), means[g]) for g, rows in enumerate(members)])
    between = (shares * offsets**2).sum(axis=0)
    # A column's variance is the sum of its coordinates', and is the unit of them all.
    totals = between + (shares * variances).sum(axis=0)
    deviations = np.sqrt(np.add.reduceat(totals, preparation.starts)).repeat(
        [own.width for own in preparation.encoders]
    )
    deviations[deviations == 0] = 1
    units = preparation.by_column(np.maximum, deviations)
    usual = preparation.unscaled(with_all)
    low, high = preparation.unscaled(np.array([middle - deviations / 2, middle + deviations / 2]))
    is_amount = ~(usual < 0).any(axis=0)
    # Rounding to the spread of a skewed amount would turn the centers of its many small values into zeros.
    steps = np.fmin(high - low, np.where(is_amount, np.maximum(usual[-1], (high - low) / 10), np.inf))
    shown, cells = _shown(preparation, usual, counts.values)
    own = zip(preparation.encoders, preparation.encoded(with_all), strict=True)
    held = np.column_stack([encoder.held_by(coordinates) for encoder, coordinates in own])[:, preparation.owners]
    is_filled = 2 * preparation.by_column(np.maximum, filled) >= counts.masses[:, None]
    matrix = preparation.stretch.matrix if preparation.stretch else None
    masses = filled.sum(axis=0)
    return Profiles(
        preparation=preparation,
        sizes=tuple(counts.sizes.tolist()),
        shares=counts.masses / counts.masses.sum(),
        centers=shown[:-1],
        means=means,
        overall=shown[-1],
        offsets=(means - middle) / deviations,
        spreads=np.sqrt(preparation.by_column(np.add, variances)) / units,
        steps=steps,
        importance=preparation.by_column(np.add, between) / units**2,
        influence=preparation.by_column(np.add, influence_of(offsets, counts.masses, matrix)),
        explained=float(masses @ between / ((counts.squares - masses * middle**2).sum() or 1)),
        held=held,
        is_telling=is_filled & (held[:-1] > 0.5) & ~_is_pulled(preparation, shown[:-1], means, deviations),
        cells=cells,
        described=_described(prepared, counts),
    )


def _shown(preparation: Preparation, usual: Floats, sums: tuple[Sums, ...]) -> tuple[Floats, list[list[Any]]]:
    """The members' plain means in place of the decoded centers, which logarithms and caps have bent."""
    shown, columns = usual.copy(), []
    for column, owner in enumerate(preparation.owners):
        means = sums[column].means
        if column in preparation.numbers and preparation.metric != "cosine":
            shown[:, column] = means[:, 0]
        columns.append(map(preparation.encoders[owner].cell, means if means.shape[1] > 1 else shown[:, column]))
    return shown, [list(row) for row in zip(*columns, strict=True)]


def _is_pulled(preparation: Preparation, shown: Floats, means: Floats, deviations: Floats) -> np.ndarray:
    """Where a few large values have drawn a mean more than a standard deviation away from the usual member."""
    pulled = np.zeros(shown.shape, bool)
    for column, number in preparation.numbers.items():
        if number.log or number.is_capped:
            at = preparation.spans[preparation.owners[column]].start
            encoded = replace(number, low=None, high=None).encode([shown[:, column]])[:, 0] * number.weight**0.5
            pulled[:, column] = np.abs(encoded - means[:, at]) > deviations[at]
    return pulled


def _described(prepared: Prepared, counts: GroupCounts) -> tuple[Description, ...]:
    found = []
    for encoder, sums in zip(prepared.describing, counts.values[len(prepared.preparation.names) :], strict=True):
        moments = Moments.of(encoder.read(prepared.table, [prepared.table.column(encoder.name)])[0])
        if sums.masses.any() and not moments.is_constant:
            means = sums.means[:, 0]
            between = sums.masses[:, 0] @ np.nan_to_num((means[:-1] - means[-1]) / moments.deviation) ** 2
            step = min(moments.deviation, max(abs(moments.mean), moments.deviation / 10))
            found.append((between, Description(encoder, means, step)))
    return tuple(description for _, description in sorted(found, key=lambda pair: -pair[0]))


def _variances(prepared: Prepared, rows: Counts, center: Floats) -> Floats:
    coordinates, weights = prepared.batch.coordinates[rows], prepared.batch.weights_at(rows)
    factors = 1 if weights is None else weights[:, None]
    masses = (factors * ~np.isnan(coordinates)).sum(axis=0)
    return np.nansum(factors * (coordinates - center) ** 2, axis=0) / np.where(masses > 0, masses, 1)
