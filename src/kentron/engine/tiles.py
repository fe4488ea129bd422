"""Tiles: rows laid across the lanes, column by column, as float32 in the frame."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import helper, inlined
from kentron.engine.cpu import TILE
from kentron.engine.frame import Frame
from kentron.engine.lanes import Lanes, as_singles, element, spread, store
from kentron.engine.source import STRIP, Source, padded, read_strip

_CACHE_LINE = 64


def aligned(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype)


def tile_size(n_columns: int) -> int:
    return padded(n_columns, 4) * TILE


@inlined
def _framed(values: Lanes, frame: Frame, column: int) -> Lanes:
    return as_singles((values - element(frame.origin, column)) * frame.scale)


@helper
def load_tile(source: Source, frame: Frame, rows: Labels, first: int, tile: Singles) -> None:
    """Fill the tile with the rows listed from `first` on."""
    for lane in range(0, TILE, STRIP):
        for column in range(0, source.n_columns, 4):
            a, b, c, d = read_strip(source, rows, first + lane, column)
            place = column * TILE + lane
            store(tile, place, _framed(a, frame, column))
            store(tile, place + TILE, _framed(b, frame, column + 1))
            if column + 2 < source.n_columns:
                store(tile, place + 2 * TILE, _framed(c, frame, column + 2))
                store(tile, place + 3 * TILE, _framed(d, frame, column + 3))


@inlined
def fill_last_tile(rows: Labels, count: int) -> None:
    """Repeat the last row listed, so that the list ends with a whole tile."""
    store(rows, count, spread(rows[max(count - 1, 0)], TILE))
