import tracemalloc

import numpy as np
import pytest

import kentron
from benchmarks.simulated_groups import NESTINGS, nested
from kentron.selection.nesting import independent_places

RNG = np.random.default_rng(0)
AGES, NOISE = RNG.integers(20, 70, 2000), RNG.normal(size=(2000, 2))
NOT_NESTED = {
    "ratings": RNG.integers(1, 6, (2000, 3)),
    "restated": np.c_[AGES, AGES**2, AGES // 10],
    "categories": np.hstack([np.eye(5)[RNG.integers(5, size=2000)] for _ in range(2)]),
    "few units": RNG.normal(size=(8, 4))[AGES % 8],
}


@pytest.mark.parametrize(("nesting", "groups"), NESTINGS.items())
def test_units_are_no_groups_and_hide_none(nesting, groups):
    result = kentron.cluster(nested(nesting, 60, 20, 6, 3, seed=1))
    assert result.k <= 10
    assert (result.k if result.to_dict()["clear"] else 1) == groups


def test_units_that_hold_nearly_all_the_variance_are_the_groups():
    rng = np.random.default_rng(1)
    choice = kentron.choose_k(np.c_[rng.normal(size=(25, 4)).repeat(80, axis=0), 0.1 * NOISE[:, 0]])
    assert (choice.k, choice.clear) == (25, True)


def test_nested_rows_count_by_the_design_effect():
    values = np.c_[RNG.normal(size=(80, 3)).repeat(25, axis=0), NOISE]
    share = values[:, :3].var(axis=0).sum() / values.var(axis=0).sum()
    places = independent_places(values, np.random.default_rng(0))
    assert len(places) == int(2000 / (1 + 24 * share))
    assert set(np.bincount(places // 25)) <= {1, 2}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("factor", [2.0**-600, 2.0**600])
def test_the_unit_of_the_values_does_not_matter(factor):
    values = np.c_[np.random.default_rng(1).normal(size=(80, 3)).repeat(25, axis=0), NOISE]
    plain, scaled = (independent_places(each, np.random.default_rng(0)) for each in (values, values * factor))
    assert scaled.tolist() == plain.tolist()


def test_a_wide_table_takes_no_table_of_its_columns():
    rng, width = np.random.default_rng(1), 3000
    values = np.c_[rng.integers(3, size=(20, width)).repeat(4, axis=0), 20 * NOISE[:80]]
    tracemalloc.start()
    places = independent_places(values, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(places) < 80 and peak < 8 * width**2 / 2


@pytest.mark.parametrize("kind", NOT_NESTED)
def test_other_repeats_leave_every_row_its_weight(kind):
    values = np.c_[NOT_NESTED[kind], NOISE]
    assert len(independent_places(values / values.std(axis=0), np.random.default_rng(0))) == 2000
