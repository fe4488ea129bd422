"""Where a run begins: the kinds of start, the draws of k-means++, and the swap that begins a stuck run again."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.explorer.dataset import Dataset
from kentron.grouping import LARGEST_SCALED
from kentron.rows import as_rows
from kentron.search import Step, starting_centers
from kentron.text import counted, listed

METHODS = ("random", "k-means++")
KINDS = (*METHODS, "preset", "best", "placed")
SEEDS = range(2**32)
Coordinates = tuple[tuple[float, ...], ...]
_MOST_SWAP_TARGETS = 64


@dataclass(frozen=True)
class Start:
    kind: str
    k: int
    seed: int = 0
    centers: Coordinates = ()
    """Of a placed start. They are in raw units, so that they stay the same centers when the units change."""


def first_start(
    dataset: Dataset, columns: tuple[int, ...], k: int | None, centers: ArrayLike | None, seed: int | None
) -> Start:
    """What -k, --start and --seed ask for. They mean the same to `kentron steps` and to the page."""
    if centers is not None:
        if seed is not None:
            raise InputError("--seed draws a start at random, and --start gives one. Leave out one of them.")
        return _placed_start([dataset.columns[column] for column in columns], k, centers)
    if seed is not None and not (isinstance(seed, Integral) and int(seed) in SEEDS):
        raise InputError(f"--seed cannot be {seed!r}. Give a whole number from 0 to {SEEDS[-1]:,}.")
    k = int(k or dataset.k)
    is_preset = dataset.preset is not None and seed is None and k == dataset.k
    return Start("preset" if is_preset else "random", k, int(seed or 0))


def _placed_start(names: list[str], k: int | None, given: ArrayLike) -> Start:
    try:
        centers = np.array(given, dtype=np.float64, ndmin=2)
    except (TypeError, ValueError):
        centers = np.array([[np.nan]])
    if centers.ndim > 2 or not (np.abs(centers) <= LARGEST_SCALED).all():
        raise InputError("--start is no table of numbers from -1e100 to 1e100. Give one row for each center.")
    if len(names) == len(centers) == 1:
        centers = centers.T
    if centers.shape[1] != len(names):
        raise InputError(
            f"--start gives {counted(centers.shape[1], 'number')} for a center, and the run has "
            f'{counted(len(names), "column")} ({listed(names)}). Put "," between numbers and ";" between centers.'
        )
    if k not in (None, len(centers)):
        raise InputError(f"-k is {k}, and --start gives {counted(len(centers), 'center')}. Leave out -k.")
    return Start("placed", len(centers), centers=tuple(map(tuple, centers.tolist())))


def random_centers(points: Floats, k: int, seed: int) -> Floats:
    """K of the points, in rising order, so that centers on a line read from left to right."""
    centers = starting_centers(as_rows(points), k, "random", np.random.default_rng(seed))
    return centers[np.lexsort(centers.T[::-1])]


def plus_plus_centers(points: Floats, k: int, seed: int) -> Floats:
    """K of the points, in the order drawn (Arthur and Vassilvitskii, 2007).

    A fit keeps the best of several draws for each center. This takes one, so that the odds on the page are true.
    """
    rng = np.random.default_rng(seed)
    drawn, nearest = [rng.choice(len(points))], np.full(len(points), np.inf)
    for _ in range(k - 1):
        nearest = np.minimum(nearest, squared_distances(points, points[drawn[-1:]])[:, 0])
        drawn.append(rng.choice(len(points), p=nearest / nearest.sum() if nearest.any() else None))
    return points[drawn]


@dataclass(frozen=True, eq=False)
class Swap:
    center: int
    cluster: int
    """Where the center goes."""
    missed: list[float]
    """How much the sum of squares would rise without each center."""
    cost: float
    """The sum of squares of that cluster."""
    centers: Floats
    wcss: float
    """Right after the swap, while each point still has its cluster."""


def swap_after(points: Floats, end: Step) -> Swap:
    """Take the center that would be missed least to the costliest other cluster, onto the point where it saves most."""
    k, labels = len(end.centers), end.labels
    if k < 2:
        raise InputError("A swap needs two centers. Raise K.")
    nearest, second = np.sort(squared_distances(points, end.centers))[:, :2].T
    missed, costs = np.bincount(labels, second - nearest, k), np.bincount(labels, nearest, k)
    center = int(missed.argmin())
    cluster = max(np.unique(labels).tolist(), key=lambda other: (other != center and costs[other] > 0, costs[other]))
    members = np.flatnonzero(labels == cluster)
    targets = points[members[:: 1 + len(members) // _MOST_SWAP_TARGETS]]
    outcomes = np.minimum(squared_distances(points[members], targets), nearest[members, np.newaxis]).sum(axis=0)
    centers = end.centers.copy()
    centers[center] = targets[outcomes.argmin()]
    return Swap(center, cluster, missed.tolist(), costs[cluster], centers, ((points - centers[labels]) ** 2).sum())


def squared_distances(points: Floats, centers: Floats) -> Floats:
    return as_rows(points).squared_distances(centers)
