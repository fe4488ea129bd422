"""The last look at every row: the groups' exact counts and, of a file in parts, the rows that explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.grouping.crosstabs import LevelCounts, level_counts
from kentron.grouping.deciding import Prepared
from kentron.grouping.preparation import Batch, Preparation
from kentron.tables import Table
from kentron.tables.cells import Cells
from kentron.tables.parts import drawn_cells

# A group of up to so many rows is drawn whole, and a larger one gives about that many at least.
_LEAST_DRAWN = 60


@dataclass(frozen=True, eq=False)
class Census:
    sizes: Counts
    filled: Counts
    """For each group and feature, the members that have a value."""
    levels: tuple[LevelCounts, ...]
    """For each category."""
    drawn: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, table: Table, categories: Sequence[str], batch: Batch, labels: Labels, k: int) -> "Census":
        sizes = np.bincount(labels, minlength=k)
        filled = np.repeat(sizes[:, None], batch.scaled.shape[1], axis=1)
        if batch.has_blanks:
            rows, columns = np.nonzero(np.isnan(batch.scaled))
            np.subtract.at(filled, (labels[rows], columns), 1)
        return cls(sizes, filled, tuple(level_counts(table.column(name), batch.used, labels, k) for name in categories))

    def merged(self, other: "Census") -> "Census":
        levels = tuple(
            {level: np.add(ours.get(level, 0), theirs.get(level, 0)) for level in ours | theirs}
            for ours, theirs in zip(self.levels, other.levels, strict=True)
        )
        return Census(self.sizes + other.sizes, self.filled + other.filled, levels, self.drawn + other.drawn)


def take_census(
    prepared: Prepared, centers: Floats, sizes: Counts, labels: Labels | None
) -> tuple[Census, Prepared, Labels]:
    """The counts, the rows to explain the groups by, and their labels: those given, or else the nearest centers.

    The first sample of a large file may miss a small group, so a second is drawn that misses none.
    """
    table, categories = prepared.table, [column.name for column in prepared.categories]
    if table.parts is None:
        labels = prepared.batch.rows().nearest(centers) if labels is None else labels
        return Census.of(table, categories, prepared.batch, labels, len(centers)), prepared, labels
    chances = np.maximum(table.n_rows / prepared.n_rows, _LEAST_DRAWN / np.maximum(sizes, 1))
    task = partial(_census_of_part, prepared.preparation, categories, centers, chances)
    census = table.fold("counting", task, Census.merged)
    shown = prepared.on(replace(table.parts.excerpt(census.drawn), parts=table.parts))
    return census, shown, shown.batch.rows().nearest(centers)


def nearest_groups(preparation: Preparation, centers: Floats, part: Table) -> Counts:
    """The group of each row, from 1, with 0 for a row that has none."""
    batch = preparation.batch_of(part)
    return groups_of(part, batch, _nearest(batch, centers))


def groups_of(table: Table, batch: Batch, labels: Labels) -> Counts:
    groups = np.zeros(table.n_rows, np.int64)
    groups[batch.used] = labels + 1
    return groups


def _nearest(batch: Batch, centers: Floats) -> Labels:
    return batch.rows().nearest(centers) if len(batch.used) else np.empty(0, np.int32)


def _census_of_part(
    preparation: Preparation, categories: Sequence[str], centers: Floats, chances: Floats, part: Table
) -> Census:
    batch = preparation.batch_of(part)
    labels = _nearest(batch, centers)
    drawn, _ = drawn_cells(part, np.append(0, chances)[groups_of(part, batch, labels)])
    return replace(Census.of(part, categories, batch, labels, len(centers)), drawn=(drawn,))
