"""A preparation once it is decided: the same arithmetic for the rows of the fit and for any later batch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank, settle_blanks
from kentron.grouping.columns.lookup import matching_columns
from kentron.grouping.encoders import Encoder, NumberEncoder
from kentron.rows import Rows, as_rows
from kentron.tables import Table

Item = TypeVar("Item")

_BLOCK_ROWS = 8192
"""Filling so many rows at a time keeps the strided writes in the cache."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Prepared rows. `used` gives the place of each among the rows that came in; the others get no group."""

    scaled: Floats
    used: Counts
    has_blanks: bool
    metric: str
    weights: Floats | None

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
        return int(np.isnan(self.scaled).any(axis=1).sum()) if self.has_blanks else 0

    def subset(self, rows: Counts | slice) -> "Batch":
        return replace(self, scaled=self.scaled[rows], used=self.used[rows], weights=self.weights_at(rows))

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

    def by_encoder(self, items: Sequence[Item]) -> list[tuple[Encoder, Sequence[Item]]]:
        """From an item for each column, each encoder with its own."""
        runs = _runs([len(encoder.columns) for encoder in self.encoders])
        return [(encoder, items[run]) for encoder, run in zip(self.encoders, runs, strict=True)]

    def by_column(self, combine: np.ufunc, figures: np.ndarray) -> np.ndarray:
        """From a figure for each coordinate, along the last axis, one for each column.

        A lone coordinate stays as it is, so `numpy.hypot` gives a number's signed offset and a wider column's length.
        """
        return combine.reduceat(figures, self.starts, axis=-1)[..., self.owners]

    def values_in(self, table: Table) -> list[Floats]:
        """Each column's values in any table, or in any part of one."""
        columns, _ = matching_columns(table, self.names)
        return [values for encoder, own in self.by_encoder(columns) for values in encoder.read(table, own)]

    def batch_of(self, table: Table) -> Batch:
        columns, used = settle_blanks(self.values_in(table), self.blank)
        scaled, shared_out = np.empty((len(used), self.width)), self.by_encoder(columns)
        for start in range(0, len(used), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            for (encoder, own), span in zip(shared_out, self.spans, strict=True):
                coordinates = encoder.encode([values[block] for values in own])
                np.multiply(coordinates, math.sqrt(encoder.weight), out=scaled[block, span])
        weights = table.column(self.weight_column).values[used] if self.weight_column else None
        batch = Batch(scaled, used, self.blank == "missing" and bool(np.isnan(scaled).any()), self.metric, weights)
        if self.metric == "cosine":
            _to_unit_length(batch, table)
        return batch

    def encoded(self, points: Floats) -> list[Floats]:
        """For each encoder, its own coordinates of these points of the scaled space, without its weight."""
        return [points[:, span] / math.sqrt(own.weight) for own, span in zip(self.encoders, self.spans, strict=True)]

    def unscaled(self, points: Floats) -> Floats:
        """Points of the scaled space, one to a row, with a value for each column in its original units."""
        pairs = zip(self.encoders, self.encoded(points), strict=True)
        return np.column_stack([values for encoder, own in pairs for values in encoder.decode(own)])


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
