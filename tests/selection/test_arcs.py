import numpy as np
import pytest
from numpy.testing import assert_allclose

import kentron
from benchmarks.simulated_groups import along_curve
from kentron.rows import as_rows
from kentron.selection import choose
from kentron.selection.arcs import places_on_arc
from tests.selection.blobs import blobs


def test_the_places_on_a_tilted_circle_are_its_angles():
    rng = np.random.default_rng(0)
    angles = np.linspace(-1, 1, 200)
    rows = 7 * np.c_[np.cos(angles), np.sin(angles)] @ np.linalg.qr(rng.normal(size=(6, 6)))[0][:2] + rng.normal(size=6)
    centers = np.array([rows[:100].mean(axis=0), rows[100:].mean(axis=0)])
    assert_allclose(places_on_arc(rows, centers, 0.1), 0.5 + angles / angles[100:].mean() / 2, atol=1e-6)


@pytest.mark.parametrize("spreads", [(1, 1), (1, 0), (1, 1, 1, 1), (1,)])
def test_round_groups_and_straight_lines_follow_no_arc(spreads):
    centers = np.outer([0, 4], np.eye(len(spreads))[0])
    assert places_on_arc(blobs(centers, 300) * spreads, centers, 0.3) is None


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("curve", ["ring", "half ring", "thick ring", "band", "sphere"])
def test_an_evenly_filled_curve_has_no_clear_groups(curve, metric):
    assert not choose(as_rows(along_curve(curve, 600, 0), metric=metric)).clear


def test_chance_among_uniform_directions_is_no_proof():
    assert not any(choose(as_rows(along_curve("ring", 300, seed), metric="cosine")).clear for seed in range(12))


def test_a_learned_scale_opens_no_gap_in_a_ring():
    assert not kentron.cluster(along_curve("open ring", 600, 0)).to_dict()["clear"]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_groups_that_touch_along_a_ring_are_seen(metric):
    angles = (np.arange(400) % 4 + np.random.default_rng(0).normal(0, 0.22, 400)) * np.pi / 2
    choice = choose(as_rows(np.c_[np.cos(angles), np.sin(angles)], metric=metric))
    assert (choice.k, choice.clear) == (4, True)
