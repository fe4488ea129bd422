"""Bands of numbers, such as 2-10, 3+ or "under 5", which surveys write in the same column as plain numbers."""

import re
from collections.abc import Set

import numpy as np
import polars as pl

from kentron.arrays import Floats
from kentron.tables.typing.spellings import CURRENCY, is_number, plain_cell, with_plain_digits

_BOUND, _WORDS = rf"{CURRENCY}? ?([0-9]+)", r"(?: |[^\W\d])*"
_CLOSED = re.compile(rf"{_BOUND} ?(?:-|to) ?{_BOUND}{_WORDS}")
_OPEN = re.compile(
    rf"(?i)(?:[<>≤≥]=?|over|under|above|below|up to|at least|(?:more|less|fewer) than) ?{_BOUND}{_WORDS}"
    rf"|{_BOUND}(?: ?\+|{_WORDS} (?:or|and) (?:more|less|fewer|over|under|above|below|older|younger|up)){_WORDS}"
)
_END = "^[0-9]{1,9} ?[-+]$"
_LONGEST_BAND, _FEWEST_EVEN_BANDS, _ROWS_PER_LEVEL = 30, 3, 3
MOST_MIXED_LEVELS = 8
"""The most values of a category that mixes numbers with bands or a word."""


def is_band(cell: str, numbers: Floats | None = None) -> bool:
    """A range that holds one of its column's `numbers` is only a hedge, like 3-4 in a rating from 1 to 5."""
    if len(cell) > _LONGEST_BAND:
        return False
    cell = plain_cell(cell)
    if not (closed := _CLOSED.fullmatch(cell)):
        return bool(_OPEN.fullmatch(cell))
    low, high = map(int, closed.groups())
    return low < high and (numbers is None or not np.any((numbers >= low) & (numbers <= high)))


def bands_among(levels: Set[str], n_rows: int) -> set[str]:
    """The bands among a few numbers that repeat. Among many numbers, they are more likely a table's names."""
    numbers = set(filter(is_number, levels))
    bands = set(filter(is_band, levels - numbers))
    return bands if numbers and len(numbers | bands) <= min(MOST_MIXED_LEVELS, n_rows / _ROWS_PER_LEVEL) else set()


def are_lower_ends(cells: pl.Series) -> bool:
    """Whether 50-, 55-, 60- and perhaps 65+ start bands. Negative amounts are not evenly spaced, and never 0-."""
    cells = cells.drop_nulls()
    # The first cell settles nearly all columns without a pass over their rows.
    if cells.is_empty() or not with_plain_digits(cells[:1]).str.contains(_END).all():
        return False
    levels = with_plain_digits(cells.unique())
    if not levels.str.contains(_END).all():
        return False
    ends, signs = zip(*sorted((int(cell[:-1]), cell[-1]) for cell in levels), strict=True)
    steps = set(np.diff(ends))
    is_even = len(ends) >= _FEWEST_EVEN_BANDS and len(steps) == 1 and steps != {1}
    return set(signs[:-1]) == {"-"} and (ends[0] == 0 or is_even)
