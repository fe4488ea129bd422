"""Rows that sum up other rows. Such a row lies far from all the rest, and would become a group of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from kentron.arrays import Counts, Floats
from kentron.tables.spellings import tidy_cell
from kentron.tables.wording import rows_named

_TOTAL = (
    r"(?:(?:grand |sub-? ?)?total(?:s|e|es|i|t)?|totaal|sum|summe|summa|somme|suma|soma|insgesamt|zusammen|razem"
    r"|gesamt(?:summe|ergebnis)?|zwischensumme|toplam|yhteensä|итого|всего|合计|总计|合計|総計|합계|overall)"
)
_STATISTIC = r"(?:average|avg|mean|median|mittelwert|durchschnitt|moyenne|promedio|std|stdev|sd|min|max|count)"
_MENTION = rf"(?i)(?:^|[^a-z])(?:{_TOTAL}|{_STATISTIC})(?:$|[^a-z])"


def total_rows(numbers: Sequence[Floats], texts: Sequence[pl.Series]) -> Counts:
    """The rows that are totals or averages, given the columns of numbers and the columns that hold any text."""
    if not numbers or len(numbers[0]) < 3:
        return np.arange(0)
    found: set[int] = set()
    for text in texts:
        rows = np.flatnonzero(text.str.contains(_MENTION).fill_null(False).to_numpy())
        if 0 < 2 * len(rows) <= len(text) + 1:
            labels = [tidy_cell(label).casefold().strip(" :.*") for label in text.gather(rows)]
            found |= _labelled_totals(np.column_stack(numbers), rows, labels)
    return np.array(sorted(found or _unlabelled_total(numbers)), np.int64)


def sums_up_others(own: Floats, label: str, sums: Floats, counts: Floats) -> bool:
    """Whether a row is the sum of the other rows, or says that it is their mean and is. For a file read in parts."""
    is_mean = _agree(own, sums / np.maximum(counts, 1), 0.005) & bool(re.search(_MENTION, label))
    agreeing = (_agree(own, sums, 0.001) | is_mean) & (counts >= 5)
    return _are_enough(agreeing, own)


def totals_note(lines: Counts | Sequence[int]) -> str:
    return f"Left out {rows_named(lines)} as totals (--keep-totals keeps them)."


def _labelled_totals(values: Floats, rows: Counts, labels: list[str]) -> set[int]:
    """The word alone is not enough: Total is also a company, and Average a rating."""
    confirmed = _sum_up_neighbors(values, rows)
    by_label = defaultdict(list)
    for at, label in enumerate(labels):
        by_label[label].append(at)
    found = {int(rows[at]) for same in by_label.values() if confirmed[same].mean() > 0.5 for at in same}
    return found | _evident_totals(values, rows, by_label)


def _evident_totals(values: Floats, rows: Counts, by_label: dict[str, list[int]]) -> set[int]:
    """Rows that do not add up, but whose label is unique and which close the table or tower above it."""
    found = set()
    largest = np.fmax.reduce(np.delete(values, rows, axis=0), axis=0)
    towering = 2 * (values[rows] > largest).sum(axis=1) > (~np.isnan(values[rows])).sum(axis=1)
    closing = rows + np.arange(len(rows), 0, -1) == len(values)
    summary = []
    for label, (at, *again) in by_label.items():
        plain_total = re.fullmatch(rf"{_TOTAL}(?: général| general| geral)?", label)
        if not again and towering[at] and (plain_total or (closing[at] and re.search(rf"\b{_TOTAL}\b", label))):
            found.add(int(rows[at]))
        if not again and closing[at] and (plain_total or re.fullmatch(_STATISTIC, label)):
            summary.append(int(rows[at]))
            found.update(summary[-1:] if plain_total else [])
    return found | set(summary) if len(summary) > 1 else found


def _sum_up_neighbors(values: Floats, rows: Counts) -> np.ndarray:
    """Whether each of `rows` is the sum or mean of the block above it, the block below it, or all other rows."""
    counted = ~np.isnan(values)
    counted[rows] = False
    start = np.zeros((1, values.shape[1]))
    sums = np.vstack([start, np.where(counted, values, 0).cumsum(axis=0)])
    counts = np.vstack([start, counted.cumsum(axis=0)])
    own = values[rows]
    given = np.maximum((np.abs(own) > 0).sum(axis=1), 1)
    edges = np.concatenate([[0], rows, [len(values)]])
    confirmed = np.zeros(len(rows), bool)
    for first, last in ((edges[:-2], rows), (rows, edges[2:]), (edges[:1], edges[-1:])):
        total, count = sums[last] - sums[first], counts[last] - counts[first]
        is_sum = _agree(own, total, 0.002) & (count >= 2)
        is_mean = _agree(own, total / np.maximum(count, 1), 0.005)
        # Rates and shares do not add up, so a few columns that do are enough.
        confirmed |= is_sum.sum(axis=1) >= np.minimum(given / 2, 3)
        confirmed |= 3 * (is_sum | is_mean).sum(axis=1) >= 2 * given
    return confirmed


def _unlabelled_total(numbers: Sequence[Floats]) -> set[int]:
    """A row that is the sum of all others."""
    sums, candidates = [], set()
    for column in numbers:
        sums.append(np.nansum(column) if np.isnan(total := column.sum()) else total)
        largest = np.fmax.reduce(column)
        # Each of two equal giants is also the sum of all other rows, near enough.
        if (
            _agree(largest, sums[-1] - largest, 0.001)
            and (column > 0).sum() >= 5
            and (column > 0.9 * largest).sum() == 1
        ):
            candidates.add(int(np.nanargmax(column)))
    for row in candidates:
        own = np.array([column[row] for column in numbers])
        if _are_enough(_agree(own, np.array(sums) - own, 0.001), own):
            return {row}
    return set()


def _are_enough(agreeing: np.ndarray, own: Floats) -> bool:
    """At least two of a row's values, and half of those that it has."""
    return bool(agreeing.sum() >= max(2, np.count_nonzero(~np.isnan(own)) / 2))


def _agree(written: Floats, computed: Floats, tolerance: float) -> np.ndarray:
    return (np.abs(written - computed) <= tolerance * np.abs(written)) & (written != 0)
