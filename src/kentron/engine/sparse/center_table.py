"""Centers that sparse rows are measured against and added to, at the price of those rows' stored cells alone.

A center is its gain times a column of one table. Shrinking it changes only the gain, and adding a row only the cells
that the row stores.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import NO_LABEL, UNDERFLOWS
from kentron.engine.sparse.matrix import Matrix, cell, span
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import bits, count_bits, first_bit, lowest
from kentron.engine.vectors.emitter import INT64, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import (
    counting,
    element,
    fma,
    lesser,
    load,
    prefetch,
    repeated,
    spread,
    store,
    store_one,
    where,
)
from kentron.engine.vectors.layout import LANES, aligned, padded

_BAND, _BLOCK = 3 * LANES, LANES * LANES
_AHEAD = 2  # Drawn rows lie far apart, so each is asked for so many rows early.
_LEAST_GAIN = 2.0**-8  # Below it a gain goes into its column, whose cells would otherwise grow without bound.


class _Table(NamedTuple):
    cells: Floats  # By column and center.
    k: int
    width: int
    gains: Floats  # Padded by a band.
    squares: Floats  # The centers' squared lengths, padded to the width.


class Labelled(NamedTuple):
    labels: Labels  # NO_LABEL where rounding leaves a doubt.
    distances: Floats  # Squared, as |x|^2 + |c|^2 - 2 x.c.
    squares: Floats  # |x|^2 + |c|^2, which that formula's rounding is relative to.


class CenterTable:
    def __init__(self, centers: Floats, threads: int) -> None:
        """The centers have at least a vector of columns."""
        centers, self._threads = np.require(centers, np.float64, ("C", "A", "W")), threads
        (self._k, self._n_columns), width = centers.shape, padded(len(centers), LANES)
        cells = aligned(self._n_columns * width)
        self._table = _Table(cells, self._k, width, np.ones(width + _BAND), np.zeros(width))
        self._exchange(centers, into_table=True)

    @property
    def squares(self) -> Floats:
        return self._table.squares[: self._k]

    def centers(self) -> Floats:
        """A new array. Until the next change, `label` is exact for it."""
        return self._exchange(np.empty((self._k, self._n_columns)), into_table=False)

    def label(self, matrix: Matrix, rows: Counts) -> Labelled:
        """The listed rows' nearest centers."""
        table, result = self._table, Labelled(np.empty(len(rows), np.int32), np.empty(len(rows)), np.empty(len(rows)))

        def task(start: int, stop: int) -> None:
            _label(matrix, rows, table, np.empty(len(table.gains)), result, start, stop)

        work = len(rows) * (len(matrix.values) / len(matrix.factors) + 8) * table.width
        over_ranges(task, len(rows), work, self._threads)
        return result

    def products(self, matrix: Matrix, start: int, stop: int) -> Floats:
        """Of each of these rows with each center."""
        products = np.empty((stop - start, padded(self._k, _BAND)))
        _multiply(matrix, start, self._table, products)
        return products[:, : self._k]

    def scale(self, factors: Floats) -> None:
        """Multiply each center by its factor."""
        cells, _, width, gains, _ = self._table
        gains[: self._k] *= factors
        with np.errstate(invalid="ignore"):
            self.squares[:] *= factors * factors
        for center in np.flatnonzero(gains < _LEAST_GAIN):
            cells[center::width] *= gains[center]
            gains[center] = 1.0

    def add(self, matrix: Matrix, rows: Counts, labels: Labels, shares: Floats) -> None:
        """Add each listed row, times its share, to the center that its label names."""
        _add(matrix, rows, labels, shares, self._table)

    def _exchange(self, centers: Floats, into_table: bool) -> Floats:
        def task(start: int, stop: int) -> None:
            _transpose(centers, self._table, into_table, start, stop)

        over_ranges(task, self._n_columns, 2 * centers.size, self._threads, LANES)
        np.einsum("ij,ij->i", centers, centers, out=self.squares)
        return centers


def _runs(call: Emitter) -> list[Any]:
    """The addresses of a block's runs, from an array, an offset, a stride and a count. The last run fills up."""
    builder, start, run = call.builder, call.pointer(ir.DoubleType()), ir.VectorType(ir.DoubleType(), LANES)
    stride, last = call.scalar(2, types.int64), builder.sub(call.scalar(3, types.int64), INT64(1))
    numbers = (builder.select(builder.icmp_signed("<", n, last), n, last) for n in map(INT64, range(LANES)))
    return [builder.bitcast(builder.gep(start, [builder.mul(n, stride)]), run.as_pointer()) for n in numbers]


@instruction(Vector(types.float64, _BLOCK))
def _load_block(call: Emitter) -> Any:
    """_load_block(array, offset, stride, count)"""
    return call.join([call.builder.load(address, align=1) for address in _runs(call)])


