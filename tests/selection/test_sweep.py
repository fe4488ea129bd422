"""The curve and the scores, against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn import metrics

from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.selection import SAMPLE_ROWS, choose
from tests.selection.blobs import TRIANGLE, blobs, choose_in, squared_distances

small_tables = arrays(float, st.tuples(st.integers(2, 14), st.integers(1, 3)), elements=st.integers(-4, 4).map(float))


def assert_curve_is_true(values, choice):
    costs = [squared_distances(values, centers).min(axis=1).sum() for centers in choice.centers]
    assert_allclose(choice.wcss, costs, rtol=1e-9, atol=1e-9)
    assert [len(centers) for centers in choice.centers] == list(choice.ks) == list(range(1, len(costs) + 1))
    assert (np.diff(choice.wcss) <= 0).all()


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(small_tables.filter(lambda values: np.ptp(values, axis=0).any()))
def test_any_small_table_gets_a_true_curve_and_a_usable_k(values):
    choice = choose_in(values)
    assert_curve_is_true(values, choice)
    assert 2 <= choice.k <= len(np.unique(values, axis=0))


def test_a_large_table_is_costed_on_all_rows_and_keeps_its_rare_far_group():
    values = np.vstack([blobs(TRIANGLE, SAMPLE_ROWS), blobs([[5000, 0]], 2)])
    choice = choose_in(values, k_max=5)
    assert_curve_is_true(values, choice)
    assert (choice.k, choice.clear, choice.sampled) == (4, True, True)
    assert choice.wcss[3] == pytest.approx(2 * len(values), rel=0.03)


def test_blanks_are_costed_on_the_known_cells():
    values = blobs(TRIANGLE)
    values[::5, 0] = np.nan
    assert_curve_is_true(values, choose_in(values, missing="ignore"))


def test_the_scores_are_those_of_their_definitions():
    values = np.vstack([blobs(TRIANGLE, 70), [[60, 60]]])
    choice = choose_in(values, k_max=17)
    for k in choice.ks[1:]:
        centers = choice.centers[k - 1]
        labels = squared_distances(values, centers).argmin(axis=1)
        for name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
            expected = getattr(metrics, f"{name}_score")(values, labels)
            assert choice.scores[name][k - 1] == pytest.approx(expected, rel=1e-6)
        residuals = values - centers[labels]
        fit = norm.logpdf(residuals, scale=residuals.std()).sum() + np.log(np.bincount(labels) / 211)[labels].sum()
        assert choice.scores["bic"][k - 1] == pytest.approx(-2 * fit + 3 * k * np.log(211))


def test_the_gap_peaks_at_the_true_k_and_is_near_zero_for_uniform_rows():
    assert np.argmax(choose_in(blobs(TRIANGLE), k_max=5, gap=True).scores["gap"]) == 2
    uniform = np.random.default_rng(0).random((400, 1))
    assert_allclose(choose_in(uniform, k_max=5, gap=True).scores["gap"], 0, atol=0.15)


def test_one_seed_gives_one_result():
    values = np.random.default_rng(0).integers(5, size=(200, 3)).astype(float)
    assert choose_in(values, seed=3) == choose_in(values, seed=3)


def test_progress_stays_within_its_total():
    calls = []
    choose_in(blobs(TRIANGLE), k_max=4, progress=lambda *call: calls.append(call))
    assert all(done <= most for _, done, most in calls)
    assert calls[-1][1:] == (4, 4)


def test_equal_rows_are_refused():
    with pytest.raises(InputError, match="the same"):
        choose_in(np.ones((9, 2)))


@pytest.mark.parametrize("n_rows", [300, SAMPLE_ROWS + 2000])
def test_under_cosine_the_curve_is_that_of_directions(n_rows):
    rng = np.random.default_rng(0)
    values = (np.eye(3)[np.arange(n_rows) % 3] + rng.normal(0, 0.05, (n_rows, 3))) * rng.lognormal(0, 2, (n_rows, 1))
    choice = choose(as_rows(values, metric="cosine"), 5)
    directions = values / np.linalg.norm(values, axis=1, keepdims=True)
    assert choice.k == 3
    assert_allclose(np.linalg.norm(choice.centers[2], axis=1), 1)
    assert_allclose(choice.wcss, [(1 - (directions @ centers.T).max(axis=1)).sum() for centers in choice.centers])


@pytest.mark.parametrize("size", [100, SAMPLE_ROWS // 2])
def test_weights_enter_the_curve_and_their_unit_leaves_the_scores_alone(size):
    values = blobs(TRIANGLE, size)
    weights = np.random.default_rng(0).uniform(1, 3, len(values))
    choice, scaled = (choose(as_rows(values, weights * unit), 4) for unit in (1, 2.0**-20))
    costs = [weights @ ((values[:, None] - centers) ** 2).sum(axis=2).min(axis=1) for centers in choice.centers]
    assert choice.k == 3
    assert_allclose(choice.wcss, costs)
    for name, scores in choice.scores.items():
        assert_allclose(scaled.scores[name], scores)
