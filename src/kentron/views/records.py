"""Results as the plain objects that --json prints."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from kentron.arrays import Floats
from kentron.grouping import Analysis, Prediction

_PIECE = 100_000


def analysis_record(analysis: Analysis) -> dict[str, Any]:
    rows, choice = analysis.prepared.n_rows, analysis.choice
    return {
        "rows": rows,
        "rows_without_group": analysis.prepared.table.n_all_rows - rows,
        "columns": list(analysis.profiles.columns),
        "metric": analysis.model.preparation.metric,
        **({"sample_rows": len(analysis.labels)} if analysis.prepared.table.parts else {}),
        "k": len(analysis.groups),
        **({"clear": bool(choice.clear), "runner_up": choice.runner_up} if choice else {}),
        "verdict": " ".join(analysis.verdict),
        "wcss": analysis.wcss,
        "tss": analysis.tss,
        "mse": analysis.wcss / sum(group.mass for group in analysis.groups),
        "stop_reason": analysis.stop_reason,
        "sizes": [group.mass for group in analysis.groups],
        **({"row_counts": list(analysis.profiles.sizes)} if analysis.prepared.preparation.weight_column else {}),
        "centers": analysis.profiles.cells[:-1],
        "overall": analysis.profiles.cells[-1],
        "profile": {each.encoder.name: _numbers(each.means[:-1]) for each in analysis.profiles.described},
        "parts": [[group + 1 for group in part] for part in analysis.parts],
        "groups": [
            {
                "group": group.number,
                "name": group.name,
                "typical": list(group.typical),
                "members": list(group.members) or None,
                "neighbor": group.neighbor
                and {"group": group.neighbor.number, "border": group.neighbor.kind, "depth": group.neighbor.depth},
            }
            for group in analysis.groups
        ],
        "crosstabs": [
            {"column": tab.column, "levels": list(tab.levels), "counts": tab.counts.tolist()}
            for tab in analysis.crosstabs
        ],
        "notes": list(analysis.notes),
    }


def prediction_json(prediction: Prediction) -> Iterator[str]:
    """One object, in pieces: as Python's lists, the values of a large file would not fit in memory."""
    lists: dict[str, tuple[Any, Callable[[Any], list[Any]]]] = {
        "groups": (prediction.groups, lambda groups: [group or None for group in groups.tolist()]),
        "distances": (prediction.distances, _numbers),
        "far": (prediction.far, lambda flags: flags.tolist()),
    }
    yield "{"
    for key, (values, plain) in lists.items():
        yield f'"{key}": ['
        for first in range(0, len(values), _PIECE):
            yield ", " * (first > 0) + json.dumps(plain(values[first : first + _PIECE]), allow_nan=False)[1:-1]
        yield "], "
    yield f'"notes": {json.dumps(prediction.notes)}}}\n'


def _numbers(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
