import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError
from kentron.grouping import SearchOptions, analyze
from kentron.grouping.explanation.doubtful_rows import doubtful_rows
from kentron.grouping.other_k import other_k
from tests.grouping.samples import analyzed, people, prepared


@pytest.fixture(scope="module")
def three():
    return analyzed(people(), 3)


def test_groups_count_from_one_by_falling_size(three):
    assert_array_equal(three.table_groups(), np.repeat([1, 2, 3], [60, 40, 20]))
    assert [group.mostly for group in three.groups] == [(("kind", kind, 1.0),) for kind in "abc"]


def test_centers_are_the_members_means_in_the_original_units(three):
    columns = people().select("kind", "height", "weight")
    assert_allclose(three.profiles.centers, columns.group_by("kind").mean().sort("kind").drop("kind").to_numpy())
    assert_allclose(three.profiles.overall, columns.drop("kind").mean().row(0))


def test_costs_are_in_the_scaled_space(three):
    residuals = three.prepared.batch.scaled - three.model.centers[three.labels]
    assert (three.wcss, three.tss) == pytest.approx(((residuals**2).sum(), 119 * 2))


def test_typical_members_are_the_nearest_and_few_members_are_listed(three):
    nearest = np.linalg.norm(three.prepared.batch.scaled - three.model.centers[0], axis=1).argsort()[:3]
    assert three.groups[0].typical == tuple(f"person {row}" for row in nearest)
    assert (three.groups[0].members, three.groups[2].members) == ((), tuple(f"person {n}" for n in range(100, 120)))


def test_rows_that_share_a_name_are_told_apart_by_their_place():
    analysis = analyzed({"who": ["x", "x", "y", None], "v": [0.0, 0.5, 9.0, 9.7]}, 1, name="who")
    assert analysis.groups[0].members == ("x (row 1)", "x (row 2)", "y", "row 4")


def test_the_verdict_tells_real_groups_from_a_cut_cloud(three):
    cloud = dict(zip("ab", np.random.default_rng(0).normal(size=(2, 600)), strict=True))
    assert "well apart" in three.verdict[0]
    assert "convenient split" in analyzed(cloud, 2).verdict[0]


def test_a_center_is_blank_where_no_member_has_the_column():
    table = {"a": [0.0, 0.1, 0.2, 9.0, 9.1], "b": [0.0, 0.1, 0.2, 9.0, 9.1], "c": [1.0, 1.5, 2.5, None, None]}
    analysis = analyzed(table, 2, scale="none")
    assert_allclose(analysis.profiles.centers, [[0.1, 0.1, 5 / 3], [9.05, 9.05, np.nan]])
    assert "c" not in analysis.groups[1].name


def test_skew_and_outlier_groups_are_pointed_out_with_a_log_that_ends_them():
    rng = np.random.default_rng(0)
    table = {"spend": np.r_[rng.lognormal(5, 1.2, 300), 9e4, 1e5], "age": rng.normal(40, 9, 302)}
    outliers, skew = analyzed(table, 3, scale="z").advice
    assert 'group 3 (extreme in "spend")' in outliers
    assert skew.endswith("--log spend")
    assert analyzed(table, 3, log="spend").advice == ()


def test_plain_groups_get_no_advice(three):
    assert three.advice == ()


def test_the_link_to_a_category_is_measured_against_chance():
    table = people().with_columns(coin=pl.Series(np.random.default_rng(0).choice(["heads", "tails"], 120)))
    kind, coin = analyzed(table, 3, columns="height,weight").crosstabs
    assert (kind.column, kind.link, coin.link) == ("kind", "strongly linked", "no clear link")
    assert_array_equal(kind.counts, np.diag([60, 40, 20]))


