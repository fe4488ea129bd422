"""Hamerly's bound on the GPU: a row keeps its label until the centers' drift may have used up its lead."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from kentron.engine.gpu.device import launch
from kentron.engine.gpu.source import Tile, append, tile_width

_SAFE = tl.constexpr(2.0**-20)  # Far above the relative error of a few float32 operations.
_FLOOR = tl.constexpr(2.0**-50)  # More than underflow can take from a distance in the frame.
_TILE_CELLS = 1024
_LISTED_ROWS = 2048


class Drifts(NamedTuple):
    before: Tensor  # The centers at the last pass.
    by_center: Tensor  # Upper bounds on how far each has moved since, in the frame.
    farthest: Tensor  # One number: the largest of those, as the bits of a float32. `clear` sets it back to 0.


def new_drifts(k: int, n_columns: int, gpu: torch.device) -> Drifts:
    before = torch.zeros((k, n_columns), dtype=torch.float64, device=gpu)
    return Drifts(before, before.new_empty(k, dtype=torch.float32), before.new_zeros(4, dtype=torch.int32))


def measure_drifts(centers: Tensor, frame: Tensor, drifts: Drifts) -> None:
    (k, n_columns), columns = centers.shape, tile_width(centers.shape[1], 128)
    count = _TILE_CELLS // columns
    launch(clear, frame.device, 1, drifts.farthest)
    launch(_measure_drifts, frame.device, -(-k // count), centers, frame, drifts, k, n_columns, count, columns)


def list_due(drifts: Drifts, labels: Tensor, leads: Tensor, due: Tensor, lengths: Tensor) -> None:
    """Take the drifts off the rows' leads, and list the rows that have none left."""
    programs = -(-len(labels) // _LISTED_ROWS)
    launch(_list_due, leads.device, programs, drifts, labels, leads, due, lengths, len(labels), _LISTED_ROWS)


@triton.jit
def lead_of(squares: Tile, ceilings: Tile, runners_up: Tile) -> Tile:
    """How much farther than the best center every other is at least, from a row's squared length and two scores."""
    upper = tl.sqrt(ceilings + squares * (1 + _SAFE)) + _FLOOR
    lower = tl.sqrt(tl.maximum(runners_up + squares * (1 - _SAFE), 0.0))
    return lower * (1 - _SAFE) - upper * (1 + _SAFE)


@triton.jit
def clear(counters: Tile) -> None:
    tl.store(counters + tl.arange(0, 4), 0)


@triton.jit(do_not_specialize=["k"])
def _measure_drifts(
    centers: Tile, frame: Tile, drifts: Drifts, k: Tile, n_columns: Tile, CENTERS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    which, scale = tl.program_id(0) * CENTERS + tl.arange(0, CENTERS), tl.load(frame + n_columns)
    squares = tl.zeros((CENTERS, COLUMNS), tl.float64)
    for first in range(0, n_columns, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :]
        places, real = which[:, None].to(tl.int64) * n_columns + columns, (which[:, None] < k) & (columns < n_columns)
        now = tl.load(centers + places, real, 0)
        steps = (now - tl.load(drifts.before + places, real, 0)) * scale
        squares += steps * steps
        tl.debug_barrier()  # Every thread has read what is about to be replaced.
        tl.store(drifts.before + places, now, real)
    distances = (tl.sqrt(tl.sum(squares, 1)) * (1 + _SAFE) + _FLOOR).to(tl.float32)
    tl.store(drifts.by_center + which, distances, which < k)
    # Floats above zero are in the order of their bits.
    tl.atomic_max(drifts.farthest, tl.max(distances.to(tl.int32, bitcast=True)), sem="relaxed")


@triton.jit(do_not_specialize=["n_rows"])
def _list_due(
    drifts: Drifts, labels: Tile, leads: Tile, due: Tile, lengths: Tile, n_rows: Tile, ROWS: tl.constexpr
) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    left = tl.load(leads + rows, rows < n_rows, 0)
    own = tl.load(drifts.by_center + tl.load(labels + rows, left > 0, 0))
    left = left * (1 - _SAFE) - own - tl.load(drifts.farthest).to(tl.float32, bitcast=True)
    tl.store(leads + rows, left, rows < n_rows)
    append(due, lengths + 3, rows, (rows < n_rows) & ~(left > 0))
