"""What is the pruning screen's own. test_screens.py holds it to the same labels as the other screens."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from kentron.engine import passes
from kentron.engine.exact import NO_LABEL
from kentron.engine.pruning import screen as pruning_screen
from kentron.engine.pruning.axes import principal_axes
from kentron.engine.pruning.screen import PruningScreen
from kentron.engine.pruning.tree import new_tree, regrow
from kentron.engine.sums import NO_ACCUMULATOR
from kentron.engine.vectors.layout import pad_columns
from kentron.errors import InputError
from kentron.rows import as_rows
from tests import naive


@pytest.fixture
def always_pruning(monkeypatch):
    monkeypatch.setattr(passes, "may_prune", lambda *args: True)
    monkeypatch.setattr(PruningScreen, "tried_work", lambda *args: 0)
    monkeypatch.setattr(passes, "loses_to_floats", lambda *args: False)


def correlated(n_rows, n_columns, noise=0.05):
    rng = np.random.default_rng(n_columns)
    return rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_columns)) + noise * rng.normal(size=(n_rows, n_columns))


def after_wrong_labels(rows, centers):
    partition = as_rows(rows).partition(len(centers), threads=1)
    partition.assign(centers[::-1])
    partition.assign(centers)
    return partition.labels()


def screen_for(rows, k):
    partition = as_rows(rows).partition(k, threads=1)
    partition.assign(rows[:k])
    return type(partition._labeller._screen)


def test_deep_trees_agree_with_plain_distances_from_no_labels_and_from_wrong_ones(always_pruning):
    @settings(max_examples=40)
    @given(naive.hard_cases(most_rows=700, most_columns=60, most_centers=1300))
    def check(case):
        rows, centers = case
        expected = naive.nearest(rows, centers)
        assert_array_equal(as_rows(rows).nearest(centers), expected)
        assert_array_equal(after_wrong_labels(rows, centers), expected)

    check()


@pytest.mark.parametrize("noise", [0, 1e-6, 0.05])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_rows_halfway_between_centers_that_the_axes_explain(always_pruning, noise, offset):
    """Here a point's distance is the true one but for rounding, so any bound that is too tight rules out the winner."""
    centers = correlated(300, 50, noise)
    centers[::2] += offset * centers[0]
    others = np.argsort(naive.squared_distances(centers, centers), axis=1)[:, 1]
    rows = np.concatenate([centers + (centers[others] - centers) * (0.5 + hair) for hair in (-1e-9, 0, 1e-9)])
    assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))
    assert_array_equal(after_wrong_labels(rows, centers), naive.nearest(rows, centers))


def test_far_rows_far_centers_and_duplicates(always_pruning):
    rows = correlated(600, 30)
    rows[::7] *= 10.0 ** np.arange(86)[:, np.newaxis]
    centers = np.concatenate([rows[:400], rows[:100], np.repeat(rows[1:2], 70, axis=0)])
    assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_an_unusable_cell_is_named(always_pruning, value):
    rows = correlated(200, 30)
    centers, rows[150, 7] = rows[:100].copy(), value
    with pytest.raises(InputError, match="150"):
        as_rows(rows).nearest(centers)


@pytest.mark.parametrize("n_columns", [2, 30])
def test_a_whole_fit_in_many_blocks_on_two_threads(always_pruning, monkeypatch, n_columns):
    monkeypatch.setattr(pruning_screen, "_BLOCK_BYTES", 1)
    rows = correlated(5000, n_columns).astype(np.float32)
    partition, centers, works = as_rows(rows).partition(100, threads=2), rows[:100].astype(np.float64), []
    for turn in range(60):
        tally = partition.assign(centers)
        if turn % 10 == 9:
            assert_array_equal(partition.labels(), naive.nearest(rows, centers))
        centers = tally.means
        works.append(partition._labeller._work)
    assert works[-1] < works[0] / 2


@pytest.mark.parametrize("n_coordinates", [16, 64, 70])
def test_points_are_within_their_bound_and_the_axes_lengthen_nothing(n_coordinates):
    centers = correlated(500, 70) * 10.0 ** np.linspace(-4, 4, 70)
    frame, padded = as_rows(centers).frame, pad_columns(centers)
    axes = principal_axes(padded, frame, 70, n_coordinates)
    points = regrow(new_tree(padded, axes), padded, frame, axes, 70, threads=1).centers.points[:500]
    matrix, framed = axes.backward[:, :70].astype(np.float64), (centers - frame.origin[:70]) * frame.scale
    expected = framed @ matrix.T
    if n_coordinates < 70:
        expected[:, 0] = np.linalg.norm(framed - expected @ matrix, axis=1)
    assert 0.999 < np.linalg.norm(matrix, 2) <= 1
    assert (np.linalg.norm(points - expected, axis=1) <= axes.rounding * np.linalg.norm(framed, axis=1)).all()


@pytest.mark.parametrize(("factors", "noise", "n_coordinates"), [(3, 0.05, 16), (60, 0, 64)])
def test_the_trial_fits_the_points_to_the_data_and_changes_no_label(monkeypatch, factors, noise, n_coordinates):
    monkeypatch.setattr(pruning_screen, "_PASS_OVER_PREPARING", 0)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1100, factors)) @ rng.normal(size=(factors, 120)) + noise * rng.normal(size=(1100, 120))
    taken, centers, labels = as_rows(rows[:70]), pad_columns(rows[70:]), passes.no_labels(70)
    screen = PruningScreen(taken.source, taken.frame, centers, labels, True, 1)
    screen.aim(centers, 0)
    screen.tried_work(limit=1e9)
    assert (screen._axes.n_coordinates, labels.max()) == (n_coordinates, NO_LABEL)
    screen.assign(screen.scratch(), NO_ACCUMULATOR, 0, 70)
    assert_array_equal(labels[:70], naive.nearest(rows[:70], rows[70:]))


def test_only_long_jobs_on_correlated_columns_are_pruned():
    assert screen_for(correlated(10_000, 40), 2000) is PruningScreen
    assert screen_for(correlated(10_000, 40, noise=100), 2000) is not PruningScreen
    assert not passes.may_prune(as_rows(correlated(1000, 40)).source, 500, one_pass=False)
    assert not passes.may_prune(as_rows(correlated(5, 40)).source, 1_000_000, one_pass=True)
