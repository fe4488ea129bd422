"""The last look at every row: the groups' exact counts and, of a file in parts, the rows that explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.grouping.explanation.crosstabs import LevelCounts, level_counts
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.tables import Table
from kentron.tables.cells import Cells
from kentron.tables.large_files.sampling import drawn_cells

# A group of up to so many rows is drawn whole, and a larger one gives about that many at least.
_LEAST_DRAWN = 60


@dataclass(frozen=True, eq=False)
class GroupCounts:
    sizes: Counts
    masses: Counts | Floats
    """Each group's weight, which is its size where rows have none."""
    filled: Counts | Floats
    """For each group and coordinate, the weight of the members that have a value."""
    levels: tuple[LevelCounts, ...]
    """For each category."""
    drawn: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, table: Table, categories: Sequence[str], batch: Batch, labels: Labels, k: int) -> "GroupCounts":
        masses = np.bincount(labels, batch.weights, k)
        filled = np.repeat(masses[:, None], batch.scaled.shape[1], axis=1)
        if batch.has_blanks:
            for place, has in enumerate(~np.isnan(batch.scaled.T)):
                filled[:, place] = np.bincount(labels[has], batch.weights_at(has), k)
        levels = tuple(level_counts(table.column(name), batch.used, labels, k) for name in categories)
        return cls(np.bincount(labels, minlength=k), masses, filled, levels)

    def merged(self, other: "GroupCounts") -> "GroupCounts":
        levels = tuple(
            {level: np.add(ours.get(level, 0), theirs.get(level, 0)) for level in ours | theirs}
            for ours, theirs in zip(self.levels, other.levels, strict=True)
        )
        sums = self.sizes + other.sizes, self.masses + other.masses, self.filled + other.filled
        return GroupCounts(*sums, levels, self.drawn + other.drawn)


def count_groups(
    prepared: Prepared, centers: Floats, sizes: Counts, labels: Labels | None
) -> tuple[GroupCounts, Prepared, Labels]:
    """The counts, the rows to explain the groups by, and their labels: those given, or else the nearest centers.

    The first sample of a large file may miss a small group, so a second is drawn that misses none.
    """
    table, categories = prepared.table, [column.name for column in prepared.categories]
    if table.parts is None:
        labels = prepared.batch.nearest(centers) if labels is None else labels
        return GroupCounts.of(table, categories, prepared.batch, labels, len(centers)), prepared, labels
    chances = np.maximum(table.n_rows / prepared.n_rows, _LEAST_DRAWN / np.maximum(sizes, 1))
    task = partial(_counts_of_part, prepared.preparation, categories, centers, chances)
    counts = table.fold("counting", task, GroupCounts.merged)
    shown = prepared.on(replace(table.parts.excerpt(counts.drawn), parts=table.parts))
    return counts, shown, shown.batch.nearest(centers)


def _counts_of_part(
    preparation: Preparation, categories: Sequence[str], centers: Floats, chances: Floats, part: Table
) -> GroupCounts:
    batch = preparation.batch_of(part)
    labels = batch.nearest(centers)
    drawn, _ = drawn_cells(part, np.append(0, chances)[batch.groups_in(part, labels)])
    return replace(GroupCounts.of(part, categories, batch, labels, len(centers)), drawn=(drawn,))
