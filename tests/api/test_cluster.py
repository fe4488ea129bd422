import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import kentron
from kentron.errors import InputError
from tests.grouping.samples import hostile, people

TRUTH = np.repeat([1, 2, 3], [60, 40, 20])


@pytest.mark.parametrize(
    "convert",
    [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, lambda t: t["height", "weight"].to_numpy()],
)
def test_any_kind_of_table_gives_the_groups_with_no_options(convert):
    grouping = kentron.cluster(convert(people()))
    assert_array_equal(grouping.groups, TRUTH)
    assert (grouping.k, grouping.sizes) == (3, [60, 40, 20])


def test_groups_fit_the_dataframe_that_has_blank_and_total_rows():
    frame = pd.DataFrame({"shop": ["a", None, "b", "c", "d", "Total"], "sales": [1.5, None, 2.0, 2.5, 90.0, 96.0]})
    grouping = kentron.cluster(frame, 2)
    assert grouping.groups.tolist() == grouping.predict(frame).tolist() == [1, 0, 1, 1, 2, 0]


def test_a_loaded_model_predicts_as_the_grouping_does(tmp_path):
    grouping = kentron.cluster(people(), 3, log=["weight"], model=tmp_path / "model.json")
    model = kentron.load(tmp_path / "model.json")
    assert_array_equal(model.predict(people().select("weight", "height")), TRUTH)
    assert_allclose(model.centers, grouping.centers)
    assert (model.names, model.columns) == (grouping.names, ["height", "weight"])


def test_far_rows_raise_a_warning_and_a_flag():
    grouping, rows = kentron.cluster(people(), 3), pl.DataFrame({"height": [150, 15], "weight": [50, 50]})
    with pytest.warns(kentron.FarRowsWarning, match="row 2"):
        grouping.predict(rows)
    assert grouping.assign(rows).far.tolist() == [False, True]


def test_no_method_writes_over_the_input(tmp_path):
    path = tmp_path / "people.csv"
    people().write_csv(path)
    grouping = kentron.cluster(path, 3)
    for write in (grouping.save, grouping.report, grouping.write):
        with pytest.raises(kentron.InputError, match="never overwrites"):
            write(path)
    assert pl.read_csv(path).equals(people())


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="Did you mean columns"):
        kentron.cluster(people(), colums=["height"])


def test_a_notebook_shows_the_groups_with_names_as_text():
    html = kentron.cluster(hostile(), 3)._repr_html_()
    assert "&lt;img src=x" in html
    assert "<img" not in html
    assert "20 rows in 3 groups" in html


def test_the_pitches_have_rs_cost_and_real_units(public_data):
    grouping = kentron.cluster(public_data / "examples/scherzer_2019.csv", 5, starts=25)
    assert grouping.wcss == pytest.approx(516.3439, abs=1e-3)
    assert grouping.sizes == [1340, 564, 400, 242, 223]
    assert_allclose(grouping.centers[0], [94.9, -1.02, 1.19], atol=0.05)


def test_the_pitches_are_clear_groups_with_slider_and_cutter_the_close_pair(public_data):
    path = public_data / "examples/scherzer_2019.csv"
    record = kentron.cluster(path).to_dict()
    assert record["clear"]
    assert {record["k"], record["runner_up"]} == {4, 5}
    record = kentron.cluster(path, 5).to_dict()
    types = record["crosstabs"][0]
    commonest = [types["levels"][np.argmax(row)] for row in types["counts"]]
    assert f"closest pair, groups {commonest.index('SL') + 1} and {commonest.index('FC') + 1}" in record["verdict"]


@pytest.mark.parametrize("seed", range(3))
def test_the_pitches_survive_a_tenth_of_their_cells_blanked(public_data, seed):
    pitches = pd.read_csv(public_data / "examples/scherzer_2019.csv")
    numbers = pitches.drop(columns="pitch_type")
    groups = kentron.cluster(numbers.mask(np.random.default_rng(seed).random(numbers.shape) < 0.1), 5).groups
    assert adjusted_rand_score(pitches["pitch_type"], groups) > 0.9


def test_the_cakes_have_no_elbow_and_the_cheesecakes_together(public_data):
    path = public_data / "examples/cakes.csv"
    assert "no clear elbow" in kentron.cluster(path).summary()
    record = kentron.cluster(path, 5).to_dict()
    assert (record["rows"], len(record["columns"]), record["sizes"]) == (18, 33, [11, 3, 2, 1, 1])
    assert (record["tss"], record["wcss"]) == pytest.approx((561, 325.6647), abs=1e-3)
    assert record["groups"][1]["members"] == ["Cheesecake", "Rum Cheesecake", "Blender Cheesecake"]


@pytest.mark.parametrize(
    ("file", "rows", "columns"),
    [
        ("wholesale_customers_id.csv", 440, 6),
        ("wholesale_customers_notes.csv", 440, 6),
        ("penguins_raw.csv", 342, 6),
        ("countries_of_the_world.csv", 224, 18),
        ("water-treatment.data", 528, 38),
        ("btw21_strukturdaten.csv", 299, 48),
        ("world_development.xlsx", 2704, 22),
    ],
)
def test_published_tables_need_no_flags(public_data, file, rows, columns):
    grouping = kentron.cluster(public_data / "tables" / file, 3)
    assert (sum(grouping.sizes), len(grouping.columns)) == (rows, columns)


