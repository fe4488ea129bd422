import json
from pathlib import Path

import polars as pl
import pytest

import kentron
from tests.cli.running import run
from tests.grouping.samples import people


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kentron.cluster(people(), 3, model="model.json")
    Path("new.csv").write_text(
        "weight,name,height,age\n99,Stout,171,5\n,Unknown,,7\n50,Typo,1500,6\n", encoding="utf-8"
    )


def test_few_rows_are_listed_with_their_groups(capsys):
    status, out, _ = run(capsys, "predict", "model.json", "new.csv")
    assert status == 0
    assert "Stout    group 3\nUnknown  no group\nTypo     group 2, far\n" in out


def test_out_adds_the_group_and_the_flag(capsys):
    run(capsys, "predict", "model.json", "new.csv", "--out", "out.csv")
    assert pl.read_csv("out.csv").select("name", "group", "far").rows() == [
        ("Stout", 3, False),
        ("Unknown", None, False),
        ("Typo", 2, True),
    ]


def test_json_has_a_value_for_each_row(capsys):
    record = json.loads(run(capsys, "predict", "model.json", "new.csv", "--json").out)
    assert (record["groups"], record["far"], record["distances"][1]) == ([3, None, 2], [False, False, True], None)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["new.csv", "model.json"], "not a Kentron model"),
        (["model.json", "short.csv"], 'needs: "weight"'),
        (["model.json", "new.csv", "--out", "new.csv"], "never overwrites"),
        (["model.json", "new.csv", "--out", "model.json"], "never overwrites"),
    ],
)
def test_a_mistake_gets_one_line(capsys, args, message):
    Path("short.csv").write_text("name,height\na,170\n", encoding="utf-8")
    status, out, err = run(capsys, "predict", *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_name_that_starts_with_a_tilde_is_a_plain_name(capsys):
    Path("new.csv").rename("~draft.csv")
    assert run(capsys, "predict", "model.json", "~draft.csv", "--out", "~out.csv").status == 0
    assert pl.read_csv(Path("~out.csv").read_bytes())["group"].to_list() == [3, None, 2]
