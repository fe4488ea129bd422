import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.utils.estimator_checks import parametrize_with_checks

from kentron import InputError, KMeans, MiniBatchKMeans
from tests import naive

CENTERS = np.array([[30, 30, 40], [200, 90, 30], [120, 210, 220], [10, 200, 10]], dtype=float)
ROWS, TRUTH = naive.blobs(CENTERS, 500, spread=3)
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": "batches are random" for kind in ("dense", "sparse")}
both = pytest.mark.parametrize("make", [KMeans, MiniBatchKMeans])


def fed(model, values, weights=None, batches=10):
    for rows in np.array_split(np.arange(values.shape[0]), batches):
        model.partial_fit(values[rows], sample_weight=None if weights is None else weights[rows])
    return model


@parametrize_with_checks([MiniBatchKMeans()], expected_failed_checks=lambda _: EXCUSED)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


def test_every_parameter_of_scikit_learn_is_there_with_its_default():
    theirs = inspect.signature(cluster.MiniBatchKMeans).parameters
    assert {name: each.default for name, each in theirs.items()}.items() <= MiniBatchKMeans().get_params().items()


@both
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weights", [None, np.arange(2000) % 3 * 0.5])
def test_a_center_is_the_mean_of_all_the_rows_it_was_given(make, form, weights):
    model = fed(make(4, init=CENTERS), form(ROWS), weights)
    assert_allclose(model.cluster_centers_, naive.means(ROWS, TRUTH, CENTERS, weights))
    assert_array_equal(model.labels_, TRUTH[-200:])
    assert model.inertia_ == pytest.approx(
        -model.score(ROWS[-200:], sample_weight=None if weights is None else weights[-200:])
    )
    assert model.n_steps_ == 10


def test_overlapping_groups_take_the_steps_of_scikit_learn():
    values = np.random.default_rng(0).normal(size=(1000, 3))
    ours, theirs = (
        fed(make(5, init=values[:5], reassignment_ratio=0), values)
        for make in (MiniBatchKMeans, cluster.MiniBatchKMeans)
    )
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)


@both
def test_cosine_centers_are_the_directions_of_the_sums(make):
    sums = naive.means(ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True), TRUTH, CENTERS)
    apart = np.isin(TRUTH, [1, 3])
    model = fed(make(2, init=CENTERS[[1, 3]], metric="cosine"), ROWS[apart])
    assert_allclose(model.cluster_centers_, (sums / np.linalg.norm(sums, axis=1, keepdims=True))[[1, 3]])


@both
def test_blanks_count_column_by_column(make):
    values = ROWS.copy()
    values[::3, 0] = np.nan
    values[:200, 0] = ROWS[:200, 0]
    model = fed(make(4, init=CENTERS, missing="ignore"), values)
    assert_allclose(model.cluster_centers_, [np.nanmean(values[group == TRUTH], axis=0) for group in range(4)])


def test_a_stream_goes_on_from_a_fit_and_through_a_pickle():
    model = pickle.loads(pickle.dumps(KMeans(4, init=CENTERS).fit(ROWS[:1500]))).partial_fit(ROWS[1500:])
    assert_allclose(model.cluster_centers_, naive.means(ROWS, TRUTH, CENTERS))
    assert not hasattr(model, "stop_reason_")
    assert_allclose(model.fit(ROWS[:99]).cluster_centers_, naive.means(ROWS[:99], TRUTH[:99], CENTERS))


@both
@pytest.mark.parametrize("seed", range(3))
def test_groups_that_come_one_after_another_are_all_found(make, seed):
    model = fed(make(4, random_state=seed), ROWS[np.argsort(TRUTH)], batches=21)
    assert naive.same_groups(model.predict(ROWS), TRUTH)


@both
def test_a_refused_batch_changes_nothing(make):
    model = make(4, random_state=0).partial_fit(ROWS[:500])
    before = model.cluster_centers_.copy()
    with pytest.raises(InputError, match="Row 1, column 2"):
        model.partial_fit([[1, 2, 3], [1, 2, np.nan]])
    assert_array_equal(model.cluster_centers_, before)
    assert model.partial_fit(ROWS[:1]).n_steps_ == 2


def test_an_empty_center_moves_only_where_that_is_allowed():
    start = np.vstack([CENTERS[:3], [[9e3, 9e3, 9e3]]])
    for model in KMeans(4, init=start, empty="keep"), MiniBatchKMeans(4, init=start, reassignment_ratio=0):
        assert_array_equal(fed(model, ROWS).cluster_centers_[3], start[3])
    for model in KMeans(4, init=start, random_state=0), MiniBatchKMeans(4, init=start, random_state=0):
        assert fed(model, ROWS).cluster_centers_.max() < 300


