"""`kentron explore`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from kentron.cli import options as shared
from kentron.cli.progress import print_notes
from kentron.cli.steps import Scale, Seed, TypedStart, typed_points
from kentron.errors import InputError


def explore(
    *,
    file: shared.File = None,
    example: shared.LessonExample = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of centers to open with.")] = None,
    start: TypedStart = None,
    seed: Seed = None,
    scale: Scale = None,
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="The port to serve on; 0 finds a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write one offline page, and serve nothing.")] = None,
    preparing: shared.PrepareAsGivenFlags,
    reading: shared.ReadFlags,
) -> None:
    """Watch k-means assign and move, in the browser."""
    from kentron.api.explore import ExplorerPage, lesson_for, prepared_as_given, serve
    from kentron.explorer.page import exported_page
    from kentron.outputs import PAGE, check_outputs

    if export is not None and port:
        raise InputError("--export writes a file and starts no server. Leave out --port or --export.")
    check_outputs([(export, PAGE)], [file])
    prepared = prepared_as_given(file, example, vars(preparing) | vars(reading))
    centers = None if start is None else typed_points(start, "--start")
    lesson = lesson_for(prepared, example, k, export is not None, centers, seed, scale)
    print_notes(lesson.datasets[0].notes)
    if export is None:
        serve(lesson, port, open_browser=not no_browser)
    else:
        ExplorerPage(exported_page(lesson)).save(export)
        print_notes([f"Wrote {export}"])
