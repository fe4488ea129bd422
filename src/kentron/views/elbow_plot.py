"""The elbow plot: the within-cluster sum of squares against k."""

from typing import TYPE_CHECKING

from kentron.selection import Choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_elbow(choice: Choice, ax: "Axes | None" = None) -> "Axes":
    """Draw the curve on `ax`, or on a new pyplot figure, and mark the chosen k and the runner-up."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.plot(choice.ks, choice.wcss, marker="o")
    ax.plot(choice.k, choice.wcss[choice.k - 1], marker="o", markersize=12)
    ax.set(xlabel="Number of groups, k", ylabel="Within-cluster sum of squares")
    return ax
