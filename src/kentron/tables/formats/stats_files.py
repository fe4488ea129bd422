"""SPSS, Stata and SAS files, through pyreadstat: their dates, value labels and declared missing values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body, narrowed
from kentron.tables.formats.frames import from_columns
from kentron.tables.formats.isolation import read_apart
from kentron.tables.formats.value_labels import Labels, labelled, non_answers
from kentron.tables.options import ReadOptions
from kentron.text import quoted


class StatsFormat(NamedTuple):
    program: str
    start: bytes
    """A pattern for its first bytes."""


# By the name of pyreadstat's reader.
STATS_FORMATS = {
    "sav": StatsFormat("SPSS", rb"\$FL[23]"),
    "por": StatsFormat("SPSS", rb"(?s).{40}ASCII SPSS PORT FILE|.{456,480}SPSSPORT"),
    "dta": StatsFormat("Stata", rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0"),
    "sas7bdat": StatsFormat("SAS", rb"\0{12}\xc2\xea\x81\x60"),
    "xport": StatsFormat("SAS", rb"HEADER RECORD\*{7}LIB"),
}
_EPOCHS = {"SPSS": datetime(1582, 10, 14), "Stata": datetime(1960, 1, 1), "SAS": datetime(1960, 1, 1)}
_SECOND, _DAY = 1000, 86_400_000
# A display format is the only sign of a date. Each comes with its type, and with its unit in milliseconds.
_CLOCKS: dict[str, list[tuple[str, Any, int]]] = {
    "SPSS": [
        (r"DATETIME|YMDHMS", pl.Datetime("ms"), _SECOND),
        (r"[AEJS]?DATE|QYR|MOYR|WKYR", pl.Date, _SECOND),
        (r"[MD]?TIME", pl.Duration("ms"), _SECOND),
    ],
    "Stata": [(r"%-?t[cC].*", pl.Datetime("ms"), 1), (r"%-?t?d.*", pl.Date, _DAY)],
    "SAS": [
        (r"DATETIME|DATEAMPM|MDYAMPM|NLDATM[A-Z]*|DT(DATE|MONYY|YEAR)|(E|B|IS)8601D[TNZ]", pl.Datetime("ms"), _SECOND),
        (
            r"(NL|WEEK|WORD)?DAT[EX]|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|MONYY|YYMON|JULIAN|YEAR",
            pl.Date,
            _DAY,
        ),
        (r"(E|B|IS)8601DA", pl.Date, _DAY),
        (r"TIME(AMPM)?|HHMM|MMSS|TOD|(E|B|IS)8601TM", pl.Duration("ms"), _SECOND),
    ],
}
# Stata counts these periods from 1960, so many to a year.
_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}
_MOST_YEARS = 8000
_TRANSPORT_RECORD_BYTES = 80
# The record above a table's rows. Version 8 counts them in it, and version 5 has zeros there.
_TRANSPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS.{5}HEADER RECORD!{7} *(?P<count>[0-9]{0,15})")
_TRANSPORT_TABLE = b"HEADER RECORD*******MEMB"


def read_stats_file(source: str, data: bytes, kind: str, options: ReadOptions, path: Path) -> Body:
    program = STATS_FORMATS[kind].program
    if not find_spec("pyreadstat"):
        raise InputError(
            f"{source} is a file of {program}, which needs pyreadstat. Run pip install pyreadstat, or"
            ' pip install ".[stats]" in the Kentron checkout.'
        )
    # pyreadstat reads these two formats as far as they go, and does not notice if they are cut short.
    if (kind == "xport" and len(data) % _TRANSPORT_RECORD_BYTES) or (
        kind == "por" and not data.rstrip(b"\r\n\x1a ").endswith(b"Z")
    ):
        raise _damaged(source, program)
    # It would also read the headers of a second table as rows of the first.
    if kind == "xport" and data.count(_TRANSPORT_TABLE) > 1:
        raise InputError(f"{source} is a SAS library of several tables. Save the one to group in a file of its own.")
    # The bytes may have come from a pipe or a gzip file, and pyreadstat takes only a path before version 1.3.
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        copy.write_bytes(data)
        return read_apart(partial(_body, source, copy, kind, options, path), _damaged(source, program))


def _body(source: str, copy: Path, kind: str, options: ReadOptions, path: Path) -> Body:
    program = STATS_FORMATS[kind].program
    with _damage_named(source, program):
        cells, metadata = _parsed(source, copy, kind, options.encoding)
    if kind == "xport" and not _has_all_rows(copy.read_bytes(), sum(metadata.variable_storage_width.values())):
        raise _damaged(source, program)
    all_labels, notes = _catalog(path, metadata) if program == "SAS" else (metadata.variable_value_labels, [])
    columns, blanked = [], []
    for name in metadata.column_names:
        missing = metadata.missing_ranges.get(name, [])
        codes = _without_declared(_series(cells.pop(name), metadata.readstat_variable_types[name]), missing)
        labels = _answer_labels(all_labels.get(name, {}), missing, codes.dtype)
        if not options.keep_999 and (unanswered := non_answers(codes, labels)):
            blanked += [name] if codes.is_in(unanswered).any() else []
            codes = codes.replace(unanswered, None)
            labels = {code: label for code, label in labels.items() if code not in unanswered}
        dates = _dates(codes, program, metadata.original_variable_types.get(name) or "")
        columns.append(
            narrowed(labelled(codes, labels, metadata.variable_measure.get(name))) if dates is None else dates
        )
    if blanked:
        notes.append(
            f'In {quoted(blanked)}, read the codes with labels such as "Refused" as blanks (--keep-999 keeps them).'
        )
    return replace(from_columns(source, metadata.column_names, columns), notes=tuple(notes))


def _parsed(source: str, file: Path, kind: str, encoding: str | None) -> tuple[dict[str, Any], Any]:
    import pyreadstat

    settings: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    settings |= {"encoding": encoding} if encoding else {}
    # Only so does pyreadstat tell which of SPSS's codes are declared missing. Stata's and SAS's come as blanks.
    settings |= {"user_missing": True} if kind == "sav" else {}
    read = partial(getattr(pyreadstat, f"read_{kind}"), str(file), **settings)
    _, metadata = read(metadataonly=True)
    limits.check_width(source, metadata.number_columns)
    limits.check_cells(source, (metadata.number_rows or 0) * metadata.number_columns)
    # Where the header does not count the rows, one too many is enough to tell.
    row_limit = 0 if metadata.number_rows else limits.MAX_OBJECT_CELLS // metadata.number_columns + 1
    cells, metadata = read(row_limit=row_limit)
    limits.check_cells(source, metadata.number_rows * metadata.number_columns)
    return cells, metadata


def _has_all_rows(transport: bytes, row_bytes: int) -> bool:
    """Whether the table has as many rows as it says, and only the blanks that fill its last record after them."""
    if not (header := _TRANSPORT_ROWS.search(transport)):
        return False
    rows = transport[header.start() + _TRANSPORT_RECORD_BYTES :]
    n_rows, n_left = divmod(len(rows), row_bytes or 1)
    is_filled = n_left <= _TRANSPORT_RECORD_BYTES and rows.endswith(b" " * n_left)
    return is_filled and n_rows >= int(header["count"] or 0)


def _damaged(source: str, program: str) -> InputError:
    return InputError(f"{source} is a damaged or incomplete {program} file. Save it again.")


@contextmanager
def _damage_named(source: str, program: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError):
        raise
    # pyreadstat raises a bare Exception too.
    except Exception as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"The text in {source} is damaged, or in another encoding. Name that with --encoding, such as latin1."
            ) from error
        raise _damaged(source, program) from error


def _catalog(path: Path, metadata: Any) -> tuple[dict[str, Labels], list[str]]:
    """SAS keeps the value labels in a file of their own, beside the table."""
    import pyreadstat

    candidates = (path.parent / f"{stem}.sas7bcat" for stem in (path.stem, "formats"))
    catalog = next(filter(Path.is_file, candidates), None) if str(path) != "-" else None
    if catalog is None:
        return {}, []
    with _damage_named(catalog.name, "SAS"):
        formats = pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
    formats = {_format_name(form): labels for form, labels in formats.items()}
    used = {name: _format_name(form or "") for name, form in metadata.original_variable_types.items()}
    labels = {name: formats[form] for name, form in used.items() if form in formats}
    return labels, [f"Took the value labels from {catalog.name}."] if labels else []


def _format_name(display: str) -> str:
    """Without its width, as in REGION8."""
    return display.upper().rstrip("0123456789.")


def _series(cells: Any, stored_as: str) -> pl.Series:
    if stored_as == "string":
        return pl.Series([cell if isinstance(cell, str) and cell else None for cell in cells], dtype=pl.String)
    numbers = pl.Series(list(cells), dtype=pl.Float64).fill_nan(None)
    # Stata's default type has 32 bits, in which 5.1 is 5.0999999.
    return numbers.cast(pl.Float32).cast(pl.String).cast(pl.Float64) if stored_as == "float" else numbers


def _without_declared(codes: pl.Series, ranges: list[dict[str, Any]]) -> pl.Series:
    for span in ranges:
        codes = codes.set(codes.is_between(pl.lit(span["lo"]), pl.lit(span["hi"])).fill_null(False), None)
    return codes


def _answer_labels(labels: Labels, ranges: list[dict[str, Any]], dtype: pl.DataType) -> Labels:
    """The labels of the values that are not missing. Those of Stata's .a to .z have letters for codes."""
    return {
        code: label.strip()
        for code, label in labels.items()
        if isinstance(code, str) == (dtype == pl.String) and code == code and label.strip()
        if not any(span["lo"] <= code <= span["hi"] for span in ranges)
    }


