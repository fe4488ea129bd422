"""A grouping of the search's points: each row's cluster and rival, and each cluster's sums."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels, Singles
from kentron.engine.compiling import helper, inlined
from kentron.engine.team import new_team
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import (
    as_doubles,
    as_singles,
    element,
    fma,
    load,
    spread,
    store,
)
from kentron.engine.vectors.layout import OCTET, aligned, padded
from kentron.search.points import WIDTH, Points

SCAN_PART = 256
"""The due rows that one member of a team scans at a time."""


class Grouping(NamedTuple):
    # By row:
    own: Labels
    rival: Labels  # The best cluster to move to.
    near: Singles  # The squared distance to the own center.
    far: Singles  # The squared distance to the rival's, times W / (W + w).
    slack: Singles  # How far the two centers may drift before a move could pay.
    # By cluster:
    sums: Floats
    masses: Floats
    counts: Counts
    explained: Floats  # |sum|^2 / mass. The cost is a constant, less the total of these.
    centers: Singles


class Workspace(NamedTuple):
    touched: Labels  # By cluster: whether its sum has changed since its center was set.
    drifts: Singles
    masses: Singles
    discounts: Singles  # W / (W + 1), and infinity for padding.
    due: Labels
    movers: Labels
    work: Floats  # One number: the vector instructions so far, roughly.
    team: Counts
    scan: Counts  # For a team: the due rows' number, whether they go by weight, and where each part's movers end.
    # For one thread alone:
    tile: Singles
    lanes: Singles
    rivals: Labels


def new_grouping(points: Points, k: int) -> Grouping:
    room, width = points.rows.shape
    by_row = aligned((5, room), np.float32)
    own, rival = by_row[:2].view(np.int32)
    near, far, slack = by_row[2:]
    centers = np.zeros((padded(k, 4), width), np.float32)
    return Grouping(
        own, rival, near, far, slack, aligned((k, width)), np.zeros(k), np.zeros(k, np.int64), np.zeros(k), centers
    )


def new_workspace(points: Points, k: int) -> Workspace:
    room, width = points.rows.shape
    drifts, masses = np.zeros((2, padded(k, 16)), np.float32)
    parts = room // SCAN_PART + 1
    due, movers = np.empty((2, room + (parts + 2) * WIDTH), np.int32)
    touched, discounts = np.zeros(k, np.int32), np.full(padded(k, 16), np.inf, np.float32)
    shared = touched, drifts, masses, discounts, due, movers, np.zeros(1), new_team(), np.empty(2 + parts, np.int64)
    return Workspace(*shared, *_own_scratch(width))


def for_another_thread(space: Workspace) -> Workspace:
    """The same workspace, for another member of its team."""
    tile, lanes, rivals = _own_scratch(len(space.tile) // WIDTH - 4)
    return space._replace(tile=tile, lanes=lanes, rivals=rivals)


def _own_scratch(width: int) -> tuple[Singles, Singles, Labels]:
    tile = aligned((width + 4) * WIDTH, np.float32)
    return tile, tile[width * WIDTH : -WIDTH], tile[-WIDTH:].view(np.int32)


@inlined
def shift_row(points: Points, grouping: Grouping, space: Workspace, row: int, cluster: int, sign: int) -> None:
    """Add a row to a cluster's sums, or with a sign of -1 take it out."""
    weight, width = sign * np.float64(element(points.weights, row)), points.rows.shape[1]
    for column in range(0, width, OCTET):
        values, at = as_doubles(load(points.rows, row * width + column, OCTET)), cluster * width + column
        store(grouping.sums, at, fma(values, weight, load(grouping.sums, at, OCTET)))
    grouping.masses[np.uint64(cluster)] += weight
    grouping.counts[np.uint64(cluster)] += sign
    space.touched[np.uint64(cluster)] = 1


@helper
def move_centers(grouping: Grouping, space: Workspace) -> None:
    """Put the touched clusters' centers at their means, and note how far each went."""
    width = grouping.sums.shape[1]
    for cluster in range(len(grouping.masses)):
        space.drifts[cluster] = 0
        if not space.touched[cluster]:
            continue
        filled = grouping.counts[cluster] > 0 and grouping.masses[cluster] > 0
        mass = grouping.masses[cluster] if filled else 0.0
        explained, squares = spread(0.0, OCTET), spread(np.float32(0), OCTET)
        for at in range(cluster * width, (cluster + 1) * width, OCTET):
            if not filled:
                store(grouping.sums, at, spread(0.0, OCTET))
                continue
            mean = load(grouping.sums, at, OCTET) * (1 / mass)
            step = as_singles(mean) - load(grouping.centers, at, OCTET)
            explained, squares = fma(mean, mean, explained), fma(step, step, squares)
            store(grouping.centers, at, as_singles(mean))
        grouping.masses[cluster], grouping.explained[cluster] = mass, total(explained) * mass
        space.drifts[cluster], space.touched[cluster] = math.sqrt(total(squares)), 0
        space.work[0] += 40 + width
