"""The int8 screen, for wide rows or many centers, with a bound for each group of centers (as in Yinyang k-means)."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.exact import NO_LABEL, Shortlist, decide, new_shortlist, settle
from kentron.engine.frame import FAR, GROW, SHRINK, Frame, look_up
from kentron.engine.int8.centers import ByteCenters, byte_centers, recode, scoring_work
from kentron.engine.int8.quantizing import Codes, Quantizer, new_codes, new_quantizer, quantize
from kentron.engine.int8.scores import (
    MOST_SLOTS,
    UNSCORED,
    Scores,
    floors_of,
    new_scores,
    score_group,
    set_terms,
    top_rows,
)
from kentron.engine.source import Source, rows_ahead
from kentron.engine.sums import Accumulator, move_row
from kentron.engine.vectors.across import append, bits, count_bits, first_bit, lowest
from kentron.engine.vectors.lanes import counting, gather, greater, lesser, load, spread, sqrt, store, store_one, where
from kentron.engine.vectors.layout import aligned, padded

NARROW = 64
"""Up to this many columns, codes and bounds would outweigh the rows' other state, so few are kept."""
_NOT_DUE = -2
_OWN, _OTHERS, _AGAIN = range(3)
_ROW_WORK, _WORTH_GROUPING = 130, 5_000_000  # The work of a row, and of a pass: see `python -m benchmarks.speed`.
_RUN = 512  # Centers to a group in a single pass. Their codes stay in the cache while all slots are scored.
_LONGEST_TABLE = 8192  # Beyond this many centers, scoring a few groups again costs less than keeping all scores.


class Bounds(NamedTuple):
    """The arrays beside `labels` are empty where there is only one pass."""

    labels: Labels
    uppers: Singles  # On each row's distance to its own center.
    lowers: Singles  # By group and row, on the distance to the group's other centers.
    codes: Codes  # Of every row. Empty where they are made afresh in each pass.


class Scratch(NamedTuple):
    """The state of one block, whose rows are called slots."""

    quantizer: Quantizer
    codes: Codes
    scores: Scores
    former: Labels  # The labels before this pass.
    own_groups: Labels
    places: Labels
    reaches: Singles  # An upper bound: on the distance while groups are chosen, and then on its square.
    shortlist: Shortlist
    floors: Singles


def byte_work(k: int, n_columns: int) -> float:
    """The vector instructions that screening one row takes, without checks."""
    return scoring_work(k, n_columns) + _ROW_WORK


