"""The comparison of numbers of groups: as a table for the terminal, a record for JSON, and the elbow plot."""

from collections.abc import Sequence
from math import floor, isfinite, log10
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kentron.errors import InputError
from kentron.outputs import written_whole
from kentron.selection import SAMPLE_ROWS, ChosenK
from kentron.views.colors import group_color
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
if TYPE_CHECKING:
    from matplotlib.axes import Axes

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_LABELED = 20
"""Up to here each k has a tick. Past it the curve would hug the axis, so the scale turns logarithmic."""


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


def plot_elbow(choice: ChosenK, ax: "Axes | None" = None) -> "Axes":
    """Draw the curve on `ax`, or on a new pyplot figure, and mark the chosen k and the runner-up."""
    ax = ax or new_axes()
    few = len(choice.ks) <= MOST_LABELED
    accent = group_color(4)
    ax.plot(choice.ks, choice.wcss, marker="o", markersize=5 if few else 2, color=group_color(0), clip_on=False)
    chosen = "Chosen" if choice.clear else "A convenient split"
    marks = []
    for k, name, fill in [(choice.k, chosen, accent), (choice.runner_up, "Runner-up", "none")]:
        if k is not None:
            style = {"markersize": 11 if few else 7, "markerfacecolor": fill, "markeredgewidth": 1.6, "clip_on": False}
            marks += ax.plot(k, choice.wcss[k - 1], "o", color=accent, label=f"{name}: k = {k}")
            marks[-1].set(**style)
    ax.legend(handles=marks, loc="upper right", frameon=False, labelspacing=0.8)
    ax.set_title(choice.headline, loc="left")
    ax.set(xlabel="Number of groups, k", ylabel="Within-cluster sum of squares")
    if few:
        ax.set_xticks(choice.ks)
    else:
        ax.locator_params(axis="x", integer=True)
    if few or min(choice.wcss) == 0:
        ax.set_ylim(bottom=0)
    else:
        ax.set_yscale("log")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.25)
    return ax


def new_axes() -> "Axes":
    """On a new pyplot figure, which a notebook shows."""
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"Cannot tell a picture format from the name {path}. End it in .png, .svg, .pdf or .jpg.")


def save_elbow(choice: ChosenK, path: Path) -> None:
    """Write the plot in the format that the suffix names. It needs no display."""
    from matplotlib.figure import Figure

    figure = Figure((6.4, 4.2), layout="constrained")
    plot_elbow(choice, figure.subplots())
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=150, format=path.suffix[1:].lower())
