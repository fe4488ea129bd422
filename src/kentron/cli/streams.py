"""Setting up the program's standard output and standard error."""

import faulthandler
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile


def accept_any_text() -> None:
    """Files and pipes get UTF-8 on every system. A terminal keeps its encoding, and spells out what that lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def panics_unprinted() -> Iterator[None]:
    """Hold back what native code writes to standard error, and drop it if it tells of a panic.

    On some damaged files Polars prints a Rust panic, and then raises the exception that becomes our own message.
    """
    with TemporaryFile() as held:
        stderr = sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, sys.stderr.errors)
        # A crash would take the held text with it, and say nothing.
        faulthandler.enable(stderr)
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            if b"panicked at" not in (text := held.read()):
                stderr.write(text.decode(errors="replace"))
