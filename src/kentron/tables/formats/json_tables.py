"""JSON and JSON Lines: finding the table in a document, and flattening its records."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.formats.decoding import decoded, encoding_notes, encoding_of
from kentron.tables.formats.frames import from_columns
from kentron.tables.options import ReadOptions
from kentron.text import counted, quoted

# What may stand around a value: spaces, comments, and the fences of text that was copied from Markdown.
_FILLER = re.compile(r"(?:\s|(?:#|//|```).*)*+")
_START = re.compile(r'\{["}]|\[[\[{]|\[[-+.,0-9e]*\]?$')
_START_BYTES, _START_CHARACTERS = 4000, 200
_INT64_CHARACTERS = len(str(-(2**63)))
_HEADER_KEYS = ("columns", "header", "headers", "fields", "names", "feature_names")


class _Found(NamedTuple):
    """A table in a document. A cell may still be an object."""

    header: list[str]
    columns: list[Sequence[Any]]
    row_names: Sequence[Any] = ()
    notes: tuple[str, ...] = ()


def starts_as_json(data: bytes) -> bool:
    # Without its zeros and its byte-order mark, UTF-16 starts as ASCII does.
    text = data[:_START_BYTES].replace(b"\0", b"").decode("latin-1").lstrip("\xef\xbb\xbf\xff\xfe")
    return bool(_START.match("".join(text[_past_filler(text, 0) :].split())[:_START_CHARACTERS]))


def _past_filler(text: str, at: int) -> int:
    return filler.end() if (filler := _FILLER.match(text, at)) else at


def read_json(source: str, raw: bytes, options: ReadOptions) -> Body:
    content = decoded(source, raw, options.encoding or encoding_of(source, raw))
    try:
        documents = list(_documents(content.data.decode()))
        found = _table_in(source, documents[0] if len(documents) == 1 else documents) or _records(source, documents)
        # pandas numbers the rows where they have no names.
        index = [] if all(str(name).isdigit() for name in found.row_names) else [("", found.row_names)]
        flat = [*index, *(pair for named in zip(*found[:2], strict=True) for pair in _flattened(source, *named))]
        # JSON can spell half of a character, which no output could hold.
        "".join(name for name, _ in flat).encode()
        body = from_columns(source, [name for name, _ in flat], [_typed(cells) for _, cells in flat], len(index))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}, character {error.colno}: the JSON is damaged or incomplete ({error.msg}). "
            "Correct it, or save it again."
        ) from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply to be a table. Save a list of records.") from error
    except UnicodeError as error:
        raise InputError(f"{source} holds half of a character, such as \\ud800. Save it again.") from error
    return replace(body, notes=(*encoding_notes(content, options), *found.notes))


def _documents(text: str) -> Iterator[Any]:
    """One value, or one after another as in JSON Lines. Unlike Polars' parser, this one keeps each cell's own type."""
    decoder, end = json.JSONDecoder(strict=False, parse_int=_integer), 0
    while (start := _past_filler(text, end)) < len(text):
        document, end = decoder.raw_decode(text, start)
        yield document


def _integer(digits: str) -> int | str:
    """An identifier that is too long for 64 bits keeps its digits."""
    return value if len(digits) <= _INT64_CHARACTERS and abs(value := int(digits)) < 2**63 else digits


def _table_in(source: str, value: Any) -> _Found | None:
    if isinstance(value, list):
        if _are(dict, value):
            return _records(source, value)
        return _rows(source, value) if _are(list, value) else _Found([""], [value])
    if not isinstance(value, dict) or not value:
        return None
    if value.get("format") == "kentron-model":
        raise InputError(f"{source} is a Kentron model, and no table. Name a file with a row for each item.")
    return _with_header(source, value) or _by_name(source, value) or _wrapped(source, value)


def _are(kind: type, values: Sequence[Any]) -> bool:
    return set(map(type, values)) - {type(None)} == {kind}


def _holds(kind: type, value: Any) -> bool:
    return isinstance(value, list) and _are(kind, value)


def _records(source: str, records: Sequence[dict[str, Any] | None]) -> _Found:
    rows = [record or {} for record in records]
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    limits.check_width(source, len(names))
    limits.check_cells(source, len(rows) * len(names))
    return _Found(names, [[row.get(name) for row in rows] for name in names])


def _rows(source: str, rows: list[Any], header: list[str] | None = None) -> _Found:
    if header is None and rows[0] and all(isinstance(cell, str) for cell in rows[0]) and len(rows) > 1:
        header, rows = rows[0], rows[1:]
    width = len(header or rows[0] or ())
    for position, row in enumerate(rows, 1):
        if len(row or ()) != width:
            raise InputError(
                f"{source}, row {position} has {counted(len(row or ()), 'value')}, and the table has "
                f"{counted(width, 'column')}. Fill the gaps with null."
            )
    return _Found(header or [""] * width, list(zip(*rows, strict=True)) or [()] * width)


def _with_header(source: str, document: dict[str, Any]) -> _Found | None:
    """Rows beside a list of the columns' names, as in pandas' orient "split"."""
    header = next((document[key] for key in _HEADER_KEYS if isinstance(document.get(key), list)), None)
    rows = next((document[key] for key in ("data", "rows", "values") if isinstance(document.get(key), list)), None)
    if not header or not rows or not _are(list, rows):
        return None
    found = _rows(source, rows, list(map(_column_name, header)))
    index = document.get("index")
    return found._replace(row_names=index) if isinstance(index, list) and len(index) == len(rows) else found


def _column_name(entry: Any) -> str:
    if isinstance(entry, list):
        return " ".join(map(str, entry))
    return str(entry.get("name", "") if isinstance(entry, dict) else entry)


def _by_name(source: str, document: dict[str, Any]) -> _Found | None:
    """An object of columns, or of rows: pandas' orients "list", "columns" and "index"."""
    outer, parts = list(document), list(document.values())
    if all(isinstance(part, list) and not _are(dict, part) for part in parts):
        if len(set(map(len, parts))) > 1:
            raise InputError(f"{source} has columns that differ in length. Fill the gaps with null.")
        return _Found(outer, parts)
    if not all(isinstance(part, dict) and part for part in parts):
        return None
    inner = list(dict.fromkeys(chain.from_iterable(parts)))
    if len(parts) == 1 and not inner[0].isdigit() and _wrapped(source, document):
        return None
    # Objects are the sections of a document if they share no key, or if just one of them holds records.
    n_with_records = sum(any(_holds(dict, cell) for cell in part.values()) for part in parts)
    if len(parts) > 1 and (sum(map(len, parts)) == len(inner) or n_with_records == 1):
        return None
    limits.check_cells(source, len(outer) * len(inner))
    columns: list[Sequence[Any]] = [[part.get(name) for name in inner] for part in parts]
    ways = _Found(outer, columns, inner), _Found(inner, list(zip(*columns, strict=True)), outer)
    found = max(ways, key=_likeness)
    note = f"Took {quoted(found.header, 3)} as the columns (a list of records leaves no doubt about that)."
    return found if found.row_names[0] == "0" else found._replace(notes=(note,))


