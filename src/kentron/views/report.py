"""The report: one HTML page that needs no other file and no network."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kentron.grouping import Analysis
from kentron.grouping.details import NEARLY_AS_NEAR, Details
from kentron.grouping.projection import Projection
from kentron.views.elbow_plot import plot_elbow
from kentron.views.pages import render
from kentron.views.plots import plot_groups, plot_shaded

# Text stays text, so that the browser draws any script with its own fonts. A fixed salt makes the page repeatable.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kentron",
    "font.size": 10,
    "axes.edgecolor": "#8a939c",
    "xtick.color": "#56606a",
    "ytick.color": "#56606a",
}


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str


def report_html(analysis: Analysis, details: Details, projection: Projection, command: str) -> str:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        scatters = _scatters(analysis, projection)
        elbow = details.choice and _drawn(partial(plot_elbow, details.choice), (5.4, 3.6))
        comparison = _comparison(details, projection, scatters[0], len(analysis.groups))
    return render(
        "report.html",
        analysis=analysis,
        details=details,
        projection=projection,
        scatters=scatters,
        elbow=elbow,
        comparison=comparison,
        nearly=NEARLY_AS_NEAR - 1,
        command=command,
        version=version("kentron"),
    )


def _scatters(analysis: Analysis, projection: Projection) -> list[Picture]:
    pictures = [
        Picture(_drawn(partial(plot_groups, analysis=analysis, projection=projection, plane=plane)), "Colored by group")
        for plane in projection.planes
    ]
    if shading := projection.shading:
        draw = partial(plot_shaded, plane=projection.planes[0], shading=shading)
        pictures.insert(1, Picture(_drawn(draw), f"The same, colored by {shading.axis.label}"))
    return pictures


def _comparison(details: Details, projection: Projection, main: Picture, k: int) -> list[Picture]:
    if not (other := details.alternative):
        return []
    plane, palette = projection.planes[0], other.counterparts
    draw = partial(plot_groups, analysis=other.analysis, projection=projection, plane=plane, palette=palette)
    return [replace(main, caption=f"k = {k}, as in this report"), Picture(_drawn(draw), f"k = {len(palette)}")]


def _drawn(draw: Callable[[Axes], object], inches: tuple[float, float] = (4.7, 3.9)) -> str:
    """The plot as the address of an image. Inside an <img>, nothing in an SVG can run."""
    figure = Figure(inches, layout="constrained")
    draw(figure.subplots())
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=170, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
