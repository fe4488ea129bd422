"""The groups, and where a saved model puts new rows, as plain text for a terminal."""

from collections.abc import Iterator

import numpy as np
from rich.cells import cell_len

from kentron.grouping import Analysis, Model, Prediction
from kentron.grouping.explanation.groups import Group
from kentron.grouping.explanation.profiles import STANDS_OUT
from kentron.tables import Table
from kentron.text import counted, percent, printable, shortened, with_printable_signs
from kentron.views.layout import aligned, wrapped, wrapped_items

MOST_COLUMNS = 60
_INDENT = 2
MOST_LISTED = 40


def summary_text(analysis: Analysis, width: int, with_notes: bool) -> str:
    blocks = [
        wrapped(f"{analysis.prepared.table.source}: {extent(analysis)}", width),
        wrapped(" ".join(analysis.verdict), width),
        *_groups(analysis, width),
        *_centers(analysis, width),
    ]
    if with_notes and analysis.notes:
        blocks.append([line for note in analysis.notes for line in wrapped(note, width, "- ")])
    return with_printable_signs("\n\n".join("\n".join(lines) for lines in blocks))


def extent(analysis: Analysis) -> str:
    rows, columns = counted(analysis.prepared.n_rows, "row"), counted(len(analysis.profiles.columns), "column")
    by = ", by direction" if analysis.model.preparation.metric == "cosine" else ""
    return f"{rows} in {counted(len(analysis.groups), 'group')}, on {columns}{by}"


def mark(contrast: float) -> str:
    return "▲" if contrast >= STANDS_OUT else "▼" if contrast <= -STANDS_OUT else ""


def facts(group: Group) -> list[tuple[str, list[str]]]:
    """What to tell about a group, as labels with their items."""
    told = [("Size", [f"{counted(group.size, 'row')} ({percent(group.share)})"])]
    if group.neighbor:
        told.append(("Border", [group.neighbor.phrase]))
    if group.size > len(group.typical):
        told.append(("Typical", [shortened(name, 60) for name in group.typical]))
    if group.members:
        told.append(("Members", [shortened(name, 60) for name in group.members]))
    return told + [(column, [f"{shortened(level, 60)} ({percent(share)})"]) for column, level, share in group.mostly]


def _groups(analysis: Analysis, width: int) -> Iterator[list[str]]:
    told = [[(shortened(label, 18), items) for label, items in facts(group)] for group in analysis.groups]
    margin = _INDENT + max(len(label) for group in told for label, _ in group) + 2
    for group, group_facts in zip(analysis.groups, told, strict=True):
        lines = wrapped(group.name, width, f"Group {group.number}: ")
        for label, items in group_facts:
            lines += wrapped_items(items, width, f"{' ' * _INDENT}{label}".ljust(margin))
        yield lines


def _centers(analysis: Analysis, width: int) -> Iterator[list[str]]:
    profiles = analysis.profiles
    shown = profiles.leading_columns(MOST_COLUMNS)
    table: list[list[str]] = [[" All rows ", *(f" {profiles.text(profiles.overall[j], j)} " for j in shown)]]
    for group, center, contrasts in zip(analysis.groups, profiles.centers, profiles.contrasts, strict=True):
        cells = (f" {profiles.text(center[j], j)} {mark(contrasts[j]) or ' '}" for j in shown)
        table.append([f"Group {group.number}  ", *cells])
    yield from aligned(["Centers", *(printable(profiles.columns[j]) for j in shown)], table, width)
    legend = "▲ well above all rows, ▼ well below." if any(map(mark, profiles.contrasts[:, shown].flat)) else ""
    if len(shown) < len(profiles.columns):
        legend += f" These {len(shown)} columns differ most between the groups; --json has all."
    if legend:
        yield wrapped(legend.strip(), width)


def prediction_text(model: Model, table: Table, prediction: Prediction, width: int = 80) -> str:
    blocks = [wrapped(f"{table.source}: {counted(table.n_all_rows, 'row')}", width), _sizes(model, prediction, width)]
    if table.n_all_rows <= MOST_LISTED:
        blocks.append(_rows(model, table, prediction))
    if prediction.warning:
        blocks.append(wrapped(prediction.warning, width))
    return with_printable_signs("\n\n".join("\n".join(lines) for lines in blocks))


def _sizes(model: Model, prediction: Prediction, width: int) -> list[str]:
    sizes = prediction.sizes
    digits = max(4, len(f"{sum(sizes):,}"))
    lines = [f"Group  {'Rows':>{digits}}  Share  In the fit  Name"]
    for group, (name, size, before) in enumerate(zip(model.group_names, sizes, model.sizes, strict=True), 1):
        now, then = percent(size / max(sum(sizes), 1)), percent(before / sum(model.sizes))
        lines += wrapped(name, width, f"{group:>5}  {size:>{digits},}  {now:>5}  {then:>10}  ")
    return lines


def _rows(model: Model, table: Table, prediction: Prediction) -> list[str]:
    names = [shortened(name, 50) for name in model.row_names(table).of(np.arange(table.n_rows))]
    margin = max(map(cell_len, names), default=0) + 2
    return [
        name + " " * (margin - cell_len(name)) + (f"group {group}" if group else "no group") + (", far" if far else "")
        for name, group, far in zip(names, prediction.groups, prediction.far, strict=True)
    ]
