"""The centers' principal axes, and the short *points* that stand for rows and centers along them.

A point holds a vector's first coordinates and the length of the rest. Two points are never farther apart than their
vectors, however poor the axes are. docs/exactness.md proves that, and bounds the rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.frame import Frame, store_framed
from kentron.engine.source import Source, rows_ahead
from kentron.engine.vectors.across import total, total_of_each
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import element, fma, greater, lesser, load, spread, sqrt, store, store_one
from kentron.engine.vectors.layout import aligned, padded

EDGE = 2.0**45
"""Values beyond this in the frame are moved in to here, and so is NaN. All arithmetic on them stays finite."""
_STRIP = PANEL // 2  # Columns that fill the registers against eight rows.
# `python -m benchmarks.speed` shows the effect of these.
_CENTERS_AN_AXIS, _POWER_STEPS = 8, 3
_LONGEST = 4.0  # Times the usual length. A farther center counts for no more, or it would drown the others.
_DEPENDENT = 1e-6  # The share of an axis that must be left beside the earlier ones.


class Axes(NamedTuple):
    forward: Singles  # By column and coordinate.
    backward: Singles  # By coordinate and column.
    n_coordinates: int
    has_rest: int  # 1 where the axes are fewer than the columns. Coordinate 0 is then the length of the rest.
    rounding: float  # A point is off by at most this times its vector's length.


class Projected(NamedTuple):
    values: Singles  # By vector and column, in the frame.
    points: Singles  # By vector and coordinate.
    lengths: Singles


class Projector(NamedTuple):
    """Room for 16 vectors."""

    rebuilt: Singles  # What the axes hold of each.
    lanes: Singles


def new_projected(count: int, axes: Axes) -> Projected:
    shapes = [(padded(count, 16), *width) for width in (axes.backward.shape[1:], axes.forward.shape[1:], ())]
    return Projected(*(aligned(shape, np.float32) for shape in shapes))


def new_projector(axes: Axes) -> Projector:
    return Projector(aligned((16, axes.backward.shape[1]), np.float32), aligned(256, np.float32))


def projecting_work(n_columns: int, n_coordinates: int) -> float:
    """The vector instructions that projecting one vector takes."""
    return n_columns * padded(n_coordinates, 16) / 16 * (1 + (n_coordinates < n_columns)) + n_columns


def finding_work(n_columns: int, n_coordinates: int) -> float:
    return (
        _CENTERS_AN_AXIS * n_coordinates * (_POWER_STEPS * projecting_work(n_columns, n_coordinates) + 50 * n_columns)
    )


def principal_axes(centers: Floats, frame: Frame, n_columns: int, n_coordinates: int) -> Axes:
    """A few steps of subspace iteration on some of the centers. BLAS would leave its threads spinning beside ours."""
    has_rest, width = int(n_coordinates < n_columns), padded(n_coordinates, 16)
    sample = _centered_sample(centers, frame, n_columns, _CENTERS_AN_AXIS * width)
    backward, along = aligned((width, sample.shape[1]), np.float32), aligned((len(sample), width), np.float32)
    backward[has_rest:n_coordinates] = sample[::_CENTERS_AN_AXIS][has_rest:n_coordinates]
    _orthonormalize(backward)
    for _ in range(_POWER_STEPS):
        _multiply_all(sample, backward.T.copy(), along)
        _multiply_all(along.T.copy(), sample, backward)
        _orthonormalize(backward)
    # By Gershgorin's theorem, the axes then lengthen no vector. The spare factor covers their rounding to float32.
    precise = backward.astype(np.float64)
    stretch = math.sqrt(max(np.abs(np.einsum("ic,jc->ij", precise, precise)).sum(axis=1).max(), 1.0))
    backward[:] = precise / (stretch * (1 + math.sqrt(width) * 2.0**-23))
    forward = aligned(backward.shape[::-1], np.float32)
    forward[:] = backward.T
    rounding = 1.1 * (math.sqrt(n_coordinates) * (2 * n_columns + n_coordinates) + n_columns + 8) * 2.0**-24
    return Axes(forward, backward, n_coordinates, has_rest, rounding)


def _centered_sample(centers: Floats, frame: Frame, n_columns: int, count: int) -> Singles:
    chosen = centers[np.arange(count) * len(centers) // count, :n_columns]
    with np.errstate(over="ignore"):
        framed = np.clip((chosen - frame.origin[:n_columns]) * frame.scale, -EDGE, EDGE)
    lengths = np.sqrt(np.einsum("ic,ic->i", framed, framed))
    longest = _LONGEST * np.sort(lengths)[3 * count // 4] or 1.0
    sample = aligned((count, padded(n_columns, 16)), np.float32)
    sample[:, :n_columns] = framed / np.maximum(lengths, longest)[:, np.newaxis]
    sample -= sample.mean(axis=0)
    return sample


@kernel
def _orthonormalize(vectors: Singles) -> None:
    """Gram-Schmidt, twice over. A vector that adds nothing to the earlier ones becomes zero."""
    width = vectors.shape[1]
    for this in range(0, vectors.size, width):
        before = _dot(vectors, this, this)
        for _ in range(2):
            for earlier in range(0, this, width):
                _add_multiple(vectors, this, 1.0, earlier, -_dot(vectors, this, earlier))
        after = _dot(vectors, this, this)
        _add_multiple(vectors, this, 1 / math.sqrt(after) if after > before * _DEPENDENT**2 else 0.0, this, 0.0)


@helper
def _dot(vectors: Singles, this: int, that: int) -> float:
    sums = spread(np.float32(0), 16)
    for column in range(0, vectors.shape[1], 16):
        sums = fma(load(vectors, this + column, 16), load(vectors, that + column, 16), sums)
    return float(total(sums))


@helper
def _add_multiple(vectors: Singles, this: int, own_factor: float, that: int, factor: float) -> None:
    for column in range(0, vectors.shape[1], 16):
        own = load(vectors, this + column, 16) * own_factor
        store(vectors, this + column, fma(load(vectors, that + column, 16), factor, own))


@kernel
def _multiply_all(left: Singles, right: Singles, product: Singles) -> None:
    for row in range(0, len(left), 16):
        _multiply(left, row, right, len(right), product, row)


@helper
def _multiply(left: Singles, first: int, right: Singles, terms: int, product: Singles, first_out: int) -> None:
    """Sixteen rows of a matrix product, over the first `terms` rows of `right`."""
    step, width = left.shape[1], right.shape[1]
    for row in range(0, 16, 8):
        for strip in range(0, width, _STRIP):
            a = b = c = d = e = f = g = h = spread(np.float32(0), _STRIP)
            for term in range(terms):
                factors, at = load(right, term * width + strip, _STRIP), (first + row) * step + term
                a, b = fma(factors, element(left, at), a), fma(factors, element(left, at + step), b)
                c, d = fma(factors, element(left, at + 2 * step), c), fma(factors, element(left, at + 3 * step), d)
                e, f = fma(factors, element(left, at + 4 * step), e), fma(factors, element(left, at + 5 * step), f)
                g, h = fma(factors, element(left, at + 6 * step), g), fma(factors, element(left, at + 7 * step), h)
            at = (first_out + row) * width + strip
            for sums in (a, b, c, d, e, f, g, h):
                store(product, at, sums)
                at += width


@helper
def project(
    source: Source, frame: Frame, axes: Axes, projector: Projector, rows: Labels, projected: Projected, at: int
) -> None:
    """Write the listed rows' values, points and lengths from `at` on, which is a multiple of 16."""
    values, lanes, width, ahead = projected.values, projector.lanes, projected.values.shape[1], rows_ahead(source)
    for first in range(0, len(rows), 16):
        for index in range(first, min(first + 16, len(rows))):
            later = element(rows, min(index + ahead, len(rows) - 1))
            store_framed(source, frame, element(rows, index), later, values, (at + index) * width)
        _move_in(projected, at + first, lanes)
        _multiply(values, at + first, axes.forward, source.n_columns, projected.points, at + first)
        if axes.has_rest:
            _multiply(projected.points, at + first, axes.backward, axes.n_coordinates, projector.rebuilt, 0)
            _measure_rests(projected, at + first, projector)


