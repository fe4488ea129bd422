"""A start in levels: split the rows into a few clusters, each of those into a few more, and so on."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import kernel
from kentron.engine.source import Source, read_lanes, weight_of
from kentron.engine.vectors.lanes import element, fma, load, store
from kentron.engine.vectors.layout import LANES, aligned, pad_columns
from kentron.rows.compatibility import Trait
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.candidates import Choices, best_offers
from kentron.search.many_centers.clusters import Clusters, measured
from kentron.search.many_centers.members import Members

# `python -m benchmarks.many_centers` shows what these cost and gain.
_MOST_PARTS = 64  # Of an average cluster, in one level.
_ROWS_A_PART, _FEWEST_ROWS, _ITERATIONS = 24, 2048, 2
# How far a center starts towards its seed. With many columns, a row is too far out to attract any other. With few,
# the centers must be spread out from the start. Both are tried on the first few clusters.
_PULLS, _TRIED = (0.15, 1.0), 16
_LOWEST_POWER = 0.5  # That of two dimensions. A faster fall shows gaps between groups, and not fewer dimensions.
_MOST_LEVELS = 40
_DRAWING_WORK = 15  # For each row, from `python -m benchmarks.threads`.


class Grouping(NamedTuple):
    labels: Labels
    members: Members
    clusters: Clusters
    distances: Floats  # By row, squared, from a center that its cluster has had lately.


def grouping_of(rows: DenseRows, labels: Labels, centers: Floats) -> Grouping:
    """Without the clusters that have no rows. The centers are padded, and are written over."""
    members, distances = Members.of(labels, len(centers), rows.threads), np.empty(rows.n_rows)
    clusters = measured(rows, members, centers, distances)
    if (filled := clusters.sizes > 0).all():
        return Grouping(labels, members, clusters, distances)
    numbers, firsts = np.cumsum(filled, dtype=np.int32) - 1, members.firsts[np.append(filled, True)]
    return Grouping(numbers[labels], Members(members.rows, firsts), clusters.take(filled), distances)


def whole(rows: DenseRows) -> Grouping:
    labels, mean = np.zeros(rows.n_rows, np.int32), rows.spread.mean[np.newaxis]
    mass = float(rows.weights.sum()) if len(rows.weights) else float(rows.n_rows)
    sums = np.array([mass]), np.array([rows.spread.total_ss]), np.array([rows.n_rows])
    clusters = Clusters(pad_columns(mean), *sums, Trait.COSINE in rows.traits)
    members = Members(np.arange(rows.n_rows, dtype=np.int32), np.array([0, rows.n_rows]))
    return Grouping(labels, members, clusters, rows.distances_to_own(mean, labels))


def grown(rows: DenseRows, grouping: Grouping, k: int, rng: np.random.Generator, even_odds: bool = False) -> Grouping:
    """With k clusters, or as many as the rows can be told apart into."""
    for _ in range(_MOST_LEVELS):
        if (count := len(grouping.clusters.sizes)) == k or not grouping.clusters.squares.any():
            break
        levels = math.ceil(math.log(k / count, _MOST_PARTS) - 1e-9)
        wanted = k if levels <= 1 else round(count * (k / count) ** (1 / levels))
        if even_odds:
            grouping.distances.fill(1)
        shares = _shares(grouping.clusters, wanted, rows.spread.total_ss)
        parts = split(rows, grouping, shares, rng)
        labels = (np.cumsum(shares) - shares).astype(np.int32)[grouping.labels]
        labels[parts.rows] = parts.labels
        grouping = grouping_of(rows, labels, parts.centers)
    return grouping


def _shares(clusters: Clusters, wanted: int, total_ss: float) -> Counts:
    """How many of the wanted clusters each present one gets: at least one, and at most its rows.

    Where rows spread over D dimensions, k centers leave k^(-2/D) of the cost, and a cluster's best share goes with
    its cost to the power D / (D + 2). The cost left so far tells D.
    """
    growth, fall = math.log(len(clusters.squares) + 1), max(math.log(total_ss) - math.log(clusters.squares.sum()), 0)
    claims = (clusters.squares / clusters.squares.max()) ** max(growth / (growth + fall), _LOWEST_POWER)
    room = np.where(clusters.squares > 0, clusters.sizes, 1)
    low, high = -1.0, 1000.0  # The exponent of the clusters that a claim of one gets.
    for _ in range(40):
        middle = (low + high) / 2
        shares = np.clip(np.rint(claims * 2.0**middle), 1, room)
        if shares.sum() == wanted:
            return shares.astype(np.int64)
        low, high = (middle, high) if shares.sum() < wanted else (low, middle)
    fewer, more = (np.clip(np.rint(claims * 2.0**each), 1, room).astype(np.int64) for each in (low, high))
    return fewer + np.diff(np.minimum(np.cumsum(more - fewer), wanted - fewer.sum()), prepend=0)


class Parts(NamedTuple):
    """A cluster's parts have consecutive numbers. One that is not split counts as one part, and lists no rows."""

    rows: Labels
    labels: Labels
    centers: Floats


