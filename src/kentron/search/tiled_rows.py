"""The search's own float32 copy of the rows, and distances on it.

The search only proposes centers. Their cost in float64 has to confirm what it believed of them.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.blanks import where_present
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.frame import Frame
from kentron.engine.source import Source, read_lanes, source_of
from kentron.engine.vectors.across import total
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.emitter import INT32, INT64, ROW_ORDER, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import Lanes, as_singles, element, fma, greater, lesser, load, spread, store
from kentron.engine.vectors.layout import LANES, aligned, padded

WIDTH = min(TILE, 32)  # Rows to a tile.
_LARGEST = 2.0**40  # Sums of weighted squares stay within float32.
# float32 moves a squared length by 2^-48 of itself, so a cost above this share of them is right to three digits.
_BLURRED = 1e-9
_LIGHTEST = 2.0**-60


class TiledRows(NamedTuple):
    """Arrays by row are padded to whole tiles, with rows of weight zero."""

    n_rows: int
    n_columns: int
    rows: Singles  # Padded to whole vectors.
    tiles: Singles  # By tile, column and lane.
    weights: Singles  # With a mean of 1.
    filled: Singles  # The rows as they serve for centers. With blanks these are filled in, and NaN in the other two.
    blanks: bool | None = None  # None for complete rows, as engine/blanks.py needs.


@dataclass(frozen=True)
class Float32Copy:
    tiled: TiledRows
    frame: Frame
    least_sharp: float  # The least cost that the copy shows sharply.
    closing: "Closing | None"  # The gaps that were narrowed in it.

    @classmethod
    def of(cls, values: Floats, weights: Floats, frame: Frame, closing: "Closing | None" = None) -> "Float32Copy":
        """The frame is scaled down as far as the farthest row needs."""
        tiled = _tiled(values, weights, frame)
        squares = np.einsum("ij,ij->i", tiled.rows, tiled.rows)
        if squares.max() >= _LARGEST**2:
            exponent = math.frexp(np.abs(values - frame.origin[: tiled.n_columns]).max())[1]
            return cls.of(values, weights, frame._replace(scale=2.0 ** (20 - exponent)), closing)
        # The second term is for rows that count as heavier than they are.
        least_sharp = float(np.einsum("i,i->", squares, tiled.weights * _BLURRED + 1000 * _LIGHTEST))
        return cls(tiled, frame, least_sharp, closing)

    def with_blanks(self, blank: NDArray[np.bool_]) -> "Float32Copy":
        """The same copy, in which these cells no longer count."""
        rows = aligned(self.tiled.rows.shape, np.float32)
        rows[:] = self.tiled.rows
        np.copyto(rows[: len(blank), : blank.shape[1]], np.nan, where=blank)
        return replace(self, tiled=self.tiled._replace(rows=rows, tiles=_as_tiles(rows, blank.shape[1]), blanks=True))

    def centers_like_rows(self, centers: Floats) -> Singles:
        return _framed(self.closing.applied_to(centers) if self.closing else centers, self.frame, len(centers))


def _tiled(values: Floats, weights: Floats, frame: Frame) -> TiledRows:
    n_rows, n_columns = values.shape
    room = padded(n_rows, WIDTH)
    rows = _framed(values, frame, room)
    shares = np.zeros(room, np.float32)
    shares[:n_rows] = np.maximum(weights / (weights.sum() / n_rows), _LIGHTEST)
    return TiledRows(n_rows, n_columns, rows, _as_tiles(rows, n_columns), shares, rows)


def _as_tiles(rows: Singles, n_columns: int) -> Singles:
    tiles = aligned(len(rows) * n_columns, np.float32)
    tiles.reshape(-1, n_columns, WIDTH)[:] = rows[:, :n_columns].reshape(-1, WIDTH, n_columns).transpose(0, 2, 1)
    return tiles


def _framed(values: Floats, frame: Frame, room: int) -> Singles:
    rows = aligned((room, padded(values.shape[1], LANES)), np.float32)
    _fill_framed(source_of(values), frame, rows)
    return rows


@kernel
def _fill_framed(source: Source, frame: Frame, rows: Singles) -> None:
    for row in range(source.n_rows):
        for column in range(0, source.n_columns, LANES):
            gaps = (read_lanes(source, row, column) - load(frame.origin, column, LANES)) * frame.scale
            store(rows, row * rows.shape[1] + column, as_singles(lesser(greater(gaps, -_LARGEST), _LARGEST)))


@inlined
def add_square(squares: Lanes, values: Lanes, center: float, blanks: bool | None = None) -> Lanes:
    gaps = where_present(blanks, values, values - center)
    return fma(gaps, gaps, squares)


@inlined
def to_four(
    tiles: Singles, first: int, n_columns: int, centers: Singles, center: int, blanks: bool | None = None
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The squared distances from the tile of the rows from `first` on to four centers in a row."""
    a = b = c = d = spread(np.float32(0), WIDTH)
    width = centers.shape[1]
    for column in range(n_columns):
        values, at = load(tiles, first * n_columns + column * WIDTH, WIDTH), center * width + column
        a = add_square(a, values, element(centers, at), blanks)
        b = add_square(b, values, element(centers, at + width), blanks)
        c = add_square(c, values, element(centers, at + 2 * width), blanks)
        d = add_square(d, values, element(centers, at + 3 * width), blanks)
    return a, b, c, d


