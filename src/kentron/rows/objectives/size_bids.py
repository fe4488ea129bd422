"""What rows would pay for each cluster: weight x squared distance, plus the cluster's price."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.distance_table import distance_table
from kentron.engine.measures import row_costs
from kentron.engine.source import source_of
from kentron.engine.threads import map_on_threads
from kentron.rows.storage.dense import DenseRows

_BLOCK_CELLS = 1 << 18
_CROWD = 128  # A cluster with fewer rows on offer is not worth a block of its own.
_FARTHEST = 1e280  # Stands for a squared distance that overflows, and leaves room for sums of prices.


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
        costs = row_costs(rows.source, rows.pad_columns(self._centers), labels, self._threads).clip(max=_FARTHEST)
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
    return weights[row] * min(table[np.uint64(row), np.uint64(cluster)], _FARTHEST)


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
