"""Float32 scores of a tile of rows against all centers. docs/exactness.md proves their rounding bound.

A center's score for a row is a lower bound on their squared distance, less a term that is the same for all centers.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.exact import NO_LABEL, Shortlist, decide, new_shortlist
from kentron.engine.float32.centers import BAND, FloatCenters, place_of
from kentron.engine.frame import FAR, SHRINK, TINY, Frame
from kentron.engine.source import Source
from kentron.engine.vectors.across import append, bits, lowest
from kentron.engine.vectors.cpu import TILE
from kentron.engine.vectors.lanes import (
    Lanes,
    counting,
    element,
    fma,
    greater,
    lesser,
    load,
    spread,
    sqrt,
    store,
    where,
)
from kentron.engine.vectors.layout import aligned, padded


class Tile(NamedTuple):
    """Rows across the lanes, and what is found out about each."""

    values: Singles  # By column and lane, in the frame.
    winners: Labels
    slack: Singles
    uppers: Singles  # On the distance to the winner.
    lengths: Singles  # Squared.
    floors: Singles  # By center, for the row that is being checked.
    shortlist: Shortlist


def new_tile(k: int, n_columns: int) -> Tile:
    room = aligned((padded(n_columns, 4) + 4, TILE), np.float32)
    floors, shortlist = np.empty(padded(k, BAND), np.float32), new_shortlist(np.arange(k, dtype=np.int32), n_columns)
    return Tile(room[4:], room[0].view(np.int32), room[1], room[2], room[3], floors, shortlist)


TopRows = tuple[Lanes, Lanes, Lanes]
"""For each row of a tile, the lowest score so far, the second lowest, and the center with the lowest."""


@inlined
def no_leaders() -> TopRows:
    return spread(np.float32(math.inf), TILE), spread(np.float32(math.inf), TILE), spread(np.int32(0), TILE)


@inlined
def _keep_two_lowest(state: TopRows, scores: Lanes, center: int) -> TopRows:
    best, second, winners = state
    return lesser(scores, best), lesser(greater(scores, best), second), where(scores < best, center, winners)


@inlined
def screen_tile(packed: FloatCenters, frame: Frame, tile: Tile, n_columns: int, filled: int) -> int:
    """Find each row's likely center and its slack. Returns a bit for each row where rounding leaves a doubt."""
    factors, norms = packed.factors, packed.norms
    state = no_leaders()
    for center in range(0, len(packed.exact), 4):
        a, b = spread(element(norms, center), TILE), spread(element(norms, center + 1), TILE)
        c, d = spread(element(norms, center + 2), TILE), spread(element(norms, center + 3), TILE)
        place = place_of(center, n_columns)
        for column in range(n_columns):
            values, at = load(tile.values, column * TILE, TILE), place + column * BAND
            a, b = fma(values, element(factors, at), a), fma(values, element(factors, at + 1), b)
            c, d = fma(values, element(factors, at + 2), c), fma(values, element(factors, at + 3), d)
        state = _keep_two_lowest(_keep_two_lowest(state, a, center), b, center + 1)
        state = _keep_two_lowest(_keep_two_lowest(state, c, center + 2), d, center + 3)
    best, second, winners = state

    lengths = spread(np.float32(0), TILE)
    for column in range(n_columns):
        values = load(tile.values, column * TILE, TILE)
        lengths = fma(values, values, lengths)
    ceiling = (best + fma(lengths, 1 + 6 * frame.rounding, TINY)) * (1 / max(1 - 5 * frame.rounding, 0.0))
    floor = lesser(second + fma(lengths, 1 - frame.rounding, -TINY), FAR)
    slack = sqrt(greater(floor, 0)) * SHRINK - sqrt(ceiling)
    if bits(~(slack > 0)):
        # Where the centers are much nearer to the origin than the rows, the scores' differences are much sharper.
        longest = packed.longest[0]
        blur = fma(sqrt(lengths) + longest, 2.5 * frame.rounding * longest, fma(ceiling, frame.rounding / 2**16, TINY))
        lead = lesser(second, FAR) - best - blur
        slack = greater(lead * 0.499 / sqrt(ceiling + lead), slack)
    store(tile.winners, 0, winners)
    store(tile.slack, 0, slack)
    store(tile.uppers, 0, sqrt(ceiling))
    store(tile.lengths, 0, lengths)
    return bits(~((slack > 0) & (lengths < FAR)) & (counting(0, TILE) < filled))


