"""A run of k-means told in the terminal, iteration by iteration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.search import Step
from kentron.text import counted, decimals_for, number, shortened
from kentron.views.layout import wrapped, wrapped_items

MOST_LISTED_MEMBERS = 30


@dataclass(frozen=True, eq=False)
class Walkthrough:
    values: Floats
    names: Sequence[str] | None
    """What to call the rows; without names they go by their values."""
    steps: Sequence[Step]
    ties: Sequence[Mapping[int, Counts]]
    """For each assignment, the nearest centers of each row that has several."""
    best_wcss: float
    """Of the full search, which for one column is the optimum."""

    @property
    def mse(self) -> float:
        return self.steps[-1].wcss / len(self.values)


def walkthrough_record(walk: Walkthrough) -> dict[str, Any]:
    steps = [
        {
            "kind": step.kind,
            "centers": step.centers.tolist(),
            "labels": (step.labels + 1).tolist(),
            "sizes": step.sizes.tolist(),
            "wcss": float(step.wcss),
            "changed": int(step.changed),
        }
        for step in walk.steps
    ]
    return {"steps": steps, "mse": walk.mse, "best_wcss": walk.best_wcss}


def walkthrough_lines(walk: Walkthrough, width: int) -> Iterator[str]:
    decimals = [max(decimals_for(spread, 4), 2) for spread in np.ptp(walk.values, axis=0)]
    start = [_point(center, decimals) for center in walk.steps[0].centers]
    yield from wrapped_items(start, width, "Starting centers: ")
    assignments, moves = walk.steps[::2], [*walk.steps[1::2], None]
    for iteration, (assignment, move) in enumerate(zip(assignments, moves, strict=True), start=1):
        yield ""
        yield f"Iteration {iteration}"
        news = "each point joins its nearest center" if iteration == 1 else _changes(assignment.changed)
        yield f"  Assign: {news} (wcss {_cost(assignment.wcss)})"
        for cluster in range(len(start)):
            yield from wrapped_items(
                _members(walk, assignment, cluster, decimals), width, f"    cluster {cluster + 1}: "
            )
        if ties := walk.ties[iteration - 1]:
            yield from wrapped(_tie_rule(ties, assignment), width, "    ")
        if move is not None:
            yield f"  Move: each center goes to the mean of its points (wcss {_cost(move.wcss)})"
            for cluster, (old, new) in enumerate(zip(assignment.centers, move.centers, strict=True)):
                remark = "" if move.sizes[cluster] else " (empty, so it stays)"
                journey = f"{_point(old, decimals)} -> {_point(new, decimals)}{remark}"
                yield from wrapped(journey, width, f"    center {cluster + 1}: ")
    yield ""
    yield f"Converged in iteration {len(assignments)}."
    yield from wrapped_items([_point(c, decimals) for c in walk.steps[-1].centers], width, "Final centers: ")
    yield f"Within-cluster sum of squares (wcss): {_cost(walk.steps[-1].wcss)}"
    yield f"MSE (wcss / {counted(len(walk.values), 'point')}): {_cost(walk.mse)}"
    yield from wrapped(_verdict(walk), width)


def _changes(changed: int) -> str:
    return f"{counted(changed, 'point')} changed cluster" if changed else "no point changed cluster"


def _tie_rule(ties: Mapping[int, Counts], step: Step) -> str:
    rule = f"Equally near to several centers: {counted(len(ties), 'point')}. A tie goes to the lower number"
    is_kept = all(step.labels[row] == centers[0] for row, centers in ties.items())
    return f"{rule}." if is_kept else f"{rule}, unless rounding in the last digits breaks it, as it does here."


def _members(walk: Walkthrough, step: Step, cluster: int, decimals: Sequence[int]) -> list[str]:
    rows = np.flatnonzero(step.labels == cluster)
    members = [
        shortened(walk.names[row], 40) if walk.names else _point(walk.values[row], decimals)
        for row in rows[:MOST_LISTED_MEMBERS]
    ]
    rest = len(rows) - len(members)
    return [*members, f"and {rest:,} more"] if rest else members or ["(empty)"]


def _verdict(walk: Walkthrough) -> str:
    is_proven = walk.values.shape[1] == 1
    # Two sums over one grouping may differ by rounding.
    if walk.steps[-1].wcss <= walk.best_wcss * (1 + 1e-9):
        return "This is the optimum." if is_proven else "The full search finds no better grouping."
    better = "the optimum has" if is_proven else "the full search finds"
    return f"Stable is not best: {better} wcss {_cost(walk.best_wcss)}. Try another start."


def _point(point: Floats, decimals: Sequence[int]) -> str:
    text = ", ".join(_plain(value, places) for value, places in zip(point, decimals, strict=True))
    return f"({text})" if len(point) > 1 else text


def _cost(value: float) -> str:
    return _plain(value, max(decimals_for(value, 5), 2))


def _plain(value: float, decimals: int) -> str:
    """Without trailing zeros, and without thousands marks, which would read as more items of a list."""
    text = number(value, decimals).replace(",", "")
    return text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text
