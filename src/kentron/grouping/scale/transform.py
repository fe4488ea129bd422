"""A preparation once it is decided: the same arithmetic for the rows of the fit and for any later batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank, settle_blanks
from kentron.grouping.columns.lookup import matching_columns, numbers_of
from kentron.rows import Rows, as_rows
from kentron.tables import Table
from kentron.text import quoted

LARGEST_SCALED = 1e100
"""Beyond it, sums of squared distances could overflow."""


@dataclass(frozen=True)
class Logarithm:
    """ln(value + shift). A later value that has no logarithm counts as `least`, the smallest value of the fit."""

    shift: float
    least: float

    def is_undefined(self, values: Floats) -> np.ndarray:
        return values + self.shift <= 0

    def of(self, values: Floats) -> Floats:
        return np.log(np.where(self.is_undefined(values), self.least, values) + self.shift)

    def undone(self, logarithms: Floats) -> Floats:
        return np.exp(logarithms) - self.shift


@dataclass(frozen=True)
class Feature:
    """A column that enters the distance, as (value - offset) / scale, after the logarithm if it has one."""

    name: str
    offset: float = 0.0
    scale: float = 1.0
    log: Logarithm | None = None
    unit: str | None = None
    """The currency or unit that stood in the cells of the fit."""

    def scaled(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (self.log.of(values) if self.log else values) - self.offset
            scaled /= self.scale
        return scaled.clip(-LARGEST_SCALED, LARGEST_SCALED, out=scaled)

    def unscaled(self, scaled: Floats) -> Floats:
        values = scaled * self.scale + self.offset
        values, shift = (self.log.undone(values), self.log.shift) if self.log else (values, self.offset)
        # Zero comes back as the difference of two equal terms, and so as their rounding error.
        return np.where(np.abs(values) < 1e-12 * abs(shift), 0.0, values)


@dataclass(frozen=True, eq=False)
class Batch:
    """Prepared rows. `used` gives the place of each among the rows that came in; the others get no group."""

    scaled: Floats
    used: Counts
    has_blanks: bool

    def rows(self, **options: Any) -> Rows:
        return as_rows(self.scaled, missing="ignore" if self.has_blanks else "error", **options)

    def nearest(self, centers: Floats) -> Labels:
        return self.rows().nearest(centers) if len(self.used) else np.empty(0, np.int32)

    def groups_in(self, table: Table, labels: Labels) -> Counts:
        """The group of each row of the table that the batch came from: from 1, with 0 for a row that has none."""
        groups = np.zeros(table.n_rows, np.int64)
        groups[self.used] = labels + 1
        return groups

    @property
    def n_rows_with_blanks(self) -> int:
        return int(np.isnan(self.scaled).any(axis=1).sum()) if self.has_blanks else 0

    def subset(self, rows: Counts | slice) -> "Batch":
        return Batch(self.scaled[rows], self.used[rows], self.has_blanks)

    def lengths(self, squared_distances: Floats) -> Floats:
        """Distances from their squares, one or several to a row. A blank counts like the row's average column."""
        if self.has_blanks:
            filled_share = 1 - np.isnan(self.scaled).mean(axis=1)
            squared_distances = (squared_distances.T / filled_share).T
        return np.sqrt(squared_distances)

    def distances(self, centers: Floats, labels: Labels) -> Floats:
        """Each row's distance to its own center."""
        return self.lengths(self.rows().distances_to_own(centers, labels))

    def distance_blocks(self, centers: Floats) -> Iterator[Floats]:
        """Each row's distance to each center, a block of rows at a time."""
        step = max(1, 2**18 // len(centers))
        for start in range(0, len(self.used), step):
            block = self.subset(slice(start, start + step))
            yield block.lengths(block.rows().squared_distances(centers))


@dataclass(frozen=True)
class Preparation:
    features: tuple[Feature, ...]
    blank: Blank
    metric: str = "euclidean"
    """Under "cosine", each row is brought to length 1. There 1 - cos is half the squared distance."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    def values_in(self, table: Table) -> list[Floats]:
        """Each feature's values in any table, or in any part of one."""
        columns, _ = matching_columns(table, self.names)
        for feature, column in zip(self.features, columns, strict=True):
            if feature.unit and column.unit not in (None, feature.unit):
                raise InputError(
                    f"{table.source}, row {table.lines[np.argmax(np.abs(column.values) > 0)]}, column "
                    f"{quoted(column.name)} is in {column.unit}, and the groups are in {feature.unit}. Use one unit."
                )
        return [numbers_of(table, column, "Correct it, as the model needs this column.") for column in columns]

    def batch_of(self, table: Table) -> Batch:
        batch = self._apply(self.values_in(table))
        if self.metric == "cosine":
            _to_unit_length(batch, table)
        return batch

    def _apply(self, columns: Sequence[Floats]) -> Batch:
        """Prepare rows that come as one array for each feature, with NaN for blanks."""
        columns, used = settle_blanks(columns, self.blank)
        scaled = np.empty((len(used), len(columns)))
        # Filling a block at a time keeps the strided writes in the cache.
        for start in range(0, len(used), 8192):
            block = slice(start, start + 8192)
            for place, (feature, values) in enumerate(zip(self.features, columns, strict=True)):
                scaled[block, place] = feature.scaled(values[block])
        return Batch(scaled, used, self.blank == "missing" and bool(np.isnan(scaled).any()))

    def unscaled(self, points: Floats) -> Floats:
        """Points of the scaled space, one to a row, in the original units."""
        return np.column_stack([f.unscaled(column) for f, column in zip(self.features, points.T, strict=True)])


def _to_unit_length(batch: Batch, table: Table) -> None:
    rows = batch.scaled
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
    if not (largest > 0).all():
        first = np.argmin(largest > 0)
        place = f"{table.source}, row {table.lines[batch.used[first]]}"
        if largest[first] == 0:
            raise InputError(f"{place} is all zeros, so it has no direction for cosine distance. Remove the row.")
        raise InputError(
            f"{place} has a blank, which does not combine with --metric cosine. "
            "Fill it in, or form the groups with --blank zero or --blank drop."
        )
    # The squares of tiny values would vanish.
    rows /= largest[:, None]
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