@inlined
def screen_by_differences(packed: FloatCenters, frame: Frame, tile: Tile, n_columns: int, filled: int) -> int:
    """As `screen_tile`, at twice the work, but sharp within tight groups that lie far from the origin."""
    state = no_leaders()
    for center in range(len(packed.exact)):
        squares, place = spread(np.float32(0), TILE), place_of(center, n_columns)
        for column in range(n_columns):
            gaps = load(tile.values, column * TILE, TILE) + element(packed.factors, place + column * BAND) * np.float32(
                0.5
            )
            squares = fma(gaps, gaps, squares)
        state = keep_square(packed, state, squares, center)
    return judge_squares(frame, tile, state, filled)


@inlined
def keep_square(packed: FloatCenters, state: TopRows, squares: Lanes, center: int) -> TopRows:
    """Take in a center's squared distances, found by direct differences."""
    trusted = element(packed.norms, center) < FAR
    return _keep_two_lowest(state, squares if trusted else spread(np.float32(FAR), TILE), center)


@inlined
def judge_squares(frame: Frame, tile: Tile, state: TopRows, filled: int) -> int:
    """From the two lowest squared distances and the tile's lengths, what `screen_tile` finds."""
    best, second, winners = state
    lengths = load(tile.lengths, 0, TILE)
    blur = fma(sqrt(lengths), 3 * 2.0**-24, 2.0**-49)
    uppers = fma(sqrt(best), 1 + frame.rounding, blur)
    slack = sqrt(lesser(second, FAR / 4)) * (1 - frame.rounding) - blur - uppers
    store(tile.winners, 0, winners)
    store(tile.slack, 0, slack)
    store(tile.uppers, 0, uppers)
    return bits(~((slack > 0) & (lengths < FAR / 16)) & (counting(0, TILE) < filled))


@inlined
def check_row(source: Source, frame: Frame, packed: FloatCenters, tile: Tile, row: int, lane: int) -> None:
    """Score one row again, with the centers across the lanes, and leave the close ones to float64."""
    floors, length, k = tile.floors, tile.lengths[lane], len(packed.exact)
    for band in range(0, k, BAND):
        scores = load(packed.norms, band, BAND)
        for column in range(source.n_columns):
            factors = load(packed.factors, band * source.n_columns + column * BAND, BAND)
            scores = fma(factors, element(tile.values, column * TILE + lane), scores)
        bound = lesser(scores + (length * (1 - frame.rounding) - TINY), FAR)
        store(floors, band, bound if length < FAR else spread(np.float32(0), BAND))
    reach = (floors[tile.winners[lane]] + length * 7 * frame.rounding + 4 * TINY) / max(1 - 6 * frame.rounding, 0.0)
    settle_row(source, frame, packed, tile, row, lane, reach)


@inlined
def settle_row(
    source: Source, frame: Frame, packed: FloatCenters, tile: Tile, row: int, lane: int, reach: float
) -> None:
    """Decide in float64 among the centers whose floors are within reach."""
    floors, k, count, likely = tile.floors, len(packed.exact), 1, tile.winners[lane]
    tile.shortlist.places[0] = likely
    for band in range(0, k, BAND):
        centers = counting(band, BAND)
        close = ~(load(floors, band, BAND) > reach) & (centers < k) & (centers != likely)
        count = append(tile.shortlist.places, count, centers, close)
    winner, ceiling = decide(source, row, row, packed.exact, frame.scale, tile.shortlist, floors, count)

    tile.winners[lane], tile.slack[lane], tile.uppers[lane] = winner, 0, math.sqrt(ceiling)
    if winner != NO_LABEL:
        floors[winner] = FAR
        floor = spread(np.float32(FAR), BAND)
        for band in range(0, k, BAND):
            floor = lesser(load(floors, band, BAND), floor)
        tile.slack[lane] = math.sqrt(max(lowest(floor), 0.0)) * SHRINK - math.sqrt(ceiling)
