"""The centers as the float32 screen wants them, with how much of a row's slack their moves have used up.

Neighborhoods spare a row the drift of far centers, which is what defeats Hamerly's bound when there are many. Each
cluster has a radius R that never shrinks, and a row at distance u from its center keeps its slack below R - 2u.
A center beyond R is then at least that slack farther from the row than its own, however it has moved.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.frame import FAR, Frame, drift_between
from kentron.engine.source import Source, read_lanes
from kentron.engine.vectors.across import highest, total
from kentron.engine.vectors.lanes import element, fma, greater, load, spread, where
from kentron.engine.vectors.layout import LANES, padded

BAND = 16  # Centers that lie side by side, for each column.
# `python -m benchmarks.speed` shows the effect of these.
_ROWS_A_CLUSTER, _FEWEST_ROWS, _FEWEST_ROWS_A_CENTER = 24, 50_000, 30
_RADIUS = 3.0  # Times the root mean square of u, so that few rows are left without slack.


class FloatCenters(NamedTuple):
    exact: Floats  # The centers themselves, padded to whole vectors.
    factors: Singles  # -2 x center, by band, column and center.
    norms: Singles
    longest: Floats  # One number: the largest length of a center.
    drifts: Singles
    radii: Singles  # Empty until `spare_far_drift` takes over the losses.
    losses: Singles  # How much of its slack a row of each cluster has lost since the last pass.
    blanks: bool | None = None  # None for complete rows, as engine/blanks.py needs.
    least_length: float = 0.0  # Infinity leaves every row with blanks to float64.


def float_centers(centers: Floats, n_columns: int, blanks: bool = False) -> FloatCenters:
    """Room for the centers, which `pack` fills in."""
    width = padded(len(centers), BAND)
    factors, norms = np.zeros(width * n_columns, np.float32), np.full(width, np.inf, np.float32)
    drifts, losses = np.zeros((2, width), np.float32)
    return FloatCenters(centers, factors, norms, np.zeros(1), drifts, drifts[:0], losses, blanks or None)


@kernel
def pack(packed: FloatCenters, before: Floats, frame: Frame, n_columns: int) -> None:
    fastest, largest, second, packed.longest[0] = 0, 0.0, 0.0, 0.0
    for center in range(len(packed.exact)):
        norm = 0.0
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            norm += value * value
        # A center too far for float32 gets a score that bounds its distance from every trusted row.
        trusted = norm < 16 * FAR
        packed.norms[center] = norm * (1 - frame.rounding) if trusted else 4 * FAR
        packed.longest[0] = max(packed.longest[0], math.sqrt(norm)) if trusted else math.inf
        for column in range(n_columns):
            value = (packed.exact[center, column] - frame.origin[column]) * frame.scale
            packed.factors[place_of(center, n_columns) + column * BAND] = -2 * value if trusted else 0.0
        drift = drift_between(before, packed.exact, center, frame.scale)
        packed.drifts[center] = drift
        if drift > largest:
            fastest, largest, second = center, drift, largest
        elif drift > second:
            second = drift
    for center in range(len(packed.exact)):
        packed.losses[center] = packed.drifts[center] + (second if center == fastest else largest)


@inlined
def place_of(center: int, n_columns: int) -> int:
    return (center & -BAND) * n_columns + (center & (BAND - 1))


def worth_neighborhoods(source: Source, k: int) -> bool:
    """With few columns, even a few centers are mostly far from each other."""
    enough = 8 if source.n_columns <= 4 else 32
    return k >= enough and source.n_rows >= max(_FEWEST_ROWS_A_CENTER * k, _FEWEST_ROWS) and not source.blanks


@kernel
def widen_radii(source: Source, scale: float, packed: FloatCenters, labels: Labels, tallies: Floats) -> None:
    """Make the radii fit the clusters, by a sample of the rows. `tallies` is two zeros for each cluster."""
    centers, radii = packed.exact, packed.radii
    for row in range(0, source.n_rows, source.n_rows // (_ROWS_A_CLUSTER * len(centers)) | 1):
        label, squares = max(labels[row], 0), spread(0.0, LANES)
        for column in range(0, source.n_columns, LANES):
            gaps = (read_lanes(source, row, column) - load(centers, label * centers.shape[1] + column, LANES)) * scale
            squares = fma(gaps, gaps, squares)
        tallies[label, 0] += total(squares)
        tallies[label, 1] += 1
    for center in range(len(centers)):
        if tallies[center, 1] >= 2:
            radii[center] = max(radii[center], _RADIUS * math.sqrt(tallies[center, 0] / tallies[center, 1]))
        elif radii[center] == 0:
            radii[center] = math.inf


@kernel
def spare_far_drift(frame: Frame, packed: FloatCenters, n_columns: int, low: int, high: int) -> None:
    """Set the losses of slack of clusters low..high, each by the fastest center within its radius."""
    for center in range(low, high):
        place, fastest = place_of(center, n_columns), spread(np.float32(0), BAND)
        # The factors are twice the centers. Their distances are off as those of the screen by differences are.
        reach = 2 * (packed.radii[center] + 2.0**-22 * math.sqrt(packed.norms[center]) + 2.0**-49)
        limit = (
            (reach / (1 - 2 * frame.rounding)) ** 2
            if packed.norms[center] < FAR / 16 and frame.rounding < 0.1
            else math.inf
        )
        for band in range(0, len(packed.exact), BAND):
            squares = spread(np.float32(0), BAND)
            for column in range(n_columns):
                gaps = load(packed.factors, band * n_columns + column * BAND, BAND) - element(
                    packed.factors, place + column * BAND
                )
                squares = fma(gaps, gaps, squares)
            far = (squares > limit) & (load(packed.norms, band, BAND) < FAR)
            fastest = greater(where(far, 0, load(packed.drifts, band, BAND)), fastest)
        packed.losses[center] = min(packed.drifts[center] + highest(fastest), packed.losses[center])
