import os
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import torch
from kentron.rows.gpu import rows as gpu_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kentron import InputError, KMeans, MiniBatchKMeans
from kentron.rows import as_rows
from kentron.search import plan
from tests import naive

ON_HARDWARE = torch.cuda.is_available()
pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning:triton"),
]


def table(kind, n_rows=50_000 if ON_HARDWARE else 150, n_columns=11):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(n_rows, n_columns))
    return {
        "float32": cells.astype(np.float32),
        "float16": cells.astype(np.float16),
        "offset": cells + 1.7e9,
        "ties": rng.integers(1, 4, cells.shape).astype(np.uint8),
        "tenths": rng.integers(1, 4, cells.shape) * 0.1,
        "an outlier": np.vstack([cells, np.full(n_columns, 1e30)]),
        "tiny": cells * 1e-200,
        "huge": cells * 1e200,
    }[kind]


def assert_same_fit(ours, theirs):
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, rtol=1e-15)
    assert_array_equal(ours.cluster_sizes_, theirs.cluster_sizes_)
    assert_allclose(ours.within_ss_, theirs.within_ss_, rtol=1e-12)
    assert ours.total_ss_ == pytest.approx(theirs.total_ss_, rel=1e-12)
    assert (ours.n_iter_, ours.stop_reason_) == (theirs.n_iter_, theirs.stop_reason_)


def both_fits(rows, start, weights=None, **options):
    options = {"init": start, "max_iter": 20 if ON_HARDWARE else 3, "tol": 0, **options}
    return [KMeans(len(start), device=each, **options).fit(rows, sample_weight=weights) for each in ("cuda", "cpu")]


@pytest.mark.parametrize("kind", ["float32", "float16", "offset", "ties", "tenths", "an outlier", "tiny", "huge"])
def test_one_start_gives_the_fit_of_the_cpu(kind):
    rows = table(kind)
    assert_same_fit(*both_fits(rows, rows[:6]))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["float32", "ties"])
def test_weights_and_cosine_give_the_fit_of_the_cpu(kind, metric):
    rows = table(kind)
    weights = np.random.default_rng(1).choice([0, 0.3, 1, 7.1], len(rows))
    assert_same_fit(*both_fits(rows, rows[:5], weights, metric=metric))


@pytest.mark.parametrize(
    ("empty", "metric"), [("relocate", "euclidean"), ("relocate", "cosine"), ("keep", "euclidean")]
)
def test_empty_clusters_fare_as_on_the_cpu(empty, metric):
    rows = table("tenths")
    assert_same_fit(*both_fits(rows, rows[[0, 0, 1, 1, 2]], empty=empty, metric=metric))


@pytest.mark.parametrize(("n_columns", "k"), [(2, 70), (260, 3)])
def test_rows_that_are_passed_over_keep_true_labels(monkeypatch, n_columns, k):
    """The centers move by anything from a hair to a jump."""
    monkeypatch.setattr(gpu_rows, "_PASS_WORTH_TRACKING", 0)
    monkeypatch.setattr(gpu_rows, "_ROW_WORTH_TRACKING", 0)
    rng, passed_over = np.random.default_rng(0), 0
    rows = rng.normal(size=(30_000 if ON_HARDWARE else 60, 2)) @ rng.normal(size=(2, n_columns)) + 1e3
    centers, partition = rows[:1] + rng.normal(size=(k, n_columns)), as_rows(rows, device="cuda").partition(k, 1)
    for size in [1e-6, 0.02, 0.1, 1e30, -1e30] * (10 if ON_HARDWARE else 1):
        moved = centers + size * rng.normal(size=centers.shape) * (rng.random((k, 1)) < 0.5)
        centers = moved if abs(size) < 1 else centers
        partition.assign(moved)
        assert_array_equal(partition.labels(), naive.nearest(rows, moved))
        passed_over += int((partition._leads > 0).sum())
    assert passed_over > len(rows)


@pytest.mark.usefixtures("hardware")
@pytest.mark.parametrize(("n_rows", "n_columns", "k"), [(2_500_000, 3, 1000), (100_000, 100, 2500), (99_999, 390, 999)])
def test_a_long_fit_of_many_rows_is_that_of_the_cpu(n_rows, n_columns, k):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, n_columns)) + 30).astype(np.float32)
    assert_same_fit(*both_fits(rows, rows[:k], max_iter=40))


def test_means_are_correctly_rounded_whatever_has_passed_through():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 3)) * 10.0 ** rng.integers(-12, 12, (60, 1))
    weights = 10.0 ** rng.uniform(-3, 3, 60)
    partition = as_rows(rows, weights, device="cuda").partition(3, 1)
    partition.assign(rows[np.argsort(-np.abs(rows[:, 0]))[:3]])
    means, labels = partition.assign(rng.normal(size=(3, 3))).means, partition.labels()
    exactly = np.vectorize(Fraction, otypes=[object])
    for cluster in range(3):
        shares = exactly(weights[labels == cluster])
        assert means[cluster].tolist() == list(map(float, shares @ exactly(rows[labels == cluster]) / shares.sum()))


