"""Reading the caller's cells as float32 in the frame."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types

from kentron.engine.source import ELEMENTS, Reader
from kentron.engine.vectors.emitter import INT64, Emitter


class FramedReader(Reader):
    """For an instruction whose last arguments are a column, and the frame's origin, single origin and scale."""

    def __init__(self, call: Emitter) -> None:
        super().__init__(call)
        column, self._origin, self._single_origin, self._scale = range(len(call.values))[-4:]
        self.column = call.scalar(column, types.int64)

    def framed(self, read: Callable[[Any], Any], steps: Sequence[int], factors: Callable[[], Any]) -> Any:
        """What `read` gives for an element type, in the frame. `steps` has each lane's column, from the first."""
        builder = self.builder

        def from_doubles(values: Any) -> Any:
            return self._shifted(self.with_factors(values, factors), steps, self._origin)

        def from_singles() -> Any:
            # Where float32 holds the origin too, its subtraction rounds once, as the way through float64 does.
            values = self.widened(read, ir.FloatType(), tuple(ELEMENTS)[1:])
            direct = builder.and_(
                builder.icmp_signed("==", self.source.factors, INT64(0)),
                builder.icmp_signed("!=", self.call.length(self._single_origin), INT64(0)),
            )
            return self.either(
                direct,
                lambda: self._shifted(values, steps, self._single_origin),
                lambda: from_doubles(builder.fpext(values, ir.VectorType(ir.DoubleType(), len(steps)))),
            )

        holds_doubles = builder.icmp_signed("==", self.source.item_size, INT64(8))
        return self.either(holds_doubles, lambda: from_doubles(read(ir.DoubleType())), from_singles)

    def _shifted(self, values: Any, steps: Sequence[int], origin: int) -> Any:
        call, builder, width = self.call, self.builder, max(steps) + 1
        place = builder.gep(call.start(origin), [self.column])
        origins = builder.load(builder.bitcast(place, ir.VectorType(values.type.element, width).as_pointer()), align=1)
        scale = call.scalar(self._scale, call.types[origin].dtype)
        # The scale is a power of two, so this rounds as (value - origin) x scale does.
        offsets = call.shuffle(builder.fmul(origins, call.repeat(builder.fneg(scale), width)), steps)
        scaled = call.call_on_lanes("fmuladd", [values, call.repeat(scale, len(steps)), offsets])
        return builder.fptrunc(scaled, ir.VectorType(ir.FloatType(), len(steps)))
