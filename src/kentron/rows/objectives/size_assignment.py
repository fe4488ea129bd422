"""The cheapest assignment within size limits, as a min-cost flow over the rows near a border.

Each cluster has a price, and each row starts in the cluster that is cheapest for it, price included. That is optimal
once the clusters priced above par are full, those below par are at their minimum, and all are within the limits.
Arrays of prices hold par after the k clusters' prices.

A flow mends the sizes. It holds only the moves that cost less than some `reach`, and for all the others a shortcut
between any two clusters that costs just `reach`. No move left out is cheaper than the shortcut, so a flow that does
without it is optimal over all moves. Otherwise the flow's dual prices are a step towards the right ones, and the reach
widens. While many rows are in reach, a sample of them stands for all, and the flow serves only to improve the prices.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.measures import distance_table, row_costs
from kentron.engine.source import source_of
from kentron.engine.threads import map_on_threads
from kentron.errors import InputError
from kentron.rows.storage.dense import DenseRows

# `python -m benchmarks.size_limits` shows the effect of these.
_BLOCK_CELLS = 1 << 18
_CROWD = 128  # A cluster with fewer rows on offer is not worth a block of its own.
FARTHEST = 1e280  # Stands for a squared distance that overflows, and leaves room for sums of prices.
_FEWEST_ROWS, _ROWS_PER_MISFIT, _ROWS_PER_CLUSTER = 512, 16, 32  # In one flow problem.
FINE = 2.0**8  # A reach of up to this many typical costs is rounded finely enough.
_LEAST_REACH = 1e-290


class Offers(NamedTuple):
    """The moves open to rows near a border. Neighbors in `rows` with the same moves at the same costs form a lot."""

    rows: Counts
    lot_sizes: Counts
    homes: Labels  # By lot.
    move_counts: Counts  # By lot.
    targets: Counts  # By move, lot after lot.
    extras: Floats  # By move: what a row would pay more than at home.


class _Choices(NamedTuple):
    labels: Labels
    costs: Floats
    leads: Floats


class Bids:
    """Each row's cheapest cluster, its cost there, and a lower bound on that cluster's lead over all others."""

    def __init__(self, rows: DenseRows, centers: Floats, threads: int) -> None:
        self._rows, self._centers, self._threads = rows, centers, threads
        self._heaviest = rows.weights.max() if len(rows.weights) else 1.0
        self._block = max(64, _BLOCK_CELLS // max(centers.shape))
        self.labels, self.costs, self.leads = _new_choices(rows.n_rows)

    def open_at(self, prices: Floats) -> None:
        self.prices = prices
        blocks = [slice(first, first + self._block) for first in range(0, self._rows.n_rows, self._block)]
        map_on_threads(self._choose, blocks, self._threads)

    def costs_in(self, labels: Labels) -> Floats:
        """Each row's cost, without the price, in the cluster that its label names."""
        rows = self._rows
        costs = row_costs(rows.source, rows.pad_columns(self._centers), labels, self._threads).clip(max=FARTHEST)
        return costs * (rows.weights / self._heaviest) if len(rows.weights) else costs

    def reprice(self, prices: Floats) -> None:
        """Take new prices, and look again at the rows whose lead they may have used up."""
        rises, self.prices = prices - self.prices, prices
        losses = (rises - rises.min()).take(self.labels)
        self.leads -= losses
        map_on_threads(self._choose, _split(np.flatnonzero(self.leads < losses), self._block), self._threads)

    def offers(self, rows: Counts, reach: float, quota: int) -> Offers:
        """The moves of these rows that cost less than `reach`. Between two clusters, the `quota` cheapest will do."""
        homes = self.labels[rows]
        counts = np.bincount(homes, minlength=len(self.prices))
        crowded = counts > max(quota, _CROWD)
        blocks = [(block, len(block)) for block in _split(rows[~crowded[homes]], self._block)]
        for home in np.flatnonzero(crowded):
            blocks += [(block, quota) for block in _split(rows[homes == home], 8 * self._block)]
        parts = map_on_threads(lambda each: self._offers(*each, reach), blocks, self._threads)
        return Offers(*map(np.concatenate, zip(*parts, strict=True)))

    def _distances(self, rows: Any) -> tuple[Floats, Floats]:
        """The table of squared distances, and weights of at most 1."""
        taken = self._rows.take(rows)
        if not len(taken.values):
            return np.empty((0, len(self._centers))), taken.weights
        source = source_of(taken.values, blanks=bool(self._rows.source.blanks))
        table, _ = distance_table(source, self._centers, np.float64, True, 1)
        return table, taken.weights / self._heaviest

    def _choose(self, rows: Any) -> None:
        table, weights = self._distances(rows)
        choices = _new_choices(len(table))
        _choose_cheapest(table, weights, self.prices, choices)
        self.labels[rows], self.costs[rows], self.leads[rows] = choices

    def _offers(self, rows: Counts, quota: int, reach: float) -> Offers:
        (extras, weights), homes, keys = self._distances(rows), self.labels[rows], np.empty(len(rows))
        _turn_into_extras(extras, weights, self.prices, homes, reach, keys)
        movers = np.flatnonzero(_keep_cheapest(extras, quota, reach))
        order = movers[np.argsort(keys[movers], kind="stable")]
        firsts = np.flatnonzero(_starts_lot(extras, homes, keys, order))
        top_rows = order[firsts]
        extras = extras[top_rows]
        lots, targets = np.nonzero(extras < reach)
        move_counts = np.bincount(lots, minlength=len(top_rows))
        return Offers(
            rows[order],
            np.diff(firsts, append=len(order)),
            homes[top_rows],
            move_counts,
            targets,
            extras[lots, targets],
        )


