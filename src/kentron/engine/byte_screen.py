"""The int8 screen, for wide rows or many centers, with a bound for each group of centers (as in Yinyang k-means).

A score is a lower bound on a squared distance in the frame. docs/exactness.md proves it.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.byte_centers import ByteCenters, byte_centers, recode
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.cpu import PANEL
from kentron.engine.drift import GROW, SHRINK, look_up
from kentron.engine.exact import NO_LABEL, Shortlist, decide, new_shortlist
from kentron.engine.frame import FAR, TINY, Frame
from kentron.engine.lanes import (
    Lanes,
    append,
    as_singles,
    bits,
    counting,
    element,
    first_bit,
    fma,
    gather,
    greater,
    lesser,
    load,
    lowest,
    spread,
    sqrt,
    store,
    where,
)
from kentron.engine.quantizing import (
    CENTER_BIAS,
    CODE_SUM,
    FACTS,
    LOSS,
    NORM,
    ROW_LEVELS,
    STEP,
    add_byte_products,
    quantize,
)
from kentron.engine.source import Source, padded, prefetch_row
from kentron.engine.tiles import aligned

# Up to this many columns, codes and bounds would outweigh the rows' other state, so few are kept.
_NARROW = 64
_NOT_DUE = -2


class Bounds(NamedTuple):
    """The arrays beside `labels` are empty where there is only one pass."""

    labels: Labels
    previous: Labels
    uppers: Singles  # On each row's distance to its own center.
    lowers: Singles  # By group and row, on the distance to the group's other centers.
    words: Labels  # Every row's codes and facts. Empty where they are made afresh in each pass.
    facts: Singles


class Scratch(NamedTuple):
    """The state of one block, whose rows are called slots."""

    words: Labels
    facts: Singles
    values: Singles
    terms: Singles
    own_groups: Labels
    uppers: Singles
    due: Labels
    listed: Labels
    scores: Singles  # By slot and place.
    least: Singles  # By group and slot: the lowest score, or infinity where the group was passed over.
    shortlist: Shortlist


def byte_work(k: int, n_columns: int) -> float:
    """The vector instructions that screening one row takes, without checks."""
    return padded(k, PANEL) * (padded(n_columns, 16) / 4 + 7) / 16 + 120


class ByteScreen:
    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, previous: Labels, threads: int
    ) -> None:
        self._source, self._frame, self._threads = source, frame, threads
        self._width = padded(source.n_columns, 16)
        wide, tracked = source.n_columns > _NARROW, len(previous)
        most_groups = 1 if not tracked else min(self._width // 8, 48) if wide else 3
        self._packed = byte_centers(centers, frame, source.n_columns, most_groups)
        kept = tracked if wide else 0
        self._bounds = Bounds(
            labels,
            previous,
            np.zeros(tracked, np.float32),
            np.zeros((len(self._packed.group_drifts), tracked), np.float32),
            aligned(kept * self._width // 4, np.int32),
            np.empty(kept * FACTS, np.float32),
        )
        self.work_per_row = byte_work(len(centers), source.n_columns)

    def aim(self, centers: Floats) -> None:
        """Take the centers, in octets, for the next pass."""
        self._packed = recode(self._packed, centers, self._frame, self._source.n_columns, self._threads)

    def scratch(self) -> Scratch:
        places = len(self._packed.norms) + 16  # Off the powers of two, whose rows would share cache sets.
        slots = padded(min(max(96, 100_000 // places), 384, self._source.n_rows), 16)
        return Scratch(
            aligned(slots * self._width // 4, np.int32),
            np.empty(slots * FACTS, np.float32),
            aligned(self._width, np.float32),
            np.empty(4 * 6, np.float32),
            np.empty(slots, np.int32),
            np.empty(slots, np.float32),
            np.empty(slots + 16, np.int32),
            np.empty(slots + 16, np.int32),
            aligned(slots * places, np.float32).reshape(slots, places),
            np.empty((len(self._packed.group_drifts), slots), np.float32),
            new_shortlist(self._packed.order),
        )

    def assign(self, scratch: Scratch, start: int, stop: int) -> int:
        """Label a range of rows. Returns the work that it took."""
        due, scores, checks = _assign(self._source, self._frame, self._packed, self._bounds, scratch, start, stop)
        return int(scores * (self._width / 4 + 7) / 16 + 120 * due + checks * (self._width / 2 + 40)) + (stop - start)


class Codes(NamedTuple):
    """Where a block's codes are."""

    words: Labels
    facts: Singles
    first: int
    row_words: int


