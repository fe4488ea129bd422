"""Delimited text, a record at a time: for a file's first rows, and for files too irregular for Polars."""

import csv
import io
from collections.abc import Iterator

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.layout import Record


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

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=separator == " " or pads_quotes(data, separator))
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


def pads_quotes(data: bytes, separator: str) -> bool:
    """Whether spaces stand between a separator and a quotation mark, which Polars would take as part of the cell."""
    return f'{separator} "'.encode() in data if b'"' in data else False


def _check_quotes(source: str, line: int, lines: list[str], separator: str) -> None:
    """A quotation mark that is never closed would swallow the rows after it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{source}, row {line}: a quotation mark is never closed. Close or remove it.") from error