@instruction(types.UniTuple(Vector(types.float32, 16), 4))
def _four_columns(call: Emitter) -> Any:
    """_four_columns(rows, column, listed, offset, width): the columns from `column` on, of 16 listed rows."""
    builder, quad = call.builder, ir.VectorType(ir.FloatType(), 4)
    start, listed = call.pointer(ir.FloatType()), builder.gep(call.start(2), [call.values[3]])
    runs = []
    for lane in ROW_ORDER:
        row = builder.zext(builder.load(builder.gep(listed, [INT32(lane)])), INT64)
        address = builder.gep(start, [builder.mul(row, call.values[4])])
        runs.append(builder.load(builder.bitcast(address, quad.as_pointer()), align=4))
    return call.context.make_tuple(builder, call.result, call.quarters(call.as_columns(call.join(runs))))


@inlined
def gather_tile(tiled: TiledRows, listed: Labels, first: int, tile: Singles) -> None:
    for lane in range(0, WIDTH, 16):
        for column in range(0, tiled.n_columns, 4):
            a, b, c, d = _four_columns(tiled.rows, column, listed, first + lane, tiled.rows.shape[1])
            store(tile, column * WIDTH + lane, a)
            store(tile, (column + 1) * WIDTH + lane, b)
            store(tile, (column + 2) * WIDTH + lane, c)
            store(tile, (column + 3) * WIDTH + lane, d)


@inlined
def tile_odds(tiled: TiledRows, distances: Singles, first: int) -> float:
    return total(load(distances, first, WIDTH) * load(tiled.weights, first, WIDTH))


@helper
def add_up_odds(tiled: TiledRows, distances: Singles, running: Floats) -> float:
    """Write the running total of weight x distance at the end of each tile. Returns the whole."""
    so_far = 0.0
    for tile in range(len(running)):
        so_far += tile_odds(tiled, distances, tile * WIDTH)
        running[tile] = so_far
    return so_far


@helper
def draw_row(tiled: TiledRows, distances: Singles, running: Floats, chance: float) -> int:
    """A row drawn in proportion to weight x distance, by a uniform number below 1."""
    target, low, high = chance * running[len(running) - 1], 0, len(running) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if running[middle] > target else (middle + 1, high)
    left, drawn = target - (running[low - 1] if low else 0.0), low * WIDTH
    for row in range(low * WIDTH, (low + 1) * WIDTH):
        odds = element(distances, row) * element(tiled.weights, row)
        if odds > 0:
            left, drawn = left - odds, row
            if left < 0:
                break
    return drawn


@dataclass(frozen=True)
class Closing:
    """Narrows gaps that no good cluster spans, so that float32 can still tell rows apart within far groups."""

    starts: list[Floats]  # For each column, where the runs of values between wide gaps start.
    places: list[Floats]  # Where they start once closed up.
    width: float

    @classmethod
    def of(cls, values: Floats, width: float) -> "Closing | None":
        """Every gap of over twice `width` is narrowed to it. None where there is no such gap."""
        starts, places = [], []
        for column in np.sort(values.T, axis=1):
            breaks = np.flatnonzero(np.diff(column) > 2 * width)
            firsts, lasts = column[np.append(0, breaks + 1)], column[np.append(breaks, -1)]
            starts.append(firsts)
            places.append(np.append(0, np.cumsum(lasts - firsts + width)[:-1]))
        return cls(starts, places, width) if any(len(firsts) > 1 for firsts in starts) else None

    def applied_to(self, values: Floats) -> Floats:
        closed = np.empty_like(values)
        for column, (starts, places) in enumerate(zip(self.starts, self.places, strict=True)):
            runs = np.maximum(np.searchsorted(starts, values[:, column] + self.width, "right") - 1, 0)
            closed[:, column] = values[:, column] - starts[runs] + places[runs]
        return closed