def _dates(counts: pl.Series, program: str, display: str) -> pl.Series | None:
    """None for a column that is not shown as dates or times. What lies beyond the calendar is a blank."""
    if counts.dtype == pl.String:
        return None
    if program == "Stata" and (period := re.match("%-?t([wmqhy])", display)):
        return _first_days(counts.cast(pl.Int32, strict=False), period[1])
    for pattern, dtype, unit in _CLOCKS[program]:
        if re.fullmatch(f"(?:{pattern})[0-9.]*", display):
            counts = counts.set((counts.abs() * unit > _MOST_YEARS * 365 * _DAY).fill_null(False), None)
            spans = (counts * unit).round().cast(pl.Int64).cast(pl.Duration("ms"))
            return (
                spans if dtype == pl.Duration else pl.select(_EPOCHS[program] + pl.lit(spans)).to_series().cast(dtype)
            )
    return None


def _first_days(counts: pl.Series, period: str) -> pl.Series:
    per_year = _PERIODS.get(period, 1)
    years, within = counts // per_year + (0 if period == "y" else 1960), counts % per_year
    starts = pl.date(pl.when(years.is_between(1, 9999)).then(years), 1, 1)
    steps = within.cast(pl.String) + "w" if period == "w" else (within * (12 // per_year)).cast(pl.String) + "mo"
    return pl.select(starts.dt.offset_by(pl.lit(steps))).to_series()
