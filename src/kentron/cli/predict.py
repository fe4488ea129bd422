"""`kentron predict`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from kentron.cli import options as shared
from kentron.cli.progress import print_notes, text_width


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="A file that kentron cluster --model wrote.")],
    file: Annotated[str, Argument(metavar="FILE", help="A table with the model's columns, in any order.")],
    out: shared.Out = None,
    as_json: shared.Json = False,
    sheet: shared.Sheet = None,
    header_row: shared.HeaderRow = None,
    sep: shared.Sep = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    keep_totals: shared.KeepTotals = False,
) -> None:
    """Put new rows into the groups of a saved model."""
    from kentron.api.cluster import group_column
    from kentron.grouping import read_model
    from kentron.outputs import check_outputs
    from kentron.tables import ReadOptions, check_table_output, read_table, write_table
    from kentron.views.prediction import MOST_LISTED, prediction_text
    from kentron.views.records import prediction_record

    check_outputs([out], [model_file, Path(file)])
    if out:
        check_table_output(out)
    model = read_model(model_file)
    table = read_table(
        file, ReadOptions(sheet, header_row, sep, decimal, encoding, keep_totals), model.preparation.names
    )
    prediction = model.predict(table)
    print_notes(prediction.notes)
    if out:
        notes = write_table(table, {"group": group_column(prediction.groups), "far": prediction.far}, out)
        closing = [*notes, f"Wrote {out}"]
    else:
        closing = [] if as_json or table.n_rows <= MOST_LISTED else ["--out labelled.csv writes each row's group."]
    if as_json:
        print(json.dumps(prediction_record(prediction), allow_nan=False), flush=True)
    else:
        print(prediction_text(model, table, prediction, text_width()), flush=True)
    print_notes(closing, after_result=True)
