"""laps.xls and laps.ods are one simulated workbook, as LibreOffice 7.4 saves it."""

import io
import zipfile
from pathlib import Path

import pytest

from kentron import InputError
from tests.tables.plain import contents

XLS, ODS = (Path(__file__).with_name(f"laps.{suffix}").read_bytes() for suffix in ("xls", "ods"))


@pytest.mark.parametrize("book", [XLS, ODS], ids=["xls", "ods"])
def test_a_workbook_reads_as_its_spreadsheet_shows_it(read, book):
    table = read(book)
    assert contents(table) == {
        "name": ["a", "b", "c", "e"],
        "team": ["red", "red", "blue", "blue"],
        "day": [f"2024-01-0{day}" for day in (1, 2, 3, 5)],
        "start": [f"2024-01-01 08:0{minute}:00" for minute in (0, 1, 2, 4)],
        "lap": ["00:03:04", "10:03:04", "20:03:04", "40:03:04"],
        "won": ["TRUE", "FALSE", "TRUE", "TRUE"],
        "secret": [0, 1, 4, 16],
        "speed": [None, 16, 4, 1],
    }
    assert [column.name for column in table.columns if column.hidden] == ["secret"]
    assert read(book, keep_hidden=True, sheet="2").lines.tolist() == [5, 6, 7, 8, 9]


@pytest.mark.parametrize("book", [XLS, ODS], ids=["xls", "ods"])
def test_half_of_a_workbook_is_refused(read, book, capfd):
    with pytest.raises(InputError, match="is damaged"):
        read(book[: len(book) // 2])
    assert capfd.readouterr().err == ""


def test_a_row_repeated_past_the_limit_is_refused(read):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(ODS)) as book, zipfile.ZipFile(buffer, "w") as copy:
        for name in book.namelist():
            repeated = b'<table:table-row table:number-rows-repeated="90000000" '
            copy.writestr(name, book.read(name).replace(b"<table:table-row ", repeated, 1))
    with pytest.raises(InputError, match="over the limit of 30,000,000 cells"):
        read(buffer.getvalue())
