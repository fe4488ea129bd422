"""The HTML templates, and the groups as a notebook shows them."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from kentron.grouping import Analysis
from kentron.text import amount, counted, percent, printable, shortened
from kentron.views import captions, colors, grids, summary
from kentron.views.pictures import curve_pictures

MOST_DESCRIBED = 24


def render(template: str, analysis: Analysis, **values: object) -> str:
    lines = analysis.profiles.lines(summary.MOST_COLUMNS, MOST_DESCRIBED)
    shared = {"analysis": analysis, "lines": lines, "curves": curve_pictures(analysis)}
    return _environment().get_template(template).render(shared | values)


def notebook_html(analysis: Analysis) -> str:
    return render("notebook.html", analysis)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("kentron.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(counted=counted, percent=percent, shortened=shortened, thousands="{:,}".format)
    environment.filters.update(amount=amount, split_at_flags=re.compile(r"(--[a-z][a-z-]*)").split)
    environment.globals.update(captions=captions, colors=colors, grids=grids, summary=summary)
    environment.globals.update(most_described=MOST_DESCRIBED)
    return environment
