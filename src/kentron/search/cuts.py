"""The cheapest way to cut sorted values into runs, where each run costs its sum of squares plus a fixed penalty.

A knot is a place where a cut may go. It holds the sums of weight, weight x value and weight x value^2 before it, each
as a pair of float64 values, because a run's cost is a small difference of these large sums.
"""

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.sums import add_to_pair
from kentron.engine.vectors.lanes import element, scalar_fma

KNOT = 6
STRIDE = 32
"""Values between the knots that are kept for good."""

Knot = tuple[float, float, float, float, float, float]


@inlined
def _past(knot: Knot, value: float, weight: float) -> Knot:
    """The knot after one more value."""
    first = weight * value
    first_low, second = scalar_fma(weight, value, -first), first * value
    second_low = scalar_fma(first, value, -second) + first_low * value
    return (
        add_to_pair(knot[0], knot[1], weight)
        + add_to_pair(knot[2], knot[3] + first_low, first)
        + add_to_pair(knot[4], knot[5] + second_low, second)
    )


@inlined
def _read(knots: Floats, index: int) -> Knot:
    at = index * KNOT
    return (
        element(knots, at),
        element(knots, at + 1),
        element(knots, at + 2),
        element(knots, at + 3),
        element(knots, at + 4),
        element(knots, at + 5),
    )


@kernel
def fill_knots(values: Floats, weights: Floats, kept: Floats, cuts: Counts, extras: Floats, knots: Floats) -> None:
    """Write the knots before the values at `cuts`, which rise, each moved on by `extras` of that value's weight.

    `kept` holds every STRIDE-th knot, or nothing.
    """
    knot, reached = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0
    for index in range(len(cuts)):
        cut = cuts[index]
        if len(kept) and cut - reached > STRIDE:
            knot, reached = _read(kept, cut // STRIDE), cut // STRIDE * STRIDE
        for position in range(reached, cut):
            knot = _past(knot, element(values, position), element(weights, position))
        reached = cut
        written = _past(knot, values[cut], extras[index]) if extras[index] else knot
        for part in range(KNOT):
            knots[index, part] = written[part]


@helper
def _run_cost(knots: Floats, start: int, stop: int) -> float:
    a, b = _read(knots, start), _read(knots, stop)
    mass, mass_low = add_to_pair(b[0], b[1] - a[1], -a[0])
    first, first_low = add_to_pair(b[2], b[3] - a[3], -a[2])
    second, second_low = add_to_pair(b[4], b[5] - a[5], -a[4])
    if not mass + mass_low > 0:
        return second + second_low
    # The sum of squares about the rounded mean, which is off only by the square of that rounding.
    mean = (first + first_low) / (mass + mass_low)
    about_zero = scalar_fma(-mean, first, second) + (second_low - mean * first_low)
    return about_zero - mean * (scalar_fma(-mean, mass, first) + (first_low - mean * mass_low))


@inlined
def _beats(knots: Floats, costs: Floats, later: int, earlier: int, stop: int) -> bool:
    return costs[later] + _run_cost(knots, later, stop) <= costs[earlier] + _run_cost(knots, earlier, stop)


def cheapest_paths(knots: Floats, penalty: float) -> tuple[Floats, Counts, Floats]:
    """For each knot: the least cost up to it, the knot where the last run then starts, and that run's own cost."""
    costs, last_runs = np.zeros((2, len(knots)))
    starts, queue, takeovers = np.zeros((3, len(knots)), np.int64)
    _find_paths(knots, float(penalty), costs, starts, last_runs, queue, takeovers)
    return costs, starts, last_runs


@kernel
def _find_paths(
    knots: Floats, penalty: float, costs: Floats, starts: Counts, last_runs: Floats, queue: Counts, takeovers: Counts
) -> None:
    # Once a later start beats an earlier one it stays ahead (the costs are Monge). So a queue of starts suffices,
    # each with the knot from which it is the best.
    head, tail, count = 0, 0, len(knots)
    for knot in range(1, count):
        while head < tail and takeovers[head + 1] <= knot:
            head += 1
        starts[knot], last_runs[knot] = queue[head], _run_cost(knots, queue[head], knot)
        costs[knot] = costs[queue[head]] + last_runs[knot] + penalty
        if knot == count - 1:
            return
        while tail >= head and _beats(knots, costs, knot, queue[tail], max(takeovers[tail], knot + 1)):
            tail -= 1
        behind, ahead, step = knot, knot + 1, 1
        if tail >= head:
            behind, ahead = max(takeovers[tail], knot + 1), count
        while ahead - behind > 1:  # Gallop, then bisect.
            probe = min(behind + step, (behind + ahead) // 2)
            if _beats(knots, costs, knot, queue[tail], probe):
                ahead = probe
            else:
                behind, step = probe, 2 * step
        if ahead < count:
            tail += 1
            queue[tail], takeovers[tail] = knot, ahead
