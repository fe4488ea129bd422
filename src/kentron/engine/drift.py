"""How far the centers move between passes, which is what wears a row's bounds down."""

import math

from kentron.arrays import Floats, Singles
from kentron.engine.compiling import inlined
from kentron.engine.vectors.across import total
from kentron.engine.vectors.cpu import has
from kentron.engine.vectors.lanes import Lanes, fma, gather, load, permute, spread, where
from kentron.engine.vectors.layout import LANES

# Factors that keep a float32 bound on the safe side of its own rounding.
SHRINK = 1 - 2.0**-21
GROW = 1 + 2.0**-21
_LONGEST_PERMUTED = 256 if has("avx512f") else 32 if has("avx2") else 16


@inlined
def distance_between(these: Floats, this: int, those: Floats, that: int, scale: float) -> float:
    """The distance in the frame between two centers, each in its own padded array."""
    squares, width = spread(0.0, LANES), these.shape[1]
    for column in range(0, width, LANES):
        step = (load(these, this * width + column, LANES) - load(those, that * width + column, LANES)) * scale
        squares = fma(step, step, squares)
    return math.sqrt(total(squares))


@inlined
def drift_between(before: Floats, after: Floats, center: int, scale: float) -> float:
    """An upper bound on how far a center has moved, in the frame."""
    return distance_between(before, center, after, center, scale) * GROW + 2.0**-100


@inlined
def look_up(table: Singles, labels: Lanes) -> Lanes:
    """The entries for 16 labels, from a table that is padded to a multiple of 16."""
    if len(table) > _LONGEST_PERMUTED:
        return gather(table, labels)
    entries = permute(load(table, 0, 16), labels)
    for first in range(16, len(table), 16):
        entries = where(labels >= first, permute(load(table, first, 16), labels), entries)
    return entries
