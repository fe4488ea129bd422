"""Rows and centers as 8-bit codes, with a bound on what that loses, and the CPU's dot product for them."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import helper, inlined
from kentron.engine.frame import Frame, store_framed
from kentron.engine.source import Source, prefetch_cell
from kentron.engine.vectors.across import highest_of_each, total_of_each
from kentron.engine.vectors.cpu import has
from kentron.engine.vectors.emitter import INT32, Emitter, Vector, instruction
from kentron.engine.vectors.lanes import (
    element,
    fma,
    greater,
    load,
    magnitude,
    prefetch,
    spread,
    sqrt,
    store,
)
from kentron.engine.vectors.layout import CACHE_LINE, LANES, aligned, padded

_VNNI_512 = has("avx512vnni") and has("avx512bw")
_VNNI_256 = has("avxvnni")
_ARM = has("dotprod")
HAS_BYTE_PRODUCT = _VNNI_512 or _VNNI_256 or _ARM or has("avx2")

# Without VNNI, x86 adds pairs of products in 16 bits, which 7-bit centers cannot overflow.
CENTER_LEVELS = 127 if _VNNI_512 or _VNNI_256 or _ARM else 63
# x86 multiplies unsigned bytes by signed ones, so there the rows' codes are shifted up by 128.
ROW_BIAS_WORD = 0 if _ARM else -0x7F7F7F80

MOST_COLUMNS = 65_536
"""Up to here a dot product fits 32 bits."""


@instruction(lambda sums, centers, words: sums)
def add_byte_products(call: Emitter) -> Any:
    """add_byte_products(sums, centers, words): add to each lane the dot product of its four bytes with a word's.

    The one, two or four words repeat across the lanes.
    """
    width = 4 if _ARM else 16 if _VNNI_512 or (has("avx512bw") and not _VNNI_256) else 8
    as_bytes = ir.VectorType(ir.IntType(8), 4 * width)
    word = call.builder.bitcast(call.cycle(call.values[2], width), as_bytes)
    pieces = []
    for first in range(0, call.result.count, width):
        sums, centers = (call.shuffle(vector, range(first, first + width)) for vector in call.values[:2])
        pieces.append(_byte_products(call, sums, call.builder.bitcast(centers, as_bytes), word))
    return call.join(pieces)


def _byte_products(call: Emitter, sums: Any, centers: Any, word: Any) -> Any:
    width = sums.type.count
    if _ARM:
        return call.call("llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, [sums, centers, word])
    if _VNNI_512 or _VNNI_256:
        # LLVM before 22 wants the bytes as 32-bit lanes, and later versions upgrade that form.
        operands = [sums, call.builder.bitcast(word, sums.type), call.builder.bitcast(centers, sums.type)]
        return call.call(f"llvm.x86.avx512.vpdpbusd.{32 * width}", sums.type, operands)
    shorts = ir.VectorType(ir.IntType(16), 2 * width)
    family = "llvm.x86.avx512.pmaddubs.w.512" if width == 16 else "llvm.x86.avx2.pmadd.ub.sw"
    pairs = call.call(family, shorts, [word, centers])
    family = "llvm.x86.avx512.pmaddw.d.512" if width == 16 else "llvm.x86.avx2.pmadd.wd"
    return call.builder.add(sums, call.call(family, sums.type, [pairs, shorts([1] * shorts.count)]))


@instruction(lambda vector: Vector(types.int32, vector.count // 4))
def _as_words(call: Emitter) -> Any:
    """Whole float32 values as signed bytes, four to a lane."""
    count = call.types[0].count
    whole = call.builder.fptosi(call.values[0], ir.VectorType(INT32, count))
    narrow = call.builder.trunc(whole, ir.VectorType(ir.IntType(8), count))
    return call.builder.bitcast(narrow, call.context.get_value_type(call.result))


@instruction(lambda vector: vector)
def _rounded(call: Emitter) -> Any:
    return call.call_on_lanes("rint", call.values)


class Codes(NamedTuple):
    """Vectors as codes. Each is its step times its codes, give or take a vector no longer than its loss."""

    words: NDArray[np.int32]  # By vector and word: four codes to a word.
    steps: Singles
    losses: Singles
    norms: Singles  # Where this is not below the limit, or is NaN, the rest means nothing.


def new_codes(count: int, n_columns: int) -> Codes:
    """Room for `count` vectors, a multiple of 16."""
    return Codes(aligned((count, padded(n_columns, 16) // 4), np.int32), *aligned((3, count), np.float32))


@inlined
def prefetch_codes(codes: Codes, index: int) -> None:
    start, length = codes.words.ctypes.data + index * codes.words.strides[0], codes.words.strides[0]
    for offset in range(0, length, CACHE_LINE):
        prefetch(start + offset)


class Quantizer(NamedTuple):
    levels: int
    flips: int  # The bits to flip in each word.
    values: Singles  # Sixteen rows in the frame, zero beyond the last column.
    lanes: Singles


def new_quantizer(n_columns: int, for_rows: bool) -> Quantizer:
    levels, flips = (127, ROW_BIAS_WORD) if for_rows else (CENTER_LEVELS, 0)
    return Quantizer(levels, flips, aligned((16, padded(n_columns, 16)), np.float32), aligned(3 * 256, np.float32))


@helper
def quantize(
    source: Source,
    frame: Frame,
    quantizer: Quantizer,
    rows: Labels,
    count: int,
    offset: int,
    codes: Codes,
    at: Labels,
    at_offset: int,
) -> None:
    """Write the codes of the rows `offset + rows[i]` at `at_offset + at[i]`.

    Sixteen go together, so that their sums across the lanes come out as one vector.
    """
    values, lanes, width = quantizer.values, quantizer.lanes, quantizer.values.shape[1]
    zeros = spread(np.float32(0), 16)
    for first in range(0, count, 16):
        batch = min(16, count - first)
        for lane in range(batch):
            row = offset + element(rows, first + lane)
            store_framed(source, frame, row, row, values, lane * width)
        for lane in range(batch):
            peak, norm = zeros + 2.0**-60, zeros
            for place in range(lane * width, (lane + 1) * width, 16):
                part = load(values, place, 16)
                peak, norm = greater(magnitude(part), peak), fma(part, part, norm)
            store(lanes, 16 * lane, peak)
            store(lanes, 256 + 16 * lane, norm)
        steps, norms = highest_of_each(load(lanes, 0, 256)) / quantizer.levels, total_of_each(load(lanes, 256, 256))
        store(lanes, 512, steps)
        store(lanes, 528, 1 / steps)
        for lane in range(batch):
            step, per_step, loss = element(lanes, 512 + lane), element(lanes, 528 + lane), zeros
            start = (at_offset + element(at, first + lane)) * (width // 4)
            later = offset + element(rows, min(first + lane + 16, count - 1))
            for column in range(0, width, 16):
                prefetch_cell(source, later, column)
                prefetch_cell(source, later, column + LANES)
                part = load(values, lane * width + column, 16)
                whole = _rounded(part * per_step)
                store(codes.words, start + (column >> 2), _as_words(whole) ^ quantizer.flips)
                lost = fma(whole, -step, part)
                loss = fma(lost, lost, loss)
            store(lanes, 16 * lane, loss)
        losses = fma(sqrt(norms), frame.rounding, sqrt(total_of_each(load(lanes, 0, 256))))
        store(lanes, 528, fma(losses, 1 + frame.rounding, 2.0**-55))
        store(lanes, 544, norms)
        for lane in range(batch):
            index = np.uint64(at_offset + element(at, first + lane))
            codes.steps[index], codes.losses[index] = element(lanes, 512 + lane), element(lanes, 528 + lane)
            codes.norms[index] = element(lanes, 544 + lane)
