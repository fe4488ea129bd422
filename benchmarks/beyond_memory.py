"""`kentron cluster` and `kentron predict` on simulated files that are larger than the memory they may use. Linux only.

python -m benchmarks.beyond_memory [--gigabytes 3] [--cap 1.5] [--columns 32] [--formats npy,parquet,csv] [--out]

Each run is a new process, with k left to be chosen. The .npy runs under RLIMIT_DATA. For every run the table gives the
peak of RssAnon, polled every 10 ms. The groups are checked against the simulation's own, which lie far apart.
One file exists at a time, in the temporary folder, which needs about four times its size.
"""

import argparse
import json
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

SHARES = np.array([0.3, 0.25, 0.2, 0.12, 0.08, 0.05])
# PyArrow's default for a row group, and so that of pandas.
BLOCK_ROWS = 2**20


def blocks(n_rows, n_columns, sizes):
    """The simulated rows. `sizes` gathers the size of each true group."""
    rng = np.random.default_rng(0)
    centers = rng.normal(50, 10, (len(SHARES), n_columns))
    for first in range(0, n_rows, BLOCK_ROWS):
        groups = rng.choice(len(SHARES), min(BLOCK_ROWS, n_rows - first), p=SHARES)
        sizes += np.bincount(groups, minlength=len(SHARES))
        yield centers[groups] + rng.normal(size=(len(groups), n_columns))


def write_simulated(path, gigabytes, n_columns):
    n_rows = int(gigabytes * 1e9 / n_columns / (18 if path.suffix == ".csv" else 8)) + 1
    sizes = np.zeros(len(SHARES), np.int64)
    values = blocks(n_rows, n_columns, sizes)
    frames = (pl.DataFrame(block, [f"x{at}" for at in range(n_columns)], orient="row") for block in values)
    with path.open("wb") as file:
        if path.suffix == ".npy":
            header = {"descr": "<f8", "fortran_order": False, "shape": (n_rows, n_columns)}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(values)
        elif path.suffix == ".csv":
            for at, frame in enumerate(frames):
                frame.write_csv(file, include_header=at == 0)
        else:
            first = next(frames).to_arrow()
            with pq.ParquetWriter(file, first.schema) as writer:
                writer.write_table(first)
                for frame in frames:
                    writer.write_table(frame.to_arrow())
    return sizes.tolist()


def measured(arguments, limit):
    """What the command printed, its seconds, and its peak anonymous memory in bytes."""
    start, peak = time.perf_counter(), 0
    cap = limit and (lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            [sys.executable, "-m", "kentron", *map(str, arguments)], stdout=printed, preexec_fn=cap
        )
        while process.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8"))
            peak = max(peak, 1024 * int(found[1]) if found else 0)
            time.sleep(0.01)
        if process.returncode:
            sys.exit(f"kentron {arguments[0]} ended with status {process.returncode}.")
        printed.seek(0)
        return printed.read().decode(), time.perf_counter() - start, peak


def compare(source, options):
    sizes = write_simulated(source, options.gigabytes, options.columns)
    model, limit = source.with_name("model.json"), int(options.cap * 1e9) if source.suffix == ".npy" else None
    out = ["--out", source.with_name("out.csv" if source.suffix == ".csv" else "out.parquet")] * options.out
    for command in (["cluster", source, "--json", "--model", model, *out], ["predict", model, source]):
        printed, seconds, peak = measured(command, limit)
        if command[0] == "cluster":
            found = json.loads(printed)["sizes"]
        else:
            found = [int(size.replace(",", "")) for size in re.findall(r"(?m)^ +\d+ +([\d,]+) ", printed)]
        print(
            f"| {source.suffix} | {source.stat().st_size / 1e9:.2f} | {sum(sizes):,} x {options.columns} | "
            f"{command[0]} | {f'{options.cap} GB' if limit else 'none'} | {peak / 1e9:.2f} | {seconds:.0f} | "
            f"{found == sizes} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gigabytes", type=float, default=3)
    parser.add_argument("--cap", type=float, default=1.5)
    parser.add_argument("--columns", type=int, default=32)
    parser.add_argument("--formats", default="npy,parquet,csv")
    parser.add_argument("--out", action="store_true", help="also write the rows with their groups")
    options = parser.parse_args()
    if shutil.disk_usage(tempfile.gettempdir()).free < 4e9 * options.gigabytes:
        sys.exit(f"{tempfile.gettempdir()} needs {4 * options.gigabytes:g} GB free. Set TMPDIR to another folder.")
    print("| file | GB | rows | command | RLIMIT_DATA | peak anonymous memory, GB | seconds | the true sizes |")
    print("|---|---|---|---|---|---|---|---|")
    for suffix in options.formats.split(","):
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder, f"simulated.{suffix}"), options)


if __name__ == "__main__":
    main()
