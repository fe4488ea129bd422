"""A data set as it stands on the page (some columns, in some units), and the runs that Python computes on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kentron.arrays import Floats
from kentron.explorer.dataset import MOST_CENTERS, Dataset
from kentron.rows import Rows, as_rows
from kentron.search import Fit, Settings, fit, starting_centers, steps

METHODS = ("random", "k-means++")
SCALES = ("raw", "z")
Points = tuple[tuple[float, ...], ...]


def drawn_start(rows: Rows, k: int, method: str, seed: int) -> Floats:
    """K of the rows, in rising order, so that centers on a line read from left to right."""
    centers = starting_centers(rows, k, method, np.random.default_rng(seed))
    return centers[np.lexsort(centers.T[::-1])]


@dataclass(frozen=True)
class Choice:
    dataset: Dataset
    columns: tuple[int, ...]
    scale: str
    added: Points = ()
    """Points that the learner has put in, in raw units."""


class Scene:
    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        width = len(choice.columns)
        self._complete = choice.dataset.complete_rows(choice.columns)
        raw = np.vstack(
            [choice.dataset.values[:, choice.columns][self._complete], np.reshape(choice.added, (-1, width))]
        )
        self._offset, self._spread = np.zeros(width), np.ones(width)
        if choice.scale == "z":
            deviation = raw.std(axis=0, ddof=1)
            self._offset, self._spread = raw.mean(axis=0), np.where(deviation > 0, deviation, 1)
        self.points = np.ascontiguousarray((raw - self._offset) / self._spread)
        self.most_k = min(MOST_CENTERS, len(np.unique(self.points, axis=0)))
        self._best_fits: dict[int, Fit] = {}
        self._decimals = [_decimals_for(column) for column in self.points.T]

    @cached_property
    def preset(self) -> Floats | None:
        preset = self.choice.dataset.preset
        return None if preset is None else (preset[:, self.choice.columns] - self._offset) / self._spread

    def best_fit(self, k: int) -> Fit:
        """The best grouping that the full search finds."""
        if k not in self._best_fits:
            self._best_fits[k] = fit(self._rows(), Settings(k, tol=0))
        return self._best_fits[k]

    def drawn_start(self, k: int, method: str, seed: int) -> Floats:
        return drawn_start(self._rows(), k, method, seed)

    def describe(self) -> dict[str, Any]:
        dataset = self.choice.dataset
        return {
            "points": self.points.tolist(),
            "names": dataset.names and [dataset.names[row] for row in self._complete],
            "leftOut": len(dataset.values) - len(self._complete),
            "offset": self._offset.tolist(),
            "spread": self._spread.tolist(),
            "mostK": self.most_k,
        }

    def describe_best(self) -> list[dict[str, Any]]:
        fits = map(self.best_fit, range(1, self.most_k + 1))
        return [{"wcss": _brief(best.wcss), "sizes": best.sizes.tolist()} for best in fits]

    def run(self, start: Floats) -> dict[str, list[Any]]:
        """Every half-step from a start. An assignment lists only the points that changed, by the gaps between them."""
        centers, wcss, gaps, clusters = [self._rounded(start)], [], [], []
        labels = np.full(len(self.points), -1, np.int32)
        for step in steps(self._rows(), start):
            wcss.append(_brief(step.wcss))
            if step.kind == "move":
                centers.append(self._rounded(step.centers))
                continue
            changed = np.flatnonzero(step.labels != labels)
            labels = step.labels
            gaps.append(np.diff(changed, prepend=-1).tolist())
            clusters.append((labels[changed] + ord("0")).astype(np.uint8).tobytes().decode("ascii"))
        return {"centers": centers, "wcss": wcss, "gaps": gaps, "clusters": clusters}

    def _rows(self) -> Rows:
        """Fresh each time, as the server answers several requests about one scene at once."""
        return as_rows(self.points)

    def _rounded(self, centers: Floats) -> list[list[float]]:
        return [list(map(round, center, self._decimals)) for center in centers.tolist()]


def _decimals_for(column: Floats) -> int:
    """Four digits finer than the usual gap between values. Further digits are never shown, and fill an export."""
    gaps = np.diff(np.unique(column))
    return 4 - int(np.floor(np.log10(min(np.median(gaps), np.ptp(column) / 100)))) if len(gaps) else 17


def _brief(wcss: float) -> float:
    return float(f"{wcss:.9g}")
