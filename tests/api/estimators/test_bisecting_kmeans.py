import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from kentron import BisectingKMeans
from tests import naive

ROWS = np.random.default_rng(0).normal(size=(600, 3))
WEIGHTS = np.arange(600) % 4 * 0.5
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": "starts are random" for kind in ("dense", "sparse")}
dense_and_sparse = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def centers_of(values, k, weights=None, **options):
    return BisectingKMeans(k, **{"random_state": 0} | options).fit(values, sample_weight=weights).cluster_centers_


def ends(rows, k, random_state):
    return rows[[rows[:, 0].argmin(), rows[:, 0].argmax()]]


@parametrize_with_checks([BisectingKMeans()], expected_failed_checks=lambda _: EXCUSED)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])
@pytest.mark.parametrize("weights", [None, WEIGHTS + 0.1])
def test_the_same_starts_give_the_centers_of_scikit_learn_in_its_order(strategy, weights, monkeypatch):
    # scikit-learn 1.6 refuses any callable's two centers, since it compares their number with n_clusters.
    monkeypatch.setattr(cluster.BisectingKMeans, "_validate_center_shape", lambda *arguments, **keywords: None)
    options = {"init": ends, "tol": 0, "bisecting_strategy": strategy}
    theirs = cluster.BisectingKMeans(9, **options).fit(ROWS, sample_weight=weights)
    assert_allclose(centers_of(ROWS, 9, weights, **options), theirs.cluster_centers_)


@dense_and_sparse
@pytest.mark.parametrize("options", [{}, {"init": "k-means++"}, {"tol": 0.01}, {"max_iter": 1}])
def test_labels_are_the_nearest_centers_and_the_inertia_is_their_cost(form, options):
    values = np.hstack([ROWS, np.zeros((600, 300)), ROWS[::-1] > 1])
    model = BisectingKMeans(12, random_state=0, **options).fit(form(values), sample_weight=WEIGHTS)
    assert_array_equal(model.labels_, naive.nearest(values, model.cluster_centers_))
    assert_array_equal(model.labels_, pickle.loads(pickle.dumps(model)).predict(form(values)))
    assert model.inertia_ == pytest.approx(naive.cost(values, model.cluster_centers_, model.labels_, WEIGHTS))


def test_one_more_cluster_splits_one_center_and_keeps_the_rest():
    fewer, more = ({tuple(center) for center in centers_of(ROWS, k)} for k in (7, 8))
    assert len(fewer & more) == 6


def test_more_starts_and_more_iterations_lower_the_cost():
    def cost(**options):
        return sum(BisectingKMeans(2, random_state=seed, **options).fit(ROWS).inertia_ for seed in range(5))

    assert cost(n_init=10) < cost() < min(cost(max_iter=1), cost(tol=1.0))


def test_rows_without_weight_change_nothing():
    values = np.where(WEIGHTS[:, np.newaxis] > 0, ROWS, 1e9)
    assert_array_equal(centers_of(values, 6, WEIGHTS), centers_of(ROWS[WEIGHTS > 0], 6, WEIGHTS[WEIGHTS > 0]))


@pytest.mark.parametrize("unit", [2.0**-700, 2.0**-10, 2.0**600])
def test_the_unit_changes_nothing(unit):
    assert_allclose(centers_of(ROWS * unit, 6) / unit, centers_of(ROWS, 6))


@dense_and_sparse
def test_many_rows_give_their_groups_and_a_far_row_on_any_threads(form):
    values, truth = naive.blobs([[0, 0], [40, 0], [300, 0], [300, 40]], 5000)
    values[77], truth[77] = 1e6, 4
    one, two = (BisectingKMeans(5, random_state=0, n_threads=threads).fit(form(values)) for threads in (1, 2))
    assert naive.same_groups(one.labels_, truth)
    assert_allclose(one.cluster_centers_[one.labels_], naive.means(values, truth, np.zeros((5, 2)))[truth])
    assert_array_equal(one.cluster_centers_, two.cluster_centers_)


@dense_and_sparse
def test_equal_rows_are_not_split_while_others_can_be(form):
    values = form([[0.0]] * 50 + [[10], [11], [13]])
    assert sorted(centers_of(values, 4, bisecting_strategy="largest_cluster").ravel()) == [0, 10, 11, 13]
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(4\)"):
        assert BisectingKMeans(6, random_state=0).fit(values).inertia_ == 0


def test_verbose_shows_the_splits(capsys):
    BisectingKMeans(7, verbose=1).fit(ROWS)
    assert "7/7" in capsys.readouterr().err


def test_a_split_on_a_sample_seldom_cuts_a_tight_group():
    values, truth = naive.blobs(np.random.default_rng(0).uniform(-10, 10, (50, 32)), 400)
    fits = (BisectingKMeans(50, random_state=seed).fit(values) for seed in range(12))
    assert np.median([each.inertia_ for each in fits]) <= naive.cost_of_labels(values, truth) * 1.02
