"""Each library's way to do each timed task. A task gives the seconds it took, and the centers if it finds any."""

import os
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__

ITERATIONS = 20
_MOST_R_WORK = 2e9  # Rows x columns x centers x iterations. R runs on one thread, and is far behind beyond this.

Outcome = tuple[float, np.ndarray | None]


def give_peers_their_best_blas() -> None:
    """For libraries that are loaded from now on. faiss brings an OpenBLAS that takes recent CPUs for those of 2007."""
    for variable in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(variable, None)
    if __cpu_features__.get("AVX512_SKX"):
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"


def timed(call: Callable[[], object], least_seconds: float = 0.02) -> tuple[float, object]:
    """The mean time of as many calls as fill `least_seconds`, and the last result."""
    start, calls = time.perf_counter(), 0
    while True:
        result, calls = call(), calls + 1
        if (seconds := time.perf_counter() - start) >= least_seconds:
            return seconds / calls, result


def _estimator(name: str) -> Callable:
    if name == "Kentron":
        from kentron import KMeans
    elif name == "Intel extension":
        from sklearnex.cluster import KMeans
    else:
        from sklearn.cluster import KMeans
    return partial(KMeans, algorithm="elkan") if name == "Elkan" else KMeans


def _run_estimator(name: str, task: str, table: object, start: np.ndarray, seed: int) -> Outcome:
    make, k = _estimator(name), len(start)
    if task in ("predict", "predict-one", "transform"):
        model = make(k, init=start, n_init=1, max_iter=1).fit(table[: 4 * k])
        call = model.transform if task == "transform" else model.predict
        return timed(partial(call, table[:1] if task == "predict-one" else table))[0], None
    options = {
        "iterations": {"init": start, "n_init": 1, "max_iter": ITERATIONS, "tol": 0},
        "convergence": {"init": start, "n_init": 1, "max_iter": 1000},
        "seeding": {"algorithm": "lloyd", "max_iter": 1, "random_state": seed},
        "default": {"random_state": seed},
    }[task]
    seconds, model = timed(lambda: make(k, **options).fit(table))
    return seconds, model.cluster_centers_


def _run_faiss(table: object, start: np.ndarray) -> Outcome:
    import faiss

    def train() -> np.ndarray:
        values = np.ascontiguousarray(table, np.float32)
        k, n_columns = start.shape
        model = faiss.Kmeans(
            n_columns, k, niter=ITERATIONS, max_points_per_centroid=len(values), min_points_per_centroid=1
        )
        model.train(values, init_centroids=start.astype(np.float32))
        return model.centroids

    return timed(train)


def _run_superkmeans(table: object, start: np.ndarray) -> Outcome:
    """It takes no given start, and draws its own random rows."""
    from superkmeans import SuperKMeans

    def train() -> np.ndarray:
        values = np.ascontiguousarray(table, np.float32)
        everything = {"sampling_fraction": 1.0, "max_points_per_cluster": len(values), "early_termination": False}
        return SuperKMeans(*start.shape, hierarchical=False, iters=ITERATIONS, **everything).train(values)

    return timed(train)


def run_r(values: np.ndarray, centers: np.ndarray | int, arguments: str, seed: int = 0) -> Outcome:
    """R's `kmeans`, timed inside R, from given centers or from a number of them."""
    if not shutil.which("Rscript"):
        raise ImportError("R is not installed")
    n_columns = values.shape[1]
    with tempfile.TemporaryDirectory() as folder:
        np.asarray(values, np.float64).tofile(Path(folder) / "rows")
        np.asarray(centers, np.float64).tofile(Path(folder) / "start")
        script = f"""
            read <- function(name) matrix(readBin(name, "double", file.size(name) / 8), ncol={n_columns}, byrow=TRUE)
            x <- read("rows"); start <- {centers if isinstance(centers, int) else 'read("start")'}; set.seed({seed})
            began <- Sys.time(); fit <- suppressWarnings(kmeans(x, start, {arguments}))
            writeBin(c(as.numeric(Sys.time() - began, units="secs"), t(fit$centers)), "result")"""
        subprocess.run(["Rscript", "-e", script.replace("\n", ";").lstrip(";")], cwd=folder, check=True)
        result = np.fromfile(Path(folder) / "result")
    return result[0], result[1:].reshape(-1, n_columns)


ESTIMATORS = ("Kentron", "scikit-learn", "Elkan", "Intel extension")
PEERS = ("SuperKMeans", "scikit-learn", "Elkan", "Intel extension", "faiss", "R")


def run(name: str, task: str, table: object, start: np.ndarray, seed: int) -> Outcome | None:
    """None where the library does not take part."""
    warnings.simplefilter("ignore")
    n_rows, n_columns = np.shape(table)
    if name == "Elkan" and n_rows * len(start) > 3e8:  # Its table of bounds would take gigabytes.
        return None
    if name in ESTIMATORS:
        return _run_estimator(name, task, table, start, seed)
    if task != "iterations":
        return None
    if name == "R":
        fits = n_rows * n_columns * len(start) * ITERATIONS <= _MOST_R_WORK
        return run_r(table, start, f'iter.max={ITERATIONS}, algorithm="Lloyd"') if fits else None
    return {"faiss": _run_faiss, "SuperKMeans": _run_superkmeans}[name](table, start)
