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
from kentron.engine.vectors.across import totals_of_runs, two_lowest_of_each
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


class Scores(NamedTuple):
    """For one block, whose rows are called slots."""

    terms: Singles  # By term and slot: what the row adds to a score, and its factors for a center's step, length, loss.
    table: Singles  # By slot and place.
    firsts: Labels  # By group and slot: the lowest key.
    seconds: Labels
    listed: Labels  # The slots to score next.
    lanes: Labels


def new_scores(packed: ByteCenters, slots: int) -> Scores:
    places = len(packed.norms) + 16  # Off the powers of two, whose rows would share cache sets.
    firsts, seconds = aligned((2, len(packed.group_drifts), slots), np.int32)
    table = aligned((slots, places), np.float32)
    table[:, len(packed.order) :] = np.inf
    return Scores(
        aligned((4, slots), np.float32),
        table,
        firsts,
        seconds,
        np.empty(slots + 16, np.int32),
        aligned((2, 16 * (slots + 16)), np.int32),
    )


@inlined
def set_terms(frame: Frame, codes: Codes, first: int, scores: Scores, slot: int) -> None:
    """For 16 slots, from their codes at `first`. A row that float32 cannot be trusted with gets a first term of NaN."""
    slots, norms, losses = scores.terms.shape[1], load(codes.norms, first, 16), load(codes.losses, first, 16)
    store(scores.terms, slot, where(norms < FAR, fma(norms, 1 - frame.rounding, -TINY), np.nan))
    store(scores.terms, slots + slot, load(codes.steps, first, 16) * -2)
    store(scores.terms, 2 * slots + slot, losses * -2)
    store(scores.terms, 3 * slots + slot, fma(sqrt(norms), 1 + frame.rounding, losses * 2) * -2)


def _scorer(fold: int) -> Any:
    """Scores six slots against the centers from `low` to `high`, which take `fold` lanes each."""
    size = PANEL // fold

    @inlined
    def store_scores(packed: ByteCenters, scores: Scores, slot: int, place: int, sums: Lanes) -> None:
        terms, slots = scores.terms, scores.terms.shape[1]
        products = as_singles(totals_of_runs(sums, size)) * load(packed.steps, place, size)
        score = fma(products, element(terms, slots + slot), load(packed.norms, place, size) + element(terms, slot))
        score = fma(load(packed.lengths, place, size), element(terms, 2 * slots + slot), score)
        score = fma(load(packed.losses, place, size), element(terms, 3 * slots + slot), score)
        store(scores.table, slot * scores.table.shape[1] + place, score)

    @inlined
    def score_six(
        packed: ByteCenters, words: Labels, first_code: int, scores: Scores, slots: tuple[int, ...], low: int, high: int
    ) -> None:
        width = words.shape[1]
        for place in range(low, high, size):
            a = b = c = d = e = f = load(packed.biases, packed.folded_from + (place - packed.folded_from) * fold, PANEL)
            for word in range(0, width, fold):
                centers, at = load(packed.words, place * width + word * size, PANEL), first_code * width + word
                a = add_byte_products(a, centers, load(words, at + slots[0] * width, fold))
                b = add_byte_products(b, centers, load(words, at + slots[1] * width, fold))
                c = add_byte_products(c, centers, load(words, at + slots[2] * width, fold))
                d = add_byte_products(d, centers, load(words, at + slots[3] * width, fold))
                e = add_byte_products(e, centers, load(words, at + slots[4] * width, fold))
                f = add_byte_products(f, centers, load(words, at + slots[5] * width, fold))
            store_scores(packed, scores, slots[0], place, a)
            store_scores(packed, scores, slots[1], place, b)
            store_scores(packed, scores, slots[2], place, c)
            store_scores(packed, scores, slots[3], place, d)
            store_scores(packed, scores, slots[4], place, e)
            store_scores(packed, scores, slots[5], place, f)

    return score_six


_score_panels, _score_folded = _scorer(1), _scorer(FOLD)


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
        _score_panels(packed, codes.words, first_code, scores, slots, low, middle)
        _score_folded(packed, codes.words, first_code, scores, slots, middle, high)
        for position in range(first, min(first + 6, count)):
            _keep_low_keys(packed, scores, position, low, high)
    _record_keys(scores, group, count)
    return high - low


@inlined
def _keep_low_keys(packed: ByteCenters, scores: Scores, position: int, low: int, high: int) -> None:
    """The two lowest keys in each lane, for one listed slot."""
    start = element(scores.listed, position) * scores.table.shape[1]
    first = second = spread(np.int32(UNSCORED), 16)
    places = counting(0, 16)
    for place in range(start + low, start + high, 16):
        keys = greater(reinterpreted(load(scores.table, place, 16)), 0) & ~packed.place_bits | places
        first, second, places = lesser(keys, first), lesser(greater(keys, first), second), places + 16
    store(scores.lanes, 16 * position, first)
    store(scores.lanes, scores.lanes.shape[1] + 16 * position, second)


@inlined
def _record_keys(scores: Scores, group: int, count: int) -> None:
    lanes, half = scores.lanes, scores.lanes.shape[1]
    for first in range(0, count, 16):
        firsts, seconds = two_lowest_of_each(load(lanes, 16 * first, 256), load(lanes, half + 16 * first, 256))
        store(lanes, first, firsts)
        store(lanes, half + first, seconds)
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
    slots = scores.terms.shape[1]
    best = rival = spread(np.int32(UNSCORED), 16)
    groups = spread(np.int32(0), 16)
    for group in range(len(scores.firsts)):
        first = load(scores.firsts, group * slots + slot, 16)
        rival = lesser(lesser(greater(first, best), load(scores.seconds, group * slots + slot, 16)), rival)
        groups, best = where(first < best, group, groups), lesser(first, best)
    places = lesser(groups * packed.group_size + (best & packed.place_bits), len(packed.order) - 1)
    base, by_length, by_loss = (
        load(scores.terms, slot, 16),
        load(scores.terms, 2 * slots + slot, 16),
        load(scores.terms, 3 * slots + slot, 16),
    )
    error = fma(by_length, gather(packed.lengths, places), by_loss * gather(packed.losses, places))
    margin = fma(base + gather(packed.norms, places), 4 * frame.rounding, 4 * TINY)
    ceilings = reinterpreted(best | packed.place_bits) + fma(error, -2, margin)
    return groups, places, where(ceilings < FAR, ceilings, np.inf), floors_of(packed, rival)
