"""Float64 distances, added up in the CPU's order so that both give the same bits. They settle the doubtful rows."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from kentron.engine import exact
from kentron.engine.gpu.device import launch
from kentron.engine.gpu.screen import Shortlists
from kentron.engine.gpu.source import GpuSource, Tile, lowest_bit, read

_NO_LABEL = tl.constexpr(exact.NO_LABEL)
_UNDERFLOWS = tl.constexpr(exact.UNDERFLOWS)
_RESCUE = tl.constexpr(exact.RESCUE)
_LOADS_IN_FLIGHT = tl.constexpr(4)
_COST_ROWS = 32
_TABLE_ROWS, _TABLE_CENTERS = 8, 16


@triton.jit
def _squares(
    source: GpuSource, rows: Tile, columns: Tile, real: Tile, centers: Tile, before: Tile, after: Tile
) -> Tile:
    values, center = read(source, rows, columns, real), tl.load(centers + columns, real, 0)
    gaps = values - center if before is None else (values * before - center * before) * after
    return gaps * gaps


@triton.jit
def _squared_distances(
    source: GpuSource, rows: Tile, real: Tile, centers: Tile, labels: Tile, in_lanes: Tile, before: Tile, after: Tile
) -> Tile:
    """From a column of rows to a table of labels. Any factors `before` and `after` go with the subtraction.

    The first `in_lanes` columns add up in eight lanes, and the others follow one by one.
    """
    starts = centers + labels.to(tl.int64) * source.n_columns
    lanes = tl.zeros((real.shape[0], real.shape[1], 8), tl.float64)
    for first in range(0, in_lanes, 8 * _LOADS_IN_FLIGHT):
        for step in tl.static_range(_LOADS_IN_FLIGHT):
            columns = first + 8 * step + tl.arange(0, 8)[None, None, :]
            wanted = real[:, :, None] & (columns < in_lanes)
            lanes += _squares(source, rows[:, None, None], columns, wanted, starts[:, :, None], before, after)
    total = tl.sum(tl.sum(tl.sum(tl.reshape(lanes, (real.shape[0], real.shape[1], 2, 2, 2)), 4), 3), 2)
    for column in range(in_lanes, source.n_columns):
        one = tl.full((1, 1, 1), 0, tl.int32) + column
        squares = _squares(source, rows[:, None, None], one, real[:, :, None], starts[:, :, None], before, after)
        total += tl.reshape(squares, real.shape)
    return tl.where(real, total, float("inf"))


@triton.jit
def _nearest(
    source: GpuSource,
    rows: Tile,
    real: Tile,
    centers: Tile,
    k: Tile,
    shortlists: Shortlists,
    before: Tile,
    after: Tile,
    SLOTS: tl.constexpr,
    AT_ONCE: tl.constexpr,
) -> tuple[Tile, Tile]:
    """The nearest center and its squared distance: on the shortlists one at a time, or else among all centers."""
    in_lanes = source.n_columns // 8 * 8
    winners = tl.full((rows.shape[0], AT_ONCE), _NO_LABEL, tl.int32)
    least = tl.full((rows.shape[0], AT_ONCE), float("inf"), tl.float64)
    if AT_ONCE == 1:
        slots, word = tl.load(shortlists.slots + rows, real, 0), tl.zeros(rows.shape, tl.int64)
        while tl.max(((slots | word.to(tl.int32)) != 0).to(tl.int32)) > 0:
            spent = (word.to(tl.int32) == 0) & (slots != 0)
            word = tl.where(spent, tl.load(shortlists.words + rows * SLOTS + lowest_bit(slots), spent, 0), word)
            slots, bits = tl.where(spent, slots & (slots - 1), slots), word.to(tl.int32)
            labels = ((word >> 32).to(tl.int32) + lowest_bit(bits))[:, None]
            word = tl.where(bits != 0, word & (word - 1), word)
            wanted = (bits != 0)[:, None] & (labels < k)
            distances = _squared_distances(source, rows, wanted, centers, labels, in_lanes, before, after)
            wins = wanted & ((distances < least) | ((distances == least) & (labels < winners)))
            winners, least = tl.where(wins, labels, winners), tl.where(wins, distances, least)
    else:
        for start in range(0, k, AT_ONCE):
            labels = start + tl.arange(0, AT_ONCE)[None, :]
            wanted = real[:, None] & (labels < k)
            distances = _squared_distances(source, rows, wanted, centers, labels, in_lanes, before, after)
            winners, least = tl.where(distances < least, labels, winners), tl.where(distances < least, distances, least)
    lowest = tl.min(least, 1)
    return tl.min(tl.where(least == lowest[:, None], winners, k), 1), lowest


@triton.jit(do_not_specialize=["k"])
def settle(
    source: GpuSource,
    centers: Tile,
    k: Tile,
    shortlists: Shortlists,
    labels: Tile,
    ROWS: tl.constexpr,
    SLOTS: tl.constexpr,
    AT_ONCE: tl.constexpr,
) -> None:
    """Label the doubtful rows from their shortlists or, with several centers AT_ONCE, the rows that have none."""
    listed = shortlists.doubtful if AT_ONCE == 1 else shortlists.unlisted
    length = tl.load(shortlists.lengths + (0 if AT_ONCE == 1 else 2))
    for top in range(tl.program_id(0) * ROWS, length, tl.num_programs(0) * ROWS):
        real = top + tl.arange(0, ROWS) < length
        rows = tl.load(listed + top + tl.arange(0, ROWS), real, 0)
        winners, least = _nearest(source, rows, real, centers, k, shortlists, None, None, SLOTS, AT_ONCE)
        # Where the squares left float64's range, measure again in another unit.
        under, over = real & (least < _UNDERFLOWS), real & (least == float("inf"))
        if tl.max((under | over).to(tl.int32)) > 0:
            ones = tl.full((ROWS, 1, 1), 1, tl.float64)
            before = tl.where(over[:, None, None], ones / _RESCUE, ones)
            after = tl.where(under[:, None, None], ones * _RESCUE, ones)
            again, _ = _nearest(source, rows, under | over, centers, k, shortlists, before, after, SLOTS, AT_ONCE)
            winners = tl.where(under | over, again, winners)
        tl.store(labels + rows, winners, real)


def row_costs(source: GpuSource, centers: Tensor, labels: Tensor, costs: Tensor) -> None:
    """Write each row's squared distance to the center that its label names."""
    n_rows = len(labels)
    launch(_row_costs, costs.device, -(-n_rows // _COST_ROWS), source, centers, labels, costs, n_rows, _COST_ROWS)


@triton.jit(do_not_specialize=["n_rows"])
def _row_costs(source: GpuSource, centers: Tile, labels: Tile, costs: Tile, n_rows: Tile, ROWS: tl.constexpr) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    real = rows[:, None] < n_rows
    own = tl.load(labels + rows[:, None], real, 0)
    tl.store(
        costs + rows[:, None], _squared_distances(source, rows, real, centers, own, source.n_columns, None, None), real
    )


def fill_table(source: GpuSource, centers: Tensor, unit: float, squared: bool, table: Tensor) -> None:
    """Write every row's distance to every center, measured in multiples of a power of two."""
    (n_rows, k), units = table.shape, torch.full((1,), unit, dtype=torch.float64, device=table.device)
    programs = -(-n_rows // _TABLE_ROWS)
    launch(
        _fill_table,
        table.device,
        programs,
        source,
        centers,
        units,
        table,
        n_rows,
        k,
        squared,
        _TABLE_ROWS,
        _TABLE_CENTERS,
    )


@triton.jit(do_not_specialize=["n_rows", "k"])
def _fill_table(
    source: GpuSource,
    centers: Tile,
    units: Tile,
    table: Tile,
    n_rows: Tile,
    k: Tile,
    SQUARED: tl.constexpr,
    ROWS: tl.constexpr,
    CENTERS: tl.constexpr,
) -> None:
    rows, unit = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.load(units)
    for start in range(0, k, CENTERS):
        labels = start + tl.arange(0, CENTERS)[None, :]
        real = (rows[:, None] < n_rows) & (labels < k)
        squares = _squared_distances(source, rows, real, centers, labels, source.n_columns, 1 / unit, 1.0)
        distances = squares * unit * unit if SQUARED else tl.sqrt(squares) * unit
        tl.store(table + rows[:, None].to(tl.int64) * k + labels, distances, real)
