"""Columns that are the sum or the average of others, and so would count those twice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.id_columns import header_words
from kentron.tables import Column

_SUM_WORD = re.compile(r"\b((sub)?totals?|tot|sum|summe|suma|gesamt\w*|insgesamt|overall|combined)\b")
_AVERAGE_WORD = re.compile(r"\b(average|avg|mean|overall|durchschnitt|mittelwert|promedio)\b")
_ROWS_READ = 300
_SPREAD_TOLERANCE, _SIZE_TOLERANCE = 0.1, 0.02
_MANY_COLUMNS = 60
"""Past it, the runs are too many to try: only the first and last columns are tested, against all the others."""


@dataclass(frozen=True)
class SumColumn:
    column: Column
    kind: str
    """Either "sum" or "average"."""
    parts: tuple[str, ...]


def sum_columns(columns: Sequence[Column]) -> list[SumColumn]:
    """The columns that a run of the others adds up to. Each one found drops out, so a total of subtotals shows too."""
    rows = np.unique(np.linspace(0, len(columns[0].values) - 1, _ROWS_READ).astype(int))
    values = np.array([column.values[rows] for column in columns]).T
    kept, found = list(range(len(columns))), []
    for place in kept.copy() if len(kept) <= _MANY_COLUMNS else [0, kept[-1]]:
        others = [other for other in kept if other != place]
        if columns[place].named and (match := _match(columns[place].name, values[:, place], values[:, others])):
            kind, run = match
            found.append(SumColumn(columns[place], kind, tuple(columns[other].name for other in others[run])))
            kept = others
    return found


@np.errstate(over="ignore", invalid="ignore")
def _match(header: str, totals: Floats, others: Floats) -> tuple[str, slice] | None:
    """A header that says so allows for rounding and a few slips. Without one, it takes an exact sum of three."""
    words = header_words(header)
    kinds = [kind for kind, word in (("sum", _SUM_WORD), ("average", _AVERAGE_WORD)) if word.search(words)]
    fewest_values, fewest_parts, share = (3, 2, 0.9) if kinds else (10, 3, 1.0)
    # A total of 0 agrees with any columns that are mostly 0.
    telling = np.abs(totals) > 0
    totals, others = totals[telling], others[telling]
    if len(np.unique(totals)) < fewest_values:
        return None
    tolerance = min(_SPREAD_TOLERANCE * totals.std(), _SIZE_TOLERANCE * np.median(np.abs(totals)))
    tolerance = tolerance if kinds else 1e-9 * totals.std()
    runs = _runs(others.shape[1])
    for kind in kinds or ["sum"]:
        # A few rows rule out nearly all runs.
        likely = runs[(_errors(kind, totals[:10], others[:10], runs) <= tolerance).mean(axis=0) >= 0.5]
        errors = _errors(kind, totals, others, likely)
        if (fits := (errors <= tolerance).mean(axis=0) >= share).any():
            run = slice(*likely[fits][errors[:, fits].mean(axis=0).argmin()])
            # Runs of one compete too, or a copy of a column would pass for its sum with any small one.
            if np.count_nonzero(np.ptp(np.nan_to_num(others[:, run]), axis=0)) >= fewest_parts:
                return kind, run
    return None


def _runs(count: int) -> Counts:
    """The start and end of each run of columns."""
    return np.column_stack(np.triu_indices(count + 1, 1)) if count < _MANY_COLUMNS else np.array([[0, count]])


def _errors(kind: str, totals: Floats, values: Floats, runs: Counts) -> Floats:
    """For each row and run. As in a spreadsheet, a blank adds nothing to a sum and has no part in an average."""
    expected = _run_sums(np.nan_to_num(values), runs)
    if kind == "average":
        expected = expected / np.maximum(_run_sums(~np.isnan(values), runs), 1)
    return np.abs(expected - totals[:, None])


def _run_sums(values: np.ndarray, runs: Counts) -> Floats:
    running = np.pad(np.cumsum(values, axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    return running[:, runs[:, 1]] - running[:, runs[:, 0]]