def test_the_order_of_the_rows_changes_no_bit_of_the_centers():
    rows = table("offset")
    one, other = (both_fits(each, rows[:6])[0] for each in (rows, rows[::-1]))
    assert_array_equal(one.cluster_centers_, other.cluster_centers_)


@pytest.mark.usefixtures("scarce_memory")
@pytest.mark.parametrize("kind", ["array", "memory map", "tensor"])
def test_rows_beyond_memory_give_the_same_fit(gpu, tmp_path, kind):
    rows = table("float32", 30_000 if ON_HARDWARE else 1100, 2)
    np.save(tmp_path / "rows.npy", rows)
    given = {"array": rows, "memory map": np.load(tmp_path / "rows.npy", mmap_mode="r")}.get(kind)
    given, weights = torch.tensor(rows, device=gpu) if given is None else given, np.arange(len(rows)) % 3
    assert len(list(as_rows(given, device="cuda").memory.blocks())) > 1
    options = {"init": rows[:4], "max_iter": 2, "metric": "cosine"}
    ours = KMeans(4, device="cuda", **options).fit(given, sample_weight=weights)
    ours.labels_ = torch.as_tensor(ours.labels_).cpu()
    assert_same_fit(ours, KMeans(4, **options).fit(rows, sample_weight=weights))


def test_predict_transform_and_score_agree_with_numpy(gpu):
    rows = table("float32", 50, 19)
    model = KMeans.from_centers(rows[:18] + 0.5, device="cuda")
    squares, weights = naive.squared_distances(rows, model.cluster_centers_), np.arange(50.0)
    for given in rows, torch.tensor(rows, device=gpu):
        labels, distances = model.predict(given), model.transform(given)
        assert type(labels) is type(distances) is type(given)
        assert distances.dtype == given.dtype
        assert_array_equal(torch.as_tensor(labels).cpu(), squares.argmin(axis=1))
        assert_allclose(torch.as_tensor(distances).cpu(), np.sqrt(squares), rtol=1e-6)
        assert model.score(given, sample_weight=torch.tensor(weights, device=gpu)) == pytest.approx(
            -weights @ squares.min(axis=1), rel=1e-12
        )


def test_a_tensor_stays_as_and_where_it_is_and_a_pickle_needs_no_gpu(gpu):
    rows = torch.tensor(table("float32"), device=gpu).bfloat16().requires_grad_()
    before = rows.detach().clone()
    model = KMeans(3, init=rows[:3], max_iter=2, device="cuda").fit(rows)
    assert torch.equal(rows, before)
    assert model.labels_.device == rows.device
    assert torch.equal(model.labels_, model.predict(rows))
    saved = pickle.dumps(model)
    assert b"torch" not in saved
    assert_array_equal(pickle.loads(saved).set_params(device="cpu").predict(rows), model.labels_.cpu())


@pytest.mark.usefixtures("hardware")
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_an_array_on_the_gpu_is_fitted_there_without_asking(library):
    module, rows = pytest.importorskip(library), table("float16")
    given = torch.tensor(rows, device="cuda") if library == "torch" else module.asarray(rows[::-1])[::-1]
    model = KMeans(6, init=given[:6], max_iter=20, tol=0).fit(given)
    assert type(model.labels_) is type(model.transform(given)) is type(given)
    assert model.labels_.tolist() == both_fits(rows, rows[:6])[1].labels_.tolist()
    with pytest.raises(InputError, match="MiniBatchKMeans runs on the CPU"):
        MiniBatchKMeans(6).fit(given)


def test_a_stream_learns_as_on_the_cpu(gpu):
    rows, _ = naive.blobs([[0, 0], [9, 0], [0, 9]], 40)
    rows[100] = 1e5
    ours, theirs = KMeans(3, random_state=0, device="cuda"), KMeans(3, random_state=0)
    for batch in np.split(rows, 2):
        ours.partial_fit(torch.tensor(batch, device=gpu))
        theirs.partial_fit(batch)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, rtol=1e-14)


def test_a_small_table_gets_the_default_fit_of_the_cpu():
    for rows in table("float32", 150), table("float32", 150, 1):
        assert_same_fit(*(KMeans(4, random_state=0, device=each).fit(rows) for each in ("cuda", "cpu")))


