"""The time to read a clean CSV file, as a multiple of Polars' own. Run: python -m benchmarks.reading [ROWS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from kentron.tables import read_table

ROUNDS = 5


def simulated_tables(n_rows: int) -> dict[str, tuple[pl.DataFrame, dict]]:
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(rng.normal(size=(n_rows, 8)).round(4))
    named = numbers.with_columns(name="item " + pl.int_range(n_rows).cast(pl.String))
    gaps = numbers.select(pl.when(pl.all().abs() < 2).then(pl.all()).name.keep())
    return {
        "8 columns of numbers": (numbers, {}),
        "and a column of names": (named, {}),
        "with NA for blanks": (gaps, {"null_value": "NA"}),
        "semicolons, decimal commas": (numbers, {"separator": ";", "decimal_comma": True}),
    }


def seconds(function, *arguments, **options) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def main(n_rows: int) -> None:
    print(f"| {n_rows:,} simulated rows | Polars, told the format (s) | Kentron (s) | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (frame, form) in simulated_tables(n_rows).items():
            frame.write_csv(path, **form)
            told = {"null_values" if key == "null_value" else key: value for key, value in form.items()}
            times = [(seconds(pl.read_csv, path, **told), seconds(read_table, path)) for _ in range(ROUNDS)]
            polars, kentron = np.min(times, axis=0)
            print(f"| {name} | {polars:.3f} | {kentron:.3f} | {kentron / polars:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
