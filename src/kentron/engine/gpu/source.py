"""How kernels read rows of any type and layout, and keep lists of them."""

from typing import NamedTuple, TypeAlias

import triton
import triton.language as tl
from torch import Tensor

Tile: TypeAlias = tl.tensor
"""Inside a kernel: a block of values, a single one, or a pointer."""


class GpuSource(NamedTuple):
    cells: Tensor
    factors: Tensor | None  # A float64 factor for each row.
    n_columns: int
    row_stride: int
    column_stride: int

    def part(self, rows: slice) -> "GpuSource":
        return source_of(self.cells[rows], None if self.factors is None else self.factors[rows])


def source_of(values: Tensor, factors: Tensor | None = None) -> GpuSource:
    return GpuSource(values, factors, values.shape[1], values.stride(0), values.stride(1))


def tile_width(n_columns: int, widest: int) -> int:
    """Tiles are a power of two wide."""
    return min(1 << (n_columns - 1).bit_length(), widest)


@triton.jit
def read(source: GpuSource, rows: Tile, columns: Tile, wanted: Tile) -> Tile:
    """The cells in float64. Those of rows that are not wanted, and those past the last column, are zero."""
    places = rows.to(tl.int64) * source.row_stride + columns.to(tl.int64) * source.column_stride
    values = tl.load(source.cells + places, wanted & (columns < source.n_columns), 0)
    if values.dtype != tl.float64:
        values = values.to(tl.float32).to(tl.float64)
    if source.factors is not None:
        values *= tl.load(source.factors + rows, wanted, 0)
    return values


@triton.jit
def append(listed: Tile, length: Tile, rows: Tile, chosen: Tile) -> Tile:
    """Add the chosen rows to a list that all programs share, in no fixed order. Returns their number."""
    ones = chosen.to(tl.int32)
    count = tl.sum(ones)
    if count > 0:
        tl.store(listed + tl.atomic_add(length, count, sem="relaxed") + tl.cumsum(ones, 0) - 1, rows, chosen)
    return count


@triton.jit
def lowest_bit(bits: Tile) -> Tile:
    """Its place, read from the exponent of that bit as a float."""
    return (((bits & -bits).to(tl.float32).to(tl.int32, bitcast=True) >> 23) & 255) - 127