class TestSearch:
    @pytest.fixture(autouse=True)
    def on_the_gpu_however_small(self, monkeypatch):
        monkeypatch.setattr(plan, "_WORTH_A_GPU", 0)

    @pytest.mark.parametrize("metric", ["euclidean", "cosine"])
    def test_it_mends_a_start_that_lloyd_cannot(self, metric):
        rows, truth = naive.blobs(50 * np.eye(4), 1000 if ON_HARDWARE else 12)
        start = rows[[*np.flatnonzero(truth == 0)[:3], np.flatnonzero(truth == 1)[0]]]
        options = {"init": lambda *_, **__: start, "n_init": 1, "metric": metric, "device": "cuda", "random_state": 0}
        assert not naive.same_groups(KMeans(4, algorithm="lloyd", **options).fit(rows).labels_, truth)
        assert naive.same_groups(KMeans(4, effort=0.2, **options).fit(rows).labels_, truth)

    def test_seeds_find_small_far_groups_and_no_weightless_row(self):
        rows, truth = naive.blobs(1e3 * np.eye(6), [60, 2, 2, 2, 2, 9])
        model = KMeans(5, algorithm="lloyd", max_iter=1, random_state=0, device="cuda").fit(rows, None, truth < 5)
        assert naive.same_groups(model.labels_[truth < 5], truth[truth < 5])

    @pytest.mark.parametrize("init", ["k-means++", "random"])
    def test_seeds_repeat_only_where_rows_run_out(self, init):
        rows = np.repeat([[0.0, 0], [1, 0], [0, 5]], [40, 1, 1], axis=0)
        model = KMeans(4, init=init, n_init=1, empty="keep", random_state=0, device="cuda").fit(rows)
        assert sorted(model.cluster_sizes_) == [0, 1, 1, 40]

    @pytest.mark.usefixtures("scarce_memory")
    def test_streamed_rows_are_searched_on_a_sample(self):
        rows, truth = naive.blobs(50 * np.eye(3), 100_000 if ON_HARDWARE else 15)
        assert naive.same_groups(KMeans(3, effort=0.1, random_state=0, device="cuda").fit(rows).labels_, truth)

    @pytest.mark.usefixtures("hardware")
    def test_one_seed_gives_the_same_bits_and_every_group(self):
        rows, truth = naive.blobs(6 * np.random.default_rng(0).normal(size=(300, 24)), 500)
        one, other = (KMeans(300, random_state=3, device="cuda").fit(rows) for _ in range(2))
        assert naive.same_groups(one.labels_, truth)
        assert_array_equal(one.cluster_centers_, other.cluster_centers_)
        assert one.inertia_ == other.inertia_


@pytest.mark.parametrize("call", ["fit", "predict", "transform", "score"])
@pytest.mark.parametrize(("value", "word", "k"), [(np.nan, "NaN", 1), (-np.inf, "-inf", 3)])
def test_a_bad_cell_is_named(call, value, word, k):
    rows = table("float32", 40, 3)
    model = KMeans.from_centers(rows[:k], device="cuda")
    rows[31, 2] = value
    with pytest.raises(InputError, match=rf"Row 31, column 2 \(counting from 0\) is {word}"):
        getattr(model, call)(rows)


@pytest.mark.parametrize(
    ("options", "given", "words"),
    [
        ({"missing": "ignore"}, np.eye(3), "Blanks"),
        ({"size_min": 1}, np.eye(3), "Size limits"),
        ({"algorithm": "hartigan"}, np.eye(3), "Hartigan"),
        ({}, sparse.csr_array(np.eye(3)), "Sparse input"),
    ],
)
def test_what_a_gpu_cannot_do_is_refused_by_name(options, given, words):
    with pytest.raises(InputError, match=f"{words}.* not combine with the device cuda"):
        KMeans(2, device="cuda", **options).fit(given)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_tensors_that_hold_no_table_of_real_numbers_are_refused(gpu, device):
    table = torch.eye(3, device=gpu)
    for given, words in (table.to_sparse(), "sparse tensor"), (table * 1j, "real numbers"), (table[0], "2D|table"):
        with pytest.raises(ValueError, match=words):
            KMeans(2, device=device).fit(given)


def test_a_row_of_zeros_has_no_direction():
    with pytest.raises(InputError, match=r"Row 1 .* is all zeros"):
        KMeans(2, device="cuda", metric="cosine").fit([[1, 2], [0, 0], [3, 1]])


@pytest.mark.parametrize(
    ("before", "words"), [("", "needs an NVIDIA GPU"), ("import sys; sys.modules['triton'] = None", "pip install")]
)
def test_asking_for_a_gpu_that_is_not_there_gets_a_sentence(before, words):
    program = f"{before}\nimport kentron\nkentron.KMeans(1, device='cuda').fit([[0]])"
    variables = {**os.environ, "TRITON_INTERPRET": "0", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, text=True)
    assert "InputError: The device cuda" in (last := result.stderr.splitlines()[-1])
    assert words in last
