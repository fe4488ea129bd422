"""The algorithm "fast", and the default where there are many centers."""

import warnings

import dask.array
import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans as Peer

from kentron import KMeans
from kentron.rows import as_rows
from kentron.search import Settings, fit, plan
from kentron.search.many_centers import recipe
from kentron.search.many_centers.last_pass import last_pass
from tests import naive

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def always_in_levels(monkeypatch):
    """The default takes the way of many centers on small tables too."""
    monkeypatch.setattr(plan, "_MANY_CENTERS", 1)
    monkeypatch.setattr(plan, "_WORTH_LEVELS", 0)


def mixed(n_rows, n_columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, n_columns)) + rng.normal(size=(n_rows, n_columns)) / 3


def fast(k, **options):
    return KMeans(k, algorithm="fast", random_state=0, **options)


def check_promises(model, values, weights=None):
    values = np.asarray(values, float)
    assert_array_equal(model.labels_, naive.nearest(values, model.cluster_centers_))
    assert_allclose(model.inertia_, naive.cost(values, model.cluster_centers_, model.labels_, weights), rtol=1e-9)
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_, minlength=model.n_clusters))


@settings(max_examples=60)
@given(naive.hard_cases())
def test_fast_keeps_the_promises_on_hard_rows(case):
    values, k = case[0], min(map(len, case))
    with warnings.catch_warnings(action="ignore"):  # There may be fewer distinct rows than clusters.
        model = fast(k).fit(values)
    assert_array_equal(model.labels_, model.predict(values))
    assert np.count_nonzero(model.cluster_sizes_) == min(k, len(np.unique(values, axis=0)))


@pytest.mark.parametrize("form", ["f8", "f4", "f2", "Fortran", "weights", "memory map", "Dask"])
def test_fast_is_exact_and_with_effort_beats_a_full_lloyd_run(form, tmp_path):
    values = mixed(3000, 70).astype(form if len(form) == 2 else "f8", order="F" if form == "Fortran" else "C")
    weights, given = np.random.default_rng(1).integers(0, 4, 3000) * 1.0 if form == "weights" else None, values
    if form == "memory map":
        np.save(tmp_path / "rows.npy", values)
        given = np.load(tmp_path / "rows.npy", mmap_mode="r")
    elif form == "Dask":
        given = dask.array.from_array(values, chunks=(700, 70))
    model = fast(100, effort=10).fit(given, sample_weight=weights)
    model.labels_ = np.asarray(model.labels_)
    check_promises(model, values, weights)
    assert (model.stop_reason_, model.converged_) == ("fast", False)
    assert model.inertia_ < Peer(100, random_state=0).fit(values.astype(float), sample_weight=weights).inertia_


def test_fast_with_cosine_distance_and_a_stream_after_it():
    values = mixed(3000, 30) * np.random.default_rng(1).lognormal(size=(3000, 1))
    model, units = fast(60, metric="cosine").fit(values), values / np.linalg.norm(values, axis=1, keepdims=True)
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    assert_array_equal(model.labels_, naive.nearest(units, model.cluster_centers_))
    assert_allclose(model.inertia_, (1 - (units @ model.cluster_centers_.T).max(axis=1)).sum())
    assert model.inertia_ < 1.1 * KMeans(60, metric="cosine", random_state=0).fit(values).inertia_
    before = model.cluster_centers_.copy()
    assert 0 < np.abs(model.partial_fit(values[:60]).cluster_centers_ - before).max() < 0.1


def test_more_effort_more_starts_and_a_good_start_lower_the_cost():
    values = mixed(4000, 40)
    plain, harder = fast(200).fit(values), fast(200, effort=10).fit(values)
    assert harder.inertia_ < 0.98 * plain.inertia_
    assert fast(200, n_init=6).fit(values).inertia_ < plain.inertia_
    assert fast(200, init=harder.cluster_centers_).fit(values).inertia_ <= harder.inertia_
    assert fast(200, init="random").fit(values).inertia_ != plain.inertia_


