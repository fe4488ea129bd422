"""`kentron explore`"""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kentron.cli import options as shared
from kentron.cli.progress import print_notes
from kentron.errors import InputError

LessonExample = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Built-in data in place of FILE: blobs-2d, nine-values, worked-24, blobs-3d, no-groups, rings, "
        "empty-cluster, units or movement.",
    ),
]


def explore(
    context: Context,
    file: shared.File = None,
    example: LessonExample = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of centers to open with.")] = None,
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="The port to serve on; 0 finds a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write one offline page, and serve nothing.")] = None,
    columns: shared.Columns = None,
    drop: shared.Drop = None,
    name: shared.Name = None,
    blank: shared.Blank = "auto",
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    sep: shared.Sep = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    keep_totals: shared.KeepTotals = False,
    keep_999: shared.Keep999 = False,
) -> None:
    """Watch k-means assign and move, in the browser."""
    from kentron.api.explore import TABLE_OPTIONS, ExplorerPage, lesson_for, prepared_as_given, serve
    from kentron.explorer.page import exported_page
    from kentron.outputs import check_outputs

    if export is not None and port:
        raise InputError("--export writes a file and starts no server. Leave out --port or --export.")
    check_outputs([export], [file])
    prepared = prepared_as_given(file, example, {option: context.params[option] for option in TABLE_OPTIONS})
    lesson = lesson_for(prepared, example, k, offline=export is not None)
    print_notes(lesson.datasets[0].notes)
    if export is None:
        serve(lesson, port, open_browser=not no_browser)
    else:
        ExplorerPage(exported_page(lesson)).save(export)
        print_notes([f"Wrote {export}"])
