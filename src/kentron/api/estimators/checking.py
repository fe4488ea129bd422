"""scikit-learn's checks of X's shape and names, for each kind of input. The kernels find NaN as they go."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from kentron.errors import InputError
from kentron.rows.accepting import is_dask, is_sparse
from kentron.rows.blockwise.blocks import is_mapped

_SMALL_FRAME = 100_000  # Cells. A larger one may be sparse, and its checks no longer matter.


def checked_input(model: Any, X: Any, reset: bool) -> Any:
    """X as `as_rows` takes it. With `reset` the model takes on its width and names; without, they must match."""
    if isinstance(X, list | tuple):
        X = np.asarray(X)
    if _passes_at_sight(model, X, reset):
        model.n_features_in_ = X.shape[1]
        return X
    if not reset and _is_small_frame_of(model, X) and (values := X.to_numpy()).dtype.kind in "fiu":
        return values
    if np.ma.is_masked(X):
        raise InputError("X has masked values. Pass X.filled(np.nan) to KMeans(missing='ignore'), or fill them in.")
    if is_dask(X):
        from kentron.rows.blockwise.dask_tables import table_of

        table = table_of(X)
        header = X._meta if hasattr(X, "columns") else np.empty((0, table.shape[1]))
        validate_data(model, header, reset=reset, skip_check_array=True)
        return table
    if is_mapped(X) and X.ndim == 2:  # check_array would hide that it is on disk.
        return validate_data(model, X, reset=reset, skip_check_array=True)
    if is_sparse(X) and X.ndim == 2:  # SciPy's own conversion trusts the indices, and crashes on bad ones.
        from kentron.rows.compressed import checked_csr

        X = checked_csr(X)
    # "numeric" keeps any type of number, but refuses numbers written as text, such as `csv.reader` gives.
    dtype = np.float64 if isinstance(X, np.ndarray) and X.dtype.kind in "SU" else "numeric"
    return validate_data(model, X, reset=reset, accept_sparse="csr", dtype=dtype, ensure_all_finite=False)


def _passes_at_sight(model: Any, X: Any, reset: bool) -> bool:
    """A plain array of the right shape needs none of the checks, which cost more than a small predict."""
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind not in "fiu":
        return False
    return not hasattr(model, "feature_names_in_") and (reset or X.shape[1] == getattr(model, "n_features_in_", None))


def _is_small_frame_of(model: Any, X: Any) -> bool:
    """Whether X is a few rows of a DataFrame, with just the columns that the model was fitted on."""
    if not (hasattr(X, "to_numpy") and hasattr(X, "columns") and 0 < len(X) * len(X.columns) <= _SMALL_FRAME):
        return False
    return list(X.columns) == list(getattr(model, "feature_names_in_", range(getattr(model, "n_features_in_", 0))))
