"""Arrays in the shape that vectors need: padded to whole vectors, and starting on a cache line."""

import math
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Floats

LANES = 8
"""Columns in one float64 vector. Centers and sums are padded with zeros to whole vectors."""
CACHE_LINE = 64


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros in which no vector straddles two cache lines."""
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    raw = np.zeros(count + CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, raw, -addressof(c_char.from_buffer(raw.data)) % CACHE_LINE)


def pad_columns(centers: NDArray[Any]) -> Floats:
    """A float64 copy whose rows are whole vectors."""
    result = aligned((len(centers), padded(centers.shape[1], LANES)))
    result[:, : centers.shape[1]] = centers
    return result
