"""The centers as the int8 screen wants them: in groups of neighbors, as codes, with how far each group has moved."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.frame import FAR, Frame, drift_between
from kentron.engine.int8.quantizing import (
    ROW_BIAS_WORD,
    Codes,
    Quantizer,
    add_byte_products,
    new_codes,
    new_quantizer,
    quantize,
)
from kentron.engine.source import Source, source_of
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import element, load, spread, store, store_one
from kentron.engine.vectors.layout import aligned, padded

FOLD = 4
"""The few centers after the last whole panel may take this many lanes each, for as many words of a row at a time."""
_LARGEST_GROUP = 4096  # Its places take 12 of a key's bits.


class ByteCenters(NamedTuple):
    """Arrays without a comment are by place: the centers' order in which a group is a run of `group_size`."""

    exact: Floats  # By center, padded to whole vectors.
    drifts: Singles  # By center.
    groups: Labels  # By center.
    group_drifts: Singles  # By group.
    group_size: int
    place_bits: int  # A mask of the bits that a place within a group takes.
    folded_from: int  # The first place of the folded panels.
    order: Labels  # The center at each place.
    words: Labels  # The codes, by panel, turn and lane.
    biases: Labels  # By panel and lane: what cancels the shift in the rows' codes.
    steps: Singles
    losses: Singles
    lengths: Singles
    norms: Singles


def scoring_work(k: int, n_columns: int) -> float:
    """The vector instructions that scoring one row against all centers takes."""
    return k // PANEL * _panel_work(n_columns) + min(_folded_work(k, n_columns), _panel_work(n_columns))


def _panel_work(n_columns: int) -> float:
    return PANEL * (padded(n_columns, 16) / 4 + 9) / 16


def _folded_work(k: int, n_columns: int) -> float:
    return -(-(k % PANEL) * FOLD // PANEL) * PANEL * (padded(n_columns, 16) / 4 / FOLD + 9) / 16


def byte_centers(centers: Floats, frame: Frame, n_columns: int, group_size: int, by_neighbors: bool) -> ByteCenters:
    """Group the centers and make room for their codes, which `recode` fills in."""
    k, group_size = len(centers), min(padded(group_size, PANEL), _LARGEST_GROUP)
    order = np.arange(k, dtype=np.int32)
    if by_neighbors and k > group_size:
        with np.errstate(over="ignore"):
            framed = np.clip((centers - frame.origin[: centers.shape[1]]) * frame.scale, -(2.0**40), 2.0**40)
        order = _neighbors_together(framed.astype(np.float32), order, group_size)
    groups = np.empty(k, np.int32)
    groups[order] = np.arange(k) // group_size
    places = padded(k, PANEL)
    steps, losses, lengths, norms = aligned((4, places), np.float32)
    norms.fill(np.inf)
    return ByteCenters(
        centers,
        np.zeros(padded(k, 16), np.float32),
        groups,
        np.zeros(-(-k // group_size), np.float32),
        group_size,
        2 ** (group_size - 1).bit_length() - 1,
        k - k % PANEL if _folded_work(k, n_columns) < _panel_work(n_columns) else places,
        order,
        aligned(places * padded(n_columns, 16) // 4, np.int32),
        aligned(places + FOLD * PANEL, np.int32),
        steps,
        losses,
        lengths,
        norms,
    )


def _neighbors_together(points: Singles, members: Labels, group_size: int) -> Labels:
    """Order the members by halving them, again and again, across their direction of most spread."""
    if len(members) <= group_size:
        return members
    own = points[members]
    own -= own.mean(axis=0)
    along = own[:, 0] + 1
    for _ in range(3):  # einsum, because BLAS would leave its threads spinning beside ours.
        direction = np.einsum("i,ij->j", along / (np.abs(along).max() or 1), own)
        along = np.einsum("ij,j->i", own, direction / (np.abs(direction).max() or 1))
    members = members[np.argsort(along, kind="stable")]
    half = -(-len(members) // group_size) // 2 * group_size
    return np.concatenate([_neighbors_together(points, side, group_size) for side in (members[:half], members[half:])])


def recode(packed: ByteCenters, centers: Floats, frame: Frame, n_columns: int, threads: int) -> ByteCenters:
    before, packed = packed.exact, packed._replace(exact=centers)
    source, in_turn = source_of(centers[:, :n_columns]), np.arange(PANEL, dtype=np.int32)

    def task(start: int, stop: int) -> None:
        quantizer, codes = new_quantizer(n_columns, for_rows=False), new_codes(PANEL, n_columns)
        _recode(source, before, frame, packed, quantizer, codes, in_turn, start, stop)

    over_ranges(task, len(centers), 2 * centers.size, threads, packed.group_size)
    return packed


@kernel
def _recode(
    source: Source,
    before: Floats,
    frame: Frame,
    packed: ByteCenters,
    quantizer: Quantizer,
    codes: Codes,
    in_turn: Labels,
    start: int,
    stop: int,
) -> None:
    width = codes.words.shape[1]
    for first in range(start, stop, PANEL):
        count = min(PANEL, stop - first)
        quantize(source, frame, quantizer, packed.order[first:], count, 0, codes, in_turn, 0)
        for lane in range(count):
            place, norm = first + lane, codes.norms[lane]
            center, group = packed.order[place], place // packed.group_size
            for word in range(0, width, FOLD):
                if first < packed.folded_from:
                    for step in range(word, word + FOLD):
                        store_one(
                            packed.words, first * width + step * PANEL + lane, element(codes.words, lane * width + step)
                        )
                else:
                    at = (place & -(PANEL // FOLD)) * width + word * (PANEL // FOLD) + lane * FOLD % PANEL
                    store(packed.words, at, load(codes.words, lane * width + word, FOLD))
            # A center too far for float32 gets a score that bounds its distance from every trusted row.
            trusted = norm < 16 * FAR
            packed.steps[place] = codes.steps[lane] if trusted else 0
            packed.losses[place] = codes.losses[lane] if trusted else 0
            packed.lengths[place] = math.sqrt(norm) * (1 + frame.rounding) + 2.0**-55 if trusted else 0
            packed.norms[place] = norm * (1 - frame.rounding) if trusted else 4 * FAR
            packed.drifts[center] = drift_between(before, packed.exact, center, frame.scale)
            so_far = packed.group_drifts[group] if place % packed.group_size else 0
            packed.group_drifts[group] = max(packed.drifts[center], so_far)
        _set_biases(packed, first, width, 1 if first < packed.folded_from else FOLD)


@inlined
def _set_biases(packed: ByteCenters, first: int, width: int, fold: int) -> None:
    length = width * PANEL // fold
    for panel in range(fold):
        biases, start = spread(np.int32(0), PANEL), first * width + panel * length
        for at in range(start, start + length, PANEL):
            biases = add_byte_products(biases, load(packed.words, at, PANEL), spread(np.int32(ROW_BIAS_WORD), 1))
        store(packed.biases, first + panel * PANEL, 0 - biases)
