"""scikit-learn's checks of X's shape and names, for each kind of input. The kernels find NaN as they go."""

import warnings
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from sklearn.utils.validation import check_array

from kentron.errors import InputError
from kentron.rows.checks import check_shape, is_dask, is_mapped, is_on_gpu, is_sparse, is_tensor, plain_array

_SMALL_FRAME = 100_000  # Cells. A larger one may be sparse, and its checks no longer matter.
_NAMES_SHOWN = 5


def checked_input(model: Any, X: Any, reset: bool) -> Any:
    """X as `as_rows` takes it. With `reset` the model takes on its width and names; without, they must match."""
    if isinstance(X, list | tuple):
        X = _unmasked(X)
    if _passes_at_sight(model, X, reset):
        model.n_features_in_ = X.shape[1]
        return X
    if not reset and (values := _small_frame_values(model, X)) is not None:
        return values
    _check_names(model, _names_of(X), reset)
    values = _values_of(model, X)
    if reset:
        model.n_features_in_ = values.shape[1]
    elif values.shape[1] != (width := getattr(model, "n_features_in_", values.shape[1])):
        raise InputError(
            f"X has {values.shape[1]} features, but {type(model).__name__} is expecting {width} features as input."
        )
    return values


def input_in_memory(model: Any, X: Any) -> Any:
    """The checked input of a fit that picks rows at will: a sparse matrix, or else a NumPy array."""
    values = checked_input(model, X, reset=True)
    return values if is_sparse(values) else np.asarray(values)


def refuse_times(table: Any) -> None:
    """Beside other numbers, a DataFrame's dates would turn into counts of days or nanoseconds."""
    if (frame := _frame_of(table)) is not None:
        for name, kind in frame.schema.items():
            if kind.is_temporal():
                raise InputError(f"Column {name!r} holds dates or durations. Drop it, or convert it to numbers.")


def _values_of(model: Any, X: Any) -> Any:
    if (is_tensor(X) or is_on_gpu(X)) and model._device_for(X) == "cuda":
        check_shape(tuple(X.shape))
        return X
    if is_dask(X):
        from kentron.rows.storage.dask_tables import table_of

        return table_of(X)
    if is_mapped(X) and X.ndim == 2:  # check_array would hide that it is on disk.
        return X
    if is_sparse(X) and X.ndim == 2:  # SciPy's own conversion trusts the indices, and crashes on bad ones.
        from kentron.rows.storage.sparse import checked_csr

        X = checked_csr(X)
        if X.dtype.kind in "fiu" and all(X.shape):  # A stream of small batches would notice check_array.
            return X
    elif _holds_plain_numbers(X):  # On a small or wide frame, the checks below would take as long as the fit.
        return X.to_numpy()
    elif (frame := _frame_of(X)) is not None:
        refuse_times(frame)
        for name, kind in frame.schema.items():
            if not (kind.is_numeric() or kind == nw.Boolean):
                plain_array(frame.get_column(name).to_numpy(), f"The values of column {name!r}")
    elif not is_sparse(X) and not isinstance(X, np.matrix):
        X = _unmasked(X)
    # "numeric" keeps any type of number, but refuses numbers written as text, such as `csv.reader` gives.
    dtype = np.float64 if isinstance(X, np.ndarray) and X.dtype.kind in "SU" else "numeric"
    return check_array(X, accept_sparse="csr", dtype=dtype, ensure_all_finite=False, estimator=model, input_name="X")


def _holds_plain_numbers(X: Any) -> bool:
    """Whether X is a pandas frame of NumPy's integers and floats, with nothing to convert or refuse."""
    if not is_pandas_dataframe(X) or X.empty:
        return False
    return all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in set(X.dtypes))


def _unmasked(X: Any) -> Any:
    return plain_array(X, "The data", "Pass X.filled(np.nan) to KMeans(missing='ignore'), or fill them in.")


def _frame_of(X: Any) -> Any:
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def _names_of(X: Any) -> list[str] | None:
    """scikit-learn before 1.9 misses the names of a Polars frame, and would let swapped columns pass."""
    frame = X if is_dask(X) or is_sparse(X) else _frame_of(X)
    names = list(getattr(frame, "columns", ()))
    are_text = {isinstance(name, str) for name in names}
    if len(are_text) > 1:
        raise TypeError(
            "Feature names are only supported if all input features have string names."
            " Convert them with X.columns = X.columns.astype(str)."
        )
    return names if True in are_text else None


def _check_names(model: Any, names: list[str] | None, reset: bool) -> None:
    """The messages are scikit-learn's, because programs filter its warnings by their words."""
    fitted, estimator = getattr(model, "feature_names_in_", None), type(model).__name__
    if reset:
        vars(model).pop("feature_names_in_", None)
        if names:
            model.feature_names_in_ = np.array(names, dtype=object)
    elif fitted is None:
        if names:
            warnings.warn(f"X has feature names, but {estimator} was fitted without feature names", stacklevel=5)
    elif not names:
        message = f"X does not have valid feature names, but {estimator} was fitted with feature names"
        warnings.warn(message, stacklevel=5)
    elif names != list(fitted):
        differences = _listed("Feature names unseen at fit time", set(names) - set(fitted))
        differences += _listed("Feature names seen at fit time, yet now missing", set(fitted) - set(names))
        raise InputError(
            "The feature names should match those that were passed during fit.\n"
            + (differences or "Feature names must be in the same order as they were in fit.\n")
        )


def _listed(heading: str, names: set[str]) -> str:
    shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return f"{heading}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""


def _passes_at_sight(model: Any, X: Any, reset: bool) -> bool:
    """A plain array of the right shape needs none of the checks, which cost more than a small predict."""
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind not in "fiu":
        return False
    return not hasattr(model, "feature_names_in_") and (reset or X.shape[1] == getattr(model, "n_features_in_", None))


def _small_frame_values(model: Any, X: Any) -> Any:
    """The numbers of a few rows of a DataFrame with just the columns that the model was fitted on, or else None."""
    if not (hasattr(X, "to_numpy") and hasattr(X, "columns") and 0 < len(X) * len(X.columns) <= _SMALL_FRAME):
        return None
    if list(X.columns) != list(getattr(model, "feature_names_in_", range(getattr(model, "n_features_in_", 0)))):
        return None
    # pandas gives its dates as objects, but Polars would give them as numbers.
    if not (is_pandas_dataframe(X) or (is_polars_dataframe(X) and all(kind.is_numeric() for kind in X.dtypes))):
        return None
    return values if (values := X.to_numpy()).dtype.kind in "fiu" else None
