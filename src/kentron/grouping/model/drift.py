"""Whether later rows still look like those of the fit.

The model keeps how many of its rows met each of a few conditions, such as "spend over 1,200" or "plan is blank". A
column has drifted if one of its conditions now holds for a share of the rows that differs both much and beyond chance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.encoders import CategoryEncoder, Encoder
from kentron.grouping.json_fields import counts_at, numbers_at, objects_at, require
from kentron.grouping.scale.transform import Preparation
from kentron.text import decimals_for, percent, quoted

# `python -m benchmarks.drift` counts the false alarms and the changes found.
_LEAST_CHANGE = 0.1
"""In a share of the rows. A normal column reaches it by shifting a quarter of its standard deviation."""
_FALSE_ALARMS = 0.01
_DECILES = np.arange(1, 10) / 10
_MOST_SORTED = 20_000
_MOST_TOLD = 3


@dataclass(frozen=True)
class Drift:
    """A condition that holds for another share of the rows than it did in the fit."""

    column: str | None
    """None where the condition is to be in a group."""
    condition: str
    """Such as "over 1,200", "blank" or a category's value in quotes."""
    share_before: float
    share: float
    """Of the rows that have a value, unless the condition is to have none."""

    @property
    def phrase(self) -> str:
        now, before = percent(self.share), percent(self.share_before)
        if self.column is None:
            return f"{self.condition} has {now} of the rows, and had {before}"
        return f"{quoted(self.column)} is {self.condition} in {now} of the rows, and was in {before}"


@dataclass(frozen=True, eq=False)
class ColumnBaseline:
    cuts: Floats
    """The deciles, rounded. A category and a vector have none."""
    counts: Counts
    """The rows that are blank, and then those over each cut, or at each level of a category."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the rows of the fit looked like. Each counts once, whatever its weight."""

    sizes: Counts
    """The rows that are nearest to each center."""
    columns: tuple[ColumnBaseline, ...]

    @classmethod
    def of(cls, preparation: Preparation, columns: Sequence[Floats], sizes: Counts) -> Self:
        def baseline(encoder: Encoder, values: Floats) -> ColumnBaseline:
            cuts = np.empty(0) if isinstance(encoder, CategoryEncoder) or values.ndim > 1 else _cuts(values)
            return ColumnBaseline(cuts, _counts(encoder, values, cuts))

        return cls(sizes, tuple(map(baseline, _encoders(preparation), columns)))

    def counts_in(self, preparation: Preparation, columns: Sequence[Floats]) -> Counts:
        """The same counts for other rows, column after column. They add up over the parts of a file."""
        cuts = (column.cuts for column in self.columns)
        return np.concatenate(list(map(_counts, _encoders(preparation), columns, cuts)))

    def drift(self, preparation: Preparation, counts: Counts, sizes: Counts) -> tuple[Drift, ...]:
        """The largest change of each column that has drifted, the most first, and then that of the groups' shares."""
        n_before, n_rows, n_tests = self.sizes.sum(), sizes.sum(), len(counts) + len(sizes)
        ends = np.cumsum([len(column.counts) for column in self.columns])
        found = []
        for name, encoder, column, now in zip(
            preparation.names, _encoders(preparation), self.columns, np.split(counts, ends[:-1]), strict=True
        ):
            is_of_filled = np.arange(len(now)) > 0
            wholes = n_before - is_of_filled * column.counts[0], n_rows - is_of_filled * now[0]
            if change := _largest_change(column.counts, wholes[0], now, wholes[1], n_tests):
                found.append(Drift(name, _condition(encoder, column.cuts, change[0]), *change[1:]))
        found.sort(key=lambda drift: -abs(drift.share - drift.share_before))
        if change := _largest_change(self.sizes, n_before, sizes, n_rows, n_tests):
            found.append(Drift(None, f"group {change[0] + 1}", *change[1:]))
        return tuple(found)

    def to_json(self) -> dict[str, Any]:
        columns = [{"cuts": c.cuts.tolist(), "counts": c.counts.tolist()} for c in self.columns]
        return {"sizes": self.sizes.tolist(), "columns": columns}

    @classmethod
    def from_json(cls, fields: dict[str, Any], preparation: Preparation, k: int) -> Self:
        sizes, given = counts_at(fields, "sizes", k), objects_at(fields, "columns")
        require(len(given) == len(preparation.names), "baseline", "about each column")
        columns = []
        for encoder, column in zip(_encoders(preparation), given, strict=True):
            cuts = numbers_at(column, "cuts")
            counts = counts_at(column, "counts", len(_counts(encoder, np.empty(0), cuts)))
            require(counts[0] + counts[1:].max(initial=0) <= sizes.sum(), "counts", "within the number of rows")
            columns.append(ColumnBaseline(cuts, counts))
        return cls(sizes, tuple(columns))


