"""Labels for sparse rows: Hamerly's bound, a float32 screen, and the float64 check. docs/sparse.md has the bounds."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.exact import NO_LABEL, RESCUE, UNDERFLOWS
from kentron.engine.frame import FAR, GROW, SHRINK, TINY, drift_between
from kentron.engine.sparse.distances import Centers, Unpacked, defining_sum, estimate, room_to_unpack, surveyed, unpack
from kentron.engine.sparse.matrix import Matrix, cell, span
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import append, lowest
from kentron.engine.vectors.lanes import as_doubles, counting, element, fma, lesser, load, spread, store, where
from kentron.engine.vectors.layout import aligned, padded

_BAND, _COLUMNS_A_TURN = 32, 32  # Centers scored, and columns packed, at a time: see `python -m benchmarks.sparse`.
_LONGEST_ROW = 2**23  # The float32 bound holds for rows of fewer cells.


class _Packed(NamedTuple):
    scale: float  # A power of two that brings a typical value near 1.
    factors: Singles  # -2 x center, by column and center. Empty where the rows are too few to pay for it.
    squares: Floats  # NaN for a center too far for float32.
    lengths: Floats
    eligible: Labels  # 0 for padding, and for a copy of an earlier center.
    losses: Floats  # How much of its slack a row of each cluster has lost since the last pass.


class _Scratch(NamedTuple):
    floors: Floats  # Lower bounds on a row's squared distances, or NaN.
    shortlist: Labels
    row: Unpacked


class SparseLabeller:
    """Labels rows with their nearest centers, and remembers what makes the next pass cheap."""

    def __init__(self, matrix: Matrix, k: int, threads: int) -> None:
        self._matrix, self._threads, self._width = matrix, threads, padded(k, _BAND)
        self.labels: Labels = np.full(len(matrix.factors), NO_LABEL, np.int32)
        self._slack = np.zeros(len(self.labels))
        self._scale = _scale_for(matrix)
        worth_packing = len(matrix.values) + 4 * len(self.labels) > matrix.n_columns / 8
        self._factors = aligned(matrix.n_columns * self._width * worth_packing, np.float32)
        self._before: Floats | None = None

    def label(self, centers: Floats) -> None:
        """The centers are padded, and must stay as they are until the next pass is over."""
        matrix, n_rows = self._matrix, len(self.labels)
        exact = surveyed(centers, matrix.n_columns, self._threads)
        packed = self._packed(exact)

        def task(start: int, stop: int) -> None:
            shortlist = np.empty(self._width + _BAND, np.int32)
            scratch = _Scratch(np.empty(self._width), shortlist, room_to_unpack(matrix, start, stop))
            _assign(matrix, exact, packed, self.labels, self._slack, scratch, start, stop)

        over_ranges(task, n_rows, (len(matrix.values) + 8 * n_rows) * self._width, self._threads)

    def _packed(self, centers: Centers) -> _Packed:
        k, squares, eligible = len(centers.values), np.zeros(self._width), np.zeros(self._width, np.int32)
        with np.errstate(over="ignore", under="ignore"):
            squares[:k] = centers.squares[:, 0] * self._scale * self._scale
        squares[~(squares < FAR)] = np.nan
        eligible[_first_copies(centers)] = 1
        packed = _Packed(self._scale, self._factors, squares, np.sqrt(squares), eligible, self._losses(centers.values))
        columns = len(self._factors) // self._width
        if columns:
            over_ranges(lambda *run: _pack(centers.values, packed, *run), columns, 2 * columns * k, self._threads)
        return packed

    def _losses(self, centers: Floats) -> Floats:
        before, self._before, drifts = self._before, centers, np.zeros(len(centers))
        if before is not None:
            over_ranges(
                lambda *run: _drifts(before, centers, self._scale, drifts, *run),
                len(drifts),
                centers.size,
                self._threads,
            )
        fastest = drifts.argmax()
        losses = drifts + drifts[fastest]
        losses[fastest] = drifts[fastest] + np.delete(drifts, fastest).max(initial=0)
        return losses


def _scale_for(matrix: Matrix) -> float:
    """Any scale gives the same labels. A good one leaves fewer rows to the float64 check."""
    positions = np.arange(0, len(matrix.values), len(matrix.values) // 255 + 1)
    sizes = np.abs(matrix.values[positions] * matrix.factors[matrix.starts.searchsorted(positions, "right") - 1])
    sizes = np.sort(sizes[sizes > 0])
    return 2.0 ** -max(-400, min(math.frexp(sizes[len(sizes) // 2])[1], 400)) if len(sizes) else 1.0


def _first_copies(centers: Centers) -> list[int]:
    """The centers that repeat no earlier one. A repeat never wins, and would tie for every row of its cluster."""
    alike: dict[bytes, int] = {}
    firsts = []
    for center, values in enumerate(centers.values):
        earlier = alike.setdefault(centers.squares[center].tobytes() + centers.vectors[center, 0].tobytes(), center)
        if earlier == center or not np.array_equal(centers.values[earlier], values):
            firsts.append(center)
    return firsts


@kernel
def _drifts(before: Floats, after: Floats, scale: float, drifts: Floats, low: int, high: int) -> None:
    for center in range(low, high):
        drifts[center] = drift_between(before, after, center, scale)


@kernel
def _pack(centers: Floats, packed: _Packed, start: int, stop: int) -> None:
    for first in range(start, stop, _COLUMNS_A_TURN):
        for center in range(len(centers)):
            for column in range(first, min(first + _COLUMNS_A_TURN, stop)):
                value = element(centers, center * centers.shape[1] + column) * packed.scale
                packed.factors[np.uint64(column * len(packed.squares) + center)] = -2 * value


@kernel
def _assign(
    matrix: Matrix,
    centers: Centers,
    packed: _Packed,
    labels: Labels,
    slack: Floats,
    scratch: _Scratch,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        slack[row] = (slack[row] - packed.losses[max(labels[row], 0)]) * SHRINK
        if slack[row] > 0:
            continue
        ceiling, count = _screen(matrix, row, packed, scratch.floors), 0
        for band in range(0, len(packed.squares), 16):
            close = ~(load(scratch.floors, band, 16) > ceiling) & (load(packed.eligible, band, 16) != 0)
            count = append(scratch.shortlist, count, counting(band, 16), close)
        if count > 1:
            count = _narrow(matrix, row, centers, scratch, count)
            labels[row], slack[row] = _decide(matrix, row, centers, scratch, count), 0.0
            continue
        labels[row] = scratch.shortlist[0]
        scratch.floors[labels[row]] = math.inf
        floor = spread(FAR, 16)
        for band in range(0, len(centers.values), 16):
            floors = load(scratch.floors, band, 16)
            floor = lesser(where(counting(band, 16) < len(centers.values), where(floors > 0, floors, 0.0), FAR), floor)
        slack[row] = math.sqrt(lowest(floor)) * SHRINK - math.sqrt(ceiling) * GROW


@inlined
def _screen(matrix: Matrix, row: int, packed: _Packed, floors: Floats) -> float:
    """Write a lower bound on the row's squared distance to each center. Returns an upper bound on the least."""
    width, square, (first, last) = len(packed.squares), 0.0, span(matrix, row)
    single, double = (last - first + 4) * 2.0**-22, (matrix.n_columns + 32) * 2.0**-50
    ceiling = spread(math.inf, _BAND)
    for band in range(0, width, _BAND):
        products, square = spread(np.float32(0), _BAND), 0.0
        for position in range(first, last if len(packed.factors) else first):
            column, value = cell(matrix, row, position)
            value *= packed.scale
            square += value * value
            products = fma(load(packed.factors, column * width + band, _BAND), np.float32(value), products)
        if not (square < FAR and last - first < _LONGEST_ROW and len(packed.factors)):
            square = math.nan
        both = load(packed.squares, band, _BAND) + square
        error = load(packed.lengths, band, _BAND) * (single * math.sqrt(square)) + both * double + TINY
        distances = both + as_doubles(products)
        store(floors, band, distances - error)
        ceiling = lesser(where(load(packed.eligible, band, _BAND) != 0, distances + error, math.inf), ceiling)
    return lowest(ceiling)


