"""`kentron cluster`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kentron.cli import options as shared
from kentron.cli.progress import print_notes, progress_bar, text_width
from kentron.errors import InputError


def cluster(
    *,
    context: Context,
    file: shared.File = None,
    example: shared.Example = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of groups; else it is chosen.")] = None,
    k_max: shared.KMax = None,
    out: shared.Out = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write a report as one HTML page.")] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="FILE", help="Save the model, for kentron predict.")
    ] = None,
    as_json: shared.Json = False,
    preparing: shared.PrepareFlags,
    size_min: Annotated[int | None, Option(metavar="N", help="Give each group at least N rows.")] = None,
    size_max: Annotated[int | None, Option(metavar="N", help="Give each group at most N rows.")] = None,
    equal_sizes: Annotated[bool, Option("--equal-sizes", help="Make the sizes differ by one row at most.")] = False,
    x: Annotated[str | None, Option("--x", metavar="COL", help="The horizontal axis of the report's plots.")] = None,
    y: Annotated[str | None, Option("--y", metavar="COL", help="Their vertical axis.")] = None,
    color: Annotated[str | None, Option(metavar="COL", help="Add a plot colored by this column.")] = None,
    seed: shared.Seed = 0,
    starts: Annotated[int | None, Option(metavar="N", help="Search from N starts and keep the best.")] = None,
    effort: Annotated[float, Option(metavar="E", help="Search E times as long.")] = 1.0,
    algorithm: Annotated[str, Option(metavar="auto|hartigan|lloyd", help="The full search, or a classic.")] = "auto",
    device: Annotated[str, Option(metavar="cpu|cuda", help="cuda finds the groups on an NVIDIA GPU.")] = "cpu",
    reading: shared.ReadFlags,
    load: shared.Load = "auto",
    scheduler: shared.Scheduler = None,
) -> None:
    """Group the rows of a table, and explain the groups."""
    from kentron.api.cluster import group_prepared, prepare_request
    from kentron.api.request import Request

    if report is None and (x or y or color):
        raise InputError("--x, --y and --color choose the plots of a report. Add --report report.html.")
    # Each flag goes to the part of the request that has a field of its name.
    flags = {key: value for key, value in context.params.items() if key not in ("file", "as_json")}
    request = Request.of(file, **flags)
    unused = ["--k-max has no effect, as -k is given."] if k and k_max and report is None else []
    with progress_bar() as progress:
        prepared = prepare_request(file, request, progress)
        print_notes([*prepared.notes, *unused])
        grouping, output_notes = group_prepared(prepared, request, progress)
    if as_json:
        print(json.dumps(grouping.to_dict(), allow_nan=False), flush=True)
    else:
        print(grouping.summary(text_width(), notes=False), flush=True)
    print_notes(
        [*grouping.advice, *output_notes, *(f"Wrote {path}" for path in request.outputs.paths)], after_result=True
    )
