"""Successive shortest paths (Edmonds and Karp, 1972), which bring each cluster to its goal at the least cost.

From a cluster with a row too many, Dijkstra's search finds the cheapest chain of moves to one with room, and raises the
prices on its way so that every row still lies where its bid is lowest. A search that gets as far as a row's floor looks
that row's next bids up, and so is exact over all n x k moves. Its nodes are the clusters, the slack and the floors.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.vectors.lanes import element
from kentron.rows.objectives.many_clusters.lowest_bids import (
    LISTED,
    Boxes,
    Finder,
    Offer,
    find_lowest,
    new_finder,
    set_price,
)
from kentron.rows.objectives.many_clusters.members import (
    NONE,
    Clusters,
    Members,
    move,
    relist,
)

_CLOSED = -2  # In place of a position in the heap.
_WORK_BETWEEN_SIGNALS = 500_000  # Rows looked at.
_LOOKING_UP = 8  # What a look beyond a list counts for.


class _Search(NamedTuple):
    distances: Floats  # By node.
    positions: Labels  # By node, in the heap.
    heap: Labels
    seen: Labels  # The nodes that have a distance.
    lengths: Counts  # Of the heap, and of `seen`.
    # How the search got to each cluster and to the slack:
    parents: Labels
    movers: Labels
    mover_costs: Floats
    outran: Labels  # By row: whether the search went beyond its list.


def mend(boxes: Boxes, rows: Members, clusters: Clusters, budget: float = math.inf) -> None:
    """Meet all goals, unless the searches look at more than `budget` rows."""
    k = len(clusters.goals)
    run = partial(_mend, boxes, new_finder(boxes), rows, clusters, _new_search(len(rows.homes), k))
    # In the order of the boxes, each search would have to cross the part that is done.
    sources = np.append(np.random.default_rng(0).permutation(k), k)
    while len(sources) and budget > 0:
        sources = sources[run(sources, int(min(budget, _WORK_BETWEEN_SIGNALS))) :]
        budget -= _WORK_BETWEEN_SIGNALS


def _new_search(n: int, k: int) -> _Search:
    nodes = k + 1 + n
    positions, heap, seen = np.full((3, nodes), NONE, np.int32)
    parents, movers = np.empty((2, k + 1), np.int32)
    way = parents, movers, np.empty(k + 1), np.zeros(n, np.int32)
    return _Search(np.full(nodes, np.inf), positions, heap, seen, np.zeros(2, np.int64), *way)


@inlined
def _comes_first(search: _Search, node: int, other: int) -> bool:
    """In a tie, clusters come before floors, so that each look beyond a list finds new ones."""
    distance, others = element(search.distances, node), element(search.distances, other)
    return distance < others or (distance == others and node < other)


@helper
def _push(search: _Search, node: int, distance: float) -> None:
    """Enter a node in the heap, or bring it nearer."""
    if search.distances[node] == math.inf:
        search.seen[search.lengths[1]] = node
        search.lengths[1] += 1
    search.distances[node], position = distance, np.int64(search.positions[node])
    if position < 0:
        position = search.lengths[0]
        search.lengths[0] += 1
    while position:
        above = element(search.heap, (position - 1) >> 1)
        if not _comes_first(search, node, above):
            break
        search.heap[position], search.positions[above] = above, position
        position = (position - 1) >> 1
    search.heap[position], search.positions[node] = node, position


@inlined
def _pop(search: _Search) -> int:
    search.lengths[0] -= 1
    heap, length, position = search.heap, search.lengths[0], 0
    top, node = heap[0], heap[length]
    while 2 * position + 1 < length:
        below = 2 * position + 1
        below += below + 1 < length and _comes_first(search, element(heap, below + 1), element(heap, below))
        if not _comes_first(search, element(heap, below), node):
            break
        heap[position], search.positions[heap[below]] = heap[below], position
        position = below
    heap[position], search.positions[node] = node, position
    search.positions[top] = _CLOSED
    return top


@inlined
def _reach(search: _Search, node: int, distance: float, parent: int, mover: int, cost: float) -> None:
    """The distance is never below that of a closed node, so those stay as they are."""
    if distance < element(search.distances, node):
        _push(search, node, distance)
        search.parents[node], search.movers[node], search.mover_costs[node] = parent, mover, cost


@inlined
def _offer_moves(rows: Members, clusters: Clusters, search: _Search, row: int, offer: Offer, now: float) -> None:
    targets, costs, first, floor = offer
    home, prices = rows.homes[row], clusters.prices
    start, paid = search.distances[home], rows.costs[row] + prices[home]
    for place in range(first, first + LISTED):
        target, cost = element(targets, place), element(costs, place)
        _reach(search, target, max(start + (cost + element(prices, target) - paid), now), home, row, cost)
    node = len(prices) + row
    if floor < math.inf and search.positions[node] < 0:
        _push(search, node, max(start + (floor - paid), now))


@inlined
def _expand(rows: Members, clusters: Clusters, search: _Search, node: int, now: float) -> None:
    slack, prices = len(clusters.goals), clusters.prices
    if node == slack:
        for cluster in range(slack):
            if clusters.goals[cluster] > clusters.least:
                _reach(search, cluster, now + max(prices[cluster] - prices[slack], 0.0), slack, NONE, 0.0)
        return
    if clusters.goals[node] < clusters.most:
        _reach(search, slack, now + max(prices[slack] - prices[node], 0.0), node, NONE, 0.0)
    row = clusters.firsts[node]
    while row != NONE:
        _offer_moves(rows, clusters, search, row, (rows.listed, rows.listed_costs, row * LISTED, rows.floors[row]), now)
        row = rows.following[row]


@inlined
def _augment(rows: Members, clusters: Clusters, search: _Search, source: int, target: int) -> bool:
    """Pass one row's worth along the path to the target, unless an earlier path has used up a step of it."""
    slack, node = len(clusters.goals), target
    while node != source:
        parent, mover = search.parents[node], search.movers[node]
        if parent == slack and clusters.goals[node] == clusters.least:
            return False
        if mover != NONE and rows.homes[mover] != parent:
            return False
        node = parent
    node = target
    while node != source:
        parent, mover = search.parents[node], search.movers[node]
        if mover != NONE:
            move(rows, clusters, mover, node, search.mover_costs[node])
        elif node == slack:
            clusters.goals[parent] += 1
        else:
            clusters.goals[node] -= 1
        node = parent
    clusters.excesses[source] -= 1
    clusters.excesses[target] += 1
    return True


