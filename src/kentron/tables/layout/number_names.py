"""Column names that are numbers, such as years, wavelengths or 0, 1, 2."""

import re
from collections.abc import Sequence
from itertools import pairwise

from kentron.tables.layout.head import Record, Row

_ITEM_HEADING = (
    r"(?i)(?:\w+[ _])?(?:name|id|label|code|item|sample|country|state|region|city|land|product|customer|student|store"
    r"|company|subject|patient|category|species|gene|date|month|year)"
)


def is_series_of_names(row: Row, data: list[Row], numeric: set[int]) -> bool:
    """Whether a row's numbers are names, unlike those of the rows of `data` below it."""
    series = _series(row)
    others = [other for other in data if other.record.line > row.record.line and other.cells != row.cells][:10]
    if not series or not others:
        return False
    heading = row.cells[min(row.filled)]
    if re.fullmatch(_ITEM_HEADING, heading) and not any(heading in other.cells for other in others):
        return True
    if len(series) > 1 and _are_years(series):
        return not any(_are_years(_values(other, row.numbers)) for other in others)
    if row.words & numeric:
        return len(series) >= 2
    if not _is_even(series) or (len(others[0].numbers) > 2 and _is_even(_series(others[0]))):
        return False
    return len(series) >= 6 or _counts_columns(row, series, others)


def _counts_columns(row: Row, series: list[float], others: list[Row]) -> bool:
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


def _values(row: Row, positions: set[int]) -> list[float]:
    cells = (row.cells[position] for position in sorted(positions & row.numbers))
    return [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", cell)]


def _series(row: Row) -> list[float]:
    """A row's numbers if they all rise or all fall, and else nothing."""
    values = _values(row, row.numbers)
    ordered = sorted(set(values))
    return values if len(values) == len(row.numbers) and values in (ordered, ordered[::-1]) else []


def are_years(cells: Sequence[str]) -> bool:
    """Whether the cells that are numbers are two or more different years, in order."""
    if sum(len(cell) == 4 and cell.isdigit() for cell in cells) < 2:
        return False
    series = _series(Row(Record(0, 0, list(cells))))
    return len(series) > 1 and _are_years(series)


def _are_years(values: list[float]) -> bool:
    close = all(abs(after - before) <= 25 for before, after in pairwise(values))
    return bool(values) and close and all(1700 <= value <= 2100 and value % 1 == 0 for value in values)


def _is_even(series: list[float]) -> bool:
    return len({round(after - before, 6) for before, after in pairwise(series)}) == 1
