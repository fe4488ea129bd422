"""Each step of --scale auto: that it acts on evidence, says so, and leaves plain tables to z-scores."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import kentron

TRUTH = np.arange(300) % 3


def three_groups(seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 3)) + 7 * np.eye(3)[TRUTH], columns=list("abc"))


def beside_noise():
    """One column has plain gaps, and four have none."""
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("noise").assign(size=10 * TRUTH + rng.normal(size=300))


def note_with(grouping, words):
    (note,) = (note for note in grouping.notes if words in note)
    return note


def wcss_of(scaled, groups):
    return ((scaled - scaled.groupby(groups).transform("mean")) ** 2).sum().sum()


@pytest.mark.parametrize("k", [None, 2, 3, 5])
def test_a_plain_table_gets_z_scores(k):
    table = three_groups()
    grouping = kentron.cluster(table, k)
    assert grouping.wcss == pytest.approx(wcss_of((table - table.mean()) / table.std(), grouping.groups))
    assert_array_equal(grouping.groups, kentron.cluster(table, k, scale="z").groups)


def test_range_scales_from_0_to_1():
    table = three_groups()
    grouping = kentron.cluster(table, 3, scale="range")
    assert grouping.wcss == pytest.approx(wcss_of(table / (table.max() - table.min()), grouping.groups))


def test_skewed_amounts_are_logged_and_their_centers_are_still_means():
    table = np.exp(three_groups() / 1.4)
    grouping = kentron.cluster(table)
    assert adjusted_rand_score(TRUTH, grouping.groups) == 1
    assert '"a", "b" and "c" (--scale z' in note_with(grouping, "log scale")
    assert_allclose(grouping.centers, table.groupby(grouping.groups).mean())
    assert_allclose(grouping.to_dict()["overall"], table.mean())


def test_a_wild_value_claims_no_group_and_is_still_far():
    table = three_groups()
    table.loc[7, "b"] = 1e6
    grouping = kentron.cluster(table, 3)
    assert adjusted_rand_score(TRUTH, grouping.groups) == 1
    assert '"b"' in note_with(grouping, "capped")
    assert np.flatnonzero(grouping.assign(table).far).tolist() == [7]
    assert_allclose(grouping.centers, table.groupby(grouping.groups).mean())
    assert not any(",0" in name for name in grouping.names)
    assert 1 in kentron.cluster(table, 3, scale="z").sizes


def test_a_rare_flag_claims_no_group():
    table = three_groups().assign(flag=np.arange(300) < 4).astype(float)
    assert 4 in kentron.cluster(table, 4, scale="z").sizes
    grouping = kentron.cluster(table, 4)
    assert min(grouping.sizes) > 20
    assert '"flag"' in note_with(grouping, "Nearly always")


def test_a_mostly_blank_column_only_describes():
    table = three_groups().assign(refund=np.where(np.arange(300) < 50, np.arange(300.0) ** 1.1, np.nan))
    grouping = kentron.cluster(table)
    assert grouping.columns == ["a", "b", "c"]
    assert_allclose(grouping.to_dict()["profile"]["refund"], table.refund.groupby(grouping.groups).mean())
    assert "--columns +refund" in note_with(grouping, "Mostly blank")
    assert "refund" in kentron.cluster(table, 3, columns="+refund").columns


def test_a_column_in_two_units_counts_once():
    table = three_groups()
    twice = kentron.cluster(table.assign(inches=table.a / 2.54), 3)
    assert twice.wcss == pytest.approx(kentron.cluster(table, 3).wcss)
    assert '"a" and "inches"' in note_with(twice, "count once")


def test_noise_columns_hide_no_gaps():
    table = beside_noise()
    grouping = kentron.cluster(table)
    result = grouping.to_dict()
    assert (adjusted_rand_score(TRUTH, grouping.groups), result["clear"]) == (1, True)
    assert result["parts"] == [[1], [2], [3]]
    scores = (table - table.mean()) / table.std()
    share = 1 - wcss_of(scores, grouping.groups) / (scores**2).sum().sum()
    assert f'account for {share:.0%} of the variation between rows. "size" counted most.' in result["verdict"]
    assert_array_equal(kentron.cluster(table, 3).groups, grouping.groups)
    assert "no real gaps" not in kentron.cluster(table, scale="z").to_dict()["verdict"]


def test_the_saved_scale_places_rows_as_its_page_says(tmp_path):
    table = beside_noise()
    table.loc[:9, "noise1"] = np.nan
    grouping = kentron.cluster(table, model=tmp_path / "model.json")
    model = json.loads((tmp_path / "model.json").read_bytes())
    offsets, scales = ([column[key] for column in model["columns"]] for key in ("offset", "scale"))
    matrix, fill = (np.array(model["learned"][key]) for key in ("matrix", "fill"))
    rows, centers = (table.to_numpy() - offsets) / scales, np.array([group["center"] for group in model["groups"]])
    nearest = np.nansum((rows[:, None] - fill) ** 2 * (matrix**2).sum(axis=1), axis=2).argmin(axis=1)
    rows = np.where(np.isnan(rows), fill[nearest], rows) @ matrix
    assert_array_equal(((rows[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1) + 1, grouping.groups)
    saved = kentron.load(tmp_path / "model.json")
    assert_array_equal(saved.assign(table).groups, grouping.groups)
    assert_allclose(saved.centers, table.groupby(grouping.groups).mean())


def test_a_file_in_parts_gets_the_same_preparation(tmp_path):
    table = beside_noise().assign(spend=np.random.default_rng(2).lognormal(0, 1.5, 300))
    table.to_csv(tmp_path / "t.csv", index=False)
    whole, parts = (kentron.cluster(tmp_path / "t.csv", load=load) for load in ("whole", "parts"))
    assert note_with(parts, "was learned")
    assert_array_equal(parts.groups, whole.groups)
    assert_allclose(parts.centers, whole.centers)
    assert parts.wcss == pytest.approx(whole.wcss)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["wide", "amounts", "categories"])
def test_no_groups_are_invented(kind, seed):
    rng = np.random.default_rng(seed)
    values = {
        "wide": rng.normal(size=(80, 20)),
        "amounts": rng.lognormal(0, 1.2, (600, 5)) * (rng.random((600, 5)) < 0.6),
        "categories": rng.choice(["bus", "car", "bike"], (600, 4)),
    }[kind]
    result = kentron.cluster(pd.DataFrame(values).add_prefix("x")).to_dict()
    assert (result["clear"], len(result["parts"])) == (False, 1)


def test_emphasis_counts_a_column_so_many_times():
    table = three_groups()
    grouping = kentron.cluster(table, 3, emphasis={"a": 2, "c": 0.5})
    scaled = (table - table.mean()) / table.std() * np.sqrt([2, 1, 0.5])
    assert grouping.wcss == pytest.approx(wcss_of(scaled, grouping.groups))
    assert grouping.wcss == kentron.cluster(table, 3, emphasis="a=2, c=0.5").wcss


@pytest.mark.parametrize(
    ("emphasis", "message"),
    [("a", "Income=2"), ("a=0", "above 0"), ("a=2,b", "cannot be"), ("c=2", "does not form"), ("z=2", "no such")],
)
def test_a_wrong_emphasis_is_explained(emphasis, message):
    with pytest.raises(kentron.InputError, match=message):
        kentron.cluster(three_groups(), drop="c", emphasis=emphasis)


@pytest.mark.parametrize(("name", "least"), [("iris", 0.85), ("possum", 0.9), ("bdims", 0.85), ("penguins", 0.9)])
def test_real_classes_that_z_scores_miss(public_data, name, least):
    table = pd.read_csv(public_data / "real" / f"{name}.csv.gz")
    classes = table.pop("label")
    assert adjusted_rand_score(classes, kentron.cluster(table, classes.nunique()).groups) >= least


def test_the_pitches_keep_the_values_of_r(public_data):
    found = [kentron.cluster(public_data / "examples/scherzer_2019.csv", k).wcss for k in range(2, 9)]
    assert_allclose(found, [2946.3975, 1477.3301, 710.2471, 516.3439, 452.9002, 405.7190, 374.6004], rtol=1e-4)


def test_the_learned_scale_has_the_same_bits_on_any_number_of_threads(public_data):
    table = pd.read_csv(public_data / "real/splice.csv.gz").drop(columns="label")
    costs = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            costs.add(kentron.cluster(table, 3).wcss)
    assert len(costs) == 1
