"""Where a saved model puts new rows, as plain text."""

import numpy as np
from rich.cells import cell_len

from kentron.grouping import Model, Prediction
from kentron.tables import Table
from kentron.text import counted, percent, shortened, with_printable_signs
from kentron.views.layout import wrapped

MOST_LISTED = 40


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
