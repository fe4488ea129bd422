"""`kentron.k_means` and `kentron.kmeans_plusplus`: scikit-learn's two functions."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kentron.api.estimators.checking import input_in_memory
from kentron.api.estimators.kmeans import KMeans
from kentron.api.estimators.parameters import check_arguments, dense, seed_of
from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.rows.checks import weights_in_range
from kentron.search.seed_numbers import seed_numbers


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    init: Any = "k-means++",
    n_init: int | str = "auto",
    max_iter: int = 300,
    verbose: int = False,
    tol: float = 1e-4,
    random_state: Any = None,
    copy_x: bool = True,
    algorithm: str = "auto",
    return_n_iter: bool = False,
) -> tuple[Any, ...]:
    """Fit a `KMeans` with these parameters, and give its centers, its labels and their cost.

    With `return_n_iter`, the number of iterations follows them.

    Examples
    --------
    >>> centers, labels, inertia = k_means([[0], [2], [10]], 2)
    >>> centers.tolist(), labels.tolist(), inertia
    ([[1.0], [10.0]], [0, 0, 1], 2.0)
    """
    check_arguments("k_means", {"return_n_iter": return_n_iter})
    model = KMeans(
        n_clusters,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        verbose=verbose,
        tol=tol,
        random_state=random_state,
        copy_x=copy_x,
        algorithm=algorithm,
    ).fit(X, sample_weight=sample_weight)
    result = model.cluster_centers_, model.labels_, model.inertia_
    return (*result, model.n_iter_) if return_n_iter else result


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    x_squared_norms: ArrayLike | None = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
) -> tuple[NDArray[Any], Counts]:
    """Draw starting centers from the rows of X by k-means++.

    Of a large X they are drawn from a weighted sample, which favors far rows so as to miss no small group.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
    n_clusters : int
    sample_weight : array of shape (n_samples,) or None, default=None
        A row of weight zero is never drawn.
    x_squared_norms : array of shape (n_samples,) or None, default=None
        For code written for scikit-learn, where it saves a pass. Only its length is checked: no distance needs it.
    random_state : int, Generator, RandomState or None, default=None
    n_local_trials : int or None, default=None
        Each center is the best of so many drawn rows, and 1 is plain k-means++. None is 2 + log(n_clusters), rounded
        up to a multiple of 4.

    Returns
    -------
    centers : array of shape (n_clusters, n_features)
        ``X[indices]``, dense and of X's type.
    indices : array of shape (n_clusters,)

    Examples
    --------
    >>> centers, indices = kmeans_plusplus([[0], [5], [9]], 2, sample_weight=[1, 0, 1])
    >>> sorted(indices.tolist())
    [0, 2]
    """
    numbers = {"n_clusters": n_clusters, "random_state": random_state, "n_local_trials": n_local_trials}
    check_arguments("kmeans_plusplus", numbers)
    values = input_in_memory(KMeans(device="cpu"), X)
    rows: Any = as_rows(values, weights_in_range(sample_weight)[0])
    if x_squared_norms is not None and (length := np.size(x_squared_norms)) != rows.n_rows:
        raise InputError(
            f"The length of x_squared_norms {length} should be equal to the length of n_samples {rows.n_rows}."
        )
    rng = np.random.default_rng(seed_of(random_state))
    indices = seed_numbers(rows, int(n_clusters), int(n_local_trials or 0), rng)
    return dense(values[indices]), indices
