"""Rows in an array, with or without blanks."""

import math
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.codebook import Codebook
from kentron.engine.exact import NO_LABEL, nearest_unscreened
from kentron.engine.frame import Frame, frame_around, plain_frame, recentered
from kentron.engine.measures import cluster_costs, distance_table, lengths_of, moments, row_costs
from kentron.engine.once import once
from kentron.engine.passes import Labeller, Progress, enter_moves, no_labels, prefers_bytes
from kentron.engine.source import source_of
from kentron.engine.sums import Accumulator, new_accumulator
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.layout import pad_columns
from kentron.errors import InputError
from kentron.rows.checks import NO_NEAREST, check_centers, checked_labels, unusable_cell, without_direction
from kentron.rows.protocol import Cost, Importance, Rows, Spread
from kentron.rows.sampling import TopRows, WeightedRows, rows_at, skipped
from kentron.rows.tally import Tally, tally_of

# `python -m benchmarks.speed` shows the effect of these.
_BLOCK_ROWS, _FRAME_ROWS, _NARROW_FRAME_ROWS = 1 << 17, 255, 31
_NUMPY_WORK = 10  # For each row, of a few NumPy calls.
# Beyond so many columns, a copy costs less than fetching single rows cell by cell. For a large table, memory counts.
_MOST_SCATTERED_COLUMNS, _MOST_IN_A_LARGE_TABLE, _LARGE_TABLE_BYTES = 10, 64, 1 << 28
_FEW_ROWS = 4  # Measuring these costs less than getting the centers ready for a screen.
_WORTH_RECENTERING = 10_000  # Rows. Batches are shorter, and are seen once.
_TINY_JOB = 100_000
_UNWEIGHTED = np.empty(0)


