"""Hartigan's moves between many clusters, on any number of threads with the same outcome.

Rows move one by one, because the size factors in Hartigan's rule overshoot when all move at once. But two moves that
share no cluster do not affect each other. So the clusters are dealt into blocks, which meet in pairs as in a
tournament. A match makes the moves between its two blocks, and the matches of one round can run side by side.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.source import Source, prefetch_cell, read_lanes, rows_ahead, weight_of
from kentron.engine.team import NO_TASK, as_team, dismiss, join, new_team, next_task, open_round, team_size
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import element, fma, load, spread, store, store_one
from kentron.engine.vectors.layout import LANES, aligned
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.candidates import Offers
from kentron.search.many_centers.clusters import Clusters, added_cost, added_squares
from kentron.search.many_centers.members import Members

_LEAST_LEFT = 0.01  # Of its mass, that a cluster must keep when a row leaves. Less would magnify the mean's rounding.
_MOVES_A_CALL = 1 << 18  # Ctrl-C is answered between calls.
# `python -m benchmarks.threads` shows the effect of these.
_BLOCKS = 32  # A power of two. In round r, block b meets block b ^ r.
_LISTING_WORK, _MOVING_WORK = 10, 100  # For each row, beside its columns.


class _Tournament(NamedTuple):
    source: Source
    weights: Floats
    clusters: Clusters
    labels: Labels
    rows: Labels  # By place.
    rivals: Labels
    matches: Members  # The places of the rows that may move, by round and by the lower of their two blocks.
    round: Counts  # One number: the round that is open.
    team: Counts


def move_rows(rows: DenseRows, members: Members, offers: Offers, clusters: Clusters, labels: Labels) -> Floats:
    """Move each row to its rival if that lowers the cost by now. Returns what it would cost to give up each cluster."""
    listed, losses = np.empty((2, len(members.rows)), np.int32), -clusters.costs()

    def movers_of(low: int, high: int) -> Labels:
        end = _list_movers(rows.weights, members, offers, clusters, listed, losses, low, high)
        return listed[:, members.firsts[low] : end]

    places, numbers = np.hstack(members.over_clusters(movers_of, _LISTING_WORK, rows.threads))
    for first in range(0, len(places), _MOVES_A_CALL):
        some = slice(first, first + _MOVES_A_CALL)
        matches = Members.of(numbers[some], _BLOCKS * _BLOCKS, rows.threads, places[some])
        given = rows.source, rows.weights, clusters, labels, members.rows, offers.rivals
        tournament = _Tournament(*given, matches, np.zeros(1, np.int64), new_team())
        work = len(matches.rows) * (_MOVING_WORK + 3 * rows.n_columns)
        size = min(team_size(rows.threads, work / _BLOCKS, work), _BLOCKS // 2)
        as_team(partial(_play, tournament), tournament.team, list(aligned((size, 2 * clusters.means.shape[1]))))
    return losses


@kernel
def _list_movers(
    weights: Floats,
    members: Members,
    offers: Offers,
    clusters: Clusters,
    listed: Labels,
    losses: Floats,
    low: int,
    high: int,
) -> int:
    """List each mover's place and its match, from these clusters' first place on. Returns where the list ends."""
    count = members.firsts[low]
    for cluster in range(low, high):
        loss, first = 0.0, count
        for place in range(members.firsts[cluster], members.firsts[cluster + 1]):
            weight = weight_of(weights, element(members.rows, place))
            price = element(offers.prices, place)
            loss += weight * abs(price)  # A far row's price may have overflowed either way.
            store_one(listed, count, place)
            count += weight * price < -added_cost(clusters, cluster, -weight, element(offers.distances, place))
        losses[cluster] += loss
        for at in range(first, count):
            home, away = _block_of(cluster), _block_of(element(offers.rivals, element(listed, at)))
            store_one(listed, listed.shape[1] + at, (home ^ away) * _BLOCKS + min(home, away))
    return count


@inlined
def _block_of(cluster: int) -> int:
    """Clusters whose masses share a cache line stay together, so that no two threads write to one line."""
    return cluster // LANES % _BLOCKS


@kernel
def _play(tournament: _Tournament, gaps: Floats) -> None:
    if not join(tournament.team):
        _take_matches(tournament, gaps, False)
        return
    for each in range(_BLOCKS):
        tournament.round[0] = each
        open_round(tournament.team, _BLOCKS)
        _take_matches(tournament, gaps, True)
    dismiss(tournament.team)


@helper
def _take_matches(tournament: _Tournament, gaps: Floats, leads: bool) -> None:
    places, firsts, ahead = tournament.matches.rows, tournament.matches.firsts, 2 * rows_ahead(tournament.source)
    block = next_task(tournament.team, leads, NO_TASK)
    while block != NO_TASK:
        match = tournament.round[0] * _BLOCKS + block
        for turn in range(firsts[match], firsts[match + 1]):
            _move(tournament, element(places, turn), element(places, min(turn + ahead, len(places) - 1)), gaps)
        block = next_task(tournament.team, leads, block)


@inlined
def _move(tournament: _Tournament, place: int, later_place: int, gaps: Floats) -> None:
    source, clusters, means, width = tournament.source, tournament.clusters, tournament.clusters.means, len(gaps) // 2
    row, later = element(tournament.rows, place), element(tournament.rows, later_place)
    old, new = element(tournament.labels, row), element(tournament.rivals, place)
    weight = weight_of(tournament.weights, row)
    if not weight < (1 - _LEAST_LEFT) * element(clusters.masses, old) or new == old:
        return
    from_old = from_new = spread(0.0, LANES)
    for column in range(0, width, LANES):
        prefetch_cell(source, later, column)
        values = read_lanes(source, row, column)
        here = values - load(means, old * width + column, LANES)
        there = values - load(means, new * width + column, LANES)
        store(gaps, 2 * column, here)
        store(gaps, 2 * column + LANES, there)
        from_old, from_new = fma(here, here, from_old), fma(there, there, from_new)
    saved = -added_cost(clusters, old, -weight, total(from_old))
    if added_cost(clusters, new, weight, total(from_new)) < saved * (1 - 1e-12):
        _shift(clusters, old, -weight, total(from_old), gaps, 0)
        _shift(clusters, new, weight, total(from_new), gaps, LANES)
        store_one(tournament.labels, row, new)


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
    squares = element(clusters.squares, cluster) + added_squares(clusters, cluster, weight, distance)
    store_one(clusters.squares, cluster, max(squares, 0.0))
    store_one(clusters.masses, cluster, mass)
    store_one(clusters.sizes, cluster, element(clusters.sizes, cluster) + (1 if weight > 0 else -1))
