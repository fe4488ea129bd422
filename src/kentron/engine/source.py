"""How kernels read the caller's array: by address and strides, so that one compiled kernel serves every array."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from kentron.arrays import Floats
from kentron.engine.compiling import inlined
from kentron.engine.vectors.cpu import READS_HALF_FLOATS
from kentron.engine.vectors.emitter import INT32, INT64, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import element, prefetch
from kentron.engine.vectors.layout import LANES, padded

ELEMENTS = {
    np.dtype(np.float64): ir.DoubleType(),
    np.dtype(np.float32): ir.FloatType(),
    np.dtype(np.uint8): ir.IntType(8),
}
if READS_HALF_FLOATS:
    ELEMENTS[np.dtype(np.float16)] = ir.HalfType()
READABLE = frozenset(ELEMENTS)


class _Addresses(NamedTuple):
    address: int
    n_rows: int
    n_columns: int
    row_stride: int
    column_stride: int
    item_size: int  # Tells the readable types apart.
    roomy_rows: int  # The rows before this one are contiguous, and a vector read past their end stays in the array.
    plain_columns: int  # The columns before this one are whole vectors that lie side by side, and have no factors.
    factors: int  # The address of a float64 factor for each row, or 0.
    blanks: int  # 1 where NaN is a missing value, which distances and sums pass over.


class Source(_Addresses):
    """An array as kernels see it. It keeps the array alive, because after Ctrl-C a kernel may outlive its caller."""

    arrays: tuple[Any, ...]


def source_of(values: NDArray[Any], *, blanks: bool = False, factors: Floats | None = None) -> Source:
    n_rows, n_columns = values.shape
    row_stride, column_stride = values.strides
    address, roomy_rows = values.ctypes.data, 0
    if row_stride > 0 and (column_stride == values.itemsize or n_columns == 1):
        overrun = (padded(n_columns, LANES) - n_columns) * values.itemsize
        roomy_rows = max(0, n_rows - padded(overrun, row_stride) // row_stride)
    factors_address = 0 if factors is None else factors.ctypes.data
    plain_columns = n_columns & -LANES if roomy_rows and factors is None else 0
    source = Source(
        address,
        n_rows,
        n_columns,
        row_stride,
        column_stride,
        values.itemsize,
        roomy_rows,
        plain_columns,
        factors_address,
        int(blanks),
    )
    source.arrays = values, factors
    return source


@instruction(Vector(types.float64, LANES))
def read_lanes(call: Emitter) -> Any:
    """read_lanes(source, row, column): eight columns of a row. Those past the last column are zero."""
    reader, builder = Reader(call), call.builder
    row, column = call.scalar(1, types.int64), call.scalar(2, types.int64)
    start = reader.start_of(row)
    source = reader.source

    def run(element: Any) -> Any:
        first = builder.gep(builder.inttoptr(start, element.as_pointer()), [column])
        return builder.load(builder.bitcast(first, ir.VectorType(element, LANES).as_pointer()), align=1)

    def run_or_cells(element: Any) -> Any:
        return reader.either(
            builder.icmp_signed("<", row, source.roomy_rows),
            lambda: run(element),
            lambda: reader.vector([reader.at(element, start, reader.clamped(column, step)) for step in range(LANES)]),
        )

    def any_lanes() -> Any:
        values = reader.widened(run_or_cells, ir.DoubleType(), tuple(ELEMENTS))
        values = reader.with_factors(values, lambda: call.repeat(reader.factor(row), LANES))
        left = call.repeat(builder.sub(source.n_columns, column), LANES)
        return builder.select(call.compare("<", left.type(list(range(LANES))), left), values, values.type(None))

    plain = builder.icmp_signed("<", column, source.plain_columns)
    return reader.either(plain, lambda: reader.widened(run, ir.DoubleType(), tuple(ELEMENTS)), any_lanes)


@instruction(Vector(types.float32, 2 * LANES))
def read_singles(call: Emitter) -> Any:
    """read_singles(source, row, column): 16 cells that lie side by side, of a type that float32 holds, as they are."""
    reader = Reader(call)
    start, column = reader.start_of(call.scalar(1, types.int64)), call.scalar(2, types.int64)
    return reader.widened(
        lambda element: reader.at(ir.VectorType(element, 2 * LANES), start, column), ir.FloatType(), tuple(ELEMENTS)[1:]
    )


@inlined
def weight_of(weights: Floats, row: int) -> float:
    """Rows without weights have an empty array of them."""
    return element(weights, row) if len(weights) else 1.0


@inlined
def rows_ahead(source: Source) -> int:
    """How many rows ahead to ask, so that they arrive in time."""
    return min(1 + 2048 // (source.n_columns * source.item_size), 16)


@inlined
def prefetch_cell(source: Source, row: int, column: int) -> None:
    """Ask early for a cell. Loops do so for a later row as they go along, because the CPU drops a burst of requests."""
    prefetch(source.address + row * source.row_stride + column * source.column_stride)


class Reader:
    """Emits reads from the source that is an instruction's first argument."""

    def __init__(self, call: Emitter) -> None:
        self.call, self.builder = call, call.builder
        self.source = Source(*cgutils.unpack_tuple(call.builder, call.values[0]))

    def clamped(self, column: Any, step: int) -> Any:
        wanted, last = self.builder.add(column, INT64(step)), self.builder.sub(self.source.n_columns, INT64(1))
        return self.builder.select(self.builder.icmp_signed("<", wanted, last), wanted, last)

    def vector(self, values: list[Any]) -> Any:
        result = ir.VectorType(values[0].type, len(values))(ir.Undefined)
        for lane, value in enumerate(values):
            result = self.builder.insert_element(result, value, INT32(lane))
        return result

    def factor(self, row: Any) -> Any:
        factors = self.builder.inttoptr(self.source.factors, ir.DoubleType().as_pointer())
        return self.builder.load(self.builder.gep(factors, [row]))

    def with_factors(self, values: Any, factors: Callable[[], Any]) -> Any:
        plain = self.builder.icmp_signed("==", self.source.factors, INT64(0))
        return self.either(plain, lambda: values, lambda: self.builder.fmul(values, factors()))

    def widened(self, read: Callable[[Any], Any], wanted: Any, choices: tuple[Any, ...]) -> Any:
        """Emit `read` for each element type, and pick among them as the kernel runs."""

        def first() -> Any:
            values = read(ELEMENTS[choices[0]])
            convert = self.builder.uitofp if choices[0].kind == "u" else self.builder.fpext
            return convert(values, ir.VectorType(wanted, values.type.count))

        if len(choices) == 1:
            return first()
        matches = self.builder.icmp_signed("==", self.source.item_size, INT64(choices[0].itemsize))
        return self.either(matches, first, lambda: self.widened(read, wanted, choices[1:]))

    def either(self, condition: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
        outcomes = []
        with self.builder.if_else(condition) as branches:
            for branch, emit in zip(branches, (first, second), strict=True):
                with branch:
                    outcomes.append((emit(), self.builder.block))
        merged = self.builder.phi(outcomes[0][0].type)
        for value, block in outcomes:
            merged.add_incoming(value, block)
        return merged

    def start_of(self, row: Any) -> Any:
        return self.builder.add(self.source.address, self.builder.mul(row, self.source.row_stride))

    def address(self, row_start: Any, column: Any) -> Any:
        return self.builder.add(row_start, self.builder.mul(column, self.source.column_stride))

    def at(self, pointee: Any, row_start: Any, column: Any) -> Any:
        """A cell, or as a vector the values that lie side by side in memory from there."""
        return self.builder.load(self.builder.inttoptr(self.address(row_start, column), pointee.as_pointer()), align=1)
