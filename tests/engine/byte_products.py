"""Checks the int8 dot product of the CPU that Numba targets against NumPy, or with --print shows its LLVM code."""

import sys

import numpy as np
from llvmlite import ir
from numba import types

from kentron.engine.compiling import kernel
from kentron.engine.cpu import PANEL
from kentron.engine.emitter import INT32, Emitter, Vector
from kentron.engine.lanes import load, store
from kentron.engine.quantizing import CENTER_BIAS, CENTER_LEVELS, add_byte_products


def print_code():
    vector, lanes = Vector(types.int32, PANEL), ir.VectorType(INT32, PANEL)
    function = ir.Function(ir.Module(), ir.FunctionType(lanes, [lanes, lanes, INT32]), "products")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(add_byte_products(Emitter(None, builder, vector(vector, vector, types.int32), function.args)))
    print(function.module)


@kernel
def add_products(sums, centers, word):
    store(sums, 0, add_byte_products(load(sums, 0, PANEL), load(centers, 0, PANEL), word[0]))


def check():
    rng = np.random.default_rng(0)
    for _ in range(200):
        centers = rng.choice([-CENTER_LEVELS, CENTER_LEVELS, 0, 5, -17], (PANEL, 4)) + CENTER_BIAS
        row, sums = rng.choice([-127, 127, 3], 4), np.arange(PANEL, dtype=np.int32)
        add_products(sums, centers.astype(np.uint8).view(np.int32).ravel(), row.astype(np.int8).view(np.int32))
        np.testing.assert_array_equal(sums, np.arange(PANEL) + centers @ row)


if __name__ == "__main__":
    print_code() if "--print" in sys.argv else check()
