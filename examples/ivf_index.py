"""Build a faiss IVF index on Kentron's centers, and compare its recall with that of faiss's own training.

pip install faiss-cpu huggingface_hub safetensors
python examples/ivf_index.py [VECTORS.npy] [--lists 4096] [--effort 8]

Without a file, the first run downloads a model, 470 MB, from Hugging Face, and indexes its 250,037 token vectors.
"""

import argparse
import time

import faiss
import numpy as np

from kentron import KMeans

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NEIGHBORS, QUERIES = 10, 1000


def token_vectors() -> np.ndarray:
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "np") as weights:
        return weights.get_tensor("embeddings.word_embeddings.weight")


def index_by_kentron(vectors: np.ndarray, lists: int, effort: float) -> faiss.Index:
    model = KMeans(lists, algorithm="fast", effort=effort, metric="cosine", random_state=0).fit(vectors)
    quantizer = faiss.IndexFlatIP(vectors.shape[1])
    quantizer.add(model.cluster_centers_.astype(np.float32))
    index = faiss.IndexIVFFlat(quantizer, vectors.shape[1], lists, faiss.METRIC_INNER_PRODUCT)
    # The labels are at hand, so faiss need not find each vector's list again.
    labels = model.labels_.astype(np.int64)
    index.add_core(len(vectors), faiss.swig_ptr(vectors), None, faiss.swig_ptr(labels))
    return index


def index_by_faiss(vectors: np.ndarray, lists: int) -> faiss.Index:
    index = faiss.index_factory(vectors.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(vectors)
    index.add(vectors)
    return index


def recall(index: faiss.Index, probes: int, queries: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The share of the true neighbors that are found, and the vectors that a query is compared with."""
    index.nprobe = probes
    faiss.cvar.indexIVF_stats.reset()
    found = index.search(queries, NEIGHBORS)[1]
    hits = (found[:, :, np.newaxis] == truth[:, np.newaxis, :]).sum()
    return hits / truth.size, faiss.cvar.indexIVF_stats.ndis / len(queries)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", help="a .npy file with one vector in each row")
    parser.add_argument("--lists", type=int, default=4096)
    parser.add_argument("--effort", type=float, default=8.0)
    options = parser.parse_args(arguments)
    vectors = np.load(options.file) if options.file else token_vectors()
    vectors = np.random.default_rng(0).permutation(vectors).astype(np.float32)
    faiss.normalize_L2(vectors)
    queries, vectors = np.split(vectors, [min(QUERIES, len(vectors) // 10)])
    truth = faiss.knn(queries, vectors, NEIGHBORS, faiss.METRIC_INNER_PRODUCT)[1]
    for name, build in (
        ("Kentron", lambda: index_by_kentron(vectors, options.lists, options.effort)),
        ("faiss", lambda: index_by_faiss(vectors, options.lists)),
    ):
        start = time.perf_counter()
        index = build()
        print(f"{name}: built in {time.perf_counter() - start:.1f} s")
        for probes in 1, 4, 16, 64:
            found, compared = recall(index, probes, queries, truth)
            print(f"  nprobe {probes:2}: recall {found:.1%}, {compared:,.0f} vectors compared")


if __name__ == "__main__":
    main()
