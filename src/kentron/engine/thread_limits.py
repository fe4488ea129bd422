"""How many threads the machine, the container and the caller's program allow."""

import math
import os
import sys
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

_LARGEST_BLAS_POOL = 64  # The OpenBLAS of NumPy's wheels is built for no more, so this many is no limit.


def available_threads() -> int:
    """The CPUs that this process may use, or fewer where OMP_NUM_THREADS or `threadpool_limits` says so."""
    cpus = _cpus(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None)
    pools = _pools("sklearn" in sys.modules)
    limits = [threads for pool, unlimited in pools if 0 < (threads := pool.num_threads or 0) < unlimited]
    return int(min(cpus, _count_in(_omp_num_threads()), *limits))


@cache
def _cpus(affinity: int | None) -> int:
    """Reading a container's quota costs more than a small predict, so it is read once for each affinity."""
    return joblib.cpu_count()


@cache
def _pools(with_scikit_learn: bool) -> list[tuple[Any, float]]:
    """The native thread pools, each with the size from which on it is not limited. scikit-learn brings OpenMP's.

    `threadpool_limits` shows only in their sizes. A size that a library took from its own variable is its own affair.
    """
    pools = []
    for pool in ThreadpoolController().lib_controllers:
        name = "OMP" if pool.user_api == "openmp" else pool.internal_api.upper()
        own = _count_in(os.environ.get(f"{name}_NUM_THREADS"))
        largest = _LARGEST_BLAS_POOL if pool.user_api == "blas" else math.inf
        pools.append((pool, own if pool.num_threads == own else largest))
    return pools


def _omp_num_threads() -> str | None:
    """A local Dask cluster writes its workers' variables into this process, and leaves them there."""
    if (setting := os.environ.get("OMP_NUM_THREADS")) and "distributed" in sys.modules:
        for_workers = sys.modules["dask"].config.get("distributed.nanny.pre-spawn-environ", None) or {}
        if setting == str(for_workers.get("OMP_NUM_THREADS")) and all(name in os.environ for name in for_workers):
            return _variables_at_start().get("OMP_NUM_THREADS")
    return setting


@cache
def _variables_at_start() -> dict[str, str]:
    import psutil  # Dask's cluster needs it, so it is there.

    return psutil.Process().environ()


def _count_in(setting: str | None) -> float:
    count = (setting or "").partition(",")[0].strip()
    return int(count) if count.isdecimal() and int(count) > 0 else math.inf
