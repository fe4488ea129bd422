"""Rows that sum up other rows. Such a row lies far from all the rest, and would become a group of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats
from kentron.tables.cells import Body
from kentron.tables.table import Column
from kentron.tables.typing.spellings import tidy_cell
from kentron.text import rows_named

_UNSPACED = "[合总総總小][计計]|[합소총]계"
_TOTAL = (
    r"(?:(?:grand |sub-? ?)?total(?:s|e|es|i|t)?|totaal|sum|summe|summa|somme|suma|soma|insgesamt|zusammen|razem"
    rf"|gesamt(?:summe|ergebnis)?|zwischensumme|toplam|yhteensä|итого|всего|overall|{_UNSPACED})"
)
_MEAN = r"(?:average|avg|mean|mittelwert|durchschnitt|moyenne|promedio)"
_STATISTIC = rf"(?:{_MEAN}|median|std|stdev|sd|min|max|count)"
_WORD = rf"(?:{_TOTAL}|{_STATISTIC})"
_PLAIN_TOTAL = rf"{_TOTAL}(?: général| general| geral)?"
# A label is the word, with at most five others on one side: "North total", "Sum of all shops", "东区合计".
_LABEL = (
    rf"(?i)^\W*{_WORD}(?:[^a-z\s]\S*)?(?:\s+\S+){{0,5}}$"
    rf"|^(?:\S+\s+){{0,5}}(?:(?:\S*[^a-z\s])?{_WORD}|\S*(?:{_UNSPACED}))\W*$"
)
# These words are also the names of firms and products, and of ratings.
_ALSO_NAMES = ("total", "sum", "soma", "suma", "somme", "overall")
# In standard deviations. A share of the value itself would let any year pass for the mean year.
_NEAR_THE_MEAN = 0.03
# Set by the tables of tests/tables; there is no benchmark behind them.
_SUM_TOLERANCE, _BLOCK_SUM_TOLERANCE, _STATISTIC_TOLERANCE = 0.001, 0.002, 0.005
_FEWEST_SUMMED, _PAST_CHANCE = 5, 3
_NEAR_THE_SUM, _NEAR_THE_LARGEST, _FAR_ABOVE_ITEMS = 0.75, 0.9, 10

Flags = NDArray[np.bool_]


def total_rows(columns: Sequence[Column], body: Body) -> Counts:
    """The rows that are totals or statistics. A part of a file may show only some of its first and last block."""
    numbers = [column.values for column in columns if column.kind == "number"]
    if not numbers or len(numbers[0]) < 3:
        return np.arange(0)
    found: set[int] = set()
    for text in (column.text for column in columns if column.kind != "number" or column.strays):
        rows = np.flatnonzero(text.str.contains(_LABEL).fill_null(False).to_numpy())
        if 0 < 2 * len(rows) <= len(text) + 1:
            labels = np.array([tidy_cell(label).casefold().strip(" :.*") for label in text.gather(rows)])
            labelled = _Labelled(np.column_stack(numbers), rows, labels, body)
            found.update(labelled.adding_up(), labelled.standing_out(columns))
    return np.array(sorted(found or (() if body.is_part else _unlabelled_total(numbers))), np.int64)


def sums_up_others(own: Floats, labels: Sequence[str], sums: Floats, counts: Floats) -> bool:
    """Whether a row is the sum of the other rows, or says that it is their mean and is. For a file read in parts."""
    is_label = any(pl.Series(labels, dtype=pl.String).str.contains(_LABEL))
    is_sum = _agree(own, sums, _SUM_TOLERANCE) & (counts >= _FEWEST_SUMMED)
    is_mean = _agree(own, sums / np.maximum(counts, 1), _STATISTIC_TOLERANCE) & (counts >= _FEWEST_SUMMED)
    is_plain_mean = is_mean.all() and any(re.fullmatch(rf"(?i){_MEAN}\W*", label) for label in labels)
    return _are_enough(is_sum | (is_mean & is_label), own) or (is_label and is_sum.any()) or bool(is_plain_mean)


def totals_note(lines: Counts | Sequence[int]) -> str:
    return f"Left out {rows_named(lines)} as totals (--keep-totals keeps them)."


@dataclass(frozen=True, eq=False)
class _Labelled:
    """The rows with a label in one column. That alone is not enough: Total is a company, and Average a rating."""

    values: Floats
    """Of all rows."""
    rows: Counts
    labels: NDArray[np.str_]
    body: Body

    @cached_property
    def own(self) -> Floats:
        return self.values[self.rows]

    @cached_property
    def items(self) -> Floats:
        return np.delete(self.values, self.rows, axis=0)

    @cached_property
    def largest(self) -> Floats:
        return np.fmax.reduce(self.items, axis=0)

    @cached_property
    def n_given(self) -> Counts:
        return np.maximum((np.abs(self.own) > 0).sum(axis=1), 1)

    @cached_property
    def says_total(self) -> Flags:
        return self.are(rf".*{_TOTAL}.*")

    @cached_property
    def is_unique(self) -> Flags:
        return _times_seen(self.labels) == 1

    @cached_property
    def families(self) -> NDArray[np.str_]:
        return np.array([_family(label) for label in self.labels])

    @cached_property
    def closing(self) -> Flags:
        """Whether a row is one of the labelled rows that end the table."""
        is_last = self.rows + np.arange(len(self.rows), 0, -1) == len(self.values)
        return is_last & self.is_unique & (not self.body.is_continued)

    def are(self, pattern: str) -> Flags:
        return np.array([bool(re.fullmatch(pattern, label)) for label in self.labels])

    def adding_up(self) -> list[int]:
        """The rows that are the sum or mean of other rows. Like labels are judged together, which rules out chance."""
        agreeing, are_sums = self._agreeing()
        telling = (agreeing & self._are_unlike_items(agreeing)).any(axis=1)
        telling |= self.closing & (agreeing & (self.own % 1 > 0)).any(axis=1)
        n_agreeing, is_plain = agreeing.sum(axis=1), self.are(f"{_PLAIN_TOTAL}|{_STATISTIC}")
        # Many an item is average in one column, so that confirms only a plain label.
        confirmed = n_agreeing >= np.where(self.says_total | is_plain, 1, 2)
        # No item is a large sum in three columns by chance, whatever the rows with like labels are.
        found = (agreeing & (self.own > self.largest)).sum(axis=1) >= _PAST_CHANCE
        for same in _alike(self.families):
            sure = same[confirmed[same]]
            # A firm that is listed each year may be the mean year and the sum of two codes each time. That counts once.
            sums = {(self.labels[at], *self.own[at, are_sums[at]]) for at in sure if are_sums[at].any()}
            is_evidence = telling[sure].any() or len(sums) >= _PAST_CHANCE
            if is_evidence and 2 * len(sure) > len(same):
                found[same if is_plain[same[0]] else sure] = True
                found[same[[0, -1]]] |= self.body.is_part
        kept = np.isin(self.families, self.families[found]) | self.are(_PLAIN_TOTAL)
        if kept.all() or not kept.any():
            return self.rows[found].tolist()
        # The others are items after all, and belong in the sums.
        again = _Labelled(self.values, self.rows[kept], self.labels[kept], self.body)
        return [*self.rows[found].tolist(), *again.adding_up()]

    def standing_out(self, columns: Sequence[Column]) -> list[int]:
        """The rows that do not add up, as after an edit or a filter, but that cannot be items."""
        is_plain = self.are(_PLAIN_TOTAL)
        like_sums = (self.own > self.largest) & (self.own >= _NEAR_THE_SUM * np.nansum(self.items, axis=0))
        share = like_sums.sum(axis=1) / self.n_given
        found = is_plain & np.where(self.closing, share >= 0.5, self.is_unique & (share > 0.5))
        found |= self.says_total & self.closing & (share > 0.5)
        if self.body.is_part:
            # Its block may be longer than the part.
            found |= self.says_total & (
                2 * (self.own > _FAR_ABOVE_ITEMS * np.abs(self.largest)).sum(axis=1) >= self.n_given
            )
        summary = self.closing & self.are(f"{_PLAIN_TOTAL}|{_STATISTIC}")
        if summary.any():
            found |= summary & ((is_plain & ~np.isin(self.labels, _ALSO_NAMES)) | self._lack_a_cell(columns))
            if summary.sum() > 2 or (summary.sum() == 2 and (self._are_statistics() & summary).any()):
                found |= summary
        return self.rows[found].tolist()

    def _agreeing(self) -> tuple[Flags, Flags]:
        """Which values are the sum or mean of the block above, the block below or all items, where enough are.

        Also which of those are sums.
        """
        counted = ~np.isnan(self.values)
        counted[self.rows] = False
        start, items = np.zeros((1, self.values.shape[1])), np.where(counted, self.values, 0)
        sums, squares, counts = (np.vstack([start, each.cumsum(axis=0)]) for each in (items, items**2, counted))
        edges = np.concatenate([[0], self.rows, [len(self.values)]])
        is_plain, may_be_sum = self.are(_PLAIN_TOTAL), self.says_total
        # An item in the middle of a trend is the mean of its neighbors.
        is_in_place = self.closing | (self.rows == 0) | (_times_seen(self.families) > 1)
        may_be_mean = is_in_place & (may_be_sum | self.are(rf".*{_MEAN}.*"))
        is_large = is_plain[:, None] & (self.own > self.largest)
        spread = np.ma.masked_invalid(self.items).std(axis=0).filled(0)
        agreeing, summed = np.zeros((2, *self.own.shape), bool)
        for first, last in ((edges[:-2], self.rows), (self.rows, edges[2:]), (edges[:1], edges[-1:])):
            total, count = sums[last] - sums[first], counts[last] - counts[first]
            is_sum = _agree(self.own, total, np.where(count > 1, _BLOCK_SUM_TOLERANCE, 1e-12)) & may_be_sum[:, None]
            mean = total / np.maximum(count, 1)
            is_rounded = (self.own % 1 > 0) & ((self.own == mean.round(1)) | (self.own == mean.round(2)))
            # In a sorted column, any item is near the mean of a short block beside it, but lies outside that block.
            within = np.sqrt(np.maximum((squares[last] - squares[first]) / np.maximum(count, 1) - mean**2, 0))
            near = np.minimum(_NEAR_THE_MEAN * spread, np.maximum(within / 2, 0.5))
            is_mean = ((np.abs(self.own - mean) <= near) | is_rounded) & (self.own != 0)
            either = is_sum | (is_mean & (count >= 2) & may_be_mean[:, None])
            # Rates and shares do not add up, so a few columns that do are enough.
            agreeing |= is_sum & (
                is_large | (is_sum.sum(axis=1) >= np.minimum(self.n_given / 2, _PAST_CHANCE))[:, None]
            )
            enough = np.maximum(2 * self.n_given / 3, np.where(may_be_sum, 2, 1))
            agreeing |= either & (either.sum(axis=1) >= enough)[:, None]
            # Neighbors share a year, so the total of a lone row must repeat all of it.
            summed |= is_sum & ((count > 1) | (is_sum.sum(axis=1) >= self.n_given)[:, None])
        return agreeing, agreeing & summed

    def _are_unlike_items(self, asked: Flags) -> Flags:
        """Which values no item has, and no namesake has again and again, as it would its ID.

        A score of 3 that happens to be 1 + 2 is no evidence.
        """
        unlike = np.zeros(self.own.shape, bool)
        for column in np.flatnonzero(asked.any(axis=0)):
            own = self.own[:, column]
            is_rare = (_times_seen(own) < _PAST_CHANCE) | (own > self.largest[column])
            unlike[:, column] = is_rare & ~np.isin(own, self.items[:, column])
        return unlike

    def _lack_a_cell(self, columns: Sequence[Column]) -> Flags:
        """Whether a row is blank in a column that every item fills."""
        blanks = [np.isnan(c.values) if c.kind == "number" else c.text.is_null().to_numpy() for c in columns]
        filled = [blank[self.rows] for blank in blanks if blank.sum() == blank[self.rows].sum()]
        return np.any(filled, axis=0)

    def _are_statistics(self) -> Flags:
        """Whether a row holds the items' least, greatest, mean or median value in most of its columns."""
        ordered = [column[~np.isnan(column)] for column in self.items.T]
        known = np.array([[c.min(), c.max(), c.mean(), np.median(c)] if len(c) else [np.nan] * 4 for c in ordered])
        return np.any(
            [2 * _agree(self.own, each, _STATISTIC_TOLERANCE).sum(axis=1) > self.n_given for each in known.T], axis=0
        )


