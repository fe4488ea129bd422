"""`kentron.BisectingKMeans`: the scikit-learn estimator that splits one cluster at a time."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kentron.api.estimators.base import KMeansBase
from kentron.api.estimators.checking import input_in_memory
from kentron.api.estimators.parameters import ALLOWED_IN_BISECTING, bisection_init_for, check_parameters, seed_of
from kentron.rows.checks import is_sparse, weights_in_range
from kentron.search.many_centers.bisecting import Bisection, bisect
from kentron.views.progress import progress_bar


class BisectingKMeans(KMeansBase):
    """K-means that starts from one cluster, and splits a cluster in two until there are enough.

    The splits give the centers, and a row's label is its nearest center. scikit-learn's labels follow the splits
    instead, so there a row near a border may get a farther center.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"random", "k-means++"} or callable, default="random"
        How each split starts. A callable is called as ``init(the cluster's rows, 2, random_state=...)``.
    n_init : int, default=1
        Starts for each split, of which the best is kept.
    random_state : int, Generator, RandomState or None, default=None
        An int gives the same result each time, on any number of threads, and the same first splits for any k.
    max_iter : int, default=300
        The most iterations of the Lloyd loop in each split.
    verbose : int, default=0
        Above 0, show a progress bar.
    tol : float, default=1e-4
        That loop stops when the two centers' squared moves add up to no more than this times the rows' mean squared
        distance from their mean. A cluster of over 0.4 / tol rows is split on a sample until no row changes sides, and
        then on all its rows for as long as the centers still move much.
    copy_x : bool, default=True
        For code written for scikit-learn. X is never changed, whatever this says.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        As in `KMeans`, both name the same loop. In scikit-learn too they differ only in speed.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Split next the cluster of the highest cost, or that of the most rows of positive weight.
    n_threads : int or None, default=None
        As in `KMeans`.

    Attributes
    ----------
    cluster_centers_ : float64 array of shape (n_clusters, n_features)
        In the order of the tree's leaves, so the clusters of one branch have consecutive numbers.
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    inertia_ : float
        The weighted sum of the rows' squared distances to their centers.
    n_features_in_ : int
    feature_names_in_ : array of str, where X had column names

    Examples
    --------
    >>> model = BisectingKMeans(3, random_state=0).fit([[0], [2], [100], [102], [110], [112]])
    >>> sorted(model.cluster_centers_.ravel().tolist()), model.inertia_
    ([1.0, 101.0, 111.0], 6.0)
    """

    metric, missing = "euclidean", "error"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        random_state: Any = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centers. X may be dense or sparse, and must fit in memory. `y` is ignored."""
        check_parameters(self, ALLOWED_IN_BISECTING)
        with self._whole_or_not_at_all():
            values, (weights, exponent) = input_in_memory(self, X), weights_in_range(sample_weight)
            # Splits pick single rows, so each should lie in one piece.
            rows: Any = self._rows(values if is_sparse(values) else np.ascontiguousarray(values), weights)
            init, by_size = bisection_init_for(self, values), self.bisecting_strategy == "largest_cluster"
            how = Bisection(init, int(self.n_init), int(self.max_iter), float(self.tol), by_size)
            with progress_bar() if self.verbose else nullcontext() as progress:
                result = bisect(rows, int(self.n_clusters), how, seed_of(self.random_state), progress)
        self.cluster_centers_, self.labels_ = result.centers, result.labels
        with np.errstate(over="ignore", under="ignore"):
            self.inertia_ = float(np.ldexp(result.within_ss.sum(), exponent))
        self._warn_of_empty_clusters(result.sizes)
        return self

    def _device_for(self, values: Any) -> str:
        return "cpu"
