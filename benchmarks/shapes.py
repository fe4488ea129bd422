"""The lists of shapes that `benchmarks.speed` can run."""

from itertools import cycle

import numpy as np

from benchmarks.datasets import Shape

NARROW = [
    Shape("Hubble pixels", 16),
    Shape("Hubble pixels", 3, "float32"),
    Shape("retina pixels", 64, "uint8"),
    Shape("places", 200),
    Shape("places", 8, "float32"),
    Shape("flights", 20),
    Shape("flights", 5, "float64 DataFrame"),
    Shape("flights", 256, "float32"),
    Shape("letters", 26),
    Shape("blobs", 3, "float64", 50_000, 2),
    Shape("noise", 3, "float32", 50_000, 64),
    Shape("noise", 256, "float32", 50_000, 64),
    Shape("blobs", 10, "float64", 100_000, 32),
    Shape("noise", 8, "float64", 1_000_000, 8),
    Shape("mixed", 32, "float32", 500_000, 16),
    Shape("mixed", 64, "float32 Fortran", 200_000, 24),
    Shape("mixed", 256, "float64", 200_000, 64),
    Shape("noise", 100, "float32", 100_000, 32),
    Shape("noise", 5, "float64", 1_000_000, 1),
    Shape("blobs", 2, "float32", 10_000_000, 4),
    Shape("noise", 10_000, "float32", 200_000, 8),
]

WIDE = [
    Shape("Fashion-MNIST", 10, "float32"),
    Shape("Fashion-MNIST", 256, "float32"),
    Shape("Fashion-MNIST", 64, "uint8"),
    Shape("token embeddings", 512, "float32"),
    Shape("token embeddings", 20, "float16"),
    Shape("mixed", 1024, "float32", 100_000, 128),
    Shape("blobs", 100, "float64 Fortran", 50_000, 200),
    Shape("noise", 100, "float32", 30_000, 384),
    Shape("mixed", 2, "float32", 50_000, 768),
    Shape("mixed", 1000, "float32", 30_000, 1536),
    Shape("mixed", 10_000, "float32", 50_000, 96),
]

ASSORTED = [
    Shape("retina pixels", 8, "float32"),
    Shape("places", 1000),
    Shape("flights", 50, "float32 Fortran"),
    Shape("Fashion-MNIST", 1000, "float32"),
    Shape("token embeddings", 100),
    Shape("blobs", 40, "float32", 300_000, 48),
    Shape("mixed", 12, "float64", 2_000_000, 6),
    Shape("blobs", 300, "float32", 40_000, 512),
]

SIZES = [
    Shape("blobs", 3, "float64", 100, 4),
    Shape("mixed", 8, "float64", 1000, 10),
    Shape("blobs", 20, "float64", 3000, 2),
    Shape("mixed", 8, "float32", 10_000, 20),
    Shape("letters", 26),
    Shape("noise", 3, "float64", 100_000, 2),
    Shape("noise", 8, "float64", 100_000, 1),
    Shape("blobs", 8, "float32", 100_000, 32),
    Shape("noise", 50, "float32", 100_000, 32),
    Shape("places", 200),
    Shape("flights", 20, "float64 DataFrame"),
    Shape("Hubble pixels", 16, "uint8"),
    Shape("blobs", 5, "float64", 1_000_000, 8),
    Shape("mixed", 10, "float32", 100_000, 256),
    Shape("Fashion-MNIST", 10, "float32"),
    Shape("token embeddings", 256, "float32"),
]

# A quick cross-section.
FEW = [*(NARROW[index] for index in (0, 3, 5, 11, 14)), *(WIDE[index] for index in (0, 3))]

LISTS = {"few": FEW, "narrow": NARROW, "wide": WIDE, "all": NARROW + WIDE + ASSORTED, "sizes": SIZES}


_REAL_SIZES = {
    "Hubble pixels": (872_000, 3),
    "retina pixels": (1_990_921, 3),
    "places": (144_563, 2),
    "flights": (327_346, 12),
    "letters": (20_000, 16),
    "Fashion-MNIST": (60_000, 784),
    "token embeddings": (32_000, 256),
}


def drawn(seed: int, count: int = 30) -> list[Shape]:
    """Shapes that nobody chose, small enough for the peers to take seconds. A third are real tables, taken in turn."""
    rng = np.random.default_rng(seed)
    real = cycle(rng.permutation(list(_REAL_SIZES)))
    kinds = [next(real) if turn % 3 == 0 else rng.choice(["blobs", "mixed", "noise"]) for turn in range(count)]
    return sorted((_drawn_shape(str(kind), rng) for kind in kinds), key=lambda shape: (shape.n_columns, shape.k))


def _drawn_shape(kind: str, rng: np.random.Generator) -> Shape:
    while True:
        n_rows, n_columns, k = np.exp(rng.uniform(np.log([20_000, 2, 2]), np.log([2_000_000, 1024, 1000]))).round()
        n_rows, n_columns = _REAL_SIZES.get(kind, (round(n_rows, -3), n_columns))
        form = rng.choice(["float32", "float64", "float64 DataFrame"], p=[0.45, 0.35, 0.2])
        if n_rows * n_columns <= 6e7 and n_rows * (n_columns + 16) * k <= 6e9:
            return Shape(kind, int(k), str(form), int(n_rows), int(n_columns))
