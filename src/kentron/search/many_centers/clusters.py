"""Each cluster's mean, mass and cost, and what a row adds to them."""

from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.engine.compiling import inlined, kernel
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead, weight_of
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import element, fma, load, spread, store, store_one
from kentron.engine.vectors.layout import LANES, aligned
from kentron.rows.compatibility import Trait
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.members import Members

_SHARP, _MOST_REPEATS = 1e-3, 4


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
def added_squares(clusters: Clusters, cluster: int, weight: float, distance: float) -> float:
    """By a row that joins, or with a negative weight leaves."""
    mass = element(clusters.masses, cluster)
    return weight * distance * (mass / (mass + weight))


@inlined
def added_cost(clusters: Clusters, cluster: int, weight: float, distance: float) -> float:
    added = added_squares(clusters, cluster, weight, distance)
    if not clusters.on_sphere:
        return added
    squares, mass = element(clusters.squares, cluster), element(clusters.masses, cluster)
    return _one_cost_on_sphere(squares + added, mass + weight) - _one_cost_on_sphere(squares, mass)


def measured(rows: DenseRows, members: Members, centers: Floats, distances: Floats | None = None) -> Clusters:
    """The clusters that the members form. Their means are written over the centers, and an empty one keeps its own.

    `distances` gets each row's squared distance from its center, before that moves.
    """
    masses, squares, sizes = aligned(len(centers)), aligned(len(centers)), aligned(len(centers), np.int64)
    sizes[:] = members.sizes()
    clusters = Clusters(centers, masses, squares, sizes, Trait.COSINE in rows.traits)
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
