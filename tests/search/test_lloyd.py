import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans as TheirKMeans

from kentron.rows import as_rows
from kentron.search import Settings, fit, starting_centers, steps
from tests import naive

NINE = np.array([[0.0], [2], [3], [4], [5], [10], [16], [18], [20]])


@given(st.integers(0, 2**32))
def test_every_step_is_that_of_plain_numpy_on_rows_full_of_ties(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 5, (rng.integers(6, 90), rng.integers(1, 4))).astype(float)
    centers, labels = rows[:5], None
    for step in steps(as_rows(rows), centers):
        if step.kind == "assign":
            labels = naive.nearest(rows, centers)
        else:
            centers = naive.means(rows, labels, centers)
        assert_array_equal(step.labels, labels)
        assert_array_equal(step.centers, centers)
        assert step.wcss == pytest.approx(naive.cost(rows, centers, labels))
    assert (step.kind, step.changed) == ("assign", 0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("options", [{"tol": 0}, {"tol": 1e-4}, {"tol": 1e-2}, {"max_iter": 3}])
@pytest.mark.parametrize("far_centers", [0, 2])
def test_the_same_start_gives_the_labels_and_iterations_of_scikit_learn(options, far_centers):
    for seed in range(5):
        rows = np.random.default_rng(seed).normal(size=(3000, 5))
        start = rows[:12].copy()
        start[:far_centers] += 100
        ours, theirs = (
            fit(as_rows(rows), Settings(12, start, **options)),
            TheirKMeans(12, init=start, **options).fit(rows),
        )
        assert_array_equal(ours.labels, theirs.labels_)
        assert_allclose(ours.centers, theirs.cluster_centers_, atol=1e-12)
        assert (ours.iterations, ours.wcss) == (theirs.n_iter_, pytest.approx(theirs.inertia_))


def test_a_stable_grouping_need_not_be_the_best():
    result = fit(as_rows(NINE), Settings(3, NINE[:3]))
    assert (result.centers.ravel().tolist(), result.wcss, result.stop_reason) == ([0, 3.5, 16], 61, "stable")


def test_the_two_policies_for_an_empty_cluster():
    start = np.array([[3.0], [17], [500]])
    kept, moved = (fit(as_rows(NINE), Settings(3, start, empty=policy)) for policy in ("keep", "relocate"))
    assert (kept.centers[2, 0], kept.sizes.tolist()) == (500, [6, 3, 0])
    assert (moved.centers[2, 0], moved.sizes.tolist()) == (10, [5, 3, 1])


def test_a_loose_tolerance_leaves_no_cluster_empty():
    start = np.array([[3.0], [300], [400], [500]])
    assert fit(as_rows(NINE), Settings(4, start, tol=1e9)).sizes.all()


def test_a_cluster_of_weightless_rows_counts_as_empty():
    weights = np.array([1.0] * 6 + [0] * 3)
    assert fit(as_rows(NINE, weights), Settings(2, np.array([[3.0], [18]]))).centers.ravel().tolist() == [2.8, 10]


def test_random_starts_are_distinct_rows_of_positive_weight():
    rows = np.repeat(NINE, [500] + [1] * 8, axis=0)
    weights = (rows[:, 0] != 20).astype(float)
    drawn = starting_centers(as_rows(rows, weights), 8, "random", np.random.default_rng(0))
    assert sorted(drawn.ravel()) == NINE[:8, 0].tolist()


def test_the_first_seed_is_drawn_by_weight():
    rows, rng = as_rows(NINE[:2], [1, 3]), np.random.default_rng(0)
    assert np.mean([starting_centers(rows, 1, "k-means++", rng)[0, 0] == 2 for _ in range(600)]) == pytest.approx(
        0.75, abs=0.06
    )


def test_several_starts_keep_the_best():
    starts = iter([NINE[:3], NINE[[1, 5, 7]], NINE[:3]])
    assert fit(as_rows(NINE), Settings(3, lambda: next(starts), starts=3, algorithm="lloyd")).wcss == pytest.approx(
        22.8
    )
