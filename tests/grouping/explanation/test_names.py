import numpy as np

from tests.grouping.samples import analyzed

SIDE = np.repeat([0, 1], [120, 80])


def names(table, k, **options):
    return [group.name for group in analyzed(table, k, **options).groups]


def test_a_name_says_high_or_low_and_many_or_few():
    rng = np.random.default_rng(0)
    table = {"spend": rng.normal(200 + 1500 * SIDE, 40), "visits": rng.poisson(12 - 9 * SIDE)}
    assert names(table, 2) == ["Low spend, many visits", "High spend, few visits"]


def test_a_name_picks_the_column_that_sets_the_group_apart():
    noise = np.random.default_rng(0).normal(size=(90, 7))
    noise[:, :3] += 12 * np.repeat(np.eye(3), [40, 30, 20], axis=0)
    for name, column in zip(names(dict(zip("abcdefg", noise.T, strict=True)), 3, scale="none"), "abc", strict=True):
        assert f"high {column}" in name.lower()
        assert {trait[-1] for trait in name.split(", ")} <= set("abc")


def test_a_column_that_few_members_fill_names_no_group():
    rng = np.random.default_rng(0)
    refund = np.where(rng.random(200) < 0.2, rng.normal(20 + 175 * SIDE, 1), np.nan)
    table = {"age": rng.normal(30 + 30 * SIDE, 5), "refund": refund}
    assert names(table, 2, scale="z", blank="missing") == ["Low age", "High age"]


def test_the_bulk_beside_a_few_outliers_is_medium():
    values = np.r_[np.random.default_rng(0).normal(size=200), 40, 41, 42]
    assert names({"size": values}, 2, scale="z") == ["Medium size", "High size"]


def test_groups_that_words_cannot_part_get_their_means():
    found = names({"x": np.repeat(np.arange(10.0, 100, 10), 5)}, 9)
    assert len(set(found)) == 9
    assert {"Medium x (50)", "Very high x"} <= set(found)
