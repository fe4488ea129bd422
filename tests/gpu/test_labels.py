import numpy as np
import pytest
import torch
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from kentron.engine.gpu import coding, passes
from kentron.engine.gpu.source import source_of
from kentron.rows import as_rows
from tests import naive

ON_HARDWARE = torch.cuda.is_available()
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:triton")


def nearest(rows, centers):
    return np.asarray(torch.as_tensor(as_rows(rows, device="cuda").nearest(centers)).cpu())


def near_ties(n_rows, n_columns, k, seed=0):
    """Each row lies between two centers, nearer to one of them by anything from a hair to a clear lead."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(k, n_columns))
    one, other = centers[rng.integers(k, size=(2, n_rows))]
    leads = rng.choice([-1, 1], (n_rows, 1)) * 10 ** rng.uniform(-9, -1, (n_rows, 1))
    return one + (0.5 + leads) * (other - one), centers


@settings(max_examples=150 if ON_HARDWARE else 25)
@given(naive.hard_cases(most_rows=200 if ON_HARDWARE else 40, most_columns=20, most_centers=70 if ON_HARDWARE else 20))
def test_labels_agree_with_plain_distances(case):
    assert_array_equal(nearest(*case), naive.nearest(*case))


@pytest.mark.parametrize("shared_memory", [100_000, 230_000])
@pytest.mark.parametrize("n_columns", [3, 128, 200, 300])
def test_every_tiling_settles_near_ties(monkeypatch, n_columns, shared_memory):
    monkeypatch.setattr(passes, "_MANY_CENTERS", 200)
    if ON_HARDWARE and shared_memory > passes.shared_memory(torch.device("cuda")):
        pytest.skip("this GPU has too little shared memory")
    monkeypatch.setattr(passes, "shared_memory", lambda gpu: shared_memory)
    rows, centers = near_ties(20_000 if ON_HARDWARE else 48, n_columns, 270)
    assert_array_equal(nearest(rows, centers), naive.nearest(rows, centers))


@pytest.mark.parametrize("axis", ["rows", "columns", "centers"])
def test_every_remainder_of_a_tile(axis):
    for count in range(1, 330) if ON_HARDWARE else (1, 15, 17, 63, 65, 129, 257):
        rows, centers = near_ties(*{"rows": (count, 2, 5), "columns": (16, count, 5), "centers": (16, 40, count)}[axis])
        assert_array_equal(nearest(rows, centers), naive.nearest(rows, centers))


@pytest.mark.parametrize("k", [40, 500, 1100])
def test_tight_groups_far_apart_outgrow_any_shortlist(k):
    rng = np.random.default_rng(k)
    points = rng.normal(size=(6 + k, 2)) + 1e6 * (np.arange(6 + k) % 2)[:, np.newaxis]
    assert_array_equal(nearest(points[:6], points[6:]), naive.nearest(points[:6], points[6:]))


def test_a_tie_goes_to_the_lower_index_wherever_the_twin_is():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(100, 4))[rng.integers(100, size=200)]
    rows = centers[:40] + 0.01 * rng.normal(size=(40, 4))
    assert_array_equal(nearest(rows, centers), naive.nearest(rows, centers))


@pytest.mark.parametrize("exponent", [-1060, -600, 600, 1020])
def test_labels_outlast_squares_that_leave_float64(exponent):
    rng = np.random.default_rng(0)
    rows, centers = rng.integers(-7, 7, (30, 3)) * 1.0, rng.integers(-7, 7, (6, 3)) * 1.0
    assert_array_equal(nearest(np.ldexp(rows, exponent), np.ldexp(centers, exponent)), naive.nearest(rows, centers))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int16, torch.bool])
def test_tensors_are_read_in_any_type_and_layout(gpu, dtype):
    whole = (3 * torch.randn((12, 140), generator=torch.Generator().manual_seed(0))).clamp(min=0).to(gpu, dtype)
    rows, centers = whole.T[::2, 1:], np.random.default_rng(0).random((9, 11))
    assert_array_equal(nearest(rows, centers), naive.nearest(rows.double().cpu().numpy(), centers))


@pytest.mark.parametrize("n_columns", [1, 16, 100, 1000])
@pytest.mark.parametrize("kind", ["normal", "positive", "one large", "mixed scales", "rounded one way"])
def test_the_bound_on_a_score_holds(gpu, kind, n_columns):
    """The screen's best score is a lower bound, and its ceiling an upper bound, on the float64 value."""
    rng = np.random.default_rng(n_columns)
    cells = rng.normal(size=(5000 if ON_HARDWARE else 20, n_columns))
    values = {
        "normal": cells,
        "positive": np.abs(cells) + 1,
        "one large": np.where(np.arange(n_columns), np.abs(cells) * 2.0**-4, 2.0**8).astype(np.float16) * 1.0,
        "mixed scales": cells * 10.0 ** rng.integers(-8, 4, cells.shape),
        "rounded one way": (1 + 0.99 * 2.0**-11) * 2.0 ** rng.integers(0, 2, cells.shape),
    }[kind].astype(np.float64)
    center, frame = values[0], torch.tensor([0.0] * n_columns + [1.0], dtype=torch.float64, device=gpu)
    source, twins = source_of(torch.tensor(values, device=gpu)), torch.tensor(np.tile(center, (300, 1)), device=gpu)
    labeller, coded = passes.GpuLabeller(len(values), n_columns, 300, frame), coding.coded_rows(source, frame)
    labeller.aim(twins)
    labeller._screen(coded, torch.empty(len(values), dtype=torch.int32, device=gpu))

    ceilings, slopes = (each.double().cpu().numpy() for each in (labeller._shortlists.ceilings, coded.slopes))
    size, accumulation = float(labeller._coded.sizes[0]), (coding.coded_width(n_columns) + 64) * 2.0**-23
    ceilings, truth = ceilings[: len(values)], center @ center - 2 * values @ center
    assert (truth <= ceilings).all()
    assert (truth >= ceilings - 2.01 * slopes * size - accumulation * (5 * size**2 + slopes**2)).all()


def test_most_rows_need_no_check(gpu):
    rows, _ = naive.blobs(1e4 + 10 * np.random.default_rng(0).normal(size=(8, 20)), 16)
    held = as_rows(rows, device="cuda")
    labeller, (_, source, coded) = held.labeller(8), next(held.coded_sources())
    labeller.aim(torch.tensor(rows[:8], device=gpu))
    labeller._screen(coded, torch.empty(len(source.cells), dtype=torch.int32, device=gpu))
    assert int(labeller._shortlists.lengths[0]) < len(rows) / 10
