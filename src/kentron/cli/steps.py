"""`kentron steps`"""

import json
import math
import re
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kentron.cli import options as shared
from kentron.cli.progress import print_notes, text_width
from kentron.errors import InputError

if TYPE_CHECKING:
    from kentron.arrays import Floats
    from kentron.explorer.dataset import Dataset
    from kentron.grouping import Prepared
    from kentron.rows import Rows


def steps(
    *,
    file: shared.File = None,
    values: Annotated[
        str | None, Option(metavar="0,2,3", help='Values in place of FILE, or points: "1,2;3,4".')
    ] = None,
    example: shared.LessonExample = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", min=1, help="The number of centers; else 3.")] = None,
    start: Annotated[
        str | None, Option(metavar="CENTERS", help='The starting centers: "0;2;3", or "1,2;2,3;9,3".')
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", min=0, help="Which random start to draw; else 0.")] = None,
    as_json: shared.Json = False,
    preparing: shared.PrepareAsGivenFlags,
    reading: shared.ReadFlags,
) -> None:
    """Print each step of k-means, on the values as they are given."""
    from kentron import search
    from kentron.api.explore import prepared_as_given
    from kentron.rows import as_rows
    from kentron.views.walkthrough import Walkthrough, walkthrough_lines, walkthrough_record

    if [file, values, example].count(None) != 2:
        raise InputError("Give one of FILE, --values and --example. Try --values 0,2,3,4,5,10,16,18,20 -k 3.")
    prepared = prepared_as_given(file, example, vars(preparing) | vars(reading))
    print_notes(prepared.notes if prepared else ())
    dataset = _dataset(prepared, values, example)
    rows = prepared.batch.rows() if prepared else as_rows(dataset.values)
    centers = _drawn_start(dataset, rows, k, seed) if start is None else _typed_start(dataset, start, k, seed)
    best = search.fit(rows, search.Settings(min(len(centers), rows.n_rows), tol=0))
    names = dataset.names if prepared and (prepared.name or rows.n_columns > 3) else None
    walk = Walkthrough(dataset.values, names, list(search.steps(rows, centers)), best.wcss)
    print(json.dumps(walkthrough_record(walk)) if as_json else "\n".join(walkthrough_lines(walk, text_width())))


def _dataset(prepared: "Prepared | None", values: str | None, example: str | None) -> "Dataset":
    from kentron.explorer.dataset import Dataset, own_dataset
    from kentron.explorer.examples import named_example

    if prepared is not None:
        return own_dataset(prepared, prepared.table.n_rows)
    if values is None:
        return named_example(str(example))
    points = _points(values, "--values", flat=";" not in values)
    return Dataset("values", "--values", "", tuple(f"column {n + 1}" for n in range(points.shape[1])), points)


def _drawn_start(dataset: "Dataset", rows: "Rows", k: int | None, seed: int | None) -> "Floats":
    import numpy as np

    from kentron.explorer.scene import drawn_start

    k = k or dataset.k
    if dataset.preset is not None and seed is None and k == dataset.k:
        return dataset.preset
    if k > (distinct := len(np.unique(dataset.values, axis=0))):
        raise InputError(f"{k} centers need {k} different points, and {dataset.title} has {distinct}. Lower -k.")
    return drawn_start(rows, k, "random", seed or 0)


def _typed_start(dataset: "Dataset", text: str, k: int | None, seed: int | None) -> "Floats":
    from kentron.text import counted, listed

    if seed is not None:
        raise InputError("--seed draws a start at random, and --start gives one. Leave out one of them.")
    width = len(dataset.columns)
    centers = _points(text, "--start", flat=width == 1 and ";" not in text)
    if centers.shape[1] != width:
        raise InputError(
            f"--start gives {counted(centers.shape[1], 'number')} for a center, and the data have "
            f'{counted(width, "column")} ({listed(dataset.columns)}). Put "," between numbers and ";" between centers.'
        )
    if k not in (None, len(centers)):
        raise InputError(f"-k is {k}, and --start gives {counted(len(centers), 'center')}. Leave out -k.")
    return centers


def _points(text: str, flag: str, flat: bool) -> "Floats":
    """Points between semicolons, or, where `flat`, one number each. Commas or spaces part the numbers."""
    import numpy as np

    parts = [part.strip(" ,()[]") for part in text.strip("; ").split(";")]
    points = [[_number(word, flag) for word in re.split(r"\s*,\s*|\s+", part.strip())] for part in parts]
    if len(set(map(len, points))) > 1:
        raise InputError(f"The points of {flag} differ in length. Give each the same count of numbers.")
    return np.array(points).T.copy() if flat else np.array(points)


def _number(word: str, flag: str) -> float:
    from kentron.grouping import LARGEST_SCALED

    try:
        value = float(word.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_SCALED:
        raise InputError(f'{flag}: "{word}" is not a number from -1e100 to 1e100. Write them like 0,2.5,-3.')
    return value
