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
from kentron.grouping.explanation.doubtful_rows import NEARLY_AS_NEAR, DoubtfulRows
from kentron.grouping.explanation.scatter import Projection
from kentron.grouping.other_k import Alternative, OtherK
from kentron.views.elbow import plot_elbow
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
# In inches.
_HALF, _WIDE, _LOW = (4.7, 3.9), (6.4, 4.5), (4.7, 3.3)
_DOTS_PER_INCH = 160.0
# Six scatter plots of this size leave a page under 3 MB.
_MOST_PICTURE_BYTES = 260_000


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str
    legend: tuple[tuple[str, int], ...] = ()


def report_html(
    analysis: Analysis, others: OtherK, doubtful: DoubtfulRows, projection: Projection, command: str
) -> str:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        scatters = _scatters(analysis, projection)
        elbow = others.choice and _drawn(partial(plot_elbow, others.choice), _LOW)
        comparison = _comparison(analysis, others.alternative, projection) if others.alternative else []
    return render(
        "report.html",
        analysis=analysis,
        choice=others.choice,
        other=others.alternative,
        doubtful=doubtful,
        projection=projection,
        scatters=scatters,
        elbow=elbow,
        comparison=comparison,
        nearly=NEARLY_AS_NEAR - 1,
        command=command,
        version=version("kentron"),
    )


def _scatters(analysis: Analysis, projection: Projection) -> list[Picture]:
    shading = projection.shading
    inches = _HALF if shading or len(projection.planes) > 1 else _WIDE
    pictures = [
        Picture(_drawn(partial(plot_groups, analysis=analysis, projection=projection, plane=plane), inches), "By group")
        for plane in projection.planes
    ]
    if shading:
        source = _drawn(partial(plot_shaded, plane=projection.planes[0], shading=shading), _HALF)
        legend = tuple(zip(shading.levels, shading.palette, strict=True))
        pictures.insert(1, Picture(source, f"The same, by {shading.axis.label}", legend))
    return pictures


def _comparison(analysis: Analysis, other: Alternative, projection: Projection) -> list[Picture]:
    draw = partial(plot_groups, projection=replace(projection, names=()), plane=projection.planes[0])
    return [
        Picture(_drawn(partial(draw, analysis=analysis), _HALF), f"k = {len(analysis.groups)}, as in this report"),
        Picture(
            _drawn(partial(draw, analysis=other.analysis, palette=other.counterparts), _HALF),
            f"k = {len(other.counterparts)}",
        ),
    ]


def _drawn(draw: Callable[[Axes], object], inches: tuple[float, float]) -> str:
    """The plot as the address of an image. Inside an <img>, nothing in an SVG can run."""
    figure = Figure(inches, layout="constrained")
    draw(figure.subplots())
    dpi = _DOTS_PER_INCH
    # Many points are drawn as pixels, and points scattered all over compress badly.
    while len(image := _svg(figure, dpi)) > _MOST_PICTURE_BYTES and dpi > _DOTS_PER_INCH / 3:
        dpi *= 0.9 * (_MOST_PICTURE_BYTES / len(image)) ** 0.5
    return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"


def _svg(figure: Figure, dpi: float) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=dpi, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return image.getvalue()
