"""The built-in example tables, from the files that scikit-learn bundles."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from kentron.errors import InputError
from kentron.tables.forking import check_polars_runs
from kentron.tables.reading import read_table
from kentron.tables.table import Table

# Each file holds its class as a number in the last column.
_FILES = {
    "iris": ("iris.csv", "sepal_length sepal_width petal_length petal_width species"),
    "wine": (
        "wine_data.csv",
        "alcohol malic_acid ash ash_alkalinity magnesium phenols flavanoids nonflavanoid_phenols proanthocyanins "
        "color_intensity hue od280_od315 proline cultivar",
    ),
}
_CLASSES = {"iris": ("setosa", "versicolor", "virginica"), "wine": ("cultivar A", "cultivar B", "cultivar C")}
EXAMPLES = tuple(_FILES)


def example_table(name: str) -> Table:
    """Fisher's irises or the UCI wines, with the known class as a column of text."""
    if name not in _FILES:
        raise InputError(f'There is no example "{name}". Choose {" or ".join(EXAMPLES)}.')
    check_polars_runs()
    file, header = _FILES[name]
    names = header.split()
    cells = pl.read_csv(
        _bundled(file).read_bytes(), has_header=False, skip_lines=1, schema=dict.fromkeys(names, pl.Float64)
    )
    classes = pl.col(names[-1]).cast(pl.Int64).replace_strict(dict(enumerate(_CLASSES[name])))
    return replace(read_table(cells.with_columns(classes)), source=name)


def _bundled(file: str) -> Path:
    # Finding the package does not import it, which would take over a second.
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise InputError("The examples come with scikit-learn, which is missing. Run: pip install scikit-learn")
    return Path(package.origin).parent / "datasets" / "data" / file
