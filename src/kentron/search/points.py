"""The search's own float32 copy of the rows, and distances on it.

The search only proposes centers. Their cost in float64 has to confirm what it believed of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.frame import Frame
from kentron.engine.source import Source, read_octet, source_of
from kentron.engine.vectors.across import total
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.emitter import INT32, INT64, ROW_ORDER, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import Lanes, as_singles, element, fma, greater, lesser, load, spread, store
from kentron.engine.vectors.layout import OCTET, aligned, padded

WIDTH = min(TILE, 32)
"""Rows to a tile."""
_LARGEST = 2.0**40  # Sums of weighted squares stay within float32.
# float32 moves a squared length by 2^-48 of itself, so a cost above this share of them is right to three digits.
_BLURRED = 1e-9
_LIGHTEST = 2.0**-60


class Points(NamedTuple):
    """Arrays by row are padded to whole tiles, with rows of weight zero."""

    n_rows: int
    n_columns: int
    rows: Singles  # In octets.
    tiles: Singles  # By tile, column and lane.
    weights: Singles  # With a mean of 1.


def points_of(values: Floats, weights: Floats, frame: Frame) -> Points:
    n_rows, n_columns = values.shape
    room = padded(n_rows, WIDTH)
    rows = framed(values, frame, room)
    tiles = aligned(room * n_columns, np.float32)
    tiles.reshape(-1, n_columns, WIDTH)[:] = rows[:, :n_columns].reshape(-1, WIDTH, n_columns).transpose(0, 2, 1)
    shares = np.zeros(room, np.float32)
    shares[:n_rows] = np.maximum(weights / (weights.sum() / n_rows), _LIGHTEST)
    return Points(n_rows, n_columns, rows, tiles, shares)


def unclipped_points(values: Floats, weights: Floats, frame: Frame) -> tuple[Points, Frame, float]:
    """The points, the frame scaled down as far as the farthest row needs, and the least cost that they show sharply."""
    points = points_of(values, weights, frame)
    squares = np.einsum("ij,ij->i", points.rows, points.rows)
    if squares.max() >= _LARGEST**2:
        exponent = math.frexp(np.abs(values - frame.origin[: points.n_columns]).max())[1]
        return unclipped_points(values, weights, frame._replace(scale=2.0 ** (20 - exponent)))
    # The second term is for rows that count as heavier than they are.
    return points, frame, float(np.einsum("i,i->", squares, points.weights * _BLURRED + 1000 * _LIGHTEST))


def framed(values: Floats, frame: Frame, room: int) -> Singles:
    rows = aligned((room, padded(values.shape[1], OCTET)), np.float32)
    _fill_framed(source_of(values), frame, rows)
    return rows


@kernel
def _fill_framed(source: Source, frame: Frame, rows: Singles) -> None:
    for row in range(source.n_rows):
        for column in range(0, source.n_columns, OCTET):
            gaps = (read_octet(source, row, column) - load(frame.origin, column, OCTET)) * frame.scale
            store(rows, row * rows.shape[1] + column, as_singles(lesser(greater(gaps, -_LARGEST), _LARGEST)))


@inlined
def add_square(squares: Lanes, values: Lanes, center: float) -> Lanes:
    gaps = values - center
    return fma(gaps, gaps, squares)


@inlined
def to_four(
    tiles: Singles, first: int, n_columns: int, centers: Singles, center: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The squared distances from the tile of the rows from `first` on to four centers in a row."""
    a = b = c = d = spread(np.float32(0), WIDTH)
    width = centers.shape[1]
    for column in range(n_columns):
        values, at = load(tiles, first * n_columns + column * WIDTH, WIDTH), center * width + column
        a, b = add_square(a, values, element(centers, at)), add_square(b, values, element(centers, at + width))
        c = add_square(c, values, element(centers, at + 2 * width))
        d = add_square(d, values, element(centers, at + 3 * width))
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
def gather_tile(points: Points, listed: Labels, first: int, tile: Singles) -> None:
    for lane in range(0, WIDTH, 16):
        for column in range(0, points.n_columns, 4):
            a, b, c, d = _four_columns(points.rows, column, listed, first + lane, points.rows.shape[1])
            store(tile, column * WIDTH + lane, a)
            store(tile, (column + 1) * WIDTH + lane, b)
            store(tile, (column + 2) * WIDTH + lane, c)
            store(tile, (column + 3) * WIDTH + lane, d)


@inlined
def tile_odds(points: Points, distances: Singles, first: int) -> float:
    return total(load(distances, first, WIDTH) * load(points.weights, first, WIDTH))


@helper
def add_up_odds(points: Points, distances: Singles, running: Floats) -> float:
    """Write the running total of weight x distance at the end of each tile. Returns the whole."""
    so_far = 0.0
    for tile in range(len(running)):
        so_far += tile_odds(points, distances, tile * WIDTH)
        running[tile] = so_far
    return so_far


@helper
def draw_row(points: Points, distances: Singles, running: Floats, chance: float) -> int:
    """A row drawn in proportion to weight x distance, by a uniform number below 1."""
    target, low, high = chance * running[len(running) - 1], 0, len(running) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if running[middle] > target else (middle + 1, high)
    left, drawn = target - (running[low - 1] if low else 0.0), low * WIDTH
    for row in range(low * WIDTH, (low + 1) * WIDTH):
        odds = element(distances, row) * element(points.weights, row)
        if odds > 0:
            left, drawn = left - odds, row
            if left < 0:
                break
    return drawn
