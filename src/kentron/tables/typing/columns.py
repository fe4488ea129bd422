"""From cells to typed columns, with a note on each guess about how their numbers are written."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kentron.arrays import Counts, Floats
from kentron.tables.cells import Cells, as_strings
from kentron.tables.forking import check_polars_runs
from kentron.tables.table import Column, ColumnKind, Stray
from kentron.tables.typing.bands import are_lower_ends
from kentron.tables.typing.numbers import DecimalParses, UsualUnit, bare_numbers, shown_mark, usual_unit
from kentron.tables.typing.spellings import (
    BLANK_NUMBER,
    BLANK_TEXT,
    DATE,
    DIGITS,
    is_blank,
    is_number,
    tidy,
    with_plain_digits,
)
from kentron.text import drop_advice, quoted

_NO_TEXT = pl.Series(dtype=pl.String)
_MISSING_CODES = (-999, -9999, -99999, -999.9, -9999.9, -999.25, -999.99)
# Set by the tables of tests/tables; there is no benchmark behind them.
_SAMPLE, _FEWEST_SAMPLED, _STRAYS_KEPT = 60, 5, 10
_CELLS_PER_NOTED_NUMBER, _FEWEST_CODES, _NUMBERS_PER_CODE, _DATE_SHARE, _CODE_DISTANCE = 5, 10, 10, 0.8, 10
# Meant as numbers, though none can be read: "4,1,," after a bad re-save, or "$1.2M".
_MANGLED = rf"^-?{DIGITS}[,;]+$|^(?:[$€£]{DIGITS}|[0-9]+\.[0-9]+) ?(?:[kKMB]|bn)$"


@dataclass(frozen=True, eq=False)
class ColumnProblems:
    """A column in its source."""

    source: str
    column: str
    lines: Counts
    is_needed: bool
    """By a saved model, so that leaving the column out is no remedy."""

    def stray(self, row: int, cell: str, n_strays: int) -> str:
        others = f", like {n_strays - 1:,} more in this column" if n_strays > 1 else ""
        them = "them" if others else "it"
        remedies = self._remedies(f"Correct {them}", f"empty {them} if there is no value")
        return f"{self._at(row)}: {quoted(cell)} is not a number{others}. {remedies}"

    def other_unit(self, row: int, cells: pl.Series, unit: UsualUnit) -> str:
        example = f"{quoted(cells[unit.first_row])} in row {self.lines[unit.first_row]}"
        remedies = self._remedies("Use one unit")
        return f"{self._at(row)}: {quoted(cells[row])} is not in {unit.name}, as {example} is. {remedies}"

    def ambiguity(self, row: int, parses: DecimalParses) -> str:
        return (
            f"{self._at(row)}: {quoted(parses.cells[row])} may mean {parses.values['.'][row]:g} or "
            f"{parses.values[','][row]:g}. Choose the first with --decimal . or the second with --decimal ,"
        )

    def _at(self, row: int) -> str:
        return f"{self.source}, row {self.lines[row]}, column {quoted(self.column)}"

    def _remedies(self, *own: str) -> str:
        *first, last = own if self.is_needed else (*own, drop_advice(self.column))
        return ", ".join([*first, f"or {last}" if first else last]) + "."


@dataclass(frozen=True)
class TypingRules:
    """What is known about a table before its cells are read."""

    source: str
    separator: str | None
    decimal: str | None
    expected: frozenset[str]
    """The case-folded names of the columns that a saved model needs."""
    missing_codes: bool
    """Whether -999 and its kin may stand for a blank."""
    marks: Mapping[str, str]
    """In a part of a large file: the columns of numbers and their decimal marks, as a sample of the file shows them."""

    def requires_numbers(self, name: str) -> bool:
        return name in self.marks or name.casefold() in self.expected


def type_columns(cells: Cells, names: Sequence[str], rules: TypingRules) -> tuple[list[Column], list[str]]:
    """A column for each of `names`, and notes on the guesses."""
    typist = _Typist(cells, rules)
    drafts = [typist.draft(name, series) for name, series in zip(names, cells.frame, strict=True)]
    columns = [draft if isinstance(draft, Column) else typist.settle(draft) for draft in drafts]
    notes = [sentence.replace("{}", quoted(concerned), 1) for sentence, concerned in typist.notes.items()]
    return columns, notes


@dataclass(frozen=True)
class _Unsettled:
    """A column of numbers whose decimal mark may depend on the other columns."""

    name: str
    text: pl.Series
    parses: DecimalParses
    stored: pl.Series | None


class _Typist:
    """Types one column after another, and gathers the decimal marks that they show."""

    def __init__(self, cells: Cells, rules: TypingRules) -> None:
        self.cells, self.rules = cells, rules
        self.marks: Counter[str] = Counter()
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.no_values = np.broadcast_to(np.nan, len(cells.lines))

    def draft(self, name: str, series: pl.Series) -> Column | _Unsettled:
        stored = self.cells.stored_numbers(series.name)
        if stored is not None and stored.null_count() == series.null_count():
            return self._from_type(name, stored)
        if series.dtype != pl.String:
            return self._from_type(name, series)
        if stored is None and (plain := self._from_plain(name, series)):
            return plain
        text = tidy(series)
        required = self.rules.requires_numbers(name)
        if not required and not may_hold_numbers(text):
            return self._text(name, text)
        filled = _without(text, text.str.contains(BLANK_NUMBER))
        if not required and stored is None and are_lower_ends(filled):
            self.notes["Read {} as text, because the numbers and dashes look like the starts of bands."].append(name)
            return self._text(name, text)
        parses = DecimalParses.of(filled if stored is None else _without(filled, stored.is_not_null()))
        n_numbers = parses.n_numbers + (0 if stored is None else stored.count())
        if not required and not holds_numbers(filled, n_numbers):
            if _CELLS_PER_NOTED_NUMBER * n_numbers >= filled.count():
                self.notes["Read {} as text, because numbers and words are mixed throughout."].append(name)
            return self._text(name, text)
        if spelled := set(text.filter(filled.is_null()).drop_nulls().unique()) - {""}:
            self.notes[f"In {{}}, read {quoted(sorted(spelled))} as blank."].append(name)
        self.marks.update(parses.evident_mark or "")
        return _Unsettled(name, filled, parses, stored)

    def settle(self, draft: _Unsettled) -> Column:
        name, parses = draft.name, draft.parses
        mark = self.rules.decimal or self._mark_for(name, parses)
        values = parses.values[mark or "."]
        written = parses.cells.filter(~np.isnan(values))
        if draft.stored is not None:
            values = np.where(np.isnan(values), draft.stored.to_numpy(), values)
        unit, problem = self._unit(name, draft.text, values)
        if mark is None and parses.first_ambiguous is not None:
            problem = self._place(name).ambiguity(parses.first_ambiguous, parses)
        elif mark and written.str.contains("," if mark == "." else "[.,]").any():
            self._note_style(name, mark)
        column = self._numbers(name, values, draft.text, draft.text.is_not_null().to_numpy())
        # By the sign bit, as 0- is read as -0.
        signed = parses.cells.filter(np.signbit(values) & ~np.isnan(values))
        if not column.strays and with_plain_digits(signed).str.contains("[0-9] ?-").any():
            self.notes["In {}, read a dash after a number as a minus sign."].append(name)
        return replace(column, problem=column.problem or problem, unit=unit, decimal=mark or ".")

    def _mark_for(self, name: str, parses: DecimalParses) -> str | None:
        """The column's own evidence, else the table's, else custom. None where that leaves its values open."""
        own = parses.evident_mark
        if parses.first_ambiguous is None:
            return own or "."
        if name in self.rules.marks:
            return self.rules.marks[name]
        # One mistyped 2,5 among 1.850 and 2.125 must not multiply them by 1,000 against the rest of the table.
        if own and abs(parses.lead_of_point) == 1 and self.marks[own] == 1 and len(self.marks) == 2:
            return next(mark for mark in self.marks if mark != own)
        if own or len(self.marks) == 1:
            return own or next(iter(self.marks))
        return None if self.marks else parses.customary_mark(parses.first_ambiguous, self.rules.separator)

    def _from_type(self, name: str, series: pl.Series) -> Column:
        dtype = series.dtype
        if dtype.is_temporal():
            return self._other(name, "date", as_strings(series))
        if not (dtype.is_numeric() or dtype == pl.Null):
            if dtype == pl.Boolean and self.rules.requires_numbers(name):
                return self._from_type(name, series.cast(pl.Int8))
            column = self._other(name, "text", tidy(as_strings(series)))
            order = tuple(tidy(dtype.categories)) if isinstance(dtype, pl.Enum) and len(dtype.categories) > 1 else ()
            return replace(column, categorical=dtype in (pl.Boolean, pl.Categorical, pl.Enum), order=order)
        if dtype.is_float() and self.rules.separator:
            self.marks["."] += 1
        values = series.cast(pl.Float64).to_numpy()
        infinite = np.isinf(values)
        if infinite.any():
            return self._numbers(name, np.where(infinite, np.nan, values), series.cast(pl.String), infinite)
        # Long identifiers have more digits than a float.
        exact = dtype.is_integer() and np.fmax.reduce(np.abs(values)) >= 1e15
        return self._numbers(name, values, series.cast(pl.String) if exact else _NO_TEXT, None)

    def _from_plain(self, name: str, series: pl.Series) -> Column | None:
        """The quick way for a column of bare numbers that can be read in only one way."""
        if series.cast(pl.Int64, strict=False).null_count() == series.null_count():
            return self._numbers(name, bare_numbers(series, ".").to_numpy(), series, None)
        mark = shown_mark(series.head(_SAMPLE))
        if mark is None or self.rules.decimal not in (None, mark):
            return None
        values = bare_numbers(series, mark).to_numpy()
        if np.count_nonzero(np.isfinite(values)) < series.count():
            return None
        self.marks[mark] += 1
        if mark == ",":
            self._note_style(name, mark)
        return replace(self._numbers(name, values, series, None), decimal=mark)

    def _note_style(self, name: str, mark: str) -> None:
        if self.rules.decimal is None:
            style = "1,234.5 (--decimal , for 1.234,5)" if mark == "." else "1.234,5 (--decimal . for 1,234.5)"
            self.notes[f"Read the numbers in {{}} in the style of {style}."].append(name)

    def _numbers(self, name: str, values: Floats, text: pl.Series, filled: np.ndarray | None) -> Column:
        """A column of numbers. Its strays are the cells that are `filled` and have no value."""
        if len(text):
            check_polars_runs()
        rows = np.arange(0) if filled is None else np.flatnonzero(filled & np.isnan(values))
        strays = tuple(Stray(int(self.cells.lines[row]), text[int(row)]) for row in rows[:_STRAYS_KEPT])
        problem = self._place(name).stray(rows[0], strays[0].value, len(rows)) if strays else None
        zeros = len(text) > 0 and text.str.contains("^0[0-9]+$").any()
        code = self._missing_code(name, values) if self.rules.missing_codes else None
        values = values if code is None else np.where(values == code, np.nan, values)
        return Column(name, "number", values, text, strays, problem, leading_zeros=zeros, blank_code=code)

    def _missing_code(self, name: str, values: Floats) -> float | None:
        code = np.fmin.reduce(values)
        if code not in _MISSING_CODES or np.any((values > code) & (values < code / _CODE_DISTANCE)):
            return None
        reason = "since no other value is near it (--keep-999 keeps it)"
        self.notes[f"In {{}}, read {code:g} as a code for a blank, {reason}."].append(name)
        return float(code)

    def _text(self, name: str, text: pl.Series) -> Column:
        text = _without(text, blanks_in_text(text))
        return self._other(name, "date" if holds_dates(text) else "text", text)

    def _other(self, name: str, kind: ColumnKind, text: pl.Series) -> Column:
        return Column(name, kind, self.no_values, text)

    def _unit(self, name: str, cells: pl.Series, values: Floats) -> tuple[str | None, str | None]:
        """The currency or unit that the cells share, or the problem that they do not."""
        unit = usual_unit(cells, values)
        if unit is None:
            return None, None
        if unit.odd_row is not None:
            return unit.name, self._place(name).other_unit(unit.odd_row, cells, unit)
        self.notes[f"In {{}}, read the numbers as written, without the {unit.name}."].append(name)
        return unit.name, None

    def _place(self, name: str) -> ColumnProblems:
        return ColumnProblems(self.rules.source, name, self.cells.lines, name.casefold() in self.rules.expected)


def _without(text: pl.Series, unwanted: pl.Series) -> pl.Series:
    return text.set(unwanted.fill_null(False), None) if unwanted.any() else text


def may_hold_numbers(text: pl.Series) -> bool:
    """A glance that spares the columns of names a reading as numbers."""
    sample = [cell for cell in _sample(text) if not is_blank(cell)]
    with_digits = (cell for cell in sample if re.search(r"\d", cell))
    return len(sample) < _FEWEST_SAMPLED or any(is_number(cell) or re.match(_MANGLED, cell) for cell in with_digits)


def holds_numbers(filled: pl.Series, n_numbers: int) -> bool:
    """Whether a column is meant to hold numbers, so that its other cells are mistakes."""
    n_others = filled.count() - n_numbers
    if n_others == 0:
        return True
    # Tickets such as 17599 and "PC 17599" are codes, though most of them read as numbers.
    if n_others >= _FEWEST_CODES and _NUMBERS_PER_CODE * n_others > n_numbers:
        codes = filled.filter(filled.str.contains("^[A-Za-z].*[0-9]"))
        if 2 * codes.n_unique() > n_others and not filled.str.contains(r"^-?[0-9]*[.,][0-9]+$").any():
            return False
    meant = _MANGLED + (rf"|^[<>≤≥~]=? ?-?{DIGITS}$" if n_numbers else "")
    return 2 * (n_numbers + filled.str.contains(meant).sum()) >= filled.count()


def holds_dates(text: pl.Series) -> bool:
    sample = _sample(text)
    n_dates = sum(bool(re.search("[0-9]", cell) and re.match(DATE, cell)) for cell in sample)
    return bool(sample) and n_dates / len(sample) >= _DATE_SHARE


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
