import itertools
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall
from sklearn.exceptions import ConvergenceWarning

from kentron import KMeans
from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.rows.objectives import size_assignment as balancing


def costs_of(rows, centers, weights=None):
    table = np.nansum((rows[:, np.newaxis] - centers) ** 2, axis=2)
    return table if weights is None else table * weights[:, np.newaxis]


def brute_force(costs, least, most):
    n, k = costs.shape
    labels = np.array(list(itertools.product(range(k), repeat=n)))
    sizes = (labels[:, :, np.newaxis] == np.arange(k)).sum(axis=1)
    return costs[np.arange(n), labels[((sizes >= least) & (sizes <= most)).all(axis=1)]].sum(axis=1).min()


def assert_optimal(costs, labels, least, most, slack=1e-9):
    """Within limits, and no ring or chain of moves gains `slack` a move. SciPy raises on a negative cycle."""
    k = costs.shape[1]
    sizes = np.bincount(labels, minlength=k)
    assert least <= sizes.min() <= sizes.max() <= most
    moves = np.full((k + 1, k + 1), np.inf)
    np.minimum.at(moves[:k, :k], labels, costs - costs[np.arange(len(labels)), labels, np.newaxis])
    moves[:k, k], moves[k, :k] = np.where(sizes < most, 0, np.inf), np.where(sizes > least, 0, np.inf)
    floyd_warshall(csgraph_from_dense(moves + slack, null_value=np.inf))


def assignments(rows, all_centers, least, most, weights=None):
    """One partition's labels for each set of centers in turn, so that all but the first start from old prices."""
    partition = as_rows(rows, weights, size_min=least, size_max=most).partition(len(all_centers[0]), 1)
    for centers in all_centers:
        partition.assign(centers)
        yield centers, partition.labels().copy()


@st.composite
def small_cases(draw):
    k = draw(st.integers(1, 4))
    n = draw(st.integers(k, 7))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    points = rng.integers(0, 3, (n + 3 * k, 2)) * 1.0 if draw(st.booleans()) else rng.normal(size=(n + 3 * k, 2))
    points[rng.integers(len(points), size=2)] *= draw(st.sampled_from([1, 1, 1e4, 1e9, 1e40]))
    points *= draw(st.sampled_from([1, 1e-80, 1e80]))
    weights = draw(st.sampled_from([None, rng.integers(0, 3, n) + np.eye(n)[0], 10 ** rng.uniform(-8, 8, n)]))
    limits = draw(st.integers(0, n // k)), draw(st.integers(-(-n // k), n))
    return points[:n], points[n:].reshape(3, k, 2), *limits, weights


@pytest.mark.parametrize("by_paths", [False, True])
@settings(max_examples=200, deadline=None, derandomize=True)
@given(small_cases())
def test_each_assignment_costs_what_brute_force_finds(by_paths, case):
    rows, _, least, most, weights = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kentron.rows.objectives.sizes.suits_paths", lambda *shape: by_paths)
        found = list(assignments(*case))
    for centers, labels in found:
        costs, sizes = costs_of(rows, centers, weights), np.bincount(labels, minlength=len(centers))
        assert least <= sizes.min() <= sizes.max() <= most
        assert_allclose(costs[np.arange(len(rows)), labels].sum(), brute_force(costs, least, most), rtol=1e-9)


def table_of(kind, rng, n=6000):
    rows, weights = rng.normal(size=(n, 3)), None
    if kind == "uneven groups":
        rows += 40 * rng.normal(size=(4, 3))[rng.choice(4, n, p=[0.7, 0.2, 0.09, 0.01])]
    elif kind == "repeats":
        rows = rows.round()
    elif kind == "weights":
        weights = rng.exponential(size=n) * (rng.random(n) < 0.7)
    elif kind == "blanks":
        rows[:, 1:][rng.random((n, 2)) < 0.2] = np.nan
    return rows, weights


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["noise", "uneven groups", "repeats", "weights", "blanks"])
@pytest.mark.parametrize(("least", "most"), [(500, 500), (450, None), (None, 530), (300, 700)])
@pytest.mark.parametrize("max_iter", [1, 300])
def test_the_final_labels_are_optimal_whatever_stops_the_loop(kind, least, most, max_iter):
    rows, weights = table_of(kind, np.random.default_rng(0))
    model = KMeans(12, size_min=least, size_max=most, n_init=1, max_iter=max_iter, missing="ignore", random_state=0)
    model.fit(rows, sample_weight=weights)
    costs = costs_of(rows, model.cluster_centers_, weights)
    assert_optimal(costs, model.labels_, least or 0, most or len(rows), slack=1e-7)
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_, minlength=12))
    assert model.inertia_ == pytest.approx(costs[np.arange(len(rows)), model.labels_].sum())


