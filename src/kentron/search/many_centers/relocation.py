"""Moves of centers from crowded places to dear ones: give up the clusters that are missed least, and split others."""

from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.measures import row_costs
from kentron.engine.source import source_of
from kentron.engine.threads import map_on_threads
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.clusters import measured
from kentron.search.many_centers.levels import Grouping, grouping_of, split
from kentron.search.many_centers.members import Members

# `python -m benchmarks.many_centers` shows what these cost and gain.
_MOST_MOVED = 1 / 8  # Of the centers.
_NEIGHBORS = 4
_HOPE = 0.36  # The share of a cluster's cost that its split may be hoped to gain.
_CELLS_AT_ONCE, _ROW_OVERHEAD = 1 << 21, 24  # A thread copies rows out of this many cells at a time.


class Alternatives(NamedTuple):
    """Where rows and clusters could go instead, as a step has found."""

    near: Labels  # By cluster.
    rows: Labels
    rivals: Labels  # The second choice of each of those rows.
    losses: Floats  # By cluster, what it would cost to send all its rows there.


def relocated(
    rows: DenseRows, grouping: Grouping, others: Alternatives, cover: float, worth: float, rng: np.random.Generator
) -> Grouping | None:
    """Move a center wherever a split gains more than `cover` times the loss. Later steps win back part of a loss.

    Nothing is moved unless all moves together promise the share `worth` of the cost.
    """
    clusters, losses, cheap = grouping.clusters, others.losses, _cheapest(others)
    claims = np.where(clusters.sizes > 1, clusters.costs(), 0.0)
    dear = np.argsort(-claims, kind="stable")[: np.count_nonzero(claims)]
    hopes = _HOPE * claims[dear[: len(cheap)]] - cover * losses[cheap[: len(dear)]]
    cheap = cheap[: np.count_nonzero(hopes > 0)]
    dear = np.setdiff1d(dear[: 2 * len(cheap)], cheap)
    if not len(dear) or hopes[: len(cheap)].sum() < worth * clusters.cost:
        return None

    shares = np.ones(len(losses), np.int64)
    shares[dear] = 2
    parts, firsts = split(rows, grouping, shares, rng), dear + np.arange(len(dear))
    halves = measured(rows, Members.of(parts.labels, len(parts.centers), rows.threads, parts.rows), parts.centers)
    gains = claims[dear] - halves.costs()[firsts] - halves.costs()[firsts + 1]
    best = np.argsort(-gains, kind="stable")
    if not len(cheap := _covered(cheap, losses, gains[best], cover)):
        return None
    homeless, homes, losses = _dissolved(rows, grouping, cheap, others)
    if not len(cheap := _covered(cheap, losses, gains[best], cover)):
        return None

    labels, dear, firsts = grouping.labels, dear[best[: len(cheap)]], firsts[best[: len(cheap)]]
    going = np.isin(labels[homeless], cheap, kind="table")
    labels[homeless[going]] = homes[going]
    numbers = np.full(len(parts.centers), -1, np.int32)
    numbers[firsts + 1] = cheap
    leaving = numbers[parts.labels] >= 0
    labels[parts.rows[leaving]] = numbers[parts.labels[leaving]]
    clusters.means[dear], clusters.means[cheap] = halves.means[firsts], halves.means[firsts + 1]
    return grouping_of(rows, labels, clusters.means)


def _covered(cheap: Counts, losses: Floats, gains: Floats, cover: float) -> Counts:
    """The clusters whose loss is covered, when the lowest is set against the highest gain, and so on."""
    cheap = cheap[np.argsort(losses[cheap], kind="stable")][: len(gains)]
    return cheap[gains[: len(cheap)] > cover * np.maximum(losses[cheap], 0)]


def _cheapest(others: Alternatives) -> Counts:
    """The clusters that could be given up, the cheapest first. Two neighbors may be cheap only while both stay."""
    order = np.argsort(others.losses, kind="stable")
    ranks = np.argsort(order)
    alone = ranks < ranks[others.near[:, :_NEIGHBORS]].min(axis=1)
    return order[alone[order]][: max(int(_MOST_MOVED * len(order)), 1)]


def _dissolved(
    rows: DenseRows, grouping: Grouping, given_up: Counts, others: Alternatives
) -> tuple[Labels, Labels, Floats]:
    """The rows of some clusters, where they would go, and each cluster's loss by that in float64.

    A row goes to its second choice or, where that is given up too, to the nearest cluster that stays.
    """
    clusters, labels, gone = grouping.clusters, grouping.labels, np.zeros(len(others.near), bool)
    gone[given_up] = True
    heirs = others.near[np.arange(len(gone)), gone[others.near].argmin(axis=1)]

    def rehoused(first: int) -> tuple[Labels, Labels, Floats]:
        listed = others.rows[first : first + at_once]
        places = np.flatnonzero(gone.take(labels.take(listed)))
        homeless, rivals = listed[places], others.rivals[first + places]
        homes, taken = np.where(gone[rivals], heirs[labels[homeless]], rivals), rows.take(homeless)
        return homeless, homes, row_costs(source_of(taken.values), clusters.means, homes, threads=1)

    at_once = max(_CELLS_AT_ONCE // (rows.n_columns + _ROW_OVERHEAD), 1)
    parts = map_on_threads(rehoused, range(0, rows.n_rows, at_once), rows.threads)
    homeless, homes, prices = map(np.concatenate, zip(*parts, strict=True))
    weights = rows.weights[homeless] if len(rows.weights) else 1.0
    factors, fees = clusters.tariff()
    prices = np.where(gone[homes], np.inf, weights * (prices * factors[homes] + fees[homes]))
    return homeless, homes, np.bincount(labels[homeless], prices, len(gone)) - clusters.costs()
