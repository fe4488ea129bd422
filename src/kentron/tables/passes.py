"""Passes over the parts of a large file, in this process or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from kentron.errors import InputError

if TYPE_CHECKING:
    from kentron.rows.storage.blocks import Blocks
    from kentron.search import Progress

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
        from kentron.engine.threads import available_threads
        from kentron.rows import LocalBlocks

        return LocalBlocks(loaders, min(available_threads(), _MOST_AT_ONCE), self.reporter(stage))
