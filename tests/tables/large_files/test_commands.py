"""Files that are read in parts, judged by the same files read whole."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from numpy.testing import assert_allclose

import kentron
from kentron.api.cluster import group_prepared, prepare_request
from kentron.api.request import Request
from kentron.tables import limits
from kentron.tables.writing import parquet
from tests.cli.running import run
from tests.grouping.samples import people

ROWS = 3000


@pytest.fixture(autouse=True)
def small_limits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "MAX_WHOLE_BYTES", 30_000)
    monkeypatch.setattr(limits, "PART_BYTES", 30_000)
    monkeypatch.setattr(limits, "sample_size", lambda n_columns: 300)


def table():
    """Sorted by group, so that no part stands for the whole."""
    return people((1500, 1000, 500)).with_row_index("entry", 1)


def saved(frame, name):
    if name.endswith(".npy"):
        np.save(name, frame.select("height", "weight").to_numpy().astype(np.float32))
    elif name.endswith(".csv"):
        frame.write_csv(name)
    else:
        frame.write_parquet(name, partition_by=None if "." in name else "kind")
    return name


def with_cell(row, column, value):
    frame = table()
    return frame.with_columns(frame[column].cast(pl.String).scatter(row, value))


def clustered(capsys, *args):
    status, out, err = run(capsys, "cluster", *args, "--json")
    assert status == 0, err
    return json.loads(out)


def assert_as_whole(capsys, name, *flags, suffix="csv", only_parts=()):
    parts = clustered(capsys, name, *flags, *only_parts, "--out", f"parts.{suffix}")
    whole = clustered(capsys, name, *flags, "--out", f"whole.{suffix}", "--load", "whole")
    assert parts["sample_rows"] < ROWS / 4
    assert "sample_rows" not in whole
    for key in ("rows", "rows_without_group", "columns", "k", "sizes", "crosstabs"):
        assert parts[key] == whole[key]
    for key in ("wcss", "tss", "centers", "overall"):
        assert_allclose(parts[key], whole[key], rtol=1e-9)
    read = pl.read_parquet if suffix == "parquet" else lambda path: pl.Series([Path(path).read_bytes()])
    assert read(f"parts.{suffix}").equals(read(f"whole.{suffix}"))
    return parts


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["t.csv", "t.npy", "t.parquet", "folder"])
def test_each_format_gives_the_groups_of_all_rows(capsys, name, suffix):
    chosen = [] if (name, suffix) == ("t.csv", "csv") else ["-k", 3]
    result = assert_as_whole(capsys, saved(table(), name), *chosen, suffix=suffix)
    assert (result["sizes"], len(result["columns"])) == ([1500, 1000, 500], 2)
    assert any("all 3,000 rows" in note for note in result["notes"])


@pytest.mark.parametrize(
    "flags",
    ["--blank missing", "--blank drop --log weight", "--blank drop --metric cosine", "--blank zero --scale none"],
)
def test_blanks_and_scales_are_those_of_all_rows(capsys, flags):
    assert_as_whole(capsys, saved(with_cell([1700, 2990], "weight", None), "t.csv"), "-k", 3, *flags.split())


def test_a_file_as_people_save_it(capsys):
    frame = table().with_columns(name=pl.col("name") + '\n"Zoë"; junior')
    text = frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n", float_precision=2)
    Path("t.csv").write_bytes(
        f"Survey\r\n\r\n{text};Total;500000,0;190000,0;\r\n\r\nSource: simulated\r\n".encode("cp1252")
    )
    result = assert_as_whole(capsys, "t.csv", "-k", 3)
    assert result["rows"] == ROWS
    assert any("row 6004 as totals" in note for note in result["notes"])


def test_what_the_sample_misses_still_counts(capsys):
    rare = pl.Series("rare", np.zeros(ROWS)).scatter([1234, 2345], 1.0)
    result = assert_as_whole(capsys, saved(table().with_columns(rare), "t.csv"), "-k", 4, "--report", "report.html")
    assert result["groups"][3]["members"] == ["person 1234", "person 2345"]


@pytest.mark.parametrize(
    ("name", "value", "flags", "message"),
    [
        ("t.csv", "12..5", [], 'row 2779, column "weight": "12..5" is not a number'),
        ("t.parquet", "inf", [], 'row 2778, column "weight": "inf" is not a number'),
        ("t.csv", "-4", ["--log", "weight"], 'row 2779, column "weight": a negative number'),
        ("t.csv", None, ["--metric", "cosine"], "row 2779 has a blank"),
        ("t.csv", "90", ["--equal-sizes"], "--equal-sizes does not combine with a file that is read in parts"),
        ("t.csv", "90", ["--out", "t.xlsx"], "--load whole"),
    ],
)
def test_a_fault_deep_in_the_file_is_named(capsys, name, value, flags, message):
    status, _, err = run(capsys, "cluster", saved(with_cell(2777, "weight", value), name), "-k", 3, *flags)
    assert (status, message in err) == (2, True), err


def test_predict_places_every_row(capsys):
    kentron.cluster(people(), 3, model="model.json")
    name = saved(with_cell(2777, "weight", "900"), "t.csv")
    parts, whole = (
        run(capsys, "predict", "model.json", name, "--json", "--out", f"{load}.csv", "--load", load).out
        for load in ("auto", "whole")
    )
    assert json.loads(parts) == json.loads(whole)
    assert Path("auto.csv").read_bytes() == Path("whole.csv").read_bytes()
    text = run(capsys, "predict", "model.json", name).out
    assert "3,000 rows" in text
    assert text == run(capsys, "predict", "model.json", name, "--load", "whole").out


def test_each_pass_is_numbered_and_reported_to_its_end():
    request, last = Request.of(saved(table(), "t.parquet"), k=3, out="out.csv"), {}

    def progress(stage, done, most):
        last[stage] = done / most

    group_prepared(prepare_request("t.parquet", request, progress), request, progress)
    assert [int(stage.split()[1][:-1]) for stage in last] == list(range(1, len(last) + 1))
    assert set(last.values()) == {1}
    assert list(last)[-1].endswith("writing")


def test_ctrl_c_leaves_no_file(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def interrupt(pieces, *_):
        assert all(piece.exists() for piece in pieces)
        raise KeyboardInterrupt

    monkeypatch.setattr(parquet, "_join_pieces", interrupt)
    assert run(capsys, "cluster", saved(table(), "t.npy"), "-k", 3, "--out", "out.parquet").status == 130
    assert [path.name for path in tmp_path.iterdir()] == ["t.npy"]


def test_a_full_disk_costs_only_time(capsys, monkeypatch):
    monkeypatch.setattr("kentron.tables.large_files.parts._has_room", lambda n_bytes: False)
    assert_as_whole(capsys, saved(table(), "t.npy"), "-k", 3)


def test_a_cluster_gives_the_same_groups(capsys):
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        on_it = "--scheduler", cluster.scheduler_address
        assert_as_whole(capsys, saved(table(), "t.csv"), "-k", 3, only_parts=on_it)
        assert any("kentron" in name for name in cluster.scheduler.task_prefixes)
        status, _, err = run(capsys, "cluster", saved(with_cell(2777, "weight", "x"), "t.csv"), *on_it)
    assert (status, 'row 2779, column "weight"' in err) == (2, True)


def test_a_file_of_the_input_folder_is_never_overwritten(capsys):
    member = next(Path(saved(table(), "folder")).rglob("*.parquet"))
    before = member.read_bytes()
    assert run(capsys, "cluster", "folder", "--out", member).status == 2
    assert member.read_bytes() == before


@pytest.mark.parametrize(("label", "statistic"), [("", pl.sum), ("Average", pl.mean)])
def test_a_row_that_sums_up_all_parts_is_left_out(capsys, label, statistic):
    height, weight = table().select(statistic("height", "weight")).row(0)
    Path("t.csv").write_text(f"{table().write_csv()},{label},{height},{weight},\n", encoding="utf-8")
    assert assert_as_whole(capsys, "t.csv", "-k", 3)["rows"] == ROWS


def test_all_parts_are_read_in_one_encoding(capsys):
    names = pl.Series(["Ann"] * ROWS).scatter(range(1400, 1700), "Екатерина Смирнова").scatter(2900, "Ян")
    Path("t.csv").write_bytes(table().with_columns(name=names).write_csv().encode("cp1251"))
    clustered(capsys, "t.csv", "-k", 3, "--out", "out.csv")
    assert pl.read_csv("out.csv")["name"].to_list() == names.to_list()


@pytest.mark.parametrize("block", [5, 1500])
def test_subtotals_are_found_wherever_the_parts_end(capsys, block):
    items = table().select("name", "height", "weight")
    sums = pl.col("height", "weight").sum()
    blocks = [
        pl.concat([rows, rows.select(pl.lit(f"Team {at} total").alias("name"), sums)])
        for at, rows in enumerate(items.iter_slices(block))
    ]
    assert clustered(capsys, saved(pl.concat(blocks), "t.csv"), "-k", 3)["sizes"] == [1500, 1000, 500]


def test_a_long_second_table_is_not_read_as_more_rows(capsys):
    Path("t.csv").write_text(table().write_csv() + "\nLast year\n" + table().write_csv(), encoding="utf-8")
    status, _, err = run(capsys, "cluster", "t.csv", "-k", 3)
    assert (status, "row 3003: a second table" in err) == (2, True)
    assert clustered(capsys, "t.csv", "-k", 3, "--load", "whole")["rows"] == ROWS


def test_closing_statistics_are_left_out_of_a_file_in_parts(capsys):
    items = table().select("name", "height", "weight")
    rows = [items.min().with_columns(name=pl.lit("Min")), items.max().with_columns(name=pl.lit("Max"))]
    rows.append(items.median().with_columns(name=pl.lit("Median")))
    assert clustered(capsys, saved(pl.concat([items, *rows], how="vertical_relaxed"), "t.csv"), "-k", 3)["rows"] == ROWS
