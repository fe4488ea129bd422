import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError, KMeans
from kentron.rows import BlockRows, LocalBlocks, as_rows
from kentron.rows.objectives.cosine import COSINE
from kentron.search import Settings, fit
from tests import naive

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def in_blocks(values, cuts, weights=None, at_once=2, **options):
    pieces = np.split(values, cuts)
    if weights is not None:
        pieces = zip(pieces, np.split(weights, cuts), strict=True)
    return BlockRows(LocalBlocks([partial(lambda piece: piece, piece) for piece in pieces], at_once), **options)


def mapped(folder, values):
    np.save(folder / "rows.npy", values)
    return np.load(folder / "rows.npy", mmap_mode="r")


def assert_same_fit(ours, theirs):
    assert_array_equal(ours.labels, theirs.labels)
    assert_array_equal(ours.sizes, theirs.sizes)
    assert ours.iterations == theirs.iterations
    assert_allclose(ours.centers, theirs.centers, rtol=1e-12)
    assert_allclose([ours.wcss, ours.total_ss], [theirs.wcss, theirs.total_ss], rtol=1e-6)


@pytest.mark.parametrize("seed", range(150))
def test_blocks_give_the_fit_of_memory_from_the_same_start(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.integers(12, 300), rng.integers(1, 12), rng.integers(1, 12)
    values = rng.normal(size=(n, d)) if seed % 2 else rng.integers(1, 4, (n, d)) * 1.0
    start = values[rng.integers(n, size=k)] * rng.choice([1, 1, 50], (k, 1))  # Repeats and far centers stay empty.
    offset, scale = [(0, 1), (0, 1), (1.7e9, 1), (0, 1e-200), (0, 1e140)][seed % 5]
    values, start = (values + offset) * scale, (start + offset) * scale
    weights = rng.choice([0, 0.3, 1, 7], n) if seed % 3 == 0 else None
    settings = Settings(
        k, start, max_iter=rng.choice([2, 300]), tol=rng.choice([0, 1e-2]), empty=rng.choice(["relocate", "keep"])
    )
    blocks, memory = in_blocks(values, np.sort(rng.integers(n, size=6)), weights), as_rows(values, weights)
    if seed % 7 == 0 and d > 1 and not offset:
        blocks, memory = COSINE.over(blocks.directions()), COSINE.over(memory.directions())
    assert_same_fit(fit(blocks, settings), fit(memory, settings))


@pytest.mark.parametrize("algorithm", ["auto", "lloyd", "hartigan"])
def test_one_seed_draws_the_same_start_whatever_the_blocks(algorithm):
    values, settings = np.random.default_rng(0).normal(size=(40_000, 3)), Settings(6, algorithm=algorithm, effort=0.1)
    assert_same_fit(fit(in_blocks(values, [0, 7, 7, 25_001]), settings), fit(as_rows(values), settings))


def test_the_blocks_at_once_change_no_bit():
    values = np.random.default_rng(0).normal(size=(5000, 4))
    one, many = (fit(in_blocks(values, range(0, 5000, 99), at_once=each), Settings(5, values[:5])) for each in (1, 7))
    assert (one.centers.tobytes(), one.wcss, one.total_ss) == (many.centers.tobytes(), many.wcss, many.total_ss)


def test_one_column_starts_from_a_sample_and_is_not_called_optimal(tmp_path):
    values = np.random.default_rng(0).lognormal(size=(300_000, 1))
    values[123_457] = 1e4
    disk, memory = (KMeans(6, random_state=0).fit(each) for each in (mapped(tmp_path, values), values))
    assert disk.stop_reason_ != memory.stop_reason_ == "optimal"
    assert memory.inertia_ <= disk.inertia_ < 1.002 * memory.inertia_


@pytest.mark.parametrize("dtype", ["f2", ">f4", "<f8", "u1", ">i2", "i8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_a_memory_map_of_any_type_and_layout_serves_every_method(tmp_path, dtype, order):
    values = np.random.default_rng(0).integers(0, 9, (20_000, 130)).astype(dtype, order=order)
    disk, weights = mapped(tmp_path, values), np.arange(20_000) % 3
    model, plain = (KMeans(3, init=values[:3], max_iter=2).fit(each, sample_weight=weights) for each in (disk, values))
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.predict(disk), plain.labels_)
    assert_allclose(model.transform(disk), plain.transform(values), rtol=1e-6)
    assert model.score(disk, sample_weight=weights) == pytest.approx(-plain.inertia_)


def test_a_memory_map_is_not_copied_and_only_labels_are_kept(tmp_path):
    disk = mapped(tmp_path, np.random.default_rng(0).integers(0, 99, (3_000_000, 4)).astype(">i4"))
    model = KMeans(3, max_iter=2, effort=0.01, n_threads=1).fit(disk[:200_000])
    tracemalloc.start()
    model.fit(disk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.labels_.nbytes + 10e6 < disk.nbytes / 2


def test_labels_can_be_left_out():
    values, _ = naive.blobs([[0, 0], [9, 9]], 50)
    result = fit(in_blocks(values, [30], keep_labels=False), Settings(2))
    assert (len(result.labels), result.sizes.tolist()) == (0, [50, 50])


def test_progress_counts_the_blocks_of_each_pass():
    seen = []
    blocks = LocalBlocks([partial(np.ones, (2, 2))] * 3, progress=lambda *counts: seen.append(counts))
    assert BlockRows(blocks).cost_at(np.zeros((1, 2))) == 12
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_distances_agree_with_plain_ones():
    values, centers = np.split(np.random.default_rng(0).normal(size=(53, 3)), [50])
    rows, table = in_blocks(values, [0, 20, 20]), naive.squared_distances(values, centers)
    assert_allclose(rows.squared_distances(centers), table)
    assert_allclose(rows.distances_to_own(centers, np.arange(50) % 3), table[np.arange(50), np.arange(50) % 3])


@pytest.mark.parametrize(
    ("value", "weight", "metric", "message"),
    [
        (np.nan, 1, "euclidean", "Row 140001, column 0 .* is NaN"),
        (np.inf, 1, "cosine", "Row 140001, column 0 .* is inf"),
        (0, 1, "cosine", "Row 140001 .* is all zeros"),
        (1, -1, "euclidean", "weight of row 140001 is -1"),
    ],
)
def test_an_error_names_the_row_in_the_whole(tmp_path, value, weight, metric, message):
    values, weights = np.ones((150_000, 2)), np.ones(150_000)
    values[140_001], weights[140_001] = value, weight
    disk = mapped(tmp_path, values)
    with pytest.raises(InputError, match=message):
        KMeans(2, metric=metric).fit(disk, sample_weight=weights)
    with pytest.raises(InputError, match=message):
        KMeans.from_centers([[1, 2]], metric=metric).score(disk, sample_weight=weights)


@pytest.mark.parametrize(
    ("loaders", "message"),
    [
        ([], "at least one row"),
        ([partial(np.ones, (0, 2))], "at least one row"),
        ([partial(np.ones, 3)], r"shape \(3,\)"),
        ([partial(np.ones, (3, 2)), partial(np.ones, (3, 4))], "2 columns and another 4"),
        ([lambda: (np.ones((3, 2)), np.zeros(3))], "Every sample weight is zero"),
        ([partial(next, (np.ones((n, 2)) for n in range(3, 99)))], "has 4 rows where 3 were expected"),
    ],
)
def test_unusable_blocks_are_refused(loaders, message):
    with pytest.raises(InputError, match=message):
        fit(BlockRows(LocalBlocks(loaders)), Settings(1))


def test_blanks_work_on_a_small_map_and_are_refused_on_a_large_one(tmp_path, monkeypatch):
    disk = mapped(tmp_path, np.array([[0, np.nan], [1, 1], [9, 9]]))
    assert sorted(KMeans(2, missing="ignore").fit(disk).cluster_sizes_) == [1, 2]
    monkeypatch.setattr("kentron.rows.accepting._MAP_THAT_FITS_MEMORY", 10)
    with pytest.raises(InputError, match=r"Blanks .* memory-mapped"):
        KMeans(2, missing="ignore").fit(disk)
