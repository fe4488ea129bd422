"""The `kentron` program. Commands import their work when they run, so that `--help` is quick."""

import atexit
import errno
import faulthandler
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from tempfile import TemporaryFile
from typing import Annotated, NoReturn

import typer

from kentron.cli.cluster import cluster
from kentron.cli.elbow import elbow
from kentron.cli.explore import explore
from kentron.cli.export import export
from kentron.cli.options import with_flag_groups
from kentron.cli.predict import predict
from kentron.cli.progress import telling_of_compiling
from kentron.cli.steps import steps
from kentron.errors import InputError
from kentron.text import printable

USER_ERROR = 2
INTERRUPTED = 130

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
for command in (cluster, predict, export, elbow, steps, explore):
    app.command()(with_flag_groups(telling_of_compiling(command)))


@app.callback(invoke_without_command=True)
def kentron(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Find, explain and explore k-means groups. Start with: kentron cluster --example wine"""
    if version:
        from importlib import metadata

        print(f"kentron {metadata.version('kentron')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run a command. Whatever the user can mend ends in one line on standard error, and status 2."""
    accept_any_text()
    try:
        with _as_whole_process() if args is None else nullcontext():
            status = app(args, prog_name="kentron", standalone_mode=False)
        sys.stdout.flush()
    except InputError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(_usage_message(error))
    except MemoryError:
        _fail("There is not enough memory for this. Use fewer rows or columns, or a smaller -k.")
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except OSError as error:
        # Python flushes standard output once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno != errno.EPIPE:
            _fail(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")
        status = 1
    sys.exit(status or 0)


def _as_whole_process() -> AbstractContextManager[None]:
    """The settings that a caller's process would not want."""
    # Most of a short run is imports, whose objects the garbage collector would scan often, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return panics_unprinted()


def _usage_message(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    cause = error.format_message().partition(", unable to parse")[0].removesuffix(".")
    return f"{cause}{'' if cause.endswith('?') else '.'} See {context.command_path if context else 'kentron'} --help."


def _fail(message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(USER_ERROR)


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
