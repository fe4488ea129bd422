"""Loading a tile: rows laid across the lanes, column by column, as float32 in the frame."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types

from kentron.arrays import Counts, Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.frame import Frame
from kentron.engine.source import ELEMENTS, Reader, Source
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.emitter import INT64, ROW_ORDER, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import as_longs, element, load, prefetch, spread, store
from kentron.engine.vectors.layout import CACHE_LINE

_STRIP = 16  # Rows that are turned into columns at a time.
# `python -m benchmarks.speed` shows the effect of these.
AHEAD = 2 * _STRIP  # Rows beyond a tile that are asked for early.
_COLUMN_AHEAD = 8 * _STRIP
_BYTES_AHEAD = 4096
_CLOSE = 80  # Bytes from one listed row to the next, on average.


class FramedReader(Reader):
    """Reads cells as float32. The instruction's last arguments are a column and the frame's two origins and scale."""

    def __init__(self, call: Emitter) -> None:
        super().__init__(call)
        column, self._origin, self._single_origin, self._scale = range(len(call.values))[-4:]
        self.column = call.scalar(column, types.int64)

    def framed(self, read: Callable[[Any], Any], steps: Sequence[int], factors: Callable[[], Any]) -> Any:
        """What `read` gives for an element type, in the frame. `steps` has each lane's column, from the first."""
        builder = self.builder

        def from_doubles(values: Any) -> Any:
            return self._shifted(self.with_factors(values, factors), steps, self._origin)

        def from_singles() -> Any:
            # Where float32 holds the origin too, its subtraction rounds once, as the way through float64 does.
            values = self.widened(read, ir.FloatType(), tuple(ELEMENTS)[1:])
            direct = builder.and_(
                builder.icmp_signed("==", self.source.factors, INT64(0)),
                builder.icmp_signed("!=", self.call.length(self._single_origin), INT64(0)),
            )
            return self.either(
                direct,
                lambda: self._shifted(values, steps, self._single_origin),
                lambda: from_doubles(builder.fpext(values, ir.VectorType(ir.DoubleType(), len(steps)))),
            )

        holds_doubles = builder.icmp_signed("==", self.source.item_size, INT64(8))
        return self.either(holds_doubles, lambda: from_doubles(read(ir.DoubleType())), from_singles)

    def _shifted(self, values: Any, steps: Sequence[int], origin: int) -> Any:
        call, builder, width = self.call, self.builder, max(steps) + 1
        place = builder.gep(call.start(origin), [self.column])
        origins = builder.load(builder.bitcast(place, ir.VectorType(values.type.element, width).as_pointer()), align=1)
        scale = call.scalar(self._scale, call.types[origin].dtype)
        # The scale is a power of two, so this rounds as (value - origin) x scale does.
        offsets = call.shuffle(builder.fmul(origins, call.repeat(builder.fneg(scale), width)), steps)
        scaled = call.call_on_lanes("fmuladd", [values, call.repeat(scale, len(steps)), offsets])
        return builder.fptrunc(scaled, ir.VectorType(ir.FloatType(), len(steps)))


@inlined
def load_tile(
    source: Source, frame: Frame, rows: Labels, first: int, count: int, addresses: Counts, tile: Singles
) -> None:
    """Fill the tile with the rows listed from `first` on, and ask early for the next ones of the `count`."""
    for lane in range(0, TILE + AHEAD, _STRIP):
        store(addresses, lane, as_longs(load(rows, first + lane, _STRIP)) * source.row_stride + source.address)
    # Where about every cache line holds a listed row, the lines are asked for in order, and not row by row.
    crowded = (rows[count - 1] - rows[0]) * source.row_stride < count * _CLOSE
    if source.roomy_rows and crowded:
        for address in range(addresses[0], addresses[TILE - 1] + source.row_stride, CACHE_LINE):
            prefetch(address + _BYTES_AHEAD)
    last_byte = source.n_columns * source.item_size - 1
    for lane in range(0, TILE, _STRIP):
        for column in range(0, source.n_columns, 4):
            offset = column * source.item_size
            if source.roomy_rows and not crowded and offset & (CACHE_LINE - 1) == 0:
                _ask_for_strip(addresses, lane + AHEAD, min(offset + CACHE_LINE - 1, last_byte))
                if column == 0:
                    _ask_for_strip(addresses, lane + AHEAD, 0)
            a, b, c, d = read_strip(
                source, rows, first + lane, addresses, lane, column, frame.origin, frame.single_origin, frame.scale
            )
            store(tile, column * TILE + lane, a)
            store(tile, (column + 1) * TILE + lane, b)
            store(tile, (column + 2) * TILE + lane, c)
            store(tile, (column + 3) * TILE + lane, d)


