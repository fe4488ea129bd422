"""Rows at the start or end of a file in parts that sum up all the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats
from kentron.tables.table import Table
from kentron.tables.totals import sums_up_others

_CLOSING_ROWS = 3


@dataclass(frozen=True, eq=False)
class Ledger:
    """A part's sums, with its first and last rows."""

    lines: list[int]
    labels: list[list[str]]
    columns: dict[str, Floats]
    """For each column of numbers: its sum, the count of its values, and its value in each of those rows."""

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, part: Table) -> "Ledger":
        rows = [0, *range(max(part.n_rows - _CLOSING_ROWS, 1), part.n_rows)]
        texts = [column.text for column in part.columns if column.kind != "number" or column.strays]
        columns = {
            c.name: np.array([np.nansum(c.values), np.count_nonzero(~np.isnan(c.values)), *c.values[rows]])
            for c in part.columns
            if c.kind == "number"
        }
        return cls(part.lines[rows].tolist(), [[text[row] or "" for text in texts] for row in rows], columns)


@np.errstate(over="ignore", invalid="ignore")
def grand_totals(ledgers: Sequence[Ledger]) -> list[int]:
    """The lines of the closing rows that sum up those above them, and of the first row if it sums up the rest."""
    first, last = ledgers[0], ledgers[-1]
    names = [name for name in first.columns if all(name in ledger.columns for ledger in ledgers)]
    if not names:
        return []
    sums, counts = np.sum([[ledger.columns[name][:2] for name in names] for ledger in ledgers], axis=0).T
    found = []
    for ledger, at in [*((last, at) for at in range(len(last.lines) - 1, 0, -1)), (first, 0)]:
        own = np.array([ledger.columns[name][2 + at] for name in names])
        sums, counts = sums - np.nan_to_num(own), counts - ~np.isnan(own)
        if sums_up_others(own, ledger.labels[at], sums, counts):
            found.append(ledger.lines[at])
    return sorted(found)