@inlined
def _move_in(projected: Projected, first: int, lanes: Singles) -> None:
    """Bring 16 vectors within the edge, and take their lengths."""
    values, width = projected.values, projected.values.shape[1]
    for lane in range(16):
        squares = spread(np.float32(0), 16)
        for place in range((first + lane) * width, (first + lane + 1) * width, 16):
            part = greater(lesser(load(values, place, 16), EDGE), -EDGE)
            store(values, place, part)
            squares = fma(part, part, squares)
        store(lanes, 16 * lane, squares)
    store(projected.lengths, first, sqrt(total_of_each(load(lanes, 0, 256))))


@inlined
def _measure_rests(projected: Projected, first: int, projector: Projector) -> None:
    """By direct differences. Pythagoras would lose half of float32's digits where the rest is short."""
    lanes, width = projector.lanes, projected.values.shape[1]
    for lane in range(16):
        squares = spread(np.float32(0), 16)
        for place in range(lane * width, (lane + 1) * width, 16):
            rest = load(projected.values, first * width + place, 16) - load(projector.rebuilt, place, 16)
            squares = fma(rest, rest, squares)
        store(lanes, 16 * lane, squares)
    store(lanes, 0, sqrt(total_of_each(load(lanes, 0, 256))))
    for lane in range(16):
        store_one(projected.points, (first + lane) * projected.points.shape[1], element(lanes, lane))