@instruction(types.void)
def _store_transposed(call: Emitter) -> None:
    """_store_transposed(array, offset, stride, count, block): backward, so that the last run that counts stays."""
    for lane, address in reversed(list(enumerate(_runs(call)))):
        call.builder.store(call.shuffle(call.values[4], range(lane, _BLOCK, LANES)), address, align=1)


@kernel
def _transpose(centers: Floats, table: _Table, into_table: bool, start: int, stop: int) -> None:
    k, n_columns = centers.shape
    for first in range(0, k, LANES):
        gains = repeated(load(table.gains, first, LANES), _BLOCK)
        for wanted in range(start, stop, LANES):
            column = min(wanted, n_columns - LANES)  # The last block overlaps the one before it.
            ours, theirs = column * table.width + first, first * n_columns + column
            if into_table:
                block = _load_block(centers, theirs, n_columns, k - first)
                _store_transposed(table.cells, ours, table.width, LANES, block)
            else:
                block = _load_block(table.cells, ours, table.width, LANES) * gains
                _store_transposed(centers, theirs, n_columns, k - first, block)


@inlined
def _ask_for(matrix: Matrix, row: int) -> None:
    first, last = span(matrix, row)
    for position in range(first, last, LANES):
        prefetch(matrix.values.ctypes.data + 8 * position)
        prefetch(matrix.columns.ctypes.data + 4 * position)


@inlined
def _score(matrix: Matrix, row: int, table: _Table, scores: Floats) -> float:
    """Write the row's product with each center. Returns its squared length."""
    square, (first, last) = 0.0, span(matrix, row)
    for band in range(0, table.k, _BAND):
        # LLVM's code for one vector of 24 lanes is half as fast.
        low = middle = high = spread(0.0, LANES)
        # Past the last center, the first vector is read again, so that no more cache lines are fetched.
        square, second, third = 0.0, LANES * (band + LANES < table.k), 2 * LANES * (band + 2 * LANES < table.k)
        for position in range(first, last):
            column, value = cell(matrix, row, position)
            square, at = square + value * value, column * table.width + band
            low = fma(load(table.cells, at, LANES), value, low)
            middle = fma(load(table.cells, at + second, LANES), value, middle)
            high = fma(load(table.cells, at + third, LANES), value, high)
        store(scores, band, low * load(table.gains, band, LANES))
        store(scores, band + LANES, middle * load(table.gains, band + LANES, LANES))
        store(scores, band + 2 * LANES, high * load(table.gains, band + 2 * LANES, LANES))
    return square


@kernel
def _multiply(matrix: Matrix, start: int, table: _Table, products: Floats) -> None:
    for place in range(len(products)):
        _score(matrix, start + place, table, products[place])


@kernel
def _label(
    matrix: Matrix, rows: Counts, table: _Table, scores: Floats, result: Labelled, start: int, stop: int
) -> None:
    # Of |x|^2 + |c|^2. It covers the rounding of these sums and of the one that defines "nearest".
    error = (matrix.n_columns + 32) * 2.0**-49
    for place in range(start, stop):
        _ask_for(matrix, rows[min(place + _AHEAD, len(rows) - 1)])
        square = _score(matrix, rows[place], table, scores)
        ceilings = spread(math.inf, LANES)
        for first in range(0, table.width, LANES):
            both = load(table.squares, first, LANES) + square
            estimates = both - load(scores, first, LANES) * 2.0
            store(scores, first, estimates)
            ceilings = lesser(where(counting(first, LANES) < table.k, estimates + both * error, math.inf), ceilings)
        ceiling, count, best = lowest(ceilings), 0, 0
        for first in range(0, table.width, LANES):
            floors = load(scores, first, LANES) - (load(table.squares, first, LANES) + square) * error
            close = ~(floors > ceiling) & (counting(first, LANES) < table.k)
            best, count = first + first_bit(bits(close)) if bits(close) else best, count + count_bits(bits(close))
        squares = square + table.squares[best]
        result.labels[place] = best if count == 1 and UNDERFLOWS < squares < 1 / UNDERFLOWS else NO_LABEL
        result.distances[place], result.squares[place] = max(scores[best], 0.0), squares


@kernel
def _add(matrix: Matrix, rows: Counts, labels: Labels, shares: Floats, table: _Table) -> None:
    for place in range(len(rows)):
        center, (first, last) = labels[place], span(matrix, rows[place])
        gain, growth = table.gains[center], 0.0
        share = shares[place] / gain
        for position in range(first, last):
            column, value = cell(matrix, rows[place], position)
            before, step = element(table.cells, column * table.width + center), value * share
            store_one(table.cells, column * table.width + center, before + step)
            growth += step * (2 * before + step)
        table.squares[center] += growth * gain * gain
