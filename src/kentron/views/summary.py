"""The groups, and where a saved model puts new rows, as plain text for a terminal."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from kentron.grouping import Analysis, Model, Prediction
from kentron.grouping.explanation.groups import Group
from kentron.grouping.explanation.profile_lines import ProfileLine
from kentron.grouping.explanation.profiles import STANDS_OUT, Profiles
from kentron.tables import Table
from kentron.text import amount, counted, listed, percent, printable, shortened, with_printable_signs
from kentron.views.layout import aligned, wrapped, wrapped_items

MOST_COLUMNS = 60
MOST_DESCRIBED = 8
_INDENT = 2
MOST_LISTED = 40
_MOST_NUMBERED = 8
SCREEN = 60
"""In lines."""
_LEAST_FOR_CENTERS, _ALWAYS_CARDS = 16, 3
Block = list[str]


def summary_text(analysis: Analysis, width: int, with_notes: bool, height: int = SCREEN) -> str:
    """The less telling parts give way where the text would be higher than `height`."""
    blocks = [
        wrapped(f"{analysis.prepared.table.source}: {extent(analysis)}", width),
        wrapped(" ".join(analysis.verdict), width),
    ]
    if changes := analysis.changes:
        told = (line for sentence in changes.sentences for line in wrapped(sentence, width, " " * _INDENT))
        blocks.append([*wrapped(f"Since {changes.source}:", width), *told])
    groups, untold = _groups(analysis.groups, width, height - _height(blocks) - _LEAST_FOR_CENTERS // 4)
    blocks += groups
    centers, unshown = _centers(
        analysis.profiles, width, max(height - _height(blocks), 0 if untold else _LEAST_FOR_CENTERS)
    )
    blocks += centers
    if untold or unshown:
        blocks.append(wrapped(f"--report and --json also give {listed(untold + unshown)}.", width))
    if with_notes and analysis.notes:
        blocks.append([line for note in analysis.notes for line in wrapped(note, width, "- ")])
    return with_printable_signs("\n\n".join("\n".join(lines) for lines in blocks))


def extent(analysis: Analysis) -> str:
    rows, columns = counted(analysis.prepared.n_rows, "row"), counted(len(analysis.profiles.columns), "column")
    by = ", by direction" if analysis.model.preparation.metric == "cosine" else ""
    return f"{rows} in {counted(len(analysis.groups), 'group')}, on {columns}{by}"


def mark(contrast: float) -> str:
    return "▲" if contrast >= STANDS_OUT else "▼" if contrast <= -STANDS_OUT else ""


def size_text(group: Group) -> str:
    rows = counted(group.size, "row")
    if group.weight is None:
        return f"{rows} ({percent(group.share)})"
    return f"{amount(group.weight)} by weight ({percent(group.share)}) in {rows}"


def facts(group: Group) -> list[tuple[str, list[str]]]:
    """What to tell about a group, as labels with their items."""
    told = [("Most are", [group.description])] if group.name != group.description else []
    # A long list of row numbers tells nothing.
    is_listed = group.members and (group.size <= _MOST_NUMBERED or not group.members[-1].startswith("row "))
    told.append(("Size", [size_text(group)]))
    if group.rule:
        told.append(("Rule", [f"{group.rule.text} ({group.rule.phrase})"]))
    if group.stability is not None:
        told.append(("Stability", [f"{group.stability:.2f} ({group.stability_word})"]))
    if group.neighbor:
        told.append(("Border", [group.neighbor.phrase]))
    if group.size > len(group.typical) and not (is_listed and group.size <= _MOST_NUMBERED):
        told.append(("Typical", [shortened(name, 60) for name in group.typical]))
    if is_listed:
        told.append(("Members", [shortened(name, 60) for name in group.members]))
    told += [(column, list(words)) for column, words in group.words]
    return told + [(column, [f"{shortened(level, 60)} ({percent(share)})"]) for column, level, share in group.mostly]


def _cards(groups: Sequence[Group], width: int) -> list[Block]:
    told = [[(shortened(label, 18), items) for label, items in facts(group)] for group in groups]
    margin = _INDENT + max(cell_len(label) for group in told for label, _ in group) + 2
    cards = [wrapped(group.name, width, f"Group {group.number}: ") for group in groups]
    for card, group_facts in zip(cards, told, strict=True):
        for label, items in group_facts:
            card += wrapped_items(items, width, " " * _INDENT + label + " " * (margin - _INDENT - cell_len(label)))
    return cards


def _list(groups: Sequence[Group], width: int, with_rules: bool) -> Block:
    """A line for each group, where their cards would take too much room."""
    rows = [("Group", "Rows" if groups[0].weight is None else "Weight", "Share", "Stability")]
    rows += [(str(g.number), amount(g.mass), percent(g.share), f"{g.stability or 0:.2f}") for g in groups]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *leads = ("".join(f"{cell:>{own}}  " for cell, own in zip(row, widths, strict=True)) for row in rows)
    lines = [f"{head}Name{' and rule' * with_rules}"]
    for group, lead in zip(groups, leads, strict=True):
        lines += wrapped(group.name if with_rules else shortened(group.name, max(width - len(lead), 10)), width, lead)
        if with_rules and group.rule:
            lines += wrapped(f"{group.rule.text} ({group.rule.phrase})", width, " " * (widths[0] + 2))
    return lines


def _groups(groups: Sequence[Group], width: int, room: int) -> tuple[list[Block], list[str]]:
    """The fullest form that fits, and what it leaves out."""
    if len(groups) < room and (_height(cards := _cards(groups, width)) <= room or len(groups) <= _ALWAYS_CARDS):
        return cards, []
    if len(groups) < room and len(lines := _list(groups, width, with_rules=True)) <= room:
        return [lines], ["the groups' members and borders"]
    if rest := len(groups[MOST_LISTED:]):
        return [_list(groups[:MOST_LISTED], width, with_rules=False)], [f"{counted(rest, 'more group')}", "the rules"]
    return [_list(groups, width, with_rules=False)], ["the rules"]


def legend(lines: Sequence[ProfileLine]) -> str:
    """What a reader needs to know about these lines of the table of centers."""
    sentences = {
        "A category shows its most common value, with its share.": any(
            line.statistic == "most common" for line in lines
        ),
        "A skewed column shows its median below its mean.": any("median" in line.statistic for line in lines),
        "Where a figure rests on few of the members, n says on how many.": any(line.has_few_values for line in lines),
    }
    return " ".join(sentence for sentence, is_needed in sentences.items() if is_needed)


def _table(lines: Sequence[ProfileLine], width: int) -> list[Block]:
    labels, rows = ["Centers"], [[" All rows ", *(f"Group {group + 1}  " for group in range(len(lines[0].heights)))]]
    first_described = next((line for line in lines if not line.forms_groups), None)
    for line in lines:
        if line is first_described:
            labels.append("Not grouped on:")
            rows.append([""] * len(rows[0]))
        labels.append(f"  {line.statistic}" if "median" in line.statistic else printable(line.label))
        cells = (f" {text} {mark(height) or ' '}" for text, height in zip(line.texts, line.heights, strict=False))
        rows.append([f" {line.texts[-1]} ", *cells])
    has_marks = any(mark(height) for line in lines for height in line.heights)
    key = f"{'▲ well above all rows, ▼ well below.' * has_marks} {legend(lines)}".strip()
    return [*aligned(labels, list(zip(*rows, strict=True)), width), *[wrapped(key, width)] * bool(key)]


def _centers(profiles: Profiles, width: int, room: int) -> tuple[list[Block], list[str]]:
    """As many of the most telling columns as fit, and what that leaves out."""
    n_columns, n_described = len(profiles.columns), len(profiles.described)
    for most in range(min(n_columns + n_described, MOST_COLUMNS), 0, -1) if len(profiles.sizes) < room else ():
        described = min(n_described, MOST_DESCRIBED, max(most - n_columns, (most + 1) // 2))
        if min(most, n_columns) + described > room:
            continue
        if _height(blocks := _table(profiles.lines(most, described), width)) <= room:
            rest = max(n_columns - most, 0) + n_described - described
            return blocks, [counted(rest, "less telling column")] * bool(rest)
    return [], ["the centers"]


def _height(blocks: Sequence[Block]) -> int:
    return sum(len(block) + 1 for block in blocks)


def prediction_text(model: Model, table: Table, prediction: Prediction, width: int = 80) -> str:
    blocks = [wrapped(f"{table.source}: {counted(table.n_all_rows, 'row')}", width), _sizes(model, prediction, width)]
    if table.n_all_rows <= MOST_LISTED:
        blocks.append(_rows(model, table, prediction))
    blocks += [wrapped(warning, width) for warning in (prediction.warning, prediction.drift_warning) if warning]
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
    own = [f" ({shortened(name, 40)})" * model.has_own_names for name in model.group_names]
    labels = ["no group", *(f"group {group}{name}" for group, name in enumerate(own, 1))]
    return [
        name + " " * (margin - cell_len(name)) + labels[group] + ", far" * bool(far)
        for name, group, far in zip(names, prediction.groups, prediction.far, strict=True)
    ]
