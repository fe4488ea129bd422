"""The float64 table of every row's distance to every center."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats
from kentron.engine.compiling import inlined, kernel
from kentron.engine.source import Source, read_lanes
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, fma, load, spread, sqrt, store, store_rounded
from kentron.engine.vectors.layout import LANES, aligned, padded

_TABLE_ROWS = 32
_TABLE_CENTERS = 16


def unit_for(centers: Floats) -> float:
    """A power of two to measure in, which keeps the squares in range."""
    exponent = math.frexp(max(centers.max(), -centers.min()))[1]
    return 1.0 if abs(exponent) < 400 else 2.0 ** max(-1000, min(exponent - 400, 1000))


def distance_table(
    source: Source, centers: Floats, dtype: DTypeLike, squared: bool, threads: int
) -> tuple[NDArray[Any], bool]:
    """Every row's distance to every center, and whether all are finite."""
    k, width, unit = len(centers), padded(source.n_columns, LANES), unit_for(centers)
    scaled = np.zeros((padded(k, _TABLE_CENTERS), source.n_columns))
    scaled[:k] = centers / unit
    bands = aligned((len(scaled) // _TABLE_CENTERS, source.n_columns, _TABLE_CENTERS))
    bands[:] = scaled.reshape(-1, _TABLE_CENTERS, source.n_columns).transpose(0, 2, 1)
    table = np.empty((source.n_rows, k), dtype)

    def task(start: int, stop: int) -> bool:
        values, block = aligned((_TABLE_ROWS, width + LANES)), aligned((_TABLE_ROWS, len(bands) * _TABLE_CENTERS))
        return _fill_table(source, bands, unit, squared, values, block, table, start, stop)

    return table, all(over_ranges(task, source.n_rows, source.n_rows * (bands.size / 4 + 4 * k), threads, _TABLE_ROWS))


@inlined
def _add_square(squares: Lanes, value: float, centers: Lanes, blanks: int) -> Lanes:
    gaps = centers - value
    return squares if blanks and value != value else fma(gaps, gaps, squares)


@kernel
def _fill_table(
    source: Source,
    bands: Floats,
    unit: float,
    squared: bool,
    values: Floats,
    block: Floats,
    table: NDArray[Any],
    start: int,
    stop: int,
) -> bool:
    k = table.shape[1]
    width, places, poison = values.shape[1], block.shape[1], spread(0.0, _TABLE_CENTERS)
    for first in range(start, stop, _TABLE_ROWS):
        count = min(_TABLE_ROWS, stop - first)
        for slot in range(count):
            for column in range(0, source.n_columns, LANES):
                store(values, slot * width + column, read_lanes(source, first + slot, column) * (1 / unit))
        for place in range(0, places, _TABLE_CENTERS):
            for slot in range(0, count, 4):
                a = b = c = d = spread(0.0, _TABLE_CENTERS)
                for column in range(source.n_columns):
                    centers = load(bands, place * source.n_columns + column * _TABLE_CENTERS, _TABLE_CENTERS)
                    at = slot * width + column
                    a = _add_square(a, element(values, at), centers, source.blanks)
                    b = _add_square(b, element(values, at + width), centers, source.blanks)
                    c = _add_square(c, element(values, at + 2 * width), centers, source.blanks)
                    d = _add_square(d, element(values, at + 3 * width), centers, source.blanks)
                poison += (a + b + c + d) * 0.0
                store(block, slot * places + place, a)
                store(block, (slot + 1) * places + place, b)
                store(block, (slot + 2) * places + place, c)
                store(block, (slot + 3) * places + place, d)
        for slot in range(count):
            for place in range(0, k, LANES):
                squares = load(block, slot * places + place, LANES)
                distances, at = squares * unit * unit if squared else sqrt(squares) * unit, (first + slot) * k + place
                if at + LANES <= stop * k:  # What spills into the next row is written over in its turn.
                    store_rounded(table, at, distances)
                else:
                    store(block, 0, distances)
                    for lane in range(min(LANES, k - place)):
                        table[first + slot, place + lane] = element(block, lane)
    return total(poison) == 0