def _likeness(found: _Found) -> tuple[bool, bool, int]:
    """A table's rows are numbered from 0, or else no column mixes text with numbers, or else it is long."""
    is_mixed = any(str in (kinds := set(map(type, cells))) and kinds & {int, float} for cells in found.columns)
    return found.row_names[0] == "0", not is_mixed, len(found.row_names)


def _wrapped(source: str, document: dict[str, Any]) -> _Found | None:
    """The largest table under any key, as in a web service's answer or pandas' orient "table"."""
    keys = [key for key, part in document.items() if isinstance(part, dict) or _holds(dict, part) or _holds(list, part)]
    if "data" in keys and "schema" in keys:
        keys.remove("schema")
    if len(keys) > 1:
        keys.sort(key=lambda key: -len(repr(document[key])))
    for key in keys:
        if found := _table_in(source, document[key]):
            others = [other for other in keys if other != key and isinstance(document[other], list)]
            note = f"Read the largest table, which is under {quoted(key)}, and not {quoted(others)}."
            found = _with_schema(found, document.get("schema"))
            return found._replace(notes=(note, *found.notes)) if others else found
    return None


def _with_schema(found: _Found, schema: Any) -> _Found:
    """pandas' orient "table" tells which categories are ordered, and writes an index without a name as "index"."""
    if not isinstance(schema, dict) or "pandas_version" not in schema:
        return found
    columns: dict[str, Any] = dict(zip(found.header, found.columns, strict=True))
    for field in schema["fields"] if isinstance(schema.get("fields"), list) else ():
        match field:
            case {"name": str(name), "ordered": True, "constraints": {"enum": [*levels]}} if name in columns:
                words = [cell if cell is None else str(cell) for cell in columns[name]]
                order = dict.fromkeys([*map(str, levels), *filter(None, words)])
                columns[name] = pl.Series([word or None for word in words], dtype=pl.Enum(list(order)))
    index = columns.pop("index", ()) if schema.get("primaryKey") == ["index"] else ()
    return _Found(list(columns), list(columns.values()), index)


def _flattened(source: str, name: str, cells: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    """A column of objects gives a column for each of their keys, such as "size.width"."""
    if not _are(dict, cells):
        yield name, cells
        return
    keys, columns = _records(source, list(map(_with_place, cells)))[:2]
    for key, column in zip(keys, columns, strict=True):
        yield from _flattened(source, f"{name}.{key}", column)


def _with_place(cell: dict[str, Any] | None) -> dict[str, Any] | None:
    """A GeoJSON point is a place, and no vector."""
    match cell:
        case {"type": "Point", "coordinates": [longitude, latitude, *_]}:
            return {"longitude": longitude, "latitude": latitude}
    return cell


def _typed(cells: Sequence[Any]) -> pl.Series | np.ndarray:
    if isinstance(cells, pl.Series):
        return cells
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({bool}, {int}, {str}):
        return pl.Series(cells)
    if kinds <= {int, float}:
        return pl.Series(cells, dtype=pl.Float64)
    if kinds == {list} and set(map(type, chain.from_iterable(filter(None, cells)))) <= {int, float, type(None)}:
        return pl.Series(cells, dtype=pl.List(pl.Float64))
    written = (json.dumps(cell, ensure_ascii=False) if isinstance(cell, bool | list | dict) else cell for cell in cells)
    return np.fromiter(written, object, len(cells))
