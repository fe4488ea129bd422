"""Whether each group comes back when the rows are resampled and fitted again (Hennig, 2007).

As in R's `fpc::clusterboot`, a row that is drawn twice is used once, and a group with no row in a resample scores 0.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.engine.thread_limits import available_threads
from kentron.engine.threads import map_on_threads
from kentron.grouping.explanation.members import Members
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.search import Settings, fit
from kentron.text import listed

# Hennig's guidelines.
_VERY_STABLE, _STABLE, _DOUBTFUL = 0.85, 0.75, 0.6
# `python -m benchmarks.stability` shows what these cost, and how near they come to a hundred full fits.
_FIRST_RESAMPLES, _PRECISE = 8, 0.03
_MOST_RESAMPLES, _MOST_OF_FEW_ROWS = 24, 14
_EFFORT, _FULL_EFFORT_UP_TO = 0.2, 10
_SAMPLED_SHARE, _FEWEST_ROWS, _MOST_ROWS, _LEAST_SAMPLED = 0.05, 3000, 30_000, 10
_MOST_NAMED = 4
_DRAWN = 1 - 1 / np.e
"""The share of the rows that a bootstrap draws at least once."""


def stability_of(prepared: Prepared, options: SearchOptions, members: Members) -> list[float | None]:
    """For each group, its mean Jaccard overlap with the group most like it. An empty or only group has none."""
    n_groups, k = len(members.rows), len(members.present)
    if k == 1:
        return [None] * n_groups
    about = int(np.clip(_SAMPLED_SHARE * prepared.n_rows, _FEWEST_ROWS, _MOST_ROWS))
    # Size limits count rows, so their sample cannot favor the small groups.
    places, weights = members.sample(about, 1 if options.size_flag else _LEAST_SAMPLED)
    values, labels, limits = (
        prepared.batch.scaled[places],
        members.labels[places],
        options.size_limits(prepared.n_rows, k),
    )
    is_weighted = np.ptp(weights) > 0 and not options.size_flag
    effort = _EFFORT * min(1, _FULL_EFFORT_UP_TO / k)

    def overlaps(resample: tuple[Counts, int]) -> Floats:
        drawn, seed = resample
        if len(drawn) <= k:
            return _best_overlaps(labels[drawn], np.arange(len(drawn)), weights[drawn], n_groups)
        batch = replace(prepared.batch, scaled=values[drawn], weights=weights[drawn] if is_weighted else None)
        rows = batch.rows(threads=1, **_scaled_limits(limits, len(drawn) / prepared.n_rows, len(drawn), k))
        found = fit(rows, Settings(k, seed=seed, effort=effort, starts=1))
        return _best_overlaps(labels[drawn], found.labels, weights[drawn], n_groups)

    rng, threads = np.random.default_rng([options.seed, 3]), available_threads()
    found = map_on_threads(overlaps, _resamples(weights, _FIRST_RESAMPLES, rng), threads)
    # Further resamples fit into half of the run's time only if it learned a scale, and has no size limits to slow them.
    can_afford = prepared.may_learn and not options.size_flag
    if np.std(found, axis=0).max() > _PRECISE * len(found) ** 0.5 and can_afford:
        most = _MOST_RESAMPLES if prepared.n_rows >= _FEWEST_ROWS else _MOST_OF_FEW_ROWS
        found += map_on_threads(overlaps, _resamples(weights, most - len(found), rng), threads)
    return [mean if mass else None for mean, mass in zip(np.mean(found, axis=0).tolist(), members.masses, strict=True)]


def _resamples(weights: Floats, count: int, rng: np.random.Generator) -> list[tuple[Counts, int]]:
    """The rows of each, and a seed. Every row is drawn about equally often, so that few resamples go far."""
    chances = rng.permuted((np.arange(count)[:, None] + rng.random(len(weights))) / count, axis=0)
    return [(np.flatnonzero((own < _DRAWN) & (weights > 0)), int(rng.integers(2**32))) for own in chances]


def _scaled_limits(limits: tuple[int | None, int | None], share: float, n_rows: int, k: int) -> dict[str, int | None]:
    least, most = limits
    return {
        "size_min": least and min(max(int(least * share), 1), n_rows // k),
        "size_max": most and max(int(most * share) + 1, -(-n_rows // k)),
    }


def _best_overlaps(old: np.ndarray, new: Counts | np.ndarray, weights: Floats, k: int) -> Floats:
    both = np.bincount(old.astype(np.int64) * k + new, weights, k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.minimum(np.divide(both, either, out=np.zeros((k, k)), where=both > 0).max(axis=1), 1)


def stability_word(stability: float) -> str:
    """By the two decimals that are shown beside it."""
    shown = round(stability, 2)
    if shown >= _STABLE:
        return "very stable" if shown >= _VERY_STABLE else "stable"
    return "doubtful" if shown >= _DOUBTFUL else "unstable"


def is_unsteady(stability: float | None) -> bool:
    return stability is not None and round(stability, 2) < _STABLE


def stability_sentence(stabilities: Sequence[float | None]) -> str:
    shaky = [str(group) for group, stability in enumerate(stabilities, 1) if is_unsteady(stability)]
    if not shaky:
        return f"Every group{' with rows' * (None in stabilities)} comes back when the rows are resampled."
    if len(shaky) == len(stabilities) - stabilities.count(None):
        return "No group comes back reliably when the rows are resampled."
    if len(shaky) == 1:
        return f"Group {shaky[0]} does not come back reliably when the rows are resampled."
    which = f"Groups {listed(shaky)}" if len(shaky) <= _MOST_NAMED else f"{len(shaky):,} of the groups"
    return f"{which} do not come back reliably when the rows are resampled."
