"""What a caller passes: knowing each library's arrays at sight, and checking values, weights and centers."""

import math
import mmap
import sys
from datetime import date, time, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.source import READABLE
from kentron.errors import InputError

NO_WEIGHT = "Every sample weight is zero. At least one weight must be above zero."
NO_NEAREST = "The centers hold NaN or infinity, so no row has a nearest one. Centers must be finite."
_MOST_ROWS = 2**31 - 2**16  # Kernels count rows in 32 bits.
_TIMES = (np.datetime64, np.timedelta64, date, time, timedelta)


def _is_a(value: Any, module: str, name: str) -> bool:
    """Whoever has such an array has imported its module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(values: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def is_dask(values: Any) -> bool:
    return type(values).__module__.startswith("dask.")


def is_mapped(values: Any) -> bool:
    """Whether this is a `numpy.memmap` over a file. A copy of one has the same class, and lies in memory."""
    if not isinstance(values, np.memmap):
        return False
    while isinstance(values, np.ndarray):
        values = values.base
    return isinstance(values, mmap.mmap)


def is_tensor(value: Any) -> bool:
    return _is_a(value, "torch", "Tensor")


def is_on_gpu(value: Any) -> bool:
    return value.is_cuda if is_tensor(value) else _is_a(value, "cupy", "ndarray")


def refuse_sparse_tensor(value: Any) -> None:
    if is_tensor(value) and value.layout != sys.modules["torch"].strided:
        raise InputError("A sparse tensor cannot be read. Pass X.to_dense(), or one of SciPy's sparse matrices.")


def on_host(value: Any) -> Any:
    """A tensor or a CuPy array as a NumPy array, and anything else as it is."""
    if not is_tensor(value):
        return value.get() if is_on_gpu(value) else value
    refuse_sparse_tensor(value)
    if value.is_floating_point() and value.dtype.itemsize < 4 and str(value.dtype) != "torch.float16":
        value = value.float()  # NumPy has no such type.
    return value.numpy(force=True)


def plain_array(given: Any, name: str, unmasking: str = "Fill them in.") -> NDArray[Any]:
    """`np.asarray`, which refuses what would pass for real numbers in a cast: masked values, dates, complex numbers."""
    if type(given) is np.ndarray and given.dtype.kind in "fiub":
        return given
    if np.ma.is_masked(array := with_masks(on_host(given))):
        raise InputError(f"{name} must be real numbers, but some values are masked. {unmasking}")
    array = np.asarray(array)
    kinds = set(map(type, array.flat)) if array.dtype.kind == "O" else {array.dtype.type}
    if any(issubclass(kind, _TIMES) for kind in kinds):
        raise InputError(f"{name} must be real numbers, not dates or durations. Convert them, to days for example.")
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise InputError(f"Complex data not supported: {name.lower()} must be real numbers. Split the complex ones.")
    return array


def with_masks(given: Any) -> NDArray[Any]:
    """`np.asanyarray`, which also keeps the masks of a list's rows."""
    kinds = set(map(type, given)) if isinstance(given, list | tuple) else ()
    return np.ma.stack(given) if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds) else np.asanyarray(given)


def plain_weights(weights: Any) -> NDArray[Any]:
    return plain_array(weights, "The weights", "Give 0 to a row that is not to count.")


def readable(values: Any) -> NDArray[Any]:
    """The values as an array, copied only where kernels cannot read their type."""
    array = plain_array(values, "The data")
    check_row_count(array.shape)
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


def check_row_count(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape[0] > _MOST_ROWS:
        raise InputError(f"The data has {shape[0]:,} rows, and one array may have at most {_MOST_ROWS:,}.")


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
    result = np.array(one_for_each_row(plain_weights(weights), n_rows), dtype=np.float64)
    if n_rows and not (result.min() >= 0 and result.max() < np.inf):
        row = int(np.argmin((result >= 0) & (result < np.inf)))
        raise RowError("The weight of row", row, f" is {result[row]}. Weights must be finite and not negative.")
    return result


def weights_in_range(weights: Any) -> tuple[Any, int]:
    """Weights whose products with the rows stay within float64, and the exponent of two that restores them."""
    if weights is None or hasattr(weights, "dask"):
        return weights, 0
    array = plain_weights(weights := on_host(weights))
    if array.dtype != np.float64 or not array.size or not 0 < (largest := array.max()) < np.inf:
        return weights, 0
    if 2.0**-100 < largest < 2.0**100 or array.min() < 0:
        return weights, 0
    # No positive weight may round to zero.
    exponent = min(math.frexp(largest)[1], math.frexp(array.min(where=array > 0, initial=np.inf))[1] + 800)
    exponent = max(exponent, 0) if largest > 1 else exponent
    return np.ldexp(array, -exponent), exponent


class RowError(InputError):
    """Its sentence holds the row's number apart, so that a row found in a block can be named within the whole."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(before, row, after)
        self.before, self.row, self.after = before, int(row), after

    def __str__(self) -> str:
        return f"{self.before} {self.row}{self.after}"

    def counted_from(self, first_row: int) -> "RowError":
        return RowError(self.before, first_row + self.row, self.after)


def without_direction(row: int, zeros: bool) -> RowError:
    fault = "is all zeros" if zeros else "is too large or small to measure"
    return RowError("Row", row, f" (counting from 0) {fault}, so it has no direction for cosine distance. Drop it.")


def unusable_cell(row: int, column: int, value: float, may_ignore: bool) -> RowError:
    if not math.isnan(value):
        fault = f"{value}. Replace infinity, or drop the row."
    elif may_ignore:
        fault = (
            "NaN. Fill it in, drop the row, or use KMeans(missing='ignore') to cluster each row on the columns that"
            " it has."
        )
    else:
        fault = "NaN. Fill it in, or drop the row."
    return RowError("Row", row, f", column {column} (counting from 0) is {fault}")
