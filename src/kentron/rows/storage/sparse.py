"""Rows in a sparse matrix. SciPy is imported only where it is used, since every fit loads this file."""

import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.exact import NO_LABEL, UNDERFLOWS
from kentron.engine.measures import unit_for
from kentron.engine.once import once
from kentron.engine.source import source_of
from kentron.engine.sparse.center_table import CenterTable
from kentron.engine.sparse.distances import COST_ERROR, add_up_squares, pair_costs, surveyed
from kentron.engine.sparse.matrix import Matrix, apply_moves, matrix_of, moments
from kentron.engine.sparse.screen import SparseLabeller
from kentron.engine.sums import empty_sums
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.layout import LANES, pad_columns
from kentron.errors import InputError
from kentron.rows.checks import check_centers, checked_labels, unusable_cell, without_direction
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Cost, Importance, Rows, Spread
from kentron.rows.sampling import TopRows, WeightedRows, standing_for_all
from kentron.rows.tally import Tally, tally_of

_TABLE_CELLS = 1 << 17  # In a block of a distance table: see `python -m benchmarks.sparse`.
CANCELLED = 2.0**-8  # A squared distance below this share of the squared lengths is measured again.
_MOST_COLUMNS = 2**31 - 2**16  # Kernels count columns in 32 bits.


