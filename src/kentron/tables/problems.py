"""Why a column of numbers cannot be used, as sentences that name the cell and the remedy."""

from dataclasses import dataclass

import polars as pl

from kentron.arrays import Counts
from kentron.tables.numbers import Readings, UsualUnit
from kentron.tables.wording import drop_advice, quoted


@dataclass(frozen=True, eq=False)
class Place:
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

    def ambiguity(self, row: int, readings: Readings) -> str:
        return (
            f"{self._at(row)}: {quoted(readings.cells[row])} may mean {readings.values['.'][row]:g} or "
            f"{readings.values[','][row]:g}. Choose the first with --decimal . or the second with --decimal ,"
        )

    def _at(self, row: int) -> str:
        return f"{self.source}, row {self.lines[row]}, column {quoted(self.column)}"

    def _remedies(self, *own: str) -> str:
        *first, last = own if self.is_needed else (*own, drop_advice(self.column))
        return ", ".join([*first, f"or {last}" if first else last]) + "."
