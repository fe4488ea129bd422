"""The last look at every row: the groups' exact counts and, of a file in parts, the rows that explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.grouping.columns.blanks import settle_blanks
from kentron.grouping.encoders import Encoder
from kentron.grouping.explanation.crosstabs import LevelCounts, level_counts
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.tables import Table
from kentron.tables.cells import Cells
from kentron.tables.large_files.sampling import drawn_cells

# A group of up to so many rows is drawn whole, and a larger one gives about that many at least.
_LEAST_DRAWN = 60
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Sums:
    """For each group and each of some columns, over the members that have a value, by their weight."""

    totals: Floats
    masses: Floats
    counts: Floats
    """Their number, whatever their weight."""

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, labels: Labels, k: int) -> "Sums":
        totals, masses, counts = np.zeros((3, k, values.shape[1]))
        step = max(1, _BLOCK_CELLS // values.shape[1])
        for start in range(0, len(values), step):
            rows = slice(start, start + step)
            block, known = values[rows], ~np.isnan(values[rows])
            mass = known if weights is None else known * weights[rows, None]
            cells = (labels[rows, None].astype(np.int64) * block.shape[1] + np.arange(block.shape[1])).ravel()
            with np.errstate(over="ignore"):
                totals += np.bincount(cells, (np.where(known, block, 0) * mass).ravel(), totals.size).reshape(k, -1)
            masses += np.bincount(cells, mass.ravel(), totals.size).reshape(k, -1)
            if weights is not None:
                counts += np.bincount(cells, known.ravel(), totals.size).reshape(k, -1)
        return cls(totals, masses, masses if weights is None else counts)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.totals + other.totals, self.masses + other.masses, self.counts + other.counts)

    @property
    def filled(self) -> Counts:
        """The cells that are not blank, in each group and last in all rows."""
        return np.append(self.counts[:, 0], self.counts[:, 0].sum()).astype(np.int64)

    @property
    def means(self) -> Floats:
        """A row for each group, and a last one for all rows. NaN stands where none has a value."""
        totals, masses = (np.vstack([each, each.sum(axis=0)]) for each in (self.totals, self.masses))
        return np.divide(totals, masses, out=np.full(totals.shape, np.nan), where=masses > 0)


@dataclass(frozen=True, eq=False)
class Told:
    """The columns that the explanation tells of, in a form that is light enough to send to a cluster."""

    preparation: Preparation
    describing: Sequence[Encoder]
    categories: Sequence[str]


@dataclass(frozen=True, eq=False)
class GroupCounts:
    sizes: Counts
    masses: Counts | Floats
    """Each group's weight, which is its size where rows have none."""
    coordinates: Sums
    squares: Floats
    """For each coordinate, its weighted sum of squares over all rows."""
    values: tuple[Sums, ...]
    """For each column that forms the groups, and then each that describes them, in the table's units."""
    levels: tuple[LevelCounts, ...]
    """For each category."""
    drawn: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, table: Table, told: Told, batch: Batch, labels: Labels, k: int) -> "GroupCounts":
        preparation, weights, coordinates = told.preparation, batch.weights, batch.coordinates
        formed = settle_blanks(preparation.values_in(table), preparation.blank)[0]
        described = [own.read(table, [table.column(own.name)])[0][batch.used] for own in told.describing]
        squares = np.nan_to_num(coordinates) if batch.may_be_blank else coordinates
        return cls(
            np.bincount(labels, minlength=k),
            np.bincount(labels, weights, k),
            Sums.of(coordinates, weights, labels, k),
            np.einsum("ij,ij->j", squares if weights is None else squares * weights[:, None], squares),
            tuple(
                Sums.of(values if values.ndim == 2 else values[:, None], weights, labels, k)
                for values in (*formed, *described)
            ),
            tuple(level_counts(table.column(name), batch.used, weights, labels, k) for name in told.categories),
        )

    def merged(self, other: "GroupCounts") -> "GroupCounts":
        levels = tuple(
            {level: np.add(ours.get(level, 0), theirs.get(level, 0)) for level in ours | theirs}
            for ours, theirs in zip(self.levels, other.levels, strict=True)
        )
        sums = self.coordinates + other.coordinates, self.squares + other.squares
        values = tuple(map(Sums.__add__, self.values, other.values))
        return GroupCounts(
            self.sizes + other.sizes, self.masses + other.masses, *sums, values, levels, self.drawn + other.drawn
        )


def count_groups(
    prepared: Prepared, centers: Floats, sizes: Counts, labels: Labels | None
) -> tuple[GroupCounts, Prepared, Labels]:
    """The counts, the rows to explain the groups by, and their labels: those given, or else the nearest centers.

    The first sample of a large file may miss a small group, so a second is drawn that misses none.
    """
    table = prepared.table
    told = Told(prepared.preparation, prepared.describing, [column.name for column in prepared.categories])
    if table.parts is None:
        labels = prepared.batch.nearest(centers) if labels is None else labels
        return GroupCounts.of(table, told, prepared.batch, labels, len(centers)), prepared, labels
    chances = np.maximum(table.n_rows / prepared.n_rows, _LEAST_DRAWN / np.maximum(sizes, 1))
    task = partial(_counts_of_part, told, centers, chances)
    counts = table.fold("counting", task, GroupCounts.merged)
    shown = prepared.on(replace(table.parts.excerpt(counts.drawn), parts=table.parts))
    return counts, shown, shown.batch.nearest(centers)


def _counts_of_part(told: Told, centers: Floats, chances: Floats, part: Table) -> GroupCounts:
    batch = told.preparation.batch_of(part)
    labels = batch.nearest(centers)
    drawn, _ = drawn_cells(part, np.append(0, chances)[batch.groups_in(part, labels)])
    return replace(GroupCounts.of(part, told, batch, labels, len(centers)), drawn=(drawn,))
