"""The rows below a header that are no items: blank rows, repeated headers, comments and footnotes."""

import re

import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.tables.cells import Body
from kentron.tables.spellings import (
    ANY_NUMBER,
    BLANK_NUMBER,
    BLANK_TEXT,
    REMARK,
    REMARK_WITH_NUMBER,
    is_blank,
    is_number,
    tidy,
    tidy_cell,
)
from kentron.tables.wording import rows_named

_FOOTER_ROWS = 100


def item_rows(body: Body) -> tuple[Counts, list[str]]:
    """The positions of the rows that stand for items, and notes on the others."""
    frame, lines = body.cells.frame, body.cells.lines
    numeric = [column for column in frame if _looks_numeric(column)]
    numeric_names = {column.name for column in numeric}
    suspects = _without_numbers(numeric, frame.height)
    blank, repeated = _blank_and_repeated(body, suspects, numeric_names)
    keep = lines >= body.first_data_line
    keep[blank] = False
    skipped = {"the comments": _comments(frame.to_series(), body.header[0]), "the repeated column names": repeated}
    notes = []
    for what, rows in skipped.items():
        keep[rows] = False
        notes += [f"Skipped {what} in {rows_named(lines[rows])}."] if len(rows) else []
    rows = np.flatnonzero(keep)
    footer = 0 if body.is_continued else _footer_length(frame, rows, numeric_names)
    if footer:
        notes.append(f"Skipped {rows_named(lines[rows[-footer:]])} as remarks below the table.")
    return rows[: len(rows) - footer], notes


def _blank_and_repeated(body: Body, rows: Counts, numeric: set[str]) -> tuple[Counts, Counts]:
    """Of these rows without numbers: the blank ones, and those that repeat the header."""
    if not len(rows):
        return rows, rows
    texts = [tidy(column.cast(pl.String)).fill_null("") for column in body.cells.frame[rows]]
    has_value = np.any([~text.str.contains(BLANK_NUMBER).to_numpy() for text in texts], axis=0)
    # Alone in its row, a word such as Unknown is the row's name.
    is_lone = sum((text != "").to_numpy() for text in texts) == 1
    names = [text for text in texts if text.name not in numeric]
    is_named = sum((text.str.contains(r"^\w\w") & ~text.str.contains(BLANK_TEXT)).to_numpy() for text in names) > 0
    blank = ~has_value & ~(is_lone & is_named)
    same = [(text == tidy_cell(name)).to_numpy() for text, name in zip(texts, body.header, strict=True)]
    return rows[blank], rows[np.all(same, axis=0) & ~blank]


def _comments(first_column: pl.Series, heading: str) -> Counts:
    """Names such as #1 and #ff0000 are no comments, and neither is a repeated heading "#"."""
    if first_column.dtype != pl.String:
        return np.arange(0)
    rows = first_column.str.starts_with("#").arg_true()
    cells = first_column.gather(rows)
    return rows.filter(cells.str.contains("^#(?: +[^0-9]|#|$)") & (cells != heading)).to_numpy()


def _looks_numeric(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return True
    cells = column.drop_nulls()
    return any(is_number(tidy_cell(cell)) for cell in cells.gather_every(len(cells) // 20 + 1))


def _without_numbers(numeric: list[pl.Series], n_rows: int) -> Counts:
    """Each column looks only at the rows that those before it left, which is usually none."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in numeric):
        return np.arange(0)
    rows = np.arange(n_rows)
    for column in numeric:
        cells = column.gather(rows)
        unread = cells.cast(pl.Float64, strict=False).fill_nan(None).is_null().to_numpy()
        rows = rows[unread]
        if column.dtype == pl.String and len(rows):
            rows = rows[~tidy(column.gather(rows)).str.contains(ANY_NUMBER).fill_null(False).to_numpy()]
        if not len(rows):
            break
    return rows


def _is_like_names(cell: str, column: pl.Series, above: Counts, numeric: set[str]) -> bool:
    """Whether a lone cell names an item with no values: it is worded as the names above it are."""
    if column.name in numeric or cell.endswith((".", ":")) or re.match(REMARK_WITH_NUMBER, cell):
        return False
    names = [tidy_cell(name) for name in column.gather(above[-_FOOTER_ROWS:]).drop_nulls()]
    if re.match(REMARK, cell) and sum(bool(re.match(REMARK, name)) for name in names) < 2:
        return False
    return bool(names) and len(cell.split()) <= max(len(name.split()) for name in names) + 2


def _footer_length(frame: pl.DataFrame, rows: Counts, numeric: set[str]) -> int:
    """How many of the last rows are remarks. The first of them shows by its wording, or a gap above, what it is."""
    length = 0
    for at in range(len(rows) - 1, max(0, len(rows) - _FOOTER_ROWS), -1):
        row = ["" if cell is None else tidy_cell(str(cell)) for cell in frame.row(int(rows[at]))]
        cells = [cell for cell in row if cell]
        first, n_numbers = next(iter(cells), ""), sum(map(is_number, cells))
        if n_numbers > 1 or (n_numbers and not re.match(REMARK_WITH_NUMBER, first)):
            break
        # In a table of one column, a single word may be a mistyped value.
        may_be_value = frame.width == 1 and " " not in first
        after_gap = rows[at] > rows[at - 1] + 1
        misplaced = frame.width > 1 and frame.columns[0] in numeric and first == row[0] and not is_blank(first)
        alone = len(cells) == 1 and (len(first.split()) >= 4 or misplaced)
        if len(cells) == 1 and not after_gap and _is_like_names(first, frame[:, row.index(first)], rows[:at], numeric):
            continue
        if first.startswith("```") or (not may_be_value and (re.match(REMARK, first) or after_gap or alone)):
            length = len(rows) - at
    return length
