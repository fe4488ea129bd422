"""Vector instructions that work across the lanes: totals, extremes, and lists of the lanes that a mask picks."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from kentron.engine.vectors.cpu import has
from kentron.engine.vectors.emitter import INT32, INT64, Emitter, Vector, instruction


def _lane(vector: Vector) -> Any:
    return vector.dtype


@instruction(_lane)
def total(call: Emitter) -> Any:
    """The sum of the lanes, as ((a + b) + (c + d)) + ..."""
    return call.fold(call.builder.fadd)


@instruction(lambda vector, count: Vector(vector.dtype, count.literal_value))
def totals_of_runs(call: Emitter) -> Any:
    """totals_of_runs(vector, count): the totals of `count` equal runs of integer lanes."""
    vector = call.values[0]
    while (count := vector.type.count) > call.result.count:
        vector = call.builder.add(*(call.shuffle(vector, range(odd, count, 2)) for odd in (0, 1)))
    return vector


@instruction(_lane)
def lowest(call: Emitter) -> Any:
    return call.fold(partial(call.pick, "<"), neighbors=False)


@instruction(_lane)
def highest(call: Emitter) -> Any:
    return call.fold(partial(call.pick, ">"), neighbors=False)


@instruction(lambda runs: Vector(runs.dtype, 16))
def total_of_each(call: Emitter) -> Any:
    """total_of_each(runs): the totals of 16 runs of 16 lanes, at a fraction of the cost of 16 `total`s."""
    return call.fold_each(lambda left, right: [call.builder.fadd(left[0], right[0])])[0]


@instruction(lambda runs: Vector(runs.dtype, 16))
def highest_of_each(call: Emitter) -> Any:
    return call.fold_each(lambda left, right: [call.pick(">", left[0], right[0])])[0]


@instruction(lambda firsts, seconds: types.UniTuple(Vector(firsts.dtype, 16), 2))
def two_lowest_of_each(call: Emitter) -> Any:
    """two_lowest_of_each(firsts, seconds): from the two lowest values of each lane, those of each run of 16."""

    def merge(left: list[Any], right: list[Any]) -> list[Any]:
        second = call.pick("<", call.pick(">", left[0], right[0]), call.pick("<", left[1], right[1]))
        return [call.pick("<", left[0], right[0]), second]

    return call.context.make_tuple(call.builder, call.result, call.fold_each(merge))


@instruction(lambda lowest, values: lowest)
def keep_two_lowest(call: Emitter) -> Any:
    """keep_two_lowest((firsts, seconds), values): each lane's two lowest, with one or more runs of values taken in."""
    firsts, seconds = (call.builder.extract_value(call.values[0], index) for index in range(2))
    for start in range(0, call.types[1].count, firsts.type.count):
        run = call.shuffle(call.values[1], range(start, start + firsts.type.count))
        firsts, seconds = call.pick("<", run, firsts), call.pick("<", call.pick(">", run, firsts), seconds)
    return call.context.make_tuple(call.builder, call.result, [firsts, seconds])


@instruction(types.int64)
def bits(call: Emitter) -> Any:
    """bits(mask): bit i is set where lane i is."""
    return _bits(call, call.values[0])


def _bits(call: Emitter, mask: Any) -> Any:
    return call.builder.zext(call.builder.bitcast(mask, ir.IntType(mask.type.count)), INT64)


@instruction(lambda number, count: Vector(types.boolean, count.literal_value))
def as_mask(call: Emitter) -> Any:
    """as_mask(number, count): the reverse of `bits`."""
    number = call.builder.trunc(call.scalar(0, types.int64), ir.IntType(call.result.count))
    return call.builder.bitcast(number, call.context.get_value_type(call.result))


@instruction(types.int64)
def count_bits(call: Emitter) -> Any:
    return call.builder.ctpop(call.values[0])


@instruction(types.int64)
def first_bit(call: Emitter) -> Any:
    return call.builder.cttz(call.values[0], ir.IntType(1)(0))


@instruction(types.int64)
def append(call: Emitter) -> Any:
    """append(array, length, vector, mask): add the masked lanes to a list with a vector's room to spare.

    Returns the new length.
    """
    builder, length = call.builder, call.scalar(1, types.int64)
    # LLVM's compress goes wrong on a vector that it has to split, so only whole AVX-512 registers get it.
    step = 16 if has("avx512f") else 8 if has("avx2") else 1
    for first in range(0, call.types[2].count, step):
        vector, mask = (call.shuffle(value, range(first, first + step)) for value in call.values[2:])
        if step == 16:
            vector = call.call_on_lanes("experimental.vector.compress", [vector, mask, vector.type(ir.Undefined)])
        elif step == 8:
            vector = call.call("llvm.x86.avx2.permd", vector.type, [vector, _set_lanes_first(call, mask)])
        builder.store(vector, builder.bitcast(builder.gep(call.start(0), [length]), vector.type.as_pointer()), align=1)
        length = builder.add(length, builder.ctpop(_bits(call, mask)))
    return length


def _set_lanes_first(call: Emitter, mask: Any) -> Any:
    """The numbers of the set lanes among eight, from a table of all 256 masks."""
    orders = [sorted(range(8), key=lambda lane: not mask >> lane & 1) for mask in range(256)]
    table = call.context.insert_const_bytes(call.builder.module, bytes(lane for order in orders for lane in order))
    table = call.builder.bitcast(table, ir.VectorType(ir.IntType(8), 8).as_pointer())
    return call.builder.zext(
        call.builder.load(call.builder.gep(table, [_bits(call, mask)]), align=1), ir.VectorType(INT32, 8)
    )