def test_one_row_can_be_predicted_in_any_natural_form():
    grouping = kentron.cluster(people(), 3)
    row = {"weight": 99, "name": "new", "height": 171}
    for given in (row, pd.Series(row), [171, 99], np.array([171, 99])):
        assert grouping.predict(given).tolist() == [3]
    for given in (np.ma.masked_equal([0, 99], 0), {"height": np.ma.masked, "weight": 99}, [None, 99]):
        assert grouping.predict(given).tolist() == [3]
    assert kentron.cluster({"x": [1, 3, 2, 8, 9]}, 2).predict(pd.Series([2, 9], name="x")).tolist() == [1, 2]


def test_an_unknown_option_names_the_right_one():
    with pytest.raises(TypeError, match=r"Did you mean k\?"):
        kentron.cluster(people(), n_clusters=3)
    with pytest.raises(TypeError, match=r"Did you mean sheet\?"):
        kentron.cluster(people(), 3).predict(people(), shet=1)


def test_a_report_is_not_written_under_the_name_of_another_format(tmp_path):
    with pytest.raises(InputError, match=r"End it in \.html"):
        kentron.cluster(people(), 3, out=tmp_path / "groups.csv", report=tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


def test_an_unnamed_series_is_read_as_a_list_is():
    values = [1.0, 2.5, 1.5, 20.0, 22.5]
    grouping = kentron.cluster(values, 2)
    assert list(grouping.predict(pd.Series(values))) == [1, 1, 1, 2, 2]


def test_an_input_under_the_home_folder_is_not_written_over(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "t.csv").write_text("a,b\n1,2\n2,1\n9,9\n8,7\n", encoding="utf-8")
    with pytest.raises(InputError, match="never overwrites"):
        kentron.cluster("~/t.csv", 2).save(tmp_path / "t.csv")


def test_groups_and_predictions_fit_the_rows_that_pandas_reads(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("shop,sales\na,1.5\nb,2\nSubtotal,3.5\n\nc,2.5\n,\nd,90\nSubtotal,92.5\n", encoding="utf-8")
    expected = [1, 1, 0, 1, 0, 2, 0]
    assert len(pd.read_csv(path)) == len(expected)
    for load in ("whole", "parts"):
        grouping = kentron.cluster(path, 2, load=load)
        assert grouping.groups.tolist() == grouping.predict(path, load=load).tolist() == expected


def test_a_sheet_is_grouped_as_it_is_shown(tmp_path):
    path, out = tmp_path / "t.xlsx", tmp_path / "out.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("R&D")
        rows = [["team", "pay", "x"], ["", 9, 1.5], ["", 70, 2], ["b", 8, 500], ["b", 60, 8], ["c", 5, 9]]
        sheet.merge_range("C3:C4", "")
        for at, row in enumerate(rows, 1):
            sheet.write_row(at, 2, row)
        sheet.write("C3", "a")
        sheet.set_row(4, options={"hidden": True})
        sheet.set_column("D:D", options={"hidden": True})
    grouping = kentron.cluster(path, 2, out=out)
    assert (grouping.columns, sorted(grouping.centers.ravel()), grouping.groups[2]) == (["x"], [1.75, 8.5], 0)
    assert sum("--keep-hidden" in note for note in grouping.notes) == 2
    assert kentron.cluster(path, 2, columns=["+pay"]).columns == ["pay", "x"]
    everything = kentron.cluster(path, 2, keep_hidden=True)
    assert (everything.columns, sum(everything.sizes)) == (["pay", "x"], 5)
    assert pl.read_excel(out)["team"].to_list() == [*"aabbc"]
    again = kentron.cluster(out, 2, drop=["group"])
    assert (again.columns, sum(again.sizes)) == (["x"], 4)


def test_a_code_that_the_fit_read_as_a_blank_is_one_in_later_rows_of_any_kind(tmp_path):
    rng, is_old = np.random.default_rng(0), np.arange(60) % 2
    frame = pd.DataFrame({"age": rng.normal(25 + 40 * is_old), "pay": rng.normal(10 + 30 * is_old)}).round(1)
    frame.loc[[1, 3], "age"] = -999
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    fitted = kentron.cluster(tmp_path / "t.csv", k=2, model=tmp_path / "model.json")
    carried_on = kentron.cluster(frame, start_from=fitted)
    young, old = fitted.groups[[0, 5]]
    for model in fitted, kentron.load(tmp_path / "model.json"), carried_on:
        for rows in frame, tmp_path / "t.parquet":
            assert model.predict(rows).tolist() == np.where(is_old, old, young).tolist()
        assert model.centers[old - 1, 0] == pytest.approx(frame.age[5::2].mean())
        assert model.assign({"age": -999, "pay": 40}, keep_999=True).groups.tolist() == [young]
