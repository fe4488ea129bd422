import numpy as np
import pytest

import kentron
from kentron.cli.options import LessonExample
from kentron.explorer.examples import all_examples, named_example
from kentron.explorer.recording import record
from kentron.explorer.scene import Choice, Scene
from tests.explorer.serving import lesson_on


def test_all_examples_together_stay_under_a_megabyte(exported_examples):
    assert exported_examples.stat().st_size < 1_000_000


def test_each_k_has_twelve_different_starts_of_each_kind():
    for scene in record(named_example("worked-24"), [(0, 1)]).values():
        for k in range(2, 9):
            for method in ("random", "k-means++"):
                assert len({str(scene["runs"][f"{k} {method} {n}"]["centers"][0]) for n in range(12)}) == 12


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (0, 1e-9), (0, 1e12)])
def test_recorded_centers_keep_their_precision_in_any_units(offset, unit):
    values = np.random.default_rng(0).normal(size=(40, 2)) * unit + offset
    run = Scene(Choice(lesson_on(values).datasets[0], (0, 1), "raw")).run(values[:3])
    last = list(kentron.steps(values, values[:3]))[-1]
    assert np.abs(run["centers"][-1] - last.centers).max() < 1e-5 * unit


def test_no_grouping_parts_the_rings():
    rings = named_example("rings")
    labels = Scene(Choice(rings, (0, 1), "raw")).best_fit(2).labels
    assert abs(np.corrcoef(labels, np.linalg.norm(rings.values, axis=1) > 3)[0, 1]) < 0.3


def test_the_help_names_every_example():
    assert all(dataset.key in LessonExample.__metadata__[0].help for dataset in all_examples())
