"""Checks of the values, weights and centers that a caller passes, whole or a block at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.source import READABLE
from kentron.errors import InputError
from kentron.rows.faults import RowError

NO_WEIGHT = "Every sample weight is zero. At least one weight must be above zero."
_MOST_ROWS = 2**31 - 2**16  # Kernels count rows in 32 bits.


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """The array, or a copy where kernels cannot read its type."""
    if array.ndim == 2 and len(array) > _MOST_ROWS:
        raise InputError(f"The data has {len(array):,} rows, and one array may have at most {_MOST_ROWS:,}.")
    if array.dtype in READABLE:
        return array
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.kind not in "iufO":
        raise InputError(f"The data must be real numbers, but its type is {array.dtype}.")
    try:
        return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be real numbers: {error}.") from error


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"The data must be a table of at least one row and one column, but its shape is {shape}.")


def check_centers(centers: Floats, n_columns: int) -> None:
    if centers.ndim != 2 or centers.shape[1] != n_columns or not len(centers):
        raise InputError(f"The centers' shape is {centers.shape}, but the rows have {n_columns} columns.")


def checked_labels(given: ArrayLike, n_rows: int, k: int) -> Labels:
    labels = np.array(given, np.int32)
    if labels.shape != (n_rows,) or labels.min() < 0 or labels.max() >= k:
        raise ValueError("Each row needs the label of one of the centers.")
    return labels


def one_for_each_row(weights: Any, n_rows: int) -> Any:
    """The weights without a copy, with a single number repeated."""
    if weights.ndim == 0:
        return np.broadcast_to(weights, n_rows)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight.shape == {weights.shape}, expected {(n_rows,)}: give one weight for each row.")
    return weights


def checked_weights(weights: ArrayLike, n_rows: int) -> Floats:
    if np.asarray(weights).dtype.kind == "c" or np.ma.is_masked(weights):
        raise InputError(
            "The weights must be real numbers, and none may be masked. Give 0 to a row that is not to count."
        )
    result = np.array(one_for_each_row(np.asarray(weights), n_rows), dtype=np.float64)
    if n_rows and not (result.min() >= 0 and result.max() < np.inf):
        row = int(np.argmin((result >= 0) & (result < np.inf)))
        raise RowError("The weight of row", row, f" is {result[row]}. Weights must be finite and not negative.")
    return result


def weights_in_range(weights: Any) -> tuple[Any, int]:
    """Weights whose products with the rows stay within float64, and the exponent of two that restores them."""
    if weights is None or hasattr(weights, "dask"):
        return weights, 0
    array = np.asarray(weights)
    if array.dtype != np.float64 or not array.size or not 0 < (largest := array.max()) < np.inf:
        return weights, 0
    if 2.0**-100 < largest < 2.0**100 or np.ma.is_masked(weights) or array.min() < 0:
        return weights, 0
    # No positive weight may round to zero.
    exponent = min(math.frexp(largest)[1], math.frexp(array.min(where=array > 0, initial=np.inf))[1] + 800)
    exponent = max(exponent, 0) if largest > 1 else exponent
    return np.ldexp(array, -exponent), exponent
