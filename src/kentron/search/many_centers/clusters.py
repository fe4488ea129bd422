"""Each cluster's mean, mass and cost, and Hartigan's moves between them."""

from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import inlined, kernel
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead, weight_of
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import element, fma, load, spread, store, store_one
from kentron.engine.vectors.layout import LANES, aligned
from kentron.rows.compatibility import Trait
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.members import Members

_LEAST_LEFT = 0.01  # Of its mass, that a cluster must keep when a row leaves. Less would magnify the mean's rounding.
_SHARP, _MOST_REPEATS = 1e-3, 4
_MOVES_A_CALL = 1 << 18  # Ctrl-C is answered between calls.
_LISTING_WORK = 10  # For each row, from `python -m benchmarks.threads`.


class Clusters(NamedTuple):
    """Under cosine distance the rows have unit length, and costs count twice, as squared distances on the sphere."""

    means: Floats  # Padded to whole vectors.
    masses: Floats
    squares: Floats  # The weighted sum of the rows' squared distances from the mean.
    sizes: Counts
    on_sphere: bool

    def take(self, numbers: np.ndarray) -> "Clusters":
        return Clusters(
            self.means[numbers], self.masses[numbers], self.squares[numbers], self.sizes[numbers], self.on_sphere
        )

    def centers(self, k: int, n_columns: int) -> Floats:
        """Where the rows fill fewer than k clusters, the last mean is repeated, and its copies get no rows."""
        return self.means.take(range(k), axis=0, mode="clip")[:, :n_columns]

    def costs(self) -> Floats:
        return _cost_on_sphere(self.squares, np.maximum(self.masses, 1e-300)) if self.on_sphere else self.squares

    @property
    def cost(self) -> float:
        return float(self.costs().sum())

    def mean_square(self) -> float:
        return float(self.squares.sum() / self.masses.sum())

    def radii(self) -> Floats:
        """About how far each cluster's rows lie from its mean. A cluster of equal rows gets the figure of all."""
        return np.sqrt(np.where(self.squares > 0, self.squares / self.masses, self.mean_square() or 1.0))

    def tariff(self) -> tuple[Floats, Floats]:
        """For each cluster, a factor of the squared distance and a fee: about what a row that joins adds to the cost.

        The row draws the mean along, which lowers the factor. On the sphere, this is the tangent at a typical distance.
        """
        if not self.on_sphere:
            return self.sizes / (self.sizes + 1), np.zeros(len(self.sizes))
        typical, before = self.mean_square(), self.squares / self.masses * self.sizes
        after = before + typical * self.sizes / (self.sizes + 1)
        factors = self.sizes / (self.sizes + 1) / np.sqrt(np.maximum(1 - after / (self.sizes + 1), 1e-4))
        return factors, _cost_on_sphere(after, self.sizes + 1) - _cost_on_sphere(before, self.sizes) - factors * typical


def _cost_on_sphere(squares: Any, mass: Any) -> Any:
    """Unit rows whose mean has the length r have squares of mass x (1 - r^2), and cost twice mass x (1 - r)."""
    return 2 * squares / (1 + abs(1 - squares / mass) ** 0.5)


_one_cost_on_sphere = inlined(_cost_on_sphere)


@inlined
def _added_squares(clusters: Clusters, cluster: int, weight: float, distance: float) -> float:
    """By a row that joins, or with a negative weight leaves."""
    return weight * distance / (1 + weight / element(clusters.masses, cluster))


@inlined
def _added_cost(clusters: Clusters, cluster: int, weight: float, distance: float) -> float:
    added = _added_squares(clusters, cluster, weight, distance)
    if not clusters.on_sphere:
        return added
    squares, mass = element(clusters.squares, cluster), element(clusters.masses, cluster)
    return _one_cost_on_sphere(squares + added, mass + weight) - _one_cost_on_sphere(squares, mass)


def measured(rows: DenseRows, members: Members, centers: Floats, distances: Floats | None = None) -> Clusters:
    """The clusters that the members form. Their means are written over the centers, and an empty one keeps its own.

    `distances` gets each row's squared distance from its center, before that moves.
    """
    clusters = Clusters(
        centers, np.zeros(len(centers)), np.zeros(len(centers)), members.sizes(), Trait.COSINE in rows.traits
    )
    noted = np.empty(0) if distances is None else distances

    def task(low: int, high: int) -> None:
        _measure(rows.source, rows.weights, members, clusters, noted, aligned(centers.shape[1]), low, high)

    members.over_clusters(task, rows.n_columns + 30, rows.threads)
    return clusters


@kernel
def _measure(
    source: Source,
    weights: Floats,
    members: Members,
    clusters: Clusters,
    distances: Floats,
    sums: Floats,
    low: int,
    high: int,
) -> None:
    for cluster in range(low, high):
        for _ in range(_MOST_REPEATS):
            if not _measure_one(source, weights, members, clusters, distances, sums, cluster):
                break