@kernel
def _assign(
    source: Source, frame: Frame, packed: ByteCenters, bounds: Bounds, scratch: Scratch, start: int, stop: int
) -> tuple[int, int, int]:
    all_due, scores, checks = 0, 0, 0
    kept = len(bounds.facts) > 0
    for block in range(start, stop, len(scratch.uppers)):
        size = min(len(scratch.uppers), stop - block)
        due = _list_due_slots(packed, bounds, scratch, block, size)
        words, facts = (bounds.words, bounds.facts) if kept else (scratch.words, scratch.facts)
        codes = Codes(words, facts, block if kept else 0, len(scratch.values) // 4)
        for position in range(due):
            slot = scratch.due[position]
            if not kept or scratch.own_groups[slot] == NO_LABEL:
                prefetch_row(source, block + scratch.due[min(position + 2, due - 1)])
                quantize(source, block + slot, frame, ROW_LEVELS, FAR, scratch.values, words, facts, codes.first + slot)
        # A row's own group comes first: its scores tighten the upper bound, which then rules out more groups.
        for turn in range(2 if due else 0):
            for group in range(len(packed.group_drifts)):
                count = _list_slots(bounds, scratch, block, size, group, turn == 0)
                scores += count * _score_group(frame, packed, codes, scratch, group, count)
        for position in range(due):
            checks += _settle(source, frame, packed, bounds, codes, scratch, block, scratch.due[position])
        if due and len(bounds.uppers):
            _record_bounds(bounds, scratch, block, size)
        all_due += due
    return all_due, scores, checks


@inlined
def _list_due_slots(packed: ByteCenters, bounds: Bounds, scratch: Scratch, block: int, size: int) -> int:
    """Wear the bounds down by the centers' drift, and list the slots where they no longer keep the label."""
    count = 0
    for slot in range(0, size, 16):
        row, slots = block + slot, counting(slot, 16)
        upper, own, due = spread(np.float32(math.inf), 16), spread(np.int32(NO_LABEL), 16), slots < size
        for group in range(len(scratch.least)):
            store(scratch.least, group * len(scratch.uppers) + slot, upper)
        if len(bounds.uppers):
            labels = load(bounds.labels, row, 16)
            store(bounds.previous, row, labels)
            known, lowest_lower = greater(labels, 0), upper
            upper = where(labels < 0, upper, (load(bounds.uppers, row, 16) + look_up(packed.drifts, known)) * GROW)
            store(bounds.uppers, row, upper)
            for group in range(len(bounds.lowers)):
                at = group * len(bounds.uppers) + row
                lower = greater((load(bounds.lowers, at, 16) - packed.group_drifts[group]) * SHRINK, 0)
                store(bounds.lowers, at, lower)
                lowest_lower = lesser(lower, lowest_lower)
            own, due = where(labels < 0, own, gather(packed.groups, known)), due & ~(lowest_lower > upper)
        store(scratch.uppers, slot, upper)
        store(scratch.own_groups, slot, where(due, own, _NOT_DUE))
        count = append(scratch.due, count, slots, due)
    return count


@inlined
def _list_slots(bounds: Bounds, scratch: Scratch, block: int, size: int, group: int, own_turn: bool) -> int:
    count = 0
    for slot in range(0, size, 16):
        own = load(scratch.own_groups, slot, 16)
        wanted = own == group if own_turn else (own != group) & (own != _NOT_DUE)
        if len(bounds.uppers) and not own_turn:
            lower = load(bounds.lowers, group * len(bounds.uppers) + block + slot, 16)
            wanted &= ~(lower > load(scratch.uppers, slot, 16))
        count = append(scratch.listed, count, counting(slot, 16), wanted)
    store(scratch.listed, count, spread(scratch.listed[max(count - 1, 0)], 8))
    return count


@inlined
def _start(codes: Codes, slot: int) -> tuple[int, Lanes]:
    """Where a slot's words start, and the sums that cancel the centers' bias."""
    bias = np.int32(element(codes.facts, (codes.first + slot) * FACTS + CODE_SUM)) * -CENTER_BIAS
    return (codes.first + slot) * codes.row_words, spread(np.int32(bias), PANEL)


@inlined
def _terms(frame: Frame, codes: Codes, slot: int) -> tuple[float, float, float, float]:
    """What a row brings to a score: its norm, and the factors of a center's products, length and loss."""
    at = (codes.first + slot) * FACTS
    norm, loss = element(codes.facts, at + NORM), element(codes.facts, at + LOSS)
    reach = math.sqrt(norm) * (1 + frame.rounding) + 2 * loss
    return norm * (1 - frame.rounding) - TINY, -2 * element(codes.facts, at + STEP), -2 * loss, -2 * reach


@inlined
def _store_scores(
    packed: ByteCenters, scratch: Scratch, terms: Singles, lane: int, slot: int, place: int, products: Lanes
) -> None:
    scores = load(packed.norms, place, PANEL) + element(terms, 4 * lane)
    scores = fma(as_singles(products) * load(packed.steps, place, PANEL), element(terms, 4 * lane + 1), scores)
    scores = fma(load(packed.lengths, place, PANEL), element(terms, 4 * lane + 2), scores)
    scores = fma(load(packed.losses, place, PANEL), element(terms, 4 * lane + 3), scores)
    store(scratch.scores, slot * scratch.scores.shape[1] + place, scores)


@helper
def _score_group(frame: Frame, packed: ByteCenters, codes: Codes, scratch: Scratch, group: int, count: int) -> int:
    """Score a group's centers for the slots listed, six at a time. Returns the group's size."""
    low, high = group * packed.group_size, min((group + 1) * packed.group_size, len(packed.norms))
    listed, words, terms = scratch.listed, codes.words, scratch.terms
    for first in range(0, count, 6):
        for lane in range(6):
            terms[4 * lane], terms[4 * lane + 1], terms[4 * lane + 2], terms[4 * lane + 3] = _terms(
                frame, codes, listed[first + lane]
            )
        for place in range(low, high, PANEL):
            (at_a, a), (at_b, b) = _start(codes, element(listed, first)), _start(codes, element(listed, first + 1))
            (at_c, c), (at_d, d) = _start(codes, element(listed, first + 2)), _start(codes, element(listed, first + 3))
            (at_e, e), (at_f, f) = _start(codes, element(listed, first + 4)), _start(codes, element(listed, first + 5))
            for word in range(codes.row_words):
                centers = load(packed.words, place * codes.row_words + word * PANEL, PANEL)
                a = add_byte_products(a, centers, element(words, at_a + word))
                b = add_byte_products(b, centers, element(words, at_b + word))
                c = add_byte_products(c, centers, element(words, at_c + word))
                d = add_byte_products(d, centers, element(words, at_d + word))
                e = add_byte_products(e, centers, element(words, at_e + word))
                f = add_byte_products(f, centers, element(words, at_f + word))
            _store_scores(packed, scratch, terms, 0, element(listed, first), place, a)
            _store_scores(packed, scratch, terms, 1, element(listed, first + 1), place, b)
            _store_scores(packed, scratch, terms, 2, element(listed, first + 2), place, c)
            _store_scores(packed, scratch, terms, 3, element(listed, first + 3), place, d)
            _store_scores(packed, scratch, terms, 4, element(listed, first + 4), place, e)
            _store_scores(packed, scratch, terms, 5, element(listed, first + 5), place, f)
        for position in range(first, min(first + 6, count)):
            slot = listed[position]
            least = _least_score(packed, scratch, slot, group)
            scratch.least[group, slot] = least
            if scratch.own_groups[slot] == group and len(scratch.least) > 1:
                ceiling = _ceiling(frame, packed, codes, scratch, slot, _place_of(packed, scratch, slot, group, least))
                scratch.uppers[slot] = min(math.sqrt(ceiling) * GROW, scratch.uppers[slot])
    return high - low


@inlined
def _least_score(packed: ByteCenters, scratch: Scratch, slot: int, group: int) -> float:
    least = spread(np.float32(FAR), PANEL)
    for place in range(group * packed.group_size, min((group + 1) * packed.group_size, len(packed.norms)), PANEL):
        least = lesser(load(scratch.scores, slot * scratch.scores.shape[1] + place, PANEL), least)
    return lowest(least)


@inlined
def _place_of(packed: ByteCenters, scratch: Scratch, slot: int, group: int, score: float) -> int:
    """The place in a group that has this score, or else its first."""
    for place in range(group * packed.group_size, min((group + 1) * packed.group_size, len(packed.norms)), PANEL):
        found = bits(load(scratch.scores, slot * scratch.scores.shape[1] + place, PANEL) == score)
        if found:
            return place + first_bit(found)
    return group * packed.group_size


@inlined
def _ceiling(frame: Frame, packed: ByteCenters, codes: Codes, scratch: Scratch, slot: int, place: int) -> float:
    """An upper bound on the squared distance to the center at a place, or infinity where float32 is not trusted."""
    norm, _, by_length, by_loss = _terms(frame, codes, slot)
    margin = 4 * frame.rounding * (norm + packed.norms[place]) + 4 * TINY
    ceiling = (
        scratch.scores[slot, place] - 2 * (by_length * packed.lengths[place] + by_loss * packed.losses[place]) + margin
    )
    return ceiling if ceiling < FAR and codes.facts[(codes.first + slot) * FACTS + NORM] < FAR else math.inf


@inlined
def _settle(
    source: Source,
    frame: Frame,
    packed: ByteCenters,
    bounds: Bounds,
    codes: Codes,
    scratch: Scratch,
    block: int,
    slot: int,
) -> int:
    """Label a scored slot, and leave in `least` the lowest scores of the other centers. Returns the checks made."""
    k, n_groups, least, floors = len(packed.order), len(scratch.least), scratch.least, scratch.scores[slot]
    best = 0
    for group in range(1, n_groups):
        best = group if least[group, slot] < least[best, slot] else best
    winner = _place_of(packed, scratch, slot, best, least[best, slot])
    reach = ceiling = _ceiling(frame, packed, codes, scratch, slot, winner)
    if reach == math.inf:
        for place in range(k):
            floors[place] = 0
        for group in range(n_groups):
            least[group, slot] = 0

    count, scratch.shortlist.places[0] = 1, winner
    for group in range(n_groups):
        if least[group, slot] <= reach:
            for place in range(group * packed.group_size, min((group + 1) * packed.group_size, k), 16):
                places = counting(place, 16)
                close = (load(floors, place, 16) <= reach * GROW) & (places < k) & (places != winner)
                count = append(scratch.shortlist.places, count, places, close)
    if count > 1 or reach == math.inf:
        winner, ceiling = decide(source, block + slot, packed.exact, frame.scale, scratch.shortlist, floors, count)

    bounds.labels[block + slot] = NO_LABEL if winner == NO_LABEL else packed.order[winner]
    if winner != NO_LABEL and len(bounds.uppers):
        bounds.uppers[block + slot] = math.sqrt(ceiling) * GROW
        floors[winner] = FAR
        for group in range(n_groups):
            if least[group, slot] <= reach:
                least[group, slot] = _least_score(packed, scratch, slot, group)
    return count if count > 1 else 0


@inlined
def _record_bounds(bounds: Bounds, scratch: Scratch, block: int, size: int) -> None:
    for group in range(len(bounds.lowers)):
        for slot in range(0, size, 16):
            least, at = (
                load(scratch.least, group * len(scratch.uppers) + slot, 16),
                group * len(bounds.uppers) + block + slot,
            )
            store(
                bounds.lowers,
                at,
                where(least < math.inf, sqrt(greater(least, 0)) * SHRINK, load(bounds.lowers, at, 16)),
            )
