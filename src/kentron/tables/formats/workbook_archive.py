"""The zip archive of an xlsx file, made safe and complete for the parser."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

from kentron.errors import InputError
from kentron.tables import limits

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*?\bt=)"e"')
# A formula whose value is an empty text has the type "str".
_UNCOMPUTED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class Archive(NamedTuple):
    data: bytes
    has_uncomputed_formulas: bool
    """As in a workbook that a program wrote, and no spreadsheet has opened."""


def checked_archive(source: str, data: bytes) -> Archive:
    """Refuse what would exhaust memory: the parser holds the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise limits.too_large_unpacked(source, limits.MAX_WORKBOOK_BYTES, "Save the sheet as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source} is an archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        has_errors = has_uncomputed = False
        for _, content in _parts(archive):
            # Up to column Z, even a sheet with every row is under the limit.
            if re.search(rb' r="[A-Z](?:[A-Z]|[0-9]{8})', content):
                _check_span(source, content)
            has_errors |= b' t="e"' in content
            has_uncomputed |= b"</f>" in content and bool(_UNCOMPUTED.search(content))
        return Archive(_with_errors_as_text(archive) if has_errors else data, has_uncomputed)


def _parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    for name in dict.fromkeys(archive.namelist()):
        # Reading a part also proves that it is no larger than it claims.
        with archive.open(name) as stream:
            yield name, stream.read(archive.getinfo(name).file_size + 1)


def _with_errors_as_text(archive: zipfile.ZipFile) -> bytes:
    """The parser would drop #DIV/0! and #N/A, and fail on newer errors such as #SPILL!."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name, content in _parts(archive):
            copy.writestr(name, _ERROR_CELL.sub(rb'\1"str"', content) if b' t="e"' in content else content)
    return buffer.getvalue()


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_span(source: str, sheet: bytes) -> None:
    letters = set(re.findall(rb' r="([A-Z]{1,7})[0-9]+"[^>/]*>', sheet))
    rows = set(re.findall(rb' r="[A-Z]+([0-9]{1,10})"[^>/]*>', sheet))
    last = max(letters, key=lambda column: (len(column), column), default=b"A")
    n_columns = column_number(last)
    n_rows = max(map(int, rows), default=0)
    if n_rows * n_columns > limits.MAX_SPANNED_CELLS:
        raise limits.too_sparse(source, n_rows, n_columns)
