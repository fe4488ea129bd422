"""Scores of a tile of rows as whole numbers, from 16-bit codes. docs/exactness.md proves their bound.

The centers share one step, and the rows of a tile another. So a score needs no scaling, and its last bits can hold its
center's number.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.float32.scores import Tile
from kentron.engine.frame import FAR, SHRINK, TINY, Frame
from kentron.engine.source import Source, prefetch_cell
from kentron.engine.vectors.across import bits, highest, keep_two_lowest
from kentron.engine.vectors.cpu import TILE, has
from kentron.engine.vectors.emitter import Emitter, instruction
from kentron.engine.vectors.lanes import (
    Lanes,
    as_integers,
    as_singles,
    counting,
    element,
    fma,
    greater,
    lesser,
    load,
    reinterpreted,
    spread,
    sqrt,
    store,
)
from kentron.engine.vectors.layout import CACHE_LINE, aligned, padded

_WIDTH = 16 if has("avx512bw") else 8
_VNNI = has("avx512vnni") if _WIDTH == 16 else has("avxvnni")
HAS_PAIR_PRODUCT = has("avx2")
PAIR_WORK = 1.0 if _VNNI else 1.5
"""Two 16-bit products and their sum, against one float32 multiply-add."""

MOST_CENTERS, MOST_COLUMNS = 4096, 256
_LONGEST_CODE = 32_000.0  # No coordinate then overflows 16 bits, and no score 32.
_NO_SCORE = 2.0e9
_SHORTEST = 2.0**-30  # Keeps the steps and their product within float32.
_SLOP = 2.0 * MOST_CENTERS  # Covers a center's number in the last bits, and the float32 work before and after.
_ROUNDING = 1.5 * 2.0**23  # Adding this leaves a small value, rounded, in the last bits of a float32.


@instruction(lambda sums, pairs, pair: sums)
def add_pair_products(call: Emitter) -> Any:
    """add_pair_products(sums, pairs, pair): add to each lane the dot product of its two halves with one pair."""
    builder, pair, pieces = call.builder, call.repeat(call.values[2], _WIDTH), []
    for first in range(0, call.result.count, _WIDTH):
        sums, pairs = (call.shuffle(vector, range(first, first + _WIDTH)) for vector in call.values[:2])
        if _VNNI:
            pieces.append(call.call(f"llvm.x86.avx512.vpdpwssd.{32 * _WIDTH}", sums.type, [sums, pairs, pair]))
        else:
            halves = [builder.bitcast(each, ir.VectorType(ir.IntType(16), 2 * _WIDTH)) for each in (pairs, pair)]
            name = "llvm.x86.avx512.pmaddw.d.512" if _WIDTH == 16 else "llvm.x86.avx2.pmadd.wd"
            pieces.append(builder.add(sums, call.call(name, sums.type, halves)))
    return call.join(pieces)


class ShortCenters(NamedTuple):
    codes: Labels  # Of the negated centers, by four centers, pair of columns and center.
    norms: Singles
    longest: Floats  # One number: a bound on the centers' lengths.
    number_bits: int  # A mask of the bits that a center's number takes.


class ShortTile(NamedTuple):
    codes: Labels  # By pair of columns and lane.
    norms: Labels  # The centers', in the tile's unit.


def short_centers(k: int, n_columns: int) -> ShortCenters:
    """Room for the centers, which `encode` fills in."""
    codes = np.zeros((padded(k, 4) // 4, padded(n_columns, 2) // 2, 4), np.int32)
    return ShortCenters(codes, np.full(padded(k, 16), np.inf, np.float32), np.zeros(1), 2 ** (k - 1).bit_length() - 1)


def new_short_tile(coded: ShortCenters) -> ShortTile:
    return ShortTile(aligned((coded.codes.shape[1], TILE), np.int32), aligned(len(coded.norms), np.int32))


@kernel
def encode(coded: ShortCenters, centers: Floats, frame: Frame, longest: float) -> None:
    """With a center that float32 cannot hold, no tile is scored, so the codes do not matter."""
    coded.longest[0] = max(longest, _SHORTEST)
    per_step = _LONGEST_CODE / coded.longest[0]
    for center in range(len(centers) if longest < math.inf else 0):
        norm = 0.0
        for pair in range(coded.codes.shape[1]):
            low = (frame.origin[2 * pair] - centers[center, 2 * pair]) * frame.scale
            high = (frame.origin[2 * pair + 1] - centers[center, 2 * pair + 1]) * frame.scale
            norm += low * low + high * high
            code = int(np.rint(low * per_step)) & 0xFFFF | int(np.rint(high * per_step)) << 16
            coded.codes[center >> 2, pair, center & 3] = code
        coded.norms[center] = norm


@inlined
def screen_in_shorts(
    source: Source, frame: Frame, coded: ShortCenters, tile: Tile, shorts: ShortTile, filled: int, later: Labels
) -> int:
    """As `screen_tile`. The `later` rows are asked for along the way."""
    lengths, longest = spread(np.float32(0), TILE), coded.longest[0]
    for column in range(source.n_columns):
        values = load(tile.values, column * TILE, TILE)
        lengths = fma(values, values, lengths)
    store(tile.lengths, 0, lengths)
    if bits(~(lengths < FAR)) or not longest < math.sqrt(FAR):
        return bits(counting(0, TILE) < filled)
    per_step = np.float32(_LONGEST_CODE / max(math.sqrt(highest(lengths)), longest))
    unit = 2 * longest / (_LONGEST_CODE * per_step)  # Of a score, in the frame.
    _encode_tile(coded, tile, shorts, per_step, 1 / unit)
    best, second = _two_lowest_keys(source, coded, shorts, later)

    # A center that is longer than `reach` is farther than the second, so its error does not matter.
    loss, length, above = 0.51 * math.sqrt(source.n_columns), sqrt(lengths), fma(lengths, 1 + frame.rounding, TINY)
    by_row = fma(length, per_step * loss, loss * loss + _SLOP)
    reach = length + sqrt(fma(as_singles(second) + by_row + loss * _LONGEST_CODE, unit, above))
    error = fma(lesser(reach, longest), loss * _LONGEST_CODE / longest, by_row)
    ceiling = fma(as_singles(best) + error, unit, above)
    floor = fma(as_singles(second) - error, unit, fma(lengths, 1 - frame.rounding, -TINY))
    slack = sqrt(greater(floor, 0)) * SHRINK - sqrt(ceiling)
    store(tile.winners, 0, best & coded.number_bits)
    store(tile.slack, 0, slack)
    store(tile.uppers, 0, sqrt(ceiling))
    return bits(~(slack > 0) & (counting(0, TILE) < filled))


@inlined
def _encode_tile(coded: ShortCenters, tile: Tile, shorts: ShortTile, per_step: float, per_unit: float) -> None:
    """A column past the last one holds anything, and meets only zeros."""
    for at in range(0, shorts.codes.size, TILE):
        low = reinterpreted(fma(load(tile.values, 2 * at, TILE), per_step, _ROUNDING))
        high = reinterpreted(fma(load(tile.values, 2 * at + TILE, TILE), per_step, _ROUNDING))
        store(shorts.codes, at, low & 0xFFFF | high * 0x10000)
    for at in range(0, len(coded.norms), 16):
        store(shorts.norms, at, as_integers(lesser(load(coded.norms, at, 16) * per_unit, _NO_SCORE)))


@inlined
def _two_lowest_keys(source: Source, coded: ShortCenters, shorts: ShortTile, later: Labels) -> tuple[Lanes, Lanes]:
    codes, norms, n_pairs, score_bits = coded.codes, shorts.norms, coded.codes.shape[1], ~coded.number_bits
    lowest = spread(np.int32(_NO_SCORE), TILE), spread(np.int32(_NO_SCORE), TILE)
    asked, at_a_time = 0, TILE // len(codes) + 1
    for center in range(0, 4 * len(codes), 4):
        for index in range(asked, min(asked + at_a_time, len(later))):
            _ask_for_row(source, element(later, index))
        asked += at_a_time
        a, b = spread(element(norms, center), TILE), spread(element(norms, center + 1), TILE)
        c, d = spread(element(norms, center + 2), TILE), spread(element(norms, center + 3), TILE)
        for pair in range(n_pairs):
            pairs, at = load(shorts.codes, pair * TILE, TILE), center * n_pairs + 4 * pair
            a, b = (
                add_pair_products(a, pairs, element(codes, at)),
                add_pair_products(b, pairs, element(codes, at + 1)),
            )
            c = add_pair_products(c, pairs, element(codes, at + 2))
            d = add_pair_products(d, pairs, element(codes, at + 3))
        lowest = keep_two_lowest(keep_two_lowest(lowest, a & score_bits | center), b & score_bits | center + 1)
        lowest = keep_two_lowest(keep_two_lowest(lowest, c & score_bits | center + 2), d & score_bits | center + 3)
    return lowest


@inlined
def _ask_for_row(source: Source, row: int) -> None:
    column, step = source.n_columns - 1, CACHE_LINE // source.item_size
    while column >= 0:
        prefetch_cell(source, row, column)
        column -= step
