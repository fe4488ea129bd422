"""The cells of delimited text: by Polars where it can, and else a record at a time."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Cells, positional_names
from kentron.tables.layout import Layout, Record, head_of
from kentron.tables.typing.numbers import shown_mark
from kentron.tables.typing.spellings import is_blank, tidy_cell

_TAIL_BYTES, _TAIL_LINES = 20_000, 100


@dataclass(frozen=True)
class DelimitedText:
    """UTF-8 text whose layout is known."""

    source: str
    data: bytes
    separator: str
    layout: Layout
    width: int
    lines_before: int
    """In the file, before `data`. The layout's `lines_above` count within `data`."""

    @cached_property
    def n_lines(self) -> int:
        return count_bytes(self.data, "\n") + (self.data[-1:] != b"\n")

    def whole_lines(self, n_rows: int) -> pl.Series | None:
        """None unless each line below the header is a row with all its cells, and none of them is quoted."""
        start = 0
        for _ in range(self.layout.lines_above):
            start = self.data.index(b"\n", start) + 1
        separators = count_bytes(self.data, self.separator) - self.data.count(self.separator.encode(), 0, start)
        if self.data.find(b'"', start) >= 0 or separators != n_rows * (self.width - 1) or self.width == 1:
            return None
        # No line holds a quotation mark, so as the separator it leaves each line whole.
        lines = self._parsed('"', {"line": pl.String()}, quote_char=None).to_series()
        return lines if len(lines) == n_rows else None

    def _parsed(self, separator: str, schema: dict[str, pl.DataType], **options: Any) -> pl.DataFrame:
        # Polars takes text that starts with "x^" for a zlib stream.
        shield = b"\n" if self.data.startswith(b"x") else b""
        skipped = self.layout.lines_above + len(shield)
        return pl.read_csv(
            shield + self.data, has_header=False, separator=separator, skip_lines=skipped, schema=schema, **options
        )

    def _records(self) -> Iterator[Record]:
        return records(self.source, self.data, self.separator, self.lines_before)

    def strings(self) -> Cells:
        return self._by_polars({}, {}) or self._by_records()

    def typed(self, decimal: str | None) -> Cells | None:
        """Let Polars parse the columns that hold plain numbers in the first and last rows, if they do throughout."""
        end = self.data[-_TAIL_BYTES:]
        tail = end.decode("utf-8", "ignore").splitlines()[1:] if b'"' not in end else []
        head = head_of(self._records(), self.layout.first_data_line)
        sample = [record.cells for record in head] + [line.split(self.separator) for line in tail[-_TAIL_LINES:]]
        types: dict[str, pl.DataType] = {}
        blanks = {}
        for position, name in enumerate(positional_names(self.width)):
            cells = {row[position] for row in sample if position < len(row)} - {""}
            blank = next((cell for cell in sorted(cells) if not cell[-1].isdigit() and is_blank(cell)), "")
            if plain_type := _plain_type(cells - {blank}, decimal):
                types[name] = plain_type
                blanks[name] = blank
        return self._by_polars(types, {name: blank for name, blank in blanks.items() if blank}) if types else None

    def without_empty_lines(self, cells: Cells) -> Cells:
        """An empty line is no row, except in a table of one column."""
        if self.width == 1:
            return cells
        blank = np.flatnonzero(cells.frame.to_series().str.strip_chars().fill_null("").eq("").to_numpy())
        lines = self.data.split(b"\n") if len(blank) else []
        empty = [row for row in blank if not lines[cells.lines[row] - self.lines_before - 1].strip(b" \r")]
        return cells.take(np.delete(np.arange(len(cells.lines)), empty))

    def _by_polars(self, types: dict[str, pl.DataType], blanks: dict[str, str]) -> Cells | None:
        """None where Polars fails, or its rows cannot be matched with the lines."""
        n_lines = self.n_lines
        if n_lines * self.width > limits.MAX_SPANNED_CELLS + len(self.data) - n_lines:
            raise limits.too_sparse(self.source, n_lines, self.width)
        unpaired_quote = b'"' in self.data and self.data.count(b'"') % 2
        if self.separator == " " or unpaired_quote or _pads_quotes(self.data, self.separator):
            return None
        schema = {name: types.get(name, pl.String()) for name in positional_names(self.width)}
        try:
            frame = self._parsed(self.separator, schema, null_values=blanks or None, missing_columns="insert")
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        lines = np.arange(frame.height) + (self.lines_before + self.layout.lines_above + 1)
        if self.layout.lines_above + frame.height != n_lines:
            breaks = np.zeros(frame.height, np.int64)
            for column in frame.select(pl.col(pl.String)):
                breaks += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
            if self.layout.lines_above + frame.height + breaks.sum() != n_lines:
                return None
            lines += breaks.cumsum() - breaks
        return Cells(frame, lines)

    def _by_records(self) -> Cells:
        rows, lines, misfits = [], [], {}
        for record in self._records():
            if record.line > self.lines_before + self.layout.lines_above:
                cells = record.cells if len(record.cells) == self.width else self._fitted(record)
                if cells is None:
                    misfits[record.line] = record.cells
                rows.append(cells or [self.separator.join(record.cells)] + [""] * (self.width - 1))
                lines.append(record.line)
        frame = pl.DataFrame(rows, dict.fromkeys(positional_names(self.width), pl.String), orient="row")
        return Cells(frame.select(pl.all().replace("", None)), np.array(lines, np.int64), misfits=misfits)

    def _fitted(self, record: Record) -> list[str] | None:
        """A record of another width than the table's, unless its values may have slipped into other columns."""
        padding = [""] * (self.width - len(record.cells))
        if padding and (self.separator != " " or not any(record.cells)):
            return record.cells + padding
        named = max((at + 1 for at, name in enumerate(self.layout.header) if name.strip()), default=self.width)
        return None if padding or any(map(tidy_cell, record.cells[named:])) else record.cells[: self.width]


