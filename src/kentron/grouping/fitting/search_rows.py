"""All the prepared rows of a table, in the form that the search takes: from memory, a disk or a cluster."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.options import SearchOptions
from kentron.grouping.preparation.prepared import Prepared
from kentron.grouping.preparation.transform import Preparation
from kentron.rows import BlockRows, LocalBlocks, Rows, as_rows
from kentron.rows.objectives.cosine import COSINE
from kentron.rows.storage.blocks import Blocks, slices_of
from kentron.tables import Table
from kentron.tables.table import Parts


def check_combination(table: Table, options: SearchOptions) -> None:
    if table.parts and options.size_flag:
        raise InputError(
            f"{options.size_flag} does not combine with a file that is read in parts, as {table.source} is. "
            "Add --load whole if there is memory for it."
        )


def check_blanks(prepared: Prepared, options: SearchOptions) -> None:
    if prepared.has_blanks and options.device == "cuda":
        raise _blanks_refused(prepared, "--device cuda")


def _blanks_refused(prepared: Prepared, obstacle: str) -> InputError:
    return InputError(
        f"{prepared.table.source} has blanks, and missing values do not combine with {obstacle}. "
        "Give --blank drop or --blank zero."
    )


@contextmanager
def search_rows(prepared: Prepared, k: int, options: SearchOptions) -> Iterator[Rows]:
    preparation, parts = prepared.preparation, prepared.table.parts
    check_combination(prepared.table, options)
    if parts is None:
        least, most = options.size_limits(prepared.n_rows, k)
        yield prepared.batch.rows(metric=preparation.metric, size_min=least, size_max=most, device=options.device)
        return
    shape = prepared.n_rows, len(preparation.features)
    if parts.passes.scheduler is None and _has_room(8 * shape[0] * shape[1]):
        with _spooled(prepared, parts, shape) as values:
            yield _mapped_rows(prepared, parts, values, options.device)
        return
    obstacle = "--scheduler" if parts.passes.scheduler else f"the little room left in {tempfile.gettempdir()}"
    if prepared.has_blanks:
        raise _blanks_refused(prepared, obstacle)
    if options.device == "cuda":
        raise InputError(f"--device cuda does not combine with {obstacle}. Set TMPDIR to a folder with more.")
    loaders = [partial(_loaded, preparation, load) for load in parts.loaders]
    with parts.passes.blocks("grouping", loaders, keep=True) as blocks:
        yield _block_rows(preparation, blocks)


def _has_room(n_bytes: int) -> bool:
    return 2 * n_bytes < shutil.disk_usage(tempfile.gettempdir()).free


@contextmanager
def _spooled(prepared: Prepared, parts: Parts, shape: tuple[int, int]) -> Iterator[Floats]:
    """The scaled rows, in a file that has no name and so cannot be left behind. It spares each pass a parse."""
    with tempfile.TemporaryFile() as file:
        parts.passes.stream("preparing", parts.loaders, partial(_scaled, prepared.preparation), partial(_spool, file))
        if file.tell() != 8 * shape[0] * shape[1]:
            raise InputError(f"{prepared.table.source} changed while it was being read. Run the command again.")
        yield np.asarray(np.memmap(file, np.float64, "r", shape=shape))


def _spool(file: IO[bytes], rows: Floats) -> None:
    try:
        file.write(rows.data)
        file.flush()
    except OSError as error:
        with suppress(OSError):  # Closing tries the write again.
            file.close()
        raise InputError(
            f"Cannot write a scratch file in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to another folder."
        ) from error


def _mapped_rows(prepared: Prepared, parts: Parts, values: Floats, device: str) -> Rows:
    if device == "cuda":
        return as_rows(values, metric=prepared.preparation.metric, device=device)
    if prepared.has_blanks:
        # Blocks know no blanks. These rows read the same map, but keep a label and bounds for each row in memory.
        return as_rows(values, missing="ignore")
    blocks = LocalBlocks(slices_of(values)[0], progress=parts.passes.reporter("grouping"))
    return _block_rows(prepared.preparation, blocks)


def _block_rows(preparation: Preparation, blocks: Blocks) -> Rows:
    rows = BlockRows(blocks, keep_labels=False)
    return COSINE.over(rows) if preparation.metric == "cosine" else rows


def _scaled(preparation: Preparation, part: Table) -> Floats:
    return preparation.batch_of(part).scaled


def _loaded(preparation: Preparation, load: Callable[[], Table]) -> Floats:
    return _scaled(preparation, load())
