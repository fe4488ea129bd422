"""Parquet: a file's bytes, or any rows of a file or of a folder of files."""

import io
import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.formats.frames import accept_offset_zones, read_object
from kentron.text import quoted

# Polars fetches a whole row group of each column that it is asked for, however few of its rows are wanted.
_COLUMNS_AT_ONCE = 8
# These keep replaced and deleted rows on disk, and only their logs tell which files count.
_VERSIONED = {
    "_delta_log": "a Delta Lake table",
    "metadata/[v0-9]*.metadata.json*": "an Iceberg table",
    ".hoodie": "a Hudi table",
    "snapshot/snapshot-[0-9]*": "a Paimon table",
}


@dataclass(frozen=True)
class ParquetFile:
    source: str
    path: Path
    names: tuple[str, ...]
    index: tuple[str, ...]
    partition: dict[str, str | None]
    """The columns that folders named like year=2024 stand for."""
    rows_before: int
    n_rows: int

    def body(self, first: int, count: int) -> Body:
        with _damage_named(self.path.name):
            # This may be a worker's first sight of the file.
            _metadata(self.path)
            rows = pl.scan_parquet(self.path, glob=False, hive_partitioning=False).slice(first, count)
            runs = (self.names[at : at + _COLUMNS_AT_ONCE] for at in range(0, len(self.names), _COLUMNS_AT_ONCE))
            frame = pl.DataFrame(
                [column for run in runs for column in rows.select(pl.selectors.by_name(run)).collect()]
            )
        keys = (pl.lit(value, pl.String).alias(key) for key, value in self.partition.items() if key not in self.names)
        return _body(self.source, frame.with_columns(keys), self.index).after(self.rows_before + first)


def read_parquet(source: str, data: bytes) -> Body:
    with _damage_named(source):
        _, index = _header(source, data)
        return _body(source, pl.read_parquet(io.BytesIO(data)), index)


def parquet_files(path: Path) -> list[ParquetFile]:
    """The file itself, or the files of a folder that have rows, in the order of their names."""
    path = path.absolute()
    files: list[ParquetFile] = []
    for member in _members(path) if path.is_dir() else [path]:
        folders = (part.partition("=") for part in member.relative_to(path).parts[:-1])
        partition = {key: _partition_value(value) for key, equals, value in folders if equals}
        with _damage_named(member.name):
            names, index = _header(path.name, member)
            n_rows = pl.scan_parquet(member, glob=False, hive_partitioning=False).select(pl.len()).collect().item()
        if not n_rows:
            continue
        if not files:
            files.append(ParquetFile(path.name, member, names, index, partition, 0, n_rows))
            continue
        last = files[-1]
        if odd := sorted((set(names) ^ set(last.names)) | (partition.keys() ^ last.partition.keys())):
            raise InputError(
                f"In {path.name}, only one of {last.path.name} and {member.name} has {quoted(odd)}. "
                "Give a folder whose files have the same columns."
            )
        before = last.rows_before + last.n_rows
        files.append(replace(last, path=member, partition=partition, rows_before=before, n_rows=n_rows))
    if not files:
        cause = "is a folder with no Parquet rows in it" if path.is_dir() else "has no rows"
        raise InputError(f"{path.name} {cause}. Name a file with a row for each item.")
    return files


def _members(folder: Path) -> list[Path]:
    """Spark and Dask leave their own records beside the data, under names that start with _ or a dot."""
    found = (
        path for path in folder.rglob("*") if path.suffix.lower() in (".parquet", ".parq", ".pq") and path.is_file()
    )
    shown = [path for path in found if not any(part[0] in "._" for part in path.relative_to(folder).parts)]
    for place in sorted({folder, *(parent for path in shown for parent in path.resolve().parents)}):
        _check_unversioned(folder, place)
    # part.2 comes before part.10.
    return sorted(shown, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path)))


def _check_unversioned(folder: Path, place: Path) -> None:
    for log, kind in _VERSIONED.items():
        if any(place.glob(log)):
            raise InputError(
                f"Cannot read the folder {folder.name}: {place} is {kind}, whose files also hold old and deleted rows. "
                "Export its current rows to Parquet, or read it with its own library and pass them to kentron.cluster."
            )


def _partition_value(written: str) -> str | None:
    return None if written == "__HIVE_DEFAULT_PARTITION__" else unquote(written)


def _header(source: str, file: Path | bytes) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the columns, and of those that pandas wrote for its index."""
    from_pandas = _metadata(file).get("pandas", "{}")
    names = tuple(pl.scan_parquet(file, glob=False, hive_partitioning=False).collect_schema())
    limits.check_width(source, len(names))
    try:
        return names, tuple(name for name in json.loads(from_pandas)["index_columns"] if name in names)
    except (ValueError, LookupError, TypeError):
        return names, ()


def _metadata(file: Path | bytes) -> dict[str, str]:
    """The file's notes on itself, from which Polars is made ready for its time zones."""
    with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream:
        metadata = pl.read_parquet_metadata(stream)
    with suppress(ValueError):
        accept_offset_zones(b64decode(metadata.get("ARROW:schema", "")).decode("latin-1"))
    return metadata


def _body(source: str, frame: pl.DataFrame, index: tuple[str, ...]) -> Body:
    frame = frame[[*index, *(name for name in frame.columns if name not in index)]]
    return replace(read_object(source, frame), n_index_columns=len(index))


@contextmanager
def _damage_named(source: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source} is a damaged or incomplete Parquet file. Write it again.") from error
