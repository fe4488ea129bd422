from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from kentron.rows import as_rows
from tests import naive


def exact_means(rows, labels, weights):
    def mean(column, weights):
        return float(
            sum(Fraction(x) * Fraction(w) for x, w in zip(column, weights, strict=True)) / sum(map(Fraction, weights))
        )

    return [[mean(column, weights[labels == j]) for column in rows[labels == j].T] for j in range(labels.max() + 1)]


@pytest.mark.parametrize("weighted", [False, True])
def test_means_are_correctly_rounded_after_rows_have_come_and_gone(weighted):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5000, 2)) + 1.7e9
    weights = rng.uniform(0.1, 3, len(rows)) if weighted else np.ones(len(rows))
    partition, centers = as_rows(rows, weights if weighted else None).partition(4, threads=2), rows[:4]
    for _ in range(8):
        centers = partition.assign(centers).means
    assert_array_equal(centers, exact_means(rows, partition.labels(), weights))


def test_huge_rows_leave_no_trace_in_a_cluster_that_they_pass_through():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(50, 1)), rng.uniform(1, 2, (50, 1)) * 1e40])
    partition = as_rows(rows).partition(2, threads=1)
    partition.assign(np.array([[0.0], [-1e50]]))
    assert_allclose(partition.assign(np.array([[0.0], [1e40]])).means[0], rows[:50].mean(), rtol=1e-14)


@given(naive.hard_cases())
def test_costs_and_distances_agree_with_numpy(case):
    values, centers = case
    rows, table = as_rows(values), naive.squared_distances(values, centers)
    assert_allclose(rows.squared_distances(centers), table, rtol=1e-13)
    assert_allclose(rows.distances(centers), np.sqrt(table), rtol=1e-13)
    assert_allclose(rows.distances_to_own(centers, table.argmin(axis=1)), table.min(axis=1), rtol=1e-13)
    assert_allclose(rows.cost_at(centers), table.min(axis=1).sum(), rtol=1e-13)
    gaps = values.astype(np.float64) - values[0]
    assert_allclose(rows.spread.total_ss, ((gaps - gaps.mean(axis=0)) ** 2).sum(), rtol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_way_that_moves_are_shared_out_changes_no_bit(seed):
    """One thread enters moves as it screens. Several share them out by rows or, with large sums, by clusters."""
    rng = np.random.default_rng(seed)
    n_rows, n_columns, k = [(70_001, 3, 20), (30_011, 9, 300), (20_003, 100, 5), (9001, 70, 107)][seed % 4]
    values = list(naive.FORMS.values())[seed % 5](rng.standard_t(4, (n_rows, n_columns)).astype("fd"[seed % 2]))
    weights = rng.integers(0, 3, n_rows) * 0.7 if seed % 3 == 0 else None
    partitions = [as_rows(values, weights).partition(k, threads) for threads in (1, 2, 5)]
    centers, labels = values[:k].astype(np.float64), None
    for _ in range(5):
        first, *others = (partition.assign(centers) for partition in partitions)
        for tally in others:
            assert_array_equal(tally.means, first.means)
            assert tally.changed == first.changed == np.count_nonzero(partitions[0].labels() != labels)
        before, centers, labels = centers, first.means, partitions[0].labels().copy()
    assert_array_equal(labels, naive.nearest(values, before))
    assert_allclose(centers, naive.means(values, labels, before, weights), atol=1e-12)
