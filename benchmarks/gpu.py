"""Kentron on a GPU, beside flash-kmeans, flashlib and fastkmeans, on simulated rows.

python -m benchmarks.gpu iterations [--data mixed] [--dtypes float32,float16] [--shapes 0,1] [--peers flashlib]
python -m benchmarks.gpu default     # the whole default fit, beside the CPU's
python -m benchmarks.gpu streaming   # rows that stay on the host
"""

import argparse
import math
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from benchmarks.peers import ITERATIONS
from kentron import KMeans

SHAPES = [
    (1_000_000, 16, 64),
    (10_000_000, 32, 256),
    (1_000_000, 128, 1024),
    (2_000_000, 384, 1024),
    (2_000_000, 256, 16_384),
    (1_000_000, 768, 4096),
    (10_000_000, 128, 65_536),
]
DEFAULT_FITS = [(1_000_000, 16, 64), (2_000_000, 32, 256), (300_000, 128, 1024), (100_000, 768, 256)]
JUDGED_ROWS = 200_000
TURNS, TURNS_END_AFTER = 5, 1.0  # Seconds.


def simulated(kind: str, n_rows: int, n_columns: int, k: int) -> torch.Tensor:
    """The kinds of `benchmarks.datasets`, made on the GPU."""
    drawn = {"device": "cuda", "generator": torch.Generator("cuda").manual_seed(n_rows + n_columns + k)}
    values = torch.randn((n_rows, n_columns), **drawn)
    if kind == "blobs":
        values += (20 * torch.rand((k, n_columns), **drawn) - 10)[torch.randint(k, (n_rows,), **drawn)]
    elif kind == "mixed":
        values += torch.randn((n_rows, 12), **drawn) @ torch.randn((12, n_columns), **drawn)
    return values


def timed(call: Callable[[], object]) -> tuple[float, object]:
    torch.cuda.synchronize()
    start, result = time.perf_counter(), call()
    torch.cuda.synchronize()
    return time.perf_counter() - start, result


def kentron(values: torch.Tensor, start: torch.Tensor) -> tuple[Callable, Callable]:
    """Each library gives a fit of so many iterations, and its labels of some rows for the start."""

    def fit(iterations: int) -> object:
        return KMeans(len(start), init=start, max_iter=iterations, tol=0).fit(values)

    return fit, lambda rows: KMeans.from_centers(start).predict(rows)


def flash(name: str, values: torch.Tensor, start: torch.Tensor) -> tuple[Callable, Callable]:
    if name == "flashlib":
        from flashlib.primitives.kmeans import flash_kmeans as run
    else:
        from flash_kmeans import batch_kmeans_Euclid as run

    def fit(rows: torch.Tensor, iterations: int) -> tuple:
        return run(rows[None], len(start), max_iters=iterations, tol=0.0, init_centroids=start[None].clone())

    return partial(fit, values), lambda rows: fit(rows, 1)[0][0]


def fastkmeans(values: torch.Tensor, start: torch.Tensor) -> tuple[Callable, Callable]:
    """Its class takes only NumPy arrays, so its loop is called directly, on the GPU's rows. It draws its own start."""
    from fastkmeans import FastKMeans
    from fastkmeans.kmeans import _kmeans_torch_double_chunked as run

    fused = len(start) % 128 == 0  # Otherwise its Triton kernel gives labels past k, and the fit crashes.

    def fit(iterations: int) -> object:
        options = {"max_iters": iterations, "tol": 0, "max_points_per_centroid": None, "chunk_size_data": 2**20}
        return run(values, (values**2).sum(dim=1), len(start), values.device, use_triton=fused, **options)

    def label(rows: torch.Tensor) -> torch.Tensor:
        model = FastKMeans(rows.shape[1], len(start), use_triton=fused)
        model.centroids = start.float().cpu().numpy()
        return torch.from_numpy(model.predict(rows.cpu().numpy())).cuda()

    return fit, label


LIBRARIES = {
    "Kentron": kentron,
    "flash-kmeans": partial(flash, "flash-kmeans"),
    "flashlib": partial(flash, "flashlib"),
    "fastkmeans": fastkmeans,
}


def wrong_labels(rows: torch.Tensor, centers: torch.Tensor, labels: torch.Tensor) -> int:
    """The rows that PyTorch, in float64, finds clearly nearer to another center."""
    wrong, centers, step = 0, centers.double(), 2**27 // len(centers)
    for part, own in zip(rows.split(step), labels.long().split(step), strict=True):
        squares = torch.cdist(part.double(), centers).square_()
        wrong += int((squares.gather(1, own[:, None])[:, 0] > squares.amin(dim=1) * (1 + 1e-10) + 1e-10).sum())
    return wrong


def card_limits() -> tuple[float, float]:
    """Multiply-adds a second in a large float16 product, and bytes a second in a copy, counting reads and writes."""
    square, long = torch.randn((8192, 8192), device="cuda").half(), torch.randn(2**28, device="cuda")
    product, copy = (min(timed(call)[0] for _ in range(20)) for call in (lambda: square @ square, long.clone))
    return 8192**3 / product, 2 * long.nbytes / copy


