"""Polars' threads do not survive a fork, and in the child it waits for them for ever."""

import multiprocessing
import os
import threading
from functools import cache

import polars as pl

from kentron.errors import InputError

_IMPORTED_IN = os.getpid()
# The trial takes a millisecond where it works at all.
_PATIENCE_SECONDS = 2.0


def check_polars_runs() -> None:
    """Refuse, in a process where Polars would hang. Measurements in memory need none of its threads."""
    is_worker = multiprocessing.parent_process() and multiprocessing.get_start_method(allow_none=True) == "fork"
    if (is_worker or os.getpid() != _IMPORTED_IN) and _trial(os.getpid()).is_alive():
        raise InputError(
            "This process was forked from one that had used Polars, which hangs after a fork, and Kentron needs it for "
            'this table. Start the workers with multiprocessing.get_context("spawn"), or use joblib or threads.'
        )


@cache
def _trial(pid: int) -> threading.Thread:
    """Polars does not tell whether its threads were started, so each forked process tries them once."""
    thread = threading.Thread(target=lambda: pl.read_csv(b"a,b\n2,x\n1,y\n").sort("a", "b"), daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    return thread
