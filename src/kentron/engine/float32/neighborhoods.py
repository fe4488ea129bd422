"""Sparing a row the drift of far centers, which is what defeats Hamerly's bound when there are many.

Each cluster has a radius R that never shrinks, and a row at distance u from its center keeps its slack below R - 2u.
A center beyond R is then at least that slack farther from the row than its own, however it has moved.
"""

import math

import numpy as np

from kentron.arrays import Counts, Floats, Labels, Singles
from kentron.engine.compiling import kernel
from kentron.engine.drift import SHRINK, distance_between
from kentron.engine.source import Source, read_octet
from kentron.engine.vectors.lanes import fma, load, spread, total
from kentron.engine.vectors.layout import OCTET

_ROWS_A_CLUSTER = 24
_RADIUS = 3.0  # Times the root mean square of u, so that few rows are left without slack.


def worth_neighborhoods(source: Source, k: int) -> bool:
    return k >= 32 and source.n_rows >= max(30 * k, 50_000) and not source.blanks


def spare_far_drift(
    source: Source, scale: float, centers: Floats, labels: Labels, drifts: Singles, radii: Singles, losses: Singles
) -> None:
    """Widen the radii to fit the clusters, and set each cluster's loss of slack by the centers within its radius."""
    fastest_first = np.argsort(-drifts[: len(centers)])
    _spare_far_drift(source, scale, centers, labels, drifts, fastest_first, np.zeros((len(centers), 2)), radii, losses)


@kernel
def _spare_far_drift(
    source: Source,
    scale: float,
    centers: Floats,
    labels: Labels,
    drifts: Singles,
    fastest_first: Counts,
    tallies: Floats,
    radii: Singles,
    losses: Singles,
) -> None:
    for row in range(0, source.n_rows, source.n_rows // (_ROWS_A_CLUSTER * len(centers)) | 1):
        label, squares = max(labels[row], 0), spread(0.0, OCTET)
        for column in range(0, source.n_columns, OCTET):
            gaps = (read_octet(source, row, column) - load(centers, label * centers.shape[1] + column, OCTET)) * scale
            squares = fma(gaps, gaps, squares)
        tallies[label, 0] += total(squares)
        tallies[label, 1] += 1
    for center in range(len(centers)):
        if tallies[center, 1] >= 2:
            radii[center] = max(radii[center], _RADIUS * math.sqrt(tallies[center, 0] / tallies[center, 1]))
        elif radii[center] == 0:
            radii[center] = math.inf
        fastest = drifts[center]
        for other in fastest_first:
            if drifts[other] <= fastest:
                break
            if not radii[center] <= distance_between(centers, center, centers, other, scale) * SHRINK < math.inf:
                fastest = drifts[other]
        losses[center] = drifts[center] + fastest
