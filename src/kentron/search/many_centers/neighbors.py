"""For each center, a short list of the centers near it, found without a table of all pairs."""

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.candidates import Choices, best_offers
from kentron.search.many_centers.clusters import Clusters
from kentron.search.many_centers.levels import Grouping, grown, whole
from kentron.search.many_centers.members import Members

# `python -m benchmarks.many_centers` shows what these cost and gain.
_CENTERS_A_GROUP, _MOST_GROUPS = 256, 2048
_SHARP = (
    1e4  # Float32 ranks neighbors well while their squared distance from the origin is within this factor of a row's.
)
_HANDS_A_NEIGHBOR = 2
_SMALLEST_HAND = 8
_HAND_BITS = 0xFFFF


def near_centers(rows: DenseRows, clusters: Clusters, count: int, reach: int, rng: np.random.Generator) -> Labels:
    """For each cluster, the `count` others that its rows are likely to find cheapest, the cheapest first.

    The centers are put into groups, and each group looks at about `reach` centers around it. These are dealt into
    hands at random, and only the best of each hand competes. That misses a near center now and then, and another one
    each time.
    """
    k, (factors, fees) = len(clusters.masses), clusters.tariff()
    hands = min(_HANDS_A_NEIGHBOR * count + 1, k)
    centers = DenseRows(clusters.means[:, : rows.n_columns], None, blanks=False, threads=rows.threads)
    groups = _groups(centers, clusters.mean_square(), rng)
    pools = [rng.permutation(pool) for pool in _pools(centers, groups, max(reach, _SMALLEST_HAND * hands))]
    lengths, members = np.array([len(pool) for pool in pools]), groups.members
    edges = np.cumsum(lengths) - lengths + np.arange(hands + 1)[:, np.newaxis] * lengths // hands
    firsts = np.append(np.add.outer(np.arange(hands) * k, members.firsts[:-1]), hands * k)
    pivots, fees = np.tile(np.arange(len(pools)), hands), fees + factors * clusters.mean_square()
    starts, stops = edges[:-1].ravel(), edges[1:].ravel()
    choices = Choices(groups.clusters, pivots, starts, stops, np.concatenate(pools), clusters.means, factors, fees)
    asking = Members(np.tile(members.rows, hands), firsts)
    offers = best_offers(centers.source, asking, choices, rows.threads)
    prices = np.where(offers.rivals == asking.rows, np.inf, offers.prices)
    near = np.empty((k, count), np.int32)
    near[members.rows] = offers.rivals[_ranked(prices.reshape(hands, k).T)[:, :count] * k + np.arange(k)[:, np.newaxis]]
    return near


def _groups(centers: DenseRows, mean_square: float, rng: np.random.Generator) -> Grouping:
    """Groups that are small enough to share their pool, and to be measured from their mean in float32."""
    groups, most = whole(centers), min(centers.n_rows, _MOST_GROUPS)
    count = min(-(-centers.n_rows // _CENTERS_A_GROUP), most)
    while (groups := grown(centers, groups, count, rng)).clusters.mean_square() > _SHARP * mean_square and count < most:
        count = min(4 * count, most)
    return groups


def _pools(centers: DenseRows, groups: Grouping, reach: int) -> list[Labels]:
    """For each group, the centers of the groups nearest to it, until there are `reach` of them."""
    if reach >= centers.n_rows:
        return [groups.members.rows] * len(groups.clusters.sizes)
    means, lists = (
        groups.clusters.means[:, : centers.n_columns],
        np.split(groups.members.rows, groups.members.firsts[1:-1]),
    )
    orders = np.argsort(
        DenseRows(means, None, blanks=False, threads=centers.threads).squared_distances(means), kind="stable"
    )
    counts = np.count_nonzero(np.cumsum(groups.clusters.sizes[orders], axis=1) < reach, axis=1) + 1
    return [
        np.concatenate([lists[each] for each in order[:count]]) for order, count in zip(orders, counts, strict=True)
    ]


def _ranked(prices: Floats) -> Counts:
    """Each row's columns from the cheapest on. With a column in its price's last bits, a plain sort does that."""
    keys = np.maximum(prices, 0, order="C").view(np.int64) & ~_HAND_BITS | np.arange(prices.shape[1])
    keys.sort(axis=1)
    return keys & _HAND_BITS
