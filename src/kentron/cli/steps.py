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

TypedStart = Annotated[
    str | None,
    Option(metavar="CENTERS", help='The starting centers, in the data\'s own units: "0;2;3", or "1,2;2,3;9,3".'),
]
Seed = Annotated[int | None, Option(metavar="S", min=0, help="Which random start to draw; else 0.")]
Scale = Annotated[str | None, Option(metavar="z|none", help="Turn the columns into z-scores; else keep their units.")]


def steps(
    *,
    file: shared.File = None,
    values: Annotated[
        str | None, Option(metavar="0,2,3", help='Values in place of FILE, or points: "1,2;3,4".')
    ] = None,
    example: shared.LessonExample = None,
    k: Annotated[int | None, Option("-k", "--k", metavar="K", min=1, help="The number of centers; else 3.")] = None,
    start: TypedStart = None,
    seed: Seed = None,
    scale: Scale = None,
    as_json: shared.Json = False,
    preparing: shared.PrepareAsGivenFlags,
    reading: shared.ReadFlags,
) -> None:
    """Print each step of k-means, on the values as they are given."""
    from kentron.api.explore import prepared_as_given
    from kentron.explorer.scene import Choice, Scene, scale_for
    from kentron.explorer.starts import first_start
    from kentron.text import counted
    from kentron.views.walkthrough import Walkthrough, walkthrough_lines, walkthrough_record

    if [file, values, example].count(None) != 2:
        raise InputError("Give one of FILE, --values and --example. Try --values 0,2,3,4,5,10,16,18,20 -k 3.")
    prepared = prepared_as_given(file, example, vars(preparing) | vars(reading))
    dataset = _dataset(prepared, values, example)
    columns = tuple(range(len(dataset.columns)))
    scene = Scene(Choice(dataset, columns, scale_for(scale)))
    typed = None if start is None else typed_points(start, "--start")
    centers = scene.centers_of(first_start(dataset, columns, k, typed, seed))
    print_notes(dataset.notes)
    if scene.n_left_out:
        print_notes([f"Left out for a blank, as in the explorer: {counted(scene.n_left_out, 'row')}."])
    if scale == "z":
        print_notes(["Points and centers are in z-scores."])
    best = scene.best_fit(min(len(centers), len(scene.points)))
    names = scene.names if prepared and (prepared.name or len(columns) > 3) else None
    walked = list(scene.steps(centers))
    walk = Walkthrough(scene.points, names, walked, [scene.ties(step) for step in walked[::2]], best.wcss)
    print(json.dumps(walkthrough_record(walk)) if as_json else "\n".join(walkthrough_lines(walk, text_width())))


def _dataset(prepared: "Prepared | None", values: str | None, example: str | None) -> "Dataset":
    from kentron.explorer.dataset import Dataset, own_dataset
    from kentron.explorer.examples import named_example

    if prepared is not None:
        return own_dataset(prepared, prepared.table.n_rows)
    if values is None:
        return named_example(str(example))
    points = typed_points(values, "--values")
    points = points if ";" in values else points.T
    return Dataset("values", "--values", "", tuple(f"column {n + 1}" for n in range(points.shape[1])), points)


def typed_points(text: str, flag: str) -> "Floats":
    """Points between semicolons. Commas or spaces part the numbers of each."""
    import numpy as np

    parts = [part.strip(" ,()[]") for part in text.strip("; ").split(";")]
    points = [[_number(word, flag) for word in re.split(r"\s*,\s*|\s+", part.strip())] for part in parts]
    if len(set(map(len, points))) > 1:
        raise InputError(f"The points of {flag} differ in length. Give each the same count of numbers.")
    return np.array(points)


def _number(word: str, flag: str) -> float:
    from kentron.grouping import LARGEST_SCALED

    try:
        value = float(word.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_SCALED:
        raise InputError(f'{flag}: "{word}" is not a number from -1e100 to 1e100. Write them like 0,2.5,-3.')
    return value
