"""The groups' centers, column by column, set against all rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import CategoryEncoder, Encoder
from kentron.grouping.explanation.crosstabs import BLANK, Crosstab
from kentron.grouping.explanation.group_counts import GroupCounts, Sums
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.profile_lines import (
    ProfileLine,
    Statistic,
    cells_of,
    is_skewed,
    median_line,
    medians_of,
    share_line,
    step_of,
    with_count,
)
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Preparation
from kentron.selection.columns import influence_of
from kentron.selection.samples import evenly
from kentron.text import percent

_SAMPLE = 20_000
_LEAST_VARIANCE = 0.05
STANDS_OUT = 0.75
"""The contrast from which a center is marked as high or low."""


@dataclass(frozen=True, eq=False)
class Description:
    """A column that did not form the groups."""

    lines: tuple[ProfileLine, ...]
    """A measurement's means and, if it is skewed, its medians; or the share of a yes or no."""
    importance: float
    """The share of its variation that lies between the groups, less what chance gives."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """Arrays have a row for each group and a column for each of `columns`. NaN stands where no member has a value."""

    preparation: Preparation
    sizes: tuple[int, ...]
    masses: Counts | Floats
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
    heights: Floats
    """The contrasts of the columns that have a high and a low, where the mean that is shown lies on their side."""
    held: Floats
    """The share of the members that a center's value is true of. The last row is for all rows."""
    filled: Counts
    """The cells that are not blank. The last row is for all rows."""
    medians: dict[int, Floats]
    """For each skewed column, that of each group and last that of all rows."""
    medians_are_sampled: bool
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
    def shares(self) -> Floats:
        """Of all rows, by their weight."""
        return self.masses / self.masses.sum()

    @property
    def described_means(self) -> dict[str, list[float | None]]:
        firsts = (each.lines[0] for each in self.described)
        return {line.column: list(line.values[:-1]) for line in firsts if line.statistic == "mean"}

    def center_text(self, group: int, column: int) -> str:
        """Group -1 is all rows."""
        value = self.overall[column] if group < 0 else self.centers[group, column]
        text = self.encoder(column).center_text(value, self.steps[column], self.held[group, column])
        return with_count(text, self.filled[group, column], sum(self.sizes) if group < 0 else self.sizes[group])

    def lines(self, most_columns: int | None = None, most_described: int | None = None) -> list[ProfileLine]:
        """The table of centers: the columns that formed the groups, and then the most telling of the others."""
        formed = (line for column in self.leading_columns(most_columns) for line in self._lines_of(column))
        return [*formed, *(line for each in self.described[:most_described] for line in each.lines)]

    def _lines_of(self, column: int) -> Iterator[ProfileLine]:
        encoder, groups = self.encoder(column), [*range(len(self.sizes)), -1]
        statistic: Statistic = "mean" if column in self.preparation.numbers else "center"
        values: Sequence[Any] = cells_of(np.append(self.centers[:, column], self.overall[column]))
        if isinstance(encoder, CategoryEncoder):
            statistic, values = "most common", [row[column] for row in self.cells]
        texts = tuple(self.center_text(group, column) for group in groups)
        name, filled, heights = self.columns[column], self.filled[:, column], self.heights[:, column]
        yield (means := ProfileLine(name, statistic, True, values, texts, filled, heights))
        if column in self.medians:
            yield median_line(means, self.medians[column], encoder, self.steps[column], self.medians_are_sampled)

    def gaps(self, group: int) -> Floats:
        """How far each center lies from this group's, in the same unit."""
        return np.abs(self.preparation.by_column(np.hypot, self.offsets - self.offsets[group]))

    def clarity(self, group: int) -> Floats:
        """The gaps against the two groups' spread: the larger it is, the fewer members the column would mistake."""
        noise = np.sqrt((self.spreads**2 + self.spreads[group] ** 2) / 2 + _LEAST_VARIANCE)
        return np.nan_to_num(self.gaps(group) / noise)

    def encoder(self, column: int) -> Encoder:
        return self.preparation.encoders[self.preparation.owners[column]]

    def text(self, value: float, column: int) -> str:
        """A value of the column, in the form that all its values share."""
        return self.encoder(column).text(value, self.steps[column])

    def leading_columns(self, most: int | None) -> list[int]:
        """All columns, or the `most` that differ most between the groups, in the table's order."""
        return sorted(np.argsort(-self.importance, kind="stable")[:most].tolist())


