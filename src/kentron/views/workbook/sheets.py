"""What each sheet of the workbook holds."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from kentron.grouping import Analysis
from kentron.grouping.columns.lookup import find_columns, matching_columns
from kentron.grouping.explanation.groups import Group
from kentron.grouping.explanation.profile_lines import ProfileLine
from kentron.grouping.model.changes import Changes
from kentron.outputs import WORKBOOK, FilePath, written_whole
from kentron.tables import Table
from kentron.tables.reading import unique_names
from kentron.tables.writing import Added
from kentron.tables.writing.files import sheet_rows
from kentron.tables.writing.sheet import SHEET_LIMITS, SheetRows, fits_sheet, new_workbook
from kentron.text import counted, decimals_for, percent, shortened
from kentron.views import captions, grids, summary
from kentron.views.workbook.charts import charted_figures, size_chart
from kentron.views.workbook.writer import (
    COUNT,
    DECIMAL,
    HEADING,
    NOTE,
    SHARE,
    TEXT,
    WORDS,
    Style,
    Styled,
    Writer,
    badge,
    fixed,
)

_MOST_CHARTED = 10
_LABEL_WIDTH, _FIGURE_WIDTH, _FEWEST_COLUMNS = 34, 17, 7


def write_workbook(
    analysis: Analysis, added: Added | Callable[[Table], Added], command: str, path: FilePath
) -> tuple[str, ...]:
    """`added` holds the columns that label the rows, as for `write_table`. The notes tell of the sheet of rows."""
    rows, notes = _labelled_rows(analysis, added)
    with written_whole(path, WORKBOOK) as draft, new_workbook(draft) as book:
        book.set_properties({"title": shortened(f"Groups in {analysis.prepared.table.source}", 200)})
        _summary(book, analysis, notes, command)
        _profiles(book, analysis)
        if analysis.changes:
            _changes(book, analysis, analysis.changes)
        if analysis.series:
            _curves(book, analysis)
        if analysis.crosstabs:
            _categories(book, analysis)
        if rows:
            rows.add_to(book, "Rows").autofilter(0, 0, len(rows.cells[0]), len(rows.titles) - 1)
    return notes


def _labelled_rows(
    analysis: Analysis, added: Added | Callable[[Table], Added]
) -> tuple[SheetRows | None, tuple[str, ...]]:
    table = analysis.prepared.table
    left_out = "The workbook leaves out the rows, as {}. --out writes them to .csv or .parquet."
    if table.parts:
        return None, (left_out.format(f"{table.source} is read in parts"),)
    if not fits_sheet(table.body.cells.frame.get_columns()[:1]):
        return None, (left_out.format(SHEET_LIMITS),)
    rows, notes = sheet_rows(table, added(table) if callable(added) else added)
    # A report is handed on, so it must not carry what its maker dropped or cannot see.
    dropped = {column.name for column in find_columns(table, analysis.prepared.options.drop, "--drop")}
    places = {at for at, name in enumerate(unique_names(table.body.header)) if name in dropped}
    if places or rows.hidden_columns or rows.hidden_rows:
        rows = rows.without(rows.hidden_rows, places | set(rows.hidden_columns))
        notes += ("The workbook's rows leave out what --drop names and what the source hides. --out writes it all.",)
    return (rows, notes) if fits_sheet(rows.cells) else (None, (left_out.format(SHEET_LIMITS),))


def _summary(book: Any, analysis: Analysis, notes: Sequence[str], command: str) -> None:
    fields = [_fields(group) for group in analysis.groups]
    titles = [title for title in fields[0] if any(own[title][0] not in (None, "") for own in fields)]
    out = Writer(book, "Summary", [fields[0][title][2] for title in titles])
    out.paragraph(f"Groups in {analysis.prepared.table.source}", {"bold": True, "font_size": 16})
    out.paragraph(summary.extent(analysis), NOTE)
    out.paragraph(analysis.verdict[0], HEADING)
    out.paragraph(" ".join(analysis.verdict[1:]))
    for sentence in analysis.changes.sentences if analysis.changes else ():
        out.paragraph(sentence)
    for advice in analysis.advice:
        out.paragraph(advice, {"bg_color": "#fdf6e7"})
    out.line()
    first_row = out.row + 1
    out.table(titles, [[own[title][:2] for title in titles] for own in fields])
    out.paragraph(captions.group_key(analysis.groups), NOTE)
    if any(group.rule and group.rule.is_estimate for group in analysis.groups):
        out.paragraph("What a rule covers and lets in is judged from a sample of the rows.", NOTE)
    size_chart(out, analysis.groups, first_row, titles.index("Share"))
    out.paragraph("How this was made", HEADING)
    for note in (f"Kentron {version('kentron')} grouped the rows by k-means.", *analysis.prepared.notes, *notes):
        out.paragraph(note)
    out.paragraph("This repeats it:", NOTE)
    out.paragraph(command)


def _fields(group: Group) -> dict[str, tuple[object, Style, int]]:
    """By its title, each column's value, style and width."""
    rule, by_weight = group.rule, fixed(decimals_for(group.mass, 3) if group.mass % 1 else 0)
    more = [f"{column}: {', '.join(found)}" for column, found in group.words]
    more += [f"{column}: {shortened(level, 60)} ({percent(share)})" for column, level, share in group.mostly]
    return {
        "Group": (group.number, badge(group.number - 1), 7),
        "Name": (group.name, WORDS | {"bold": True}, 30),
        "Most are": (None if group.description == group.name else group.description, WORDS, 28),
        "Rows": (group.size, COUNT, 12),
        "Weight": (group.weight, by_weight, 16),
        "Share": (group.share, SHARE, 8),
        "Stability": (group.stability, DECIMAL, 9),
        "In words": (group.stability_word, WORDS, 13),
        "Rule": (rule and rule.text, WORDS, 36),
        "Members covered": (rule and rule.coverage, SHARE, 10),
        "Others let in": (rule and rule.others, by_weight, 11),
        "Also": ("; ".join(more), WORDS, 32),
        "Typical": ("; ".join(shortened(name, 60) for name in group.typical), WORDS, 32),
    }


