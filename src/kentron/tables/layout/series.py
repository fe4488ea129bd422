"""Rows whose numbers are column names, such as years or the points of a scale, and no values."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np
import polars as pl

from kentron.arrays import Floats
from kentron.tables.layout.head import Record, Row
from kentron.tables.typing.numbers import DecimalParses

ITEM_HEADING = (
    r"(?i)(?:\w+[ _])?(?:name|id|label|code|item|sample|country|state|region|city|land|product|customer|student|store"
    r"|company|subject|patient|category|species|gene|date|month|year)"
)
# Set by the tables of tests/tables; there is no benchmark behind them.
_ROWS_COMPARED, _ROWS_WITH_DECIMALS = 10, 3
_FEWEST_EVEN_NAMES, _FEWEST_COUNTED_FROM, _LARGEST_COLUMN_NUMBER = 6, {0.0: 4, 1.0: 5}, 10
_FIRST_YEAR, _LAST_YEAR, _LONGEST_YEAR_STEP = 1700, 2100, 25
# Odds against an item. Five answers from 1 to 5 do not reach them, and neither do two numbers of any size.
_FEWEST_ODDS, _MOST_CELL_ODDS, _WORD_ODDS = 5_000, 30, 1_000


def is_series_of_names(row: Row, data: list[Row], numeric: set[int]) -> bool:
    """Whether a row's numbers are names, unlike those of the rows of `data` below it."""
    series = _series(row)
    others = [other for other in data if other.record.line > row.record.line and other.cells != row.cells]
    others = others[:_ROWS_COMPARED]
    if not series or not others:
        return False
    heading = row.cells[min(row.filled)]
    if re.fullmatch(ITEM_HEADING, heading) and not any(heading in other.cells for other in others):
        return True
    if len(series) > 1 and _are_years(series):
        return not any(_are_years(_values(other, row.numbers)) for other in others)
    if row.words & numeric:
        return len(series) >= 2
    if not _is_even(series) or (len(others[0].numbers) > 2 and _is_even(_series(others[0]))):
        return False
    return len(series) >= _FEWEST_EVEN_NAMES or _counts_columns(row, series, others)


def is_unlikely_item(row: Row, around: Sequence[Row], header: Sequence[str]) -> bool:
    """Whether a row's numbers keep to a pattern that an item like those `around` it would hardly hit by chance."""
    series = _series(row)
    if len(series) < 2 or len(series) == len(row.cells):
        return False
    as_in_header = row.shared_with(header)
    if any(all(row.cells[at] not in other.cells for other in around) for at in row.words & as_in_header):
        return True
    repeats_header = row.numbers <= as_in_header
    if not (repeats_header or _is_even(series)):
        return False
    # Any two numbers start an even series, so they count only where they were to be expected.
    foreseen = range(0 if repeats_header or _starts_count(sorted(series)) else 2, len(series))
    has_own_word = bool(row.words.difference(*(other.words for other in around)))
    word_odds = _WORD_ODDS if has_own_word else 1
    # This spares a table of two measurements a parse at each of its gaps.
    if word_odds * _MOST_CELL_ODDS ** len(foreseen) < _FEWEST_ODDS:
        return False
    items, step = _item_values(around, sorted(row.numbers)), np.abs(np.diff(series)).min()
    if not len(items) or (not has_own_word and _lead_to(items, np.array(series), step)):
        return False
    return word_odds * prod(_odds_against(series[at], items[:, at], step) for at in foreseen) >= _FEWEST_ODDS


def _item_values(rows: Sequence[Row], positions: list[int]) -> Floats:
    """Of the rows that have numbers in all these columns. The table's decimal mark is not yet known."""
    cells = [row.cells[at] for row in rows if row.numbers.issuperset(positions) for at in positions]
    parses = DecimalParses.of(pl.Series(cells, dtype=pl.String)).values
    values = np.where(np.isnan(parses["."]), parses[","], parses["."]).reshape(-1, len(positions))
    return values[~np.isnan(values).any(axis=1)]


def _lead_to(items: Floats, series: Floats, step: float) -> bool:
    """Whether the items' columns go together so that the series is no surprise, as ranks and growing counts do."""
    is_near = (np.abs(items - series) <= step).all(axis=1).any()
    are_even = 2 * sum(_is_even(sorted(item)) for item in items) >= len(items)
    are_ordered = 2 * (np.diff(items) * np.sign(np.diff(series)) >= 0).all(axis=1).sum() > len(items)
    starts_among = items[:, 0].min() - step <= series[0] <= items[:, 0].max() + step
    return bool(is_near or are_even or (are_ordered and starts_among))


def _odds_against(value: float, column: Floats, step: float) -> float:
    """About one item in this many holds the value. It is capped, since a skewed column keeps to a few of its values."""
    levels = np.unique([value, *column])
    room = 1 + np.ptp(levels) / np.diff(levels).min(initial=step)
    times_seen = np.count_nonzero(column == value)
    return float(min(room, len(column) / times_seen if times_seen else room, _MOST_CELL_ODDS))


def _counts_columns(row: Row, series: list[float], others: list[Row]) -> bool:
    """Whether a short row reads 0, 1, 2, as pandas names columns, above values of another sort."""
    if not _starts_count(series):
        return False
    empty_corner = not row.cells[0] and all(other.cells[0] for other in others)
    if empty_corner or len(series) >= _FEWEST_COUNTED_FROM[series[0]]:
        return True
    unlike = [
        value % 1 != 0 or abs(value) > _LARGEST_COLUMN_NUMBER
        for other in others
        for value in _values(other, row.numbers)
    ]
    if len(series) == 2:
        return series[0] == 0 and all(
            value % 1 for other in others[:_ROWS_WITH_DECIMALS] for value in _values(other, row.numbers)
        )
    return 2 * sum(unlike) >= len(unlike) if series[0] else any(unlike)


def _starts_count(series: list[float]) -> bool:
    return series[:2] in ([0, 1], [1, 2])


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
    close = all(abs(after - before) <= _LONGEST_YEAR_STEP for before, after in pairwise(values))
    return bool(values) and close and all(_FIRST_YEAR <= value <= _LAST_YEAR and value % 1 == 0 for value in values)


def _is_even(series: list[float]) -> bool:
    return len({round(after - before, 6) for before, after in pairwise(series)}) == 1
