"""The report: one HTML page that needs no other file and no network."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version

from kentron.grouping import Analysis
from kentron.grouping.explanation.doubtful_rows import NEARLY_AS_NEAR, DoubtfulRows
from kentron.grouping.explanation.profile_lines import ProfileLine
from kentron.grouping.explanation.scatter import Projection
from kentron.grouping.other_k import Alternative, OtherK
from kentron.views.elbow import plot_elbow
from kentron.views.pages import render
from kentron.views.pictures import HALF, LOW, SQUARE, WIDE, Picture, drawn
from kentron.views.plots import plot_groups, plot_shaded

_MANY_GROUPS = 20
_TELLING = 0.02
"""The importance from which the first screen shows the most telling of the columns that did not form the groups."""


def report_html(
    analysis: Analysis, others: OtherK, doubtful: DoubtfulRows, projection: Projection, command: str
) -> str:
    return render(
        "report.html",
        analysis,
        telling=_most_telling(analysis),
        choice=others.choice,
        other=others.alternative,
        doubtful=doubtful,
        projection=projection,
        scatters=_scatters(analysis, projection),
        elbow=others.choice and drawn(partial(plot_elbow, others.choice), LOW),
        comparison=_comparison(analysis, others.alternative, projection) if others.alternative else [],
        nearly=NEARLY_AS_NEAR - 1,
        command=command,
        version=version("kentron"),
    )


def _most_telling(analysis: Analysis) -> ProfileLine | None:
    lines = (each.lines[0] for each in analysis.profiles.described if each.importance >= _TELLING)
    return next((line for line in lines if not line.has_few_values), None)


def _scatters(analysis: Analysis, projection: Projection) -> list[Picture]:
    shading = projection.shading
    inches = _size_for(len(analysis.groups), HALF if shading or len(projection.planes) > 1 else WIDE)
    pictures = [
        Picture(drawn(partial(plot_groups, analysis=analysis, projection=projection, plane=plane), inches), "By group")
        for plane in projection.planes
    ]
    if shading:
        source = drawn(partial(plot_shaded, plane=projection.planes[0], shading=shading), inches)
        legend = tuple(zip(shading.levels, shading.palette, strict=True))
        pictures.insert(1, Picture(source, f"The same, by {shading.axis.label}", legend))
    return pictures


def _comparison(analysis: Analysis, other: Alternative, projection: Projection) -> list[Picture]:
    draw = partial(plot_groups, projection=replace(projection, names=()), plane=projection.planes[0])
    k, other_k = len(analysis.groups), len(other.counterparts)
    inches = _size_for(max(k, other_k), HALF)
    return [
        Picture(drawn(partial(draw, analysis=analysis), inches), f"k = {k}, as in this report"),
        Picture(drawn(partial(draw, analysis=other.analysis, palette=other.counterparts), inches), f"k = {other_k}"),
    ]


def _size_for(k: int, usual: tuple[float, float]) -> tuple[float, float]:
    return SQUARE if k >= _MANY_GROUPS else usual