@inlined
def _narrow(matrix: Matrix, row: int, centers: Centers, scratch: _Scratch, count: int) -> int:
    """Shorten the list by float64 estimates, for the centers whose defining sum would take much longer."""
    ceiling, kept, (first, last) = math.inf, 0, span(matrix, row)
    for position in range(count):
        center = scratch.shortlist[position]
        scratch.floors[center] = 0.0
        if centers.counts[center] > 4 * (last - first) + 32:
            distance, error = estimate(matrix, row, centers, center)
            error += distance * (matrix.n_columns + 32) * 2.0**-50 + UNDERFLOWS
            scratch.floors[center] = distance - error
            ceiling = distance + error if distance + error < ceiling else ceiling
    for position in range(count):
        scratch.shortlist[kept] = center = scratch.shortlist[position]
        kept += not scratch.floors[center] > ceiling
    return kept


@helper
def _decide(matrix: Matrix, row: int, centers: Centers, scratch: _Scratch, count: int) -> int:
    """The nearest center on the list, which rises."""
    winner, unit = scratch.shortlist[0], 1.0
    if count == 1:
        return winner
    unpack(matrix, row, scratch.row)
    while True:
        least = math.inf
        for position in range(count):
            distance = defining_sum(scratch.row, centers, scratch.shortlist[position], matrix.n_columns, unit, True)
            if distance < least:
                winner, least = scratch.shortlist[position], distance
        if unit != 1.0 or UNDERFLOWS <= least < math.inf:
            return winner
        unit = 1.0 / RESCUE if least < UNDERFLOWS else RESCUE
