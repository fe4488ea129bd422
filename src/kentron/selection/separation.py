"""How well neighboring groups are separated: the depth of the valley between their centers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.selection.partition import Partition, squared_gaps
from kentron.selection.samples import SAMPLE_ROWS, drawn, filled, smoothed

# The rows' density is read at the two centers, 0 and 1, and at three places between them.
SPOTS = np.array([0, 1, 0.35, 0.5, 0.65])
BANDWIDTH = 0.13


@dataclass(frozen=True)
class Border:
    """The border between two neighboring groups, which count from 0."""

    first: int
    second: int
    depth: float
    """How far the rows thin out between the centers: 0 not at all, 1 to an empty gap."""
    evidence: float
    """The same fall in standard errors. It grows with the number of rows, and is negative on a ridge."""

    @property
    def kind(self) -> Literal["apart", "touching", "overlapping"]:
        if self.depth >= 0.8:
            return "apart"
        return "touching" if self.depth >= 0.2 and self.evidence >= 1 else "overlapping"


def borders(values: Floats, centers: Floats, labels: Labels) -> tuple[Border, ...]:
    """The borders between neighboring groups, the least separated first. NaN is a blank.

    Each group that has rows is listed with its nearest group at least. Large groups are sampled.
    """
    rng = np.random.default_rng(0)
    whole = Partition(values, labels.astype(np.int64), len(centers))
    most = max(100, 2 * SAMPLE_ROWS // whole.k)
    places = np.concatenate([rows[drawn(len(rows), most, rng)] for rows in whole.members])
    sample = smoothed(filled(np.asarray(values[places], dtype=np.float64), rng), rng)
    present = np.flatnonzero(whole.sizes).tolist()
    groups = Partition(sample, whole.labels[places], whole.k).only(whole.sizes > 0)
    found = measure_borders(groups, whole.sizes[present] / groups.sizes)
    renumbered = (Border(present[each.first], present[each.second], each.depth, each.evidence) for each in found)
    return tuple(sorted(renumbered, key=lambda border: (border.depth, border.evidence)))


def measure_borders(groups: Partition, weights: Floats | None = None) -> tuple[Border, ...]:
    """The borders of groups that all have rows. A row of a sampled group stands for `weights[group]` rows."""
    if groups.k < 2:
        return ()
    weights = np.ones(groups.k) if weights is None else weights
    gaps = squared_gaps(groups.means)
    found = []
    for first, second in _neighbors(gaps):
        near, far = _places(groups, gaps, first, second), 1 - _places(groups, gaps, second, first)
        row_weights = np.repeat(weights[[first, second]], [len(near), len(far)])
        found.append(Border(first, second, *_valley(np.concatenate([near, far]), row_weights)))
    return tuple(found)


def count_parts(k: int, found: Iterable[Border], least_evidence: float) -> int:
    """How many parts are left when groups are joined across every border with less evidence."""
    part_of = np.arange(k)
    for border in found:
        if border.evidence < least_evidence:
            part_of[part_of == part_of[border.first]] = part_of[border.second]
    return len(np.unique(part_of))


def _neighbors(gaps: Floats) -> Iterator[tuple[int, int]]:
    """The pairs with no third center that is nearer to both. They link all the centers."""
    for first in range(len(gaps) - 1):
        detour = np.maximum(gaps[first], gaps[first + 1 :]).min(axis=1)
        for second in np.flatnonzero(detour >= gaps[first, first + 1 :]):
            yield first, first + 1 + int(second)


def _places(groups: Partition, gaps: Floats, own: int, other: int) -> Floats:
    """Where a group's rows lie on the line from its center, 0, to a neighbor's, 1."""
    rows, length = groups.members[own], gaps[own, other]
    if length == 0:
        return np.full(len(rows), 0.5)
    # Each row's product with the line to every center: column `other` is its place times `length`.
    products = groups.residuals[rows] @ (groups.means - groups.means[own]).T
    along = products[:, other]
    # A cell narrows toward its border, so even uniform rows would seem to thin out there. Keep a tube of constant
    # section instead: the rows that, slid along the line to the border, are nearer to no third center.
    slid = products + np.outer(0.5 - along / length, (length + gaps[own] - gaps[other]) / 2)
    slid[:, [own, other]] = -np.inf
    inside = (2 * slid <= gaps[own]).all(axis=1)
    # A row pulls its center toward itself, which in many columns would part any cloud. Leave it out of the center.
    pull = 1 / (len(rows) - 1) if len(rows) > 1 else 0
    away = pull * groups.squared_residuals[rows]
    lengths = np.maximum(length + 2 * pull * along + pull * away, 1e-12 * length)
    return ((1 + pull) * (along + away) / lengths)[inside]


def _valley(places: Floats, weights: Floats) -> tuple[float, float]:
    """The depth and evidence of the fall from the lower of the two peaks to the lowest spot between them."""
    shares = np.exp(-0.5 * ((places[:, None] - SPOTS) / BANDWIDTH) ** 2) * weights[:, None]
    density = shares.sum(axis=0)
    peak, valley = density[:2].argmin(), 2 + density[2:].argmin()
    fall, falls = density[peak] - density[valley], shares[:, peak] - shares[:, valley]
    # The half row keeps a handful of rows from passing for a certainty.
    return float(max(fall, 0) / (density[peak] or 1)), float(fall / np.sqrt(falls @ falls + 0.5))
