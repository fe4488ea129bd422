"""The curves are those of R's kmeans with hundreds of starts, after scale()."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kentron.rows import as_rows
from kentron.selection import borders
from tests.selection.blobs import choose_in, squared_distances, z_scores

CAKES = "561 470.6424 420.3815 370.5037 325.6647 283.5529 243.3179 207.4996 173.7548 141.1116 112.9637 85.2850 61.8025"
CAKES += " 42.6894 27.9704"
PITCHES = "8304 2946.3975 1477.3301 710.2471 516.3439 452.9002 405.7190 374.6004"


@pytest.fixture(scope="module")
def pitches(public_data):
    cells = np.loadtxt(public_data / "examples/scherzer_2019.csv", str, delimiter=",", skiprows=1, encoding="utf-8")
    return z_scores(cells[:, :3].astype(float)), cells[:, 3]


def test_the_cakes_have_no_clear_elbow(public_data):
    cells = np.genfromtxt(public_data / "examples/cakes.csv", delimiter=",", skip_header=1, encoding="utf-8")
    values = np.nan_to_num(cells)
    choice = choose_in(z_scores(values[:, values.any(axis=0)]), k_max=15)
    assert_allclose(choice.wcss, np.array(CAKES.split(), float), atol=1e-4)
    assert not choice.clear
    assert "no clear elbow" in choice.verdict
    assert 3 <= choice.k <= 6


@pytest.mark.parametrize("seed", range(3))
def test_the_pitches_are_four_or_five_clear_groups(pitches, seed):
    choice = choose_in(pitches[0], k_max=8, seed=seed)
    assert_allclose(choice.wcss, np.array(PITCHES.split(), float), rtol=1e-4)
    assert choice.clear
    assert {choice.k, choice.runner_up} == {4, 5}


def test_sliders_and_cutters_are_the_close_pair(pitches):
    values, kinds = pitches
    centers = choose_in(values, k_max=5).centers[4]
    labels = squared_distances(values, centers).argmin(axis=1)
    closest = borders(as_rows(values, missing="ignore"), centers, labels)[0]
    assert {closest.first, closest.second} == {np.bincount(labels[kinds == kind]).argmax() for kind in ("SL", "FC")}


@pytest.mark.parametrize("name", ["a1", "hepta", "penguins", "r15", "seeds", "twodiamonds", "wine"])
def test_labelled_sets_get_their_number_of_classes(public_data, name):
    cells = np.loadtxt(public_data / f"labelled/{name}.csv", str, delimiter=",", skiprows=1, encoding="utf-8")
    assert choose_in(z_scores(cells[:, :-1].astype(float))).k == len(set(cells[:, -1]))
