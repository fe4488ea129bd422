"""All that it takes to put later rows into the groups."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.grouping.columns.blanks import notes_on_blanks, settle_blanks
from kentron.grouping.columns.lookup import RowNames, match_name
from kentron.grouping.model.drift import Baseline, Drift, drift_phrases
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.tables import Table
from kentron.text import listed, quoted

Flags = NDArray[np.bool_]
_NAMED = 6
_OUTER_FENCE = 3
_LEAST_MARGIN = 1.25


@dataclass(frozen=True, eq=False)
class Prediction:
    """The arrays have a value for each row of a table, unless only the totals were asked for."""

    groups: Counts
    """From 1. A row without a group has 0."""
    distances: Floats
    """To the group's center in the scaled space, or NaN. Under the cosine metric it is 1 - cos."""
    far: Flags
    """Whether the row is beyond the outlier radius of every group."""
    sizes: tuple[int, ...]
    """The number of rows in each group."""
    notes: tuple[str, ...]
    warning: str | None
    """The sentence that names the far rows, if there are any."""
    drift: tuple[Drift, ...] | None
    """How the rows differ from those of the fit. None where the model file does not tell of those."""
    n_rows_with_blanks: int

    @property
    def drift_warning(self) -> str | None:
        return f"The rows no longer look like those of the fit: {drift_phrases(self.drift)}." if self.drift else None


