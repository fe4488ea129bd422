"""What the estimators share in learning: their start, and `partial_fit`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from kentron.api.centers_model import CentersModel, dense
from kentron.errors import InputError
from kentron.rows import Rows
from kentron.rows.accepting import is_dask
from kentron.rows.blocks import is_mapped
from kentron.rows.protocol import Cost, Partition
from kentron.search import Settings, fit
from kentron.search.lloyd import checked_centers
from kentron.search.stream import Rules, Stream, learn


class LearningModel(CentersModel):
    n_clusters: int
    init: Any
    n_init: int | str
    random_state: Any

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions({"k-means++", "random"}), callable, "array-like", "sparse matrix"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
        "metric": [StrOptions({"euclidean", "cosine"})],
        "missing": [StrOptions({"error", "ignore"})],
        "n_threads": [None, Interval(Integral, 1, None, closed="left")],
        "verbose": ["verbose"],
    }

    def partial_fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from one more batch. `labels_` and `inertia_` are then those of this batch.

        The first batch is fitted, unless `init` is an array. After that each center is the mean of all the rows that
        it has been given, those of an earlier `fit` included. A batch that is refused leaves the centers as they were.
        """
        if first := not self.__sklearn_is_fitted__():
            self._validate_params()
        values, rules = self._checked(X, reset=first), self._rules()
        batch = self._rows(values, sample_weight)
        batch.spread  # noqa: B018  Refuses NaN and infinity.
        if sample_weight is not None:
            _refuse_underflow(batch)
        seed, steps = (self._seed(), 0) if first else getattr(self, "_position", None) or (self._seed(), 0)
        # Labelling the batch afterwards is cheap for the partition that learned from it.
        partition = batch.partition(self.n_clusters if first else len(self.cluster_centers_), batch.threads)
        if first and not self._is_given():
            found = fit(batch, self._settings(values, seed))
            stream = Stream(found.centers, found.masses, found.wcss)
        else:
            stream = self._given_stream(batch) if first else self._stream_so_far()
            stream, _ = learn(stream, batch, partition, rules, np.random.default_rng([seed, steps]))
        self._keep(stream, seed, steps + 1)
        self.n_steps_ = steps + 1
        self._describe(X, batch, partition)
        return self

    def _settings(self, values: Any, seed: int) -> Settings:
        raise NotImplementedError

    def _rules(self) -> Rules:
        raise NotImplementedError

    def _describe(self, X: Any, rows: Rows, partition: Partition) -> None:
        """Set the attributes that tell how the centers suit these rows."""
        raise NotImplementedError

    def _label(self, X: Any, partition: Partition) -> Cost:
        partition.assign(self.cluster_centers_)
        cost = partition.cost(self.cluster_centers_)
        self.labels_ = self.predict(X) if is_dask(X) else partition.labels()
        self.inertia_ = float(cost.within_ss.sum())
        return cost

    def _keep(self, stream: Stream, seed: int, steps: int) -> None:
        self.cluster_centers_, self._position = stream.centers, (seed, steps)
        self._history = stream.masses, stream.cost, stream.unreviewed

    @contextmanager
    def _whole_or_not_at_all(self) -> Iterator[None]:
        """A fit that fails must not leave the old centers with the new table's width and names."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _forget(self, *attributes: str) -> None:
        for name in attributes:
            self.__dict__.pop(name, None)

    def _stream_so_far(self) -> Stream:
        centers = np.asarray(self.cluster_centers_, dtype=np.float64)
        return Stream(centers, *self._history) if hasattr(self, "_history") else Stream.starting_at(centers)

    def _is_given(self) -> bool:
        return not isinstance(self.init, str) and not callable(self.init)

    def _given_stream(self, rows: Rows) -> Stream:
        return Stream.starting_at(
            rows.as_centers(checked_centers(self._given_centers(), rows.n_columns, self.n_clusters))
        )

    def _given_centers(self) -> Any:
        """`init`, with its columns in the order of X's where both have the same names."""
        names = list(getattr(self, "feature_names_in_", ()))
        same_names = names and set(getattr(self.init, "columns", ())) == set(names)
        return self.init[names] if same_names else dense(self.init)

    def _seed(self) -> int:
        state = self.random_state
        return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1))

    def _starts(self) -> int | None:
        starts = None if self.n_init == "auto" else int(self.n_init)
        if self._is_given() and starts not in (None, 1):
            message = f"Explicit initial center position passed: performing only one init instead of n_init={starts}."
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        return starts

    def _bound_init(self, values: Any) -> Any:
        """`init` as the search takes it. A callable gets floats to look at that it cannot write to."""
        if not callable(self.init):
            return self._given_centers()
        view = values if values.dtype in (np.float32, np.float64) or is_mapped(values) else values.astype(np.float64)
        if isinstance(view, np.ndarray):
            view = view.view()
            view.flags.writeable = False
        state = check_random_state(self.random_state)
        return lambda: dense(self.init(view, self.n_clusters, random_state=state))


def _refuse_underflow(batch: Rows) -> None:
    """A stream keeps the weights in their own unit, so it cannot bring them into range as a fit does."""
    if batch.spread.total_ss > 0:
        return
    some = batch.spaced(16)
    weight, value = float(some.weights.max()), float(np.nan_to_num(np.abs(some.values)).max())
    if 0 < weight < 1 and value > 0 and weight * value < np.finfo(np.float64).tiny:
        raise InputError("The weights times the values are too small for float64. Multiply every batch's weights up.")
