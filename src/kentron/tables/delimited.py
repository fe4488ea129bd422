"""CSV and its kin: bytes to a header and cells."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import charset_normalizer
import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body, Cells, positional_names
from kentron.tables.layout import Layout, Record, find_layout
from kentron.tables.numbers import shown_mark
from kentron.tables.options import ReadOptions
from kentron.tables.records import find_separator, head_of, pads_quotes, records
from kentron.tables.spellings import REMARK_WITH_NUMBER, is_blank, is_number, tidy_cell

TYPED_FROM_BYTES = 200_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATOR_WORDS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", " ": "spaces"}


@dataclass(frozen=True)
class Dialect:
    """What the start of a file tells about all of it."""

    source: str
    options: ReadOptions
    separator: str
    layout: Layout
    width: int
    notes: tuple[str, ...]
    byte_order_mark: bool

    def part(self, raw: bytes, lines_before: int, is_continued: bool) -> Body:
        """Whole lines from anywhere in the file."""
        data, encoding = _as_utf8(self.source, raw, self.options.encoding)
        return replace(self.body(data, encoding, lines_before), is_continued=is_continued)

    def body(self, data: bytes, encoding: str, lines_before: int = 0) -> Body:
        layout = replace(self.layout, lines_above=max(self.layout.lines_above - lines_before, 0))
        text = _Text(self.source, data, self.separator, layout, self.width, lines_before)
        typed = text.typed(self.options.decimal) if len(data) >= TYPED_FROM_BYTES else None
        cells = typed or text.strings()
        guessed = self.options.encoding is None and encoding == "cp1252"
        return Body(
            self.source,
            layout.header or ("",) * self.width,
            cells,
            ("Read the text as Windows-1252 (--encoding E for another encoding).",) * guessed + self.notes,
            laid_out=True,
            separator=self.separator,
            byte_order_mark=self.byte_order_mark,
            verbatim=lambda: text.without_empty_lines(text.strings() if typed else cells),
            whole_lines=partial(text.whole_lines, len(cells.lines)) if typed else None,
            first_data_line=layout.first_data_line,
        )


def read_delimited(source: str, raw: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    dialect, data, encoding = dialect_of(source, raw, options, expected)
    return dialect.body(data, encoding)


def dialect_of(source: str, raw: bytes, options: ReadOptions, expected: Sequence[str]) -> tuple[Dialect, bytes, str]:
    """The dialect, the text as UTF-8, and the encoding that it came in."""
    data, encoding = _as_utf8(source, raw, options.encoding)
    # Excel's own way to name the separator. Its line stays, empty, so that the line numbers hold.
    declared = re.match(rb'"?sep=([^\r\n"\x80-\xff])"?[,;\t]*(?=\r?\n)', data)
    if declared:
        data = data[declared.end() :]
    separator = options.sep or (declared[1].decode() if declared else find_separator(source, data))
    head = head_of(records(source, data, separator), options.header_row or 0)
    limits.check_width(source, max((len(record.cells) for record in head), default=0))
    if not head and options.header_row:
        head = head_of(records(source, data, separator))
    layout = find_layout(source, _with_row_names(head, separator, data), options.header_row, expected)
    rows = [record for record in head if record.line >= layout.first_data_line]
    width = len(layout.header) or _usual_width(rows)
    notes = list(layout.notes)
    if options.sep is None and not declared and separator != "," and width > 1:
        notes.insert(0, f"Split the rows at {_SEPARATOR_WORDS[separator]} (--sep C for another separator).")
    marked = encoding != "utf_8" or raw.startswith(codecs.BOM_UTF8)
    return Dialect(source, options, separator, layout, width, tuple(notes), marked), data, encoding


def _as_utf8(source: str, raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text with a line feed at each line's end, and the encoding that it came in."""
    if encoding is None:
        # Digits and odd symbols tell the library's scores little, so the first encoding that fits at all wins.
        matches = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=np.inf)
        encoding = next((name for name in _ENCODINGS for match in matches if name in match.could_be_from_charset), None)
        if encoding is None:
            raise _not_text(source)
    try:
        data = raw if encoding == "utf_8" and raw.isascii() else raw.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f'--encoding {encoding!r} is not known. Give one such as "utf-8" or "cp1251".') from error
    except ValueError as error:
        raise InputError(f"{source} is not {encoding} text. Name its encoding with --encoding.") from error
    start = data[:4000]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > 2 + len(start) // 20:
        raise _not_text(source)
    data = data.removeprefix(codecs.BOM_UTF8)
    return (re.sub(rb"\r(?!\n)", b"\n", data) if b"\r" in data else data), encoding


