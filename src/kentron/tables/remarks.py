"""The rows below a header that are no items: blank rows, repeated headers, comments and footnotes."""

import re

import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.tables.cells import Body
from kentron.tables.spellings import ANY_NUMBER, BLANK_NUMBER, is_blank, is_number, tidy, tidy_cell
from kentron.tables.wording import rows_named

_FOOTER_ROWS = 100
_REMARK = r"(?i)[#*©†¹²³(]|```|[0-9a-z]\) |(?:sources?|notes?|quelle|copyright|generated|exported|end of)\b|.*:(?: |$)"


def item_rows(body: Body) -> tuple[Counts, list[str]]:
    """The positions of the rows that stand for items, and notes on the others."""
    frame, lines = body.cells.frame, body.cells.lines
    numeric = [column for column in frame if _looks_numeric(column)]
    suspects = _without_numbers(numeric, frame.height)
    keep = lines >= body.first_data_line
    blank = np.zeros(frame.height, bool)
    notes = []
    if len(suspects):
        texts = [tidy(column.cast(pl.String)).fill_null("") for column in frame[suspects]]
        filled = np.array([~text.str.contains(BLANK_NUMBER).to_numpy() for text in texts])
        blank[suspects] = ~filled.any(axis=0)
        same = [(text == tidy_cell(name)).to_numpy() for text, name in zip(texts, body.header, strict=True)]
        repeated = np.all(same, axis=0) & ~blank[suspects]
        comment = texts[0].str.contains("^#(?: |#|$)").to_numpy() & ~repeated
        for rows, what in ((suspects[repeated], "the repeated column names"), (suspects[comment], "the comments")):
            keep[rows] = False
            notes += [f"Skipped {what} in {rows_named(lines[rows])}."] if len(rows) else []
    keep &= ~blank
    rows = np.flatnonzero(keep)
    footer = _footer_length(frame, rows, {column.name for column in numeric})
    if footer:
        notes.append(f"Skipped {rows_named(lines[rows[-footer:]])} as remarks below the table.")
    return rows[: len(rows) - footer], notes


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


def _footer_length(frame: pl.DataFrame, rows: Counts, numeric: set[str]) -> int:
    """How many of the last rows are remarks. Each is thin, and the first shows by its wording or a gap what it is."""
    width = sum(column.null_count() < frame.height for column in frame)
    length = 0
    for count, at in enumerate(range(len(rows) - 1, max(0, len(rows) - _FOOTER_ROWS), -1), 1):
        row = {
            name: tidy_cell(str(cell))
            for name, cell in frame.row(int(rows[at]), named=True).items()
            if cell is not None
        }
        cells = {name: cell for name, cell in row.items() if cell}
        name, first = next(iter(cells.items()), ("", ""))
        numbers = sum(map(is_number, cells.values()))
        worded = bool(re.match(_REMARK, first)) and not (is_number(first) or is_blank(first))
        if numbers and not (worded and numbers == 1 and (2 * len(cells) <= width or ":" in first) and width > 2):
            break
        after_gap = rows[at] > rows[at - 1] + 1 and (width > 1 or " " in first)
        alone = len(cells) == 1 and (
            len(first.split()) >= 4 or (name in numeric and name == frame.columns[0] and width > 1)
        )
        if worded or after_gap or alone:
            length = count
    return length