def split(rows: DenseRows, grouping: Grouping, shares: Counts, rng: np.random.Generator) -> Parts:
    """Split each cluster into its share of parts, by a few of Lloyd's steps on some of its rows and one on all."""
    parents, stops, members = grouping.clusters, np.cumsum(shares), grouping.members.only(shares > 1)
    k, seeds = int(stops[-1]), _seed_rows(rows, members, grouping.distances, shares, rng)
    centers, numbers = aligned((k, parents.means.shape[1])), np.arange(k, dtype=np.int32)
    choices = Choices(parents, np.arange(len(shares)), stops - shares, stops, numbers, centers, np.ones(k), np.zeros(k))
    some = members.every(max(1, len(members.rows) // max(_ROWS_A_PART * len(seeds), _FEWEST_ROWS)))

    def iterate(some: Members) -> float:
        labels = best_offers(rows.source, some, choices, rows.threads).rivals
        return measured(rows, Members.of(labels, k, rows.threads, some.rows), centers).cost

    def tried(pull: float) -> float:
        count = int(np.searchsorted(some.firsts, len(some.rows) // _TRIED, "right"))
        _place(rows.source, parents.means, shares[:count], seeds, pull, centers)
        return iterate(some.only(np.arange(len(shares)) < count))

    _place(rows.source, parents.means, shares, seeds, min(_PULLS, key=tried), centers)
    for _ in range(_ITERATIONS):
        iterate(some)
    return Parts(members.rows, best_offers(rows.source, members, choices, rows.threads).rivals, centers)


@kernel
def _place(source: Source, means: Floats, shares: Counts, seeds: Labels, pull: float, centers: Floats) -> None:
    """Put each part's center so far from its parent's mean towards its seed."""
    part, drawn, width = 0, 0, means.shape[1]
    for parent in range(len(shares)):
        for _ in range(shares[parent]):
            for column in range(0, width, LANES):
                center = load(means, parent * width + column, LANES)
                if shares[parent] > 1:
                    center = fma(read_lanes(source, element(seeds, drawn), column) - center, pull, center)
                store(centers, part * width + column, center)
            part, drawn = part + 1, drawn + (shares[parent] > 1)


def _seed_rows(
    rows: DenseRows, members: Members, distances: Floats, shares: Counts, rng: np.random.Generator
) -> Labels:
    """From each cluster that is split, its share of rows. Half of a row's odds come from its squared distance."""
    firsts = np.append(0, np.cumsum(shares * (shares > 1)))
    seeds, chances = np.empty(firsts[-1], np.int32), rng.random(firsts[-1])
    draw = partial(_draw, members, rows.weights, distances, firsts, chances, seeds)
    members.over_clusters(draw, _DRAWING_WORK, rows.threads)
    return seeds


@kernel
def _draw(
    members: Members,
    weights: Floats,
    distances: Floats,
    firsts: Counts,
    chances: Floats,
    seeds: Labels,
    low: int,
    high: int,
) -> None:
    """Cut each cluster's odds into equal spans, and draw one row from each. `firsts` says where its seeds start."""
    for cluster in range(low, high):
        first, last, mass, cost = members.firsts[cluster], members.firsts[cluster + 1] - 1, 0.0, 0.0
        for place in range(first, last + 1):
            row = element(members.rows, place)
            weight = weight_of(weights, row)
            mass, cost = mass + weight, cost + weight * element(distances, row)
        place, passed, by_mass, by_cost = first - 1, 0.0, 0.5 / mass, 0.5 / cost if cost > 0 else 0.0
        share = firsts[cluster + 1] - firsts[cluster]
        for span in range(share):
            drawn = firsts[cluster] + span
            while place < last and (place < first or passed * share <= span + chances[drawn]):
                place += 1
                row = element(members.rows, place)
                passed += weight_of(weights, row) * (by_mass + by_cost * element(distances, row))
            seeds[drawn] = members.rows[place]
