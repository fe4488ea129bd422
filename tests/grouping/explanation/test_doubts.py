"""Groups that are not what they seem."""

import numpy as np
import pytest

import kentron


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("rows", [[[1.0], [2.0]], [[0.1, 0.7], [5.3, 9.1]]])
def test_groups_of_identical_rows_do_not_overlap(rows, k):
    summary = kentron.cluster(np.repeat(rows, [10, 8], axis=0), k).summary(200)
    assert "take only 2 distinct values" in summary
    assert "identical rows beside group 2" in summary
    assert "overlap" not in summary


def test_a_column_of_noise_that_cuts_the_groups_is_named():
    rng = np.random.default_rng(2)
    x, y = (np.repeat(rng.uniform(0, 40, (6, 2)), 100, axis=0) + rng.normal(size=(600, 2))).T
    table = {"x": x, "y": y, "dice": rng.uniform(size=600)}
    [advice] = kentron.cluster(table, scale="z").advice
    assert advice.endswith("--drop dice")
    assert (kentron.cluster(table).k, kentron.cluster(table).advice) == (6, [])
    mended = kentron.cluster(table, drop="dice")
    assert (mended.k, mended.advice) == (6, [])


def test_a_yes_or_no_column_that_forms_the_groups_is_named():
    rng = np.random.default_rng(0)
    table = {"age": rng.normal(40, 9, 200), "spend": rng.normal(90, 9, 200), "member": rng.integers(2, size=200)}
    grouping = kentron.cluster(table, 2)
    assert sorted(grouping.centers[:, 2].round(9)) == [0, 1]
    assert [advice.endswith("--drop member") for advice in grouping.advice] == [True]
    assert not kentron.cluster(table, 2, drop="member").advice


def test_the_raw_penguins_are_not_cut_into_pieces(public_data):
    assert kentron.cluster(public_data / "tables/penguins_raw.csv").k == 3


def test_the_pieces_of_a_part_are_named():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.normal(size=(3000, 2)) * [6, 1], rng.normal(size=(60, 2)) + np.array([0, 12])])
    grouping = kentron.cluster(values, scale="none")
    result, apart = grouping.to_dict(), int(grouping.groups[-1])
    assert result["parts"] == [list(range(1, apart)), [apart]]
    assert result["verdict"].startswith("The rows fall into 2 clear parts, and groups 1")