def drift_phrases(drift: Sequence[Drift]) -> str:
    others = [each.column for each in drift[_MOST_TOLD:] if each.column]
    return "; ".join([each.phrase for each in drift[:_MOST_TOLD]] + [f"{quoted(others)} changed too"] * bool(others))


def surprise(before: Counts, n_before: Any, now: Counts, n_rows: Any) -> Floats:
    """Half the G statistic of two shares. Chance takes it over s in fewer than 1 in e^s cases."""
    observed = np.array([[before, n_before - before], [now, n_rows - now]], np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = observed.sum(axis=0) * observed.sum(axis=1, keepdims=True) / observed.sum(axis=(0, 1))
        return np.where(observed > 0, observed * np.log(observed / expected), 0).sum(axis=(0, 1))


def _largest_change(
    before: Counts, n_before: Any, now: Counts, n_rows: Any, n_tests: int
) -> tuple[int, float, float] | None:
    """The place of the condition that changed most, with its two shares, if any changed much and beyond chance."""
    shares = before / np.maximum(n_before, 1), now / np.maximum(n_rows, 1)
    is_real = surprise(before, n_before, now, n_rows) > math.log(n_tests / _FALSE_ALARMS)
    changes = np.abs(shares[1] - shares[0]) * is_real
    # Of two values that trade places, the one that has gained tells more.
    at = int(np.lexsort((shares[1] > shares[0], changes.round(9)))[-1])
    return (at, float(shares[0][at]), float(shares[1][at])) if changes[at] >= _LEAST_CHANGE else None


def _encoders(preparation: Preparation) -> list[Encoder]:
    return [preparation.encoders[owner] for owner in preparation.owners]


def _cuts(values: Floats) -> Floats:
    """As people read them, so that a sentence about one is exactly true."""
    if len(values) > _MOST_SORTED:
        values = np.random.default_rng(0).choice(values, _MOST_SORTED)
    if not len(ordered := np.sort(values[~np.isnan(values)])):
        return ordered
    deciles = ordered[(_DECILES * len(ordered)).astype(int)]
    decimals = decimals_for(_step(deciles), 2)
    return np.unique([round(decile, decimals) for decile in deciles.tolist()])


def _step(cuts: Floats) -> float:
    """The difference that matters among them."""
    gaps = np.diff(cuts)
    return float(gaps[gaps > 0].min() if (gaps > 0).any() else abs(cuts[0]))


def _counts(encoder: Encoder, values: Floats, cuts: Floats) -> Counts:
    values = values if values.ndim == 1 else values[:, 0]
    if isinstance(encoder, CategoryEncoder):
        return np.bincount(np.nan_to_num(values).astype(np.int64), minlength=encoder.width + 1)
    return np.array([np.count_nonzero(np.isnan(values)), *(np.count_nonzero(values > cut) for cut in cuts)])


def _condition(encoder: Encoder, cuts: Floats, place: int) -> str:
    if isinstance(encoder, CategoryEncoder):
        return quoted(encoder.levels[place - 1]) if place else "blank or new"
    return f"over {encoder.exact_text(cuts[place - 1])}" if place else "blank"
