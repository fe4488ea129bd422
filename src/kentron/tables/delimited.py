"""CSV and its kin: bytes to a header and cells."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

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


def read_delimited(source: str, raw: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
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
    text = _Text(source, data, separator, layout, width)

    notes = list(layout.notes)
    if options.sep is None and not declared and separator != "," and width > 1:
        notes.insert(0, f"Split the rows at {_SEPARATOR_WORDS[separator]} (--sep C for another separator).")
    if options.encoding is None and encoding == "cp1252":
        notes.insert(0, "Read the text as Windows-1252 (--encoding E for another encoding).")
    typed = text.typed(rows, options.decimal) if len(data) >= TYPED_FROM_BYTES else None
    cells = typed or text.strings()
    return Body(
        source,
        layout.header or ("",) * width,
        cells,
        tuple(notes),
        laid_out=True,
        separator=separator,
        byte_order_mark=encoding != "utf_8" or raw.startswith(codecs.BOM_UTF8),
        verbatim=lambda: text.without_empty_lines(text.strings() if typed else cells),
        first_data_line=layout.first_data_line,
    )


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

    def strings(self) -> Cells:
        return self._by_polars({}, {}) or self._by_records()

    def typed(self, head: list[Record], decimal: str | None) -> Cells | None:
        """Let Polars parse the columns that hold plain numbers in the first and last rows, if they do throughout."""
        tail = self.data[-20_000:].decode("utf-8", "ignore").splitlines()[1:] if b'"' not in self.data[-20_000:] else []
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
        empty = [row for row in blank if not lines[cells.lines[row] - 1].strip(b" \r")]
        return cells.take(np.delete(np.arange(len(cells.lines)), empty))

    def _by_polars(self, types: dict[str, pl.DataType], blanks: dict[str, str]) -> Cells | None:
        n_lines = np.count_nonzero(np.frombuffer(self.data, np.uint8) == ord("\n")) + (self.data[-1:] != b"\n")
        if n_lines * self.width > limits.MAX_SPANNED_CELLS + len(self.data):
            raise limits.too_sparse(self.source, int(n_lines), self.width)
        unpaired_quote = b'"' in self.data and self.data.count(b'"') % 2
        if self.separator == " " or unpaired_quote or pads_quotes(self.data, self.separator):
            return None
        # Polars takes text that starts with "x^" for a zlib stream.
        shield = b"\n" if self.data.startswith(b"x") else b""
        try:
            frame = pl.read_csv(
                shield + self.data,
                has_header=False,
                separator=self.separator,
                skip_lines=self.layout.lines_above + len(shield),
                schema={name: types.get(name, pl.String()) for name in positional_names(self.width)},
                null_values=blanks or None,
                missing_columns="insert",
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        lines = np.arange(frame.height) + self.layout.lines_above + 1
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
        for record in records(self.source, self.data, self.separator):
            if record.line > self.layout.lines_above:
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


def _plain_type(cells: set[str], decimal: str | None) -> pl.DataType | None:
    """The type of cells that can be read in only one way. Int64 makes Polars stop at a later 1.850."""
    if cells and all(re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", cell) for cell in cells):
        return pl.Int64()
    plain = all(re.fullmatch(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?", cell) for cell in cells)
    return pl.Float64() if plain and decimal != "," and shown_mark(cells) else None
