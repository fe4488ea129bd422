"""`kentron predict`"""

import sys
from typing import Annotated

from typer import Argument

from kentron.cli import options as shared
from kentron.cli.progress import print_notes, progress_bar, text_width


def predict(
    *,
    model_file: shared.ModelFile,
    file: Annotated[str, Argument(metavar="FILE", help="A table with the model's columns, in any order.")],
    out: shared.Out = None,
    as_json: shared.Json = False,
    reading: shared.ReadFlags,
    load: shared.Load = "auto",
    scheduler: shared.Scheduler = None,
) -> None:
    """Put new rows into the groups of a saved model."""
    from kentron.api.model import group_columns
    from kentron.grouping import read_model
    from kentron.outputs import check_outputs
    from kentron.tables import Passes, ReadOptions, Table, check_table_output, open_table, write_table
    from kentron.tables.writing import Added
    from kentron.views.records import prediction_json
    from kentron.views.summary import MOST_LISTED, prediction_text

    check_outputs([(out, None)], [model_file, file])
    if out:
        check_table_output(out)
    model = read_model(model_file)
    options = ReadOptions(**vars(reading))

    def added_to(part: Table) -> Added:
        groups, far = prediction.groups, prediction.far
        if table.parts or len(groups) != part.n_rows:
            groups, _, far = model.place_rows(part, model.preparation.batch_of(part))
        return group_columns(model, groups) | {"far": far}

    with progress_bar() as progress:
        table = open_table(file, options, Passes(load, scheduler, progress), model.preparation.number_names)
        if out:
            check_table_output(out, table)
        is_short = table.n_all_rows <= MOST_LISTED
        prediction = model.predict(table, each_row=as_json or is_short or not table.parts, with_skipped=as_json)
        print_notes(prediction.notes)
        if out:
            closing = [*write_table(table, added_to, out), f"Wrote {out}"]
        else:
            closing = [] if as_json or is_short else ["--out labelled.csv writes each row's group."]
    if prediction.drift:
        closing.append("kentron cluster with --from MODEL moves the groups to these rows, and keeps their numbers.")
    elif prediction.drift is None and not is_short:
        closing.append(f"{model_file} does not record what its rows looked like, so drift is not checked.")
    if as_json:
        closing = [*filter(None, [prediction.drift_warning]), *closing]
        sys.stdout.writelines(prediction_json(model, prediction))
        sys.stdout.flush()
    else:
        print(prediction_text(model, table, prediction, text_width()), flush=True)
    print_notes(closing, after_result=True)
