"""A data set in some of its columns and in some units, and the runs that Python computes on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.explorer.dataset import MOST_CENTERS, Dataset
from kentron.explorer.starts import Coordinates, Start, plus_plus_centers, random_centers, squared_distances, swap_after
from kentron.grouping import PrepareOptions, prepare
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import NumberEncoder
from kentron.rows import as_rows
from kentron.search import Fit, Settings, Step, fit, steps
from kentron.tables import ReadOptions, read_table

SCALES = ("raw", "z")
MOST_SWAPS = 20
AS_GOOD = 1 + 1e-8
"""A squared distance, or a sum of them, within this factor of another differs from it by rounding at most.

`static/geometry.js` has the same.
"""


def scale_for(option: str | None) -> str:
    """The units that --scale names. They are raw unless it says otherwise, whatever `kentron cluster` would choose."""
    if option not in (None, "none", "z"):
        raise InputError(f"--scale cannot be {option!r}. Choose z or none.")
    return "z" if option == "z" else "raw"


@dataclass(frozen=True)
class Choice:
    dataset: Dataset
    columns: tuple[int, ...]
    scale: str
    added: Coordinates = ()
    """Points that the learner has put in, in raw units. They leave the z-scores of the others as they are."""


class Scene:
    """It makes its `Rows` afresh each time, as the server answers several requests about one scene at once."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        dataset, width = choice.dataset, len(choice.columns)
        complete = dataset.complete_rows(choice.columns)
        raw = dataset.values[:, choice.columns][complete]
        self.names = dataset.names and [dataset.names[row] for row in complete]
        self.n_left_out = len(dataset.values) - len(complete)
        self._encoders = _z_scores(raw) if choice.scale == "z" else [NumberEncoder(str(n)) for n in range(width)]
        self.points = self._scaled(np.vstack([raw, np.reshape(choice.added, (-1, width))]))
        self.n_distinct = len(np.unique(self.points, axis=0))
        self.most_k = min(MOST_CENTERS, self.n_distinct)
        self._best_fits: dict[int, Fit] = {}

    def best_fit(self, k: int) -> Fit:
        """The best grouping that the full search finds."""
        if k not in self._best_fits:
            self._best_fits[k] = fit(as_rows(self.points), Settings(k, tol=0))
        return self._best_fits[k]

    def centers_of(self, start: Start) -> Floats:
        dataset = self.choice.dataset
        if start.kind == "placed":
            return self._scaled(start.centers)
        if start.kind == "preset":
            if dataset.preset is None:
                raise InputError(f"{dataset.title} has no start of its own. Choose another start.")
            return self._scaled(dataset.preset[:, self.choice.columns])
        if start.k > self.n_distinct:
            raise InputError(
                f"{start.k} centers need {start.k} different points, and {dataset.title} has {self.n_distinct}. "
                "Lower -k."
            )
        if start.kind == "best":
            return self.best_fit(start.k).centers
        return (random_centers if start.kind == "random" else plus_plus_centers)(self.points, start.k, start.seed)

    def steps(self, centers: Floats) -> Iterator[Step]:
        return steps(as_rows(self.points), centers)

    def ties(self, step: Step) -> dict[int, Counts]:
        """The nearest centers of each point that has several."""
        distances = squared_distances(self.points, step.centers)
        is_nearest = distances <= distances.min(axis=1, keepdims=True) * AS_GOOD
        return {int(row): np.flatnonzero(is_nearest[row]) for row in np.flatnonzero(is_nearest.sum(axis=1) > 1)}

    def describe(self) -> dict[str, Any]:
        return {
            "points": self.points.tolist(),
            "names": self.names,
            "leftOut": self.n_left_out,
            "offset": [encoder.offset for encoder in self._encoders],
            "spread": [encoder.scale for encoder in self._encoders],
            "mostK": self.most_k,
        }

    def describe_best(self) -> list[dict[str, Any]]:
        fits = map(self.best_fit, range(1, self.most_k + 1))
        return [{"wcss": brief(best.wcss), "sizes": best.sizes.tolist()} for best in fits]

    def run(self, start: Start, goes_on: Callable[[list[float]], bool] = lambda ends: False) -> dict[str, list[Any]]:
        """Every half-step from a start. An assignment lists only the points that changed, by the gaps between them.

        While `goes_on` says so of the sums of squares at the ends so far, a swap takes the place of the next move.
        """
        begin = self.centers_of(start)
        centers, wcss, gaps, clusters = [begin.tolist()], [], [], []
        swaps: list[dict[str, Any]] = []
        ends: list[float] = []
        labels = np.full(len(self.points), -1, np.int32)
        while True:
            for step in self.steps(begin):
                wcss.append(brief(step.wcss))
                if step.kind == "move":
                    centers.append(step.centers.tolist())
                    continue
                changed = np.flatnonzero(step.labels != labels)
                labels = step.labels
                gaps.append(np.diff(changed, prepend=-1).tolist())
                clusters.append((labels[changed] + ord("0")).astype(np.uint8).tobytes().decode("ascii"))
            ends.append(wcss[-1])
            if len(ends) > MOST_SWAPS or not goes_on(ends):
                return {"centers": centers, "wcss": wcss, "gaps": gaps, "clusters": clusters, "swaps": swaps}
            swap = swap_after(self.points, step)
            begin = swap.centers
            centers.append(begin.tolist())
            wcss.append(brief(swap.wcss))
            costs = {"missed": list(map(brief, swap.missed)), "cost": brief(swap.cost)}
            swaps.append({"position": len(wcss), "center": swap.center, "cluster": swap.cluster, **costs})

    def _scaled(self, raw: ArrayLike) -> Floats:
        columns = np.asarray(raw, dtype=np.float64).T
        return np.hstack([encoder.encode([column]) for encoder, column in zip(self._encoders, columns, strict=True)])


def _z_scores(raw: Floats) -> list[NumberEncoder]:
    """Those that `kentron cluster --scale z` takes. A column that never varies, which it would leave out, is all 0."""
    encoders = {str(n): NumberEncoder(str(n), offset=float(column[0])) for n, column in enumerate(raw.T)}
    if varying := {str(n): column for n, column in enumerate(raw.T) if not Moments.of(column).is_constant}:
        table = read_table(pl.DataFrame(varying), ReadOptions(keep_totals=True, keep_999=True))
        numbers = prepare(table, PrepareOptions(columns=list(varying), scale="z")).preparation.numbers
        encoders |= {encoder.name: encoder for encoder in numbers.values()}
    return list(encoders.values())


def brief(wcss: float) -> float:
    """Nine digits, which is the most that the page prints of a sum of squares."""
    return float(f"{wcss:.9g}")
