import numpy as np
import pytest
from sklearn.cluster import KMeans

import kentron
from kentron.grouping.explanation.stability import stability_sentence, stability_word
from tests.grouping.samples import analyzed, people


def clusterboot(rows, labels, k):
    """As R's fpc defines it, with scikit-learn's fits."""
    rng, scores = np.random.default_rng(0), []
    for seed in range(30):
        drawn = np.unique(rng.integers(len(rows), size=len(rows)))
        again = KMeans(k, n_init=4, random_state=seed).fit_predict(rows[drawn])
        old, new = ([set(drawn[own == group]) for group in range(k)] for own in (labels[drawn], again))
        scores.append([max(len(a & b) / len(a | b) for b in new) for a in old])
    return np.mean(scores, axis=0)


def test_it_is_near_that_of_clusterboot():
    """One group stands alone, and a round cloud is cut in four."""
    rows = np.random.default_rng(0).normal(size=(260, 4))
    rows[200:] += 20
    grouping = kentron.cluster(rows, 5, scale="none")
    expected = clusterboot(rows, grouping.groups - 1, 5)
    assert grouping.stability == pytest.approx(expected, abs=0.15)
    assert np.mean(grouping.stability) == pytest.approx(expected.mean(), abs=0.07)
    assert grouping.stability[grouping.groups[-1] - 1] == 1
    assert "do not come back reliably" in grouping.to_dict()["verdict"]


@pytest.mark.parametrize(("k_max", "opening"), [(3, "There seem to be 3 groups"), (20, "There are 16 clear groups")])
def test_groups_that_do_not_come_back_are_not_called_clear(k_max, opening):
    """Sixteen lumps at the corners of a cube have gaps between them however they are joined into three."""
    rng = np.random.default_rng(2)
    rows = 8 * rng.integers(0, 2, (160, 4)) + rng.normal(size=(160, 4))
    grouping = kentron.cluster(rows, k_max=k_max)
    assert grouping.to_dict()["verdict"].startswith(opening)
    assert (np.median(clusterboot(rows, grouping.groups - 1, grouping.k)) < 0.75) == (k_max == 3)


def test_plain_groups_are_very_stable():
    analysis = analyzed(people(), 3)
    assert [(group.stability, group.stability_word) for group in analysis.groups] == [(1, "very stable")] * 3


def test_a_small_group_of_a_large_table_is_not_lost_in_the_sample():
    rows = np.random.default_rng(0).normal(size=(40_000, 2))
    rows[:15_000] += 12
    rows[:12] += 900
    assert min(kentron.cluster(rows, 3, scale="none").stability) > 0.95


def test_the_words_follow_the_figures_that_are_shown():
    assert list(map(stability_word, [0.59, 0.6, 0.747, 0.85])) == ["unstable", "doubtful", "stable", "very stable"]
    assert stability_sentence([0.9, 0.747, 0.74]).startswith("Group 3 does not")
