"""The search of the tree for a block of rows, all at once.

Each row starts from a likely center, whose distance is its *reach*. Boxes rule out most panels, points rule out most
centers of the others, and the few that are left are measured on all columns, which shortens the reach.

A row's *slot* is its number in the block. Its *position* is its number among the rows sorted by their likely panel, so
that the 16 rows of a *bundle* need much the same nodes.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.exact import Shortlist, new_shortlist, settle
from kentron.engine.frame import Frame
from kentron.engine.pruning.axes import EDGE, Axes, Projected, new_projected
from kentron.engine.pruning.tree import Tree, first_panel
from kentron.engine.source import Source
from kentron.engine.vectors.across import append, as_mask, bits, lowest, total_of_each
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import (
    Lanes,
    counting,
    element,
    fma,
    gather,
    greater,
    lesser,
    load,
    reinterpreted,
    spread,
    sqrt,
    store,
    store_one,
    where,
)
from kentron.engine.vectors.layout import aligned

_TRUSTED = EDGE / 16  # A row this long, with a center this far away, is nearer to it than to any that was moved in.
_UNDERFLOW = 2.0**-48  # More than all that underflow can take from a distance.
# `python -m benchmarks.speed` shows the effect of these.
_MARGIN = 4.0  # Over the coordinates, as a share of the best distance. The work grows about as a ball's volume does.
_FEWEST_PASSES = 2.0  # A margin is searched only if its slack would last this long.
VISITS, MEASUREMENTS, CHECKS = range(3)


class Standings(NamedTuple):
    """By position. Distances are as measured in float32."""

    slots: Labels
    winners: Labels  # Among the centers measured so far, exactly the nearest.
    bests: Singles
    seconds: Singles
    losses: Singles  # The slack that the last pass took from the row.
    margins: Singles  # How far beyond the best it is worth looking for the second.
    lengths: Singles
    reaches: Singles  # Squared, between points. Negative for a row that float32 cannot be trusted with.


class Block(NamedTuple):
    rows: Projected  # By slot.
    homes: Labels  # By slot.
    ends: Labels  # By panel: where its rows' positions end.
    standings: Standings
    corners: Singles  # The points, by bundle, side and lane.
    bundles: Labels  # By level: those that reach the present node's parent.
    bundle_counts: Labels
    listed: Labels  # The positions that reach a panel.
    hits: Labels  # For some of those, a bit for each center within reach.
    pair_positions: Labels  # The rows and centers to measure.
    pair_centers: Labels
    lanes: Singles
    shortlist: Shortlist
    floors: Singles
    counts: Counts  # Of VISITS to panels, MEASUREMENTS and float64 CHECKS.


def new_block(slots: int, tree: Tree, axes: Axes, n_columns: int) -> Block:
    k = len(tree.exact)
    return Block(
        new_projected(slots, axes),
        aligned(slots, np.int32),
        np.empty(len(tree.panels) + 1, np.int32),
        Standings(*aligned((2, slots + 16), np.int32), *aligned((6, slots + 16), np.float32)),
        aligned((slots // 16, tree.sides, 16), np.float32),
        np.empty((tree.levels + 2, slots // 16 + 1), np.int32),
        np.empty(tree.levels + 2, np.int32),
        np.empty(slots + 16, np.int32),
        np.empty(slots + 16, np.int32),
        np.empty((slots + 1) * PANEL, np.int32),
        np.empty((slots + 1) * PANEL, np.int32),
        aligned(256, np.float32),
        new_shortlist(np.arange(k, dtype=np.int32), n_columns),
        np.empty(k, np.float32),
        np.zeros(3, np.int64),
    )


@inlined
def descend(tree: Tree, block: Block, count: int) -> None:
    """Take as each slot's home the panel whose side of the cuts it is on."""
    points, homes = block.rows.points, block.homes
    for slot in range(0, count, 16):
        store(homes, slot, spread(np.int32(1), 16))
    for _ in range(tree.levels):
        for slot in range(count):
            node = element(homes, slot)
            value = element(points, slot * points.shape[1] + element(tree.cut_sides, node))
            store_one(homes, slot, 2 * node + (value >= element(tree.cuts, node)))
    for slot in range(count):
        store_one(homes, slot, first_panel(tree, element(homes, slot), tree.levels))


@inlined
def line_up(tree: Tree, block: Block, count: int) -> None:
    """Sort the slots by their homes, and set out with nothing measured."""
    ends, standings, points = block.ends, block.standings, block.rows.points
    for panel in range(len(ends)):
        store_one(ends, panel, 0)
    for slot in range(count):
        later = element(block.homes, slot) + 1
        store_one(ends, later, element(ends, later) + 1)
    for panel in range(1, len(ends)):
        store_one(ends, panel, element(ends, panel) + element(ends, panel - 1))
    for slot in range(count):
        home = element(block.homes, slot)
        position = element(ends, home)
        store_one(ends, home, position + 1)
        store_one(standings.slots, position, slot)
    for first in range(0, count, 16):
        slots = load(standings.slots, first, 16)
        store(standings.lengths, first, gather(block.rows.lengths, slots))
        store(standings.bests, first, spread(np.float32(math.inf), 16))
        store(standings.seconds, first, spread(np.float32(math.inf), 16))
        store(standings.losses, first, spread(np.float32(math.inf), 16))
        for side in range(tree.sides):
            store(block.corners, first * tree.sides + 16 * side, gather(points, slots * points.shape[1] + side))


