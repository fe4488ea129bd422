import numpy as np
import pytest

from kentron.rows import as_rows
from kentron.search import Settings, fit
from tests import naive


def with_blanks(rows, share=0.15):
    return np.where(np.random.default_rng(0).random(rows.shape) < share, np.nan, rows)


def cost_from(rows, centers):
    return np.min([np.nansum((rows - center) ** 2, axis=1) for center in centers], axis=0).sum()


@pytest.mark.parametrize(("k", "each", "n_columns"), [(40, 30, 8), (10, 2000, 12), (12, 20, 70), (150, 120, 24)])
def test_no_group_is_missed(k, each, n_columns):
    centers = np.random.default_rng(1).uniform(-10, 10, (k, n_columns))
    rows = with_blanks(naive.blobs(centers, each)[0])
    costs = [fit(as_rows(rows, missing="ignore"), Settings(k, seed=seed)).wcss for seed in range(3)]
    assert max(costs) <= cost_from(rows, centers)


def test_a_column_that_a_whole_group_lacks():
    centers = np.array([[0.0, 0, 0], [9, 0, 50], [0, 9, -50], [9, 9, 0]])
    rows, truth = naive.blobs(centers, 100, spread=0.5)
    rows[truth == 1, 2] = np.nan
    rows = np.column_stack([rows, np.full(len(rows), np.nan)])
    result = fit(as_rows(rows, missing="ignore"), Settings(4))
    assert naive.same_groups(result.labels, truth)
    assert np.isfinite(result.centers).all()


def test_groups_within_groups_too_far_apart_for_float32():
    centers = np.array([[far + near] * 6 for far in (0, 1e9, 3e11) for near in (0, 15, 30)])
    rows = with_blanks(naive.blobs(centers, 40)[0])
    for seed in range(3):
        assert fit(as_rows(rows, missing="ignore"), Settings(9, seed=seed)).wcss <= cost_from(rows, centers)


def test_threads_change_no_bit():
    rows = with_blanks(np.random.default_rng(2).normal(size=(6000, 20)))
    one, three = (fit(as_rows(rows, missing="ignore", threads=threads), Settings(12)) for threads in (1, 3))
    assert (one.centers == three.centers).all()
