"""What `KMeans` and `MiniBatchKMeans` share: taking centers as given, learning them batch by batch, and pickling."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

import sys
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kentron.api.estimators.base import KMeansBase
from kentron.api.estimators.checking import checked_input
from kentron.api.estimators.parameters import check_parameters, dense, init_for, seed_of, warn_of_idle_starts
from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.rows.checks import checked_weights, is_dask, on_host
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Cost
from kentron.search import Fit
from kentron.search.lloyd import checked_centers
from kentron.search.settings import is_given
from kentron.search.streaming.learners import Learner, learner_for
from kentron.search.streaming.stream import Rules, Strays, Stream, begin

# The pickles of version 0.1.0 hold a `_Bookmark`, and name this module for its `Stream`.
sys.modules["kentron.search.stream"] = sys.modules[Stream.__module__]


@dataclass(frozen=True)
class _Bookmark:
    """Where the next `partial_fit` goes on."""

    stream: Stream
    seed: int
    steps: int


class StreamingBase(KMeansBase):
    @classmethod
    def from_centers(cls, centers: Any, **parameters: Any) -> Self:
        """A model that predicts with these centers, without a fit. A DataFrame's columns become the feature names."""
        model = cls(**parameters)
        check_parameters(model)
        values = checked_input(model, dense(centers), reset=True)
        centers = checked_centers(values, values.shape[1], parameters.get("n_clusters"))
        model.cluster_centers_ = model._rows(centers).objective.as_centers(centers)
        return model.set_params(**{"n_clusters": len(values), "init": model.cluster_centers_.copy(), **parameters})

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
            if first and not is_given(self.init):
                seed = seed_of(self.random_state)
                learner = learner_for(begin(batch, self._first_fit(values, seed), without), batch)
                self._keep(learner.stream(), seed, 1)
            else:
                past = self._afresh(self._given_stream(values, batch)) if first else self._resumed()
                learner = learner_for(past.stream, batch)
                learner.learn(rules, np.random.default_rng([past.seed, past.steps]), without)
                self._keep(learner.stream(), past.seed, past.steps + 1)
            self.n_steps_ = self._bookmark.steps
            self._describe_batch(X, batch, learner)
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

    @abstractmethod
    def _first_fit(self, values: Any, seed: int) -> Callable[[Rows], Fit]:
        """How to search these values for the first centers."""

    @abstractmethod
    def _rules(self) -> Rules:
        """When a center may jump, in a stream."""

    @abstractmethod
    def _describe_batch(self, X: Any, batch: Rows, learner: Learner) -> None:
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

    def _label(self, X: Any, learner: Learner) -> Cost:
        cost = learner.assign()
        self.labels_ = self.predict(X) if is_dask(X) else learner.labels()
        self.inertia_ = float(cost.within_ss.sum())
        return cost

    def _forget(self, *attributes: str) -> None:
        for name in attributes:
            self.__dict__.pop(name, None)


def _check_batch(batch: Rows, is_weighted: bool) -> None:
    """Finding the spread refuses NaN and infinity. A stream cannot bring tiny weights into range, as a fit does."""
    if Trait.SPARSE in batch.traits and not is_weighted:  # Their values were checked when they were read.
        return
    if batch.spread.total_ss > 0 or not is_weighted:
        return
    some = batch.spaced(16)
    weight, value = float(some.weights.max()), float(np.nan_to_num(np.abs(some.values)).max())
    if 0 < weight < 1 and value > 0 and weight * value < np.finfo(np.float64).tiny:
        raise InputError("The weights times the values are too small for float64. Multiply every batch's weights up.")
