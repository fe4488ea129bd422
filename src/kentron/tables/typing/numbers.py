"""Text to numbers. `parse_numbers` applies a decimal mark to any batch of cells; the rest decides on the mark."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from kentron.arrays import Floats
from kentron.tables.typing.spellings import CURRENCY, DIGITS, NUMBER, with_plain_digits

_OTHER_MARK = {".": ",", ",": "."}
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def parse_numbers(cells: pl.Series, decimal: str) -> Floats:
    """The value of each tidy cell, with NaN for what is blank or no finite number under this decimal mark."""
    numbers = bare_numbers(cells, decimal)
    values = numbers.to_numpy(writable=True)
    if numbers.null_count() > cells.null_count():
        rest = np.flatnonzero(np.isnan(values))
        values[rest] = _parse_dressed(with_plain_digits(cells.gather(rest)), decimal)
    values[np.isinf(values)] = np.nan
    return values


def bare_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """The cells that are no more than digits, a sign and this decimal mark, with null for the rest."""
    if decimal == ",":
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _parse_dressed(cells: pl.Series, decimal: str) -> Floats:
    """Numbers with thousands marks, a currency or unit, or an accountant's sign."""
    cell = pl.first()
    digits = cell.str.extract(DIGITS.replace("[.,]?", r"(?:\B[.,])?", 1), 0)
    size = digits.str.replace_all(f"[{_OTHER_MARK[decimal]}' ]", "").str.replace(",", ".", literal=True)
    sign = pl.when(cell.str.contains(r"(?:^|[^eE])-|\(")).then(-1.0).otherwise(1.0)
    valid = cells.str.contains(NUMBER[decimal]).fill_null(False)
    values = np.full(len(cells), np.nan)
    if valid.any():
        parsed = cells.filter(valid).to_frame().select(size.cast(pl.Float64, strict=False) * sign)
        values[valid.to_numpy()] = parsed.to_series().to_numpy()
    # The accounting format of spreadsheets shows a zero as a currency sign and a dash.
    values[cells.str.contains(f"^(?:{CURRENCY} *-|- *{CURRENCY})$").fill_null(False).to_numpy()] = 0.0
    return values


def units_of(cells: pl.Series) -> pl.Series:
    """The currency or unit of each cell that is a number: "" for none."""
    bare = with_plain_digits(cells).str.replace(DIGITS, "").str.replace_all(r"[-+()'. ]", "")
    return bare.str.replace(r"^(day|month|year|yr|hr|lb)s$", "${1}")


class UsualUnit(NamedTuple):
    name: str
    first_row: int
    odd_row: int | None
    """The first that is in another unit."""


def usual_unit(cells: pl.Series, values: Floats) -> UsualUnit | None:
    """The currency or unit that most of the cells with one have."""
    rows = np.flatnonzero(~np.isnan(values) & (values != 0))
    cells = cells.gather(rows)
    if not cells.str.contains(r"[^-+0-9.,eE() ']").any():
        return None
    units = units_of(cells)
    named = units.filter(units != "")
    if named.is_empty():
        return None
    unit = named.mode().sort()[0]
    # Beside 12%, a bare 0.3 may be 0.3% or 30%.
    odd = (units != unit).to_numpy() & ((units != "").to_numpy() | ((unit == "%") & (np.abs(values[rows]) <= 1)))
    return UsualUnit(
        unit, int(rows[(units == unit).to_numpy().argmax()]), int(rows[odd.argmax()]) if odd.any() else None
    )


def shown_mark(cells: Iterable[str | None]) -> str | None:
    """The first decimal mark among bare numbers that cannot be a thousands mark."""
    telling = (cell for cell in cells if cell and not _MAYBE_THOUSANDS.fullmatch(cell))
    return next((mark for cell in telling for mark in ".," if mark in cell), None)


@dataclass(frozen=True, eq=False)
class DecimalParses:
    """A column's tidy cells, read under each decimal mark."""

    cells: pl.Series
    values: dict[str, Floats]

    @classmethod
    def of(cls, cells: pl.Series) -> "DecimalParses":
        return cls(cells, {mark: parse_numbers(cells, mark) for mark in ".,"})

    @cached_property
    def n_numbers(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values["."]) | ~np.isnan(self.values[","])))

    @cached_property
    def lead_of_point(self) -> int:
        """How many more of the cells are numbers with a decimal point than with a decimal comma."""
        return int(np.isnan(self.values[","]).sum() - np.isnan(self.values["."]).sum())

    @property
    def evident_mark(self) -> str | None:
        if self.lead_of_point == 0:
            return None
        return "." if self.lead_of_point > 0 else ","

    @cached_property
    def first_ambiguous(self) -> int | None:
        """The first row whose value depends on the mark, such as 1,850."""
        rows = np.flatnonzero(np.abs(self.values["."] - self.values[","]) > 0)
        return int(rows[0]) if len(rows) else None

    def customary_mark(self, ambiguous_row: int, separator: str | None) -> str | None:
        """The mark to take where no cell of the table shows it, or None where both are likely."""
        example = self.cells[ambiguous_row]
        if separator == ";":
            return None
        if "," in example:
            return "." if separator == "," or re.search("[$£]", example) else None
        # Whoever writes 980 without decimals does not write 2.400 for 2.4.
        whole = self.cells.str.contains(r"^-?[1-9][0-9]{1,2}$").any()
        return None if whole and self.cells.str.contains(r"\.[0-9]{2}0$").any() else "."
