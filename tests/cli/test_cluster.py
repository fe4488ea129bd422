import html
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

from kentron.api import cluster as api
from tests.cli.running import run
from tests.grouping.samples import hostile, people


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people().write_csv("people.csv")


def test_the_demo_fits_a_terminal_with_its_guesses_apart(capsys):
    status, out, err = run(capsys, "cluster", "--example", "wine")
    assert status == 0
    assert out.startswith("wine: 178 rows in 3 groups, on 13 columns")
    assert max(map(len, out.splitlines())) <= 80
    assert "--scale none" in err
    assert "--scale" not in out


def test_json_is_one_object_without_paths(capsys):
    out = run(capsys, "cluster", Path("people.csv").absolute(), "--json", "--model", "model.json").out
    record = json.loads(out)
    assert (record["rows"], record["columns"], record["sizes"]) == (120, ["height", "weight"], [60, 40, 20])
    assert (record["k"], record["clear"], record["tss"]) == (3, True, pytest.approx(238))
    assert record["mse"] == record["wcss"] / 120
    assert record["centers"][0] == pytest.approx([150, 50], abs=1)
    assert record["runner_up"] in (2, 4)
    assert any("names the rows" in note for note in record["notes"])
    assert ".csv" not in out
    assert "clear" not in json.loads(run(capsys, "cluster", "people.csv", "-k", 3, "--json").out)


def test_out_holds_every_row_as_it_was_and_its_group(capsys):
    Path("in.csv").write_text("shop,sales\na,1.50\nb,\nc,2.00\nd,90\n", encoding="utf-8")
    run(capsys, "cluster", "in.csv", "-k", 2, "--out", "out.csv")
    rows = pl.read_csv("out.csv", infer_schema=False).rows()
    assert rows == [("a", "1.50", "1"), ("b", None, None), ("c", "2.00", "1"), ("d", "90", "2")]


def test_the_command_in_the_report_writes_the_same_report(capsys):
    people().rename({"height": "height (cm)"}).write_csv("my people.csv", separator="\t")
    flags = ["-k", 2, "--log", "height (cm)", "--drop", "kind", "--sep", "tab", "--seed", 3, "--keep-totals"]
    run(capsys, "cluster", Path("my people.csv").absolute(), *flags, "--x", "weight", "--report", "report.html")
    first = Path("report.html").read_text(encoding="utf-8")
    Path("report.html").unlink()
    assert str(Path.cwd()) not in first
    run(capsys, *shlex.split(html.unescape(re.search("<pre>(.*)</pre>", first)[1]))[1:])
    assert Path("report.html").read_text(encoding="utf-8") == first


def test_hostile_names_reach_no_stream_as_escapes(capsys):
    hostile().write_csv("hostile.csv")
    for flags in (["-k", 3], ["-k", 3, "--json"], ["--drop", "\x1b[2J"]):
        _, out, err = run(capsys, "cluster", "hostile.csv", *flags)
        assert (out + err).replace("\n", "").isprintable()
        assert "x1b[" in out + err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Name a file, or try --example wine"),
        (["absent.csv"], "absent.csv"),
        (["people.csv", "--example", "wine"], "Give one of them"),
        (["people.csv", "-k", "0"], "-k cannot be 0"),
        (["people.csv", "--x", "height"], "Add --report"),
        (["people.csv", "--report", "r.html", "--color", "nope"], "no such column"),
        (["people.csv", "--report", "r.html", "--y", "kind"], "is not a number"),
        (["people.csv", "--out", "people.csv"], "never overwrites"),
        (["people.csv", "--out", "out.docx"], "out.docx"),
        (["people.csv", "--report", "nowhere/r.html"], "folder does not exist"),
        (["people.csv", "--report", "same", "--model", "same"], "two outputs"),
    ],
)
def test_a_mistake_gets_one_line_before_the_search(capsys, monkeypatch, args, message):
    monkeypatch.delattr(api, "analyze")
    status, out, err = run(capsys, "cluster", *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["people.csv"]


def test_the_fast_algorithm_says_why_it_stopped(capsys):
    status, out, err = run(
        capsys, "cluster", "--example", "wine", "-k", 3, "--algorithm", "fast", "--effort", 2, "--json"
    )
    assert (status, json.loads(out)["stop_reason"]) == (0, "fast")
    assert "stopped early" in err and "no effect" not in err
