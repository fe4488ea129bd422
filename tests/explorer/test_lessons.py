"""Each lesson, on the path that a learner takes first."""

import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect

import kentron
from kentron.explorer.examples import named_example
from kentron.explorer.starts import plus_plus_centers
from tests.explorer.learner import assert_shows, z_scores
from tests.explorer.serving import only_exported

BLOBS = named_example("blobs-2d").values


def squared_distances(values, centers):
    return ((values[:, None] - centers) ** 2).sum(axis=2)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in labels}


def blocks(count, size):
    return groups(np.repeat(range(count), size))


def test_each_example_shows_what_it_promises(visit, exported_examples):
    """The nine values and the empty cluster have tests of their own."""
    learner = visit(exported_examples.as_uri()).wait()

    def end_of(key):
        learner.choose("Data set", key).finish()
        return learner.labels

    for key, count, size in [("blobs-2d", 3, 36), ("worked-24", 3, 8), ("blobs-3d", 4, 22), ("movement", 3, 25)]:
        assert groups(end_of(key)) == blocks(count, size), key
    assert np.bincount(end_of("no-groups").astype(int))[1:].min() > 15
    assert len(set(end_of("rings")[:26])) == 2


@only_exported
def test_raw_units_split_the_parcels_by_weight_and_z_scores_by_length(learner):
    parcels = named_example("units")
    learner.choose("Data set", "units").finish()
    weights = [parcels.values[learner.labels == cluster, 0] for cluster in (1, 2)]
    assert weights[0].max() < weights[1].min()
    assert abs(np.corrcoef(learner.labels, parcels.values[:, 1])[0, 1]) < 0.3
    learner.tick("Z-scores")
    learner.finish()
    assert groups(learner.labels) == blocks(2, 30)
    scores = z_scores(parcels.values)
    assert_shows(learner, scores, list(kentron.steps(scores, z_scores(parcels.preset, of=parcels.values)))[-1])
    assert learner.page.locator("th.own").all_text_contents() == ["weight, z-score", "length, z-score"] * 2


def test_k_means_plus_plus_asks_then_shows_each_points_odds_then_draws(learner):
    learner.press("Watch k-means++ choose")
    assert learner.page.locator(".center").count() == 0
    assert learner.guess("best odds", "All the same").startswith("Yes. A has 0.93%, B has 0.93% and C has 0.93%.")
    learner.press("Draw centre 1")
    for drawn in (1, 2):
        assert np.isnan(learner.labels).all()
        assert "%" not in learner.text("#choosing") + learner.text("#trails")
        hidden = learner.picture()
        answer = learner.guess("best odds", "B")
        nearest = squared_distances(BLOBS, learner.centers).min(axis=1)
        odds = 100 * nearest / nearest.sum()
        assert_allclose(learner.labels, odds, rtol=0.05)
        told = [float(text) for text in re.findall(r"has ([\d.]+)%", answer)]
        assert max(told) == pytest.approx(odds.max(), rel=0.05)
        assert answer.startswith("Yes." if np.argmax(told) == 1 else "Not quite.")
        assert learner.picture() != hidden
        learner.press(f"Draw centre {drawn + 1}")
        row = squared_distances(BLOBS, learner.centers[-1:]).argmin()
        assert float(re.search(r"odds were ([\d.]+)%", learner.status)[1]) == pytest.approx(odds[row], rel=0.05)
    start = learner.centers
    learner.finish()
    assert_shows(learner, BLOBS, list(kentron.steps(BLOBS, start))[-1])


def test_the_draws_follow_those_odds():
    points = np.array([[0.0], [1], [3]])
    pairs = np.array([plus_plus_centers(points, 2, seed).ravel() for seed in range(900)])
    shares = [np.mean((pairs == pair).all(axis=1)) for pair in ([0, 1], [0, 3], [1, 0], [1, 3], [3, 0], [3, 1])]
    assert_allclose(shares, np.array([1 / 10, 9 / 10, 1 / 5, 4 / 5, 9 / 13, 4 / 13]) / 3, atol=0.035)


def test_the_first_new_start_gets_stuck_and_one_swap_reaches_the_best(learner):
    learner.finish()
    assert learner.wait_for_best().button("Get unstuck").is_hidden()
    best = learner.wcss
    learner.press("New starting centres")
    learner.finish()
    stuck, labels = learner.wcss, learner.labels
    centers = np.array([BLOBS[labels == cluster].mean(axis=0) for cluster in (1, 2, 3)])
    without = [squared_distances(BLOBS, np.delete(centers, n, axis=0)).min(axis=1).sum() for n in range(3)]
    costs = [((BLOBS[labels == n + 1] - centers[n]) ** 2).sum() for n in range(3)]
    least, costliest = np.argmin(without), np.argmax(costs)
    assert stuck > 2 * best
    assert f"{min(without) - sum(costs):.2f}" not in learner.text("#unstuck")
    answer = learner.guess("missed least", f"Centre {least + 1}")
    assert answer.startswith("Yes.")
    assert f"{min(without) - sum(costs):.2f}" in answer
    assert f"Cluster {costliest + 1} costs {max(costs):.2f}" in answer
    learner.page.get_by_label("Speed").fill("5")
    learner.press("Get unstuck")
    expect(learner.page.locator("#runs li").last).to_contain_text("Random start 1, after 1 swap")
    assert learner.wcss == best
    learner.follow("start=random&seed=0&swaps=1&step=6")
    assert learner.status.startswith("A swap.")
    assert learner.centers[least].tolist() in BLOBS[labels == costliest + 1].tolist()
    assert_allclose(np.delete(learner.centers, least, axis=0), np.delete(centers, least, axis=0), atol=0.0051)
    learner.press("Back")
    assert_array_equal(learner.labels, labels)
    assert learner.button("Get unstuck").is_enabled()


def test_a_swap_that_does_not_help_says_so_and_is_the_last(visit, exported_examples):
    learner = visit(f"{exported_examples.as_uri()}#data=no-groups&k=4&swaps=1&step=99").wait()
    before, after = map(
        float, re.search(r"from ([\d.]+) to ([\d.]+), so it did not", learner.text("#unstuck")).groups()
    )
    assert learner.wcss == after >= before
    assert learner.button("Get unstuck").is_hidden()


def test_axe_finds_nothing_in_a_lesson(visit, exported_examples):
    learner = visit(f"{exported_examples.as_uri()}#data=nine-values&start=k-means++&step=-3", width=390).wait()
    found = Axe().run(learner.page)
    assert found.violations_count == 0, found.generate_report()
