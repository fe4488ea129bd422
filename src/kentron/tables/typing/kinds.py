"""Whether a column's cells are meant as numbers, as dates or as text."""

import re

import polars as pl

from kentron.tables.typing.spellings import BLANK_TEXT, DATE, DIGITS, is_blank, is_number

_SAMPLE = 60
# Meant as numbers, though none can be read: "4,1,," after a bad re-save, or "$1.2M".
_MANGLED = rf"^-?{DIGITS}[,;]+$|^(?:[$€£]{DIGITS}|[0-9]+\.[0-9]+) ?(?:[kKMB]|bn)$"


def may_hold_numbers(text: pl.Series) -> bool:
    """A glance that spares the columns of names a reading as numbers."""
    sample = [cell for cell in _sample(text) if not is_blank(cell)]
    with_digits = (cell for cell in sample if re.search(r"\d", cell))
    return len(sample) < 5 or any(is_number(cell) or re.match(_MANGLED, cell) for cell in with_digits)


def holds_numbers(filled: pl.Series, n_numbers: int) -> bool:
    """Whether a column is meant to hold numbers, so that its other cells are mistakes."""
    n_others = filled.count() - n_numbers
    if n_others == 0:
        return True
    # Tickets such as 17599 and "PC 17599" are codes, though most of them read as numbers.
    if n_others >= 10 and 10 * n_others > n_numbers:
        codes = filled.filter(filled.str.contains("^[A-Za-z].*[0-9]"))
        if 2 * codes.n_unique() > n_others and not filled.str.contains(r"^-?[0-9]*[.,][0-9]+$").any():
            return False
    meant = _MANGLED + (rf"|^[<>≤≥~]=? ?-?{DIGITS}$" if n_numbers else "")
    return 2 * (n_numbers + filled.str.contains(meant).sum()) >= filled.count()


def holds_dates(text: pl.Series) -> bool:
    sample = _sample(text)
    n_dates = sum(bool(re.search("[0-9]", cell) and re.match(DATE, cell)) for cell in sample)
    return bool(sample) and 5 * n_dates >= 4 * len(sample)


def blanks_in_text(text: pl.Series) -> pl.Series:
    """Which cells stand for a blank. Among short codes in capitals, NA is Namibia or North America."""
    blank = text.str.contains(BLANK_TEXT)
    if not blank.any():
        return blank
    others = text.filter(~blank)
    are_codes = others.str.contains("^[A-Z]{2,4}$").all() and others.n_unique() > 1
    return blank & (text != "NA") if are_codes else blank


def _sample(text: pl.Series) -> list[str]:
    cells = text.drop_nulls()
    return cells.gather_every(len(cells) // _SAMPLE + 1).to_list()
