"""`kentron.MiniBatchKMeans`: the scikit-learn estimator that learns from small random batches."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

import math
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kentron.api.estimators.checking import checked_input
from kentron.api.estimators.fitting import StreamingBase
from kentron.api.estimators.parameters import check_parameters, init_for, seed_of, starts_of, warn_of_idle_starts
from kentron.rows import Rows
from kentron.rows.checks import is_dask, is_on_gpu, one_for_each_row, weights_in_range
from kentron.rows.compatibility import Trait, refuse_conflicts
from kentron.rows.sampling import rows_at
from kentron.search import Fit, Settings
from kentron.search.settings import is_given
from kentron.search.streaming.first_fit import first_fit
from kentron.search.streaming.learners import Learner, learner_for
from kentron.search.streaming.mini_batch import Stopping, Urn, descend
from kentron.search.streaming.stream import Rules, Stream
from kentron.views.progress import progress_bar

_START_EFFORT = 0.02  # Of the search for the first centers. `python -m benchmarks.mini_batch` shows its effect.


class MiniBatchKMeans(StreamingBase):
    """K-means on small random batches of the rows: a rougher answer than that of `KMeans`, for less work.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable, default="k-means++"
        As in `KMeans`. Centers that are not given are drawn from a sample and then improved on it.
    max_iter : int, default=100
        The most rows that the batches may add up to, as a multiple of the rows in X.
    batch_size : int, default=1024
    verbose : int, default=0
        Above 0, show a progress bar.
    compute_labels : bool, default=True
        Whether to label all rows in the end. Without that, `inertia_` is an estimate from the batches.
    random_state : int, Generator, RandomState or None, default=None
        An int gives the same result each time, on any number of threads.
    tol : float, default=0.0
        If above 0, stop when the centers' squared moves add up to no more than this times the columns' mean variance.
    max_no_improvement : int or None, default=10
        Stop when the smoothed cost of the batches has not fallen for so many steps.
    init_size : int or None, default=None
        The rows in the sample for the start. None is 3 x batch_size, or 3 x n_clusters if that is more.
    n_init : "auto" or int, default="auto"
        Starts on that sample, of which the best is kept. "auto" is 1 for k-means++, and 3 for "random" or a callable.
    reassignment_ratio : float, default=0.01
        A center with at most this share of the heaviest one's weight is moved, unless it serves a group of its own.
        At 0 no center ever jumps.
    metric, missing, n_threads
        As in `KMeans`.

    Attributes
    ----------
    cluster_centers_ : float64 array of shape (n_clusters, n_features)
    labels_ : int32 array of shape (n_samples,)
    inertia_ : float
    n_steps_ : int
        The batches that were learned from.
    n_iter_ : int
        Their rows as a multiple of the rows in X, rounded up.
    n_features_in_ : int
    feature_names_in_ : array of str, where X had column names

    Examples
    --------
    >>> model = MiniBatchKMeans(2, init=[[0], [10]]).partial_fit([[1], [9]]).partial_fit([[3], [13]])
    >>> model.cluster_centers_.ravel().tolist()
    [2.0, 11.0]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        metric: str = "euclidean",
        missing: str = "error",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric
        self.missing = missing
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centers. Rows are drawn in proportion to their weight, and `y` is ignored."""
        check_parameters(self)
        warn_of_idle_starts(self.init, self.n_init)
        if is_dask(X):
            refuse_conflicts(frozenset({Trait.MINI_BATCH_FIT, Trait.DASK}))
        with self._whole_or_not_at_all():
            values = checked_input(self, X, reset=True)
            weights, exponent = weights_in_range(sample_weight)
            rows, seed = self._rows(values, weights), seed_of(self.random_state)
            rows.check_k(int(self.n_clusters))
            rng, size = np.random.default_rng(seed), min(int(self.batch_size), rows.n_rows)
            stopping = self._stopping(rows, size)
            weights = None if weights is None else one_for_each_row(np.asarray(weights), rows.n_rows)
            urn = Urn(rows.n_rows, weights, rng)
            learner = learner_for(self._start(values, rows, weights, urn, seed), rows)
            rules = Rules(self._rules().starving)  # Random batches hold no surprises to regroup for.
            draws, batch_of = (urn.draw(size) for _ in count()), partial(self._batch, values, rows)
            with progress_bar() if self.verbose else nullcontext() as progress:
                descent = descend(learner, draws, batch_of, rules, stopping, rng, progress)
        self._keep(learner.stream(), seed, descent.steps)
        self.n_steps_, self.n_iter_ = descent.steps, math.ceil(descent.steps * size / rows.n_rows)
        if self.compute_labels:
            self._label(X, learner)
        else:
            self._forget("labels_")
            self.inertia_ = descent.row_cost * urn.total
        with np.errstate(over="ignore", under="ignore"):
            self.inertia_ = float(np.ldexp(self.inertia_, exponent))
        return self

    def _device_for(self, values: Any) -> str:
        if is_on_gpu(values):
            refuse_conflicts(frozenset({Trait.MINI_BATCH, Trait.CUDA}))
        return "cpu"

    def _stopping(self, rows: Rows, batch_size: int) -> Stopping:
        # The pass over all rows also refuses a bad one by its number in X. Sparse rows were checked as they were read.
        variance = rows.spread.variance if self.tol or Trait.SPARSE not in rows.traits else 0.0
        return Stopping(
            most_steps=int(self.max_iter) * rows.n_rows // batch_size,
            shift=float(self.tol) * variance,
            patience=self.max_no_improvement,
            smoothing=min(2 * batch_size / (rows.n_rows + 1), 1.0),
        )

    def _batch(self, values: Any, rows: Rows, drawn: np.ndarray) -> Rows:
        batch = self._rows(rows_at(values, drawn))
        batch.take_after(rows)
        return batch

    def _start(self, values: Any, rows: Rows, weights: Any, urn: Urn, seed: int) -> Stream:
        if is_given(self.init):
            return self._given_stream(values, rows)
        if (size := self._sample_size()) < rows.n_rows:
            values, weights = values[urn.draw(size)], None
        found = self._first_fit(values, seed)(self._rows(values, weights))
        unit = 1.0 if weights is None else urn.total / rows.n_rows  # A drawn row weighs 1.
        return Stream(found.centers, found.masses / unit, found.wcss / unit)

    def _sample_size(self) -> int:
        if self.init_size is None:
            return 3 * int(max(self.batch_size, self.n_clusters))
        if self.init_size >= self.n_clusters:
            return int(self.init_size)
        message = (
            f"init_size={self.init_size} should be larger than n_clusters={self.n_clusters}. Using 3 x n_clusters."
        )
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return 3 * int(self.n_clusters)

    def _first_fit(self, values: Any, seed: int) -> Callable[[Rows], Fit]:
        starts = starts_of(self.n_init) or (1 if self.init == "k-means++" else 3)
        settings = Settings(int(self.n_clusters), init_for(self, values), starts, effort=_START_EFFORT, seed=seed)
        return partial(first_fit, settings=settings)

    def _rules(self) -> Rules:
        return Rules(self.reassignment_ratio, regroup=not is_given(self.init)) if self.reassignment_ratio else Rules()

    def _describe_batch(self, X: Any, batch: Rows, learner: Learner) -> None:
        if self.compute_labels:
            self._label(X, learner)
        else:
            self._forget("labels_", "inertia_")