@inlined
def _measure_one(
    source: Source,
    weights: Floats,
    members: Members,
    clusters: Clusters,
    distances: Floats,
    sums: Floats,
    cluster: int,
) -> bool:
    """Returns whether the center was so far off that rounding blurs the result."""
    width, ahead, zeros = len(sums), 2 * rows_ahead(source), spread(0.0, LANES)
    mass, cost, first = 0.0, 0.0, cluster * width
    for place in range(members.firsts[cluster], members.firsts[cluster + 1]):
        row, later = element(members.rows, place), element(members.rows, min(place + ahead, len(members.rows) - 1))
        weight, squares = weight_of(weights, row), zeros
        for column in range(0, width, LANES):
            prefetch_cell(source, later, column)
            gaps = read_lanes(source, row, column) - load(clusters.means, first + column, LANES)
            store(sums, column, fma(gaps, weight, load(sums, column, LANES)))
            squares = fma(gaps, gaps, squares)
        distance = total(squares)
        mass, cost = mass + weight, cost + weight * distance
        if len(distances):
            store_one(distances, row, distance)
    shift = zeros
    for column in range(0, width if mass > 0 else 0, LANES):
        step = load(sums, column, LANES) / mass
        store(clusters.means, first + column, load(clusters.means, first + column, LANES) + step)
        store(sums, column, zeros)
        shift = fma(step, step, shift)
    clusters.masses[cluster], clusters.squares[cluster] = mass, max(cost - mass * total(shift), 0.0)
    return clusters.squares[cluster] < _SHARP * cost


class Offers(NamedTuple):
    """By place: the best of the clusters that each row was offered."""

    rivals: Labels
    prices: Floats  # What a unit of the row's weight would cost there.
    distances: Floats  # Squared, from the row to the center of its own cluster.


def move_rows(rows: DenseRows, members: Members, offers: Offers, clusters: Clusters, labels: Labels) -> Floats:
    """Move each row to its rival if that lowers the cost by now. Returns what it would cost to give up each cluster.

    The rows move one by one, because the size factors in Hartigan's rule overshoot when all move at once.
    """
    places, losses = np.empty(len(members.rows), np.int32), -clusters.costs()

    def movers_of(low: int, high: int) -> Labels:
        end = _list_movers(rows.weights, members, offers, clusters, places, losses, low, high)
        return places[members.firsts[low] : end]

    movers = np.concatenate(members.over_clusters(movers_of, _LISTING_WORK, rows.threads))
    gaps = aligned(2 * clusters.means.shape[1])
    for first in range(0, len(movers), _MOVES_A_CALL):
        some = movers[first : first + _MOVES_A_CALL]
        _move(rows.source, rows.weights, members.rows, offers.rivals, some, clusters, labels, gaps)
    return losses


@kernel
def _list_movers(
    weights: Floats,
    members: Members,
    offers: Offers,
    clusters: Clusters,
    places: Labels,
    losses: Floats,
    low: int,
    high: int,
) -> int:
    """Each run of clusters lists its movers from its own first place on. Returns where that list ends."""
    count = members.firsts[low]
    for cluster in range(low, high):
        loss = 0.0
        for place in range(members.firsts[cluster], members.firsts[cluster + 1]):
            weight = weight_of(weights, element(members.rows, place))
            price = element(offers.prices, place)
            loss += weight * abs(price)  # A far row's price may have overflowed either way.
            store_one(places, count, place)
            count += weight * price < -_added_cost(clusters, cluster, -weight, element(offers.distances, place))
        losses[cluster] += loss
    return count


@kernel
def _move(
    source: Source,
    weights: Floats,
    rows: Labels,
    rivals: Labels,
    places: Labels,
    clusters: Clusters,
    labels: Labels,
    gaps: Floats,
) -> None:
    means, masses, width, ahead = clusters.means, clusters.masses, clusters.means.shape[1], 2 * rows_ahead(source)
    for turn in range(len(places)):
        place, later = element(places, turn), element(rows, element(places, min(turn + ahead, len(places) - 1)))
        row, new = element(rows, place), element(rivals, place)
        old, weight = element(labels, row), weight_of(weights, row)
        if not weight < (1 - _LEAST_LEFT) * element(masses, old) or new == old:
            continue
        from_old = from_new = spread(0.0, LANES)
        for column in range(0, width, LANES):
            prefetch_cell(source, later, column)
            values = read_lanes(source, row, column)
            here, there = (
                values - load(means, old * width + column, LANES),
                values - load(means, new * width + column, LANES),
            )
            store(gaps, 2 * column, here)
            store(gaps, 2 * column + LANES, there)
            from_old, from_new = fma(here, here, from_old), fma(there, there, from_new)
        saved = -_added_cost(clusters, old, -weight, total(from_old))
        if _added_cost(clusters, new, weight, total(from_new)) < saved * (1 - 1e-12):
            _shift(clusters, old, -weight, total(from_old), gaps, 0)
            _shift(clusters, new, weight, total(from_new), gaps, LANES)
            store_one(labels, row, new)


@inlined
def _shift(clusters: Clusters, cluster: int, weight: float, distance: float, gaps: Floats, offset: int) -> None:
    """Add a row to a cluster, or with a negative weight take it out."""
    mass, width = element(clusters.masses, cluster) + weight, clusters.means.shape[1]
    for column in range(0, width, LANES):
        at = cluster * width + column
        store(
            clusters.means,
            at,
            fma(load(gaps, 2 * column + offset, LANES), weight / mass, load(clusters.means, at, LANES)),
        )
    squares = element(clusters.squares, cluster) + _added_squares(clusters, cluster, weight, distance)
    store_one(clusters.squares, cluster, max(squares, 0.0))
    store_one(clusters.masses, cluster, mass)
    store_one(clusters.sizes, cluster, element(clusters.sizes, cluster) + (1 if weight > 0 else -1))
