import csv
import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from kentron.errors import InputError
from kentron.outputs import check_outputs
from kentron.tables import check_table_output, read_table, write_table
from kentron.tables.formats import delimited
from tests.tables.plain import contents, workbook


@pytest.fixture
def written(tmp_path):
    def write(table, suffix=".csv"):
        path = tmp_path / f"out{suffix}"
        write_table(table, {"group": np.arange(table.n_rows) + 1.0}, path)
        return path

    return write


def rows_of(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("typed_from", [0, 10**6])
def test_every_row_keeps_its_cells(read, written, monkeypatch, typed_from):
    monkeypatch.setattr(delimited, "TYPED_FROM_BYTES", typed_from)
    table = read('Title\n,id ,x,y\n a ,007,1.50,"$1,200"\n\nb,008,NA,$5\n,,,\nc,009,2e0,$6\nTotal,,3.5,"$1,211"\n')
    assert rows_of(written(table)) == [
        ["", "id ", "x", "y", "group"],
        [" a ", "007", "1.50", "$1,200", "1"],
        ["b", "008", "NA", "$5", "2"],
        ["", "", "", "", ""],
        ["c", "009", "2e0", "$6", "3"],
        ["Total", "", "3.5", "$1,211", ""],
    ]


def test_a_semicolon_file_stays_one(read, written):
    path = written(read("name;x\nCrème;1,5\n".encode("cp1252")))
    assert path.read_bytes() == "name;x;group\nCrème;1,5;1\n".encode("utf-8-sig")


def test_formulas_stay_text_and_negative_numbers_stay_numbers(read, written):
    table = read("=name,x\n=1+1,-1.5\n@SUM(A1),-2e3\n-2+3,+4\n +cmd,-$5\n<r>x</r>,-\n")
    assert [row[:2] for row in rows_of(written(table))] == [
        ["'=name", "x"],
        ["'=1+1", "-1.5"],
        ["'@SUM(A1)", "-2e3"],
        ["'-2+3", "+4"],
        ["' +cmd", "-$5"],
        ["<r>x</r>", "-"],
    ]
    path = written(table, ".xlsx")
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"<v>-1.5</v>" in sheet
    assert contents(read_table(path))["=name"] == ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "<r>x</r>"]


def test_an_existing_group_column_is_kept(read, tmp_path):
    notes = write_table(read("group,group_input,x\na,b,1\n"), {"group": [2]}, tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv") == [["group_input_input", "group_input", "x", "group"], ["a", "b", "1", "2"]]
    assert "group_input_input" in notes[0]


def test_parquet_gets_types_where_nothing_is_lost(read, written):
    frame = pl.read_parquet(written(read("zip;x;n;id\n007;1,5;NA;12345678901234567\n120;2;3;1\n"), ".parquet"))
    assert frame.rows() == [("007", 1.5, None, "12345678901234567", 1), ("120", 2.0, 3, "1", 2)]


def test_a_sheet_keeps_its_types(read, written):
    rows = [["code", "x", "day", "flag"], ["12", 1 / 3, date(2024, 1, 2), True], ["13", -2, date(2024, 1, 3), False]]
    frame = pl.read_excel(written(read(workbook(Data=rows)), ".xlsx"))
    assert frame.row(0) == ("12", 1 / 3, date(2024, 1, 2), True, 1)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_typed_frames_go_to_every_format(read, written, suffix):
    frame = pl.DataFrame({"x": [0.1, None], "when": [datetime(2024, 1, 2, 3), None], "list": [[1], [2]], "n": [1, 2]})
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    again = contents(read_table(written(read(buffer.getvalue()), suffix)))
    assert (again["x"], again["list"], again["group"]) == ([0.1, None], ["[1]", "[2]"], [1, 2])
    assert again["when"][0].startswith("2024-01-02 03:00:00")


def test_what_cannot_be_written_is_refused_early():
    with pytest.raises(InputError, match="which format"):
        check_table_output("out.xls")
    with pytest.raises(InputError, match="cannot hold"):
        check_table_output("out.xlsx", read_table(np.zeros(2**20)))


@pytest.mark.parametrize("odd", ["a,1.50,7", "=1+1,1.50,7", '"a,b",1.50,7', "a,1.50", "", "a,NA,-7", "a,1.50,7\r"])
def test_a_long_file_is_written_as_a_short_one_is(read, tmp_path, monkeypatch, odd):
    text = "name,x,y\n" + "b,2.250,3\nc,0.1,4\n" * 100 + odd + "\n" + "d,1e3,5\n" * 200
    for name, typed_from in (("short.csv", 10**9), ("long.csv", 0)):
        monkeypatch.setattr("kentron.tables.formats.delimited.TYPED_FROM_BYTES", typed_from)
        table = read(text)
        write_table(table, {"group": range(table.n_rows)}, tmp_path / name)
    assert (tmp_path / "long.csv").read_bytes() == (tmp_path / "short.csv").read_bytes()


def test_a_sheets_errors_and_durations_are_written_as_it_shows_them(read, written):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet, clock = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        for at, row in enumerate([["x", "y", "word", "took"], [1, 2, "true"], [3, None, True], [5, None, "a"]]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("B3", "=1/0", None, "#DIV/0!")
        sheet.write_formula("B4", "=NA()", None, "#N/A")
        sheet.write_column("D2", [0.25, 1.0, 1.5], clock)
    table = read(buffer.getvalue())
    assert contents(table)["y"] == [2, None, None]
    shown = [
        ["1", "2", "true", "06:00:00", "1"],
        ["3", "#DIV/0!", "TRUE", "24:00:00", "2"],
        ["5", "#N/A", "a", "36:00:00", "3"],
    ]
    assert rows_of(written(table))[1:] == shown
    assert [row[:5] for row in rows_of(written(read_table(written(table, ".xlsx"))))[1:]] == shown


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_full_disk_is_named(written, monkeypatch, tmp_path, suffix):
    opened = Path.open
    monkeypatch.setattr(Path, "open", lambda _, mode: opened(Path("/dev/full"), mode))
    with pytest.raises(InputError, match=rf"out\{suffix}: No space left on device\. Name"):
        written(read_table(np.arange(50_000.0)), suffix)
    assert not list(tmp_path.iterdir())


def test_no_spelling_of_the_input_is_overwritten(monkeypatch, tmp_path):
    source = tmp_path / "t.csv"
    source.touch()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    with source.open(encoding="utf-8") as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        for out, given in [(source, "~/t.csv"), ("~/t.csv", source), (source, "-")]:
            with pytest.raises(InputError, match="never overwrites"):
                check_outputs([(out, None)], [given])


def test_a_sheet_may_pass_the_size_limit_of_plain_zip(read, written, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1000)
    assert read_table(written(read("x\n" + "1.5\n" * 100), ".xlsx")).n_rows == 100
