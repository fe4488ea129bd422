"""From scikit-learn's `init`, `n_init` and `random_state` to the start that the search takes."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from kentron.api.estimators.checking import refuse_times
from kentron.rows.accepting import is_sparse
from kentron.rows.array_types import is_tensor, on_host
from kentron.rows.storage.blocks import is_mapped
from kentron.search.settings import is_given


def dense(centers: Any) -> Any:
    return centers.toarray() if is_sparse(centers) else on_host(centers)


def seed_of(random_state: Any) -> int:
    return int(
        random_state if isinstance(random_state, Integral) else _as_random_state(random_state).randint(2**31 - 1)
    )


def starts_of(n_init: Any) -> int | None:
    return None if n_init == "auto" else int(n_init)


def warn_of_idle_starts(init: Any, n_init: Any) -> None:
    if is_given(init) and starts_of(n_init) not in (None, 1):
        message = f"Explicit initial center position passed: performing only one init instead of n_init={n_init}."
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def init_for(model: Any, values: Any) -> Any:
    """The model's `init` as `Settings` takes it, for a start on these values."""
    init = model.init
    if callable(init):
        view, state = _read_only_floats(values), _as_random_state(model.random_state)
        return lambda: dense(init(view, model.n_clusters, random_state=state))
    names = list(getattr(model, "feature_names_in_", ()))
    has_same_names = names and set(getattr(init, "columns", ())) == set(names)
    refuse_times(init)
    return init[names] if has_same_names else dense(init)


def _read_only_floats(values: Any) -> Any:
    stays = is_tensor(values) or is_mapped(values) or values.dtype in (np.float32, np.float64)
    view = values if stays else values.astype(np.float64)
    if isinstance(view, np.ndarray):
        view = view.view()
        view.flags.writeable = False
    return view


def _as_random_state(random_state: Any) -> np.random.RandomState:
    """A Generator lends its bits, so that each fit advances it, as it does a RandomState."""
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    return check_random_state(random_state)