class DenseRows(Rows):
    """With `factors`, each row counts as multiplied by its own."""

    def __init__(
        self, values: NDArray[Any], weights: Floats | None, *, blanks: bool, threads: int, factors: Floats | None = None
    ) -> None:
        self.values, self.threads, self._factors = values, threads, factors
        self.n_rows, self.n_columns = values.shape
        self.weights = _UNWEIGHTED if weights is None else weights
        # min() is NaN exactly where there is a blank, and rows without any take the faster way.
        self.source = source_of(values, blanks=blanks and math.isnan(values.min()), factors=factors)

    @classmethod
    def of(cls, taken: WeightedRows, threads: int = 1) -> "DenseRows":
        return cls(taken.values, np.array(taken.weights), blanks=True, threads=threads)

    @once
    def frame(self) -> Frame:
        return frame_around(self._spaced_values())

    @once
    def _frame_at_mean(self) -> Frame:
        return recentered(self.frame, self._spaced_values(), self.spread.mean)

    def _spaced_values(self) -> Floats:
        count = min(max(self.n_rows // 128, 9), _NARROW_FRAME_ROWS if self.n_columns < 16 else _FRAME_ROWS)
        return self.take(slice(None, None, self.n_rows // count + 1)).values

    @once
    def spread(self) -> Spread:
        # Cancellation is slight where the pivot is a typical row, or the heaviest one.
        pivot = self.frame.origin[: self.n_columns]
        if len(self.weights):
            heaviest = self.take([self.weights.argmax()]).values[0]
            pivot = np.where(np.isnan(heaviest), pivot, heaviest)
        spread = Spread.from_moments(pivot, moments(self.source, self.weights, pivot, self.threads))
        if not math.isfinite(spread.total_ss):
            self._refuse_unusable_values()
        return spread

    def take_after(self, whole: Rows) -> None:
        if isinstance(whole.plain, DenseRows):
            self.frame = whole.plain.frame

    def directions(self) -> "DenseRows":
        """The same rows at unit length, without a copy."""
        origin, labels = np.zeros((1, self.n_columns)), np.zeros(self.n_rows, np.int32)
        lengths = lengths_of(self.values, row_costs(self.source, pad_columns(origin), labels, self.threads))
        usable = (lengths > 2.0**-1022) & (lengths < np.inf)
        if not usable.all():
            self._refuse_unusable_values()
            row = int(usable.argmin())
            raise without_direction(row, zeros=not self.values[row].any())
        weights = self.weights if len(self.weights) else None
        return DenseRows(self.values, weights, blanks=False, threads=self.threads, factors=1 / lengths)

    def partition(self, k: int, threads: int) -> "DensePartition":
        most = _MOST_IN_A_LARGE_TABLE if self.values.nbytes > _LARGE_TABLE_BYTES else _MOST_SCATTERED_COLUMNS
        rows = self.row_by_row if self.n_columns > most else self
        recenter = self.n_rows >= _WORTH_RECENTERING and prefers_bytes(rows.source, k, one_pass=False)
        frame = self._frame_at_mean if recenter else self.frame
        return DensePartition(rows, k, Labeller(rows.source, frame, threads), threads)

    @once
    def row_by_row(self) -> "DenseRows":
        """These rows, or a copy of them, with each row in one piece."""
        if self.values.strides[1] == self.values.itemsize:
            return self
        copy = np.empty(self.values.shape, self.values.dtype)

        def task(start: int, stop: int) -> None:
            for first in range(start, stop, 256):
                copy[first : first + 256] = self.values[first : first + 256]

        over_ranges(task, self.n_rows, 4 * copy.size, self.threads, 256)
        return self._part(slice(None), copy)

    def nearest(self, centers: Floats | Codebook, progress: Progress | None = None) -> Labels:
        codebook = self._codebook(centers)
        if self.n_rows <= _FEW_ROWS:
            labels = nearest_unscreened(self.source, codebook.padded)
            if progress:
                progress(self.n_rows, self.n_rows)
        else:
            tiny = self.n_rows * len(codebook.centers) * (self.n_columns + 16) < _TINY_JOB
            frame = plain_frame(self.n_columns) if tiny else self.frame
            labels = codebook.label(self.source, frame, self.threads, progress)
        lowest = over_ranges(lambda start, stop: labels[start:stop].min(), len(labels), len(labels) / 2, self.threads)
        if min(lowest) == NO_LABEL:
            self._refuse_unusable_values()
            raise InputError(NO_NEAREST)
        return labels

    def labelled(self, centers: Floats | Codebook, progress: Progress | None = None) -> tuple[Labels, Cost]:
        codebook = self._codebook(centers)
        labels = self.nearest(codebook, progress)
        return labels, Cost(*cluster_costs(self.source, self.weights, codebook.padded, labels, self.threads))

    def cost_at(self, centers: Floats | Codebook) -> float:
        return float(self.labelled(centers)[1].within_ss.sum())

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        check_centers(centers, self.n_columns)
        table, finite = distance_table(self.source, np.asarray(centers, np.float64), dtype, squared, self.threads)
        if not finite:
            self._refuse_unusable_values()
        return table

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        labels = checked_labels(labels, self.n_rows, len(centers))
        return row_costs(self.source, self.pad_columns(centers), labels, self.threads)

    def spaced(self, count: int) -> WeightedRows:
        return self.take(slice(None, None, -(-self.n_rows // count)))

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        """Priority sampling (Duffield, Lund and Thorup), which is sure to take every row of outstanding importance."""

        def top_of(start: int, stop: int) -> TopRows:
            top_rows = TopRows.none(count + 1)
            for first in range(start, stop, _BLOCK_ROWS):
                block = self._part(slice(first, min(first + _BLOCK_ROWS, stop)), threads=1)
                top_rows = top_rows.joined_by(block.priorities(centers, importance, rng, first), first)
            return top_rows

        work = self.n_rows * (self.n_columns + _NUMPY_WORK)
        top_rows = TopRows.merged(*over_ranges(top_of, self.n_rows, work, self.threads, one_each=True))
        skipped(rng, self.n_rows)
        return top_rows.sample(self.take, lambda taken: DenseRows.of(taken, self.threads).odds(centers, importance))

    def priorities(self, centers: Floats, importance: Importance, rng: np.random.Generator, first_row: int) -> Floats:
        """A row's random number goes by its place in the whole, so a sample depends on neither blocks nor threads."""
        return self.odds(centers, importance) / (1 - skipped(deepcopy(rng), first_row).random(self.n_rows))

    def odds(self, centers: Floats, importance: Importance) -> Floats:
        """How much a sample needs each row."""
        labels = self.nearest(centers)
        needed = importance(labels, row_costs(self.source, self.pad_columns(centers), labels, self.threads))
        return needed * self.weights if len(self.weights) else needed

    def largest(self) -> float:
        return max(-float(np.nanmin(self.values, initial=0)), float(np.nanmax(self.values, initial=0)))

    def in_range(self) -> tuple["DenseRows", float]:
        if (factor := self.spread.factor_into_range(self.largest)) == 1:
            return self, 1.0
        weights = self.weights if len(self.weights) else None
        return DenseRows(self.values * factor, weights, blanks=bool(self.source.blanks), threads=self.threads), factor

    def means_of(self, labels: Labels, fallback: Floats) -> Floats:
        """The clusters' means, or an empty one's row of `fallback`. The labels are padded to a multiple of 16."""
        accumulator = new_accumulator(self.source, self.weights, len(fallback))
        self.add_up(labels, accumulator, self.threads)
        return tally_of(accumulator.sums, pad_columns(fallback), self.n_columns, 0, self.threads).means

    def add_up(self, labels: Labels, accumulator: Accumulator, threads: int) -> None:
        """Enter all rows in an empty accumulator. The labels are padded to a multiple of 16."""
        enter_moves(self.source, accumulator, no_labels(self.n_rows), labels, self.n_rows, threads)

    def take(self, rows: Any) -> WeightedRows:
        values = np.asarray(rows_at(self.values, rows), dtype=np.float64)
        if self._factors is not None:
            values = values * self._factors[rows, np.newaxis]
        return WeightedRows(values, self.weights[rows] if len(self.weights) else np.ones(len(values)))

    def blocks(self) -> Iterator[tuple[int, "DenseRows"]]:
        """Runs of rows short enough for temporary arrays, each with its first row's number."""
        for first in range(0, self.n_rows, _BLOCK_ROWS):
            yield first, self._part(slice(first, first + _BLOCK_ROWS))

    def pad_columns(self, centers: Floats) -> Floats:
        check_centers(centers, self.n_columns)
        return pad_columns(centers)

    def _codebook(self, centers: Floats | Codebook) -> Codebook:
        codebook = centers if isinstance(centers, Codebook) else Codebook(centers)
        check_centers(codebook.centers, self.n_columns)
        return codebook

    def _part(self, rows: Any, values: NDArray[Any] | None = None, threads: int = 0) -> "DenseRows":
        weights = self.weights[rows] if len(self.weights) else None
        factors = None if self._factors is None else self._factors[rows]
        values, blanks = self.values[rows] if values is None else values, bool(self.source.blanks)
        part = DenseRows(values, weights, blanks=blanks, threads=threads or self.threads, factors=factors)
        part.take_after(self)
        return part

    def _refuse_unusable_values(self) -> None:
        for first, block in self.blocks():
            unusable = np.isinf(block.values) if self.source.blanks else ~np.isfinite(block.values)
            if unusable.any():
                row, column = np.unravel_index(unusable.argmax(), unusable.shape)
                raise unusable_cell(first + int(row), int(column), float(block.values[row, column]), may_ignore=True)


class Assigner(Protocol):
    labels: Labels

    def relabel(self, centers: Floats, accumulator: Accumulator) -> int:
        """Label all rows, with the centers padded, and enter those that move. Returns their number."""


class DensePartition:
    def __init__(self, rows: DenseRows, k: int, labeller: Assigner, threads: int) -> None:
        self._rows, self._labeller, self._threads = rows, labeller, threads
        self._accumulator = new_accumulator(rows.source, rows.weights, k)

    def assign(self, centers: Floats) -> Tally:
        centers = self._rows.pad_columns(centers)
        changed = self._labeller.relabel(centers, self._accumulator)
        return tally_of(self._accumulator.sums, centers, self._rows.n_columns, changed, self._threads, self._add_up)

    def _add_up(self) -> None:
        self._rows.add_up(self._labeller.labels, self._accumulator, self._threads)

    def labels(self) -> Labels:
        return self._labeller.labels[: self._rows.n_rows]

    def cost(self, centers: Floats) -> Cost:
        rows = self._rows
        return Cost(*cluster_costs(rows.source, rows.weights, rows.pad_columns(centers), self.labels(), self._threads))

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        top_rows, centers = TopRows.none(count), self._rows.pad_columns(centers)
        for first, block in self._rows.blocks():
            distances = row_costs(block.source, centers, self.labels()[first:], self._threads)
            keys = np.where(block.weights > 0, distances, 0) if len(block.weights) else distances
            top_rows = top_rows.joined_by(keys, first)
        chosen = top_rows.rows[np.argsort(-top_rows.keys, kind="stable")]
        taken = self._rows.take(chosen)
        return WeightedRows(taken.values, taken.weights, self.labels()[chosen])
