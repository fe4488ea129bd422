"""The parts of the search among many centers, each against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron.engine.vectors.layout import pad_columns
from kentron.rows import as_rows
from kentron.search.many_centers.candidates import Choices, best_offers
from kentron.search.many_centers.levels import grouping_of, grown, whole
from kentron.search.many_centers.members import Members
from kentron.search.many_centers.moves import move_rows
from kentron.search.many_centers.neighbors import near_centers
from kentron.search.many_centers.recipe import Recipe, searched_rows
from tests import naive


def grouped(n_columns, dtype=np.float64, offset=0.0, k=23):
    rng = np.random.default_rng(n_columns)
    values, weights = (offset + rng.normal(size=(900, n_columns))).astype(dtype), rng.uniform(0.5, 2, 900)
    rows = as_rows(values, weights)
    return values.astype(float), weights, rows, grown(rows, whole(rows), k, rng)


def offers_among_all(rows, grouping):
    """Each cluster's candidates are all the others."""
    clusters, k = grouping.clusters, len(grouping.clusters.masses)
    lists, starts = np.nonzero(~np.eye(k, dtype=bool))[1].astype(np.int32), np.arange(k) * (k - 1)
    factors, fees = clusters.tariff()
    choices = Choices(clusters, np.arange(k), starts, starts + k - 1, lists, clusters.means, factors, fees)
    return best_offers(rows.source, grouping.members, choices, 1)


def check_clusters(values, weights, labels, clusters):
    means = naive.means(values, labels, np.zeros((len(clusters.masses), values.shape[1])), weights)
    assert_allclose(clusters.means[:, : values.shape[1]], means, rtol=1e-12, atol=1e-12)
    assert_allclose(clusters.masses, np.bincount(labels, weights))
    assert_allclose(clusters.squares, np.bincount(labels, weights * ((values - means[labels]) ** 2).sum(axis=1)), 1e-6)
    assert_array_equal(clusters.sizes, np.bincount(labels))


@pytest.mark.parametrize(
    ("n_columns", "dtype", "offset"),
    [(1, "f8", 0), (2, "f8", 1e7), (7, "f4", 100), (16, "f2", 0), (33, "f4", 0), (70, "f8", 0)],
)
def test_a_row_is_offered_its_cheapest_candidate(n_columns, dtype, offset):
    values, weights, rows, grouping = grouped(n_columns, dtype, offset)
    check_clusters(values, weights, grouping.labels, grouping.clusters)
    offers, order = offers_among_all(rows, grouping), grouping.members.rows
    squares = naive.squared_distances(values[order], grouping.clusters.means[:, :n_columns])
    own = np.arange(len(order)), grouping.labels[order]
    assert_allclose(offers.distances, squares[own], rtol=1e-4, atol=1e-4)
    prices = squares * grouping.clusters.sizes / (grouping.clusters.sizes + 1)
    prices[own] = np.inf
    assert_allclose(offers.prices, prices.min(axis=1), rtol=1e-4, atol=1e-4)
    assert_allclose(prices[own[0], offers.rivals], prices.min(axis=1), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("n_columns", [2, 40])
def test_moves_lower_the_cost_and_keep_the_clusters_true(n_columns):
    values, weights, rows, grouping = grouped(n_columns)
    before = naive.cost_of_labels(values, grouping.labels, weights)
    move_rows(rows, grouping.members, offers_among_all(rows, grouping), grouping.clusters, grouping.labels)
    assert naive.cost_of_labels(values, grouping.labels, weights) < 0.999 * before
    check_clusters(values, weights, grouping.labels, grouping.clusters)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_members_are_the_rows_in_stable_order_of_their_labels(threads):
    labels = 2 * np.random.default_rng(0).integers(300, size=1_200_000, dtype=np.int32)  # Odd clusters are empty.
    listed, order = np.arange(len(labels), dtype=np.int32) * 3, np.argsort(labels, kind="stable")
    members = Members.of(labels, 602, threads)
    assert_array_equal(members.rows, order)
    assert_array_equal(members.sizes(), np.bincount(labels, minlength=602))
    assert_array_equal(Members.of(labels, 602, threads, listed).rows, listed[order])


def test_a_team_makes_the_moves_of_one_thread():
    """Every row starts in a random cluster, so that all pairs of blocks have moves to make."""
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(150_000, 5)), rng.uniform(0.5, 2, 150_000)
    start, outcomes = rng.integers(300, size=len(values), dtype=np.int32), []
    for threads in (1, 4):
        rows = as_rows(values, weights, threads=threads)
        grouping = grouping_of(rows, start.copy(), pad_columns(np.zeros((300, 5))))
        offers = offers_among_all(rows, grouping)
        offers.rivals[:], offers.prices[:] = np.roll(start, 1), 0
        losses = move_rows(rows, grouping.members, offers, grouping.clusters, grouping.labels)
        check_clusters(values, weights, grouping.labels, grouping.clusters)
        outcomes.append((grouping.labels, grouping.clusters.means, losses))
    assert (outcomes[0][0] != start).mean() > 0.3
    for alone, together in zip(*outcomes, strict=True):
        assert_array_equal(alone, together)


def test_moves_on_the_sphere_lower_the_cosine_cost():
    rng = np.random.default_rng(0)
    rows = searched_rows(as_rows(rng.normal(size=(900, 30)), metric="cosine"), 40, Recipe(512, 1, 8, 1), rng)
    grouping, units, costs = grown(rows, whole(rows), 40, rng), rows.take(slice(None)).values, []
    for _ in range(3):
        costs.append(900 - sum(np.linalg.norm(units[grouping.labels == each].sum(axis=0)) for each in range(40)))
        assert_allclose(grouping.clusters.cost, 2 * costs[-1])
        move_rows(rows, grouping.members, offers_among_all(rows, grouping), grouping.clusters, grouping.labels)
        grouping = grouping._replace(members=Members.of(grouping.labels, 40, threads=1))
    assert costs[0] > costs[1] > costs[2]


@pytest.mark.parametrize(("gap", "reach"), [(0, 10_000), (0, 1), (1e9, 10_000)])
def test_nearly_all_lists_hold_the_nearest_center(gap, reach):
    rng = np.random.default_rng(0)
    centers = rng.random((1500, 2)) + gap * rng.integers(12, size=(1500, 1))
    rows = as_rows(np.repeat(centers, 2, axis=0) + np.tile([[0.003, 0], [-0.003, 0]], (1500, 1)))
    clusters = grouping_of(rows, np.repeat(np.arange(1500, dtype=np.int32), 2), pad_columns(centers)).clusters
    near = near_centers(rows, clusters, 12, reach, rng)
    nearest = (naive.squared_distances(centers, centers) + np.diag(np.full(1500, np.inf))).argmin(axis=1)
    assert (near == nearest[:, np.newaxis]).any(axis=1).mean() > 0.9
    assert (near != np.arange(1500)[:, np.newaxis]).all()
