"""Numbers that only the rest of the table shows up: repeating IDs, ranks, and the design of a survey.

benchmarks/left_out.py lists what these rules leave out of the Rdatasets tables, on which their constants were set.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.id_columns import THINGS, are_whole, header_words
from kentron.tables import Column
from kentron.text import flag, quoted

_ROWS_READ = 5_000

# "fielder 2", "vendor" or "school": someone or something that has a number.
_BEARER = re.compile(rf"(.* )?(\w{{3,}}[eo]r|{THINGS}) ?\d*")
_QUANTITY = re.compile(
    r"amount|amt|area|assets|balance|budget|capacity|cases|cost|count\b|debt|dist(ance)?\b|gdp|gnp|inc(ome)?\b|length|"
    r"limit|mass|meter|miles|pay|pop|power|price|profit|rev(enue)?\b|sal(es|ary)?\b|size|spend|total|turnover|value|"
    r"vol(ume)?\b|votes|wage|water|weight|wt\b|worth|\b(n|num|per|sum|mean|median|avg|max|min|usd|eur|km|kg)\b|"
    r"[^su]s\b|east|north|utm|coord|\b(lat|lon)|\b[xy]\w?\b|(19|20)\d\d"
)
_FEWEST_ID_DIGITS, _FEWEST_REPEATS, _MOST_ROUND_SHARE, _SHARED_ID_SHARE = 5, 3, 0.5, 0.8

_RANK = re.compile(r"rank(ing|ed)?\b|\b(rk|rnk|rang|pos|position|place|platz|standing|puesto)\b")
_FEWEST_RANKS, _MANY_RANKS, _RANK_CORRELATION = 5, 20, 0.95

_STRATA = re.compile(r"(.* )?(v|var|sdmv)?(strata|stratum)( ?(id|\d+))?|vstrat|varstr|sdmvstra|ststr")
_SAMPLING_UNIT = re.compile(r"((sample|survey) )?(v|var|sdmv)?psu( ?(id|\d+))?|(.* )?sampling unit|fpc ?\d?")
_WEIGHT_WORD = "weights?|wght|wgt|wt|gewicht"
_SURVEY_WEIGHT = re.compile(
    rf"(.* )?(sampling|survey|svy|design|post ?strat\w*|raking|raked|replicate|expansion|household|hh|per|psp|pop|fnl|"
    rf"llcp|asec) ?({_WEIGHT_WORD})( ?\d+)?|(p|an)weight|[pw]wgtp?\d+|p?wgtp|repwtp?\d+|wt(int|mec|ss|fa|finl)\w*"
)
# These also name the weight of a body, a parcel or a specimen.
_PERHAPS_WEIGHT = re.compile(rf"((sample|samp|final|base|case|person|analysis|d|w) ?)?({_WEIGHT_WORD})( ?\d+)?|pw")
_BODY = re.compile(r"\b(height|hgt|ht|length|width|bmi|diameter|größe)\b")
_FEWEST_WEIGHTS, _MEAN_ONE_TOLERANCE, _MOST_BODY_VARIATION = 50, 0.05, 0.35


@dataclass(frozen=True)
class Bookkeeping:
    columns: list[Column]
    reason: str
    """A sentence on why they are left out, without its full stop."""


def bookkeeping(guessed: Sequence[Column], table_columns: Sequence[Column]) -> list[Bookkeeping]:
    """What to leave out of the columns that were taken for measurements. It is never all of them."""
    headers = {column: header_words(column.name) for column in table_columns if column.named}
    left = {column: headers[column] for column in guessed if column in headers and len(_filled(column))}
    found: list[Bookkeeping] = []
    for rule in (_survey_design, _repeating_ids, _ranks):
        for case in list(rule(left, headers)):
            if 0 < len(case.columns) < len(guessed) - sum(len(earlier.columns) for earlier in found):
                found.append(case)
                left = {column: words for column, words in left.items() if column not in case.columns}
    return found


def _thinned(column: Column) -> Floats:
    return column.values[:: len(column.values) // _ROWS_READ + 1]


def _filled(column: Column) -> Floats:
    values = _thinned(column)
    return values[~np.isnan(values)]


def _names(columns: Sequence[Column]) -> str:
    return quoted([column.name for column in columns], 12)


def _survey_design(left: dict[Column, str], headers: dict[Column, str]) -> Iterator[Bookkeeping]:
    # A PSU is also a salinity, which has decimals, and a power supply, whose watts are round.
    units = [c for c, words in left.items() if _SAMPLING_UNIT.fullmatch(words) and (_filled(c) % 10).any()]
    design = [c for c in left if (c in units or _STRATA.fullmatch(left[c])) and are_whole(_filled(c))]
    is_weighted = any(map(_SURVEY_WEIGHT.fullmatch, headers.values()))
    weighs_things = any(map(_BODY.search, headers.values()))

    def is_weight(words: str, values: Floats) -> bool:
        if _SURVEY_WEIGHT.fullmatch(words):
            return True
        if not _PERHAPS_WEIGHT.fullmatch(words) or len(values) < _FEWEST_WEIGHTS:
            return False
        if abs(values.mean() - 1) <= _MEAN_ONE_TOLERANCE and not are_whole(values):
            return bool(design) or not weighs_things
        return bool(design) and not is_weighted and values.std() > _MOST_BODY_VARIATION * values.mean()

    weights = [c for c, words in left.items() if is_weight(words, _filled(c)) and _filled(c).min() >= 0]
    if weights:
        advice = f"which {flag('--weight', [weights[0].name])} would apply to the rows"
        yield Bookkeeping(weights, f"Left out as a survey's weights, {advice}: {_names(weights)}")
    yield Bookkeeping(design, f"Left out as a survey's strata or sampling units: {_names(design)}")


def _repeating_ids(left: dict[Column, str], headers: dict[Column, str]) -> Iterator[Bookkeeping]:
    """A firm's revenue also repeats on each of its rows, so a header that names a quantity keeps its column."""
    long = [column for column, words in left.items() if _digits(column) and not _QUANTITY.search(words)]
    ids = [
        column
        for column in long
        if _FEWEST_REPEATS * len(np.unique(_filled(column))) <= len(_filled(column))
        and (_digits(column) > _FEWEST_ID_DIGITS or _BEARER.fullmatch(left[column]))
    ]
    # A column that refers to the same people or things, such as each employee's manager.
    known = [c.values for c in headers if c in ids or (long and c not in left and c.kind == "number" and _digits(c))]
    if known:
        pool = np.concatenate(known)
        ids = [c for c in long if c in ids or np.isin(_filled(c), pool).mean() >= _SHARED_ID_SHARE]
    yield Bookkeeping(ids, f"Left out as IDs that repeat: {_names(ids)}")


