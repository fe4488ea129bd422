"""Blocks that stay on Dask's workers. A pass sends them a function and gets its merged results back."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any
from uuid import uuid4

from kentron.errors import InputError
from kentron.rows.storage.blocks import Block, BlockProgress, Loader, Result

_MOST_RESULTS = 32  # That the client receives in a pass. The workers merge the others: see `benchmarks.dask_cluster`.
_MERGED_AT_ONCE = 8
_CONNECTING_SECONDS = 10


class DaskBlocks:
    """The blocks at `keys` of a Dask graph. `get` runs a graph, and is that of `client` if there is one.

    With `keep`, the client's workers hold the blocks between passes, and make them again if one of them is lost.
    """

    def __init__(
        self,
        graph: Mapping[Any, Any],
        keys: list[Any],
        get: Callable[..., Any],
        keep: bool,
        progress: BlockProgress | None = None,
    ) -> None:
        self._keys, self._get, self._progress = keys, get, progress
        self._graph = dict(zip(keys, get(graph, keys, sync=False), strict=True)) if keep else dict(graph)

    def __len__(self) -> int:
        return len(self._keys)

    def map(
        self,
        tasks: Mapping[int, Callable[[Block], Result]],
        merge: Callable[[Result, Result], Result],
        receive: Callable[[Result], None],
    ) -> None:
        name = uuid4().hex
        level: dict[Any, Any] = {(f"kentron-{name}", block): (task, self._keys[block]) for block, task in tasks.items()}
        graph = self._graph | level
        while len(level) > _MOST_RESULTS:
            keys = list(level)
            level = {
                (f"merge-{name}", len(keys), first): (partial(reduce, merge), keys[first : first + _MERGED_AT_ONCE])
                for first in range(0, len(keys), _MERGED_AT_ONCE)
            }
            graph |= level
        for result in self._results(graph, list(level), len(tasks)):
            receive(result)

    def _results(self, graph: dict[Any, Any], keys: list[Any], n_blocks: int) -> Iterator[Any]:
        if self._progress is None:
            yield from self._get(graph, keys)
            return
        self._progress(0, n_blocks)
        for done, future in enumerate(self._get(graph, keys, sync=False), 1):
            yield future.result()
            self._progress(n_blocks * done // len(keys), n_blocks)


@contextmanager
def on_cluster(
    address: str, loaders: Sequence[Loader], progress: BlockProgress | None = None, keep: bool = False
) -> Iterator[DaskBlocks]:
    """Blocks that the workers of the scheduler at `address` load, so the loaders must pickle and work there.

    With `keep` each block is loaded once and held by a worker, in memory while that lasts. Else each pass loads it.
    """
    with _connect(address) as client:
        name = f"load-{uuid4().hex}"
        graph = {(name, block): (loader,) for block, loader in enumerate(loaders)}
        yield DaskBlocks(graph, list(graph), client.get, keep, progress)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A cluster needs Dask, which is not installed. In the folder of Kentron's source, run:"
            ' python -m pip install ".[dask]"'
        ) from error
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, which looks like tcp://HOST:8786."
        ) from error
    if not client.nthreads():
        client.close()
        raise InputError(f"The Dask scheduler at {address} has no workers. Start one with: dask worker {address}")
    return client


def client_behind(get: Callable[..., Any]) -> Any:
    """The distributed client that a scheduling function belongs to, or None."""
    distributed, owner = sys.modules.get("distributed"), getattr(get, "__self__", None)
    return owner if distributed and isinstance(owner, distributed.Client) else None
