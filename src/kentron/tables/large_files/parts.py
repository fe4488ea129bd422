"""Passes over the parts of a large file, in this process or on a Dask cluster."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TypeVar

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.tables.cells import Cells

if TYPE_CHECKING:
    from kentron.rows.storage.blocks import Blocks
    from kentron.search import Progress
    from kentron.tables.table import Table

Result = TypeVar("Result")

# Each part that is being read takes a few hundred MB at most, so this bounds the memory on any number of CPUs.
_MOST_AT_ONCE = 4


@dataclass(eq=False)
class Passes:
    """Where the passes run, and who hears of them. `load` and `scheduler` are the command line's flags."""

    load: str = "auto"
    scheduler: str | None = None
    progress: "Progress | None" = None
    _count: int = 0

    def __post_init__(self) -> None:
        if self.load not in ("auto", "whole", "parts"):
            raise InputError(f"--load cannot be {self.load!r}. Choose auto, whole or parts.")
        if self.scheduler is not None and self.load == "whole":
            raise InputError("--scheduler does not combine with --load whole: workers read parts. Leave out one.")

    @property
    def needs_parts(self) -> bool:
        return self.load == "parts" or self.scheduler is not None

    def fold(
        self,
        stage: str,
        loaders: Sequence[Callable[[], Any]],
        task: Callable[[Any], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        """The results of a task on each part, merged in order."""
        merged: list[Result] = []

        def receive(result: Result) -> None:
            merged.append(merge(merged.pop(), result) if merged else result)

        with self.blocks(stage, loaders) as blocks:
            blocks.map(dict.fromkeys(range(len(loaders)), task), merge, receive)
        return merged[0]

    def stream(
        self,
        stage: str,
        loaders: Sequence[Callable[[], Any]],
        task: Callable[[Any], Result],
        receive: Callable[[Result], object],
    ) -> None:
        """Hand over each part's result in order. The results are as large as the parts, so this runs here."""
        blocks: Any = self._local(stage, loaders)
        blocks.map(dict.fromkeys(range(len(loaders)), task), None, receive)

    @contextmanager
    def blocks(self, stage: str, loaders: Sequence[Callable[[], Any]], keep: bool = False) -> Iterator["Blocks"]:
        """With `keep`, a cluster's workers hold what they have loaded for the next pass."""
        if self.scheduler is None:
            yield self._local(stage, loaders)
            return
        from kentron.rows.storage.dask_blocks import on_cluster

        try:
            with on_cluster(self.scheduler, loaders, self.reporter(stage), keep) as blocks:
                yield blocks
        except FileNotFoundError as error:
            raise InputError(
                f"A worker cannot find the file ({error}). Put it where every worker sees it under the same path."
            ) from error

    def reporter(self, stage: str) -> Callable[[int, int], None]:
        return partial(self._report, stage)

    def _report(self, stage: str, done: int, most: int) -> None:
        self._count += done == 0
        if self.progress:
            self.progress(f"Pass {self._count}: {stage}", done, most)

    def _local(self, stage: str, loaders: Sequence[Callable[[], Any]]) -> "Blocks":
        # Reading a small table needs no Numba.
        from kentron.engine.thread_limits import available_threads
        from kentron.rows import LocalBlocks

        return LocalBlocks(loaders, min(available_threads(), _MOST_AT_ONCE), self.reporter(stage))


@dataclass(frozen=True, eq=False)
class Parts:
    """All rows of a file that is too large to hold."""

    loaders: tuple[Callable[[], "Table"], ...]
    n_rows: int
    passes: Passes
    excerpt: Callable[[Sequence[Cells]], "Table"]
    """Makes a table of rows that were drawn from the parts."""

    def can_spool(self, shape: tuple[int, int]) -> bool:
        """Whether the passes run here, and the disk has room for twice an array of this shape."""
        return self.passes.scheduler is None and _has_room(8 * shape[0] * shape[1])

    @contextmanager
    def spooled(self, source: str, task: Callable[["Table"], Floats], shape: tuple[int, int]) -> Iterator[Floats]:
        """The task's rows, in a file that has no name and so cannot be left behind. It spares each pass a parse."""
        with tempfile.TemporaryFile() as file:
            self.passes.stream("preparing", self.loaders, task, partial(_spool, file))
            if file.tell() != 8 * shape[0] * shape[1]:
                raise InputError(f"{source} changed while it was being read. Run the command again.")
            yield np.asarray(np.memmap(file, np.float64, "r", shape=shape))


def _has_room(n_bytes: int) -> bool:
    return 2 * n_bytes < shutil.disk_usage(tempfile.gettempdir()).free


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
