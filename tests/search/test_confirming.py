"""The default fit is never clearly worse than one plain start. scikit-learn makes that start, and NumPy the costs."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster

from kentron.rows import as_rows
from kentron.search import Settings, fit, plan
from tests import naive

pytestmark = pytest.mark.filterwarnings("ignore:Number of distinct clusters")


def awkward_rows(rng, n, d, k):
    """Simulated groups, with each trouble added by chance."""
    rows = rng.normal(0, 5, (k, d))[rng.integers(k, size=n)] + rng.normal(size=(n, d)) * 10.0 ** rng.integers(-8, 1)
    tails, scales, idle, duplicates, far_groups, wild = rng.random(6) < 0.35
    if tails:
        rows = rng.standard_t(1, (n, d)) ** rng.choice([1, 3, 5])
    if scales:
        rows *= 10.0 ** rng.integers(-8, 8, d)
    if idle:
        rows[rng.random(n) < rng.choice([0.6, 0.8, 0.99])] *= 10.0 ** rng.integers(-30, -10)
    if duplicates:
        rows = rows[rng.integers(min(n, 3 * k), size=n)]
    if far_groups:
        rows += (rng.normal(size=(3, d)) * 10.0 ** rng.integers(3, 12, (3, 1)))[rng.integers(3, size=n)]
    if wild:
        rows[rng.integers(n, size=k // 2)] = rng.normal(size=(k // 2, d)) * 10.0 ** rng.integers(3, 30, (k // 2, 1))
    return rows


def assert_no_dearer(result, rows, k, weights=None):
    theirs = cluster.KMeans(k, random_state=0).fit(rows, sample_weight=weights)
    their_cost = naive.cost(rows, theirs.cluster_centers_, theirs.labels_, weights)
    assert naive.cost(rows, result.centers, result.labels, weights) <= 1.05 * their_cost


@pytest.mark.parametrize("seed", range(80))
def test_mixed_scales_tails_idle_rows_and_duplicates(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.choice([100, 2000, 12_000]), rng.choice([2, 3, 10]), int(rng.choice([4, 11, 40]))
    rows, weights = awkward_rows(rng, n, d, k), rng.lognormal(0, 8, n) if seed % 5 == 0 else None
    assert_no_dearer(fit(as_rows(rows, weights), Settings(k)), rows, k, weights)


@pytest.mark.parametrize("seed", range(4))
def test_sparse_rows_with_more_far_ones_than_the_sketch_has_axes(seed):
    rng = np.random.default_rng(seed)
    rows = rng.standard_t(1, (1100, 2000)) ** 3 * (rng.random((1100, 2000)) < 0.005)
    weights = rng.lognormal(0, 8, 1100)
    assert_no_dearer(fit(as_rows(sparse.csr_array(rows), weights), Settings(160)), rows, 160, weights)


@pytest.mark.parametrize("form", ["array", "sparse", "map"])
def test_a_search_that_claims_too_much_is_found_out(form, monkeypatch, tmp_path):
    rows, truth = naive.blobs([[0, 0], [0, 100], [10_000, 0], [10_000, 100]], 50)
    np.save(tmp_path / "rows.npy", rows)
    forms = {"array": rows, "sparse": sparse.csr_array(rows), "map": np.load(tmp_path / "rows.npy", mmap_mode="r")}
    stuck = np.array([[0, 50], [10_000, 0], [9999, 100], [10_001, 100.0]])
    monkeypatch.setattr(plan, "swap_search", lambda *_: (stuck, naive.cost_of_labels(rows, truth)))
    assert naive.same_groups(fit(as_rows(forms[form]), Settings(4)).labels, truth)


@pytest.mark.parametrize(("n", "k"), [(150, 3), (3000, 50), (50_000, 20), (50_000, 500)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_ordinary_rows_need_no_second_start(n, k, metric):
    rng = np.random.default_rng(0)
    rows = as_rows(rng.normal(size=(n, 3)), rng.uniform(1, 9, n), metric=metric)
    ceiling = plan.proposals(plan.Search(rows, Settings(k), 1.0, lambda *_: None)).ceiling
    assert ceiling / 3 < fit(rows, Settings(k)).wcss <= ceiling


@pytest.mark.parametrize("lightest", [1e-10, 1e-35, 1e-45])
def test_one_column_with_weights_beyond_the_reach_of_its_sums(lightest):
    rows, weights = np.array([[0.1], [1.3], [2.2], [8.9], [9.7], [1e29]]), np.array([0.7, 1.1, 0.3, 1.9, 0.6, lightest])
    assert fit(as_rows(rows, weights), Settings(3)).wcss == pytest.approx(naive.best_cost(rows, 3, weights))


def test_directions_that_plain_k_means_would_group_otherwise():
    """Most rows lie near an axis. Plain k-means leaves the rest in one loose cluster, and cosine distance does not."""
    rows = as_rows(np.random.default_rng(0).standard_t(1, (2000, 40)) ** 3, metric="cosine")
    plain = np.mean([fit(rows, Settings(11, algorithm="lloyd", seed=seed)).wcss for seed in range(5)])
    assert fit(rows, Settings(11)).wcss < 1.02 * plain
