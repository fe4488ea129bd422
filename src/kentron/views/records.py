"""Results as the plain objects that --json prints."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from kentron.grouping import Analysis, Model, Prediction
from kentron.grouping.explanation.profile_lines import cells_of
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.explanation.rules import Rule
from kentron.grouping.explanation.series import Series
from kentron.grouping.model.changes import Changes
from kentron.grouping.model.drift import Drift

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
        **_profile_records(analysis.profiles),
        "series": [_series_record(series) for series in analysis.series],
        "parts": [[group + 1 for group in part] for part in analysis.parts],
        "groups": [
            {
                "group": group.number,
                "name": group.name,
                "description": group.description,
                "rule": group.rule and _rule_record(group.rule),
                "stability": group.stability,
                "words": {column: list(words) for column, words in group.words},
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
        **({"changes": _changes_record(analysis.changes)} if analysis.changes else {}),
    }


def _profile_records(profiles: Profiles) -> dict[str, Any]:
    described = [line for each in profiles.described for line in each.lines]
    means = [line for line in described if line.statistic == "mean"]
    medians = {profiles.columns[column]: cells_of(values) for column, values in profiles.medians.items()}
    medians |= {line.column: list(line.values) for line in described if "median" in line.statistic}
    filled = dict(zip(profiles.columns, profiles.filled.T, strict=True)) | {line.column: line.counts for line in means}
    return {
        "profile": profiles.described_means,
        "medians": {column: values[:-1] for column, values in medians.items()},
        "filled": {column: own[:-1].tolist() for column, own in filled.items() if own[-1] < sum(profiles.sizes)},
    }


def _rule_record(rule: Rule) -> dict[str, Any]:
    counts = {"covered": rule.covered, "coverage": rule.coverage, "others": rule.others}
    return {"text": rule.text, **counts, "estimated": rule.is_estimate}


def _series_record(series: Series) -> dict[str, Any]:
    curves = {"means": series.means, "low": series.low, "high": series.high}
    return {"columns": list(series.columns)} | {key: list(map(cells_of, own)) for key, own in curves.items()}


def _changes_record(changes: Changes) -> dict[str, Any]:
    return {
        "summary": " ".join(changes.sentences),
        "moved": changes.n_moved,
        "moves": changes.moves.tolist(),
        "moved_rows": list(map(asdict, changes.moved_rows)),
        "groups": list(map(asdict, changes.groups)),
        "drift": _drift_record(changes.drift),
    }


def _drift_record(drift: tuple[Drift, ...] | None) -> list[dict[str, Any]] | None:
    return None if drift is None else list(map(asdict, drift))


def prediction_json(model: Model, prediction: Prediction) -> Iterator[str]:
    """One object, in pieces: as Python's lists, the values of a large file would not fit in memory."""
    lists: dict[str, tuple[Any, Callable[[Any], list[Any]]]] = {
        "groups": (prediction.groups, lambda groups: [group or None for group in groups.tolist()]),
        "distances": (prediction.distances, cells_of),
        "far": (prediction.far, lambda flags: flags.tolist()),
    }
    yield "{"
    for key, (values, plain) in lists.items():
        yield f'"{key}": ['
        for first in range(0, len(values), _PIECE):
            yield ", " * (first > 0) + json.dumps(plain(values[first : first + _PIECE]), allow_nan=False)[1:-1]
        yield "], "
    rest = {"names": model.group_names, "drift": _drift_record(prediction.drift), "notes": prediction.notes}
    yield json.dumps(rest).removeprefix("{") + "\n"
