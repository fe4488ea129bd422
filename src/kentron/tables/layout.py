"""Where the header is, judged from the first rows of a text file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from kentron.errors import InputError
from kentron.tables.spellings import CURRENCY, UNIT, is_blank, is_number, tidy_cell
from kentron.tables.wording import rows_named

HEAD_ROWS = 120
_UNIT_CELL = rf"[(\[].*[)\]]|(?:in )?(?:{UNIT}|{CURRENCY})(?:/\w+)?|(?i:units?|count|percent|number|float|int|integer)"
_ITEM_HEADING = (
    r"(?i)(?:\w+[ _])?(?:name|id|label|code|item|sample|country|state|region|city|land|product|customer|student|store"
    r"|company|subject|patient|category|species|gene|date|month|year)"
)


class Record(NamedTuple):
    """A row, with its first and last line: a quoted cell may hold line breaks."""

    line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]
    """Empty where there is none."""
    lines_above: int
    """The rows of the table, and any row of units, follow this many lines."""
    first_data_line: int
    notes: tuple[str, ...]


class _Row:
    """A record, with the positions of its numbers and words."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.cells = [tidy_cell(cell) for cell in record.cells]
        self.filled = {position for position, cell in enumerate(self.cells) if cell}
        self.numbers = {position for position in self.filled if is_number(self.cells[position])}
        self.words = {position for position in self.filled - self.numbers if not is_blank(self.cells[position])}

    def repeats(self) -> bool:
        return len({self.cells[position] for position in self.filled}) < len(self.filled)

    def follows(self, other: "_Row") -> bool:
        return self.record.line == other.record.last_line + 1


def find_layout(source: str, head: Sequence[Record], header_row: int | None, expected: Sequence[str]) -> Layout:
    rows = [row for row in map(_Row, head) if row.filled]
    if not rows:
        raise InputError(f"{source} is empty. Give a table with a row for each item.")
    if header_row == 0:
        return Layout((), rows[0].record.line - 1, rows[0].record.line, ())
    shape = _Shape(rows)
    if header_row is not None:
        at = next((at for at, row in enumerate(rows) if row.record.line == header_row), None)
        if at is None:
            raise InputError(f"{source} has nothing in row {header_row}. Give the row of the names with --header-row.")
        return _below(rows, at, rows[at].record.cells, shape, [])
    at = _naming(rows, expected)
    if at is None:
        at = shape.header()
    if at is None:
        return _without_header(rows, shape)
    header, line = _joined_with_above(rows, at), rows[at].record.line
    notes = []
    if header != rows[at].record.cells:
        notes.append(f"Joined rows {rows[at - 1].record.line} and {line} into column names (--header-row N takes one).")
    elif at > 0 or len(rows[at].numbers) > len(rows[at].words):
        skipped = " and skipped the rows above it" if at else ""
        notes.append(f"Took row {line} as the column names{skipped} (--header-row N for another, 0 for none).")
    # NumPy writes its header as a comment.
    return _below(rows, at, [re.sub(r"^# (?=\S+$)", "", header[0]), *header[1:]], shape, notes)


def _below(rows: list[_Row], at: int, header: list[str], shape: "_Shape", notes: list[str]) -> Layout:
    """The layout under a known header, which rows of units or descriptions may follow."""
    end = at + 1
    while end < min(len(rows) - 1, at + 3) and shape.describes(rows[end], rows[at]):
        end += 1
    if end > at + 1:
        skipped = rows_named([row.record.line for row in rows[at + 1 : end]])
        notes = [*notes, f"Skipped {skipped} as units or descriptions (--header-row N takes the names from row N)."]
    return Layout(tuple(header), rows[at].record.last_line, rows[end - 1].record.last_line + 1, tuple(notes))


def _without_header(rows: list[_Row], shape: "_Shape") -> Layout:
    first = next(row for row in rows if row.numbers & shape.numeric or shape.is_wide(row)).record.line
    note = f"Found no column names, so the data start in row {first} (--header-row N if row N holds names)."
    return Layout((), first - 1, first, (note,))


def _naming(rows: list[_Row], expected: Sequence[str]) -> int | None:
    """The first row that holds all the names that a saved model expects."""
    wanted = {name.casefold() for name in expected}
    holding = (at for at, row in enumerate(rows) if wanted <= {cell.casefold() for cell in row.cells})
    return next(holding, None) if wanted else None


def _joined_with_above(rows: list[_Row], at: int) -> list[str]:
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


