import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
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


def test_a_name_picks_the_column_that_sets_the_group_apart():
    noise = np.random.default_rng(0).normal(size=(90, 7))
    noise[:, :3] += 12 * np.repeat(np.eye(3), [40, 30, 20], axis=0)
    analysis = analyzed(dict(zip("abcdefg", noise.T, strict=True)), 3, scale="none")
    for group, column in zip(analysis.groups, "abc", strict=True):
        traits = dict(trait.split() for trait in group.name.split(", "))
        assert float(traits[column]) == pytest.approx(12, abs=1)
        assert set(traits) <= set("abc")


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(2, 12), st.sampled_from([1e-3, 1.0, 1e3]))
def test_names_are_unique_and_state_their_own_center(seed, n_columns, k, unit):
    values = np.random.default_rng(seed).lognormal(size=(n_columns, 50)) * unit
    analysis = analyzed(dict(zip("abcd", values, strict=False)), k)
    assert len({group.name for group in analysis.groups}) == k
    for group, center in zip(analysis.groups, analysis.profiles.centers, strict=True):
        for column, shown in (trait.split() for trait in group.name.split(", ")):
            half_digit = 0.5 * 10.0 ** -len(shown.partition(".")[2])
            assert abs(float(shown.replace(",", "")) - center["abcd".index(column)]) <= half_digit * 1.0001


def test_skew_and_outlier_groups_are_pointed_out_with_a_log_that_ends_them():
    rng = np.random.default_rng(0)
    table = {"spend": np.r_[rng.lognormal(5, 1.2, 300), 9e4, 1e5], "age": rng.normal(40, 9, 302)}
    outliers, skew = analyzed(table, 3).advice
    assert 'group 3 (extreme in "spend")' in outliers
    assert skew.endswith("--log spend")
    assert analyzed(table, 3, log="spend").advice == ()


def test_plain_groups_get_no_advice(three):
    assert three.advice == ()


def test_the_link_to_a_category_is_measured_against_chance():
    table = people().with_columns(coin=pl.Series(np.random.default_rng(0).choice(["heads", "tails"], 120)))
    kind, coin = analyzed(table, 3).crosstabs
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


@pytest.mark.parametrize(("k", "message"), [(7, "has 6 rows to group"), (3, "fill only 2 groups")])
def test_more_groups_than_rows_is_refused(k, message):
    with pytest.raises(InputError, match=message):
        analyzed({"a": [5, 5, 5, 9, 9, 9]}, k)


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 2.5}, {"k": 1001}, {"starts": 0}, {"effort": float("nan")}, {"algorithm": "fast"}]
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
