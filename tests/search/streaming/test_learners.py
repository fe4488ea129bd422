"""Wide sparse batches take their own way, which must lead where that of their dense copies does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kentron import InputError, KMeans, MiniBatchKMeans
from tests import naive


def documents(n_rows=600, n_columns=301, topics=5):
    rng = np.random.default_rng(0)
    truth = rng.integers(topics, size=n_rows)
    odds = np.where(np.arange(n_columns) % topics == truth[:, np.newaxis], 100 / n_columns, 4 / n_columns)
    return (rng.random(odds.shape) < odds) * rng.uniform(0.5, 1, odds.shape), truth


VALUES, _ = documents()


def fed(model, values, weights=None, size=50):
    for rows in np.arange(values.shape[0]).reshape(-1, size):
        model.partial_fit(values[rows], sample_weight=None if weights is None else weights[rows])
    return model


@pytest.mark.parametrize("k", [1, 9, 27])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weights", [None, np.arange(600) % 3 * 2.0 ** (np.arange(600) // 10)])
def test_a_stream_is_that_of_the_dense_copy(k, metric, weights):
    ours, dense = (
        fed(KMeans(k, init=VALUES[:k], metric=metric, empty="keep"), values, weights)
        for values in (sparse.csr_array(VALUES), VALUES)
    )
    assert_allclose(ours.cluster_centers_, dense.cluster_centers_, atol=1e-13)
    assert_array_equal(ours.labels_, ours.predict(VALUES[-50:]))
    assert_allclose(ours.within_ss_, dense.within_ss_, rtol=1e-9, atol=1e-20 * dense.total_ss_)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 1e4), (1, 1e9), (1e-170, 0), (1e150, 0)])
@pytest.mark.parametrize("tol", [0, 0.1])
def test_a_fit_is_that_of_the_dense_copy_with_ties_offsets_and_extreme_units(unit, offset, tol):
    values = (VALUES > 0) * float(unit)
    values[:, 0] += offset
    options = {"init": values[:7], "batch_size": 64, "max_iter": 4, "tol": tol, "reassignment_ratio": 0}
    ours, dense = (
        MiniBatchKMeans(7, random_state=0, **options).fit(each) for each in (sparse.csr_array(values), values)
    )
    assert ours.n_steps_ == dense.n_steps_
    assert_array_equal(ours.labels_, ours.predict(values))
    assert ours.inertia_ == pytest.approx(naive.cost(values, ours.cluster_centers_, ours.labels_), rel=1e-9, abs=1e-300)
    assert ours.inertia_ == pytest.approx(dense.inertia_, rel=0.02, abs=1e-300)


def test_rows_that_cancel_under_cosine_leave_their_center():
    model = MiniBatchKMeans(1, init=VALUES[:1], metric="cosine").partial_fit(sparse.csr_array([VALUES[1], -VALUES[1]]))
    assert_allclose(model.cluster_centers_[0], VALUES[0] / np.linalg.norm(VALUES[0]))


def test_an_empty_center_moves_and_a_new_group_gets_one():
    start = np.vstack([VALUES[:2], np.full(301, 50.0)])
    assert fed(MiniBatchKMeans(3, init=start, random_state=0), sparse.csr_array(VALUES)).cluster_centers_.max() <= 1
    values = VALUES.copy()
    values[300:, 7] = 100
    labels = fed(MiniBatchKMeans(2, random_state=0), sparse.csr_array(values)).predict(values)
    assert naive.same_groups(labels, np.arange(600) < 300)


def test_earlier_centers_stay_as_they_were_and_assigned_ones_count():
    table = sparse.csr_array(VALUES)
    model = MiniBatchKMeans(3, random_state=0).partial_fit(table)
    earlier, copy = model.cluster_centers_, model.cluster_centers_.copy()
    model.partial_fit(table).cluster_centers_[1] = 1000
    assert_array_equal(earlier, copy)
    assert 1 not in model.partial_fit(table).labels_
    model.cluster_centers_ = copy[:, :-1]
    with pytest.raises(InputError, match="301 columns"):
        model.partial_fit(table)


@pytest.mark.parametrize("options", [{}, {"init": "random"}, {"metric": "cosine"}])
def test_very_wide_rows_give_their_topics_on_any_threads(options):
    values, truth = documents(1200, 2000, topics=3)
    table = sparse.csr_array(values)
    one, two = (MiniBatchKMeans(3, random_state=0, n_threads=threads, **options).fit(table) for threads in (1, 2))
    assert naive.same_groups(one.labels_, truth)
    assert_array_equal(one.cluster_centers_, two.cluster_centers_)