@inlined
def _ask_for_strip(addresses: Counts, first: int, offset: int) -> None:
    for lane in range(_STRIP):
        prefetch(element(addresses, first + lane) + offset)


@inlined
def fill_last_tile(rows: Labels, count: int) -> None:
    """Repeat the last row listed, so that the list ends with a whole tile and the rows ahead of it."""
    for first in range(count, count + TILE + AHEAD, _STRIP):
        store(rows, first, spread(rows[max(count - 1, 0)], _STRIP))


@instruction(types.UniTuple(Vector(types.float32, _STRIP), 4))
def read_strip(call: Emitter) -> Any:
    """read_strip(source, rows, first, addresses, lane, column, origin, single_origin, scale)

    Four columns of 16 listed rows, which rise, in the frame. Columns past the last one hold arbitrary values.
    """
    strip = _Strip(call)
    roomy = call.builder.icmp_signed("<", strip.row(_STRIP - 1), strip.source.roomy_rows)
    values = strip.either(roomy, strip.row_by_row, strip.column_by_column)
    return call.context.make_tuple(call.builder, call.result, call.quarters(values))


class _Strip(FramedReader):
    def row(self, lane: int) -> Any:
        return self.builder.zext(self._listed(1, lane), INT64)

    def row_by_row(self) -> Any:
        def read(element: Any) -> Any:
            return self.call.join(
                [self.at(ir.VectorType(element, 4), self._listed(3, lane), self.column) for lane in ROW_ORDER]
            )

        return self.call.as_columns(self._framed(read, [(lane, step) for lane in ROW_ORDER for step in range(4)]))

    def column_by_column(self) -> Any:
        builder, columns = self.builder, [self.clamped(self.column, step) for step in range(4)]
        # The CPU does not follow as many runs as there may be columns.
        ahead = builder.mul(self.source.row_stride, INT64(_COLUMN_AHEAD))

        def ask_early(lanes: range) -> None:
            for column in columns:
                for lane in lanes:
                    self.call.prefetch(self.address(builder.add(self._listed(3, lane), ahead), column))

        def runs(element: Any) -> Any:
            ask_early(range(0, _STRIP, 8))
            return self.call.join(
                [self.at(ir.VectorType(element, _STRIP), self._listed(3, 0), each) for each in columns]
            )

        def single_cells(element: Any) -> Any:
            ask_early(range(0, _STRIP, 4))
            starts = [self._listed(3, lane) for lane in range(_STRIP)]
            return self.vector([self.at(element, start, each) for each in columns for start in starts])

        # The list may repeat its last row, and no other.
        last = self.row(_STRIP - 1)
        adjacent = builder.and_(
            builder.icmp_signed("==", builder.sub(last, self.row(0)), INT64(_STRIP - 1)),
            builder.icmp_signed("!=", last, self.row(_STRIP - 2)),
        )
        in_runs = builder.and_(adjacent, builder.icmp_signed("==", self.source.row_stride, self.source.item_size))
        return self._framed(
            lambda element: self.either(in_runs, lambda: runs(element), lambda: single_cells(element)),
            [(lane, step) for step in range(4) for lane in range(_STRIP)],
        )

    def _listed(self, array: int, lane: int) -> Any:
        """An entry of the array argument at this position. The argument after it says where the strip starts."""
        place = self.builder.add(self.call.scalar(array + 1, types.int64), INT64(lane))
        entry = self.builder.gep(self.call.start(array), [place])
        # LLVM would gather plain loads ahead of the branches, and run out of registers.
        return self.builder.load_atomic(entry, "monotonic", self.call.types[array].dtype.bitwidth // 8)

    def _framed(self, read: Callable[[Any], Any], cells: list[tuple[int, int]]) -> Any:
        """`cells` has each lane's row and column."""

        def factors() -> Any:
            of_rows = self.vector([self.factor(self.row(lane)) for lane in range(_STRIP)])
            return self.call.shuffle(of_rows, [lane for lane, _ in cells])

        return self.framed(read, [step for _, step in cells], factors)
