"""No output replaces a file of another kind, through any door."""

import gzip
from pathlib import Path

import pytest

import kentron
from tests.cli.running import run
from tests.tables.plain import workbook

CSV = b"name,x\nAnn,1\nBo,2\n"
IRIS = ["--example", "iris"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (["explore", "--export"], "class.xlsx", workbook(Data=[["x"], [1]])),
        (["explore", "--export"], "class", CSV),
        (["cluster", *IRIS, "--report"], "marks.html", CSV),
        (["cluster", *IRIS, "--report"], "key", b"one line"),
        (["cluster", *IRIS, "--model"], "class.csv", CSV),
        (["cluster", *IRIS, "--model"], "settings.json", b'{"theme": "dark"}'),
        (["cluster", *IRIS, "--model"], "rows.json", b"[\n 1,\n 2\n]"),
        (["cluster", *IRIS, "--out"], "packed.csv", gzip.compress(CSV)),
        (["cluster", *IRIS, "--out"], "book.csv", workbook(Data=[["x"], [1]])),
        (["cluster", *IRIS, "--out"], "locked.xlsx", b"\xd0\xcf\x11\xe0" + bytes(99)),
        (["cluster", *IRIS, "--out"], "calc.xlsx", b"PK\x03\x04" + bytes(26) + b"mimetypeapplication/vnd.oasis"),
        (["cluster", *IRIS, "--out"], "survey.csv", b"ASCII SPSS PORT FILE\r\n0000"),
        (["elbow", *IRIS, "--plot"], "table.png", CSV),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_command_spares_a_file_of_another_kind(capsys, command, name, content):
    Path(name).write_bytes(content)
    status, _, err = run(capsys, *command, name)
    assert (status, Path(name).read_bytes()) == (2, content)
    assert f"{name} exists and is not" in err


def test_python_spares_one_too_even_behind_a_link():
    Path("class.parquet").write_bytes(CSV)
    Path("link.html").symlink_to("class.parquet")
    grouping, page = kentron.cluster([1.5, 2.5, 9], 2), kentron.explore([1.5, 2.5, 9], offline=True)
    for write in (grouping.save, grouping.report, page.save):
        with pytest.raises(kentron.InputError, match="does not replace"):
            write("link.html")
    with pytest.raises(kentron.InputError, match="does not replace"):
        grouping.write("class.parquet")
    assert Path("class.parquet").read_bytes() == CSV


@pytest.mark.parametrize(
    "command",
    [
        ["explore", "--example", "nine-values", "--export", "page"],
        ["cluster", *IRIS, "-k", 2, "--report", "report", "--model", "model", "--out", "out.csv"],
        *(["cluster", *IRIS, "-k", 2, "--out", f"out.{suffix}"] for suffix in ("xlsx", "parquet")),
        *(["elbow", *IRIS, "--k-max", 3, "--plot", f"plot.{suffix}"] for suffix in ("png", "svg", "pdf", "jpg")),
    ],
)
def test_a_command_replaces_its_own_output(capsys, command):
    assert [run(capsys, *command).status for _ in range(2)] == [0, 0]
