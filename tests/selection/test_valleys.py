import numpy as np
import pytest
from scipy.stats import norm

from kentron.rows import as_rows
from kentron.selection import borders, choose
from tests.selection.blobs import blobs, squared_distances


def borders_at(values, centers):
    centers = np.reshape(centers, (len(centers), -1)).astype(float)
    return borders(as_rows(values, missing="ignore"), centers, squared_distances(values, centers).argmin(axis=1))


@pytest.mark.parametrize(("distance", "kind"), [(1, "overlapping"), (4, "touching"), (8, "apart")])
def test_the_kind_follows_the_distance(distance, kind):
    centers = [[0, 0], [distance, 0]]
    assert [border.kind for border in borders_at(blobs(centers, 500), centers)] == [kind]


def test_the_depth_is_that_of_the_smoothed_density():
    spread = np.hypot(1, 0.13 * 5)
    expected = 1 - 2 * norm.pdf(2.5, scale=spread) / (norm.pdf(0, scale=spread) + norm.pdf(5, scale=spread))
    assert borders_at(blobs([0, 5], 5000), [0, 5])[0].depth == pytest.approx(expected, abs=0.02)


def test_the_closest_pair_comes_first_and_empty_groups_keep_their_numbers():
    found = borders_at(blobs([0, 20, 24], 200), [0, 999, 20, 24])
    assert [(border.first, border.second) for border in found] == [(2, 3), (0, 2)]


def test_the_cells_of_uniform_rows_show_no_valley():
    values = np.random.default_rng(0).random((20_000, 2)) * [4, 3.46]
    honeycomb = [[x + 0.25 + y % 2 / 2, (y + 0.5) * 0.865] for x in range(4) for y in range(4)]
    assert np.mean([border.depth for border in borders_at(values, honeycomb)]) < 0.08


def test_a_split_of_few_rows_in_many_columns_shows_no_valley():
    values = np.random.default_rng(0).normal(size=(60, 200))
    assert borders(as_rows(values, missing="ignore"), np.zeros((2, 200)), np.arange(60) % 2)[0].kind == "overlapping"


def test_sampling_a_large_group_invents_no_valley():
    values = np.random.default_rng(0).exponential(size=(200_000, 1))
    assert borders_at(values, [1, 5])[0].depth == 0


def test_the_steps_of_a_rating_are_no_gap():
    values = np.random.default_rng(0).integers(1, 5, (2000, 1)).astype(float)
    assert {border.kind for border in borders_at(values, [1, 2, 3, 4])} == {"overlapping"}


@pytest.mark.parametrize("spreads", [(1, 1), (1, 1, 0.1), (1, 1, 1), (1,) * 200])
def test_uniform_directions_are_no_clear_groups(spreads):
    rows = np.random.default_rng(2).normal(size=(300, len(spreads))) * spreads
    assert not choose(as_rows(rows, metric="cosine")).clear


@pytest.mark.parametrize("k", [2, 5])
def test_gaps_between_directions_are_seen(k):
    angles = np.arange(200) % k * 2 * np.pi / k + np.random.default_rng(0).normal(0, 0.1, 200)
    choice = choose(as_rows(np.c_[np.cos(angles), np.sin(angles)], metric="cosine"))
    assert (choice.k, choice.clear) == (k, True)