def _split(rows: Counts, most: int) -> list[Counts]:
    return np.array_split(rows, len(rows) // most + 1)


def _keep_cheapest(extras: Floats, quota: int, reach: float) -> NDArray[np.bool_]:
    """Put all but the `quota` cheapest moves to each cluster out of reach. Returns which rows have a move left."""
    for cluster in np.flatnonzero((extras < reach).sum(axis=0) > quota):
        column = extras[:, cluster]
        column[column > np.partition(column, quota - 1)[quota - 1]] = reach
    return extras.min(axis=1) < reach


def _starts_lot(extras: Floats, homes: Labels, keys: Floats, order: Counts) -> NDArray[np.bool_]:
    """Whether each row, in the order of the keys, differs from the one before it."""
    starts = np.diff(keys[order], prepend=-1) != 0
    row, before = order[~starts], order[np.flatnonzero(~starts) - 1]
    starts[~starts] = (homes[row] != homes[before]) | (extras[row] != extras[before]).any(axis=1)
    return starts


def _new_choices(count: int) -> _Choices:
    return _Choices(np.empty(count, np.int32), np.empty(count), np.empty(count))


@inlined
def _cost(table: Floats, weights: Floats, row: int, cluster: int) -> float:
    return weights[row] * min(table[np.uint64(row), np.uint64(cluster)], FARTHEST)


@kernel
def _choose_cheapest(table: Floats, weights: Floats, prices: Floats, choices: _Choices) -> None:
    for row in range(len(table)):
        label, best, second = 0, np.inf, np.inf
        for cluster in range(len(prices)):
            bid = _cost(table, weights, row, cluster) + prices[cluster]
            label = cluster if bid < best else label
            loser = bid if bid > best else best
            second = loser if loser < second else second
            best = bid if bid < best else best
        choices.labels[row], choices.leads[row] = label, second - best
        choices.costs[row] = _cost(table, weights, row, label)


@kernel
def _turn_into_extras(
    table: Floats, weights: Floats, prices: Floats, homes: Labels, reach: float, keys: Floats
) -> None:
    """Write over the table what each move costs, or `reach` where there is none. Rows alike get equal keys."""
    for row in range(len(table)):
        home = homes[row]
        paid, key = _cost(table, weights, row, home) + prices[home], float(home)
        for cluster in range(len(prices)):
            extra = max(_cost(table, weights, row, cluster) + prices[cluster] - paid, 0.0)
            table[row, cluster] = reach
            if extra < reach and cluster != home:
                table[row, cluster] = extra
                key += np.sqrt(cluster + 1 + extra / reach)
        keys[row] = key


@dataclass(frozen=True)
class Limits:
    least: int
    most: int

    def tightened(self, n_rows: int, k: int) -> "Limits":
        """The same limits, with what each implies for the other."""
        return Limits(max(self.least, n_rows - (k - 1) * self.most), min(self.most, n_rows - (k - 1) * self.least))

    def goals(self, sizes: Counts, prices: Floats) -> Counts:
        """The nearest sizes that these prices would prove optimal."""
        dear, cheap = prices[:-1] > prices[-1], prices[:-1] < prices[-1]
        return sizes.clip(np.where(dear, self.most, self.least), np.where(cheap, self.least, self.most))


@dataclass(frozen=True)
class _Outcome:
    prices: Floats
    moved: Counts  # By move of the offers.
    took_shortcut: bool


def balanced(bids: Bids, prices: Floats, limits: Limits) -> tuple[Labels, Floats]:
    """Optimal labels, and the prices that prove them so. The nearer `prices` are to those, the less work it is."""
    bids.open_at(prices[:-1])
    k, fine = len(prices) - 1, FINE * typical_cost(bids.costs, float(bids.leads.min(where=bids.leads > 0, initial=1.0)))
    budget, ceiling, widening, refined = _FEWEST_ROWS + _ROWS_PER_CLUSTER * k, fine, 1.0, False
    while True:
        sizes = np.bincount(bids.labels, minlength=k)
        goals = limits.goals(sizes, prices)
        misfits = int(max((sizes - goals).clip(min=0).sum(), (goals - sizes).clip(min=0).sum()))
        if not misfits:
            return bids.labels, prices
        reach = ceiling if widening > 1 else _reach_for(bids, _ROWS_PER_MISFIT * (misfits + k // 2), ceiling)
        near = np.flatnonzero(bids.leads < reach)
        stride = len(near) // budget + 1 if _ROWS_PER_MISFIT * misfits > budget else 1
        # No more than `misfits` rows need to leave a cluster, so dearer moves to the same target are of no use.
        offers = bids.offers(near[::stride], reach, quota=misfits // stride + 2)
        outcome = _trade(offers, stride, reach, prices, sizes, goals, limits)
        if outcome.took_shortcut:
            widening = min(2 * widening, 2.0**16)
            ceiling = reach * widening
        elif stride > 1:
            budget, ceiling, widening = 2 * budget, min(reach / 2, fine), 1.0
        elif reach > fine and not refined:
            # Far rows have stretched the reach, and with it the rounding. From these prices a short one is enough.
            ceiling, widening, refined = fine, 1.0, True
        else:
            return _labels_after(bids.labels, offers, outcome.moved), outcome.prices
        prices = outcome.prices
        bids.reprice(prices[:-1])


def typical_cost(costs: Floats, if_none: float = 0.0) -> float:
    costs = costs[costs > 0]
    return float(np.median(costs[:: len(costs) // 1024 + 1])) if len(costs) else if_none


def _reach_for(bids: Bids, count: int, ceiling: float) -> float:
    """A reach that takes in about `count` rows, besides those right on a border."""
    step = count // 256 + 1
    leads = bids.leads[::step]
    leads = leads[leads > 0]
    place = min(count // step, len(leads) * 3 // 4)
    return max(min(np.partition(leads, place)[place], ceiling) if len(leads) else ceiling, _LEAST_REACH)


def _trade(
    offers: Offers, stride: int, reach: float, prices: Floats, sizes: Counts, goals: Counts, limits: Limits
) -> _Outcome:
    """Solve the flow, with each offered row standing for `stride`.

    The nodes are the clusters; the slack, through which a cluster ends off its goal for its price's gap to par; the
    shortcut; and the lots with several moves, each fed by its home so that no row moves twice.
    """
    k, forked = len(sizes), offers.move_counts > 1
    clusters, slack, shortcut = np.arange(k), k, k + 1
    forks = k + 2 + np.arange(np.count_nonzero(forked))
    supplies = np.concatenate([sizes - goals, [(goals - sizes).sum(), 0], np.zeros_like(forks)])
    top = highest_cost(len(supplies))
    sources, amounts = offers.homes.astype(np.int64), offers.lot_sizes * stride
    sources[forked] = forks
    tolls = np.rint((prices[:k] - prices[k]).clip(-reach, reach) / reach * top).astype(np.int64)
    in_reach, ends, plenty = np.abs(tolls) < top, np.arange(k + 1), np.abs(supplies).sum()
    moves = sources.repeat(offers.move_counts), offers.targets, amounts.repeat(offers.move_counts)
    arcs = Arcs.joined(
        (*moves, np.rint(offers.extras / reach * top)),
        (offers.homes[forked], forks, amounts[forked], 0),
        (clusters, slack, (limits.most - goals) * in_reach, np.abs(tolls)),
        (slack, clusters, (goals - limits.least) * in_reach, np.abs(tolls)),
        (ends, shortcut, plenty, 0),
        (shortcut, ends, plenty, top),
    )
    flows, node_prices = cheapest_flow(arcs, supplies)
    prices = _raised(prices, node_prices[ends], reach / top)
    # A price that the flow has brought to par must be just that, or its cluster would count as at a limit.
    prices[:k][in_reach & (tolls + node_prices[:k] == node_prices[slack])] = prices[k]
    return _Outcome(prices, flows[: len(offers.targets)], bool(flows[-len(ends) :].any()))


def _raised(prices: Floats, rises: Counts, unit: float) -> Floats:
    """Only differences matter. With the median at zero, a far cluster's huge price takes no digits from the others."""
    median = np.argsort((prices + rises * unit)[:-1], kind="stable")[len(prices) // 2 - 1]
    return (prices - prices[median]) + (rises - rises[median]) * unit


def _labels_after(labels: Labels, offers: Offers, moved: Counts) -> Labels:
    """The rows of a lot are alike, so its first ones make its moves."""
    lots = np.arange(len(offers.homes)).repeat(offers.move_counts).repeat(moved)
    places = np.arange(len(lots)) - np.searchsorted(lots, lots)
    firsts = offers.lot_sizes.cumsum() - offers.lot_sizes
    labels[offers.rows[firsts[lots] + places]] = offers.targets.repeat(moved)
    return labels


class Arcs(NamedTuple):
    tails: Counts
    heads: Counts
    capacities: Counts
    costs: Counts

    @classmethod
    def joined(cls, *groups: tuple[Any, Any, Any, Any]) -> "Arcs":
        """From groups of tails, heads, capacities and costs, in which one number may stand for all."""
        fields = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
        return cls(*(np.concatenate(field, dtype=np.int64, casting="unsafe") for field in fields))


def new_solver() -> Any:
    try:
        from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
    except ModuleNotFoundError as error:
        raise InputError(
            "Size limits need OR-Tools, which is not installed. Run pip install ortools, or"
            ' pip install ".[sizes]" in the Kentron checkout.'
        ) from error
    return SimpleMinCostFlow()


def highest_cost(n_nodes: int) -> int:
    """The solver multiplies costs by the number of nodes, and its prices must still fit in 64 bits."""
    return min(2**40, 2**56 // n_nodes)


def cheapest_flow(arcs: Arcs, supplies: Counts) -> tuple[Counts, Counts]:
    """The flow on each arc, and prices under which no change of flow pays: a unit pays the rise from tail to head."""
    solver = new_solver()
    numbers = solver.add_arcs_with_capacity_and_unit_cost(*arcs)
    solver.set_nodes_supplies(np.arange(len(supplies)), supplies)
    if (status := solver.solve()) != solver.OPTIMAL:
        raise RuntimeError(f"OR-Tools ended with {status} on a flow that has a solution.")
    flows, prices = solver.flows(numbers), np.zeros(len(supplies), np.int64)
    _raise_prices(arcs, flows, prices)
    return flows, prices


@kernel
def _raise_prices(arcs: Arcs, flows: Counts, prices: Counts) -> None:
    """Bellman-Ford on the residual graph. It ends because an optimal flow leaves no negative cycle."""
    raised = True
    while raised:
        raised = False
        for arc in range(len(flows)):
            tail, head = arcs.tails[arc], arcs.heads[arc]
            net = arcs.costs[arc] + prices[head] - prices[tail]
            if net < 0 and flows[arc] < arcs.capacities[arc]:
                prices[head] -= net
                raised = True
            elif net > 0 and flows[arc] > 0:
                prices[tail] += net
                raised = True