class ByteScreen:
    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, one_pass: bool, threads: int
    ) -> None:
        self._source, self._frame, self._threads = source, frame, threads
        wide, tracked = source.n_columns > NARROW, 0 if one_pass else len(labels)
        self.work_per_row = byte_work(len(centers), source.n_columns)
        most_groups = (
            1 if tracked * self.work_per_row < _WORTH_GROUPING else min(source.n_columns // 6, 48) if wide else 3
        )
        group_size = min(len(centers), _RUN) if one_pass else -(-len(centers) // most_groups)
        self._packed = byte_centers(centers, frame, source.n_columns, group_size, by_neighbors=not one_pass)
        self._forgets = one_pass and len(centers) > _LONGEST_TABLE
        lowers = aligned((len(self._packed.group_drifts), tracked), np.float32)
        self._bounds = Bounds(labels, aligned(tracked, np.float32), lowers, new_codes(tracked * wide, source.n_columns))

    def for_rows(self, source: Source, labels: Labels) -> "ByteScreen":
        """This screen of a single pass, for other rows."""
        twin = copy(self)
        twin._source, twin._bounds = source, self._bounds._replace(labels=labels)
        return twin

    def aim(self, centers: Floats, last_work: float) -> None:
        self._packed = recode(self._packed, centers, self._frame, self._source.n_columns, self._threads)

    def scratch(self) -> Scratch:
        n_columns = self._source.n_columns
        places = _RUN if self._forgets else len(self._packed.norms)
        slots = padded(min(max(96, 100_000 // places), MOST_SLOTS, self._source.n_rows), 16)
        return Scratch(
            new_quantizer(n_columns, for_rows=True),
            new_codes(slots, n_columns),
            new_scores(self._packed, slots, self._forgets),
            aligned(slots, np.int32),
            aligned(slots, np.int32),
            aligned(slots, np.int32),
            aligned(slots, np.float32),
            new_shortlist(self._packed.order, n_columns),
            np.empty(len(self._packed.order), np.float32),
        )

    def assign(self, scratch: Scratch, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        due, scores, checks, moved = _assign(
            self._source, self._frame, self._packed, self._bounds, scratch, accumulator, start, stop
        )
        n_columns = self._source.n_columns
        work = scores * (n_columns / 4 + 9) / 16 + _ROW_WORK * due + checks * (n_columns + 100)
        return int(work) + 4 * (stop - start), moved


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: ByteCenters,
    bounds: Bounds,
    scratch: Scratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int, int, int]:
    all_due, scored, checks, moved, ahead = 0, 0, 0, 0, rows_ahead(source)
    kept, listed = len(bounds.codes.steps) > 0, scratch.scores.listed
    codes = bounds.codes if kept else scratch.codes
    for block in range(start, stop, len(scratch.places)):
        size, first_code = min(len(scratch.places), stop - block), block if kept else 0
        due, uncoded = _find_due_slots(packed, bounds, scratch, block, size)
        if not due:
            continue
        quantize(source, frame, scratch.quantizer, listed, uncoded, block, codes, listed, first_code)
        for slot in range(0, size, 16):
            set_terms(frame, codes, first_code + slot, scratch.scores, slot)
        # A row's own group comes first: its scores tighten the upper bound, which then rules out more groups.
        # The last turn is for a table that forgets: it scores the groups again that doubtful rows have to check.
        doubtful = 0
        for turn in range(_OWN if len(bounds.uppers) else _OTHERS, _AGAIN + scratch.scores.forgets):
            for group in range(len(packed.group_drifts)):
                count = _list_slots(packed, bounds, scratch, block, size, group, turn)
                scored += count * score_group(
                    packed, codes, first_code, scratch.scores, group, count, kept and turn == _OWN
                )
                for position in range(count if turn == _AGAIN else 0):
                    checks += _check_group(source, packed, bounds, scratch, block, listed[position], group)
            doubtful = (
                0 if turn == _AGAIN else _take_stock(frame, packed, bounds, scratch, block, size, turn == _OTHERS)
            )
        for position in range(doubtful):
            later = block + listed[min(position + ahead, doubtful - 1)]
            checks += _check(source, frame, packed, bounds, scratch, block, listed[position], later)
        all_due += due
        if len(accumulator.sums.counts):
            moved += _enter_moves(source, bounds, scratch, accumulator, block, size)
    return all_due, scored, checks, moved


@inlined
def _enter_moves(
    source: Source, bounds: Bounds, scratch: Scratch, accumulator: Accumulator, block: int, size: int
) -> int:
    """Most rows that move have just been coded or checked, so they are still in the cache. Returns their number."""
    count, listed, ahead = 0, scratch.scores.listed, rows_ahead(source)
    for slot in range(0, size, 16):
        moves = load(bounds.labels, block + slot, 16) != load(scratch.former, slot, 16)
        count = append(listed, count, counting(slot, 16), moves & (counting(slot, 16) < size))
    for position in range(count):
        slot, later = listed[position], block + listed[min(position + ahead, count - 1)]
        move_row(source, accumulator, block + slot, scratch.former[slot], bounds.labels[block + slot], later)
    return count


@inlined
def _find_due_slots(packed: ByteCenters, bounds: Bounds, scratch: Scratch, block: int, size: int) -> tuple[int, int]:
    """Wear the bounds down by the centers' drift. Counts the slots that may change, and lists those without codes."""
    count, uncoded, scores = 0, 0, scratch.scores
    for slot in range(0, size, 16):
        row, slots = block + slot, counting(slot, 16)
        upper, own, due = spread(np.float32(math.inf), 16), spread(np.int32(NO_LABEL), 16), slots < size
        for at in range(slot, scores.firsts.size, len(scratch.places)):
            store(scores.firsts, at, spread(np.int32(UNSCORED), 16))
            store(scores.seconds, at, spread(np.int32(UNSCORED), 16))
        if len(bounds.uppers):
            labels = load(bounds.labels, row, 16)
            store(scratch.former, slot, labels)
            known, lowest_lower = greater(labels, 0), upper
            upper = where(labels < 0, upper, (load(bounds.uppers, row, 16) + look_up(packed.drifts, known)) * GROW)
            store(bounds.uppers, row, upper)
            for group in range(len(bounds.lowers)):
                at = group * len(bounds.uppers) + row
                lower = greater((load(bounds.lowers, at, 16) - packed.group_drifts[group]) * SHRINK, 0)
                store(bounds.lowers, at, lower)
                lowest_lower = lesser(lower, lowest_lower)
            own, due = where(labels < 0, own, gather(packed.groups, known)), due & ~(lowest_lower > upper)
        store(scratch.reaches, slot, upper)
        store(scratch.own_groups, slot, where(due, own, _NOT_DUE))
        count += count_bits(bits(due))
        uncoded = append(scores.listed, uncoded, slots, due & (own == NO_LABEL) if len(bounds.codes.steps) else due)
    return count, uncoded


@inlined
def _list_slots(
    packed: ByteCenters, bounds: Bounds, scratch: Scratch, block: int, size: int, group: int, turn: int
) -> int:
    count, scores = 0, scratch.scores
    for slot in range(0, size, 16):
        own = load(scratch.own_groups, slot, 16)
        wanted = own == group if turn == _OWN else (own != group) & (own != _NOT_DUE)
        if len(bounds.uppers) and turn == _OTHERS:
            lower = load(bounds.lowers, group * len(bounds.uppers) + block + slot, 16)
            wanted &= ~(lower > load(scratch.reaches, slot, 16))
        if turn == _AGAIN:
            at, low = group * len(scratch.places) + slot, group * packed.group_size
            keys = load(scores.firsts, at, 16)
            is_likely = low + (keys & packed.place_bits) == load(scratch.places, slot, 16)
            rivals = floors_of(packed, where(is_likely, load(scores.seconds, at, 16), keys))
            wanted &= rivals <= load(scratch.reaches, slot, 16)
        count = append(scratch.scores.listed, count, counting(slot, 16), wanted)
    return count


@inlined
def _take_stock(
    frame: Frame, packed: ByteCenters, bounds: Bounds, scratch: Scratch, block: int, size: int, final: bool
) -> int:
    """Tighten the upper bounds by the scores so far. In the end, record all, and list the slots in doubt."""
    doubtful, scores = 0, scratch.scores
    for slot in range(0, size if final or len(bounds.lowers) > 1 else 0, 16):
        row, due = block + slot, load(scratch.own_groups, slot, 16) != _NOT_DUE
        if not bits(due):
            continue
        groups, places, ceilings, rivals = top_rows(frame, packed, scores, slot)
        if not final:
            store(scratch.reaches, slot, lesser(sqrt(ceilings) * GROW, load(scratch.reaches, slot, 16)))
            continue
        store(scratch.places, slot, places)
        store(scratch.reaches, slot, ceilings)
        doubtful = append(scores.listed, doubtful, counting(slot, 16), due & ~(rivals > ceilings))
        store(bounds.labels, row, where(due, gather(packed.order, places), load(bounds.labels, row, 16)))
        if len(bounds.uppers):
            store(bounds.uppers, row, where(due, sqrt(ceilings) * GROW, load(bounds.uppers, row, 16)))
            for group in range(len(bounds.lowers)):
                here, there = group * len(scratch.places) + slot, group * len(bounds.uppers) + row
                firsts = load(scores.firsts, here, 16)
                lower = sqrt(floors_of(packed, where(groups == group, load(scores.seconds, here, 16), firsts))) * SHRINK
                store(bounds.lowers, there, where(firsts == UNSCORED, load(bounds.lowers, there, 16), lower))
    return doubtful


@inlined
def _check_group(
    source: Source, packed: ByteCenters, bounds: Bounds, scratch: Scratch, block: int, slot: int, group: int
) -> int:
    """Set a slot's likely center against those of one group whose scores are within reach. Returns their number."""
    low, high = group * packed.group_size, min((group + 1) * packed.group_size, len(packed.order))
    places, likely, table = scratch.shortlist.places, scratch.places[slot], scratch.scores.table[slot]
    count, places[0] = 1, likely
    for place in range(low, high, 16):
        close = ~(load(table, place - low, 16) > scratch.reaches[slot]) & (counting(place, 16) < high)
        count = append(places, count, counting(place, 16), close & (counting(place, 16) != likely))
    winner = settle(source, block + slot, packed.exact, scratch.shortlist, scratch.floors, count)
    bounds.labels[block + slot] = NO_LABEL if winner == NO_LABEL else packed.order[winner]
    scratch.places[slot] = max(winner, 0)
    return count


@inlined
def _check(
    source: Source,
    frame: Frame,
    packed: ByteCenters,
    bounds: Bounds,
    scratch: Scratch,
    block: int,
    slot: int,
    later: int,
) -> int:
    """Settle a slot in float64, among the centers whose scores are within reach. Returns their number."""
    k, floors, likely, reach = (
        len(packed.order),
        scratch.scores.table[slot],
        scratch.places[slot],
        scratch.reaches[slot],
    )
    places, trusted = scratch.shortlist.places, reach < math.inf
    limit = np.float32(reach).view(np.int32) | packed.place_bits if trusted else UNSCORED
    count, places[0] = 1, likely
    if not trusted:
        floors[:k], reach = 0, FAR
    for group in range(len(packed.group_drifts)):
        if scratch.scores.firsts[group, slot] <= limit:
            high = min((group + 1) * packed.group_size, k)
            for first in range(group * packed.group_size, high, 64):
                close = bits((load(floors, first, 64) <= reach) & (counting(0, 64) < high - first))
                while close:
                    place, close = first + first_bit(close), close & (close - 1)
                    store_one(places, count, place)
                    count += place != likely
    winner, ceiling = decide(source, block + slot, later, packed.exact, frame.scale, scratch.shortlist, floors, count)

    bounds.labels[block + slot] = NO_LABEL if winner == NO_LABEL else packed.order[winner]
    if winner != NO_LABEL and len(bounds.uppers):
        bounds.uppers[block + slot], floors[winner] = math.sqrt(ceiling) * GROW, FAR
        for group in range(len(packed.group_drifts)):
            if scratch.scores.firsts[group, slot] <= limit:
                least = spread(np.float32(FAR), 16)
                for place in range(group * packed.group_size, min((group + 1) * packed.group_size, k), 16):
                    least = lesser(load(floors, place, 16), least)
                bounds.lowers[group, block + slot] = math.sqrt(max(lowest(least), 0.0)) * SHRINK
    return count
