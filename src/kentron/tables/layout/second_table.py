"""Where another table starts below the first. A blank row alone does not end a table, nor does a repeated header."""

import re
from collections.abc import Sequence

from kentron.tables.layout.finding import Layout
from kentron.tables.layout.head import Row
from kentron.tables.layout.shape import opens_table
from kentron.tables.spellings import REMARK_WITH_NUMBER, tidy_cell

_PAGE = r"(?i)\b(?:page|seite|página|pagina) [0-9]|\bcontinued\b|\bcont'?d\b"


def starts_table(layout: Layout, above: Sequence[Row], below: Sequence[Row], after_gap: bool) -> bool:
    """Whether the rows `below` open another table. `above` are the last rows with numbers of the first."""
    n_titles = next((at for at, row in enumerate(below) if not row.is_heading()), len(below))
    titles, rest = below[:n_titles], below[n_titles:]
    if not any(row.numbers for row in rest):
        return False
    titles = [row for row in titles if _is_title(row, layout)]
    header = [tidy_cell(cell) for cell in layout.header]
    if rest[0].cells == header:
        return bool(titles) and not any(re.search(_PAGE, row.first) for row in below[:n_titles])
    if opens_table(rest[0], above, rest[1:]):
        shares_a_name = any(own and own == name for own, name in zip(rest[0].cells, header, strict=False))
        return after_gap or shares_a_name or any(_is_unlike_names(row, above) for row in titles)
    return after_gap and not layout.has_sections and any(_is_unlike_names(row, above) for row in titles)


def _is_title(row: Row, layout: Layout) -> bool:
    """A printed report repeats its own title on each page."""
    is_note = re.match(REMARK_WITH_NUMBER, row.first) and not row.first.endswith(":")
    return not (row.is_comment() or is_note or row.first in layout.titles)


def _is_unlike_names(title: Row, above: Sequence[Row]) -> bool:
    """Whether a lone cell is not merely an item whose values are blank."""
    (position,) = title.filled
    names = [row.cells[position] for row in above if position in row.words]
    longest = max((len(name.split()) for name in names), default=1)
    return title.first.endswith(":") or len(title.first.split()) > longest + bool(names)
