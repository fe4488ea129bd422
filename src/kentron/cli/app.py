"""The `kentron` program. Commands import their work when they run, so that `--help` is quick."""

import sys

import typer

from kentron.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def kentron() -> None:
    """Find, explain and explore k-means groups."""


def main() -> None:
    try:
        app(prog_name="kentron")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
