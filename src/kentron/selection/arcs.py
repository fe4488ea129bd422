"""Where rows lie along the arc between two centers, if they follow a circle or a sphere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats

# Checked by `benchmarks.choosing_k curved` and `benchmarks.real_tables`.
MOST_AXES_ACROSS, ROWS_PER_AXIS, POWER_STEPS = 3, 8, 6
NEAR_BORDER = 0.1  # A share of the rows.
ROUNDING = 1e-12


class _Sphere(NamedTuple):
    points: Floats
    """The rows on a few axes. The first runs through the two centers, which lie at -0.5 and 0.5."""
    hub: Floats
    misfit: float
    """The points' variance about the sphere, as a share of that about the best plane."""


def places_on_arc(rows: Floats, centers: Floats, most_misfit: float) -> Floats | None:
    """Each row's angle, from 0 at the first center to 1 at the second. None where the rows follow no sphere."""
    length = np.linalg.norm(centers[1] - centers[0])
    rows, line = (rows - centers.mean(axis=0)) / length, (centers[1] - centers[0]) / length
    along = rows @ line
    near_border = np.abs(along).argsort()[: int(NEAR_BORDER * len(rows)) + 1]
    views = _views_across(rows - np.outer(along, line), along, near_border)
    spheres = (_best_sphere(np.column_stack([along, across]), near_border) for across in views)
    best = min(spheres, key=lambda sphere: sphere.misfit, default=None)
    if best is None or best.misfit >= most_misfit:
        return None
    # Many arcs join opposite centers. The one that counts runs through the rows at the border.
    hub, across = best.hub, (best.points - best.hub)[:, 1:]
    outward = np.linalg.eigh(across[near_border].T @ across[near_border])[1][:, -1]
    outward *= np.copysign(1, -hub[1:] @ outward)
    first, second = np.arctan2([-0.5 - hub[0], 0.5 - hub[0]], -hub[1:] @ outward)
    return (np.arctan2(along - hub[0], across @ outward) - first) / (second - first)


def _views_across(offsets: Floats, along: Floats, near_border: Counts) -> Iterator[Floats]:
    """The rows' offsets from the line, on the few axes that a bend may lie in.

    A part of a ring bows to one side. A whole ring or a sphere does not, and shows where the border's rows spread most.
    """
    count = min(MOST_AXES_ACROSS, offsets.shape[1] - 1, len(offsets) // ROWS_PER_AXIS - 1)
    if count < 1:
        return
    bow = (along**2 - np.mean(along**2)) @ offsets
    yield offsets @ bow[:, None] / (np.linalg.norm(bow) or 1)
    # Subspace iteration, as a full decomposition of many columns would be slow.
    axes, rows = np.random.default_rng(0).normal(size=(offsets.shape[1], count)), offsets[near_border]
    for _ in range(POWER_STEPS):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    yield from (offsets @ axes[:, : last + 1] for last in range(count))


def _best_sphere(points: Floats, near_border: Counts) -> _Sphere:
    """By Taubin's fit (1991), which does not shrink the circle of a short arc."""
    mean = points.mean(axis=0)
    squares = ((points - mean) ** 2).sum(axis=1)
    scale = np.sqrt(squares.mean())
    terms = np.column_stack([(squares - scale**2) / (2 * scale), points - mean])
    moments = terms.T @ terms / len(points)
    sphere, about_plane = np.linalg.eigh(moments)[1][:, 0], np.linalg.eigvalsh(moments[1:, 1:])[0]
    if about_plane <= ROUNDING or not sphere[0]:
        return _Sphere(points, mean, np.inf)
    # A circle passes through any two round groups, but the rows between those lie inside it.
    errors = (terms @ sphere) ** 2
    misfit = max(errors.mean(), errors[near_border].mean()) / about_plane
    return _Sphere(points, mean - scale * sphere[1:] / sphere[0], misfit)
