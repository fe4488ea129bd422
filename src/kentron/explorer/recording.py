"""Runs computed ahead, for a page that has no Python behind it."""

from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice, product
from typing import Any

from kentron.arrays import Floats
from kentron.explorer.dataset import Dataset
from kentron.explorer.scene import METHODS, SCALES, Choice, Scene

RECORDED_STARTS = 12


def record(dataset: Dataset, column_choices: Sequence[tuple[int, ...]]) -> dict[str, Any]:
    """Each scene, under the key that `static/source.js` looks up."""
    return {
        f"{dataset.key} {','.join(map(str, columns))} {scale}": _record_scene(Scene(Choice(dataset, columns, scale)))
        for columns, scale in product(column_choices, SCALES)
    }


def subsets(columns: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [subset for size in range(len(columns), 0, -1) for subset in combinations(columns, size)]


def _record_scene(scene: Scene) -> dict[str, Any]:
    runs = {}
    for k in range(min(2, scene.most_k), scene.most_k + 1):
        runs[f"{k} best"] = scene.run(scene.best_fit(k).centers)
        for method in METHODS:
            for number, start in enumerate(_different_starts(scene, k, method)):
                runs[f"{k} {method} {number}"] = scene.run(start)
    if scene.preset is not None:
        runs[f"{len(scene.preset)} preset"] = scene.run(scene.preset)
    return {"scene": scene.describe(), "best": scene.describe_best(), "runs": runs}


def _different_starts(scene: Scene, k: int, method: str) -> Iterator[Floats]:
    """They repeat only where a handful of points allows too few."""
    starts: dict[bytes, Floats] = {}
    for seed in range(10 * RECORDED_STARTS):
        start = scene.drawn_start(k, method, seed)
        starts.setdefault(start.tobytes(), start)
        if len(starts) == RECORDED_STARTS:
            break
    return islice(cycle(starts.values()), RECORDED_STARTS)
