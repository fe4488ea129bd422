"""Vector instructions for kernels. A vector is a plain LLVM one, which LLVM lowers to AVX-512, AVX2 or NEON.

Vectors take arithmetic and comparisons, with each other and with scalars. Nothing is reordered or fused unless the
code says so. An offset into an array counts elements from its start, whatever its shape.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from kentron.engine.vectors.cpu import has
from kentron.engine.vectors.emitter import INT32, INT64, Emitter, Vector, instruction, register

Lanes = Any
"""A vector, in the annotations of kernels."""


def _first_vector(*arguments: Any) -> Vector | None:
    return next((argument for argument in arguments if isinstance(argument, Vector)), None)


def _like_values(mask: Vector, *values: Any) -> Vector | None:
    return _first_vector(*values)


def _mask(*arguments: Any) -> Vector | None:
    vector = _first_vector(*arguments)
    return None if vector is None else Vector(types.boolean, vector.count)


def _operands(call: Emitter) -> list[Any]:
    like = _first_vector(*call.types)
    assert like is not None
    return [call.vector(position, like) for position in range(len(call.values))]


def _arithmetic(on_floats: str, on_integers: str, call: Emitter) -> Any:
    name = on_floats if isinstance(call.result.dtype, types.Float) else on_integers
    return getattr(call.builder, name)(*_operands(call))


def _comparison(symbol: str, call: Emitter) -> Any:
    return call.compare(symbol, *_operands(call))


_PAIRS = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]
for _name, _on_floats, _on_integers in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", "sdiv"),
    ("and", "and_", "and_"),
    ("or", "or_", "or_"),
    ("xor", "xor", "xor"),
]:
    for _function in getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__"):
        register(_function, _first_vector, partial(_arithmetic, _on_floats, _on_integers), _PAIRS)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    register(getattr(operator, _name), _mask, partial(_comparison, _symbol), _PAIRS)
register(operator.invert, _first_vector, lambda call: call.builder.not_(call.values[0]), [(Vector,)])


@instruction(lambda array, offset, count: Vector(array.dtype, count.literal_value))
def load(call: Emitter) -> Any:
    """load(array, offset, count)"""
    return call.builder.load(call.pointer(call.context.get_value_type(call.result)), align=1)


@instruction(types.void)
def store(call: Emitter) -> None:
    """store(array, offset, vector)"""
    call.builder.store(call.values[2], call.pointer(call.values[2].type), align=1)


@instruction(types.void)
def store_one(call: Emitter) -> None:
    """store_one(array, offset, value): the counterpart of `element`."""
    value = call.scalar(2, call.types[0].dtype)
    call.builder.store(value, call.pointer(value.type))


@instruction(types.void)
def store_rounded(call: Emitter) -> None:
    """store_rounded(array, offset, vector): float64 values, into an array of float64 or float32."""
    wanted = ir.VectorType(call.context.get_value_type(call.types[0].dtype), call.types[2].count)
    call.builder.store(call.builder.fptrunc(call.values[2], wanted), call.pointer(wanted), align=1)


@instruction(lambda array, offset: array.dtype)
def element(call: Emitter) -> Any:
    """element(array, offset): an element, without the test for a negative index that `array[offset]` makes."""
    return call.builder.load(call.pointer(call.context.get_value_type(call.result)))


@instruction(lambda array, offsets: Vector(array.dtype, offsets.count))
def gather(call: Emitter) -> Any:
    """gather(array, offsets)"""
    builder, start = call.builder, call.start(0)
    result = call.context.get_value_type(call.result)(ir.Undefined)
    for lane in map(INT32, range(call.result.count)):
        offset = builder.zext(builder.extract_element(call.values[1], lane), INT64)
        result = builder.insert_element(result, builder.load(builder.gep(start, [offset])), lane)
    return result


@instruction(lambda table, offsets: Vector(table.dtype, offsets.count))
def permute(call: Emitter) -> Any:
    """permute(table, offsets): `gather` from a vector of 16 float32 values, by the offsets' last four bits."""
    builder, (table, offsets) = call.builder, call.values
    if has("avx512f"):
        return call.call("llvm.x86.avx512.permvar.sf.512", table.type, [table, offsets])
    if has("avx2"):
        low, high, *parts = (call.shuffle(value, range(first, first + 8)) for value in call.values for first in (0, 8))
        from_low, from_high = (
            call.join([call.call("llvm.x86.avx2.permps", half.type, [half, part]) for part in parts])
            for half in (low, high)
        )
        in_low = call.compare("==", builder.and_(offsets, call.repeat(INT32(8), 16)), offsets.type(None))
        return builder.select(in_low, from_low, from_high)
    result = table.type(ir.Undefined)
    for lane in map(INT32, range(16)):
        offset = builder.and_(builder.extract_element(offsets, lane), INT32(15))
        result = builder.insert_element(result, builder.extract_element(table, offset), lane)
    return result


