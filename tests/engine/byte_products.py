"""Checks the int8 and int16 dot products of the CPU that Numba targets against NumPy."""

import numpy as np

from kentron.engine.compiling import kernel
from kentron.engine.int8.quantizing import CENTER_LEVELS, ROW_BIAS_WORD, add_byte_products
from kentron.engine.int16.scores import add_pair_products
from kentron.engine.vectors.cpu import PANEL
from kentron.engine.vectors.lanes import element, load, store


@kernel
def add_products(sums, centers, word):
    store(sums, 0, add_byte_products(load(sums, 0, PANEL), load(centers, 0, PANEL), load(word, 0, 1)))


@kernel
def add_pairs(sums, pairs, pair):
    store(sums, 0, add_pair_products(load(sums, 0, PANEL), load(pairs, 0, PANEL), element(pair, 0)))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for _ in range(200):
        centers = rng.choice([-CENTER_LEVELS, CENTER_LEVELS, 0, 5, -17], (PANEL, 4))
        row, sums = rng.choice([-127, 127, 3], 4), np.arange(PANEL, dtype=np.int32)
        word = row.astype(np.int8).view(np.int32) ^ ROW_BIAS_WORD
        add_products(sums, centers.astype(np.int8).view(np.int32).ravel(), word)
        np.testing.assert_array_equal(sums, np.arange(PANEL) + centers @ (row + 128 * bool(ROW_BIAS_WORD)))
        pairs, sums = rng.choice([-32_000, 32_000, 7], (PANEL + 1, 2)), np.arange(PANEL, dtype=np.int32)
        words = pairs.astype(np.int16).view(np.int32).ravel()
        add_pairs(sums, words[1:], words)
        np.testing.assert_array_equal(sums, np.arange(PANEL) + pairs[1:] @ pairs[0])
