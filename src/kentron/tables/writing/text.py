"""Writing CSV and TSV, with each cell as it was written."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from kentron.tables.cells import as_strings
from kentron.tables.table import Table
from kentron.tables.typing.spellings import ANY_NUMBER, tidy
from kentron.tables.writing.columns import Added, output_columns, spread


def write_text(titles: list[str], table: Table, added_to: Callable[[Table], Added], path: Path) -> None:
    """A semicolon file stays one, so that it opens in the spreadsheet that wrote it."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if table.body.separator == ";" else ","
    comma = table.body.separator is not None and any(column.decimal == "," for column in table.columns)

    def rows_of(part: Table) -> tuple[pl.DataFrame, bool]:
        added = added_to(part)
        extended = _extended_lines(part, added) if separator == part.body.separator else None
        columns = extended or [_text_cells(output.cells, comma) for output in output_columns(part, added, typed=False)]
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)}), not extended

    def append(rows: tuple[pl.DataFrame, bool]) -> None:
        frame, may_quote = rows
        frame.write_csv(
            file, include_header=False, separator=separator, quote_style="necessary" if may_quote else "never"
        )

    names = _defused(pl.Series([title or None for title in titles], dtype=pl.String)).to_list()
    with path.open("wb") as file:
        header = pl.DataFrame([names], dict.fromkeys(map(str, range(len(names))), pl.String), orient="row")
        header.write_csv(file, include_header=False, separator=separator, include_bom=table.body.byte_order_mark)
        table.stream("writing", rows_of, append)


def _extended_lines(table: Table, added: Added) -> list[pl.Series] | None:
    """The quick way: the source's own lines, uncut, and then the added columns. None if a cell needs a change."""
    cells = table.body.cells
    columns = [spread(values, table, cells) for values in added.values()]
    is_plain = all(column.dtype.is_integer() or column.dtype == pl.Boolean for column in columns)
    if not (table.body.whole_lines and is_plain):
        return None
    if any(_defused(text) is not text for text in cells.frame.select(pl.col(pl.String))):
        return None
    lines = table.body.whole_lines()
    return None if lines is None else [lines, *columns]


def _text_cells(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        return cells.cast(pl.String).str.replace(".", ",", literal=True) if decimal_comma else cells
    return cells if cells.dtype.is_numeric() else _defused(as_strings(cells))


def _defused(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    rows = (cells.str.contains(r"^\s*[-=+@]") & cells.cast(pl.Float64, strict=False).is_null()).arg_true()
    suspects = cells.gather(rows)
    harmless = tidy(suspects).str.contains(f"{ANY_NUMBER}|^-+$")
    return cells if harmless.all() else cells.clone().scatter(rows.filter(~harmless), "'" + suspects.filter(~harmless))
