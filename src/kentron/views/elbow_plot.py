"""The elbow plot: the within-cluster sum of squares against k."""

from pathlib import Path
from typing import TYPE_CHECKING

from kentron.errors import InputError
from kentron.outputs import written_whole
from kentron.selection import ChosenK
from kentron.views.colors import group_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_LABELED = 20
"""Up to here each k has a tick. Past it the curve would hug the axis, so the scale turns logarithmic."""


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
    ax.set_title(f"Clear groups at k = {choice.k}" if choice.clear else "No clear elbow", loc="left")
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
