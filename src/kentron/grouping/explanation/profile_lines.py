"""The lines of the table of centers, which the terminal, the report and the workbook show alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import Encoder
from kentron.grouping.explanation.crosstabs import BLANK, Crosstab
from kentron.grouping.explanation.members import Members
from kentron.selection.samples import evenly
from kentron.text import percent, shortened

_FEW_VALUES = 10
_SKEWED = 1.5
"""A skewness. That of an exponential distribution is 2."""
_FEWEST_FOR_SKEW, _SKEW_ROWS = 20, 20_000

Statistic = Literal["mean", "median", "sample median", "most common", "center", "share"]


@dataclass(frozen=True, eq=False)
class ProfileLine:
    """One figure of one column, for each group and last for all rows."""

    column: str
    statistic: Statistic
    forms_groups: bool
    values: Sequence[Any]
    """Numbers, or a category's values, with None where no member has one."""
    texts: tuple[str, ...]
    counts: Counts
    """The filled cells behind each value."""
    heights: Floats
    """For each group alone, how far it lies above all rows, in standard deviations; 0 where that means nothing."""
    level: str | None = None
    """The category's value that a share is of."""

    @property
    def label(self) -> str:
        if self.level is not None:
            return f"{self.column}: {shortened(self.level, 40)}"
        return f"{self.column}, {self.statistic}" if "median" in self.statistic else self.column

    @property
    def has_few_values(self) -> bool:
        return any(text.endswith(f"(n={count:,})") for text, count in zip(self.texts, self.counts, strict=True))


def with_count(text: str, count: int, size: int) -> str:
    """A figure that rests on few of the members says on how few."""
    return f"{text} (n={count:,})" if 0 < count < min(size, max(size / 2, _FEW_VALUES)) else text


def cells_of(numbers: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in numbers.tolist()]


def step_of(moments: Moments) -> float:
    """The size of a difference that matters. The spread of a skewed amount would round its small means to zero."""
    return min(moments.deviation, max(abs(moments.mean), moments.deviation / 10))


def is_skewed(values: Floats) -> bool:
    """Whether a mean may be far from the usual value. Of a yes or no, the mean is a share, and says it all."""
    values = values[evenly(np.flatnonzero(~np.isnan(values)), _SKEW_ROWS)]
    moments = Moments.of(values)
    if (
        len(values) < _FEWEST_FOR_SKEW
        or moments.is_constant
        or ((values == moments.low) | (values == moments.high)).all()
    ):
        return False
    scores = values / moments.deviation - moments.mean / moments.deviation
    return bool(abs((scores * scores * scores).mean()) >= _SKEWED)


def medians_of(values: Floats, members: Members) -> Floats:
    return members.quantiles(values, [0.5])[:, 0]


def median_line(means: ProfileLine, medians: Floats, encoder: Encoder, step: float, is_sample: bool) -> ProfileLine:
    step = min(step, abs(medians[-1]) or step)
    return ProfileLine(
        means.column,
        "sample median" if is_sample else "median",
        means.forms_groups,
        cells_of(medians),
        tuple(encoder.text(median, step) for median in medians),
        means.counts,
        np.zeros(len(means.heights)),
    )


def share_line(tab: Crosstab, sizes: Counts) -> ProfileLine:
    """For a category of two values, the share of the rarer."""
    overall = tab.counts.sum(axis=0) / tab.counts.sum()
    contrasts = (tab.shares - overall) / np.sqrt(overall * (1 - overall))
    level = int(np.where(np.equal(tab.levels, BLANK), np.inf, overall).argmin())
    shares = np.append(tab.shares[:, level], overall[level]).tolist()
    texts = tuple(map(percent, shares))
    return ProfileLine(tab.column, "share", False, shares, texts, sizes, contrasts[:, level], tab.levels[level])
