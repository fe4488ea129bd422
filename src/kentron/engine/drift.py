"""How far the centers move between passes, which is what wears a row's bounds down."""

import math

from kentron.arrays import Floats, Singles
from kentron.engine.compiling import inlined
from kentron.engine.lanes import Lanes, fma, gather, load, permute, spread, total
from kentron.engine.source import OCTET

# Factors that keep a float32 bound on the safe side of its own rounding.
SHRINK = 1 - 2.0**-21
GROW = 1 + 2.0**-21


@inlined
def drift_between(before: Floats, after: Floats, center: int, scale: float) -> float:
    """An upper bound on how far a center has moved, in the frame."""
    squares = spread(0.0, OCTET)
    for place in range(center * after.shape[1], (center + 1) * after.shape[1], OCTET):
        step = (load(after, place, OCTET) - load(before, place, OCTET)) * scale
        squares = fma(step, step, squares)
    return math.sqrt(total(squares)) * GROW + 2.0**-100


@inlined
def look_up(table: Singles, labels: Lanes) -> Lanes:
    """The entries for 16 labels, from a table that is padded to a multiple of 16."""
    if len(table) == 16:
        return permute(load(table, 0, 16), labels)
    return gather(table, labels)
