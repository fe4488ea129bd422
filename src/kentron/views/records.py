"""Results as the plain objects that --json prints."""

import math
from typing import Any

from kentron.arrays import Floats
from kentron.grouping import Analysis, Prediction


def analysis_record(analysis: Analysis) -> dict[str, Any]:
    rows, choice = len(analysis.labels), analysis.choice
    return {
        "rows": rows,
        "rows_without_group": analysis.prepared.table.n_rows - rows,
        "columns": list(analysis.profiles.columns),
        "k": len(analysis.groups),
        **({"clear": bool(choice.clear), "runner_up": choice.runner_up} if choice else {}),
        "verdict": " ".join(analysis.verdict),
        "wcss": analysis.wcss,
        "tss": analysis.tss,
        "mse": analysis.wcss / rows,
        "stop_reason": analysis.stop_reason,
        "sizes": [group.size for group in analysis.groups],
        "centers": [_numbers(center) for center in analysis.profiles.centers],
        "overall": _numbers(analysis.profiles.overall),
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


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    return {
        "groups": [group or None for group in prediction.groups.tolist()],
        "distances": _numbers(prediction.distances),
        "far": prediction.far.tolist(),
        "notes": list(prediction.notes),
    }


def _numbers(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