@pytest.mark.parametrize("far", [1e4, 1e8, 1e12])
def test_an_outlier_does_not_blur_the_other_clusters(far):
    rng = np.random.default_rng(1)
    rows = np.vstack([rng.normal(size=(2999, 2)), [[far, 0]]])
    centers = np.vstack([rng.normal(size=(5, 2)), [[far, 0]]])
    ((_, labels),) = assignments(rows, [centers], 500, 500)
    near = labels < 5
    assert labels[-1] == 5
    assert_optimal(costs_of(rows[near], centers[:5]), labels[near], 500, 500)


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**-40, 2.0**40, 2.0**600])
def test_the_unit_changes_no_label(unit):
    rows = np.random.default_rng(2).normal(size=(600, 2))
    labels = [KMeans(6, size_min=100, init=each[:6]).fit(each).labels_ for each in (rows, rows * unit)]
    assert_array_equal(*labels)


@pytest.mark.parametrize("rows", [np.ones((90, 2)), np.indices((9, 10)).reshape(2, -1).T, np.arange(90)[:, None] % 4])
def test_ties_do_not_keep_the_loop_going(rows):
    model = KMeans(9, size_max=10, tol=0, random_state=0).fit(rows)
    assert (model.stop_reason_, model.cluster_sizes_.tolist()) == ("stable", [10] * 9)
    assert_allclose(model.cluster_centers_, [rows[model.labels_ == cluster].mean(axis=0) for cluster in range(9)])


def test_limits_that_do_not_bind_give_plain_lloyd():
    rows = np.random.default_rng(3).normal(size=(2000, 4))
    plain, limited = (KMeans(5, init=rows[:5], size_max=most).fit(rows) for most in (None, 10**30))
    assert_array_equal(limited.labels_, plain.labels_)
    assert_array_equal(limited.cluster_centers_, plain.cluster_centers_)


def test_an_empty_cluster_is_refilled_under_a_maximum():
    rows = np.random.default_rng(4).normal(size=(100, 2))
    model = KMeans(3, init=[[0, 0], [1, 0], [99, 99]], size_max=60).fit(rows)
    assert 0 < model.cluster_sizes_.min() <= model.cluster_sizes_.max() <= 60


def test_cosine_with_limits_is_optimal_on_directions():
    rng = np.random.default_rng(5)
    rows = (rng.normal(size=(900, 5)) + 1) * rng.uniform(0.01, 100, (900, 1))
    model = KMeans(6, metric="cosine", size_min=150, n_init=2, random_state=0).fit(rows)
    costs = 1 - rows / np.linalg.norm(rows, axis=1, keepdims=True) @ model.cluster_centers_.T
    assert_optimal(costs, model.labels_, 150, 150)
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    assert model.inertia_ == pytest.approx(costs[np.arange(900), model.labels_].sum())


def test_predict_takes_the_nearest_center_without_limits():
    rows = np.array([[0.0], [1], [2], [3], [4], [20]])
    model = KMeans(2, size_min=3, random_state=0).fit(rows)
    assert sorted(model.cluster_centers_.ravel()) == [1, 9]
    assert sorted(np.bincount(model.predict(rows))) == [1, 5]


def test_threads_change_no_bit_and_few_rows_enter_the_flow(monkeypatch):
    rows, solve, arc_counts = np.random.default_rng(6).normal(size=(40_000, 8)), balancing.cheapest_flow, []
    monkeypatch.setattr(balancing, "cheapest_flow", lambda *net: arc_counts.append(len(net[0].tails)) or solve(*net))
    with pytest.warns(ConvergenceWarning):
        one, three = (KMeans(20, init=rows[:20], size_max=2000, max_iter=10, n_threads=n).fit(rows) for n in (1, 3))
    assert_array_equal(one.labels_, three.labels_)
    assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    assert np.median(arc_counts) < len(rows) / 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size_min": 4}, "3 x 4 = 12 rows, but there are only 10. Lower it to 3 or less, or k to 2 or less."),
        ({"size_min": 11}, r"3 x 11 = 33 rows, but there are only 10. Lower it to 3 or less\."),
        ({"size_max": 3}, "3 x 3 = 9 rows, but there are 10. Raise it to 4 or more, or k to 4 or more."),
        ({"size_min": 5, "size_max": 4}, "minimum size, 5, is above the maximum, 4"),
        ({"size_min": 2, "algorithm": "hartigan"}, "does not combine with size limits"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        KMeans(3, **options).fit(np.arange(20.0).reshape(10, 2))


@pytest.mark.parametrize("size", [-1, 2.5])
def test_a_size_is_a_count_of_rows(size):
    with pytest.raises(InputError, match="minimum size must be a whole number"):
        as_rows(np.eye(3), size_min=size)


def test_a_missing_solver_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.graph.python.min_cost_flow", None)
    with pytest.raises(InputError, match="pip install ortools"):
        KMeans(2, size_min=1).fit(np.eye(3))