@inlined
def guess(tree: Tree, block: Block) -> None:
    """Pair each position with the center of its home whose point is nearest."""
    start = 0
    for panel in range(len(tree.panels)):
        stop = element(block.ends, panel)
        for first in range(start, stop, 4):
            position = first
            for squares in _score_four(tree, block, panel, (first, first + 1, first + 2, first + 3)):
                lane = lowest(reinterpreted(squares) & -PANEL | counting(0, PANEL)) & (PANEL - 1)
                store_one(block.pair_centers, position, element(tree.order, panel * PANEL + lane))
                position += 1
        start = stop


@inlined
def search(source: Source, frame: Frame, axes: Axes, tree: Tree, block: Block, rows: Labels) -> None:
    """Find each position's nearest center, from the likely one that it is paired with."""
    count, standings = len(rows), block.standings
    for first in range(0, count, 16):
        store(block.pair_positions, first, counting(first, 16))
    _measure_pairs(source, frame, axes, tree, block, rows, count)
    for first in range(0, count, 16):
        bests, lengths = load(standings.bests, first, 16), load(standings.lengths, first, 16)
        margins = bests * (_MARGIN / axes.n_coordinates)
        margins = where(load(standings.losses, first, 16) * _FEWEST_PASSES < margins, margins, 0)
        trusted = (greater(lengths, bests) < _TRUSTED) & (counting(first, 16) < count)
        store(standings.margins, first, margins)
        store(standings.reaches, first, where(trusted, _reach(frame, axes, bests + margins, lengths), -1))
        store_one(block.bundles, first >> 4, first)
    node, level, block.bundle_counts[0] = 1, 0, (count + 15) >> 4
    while True:
        panel = first_panel(tree, node, level)
        is_leaf = first_panel(tree, node + 1, level) == panel + 1
        reaching = _sift(tree, block, node, level, is_leaf)
        if reaching and not is_leaf:
            node, level = 2 * node, level + 1
            continue
        if reaching:
            _measure_pairs(source, frame, axes, tree, block, rows, _list_pairs(tree, block, panel, reaching))
        while node & 1:
            node, level = node >> 1, level - 1
        if not node:
            return
        node += 1


@inlined
def _sift(tree: Tree, block: Block, node: int, level: int, is_leaf: bool) -> int:
    """List the bundles that reach a node's box, or for a leaf the positions. Returns their number."""
    count, bundles = 0, block.bundles
    for index in range(element(block.bundle_counts, level)):
        first, squares = element(bundles, level * bundles.shape[1] + index), spread(np.float32(0), 16)
        for side in range(tree.sides):
            values, at = load(block.corners, first * tree.sides + 16 * side, 16), 16 * node + side
            gaps = values - lesser(greater(values, element(tree.lows, at)), element(tree.highs, at))
            squares = fma(gaps, gaps, squares)
        near = squares <= load(block.standings.reaches, first, 16)
        if is_leaf:
            count = append(block.listed, count, counting(first, 16), near)
        else:
            store_one(bundles, (level + 1) * bundles.shape[1] + count, first)
            count += bits(near) != 0
    store_one(block.bundle_counts, level + 1, count)
    return count


@inlined
def _score_four(tree: Tree, block: Block, panel: int, positions: tuple[int, ...]) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The squared distances from four rows' points to those of a panel."""
    points, slots, width = block.rows.points, block.standings.slots, block.rows.points.shape[1]
    first, second = element(slots, positions[0]) * width, element(slots, positions[1]) * width
    third, fourth = element(slots, positions[2]) * width, element(slots, positions[3]) * width
    a = b = c = d = spread(np.float32(0), PANEL)
    for coordinate in range(tree.panels.shape[1]):
        centers = load(tree.panels, (panel * tree.panels.shape[1] + coordinate) * PANEL, PANEL)
        a = _add_square(a, centers - element(points, first + coordinate))
        b = _add_square(b, centers - element(points, second + coordinate))
        c = _add_square(c, centers - element(points, third + coordinate))
        d = _add_square(d, centers - element(points, fourth + coordinate))
    return a, b, c, d


@inlined
def _add_square(sums: Lanes, gaps: Lanes) -> Lanes:
    return fma(gaps, gaps, sums)


