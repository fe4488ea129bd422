"""The column names, the first row of data and the start of any second table, with a note on each guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise, zip_longest

from kentron.errors import InputError
from kentron.tables.layout.head import Record, Row, filled_rows
from kentron.tables.layout.shape import Shape, opens_table
from kentron.tables.typing.spellings import REMARK_WITH_NUMBER, tidy_cell
from kentron.text import rows_named

_PAGE = r"(?i)\b(?:page|seite|página|pagina) [0-9]|\bcontinued\b|\bcont'?d\b"
# Set by the tables of tests/tables; there is no benchmark behind them.
_ROWS_AROUND, _FEWEST_TABLE_ROWS, _FEWEST_TABLE_PAIRS, _MOST_UNIT_ROWS = 3, 3, 12, 2
_ROWS_PER_SETTING = 3


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]
    """Empty where there is none."""
    lines_above: int
    """The rows of the table, and any row of units, follow this many lines."""
    first_data_line: int
    notes: tuple[str, ...]
    titles: frozenset[str] = frozenset()
    """The first cell of each row above the header."""
    has_sections: bool = False
    """Whether the rows start under a heading of their own, such as a region."""


def find_layout(source: str, head: Sequence[Record], header_row: int | None, expected: Sequence[str]) -> Layout:
    rows = filled_rows(head)
    if not rows:
        raise InputError(f"{source} is empty. Give a table with a row for each item.")
    named = _naming(rows, expected)
    if named is None and header_row is None:
        named = _header_below_settings(rows)
    layout = _layout(source, _first_table(rows, named or 0), header_row, named)
    first = next((row for row in rows if row.record.line >= layout.first_data_line), None)
    titles = frozenset(row.first for row in rows if row.record.last_line < layout.lines_above)
    return replace(layout, titles=titles, has_sections=bool(first and first.is_heading()))


def _header_below_settings(rows: list[Row]) -> int | None:
    """Where a few pairs such as "Rate,50" stand above a far longer table that is no wider, that table's header."""
    with_numbers = [at for at, row in enumerate(rows) if row.numbers and not row.is_comment()]
    for n_pairs, (last, first) in enumerate(pairwise(with_numbers[:_FEWEST_TABLE_PAIRS]), 1):
        if (rows[last].words, rows[last].numbers) != ({0}, {1}):
            return None
        fewest = max(_FEWEST_TABLE_PAIRS, _ROWS_PER_SETTING * n_pairs)
        between, data = rows[last + 1 : first], rows[first : first + fewest]
        is_long = len(data) == fewest and all(row.filled <= {0, 1} and len(row.words) < 2 for row in data)
        # Without either sign, the words between may be an item with a stray cell.
        has_gap = not all(below.follows(above) for above, below in pairwise(rows[last : first + 1]))
        is_other_kind = not any(0 in row.words for row in data)
        names = [row.cells for row in between if opens_table(row, [], data)]
        if is_long and (has_gap or is_other_kind) and names and all(row.cells not in names for row in rows[:last]):
            header = Shape([*between, *data]).header()
            return None if header is None else last + 1 + header
    return None


def _first_table(rows: list[Row], start: int) -> list[Row]:
    """The rows above a second table, whose columns must not be taken for those of the first."""
    header_of_all = cache(lambda: Shape(rows).header() or 0)
    first_opening: int | None = None
    data: list[Row] = []
    for at, row in enumerate(rows[start:], start):
        if not row.is_comment() and opens_table(row, data[-_ROWS_AROUND:], rows[at + 1 : at + 1 + _ROWS_AROUND]):
            # A few pairs such as "Rate,50" are more likely an instrument's settings, if a better header follows.
            is_wider = data and (len(data[0].filled) > 2 or len(data[0].numbers) > 1)
            is_short = len(data) < (_FEWEST_TABLE_ROWS if is_wider else _FEWEST_TABLE_PAIRS)
            first_opening = at if first_opening is None else first_opening
            if data and not (is_short and header_of_all() > first_opening):
                return rows[:at]
            data = []
        elif first_opening is not None and row.numbers:
            data.append(row)
    return rows


def _layout(source: str, rows: list[Row], header_row: int | None, named: int | None) -> Layout:
    if header_row == 0:
        return Layout((), rows[0].record.line - 1, rows[0].record.line, ())
    shape = Shape(rows)
    if header_row is not None:
        at = next((at for at, row in enumerate(rows) if row.record.line == header_row), None)
        if at is None:
            raise InputError(f"{source} has nothing in row {header_row}. Give the row of the names with --header-row.")
        return _below(rows, at, rows[at].record.cells, shape, [])
    at = shape.header() if named is None else named
    if at is None:
        return _without_header(rows, shape)
    if at + 2 < len(rows) and shape.completes(rows[at + 1], rows[at]):
        at += 1
    return _guessed(rows, at, shape)


def _guessed(rows: list[Row], at: int, shape: Shape) -> Layout:
    """The layout under a header that the user did not name, with a note unless it is the obvious one."""
    header, line = _joined_with_above(rows, at), rows[at].record.line
    notes = []
    if header != rows[at].record.cells:
        notes.append(f"Joined rows {rows[at - 1].record.line} and {line} into column names (--header-row N takes one).")
    elif at > 0 or len(rows[at].numbers) > len(rows[at].words):
        skipped = " and skipped the rows above it" if at else ""
        notes.append(f"Took row {line} as the column names{skipped} (--header-row N for another, 0 for none).")
    # NumPy writes its header as a comment.
    return _below(rows, at, [re.sub(r"^# (?=\S+$)", "", header[0]), *header[1:]], shape, notes)


