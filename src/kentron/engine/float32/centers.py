"""The centers as the float32 screen wants them, with how much of a row's slack their moves have used up."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.drift import drift_between
from kentron.engine.frame import FAR, Frame
from kentron.engine.vectors.layout import padded

BAND = 16
"""Centers that lie side by side, for each column."""


class FloatCenters(NamedTuple):
    exact: Floats  # The centers themselves, in octets.
    factors: Singles  # -2 x center, by band, column and center.
    norms: Singles
    longest: Floats  # One number: the largest length of a center.
    drifts: Singles
    radii: Singles  # Empty until neighborhoods.py takes over the losses.
    losses: Singles  # How much of its slack a row of each cluster has lost since the last pass.


def float_centers(centers: Floats, n_columns: int) -> FloatCenters:
    """Room for the centers, which `pack` fills in."""
    width = padded(len(centers), BAND)
    factors, norms = np.zeros(width * n_columns, np.float32), np.full(width, np.inf, np.float32)
    drifts, losses = np.zeros((2, width), np.float32)
    return FloatCenters(centers, factors, norms, np.zeros(1), drifts, drifts[:0], losses)


@kernel
def pack(packed: FloatCenters, before: Floats, frame: Frame, n_columns: int) -> None:
    fastest, largest, second, packed.longest[0] = 0, 0.0, 0.0, 0.0
    for center in range(len(packed.exact)):
        norm = 0.0
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            norm += value * value
        # A center too far for float32 gets a score that bounds its distance from every trusted row.
        trusted = norm < 16 * FAR
        packed.norms[center] = norm * (1 - frame.rounding) if trusted else 4 * FAR
        packed.longest[0] = max(packed.longest[0], math.sqrt(norm)) if trusted else math.inf
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            packed.factors[place_of(center, n_columns) + column * BAND] = -2 * value if trusted else 0.0
        drift = drift_between(before, packed.exact, center, frame.scale)
        packed.drifts[center] = drift
        if drift > largest:
            fastest, largest, second = center, drift, largest
        elif drift > second:
            second = drift
    for center in range(len(packed.exact)):
        packed.losses[center] = packed.drifts[center] + (second if center == fastest else largest)


@inlined
def place_of(center: int, n_columns: int) -> int:
    return (center & -BAND) * n_columns + (center & (BAND - 1))