def _family(label: str) -> str:
    """What "North total" and "South total" have in common."""
    if re.fullmatch(f"{_PLAIN_TOTAL}|{_STATISTIC}", label):
        return label
    leading = re.match(rf"\W*({_WORD})(?![a-z])", label)
    return f"{leading[1]} ..." if leading else "... " + "".join(re.findall(rf"({_WORD})\W*$", label)[:1])


def _times_seen(keys: NDArray[np.str_] | Floats) -> Counts:
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[which]


def _alike(keys: NDArray[np.str_]) -> list[Counts]:
    places = defaultdict(list)
    for at, key in enumerate(keys):
        places[key].append(at)
    return [np.array(same) for same in places.values()]


def _unlabelled_total(numbers: Sequence[Floats]) -> set[int]:
    """A row that is the sum of all others."""
    sums, candidates = [], set()
    for column in numbers:
        sums.append(np.nansum(column) if np.isnan(total := column.sum()) else total)
        largest = np.fmax.reduce(column)
        # Each of two equal giants is also the sum of all other rows, near enough.
        if (
            _agree(largest, sums[-1] - largest, _SUM_TOLERANCE)
            and (column > 0).sum() >= _FEWEST_SUMMED
            and (column > _NEAR_THE_LARGEST * largest).sum() == 1
        ):
            candidates.add(int(np.nanargmax(column)))
    for row in candidates:
        own = np.array([column[row] for column in numbers])
        if _are_enough(_agree(own, np.array(sums) - own, _SUM_TOLERANCE), own):
            return {row}
    return set()


def _are_enough(agreeing: np.ndarray, own: Floats) -> bool:
    """At least two of a row's values, and half of those that it has."""
    return bool(agreeing.sum() >= max(2, np.count_nonzero(~np.isnan(own)) / 2))


def _agree(written: Floats, computed: Floats, tolerance: float | Floats) -> np.ndarray:
    return (np.abs(written - computed) <= tolerance * np.abs(written)) & (written != 0)
