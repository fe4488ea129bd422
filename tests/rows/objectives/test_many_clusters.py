"""Small groups, judged by SciPy's solver of the assignment problem."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import linear_sum_assignment

from kentron.rows import as_rows
from kentron.rows.objectives.many_clusters import assignment
from kentron.search import Settings, fit

N_ROWS, K = 400, 80


def least_cost(costs, least, most):
    """Each cluster has `most` seats. Idle rows take those left over, but none of the first `least`."""
    n, k = costs.shape
    idle = np.tile(np.where(np.arange(most) < least, np.inf, 0), (k * most - n, k))
    seats = np.vstack([costs.repeat(most, axis=1), idle])
    return seats[linear_sum_assignment(seats)].sum()


def table_of(kind, rng):
    rows, weights = rng.normal(size=(N_ROWS, 20 if kind == "wide" else 3)), None
    if kind == "far groups":
        rows += 100 * rng.normal(size=(4, 3))[rng.choice(4, N_ROWS, p=[0.7, 0.2, 0.09, 0.01])]
    elif kind == "repeats":
        rows = (rows / 2).round()
    elif kind == "weights":
        weights = rng.lognormal(size=N_ROWS, sigma=2) * (rng.random(N_ROWS) < 0.8)
    elif kind == "blanks":
        rows[rng.random(rows.shape) < 0.2] = np.nan
    return rows, weights


@pytest.mark.parametrize("kind", ["wide", "far groups", "repeats", "weights", "blanks"])
@pytest.mark.parametrize(("least", "most"), [(5, 5), (4, 7), (0, 6)])
def test_each_assignment_is_optimal_with_auctions_and_without(kind, least, most, monkeypatch):
    rng = np.random.default_rng(0)
    rows, weights = table_of(kind, rng)
    partition = as_rows(rows, weights, missing="ignore", size_min=least, size_max=most).partition(K, 1)
    centers = np.nan_to_num(rows[:K]) * 1.5
    for work in 0, np.inf, 0:
        monkeypatch.setattr(assignment, "_WORK_A_ROW", work)
        monkeypatch.setattr(assignment, "_WORTH_AUCTIONS", 0)
        tally, labels = partition.assign(centers), partition.labels()
        costs = np.nansum((rows[:, np.newaxis] - centers) ** 2, axis=2) * (1 if weights is None else weights[:, None])
        sizes = np.bincount(labels, minlength=K)
        assert least <= sizes.min() <= sizes.max() <= most
        assert costs[np.arange(N_ROWS), labels].sum() == pytest.approx(least_cost(costs, least, most), rel=1e-10)
        centers = tally.means


@pytest.mark.parametrize("far", [1e4, 1e12])
def test_an_outlier_does_not_blur_the_other_clusters(far):
    rows = np.random.default_rng(1).normal(size=(N_ROWS, 2))
    rows[0] = far
    partition = as_rows(rows, size_min=5).partition(K, 1)
    partition.assign(rows[:K])
    near = partition.labels() > 0
    costs = ((rows[near, np.newaxis] - rows[1:K]) ** 2).sum(axis=2)
    paid = costs[np.arange(near.sum()), partition.labels()[near] - 1].sum()
    assert paid == pytest.approx(least_cost(costs, 5, 5), rel=1e-9)


def test_memory_is_linear_and_threads_change_no_bit():
    rows, settings = np.random.default_rng(2).normal(size=(4000, 4)), Settings(800, effort=0.1)
    one = fit(as_rows(rows, size_min=5, threads=1), settings)
    tracemalloc.start()
    three = fit(as_rows(rows, size_min=5, threads=3), settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(one.centers, three.centers)
    assert peak < 1500 * len(rows)  # One float64 for each row and cluster would take 6,400 bytes a row.
