"""Rows in their clusters, on the way to an assignment that keeps the limits.

A row keeps a list of its few lowest bids, and a floor under all its others. Prices only rise, so a floor stays true.
Each cluster has a goal within the limits. The slack has the price par, and takes the rows by which the goals change.
"""

from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.threads import over_ranges
from kentron.rows.objectives.many_clusters.lowest_bids import (
    LISTED,
    Boxes,
    Finder,
    boxes_of,
    cost_in,
    find_lowest,
    new_finder,
)
from kentron.rows.objectives.size_assignment import Limits
from kentron.rows.storage.dense import DenseRows

NONE = -1
_TIE = 2.0**-48  # Of a bid: more than its rounding.


class Members(NamedTuple):
    homes: Labels
    costs: Floats  # At home.
    listed: Labels  # By row, the clusters of its lowest bids.
    listed_costs: Floats
    floors: Floats
    following: Labels  # The next row of the same cluster.
    preceding: Labels


class Clusters(NamedTuple):
    prices: Floats  # With par at the end.
    goals: Counts
    excesses: Counts  # Rows beyond the goal, with the slack's at the end.
    firsts: Labels  # A row of each.
    least: int
    most: int


def new_members(homes: Labels) -> Members:
    n = len(homes)
    lists = np.empty((n, LISTED), np.int32), np.empty((n, LISTED)), np.empty(n)
    return Members(homes, np.empty(n), *lists, np.empty(n, np.int32), np.empty(n, np.int32))


def at_lowest_bids(boxes: Boxes, rows: Members, prices: Floats, limits: Limits, threads: int) -> Clusters:
    """Put each row where its bid is lowest, whatever that does to the sizes. In a tie, it stays at home."""
    n, k = len(rows.homes), len(prices) - 1
    boxes.open_at(prices[:k])
    over_ranges(lambda start, stop: _choose(boxes, new_finder(boxes), rows, start, stop), n, n * boxes.work, threads)
    sizes = np.bincount(rows.homes, minlength=k)
    goals = limits.goals(sizes, prices)
    excesses = np.append(sizes - goals, goals.sum() - n)
    clusters = Clusters(prices, goals, excesses, np.full(k, NONE, np.int32), limits.least, limits.most)
    _link_all(rows, clusters)
    return clusters


def at_labels(
    rows: DenseRows, centers: Floats, labels: Labels, limits: Limits, threads: int
) -> tuple[Members, Clusters]:
    """Each row in the cluster that its label names, with its nearest clusters listed. The goals are the sizes."""
    (boxes, order), members = boxes_of(rows, centers), new_members(np.full(len(labels), NONE, np.int32))
    clusters = at_lowest_bids(boxes, members, np.zeros(len(centers) + 1), limits, threads)
    members.homes[:], members.listed[:] = labels, order[members.listed]
    clusters.goals[:], clusters.firsts[:] = np.bincount(labels, minlength=len(centers)), NONE
    _link_all(members, clusters)
    return members, clusters


@helper
def relist(boxes: Boxes, finder: Finder, rows: Members, row: int) -> None:
    rows.floors[row] = find_lowest(boxes, finder, row)
    for place in range(LISTED):
        rows.listed[row, place], rows.listed_costs[row, place] = finder.clusters[place], finder.costs[place]


@kernel
def _choose(boxes: Boxes, finder: Finder, rows: Members, start: int, stop: int) -> None:
    for row in range(start, stop):
        relist(boxes, finder, rows, row)
        home = rows.homes[row]
        if home != NONE:
            rows.costs[row], price = cost_in(boxes, finder, home), boxes.prices[home]
            if rows.costs[row] + price - finder.bids[0] <= _TIE * (rows.costs[row] + abs(price)):
                continue
        rows.homes[row], rows.costs[row] = finder.clusters[0], finder.costs[0]


@inlined
def _link(rows: Members, clusters: Clusters, row: int) -> None:
    first = clusters.firsts[rows.homes[row]]
    rows.following[row], rows.preceding[row], clusters.firsts[rows.homes[row]] = first, NONE, row
    if first != NONE:
        rows.preceding[first] = row


@inlined
def _unlink(rows: Members, clusters: Clusters, row: int) -> None:
    before, after = rows.preceding[row], rows.following[row]
    if before == NONE:
        clusters.firsts[rows.homes[row]] = after
    else:
        rows.following[before] = after
    if after != NONE:
        rows.preceding[after] = before


@kernel
def _link_all(rows: Members, clusters: Clusters) -> None:
    for row in range(len(rows.homes)):
        _link(rows, clusters, row)


@inlined
def move(rows: Members, clusters: Clusters, row: int, target: int, cost: float) -> None:
    _unlink(rows, clusters, row)
    rows.homes[row], rows.costs[row] = target, cost
    _link(rows, clusters, row)
