"""`kentron.choose_k`: how many groups the rows hold."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.rows.checks import plain_array, with_masks
from kentron.selection import ChosenK, choose
from kentron.views.elbow import elbow_text, plot_elbow

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class KChoice(ChosenK):
    """The chosen `k`, its `runner_up`, whether the groups are `clear`, and the `wcss` and `scores` of all `ks`."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The elbow plot."""
        return plot_elbow(self, ax)

    def summary(self, width: int = 80) -> str:
        """The verdict and the table of scores, as `kentron elbow` prints them."""
        return elbow_text(self, width)


def choose_k(
    X: Any,
    k_max: int | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    *,
    missing: str = "error",
    gap: bool = False,
) -> KChoice:
    """Choose the number of groups in an array or DataFrame of numbers, which is used as given, without scaling.

    The answer is always a usable k of 2 or more; `clear` is False where the rows show no real gaps. Without `k_max`,
    the range starts at 10 and widens by itself. With `missing="ignore"`, NaN is a blank. `gap` adds the gap statistic
    to the scores.

    >>> choose_k([0, 1, 2, 3, 50, 51, 52, 53, 90, 91, 92, 93]).k
    3
    """
    if k_max is not None and not _is_whole(k_max):
        raise InputError(f"k_max cannot be {k_max!r}. Give a whole number of 2 or more.")
    if missing not in ("error", "ignore"):
        raise InputError(f'missing cannot be {missing!r}. Choose "error" or "ignore".')
    rows = as_rows(_usable_rows(_numbers(X), missing), missing=missing)
    return KChoice(**vars(choose(rows, k_max, seed=_seed(random_state), gap=gap)))


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes((random_state or np.random.default_rng()).bytes(4))
    if not _is_whole(random_state) or random_state < 0:
        raise InputError(f"random_state cannot be {random_state!r}. Give a whole number of 0 or more.")
    return int(random_state)


def _numbers(X: Any) -> Floats:
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        for name, kind in frame.schema.items():
            if not (kind.is_numeric() or kind == nw.Boolean):
                raise InputError(f'Column "{name}" does not hold numbers. Leave it out, or use kentron.cluster.')
        X = frame.select(nw.all().cast(nw.Float64)).to_numpy()
    if hasattr(X, "toarray"):
        raise InputError("choose_k needs dense rows. Pass X.toarray(), or reduce the columns first.")
    try:
        values = with_masks(X)
        plain_array(np.ma.getdata(values), "The data")
        dtype = np.float32 if values.dtype == np.float32 else np.float64  # A large array is not copied.
        return np.asarray(np.ma.filled(values.astype(dtype, copy=False), np.nan))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"X is not a table of numbers ({error}). For files and text, use kentron.cluster.") from error


def _usable_rows(values: Floats, missing: str) -> Floats:
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) < 2 or not values.size:
        raise InputError(f"X has the shape {values.shape}. Give two or more rows of one or more columns.")
    if np.isfinite(values).all():
        return values
    bad = np.isinf(values) if missing == "ignore" else ~np.isfinite(values)
    if bad.any():
        row, column = divmod(int(bad.argmax()), values.shape[1])
        remedy = 'pass missing="ignore"' if np.isnan(values[row, column]) else "leave the row out"
        raise InputError(f"X holds {values[row, column]} in row {row}, column {column}. Replace it, or {remedy}.")
    known = ~np.isnan(values)
    if not known.any(axis=0).all():
        raise InputError(f"Column {known.any(axis=0).argmin()} of X holds nothing but NaN. Leave it out.")
    return values[known.any(axis=1)]
