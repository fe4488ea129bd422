"""`kentron elbow`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from kentron.cli import options as shared
from kentron.cli.progress import begin_notes, print_notes, progress_bar, text_width


def elbow(
    *,
    file: shared.File = None,
    example: shared.Example = None,
    k_max: shared.KMax = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the elbow plot: .png, .svg, .pdf or .jpg.")] = None,
    gap: Annotated[bool, Option("--gap", help="Add the gap statistic, which takes longer.")] = False,
    as_json: shared.Json = False,
    preparing: shared.PrepareFlags,
    seed: shared.Seed = 0,
    reading: shared.ReadFlags,
    load: shared.Load = "auto",
) -> None:
    """Score each number of groups, and choose one."""
    from kentron.api.cluster import prepare_request
    from kentron.api.request import Request
    from kentron.grouping import choose_for
    from kentron.outputs import check_outputs
    from kentron.views.elbow import check_picture_path, elbow_record, elbow_text, save_elbow

    request = Request.of(file, example, k_max=k_max, seed=seed, load=load, **vars(preparing), **vars(reading))
    if plot is not None:
        check_outputs([(plot, None)], [file])
        check_picture_path(plot)
    with progress_bar() as progress:
        prepared = prepare_request(file, request, progress)
        finish_notes = begin_notes(prepared.early_notes)
        prepared, choice = choose_for(prepared, k_max, seed, progress, scores=True, gap=gap)
    finish_notes(prepared.notes[len(prepared.early_notes) :])
    if plot is not None:
        save_elbow(choice, plot)
    if as_json:
        table = {"rows": len(prepared.batch.used), "columns": prepared.preparation.names, "notes": prepared.notes}
        print(json.dumps(elbow_record(choice) | table, allow_nan=False), flush=True)
    else:
        print(elbow_text(choice, text_width()), flush=True)
    print_notes([f"Wrote {plot}"] if plot else [], after_result=True)
