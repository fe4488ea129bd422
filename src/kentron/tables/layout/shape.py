"""Telling a row of names from titles, units and data, by the columns that each one fills."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from kentron.tables.layout.head import Row
from kentron.tables.layout.series import ITEM_HEADING, are_years, is_series_of_names, is_unlikely_item
from kentron.tables.typing.spellings import CURRENCY, UNIT

# A bare A, N or J is more often a stray cell than a unit.
_UNIT_CELL = (
    rf"[(\[].*[)\]]|(?:in )?(?:{UNIT}|{CURRENCY}|[Mkmµμun][VANJΩ]|[VΩ])(?:/\w+)?"
    r"|(?i:units?|count|percent|number|float|int|integer|volts?|seconds?)"
)
_NAME_HEADING = r"(?i)(?:\w+[ _])?(?:name|id|code)"
# Set by the tables of tests/tables; there is no benchmark behind them.
_ROWS_PER_USED_CELL, _ROWS_ENDING_HEADER, _WORDY_RATIO = 10, 3, 3


class Shape:
    """Which columns the rows of data fill, and which of those hold numbers."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.data = [row for row in rows if row.numbers and not row.is_comment()] or rows
        filled = Counter(position for row in self.data for position in row.filled)
        numbers = Counter(position for row in self.data for position in row.numbers)
        words = Counter(position for row in self.data for position in row.words)
        self.used = {
            position for position, count in filled.items() if _ROWS_PER_USED_CELL * count > len(self.data)
        } or set(filled)
        self.numeric = {position for position, count in numbers.items() if count >= words[position]}

    def is_wide(self, row: Row) -> bool:
        """Whether a row spans the table, as a title or a remark does not."""
        if row.is_comment() and max(row.filled) != max(self.used):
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
            if self._holds_names(row) or (data_rows == 0 and self._continues_names(row, best)):
                if self._outranks(at, best, data_rows):
                    best, data_rows = at, 0
            elif row.numbers:
                data_rows += 1
                # Pairs such as "Rate,50" may be an instrument's settings above a wider table.
                full_rows += len(row.filled) > 2 or len(self.used) <= 2 or 3 * at > 2 * len(self.rows)
                if data_rows >= _ROWS_ENDING_HEADER and full_rows:
                    break
        return best

    def describes(self, row: Row, header: Row) -> bool:
        """Whether a row below the header holds units or descriptions, and is no item with stray cells."""
        words = row.words & self.numeric
        if not words or row.cells == header.cells:
            return False
        if row.numbers & self.numeric:
            return self._holds_names(row) and self._holds_units(row)
        unlabelled = bool(self.used - self.numeric) and not row.words - self.numeric
        return len(words) >= 2 or unlabelled or self._holds_units(row)

    def completes(self, row: Row, header: Row) -> bool:
        """Whether the next row names the columns under a merged cell of the header."""
        nameless = {position for position in self.numeric - header.filled if position > min(header.filled)}
        is_names = row.follows(header) and not row.numbers and not self._holds_units(row)
        return is_names and any({position - 1, position} <= row.words for position in nameless)

    def _outranks(self, at: int, best: int | None, data_rows: int) -> bool:
        """Whether a row of names is a likelier header than the best so far, with `data_rows` between them."""
        row = self.rows[at]
        set_apart = at == 0 or not row.follows(self.rows[at - 1])
        convincing = set_apart or len(row.words & self.numeric) >= 2
        if best is None:
            return data_rows == 0 or convincing
        above = self.rows[best]
        if (
            is_series_of_names(above, self.data, self.numeric)
            and not self._holds_units(row)
            and convincing
            and not data_rows
        ):
            return True
        gain = len(row.filled & self.used) - len(above.filled & self.used)
        if data_rows:
            return gain > 0 and convincing
        if above.is_comment() or above.cells[0].endswith(":") or set_apart or not self._holds_names(row):
            return gain >= 0 or above.is_comment()
        if above.repeats() or self.numeric & self.used - above.filled:
            return True
        wordy = len("".join(row.cells)) > _WORDY_RATIO * len("".join(above.cells))
        # One word among the numbers may be a stray cell, but no item is called "name".
        convincing |= row.follows(above) and not row.numbers and _is_no_item(row.first, above.first)
        return gain >= 0 and convincing and not (wordy or row.repeats() or self._holds_units(row))

    def _holds_names(self, row: Row) -> bool:
        return len(row.words & self.numeric) > len(row.numbers & self.numeric)

    def _holds_units(self, row: Row) -> bool:
        words = row.words & self.numeric
        return 2 * sum(bool(re.fullmatch(_UNIT_CELL, row.cells[position])) for position in words) > len(words)

    def _continues_names(self, row: Row, best: int | None) -> bool:
        """Whether a row's numbers are names which the best header so far, if there is one, leaves room for."""
        if best is not None:
            has_room = self.rows[best].repeats() or row.numbers - self.rows[best].filled
            # Below a header, a word in a column of numbers is a stray cell, unless it heads the row.
            if not has_room or row.words & self.numeric - {min(row.filled)}:
                return False
        return is_series_of_names(row, self.data, self.numeric)


def _is_no_item(cell: str, above: str) -> bool:
    """Whether a cell can only be a heading. "Mexico City" is an item, and so is "Gene" below "name"."""
    may_be_item = " " in cell or re.fullmatch(ITEM_HEADING, above)
    return bool(re.fullmatch(_NAME_HEADING if may_be_item else ITEM_HEADING, cell))


def opens_table(row: Row, above: Sequence[Row], below: Sequence[Row], header: Sequence[str] = ()) -> bool:
    """Whether a row names the columns of the rows below it: with different words, years or another series."""
    data = next((other for other in below if other.numbers), None)
    if data is None or len(row.filled) < 2 or row.repeats():
        return False
    if row.numbers:
        if are_years(row.cells):
            return not any(are_years(other.cells) for other in (*above, data))
        # Among all the rows of a long table, some item does hit a series. Few rows stand apart.
        if not above or row.follows(above[-1]) or not _without_gap_above(above):
            return False
        return is_unlikely_item(row, [*above, *_without_gap_above([row, *below])], header)
    return 2 * len(row.words & data.numbers) > len(data.numbers)


def _without_gap_above(rows: Sequence[Row]) -> list[Row]:
    """The rows with numbers that directly follow the one before, and so head no further table."""
    return [row for above, row in pairwise(rows) if row.follows(above) and row.numbers]
