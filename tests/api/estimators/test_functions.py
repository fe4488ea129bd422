import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster

import kentron
from kentron import InputError, KMeans, k_means, kmeans_plusplus
from tests import naive

ROWS = np.random.default_rng(0).random((300, 3))
dense_and_sparse = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@pytest.mark.parametrize("name", ["k_means", "kmeans_plusplus", "BisectingKMeans"])
def test_the_signature_is_that_of_scikit_learn(name):
    ours, theirs = (
        [(each.name, each.kind, each.default) for each in inspect.signature(getattr(home, name)).parameters.values()]
        for home in (kentron, cluster)
    )
    differences = [mine[::2] for mine, other in zip(ours, theirs, strict=False) if mine != other]
    assert len(ours) >= len(theirs) and differences == [("algorithm", "auto")] * (name == "k_means")


def test_k_means_from_given_centers_is_that_of_scikit_learn():
    options = {"init": ROWS[:4], "sample_weight": ROWS[:, 0], "tol": 0, "return_n_iter": True}
    for ours, theirs in zip(k_means(ROWS, 4, **options), cluster.k_means(ROWS, 4, **options), strict=True):
        assert_allclose(ours, theirs)


def test_k_means_is_the_estimator_with_the_same_options():
    options = {"init": "random", "n_init": 2, "tol": 0.1, "algorithm": "lloyd", "random_state": 3}
    assert_array_equal(k_means(ROWS, 9, **options)[0], KMeans(9, **options).fit(ROWS).cluster_centers_)


@pytest.mark.parametrize("form", [np.float32, np.int64, sparse.csc_matrix, pd.DataFrame, np.ndarray.tolist])
def test_seeds_are_distinct_rows_of_positive_weight(form):
    values = np.tile((ROWS[:20] * 1000).round(), (2, 1))
    centers, indices = kmeans_plusplus(form(values), 20, sample_weight=np.arange(40) >= 20, random_state=0)
    assert sorted(indices) == list(range(20, 40))
    assert_array_equal(centers, values[indices])


@dense_and_sparse
@pytest.mark.parametrize("unit", [1.0, 1e-200, 1e200])
def test_seeds_among_many_rows_find_a_small_far_group(form, unit):
    values, truth = naive.blobs([[0, 0], [90, 0], [0, 90]], 7000)
    values[12345], truth[12345] = 1e5, 3
    centers, indices = kmeans_plusplus(form(values * unit), 4, random_state=0)
    assert sorted(truth[indices]) == [0, 1, 2, 3]
    assert_array_equal(centers, values[indices] * unit)


@dense_and_sparse
def test_seeds_repeat_where_rows_are_too_few(form):
    assert set(kmeans_plusplus(form([[0.0], [0], [0], [1]]), 3, random_state=0)[0].ravel()) == {0, 1}


@dense_and_sparse
def test_one_trial_draws_by_squared_distance_and_many_take_the_best(form):
    """From 0, the odds of 2 against 3 are 3 x 4 to 9. The center 2 would leave a cost of 1, and 3 would leave 3."""
    values, weights = form([[0.0], [2], [3]]), [1e6, 3, 1]

    def share_of_two(trials, draws):
        options = {"sample_weight": weights, "n_local_trials": trials, "random_state": np.random.RandomState(0)}
        return np.mean([kmeans_plusplus(values, 2, **options)[1][1] == 1 for _ in range(draws)])

    assert share_of_two(1, 150) == pytest.approx(12 / 21, abs=0.12)
    assert share_of_two(21, 20) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_local_trials": 0}, "'n_local_trials' parameter of kmeans_plusplus"),
        ({"n_clusters": 301}, "only 300"),
        ({"X": [[1.0], [np.nan]]}, "Row 1, column 0"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        kmeans_plusplus(**{"X": ROWS, "n_clusters": 2} | options)