def profiles_of(prepared: Prepared, members: Members, counts: GroupCounts, crosstabs: Sequence[Crosstab]) -> Profiles:
    preparation, filled, with_all = prepared.preparation, counts.coordinates.masses, counts.coordinates.means
    shares = filled / np.maximum(filled.sum(axis=0), np.finfo(float).tiny)
    means, middle = with_all[:-1], np.nan_to_num(with_all[-1])
    offsets = np.nan_to_num(means - middle)
    variances = np.array([_variances(prepared, evenly(rows, _SAMPLE), means[g]) for g, rows in enumerate(members.rows)])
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
    contrasts = preparation.by_column(np.hypot, (means - middle) / deviations)
    is_number = np.isin(np.arange(len(steps)), list(preparation.numbers))
    heights = np.where(is_number & (np.sign(shown[:-1] - shown[-1]) == np.sign(contrasts)), contrasts, 0 * contrasts)
    for column in preparation.numbers if preparation.metric == "cosine" else ():
        # A direction says nothing of the sizes that are shown.
        moments = Moments.of(prepared.measurements[column], members.weights)
        steps[column], heights[:, column] = step_of(moments), _heights(shown[:, column], moments)
    matrix = preparation.stretch.matrix if preparation.stretch else None
    masses = filled.sum(axis=0)
    return Profiles(
        preparation=preparation,
        sizes=tuple(counts.sizes.tolist()),
        masses=counts.masses,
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
        heights=heights,
        filled=np.column_stack([sums.filled for sums in counts.values[: len(steps)]]),
        medians={
            column: medians_of(prepared.measurements[column], members)
            for column, number in preparation.numbers.items()
            if number.log or is_skewed(prepared.measurements[column])
        },
        medians_are_sampled=members.is_sample,
        cells=cells,
        described=_described(prepared, members, counts, crosstabs),
    )


def _shown(preparation: Preparation, usual: Floats, sums: tuple[Sums, ...]) -> tuple[Floats, list[list[Any]]]:
    """The members' plain means in place of the decoded centers, which logarithms and caps have bent."""
    shown, columns = usual.copy(), []
    for column, owner in enumerate(preparation.owners):
        means = sums[column].means
        if column in preparation.numbers:
            shown[:, column] = means[:, 0]
        columns.append(map(preparation.encoders[owner].cell, means if means.shape[1] > 1 else shown[:, column]))
    return shown, [list(row) for row in zip(*columns, strict=True)]


def _heights(means: Floats, moments: Moments) -> Floats:
    """From the means of the groups and, last, of all rows."""
    return (means[:-1] - means[-1]) / (moments.deviation or 1)


def _described(
    prepared: Prepared, members: Members, counts: GroupCounts, crosstabs: Sequence[Crosstab]
) -> tuple[Description, ...]:
    sizes = np.append(counts.sizes, counts.sizes.sum())
    sums = counts.values[len(prepared.preparation.names) :]
    measured = (_measurement(prepared, members, sizes, *pair) for pair in zip(prepared.describing, sums, strict=True))
    found = list(filter(None, measured))
    numbers = {each.lines[0].column for each in found}
    linked = (
        tab for tab in crosstabs if tab.is_telling and len({*tab.levels} - {BLANK}) == 2 and tab.column not in numbers
    )
    found += [Description((share_line(tab, sizes),), tab.strength**2) for tab in linked]
    return tuple(sorted(found, key=lambda each: -each.importance))


def _measurement(
    prepared: Prepared, members: Members, sizes: Counts, encoder: Encoder, sums: Sums
) -> Description | None:
    values = encoder.read(prepared.table, [prepared.table.column(encoder.name)])[0][prepared.batch.used]
    moments = Moments.of(values, members.weights)
    if not sums.masses.any() or moments.is_constant or values.ndim > 1:
        return None
    means, filled, step = sums.means[:, 0], sums.filled, step_of(moments)
    is_share = encoder.kind == "number" and np.isin(values[~np.isnan(values)], (0, 1)).all()
    figures = (percent(mean) if is_share and mean >= 0 else encoder.text(mean, step) for mean in means)
    texts = tuple(map(with_count, figures, filled, sizes))
    lines = [ProfileLine(encoder.name, "mean", False, cells_of(means), texts, filled, _heights(means, moments))]
    if is_skewed(values):
        lines.append(median_line(lines[0], medians_of(values, members), encoder, step, members.is_sample))
    between = sums.masses[:, 0] @ np.nan_to_num(lines[0].heights) ** 2 / sums.masses.sum()
    by_chance = (np.count_nonzero(filled[:-1]) - 1) / max(filled[-1] - 1, 1)
    return Description(tuple(lines), float(between - by_chance))


def _variances(prepared: Prepared, rows: Counts, center: Floats) -> Floats:
    coordinates, weights = prepared.batch.coordinates[rows], prepared.batch.weights_at(rows)
    factors = 1 if weights is None else weights[:, None]
    masses = (factors * ~np.isnan(coordinates)).sum(axis=0)
    return np.nansum(factors * (coordinates - center) ** 2, axis=0) / np.where(masses > 0, masses, 1)
