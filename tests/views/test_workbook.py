import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import kentron
from kentron.errors import InputError
from kentron.tables.writing import sheet
from tests.grouping.samples import HOSTILE, hostile, people
from tests.views.samples import customers, daily_loads


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.xlsx"


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}


def sheets_of(path):
    """By each sheet's name, its cells by their addresses, as (value, number format)."""
    parts = parts_of(path)
    codes = {"3": "#,##0", "2": "0.00", "4": "#,##0.00"}
    codes |= {own.get("numFmtId"): own.get("formatCode") for own in parts["xl/styles.xml"].iterfind(".//{*}numFmt")}
    formats = [codes.get(style.get("numFmtId")) for style in parts["xl/styles.xml"].find("{*}cellXfs")]
    return {
        own.get("name"): {
            cell.get("r"): (text if cell.get("t") else float(text), formats[int(cell.get("s", 0))])
            for cell in parts[f"xl/worksheets/sheet{at}.xml"].iterfind(".//{*}c")
            if (text := "".join(cell.itertext()))
        }
        for at, own in enumerate(parts["xl/workbook.xml"].find("{*}sheets"), 1)
    }


def line(cells, label):
    """The cells to the right of the first label in column A."""
    row = next(address[1:] for address, (value, _) in cells.items() if address[0] == "A" and value == label)
    return [cell for address, cell in cells.items() if address[1:] == row][1:]


def values(cells):
    return [value for value, _ in cells]


def test_the_sheets_hold_what_pandas_finds_in_the_rows(path):
    table = customers()
    grouping = kentron.cluster(table, 4, columns="spend,visits,age", log="spend", names="A,B,C,D", report=path)
    sheets, rows = sheets_of(path), pl.read_excel(path, sheet_name="Rows").to_pandas()
    assert list(sheets) == ["Summary", "Profiles", "Categories", "Rows"]
    pd.testing.assert_frame_equal(rows[table.columns], table, check_dtype=False)
    assert rows["group"].tolist() == grouping.groups.tolist()
    assert rows["group_name"].tolist() == ["ABCD"[group - 1] for group in grouping.groups]

    groups, titles = rows.groupby("group"), values(line(sheets["Summary"], "Group"))
    for group, members in groups:
        told, rule = dict(zip(titles, values(line(sheets["Summary"], group)), strict=True)), grouping.rules[group - 1]
        assert (told["Name"], told["Rows"], told["Rule"]) == ("ABCD"[group - 1], len(members), rule.text)
        figures = [told[title] for title in ("Share", "Stability", "Members covered", "Others let in")]
        assert_allclose(figures, [len(members) / len(rows), grouping.stability[group - 1], rule.coverage, rule.others])
    for label, column, statistic in [
        ("spend", "spend", "mean"),
        ("spend, median", "spend", "median"),
        ("refund", "refund", "mean"),
    ]:
        expected = [rows[column].agg(statistic), *groups[column].agg(statistic)]
        assert_allclose(values(line(sheets["Profiles"], label)), expected)
    assert line(sheets["Profiles"], "refund")[0][1].endswith(f'" (n={rows["refund"].count()})"')
    assert (
        values(line(sheets["Categories"], "South"))[1:]
        == pd.crosstab(rows["region"], rows["group"]).loc["South"].tolist()
    )


def test_every_chart_draws_the_cells_that_it_names(path):
    table = daily_loads()
    grouping = kentron.cluster(table, 3, report=path)
    sheets, drawn = sheets_of(path), {}
    for chart in (part for name, part in parts_of(path).items() if name.startswith("xl/charts/")):
        for series in chart.iterfind(".//{*}val/{*}numRef"):
            name, column, first, last = re.fullmatch(r"(\w+)!\$(\w)\$(\d+):\$\w\$(\d+)", series[0].text).groups()
            cells = [sheets[name][f"{column}{row}"][0] for row in range(int(first), int(last) + 1)]
            assert_allclose([float(point.text) for point in series.iterfind(".//{*}v")], cells)
            drawn.setdefault(name, []).append(cells)
    assert_allclose(drawn["Summary"], [[1 / 3] * 3])
    assert_allclose(drawn["Curves"], table.groupby(grouping.groups).mean())
    assert len(drawn["Profiles"]) == 3


