"""How well neighboring groups are separated: the depth of the valley between their centers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows import Rows
from kentron.selection.arcs import places_on_arc
from kentron.selection.labelled_rows import LabelledRows, members_of, squared_gaps
from kentron.selection.samples import SAMPLE_ROWS, dense, filled, representative, smoothed, weights_of

# The rows' density is read at the two centers, 0 and 1, and at three places between them.
SPOTS = np.array([0, 1, 0.35, 0.5, 0.65])
# Checked by `benchmarks.choosing_k simulated` and `noise`.
BANDWIDTH = 0.13
APART_DEPTH, TOUCHING_DEPTH, TOUCHING_EVIDENCE = 0.8, 0.2, 1
LEAST_SAMPLED = 100
THIRD_CENTERS = 10
BENT_MISFIT = 0.36  # Checked by `benchmarks.choosing_k curved` and `benchmarks.real_tables`.
Parts = tuple[tuple[int, ...], ...]
"""Sets of groups with no gap between them."""


@dataclass(frozen=True)
class Border:
    """The border between two neighboring groups, which count from 0."""

    first: int
    second: int
    depth: float
    """How far the rows thin out between the centers: 0 not at all, 1 to an empty gap."""
    evidence: float
    """The same fall in standard errors. It grows with the number of rows, and is negative on a ridge."""
    is_bent: bool = False
    """Whether the valley was also measured along an arc that the rows follow."""

    @property
    def is_shallow(self) -> bool:
        """Whether there is a valley, but one that a bend could make."""
        return self.evidence >= TOUCHING_EVIDENCE and self.depth < APART_DEPTH

    @property
    def kind(self) -> Literal["apart", "touching", "overlapping"]:
        if self.depth >= APART_DEPTH:
            return "apart"
        return "touching" if self.depth >= TOUCHING_DEPTH and self.evidence >= TOUCHING_EVIDENCE else "overlapping"


def borders(rows: Rows, centers: Floats, labels: Labels) -> tuple[Border, ...]:
    """The borders between neighboring groups, the least separated first.

    Each group that has rows is listed with its nearest group at least. Large groups are sampled.
    """
    rng = np.random.default_rng(0)
    members, weights = members_of(labels, len(centers)), weights_of(rows)
    most = max(LEAST_SAMPLED, 2 * SAMPLE_ROWS // len(centers))
    places = np.concatenate([representative(own, weights, most, rng) for own in members])
    sample = smoothed(filled(dense(rows).take(places).values, rng), rng)
    sizes = np.bincount(labels, None if weights is None else weights / weights.mean(), len(centers))
    present = np.flatnonzero(sizes).tolist()
    groups = LabelledRows(sample, labels[places].astype(np.int64), len(centers)).only(sizes > 0)
    found = measure_borders(groups, sizes[present] / groups.sizes)
    renumbered = (replace(each, first=present[each.first], second=present[each.second]) for each in found)
    return tuple(sorted(renumbered, key=lambda border: (border.depth, border.evidence)))


def measure_borders(groups: LabelledRows, weights: Floats | None = None, bends: bool = True) -> tuple[Border, ...]:
    """The borders of groups that all have rows. A row of a sampled group stands for `weights[group]` rows.

    Without `bends`, each is measured on the straight line alone, as suits a space that was stretched to fit the groups.
    """
    if groups.k < 2:
        return ()
    weights = np.ones(groups.k) if weights is None else weights
    gaps = squared_gaps(groups.means)
    firsts, seconds = _neighbors(gaps)
    # For each border, the sums over its rows of their shares of each spot, and of the shares' products.
    density, products = np.zeros((len(firsts), len(SPOTS))), np.zeros((len(firsts), len(SPOTS), len(SPOTS)))
    on_lines: list[list[Floats]] = [[] for _ in firsts]
    for group in range(groups.k):
        own = np.flatnonzero((firsts == group) | (seconds == group))
        others = firsts[own] + seconds[own] - group
        places = _places(groups, gaps, group, others)
        for border, on_line in zip(own, places, strict=True):
            on_lines[border].append(on_line)
        shares = _shares(places, np.where(firsts[own, None] == group, SPOTS, 1 - SPOTS)) * weights[group]
        density[own] += shares.sum(axis=2)
        products[own] += shares @ shares.swapaxes(-1, -2)
    depths, evidence = _valleys(density, products)
    found = map(Border, firsts.tolist(), seconds.tolist(), depths.tolist(), evidence.tolist())
    return tuple(
        _along_bend(border, groups, on_line, weights) if bends and border.is_shallow else border
        for border, on_line in zip(found, on_lines, strict=True)
    )


def count_parts(k: int, found: Iterable[Border], least_evidence: float) -> int:
    """How many parts are left when groups are joined across every border with less evidence."""
    return len(joined(k, (border for border in found if border.evidence < least_evidence)))


def joined(k: int, across: Iterable[Border]) -> Parts:
    """The groups that these borders link."""
    part_of = np.arange(k)
    for border in across:
        part_of[part_of == part_of[border.first]] = part_of[border.second]
    return tuple(tuple(np.flatnonzero(part_of == part).tolist()) for part in dict.fromkeys(part_of.tolist()))


def _neighbors(gaps: Floats) -> tuple[Counts, ...]:
    """The pairs with no third center that is nearer to both. They link all the centers."""
    detours = np.array([np.maximum(row, gaps).min(axis=1) for row in gaps])
    return np.nonzero(np.triu(detours >= gaps, 1))


def _places(groups: LabelledRows, gaps: Floats, group: int, others: Counts) -> Floats:
    """For each neighbor, where the group's rows lie on the line from its center, 0, to the neighbor's, 1.

    A row that does not count for that border lies at infinity.
    """
    rows, lines = groups.members[group], groups.means - groups.means[group]
    residuals, lengths = groups.residuals[rows].T, gaps[group, others, None]
    along = lines[others] @ residuals
    # A row pulls its center toward itself, which in many columns would part any cloud. Leave it out of the center.
    pull = 1 / (len(rows) - 1) if len(rows) > 1 else 0
    away = pull * groups.squared_residuals[rows]
    thirds = gaps[group].argsort()[1 : THIRD_CENTERS + 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        places = (1 + pull) * (along + away) / (lengths + 2 * pull * along + pull * away)
        # A cell narrows toward its border, so even uniform rows would seem to thin out there. Keep a tube of constant
        # section instead: the rows that, slid along the line to the border, are nearer to no third center.
        slid = (
            lines[thirds] @ residuals + (lines[others] @ lines[thirds].T)[:, :, None] * (0.5 - along / lengths)[:, None]
        )
    limits = np.where(thirds == others[:, None], np.inf, gaps[group, thirds] / 2)
    return np.where((slid <= limits[:, :, None]).all(axis=1) & np.isfinite(places), places, np.inf)


def _along_bend(border: Border, groups: LabelledRows, on_line: Sequence[Floats], weights: Floats) -> Border:
    """On a straight line, the rows of a ring crowd where it bends away. So its valley must show along the arc too."""
    pair = [border.first, border.second]
    rows, places = np.concatenate([groups.members[group] for group in pair]), np.concatenate(on_line)
    # The deeper a valley, the more closely the rows must follow an arc for it to be in doubt.
    on_arc = places_on_arc(groups.values[rows], groups.means[pair], BENT_MISFIT * (1 - border.depth))
    if on_arc is None:
        return border
    shares = _shares(np.where(np.isfinite(places), on_arc, np.inf), SPOTS) * weights[groups.labels[rows]]
    (depth,), (evidence,) = _valleys(shares.sum(axis=1)[None], (shares @ shares.T)[None])
    # A bend can explain a valley away, but is too rough a guide to prove a ridge.
    depth, evidence = np.clip([depth, evidence], 0, [border.depth, border.evidence]).tolist()
    return replace(border, depth=depth, evidence=evidence, is_bent=True)


def _shares(places: Floats, spots: Floats) -> Floats:
    """How much each row counts toward the density at each spot."""
    return np.exp(-0.5 * ((places[..., None, :] - spots[..., None]) / BANDWIDTH) ** 2)


def _valleys(density: Floats, products: Floats) -> tuple[Floats, Floats]:
    """The depth and evidence of each fall from the lower of the two peaks to the lowest spot between them."""
    each, peak, valley = np.arange(len(density)), density[:, :2].argmin(axis=1), 2 + density[:, 2:].argmin(axis=1)
    falls = density[each, peak] - density[each, valley]
    variances = products[each, peak, peak] - 2 * products[each, peak, valley] + products[each, valley, valley]
    depths = np.divide(falls, density[each, peak], out=np.zeros(len(falls)), where=falls > 0)
    # The half row keeps a handful of rows from passing for a certainty.
    return depths, falls / np.sqrt(variances + 0.5)
