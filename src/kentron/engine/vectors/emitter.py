"""The vector type of the kernels, and the means to define instructions on it."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

INT32 = ir.IntType(32)
INT64 = ir.IntType(64)
ROW_ORDER = [first + step for first in range(4) for step in range(0, 16, 4)]
"""In this order, 16 rows turn into columns by shuffles within 128 bits, which are the cheapest."""


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


class Emitter:
    """One call of an instruction, as it is compiled: the builder, and the arguments' values and Numba types."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def scalar(self, position: int, dtype: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.types[position], dtype)

    def vector(self, position: int, like: Vector) -> Any:
        """An argument as a vector. A scalar fills every lane."""
        if isinstance(self.types[position], Vector):
            return self.values[position]
        return self.repeat(self.scalar(position, like.dtype), like.count)

    def repeat(self, value: Any, count: int) -> Any:
        single = self.builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, INT32(0))
        return self.cycle(single, count)

    def cycle(self, vector: Any, count: int) -> Any:
        """Its lanes over and over."""
        return self.shuffle(vector, [lane % vector.type.count for lane in range(count)])

    def shuffle(self, vector: Any, order: Sequence[int], second: Any = None) -> Any:
        picks = ir.VectorType(INT32, len(order))(list(order))
        return self.builder.shuffle_vector(vector, vector if second is None else second, picks)

    def join(self, vectors: Sequence[Any]) -> Any:
        if len(vectors) == 1:
            return vectors[0]
        low, high = self.join(vectors[: len(vectors) // 2]), self.join(vectors[len(vectors) // 2 :])
        return self.shuffle(low, range(2 * low.type.count), high)

    def as_columns(self, runs: Any) -> Any:
        """From runs of four values of 16 rows, in ROW_ORDER, to four runs of 16 values, one for each column."""

        def mixed(left: Any, right: Any, picks: tuple[int, ...]) -> Any:
            return self.shuffle(left, [first + pick for first in range(0, 16, 4) for pick in picks], right)

        a, b, c, d = self.quarters(runs)
        pairs = [(mixed(a, b, picks), mixed(c, d, picks)) for picks in ((0, 16, 1, 17), (2, 18, 3, 19))]
        return self.join([mixed(*pair, picks) for pair in pairs for picks in ((0, 1, 16, 17), (2, 3, 18, 19))])

    def quarters(self, vector: Any) -> list[Any]:
        length = vector.type.count // 4
        return [self.shuffle(vector, range(first, first + length)) for first in range(0, 4 * length, length)]

    def start(self, position: int) -> Any:
        """The address of an array argument."""
        return self.context.make_array(self.types[position])(self.context, self.builder, self.values[position]).data

    def length(self, position: int) -> Any:
        """The number of elements in an array argument."""
        return self.context.make_array(self.types[position])(self.context, self.builder, self.values[position]).nitems

    def prefetch(self, address: Any) -> None:
        pointer = self.builder.inttoptr(address, ir.IntType(8).as_pointer())
        self.call("llvm.prefetch.p0", ir.VoidType(), [pointer, INT32(0), INT32(3), INT32(1)])

    def pointer(self, pointee: Any) -> Any:
        """The place that the first two arguments name: an array and an offset."""
        address = self.builder.gep(self.start(0), [self.scalar(1, types.intp)])
        return self.builder.bitcast(address, pointee.as_pointer())

    def call(self, name: str, result: Any, arguments: Sequence[Any]) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), arguments)

    def call_on_lanes(self, name: str, arguments: Sequence[Any]) -> Any:
        shape = arguments[0].type
        return self.call(f"llvm.{name}.v{shape.count}{shape.element.intrinsic_name}", shape, arguments)

    def compare(self, symbol: str, left: Any, right: Any) -> Any:
        if isinstance(left.type.element, ir.IntType):
            return self.builder.icmp_signed(symbol, left, right)
        return (self.builder.fcmp_unordered if symbol == "!=" else self.builder.fcmp_ordered)(symbol, left, right)

    def pick(self, symbol: str, left: Any, right: Any) -> Any:
        return self.builder.select(self.compare(symbol, left, right), left, right)

    def fold_each(self, combine: Callable[[list[Any], list[Any]], list[Any]]) -> list[Any]:
        """Each argument is 16 runs of 16 lanes. Combine the lanes within each run, for all arguments in step."""
        runs = [[self.shuffle(value, range(first, first + 16)) for value in self.values] for first in range(0, 256, 16)]
        while len(runs) > 1:
            pairs = [list(zip(low, high, strict=True)) for low, high in zip(runs[::2], runs[1::2], strict=True)]
            runs = [
                combine(*([self.shuffle(low, range(odd, 32, 2), high) for low, high in pair] for odd in (0, 1)))
                for pair in pairs
            ]
        return runs[0]

    def fold(self, combine: Callable[[Any, Any], Any], neighbors: bool = True) -> Any:
        """Combine the first argument's lanes in pairs until one is left: neighbors, or else the two halves."""
        vector = self.values[0]
        while (count := vector.type.count) > 1:
            lanes = range(count)
            left, right = (lanes[::2], lanes[1::2]) if neighbors else (lanes[: count // 2], lanes[count // 2 :])
            vector = combine(self.shuffle(vector, left), self.shuffle(vector, right))
        return self.builder.extract_element(vector, INT32(0))


def instruction(result: Any) -> Callable[[Callable[[Emitter], Any]], Any]:
    """Make a function for kernels out of one that emits its LLVM code.

    `result` is the type that it returns, or a function of the argument types that gives it.
    """

    def define(emit: Callable[[Emitter], Any]) -> Any:
        register(emit, result, emit, [[types.VarArg(types.Any)]])
        return emit

    return define


def register(function: Any, result: Any, emit: Callable[[Emitter], Any], patterns: Sequence[Sequence[Any]]) -> None:
    class Typing(AbstractTemplate):
        key = function
        prefer_literal = True  # Lane counts are part of a type.

        def generic(self, arguments: Sequence[Any], keywords: Any) -> Any:
            returned = result if isinstance(result, types.Type) else result(*arguments)
            return None if returned is None else returned(*arguments)

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        value = emit(Emitter(context, builder, signature, values))
        return context.get_dummy_value() if signature.return_type == types.void else value

    infer_global(function, types.Function(Typing))
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)