@pytest.mark.parametrize("options", [{}, {"missing": "ignore"}, {"size_max": 60}])
def test_fast_makes_a_few_iterations_where_it_cannot_search(options):
    values = mixed(2000, 6)
    if "missing" in options:
        values[::7, 2] = np.nan
    values = values if options else sparse.csr_array(values)
    short, longer = (fast(40, effort=effort, tol=0, **options).fit(values) for effort in (0.3, 1))
    assert (short.n_iter_, longer.n_iter_, longer.stop_reason_) == (3, 10, "fast")
    assert longer.inertia_ < short.inertia_


@pytest.mark.parametrize("algorithm", ["fast", "auto"])
def test_any_number_of_threads_gives_the_same_bits(algorithm):
    values = mixed(20_000, 50).astype("f4")
    one, three = (KMeans(200, algorithm=algorithm, effort=0.3, random_state=0, n_threads=n).fit(values) for n in (1, 3))
    assert_array_equal(one.cluster_centers_, three.cluster_centers_)


@pytest.mark.usefixtures("always_in_levels")
@pytest.mark.parametrize(("n_columns", "spread"), [(2, 1e-3), (8, 1e-9), (60, 0.1)])
def test_the_default_finds_every_one_of_many_groups(n_columns, spread):
    values, groups = naive.blobs(np.random.default_rng(0).uniform(-10, 10, (150, n_columns)), 20, spread)
    assert naive.same_groups(KMeans(150, random_state=0).fit(values).labels_, groups)


@pytest.mark.usefixtures("always_in_levels")
@pytest.mark.parametrize("trouble", ["none", "far row", "far groups", "repeats"])
def test_the_default_beats_a_plain_start_and_stops_early(trouble):
    values = mixed(4000, 5)
    if trouble == "far row":
        values[17] = 1e30
    elif trouble == "far groups":
        values += 1e6 * (np.arange(4000) % 9)[:, np.newaxis]
    elif trouble == "repeats":
        values = values.round()
    model = KMeans(120, random_state=0).fit(values)
    check_promises(model, values)
    assert model.inertia_ < KMeans(120, algorithm="lloyd", random_state=0).fit(values).inertia_
    assert model.n_iter_ < 15


def test_a_sample_keeps_a_small_far_group(monkeypatch):
    monkeypatch.setattr(recipe, "_FEWEST_ROWS", 500)
    values = mixed(30_000, 3)
    values[[5, 77, 29_000]] += 1000
    model = fast(10, effort=0.2).fit(values)
    check_promises(model, values)
    assert np.isin(model.labels_, model.labels_[[5, 77, 29_000]]).sum() == 3


def test_a_thin_sample_of_blocks_is_followed_by_a_move_on_all_rows(monkeypatch, tmp_path):
    monkeypatch.setattr(recipe, "_MOST_CELLS_OF_BLOCKS", 1)
    np.save(tmp_path / "rows.npy", values := mixed(6000, 30))
    model = fast(50).fit(np.load(tmp_path / "rows.npy", mmap_mode="r"))
    check_promises(model, values)
    assert model.n_iter_ == 2


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_last_pass_fills_empty_clusters_exactly(metric):
    values, weights = mixed(500, 6).round(), np.random.default_rng(0).uniform(1, 2, 500)
    values = values[values.any(axis=1)]
    rows = as_rows(values, weights[: len(values)], metric=metric)
    centers = np.repeat(fit(rows, Settings(10)).centers, 3, axis=0)
    labels, cost = last_pass(rows, centers, True, lambda *stage: None)
    assert_array_equal(labels, rows.nearest(centers))
    assert_array_equal(cost.sizes, np.bincount(labels, minlength=30))
    assert cost.sizes.all()
    assert_allclose(cost.within_ss.sum(), rows.cost_at(centers))


def test_progress_reaches_the_last_row():
    stages = []
    fit(as_rows(mixed(3000, 20)), Settings(50, algorithm="fast"), lambda *stage: stages.append(stage))
    assert list(dict.fromkeys(name for name, _, _ in stages)) == ["Seeding", "Searching", "Labelling"]
    assert stages[-1] == ("Labelling", 3000, 3000)