@instruction(lambda value, count: Vector(types.unliteral(value), count.literal_value))
def spread(call: Emitter) -> Any:
    """spread(value, count): the value in every lane."""
    return call.vector(0, call.result)


@instruction(lambda vector, count: Vector(vector.dtype, count.literal_value))
def repeated(call: Emitter) -> Any:
    """repeated(vector, count): its lanes over and over."""
    return call.cycle(call.values[0], call.result.count)


@instruction(lambda first, count: Vector(types.int32, count.literal_value))
def counting(call: Emitter) -> Any:
    """counting(first, count): first, first + 1, ..."""
    steps = ir.VectorType(INT32, call.result.count)(list(range(call.result.count)))
    return call.builder.add(call.vector(0, call.result), steps)


@instruction(_first_vector)
def fma(call: Emitter) -> Any:
    """fma(a, b, c): a * b + c, rounded once where the CPU can."""
    return call.call_on_lanes("fmuladd", _operands(call))


@instruction(_first_vector)
def exact_fma(call: Emitter) -> Any:
    """exact_fma(a, b, c): a * b + c, rounded once on every CPU."""
    return call.call_on_lanes("fma", _operands(call))


@instruction(types.float64)
def scalar_fma(call: Emitter) -> Any:
    """`exact_fma` for three float64 values."""
    return call.call("llvm.fma.f64", ir.DoubleType(), call.values)


@instruction(_first_vector)
def sqrt(call: Emitter) -> Any:
    return call.call_on_lanes("sqrt", call.values)


@instruction(_first_vector)
def magnitude(call: Emitter) -> Any:
    return call.call_on_lanes("fabs", call.values)


@instruction(_first_vector)
def lesser(call: Emitter) -> Any:
    """lesser(a, b): a where a < b, else b. So NaN in `a` is passed over."""
    return call.pick("<", *_operands(call))


@instruction(_first_vector)
def greater(call: Emitter) -> Any:
    """greater(a, b): a where a > b, else b. So NaN in `a` is passed over."""
    return call.pick(">", *_operands(call))


@instruction(_like_values)
def where(call: Emitter) -> Any:
    """where(mask, a, b)"""
    return call.builder.select(call.values[0], call.vector(1, call.result), call.vector(2, call.result))


@instruction(lambda vector: Vector(types.float32, vector.count))
def as_singles(call: Emitter) -> Any:
    convert = call.builder.fptrunc if call.types[0].dtype == types.float64 else call.builder.sitofp
    return convert(call.values[0], call.context.get_value_type(call.result))


@instruction(lambda vector: Vector(types.int32, vector.count))
def as_integers(call: Emitter) -> Any:
    """Floats that fit 32 bits, without their fractions."""
    return call.builder.fptosi(call.values[0], call.context.get_value_type(call.result))


@instruction(lambda vector: Vector(types.float64, vector.count))
def as_doubles(call: Emitter) -> Any:
    return call.builder.fpext(call.values[0], call.context.get_value_type(call.result))


@instruction(lambda vector: Vector(types.int64, vector.count))
def as_longs(call: Emitter) -> Any:
    return call.builder.sext(call.values[0], call.context.get_value_type(call.result))


@instruction(lambda vector: Vector(types.int32 if vector.dtype == types.float32 else types.float32, vector.count))
def reinterpreted(call: Emitter) -> Any:
    """The same bits: float32 as int32, or int32 as float32."""
    return call.builder.bitcast(call.values[0], call.context.get_value_type(call.result))


@instruction(types.void)
def prefetch(call: Emitter) -> None:
    """prefetch(address)"""
    call.prefetch(call.scalar(0, types.int64))
