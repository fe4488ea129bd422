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
from kentron.engine.cpu import READS_HALF_FLOATS
from kentron.engine.emitter import INT32, INT64, Emitter, Vector, instruction
from kentron.engine.lanes import prefetch
from kentron.engine.layout import CACHE_LINE, OCTET, padded

STRIP = 16
"""Rows that `read_strip` turns into columns at a time."""

_ELEMENTS = {
    np.dtype(np.float64): ir.DoubleType(),
    np.dtype(np.float32): ir.FloatType(),
    np.dtype(np.uint8): ir.IntType(8),
}
if READS_HALF_FLOATS:
    _ELEMENTS[np.dtype(np.float16)] = ir.HalfType()
READABLE = frozenset(_ELEMENTS)


class Source(NamedTuple):
    """An array as kernels see it. Whoever holds it must keep the array alive."""

    address: int
    n_rows: int
    n_columns: int
    row_stride: int
    column_stride: int
    item_size: int  # Tells the readable types apart.
    roomy_rows: int  # The rows before this one are contiguous, and a vector read past their end stays in the array.
    factors: int  # The address of a float64 factor for each row, or 0.
    blanks: int  # 1 where NaN is a missing value, which distances and sums pass over.


def source_of(values: NDArray[Any], *, blanks: bool = False, factors: Floats | None = None) -> Source:
    n_rows, n_columns = values.shape
    row_stride, column_stride = values.strides
    address, roomy_rows = values.ctypes.data, 0
    if row_stride > 0 and (column_stride == values.itemsize or n_columns == 1):
        overrun = (padded(n_columns, OCTET) - n_columns) * values.itemsize
        roomy_rows = max(0, n_rows - padded(overrun, row_stride) // row_stride)
    factors_address = 0 if factors is None else factors.ctypes.data
    return Source(
        address, n_rows, n_columns, row_stride, column_stride, values.itemsize, roomy_rows, factors_address, int(blanks)
    )


@instruction(Vector(types.float64, OCTET))
def read_octet(call: Emitter) -> Any:
    """read_octet(source, row, column): eight columns of a row. Those past the last column are zero."""
    reader, builder = _Reader(call), call.builder
    row, column = call.scalar(1, types.int64), call.scalar(2, types.int64)

    def read(element: Any) -> Any:
        whole = builder.icmp_signed("<", row, reader.source.roomy_rows)
        return reader.either(
            whole,
            lambda: reader.run(element, row, column, OCTET),
            lambda: reader.cells(element, [(row, reader.clamped(column, step)) for step in range(OCTET)]),
        )

    values = reader.with_factors(
        reader.widened(read, ir.DoubleType(), tuple(_ELEMENTS)), lambda: call.repeat(reader.factor(row), OCTET)
    )
    left = call.repeat(builder.sub(reader.source.n_columns, column), OCTET)
    return builder.select(call.compare("<", left.type(list(range(OCTET))), left), values, values.type(None))


@instruction(types.UniTuple(Vector(types.float32, STRIP), 4))
def read_strip(call: Emitter) -> Any:
    """read_strip(source, rows, column, origin, single_origin, scale): four columns of 16 rows, in the frame.

    `rows` is a vector, in rising order. Columns past the last one hold arbitrary values.
    """
    reader, builder = _Reader(call), call.builder
    source, column = reader.source, call.scalar(2, types.int64)
    rows = [builder.zext(builder.extract_element(call.values[1], INT32(lane)), INT64) for lane in range(STRIP)]

    def by_rows(element: Any) -> Any:
        runs = call.join([reader.run(element, row, column, 4) for row in rows])
        return call.shuffle(runs, [4 * lane + step for step in range(4) for lane in range(STRIP)])

    def by_columns(element: Any) -> Any:
        columns = [reader.clamped(column, step) for step in range(4)]
        # The list may repeat its last row, and no other.
        adjacent = builder.and_(
            builder.icmp_signed("==", builder.sub(rows[-1], rows[0]), INT64(STRIP - 1)),
            builder.icmp_signed("!=", rows[-1], rows[-2]),
        )
        return reader.either(
            builder.and_(adjacent, builder.icmp_signed("==", source.row_stride, source.item_size)),
            lambda: call.join([reader.run_and_prefetch(element, rows[0], each) for each in columns]),
            lambda: reader.cells(element, [(row, each) for each in columns for row in rows]),
        )

    def read(element: Any) -> Any:
        roomy = builder.icmp_signed("<", rows[-1], source.roomy_rows)
        return reader.either(roomy, lambda: by_rows(element), lambda: by_columns(element))

    def framed(values: Any, origin: int, dtype: Any) -> Any:
        start = builder.gep(call.start(origin), [column])
        origins = call.join([call.repeat(builder.load(builder.gep(start, [INT32(step)])), STRIP) for step in range(4)])
        scaled = builder.fmul(builder.fsub(values, origins), call.repeat(call.scalar(5, dtype), 4 * STRIP))
        return builder.fptrunc(scaled, ir.VectorType(ir.FloatType(), 4 * STRIP))

    def by_doubles(values: Any) -> Any:
        return framed(
            reader.with_factors(values, lambda: call.join([reader.vector([reader.factor(row) for row in rows])] * 4)),
            3,
            types.float64,
        )

    def from_singles() -> Any:
        # Where float32 holds the origin too, its subtraction rounds once, as the way through float64 does.
        values = reader.widened(read, ir.FloatType(), tuple(_ELEMENTS)[1:])
        direct = builder.and_(
            builder.icmp_signed("==", source.factors, INT64(0)), builder.icmp_signed("!=", call.length(4), INT64(0))
        )
        doubles = ir.VectorType(ir.DoubleType(), 4 * STRIP)
        return reader.either(
            direct, lambda: framed(values, 4, types.float32), lambda: by_doubles(builder.fpext(values, doubles))
        )

    holds_doubles = builder.icmp_signed("==", source.item_size, INT64(8))
    values = reader.either(holds_doubles, lambda: by_doubles(read(ir.DoubleType())), from_singles)
    parts = [call.shuffle(values, range(step * STRIP, (step + 1) * STRIP)) for step in range(4)]
    return call.context.make_tuple(builder, call.result, parts)


@inlined
def prefetch_row(source: Source, row: int) -> None:
    """Ask early for a row that is due soon, if it is in one piece."""
    start, length = source.address + row * source.row_stride, source.n_columns * source.item_size
    prefetch(start)
    if source.roomy_rows:
        for offset in range(CACHE_LINE, min(length, 4096) + CACHE_LINE, CACHE_LINE):
            prefetch(start + offset)


class _Reader:
    """Emits reads from the source that is an instruction's first argument."""

    def __init__(self, call: Emitter) -> None:
        self.call, self.builder = call, call.builder
        self.source = Source(*cgutils.unpack_tuple(call.builder, call.values[0]))

    def clamped(self, column: Any, step: int) -> Any:
        wanted, last = self.builder.add(column, INT64(step)), self.builder.sub(self.source.n_columns, INT64(1))
        return self.builder.select(self.builder.icmp_signed("<", wanted, last), wanted, last)

    def run(self, element: Any, row: Any, column: Any, count: int) -> Any:
        """Values that lie side by side in memory."""
        return self._at(ir.VectorType(element, count), row, column)

    def run_and_prefetch(self, element: Any, row: Any, column: Any) -> Any:
        """A strip of one column. The CPU does not follow as many runs as there may be columns."""
        self.call.prefetch(self._address(self.builder.add(row, INT64(8 * STRIP)), column))
        return self.run(element, row, column, STRIP)

    def cells(self, element: Any, places: list[tuple[Any, Any]]) -> Any:
        return self.vector([self._at(element, row, column) for row, column in places])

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
            values = read(_ELEMENTS[choices[0]])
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

    def _address(self, row: Any, column: Any) -> Any:
        builder, source = self.builder, self.source
        start = builder.add(source.address, builder.mul(column, source.column_stride))
        return builder.add(start, builder.mul(row, source.row_stride))

    def _at(self, pointee: Any, row: Any, column: Any) -> Any:
        return self.builder.load(self.builder.inttoptr(self._address(row, column), pointee.as_pointer()), align=1)