class SparseRows(Rows):
    traits = frozenset({Trait.SPARSE})

    def __init__(self, matrix: Matrix, weights: Floats | None, threads: int) -> None:
        self.n_rows, self.n_columns = len(matrix.factors), matrix.n_columns
        self.matrix, self.weights, self.threads = matrix, np.ones(self.n_rows) if weights is None else weights, threads

    @once
    def spread(self) -> Spread:
        origin = np.zeros(self.n_columns)
        rough = Spread.from_moments(origin, moments(self.matrix, self.weights, origin)).mean
        return Spread.from_moments(rough, moments(self.matrix, self.weights, rough))

    def directions(self) -> "SparseRows":
        """The same rows at unit length, without a copy."""
        squares, (starts, _, values, _, _) = self._squares, self.matrix
        lengths = np.sqrt(squares)
        for row in np.flatnonzero(~((squares > UNDERFLOWS) & (squares < np.inf))):
            lengths[row] = np.hypot.reduce(np.abs(values[starts[row] : starts[row + 1]]))
            if not 2.0**-1022 < lengths[row] < np.inf:
                raise without_direction(int(row), zeros=not lengths[row])
        return self._times(1 / lengths)

    def partition(self, k: int, threads: int) -> "SparsePartition":
        return SparsePartition(self, k, threads)

    def nearest(self, centers: Floats) -> Labels:
        labeller = SparseLabeller(self.matrix, len(centers), self.threads)
        labeller.label(self.pad_columns(centers))
        return labeller.labels

    def cost_at(self, centers: Floats) -> float:
        return float(self.weighted(self.distances_to_own(centers, self.nearest(centers))).sum())

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        labels = checked_labels(labels, self.n_rows, len(centers))
        exact = surveyed(self.pad_columns(centers), self.n_columns, self.threads)
        return pair_costs(self.matrix, np.arange(self.n_rows), exact, labels, self.threads)

    def spaced(self, count: int) -> WeightedRows:
        return self.take(np.arange(0, self.n_rows, -(-self.n_rows // count)))

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        labels = self.nearest(centers)
        drawn = self.drawn(count, importance(labels, self.distances_to_own(centers, labels)), rng)
        return drawn.take(np.arange(drawn.n_rows))

    def drawn(self, count: int, importance: Floats, rng: np.random.Generator) -> "SparseRows":
        """A priority sample that stays sparse: all rows of positive weight, if there are no more than `count`."""
        return self.subset(*self.draw(count, importance, rng))

    def draw(self, count: int, importance: Floats, rng: np.random.Generator) -> tuple[Counts, Floats]:
        """The numbers and the weights of that sample's rows."""
        odds = self.weighted(importance)
        chosen, bar = TopRows.none(count + 1).joined_by(odds / (1 - rng.random(self.n_rows)), 0).drawn()
        return chosen, standing_for_all(self.weights[chosen], bar, odds[chosen])

    def subset(self, rows: Counts, weights: Floats | None) -> "SparseRows":
        """A copy of some rows, with these weights."""
        part = self._stored[rows]
        matrix = matrix_of(part.indptr, part.indices, part.data, self.matrix.factors[rows], self.n_columns)
        return SparseRows(matrix, weights, self.threads)

    def narrowed(self) -> "SparseRows":
        """These rows with only the columns that they store."""
        starts, columns, values, factors, _ = self.matrix
        is_kept = np.zeros(self.n_columns, bool)
        is_kept[columns if len(columns) else 0] = True
        places = np.cumsum(is_kept, dtype=np.int32) - 1
        matrix = matrix_of(starts, places[columns], values, factors, places[-1] + 1)
        return SparseRows(matrix, self.weights, self.threads)

    def in_range(self) -> tuple["SparseRows", float]:
        factor = self.spread.factor_into_range(lambda: float(np.abs(self.matrix.values).max(initial=0)))
        return self if factor == 1 else self._times(factor), factor

    def means_of(self, labels: Labels, fallback: Floats) -> Floats:
        """The clusters' means, or an empty one's row of `fallback`."""
        return _Summer(self, len(fallback), self.threads).tally(labels, self.pad_columns(fallback)).means

    def take(self, rows: NDArray[Any]) -> WeightedRows:
        return WeightedRows(self.as_scipy(rows).toarray(), self.weights[rows])

    def as_scipy(self, rows: Any) -> Any:
        """A copy of some rows, with their factors applied."""
        part = self._stored[rows]
        part.data = part.data * np.repeat(self.matrix.factors[rows], np.diff(part.indptr))
        return part

    def weighted(self, costs: Floats) -> Floats:
        """A row of weight zero costs nothing, even at an infinite distance."""
        return np.where(self.weights > 0, costs, 0.0) * self.weights

    def pad_columns(self, centers: Floats) -> Floats:
        check_centers(centers, self.n_columns)
        return pad_columns(centers) if self.n_columns % LANES else np.require(centers, np.float64, ("C", "A", "W"))

    @once
    def _stored(self) -> Any:
        from scipy.sparse import csr_array

        starts, columns, values, _, _ = self.matrix
        # With starts of another type, SciPy would copy the columns.
        starts = starts.astype(np.int32) if len(values) < 2**31 else starts
        return csr_array((values, columns, starts), shape=(self.n_rows, self.n_columns))

    def _times(self, factors: Floats | float) -> "SparseRows":
        starts, columns, values, own, n_columns = self.matrix
        return SparseRows(matrix_of(starts, columns, values, own * factors, n_columns), self.weights, self.threads)

    @once
    def _squares(self) -> Floats:
        squares = np.empty(self.n_rows)
        add_up_squares(self.matrix, np.empty(LANES), squares)
        return squares

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        centers, k = self.pad_columns(centers), len(centers)
        unit = unit_for(centers)
        rows, centers = (self, centers) if unit == 1 else (self._times(1 / unit), centers / unit)
        exact, squares = surveyed(centers, self.n_columns, self.threads), rows._squares
        by_column, table = CenterTable(centers, self.threads), np.empty((self.n_rows, k), dtype)
        step = _TABLE_CELLS // k + 1

        @np.errstate(over="ignore", under="ignore", invalid="ignore")
        def task(start: int, stop: int) -> None:
            for first in range(start, stop, step):
                run = slice(first, min(first + step, stop))
                both = squares[run, np.newaxis] + exact.squares[:, 0]
                block = both - 2 * by_column.products(rows.matrix, run.start, run.stop)
                near, labels = np.nonzero(~(block > CANCELLED * both))
                block[near, labels] = pair_costs(rows.matrix, near + first, exact, labels.astype(np.int32), 1)
                table[run] = block * unit * unit if squared else np.sqrt(block) * unit

        over_ranges(task, self.n_rows, (len(self.matrix.values) + 8 * self.n_rows) * k, self.threads)
        return table


class _Summer:
    """Keeps the clusters' sums in step with the labels."""

    def __init__(self, rows: SparseRows, k: int, threads: int) -> None:
        self._rows, self._k, self._threads = rows, k, threads
        self._sums = empty_sums(source_of(np.empty((1, rows.n_columns))), k, weighted=True)
        self._previous = np.full(rows.n_rows, NO_LABEL, np.int32)

    def tally(self, labels: Labels, centers: Floats) -> Tally:
        changed = self._enter(self._previous, labels)
        self._previous[:] = labels
        return tally_of(self._sums, centers, self._rows.n_columns, changed, self._threads, self._add_up)

    def _add_up(self) -> None:
        self._enter(np.full_like(self._previous, NO_LABEL), self._previous)

    def _enter(self, before: Labels, after: Labels) -> int:
        rows, changed = self._rows, int(np.count_nonzero(before != after))
        task = partial(apply_moves, rows.matrix, rows.weights, before, after, self._sums)
        over_ranges(task, self._k, 20 * changed * len(rows.matrix.values) / rows.n_rows, self._threads)
        return changed


class SparsePartition:
    def __init__(self, rows: SparseRows, k: int, threads: int) -> None:
        self._rows = SparseRows(rows.matrix, rows.weights, threads)
        self._labeller, self._summer = SparseLabeller(rows.matrix, k, threads), _Summer(rows, k, threads)

    def assign(self, centers: Floats) -> Tally:
        centers = self._rows.pad_columns(centers)
        self._labeller.label(centers)
        return self._summer.tally(self.labels(), centers)

    def labels(self) -> Labels:
        return self._labeller.labels

    def cost(self, centers: Floats) -> Cost:
        costs = self._rows.weighted(self._rows.distances_to_own(centers, self.labels()))
        sizes = np.bincount(self.labels(), minlength=len(centers))
        return Cost(sizes, np.bincount(self.labels(), costs, len(centers)).astype(np.float64))

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        rows, labels = self._rows, self.labels()
        exact = surveyed(rows.pad_columns(centers), rows.n_columns, rows.threads)
        listed = np.flatnonzero(rows.weights)
        rough = pair_costs(rows.matrix, listed, exact, labels[listed], rows.threads)
        # Rows that share no column with their center are often a rounding apart, so the farthest get dense rows' bits.
        listed = listed[(rough > 0) & (rough >= np.sort(rough)[-count:][0] * (1 - 8 * COST_ERROR))]
        distances = pair_costs(rows.matrix, listed, exact, labels[listed], rows.threads, error=0.0)
        chosen = listed[np.argsort(-distances, kind="stable")[: min(count, np.count_nonzero(distances))]]
        taken = rows.take(chosen)
        return WeightedRows(taken.values, taken.weights, labels[chosen])


def compressed(table: Any) -> Matrix:
    """The table's cells as `toarray` would give them. Its arrays are shared where they can be, and never changed."""
    from scipy import sparse

    n_rows, n_columns = table.shape
    if table.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, but its type is {table.dtype}.")
    if n_columns > _MOST_COLUMNS:
        raise InputError(f"The data has {n_columns:,} columns, and a sparse matrix may have at most {_MOST_COLUMNS:,}.")
    rows = checked_csr(table)
    rows = sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)  # Its flags may be out of date.
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    matrix = matrix_of(rows.indptr, rows.indices, rows.data, np.ones(n_rows), n_columns)
    _refuse_unusable_values(matrix)
    return matrix


def checked_csr(table: Any) -> Any:
    """The table in CSR format, with every index in range."""
    try:
        rows = _checked(table)
        return rows if rows.format == "csr" else _checked(rows.tocsr())
    except (ValueError, TypeError) as error:
        raise InputError(f"The sparse matrix is malformed: {error}. Build it again from valid indices.") from error


def _checked(table: Any) -> Any:
    """SciPy's conversions trust the indices, and its checks replace a matrix's arrays, so they get a twin."""
    from scipy import sparse

    if table.format == "coo":
        return sparse.coo_array((table.data, table.coords), shape=table.shape)
    if table.format not in ("csr", "csc", "bsr"):
        return table
    if table.indices.dtype.kind not in "iu" or table.indptr.dtype.kind not in "iu":
        raise ValueError("indices and indptr must be whole numbers")
    if (table.indptr[1:] < table.indptr[:-1]).any():
        raise ValueError("indptr must not fall")
    twin = copy.copy(table)
    twin.check_format(full_check=True)
    return twin


def _refuse_unusable_values(matrix: Matrix) -> None:
    finite = np.isfinite(matrix.values)
    if not finite.all():
        position = finite.argmin()
        row = matrix.starts.searchsorted(position, "right") - 1
        raise unusable_cell(int(row), matrix.columns[position], matrix.values[position], may_ignore=False)
