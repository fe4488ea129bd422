"""The float32 screen for few centers on many columns, where turning rows into tiles would cost more than scoring them.

Each row is measured where it lies, by direct differences, with its columns across the lanes.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.blanks import where_present
from kentron.engine.compiling import inlined, kernel
from kentron.engine.float32.centers import BAND, FloatCenters
from kentron.engine.float32.scores import Tile, TopRows, judge_squares, keep_square, new_tile, no_leaders, settle_row
from kentron.engine.float32.screen import BLOCK, Bounds, Due, FloatScreen, list_due_rows, new_due, record
from kentron.engine.float32.tiles import AHEAD, FramedReader
from kentron.engine.frame import Frame, look_up
from kentron.engine.source import Source, prefetch_cell
from kentron.engine.sums import Accumulator
from kentron.engine.vectors.across import first_bit, total_of_each
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.emitter import INT64, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import Lanes, counting, element, fma, load, repeated, spread, store, where
from kentron.engine.vectors.layout import aligned, padded

_BYTES_AHEAD, _MOST_CENTERS = 10_000, 12  # `python -m benchmarks.speed` shows the effect of these.
_TOGETHER = TILE // 16  # Rows that fill the registers.


class Scratch(NamedTuple):
    due: Due
    tile: Tile
    lanes: Singles  # By center, each of 16 rows, and lane.
    squares: Singles  # By center and row of the tile.


def can_measure_rows(k: int, source: Source) -> bool:
    return k <= BAND and source.n_columns >= 16 and source.roomy_rows > 0


def worth_measuring_rows(k: int, source: Source) -> bool:
    """Adding up the lanes costs each four centers as much as some columns do, and more with narrow vectors."""
    return k <= _MOST_CENTERS and source.n_columns >= 16 * (2 if _TOGETHER > 1 else 3) ** (padded(k, 4) // 4)


class RowScreen(FloatScreen):
    _negated = np.empty((0, 0), np.float32)  # The centers in the frame, with their signs turned.

    @staticmethod
    def work(k: int, source: Source) -> float:
        return padded(k, 4) / 4 * (source.n_columns / 4 + 25) + source.n_columns * source.item_size / 16 + 12

    def aim(self, centers: Floats, last_work: float) -> None:
        super().aim(centers, last_work)
        n_columns, whole = self._source.n_columns, self._source.n_columns & -16
        negated = 0.5 * self._packed.factors.reshape(n_columns, BAND).T[: padded(self._k, 4)]
        self._negated = aligned((len(negated), padded(n_columns, 16)), np.float32)
        self._negated[:, :whole] = negated[:, :whole]
        if whole < n_columns:  # As in the last run of a row.
            self._negated[:, whole - n_columns :] = negated[:, whole:]

    def scratch(self) -> Scratch:
        lanes, squares = aligned((padded(self._k, 4), 256), np.float32), aligned((self._k, TILE), np.float32)
        return Scratch(new_due(self._source), new_tile(self._k, self._source.n_columns), lanes, squares)

    def _screen(self, scratch: Scratch, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        return _assign(
            self._source, self._frame, self._packed, self._negated, self._bounds, scratch, accumulator, start, stop
        )


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: FloatCenters,
    negated: Singles,
    bounds: Bounds,
    scratch: Scratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int]:
    screened, moved, due, tile = 0, 0, scratch.due, scratch.tile
    no_floors = where(counting(0, BAND) < len(packed.exact), spread(np.float32(0), BAND), np.inf)
    for block in range(start, stop, BLOCK):
        count = list_due_rows(source, packed, bounds, due, block, min(block + BLOCK, stop))
        screened += count
        for first in range(0, count, TILE):
            filled = min(TILE, count - first)
            _measure_tile(source, frame, negated, scratch, first, filled, packed.blanks)
            top_rows = no_leaders()
            for center in range(len(packed.exact)):
                top_rows = keep_square(packed, top_rows, load(scratch.squares, center * TILE, TILE), center)
            _bound_lengths(packed, tile, top_rows)
            doubtful = judge_squares(frame, tile, top_rows, filled)
            while doubtful:
                lane = first_bit(doubtful)
                doubtful &= doubtful - 1
                store(tile.floors, 0, no_floors)
                settle_row(source, frame, packed, tile, due.rows[first + lane], lane, np.inf)
            moved += record(source, packed, bounds, due, tile, accumulator, first, filled)
    return screened, moved


@inlined
def _bound_lengths(packed: FloatCenters, tile: Tile, top_rows: TopRows) -> None:
    """|x|^2 is at most 2 |c|^2 + 2 |x - c|^2, and twice that covers all rounding."""
    store(tile.winners, 0, top_rows[2])
    store(tile.lengths, 0, top_rows[0])
    for lane in range(0, TILE, 16):
        norms = look_up(packed.norms, load(tile.winners, lane, 16))
        store(tile.lengths, lane, fma(norms + load(tile.lengths, lane, 16), 4, packed.least_length))


@inlined
def _measure_tile(
    source: Source, frame: Frame, negated: Singles, scratch: Scratch, first: int, filled: int, blanks: Any
) -> None:
    lanes = scratch.lanes
    ahead = min(max(_BYTES_AHEAD // (source.n_columns * source.item_size), _TOGETHER), AHEAD - _TOGETHER)
    for strip in range(0, filled, 16):
        for row in range(0, min(16, filled - strip), _TOGETHER):
            for center in range(0, len(negated), 4):
                sums = _measure_rows(
                    source, frame, negated, center, scratch.due.rows, first + strip + row, ahead, blanks
                )
                at = center * 256 + row * 16
                store(lanes, at, sums[0])
                store(lanes, at + 256, sums[1])
                store(lanes, at + 2 * 256, sums[2])
                store(lanes, at + 3 * 256, sums[3])
        for center in range(len(scratch.squares)):
            store(scratch.squares, center * TILE + strip, total_of_each(load(lanes, center * 256, 256)))


@inlined
def _measure_rows(
    source: Source, frame: Frame, negated: Singles, center: int, rows: Labels, at: int, ahead: int, blanks: Any
) -> Lanes:
    """Lane by lane, some listed rows' squared distances to four centers."""
    width, later = negated.shape[1], at + ahead
    a = b = c = d = spread(np.float32(0), TILE)
    _ask_for_cells(source, rows, later, 0)
    for first in range(0, source.n_columns, 16):
        column = min(first, source.n_columns - 16)
        if center == 0:
            _ask_for_cells(source, rows, later, column + 15)
            if source.item_size == 8:
                _ask_for_cells(source, rows, later, column + 7)
        values = _read_runs(source, rows, at, column, frame.origin, frame.single_origin, frame.scale)
        if column < first:  # The last run reaches back, and passes over the columns that it has had.
            values = where(counting(0, TILE) & 15 >= first - column, values, 0)
        place = center * width + first
        a = _add_square(a, values, negated, place, blanks)
        b = _add_square(b, values, negated, place + width, blanks)
        c = _add_square(c, values, negated, place + 2 * width, blanks)
        d = _add_square(d, values, negated, place + 3 * width, blanks)
    return a, b, c, d


@inlined
def _ask_for_cells(source: Source, rows: Labels, at: int, column: int) -> None:
    for step in range(_TOGETHER):
        prefetch_cell(source, element(rows, at + step), column)


@inlined
def _add_square(sums: Lanes, values: Lanes, negated: Singles, place: int, blanks: Any) -> Lanes:
    gaps = where_present(blanks, values, values + repeated(load(negated, place, 16), TILE))
    return fma(gaps, gaps, sums)


@instruction(Vector(types.float32, TILE))
def _read_runs(call: Emitter) -> Any:
    """_read_runs(source, rows, at, column, origin, single_origin, scale): 16 columns of listed rows, in the frame."""
    reader, builder = FramedReader(call), call.builder
    listed = builder.gep(call.start(1), [call.scalar(2, types.int64)])
    rows = [builder.zext(builder.load(builder.gep(listed, [INT64(step)])), INT64) for step in range(_TOGETHER)]

    def read(element: Any) -> Any:
        return call.join([reader.at(ir.VectorType(element, 16), reader.start_of(row), reader.column) for row in rows])

    def factors() -> Any:
        return call.join([call.repeat(reader.factor(row), 16) for row in rows])

    return reader.framed(read, [*range(16)] * _TOGETHER, factors)
