"""What an estimator does with its centers, however it came by them: predict, transform and score."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

from collections.abc import Callable
from functools import partial
from numbers import Integral
from operator import methodcaller
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from kentron.api.estimators.checking import checked_input
from kentron.arrays import Floats, Labels
from kentron.engine.threads import available_threads
from kentron.errors import InputError
from kentron.rows import Rows, as_rows
from kentron.rows.accepting import is_dask
from kentron.rows.checks import plain_array
from kentron.rows.cosine import as_directions
from kentron.rows.gpu.arrays import is_on_gpu


class Predictor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    metric: str
    missing: str
    n_threads: int | None

    cluster_centers_: Floats
    n_features_in_: int

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "metric": [StrOptions({"euclidean", "cosine"})],
        "missing": [StrOptions({"error", "ignore"})],
        "n_threads": [None, Interval(Integral, 1, None, closed="left"), Interval(Integral, None, -1, closed="right")],
    }

    def predict(self, X: Any) -> Labels:
        """The index of each row's nearest center. A tie goes to the lower index. For Dask input it is lazy."""
        return self._by_row(self._like_fitted(X), methodcaller("nearest", self._centers()), np.int32)

    def transform(self, X: Any) -> NDArray[Any]:
        """Each row's distance to each center (1 - cos for cosine): float32 for float32 input, and else float64."""
        values, centers = self._like_fitted(X), self._centers()
        dtype = np.float32 if str(values.dtype).endswith("float32") else np.float64
        return self._by_row(values, methodcaller("distances", centers, dtype), dtype, len(centers))

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of the rows' squared distances to their nearest centers."""
        return -self._rows(self._like_fitted(X), sample_weight).cost_at(self._centers())

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.input_tags.sparse = self.missing != "ignore"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _centers(self) -> Floats:
        """Users may have assigned their own."""
        centers = np.asarray(plain_array(self.cluster_centers_, "The centers"), dtype=np.float64)
        return as_directions(centers) if self.metric == "cosine" and centers.ndim == 2 else centers

    def _like_fitted(self, X: Any) -> Any:
        """X, checked against the table that the centers came from."""
        if not self.__sklearn_is_fitted__():  # Asking scikit-learn first would slow a small predict.
            check_is_fitted(self)
        return checked_input(self, X, reset=False)

    def _by_row(self, values: Any, ask: Callable[[Rows], Any], dtype: DTypeLike, width: int | None = None) -> Any:
        """What `ask` gives for the rows: at once, or as a lazy array where they are Dask's."""
        if not is_dask(values) or self._device_for(values) == "cuda":
            return ask(self._rows(values))
        from kentron.rows.blockwise.dask_tables import lazily

        return lazily(ask, partial(as_rows, missing=self.missing, metric=self.metric, threads=1), values, dtype, width)

    def _rows(self, values: Any, weights: ArrayLike | None = None, **limits: Any) -> Rows:
        options = {"missing": self.missing, "metric": self.metric, "device": self._device_for(values), **limits}
        return as_rows(values, weights, threads=self._threads(), **options)

    def _device_for(self, values: Any) -> str:
        if is_on_gpu(values):
            raise InputError(f"{type(self).__name__} runs on the CPU only. Use KMeans, or copy X to the host.")
        return "cpu"

    def _threads(self) -> int:
        """As with joblib's n_jobs, -1 is all CPUs and -2 is all but one."""
        asked = int(self.n_threads or -1)
        return asked if asked > 0 else max(1, available_threads() + 1 + asked)
