"""Prices prove an assignment optimal, as in `size_assignment.py`. A row's bid is its cost plus the cluster's price.

Shortest paths give the exact answer, and are quick from prices that are nearly right. Auctions find such prices.
"""

import math

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.rows.objectives.many_clusters.auction import hold_auction
from kentron.rows.objectives.many_clusters.lowest_bids import Boxes, boxes_of
from kentron.rows.objectives.many_clusters.members import NONE, Clusters, Members, at_lowest_bids, new_members
from kentron.rows.objectives.many_clusters.paths import mend
from kentron.rows.objectives.size_assignment import FINE, Limits, typical_cost
from kentron.rows.storage.dense import DenseRows

# `python -m benchmarks.size_limits` shows the effect of these.
_WORK_A_ROW, _WORTH_AUCTIONS = 8, 64  # Auctions are held if that work on shortest paths leaves so many misfits.
_FIRST_STEP, _LAST_STEP = 10, 2e-4  # Times the spread of a row's listed bids; the first also times the misfits' share.
_STEP_RATIO, _MOST_WIDENINGS = 4, 8
_MOST_REFINEMENTS = 3


def balanced_by_paths(
    rows: DenseRows, centers: Floats, threads: int, former: Labels, prices: Floats, limits: Limits
) -> tuple[Labels, Floats]:
    """Optimal labels, and the prices that prove them so. Where it costs no more, a row keeps its former label."""
    (boxes, order), k = boxes_of(rows, centers), len(centers)
    places = np.argsort(order)
    members = new_members(np.where(former < 0, NONE, places[former]).astype(np.int32))
    prices, limits = np.append(prices[order], prices[k]), limits.tightened(rows.n_rows, k)
    for _ in range(_MOST_REFINEMENTS):
        _solve(boxes, members, prices, limits, threads)
        # Only differences matter. Filling a far cluster raises all other prices, and takes digits from them.
        rise = np.partition(prices[:k], k // 2)[k // 2]
        prices -= rise
        if abs(rise) <= FINE * typical_cost(members.costs):
            break
    return order[members.homes].astype(np.int32), np.append(prices[places], prices[k])


def _solve(boxes: Boxes, members: Members, prices: Floats, limits: Limits, threads: int) -> None:
    clusters = at_lowest_bids(boxes, members, prices, limits, threads)
    mend(boxes, members, clusters, _WORK_A_ROW * len(members.homes))
    if (misfits := int(clusters.excesses.clip(min=0).sum())) > _WORTH_AUCTIONS:
        _hold_auctions(boxes, members, clusters, misfits)
        clusters = at_lowest_bids(boxes, members, prices, limits, threads)
    mend(boxes, members, clusters)
    _align_with_par(clusters)


def _hold_auctions(boxes: Boxes, members: Members, clusters: Clusters, misfits: int) -> None:
    """The step widens until an auction ends, and then narrows. Too wide a one would spoil prices that are near."""
    spreads = members.floors - members.costs - clusters.prices[members.homes]
    spread = typical_cost(spreads[spreads < math.inf], typical_cost(members.costs, 1.0))
    step = _FIRST_STEP * spread * misfits / len(members.homes)
    for _ in range(_MOST_WIDENINGS):
        if hold_auction(boxes, members, clusters, step):
            break
        step *= _STEP_RATIO**2
    while (step := step / _STEP_RATIO) > _LAST_STEP * spread:
        hold_auction(boxes, members, clusters, step)
    _align_with_par(clusters)


def _align_with_par(clusters: Clusters) -> None:
    """A step or rounding may leave a price on the wrong side of par, where its cluster would count as at a limit."""
    prices, par = clusters.prices[:-1], clusters.prices[-1]
    np.minimum(prices, par, out=prices, where=clusters.goals < clusters.most)
    np.maximum(prices, par, out=prices, where=clusters.goals > clusters.least)
