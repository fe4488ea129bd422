"""What all estimators share: using their centers."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from kentron.api.estimators.checking import checked_input
from kentron.arrays import Counts, Floats, Labels
from kentron.engine.thread_limits import available_threads
from kentron.rows import Rows, as_rows
from kentron.rows.accepting import objective_of, traits_of
from kentron.rows.checks import is_dask, plain_array
from kentron.rows.compatibility import Trait, Traits, combines


class KMeansBase(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator, ABC):
    n_clusters: int
    init: Any
    n_init: int | str
    random_state: Any
    metric: str
    missing: str
    n_threads: int | None

    cluster_centers_: Floats
    labels_: Labels
    inertia_: float
    n_features_in_: int

    _estimator_type = "clusterer"  # Yellowbrick asks for this, which scikit-learn's own mixin has dropped.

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

    def onnx_converter(self) -> Callable[..., None]:
        """How skl2onnx writes the model. It calls this by itself."""
        from kentron.api.estimators.onnx_graph import add_graph

        return partial(add_graph, self._centers(), self._asked())

    def onnx_shape_calculator(self) -> Callable[..., None]:
        """How skl2onnx learns the shapes of the labels and the distances. It calls this by itself."""
        from kentron.api.estimators.onnx_graph import set_shapes

        check_is_fitted(self)
        return partial(set_shapes, self._n_features_out)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.input_tags.sparse = combines(Trait.SPARSE, self._asked())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _centers(self) -> Floats:
        """Users may have assigned their own."""
        centers = np.asarray(plain_array(self.cluster_centers_, "The centers"), dtype=np.float64)
        return objective_of(self.metric).as_centers(centers) if centers.ndim == 2 else centers

    def _like_fitted(self, X: Any) -> Any:
        """X, checked against the table that the centers came from."""
        if not self.__sklearn_is_fitted__():  # Asking scikit-learn first would slow a small predict.
            check_is_fitted(self)
        return checked_input(self, X, reset=False)

    def _by_row(self, values: Any, ask: Callable[[Rows], Any], dtype: DTypeLike, width: int | None = None) -> Any:
        """What `ask` gives for the rows: at once, or as a lazy array where they are Dask's."""
        if not is_dask(values) or self._device_for(values) == "cuda":
            return ask(self._rows(values))
        from kentron.rows.storage.dask_tables import lazily

        return lazily(ask, partial(as_rows, missing=self.missing, metric=self.metric, threads=1), values, dtype, width)

    def _rows(self, values: Any, weights: ArrayLike | None = None, **sizes: Any) -> Rows:
        threads, device, metric = self._threads(), self._device_for(values), self.metric
        return as_rows(values, weights, missing=self.missing, metric=metric, threads=threads, device=device, **sizes)

    def _threads(self) -> int:
        """As with joblib's n_jobs, -1 is all CPUs and -2 is all but one."""
        asked = int(self.n_threads or -1)
        return asked if asked > 0 else max(1, available_threads() + 1 + asked)

    @abstractmethod
    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self: ...

    def fit_predict(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        """Fit, and give `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """Fit, and give each row's distance to each center."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def _asked(self) -> Traits:
        limited = getattr(self, "size_min", None) is not None or getattr(self, "size_max", None) is not None
        return traits_of(self.metric, self.missing, limited, getattr(self, "device", None))

    @abstractmethod
    def _device_for(self, values: Any) -> str: ...

    @contextmanager
    def _whole_or_not_at_all(self) -> Iterator[None]:
        """A fit that fails must not leave the old centers with the new table's width and names."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _warn_of_empty_clusters(self, sizes: Counts, are_kept: bool = False) -> None:
        if (filled := np.count_nonzero(sizes)) < len(sizes):
            cause = "empty='keep' leaves clusters empty" if are_kept else "Possibly due to duplicate points in X"
            message = f"Number of distinct clusters ({filled}) found smaller than n_clusters ({len(sizes)}). {cause}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
