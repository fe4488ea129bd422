"""What both estimators share: using centers, taking them as given, learning them batch by batch, and pickling."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kentron.api.estimators.checking import checked_input
from kentron.api.estimators.parameters import check_parameters, dense, init_for, seed_of, warn_of_idle_starts
from kentron.arrays import Counts, Floats, Labels
from kentron.engine.thread_limits import available_threads
from kentron.errors import InputError
from kentron.rows import Rows, as_rows
from kentron.rows.accepting import objective_of, traits_of
from kentron.rows.checks import checked_weights, is_dask, on_host, plain_array
from kentron.rows.compatibility import Trait, Traits, combines
from kentron.rows.protocol import Cost, Partition
from kentron.search import Settings
from kentron.search.lloyd import checked_centers
from kentron.search.settings import is_given
from kentron.search.streaming.stream import Rules, Strays, Stream, begin, learn

# The pickles of version 0.1.0 hold a `_Bookmark`, and name this module for its `Stream`.
sys.modules["kentron.search.stream"] = sys.modules[Stream.__module__]


@dataclass(frozen=True)
class _Bookmark:
    """Where the next `partial_fit` goes on."""

    stream: Stream
    seed: int
    steps: int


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

    @classmethod
    def from_centers(cls, centers: Any, **parameters: Any) -> Self:
        """A model that predicts with these centers, without a fit. A DataFrame's columns become the feature names."""
        model = cls(**parameters)
        check_parameters(model)
        values = checked_input(model, dense(centers), reset=True)
        centers = checked_centers(values, values.shape[1], parameters.get("n_clusters"))
        model.cluster_centers_ = model._rows(centers).objective.as_centers(centers)
        return model.set_params(**{"n_clusters": len(values), "init": model.cluster_centers_.copy(), **parameters})

    @abstractmethod
    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self: ...

    def fit_predict(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        """Fit, and give `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """Fit, and give each row's distance to each center."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from one more batch. `labels_` and `inertia_` are then those of this batch.

        The first batch is fitted, unless `init` is an array. After that each center is the mean of all the rows that
        it has been given, those of an earlier `fit` included. Lone rows far outside the stream are given to no
        center. A batch that is refused leaves the model as it was.
        """
        if first := not self.__sklearn_is_fitted__():
            check_parameters(self)
            warn_of_idle_starts(self.init, self.n_init)
        with self._whole_or_not_at_all():
            values, rules = checked_input(self, X, reset=first), self._rules()
            batch = self._rows(values, sample_weight)
            _check_batch(batch, is_weighted=sample_weight is not None)
            without = partial(self._rows_without, values, sample_weight, batch.n_rows) if rules.regroup else None
            # Labelling the batch afterwards is cheap for the partition that learned from it.
            partition = batch.partition(int(self.n_clusters) if first else len(self.cluster_centers_), batch.threads)
            if first and not is_given(self.init):
                seed = seed_of(self.random_state)
                self._keep(begin(batch, self._settings(values, seed), without), seed, 1)
            else:
                past = self._afresh(self._given_stream(values, batch)) if first else self._resumed()
                rng = np.random.default_rng([past.seed, past.steps])
                stream, _ = learn(past.stream, batch, partition, rules, rng, without)
                self._keep(stream, past.seed, past.steps + 1)
            self.n_steps_ = self._bookmark.steps
            self._describe_batch(X, batch, partition)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A lazy Dask array carries the rows that it is made from, and they must not travel with the model.

        Arrays on a GPU become NumPy's, so that the model opens on any machine. No class but the estimator's is named.
        """
        state = dict(super().__getstate__())
        if past := state.pop("_bookmark", None):
            stream = vars(past.stream) | {"strays": dict(vars(past.stream.strays))}
            state["_progress"] = {"stream": stream, "seed": past.seed, "steps": past.steps}
        if is_dask(state.get("labels_")):
            del state["labels_"]
        return {name: value.compute() if is_dask(value) else on_host(value) for name, value in state.items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if past := self.__dict__.pop("_progress", None):
            stream = Stream(**past["stream"] | {"strays": Strays(**past["stream"]["strays"])})
            self._bookmark = _Bookmark(stream, past["seed"], past["steps"])

    def _asked(self) -> Traits:
        limited = getattr(self, "size_min", None) is not None or getattr(self, "size_max", None) is not None
        return traits_of(self.metric, self.missing, limited, getattr(self, "device", None))

    @abstractmethod
    def _device_for(self, values: Any) -> str: ...

    @abstractmethod
    def _settings(self, values: Any, seed: int) -> Settings:
        """How to search these values for the first centers."""

    @abstractmethod
    def _rules(self) -> Rules:
        """When a center may jump, in a stream."""

    @abstractmethod
    def _describe_batch(self, X: Any, batch: Rows, partition: Partition) -> None:
        """Set the attributes that tell how the centers suit this batch."""

    def _rows_without(self, values: Any, weights: ArrayLike | None, n_rows: int, numbers: Counts) -> Rows:
        weights = checked_weights(1.0 if weights is None else weights, n_rows)
        weights[numbers] = 0
        return self._rows(values, weights)

    def _given_stream(self, values: Any, rows: Rows) -> Stream:
        centers = checked_centers(init_for(self, values), rows.n_columns, self.n_clusters)
        return Stream.starting_at(rows.objective.as_centers(centers))

    def _afresh(self, stream: Stream) -> _Bookmark:
        return _Bookmark(stream, seed_of(self.random_state), 0)

    def _resumed(self) -> _Bookmark:
        """From the present centers, which may have been given or assigned, and then have no past."""
        centers, past = self._centers(), getattr(self, "_bookmark", None)
        if past is None or len(past.stream.centers) != len(centers):
            return self._afresh(Stream.starting_at(centers))
        return replace(past, stream=replace(past.stream, centers=centers))

    def _keep(self, stream: Stream, seed: int, steps: int) -> None:
        self.cluster_centers_, self._bookmark = stream.centers, _Bookmark(stream, seed, steps)

    def _label(self, X: Any, partition: Partition) -> Cost:
        partition.assign(self.cluster_centers_)
        cost = partition.cost(self.cluster_centers_)
        self.labels_ = self.predict(X) if is_dask(X) else partition.labels()
        self.inertia_ = float(cost.within_ss.sum())
        return cost

    def _forget(self, *attributes: str) -> None:
        for name in attributes:
            self.__dict__.pop(name, None)

    @contextmanager
    def _whole_or_not_at_all(self) -> Iterator[None]:
        """A fit that fails must not leave the old centers with the new table's width and names."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise


def _check_batch(batch: Rows, is_weighted: bool) -> None:
    """Finding the spread refuses NaN and infinity. A stream cannot bring tiny weights into range, as a fit does."""
    if batch.spread.total_ss > 0 or not is_weighted:
        return
    some = batch.spaced(16)
    weight, value = float(some.weights.max()), float(np.nan_to_num(np.abs(some.values)).max())
    if 0 < weight < 1 and value > 0 and weight * value < np.finfo(np.float64).tiny:
        raise InputError("The weights times the values are too small for float64. Multiply every batch's weights up.")
