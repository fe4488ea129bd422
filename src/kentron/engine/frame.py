"""The frame that float32 work is done in: an origin among the rows, and a scale that brings them near 1.

Any frame gives the same labels. A good one leaves fewer rows to the float64 check.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Singles
from kentron.engine.vectors.layout import OCTET, padded

# Beyond these scales a squared float64 distance could not be carried into the frame.
_WIDEST_EXPONENT = 400

FAR = 2.0**96
"""A squared length in the frame from which float32 is not trusted."""
TINY = 2.0**-100
"""More than all that underflow can take from a squared distance in the frame."""


class Frame(NamedTuple):
    origin: Floats  # Padded to whole vectors.
    single_origin: Singles  # The same in float32, or empty where that cannot hold the origin and the scale.
    scale: float  # A power of two.
    rounding: float  # A float32 score is off by at most this times |row|^2 + |center|^2. See docs/exactness.md.


@lru_cache(maxsize=16)
def plain_frame(n_columns: int) -> Frame:
    """For jobs so small that checking every row costs less than finding a better frame."""
    return frame_around(np.zeros((1, n_columns)))


def frame_around(sample: Floats) -> Frame:
    """A frame from medians, which outliers do not move."""
    n_rows, n_columns = sample.shape
    sample = np.where(np.abs(sample) < 2.0**1000, sample, 0.0)
    origin = np.zeros(padded(n_columns, 2 * OCTET))
    origin[:n_columns] = np.sort(np.ascontiguousarray(sample.T))[:, n_rows // 2]
    reaches = np.sort(np.abs(sample - origin[:n_columns]).max(axis=1))
    exponent = math.frexp(reaches[3 * (n_rows - 1) // 4] or reaches[-1])[1]
    scale = 2.0 ** -max(-_WIDEST_EXPONENT, min(exponent, _WIDEST_EXPONENT))
    rounding = (2.5 * n_columns + 20) * 2.0**-24
    single = np.minimum(np.maximum(origin, -1e38), 1e38).astype(np.float32)
    fits = abs(exponent) < 100 and (single == origin).all() and np.abs(origin).max() < 2.0**100 / scale
    return Frame(origin, single if fits else single[:0], scale, rounding)