def _digits(column: Column) -> int:
    """The length of whole numbers that are long, of one length and not round, and otherwise 0."""
    values = _filled(column)
    if not len(values) or values.min() < 10 ** (_FEWEST_ID_DIGITS - 1) or not are_whole(values):
        return 0
    distinct = np.unique(values)
    shortest, longest = len(f"{distinct[0]:.0f}"), len(f"{distinct[-1]:.0f}")
    is_id = len(distinct) > 1 and shortest == longest and np.mean(distinct % 100 == 0) < _MOST_ROUND_SHARE
    return shortest if is_id else 0


def _ranks(left: dict[Column, str], _: dict[Column, str]) -> Iterator[Bookkeeping]:
    """A rank with no value beside it is the only measure of its kind, and stays."""
    ranks = [column for column, words in left.items() if _is_rank(words, _filled(column))]
    values = [column for column in left if column not in ranks]
    for rank in ranks:
        # The header allows for ranks within each year or league, and for ties that another column breaks.
        needed = _RANK_CORRELATION if _RANK.search(left[rank]) and len(_filled(rank)) >= _MANY_RANKS else 1 - 1e-9
        agreement = {column: _rank_correlation(_thinned(rank), _thinned(column)) for column in values}
        if agreement and agreement[value := max(agreement, key=agreement.__getitem__)] >= needed:
            reason = f"{quoted(rank.name)} is the rank by {quoted(value.name)}"
            yield Bookkeeping([rank], f"{reason}, and is left out so that it does not count twice")


def _is_rank(words: str, values: Floats) -> bool:
    """By its header, or because it holds each number from 1 once."""
    if _RANK.search(words):
        return values.min() >= 0 and len(np.unique(values)) >= _FEWEST_RANKS
    return values.max() == len(values) >= _MANY_RANKS and np.array_equal(np.sort(values), np.arange(len(values)) + 1)


def _rank_correlation(first: Floats, second: Floats) -> float:
    """The size of Spearman's correlation, or 0 where too many of the first column's rows lack the second."""
    both = ~np.isnan(first) & ~np.isnan(second)
    if both.sum() < max(_FEWEST_RANKS, np.count_nonzero(~np.isnan(first)) / 2):
        return 0.0
    a, b = _centered_ranks(first[both]), _centered_ranks(second[both])
    return float(abs(a @ b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1))


def _centered_ranks(values: Floats) -> Floats:
    # SciPy's rankdata would double the time that a small table takes, by its import.
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - len(values)) / 2
