"""All that it takes to put later rows into the groups."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.deciding import blank_notes
from kentron.grouping.lookup import match_name, numbers_of
from kentron.grouping.preparation import Batch, Preparation
from kentron.grouping.row_names import RowNames
from kentron.grouping.wording import counted, listed, quoted
from kentron.tables import Column, Table

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Prediction:
    """A value for each row of a table."""

    groups: Counts
    """From 1. A row without a group has 0."""
    distances: Floats
    """To the group's center in the scaled space, or NaN."""
    far: Flags
    """Whether the row is beyond the reach of every group."""
    sizes: tuple[int, ...]
    """The number of rows in each group."""
    notes: tuple[str, ...]
    warning: str | None
    """The sentence that names the far rows, if there are any."""


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    centers: Floats
    """In the scaled space, the largest group's first."""
    reaches: Floats
    """For each group, the distance beyond which a row is unlike its members."""
    group_names: tuple[str, ...]
    sizes: tuple[int, ...]
    name_column: str | None

    def predict(self, table: Table) -> Prediction:
        columns, notes = self._matching_columns(table)
        values = [numbers_of(table, column, "Correct it, as the model needs this column.") for column in columns]
        batch = self.preparation.apply(values)
        groups, distances = np.zeros(table.n_rows, np.int64), np.full(table.n_rows, np.nan)
        far = np.zeros(table.n_rows, bool)
        if len(batch.used):
            labels, lengths = nearest_with_distance(batch, self.centers)
            groups[batch.used], distances[batch.used] = labels + 1, lengths
            far[batch.used[self.far_rows(batch, labels, lengths)]] = True
        notes += blank_notes(batch, table.n_rows, self.preparation.blank) + self._logarithm_notes(values)
        sizes = tuple(np.bincount(groups, minlength=len(self.centers) + 1)[1:].tolist())
        return Prediction(groups, distances, far, sizes, (*table.notes, *notes), self._warning(table, far))

    def far_rows(self, batch: Batch, labels: Labels, distances: Floats) -> Counts:
        """The rows of the batch that no group reaches, the farthest first."""
        suspects = np.flatnonzero(distances > self.reaches[labels])
        blocks = [(block > self.reaches).all(axis=1) for block in batch.subset(suspects).distance_blocks(self.centers)]
        far = suspects[np.concatenate(blocks)] if blocks else suspects
        return far[np.argsort(-distances[far], kind="stable")]

    def row_names(self, table: Table) -> RowNames:
        found = self.name_column and match_name(self.name_column, table.names)
        return RowNames(table, table.columns[table.names.index(found)] if found else None)

    def _matching_columns(self, table: Table) -> tuple[list[Column], list[str]]:
        needed, present = self.preparation.names, table.names
        found = [match_name(name, present) for name in needed]
        # Two of the model's columns must not settle for one of the table's that is merely spelled alike.
        lacking = [
            name for name, match in zip(needed, found, strict=True) if match != name and match in (None, *needed)
        ]
        if not lacking:
            by_name = dict(zip(present, table.columns, strict=True))
            return [by_name[name] for name in found if name], []
        if len(present) == len(needed) and not any(column.named for column in table.columns):
            return list(table.columns), [f"The columns have no names, so they are taken as {quoted(needed)}, in order."]
        raise InputError(
            f"{table.source} lacks {counted(len(lacking), 'column')} that the model needs: {quoted(lacking, 12)}. "
            f"Add or rename {'it' if len(lacking) == 1 else 'them'}; the table has {quoted(present, 8)}."
        )

    def _logarithm_notes(self, columns: list[Floats]) -> list[str]:
        return [
            f'"{feature.name}" has {counted(count, "value")} too small for its log scale, '
            f"taken as {feature.log.least:g}, the smallest that the model has seen."
            for feature, values in zip(self.preparation.features, columns, strict=True)
            if feature.log and (count := int(feature.log.is_undefined(values).sum()))
        ]

    def _warning(self, table: Table, far: Flags) -> str | None:
        rows = np.flatnonzero(far)
        if not len(rows):
            return None
        names = [*self.row_names(table).of(rows[:5]), *([f"{len(rows) - 5:,} more"] if len(rows) > 5 else [])]
        return f"Far from every group, and put in the nearest all the same: {listed(names)}."


def nearest_with_distance(batch: Batch, centers: Floats) -> tuple[Labels, Floats]:
    rows = batch.rows()
    labels = rows.nearest(centers)
    return labels, batch.lengths(rows.distances_to_own(centers, labels))


def reaches_of(distances: Floats, members: list[Counts], spread: float) -> Floats:
    """Tukey's outer fence on each group's distances, and at least that of all rows: a small group shows too little.

    `spread` is a typical distance to the mean of all rows. It leaves some room around groups of identical rows.
    """

    def fence(values: Floats) -> float:
        low, high = np.quantile(values, [0.25, 0.75])
        return max(high + 3 * (high - low), 1.25 * high)

    least = fence(distances) or spread / 4
    return np.array([max(fence(distances[rows]), least) for rows in members])
