"""Auctions (Bertsekas, 1979), which only propose prices.

A waiting row joins the cluster of its lowest bid, and offers up to the price at which it would prefer another, plus a
step. A cluster beyond its goal turns out the row that offers least, and takes that offer as its price. Large steps
carry many rows a long way at little work, where shortest paths would search the same ground for each of them.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.vectors.lanes import element
from kentron.rows.objectives.many_clusters.lowest_bids import LISTED, Boxes, Finder, new_finder, set_price
from kentron.rows.objectives.many_clusters.members import NONE, Clusters, Members, relist

# `python -m benchmarks.size_limits` shows the effect of these.
_FEW_LEFT = 8  # Waiting rows. The last ones would wander far.
_ROUNDS = 40  # The turns that an auction may take, for each row.
_WORK_BETWEEN_SIGNALS = 500_000  # Turns.


class _Auction(NamedTuple):
    step: float
    waiting: Labels
    offers: Floats  # By row.
    # Each cluster's rows form a skew heap, with the lowest offer on top.
    tops: Labels
    lefts: Labels
    rights: Labels


def hold_auction(boxes: Boxes, rows: Members, clusters: Clusters, step: float) -> bool:
    """Turn all rows out and let them bid, which leaves only the prices and goals of use. Returns whether it ended."""
    n, finder = len(rows.homes), new_finder(boxes)
    heaps = np.full(len(clusters.goals), NONE, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    auction, count = _Auction(step, np.arange(n, dtype=np.int32), np.empty(n), *heaps), n
    clusters.excesses[:-1] = -clusters.goals
    for _ in range(math.ceil(_ROUNDS * n / _WORK_BETWEEN_SIGNALS)):
        count = _take_turns(boxes, finder, rows, clusters, auction, count, min(_ROUNDS * n, _WORK_BETWEEN_SIGNALS))
    return count + max(clusters.excesses[-1], 0) <= _FEW_LEFT


@helper
def _merged(auction: _Auction, one: int, other: int) -> int:
    """The top of one heap made of two."""
    if one == NONE or other == NONE:
        return max(one, other)
    if auction.offers[other] < auction.offers[one]:
        one, other = other, one
    top = one
    while other != NONE:
        below, auction.rights[one] = auction.rights[one], auction.lefts[one]
        if below == NONE or auction.offers[other] < auction.offers[below]:
            below, other = other, below
        auction.lefts[one] = below
        one = below
    return top


@inlined
def _two_lowest(rows: Members, prices: Floats, row: int) -> tuple[int, float, float]:
    """The place of the row's lowest listed bid, that bid, and the next."""
    best, first, second = 0, math.inf, math.inf
    for place in range(row * LISTED, (row + 1) * LISTED):
        bid = element(rows.listed_costs, place) + element(prices, element(rows.listed, place))
        best, first, second = place if bid < first else best, min(bid, first), min(max(bid, first), second)
    return best, first, second


@inlined
def _join(boxes: Boxes, finder: Finder, rows: Members, clusters: Clusters, auction: _Auction, row: int) -> int:
    place, first, second = _two_lowest(rows, clusters.prices, row)
    if first > rows.floors[row] + auction.step:
        relist(boxes, finder, rows, row)
        place, first, second = _two_lowest(rows, clusters.prices, row)
    cluster = element(rows.listed, place)
    auction.offers[row] = clusters.prices[cluster] + max(min(second, rows.floors[row]) - first, 0.0) + auction.step
    auction.lefts[row] = auction.rights[row] = NONE
    auction.tops[cluster] = _merged(auction, auction.tops[cluster], row)
    clusters.excesses[cluster] += 1
    return cluster


@inlined
def _shed(boxes: Boxes, clusters: Clusters, auction: _Auction, cluster: int, count: int) -> int:
    """Rid the cluster of an excess, by a higher goal or by one more waiting row. Returns how many then wait."""
    if clusters.excesses[cluster] <= 0:
        return count
    leaver = auction.tops[cluster]
    price, par = auction.offers[leaver], clusters.prices[-1]
    if clusters.goals[cluster] < clusters.most and par <= price:
        price = par + auction.step
        clusters.goals[cluster] += 1
        clusters.excesses[-1] += 1
    else:
        auction.tops[cluster] = _merged(auction, auction.lefts[leaver], auction.rights[leaver])
        auction.waiting[count] = leaver
        count += 1
    clusters.excesses[cluster] -= 1
    clusters.prices[cluster] = max(price, clusters.prices[cluster])
    set_price(boxes, cluster, clusters.prices[cluster])
    return count


@inlined
def _shed_slack(boxes: Boxes, clusters: Clusters, auction: _Auction, count: int) -> int:
    """Raise par, and lower the goals of the clusters that are then below it."""
    slack, prices, cheapest = len(clusters.goals), clusters.prices, math.inf
    for cluster in range(slack):
        if clusters.goals[cluster] > clusters.least:
            cheapest = min(prices[cluster], cheapest)
    prices[slack] = max(cheapest + auction.step, prices[slack])
    for cluster in range(slack):
        if (
            clusters.excesses[slack] > 0
            and clusters.goals[cluster] > clusters.least
            and prices[cluster] < prices[slack]
        ):
            clusters.goals[cluster] -= 1
            clusters.excesses[cluster] += 1
            clusters.excesses[slack] -= 1
            count = _shed(boxes, clusters, auction, cluster, count)
    return count


@kernel
def _take_turns(
    boxes: Boxes, finder: Finder, rows: Members, clusters: Clusters, auction: _Auction, count: int, turns: int
) -> int:
    """Returns how many rows still wait."""
    while turns > 0 and count + max(clusters.excesses[-1], 0) > _FEW_LEFT:
        earlier, count = count, 0
        for position in range(earlier):  # A turn adds at most one row, so it writes over none that is still to come.
            cluster = _join(boxes, finder, rows, clusters, auction, auction.waiting[position])
            count = _shed(boxes, clusters, auction, cluster, count)
        turns -= earlier + 1
        if clusters.excesses[-1] > 0:
            count = _shed_slack(boxes, clusters, auction, count)
            turns -= len(clusters.goals) // 64
    return count
