import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import kentron
from tests.cli.running import run
from tests.grouping.samples import people


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people().write_csv("people.csv")


def rays():
    """Three directions, at lengths that differ far more than the directions do."""
    rng = np.random.default_rng(0)
    truth = np.repeat([1, 2, 3], [60, 40, 20])
    return (np.eye(4)[truth] + rng.normal(0.2, 0.04, (120, 4))) * rng.lognormal(0, 2, (120, 1)), truth


def test_cosine_groups_by_direction_and_its_model_does_too():
    values, truth = rays()
    grouping = kentron.cluster(values, metric="cosine", model="model.json", report="report.html")
    assert grouping.groups.tolist() == truth.tolist()
    units = values / np.linalg.norm(values, axis=1, keepdims=True)
    sums = np.array([units[truth == group].sum(axis=0) for group in (1, 2, 3)])
    assert_allclose(grouping.centers, [values[truth == group].mean(axis=0) for group in (1, 2, 3)])
    distances = 1 - (units * (sums / np.linalg.norm(sums, axis=1, keepdims=True))[truth - 1]).sum(axis=1)
    assert_allclose(grouping.wcss, distances.sum())
    placed = kentron.load("model.json").assign(values * 1e-6)
    assert placed.groups.tolist() == truth.tolist()
    assert_allclose(placed.distances, distances)


def test_a_constant_column_has_its_part_in_a_direction():
    assert kentron.cluster({"a": [1, 2, 50, 60], "b": [7] * 4}, 2, metric="cosine").columns == ["a", "b"]


@pytest.mark.parametrize(
    ("flags", "least", "most"),
    [("--equal-sizes", 40, 40), ("--size-min 30", 30, 120), ("--size-max 45 --metric cosine", 1, 45)],
)
def test_limits_hold_in_what_is_printed_and_written(capsys, flags, least, most):
    outputs = "--json", "--out", "out.csv", "--report", "report.html"
    record = json.loads(run(capsys, "cluster", "people.csv", "-k", 3, *flags.split(), *outputs).out)
    written = pl.read_csv("out.csv").group_by("group").agg(pl.len(), pl.mean("height", "weight")).sort("group")
    assert record["sizes"] == written["len"].to_list() == sorted(record["sizes"], reverse=True)
    assert all(least <= size <= most for size in record["sizes"])
    if "cosine" not in flags:
        assert_allclose(record["centers"], written.select("height", "weight"))
    assert any("predict gives the nearest" in note for note in record["notes"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--metric cosine --scale z", "--metric cosine does not combine with --scale z"),
        ("--metric cosine --log height", "--metric cosine does not combine with --log"),
        ("--metric cosine --algorithm hartigan", "does not combine with --algorithm hartigan"),
        ("--metric cosine --columns height", "needs two columns"),
        ("--equal-sizes --size-max 50", "--equal-sizes does not combine with --size-max"),
        ("--size-min 50 -k 3", "3 x 50 = 150 rows"),
        ("--size-min 5 --algorithm hartigan", "--size-min does not combine with --algorithm hartigan"),
    ],
)
def test_what_does_not_combine_is_refused_by_name(capsys, flags, message):
    status, _, err = run(capsys, "cluster", "people.csv", *flags.split())
    assert (status, message in err) == (2, True), err


def test_a_zero_row_is_named_by_its_line(capsys):
    pl.DataFrame({"a": [1.5, 2, 0, 4], "b": [3.5, 1, 0, 2]}).write_csv("zero.csv")
    assert "zero.csv, row 4 is all zeros" in run(capsys, "cluster", "zero.csv", "--metric", "cosine").err