@inlined
def _list_pairs(tree: Tree, block: Block, panel: int, count: int) -> int:
    """Pair the listed positions with the panel's centers whose points are within reach. Returns the pairs' number."""
    listed, standings, centers = block.listed, block.standings, load(tree.order, panel * PANEL, PANEL)
    spare, n_hits, n_pairs = len(standings.slots) - 1, 0, 0
    store(listed, count, spread(np.int32(spare), 4))
    store_one(standings.reaches, spare, -1)
    for first in range(0, count, 4):
        p, q, r, s = (
            element(listed, first),
            element(listed, first + 1),
            element(listed, first + 2),
            element(listed, first + 3),
        )
        a, b, c, d = _score_four(tree, block, panel, (p, q, r, s))
        n_hits = _keep_hits(block, _keep_hits(block, n_hits, centers, p, a), centers, q, b)
        n_hits = _keep_hits(block, _keep_hits(block, n_hits, centers, r, c), centers, s, d)
    for index in range(n_hits):
        store(block.pair_positions, n_pairs, spread(element(listed, index), PANEL))
        n_pairs = append(block.pair_centers, n_pairs, centers, as_mask(element(block.hits, index), PANEL))
    block.counts[VISITS] += count
    return n_pairs


@inlined
def _keep_hits(block: Block, n_hits: int, centers: Lanes, position: int, squares: Lanes) -> int:
    """Most rows hit nothing, and no branch could guess which."""
    standings = block.standings
    hits = bits((squares <= element(standings.reaches, position)) & (centers != element(standings.winners, position)))
    store_one(block.listed, n_hits, position)
    store_one(block.hits, n_hits, hits)
    return n_hits + (hits != 0)


@inlined
def _measure_pairs(
    source: Source, frame: Frame, axes: Axes, tree: Tree, block: Block, rows: Labels, count: int
) -> None:
    """Measure the pairs on all columns, and update the standings."""
    store(block.pair_positions, count, spread(element(block.pair_positions, max(count - 1, 0)), 4))
    store(block.pair_centers, count, spread(np.int32(0), 4))
    standings = block.standings
    for first in range(0, count, 16):
        batch = min(16, count - first)
        for lane in range(0, batch, 4):
            _measure_four(tree, block, first + lane, lane)
        store(block.lanes, 0, sqrt(total_of_each(load(block.lanes, 0, 256))))
        for lane in range(batch):
            position, center = element(block.pair_positions, first + lane), element(block.pair_centers, first + lane)
            distance, best = element(block.lanes, lane), element(standings.bests, position)
            winner, length = element(standings.winners, position), element(standings.lengths, position)
            nearer, farther = min(distance, best), max(distance, best)
            if at_least(frame, farther, length) > at_most(frame, nearer, length):
                winner = center if distance < best else winner
            else:
                block.shortlist.places[0], block.shortlist.places[1] = winner, center
                row = element(rows, element(standings.slots, position))
                winner = settle(source, row, tree.exact, block.shortlist, block.floors, 2)
                block.counts[CHECKS] += 2
            second = min(farther, element(standings.seconds, position))
            radius = min(nearer + element(standings.margins, position), second)
            store_one(standings.winners, position, winner)
            store_one(standings.bests, position, nearer)
            store_one(standings.seconds, position, second)
            store_one(standings.reaches, position, _reach(frame, axes, radius, length))
    block.counts[MEASUREMENTS] += count


@inlined
def _measure_four(tree: Tree, block: Block, first: int, lane: int) -> None:
    rows, centers = block.rows.values, tree.centers.values
    p, q = _starts_of(block, first), _starts_of(block, first + 1)
    r, s = _starts_of(block, first + 2), _starts_of(block, first + 3)
    a = b = c = d = spread(np.float32(0), 16)
    for column in range(0, rows.shape[1], 16):
        a = _add_square(a, load(rows, p[0] + column, 16) - load(centers, p[1] + column, 16))
        b = _add_square(b, load(rows, q[0] + column, 16) - load(centers, q[1] + column, 16))
        c = _add_square(c, load(rows, r[0] + column, 16) - load(centers, r[1] + column, 16))
        d = _add_square(d, load(rows, s[0] + column, 16) - load(centers, s[1] + column, 16))
    store(block.lanes, 16 * lane, a)
    store(block.lanes, 16 * lane + 16, b)
    store(block.lanes, 16 * lane + 32, c)
    store(block.lanes, 16 * lane + 48, d)


@inlined
def _starts_of(block: Block, pair: int) -> tuple[int, int]:
    """Where the values of a pair's row and center start."""
    slot, width = element(block.standings.slots, element(block.pair_positions, pair)), block.rows.values.shape[1]
    return slot * width, element(block.pair_centers, pair) * width


@inlined
def _reach(frame: Frame, axes: Axes, measured: Lanes, length: Lanes) -> Lanes:
    """A center whose point is beyond this squared distance is farther than any at the measured distance."""
    reach = measured * (1 + axes.rounding + 4 * frame.rounding) + (length * (2.5 * axes.rounding) + 2 * _UNDERFLOW)
    return reach * reach


@inlined
def at_most(frame: Frame, measured: Lanes, length: Lanes) -> Lanes:
    """An upper bound on a distance from a row of this length, for vectors or scalars."""
    return measured * (1 + frame.rounding) + (length * 2.0**-22 + _UNDERFLOW)


@inlined
def at_least(frame: Frame, measured: Lanes, length: Lanes) -> Lanes:
    return measured * (1 - frame.rounding) - (length * 2.0**-22 + _UNDERFLOW)
