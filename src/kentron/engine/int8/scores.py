"""Int8 scores of a block of rows against groups of centers. docs/exactness.md proves that each is a lower bound.

A key is a score with its last bits given over to the center's place in its group. Keys order as their scores do, so
the lowest key tells both a bound and whose it is.
"""

from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.frame import FAR, TINY, Frame
from kentron.engine.int8.centers import FOLD, ByteCenters
from kentron.engine.int8.quantizing import Codes, add_byte_products, prefetch_codes
from kentron.engine.vectors.across import keep_two_lowest, totals_of_runs, two_lowest_of_each
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import (
    Lanes,
    as_singles,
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
    where,
)
from kentron.engine.vectors.layout import aligned

UNSCORED = 0x7FFFFFFF
"""The key of a group that was passed over."""


MOST_SLOTS = 384


class Scores(NamedTuple):
    """For one block, whose rows are called slots."""

    terms: Singles  # By term and slot: what the row adds to a score, and its factors for a center's step, length, loss.
    table: Singles  # By slot and place.
    forgets: int  # 1 where the table holds only the last group that was scored, from its first column on.
    firsts: Labels  # By group and slot: the lowest key.
    seconds: Labels
    listed: Labels  # The slots to score next.
    lanes: Labels


def new_scores(packed: ByteCenters, slots: int, forgets: bool) -> Scores:
    places = packed.group_size if forgets else len(packed.norms)
    firsts, seconds = aligned((2, len(packed.group_drifts), slots), np.int32)
    # The width is off the powers of two, whose rows would share cache sets. Reads may run on into a spare row.
    table = aligned((slots + 1, places + 16), np.float32)
    table[:, len(packed.order) :] = np.inf
    return Scores(
        aligned((4, MOST_SLOTS), np.float32),
        table,
        int(forgets),
        firsts,
        seconds,
        np.empty(slots + 16, np.int32),
        aligned((2, 16 * (slots + 16)), np.int32),
    )


@inlined
def set_terms(frame: Frame, codes: Codes, first: int, scores: Scores, slot: int) -> None:
    """For 16 slots, from their codes at `first`. A row that float32 cannot be trusted with gets a first term of NaN."""
    slots, norms, losses = MOST_SLOTS, load(codes.norms, first, 16), load(codes.losses, first, 16)
    store(scores.terms, slot, where(norms < FAR, fma(norms, 1 - frame.rounding, -TINY), np.nan))
    store(scores.terms, slots + slot, load(codes.steps, first, 16) * -2)
    store(scores.terms, 2 * slots + slot, losses * -2)
    store(scores.terms, 3 * slots + slot, fma(sqrt(norms), 1 + frame.rounding, losses * 2) * -2)


def _scorer(fold: int) -> Any:
    """Scores six slots against the centers from one place on, which take `fold` lanes each."""
    size = PANEL // fold

    @inlined
    def finish(scores: Scores, slot: int, column: int, sums: Lanes, centers: tuple[Lanes, ...]) -> Lanes:
        terms, (steps, norms, lengths, losses) = scores.terms, centers
        products = as_singles(totals_of_runs(sums, size)) * steps
        score = fma(products, element(terms, MOST_SLOTS + slot), norms + element(terms, slot))
        score = fma(lengths, element(terms, 2 * MOST_SLOTS + slot), score)
        score = fma(losses, element(terms, 3 * MOST_SLOTS + slot), score)
        store(scores.table, slot * scores.table.shape[1] + column, score)
        return score

    @inlined
    def score_six(
        packed: ByteCenters,
        words: Labels,
        first_code: int,
        scores: Scores,
        slots: tuple[int, ...],
        place: int,
        low: int,
    ) -> tuple[Lanes, ...]:
        width, column = words.shape[1], place - low * scores.forgets
        a = b = c = d = e = f = load(packed.biases, packed.folded_from + (place - packed.folded_from) * fold, PANEL)
        for word in range(0, width, fold):
            centers, at = load(packed.words, place * width + word * size, PANEL), first_code * width + word
            a = add_byte_products(a, centers, load(words, at + slots[0] * width, fold))
            b = add_byte_products(b, centers, load(words, at + slots[1] * width, fold))
            c = add_byte_products(c, centers, load(words, at + slots[2] * width, fold))
            d = add_byte_products(d, centers, load(words, at + slots[3] * width, fold))
            e = add_byte_products(e, centers, load(words, at + slots[4] * width, fold))
            f = add_byte_products(f, centers, load(words, at + slots[5] * width, fold))
        terms = (
            load(packed.steps, place, size),
            load(packed.norms, place, size),
            load(packed.lengths, place, size),
            load(packed.losses, place, size),
        )
        return (
            finish(scores, slots[0], column, a, terms),
            finish(scores, slots[1], column, b, terms),
            finish(scores, slots[2], column, c, terms),
            finish(scores, slots[3], column, d, terms),
            finish(scores, slots[4], column, e, terms),
            finish(scores, slots[5], column, f, terms),
        )

    return score_six


_score_panel, _score_folded = _scorer(1), _scorer(FOLD)


