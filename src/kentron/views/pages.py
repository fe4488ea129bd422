"""The HTML templates, and the groups as a notebook shows them."""

import math
import re
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from kentron.grouping import Analysis
from kentron.grouping.explanation.groups import Group
from kentron.text import counted, percent, printable, shortened
from kentron.views import colors
from kentron.views.summary import MOST_COLUMNS, extent, facts, mark

MOST_GROUPS_SHOWN = 60


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def notebook_html(analysis: Analysis) -> str:
    return render("notebook.html", analysis=analysis)


def _side_by_side(groups: Sequence[Group]) -> list[Sequence[Group]]:
    """Blocks of nearly one size, each narrow enough for a sheet of paper."""
    size = math.ceil(len(groups) / math.ceil(len(groups) / 10))
    return [groups[start : start + size] for start in range(0, len(groups), size)]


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
    environment.filters.update(side_by_side=_side_by_side, split_at_flags=re.compile(r"(--[a-z][a-z-]*)").split)
    environment.globals.update(
        colors=colors, extent=extent, facts=facts, mark=mark, most_columns=MOST_COLUMNS, most_groups=MOST_GROUPS_SHOWN
    )
    return environment
