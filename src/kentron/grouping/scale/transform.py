"""A preparation once it is decided: the same arithmetic for the rows of the fit and for any later batch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank, settle_blanks
from kentron.grouping.columns.lookup import matching_columns, numbers_of
from kentron.grouping.encoders import Encoder, NumberEncoder
from kentron.grouping.scale.stretch import Stretch
from kentron.rows import Rows, as_rows
from kentron.tables import Column, Table
from kentron.text import quoted

Item = TypeVar("Item")

LARGEST_WEIGHT = 1e30
_BLOCK_ROWS = 8192
"""Filling so many rows at a time keeps the strided writes in the cache."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Prepared rows. `used` gives the place of each among the rows that came in; the others get no group."""

    scaled: Floats
    """What k-means works on."""
    coordinates: Floats
    """The same before any learned scale: each column's own, with NaN for its blanks."""
    used: Counts
    has_blanks: bool
    """In `scaled`. A learned scale fills them."""
    metric: str
    weights: Floats | None
    wild: np.ndarray
    """Which rows have a value far beyond its cap."""

    def stretched(self, stretch: Stretch | None) -> "Batch":
        """The same rows on this learned scale, or on none."""
        if stretch is None:
            return replace(self, scaled=self.coordinates, has_blanks=bool(np.isnan(self.coordinates).any()))
        scaled = np.empty_like(self.coordinates)
        for start in range(0, len(scaled), _BLOCK_ROWS):
            scaled[start : start + _BLOCK_ROWS] = stretch.of(self.coordinates[start : start + _BLOCK_ROWS])
        return replace(self, scaled=scaled, has_blanks=False)

    def rows(self, **limits: Any) -> Rows:
        """The one value that choosing k and fitting take: these rows with their weights and their objective."""
        missing = "ignore" if self.has_blanks else "error"
        return as_rows(self.scaled, self.weights, missing=missing, metric=self.metric, **limits)

    def euclidean_rows(self) -> Rows:
        """For lengths and borders in the scaled space. Under the cosine metric it ranks centers just as `rows` does."""
        return replace(self, metric="euclidean").rows()

    def weights_at(self, rows: np.ndarray | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def nearest(self, centers: Floats) -> Labels:
        return self.euclidean_rows().nearest(centers) if len(self.used) else np.empty(0, np.int32)

    def groups_in(self, table: Table, labels: Labels) -> Counts:
        """The group of each row of the table that the batch came from: from 1, with 0 for a row that has none."""
        groups = np.zeros(table.n_rows, np.int64)
        groups[self.used] = labels + 1
        return groups

    @property
    def n_rows_with_blanks(self) -> int:
        return int(np.isnan(self.coordinates).any(axis=1).sum()) if self.may_be_blank else 0

    @property
    def may_be_blank(self) -> bool:
        """Whether `coordinates` can hold NaN."""
        return self.has_blanks or self.scaled is not self.coordinates

    def subset(self, rows: Counts | slice) -> "Batch":
        scaled = self.scaled[rows]
        coordinates = scaled if self.scaled is self.coordinates else self.coordinates[rows]
        return Batch(
            scaled, coordinates, self.used[rows], self.has_blanks, self.metric, self.weights_at(rows), self.wild[rows]
        )

    def lengths(self, squared_distances: Floats) -> Floats:
        """Distances from their squares, one or several to a row. A blank counts like the row's average column."""
        if self.has_blanks:
            filled_share = 1 - np.isnan(self.scaled).mean(axis=1)
            squared_distances = (squared_distances.T / filled_share).T
        return np.sqrt(squared_distances)

    def distances(self, centers: Floats, labels: Labels) -> Floats:
        """Each row's distance to its own center."""
        return self.lengths(self.euclidean_rows().distances_to_own(centers, labels))

    def distance_blocks(self, centers: Floats) -> Iterator[Floats]:
        """Each row's distance to each center, a block of rows at a time."""
        step = max(1, 2**18 // len(centers))
        for start in range(0, len(self.used), step):
            block = self.subset(slice(start, start + step))
            yield block.lengths(block.euclidean_rows().squared_distances(centers))


@dataclass(frozen=True)
class Preparation:
    """Each encoder takes a run of `names`, the table's columns, and fills a run of the coordinates."""

    encoders: tuple[Encoder, ...]
    blank: Blank
    metric: str = "euclidean"
    """Under "cosine", each row is brought to length 1. There 1 - cos is half the squared distance."""
    weight_column: str | None = None
    """Holds the weight of each row of the fit. It has no part in placing later rows, and is not saved."""
    stretch: Stretch | None = None
    blank_codes: Mapping[str, float] = field(default_factory=dict)
    """For some columns, a number such as -999 that the fit read as a blank. Later rows may not show that."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for encoder in self.encoders for name in encoder.columns)

    @cached_property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @cached_property
    def owners(self) -> Counts:
        """For each column, the place of its encoder."""
        return np.repeat(np.arange(len(self.encoders)), [len(encoder.columns) for encoder in self.encoders])

    @cached_property
    def spans(self) -> list[slice]:
        """For each encoder, its coordinates."""
        return _runs([encoder.width for encoder in self.encoders])

    @cached_property
    def starts(self) -> Counts:
        return np.array([span.start for span in self.spans])

    @cached_property
    def numbers(self) -> dict[int, NumberEncoder]:
        """The columns of plain measurements, by their places."""
        return {j: own for j, at in enumerate(self.owners) if isinstance(own := self.encoders[at], NumberEncoder)}

    @property
    def number_names(self) -> tuple[str, ...]:
        """The columns whose cells must be numbers."""
        return tuple(name for encoder in self.encoders if encoder.reads_numbers for name in encoder.columns)

    @property
    def coordinate_names(self) -> list[str]:
        return [quoted(encoder.name) for encoder in self.encoders for _ in range(encoder.width)]

    def by_encoder(self, items: Sequence[Item]) -> list[tuple[Encoder, Sequence[Item]]]:
        """From an item for each column, each encoder with its own."""
        runs = _runs([len(encoder.columns) for encoder in self.encoders])
        return [(encoder, items[run]) for encoder, run in zip(self.encoders, runs, strict=True)]

    def by_column(self, combine: np.ufunc, figures: np.ndarray) -> np.ndarray:
        """From a figure for each coordinate, along the last axis, one for each column.

        A lone coordinate stays as it is, so `numpy.hypot` gives a number's signed offset and a wider column's length.
        """
        return combine.reduceat(figures, self.starts, axis=-1)[..., self.owners]

    def columns_in(self, table: Table) -> tuple[list[Column], list[str]]:
        """The table's columns for these, with the fit's codes as blanks, and any note on how they were matched."""
        columns, notes = matching_columns(table, self.names)
        codes = {} if table.keeps_999 else self.blank_codes
        return [_blanked(column, codes.get(name)) for name, column in zip(self.names, columns, strict=True)], notes

    def values_in(self, table: Table) -> list[Floats]:
        """Each column's values in any table, or in any part of one."""
        columns, _ = self.columns_in(table)
        return [values for encoder, own in self.by_encoder(columns) for values in encoder.read(table, own)]

    def weights_in(self, table: Table, used: Counts) -> Floats | None:
        if self.weight_column is None:
            return None
        weights = numbers_of(table, table.column(self.weight_column), "Give --weight a column of numbers.")[used]
        if not (valid := (weights >= 0) & (weights <= LARGEST_WEIGHT)).all():
            row = valid.argmin()
            found = "blank" if np.isnan(weights[row]) else f"{weights[row]:g}"
            raise InputError(
                f"{table.source}, row {table.lines[used[row]]}, column {quoted(self.weight_column)}: a weight cannot "
                f"be {found}. Give a number from 0 to {LARGEST_WEIGHT:g}."
            )
        return weights

    def batch_of(self, table: Table) -> Batch:
        columns, used = settle_blanks(self.values_in(table), self.blank)
        scaled, shared_out = np.empty((len(used), self.width)), self.by_encoder(columns)
        for start in range(0, len(used), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            for (encoder, own), span in zip(shared_out, self.spans, strict=True):
                coordinates = encoder.encode([values[block] for values in own])
                np.multiply(coordinates, math.sqrt(encoder.weight), out=scaled[block, span])
        wild = np.zeros(len(used), bool)
        for encoder, own in shared_out:
            wild |= encoder.is_wild(own)
        has_blanks = self.blank == "missing" and bool(np.isnan(scaled).any())
        batch = Batch(scaled, scaled, used, has_blanks, self.metric, self.weights_in(table, used), wild)
        if self.metric == "cosine":
            _to_unit_length(batch, table)
        return batch.stretched(self.stretch) if self.stretch else batch

    def unstretched(self, points: Floats) -> Floats:
        """Points of the scaled space, as each column's own coordinates."""
        return points @ np.linalg.pinv(self.stretch.matrix) if self.stretch else points

    def encoded(self, points: Floats) -> list[Floats]:
        """For each encoder, its share of these rows of coordinates, without its weight."""
        return [points[:, span] / math.sqrt(own.weight) for own, span in zip(self.encoders, self.spans, strict=True)]

    def unscaled(self, points: Floats) -> Floats:
        """Rows of coordinates, with a value for each column in its original units."""
        pairs = zip(self.encoders, self.encoded(points), strict=True)
        return np.column_stack([values for encoder, own in pairs for values in encoder.decode(own)])


def _blanked(column: Column, code: float | None) -> Column:
    if code is None or code == column.blank_code:
        return column
    return replace(column, values=np.where(column.values == code, np.nan, column.values), blank_code=code)


def _runs(lengths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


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
