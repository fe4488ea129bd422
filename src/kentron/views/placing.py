"""The groups' numbers and the rows' names in a plot, placed so that none covers another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from kentron.arrays import Floats
from kentron.views.colors import QUIET, ink_on
from kentron.views.lettering import clipped, literal

# In points.
_NUMBER_SIZE, _BADGE_WIDTH = 8.5, 16.0
_NAME_PLACES = (
    ((6, 0), "left", "center"),
    ((-6, 0), "right", "center"),
    ((0, 5), "center", "bottom"),
    ((0, -5), "center", "top"),
)
# A sunflower's spiral: places about 4 points apart, the nearest first.
_TURNS = np.arange(3000)
_STEPS = 2.2 * np.sqrt(_TURNS)[:, None] * np.column_stack([np.cos(2.39996 * _TURNS), np.sin(2.39996 * _TURNS)])


class PointLabels(Artist):
    """Draws nothing itself. Only a drawing knows the plot's final size, so this places the labels ahead of each."""

    zorder = 0

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax
        self._numbers: list[Annotation] = []
        self._names: list[Annotation] = []
        self._spared = np.empty((0, 2))
        self.set_in_layout(False)
        ax.add_artist(self)

    def add_number(self, number: int, point: Floats, color: str, spare_point: bool = False) -> None:
        """A number that has to step aside keeps a line to its point."""
        badge = {"boxstyle": f"circle,pad={0.3 if number < 10 else 0.15}", "fc": color, "ec": "white", "lw": 1}
        line = {"arrowstyle": "-", "color": QUIET, "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
        label = self._annotate(str(number), point, bbox=badge, arrowprops=line)
        label.set(color=ink_on(color), size=_NUMBER_SIZE, weight="bold", ha="center", va="center_baseline")
        # Later numbers lie lower, so that their lines pass beneath the earlier ones.
        label.set_zorder(3 + 1 / number)
        self._numbers.append(label)
        if spare_point:
            self._spared = np.vstack([self._spared, point])

    def add_names(self, names: Sequence[str], points: Floats) -> None:
        for name, point in zip(names, points, strict=True):
            if not np.isnan(point).any():
                self._names.append(self._annotate(clipped(name, 24), point, size=7.5, color=QUIET))
                literal(self._names[-1])

    def draw(self, renderer: RendererBase) -> None:
        unit = self._ax.figure.dpi / 72
        self._place_names(self._place_numbers(unit), unit, renderer)

    def _annotate(self, text: str, point: Floats, **style: Any) -> Annotation:
        return self._ax.annotate(text, tuple(point), (0, 0), textcoords="offset points", in_layout=False, **style)

    def _pixels(self, labels: Sequence[Annotation]) -> Floats:
        return self._ax.transData.transform(np.reshape([label.xy for label in labels], (-1, 2)))

    def _place_numbers(self, unit: float) -> list[Bbox]:
        """Each takes the free place nearest to its point, the largest group first."""
        width, taken = _BADGE_WIDTH * unit, self._ax.transData.transform(self._spared)
        low, high = self._ax.bbox.padded(-width / 2).get_points()
        for label, point in zip(self._numbers, self._pixels(self._numbers), strict=True):
            places = point + _STEPS * unit
            is_clear = (np.abs(places[:, None] - taken).max(axis=2) >= width).all(axis=1)
            step = int((is_clear & ((places >= low) & (places <= high)).all(axis=1)).argmax())
            label.set_position(tuple(_STEPS[step]))
            taken = np.vstack([taken, places[step]])
        return [Bbox([place] * 2).padded(width / 2) for place in taken[len(self._spared) :]]

    def _place_names(self, taken: list[Bbox], unit: float, renderer: RendererBase) -> None:
        """Each is shown where it covers nothing else, the outermost first."""
        pixels = self._pixels(self._names)
        taken += [Bbox([pixel] * 2).padded(3 * unit) for pixel in pixels]
        middle = pixels.sum(axis=0) / max(len(pixels), 1)
        for row in np.argsort(-np.hypot(*(pixels - middle).T), kind="stable"):
            label = self._names[row]
            for offset, across, up in _NAME_PLACES:
                label.set(position=offset, ha=across, va=up, visible=True)
                box = label.get_window_extent(renderer)
                if self._ax.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                    taken.append(box.padded(unit))
                    break
            else:
                label.set_visible(False)
