"""How well neighboring groups are separated: the depth of the valley between their centers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows import Rows
from kentron.rows.compatibility import Trait
from kentron.selection.labelled_rows import LabelledRows, members_of, squared_gaps
from kentron.selection.samples import SAMPLE_ROWS, dense, filled, representative, smoothed, weights_of

# The rows' density is read at the two centers, 0 and 1, and at three places between them.
SPOTS = np.array([0, 1, 0.35, 0.5, 0.65])
# Checked by `benchmarks.choosing_k simulated` and `noise`.
BANDWIDTH = 0.13
APART_DEPTH, TOUCHING_DEPTH, TOUCHING_EVIDENCE = 0.8, 0.2, 1
LEAST_SAMPLED = 100
THIRD_CENTERS = 10
IN_PLANE = 0.5  # The share of a direction's squared length.
OPPOSITE, POWER_STEPS = -0.9, 5  # A cosine, and the steps toward a leading axis.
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
    found = measure_borders(groups, sizes[present] / groups.sizes, by_angle=Trait.COSINE in rows.traits)
    renumbered = (Border(present[each.first], present[each.second], each.depth, each.evidence) for each in found)
    return tuple(sorted(renumbered, key=lambda border: (border.depth, border.evidence)))


def measure_borders(groups: LabelledRows, weights: Floats | None = None, by_angle: bool = False) -> tuple[Border, ...]:
    """The borders of groups that all have rows. A row of a sampled group stands for `weights[group]` rows."""
    if groups.k < 2:
        return ()
    weights = np.ones(groups.k) if weights is None else weights
    gaps = squared_gaps(groups.means)
    firsts, seconds = _neighbors(gaps)
    # For each border, the sums over its rows of their shares of each spot, and of the shares' products.
    density, products = np.zeros((len(firsts), len(SPOTS))), np.zeros((len(firsts), len(SPOTS), len(SPOTS)))
    for group in range(groups.k):
        own = np.flatnonzero((firsts == group) | (seconds == group))
        others = firsts[own] + seconds[own] - group
        places = _places(groups, gaps, group, others)
        places = _on_arcs(groups, group, others, places) if by_angle else places
        spots = np.where(firsts[own, None] == group, SPOTS, 1 - SPOTS)
        shares = np.exp(-0.5 * ((places[:, None] - spots[:, :, None]) / BANDWIDTH) ** 2) * weights[group]
        density[own] += shares.sum(axis=2)
        products[own] += shares @ shares.swapaxes(-1, -2)
    depths, evidence = _valleys(density, products)
    return tuple(map(Border, firsts.tolist(), seconds.tolist(), depths.tolist(), evidence.tolist()))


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


def _on_arcs(groups: LabelledRows, group: int, others: Counts, on_chords: Floats) -> Floats:
    """The places on the arcs between the centers. On a chord, even uniform directions would crowd at the ends.

    That is so only of rows near the plane of the two centers. In many columns there are none, and the chord stays.
    """
    members, center = groups.members[group], groups.means[group]
    rows, neighbors = groups.values[members], groups.means[others]
    # Each row is left out of its own center here too.
    own = center - groups.residuals[members] / max(len(rows) - 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        own /= np.linalg.norm(own, axis=1, keepdims=True)
        neighbors = neighbors / np.linalg.norm(neighbors, axis=1, keepdims=True)
        ahead, cosines = np.einsum("ij,ij->i", rows, own), neighbors @ own.T
        aside = (neighbors @ rows.T - ahead * cosines) / np.sqrt(1 - cosines**2)
        for place in np.flatnonzero(cosines.mean(axis=1) < OPPOSITE):
            aside[place] = rows @ _way_around(rows, center, neighbors[place])
        places = np.arctan2(aside, ahead) / np.arccos(cosines.clip(-1, 1))
    is_flat = (ahead**2 + aside**2).mean(axis=1, keepdims=True) > IN_PLANE
    return np.where(is_flat, np.where(np.isfinite(places + on_chords), places, np.inf), on_chords)


def _way_around(rows: Floats, center: Floats, opposite: Floats) -> Floats:
    """Every arc leads to an opposite center, and chance would pick one. Take that along which the rows spread most."""
    across = rows - np.outer(rows @ center, center / (center @ center))
    way = across[np.einsum("ij,ij->i", across, across).argmax()]
    for _ in range(POWER_STEPS):
        way = across @ way @ across
        way /= np.linalg.norm(way) or 1
    return way if way @ opposite >= 0 else -way


def _valleys(density: Floats, products: Floats) -> tuple[Floats, Floats]:
    """The depth and evidence of each fall from the lower of the two peaks to the lowest spot between them."""
    each, peak, valley = np.arange(len(density)), density[:, :2].argmin(axis=1), 2 + density[:, 2:].argmin(axis=1)
    falls = density[each, peak] - density[each, valley]
    variances = products[each, peak, peak] - 2 * products[each, peak, valley] + products[each, valley, valley]
    depths = np.divide(falls, density[each, peak], out=np.zeros(len(falls)), where=falls > 0)
    # The half row keeps a handful of rows from passing for a certainty.
    return depths, falls / np.sqrt(variances + 0.5)
