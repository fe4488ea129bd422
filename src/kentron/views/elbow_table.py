"""The scores of each k, as a table for the terminal and as a record for JSON."""

from collections.abc import Sequence
from math import floor, isfinite, log10
from typing import Any

from kentron.selection import SAMPLE_ROWS, ChosenK
from kentron.views.layout import aligned, wrapped

_HEADINGS = {
    "silhouette": ("", "silhouette", "(high)"),
    "calinski_harabasz": ("Calinski-", "Harabasz", "(high)"),
    "davies_bouldin": ("Davies-", "Bouldin", "(low)"),
    "bic": ("", "BIC", "(low)"),
    "gap": ("", "gap", "(high)"),
    "gap_error": ("", "its", "error"),
}
_SMALL_SCORES = ("silhouette", "davies_bouldin", "gap", "gap_error")


def elbow_text(choice: ChosenK, width: int = 80) -> str:
    """The verdict, then one line for each k."""
    marks = {choice.runner_up: " runner-up", choice.k: " chosen"}
    labels = ["", "", f"{'k':>{len(str(choice.ks[-1]))}}"]
    labels += [f"{k:>{len(labels[-1])}}{marks.get(k, '')}" for k in choice.ks]
    columns = [["", "", "wcss", *_figures(choice.wcss)]]
    for name, values in choice.scores.items():
        columns.append([*_HEADINGS[name], *(_fixed(values, 3) if name in _SMALL_SCORES else _figures(values))])
    runner_up = f" The runner-up is {choice.runner_up}." if choice.runner_up else ""
    footnote = "wcss is the within-cluster sum of squares. Each score favors its high or its low values, as marked."
    if choice.sampled:
        footnote += f" The centers come from about {SAMPLE_ROWS:,} sampled rows; wcss is their cost on all rows."
    blocks = [wrapped(choice.verdict + runner_up, width), *aligned(labels, columns, width), wrapped(footnote, width)]
    return "\n\n".join("\n".join(block) for block in blocks)


def elbow_record(choice: ChosenK) -> dict[str, Any]:
    """JSON has no NaN, so an undefined score is None."""
    return {
        "k": choice.k,
        "clear": choice.clear,
        "runner_up": choice.runner_up,
        "verdict": choice.verdict,
        "ks": list(choice.ks),
        "wcss": list(choice.wcss),
        "scores": {name: [v if isfinite(v) else None for v in values] for name, values in choice.scores.items()},
        "sampled": choice.sampled,
    }


def _figures(values: Sequence[float]) -> list[str]:
    """One number of decimals for the column: enough for about five digits of its largest value."""
    largest = max((abs(value) for value in values if isfinite(value)), default=0) or 1
    if 1e-3 <= largest < 1e9:
        return _fixed(values, max(0, 4 - floor(log10(largest))))
    return [f"{value:.3e}" if isfinite(value) else "-" for value in values]


def _fixed(values: Sequence[float], decimals: int) -> list[str]:
    return [f"{value:,.{decimals}f}" if isfinite(value) else "-" for value in values]