@dataclass(frozen=True, eq=False)
class _Placed:
    """What placing a table's rows has found, in a form that adds up over its parts."""

    rows: list[tuple[Counts, Floats, Flags]]
    sizes: Counts
    """The rows without a group come first."""
    n_rows_with_blanks: int
    unseen: Counts
    n_far: int
    far_names: tuple[str, ...]
    baseline_counts: Counts

    def merged(self, other: "_Placed") -> "_Placed":
        return _Placed(*(getattr(self, own.name) + getattr(other, own.name) for own in fields(self)))


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    centers: Floats
    """In the scaled space, the largest group's first."""
    radii: Floats
    """Each group's outlier radius ("reach" in the file): the distance beyond which a row is unlike its members."""
    group_names: tuple[str, ...]
    sizes: tuple[int, ...]
    name_column: str | None
    means: list[list[Any]]
    """For each group and column, the members' center in the table's units, as JSON holds it."""
    has_own_names: bool = False
    """Whether the user gave `group_names`. Labelled rows then carry them."""
    weight_column: str | None = None
    """Of the fit, for a later fit that starts from this one."""
    baseline: Baseline | None = None
    dropped: tuple[str, ...] = ()
    """The columns that this fit, or one that it carries on, was told to leave out."""
    unused: tuple[str, ...] = ()
    """The other columns of numbers that neither formed nor described the groups, such as ranks and IDs."""

    def predict(self, table: Table, each_row: bool = True, with_skipped: bool = False) -> Prediction:
        """With `with_skipped`, the arrays also have a place for each total and remark of the source."""
        columns, notes = self.preparation.columns_in(table)
        fitted = self.preparation.encoded(self.preparation.unstretched(self.centers))
        for (encoder, own), centers in zip(self.preparation.by_encoder(columns), fitted, strict=True):
            # The centers of directions tell nothing of a column's size.
            encoder.check(table, own, None if self.preparation.metric == "cosine" else centers)
        placed = table.fold("placing", partial(self._place, each_row, with_skipped), _Placed.merged)
        n_unused, *sizes = placed.sizes.tolist()
        notes += notes_on_blanks(placed.n_rows_with_blanks, n_unused, self.preparation.blank, is_settled=True)
        unseen = zip(self.preparation.encoders, placed.unseen.tolist(), strict=True)
        notes += [encoder.unseen_note(count) for encoder, count in unseen if count]
        far = listed(placed.far_names, count=placed.n_far)
        warning = f"Far from every group, and put in the nearest all the same: {far}." if placed.n_far else None
        groups, distances, flags = (np.concatenate(pieces) for pieces in zip(*placed.rows, strict=True))
        baseline = self.baseline
        drift = baseline.drift(self.preparation, placed.baseline_counts, placed.sizes[1:]) if baseline else None
        told = (*table.notes, *notes)
        return Prediction(groups, distances, flags, tuple(sizes), told, warning, drift, placed.n_rows_with_blanks)

    def place_rows(self, table: Table, batch: Batch) -> tuple[Counts, Floats, Flags]:
        """The group, distance and far flag of each row at hand."""
        labels = batch.nearest(self.centers)
        distances, far = np.full(table.n_rows, np.nan), np.zeros(table.n_rows, bool)
        if len(labels):
            lengths = batch.distances(self.centers, labels)
            distances[batch.used] = lengths**2 / 2 if self.preparation.metric == "cosine" else lengths
            far[batch.used[self.far_rows(batch, labels, lengths)]] = True
        return batch.groups_in(table, labels), distances, far

    def nearest_groups(self, table: Table) -> Counts:
        """The group alone, of each row at hand."""
        batch = self.preparation.batch_of(table)
        return batch.groups_in(table, batch.nearest(self.centers))

    def _place(self, each_row: bool, with_skipped: bool, part: Table) -> _Placed:
        batch = self.preparation.batch_of(part)
        groups, distances, far = self.place_rows(part, batch)
        given = self.preparation.by_encoder(self.preparation.columns_in(part)[0])
        read = [encoder.read(part, own) for encoder, own in given]
        columns = settle_blanks([values for own in read for values in own], self.preparation.blank)[0]
        rows = (groups, distances, far) if each_row else (groups[:0].copy(), distances[:0].copy(), far[:0].copy())
        if each_row and with_skipped:
            rows = part.per_source_row(groups, 0), part.per_source_row(distances, np.nan), part.per_source_row(far, 0)
        return _Placed(
            [rows],
            np.bincount(groups, minlength=len(self.centers) + 1),
            batch.n_rows_with_blanks,
            np.array([encoder.count_unseen(own, values) for (encoder, own), values in zip(given, read, strict=True)]),
            int(far.sum()),
            self.row_names(part).of(np.flatnonzero(far)[:_NAMED]) if far.any() else (),
            self.baseline.counts_in(self.preparation, columns) if self.baseline else np.zeros(0, np.int64),
        )

    def far_rows(self, batch: Batch, labels: Labels, distances: Floats) -> Counts:
        """The rows of the batch beyond the outlier radius of every group or far past a cap, the farthest first."""
        suspects = np.flatnonzero(distances > self.radii[labels])
        blocks = [(block > self.radii).all(axis=1) for block in batch.subset(suspects).distance_blocks(self.centers)]
        far = suspects[np.concatenate(blocks)] if blocks else suspects
        far = np.union1d(far, np.flatnonzero(batch.wild))
        return far[np.lexsort((-distances[far], ~batch.wild[far]))]

    def called(self, groups: Iterable[int]) -> str:
        """These groups, from 0, as a sentence names them."""
        return listed([f"group {group + 1} ({quoted(self.group_names[group])})" for group in groups])

    def row_names(self, table: Table) -> RowNames:
        found = self.name_column and match_name(self.name_column, table.names)
        return RowNames(table, table.column(found) if found else None)


def outlier_radii(distances: Floats, members: list[Counts], spread: float) -> Floats:
    """Tukey's outer fence on each group's distances, and at least that of all rows: a small group shows too little.

    `spread` is a typical distance to the mean of all rows. It leaves some room around groups of identical rows.
    """

    def fence(values: Floats) -> float:
        low, high = np.quantile(values, [0.25, 0.75])
        return max(high + _OUTER_FENCE * (high - low), _LEAST_MARGIN * high)

    least = fence(distances) or spread / 4
    return np.array([max(fence(distances[rows]), least) if len(rows) else least for rows in members])
