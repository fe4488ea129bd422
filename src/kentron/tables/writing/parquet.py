"""Writing Parquet, with numbers as numbers wherever that loses nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from kentron.tables import limits
from kentron.tables.cells import as_strings, narrowed
from kentron.tables.reading import unique_names
from kentron.tables.table import Table
from kentron.tables.typing.spellings import BLANK_NUMBER, tidy
from kentron.tables.writing.columns import Added, OutputColumn, output_columns


def write_parquet(titles: list[str], table: Table, added_to: Callable[[Table], Added], path: Path) -> None:
    def frame_of(part: Table) -> pl.DataFrame:
        return _typed_frame(titles, output_columns(part, added_to(part), typed=True))

    with path.open("wb") as file:
        if not table.parts:
            frame_of(table).write_parquet(file)
            return
        # A column's type is known only after its last part, so the parts wait beside the output.
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            pieces: list[Path] = []

            def keep(frame: pl.DataFrame) -> None:
                pieces.append(Path(folder, str(len(pieces))))
                frame.write_parquet(pieces[-1], compression="lz4", statistics=False)

            table.stream("writing", frame_of, keep)
            _join_pieces(pieces, file, table.parts.passes.reporter("packing"))


def _join_pieces(pieces: list[Path], file: BinaryIO, report: Callable[[int, int], None]) -> None:
    """Polars reads ahead of a plain scan by many row groups, so it is fed one piece at a time."""
    from polars.io.plugins import register_io_source

    scans = [pl.scan_parquet(piece, glob=False, hive_partitioning=False) for piece in pieces]
    schema = pl.concat([scan.clear().collect() for scan in scans], how="vertical_relaxed").schema

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        for done, piece in enumerate(pieces):
            report(done, len(pieces))
            yield pl.read_parquet(piece.read_bytes()).cast(schema)
            piece.unlink()

    rows = max(limits.PART_BYTES // (8 * len(schema)), 1)
    register_io_source(frames, schema=schema).sink_parquet(file, row_group_size=rows)


def _typed_frame(titles: list[str], outputs: list[OutputColumn]) -> pl.DataFrame:
    columns = {}
    for name, output in zip(unique_names(titles), outputs, strict=True):
        columns[name] = as_strings(output.cells) if output.cells.dtype == pl.Object else output.cells
        if output.numbers is not None and output.numbers.count():
            rest = tidy(output.cells.filter(output.numbers.is_null()))
            if rest.str.contains(BLANK_NUMBER).all():
                columns[name] = narrowed(output.numbers)
    return pl.DataFrame(columns)
