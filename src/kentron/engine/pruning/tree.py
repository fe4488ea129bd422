"""A k-d tree over the centers' points, whose leaves are *panels*: as many neighboring centers as fill the lanes.

Node 1 is the root, and node i has the children 2i and 2i + 1, which share its panels evenly.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.frame import Frame
from kentron.engine.pruning.axes import Axes, Projected, new_projected, new_projector, project, projecting_work
from kentron.engine.source import source_of
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import bits, first_bit, highest
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import counting, element, fma, greater, lesser, load, spread, store, store_one, where
from kentron.engine.vectors.layout import aligned

# `python -m benchmarks.speed` shows the effect of these.
_MOST_SIDES = 10  # Later coordinates vary too little to rule out more panels.
_SAMPLED = 64  # Centers that tell a node's widest coordinate.
_SPLITTING_WORK = 50  # For each center and level.

_project = kernel(project.py_func)


class Tree(NamedTuple):
    exact: Floats  # The centers themselves, padded to whole vectors.
    centers: Projected
    levels: int  # Below the root.
    sides: int  # The coordinates that a box has.
    order: Labels  # The center at each place. A panel is a run of places.
    homes: Labels  # The panel of each center.
    panels: Singles  # The points, by panel, coordinate and lane. Spare lanes are infinitely far away.
    lows: Singles  # The boxes, by node and coordinate.
    highs: Singles
    cut_sides: Labels  # By node: the coordinate that it is split along, and where.
    cuts: Singles


def new_tree(centers: Floats, axes: Axes) -> Tree:
    """Room for the tree, which `regrow` fills in."""
    k, n_panels = len(centers), -(-len(centers) // PANEL)
    levels = (n_panels - 1).bit_length()
    panels = aligned((n_panels, axes.n_coordinates, PANEL), np.float32)
    panels[-1] = np.inf
    lows, highs = aligned((2, 2 << levels, 16), np.float32)
    order, sides = np.arange(n_panels * PANEL, dtype=np.int32), min(axes.n_coordinates, _MOST_SIDES)
    cut_sides, cuts = np.zeros(1 << levels, np.int32), np.full(1 << levels, np.inf, np.float32)
    homes = np.empty(k, np.int32)
    return Tree(centers, new_projected(k, axes), levels, sides, order, homes, panels, lows, highs, cut_sides, cuts)


def growing_work(k: int, n_columns: int, n_coordinates: int) -> float:
    return k * (projecting_work(n_columns, n_coordinates) + _SPLITTING_WORK * math.log2(2 + k / PANEL))


def regrow(tree: Tree, centers: Floats, frame: Frame, axes: Axes, n_columns: int, threads: int) -> Tree:
    tree, k, in_turn = tree._replace(exact=centers), len(centers), np.arange(len(centers), dtype=np.int32)
    projecting = partial(_project, source_of(centers[:, :n_columns]), frame, axes)

    def task(start: int, stop: int) -> None:
        projecting(new_projector(axes), in_turn[start:stop], tree.centers, start)

    over_ranges(task, k, k * projecting_work(n_columns, axes.n_coordinates), threads, 16)
    _grow(tree, np.empty(k, np.float32))
    return tree


@inlined
def first_panel(tree: Tree, node: int, level: int) -> int:
    """A node's panels end where those of `node + 1` start."""
    return len(tree.panels) * (node - (1 << level)) >> level


@kernel
def _grow(tree: Tree, keys: Singles) -> None:
    for level in range(tree.levels):
        for node in range(1 << level, 2 << level):
            low, high = first_panel(tree, node, level), first_panel(tree, node + 1, level)
            if high - low > 1:
                middle = first_panel(tree, 2 * node + 1, level + 1)
                _split(tree, keys, node, low * PANEL, middle * PANEL, min(high * PANEL, len(keys)))
    for node in range(1 << tree.levels, 2 << tree.levels):
        low, high = first_panel(tree, node, tree.levels), first_panel(tree, node + 1, tree.levels)
        _fill_leaf(tree, node, low * PANEL, min(high * PANEL, len(keys)))
    for node in range((1 << tree.levels) - 1, 0, -1):
        store(tree.lows, 16 * node, lesser(load(tree.lows, 32 * node, 16), load(tree.lows, 32 * node + 16, 16)))
        store(tree.highs, 16 * node, greater(load(tree.highs, 32 * node, 16), load(tree.highs, 32 * node + 16, 16)))


@inlined
def _split(tree: Tree, keys: Singles, node: int, low: int, middle: int, high: int) -> None:
    """Put the centers that are lowest in the widest coordinate before `middle`, by Hoare's selection."""
    order, points, side = tree.order, tree.centers.points, _widest_side(tree, low, high)
    for place in range(low, high):
        store_one(keys, place, element(points, element(order, place) * points.shape[1] + side))
    high -= 1
    while low < high:
        pivot, left, right = element(keys, middle), low, high
        while left <= right:
            while element(keys, left) < pivot:
                left += 1
            while element(keys, right) > pivot:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if middle < left else high
    tree.cut_sides[node], tree.cuts[node] = side, keys[middle]


@inlined
def _widest_side(tree: Tree, low: int, high: int) -> int:
    points, count = tree.centers.points, min(high - low, _SAMPLED)
    first, step = load(points, element(tree.order, low) * points.shape[1], 16), (high - low) // count
    sums = squares = spread(np.float32(0), 16)
    for index in range(count):
        gaps = load(points, element(tree.order, low + index * step) * points.shape[1], 16) - first
        sums, squares = sums + gaps, fma(gaps, gaps, squares)
    spreads = where(counting(0, 16) < tree.sides, greater(squares - sums * (sums / count), 0), -1)
    return first_bit(bits(spreads == highest(spreads)))


@inlined
def _fill_leaf(tree: Tree, node: int, low: int, high: int) -> None:
    points, n_coordinates = tree.centers.points, tree.panels.shape[1]
    lows, highs = spread(np.float32(math.inf), 16), spread(np.float32(-math.inf), 16)
    for lane in range(high - low):
        center = element(tree.order, low + lane)
        start = center * points.shape[1]
        lows, highs = lesser(load(points, start, 16), lows), greater(load(points, start, 16), highs)
        store_one(tree.homes, center, low // PANEL)
        for coordinate in range(n_coordinates):
            store_one(tree.panels, low * n_coordinates + coordinate * PANEL + lane, element(points, start + coordinate))
    store(tree.lows, 16 * node, lows)
    store(tree.highs, 16 * node, highs)
