"""Runs computed ahead, for a page that has no Python behind it, and as many choices of columns as fit its size."""

import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np

from kentron.arrays import Floats
from kentron.explorer.dataset import MOST_CENTERS, MOST_SHOWN_COLUMNS, Dataset
from kentron.explorer.lesson import Lesson
from kentron.explorer.scene import AS_GOOD, SCALES, Choice, Scene, brief
from kentron.explorer.starts import METHODS, Start

# Base64 adds a third, and the page's own code 0.13 MB, which keeps a file under 1.5 MB.
MOST_PACKED_BYTES = 1_000_000
# Of each method and K: as many as there is room for in the first columns, and the fewest in any others.
MOST_STARTS = 12
FEWEST_STARTS = 2
# Each choice of columns takes a search for every K, however few rows there are.
MOST_COLUMN_CHOICES = 56

_KS = range(2, MOST_CENTERS + 1)
# Two ways to take a mean differ by about this share of a column's span.
_ROUNDING = 1e-15

Columns = tuple[int, ...]
Recordings = dict[str, dict[str, Any]]


def packed(data: object) -> bytes:
    return gzip.compress(json.dumps(data, separators=(",", ":"), allow_nan=False).encode("ascii"), 6, mtime=0)


def record_lesson(lesson: Lesson) -> Recordings:
    """Each scene, under the key that `static/source.js` looks up."""
    first, *others = lesson.datasets
    # The last start may overrun its room. What is left goes to the other columns of a table.
    recordings = record(first, first.first_columns, MOST_PACKED_BYTES // 3, [lesson.start])
    for dataset in others:
        recordings |= record(dataset, dataset.first_columns)
    return recordings | (_other_columns(first, MOST_PACKED_BYTES - len(packed(recordings))) if first.is_own else {})


def _other_columns(dataset: Dataset, room: int) -> Recordings:
    recordings: Recordings = {}
    for batch in _batches_of_choices(dataset):
        if len(recordings) // len(SCALES) + len(batch) > MOST_COLUMN_CHOICES:
            break
        added: Recordings = {}
        for columns in batch:
            added |= (scenes := record(dataset, columns, room=0))
            if (room := room - len(packed(scenes))) < 0:
                return recordings
        recordings |= added
    return recordings


def _batches_of_choices(dataset: Dataset) -> Iterator[list[Columns]]:
    """The parts of the first choice, then each further column alone and in pairs, and then in threes.

    A file holds a batch whole or not at all, so that the picker can reach each choice one tick at a time.
    """
    first = dataset.first_columns
    yield [part for size in range(1, len(first)) for part in combinations(first, size)]
    rest = [column for column in range(len(dataset.columns)) if column not in first]
    for sizes, (place, column) in product([(0, 1), (MOST_SHOWN_COLUMNS - 1,)], enumerate(rest)):
        partners = (others for size in sizes for others in combinations([*first, *rest[:place]], size))
        yield list(filter(dataset.can_draw, (tuple(sorted((*others, column))) for others in partners)))


def record(
    dataset: Dataset, columns: Columns, room: int = MOST_PACKED_BYTES, asked: Sequence[Start] = ()
) -> Recordings:
    scenes = {
        f"{dataset.key} {','.join(map(str, columns))} {scale}": Scene(Choice(dataset, columns, scale))
        for scale in SCALES
    }
    preset = [] if dataset.preset is None else [Start("preset", dataset.k)]
    recordings: Recordings = {
        key: {
            "columns": columns,
            "scene": scene.describe(),
            "best": scene.describe_best(),
            "runs": _runs(scene, [*asked, *preset, *(Start("best", k) for k in _KS)]),
        }
        for key, scene in scenes.items()
    }
    room -= len(packed(recordings))
    for seed in range(MOST_STARTS):
        if room < 0 and seed >= FEWEST_STARTS:
            break
        starts = [Start(method, k, seed) for k, method in product(_KS, METHODS)]
        more = [_runs(scene, starts) for scene in scenes.values()]
        room -= len(packed(more))
        for recording, runs in zip(recordings.values(), more, strict=True):
            recording.update(starts=seed + 1, runs=recording["runs"] | runs)
    return recordings


def _runs(scene: Scene, starts: Sequence[Start]) -> dict[str, Any]:
    possible = dict.fromkeys(replace(start, k=min(start.k, scene.most_k)) for start in starts)
    return {f"{s.k} {s.kind} {s.seed}": _compact(_run_with_swaps(scene, s), scene.points) for s in possible}


def _compact(run: dict[str, list[Any]], points: Floats) -> dict[str, list[Any]]:
    """Each later center as its difference from the mean of its points, which is 0 unless it is empty or swapped.

    All their digits would fill the file, and fewer would falsify the distances. `static/source.js` restores them.
    """
    start, *later = run.pop("centers")
    labels, corrections = np.zeros(len(points), np.int64), []
    negligible = _ROUNDING * np.ptp(points, axis=0)
    for centers, gaps, clusters in zip(later, run["gaps"], run["clusters"], strict=False):
        labels[np.cumsum(gaps, dtype=np.int64) - 1] = np.frombuffer(clusters.encode("ascii"), np.uint8) - ord("0")
        sums = np.column_stack([np.bincount(labels, column, len(start)) for column in points.T])
        differences = centers - sums / np.bincount(labels, minlength=len(start)).clip(1)[:, np.newaxis]
        corrections.append(np.where(np.abs(differences) > negligible, differences, 0).tolist())
    return run | {"start": start, "corrections": corrections}


def _run_with_swaps(scene: Scene, start: Start) -> dict[str, list[Any]]:
    """With each swap that the page offers: while the end is worse than the best, and the last swap has helped."""
    best = brief(scene.best_fit(start.k).wcss)
    return scene.run(start, lambda ends: ends[-1] > best * AS_GOOD and (len(ends) < 2 or ends[-1] * AS_GOOD < ends[-2]))
