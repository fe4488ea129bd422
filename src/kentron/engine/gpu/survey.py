"""The first pass over rows on the GPU: their moments, and the range of their magnitudes."""

import triton
import triton.language as tl
from torch import Tensor

from kentron.engine.gpu.device import launch
from kentron.engine.gpu.source import GpuSource, Tile, read, tile_width

PART_ROWS = tl.constexpr(1024)
"""Floats are added up in parts of this length. Blocks hold whole parts, so their length changes no result."""
_TILE_CELLS = 512


def survey(source: GpuSource, weights: Tensor | None, pivot: Tensor, parts: Tensor) -> None:
    """Write four rows for each part, with a value for each column.

    They are the sums of weight x (value - pivot) and of weight x (value - pivot)^2, the largest magnitude, and minus
    the smallest one that is not zero.
    """
    columns = tile_width(source.n_columns, 32)
    programs = len(parts), -(-source.n_columns // columns)
    launch(
        _survey,
        pivot.device,
        programs,
        source,
        weights,
        pivot,
        parts,
        len(source.cells),
        _TILE_CELLS // columns,
        columns,
    )


@triton.jit(do_not_specialize=["n_rows"])
def _survey(
    source: GpuSource, weights: Tile, pivot: Tile, parts: Tile, n_rows: Tile, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    part, columns = tl.program_id(0), tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    inside = columns < source.n_columns
    origin = tl.load(pivot + columns, inside, 0)[None, :]
    sums = tl.zeros((ROWS, COLUMNS), tl.float64)
    squares, largest, smallest = sums, sums, sums + float("inf")
    for top in range(part * PART_ROWS, tl.minimum((part + 1) * PART_ROWS, n_rows), ROWS):
        rows = top + tl.arange(0, ROWS)[:, None]
        values = read(source, rows, columns[None, :], rows < n_rows)
        gaps = tl.where(rows < n_rows, values - origin, 0.0)
        weighted = gaps if weights is None else gaps * tl.load(weights + rows, rows < n_rows, 0)
        sums += weighted
        squares += weighted * gaps
        largest = tl.maximum(largest, tl.abs(values))
        smallest = tl.where((values != 0) & (tl.abs(values) < smallest), tl.abs(values), smallest)
    places = parts + part.to(tl.int64) * 4 * source.n_columns + columns
    tl.store(places, tl.sum(sums, 0), inside)
    tl.store(places + source.n_columns, tl.sum(squares, 0), inside)
    tl.store(places + 2 * source.n_columns, tl.max(largest, 0), inside)
    tl.store(places + 3 * source.n_columns, -tl.min(smallest, 0), inside)
