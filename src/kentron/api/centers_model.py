"""What every fitted k-means estimator can do with its centers."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from kentron.arrays import Floats, Labels
from kentron.errors import InputError
from kentron.rows import Rows, as_rows
from kentron.rows.accepting import is_dask, is_sparse
from kentron.rows.blocks import is_mapped
from kentron.search.lloyd import checked_centers


def dense(centers: Any) -> Any:
    return centers.toarray() if is_sparse(centers) else centers


class CentersModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    cluster_centers_: Floats
    labels_: Labels
    inertia_: float
    n_features_in_: int
    metric: str
    missing: str
    n_threads: int | None

    @classmethod
    def from_centers(cls, centers: ArrayLike, **parameters: Any) -> Self:
        """A model that predicts with these centers, without a fit. A DataFrame's columns become the feature names."""
        model = cls(**parameters)
        values = model._checked(dense(centers), reset=True)
        centers = checked_centers(values, values.shape[1])
        model.cluster_centers_ = model._rows(centers).as_centers(centers)
        return model.set_params(**{"n_clusters": len(values), "init": model.cluster_centers_.copy(), **parameters})

    def predict(self, X: ArrayLike) -> Labels:
        """The index of each row's nearest center. A tie goes to the lower index. For Dask input it is lazy."""
        return self._by_row(self._checked(X), methodcaller("nearest", self.cluster_centers_), np.int32)

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's distance to each center (1 - cos for cosine): float32 for float32 input, and else float64."""
        values, centers = self._checked(X), self.cluster_centers_
        dtype = np.float32 if values.dtype == np.float32 else np.float64
        return self._by_row(values, methodcaller("distances", centers, dtype), dtype, len(centers))

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of the rows' squared distances to their nearest centers."""
        return -self._rows(self._checked(X), sample_weight).cost_at(self.cluster_centers_)

    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        return self.fit(X, sample_weight=sample_weight).transform(X)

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

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """X as an array, after scikit-learn's checks of its shape and names. The kernels find NaN as they go."""
        if not reset and not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        # A plain array of the right shape passes those checks, which cost more than a small predict.
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"
        if plain and not hasattr(self, "feature_names_in_") and (reset or X.shape[1] == self.n_features_in_):
            self.n_features_in_ = X.shape[1]
            return X
        if np.ma.is_masked(X):
            raise InputError("X has masked values. Pass X.filled(np.nan) to KMeans(missing='ignore'), or fill them in.")
        if is_dask(X):
            from kentron.rows.dask_tables import table_of

            table = table_of(X)
            header = X._meta if hasattr(X, "columns") else np.empty((0, table.shape[1]))
            validate_data(self, header, reset=reset, skip_check_array=True)
            return table
        if is_mapped(X) and X.ndim == 2:  # check_array would hide that it is on disk.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if is_sparse(X) and X.ndim == 2:  # SciPy's own conversion trusts the indices, and crashes on bad ones.
            from kentron.rows.compressed import checked_csr

            X = checked_csr(X)
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype="numeric", ensure_all_finite=False)

    def _by_row(self, values: Any, ask: Callable[[Rows], Any], dtype: DTypeLike, width: int | None = None) -> Any:
        """What `ask` gives for the rows: at once, or as a lazy array where they are Dask's."""
        if not is_dask(values):
            return ask(self._rows(values))
        from kentron.rows.dask_tables import lazily

        return lazily(ask, partial(as_rows, missing=self.missing, metric=self.metric, threads=1), values, dtype, width)

    def _rows(self, values: Any, weights: ArrayLike | None = None, **limits: Any) -> Rows:
        return as_rows(values, weights, missing=self.missing, metric=self.metric, threads=self.n_threads, **limits)
