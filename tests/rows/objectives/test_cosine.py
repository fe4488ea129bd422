import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kentron import KMeans
from tests import naive


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize(("shape", "k"), [((500, 3), 4), ((6000, 130), 70)])
@pytest.mark.parametrize("form", ["C", "Fortran"])
def test_it_follows_a_plain_spherical_lloyd(shape, k, form):
    rng = np.random.default_rng(0)
    rows, weights = naive.FORMS[form](rng.normal(size=shape).astype(np.float32)), rng.uniform(0.5, 2, shape[0])
    model = KMeans(k, init=rows[:k] * 3.0, metric="cosine", tol=0).fit(rows, sample_weight=weights)
    directions, centers = unit(rows.astype(float)), unit((rows[:k] * 3.0).astype(float))
    for _ in range(model.n_iter_):
        labels = (directions @ centers.T).argmax(axis=1)
        centers = unit(naive.means(directions, labels, centers, weights))
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.predict(rows), labels)
    assert_allclose(model.cluster_centers_, centers, atol=1e-12)
    assert_allclose(model.transform(rows), 1 - directions @ centers.T, atol=1e-6)
    assert model.inertia_ == pytest.approx(weights @ (1 - (directions @ centers.T).max(axis=1)))
    assert model.total_ss_ == pytest.approx(weights.sum() - np.linalg.norm(weights @ directions))


def test_rows_count_by_direction_only():
    rows, truth = naive.blobs(np.eye(4) * 10, 5000)
    lengths = 10.0 ** np.random.default_rng(0).uniform(-200, 200, (len(rows), 1))
    assert naive.same_groups(KMeans(4, metric="cosine", random_state=0).fit(rows * lengths).labels_, truth)


def test_rows_that_cancel_out_keep_a_center_of_unit_length():
    model = KMeans(1, metric="cosine", random_state=0).fit([[1.0, 0], [-1, 0]])
    assert (np.linalg.norm(model.cluster_centers_), model.inertia_) == (1, 2)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[1, 2], [0, 0]], {}, "Row 1 .* is all zeros"),
        ([[1, 2], [np.nan, 0]], {}, "Row 1, column 0 .* NaN"),
        ([[1, 2], [2, 1]], {"init": [[0, 0]]}, "Center 0 .* all zeros"),
        ([[1, 2], [2, 1]], {"algorithm": "hartigan"}, "does not combine with cosine"),
        ([[1, 2], [2, 1]], {"missing": "ignore"}, "does not combine with blanks"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(1, metric="cosine", **options).fit(rows)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("tol", [0, 1e-4])
@pytest.mark.parametrize("seed", range(8))
def test_more_clusters_than_directions_end_at_once(seed, tol):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(4, 3 + 20 * seed))[np.arange(300) % 4] * (rng.uniform(1, 9, (300, 1)) if seed % 2 else 1)
    model = KMeans(9, metric="cosine", tol=tol, random_state=0).fit(rows, sample_weight=rng.uniform(1, 2, 300))
    assert model.n_iter_ <= 3
    assert model.inertia_ < 1e-20


def test_assigned_centers_count_by_their_direction():
    rng = np.random.default_rng(0)
    rows, centers = rng.normal(size=(50, 3)), rng.normal(size=(4, 3)) * [[1], [30], [0.01], [5]]
    model = KMeans(4, metric="cosine").fit(rows)
    model.cluster_centers_ = centers
    costs = cdist(rows, centers, "cosine")
    assert model.predict(rows).tolist() == costs.argmin(axis=1).tolist()
    assert model.transform(rows) == pytest.approx(costs)
    assert model.score(rows) == pytest.approx(-costs.min(axis=1).sum())