def best_times(fits: dict[str, Callable]) -> dict[str, float]:
    """The libraries take turns, until each has had five or a second's worth."""
    times: dict[str, list[float]] = {name: [] for name in fits}
    for _ in range(TURNS):
        for name, fit in fits.items():
            if sum(times[name]) < TURNS_END_AFTER:
                times[name].append(timed(partial(fit, ITERATIONS))[0])
    return {name: min(each) for name, each in times.items()}


def iterations(options: argparse.Namespace) -> None:
    names, (products, bandwidth) = ["Kentron", *options.peers.split(",")], card_limits()
    print(f"Limits: {2 * products / 1e12:.0f} TFLOP/s in float16, {bandwidth / 1e12:.2f} TB/s.")
    for dtype in options.dtypes.split(","):
        print(f"\n{dtype}: milliseconds, and in brackets the wrong labels among {JUDGED_ROWS:,} rows.\n")
        print(f"| {options.data} | k | {' | '.join(names)} | speed-up | share of the limit |")
        print("|---|" + "--:|" * (len(names) + 3))
        ratios = []
        for n_rows, n_columns, k in (SHAPES[int(place)] for place in options.shapes.split(",")):
            values = simulated(options.data, n_rows, n_columns, k).to(getattr(torch, dtype))
            start, judged, fits, wrong = values[:k].clone(), values[-JUDGED_ROWS:], {}, {}
            for name in names:
                fits[name], label = LIBRARIES[name](values, start)
                fits[name](1)  # This compiles.
                wrong[name] = wrong_labels(judged, start, label(judged))
            seconds = best_times(fits)
            ratios.append(min(seconds[name] for name in names[1:]) / seconds["Kentron"])
            least = (ITERATIONS + 1) * n_rows * n_columns * max(k / products, 2 / bandwidth)
            cells = " | ".join(f"{1000 * seconds[name]:,.1f} ({wrong[name]:,})" for name in names)
            print(
                f"| {n_rows:,} x {n_columns} | {k:,} | {cells} | {ratios[-1]:.2f}x | {least / seconds['Kentron']:.0%} |"
            )
        print(
            f"\nAgainst the fastest peer: {min(ratios):.2f}x at worst, {statistics.geometric_mean(ratios):.2f}x in all."
        )


def busy_share(call: Callable[[], object], seconds: float) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
    return sum(event.device_time_total for event in profile.key_averages()) / 1e6 / seconds


def default(options: argparse.Namespace) -> None:
    print("| default fit | k | GPU, s | busy | CPU, s | GPU's cost | that of k-means++ and Lloyd |\n|---|" + "--:|" * 6)
    for kind in "blobs", "mixed":
        for n_rows, n_columns, k in DEFAULT_FITS:
            values, model = simulated(kind, n_rows, n_columns, k), KMeans(k, random_state=0)
            plain = KMeans(k, random_state=0, algorithm="lloyd").fit(values).inertia_
            seconds = min(timed(partial(model.fit, values))[0] for _ in range(2))
            busy, host = busy_share(partial(model.fit, values), seconds), values.cpu().numpy()
            cpu = KMeans(k, random_state=0)
            cpu_seconds = min(timed(partial(cpu.fit, host))[0] for _ in range(2))  # The first compiles.
            costs = " | ".join(f"{cost / cpu.inertia_ - 1:+.2%}" for cost in (model.inertia_, plain))
            times = f"{seconds:.2f} | {busy:.0%} | {cpu_seconds:.2f}"
            print(f"| {kind}, {n_rows:,} x {n_columns} | {k:,} | {times} | {costs} |")


def streaming(options: argparse.Namespace) -> None:
    """PyTorch is allowed half as much of the GPU as the rows take."""
    values = simulated(options.data, 8_000_000, 128, 4096).cpu().numpy()
    model = KMeans(4096, init=values[:4096], max_iter=5, tol=0, device="cuda")
    locked = torch.empty(2**28, dtype=torch.uint8, pin_memory=True)
    link = locked.nbytes / min(timed(locked.cuda)[0] for _ in range(5))
    outcomes = []
    for name, allowed in ("uploaded once", math.inf), ("streamed", values.nbytes / 2):
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(min(1.0, allowed / torch.cuda.mem_get_info()[1]))
        torch.cuda.reset_peak_memory_stats()
        seconds = min(timed(partial(model.fit, values))[0] for _ in range(2))
        outcomes.append(model.labels_)
        print(f"{name}: 5 iterations on {values.nbytes / 1e9:.1f} GB in {seconds:.2f} s,", end=" ")
        print(f"with {torch.cuda.max_memory_allocated() / 1e9:.1f} GB of the GPU")
    print(f"The link carries {link / 1e9:.0f} GB/s. The same labels: {np.array_equal(*outcomes)}.")


def main() -> None:
    tasks = {task.__name__: task for task in (iterations, default, streaming)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data", choices=("mixed", "blobs", "noise"), default="mixed")
    parser.add_argument("--dtypes", default="float32,float16")
    parser.add_argument("--shapes", default=",".join(map(str, range(len(SHAPES)))), help="their places in the list")
    parser.add_argument("--peers", default=",".join(list(LIBRARIES)[1:]))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    tasks[options.task](options)


if __name__ == "__main__":
    main()
