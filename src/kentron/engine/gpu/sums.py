"""Each cluster's weighted sum of rows on the GPU, in whole numbers, kept up to date by the rows that move.

A value is cut into digits of about 40 bits, as many as the data's range needs, and each is added to a 64-bit limb.
Whole numbers add up to the same in any order, so threads may race, and a row leaves no trace when it goes.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from kentron.arrays import Floats
from kentron.engine.gpu.device import launch, to_gpu
from kentron.engine.gpu.source import GpuSource, Tile, read, tile_width
from kentron.engine.vectors.layout import padded

_LOWEST_EXPONENT = -1022  # The inverse of a unit must be a float too.
_FEW_SUMS = 2**14  # So few cells are kept in several copies, or all threads would queue for them.
_COPIES = 16
_SCANNED_ROWS = 256
_TILE_CELLS = 1024


class GpuSums(NamedTuple):
    limbs: Tensor  # By copy, limb, cluster and column. With weights, their sum follows the last column.
    counts: Tensor  # By copy and cluster: the rows of positive weight.
    changed: Tensor  # One number: the rows that have moved since the means were last taken.
    units: Tensor  # By limb: what 1 stands for there, and its inverse.


def limb_units(largest: float, smallest: float, precision: int, n_rows: int) -> Floats:
    """Powers of two, falling, for terms of these magnitudes that have `precision` bits. No limb can overflow."""
    step = min(61 - n_rows.bit_length(), 52)
    top, bottom = math.frexp(largest)[1], math.frexp(min(max(smallest, 5e-324), largest))[1] - precision
    exponents = np.arange(top - step, max(bottom, _LOWEST_EXPONENT) - step, -step)
    return np.ldexp(1.0, np.maximum(exponents if len(exponents) else [top], _LOWEST_EXPONENT))


def empty_sums(k: int, n_columns: int, weighted: bool, units: Floats, gpu: torch.device) -> GpuSums:
    width = padded(n_columns + weighted, 4)
    copies = _COPIES if k * width <= _FEW_SUMS else 1
    limbs = torch.zeros((copies, len(units), k, width), dtype=torch.int64, device=gpu)
    return GpuSums(
        limbs, limbs.new_zeros((copies, k)), limbs.new_zeros(1), to_gpu(np.column_stack([units, 1 / units]), gpu)
    )


def enter_moves(sums: GpuSums, source: GpuSource, weights: Tensor | None, entered: Tensor, labels: Tensor) -> None:
    """Move the rows whose labels are not those `entered`, and bring those up to date. NO_LABEL is in no sum."""
    n_rows, columns = len(labels), tile_width(source.n_columns + (weights is not None), 128)
    moves, tile = (
        torch.empty(n_rows, dtype=torch.int64, device=labels.device),
        (min(_TILE_CELLS // columns, _SCANNED_ROWS), columns),
    )
    arguments = sums, source, weights, entered, labels, moves, n_rows, *sums.limbs.shape
    launch(_enter_moves, labels.device, -(-n_rows // _SCANNED_ROWS), *arguments, _SCANNED_ROWS, *tile)


def new_outcome(k: int, n_columns: int, gpu: torch.device) -> tuple[Tensor, Tensor]:
    """Room for all that the host needs from a pass, end to end so that one copy fetches it, and the centers in it."""
    outcome = torch.empty(k * (n_columns + 3) + 1, dtype=torch.float64, device=gpu)
    return outcome, outcome[: k * n_columns].view(k, n_columns)


def take_means(sums: GpuSums, outcome: Tensor, n_columns: int, weighted: bool) -> None:
    """Move the outcome's centers to the means. An empty cluster's stays.

    After them come each cluster's count, each one's mass and each one's squared shift, and last the rows that changed.
    """
    k, columns = sums.counts.shape[1], tile_width(n_columns, 64)
    clusters = _TILE_CELLS // _COPIES // columns * (1 if len(sums.counts) > 1 else 8)
    arguments = sums, outcome, n_columns, *sums.limbs.shape, weighted, clusters, columns
    launch(_take_means, outcome.device, -(-k // clusters), *arguments)


@triton.jit
def _product_error(left: Tile, right: Tile) -> Tile:
    """What rounding takes from the product (Dekker). Triton's interpreter has no fused multiply-add to find it with."""
    left_high = (left.to(tl.int64, bitcast=True) & -(2**27)).to(tl.float64, bitcast=True)
    right_high = (right.to(tl.int64, bitcast=True) & -(2**27)).to(tl.float64, bitcast=True)
    left_low, right_low = left - left_high, right - right_high
    return (
        left_high * right_high - left * right + left_high * right_low + left_low * right_high
    ) + left_low * right_low


