"""All the prepared rows of a table, in the form that the search takes: from memory, a disk or a cluster."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.transform import Preparation
from kentron.rows import BlockRows, LocalBlocks, Rows, as_rows
from kentron.rows.objectives.cosine import COSINE
from kentron.rows.storage.blocks import Blocks, slices_of
from kentron.tables import Table
from kentron.tables.large_files.parts import Parts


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
        yield prepared.batch.rows(size_min=least, size_max=most, device=options.device)
        return
    shape = prepared.n_rows, preparation.width + bool(preparation.weight_column)
    if parts.can_spool(shape):
        with parts.spooled(prepared.table.source, partial(_packed, preparation), shape) as values:
            yield _mapped_rows(prepared, parts, *_apart(preparation, values), options.device)
        return
    obstacle = "--scheduler" if parts.passes.scheduler else f"the little room left in {tempfile.gettempdir()}"
    if prepared.has_blanks:
        raise _blanks_refused(prepared, obstacle)
    if options.device == "cuda":
        raise InputError(f"--device cuda does not combine with {obstacle}. Set TMPDIR to a folder with more.")
    loaders = [partial(_loaded, preparation, load) for load in parts.loaders]
    with parts.passes.blocks("grouping", loaders, keep=True) as blocks:
        yield _block_rows(preparation, blocks)


def _mapped_rows(prepared: Prepared, parts: Parts, values: Floats, weights: Floats | None, device: str) -> Rows:
    if device == "cuda":
        return as_rows(values, weights, metric=prepared.preparation.metric, device=device)
    if prepared.has_blanks:
        # Blocks know no blanks. These rows read the same map, but keep a label and bounds for each row in memory.
        return as_rows(values, weights, missing="ignore")
    blocks = LocalBlocks(slices_of(values, weights)[0], progress=parts.passes.reporter("grouping"))
    return _block_rows(prepared.preparation, blocks)


def _block_rows(preparation: Preparation, blocks: Blocks) -> Rows:
    rows = BlockRows(blocks, keep_labels=False)
    return COSINE.over(rows) if preparation.metric == "cosine" else rows


def _packed(preparation: Preparation, part: Table) -> Floats:
    """A part's scaled rows, with their weights as a last column if they have any."""
    batch = preparation.batch_of(part)
    return batch.scaled if batch.weights is None else np.column_stack([batch.scaled, batch.weights])


def _apart(preparation: Preparation, packed: Floats) -> tuple[Floats, Floats | None]:
    return (packed[:, :-1], packed[:, -1]) if preparation.weight_column else (packed, None)


def _loaded(preparation: Preparation, load: Callable[[], Table]) -> Floats | tuple[Floats, Floats]:
    batch = preparation.batch_of(load())
    return batch.scaled if batch.weights is None else (batch.scaled, batch.weights)
