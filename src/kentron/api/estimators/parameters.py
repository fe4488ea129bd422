"""The estimators' parameters: what each may be, and from `init`, `n_init` and `random_state` to a start."""

import math
import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState
from sklearn.utils import check_random_state

from kentron.api.estimators.checking import refuse_times
from kentron.errors import InputError
from kentron.rows.accepting import METRICS
from kentron.rows.checks import is_mapped, is_sparse, is_tensor, on_host
from kentron.search.settings import is_given

Allowed = tuple[str, Callable[[Any], bool]]
"""Some values in scikit-learn's words, which programs and tests look for, and a test for them."""


class ParameterError(InputError, TypeError):
    """Programs written for scikit-learn may catch it as a ValueError or as a TypeError."""


def _int_from(least: int) -> Allowed:
    return f"an int in the range [{least}, inf)", lambda value: isinstance(value, Integral) and int(value) >= least


def _among(*words: str) -> Allowed:
    return f"a str among {{{', '.join(map(repr, words))}}}", lambda value: isinstance(value, str) and value in words


def _is_array(value: Any) -> bool:
    return not np.isscalar(value) and any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))


_NONE: Allowed = "None", lambda value: value is None
_BOOL: Allowed = "an instance of 'bool'", lambda value: isinstance(value, bool | np.bool_)
_FLOAT: Allowed = "a float in the range [0.0, inf)", lambda x: isinstance(x, Real) and 0 <= float(x) < math.inf
_SEED: Allowed = "an int in the range [0, 4294967295]", lambda x: isinstance(x, Integral) and 0 <= int(x) < 2**32
_ALLOWED: dict[str, list[Allowed]] = {
    "algorithm": [_among("auto", "fast", "lloyd", "elkan", "hartigan")],
    "device": [_NONE, _among("cpu", "cuda")],
    "effort": [("a float in the range (0.0, inf)", lambda x: _FLOAT[1](x) and x > 0)],
    "empty": [_among("relocate", "keep")],
    "init": [_among("k-means++", "random"), ("a callable", callable), ("an array-like", _is_array)],
    "max_no_improvement": [_NONE, _int_from(0)],
    "metric": [_among(*METRICS)],
    "missing": [_among("error", "ignore")],
    "n_init": [_among("auto"), _int_from(1)],
    "n_threads": [_NONE, ("an int other than 0", lambda x: isinstance(x, Integral) and x != 0)],
    "random_state": [_SEED, ("a RandomState, a Generator", lambda x: isinstance(x, RandomState | Generator)), _NONE],
    "size_min": [_NONE, _int_from(0)],
    "verbose": [_int_from(0), _BOOL],
    **{name: [_int_from(1)] for name in ("batch_size", "max_iter", "n_clusters")},
    **{name: [_NONE, _int_from(1)] for name in ("init_size", "n_local_trials", "size_max")},
    **{name: [_BOOL] for name in ("compute_labels", "copy_x", "return_n_iter")},
    **{name: [_FLOAT] for name in ("reassignment_ratio", "tol")},
}
ALLOWED_IN_BISECTING = _ALLOWED | {
    "algorithm": [_among("lloyd", "elkan")],
    "bisecting_strategy": [_among("biggest_inertia", "largest_cluster")],
    "init": _ALLOWED["init"][:-1],
    "n_init": [_int_from(1)],
}


def check_parameters(model: Any, allowed: dict[str, list[Allowed]] = _ALLOWED) -> None:
    check_arguments(type(model).__name__, vars(model), allowed)


def check_arguments(owner: str, arguments: dict[str, Any], allowed: dict[str, list[Allowed]] = _ALLOWED) -> None:
    for name, value in arguments.items():
        if name in allowed and not any(holds(value) for _, holds in allowed[name]):
            *others, last = (words for words, _ in allowed[name])
            listed = f"{', '.join(others)} or {last}" if others else last
            raise ParameterError(f"The {name!r} parameter of {owner} must be {listed}. Got {value!r} instead.")


def dense(centers: Any) -> Any:
    return centers.toarray() if is_sparse(centers) else on_host(centers)


def seed_of(random_state: Any) -> int:
    seed = random_state if isinstance(random_state, Integral) else _as_random_state(random_state).randint(2**31 - 1)
    return int(seed)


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


def bisection_init_for(model: Any, values: Any) -> Any:
    """The model's `init` as `Bisection` takes it."""
    if not callable(model.init):
        return model.init
    state = _as_random_state(model.random_state)
    return lambda members: dense(model.init(_read_only_floats(values[members]), 2, random_state=state))


def _read_only_floats(values: Any) -> Any:
    stays = is_tensor(values) or is_mapped(values) or values.dtype in (np.float32, np.float64)
    view = values if stays else values.astype(np.float64)
    if isinstance(view, np.ndarray):
        view = view.view()
        view.flags.writeable = False
    return view


def _as_random_state(random_state: Any) -> RandomState:
    """A Generator lends its bits, so that each fit advances it, as it does a RandomState."""
    if isinstance(random_state, Generator):
        return RandomState(random_state.bit_generator)
    return check_random_state(random_state)