def _below(rows: list[Row], at: int, header: list[str], shape: Shape, notes: list[str]) -> Layout:
    """The layout under a known header, which rows of units or descriptions may follow."""
    end = at + 1
    while end < min(len(rows) - 1, at + 1 + _MOST_UNIT_ROWS) and shape.describes(rows[end], rows[at]):
        end += 1
    if end > at + 1:
        skipped = rows_named([row.record.line for row in rows[at + 1 : end]])
        notes = [*notes, f"Skipped {skipped} as units or descriptions (--header-row N takes the names from row N)."]
    return Layout(tuple(header), rows[at].record.last_line, rows[end - 1].record.last_line + 1, tuple(notes))


def _without_header(rows: list[Row], shape: Shape) -> Layout:
    first = next(row for row in rows if row.numbers & shape.numeric or shape.is_wide(row)).record.line
    note = f"Found no column names, so the data start in row {first} (--header-row N if row N holds names)."
    return Layout((), first - 1, first, (note,))


def _naming(rows: list[Row], expected: Sequence[str]) -> int | None:
    """The first row that holds all the names that a saved model expects."""
    wanted = {name.casefold() for name in expected}
    holding = (at for at, row in enumerate(rows) if wanted <= {cell.casefold() for cell in row.cells})
    return next(holding, None) if wanted else None


def _joined_with_above(rows: list[Row], at: int) -> list[str]:
    """The header's cells, completed from a row of merged cells above it where they are blank or repeat."""
    lower, upper = rows[at], rows[at - 1]
    if at == 0 or not lower.follows(upper) or not upper.filled - {0} or upper.cells[0].startswith("#"):
        return lower.record.cells
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))[: len(lower.cells)]
    if lower.repeats():
        aboves = [above for above, _ in pairs]
        groups: list[str] = list(accumulate(aboves, _carried_right))
        return [f"{group} {name}".strip() if name else own for group, (own, name) in zip(groups, pairs, strict=True)]
    return [written if name else above for written, (above, name) in zip(lower.record.cells, pairs, strict=True)]


def _carried_right(left: str, cell: str) -> str:
    return cell or left


def starts_table(
    layout: Layout, above: Sequence[Row], below: Sequence[Row], after_gap: bool, text: Sequence[Row]
) -> bool:
    """Whether the rows `below` open another table. `above` are the last rows with numbers of the first.

    `text` is `below` carried on, where no numbers follow and too many rows for remarks. Otherwise it is empty.
    """
    n_titles = next((at for at, row in enumerate(below) if not row.is_heading()), len(below))
    titles, rest = below[:n_titles], below[n_titles:]
    titles = [row for row in titles if _is_title(row, layout)]
    has_title = any(_is_unlike_names(row, above) for row in titles)
    if not any(row.numbers for row in rest):
        has_words_for_numbers = bool(rest) and all(row.words & above[-1].numbers for row in rest)
        return has_words_for_numbers and (after_gap or has_title) and _starts_with_names(text[n_titles:])
    header = [tidy_cell(cell) for cell in layout.header]
    if rest[0].cells == header:
        return bool(titles) and not any(re.search(_PAGE, row.first) for row in below[:n_titles])
    if opens_table(rest[0], above, rest[1:], header):
        shares_a_name = bool(rest[0].shared_with(header))
        width = max(len(header), len(above[-1].cells))  # The header may be absent, or a cell short as R writes it.
        return after_gap or shares_a_name or has_title or _has_other_columns(rest, above, width)
    return after_gap and not layout.has_sections and has_title


def _starts_with_names(rows: Sequence[Row]) -> bool:
    """An item's words, such as "pending", come again in their column, and a column's name does not."""
    if not rows:
        return False
    first, *others = rows
    return not any(row.cells[at] == first.cells[at] for row in others for at in first.filled & row.filled)


def _has_other_columns(rows: Sequence[Row], above: Sequence[Row], width: int) -> bool:
    """Whether a row of words heads numbers where the rows above have words or no column, and so is no stray item."""
    data = [row for row in rows[1:] if row.numbers]
    headed = rows[0].words.intersection(*(row.numbers for row in data))
    # One number among names may be a name, such as 1984, and a word or two may start a column of both.
    is_plain = len(data) > 1 and len(above) >= _FEWEST_TABLE_ROWS
    return any(at >= width or (is_plain and all(at in row.words for row in above)) for at in headed)


def _is_title(row: Row, layout: Layout) -> bool:
    """A printed report repeats its own title on each page."""
    is_note = re.match(REMARK_WITH_NUMBER, row.first) and not row.first.endswith(":")
    return not (row.is_comment() or is_note or row.first in layout.titles)


def _is_unlike_names(title: Row, above: Sequence[Row]) -> bool:
    """Whether a lone cell is not merely an item whose values are blank."""
    (position,) = title.filled
    names = [row.cells[position] for row in above if position in row.words]
    longest = max((len(name.split()) for name in names), default=1)
    return title.first.endswith(":") or len(title.first.split()) > longest + bool(names)
