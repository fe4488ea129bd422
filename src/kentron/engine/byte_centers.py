"""The centers as the int8 screen wants them: in groups of neighbors, as codes, with how far each group has moved."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import kernel
from kentron.engine.cpu import PANEL
from kentron.engine.drift import drift_between
from kentron.engine.frame import FAR, Frame
from kentron.engine.quantizing import CENTER_BIAS, CENTER_LEVELS, FACTS, LOSS, NORM, STEP, quantize
from kentron.engine.source import Source, padded, source_of
from kentron.engine.threads import over_ranges
from kentron.engine.tiles import aligned

# Added to the four bytes of a word, modulo 128 or 256, with no carry from one to the next.
_BIAS_BITS = CENTER_BIAS * 0x01010101
_CODE_BITS = (2 * CENTER_LEVELS + 1) * 0x01010101


class ByteCenters(NamedTuple):
    """Arrays without a comment are by place: the centers' order in which a group is a run of `group_size`."""

    exact: Floats  # By center, in octets.
    drifts: Singles  # By center.
    groups: Labels  # By center.
    group_drifts: Singles  # By group.
    group_size: int
    order: Labels  # The center at each place.
    words: Labels  # The codes, by panel, word and place.
    steps: Singles
    losses: Singles
    lengths: Singles
    norms: Singles


def byte_centers(centers: Floats, frame: Frame, n_columns: int, most_groups: int) -> ByteCenters:
    """Group the centers and make room for their codes, which `recode` fills in."""
    k = len(centers)
    group_size = padded(-(-k // most_groups), PANEL)
    with np.errstate(over="ignore"):
        framed = np.clip((centers - frame.origin[: centers.shape[1]]) * frame.scale, -(2.0**40), 2.0**40)
    order = _neighbors_together(framed.astype(np.float32), np.arange(k, dtype=np.int32), group_size)
    groups = np.empty(k, np.int32)
    groups[order] = np.arange(k) // group_size
    places = padded(k, PANEL)
    return ByteCenters(
        centers,
        np.zeros(padded(k, 16), np.float32),
        groups,
        np.zeros(-(-k // group_size), np.float32),
        group_size,
        order,
        aligned(places * padded(n_columns, 16) // 4, np.int32),
        *np.zeros((3, places), np.float32),
        np.full(places, np.inf, np.float32),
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
    source, width = source_of(centers[:, :n_columns]), padded(n_columns, 16)

    def task(start: int, stop: int) -> None:
        scratch = np.zeros(width, np.float32), np.empty(width // 4, np.int32), np.empty(FACTS, np.float32)
        _recode(source, before, frame, packed, *scratch, start, stop)

    over_ranges(task, len(centers), 2 * centers.size, threads, packed.group_size)
    return packed


@kernel
def _recode(
    source: Source,
    before: Floats,
    frame: Frame,
    packed: ByteCenters,
    values: Singles,
    words: Labels,
    facts: Singles,
    start: int,
    stop: int,
) -> None:
    for place in range(start, stop):
        center, group = packed.order[place], place // packed.group_size
        quantize(source, center, frame, CENTER_LEVELS, 16 * FAR, values, words, facts, 0)
        first = (place & -PANEL) * len(words) + (place & (PANEL - 1))
        for word in range(len(words)):
            packed.words[first + word * PANEL] = (words[word] ^ _BIAS_BITS) & _CODE_BITS
        # A center too far for float32 gets a score that bounds its distance from every trusted row.
        trusted = facts[NORM] < 16 * FAR
        packed.steps[place] = facts[STEP] if trusted else 0
        packed.losses[place] = facts[LOSS] if trusted else 0
        packed.lengths[place] = math.sqrt(facts[NORM]) * (1 + frame.rounding) + 2.0**-55 if trusted else 0
        packed.norms[place] = facts[NORM] * (1 - frame.rounding) if trusted else 4 * FAR
        packed.drifts[center] = drift_between(before, packed.exact, center, frame.scale)
        so_far = packed.group_drifts[group] if place % packed.group_size else 0
        packed.group_drifts[group] = max(packed.drifts[center], so_far)
