"""`kentron.KMeans`: the scikit-learn estimator."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from kentron.api.estimators.checking import checked_input
from kentron.api.estimators.fitting import StreamingBase
from kentron.api.estimators.parameters import check_parameters, init_for, seed_of, starts_of, warn_of_idle_starts
from kentron.rows import Rows
from kentron.rows.checks import is_dask, is_on_gpu, weights_in_range
from kentron.rows.compatibility import Trait, refuse_conflicts
from kentron.search import Fit, Settings, fit
from kentron.search.settings import is_given
from kentron.search.streaming.learners import Learner
from kentron.search.streaming.stream import Rules, stream_of
from kentron.views.progress import progress_bar


class KMeans(StreamingBase):
    """K-means clustering with exact labels, and a search for the best grouping.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable, default="k-means++"
        Greedy k-means++, distinct random rows, the centers, or ``init(X, n_clusters, random_state=...)``.
    n_init : "auto" or int, default="auto"
        Independent starts, of which the best is kept. Under the search they share one budget, and "auto" is 1.
        Otherwise "auto" is 1 for k-means++ and 10 for "random" or a callable.
    max_iter : int, default=300
        The most iterations of the Lloyd loop on all rows, in which every fit but a "fast" one ends.
    tol : float, default=1e-4
        That loop stops when the centers' squared moves add up to no more than this times the columns' mean variance.
    random_state : int, Generator, RandomState or None, default=None
        An int gives the same result each time, on any number of threads.
    algorithm : {"auto", "fast", "lloyd", "elkan", "hartigan"}, default="auto"
        "auto" searches by swaps and Hartigan moves, and solves one column optimally; with an array as `init` it is
        "lloyd". "lloyd" and "elkan" are plain Lloyd from each start. "hartigan" adds single-row moves, as R does.
        "fast" is for indexes and codebooks of many centers: it refines them only a little, and then labels all rows
        exactly. It does not wait for the loop to converge, and gives no warning about that.
    effort : float, default=1.0
        Scales the budget of the search, and how far "fast" refines.
    empty : {"relocate", "keep"}, default="relocate"
        An empty cluster takes the row farthest from its center, or keeps its own center where it was.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", rows count by direction only, centers have unit length, and a row's cost is 1 - cos.
    missing : {"error", "ignore"}, default="error"
        With "ignore", NaN is a blank: distances and means use the columns that a row has.
    size_min, size_max : int or None, default=None
        The fewest and the most rows, whatever their weight, that `fit` gives each cluster. `predict` has no limits,
        so it may then differ from `labels_`.
    device : {"cpu", "cuda"} or None, default=None
        Where the work is done. None is where X lies: on the GPU for a CUDA tensor or a CuPy array, and else on the CPU.
        Both give the same labels. "cuda" needs the extra ``gpu``.
    n_threads : int or None, default=None
        None or -1 is every CPU that the process may use, within a container's quota, OMP_NUM_THREADS and
        `threadpool_limits`; -2 is one fewer. It changes no result.
    verbose : int, default=0
        Above 0, show a progress bar.
    copy_x : bool, default=True
        For code written for scikit-learn. X is never changed, whatever this says.

    Attributes
    ----------
    cluster_centers_ : float64 array of shape (n_clusters, n_features)
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``, unless there are size limits. For Dask input it is a lazy Dask array, which a
        pickle leaves out. For an array on the GPU it stays there, and a pickle holds it as NumPy's.
    inertia_ : float
        The weighted sum of the rows' squared distances to their centers.
    cluster_sizes_, within_ss_ : arrays of shape (n_clusters,)
        Each cluster's row count, and its part of `inertia_`.
    total_ss_, between_ss_ : float
        The sum of squares about the mean of all rows, and that less `inertia_`.
    n_iter_ : int
    stop_reason_ : {"stable", "tolerance", "max_iter", "optimal", "fast"}
    converged_ : bool
        False where `max_iter` cut the loop short, and for "fast".
    n_steps_ : int
        The calls of `partial_fit`, after which it stands in place of the three above.
    n_features_in_ : int
    feature_names_in_ : array of str, where X had column names

    Examples
    --------
    >>> model = KMeans(3).fit([[0], [2], [3], [4], [5], [10], [16], [18], [20]])
    >>> model.cluster_centers_.ravel().tolist(), model.stop_reason_
    ([2.8, 10.0, 18.0], 'optimal')
    """

    device: str | None = None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        algorithm: str = "auto",
        effort: float = 1.0,
        empty: str = "relocate",
        metric: str = "euclidean",
        missing: str = "error",
        size_min: int | None = None,
        size_max: int | None = None,
        device: str | None = None,
        n_threads: int | None = None,
        verbose: int = 0,
        copy_x: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.algorithm = algorithm
        self.effort = effort
        self.empty = empty
        self.metric = metric
        self.missing = missing
        self.size_min = size_min
        self.size_max = size_max
        self.device = device
        self.n_threads = n_threads
        self.verbose = verbose
        self.copy_x = copy_x

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centers. X may be any numeric array, a memory map, sparse, Dask's or on a GPU. `y` is ignored."""
        check_parameters(self)
        warn_of_idle_starts(self.init, self.n_init)
        with self._whole_or_not_at_all():
            values = checked_input(self, X, reset=True)
            weights, exponent = weights_in_range(sample_weight)
            rows = self._rows(values, weights, size_min=self.size_min, size_max=self.size_max)
            settings = self._settings(values, seed_of(self.random_state))
            with progress_bar() if self.verbose else nullcontext() as progress:
                result = _reweighted(fit(rows, settings, progress), exponent)
        self._keep(stream_of(result), settings.seed, 0)
        self.labels_, self.inertia_ = self.predict(X) if is_dask(values) else result.labels, result.wcss
        self._forget("n_steps_")
        self.cluster_sizes_, self.within_ss_ = result.sizes, result.within_ss
        self.total_ss_, self.between_ss_ = result.total_ss, result.total_ss - result.wcss
        self.n_iter_, self.stop_reason_ = result.iterations, result.stop_reason
        self.converged_ = result.stop_reason not in ("max_iter", "fast")
        self._warn_about(result)
        self._warn_of_empty_clusters(result.sizes, are_kept=self.empty == "keep")
        return self

    def _device_for(self, values: Any) -> str:
        return self.device or ("cuda" if is_on_gpu(values) else "cpu")

    def _settings(self, values: Any, seed: int) -> Settings:
        return Settings(
            k=int(self.n_clusters),
            init=init_for(self, values),
            starts=starts_of(self.n_init),
            algorithm="lloyd" if self.algorithm == "elkan" else self.algorithm,
            effort=float(self.effort),
            seed=seed,
            max_iter=int(self.max_iter),
            tol=float(self.tol),
            empty=self.empty,
        )

    def _first_fit(self, values: Any, seed: int) -> Callable[[Rows], Fit]:
        return partial(fit, settings=self._settings(values, seed))

    def _rules(self) -> Rules:
        refuse_conflicts(self._asked() | {Trait.PARTIAL_FIT})
        return Rules(0.0 if self.empty == "relocate" else None, self.algorithm == "auto" and not is_given(self.init))

    def _describe_batch(self, X: Any, batch: Rows, learner: Learner) -> None:
        cost = self._label(X, learner)
        self.cluster_sizes_, self.within_ss_ = cost.sizes, cost.within_ss
        self.total_ss_, self.between_ss_ = batch.spread.total_ss, batch.spread.total_ss - self.inertia_
        self._forget("n_iter_", "stop_reason_", "converged_")  # A stream has no end.

    def _warn_about(self, result: Fit) -> None:
        if result.stop_reason == "max_iter":
            message = f"K-means stopped at max_iter={self.max_iter} before it converged. Raise max_iter to finish."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _reweighted(result: Fit, exponent: int) -> Fit:
    """The fit that weights 2^exponent times as large would give."""
    if not exponent:
        return result
    with np.errstate(over="ignore", under="ignore"):
        wcss, total_ss = np.ldexp([result.wcss, result.total_ss], exponent).tolist()
        within_ss, masses = np.ldexp(result.within_ss, exponent), np.ldexp(result.masses, exponent)
    return replace(result, wcss=wcss, total_ss=total_ss, within_ss=within_ss, masses=masses)