def test_units_and_durations_become_native_formats(path):
    table = people((12, 9, 6)).select(
        price=pl.format("${}", (pl.col("height") * 100).round()),
        growth=pl.format("{}%", pl.col("weight").round(1)),
        duration=pl.format("{}:30", pl.col("weight").cast(int) // 2),
        sales=pl.col("height") * 1e7,
    )
    kentron.cluster(table, 3, report=path)
    profiles = sheets_of(path)["Profiles"]
    shown = [line(profiles, column)[0] for column in table.columns]
    assert [form for _, form in shown] == ['"$"#,##0', '#,##0.0"%"', "[m]:ss", '#,##0.000,,,"B"']
    minutes = table["duration"].str.strip_suffix(":30").cast(int).mean() + 0.5
    assert shown[2][0] == pytest.approx(minutes / 24 / 60)


def test_users_text_stays_text(path):
    names = ["=1+1", "<r><t>x</t></r>", "https://example.com/"]
    kentron.cluster(hostile(), 3, names=names, report=path)
    parts, sheets = parts_of(path), sheets_of(path)
    for name, part in parts.items():
        assert not name.startswith("xl/worksheets/") or not [
            *part.iterfind(".//{*}f"),
            *part.iterfind(".//{*}hyperlink"),
        ]
    assert [line(sheets["Summary"], group)[0][0].strip() for group in (1, 2, 3)] == names
    assert line(sheets["Profiles"], HOSTILE[0])
    assert "=1+13" in values(sheets["Rows"].values())


def test_next_month_gets_a_sheet_of_changes(path):
    first = kentron.cluster(customers(300), 4, columns="spend,visits,age", scale="z", names="A,B,C,D")
    kentron.cluster(customers(300, 1, (0.2, 0.3, 0.4, 0.1), 1.8), start_from=first, report=path)
    rows, changes = pl.read_excel(path, sheet_name="Rows").to_pandas(), sheets_of(path)["Changes"]
    for group, name in enumerate("ABCD", 1):
        now, before = rows["group"] == group, rows["previous_group"] == group
        told = values(line(changes, f"{group}: {name}"))
        assert told[:2] + told[5:] == [first.sizes[group - 1], now.sum(), (now & ~before).sum(), (before & ~now).sum()]


def test_what_is_dropped_or_hidden_does_not_travel(path, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "staff.xlsx") as book:
        staff = book.add_worksheet()
        staff.write_row(0, 0, ["name", "height", "weight", "kind", "salary"])
        for row, cells in enumerate(people((9, 6, 5)).iter_rows(), 1):
            staff.write_row(row, 0, [*cells, 7000 + row**2])
        staff.set_column(3, 3, None, None, {"hidden": True})
        staff.set_row(2, None, None, {"hidden": True})
    notes = kentron.cluster(tmp_path / "staff.xlsx", 3, drop="salary").report(path)
    rows = pl.read_excel(path, sheet_name="Rows")
    assert rows.columns == ["name", "height", "weight", "group"]
    assert rows["name"].to_list() == [f"person {number}" for number in range(20) if number != 1]
    assert "--out writes it all" in notes[0]


@pytest.mark.parametrize(("load", "reason"), [("whole", "a sheet has at most"), ("parts", "is read in parts")])
def test_rows_beyond_a_sheet_or_memory_are_left_out_with_a_note(path, tmp_path, monkeypatch, load, reason):
    monkeypatch.setattr(sheet, "_ROWS", 120)
    people().write_csv(tmp_path / "people.csv")
    (note,) = kentron.cluster(tmp_path / "people.csv", 3, load=load).report(path)
    sheets = sheets_of(path)
    assert reason in note
    assert "Rows" not in sheets
    assert note in values(sheets["Summary"].values())
    assert line(sheets["Summary"], 1)[1][0] == 60


def test_a_failure_leaves_the_old_workbook_and_nothing_else(path, monkeypatch):
    grouping = kentron.cluster(np.arange(9.0), 1, report=path)
    old = path.read_bytes()

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(sheet.SheetRows, "add_to", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        grouping.report(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == old