def _profiles(book: Any, analysis: Analysis) -> None:
    lines, names = analysis.profiles.lines(), _names(analysis)
    out = _grid_sheet(book, "Profiles", names)
    out.group_titles(["Column", "All rows"], names)
    out.sheet.freeze_panes(1, 1)
    forming = [line for line in lines if line.forms_groups]
    _profile_rows(out, analysis, forming)
    if describing := [line for line in lines if not line.forms_groups]:
        out.line([("Not grouped on", {"bold": True, "top": 1})])
        _profile_rows(out, analysis, describing)
    out.line()
    lead = "Each cell is the members' mean, in orange above that of all rows and in blue below."
    out.paragraph(f"{lead} {captions.SHADING} {summary.legend(lines)}", NOTE)
    leading = [analysis.profiles.columns[j] for j in analysis.profiles.leading_columns(_MOST_CHARTED)]
    if charted := [line for line in forming if line.column in leading and np.nan_to_num(line.heights).any()]:
        title = "Difference from all rows, in standard deviations"
        heights = np.array([line.heights for line in charted])
        charted_figures(out, [title, ""], names, [line.label for line in charted], heights, DECIMAL)


def _profile_rows(out: Writer, analysis: Analysis, lines: Sequence[ProfileLine]) -> None:
    # A saved model may spell its columns otherwise than the table does.
    names = list(dict.fromkeys([*analysis.model.preparation.names, *(line.column for line in lines)]))
    columns = dict(zip(names, matching_columns(analysis.prepared.table, names)[0], strict=True))
    out.grid_rows(grids.profile_grid(lines), [columns[line.column].unit for line in lines])


def _changes(book: Any, analysis: Analysis, changes: Changes) -> None:
    names = _names(analysis)
    out = _grid_sheet(book, "Changes", names)
    out.paragraph(f"Since {changes.source}", HEADING)
    for sentence in changes.sentences:
        out.paragraph(sentence)
    out.line()
    rows: list[list[Styled]] = [
        [
            (name, TEXT | badge(own.number - 1) | {"align": "left"}),
            *((size, COUNT) for size in (own.size_before, own.size)),
            *((share, SHARE) for share in (own.share_before, own.share)),
            (own.trend, WORDS),
            *((count, COUNT) for count in (own.joined, own.left)),
        ]
        for name, own in zip(names, changes.groups, strict=True)
    ]
    out.table(
        ["Group", "Rows before", "Rows now", "Share before", "Share now", "Its share", "Moved in", "Moved out"], rows
    )
    if changes.drift:
        out.paragraph("Columns that drifted", HEADING)
        drifts: list[list[Styled]] = [
            [(f"{own.column}: {own.condition}", TEXT), (own.share_before, SHARE), (own.share, SHARE)]
            for own in changes.drift
        ]
        out.table(["Rows with", "Before", "Now"], drifts)
    if changes.n_moved:
        out.paragraph(f"{counted(changes.n_moved, 'row')} moved", HEADING)
        out.paragraph("The old centers give the groups down the side, and the new centers those across the top.", NOTE)
        out.figures([""], names, names, changes.moves, COUNT)


def _curves(book: Any, analysis: Analysis) -> None:
    names = _names(analysis)
    out = _grid_sheet(book, "Curves", names)
    for series in analysis.series:
        style = fixed(decimals_for(float(np.nanmax(series.means) - np.nanmin(series.means)), 3))
        out.paragraph(f"{series.columns[0]} to {series.columns[-1]}", HEADING)
        charted_figures(out, ["Each group's mean"], names, series.ticks, series.means.T, style, is_curve=True)
        out.paragraph(f"The band that holds {series.band}{', judged from a sample' * series.is_estimate}", HEADING)
        out.figures(["From"], names, series.ticks, series.low.T, style)
        out.figures(["To"], names, series.ticks, series.high.T, style)


def _categories(book: Any, analysis: Analysis) -> None:
    names = _names(analysis)
    out = _grid_sheet(book, "Categories", names)
    out.paragraph(captions.crosstab_key(analysis), NOTE)
    for tab in analysis.crosstabs:
        out.line()
        out.group_titles([f"{tab.column} ({tab.link})", "All rows"], names)
        out.grid_rows(grids.crosstab_grid(tab))


def _grid_sheet(book: Any, name: str, groups: Sequence[str]) -> Writer:
    return Writer(book, name, [_LABEL_WIDTH, *[_FIGURE_WIDTH] * max(len(groups) + 1, _FEWEST_COLUMNS)])


def _names(analysis: Analysis) -> list[str]:
    return [f"{group.number}: {shortened(group.name, 80)}" for group in analysis.groups]
