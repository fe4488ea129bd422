"""Columns that are the points of one curve, such as hours, years or wavelengths, and each group's curve."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.prepared import Prepared
from kentron.selection.samples import evenly
from kentron.text import percent

# tests/grouping/explanation/test_series.py holds the cases.
_BAND = 0.8
_FEWEST_POINTS, _LONGEST_HEADER = 5, 200
_SAMPLE_ROWS = 1000
_SMOOTH = 0.6
"""The squared difference between neighboring columns, as a share of that between any two."""
_SAME_UNITS = 10
"""The largest usual ratio of two neighbors' spreads."""
_NAMED = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)(?![a-z])",
    re.I,
)
_DATE = re.compile(r"(?<!\d)((?:1[89]|20)\d\d)[-/._ ]?(?:[Qq]([1-4])|M?(0[1-9]|1[0-2])(?:[-/._]?([0-3]\d))?)(?!\d)")
_CLOCK = re.compile(r"(?<!\d)([012]?\d):([0-5]\d)(?!\d)")
_OTHER_DATE = re.compile(r"(?<![\d.])\d\d?[-/.]\d\d?[-/.](\d\d){1,2}(?![\d.])|Q[1-4][-/ _]?(19|20)\d\d")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_AXIS = re.compile(r"(?<![a-z])(h|hr|hour|minute|day|wk|week|month|yr|year|fy|nm|hz|khz|wavelength)(?![a-z])", re.I)
_YEARS = range(1800, 2101)


@dataclass(frozen=True, eq=False)
class Series:
    """The curves have a row for each group and a column for each point, with NaN where no member has a value."""

    name: str
    """What the headers share. It may be empty."""
    columns: tuple[str, ...]
    ticks: tuple[str, ...]
    """What each header has of its own."""
    positions: Floats
    means: Floats
    low: Floats
    high: Floats
    is_estimate: bool
    """Whether the band is that of a large file's sample."""

    @property
    def band(self) -> str:
        return f"the middle {percent(_BAND)} of the members"


@dataclass(frozen=True)
class _Point:
    column: int
    tick: str
    position: float
    is_on_axis: bool
    """Whether the header alone shows it to be a time or a wavelength."""


def series_in(prepared: Prepared, profiles: Profiles, members: Members) -> tuple[Series, ...]:
    """Headers must differ only in a time or a number. Numbered items such as Q1 to Q9 also have to run smoothly."""
    families: dict[str, list[_Point]] = defaultdict(list)
    for column in prepared.preparation.numbers:
        if found := _point(column, profiles.columns[column][:_LONGEST_HEADER]):
            families[found[0]].append(found[1])
    series = []
    for stem, points in families.items():
        points = _in_order(points)
        values = [prepared.measurements[point.column] for point in points]
        if len(points) < _FEWEST_POINTS or not (all(point.is_on_axis for point in points) or _is_smooth(values)):
            continue
        low, high = np.array([members.quantiles(own, [0.5 - _BAND / 2, 0.5 + _BAND / 2])[:-1] for own in values]).T
        columns = [point.column for point in points]
        series.append(
            Series(
                name=" ".join(re.sub(r"_|\(\s*\)|\[(YR)?\s*\]", " ", stem).split()).strip(" -.,:"),
                columns=tuple(profiles.columns[column] for column in columns),
                ticks=tuple(point.tick for point in points),
                positions=np.array([point.position for point in points]),
                means=profiles.centers[:, columns],
                low=low,
                high=high,
                is_estimate=members.is_sample,
            )
        )
    return tuple(series)


def _point(column: int, header: str) -> tuple[str, _Point] | None:
    """The header's stem, and the point that the rest of it names."""
    is_on_axis, position = True, float(column)
    if match := _DATE.search(header):
        year, quarter, month, day = (int(each or 0) for each in match.groups())
        month = month or 3 * quarter - 2
        position = date(year, month, 1).toordinal() + day if day else year + (month - 1) / 12
    elif match := _OTHER_DATE.search(header):
        pass  # Whether the day or the month comes first, the table's order holds.
    elif match := _CLOCK.search(header):
        position = int(match[1]) + int(match[2]) / 60
    elif match := _NAMED.search(header):
        # A year of months may start with any of them, so the table's order holds.
        return _NUMBER.sub("", header.replace(match[0], " ", 1)), _Point(column, _tick(header, match), position, True)
    elif numbers := list(_NUMBER.finditer(header)):
        match = next((each for each in numbers if float(each[0]) in _YEARS), numbers[-1])
        position = float(match[0])
        is_on_axis = position in _YEARS or bool(_AXIS.search(header))
    else:
        return None
    # A year may stand twice, as in "2019 [YR2019]".
    stem = header.replace(match[0], " ") if len(match[0]) >= 4 else f"{header[: match.start()]} {header[match.end() :]}"
    return stem, _Point(column, match[0], position, is_on_axis)


def _tick(header: str, name: re.Match[str]) -> str:
    return " ".join([name[0], *_NUMBER.findall(header)])


def _in_order(points: list[_Point]) -> list[_Point]:
    """None are left where two stand at one place."""
    points = sorted(points, key=lambda point: point.position)
    return points if len({point.position for point in points}) == len(points) else []


def _is_smooth(columns: Sequence[Floats]) -> bool:
    """Whether neighbors have one unit, and are far more alike than columns farther apart."""
    rows = evenly(np.arange(len(columns[0])), _SAMPLE_ROWS)
    values = np.ma.masked_invalid(np.column_stack([column[rows] for column in columns]))
    values = values / np.abs(values).max()
    spreads = values.std(axis=0)
    scores = (values.anom(axis=0) / spreads).filled(0)
    neighbors, any_two = (np.diff(scores) ** 2).mean(), 2 * scores.var(axis=1, ddof=1).mean()
    jumps = np.abs(np.ma.diff(np.ma.log(spreads))).filled(0)
    return bool(neighbors < _SMOOTH * any_two and np.quantile(jumps, 0.9) < np.log(_SAME_UNITS))
