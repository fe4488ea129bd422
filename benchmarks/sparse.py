"""Sparse input beside scikit-learn, on simulated TF-IDF rows, taking turns.

python -m benchmarks.sparse [--rows 100000] [--columns 50000] [--k 20,200] [--rounds 3]
"""

import argparse
import statistics
import time
import warnings

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans as Theirs
from sklearn.feature_extraction.text import TfidfTransformer

from kentron import KMeans as Ours

TOPICS = 100
TOPIC_WORDS = 1000


def simulated_documents(n_rows: int, n_columns: int, seed: int = 0) -> sparse.csr_array:
    """Documents of about 80 words with Zipf frequencies: 30% from a main topic, 10% from another, the rest common."""
    rng = np.random.default_rng(seed)

    def zipf(count: int, size: int, shift: float) -> np.ndarray:
        odds = 1 / (np.arange(count) + shift)
        return rng.choice(count, size, p=odds / odds.sum())

    documents = np.repeat(np.arange(n_rows), np.ceil(rng.lognormal(4.2, 0.6, n_rows)).astype(int))
    source, topics = rng.random(len(documents)), zipf(TOPICS, 2 * n_rows, 10).reshape(-1, 2)
    vocabularies = rng.integers(n_columns, size=(TOPICS, TOPIC_WORDS))
    topical = vocabularies[topics[documents, (source > 0.3) * 1], zipf(TOPIC_WORDS, len(documents), 10)]
    words = np.where(source < 0.4, topical, rng.permutation(n_columns)[zipf(n_columns, len(documents), 10)])
    cells = documents.astype(np.int32), words.astype(np.int32)
    counts = sparse.csr_array((np.ones(len(words)), cells), shape=(n_rows, n_columns))
    return sparse.csr_array(TfidfTransformer().fit_transform(counts))


def cost(table: sparse.csr_array, centers: np.ndarray) -> float:
    """By neither library."""
    return float(((centers**2).sum(axis=1) - 2 * (table @ centers.T)).min(axis=1).sum() + (table.data**2).sum())


def options_for(task: str, table: sparse.csr_array, k: int, seed: int) -> dict:
    if task == "default fit":
        return {"random_state": seed}
    start = table[np.random.default_rng(seed).choice(table.shape[0], k, replace=False)].toarray()
    return {"init": start, "n_init": 1, "max_iter": 20, "tol": 0}


def table_row(task: str, table: sparse.csr_array, k: int, rounds: int) -> str:
    seconds, costs = {Ours: [], Theirs: []}, {Ours: [], Theirs: []}
    for seed in range(rounds):
        options = options_for(task, table, k, seed)
        for library in Ours, Theirs:
            time.sleep(0.1)  # The last library's threads stop spinning.
            began = time.perf_counter()
            model = library(k, **options).fit(table)
            seconds[library].append(time.perf_counter() - began)
            costs[library].append(cost(table, model.cluster_centers_))
    ours, theirs = statistics.median(seconds[Ours]), statistics.median(seconds[Theirs])
    excess = statistics.mean(costs[Theirs]) / statistics.mean(costs[Ours]) - 1
    return f"| {task} | {k} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {excess:+.3%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=50_000)
    parser.add_argument("--k", default="20,200")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    table = simulated_documents(options.rows, options.columns)
    Ours(5, random_state=0).fit(table[:2000])  # Compiles the kernels.

    print(
        f"Simulated TF-IDF, {options.rows:,} x {options.columns:,} with {table.nnz:,} stored cells. Median seconds.\n"
    )
    print("| task | k | Kentron | scikit-learn | speed-up | scikit-learn's cost |\n|---|--:|--:|--:|--:|--:|")
    for k in map(int, options.k.split(",")):
        for task in "20 iterations from one start", "default fit":
            print(table_row(task, table, k, options.rounds), flush=True)


if __name__ == "__main__":
    main()