class _Shape:
    """Which columns the rows of data fill, and which of those hold numbers."""

    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        self.data = [row for row in rows if row.numbers and not _is_comment(row)] or rows
        filled = Counter(position for row in self.data for position in row.filled)
        numbers = Counter(position for row in self.data for position in row.numbers)
        words = Counter(position for row in self.data for position in row.words)
        self.used = {position for position, count in filled.items() if 10 * count > len(self.data)} or set(filled)
        self.numeric = {position for position, count in numbers.items() if count >= words[position]}

    def is_wide(self, row: _Row) -> bool:
        """Whether a row spans the table, as a title or a remark does not."""
        if _is_comment(row) and max(row.filled) != max(self.used):
            return False
        count = len(row.filled & self.used)
        return count == len(self.used) or (2 * count >= len(self.used) and row.filled != {min(self.used)})

    def header(self) -> int | None:
        """The fullest row of names near the top, and the lowest of those that stand together."""
        if not self.numeric:
            return next((at for at, row in enumerate(self.rows) if self.is_wide(row)), 0)
        best, data_rows, full_rows = None, 0, 0
        for at, row in enumerate(self.rows):
            if not self.is_wide(row):
                continue
            if self._holds_names(row) or (data_rows == 0 and self._is_series_of_names(row, best)):
                if self._outranks(at, best, data_rows):
                    best, data_rows = at, 0
            elif row.numbers:
                data_rows += 1
                # Pairs such as "Rate,50" may be an instrument's settings above a wider table.
                full_rows += len(row.filled) > 2 or len(self.used) <= 2 or 3 * at > 2 * len(self.rows)
                if data_rows >= 3 and full_rows:
                    break
        return best

    def describes(self, row: _Row, header: _Row) -> bool:
        """Whether a row below the header holds units or descriptions, and is no item with stray cells."""
        words = row.words & self.numeric
        if not words or row.cells == header.cells:
            return False
        if row.numbers & self.numeric:
            return self._holds_names(row) and self._holds_units(row)
        unlabelled = bool(self.used - self.numeric) and not row.words - self.numeric
        return len(words) >= 2 or unlabelled or self._holds_units(row)

    def _outranks(self, at: int, best: int | None, data_rows: int) -> bool:
        row = self.rows[at]
        set_apart = at == 0 or not row.follows(self.rows[at - 1])
        convincing = set_apart or len(row.words & self.numeric) >= 2
        if best is None:
            return data_rows == 0 or convincing
        above = self.rows[best]
        if self._is_series_of_names(above, None) and not self._holds_units(row) and convincing and not data_rows:
            return True
        gain = len(row.filled & self.used) - len(above.filled & self.used)
        if data_rows:
            return gain > 0 and convincing
        if _is_comment(above) or above.cells[0].endswith(":") or set_apart or not self._holds_names(row):
            return gain >= 0 or _is_comment(above)
        if above.repeats() or self.numeric & self.used - above.filled:
            return True
        wordy = len("".join(row.cells)) > 3 * len("".join(above.cells))
        return gain >= 0 and convincing and not (wordy or row.repeats() or self._holds_units(row))

    def _holds_names(self, row: _Row) -> bool:
        return len(row.words & self.numeric) > len(row.numbers & self.numeric)

    def _holds_units(self, row: _Row) -> bool:
        words = row.words & self.numeric
        return 2 * sum(bool(re.fullmatch(_UNIT_CELL, row.cells[position])) for position in words) > len(words)

    def _is_series_of_names(self, row: _Row, header_above: int | None) -> bool:
        """Whether a row's numbers are names, such as years, wavelengths or 0, 1, 2, unlike the rows below it."""
        series = _series(row)
        others = [other for other in self.data if other.record.line > row.record.line][:10]
        if not series or not others:
            return False
        if header_above is not None:
            above = self.rows[header_above]
            if not (above.repeats() or row.numbers - above.filled):
                return False
        heading = row.cells[min(row.filled)]
        if re.fullmatch(_ITEM_HEADING, heading) and not any(heading in other.cells for other in others):
            return True
        if len(series) > 1 and _are_years(series):
            return not any(_are_years(_values(other, row.numbers)) for other in others)
        if row.words & self.numeric:
            return len(series) >= 2
        if not _is_even(series) or any(len(other.numbers) > 2 and _is_even(_series(other)) for other in others[:1]):
            return False
        return len(series) >= 6 or _counts_columns(row, series, others)


def _counts_columns(row: _Row, series: list[float], others: list[_Row]) -> bool:
    """Whether a short row reads 0, 1, 2, as pandas names columns, above values of another sort."""
    if series[:2] not in ([0, 1], [1, 2]):
        return False
    empty_corner = not row.cells[0] and all(other.cells[0] for other in others)
    if empty_corner or len(series) >= (4 if series[0] == 0 else 5):
        return True
    unlike = [value % 1 != 0 or abs(value) > 10 for other in others for value in _values(other, row.numbers)]
    if len(series) == 2:
        return series[0] == 0 and all(value % 1 for other in others[:3] for value in _values(other, row.numbers))
    return 2 * sum(unlike) >= len(unlike) if series[0] else any(unlike)


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith(("# ", "##", "//", "% ")) or (row.cells[0] == "#" and len(row.filled) == 1)


def _values(row: _Row, positions: set[int]) -> list[float]:
    cells = (row.cells[position] for position in sorted(positions & row.numbers))
    return [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", cell)]


def _series(row: _Row) -> list[float]:
    """A row's numbers if they all rise or all fall, and else nothing."""
    values = _values(row, row.numbers)
    ordered = sorted(set(values))
    return values if len(values) == len(row.numbers) and values in (ordered, ordered[::-1]) else []


def _are_years(values: list[float]) -> bool:
    close = all(abs(after - before) <= 25 for before, after in pairwise(values))
    return bool(values) and close and all(1700 <= value <= 2100 and value % 1 == 0 for value in values)


def _is_even(series: list[float]) -> bool:
    return len({round(after - before, 6) for before, after in pairwise(series)}) == 1