def records(source: str, data: bytes, separator: str, lines_before: int = 0) -> Iterator[Record]:
    """The records of UTF-8 text. A space as separator stands for any run of spaces and tabs."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        stream = io.BytesIO(data)
        while raw := stream.readline(limits.MAX_LINE_BYTES):
            if len(raw) == limits.MAX_LINE_BYTES:
                raise InputError(
                    f"{source} has a line over the limit of {limits.MAX_LINE_BYTES:,} bytes. Give each item its own."
                )
            line = raw.decode("utf-8")
            # NumPy writes its header as a comment.
            taken.append(line.replace("\t", " ").removeprefix("# ").strip() + "\n" if separator == " " else line)
            yield taken[-1]

    reader = csv.reader(
        lines(), delimiter=separator, skipinitialspace=separator == " " or _pads_quotes(data, separator)
    )
    line = lines_before + 1
    try:
        for cells in reader:
            if cells and (len(taken) > 1 or cells[-1].endswith("\n")):
                _check_quotes(source, line, taken, separator)
            yield Record(line, lines_before + reader.line_num, cells)
            line = lines_before + reader.line_num + 1
            taken.clear()
    except csv.Error as error:
        raise limits.long_cell(source, line) from error


def _pads_quotes(data: bytes, separator: str) -> bool:
    """Whether spaces stand between a separator and a quotation mark, which Polars would take as part of the cell."""
    return f'{separator} "'.encode() in data if b'"' in data else False


def _check_quotes(source: str, line: int, lines: list[str], separator: str) -> None:
    """A quotation mark that is never closed would swallow the rows after it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{source}, row {line}: a quotation mark is never closed. Close or remove it.") from error


def count_bytes(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    view, step = np.frombuffer(data, np.uint8), 2**18
    return sum(int(np.count_nonzero(view[at : at + step] == ord(character))) for at in range(0, len(view), step))


def _plain_type(cells: set[str], decimal: str | None) -> pl.DataType | None:
    """The type of cells that can be read in only one way. Int64 makes Polars stop at a later 1.850."""
    if cells and all(re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", cell) for cell in cells):
        return pl.Int64()
    plain = all(re.fullmatch(r"-?(?:[0-9]*\.)?[0-9]+(?:[eE][-+]?[0-9]+)?", cell) for cell in cells)
    return pl.Float64() if plain and decimal != "," and shown_mark(cells) else None
