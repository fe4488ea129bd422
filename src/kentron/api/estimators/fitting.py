"""The ways to come by centers that both estimators share: given outright, or learned batch by batch."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils._param_validation import Interval, StrOptions

from kentron.api.estimators.checking import checked_input
from kentron.api.estimators.predicting import Predictor
from kentron.api.estimators.starting import dense, init_for, seed_of, warn_of_idle_starts
from kentron.arrays import Counts, Labels
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.rows.accepting import is_dask
from kentron.rows.checks import checked_weights
from kentron.rows.gpu.arrays import on_host
from kentron.rows.protocol import Cost, Partition
from kentron.search import Settings
from kentron.search.lloyd import checked_centers
from kentron.search.settings import is_given
from kentron.search.stream import Rules, Stream, begin, learn


@dataclass(frozen=True)
class _Bookmark:
    """Where the next `partial_fit` goes on."""

    stream: Stream
    seed: int
    steps: int


class Fitter(Predictor, ABC):
    n_clusters: int
    init: Any
    n_init: int | str
    random_state: Any

    labels_: Labels
    inertia_: float

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Predictor._parameter_constraints,
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions({"k-means++", "random"}), callable, "array-like", "sparse matrix"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state", np.random.Generator],
        "verbose": ["verbose"],
    }

    @classmethod
    def from_centers(cls, centers: Any, **parameters: Any) -> Self:
        """A model that predicts with these centers, without a fit. A DataFrame's columns become the feature names."""
        model = cls(**parameters)
        model._validate_params()
        values = checked_input(model, dense(centers), reset=True)
        centers = checked_centers(values, values.shape[1], parameters.get("n_clusters"))
        model.cluster_centers_ = model._rows(centers).as_centers(centers)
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
            self._validate_params()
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

        Arrays on a GPU become NumPy's, so that the model opens on any machine.
        """
        state = dict(super().__getstate__())
        if is_dask(state.get("labels_")):
            del state["labels_"]
        return {name: value.compute() if is_dask(value) else on_host(value) for name, value in state.items()}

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
        return Stream.starting_at(rows.as_centers(centers))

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
