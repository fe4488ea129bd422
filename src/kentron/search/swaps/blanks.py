"""Hartigan's steps for rows with blanks. Each column of a cluster has a mass of its own, and a move counts by it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from kentron.engine.compiling import helper, inlined
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, as_doubles, as_singles, element, fma, load, spread, store, where
from kentron.engine.vectors.layout import LANES
from kentron.search.tiled_rows import TiledRows

if TYPE_CHECKING:
    from kentron.search.swaps.hartigan import Clusters, Workspace

_FEW_MOVES = 160  # `python -m benchmarks.blanks` shows its effect.


@inlined
def _cells(clusters: Clusters, at: int) -> tuple[Lanes, Lanes, Lanes]:
    """The sums, masses and row counts of a vector of columns."""
    cells = clusters.cells
    return load(clusters.sums, at, LANES), load(cells, 2 * at, LANES), load(cells, 2 * at + LANES, LANES)


@helper
def shift_row(tiled: TiledRows, clusters: Clusters, space: Workspace, row: int, cluster: int, sign: int) -> None:
    weight, width = sign * np.float64(element(tiled.weights, row)), tiled.rows.shape[1]
    for column in range(0, width, LANES):
        values, at = as_doubles(load(tiled.rows, row * width + column, LANES)), cluster * width + column
        (sums, masses, counts), present = _cells(clusters, at), values == values
        counts = where(present, counts + sign, counts)
        store(clusters.sums, at, where(counts > 0, where(present, fma(values, weight, sums), sums), 0.0))
        store(clusters.cells, 2 * at, where(counts > 0, where(present, masses + weight, masses), 0.0))
        store(clusters.cells, 2 * at + LANES, counts)
    clusters.masses[np.uint64(cluster)] += weight
    clusters.counts[np.uint64(cluster)] += sign
    space.touched[np.uint64(cluster)] = 1


@helper
def move_centers(clusters: Clusters, space: Workspace) -> None:
    """A center stays where it is in the columns that none of its rows has."""
    width = clusters.sums.shape[1]
    for cluster in range(len(clusters.masses)):
        space.drifts[cluster] = 0
        if not space.touched[cluster]:
            continue
        explained, squares = spread(0.0, LANES), spread(np.float32(0), LANES)
        for at in range(cluster * width, (cluster + 1) * width, LANES):
            (sums, masses, _), before = _cells(clusters, at), load(clusters.centers, at, LANES)
            mean = where(masses > 0, sums / masses, as_doubles(before))
            step = as_singles(mean) - before
            explained, squares = fma(mean, where(masses > 0, sums, 0.0), explained), fma(step, step, squares)
            store(clusters.centers, at, as_singles(mean))
        clusters.masses[cluster] = max(clusters.masses[cluster], 0.0) if clusters.counts[cluster] else 0.0
        clusters.explained[cluster] = total(explained)
        space.drifts[cluster], space.touched[cluster] = math.sqrt(total(squares)), 0
        space.work[0] += 40 + width


@helper
def _gain_of_move(tiled: TiledRows, clusters: Clusters, row: int, own: int, rival: int) -> float:
    weight, width, gains = np.float64(element(tiled.weights, row)), tiled.rows.shape[1], spread(0.0, LANES)
    for column in range(0, width, LANES):
        values = as_doubles(load(tiled.rows, row * width + column, LANES))
        own_sums, home, counts = _cells(clusters, own * width + column)
        rival_sums, away, _ = _cells(clusters, rival * width + column)
        out, into = values * home - own_sums, values * away - rival_sums
        leaving = where((counts > 1) & (home > weight), out * out / (home * (home - weight)), 0.0)
        joining = where(away > 0, into * into / (away * (away + weight)), 0.0)
        gains += where(values == values, leaving * (1 - 1e-10) - joining - values * values * 1e-20, 0.0)
    return total(gains)


@inlined
def best_move(tiled: TiledRows, clusters: Clusters, space: Workspace, row: int) -> tuple[int, float]:
    own, rival, best = element(clusters.own, row), element(clusters.rival, row), 0.0
    first, stop = (0, len(clusters.masses)) if is_tiny(tiled, clusters) else (rival, rival + 1)
    for cluster in range(first, stop):
        space.work[0] += 4 * tiled.rows.shape[1]
        gain = _gain_of_move(tiled, clusters, row, own, cluster)
        if cluster != own and gain > best:
            rival, best = cluster, gain
    return rival, best


@inlined
def is_tiny(tiled: TiledRows, clusters: Clusters) -> bool:
    """Whether to try every move. A scan ranks moves by the clusters' whole masses, which misleads among few rows."""
    return tiled.n_rows * len(clusters.masses) <= _FEW_MOVES
