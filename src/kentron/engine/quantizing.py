"""Rows and centers as 8-bit codes, with a bound on what that loses, and the CPU's dot product for them."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from kentron.arrays import Singles
from kentron.engine.compiling import helper
from kentron.engine.cpu import has
from kentron.engine.emitter import INT32, Emitter, Vector, instruction
from kentron.engine.frame import Frame
from kentron.engine.lanes import as_singles, fma, greater, highest, load, magnitude, spread, store, total, where
from kentron.engine.source import OCTET, Source, read_octet

_VNNI_512 = has("avx512vnni") and has("avx512bw")
_VNNI_256 = has("avxvnni")
_ARM = has("dotprod")
HAS_BYTE_PRODUCT = _VNNI_512 or _VNNI_256 or _ARM or has("avx2")

ROW_LEVELS = 127
# Without VNNI, x86 adds pairs of products in 16 bits, which 7-bit centers cannot overflow.
CENTER_LEVELS = 127 if _VNNI_512 or _VNNI_256 or _ARM else 63
# x86 multiplies unsigned bytes by signed ones, so there the centers' codes are shifted up.
CENTER_BIAS = 0 if _ARM else CENTER_LEVELS + 1

MOST_COLUMNS = 65_536
"""Up to here a dot product fits 32 bits, and a sum of codes is exact in float32."""

# What is kept beside the codes of a vector.
STEP, LOSS, NORM, CODE_SUM = range(4)
FACTS = 4


@instruction(lambda sums, centers, word: sums)
def add_byte_products(call: Emitter) -> Any:
    """add_byte_products(sums, centers, word): add to each lane the dot product of its four bytes with the word's."""
    width = 4 if _ARM else 16 if _VNNI_512 or (has("avx512bw") and not _VNNI_256) else 8
    as_bytes = ir.VectorType(ir.IntType(8), 4 * width)
    word = call.builder.bitcast(call.repeat(call.values[2], width), as_bytes)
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
        operands = [sums, call.builder.bitcast(centers, sums.type), call.builder.bitcast(word, sums.type)]
        return call.call(f"llvm.x86.avx512.vpdpbusd.{32 * width}", sums.type, operands)
    shorts = ir.VectorType(ir.IntType(16), 2 * width)
    family = "llvm.x86.avx512.pmaddubs.w.512" if width == 16 else "llvm.x86.avx2.pmadd.ub.sw"
    pairs = call.call(family, shorts, [centers, word])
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


@helper
def quantize(
    source: Source,
    row: int,
    frame: Frame,
    levels: int,
    limit: float,
    values: Singles,
    words: NDArray[np.int32],
    facts: Singles,
    slot: int,
) -> None:
    """Write a row's codes and facts at `slot`. The row is STEP x codes, give or take a vector of length LOSS.

    A row whose NORM is not below `limit` gets codes of zero. `values` is scratch, zero beyond the last column.
    """
    for column in range(0, source.n_columns, OCTET):
        framed = (read_octet(source, row, column) - load(frame.origin, column, OCTET)) * frame.scale
        store(values, column, as_singles(framed))
    zeros = spread(np.float32(0), 16)
    peak, norms = zeros + 2.0**-60, zeros
    for column in range(0, len(values), 16):
        lanes = load(values, column, 16)
        peak, norms = greater(magnitude(lanes), peak), fma(lanes, lanes, norms)
    norm = total(norms)
    step = highest(peak) / np.float32(levels) if norm < limit else np.float32(1)
    losses, sums = zeros, zeros
    for column in range(0, len(values), 16):
        lanes = where(zeros + norm < limit, load(values, column, 16), 0.0)
        codes = _rounded(lanes * (np.float32(1) / step))
        store(words, (slot * len(values) + column) // 4, _as_words(codes))
        lost = fma(codes, -step, lanes)
        losses, sums = fma(lost, lost, losses), sums + codes
    facts[slot * FACTS + STEP] = step
    facts[slot * FACTS + LOSS] = (math.sqrt(total(losses)) + frame.rounding * math.sqrt(norm)) * (
        1 + frame.rounding
    ) + 2.0**-55
    facts[slot * FACTS + NORM] = norm
    facts[slot * FACTS + CODE_SUM] = total(sums)