def test_the_borderline_and_the_outlying_row_are_named():
    table = people((200, 200, 0)).drop("kind")
    odd = pl.DataFrame({"name": ["between", "giant"], "height": [170.0, 150.0], "weight": [55.0, 20.0]})
    found = doubtful_rows(analyzed(pl.concat([table, odd]), 2, scale="none"))
    assert [row.name for row in found.borderline] == ["between"]
    assert (found.outlying[0].name, found.outlying[0].column, found.outlying[0].value) == ("giant", 1, 20)


def test_a_given_k_is_set_beside_the_chosen_one():
    other = other_k(analyzed(people(), 2)).alternative
    assert [group.size for group in other.analysis.groups] == [60, 40, 20]
    assert [sum(count for _, count in sources) for sources in other.sources] == [60, 40, 20]
    assert sorted(other.counterparts) == [0, 1, 2]


def test_left_to_itself_is_what_a_run_without_k_finds():
    rng = np.random.default_rng(0)
    rows = np.array([divmod(group, 5) for group in range(20)]).repeat(15, axis=0) + rng.normal(0, 0.04, (300, 2))
    table = prepared({"x": rows[:, 0], "y": rows[:, 1]}, scale="z")
    told, alone = other_k(analyze(table, SearchOptions(12))).choice, analyze(table, SearchOptions())
    assert (told.k, told.verdict) == (20, alone.verdict[0])


def test_the_elbows_title_agrees_with_the_verdict():
    rng = np.random.default_rng(0)
    bar = np.linspace(0, 40, 900)
    rows = np.r_[np.c_[bar, 0 * bar], np.full((200, 2), [20, 12])] + rng.normal(0, 0.5, (1100, 2))
    choice = analyze(prepared({"x": rows[:, 0], "y": rows[:, 1]}, scale="none"), SearchOptions()).choice
    assert choice.verdict.startswith("The rows fall into 2 clear parts")
    assert choice.headline == f"2 clear parts, in {choice.k} groups"


def test_rows_that_size_limits_displace_are_no_close_calls():
    table = prepared({"x": np.r_[np.linspace(0, 1, 14), np.linspace(9, 10, 6)]}, scale="none")
    analysis = analyze(table, SearchOptions(2, equal_sizes=True))
    found, gaps = doubtful_rows(analysis), np.abs(table.batch.scaled - analysis.model.centers.T)
    ratios = gaps[np.arange(20), analysis.labels] / gaps.min(axis=1)
    assert (found.borderline, found.displaced_count) == ((), 4)
    assert [row.farther for row in found.displaced] == pytest.approx(np.sort(ratios)[:-5:-1] - 1)


@pytest.mark.parametrize(("k", "message"), [(7, "has 6 rows to group"), (3, "fill only 2 groups")])
def test_more_groups_than_rows_is_refused(k, message):
    with pytest.raises(InputError, match=message):
        analyzed({"a": [5, 5, 5, 9, 9, 9]}, k)


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 2.5}, {"k": 1001}, {"starts": 0}, {"effort": float("nan")}, {"algorithm": "quick"}]
)
def test_wrong_search_options_are_refused(options):
    with pytest.raises(InputError, match=f"-{next(iter(options))} cannot be"):
        SearchOptions(**options)


def test_the_search_options_reach_the_search():
    table = prepared(dict(zip("abcde", np.random.default_rng(0).random((5, 200)), strict=True)))

    def cost(**options):
        return analyze(table, SearchOptions(12, **options)).wcss

    once = cost(algorithm="lloyd", starts=1)
    assert cost() < once
    assert cost(algorithm="lloyd", starts=20) < once
    assert cost(algorithm="lloyd", starts=1, seed=1) != once


def test_a_column_of_few_values_is_not_said_to_count_most():
    rng, side = np.random.default_rng(0), np.arange(400) % 2
    refunds = np.where(np.arange(400) < 10, 200 + 300 * side, np.nan)
    frame = {"a": rng.normal(size=400) + 6 * side, "b": rng.normal(size=400), "refund": refunds}
    assert '"a" counted most.' in analyzed(frame, 2, columns="a,b,refund").verdict
