"""The answer on rows whose groups are known."""

import numpy as np
import pytest

from benchmarks.simulated_groups import NOISES, SHAPES, fringed_clouds, with_groups, without_groups
from tests.selection.blobs import TRIANGLE, blobs, choose_in, squared_distances


def answer(values, **options):
    choice = choose_in(np.asarray(values, dtype=float), **options)
    return choice.k, choice.clear


@pytest.mark.parametrize("shape", SHAPES)
def test_simulated_groups_are_counted(shape):
    cases = [with_groups(shape, seed) for seed in range(500, 505)]
    assert sum(answer(values) == (k, True) for values, k in cases) >= 4


def test_noise_is_rarely_called_clear():
    choices = [choose_in(without_groups(noise, seed)[:600]) for noise in NOISES for seed in range(500, 503)]
    assert sum(choice.clear for choice in choices) <= 1
    assert all(choice.k >= 2 and choice.runner_up not in (1, choice.k) for choice in choices)


def test_long_groups_side_by_side_are_not_cut_up():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 2)) * [2.5, 0.6] + np.repeat([[0, 0], [5, 4], [10, 8]], 200, axis=0)
    assert answer(values) == (3, True)


def test_a_far_row_gets_its_own_group_and_spoils_no_other():
    choice = choose_in(np.vstack([blobs(TRIANGLE), [[900, 900]]]))
    assert (choice.k, choice.clear) == (4, True)
    assert choice.verdict.startswith("There are 3 clear groups, and 1 more for a few outlying rows")


def test_a_far_row_is_no_group_by_itself():
    assert not choose_in(np.vstack([blobs([[0, 0]], 200), [[900, 900]]])).clear


def test_a_gap_that_takes_more_groups_to_follow_is_named():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.normal(size=(3000, 2)) * [6, 1], blobs([[0, 12]], 60)])
    choice = choose_in(values)
    labels = squared_distances(values, choice.centers[choice.k - 1]).argmin(axis=1)
    assert choice.clear
    assert "2 clear parts" in choice.verdict
    assert not set(labels[:3000]) & set(labels[3000:])


def test_pieces_of_curved_shapes_are_not_called_groups():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 2000)
    radii = rng.normal(np.repeat([0.4, 1], 1000), 0.05)
    assert "are pieces" in choose_in(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])).verdict


def test_scattered_rows_make_no_group():
    assert answer(np.vstack([blobs(TRIANGLE, 150), np.random.default_rng(1).uniform(-15, 15, (40, 2))])) == (3, True)


def test_copies_of_rows_are_no_evidence():
    for seed in range(4):
        assert not choose_in(np.repeat(np.random.default_rng(seed).random((60, 2)), 20, axis=0)).clear


def test_ratings_in_real_groups_are_still_found():
    assert answer(np.clip(np.round(blobs([[1, 1, 5, 5], [5, 5, 1, 1]], 150)), 1, 5)) == (2, True)


def test_a_few_distinct_rows_get_a_group_each():
    choice = choose_in(np.repeat([[0.0, 0], [10, 0], [0, 10], [10, 10]], 25, axis=0))
    assert (choice.k, choice.ks, choice.wcss[-1]) == (4, (1, 2, 3, 4), 0)


def test_blanks_neither_hide_groups_nor_make_them():
    rng = np.random.default_rng(0)
    for values, expected in [(blobs(6 * rng.normal(size=(4, 6))), True), (rng.normal(size=(500, 6)), False)]:
        values[:, 1:][rng.random((len(values), 5)) < 0.35] = np.nan
        k, clear = answer(values, missing="ignore")
        assert clear == expected
        assert k == 4 or not expected


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e12)])
def test_units_change_nothing(scale, offset):
    assert answer(blobs(TRIANGLE) * scale + offset) == (3, True)


def test_constant_and_repeated_columns_change_nothing():
    values = blobs(TRIANGLE)
    assert answer(np.column_stack([values, values, np.ones(len(values))])) == (3, True)


def test_the_range_widens_to_many_groups():
    grid = [[7 * x, 7 * y] for x in range(6) for y in range(5)]
    choice = choose_in(blobs(grid, 40))
    assert (choice.k, choice.clear) == (30, True)
    assert choice.ks[-1] > 30


def test_the_range_widens_past_clear_groups_to_the_many_within_them():
    grid = [[7 * x + 500 * far, 7 * y] for far in range(2) for x in range(5) for y in range(4)]
    assert answer(blobs(grid, 40), k_max=10)[1]
    assert answer(blobs(grid, 40)) == (40, True)


def test_a_fringe_of_clumps_does_not_widen_the_range():
    choice = choose_in(fringed_clouds(0))
    assert (choice.k, choice.clear, choice.ks[-1]) == (2, True, 10)


def test_a_given_limit_holds_and_is_pointed_out():
    choice = choose_in(blobs([0, 20, 100, 120, 300, 320]), k_max=3)
    assert (choice.k, choice.ks) == (3, (1, 2, 3))
    assert "there may be more" in choice.verdict


def test_a_convenient_split_does_not_move_with_the_range():
    values = np.random.default_rng(0).normal(size=(100, 4))
    assert answer(values) == answer(values, k_max=25)


def test_groups_halved_by_a_column_of_noise_are_called_pieces():
    rng = np.random.default_rng(2)
    groups = np.repeat(rng.uniform(0, 40, (6, 2)), 100, axis=0) + rng.normal(size=(600, 2))
    values = np.c_[groups, rng.uniform(size=600)]
    choice = choose_in((values - values.mean(axis=0)) / values.std(axis=0))
    assert choice.verdict.startswith("The rows fall into 6 clear parts")


def test_a_split_that_resamples_undo_gives_way_to_one_that_they_repeat():
    # Halving the long axis always comes back. The elbow, at 3 or more, depends on the sample.
    values = np.random.default_rng(0).normal(size=(400, 10)) * np.r_[1.9, np.ones(9)]
    assert answer(values) == (2, False)


def test_a_column_with_a_gap_is_named_where_the_rows_do_not_part():
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(0, 30, (300, 3)), np.arange(300) % 2 * 10 + rng.normal(size=300)]
    assert "column 4 has a gap of its own" in choose_in(values).verdict
