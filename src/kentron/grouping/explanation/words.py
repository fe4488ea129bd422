"""The words of free text that a group's members use far more than the other rows do."""

import math

import numpy as np
import polars as pl

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.members import Members
from kentron.grouping.prepared import Prepared

Words = tuple[tuple[str, tuple[str, ...]], ...]
"""Columns of free text, each with its most distinctive words, the most first."""

# tests/grouping/explanation/test_words.py holds the cases.
_SAMPLE_ROWS, _LEAST_SAMPLED, _CHARACTERS = 5000, 100, 1000
_MOST_COLUMNS, _MOST_WORDS = 3, 5
_FEWEST_USES, _LEAST_SHARE, _TIMES_AS_OFTEN = 3, 0.02, 2
_FALSE_ALARMS = 0.05
"""About how many words chance alone would give in a column."""
# Chinese and Japanese leave no spaces, so their words are taken as pairs of ideographs and runs of katakana.
_WORD = r"\p{Han}{2}|[\p{Katakana}ー]{2,}|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}ー]]{2,}(?:['’]\p{L}+)?"
_FILLERS = (
    "about after also am an and any are as at be been but by can could did do for from had has have he her his how if "
    "in into is it it's its just me my of on or our "
    "she so that the their them then there they this to us was we were what when which who will with would you your"
)


def distinctive_words(prepared: Prepared, members: Members) -> list[Words]:
    found: list[list[tuple[str, tuple[str, ...]]]] = [[] for _ in members.rows]
    if prepared.free_text and len(found) > 1:
        places, weights = members.sample(_SAMPLE_ROWS, _LEAST_SAMPLED)
        for name in prepared.free_text[:_MOST_COLUMNS]:
            texts = prepared.table.column(name).text.gather(prepared.batch.used[places])
            for own, words in zip(found, _of_column(texts, members.labels[places], weights, len(found)), strict=True):
                own += [(name, words)] if words else []
    return [tuple(own) for own in found]


def _of_column(texts: pl.Series, labels: np.ndarray, weights: Floats, k: int) -> list[tuple[str, ...]]:
    """A word counts once in a row, and rows with no text do not count."""
    rows = pl.DataFrame({"word": texts, "group": labels, "weight": weights}).drop_nulls().filter(pl.col("weight") > 0)
    words = pl.col("word").str.head(_CHARACTERS).str.to_lowercase().str.extract_all(_WORD).list.unique()
    uses = rows.with_columns(words).explode("word").drop_nulls().filter(~pl.col("word").is_in(_FILLERS.split()))
    uses = uses.filter(pl.len().over("word") >= _FEWEST_USES)
    vocabulary = uses["word"].unique().sort()
    if vocabulary.is_empty():
        return [()] * k
    cells = (
        uses["group"].to_numpy().astype(np.int64) * len(vocabulary) + vocabulary.search_sorted(uses["word"]).to_numpy()
    )
    counts, masses = (np.bincount(cells, each, k * len(vocabulary)).reshape(k, -1) for each in (None, uses["weight"]))
    sizes, totals = (np.bincount(rows["group"], each, k)[:, None] for each in (None, rows["weight"]))
    with np.errstate(divide="ignore", invalid="ignore"):
        inside, outside = masses / totals, (masses.sum(axis=0) - masses) / (totals.sum() - totals)
        evidence = _evidence(counts, sizes)
    is_sure = evidence >= math.log(counts.size / _FALSE_ALARMS)
    stands_out = is_sure & (counts >= _FEWEST_USES) & (inside >= np.maximum(_TIMES_AS_OFTEN * outside, _LEAST_SHARE))
    return [
        tuple(vocabulary.gather(sorted(np.flatnonzero(own).tolist(), key=lambda word: -merit[word])[:_MOST_WORDS]))
        for own, merit in zip(stands_out, evidence, strict=True)
    ]


def _evidence(counts: Counts | Floats, sizes: Counts | Floats) -> Floats:
    """Dunning's log-likelihood ratio, of each word's use in each group against that in the others."""

    def likelihood(used: np.ndarray, rows: np.ndarray) -> Floats:
        return np.nan_to_num(used * np.log(used / rows)) + np.nan_to_num((rows - used) * np.log(1 - used / rows))

    everywhere, every = counts.sum(axis=0), sizes.sum()
    return likelihood(counts, sizes) + likelihood(everywhere - counts, every - sizes) - likelihood(everywhere, every)
