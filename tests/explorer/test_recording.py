import numpy as np

import kentron
from kentron.cli.options import LessonExample
from kentron.explorer.examples import all_examples, named_example
from kentron.explorer.recording import record
from kentron.explorer.scene import Choice, Scene
from kentron.explorer.starts import METHODS


def test_all_examples_together_stay_under_a_megabyte_and_a_half(exported_examples):
    assert exported_examples.stat().st_size < 1_500_000


def test_so_do_many_rows_without_groups_whose_runs_are_longest():
    values = np.random.default_rng(0).normal(size=(3000, 3))
    assert len(kentron.explore(values, offline=True).html.encode()) < 1_500_000


def test_each_k_has_twelve_starts_of_each_kind():
    for scene in record(named_example("nine-values"), (0,)).values():
        assert {f"{k} {method} {n}" for k in range(2, 9) for method in METHODS for n in range(12)} < set(scene["runs"])


def test_no_grouping_parts_the_rings():
    rings = named_example("rings")
    labels = Scene(Choice(rings, (0, 1), "raw")).best_fit(2).labels
    assert abs(np.corrcoef(labels, np.linalg.norm(rings.values, axis=1) > 3)[0, 1]) < 0.3


def test_the_help_names_every_example():
    assert all(dataset.key in LessonExample.__metadata__[0].help for dataset in all_examples())
