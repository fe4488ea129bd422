import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kentron import KMeans, MiniBatchKMeans
from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.search import steps
from tests import naive

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def documents(n_rows, n_columns, topics=6, words=12, seed=0):
    """Simulated rows of unit length, with half of each one's words from its topic."""
    rng = np.random.default_rng(seed)
    truth, vocabularies = rng.integers(topics, size=n_rows), rng.integers(n_columns, size=(topics, 2 * words))
    topical = vocabularies[truth[:, np.newaxis], rng.integers(2 * words, size=(n_rows, words))]
    columns = np.hstack([topical, rng.integers(n_columns, size=(n_rows, words))]).ravel()
    rows = np.repeat(np.arange(n_rows), 2 * words)
    table = sparse.csr_array((1 + rng.random(len(rows)), (rows, columns)), shape=(n_rows, n_columns))
    return sparse.csr_array(table / np.sqrt(table.power(2).sum(axis=1))[:, np.newaxis]), truth


def with_timestamps(table):
    times = 1.7e9 + np.random.default_rng(0).random((table.shape[0], 1)) * 0.1
    return sparse.hstack([table, sparse.csr_array(times)], format="csr")


@st.composite
def hard_cases(draw):
    """Rows and centers with ties, near ties, repeats, offsets, outliers and extreme units."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, k, d = rng.integers(1, 60), rng.integers(1, 45), rng.choice([rng.integers(1, 40), rng.integers(40, 900)])
    values = [rng.normal(size=(n + k, d)), rng.integers(1, 3, (n + k, d)) * 0.1, np.ones((n + k, d))][rng.integers(3)]
    values *= rng.random(values.shape) < rng.choice([0.003, 0.03, 0.4])
    if rng.random() < 0.3:  # Dense centers, a few roundings apart.
        values[n:] = rng.normal(size=d) * (1 + rng.integers(-2, 3, (k, d)) * rng.choice([2e-16, 1e-12, 1e-7]))
    if rng.random() < 0.5:
        values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    values[:, rng.integers(d)] += rng.choice([0, 0, 1e3, 1.7e9]) * (rng.random(n + k) < rng.choice([0.9, 1]))
    values[rng.integers(n + k)] *= rng.choice([1, 1e6, 1e30])
    values[n + rng.integers(k)] = values[rng.integers(n + k)]
    values *= rng.choice([1, 1, 1, 1e-200, 1e-120, 1e-25, 1e25, 1e100, 1e200])
    return values[:n], values[n:]


@given(hard_cases())
@settings(max_examples=300, deadline=None)
def test_labels_and_distances_are_those_of_the_dense_copy(case):
    values, centers = case
    ours, dense = as_rows(sparse.csr_array(values)), as_rows(values)
    labels = ours.nearest(centers)
    assert_array_equal(labels, dense.nearest(centers))
    assert_allclose(ours.distances(centers), dense.distances(centers), rtol=1e-11)
    assert_allclose(ours.distances_to_own(centers, labels), dense.distances_to_own(centers, labels), rtol=1e-11)


@given(hard_cases(), st.booleans())
@settings(max_examples=100, deadline=None)
def test_every_step_has_the_nearest_labels(case, weighted):
    values, centers = case
    weights = np.arange(1, len(values) + 1) % 4 * 0.3 if weighted else None
    for step, _ in zip(steps(as_rows(sparse.csr_array(values), weights), centers), range(12), strict=False):
        if step.kind == "assign" and 1e-100 < np.abs(values).max() < 1e100:
            assert_array_equal(step.labels, as_rows(values).nearest(step.centers))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    "prepare", [lambda table: table, with_timestamps, lambda table: table * 1e-170], ids=["plain", "offset", "tiny"]
)
def test_a_fit_from_given_centers_is_that_of_the_dense_copy(metric, prepare):
    table = prepare(documents(400, 1003)[0])
    values, weights = table.toarray(), np.arange(400) % 3 * 0.7
    start = values[[0, 1, 2, 2, 2, 3, 4, 5]]  # The repeats start empty.
    ours, dense = (KMeans(8, init=start, metric=metric).fit(each, sample_weight=weights) for each in (table, values))
    assert_array_equal(ours.labels_, dense.labels_)
    assert_array_equal(ours.labels_, ours.predict(table))
    assert_array_equal(ours.cluster_sizes_, dense.cluster_sizes_)
    assert_allclose(ours.cluster_centers_, dense.cluster_centers_, rtol=1e-14, atol=1e-30 * values.max())
    assert_allclose([ours.inertia_, ours.total_ss_], [dense.inertia_, dense.total_ss_], rtol=1e-9)
    assert ours.score(table, sample_weight=weights) == pytest.approx(-ours.inertia_, rel=1e-12)
    assert_allclose(ours.transform(table), dense.transform(values), rtol=1e-9)


def test_means_and_cost_by_plain_arithmetic():
    table = with_timestamps(documents(300, 500)[0])
    model, values = KMeans(5, init=table[:5], tol=0).fit(table), table.toarray()
    assert_allclose(model.cluster_centers_, naive.means(values, model.labels_, values[:5]), rtol=1e-13, atol=1e-30)
    assert model.inertia_ == pytest.approx(naive.cost(values, model.cluster_centers_, model.labels_), rel=1e-12)


def test_a_huge_row_leaves_no_trace_in_a_cluster_that_it_passes_through():
    table = sparse.csr_array([[0.1, 0], [0.3, 0], [1e40, 0], [3e25, 0], [1.1e40, 0]])
    *_, last = steps(as_rows(table), np.array([[0, 0], [2.1e40, 0], [6.1e25, 0]]))
    assert_allclose(last.centers, naive.means(table.toarray(), last.labels, last.centers), rtol=1e-15)


COUNTS = np.random.default_rng(0).poisson(0.3, (40, 12)) * (np.arange(40) % 7 > 0)[:, np.newaxis]


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, np.longdouble])
def test_every_format_and_type(form, kind, dtype):
    values = COUNTS.astype(dtype)
    rows = as_rows(getattr(sparse, f"{form}_{kind}")(values))
    assert_array_equal(rows.nearest(COUNTS[:9] * 1.0), naive.nearest(values, COUNTS[:9]))


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_unsorted_repeated_and_zero_cells_in_read_only_arrays(index_type):
    table = sparse.csr_array((3, 4))
    assert table.has_canonical_format  # SciPy remembers this, and it is about to be untrue.
    arrays = (
        np.array([1.0, 0, 2, 4, 5, -5]),
        np.array([3, 1, 3, 0, 2, 2], index_type),
        np.array([0, 4, 4, 6], index_type),
    )
    for array in arrays:
        array.flags.writeable = False
    table.data, table.indices, table.indptr = arrays
    assert_array_equal(KMeans(2, random_state=0).fit(table).transform(table).max(axis=1), [5, 5, 5])
    assert all(now is before for now, before in zip((table.data, table.indices, table.indptr), arrays, strict=True))


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("indices", [0, 1, 3]),
        ("indices", [0, -1, 2]),
        ("indices", [0, 1, 2**32]),
        ("indices", [0, 1]),
        ("indices", [0, 1, 1.5]),
        ("indptr", [0, 2, 1, 3]),
        ("indptr", [0, 900, 0, 0]),
        ("indptr", [0, 1, 2, 900]),
        ("indptr", [0, 3]),
    ],
)
def test_malformed_indices_are_refused(form, name, array):
    table = sparse.eye_array(3, format=form)
    setattr(table, name, np.array(array))
    with pytest.raises(InputError, match="malformed"):
        as_rows(table)


def test_coordinates_outside_the_shape_are_refused():
    table = sparse.eye_array(3, format="coo")
    table.coords[0][1] = 10**6
    with pytest.raises(InputError, match="malformed"):
        as_rows(table)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_an_unusable_value_is_refused_by_its_place(value, word):
    values = COUNTS * 1.0
    values[8, 0] = value
    with pytest.raises(InputError, match=f"Row 8, column 0 .* is {word}"):
        KMeans(2).fit(sparse.csc_array(values))


def test_a_row_of_zeros_has_no_direction():
    with pytest.raises(InputError, match=r"Row 1 .* all zeros"):
        KMeans(1, metric="cosine").fit(sparse.csr_array([[1e-200, 0], [0, 0]]))


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("shape", [(5, 3), (50, 100_000)])
def test_a_matrix_of_zeros(shape):
    model = KMeans(2, random_state=0).fit(sparse.csr_array(shape))
    assert model.inertia_ == 0
    assert not model.labels_.any()


def test_a_small_matrix_gets_the_default_fit_of_its_dense_copy():
    ours, dense = (KMeans(5, random_state=0).fit(each) for each in (sparse.csr_array(COUNTS), COUNTS))
    assert_array_equal(ours.labels_, dense.labels_)


def test_a_long_narrow_matrix_is_searched_on_a_sample_of_its_own_columns():
    values, truth = naive.blobs(9 * np.eye(5), [5000, 5000, 5000, 5000, 10], spread=0.3)
    assert naive.same_groups(KMeans(5, random_state=0).fit_predict(sparse.csr_array(values * (values > 0.5))), truth)


@pytest.mark.parametrize(
    ("prepare", "metric"),
    [
        (lambda table: table, "euclidean"),
        (lambda table: table * np.geomspace(1e-200, 1e200, 1500)[:, np.newaxis], "cosine"),
        (with_timestamps, "euclidean"),
        (lambda table: table * 1e200, "euclidean"),
    ],
)
def test_the_default_fit_finds_the_topics(prepare, metric):
    table, truth = documents(1500, 20_000, topics=12)
    assert naive.same_groups(KMeans(12, metric=metric, random_state=0).fit_predict(prepare(table)), truth)


def test_far_rows_get_their_own_cluster_beside_the_topics():
    table, truth = documents(20_000, 5000)
    far = sparse.csr_array(([1e5, 1e5], ([0, 1], [7, 7])), shape=(2, 5000))
    assert naive.same_groups(KMeans(7, random_state=0).fit_predict(sparse.vstack([table, far])), [*truth, 6, 6])


@pytest.mark.parametrize("prepare", [lambda table: table, with_timestamps])
@pytest.mark.parametrize("k", [5, 50])
def test_no_single_move_improves_on_hartigans_result(prepare, k):
    table, weights = prepare(documents(300, 8000, topics=40)[0]), 1 + np.arange(300) % 3
    model = KMeans(k, algorithm="hartigan", random_state=0).fit(table, sample_weight=weights)
    distances, own = naive.squared_distances(table.toarray(), model.cluster_centers_), (np.arange(300), model.labels_)
    masses = np.bincount(model.labels_, weights)
    saving = (
        distances[own]
        * masses[model.labels_]
        / np.where(masses[model.labels_] > weights, masses[model.labels_] - weights, np.inf)
    )
    prices = distances * masses / (masses + weights[:, np.newaxis])
    prices[own] = np.inf
    assert (prices.min(axis=1) > saving - 1e-6).all()


@pytest.mark.parametrize("options", [{}, {"algorithm": "lloyd"}, {"init": "random", "n_init": 2}, {"metric": "cosine"}])
def test_threads_change_no_bit(options):
    table = documents(3000, 10_000, topics=30)[0]
    one, many = (KMeans(9, random_state=1, n_threads=threads, **options).fit(table) for threads in (1, 5))
    assert_array_equal(one.cluster_centers_, many.cluster_centers_)
    assert one.inertia_ == many.inertia_


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_stream_makes_room_for_a_topic_that_comes_late(metric):
    rng = np.random.default_rng(0)
    topics, truth = documents(3, 30_000, topics=3)[0], np.repeat([0, 1, 0, 1, 2, 2], 150)
    table = topics[truth] + 0.05 * documents(900, 30_000, topics=500, seed=1)[0]
    model = MiniBatchKMeans(3, metric=metric, random_state=0)
    for first in range(0, 900, 300):
        model.partial_fit(table[first + rng.permutation(300)])
    assert naive.same_groups(model.predict(table), truth)


def test_a_million_columns_take_memory_for_the_centers_only():
    table, truth = documents(10_000, 1_000_000, topics=3)
    KMeans(3, random_state=0).fit(table[:100])  # Compiling takes memory too.
    tracemalloc.start()
    labels = KMeans(3, random_state=0).fit_predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert naive.same_groups(labels, truth)
    assert peak < 400e6