def _not_text(source: str) -> InputError:
    return InputError(
        f"{source} is not a table in text, xlsx, Parquet or .npy form. Save it as one, or name its --encoding."
    )


def _with_row_names(head: list[Record], separator: str, data: bytes) -> list[Record]:
    """R writes no cell above its row names. Between bare commas, that shape is more likely a stray decimal comma."""
    if len(head) < 2 or (separator == "," and not data.startswith(b'"')):
        return head
    first, *rest = head
    shifted = all(len(record.cells) == len(first.cells) + 1 for record in rest) and any(r.cells[-1] for r in rest)
    if shifted and len({record.cells[0] for record in rest}) == len(rest) and not all(map(is_number, first.cells)):
        return [first._replace(cells=["", *first.cells]), *rest]
    return head


def _usual_width(rows: list[Record]) -> int:
    widths = sorted(len(record.cells) for record in rows)
    return widths[len(widths) // 2]


@dataclass(frozen=True)
class _Text:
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
        tail = self.data[-20_000:].decode("utf-8", "ignore").splitlines()[1:] if b'"' not in self.data[-20_000:] else []
        head = head_of(self._records(), self.layout.first_data_line)
        sample = [record.cells for record in head] + [line.split(self.separator) for line in tail[-100:]]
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
        n_lines = self.n_lines
        if n_lines * self.width > limits.MAX_SPANNED_CELLS + len(self.data):
            raise limits.too_sparse(self.source, n_lines, self.width)
        unpaired_quote = b'"' in self.data and self.data.count(b'"') % 2
        if self.separator == " " or unpaired_quote or pads_quotes(self.data, self.separator):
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
        rows, lines = [], []
        for record in self._records():
            if record.line > self.lines_before + self.layout.lines_above:
                rows.append(record.cells if len(record.cells) == self.width else self._fitted(record))
                lines.append(record.line)
        frame = pl.DataFrame(rows, dict.fromkeys(positional_names(self.width), pl.String), orient="row")
        return Cells(frame.select(pl.all().replace("", None)), np.array(lines, np.int64))

    def _fitted(self, record: Record) -> list[str]:
        """A record of another width than the table's, unless its values may have slipped into other columns."""
        cells = [tidy_cell(cell) for cell in record.cells]
        padding = [""] * (self.width - len(cells))
        if padding and self.separator != " ":
            return record.cells + padding
        named = max((at + 1 for at, name in enumerate(self.layout.header) if name.strip()), default=self.width)
        if not padding and not any(cells[named:]):
            return record.cells[: self.width]
        if not any(map(is_number, cells)) or re.match(REMARK_WITH_NUMBER, " ".join(cells[: 1 + bool(padding)])):
            return [self.separator.join(record.cells)] + [""] * (self.width - 1)
        raise InputError(
            f"{self.source}, row {record.line} has {len(record.cells)} cells where the table has {self.width}. Put "
            "quotation marks around a cell that holds the separator, or correct the guess with --sep or --header-row."
        )


def count_bytes(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    view, step = np.frombuffer(data, np.uint8), 2**18
    return sum(int(np.count_nonzero(view[at : at + step] == ord(character))) for at in range(0, len(view), step))


def _plain_type(cells: set[str], decimal: str | None) -> pl.DataType | None:
    """The type of cells that can be read in only one way. Int64 makes Polars stop at a later 1.850."""
    if cells and all(re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", cell) for cell in cells):
        return pl.Int64()
    plain = all(re.fullmatch(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?", cell) for cell in cells)
    return pl.Float64() if plain and decimal != "," and shown_mark(cells) else None