@inlined
def score_group(
    packed: ByteCenters, codes: Codes, first_code: int, scores: Scores, group: int, count: int, cold: bool
) -> int:
    """Score a group's centers for the listed slots, six at a time. `cold` codes are not cached. Returns its size."""
    low, high = group * packed.group_size, min((group + 1) * packed.group_size, len(packed.order))
    listed, middle = scores.listed, min(high, packed.folded_from)
    store(listed, count, spread(listed[max(count - 1, 0)], 8))
    for first in range(0, count, 6):
        slots = (
            element(listed, first),
            element(listed, first + 1),
            element(listed, first + 2),
            element(listed, first + 3),
            element(listed, first + 4),
            element(listed, first + 5),
        )
        for ahead in range(first + 6, min(first + 12, count) if cold else 0):
            prefetch_codes(codes, first_code + element(listed, ahead))
        a = b = c = d = e = f = spread(np.int32(UNSCORED), 16), spread(np.int32(UNSCORED), 16)
        for place in range(low, middle, PANEL):
            six, places = (
                _score_panel(packed, codes.words, first_code, scores, slots, place, low),
                counting(place - low, PANEL),
            )
            a, b = _keep_keys(packed, a, six[0], places), _keep_keys(packed, b, six[1], places)
            c, d = _keep_keys(packed, c, six[2], places), _keep_keys(packed, d, six[3], places)
            e, f = _keep_keys(packed, e, six[4], places), _keep_keys(packed, f, six[5], places)
        for place in range(middle, high, PANEL // FOLD):
            _score_folded(packed, codes.words, first_code, scores, slots, place, low)
        _store_keys(scores, first, a)
        _store_keys(scores, first + 1, b)
        _store_keys(scores, first + 2, c)
        _store_keys(scores, first + 3, d)
        _store_keys(scores, first + 4, e)
        _store_keys(scores, first + 5, f)
    for position in range(count if middle < high else 0):
        _add_folded_keys(packed, scores, position, low, middle, high)
    _record_keys(packed, scores, group, count)
    return high - low


@inlined
def _keep_keys(packed: ByteCenters, kept: tuple[Lanes, Lanes], scores: Lanes, places: Lanes) -> tuple[Lanes, Lanes]:
    """The two lowest keys in each lane. Those of negative scores are the lowest, in an order that does not matter."""
    return keep_two_lowest(kept, reinterpreted(scores) & ~packed.place_bits | places)


@inlined
def _store_keys(scores: Scores, position: int, kept: tuple[Lanes, Lanes]) -> None:
    store(scores.lanes, 16 * position, kept[0])
    store(scores.lanes, scores.lanes.shape[1] + 16 * position, kept[1])


@inlined
def _add_folded_keys(packed: ByteCenters, scores: Scores, position: int, low: int, middle: int, high: int) -> None:
    start = element(scores.listed, position) * scores.table.shape[1] - low * scores.forgets
    kept = load(scores.lanes, 16 * position, 16), load(scores.lanes, scores.lanes.shape[1] + 16 * position, 16)
    for place in range(middle, high, 16):
        folded = where(counting(place, 16) < high, load(scores.table, start + place, 16), np.inf)
        kept = _keep_keys(packed, kept, folded, counting(place - low, 16))
    _store_keys(scores, position, kept)


@inlined
def _record_keys(packed: ByteCenters, scores: Scores, group: int, count: int) -> None:
    lanes, half = scores.lanes, scores.lanes.shape[1]
    for first in range(0, count, 16):
        firsts, seconds = two_lowest_of_each(load(lanes, 16 * first, 256), load(lanes, half + 16 * first, 256))
        # A negative score becomes 0, and keeps its place.
        store(lanes, first, greater(firsts, firsts & packed.place_bits))
        store(lanes, half + first, greater(seconds, 0))
    for position in range(count):
        at = np.uint64(group), np.uint64(element(scores.listed, position))
        scores.firsts[at], scores.seconds[at] = element(lanes, position), element(lanes, half + position)


@inlined
def floors_of(packed: ByteCenters, keys: Lanes) -> Lanes:
    """Lower bounds on the squared distances that the keys stand for."""
    return lesser(reinterpreted(keys & ~packed.place_bits), FAR)


@inlined
def top_rows(frame: Frame, packed: ByteCenters, scores: Scores, slot: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """For 16 slots: the group and place with the lowest score, an upper bound for that center, and a floor for others.

    The upper bound is infinity where float32 is not trusted.
    """
    slots = scores.firsts.shape[1]
    best = rival = spread(np.int32(UNSCORED), 16)
    groups = spread(np.int32(0), 16)
    for group in range(len(scores.firsts)):
        first = load(scores.firsts, group * slots + slot, 16)
        rival = lesser(lesser(greater(first, best), load(scores.seconds, group * slots + slot, 16)), rival)
        groups, best = where(first < best, group, groups), lesser(first, best)
    places = lesser(groups * packed.group_size + (best & packed.place_bits), len(packed.order) - 1)
    base, by_length, by_loss = (
        load(scores.terms, slot, 16),
        load(scores.terms, 2 * MOST_SLOTS + slot, 16),
        load(scores.terms, 3 * MOST_SLOTS + slot, 16),
    )
    error = fma(by_length, gather(packed.lengths, places), by_loss * gather(packed.losses, places))
    margin = fma(base + gather(packed.norms, places), 4 * frame.rounding, 4 * TINY)
    ceilings = reinterpreted(best | packed.place_bits) + fma(error, -2, margin)
    return groups, places, where(ceilings < FAR, ceilings, np.inf), floors_of(packed, rival)