@inlined
def _search_from(boxes: Boxes, finder: Finder, rows: Members, clusters: Clusters, search: _Search, source: int) -> int:
    """Pass on some of the source's excess. Returns the work, in rows looked at."""
    slack, now, steps, patience = len(clusters.goals), 0.0, 0, math.inf
    _push(search, source, now)
    while search.lengths[0] and steps < patience:
        node = _pop(search)
        now = search.distances[node]
        if node > slack:
            row, steps = node - slack - 1, steps + _LOOKING_UP
            search.outran[row], floor = 1, find_lowest(boxes, finder, row)
            _offer_moves(rows, clusters, search, row, (finder.clusters, finder.costs, 0, floor), now)
            continue
        steps += 1 + (clusters.goals[node] + clusters.excesses[node] if node < slack else 0)
        # The slack takes any number of rows. If they are too many, it is the last source.
        ends = node == slack != source
        if (ends or clusters.excesses[node] < 0) and _augment(rows, clusters, search, source, node):
            patience = 2.0 * steps + (len(rows.homes) if source == slack else 0)
        if ends or not clusters.excesses[source]:
            break
        if node < slack:
            set_price(boxes, node, math.inf)
        _expand(rows, clusters, search, node, now)
    _raise_prices(boxes, finder, rows, clusters, search, now)
    return steps


@inlined
def _raise_prices(boxes: Boxes, finder: Finder, rows: Members, clusters: Clusters, search: _Search, now: float) -> None:
    """Raise each closed node's price by what the search had left to go from there, and clear the search."""
    slack, seen = len(clusters.goals), search.seen[: search.lengths[1]]
    for node in seen:
        if node <= slack and search.positions[node] == _CLOSED:
            clusters.prices[node] += now - search.distances[node]
            if node < slack:
                set_price(boxes, node, clusters.prices[node])
        search.distances[node], search.positions[node] = math.inf, NONE
    for node in seen:
        if node > slack and search.outran[node - slack - 1]:
            search.outran[node - slack - 1] = 0
            relist(boxes, finder, rows, node - slack - 1)
    search.lengths[0] = search.lengths[1] = 0


@kernel
def _mend(
    boxes: Boxes, finder: Finder, rows: Members, clusters: Clusters, search: _Search, sources: Counts, budget: int
) -> int:
    """Rid the first sources of their excess, and return how many."""
    steps = 0
    for done in range(len(sources)):
        while clusters.excesses[sources[done]] > 0:
            if steps > budget:
                return done
            steps += _search_from(boxes, finder, rows, clusters, search, sources[done])
    return len(sources)
