"""The float32 screen's steps for rows with blanks, which stay NaN in a tile.

A center's length differs from row to row there, so distances are taken by direct differences.
"""

import math

import numpy as np

from kentron.engine.compiling import inlined
from kentron.engine.float32.centers import BAND, FloatCenters, place_of
from kentron.engine.float32.scores import Tile, judge_squares, keep_square, no_leaders, settle_row
from kentron.engine.frame import FAR, SHRINK, Frame
from kentron.engine.source import Source
from kentron.engine.vectors.across import bits
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.lanes import Lanes, element, fma, greater, lesser, load, spread, sqrt, store, where


@inlined
def _add_square(squares: Lanes, doubled: Lanes, factor: float) -> Lanes:
    gaps = where(doubled == doubled, doubled + factor, 0)
    return fma(gaps, gaps, squares)


@inlined
def screen_with_blanks(packed: FloatCenters, frame: Frame, tile: Tile, n_columns: int, filled: int) -> int:
    """As `screen_tile`. The factors are twice the centers, so the values are doubled too."""
    factors, k, state = packed.factors, len(packed.exact), no_leaders()
    lengths = seen = zeros = spread(np.float32(0), TILE)
    for column in range(n_columns):
        values = load(tile.values, column * TILE, TILE)
        lengths, seen = _add_square(lengths, values, np.float32(0)), where(values == values, 1, seen)
    for center in range(0, k, 4):
        a, b, c, d, place = zeros, zeros, zeros, zeros, place_of(center, n_columns)
        for column in range(n_columns):
            doubled, at = load(tile.values, column * TILE, TILE) * 2, place + column * BAND
            a, b = _add_square(a, doubled, element(factors, at)), _add_square(b, doubled, element(factors, at + 1))
            c, d = _add_square(c, doubled, element(factors, at + 2)), _add_square(d, doubled, element(factors, at + 3))
        state = keep_square(packed, keep_square(packed, state, a * 0.25, center), b * 0.25, center + 1)
        state = keep_square(packed, keep_square(packed, state, c * 0.25, center + 2), d * 0.25, center + 3)
    store(tile.lengths, 0, lengths + packed.least_length)
    # The padding may win a row that is too far for float32, and must not reach the check.
    doubtful = judge_squares(frame, tile, (state[0], state[1], lesser(state[2], k - 1)), filled)
    # A row that is blank throughout is at no distance from any center, so the first one stays its nearest.
    empty = (seen == 0) & (load(tile.lengths, 0, TILE) == 0)
    store(tile.slack, 0, where(empty, math.inf, load(tile.slack, 0, TILE)))
    return doubtful & ~bits(empty)


@inlined
def check_with_blanks(source: Source, frame: Frame, packed: FloatCenters, tile: Tile, row: int, lane: int) -> None:
    """As `check_row`, with the bound of `judge_squares`."""
    length = tile.lengths[lane]
    blur = math.sqrt(length) * 3 * 2.0**-24 + 2.0**-49
    for band in range(0, len(packed.exact), BAND):
        squares = zeros = spread(np.float32(0), BAND)
        for column in range(source.n_columns):
            value = element(tile.values, column * TILE + lane)
            if value == value:
                gaps = fma(load(packed.factors, band * source.n_columns + column * BAND, BAND), 0.5, value)
                squares = fma(gaps, gaps, squares)
        floors = greater(sqrt(lesser(squares, FAR / 4)) * (1 - frame.rounding) - blur, 0) * SHRINK
        floors = where(load(packed.norms, band, BAND) < math.inf, floors * floors if length < FAR / 16 else zeros, FAR)
        store(tile.floors, band, floors)
    upper = tile.uppers[lane]
    settle_row(source, frame, packed, tile, row, lane, upper * upper if length < FAR / 16 else math.inf)
