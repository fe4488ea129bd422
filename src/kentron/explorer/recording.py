"""Runs computed ahead, for a page that has no Python behind it."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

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
    for k, best in enumerate(scene.best_fits, start=1):
        if k == 1 and scene.most_k > 1:
            continue
        runs[f"{k} best"] = scene.run(best.centers)
        for method in METHODS:
            for number in range(RECORDED_STARTS):
                runs[f"{k} {method} {number}"] = scene.run(scene.drawn_start(k, method, number))
    if scene.preset is not None:
        runs[f"{len(scene.preset)} preset"] = scene.run(scene.preset)
    return {"scene": scene.describe(), "best": scene.describe_best(), "runs": runs}
