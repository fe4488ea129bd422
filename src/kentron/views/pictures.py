"""Plots as images that a page holds within itself, for a white and a dark page alike."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kentron.grouping import Analysis
from kentron.views.colors import FRAME, INK, MOST_GROUPS_SHOWN, ON_DARK, QUIET
from kentron.views.curves import MOST_BANDS, plot_curves
from kentron.views.grids import even_blocks

# Text stays text, so that the browser draws any script with its own fonts. A fixed salt makes the page repeatable.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kentron",
    "font.size": 10,
    "axes.edgecolor": FRAME,
    "grid.color": FRAME,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), QUIET),
}
_DARK_RULES = "".join(
    f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
    for light, dark in ON_DARK.items()
    for paint in ("fill", "stroke")
)
# The picture has its own paper, so it can be read even in a browser that gives images no color scheme.
_DARK_STYLE = f"<style>@media (prefers-color-scheme:dark){{{_DARK_RULES}}}</style>"
# In inches. None is wider, so that a phone does not shrink the lettering.
HALF, WIDE, SQUARE, LOW = (4.7, 3.9), (5.4, 3.8), (5.2, 5.0), (4.7, 3.3)
_DOTS_PER_INCH = 190.0
# Six scatter plots of this size leave a page under 3 MB.
_MOST_PICTURE_BYTES = 300_000


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str
    legend: tuple[tuple[str, int], ...] = ()
    """Labels, each with the group whose color it has."""


def drawn(draw: Callable[[Axes], object], inches: tuple[float, float]) -> str:
    """The plot as the address of an image. Inside an <img>, nothing in an SVG can run."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        for about_fonts in ("Glyph .* missing from", "Matplotlib currently does not support", "No installed font"):
            warnings.filterwarnings("ignore", about_fonts)
        figure = Figure(inches, layout="constrained")
        draw(figure.subplots())
        dpi = _DOTS_PER_INCH
        # Many points are drawn as pixels, and points scattered all over compress badly.
        while len(image := _svg(figure, dpi)) > _MOST_PICTURE_BYTES and dpi > _DOTS_PER_INCH / 3:
            figure.set_layout_engine("none")
            dpi *= 0.9 * (_MOST_PICTURE_BYTES / len(image)) ** 0.5
    image = image.replace(b"</svg>", f"{_DARK_STYLE}</svg>".encode())
    return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"


def curve_pictures(analysis: Analysis) -> list[list[Picture]]:
    """For each series, its groups' curves, a few to a picture."""
    blocks = even_blocks(min(len(analysis.groups), MOST_GROUPS_SHOWN), MOST_BANDS)
    return [
        [
            Picture(
                drawn(partial(plot_curves, series=series, groups=block), LOW if len(blocks) > 1 else WIDE),
                f"{series.columns[0]} to {series.columns[-1]}",
                tuple((f"{group + 1}: {analysis.groups[group].name}", group) for group in block),
            )
            for block in blocks
        ]
        for series in analysis.series
    ]


def _svg(figure: Figure, dpi: float) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=dpi, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return image.getvalue()