def test_a_small_far_group_keeps_its_center():
    values = np.vstack([ROWS[:1997], ROWS[:3] + 5000])
    assert np.bincount(MiniBatchKMeans(5, random_state=0).fit(values).labels_).min() == 3


def test_size_limits_are_refused():
    with pytest.raises(InputError, match=r"Size limits .* partial_fit"):
        KMeans(4, size_min=2).partial_fit(ROWS)


@pytest.mark.parametrize("options", [{}, {"init": "random"}, {"metric": "cosine"}, {"init_size": 100}, {"n_init": 3}])
def test_mini_batches_come_close_to_the_full_fit_in_every_form(options, tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    best = KMeans(4, metric=options.get("metric", "euclidean"), random_state=0).fit(ROWS).inertia_
    for values in np.asfortranarray(ROWS), sparse.csr_matrix(ROWS), np.load(tmp_path / "rows.npy", mmap_mode="r"):
        model = MiniBatchKMeans(4, batch_size=128, random_state=0, **options).fit(values)
        assert model.inertia_ == pytest.approx(-model.score(ROWS)) == pytest.approx(best, rel=0.02)
        assert_array_equal(model.labels_, model.predict(ROWS))


def test_rows_are_drawn_by_weight():
    model = MiniBatchKMeans(1, random_state=0).fit(ROWS, sample_weight=(TRUTH == 0) * 300 + (TRUTH == 1) * 100)
    assert_allclose(model.cluster_centers_[0], (3 * CENTERS[0] + CENTERS[1]) / 4, atol=2)


def test_each_rule_of_stopping_stops():
    def steps(**options):
        return MiniBatchKMeans(4, batch_size=100, max_iter=20, random_state=0, **options).fit(ROWS).n_steps_

    assert steps(max_no_improvement=None) == 400
    assert steps(max_no_improvement=2) < steps(max_no_improvement=20) < 400
    assert steps(max_no_improvement=None, tol=1e-4) < 50


def test_without_labels_the_cost_is_an_estimate():
    model = MiniBatchKMeans(4, compute_labels=False, random_state=0).fit(ROWS, sample_weight=2)
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(-2 * model.score(ROWS), rel=0.1)


@both
@pytest.mark.parametrize(("size", "distance", "first"), [(1000, 3e3, 9), (100, 1e9, 0), (4000, 1e5, 0)])
def test_stray_rows_neither_take_a_center_nor_drag_one(make, size, distance, first):
    rng = np.random.default_rng(0)
    centers = np.array([[20 * i, 20 * j, 0] for i in range(4) for j in range(4)])
    values, truth = naive.blobs(centers, 1250)
    strays = first * size + 37 + 1000 * np.arange(10)
    values[strays] = rng.normal(0, distance, (10, 3))
    model = fed(make(16, random_state=0), values, batches=len(values) // size)
    means = naive.means(np.delete(values, strays, axis=0), np.delete(truth, strays), centers)
    assert_allclose(model.cluster_centers_[model.predict(centers)], means, atol=0.01)


@both
def test_a_far_group_that_comes_one_row_at_a_time_gets_a_center(make):
    values = ROWS.copy()
    values[150::100] += 50_000
    model = fed(make(5, random_state=0), values, batches=20)
    assert model.cluster_centers_.max() > 50_000
    assert len(set(model.predict(CENTERS))) == 4


@both
def test_a_stream_follows_data_that_scatter_for_good(make):
    rng = np.random.default_rng(0)
    model = make(4, random_state=0).partial_fit(rng.normal(size=(2000, 30)))
    assert np.abs(fed(model, rng.normal(0, 1e4, (200, 30))).cluster_centers_).max() > 1000


@both
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_batches_with_fewer_distinct_rows_than_centers(make, metric):
    values = sparse.csr_array(np.eye(3)[np.arange(4000) % 3])
    assert fed(make(random_state=0, metric=metric), values).inertia_ == 0
    assert MiniBatchKMeans(random_state=0, metric=metric).fit(values).inertia_ == 0


def test_mini_batches_name_a_bad_row_by_its_number_in_the_whole():
    values = ROWS.copy()
    values[1500:, 1] = np.nan
    with pytest.raises(InputError, match="Row 1500, column 1"):
        MiniBatchKMeans(4, batch_size=100, random_state=0).fit(values)


@both
def test_a_heavy_far_row_is_a_group(make):
    values, weights = ROWS.copy(), np.ones(len(ROWS))
    values[1901], weights[1901] = 50_000, 25
    assert fed(make(5, random_state=0), values, weights).cluster_centers_.max() == 50_000