@triton.jit
def _cut(rest: Tile, units: Tile, limb: Tile) -> tuple[Tile, Tile]:
    """A value's digit in a limb, and what is left of it for the later ones."""
    digits = (rest * tl.load(units + 2 * limb + 1)).to(tl.int64)
    return digits, rest - digits.to(tl.float64) * tl.load(units + 2 * limb)


@triton.jit(do_not_specialize=["n_rows", "n_limbs", "k"])
def _enter_moves(
    sums: GpuSums,
    source: GpuSource,
    weights: Tile,
    entered: Tile,
    labels: Tile,
    moves: Tile,
    n_rows: Tile,
    COPIES: tl.constexpr,
    n_limbs: Tile,
    k: Tile,
    width: Tile,
    SCANNED: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    top, copy = tl.program_id(0) * SCANNED, tl.program_id(0) % COPIES
    rows = top + tl.arange(0, SCANNED)
    olds, news = tl.load(entered + rows, rows < n_rows, 0), tl.load(labels + rows, rows < n_rows, 0)
    moved = olds != news
    changed = tl.sum(moved.to(tl.int32))
    if changed > 0:
        tl.atomic_add(sums.changed, changed.to(tl.int64), sem="relaxed")
        tl.store(entered + rows, news, moved)
        if weights is not None:
            moved &= tl.load(weights + rows, moved, 0) > 0
        tl.atomic_add(sums.counts + copy * k + news, 1, moved & (news >= 0), sem="relaxed")
        tl.atomic_add(sums.counts + copy * k + olds, -1, moved & (olds >= 0), sem="relaxed")
        # Few rows move, so they are packed together first.
        count = tl.sum(moved.to(tl.int32))
        tl.store(moves + top + tl.cumsum(moved.to(tl.int32), 0) - 1, (olds.to(tl.int64) << 32) | rows, moved)
        tl.debug_barrier()
        for first in range(0, count, ROWS):
            places = first + tl.arange(0, ROWS)[:, None]
            packed = tl.load(moves + top + places, places < count, 0)
            _move_rows(
                sums, source, weights, labels, packed, places < count, copy * n_limbs, n_limbs, k, width, COLUMNS
            )


@triton.jit
def _move_rows(
    sums: GpuSums,
    source: GpuSource,
    weights: Tile,
    labels: Tile,
    packed: Tile,
    real: Tile,
    first_limb: Tile,
    n_limbs: Tile,
    k: Tile,
    width: Tile,
    COLUMNS: tl.constexpr,
) -> None:
    rows, olds = packed.to(tl.int32), packed >> 32
    news = tl.load(labels + rows, real, 0).to(tl.int64)
    for first in range(0, source.n_columns + (weights is not None), COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :]
        rest = read(source, rows, columns, real)
        if weights is not None:
            rest, weight = tl.where(columns == source.n_columns, 1.0, rest), tl.load(weights + rows, real, 0)
            rest, error = rest * weight, _product_error(rest, weight)
        for limb in range(n_limbs):
            digits, rest = _cut(rest, sums.units, limb)
            if weights is not None:
                more, error = _cut(error, sums.units, limb)
                digits += more
            cells = sums.limbs + (first_limb + limb).to(tl.int64) * k * width + columns
            tl.atomic_add(cells + news * width, digits, (digits != 0) & (news >= 0), sem="relaxed")
            tl.atomic_add(cells + olds * width, -digits, (digits != 0) & (olds >= 0), sem="relaxed")


@triton.jit
def _add_to_pair(high: Tile, low: Tile, value: Tile) -> tuple[Tile, Tile]:
    """Knuth's two-sum."""
    rounded = high + value
    taken = rounded - high
    return rounded, low + ((high - (rounded - taken)) + (value - taken))


@triton.jit
def _as_pairs(
    sums: GpuSums, clusters: Tile, columns: Tile, COPIES: tl.constexpr, n_limbs: Tile, k: Tile, width: Tile
) -> tuple[Tile, Tile]:
    """Sums as the nearest floats, and what those leave out."""
    high = tl.zeros((clusters.shape[0], columns.shape[1]), tl.float64)
    low, copies = high, tl.arange(0, COPIES)[:, None, None].to(tl.int64)
    for limb in range(n_limbs):
        cells = sums.limbs + ((copies * n_limbs + limb) * k + clusters[None, :, :]) * width + columns[None, :, :]
        whole = tl.sum(tl.load(cells, ((clusters < k) & (columns < width))[None, :, :], 0), 0)
        rounded, unit = whole.to(tl.float64), tl.load(sums.units + 2 * limb)
        high, low = _add_to_pair(high, low, rounded * unit)
        high, low = _add_to_pair(high, low, (whole - rounded.to(tl.int64)).to(tl.float64) * unit)
    return _add_to_pair(high, tl.zeros_like(high), low)


@triton.jit(do_not_specialize=["n_limbs", "k"])
def _take_means(
    sums: GpuSums,
    outcome: Tile,
    n_columns: Tile,
    COPIES: tl.constexpr,
    n_limbs: Tile,
    k: Tile,
    width: Tile,
    WEIGHTED: tl.constexpr,
    CLUSTERS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    clusters = (tl.program_id(0) * CLUSTERS + tl.arange(0, CLUSTERS)[:, None]).to(tl.int64)
    counts = tl.load(sums.counts + tl.arange(0, COPIES)[None, :] * k + clusters, clusters < k, 0)
    counts = tl.sum(counts, 1, keep_dims=True).to(tl.float64)
    if WEIGHTED:
        mass, mass_low = _as_pairs(sums, clusters, tl.zeros((1, 1), tl.int32) + n_columns, COPIES, n_limbs, k, width)
    else:
        mass, mass_low = counts, tl.zeros_like(counts)
    divisor, shifts = tl.where(mass > 0, mass, 1.0), tl.zeros((CLUSTERS, COLUMNS), tl.float64)
    for first in range(0, n_columns, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :]
        real = (clusters < k) & (columns < n_columns)
        value, value_low = _as_pairs(sums, clusters, columns, COPIES, n_limbs, k, width)
        mean = value / divisor
        mean += ((value - mean * divisor - _product_error(mean, divisor)) + (value_low - mean * mass_low)) / divisor
        center = tl.load(outcome + clusters * n_columns + columns, real, 0)
        mean = tl.where(real & (mass > 0), mean, center)
        shifts += (mean - center) * (mean - center)
        tl.debug_barrier()  # Every thread has read the centers that the means replace.
        tl.store(outcome + clusters * n_columns + columns, mean, real)
    after = outcome + k.to(tl.int64) * n_columns
    tl.store(after + clusters, counts, clusters < k)
    tl.store(after + k + clusters, mass, clusters < k)
    tl.store(after + 2 * k + clusters, tl.sum(shifts, 1, keep_dims=True), clusters < k)
    if tl.program_id(0) == 0:
        tl.store(after + 3 * k, tl.atomic_xchg(sums.changed, 0).to(tl.float64))
