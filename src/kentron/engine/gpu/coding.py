"""Rows and centers in float16, for the tensor cores, with bounds on what that loses. See docs/exactness.md."""

import math
from typing import NamedTuple

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from kentron.arrays import Floats
from kentron.engine.frame import frame_around
from kentron.engine.gpu.device import launch
from kentron.engine.gpu.source import GpuSource, Tile, read, source_of, tile_width
from kentron.engine.vectors.layout import padded

RUN = tl.constexpr(32)
"""The centers that one word of a shortlist has a bit for."""
MOST_COLUMNS = 2**19
"""The bound on the tensor cores' rounding is proved up to here."""
WIDEST_TILE = 256
"""Up to this many columns, the screen holds its rows whole."""
COLUMN_STEP = 64

_HALF_ROUNDING = tl.constexpr(2.0**-12)  # About the share of its length that a vector loses in float16.
_FLOOR = tl.constexpr(2.0**-60)  # More than underflow can take from a slope or a size.
_EDGE = tl.constexpr(2.0**50)  # Cells are moved in to here, so that their squares add up within float32.
_TILE_CELLS = 2048


class CodedRows(NamedTuple):
    halves: Tensor
    slopes: Tensor  # A row's score for a center is off by at most its slope times the center's size.
    squares: Tensor  # Squared lengths.


class CodedCenters(NamedTuple):
    """Padded to whole tiles, with centers whose score is infinite."""

    halves: Tensor  # Times -2.
    squares: Tensor  # Squared lengths, less their share of the rounding.
    sizes: Tensor  # At least the length, and at least 2^12 times the length of what float16 loses.
    run_sizes: Tensor  # The largest size in the center's run.


def coded_width(n_columns: int) -> int:
    return max(16, tile_width(n_columns, WIDEST_TILE)) if n_columns <= WIDEST_TILE else padded(n_columns, COLUMN_STEP)


def gpu_frame(sample: Floats) -> Floats:
    """An origin among the rows and then a scale, which leaves float16 room for rows 2,000 times the usual size.

    An origin near zero gives way to zero, since rows that come in 16 bits then lose nothing.
    """
    origin = frame_around(sample).origin[: sample.shape[1]]
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.nan_to_num(np.abs(sample - origin))
        if 16 * (origin @ origin) < np.median(np.einsum("ij,ij->i", gaps, gaps)):
            origin = np.zeros_like(origin)
    extents = np.sort(gaps.max(axis=1))
    exponent = math.frexp(extents[len(extents) * 31 // 32] or extents[-1])[1]
    return np.append(origin, 2.0 ** (4 - max(-400, min(exponent, 400))))


def coded_rows(source: GpuSource, frame: Tensor) -> CodedRows:
    n_rows, width = len(source.cells), coded_width(source.n_columns)
    halves = frame.new_empty((n_rows, width), dtype=torch.float16)
    coded = CodedRows(halves, *frame.new_empty((2, padded(n_rows, 4)), dtype=torch.float32))
    columns = tile_width(width, COLUMN_STEP)
    rows = _TILE_CELLS // columns
    launch(_code_rows, frame.device, -(-n_rows // rows), source, frame, coded, n_rows, width, rows, columns)
    return coded


def room_for_centers(count: int, n_columns: int, gpu: torch.device) -> CodedCenters:
    halves = torch.empty((count, coded_width(n_columns)), dtype=torch.float16, device=gpu)
    return CodedCenters(halves, *torch.empty((3, count), dtype=torch.float32, device=gpu))


def code_centers(centers: Tensor, frame: Tensor, coded: CodedCenters) -> None:
    count, width = coded.halves.shape
    columns = tile_width(width, COLUMN_STEP)
    launch(
        _code_centers, frame.device, count // RUN.value, source_of(centers), frame, coded, len(centers), width, columns
    )


@triton.jit
def accumulation_error(width: Tile) -> Tile:
    """A sum on the tensor cores is off by at most this times the sum of its terms' magnitudes."""
    return (width + 64) * 2.0**-23


@triton.jit
def _code(
    source: GpuSource,
    frame: Tile,
    halves: Tile,
    rows: Tile,
    real: Tile,
    stored: Tile,
    width: Tile,
    FACTOR: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tuple[Tile, Tile]:
    """Write the rows times FACTOR in float16. Returns their squared lengths in the frame, and the lengths lost."""
    scale = tl.load(frame + source.n_columns)
    squares = tl.zeros((rows.shape[0], COLUMNS), tl.float64)
    lost = tl.zeros_like(squares)
    for first in range(0, width, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :]
        origin = tl.load(frame + columns, columns < source.n_columns, 0)
        values = tl.where(real[:, None], (read(source, rows[:, None], columns, real[:, None]) - origin) * scale, 0.0)
        values = tl.maximum(tl.where(values < _EDGE, values, _EDGE), -_EDGE)  # NaN goes to the edge too.
        singles = tl.minimum(tl.maximum(values.to(tl.float32), -32000.0), 32000.0)
        # Tensor cores align a subnormal as if it were larger, which the bound does not allow for.
        rounded = tl.where(tl.abs(singles) < 2.0**-14, 0.0, singles).to(tl.float16).to(tl.float32)
        tl.store(
            halves + rows[:, None].to(tl.int64) * width + columns, (rounded * FACTOR).to(tl.float16), stored[:, None]
        )
        errors = values - rounded.to(tl.float64)
        squares += values * values
        lost += errors * errors
    return tl.sum(squares, 1), tl.sqrt(tl.sum(lost, 1))


@triton.jit(do_not_specialize=["n_rows"])
def _code_rows(
    source: GpuSource,
    frame: Tile,
    coded: CodedRows,
    n_rows: Tile,
    width: Tile,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    real, accumulation = rows < n_rows, accumulation_error(width)
    squares, lost = _code(source, frame, coded.halves, rows, real, real, width, 1.0, COLUMNS)
    slopes = 2 * (lost + (tl.sqrt(squares) + lost) * (_HALF_ROUNDING + accumulation))
    slopes = slopes * (1 + 2 * accumulation + 2.0**-10) + _FLOOR
    tl.store(coded.slopes + rows, tl.minimum(slopes, 2.0**40).to(tl.float32), real)
    tl.store(coded.squares + rows, squares.to(tl.float32), real)


@triton.jit(do_not_specialize=["k"])
def _code_centers(
    source: GpuSource, frame: Tile, coded: CodedCenters, k: Tile, width: Tile, COLUMNS: tl.constexpr
) -> None:
    centers = tl.program_id(0) * RUN + tl.arange(0, RUN)
    squares, lost = _code(source, frame, coded.halves, centers, centers < k, centers >= 0, width, -2.0, COLUMNS)
    sizes = (tl.maximum(tl.sqrt(squares), lost / _HALF_ROUNDING) + _FLOOR).to(tl.float32)
    squares = (squares * (1 - 2 * accumulation_error(width))).to(tl.float32)
    tl.store(coded.squares + centers, tl.where(centers < k, squares, float("inf")))
    tl.store(coded.sizes + centers, sizes)
    tl.store(coded.run_sizes + centers, tl.max(sizes))
