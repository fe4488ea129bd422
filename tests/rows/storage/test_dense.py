import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.search import Settings, fit
from tests import naive


@pytest.mark.parametrize("n_columns", [3, 20])
@pytest.mark.parametrize("weighted", [False, True])
def test_rows_with_blanks_are_clustered_on_the_columns_that_they_have(n_columns, weighted):
    rng = np.random.default_rng(0)
    rows = naive.blobs(rng.normal(size=(5, n_columns)) * 3, 600)[0]
    rows[rng.random(rows.shape) < 0.2] = np.nan
    weights = rng.uniform(0.5, 2, len(rows)) if weighted else np.ones(len(rows))
    result = fit(as_rows(rows, weights if weighted else None, missing="ignore"), Settings(5, tol=0))
    table = np.nansum((rows[:, None] - result.centers) ** 2, axis=2)
    assert_array_equal(result.labels, table.argmin(axis=1))
    assert result.wcss == pytest.approx(table.min(axis=1) @ weights)
    masked = np.ma.masked_invalid(rows)
    for cluster, center in enumerate(result.centers):
        own = result.labels == cluster
        assert_allclose(center, np.ma.average(masked[own], 0, weights[own]))
    assert result.total_ss == pytest.approx(
        ((masked - np.ma.average(masked, 0, weights)) ** 2).sum(1).filled(0) @ weights
    )
    assert_allclose(as_rows(rows, missing="ignore").squared_distances(result.centers), table)


def test_an_empty_cluster_can_take_a_row_with_blanks():
    rows = np.array([[0, 0], [1, 1], [0, 1], [9, np.nan]])
    result = fit(as_rows(rows, missing="ignore"), Settings(2, np.array([[0.0, 0], [100, 100]])))
    assert result.labels.tolist() == [0, 0, 0, 1]
    assert np.isfinite(result.centers).all()


def test_infinity_is_no_blank():
    with pytest.raises(InputError, match=r"Row 1, column 0 .* is inf"):
        fit(as_rows([[np.nan, 1], [np.inf, 2]], missing="ignore"), Settings(1))


def test_a_sample_estimates_the_cost_of_all_rows():
    rng = np.random.default_rng(0)
    values, weights = rng.standard_t(3, (300_000, 2)), rng.uniform(0, 2, 300_000)
    rows, centers = as_rows(values, weights), values[:5]
    sample = rows.sample(4000, centers[:2], lambda labels, distances: distances + 5, rng)
    assert len(sample.values) == 4000
    assert sample.weights.sum() == pytest.approx(weights.sum(), rel=0.04)
    assert as_rows(sample.values, sample.weights).cost_at(centers) == pytest.approx(rows.cost_at(centers), rel=0.04)


def test_a_sample_is_the_same_on_any_number_of_threads():
    values = np.random.default_rng(0).normal(size=(200_000, 2))
    one, three = (
        as_rows(values, threads=threads).sample(500, values[:4], lambda _, gaps: gaps + 1, np.random.default_rng(1))
        for threads in (1, 3)
    )
    assert_array_equal(one.values, three.values)
    assert one.weights.sum() == pytest.approx(len(values), rel=0.15)
