"""`kentron cluster`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from kentron.cli import options as shared
from kentron.cli.progress import begin_notes, print_notes, progress_bar, text_width
from kentron.errors import InputError


def cluster(
    *,
    context: Context,
    file: shared.File = None,
    example: shared.Example = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", help="The number of groups; else it is chosen.")] = None,
    k_max: shared.KMax = None,
    names: Annotated[str | None, Option(metavar="A,B,C", help="Your own names for the groups, group 1 first.")] = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Carry a saved model's groups on to these rows.")
    ] = None,
    out: shared.Out = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report: an HTML page, or an .xlsx workbook.")
    ] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="FILE", help="Save the model, for predict, export and --from.")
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
    algorithm: Annotated[
        str, Option(metavar="auto|fast|hartigan|lloyd", help="The full search, a short one, or a classic.")
    ] = "auto",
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
    # Each flag that was given goes to the part of the request that has a field of its name.
    given = [
        key for key in context.params if (source := context.get_parameter_source(key)) and source.name != "DEFAULT"
    ]
    flags = {key: context.params[key] for key in given if key not in ("file", "as_json")}
    request = Request.of(file, **flags)
    unused = ["--k-max has no effect, as -k is given."] if k and k_max and report is None else []
    with progress_bar() as progress:
        prepared = prepare_request(file, request, progress)
        finish_notes = begin_notes([*prepared.early_notes, *unused])
        grouping, output_notes = group_prepared(prepared, request, progress)
    finish_notes([note for note in grouping.notes[len(prepared.early_notes) :] if note not in grouping.advice])
    if as_json:
        print(json.dumps(grouping.to_dict(), allow_nan=False), flush=True)
    else:
        print(grouping.summary(text_width(), notes=False), flush=True)
    print_notes(
        [*grouping.advice, *output_notes, *(f"Wrote {path}" for path in request.outputs.paths)], after_result=True
    )
