"""The rows below a header that are no items: blank or hidden rows, repeated headers, remarks and further tables."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.tables.cells import Body
from kentron.tables.layout import Layout, Record, Row, starts_table
from kentron.tables.typing.bands import MOST_MIXED_LEVELS, bands_among
from kentron.tables.typing.spellings import (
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
from kentron.text import rows_named

# Set by the tables of tests/tables; there is no benchmark behind them.
_FOOTER_ROWS = 100
_ROWS_AROUND = 4
_MOST_CELLS_LOOKED_AT, _FEWEST_ROWS_LOOKED_AT, _CELLS_GLANCED_AT = 2_000, 10, 20
_FEWEST_REMARK_WORDS, _MOST_EXTRA_NAME_WORDS = 4, 2
_ROWS_GLANCED_AT, _MOST_SPELLINGS = 100, 100


def item_rows(body: Body, layout: Layout) -> tuple[Counts, list[str]]:
    """The positions of the rows that stand for items, and notes on the others."""
    body = _with_bands_as_numbers(body)
    frame, lines = body.cells.frame, body.cells.lines
    numeric = [column for column in frame if _looks_numeric(column)]
    numeric_names = {column.name for column in numeric}
    suspects = np.union1d(_without_numbers(numeric, frame.height), _like_header(body))
    blank, repeated = _blank_and_repeated(body, suspects, numeric_names)
    keep = lines >= layout.first_data_line
    keep[blank] = False
    notes = []
    if (end := _second_table(body, layout, np.flatnonzero(keep), suspects)) is not None:
        keep[end:] = False
        notes.append(_second_table_note(body, lines[end]))
    skipped = {
        "the comments in {}": _comments(frame.to_series(), body.header[0]),
        "the repeated column names in {}": repeated,
        "the hidden {} (--keep-hidden keeps them)": np.flatnonzero(np.isin(lines, list(body.hidden_lines))),
    }
    _check_misfits(body, lines[keep])
    for what, rows in skipped.items():
        rows = rows[keep[rows]]
        keep[rows] = False
        notes += [f"Skipped {what.format(rows_named(lines[rows]))}."] if len(rows) else []
    rows = np.flatnonzero(keep)
    footer = 0 if body.is_continued else _footer_length(frame, rows, numeric_names)
    if footer:
        notes.append(f"Skipped {rows_named(lines[rows[-footer:]])} as remarks below the table.")
    return rows[: len(rows) - footer], notes


def _with_bands_as_numbers(body: Body) -> Body:
    """A row of answers such as 3+ and "under 5" is an item, though it has no more numbers than a header or a remark."""
    frame = body.cells.frame
    bands = ((column, _bands_in(column, heading)) for column, heading in zip(frame, body.header, strict=True))
    changed = [column.replace(found, "0") for column, found in bands if found]
    return replace(body, cells=replace(body.cells, frame=frame.with_columns(changed))) if changed else body


def _bands_in(column: pl.Series, heading: str) -> list[str]:
    if column.dtype != pl.String:
        return []
    # A glance spares most columns a pass over their rows. Its limits leave room for blanks and remarks.
    first = set(column.head(_ROWS_GLANCED_AT).drop_nulls())
    if len(first) > 2 * MOST_MIXED_LEVELS or not re.search(r"\d", "".join(first)):
        return []
    written = column.drop_nulls().unique()
    cells = {cell: tidy_cell(cell) for cell in written} if len(written) <= _MOST_SPELLINGS else {}
    bands = bands_among(set(cells.values()) - {tidy_cell(heading)}, column.count())
    found = [cell for cell in cells if cells[cell] in bands]
    # Bands that stand only below a gap or a title are more likely another table's names.
    return found if found and (column.is_in(found) & column.shift().is_not_null()).any() else []


def _second_table(body: Body, layout: Layout, rows: Counts, suspects: Counts) -> int | None:
    """Which of these filled rows starts another table. Only those after a gap or with no numbers can."""
    if len(rows) < 3 or not (len(suspects) or body.cells.misfits):
        return None
    steps = np.diff(rows, prepend=rows[0] - 1)
    # In a file with a blank line after every row, a gap is more than that.
    after_gap = steps > np.sort(steps)[len(steps) // 4]
    misfits = np.isin(body.cells.lines[rows], list(body.cells.misfits))
    is_suspect = np.isin(rows, suspects) | misfits
    with_numbers = np.flatnonzero(~is_suspect)
    row_at = cache(lambda at: _row(body, int(rows[at])))
    # The rows are looked at one by one, which a table with many gaps or blanks could not afford.
    most = _MOST_CELLS_LOOKED_AT // body.cells.frame.width + _FEWEST_ROWS_LOOKED_AT
    worded = is_suspect & (misfits | (_n_filled(body.cells.frame, rows, is_suspect) > 1))
    near_words = np.convolve(worded, np.ones(_ROWS_AROUND))[_ROWS_AROUND - 1 :] > 0
    starts = (after_gap & is_suspect, near_words & is_suspect, after_gap)
    for at in np.unique(np.concatenate([np.flatnonzero(flags)[:most] for flags in starts])).tolist():
        n_before = int(np.searchsorted(with_numbers, at))
        before = with_numbers[:n_before][-2 * _ROWS_AROUND :]
        above = [row for row in map(row_at, before.tolist()) if row.numbers]
        below = [row_at(other) for other in range(at, min(at + _ROWS_AROUND + 2, len(rows)))]
        is_text = at + _FOOTER_ROWS <= len(rows) and n_before == len(with_numbers)
        text = [row_at(other) for other in range(at, at + _FOOTER_ROWS)] if is_text else []
        if above and starts_table(layout, above, below, bool(after_gap[at]), text):
            return int(rows[at])
    return None


def _n_filled(frame: pl.DataFrame, rows: Counts, asked: np.ndarray) -> Counts:
    counts = np.zeros(len(rows), np.int64)
    if asked.any():
        counts[asked] = sum(column.is_not_null().to_numpy() for column in frame[rows[asked]])
    return counts


def _row(body: Body, position: int) -> Row:
    line = int(body.cells.lines[position])
    cells = ["" if cell is None else str(cell) for cell in body.cells.frame.row(position)]
    return Row(Record(line, line, body.cells.misfits.get(line, cells)))


def _second_table_note(body: Body, line: int) -> str:
    if body.is_continued:
        raise InputError(
            f"{body.source}, row {line}: a second table starts here, in a file that is read in parts. "
            "Give each table its own file, or add --load whole."
        )
    return f"Stopped above row {line}, where a second table starts (--header-row N reads the one with names in row N)."


def _check_misfits(body: Body, lines: Counts) -> None:
    """A row of the wrong width may be a remark, but if it has numbers, they may be in the wrong columns."""
    width = body.cells.frame.width
    for line in np.intersect1d(list(body.cells.misfits), lines).astype(int).tolist() if body.cells.misfits else ():
        cells = [tidy_cell(cell) for cell in body.cells.misfits[line]]
        if any(map(is_number, cells)) and not re.match(REMARK_WITH_NUMBER, " ".join(cells[: 1 + (len(cells) < width)])):
            raise InputError(
                f"{body.source}, row {line} has {len(cells)} cells where the table has {width}. Put quotation marks "
                "around a cell that holds the separator, or correct the guess with --sep or --header-row."
            )


def _like_header(body: Body) -> Counts:
    """The rows that may repeat a header of numbers, such as years. Only its corner tells it from a row of values."""
    header = [tidy_cell(cell) for cell in body.header]
    numbers = [at for at, cell in enumerate(header) if is_number(cell)]
    if len(numbers) in (0, len(header)):
        return np.arange(0)
    return (body.cells.frame.to_series(numbers[-1]).cast(pl.String) == header[numbers[-1]]).arg_true().to_numpy()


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
    return any(is_number(tidy_cell(cell)) for cell in cells.gather_every(len(cells) // _CELLS_GLANCED_AT + 1))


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
    return bool(names) and len(cell.split()) <= max(len(name.split()) for name in names) + _MOST_EXTRA_NAME_WORDS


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
        alone = len(cells) == 1 and (len(first.split()) >= _FEWEST_REMARK_WORDS or misplaced)
        if len(cells) == 1 and not after_gap and _is_like_names(first, frame[:, row.index(first)], rows[:at], numeric):
            continue
        if first.startswith("```") or (not may_be_value and (re.match(REMARK, first) or after_gap or alone)):
            length = len(rows) - at
    return length
