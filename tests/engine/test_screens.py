import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from kentron.engine import passes
from kentron.engine.codebook import Codebook
from kentron.engine.float32 import screen as float_screen
from kentron.engine.float32.row_screen import RowScreen
from kentron.engine.float32.screen import FloatScreen
from kentron.engine.frame import frame_around, plain_frame, recentered
from kentron.engine.int8 import screen as byte_screen
from kentron.engine.int8.quantizing import HAS_BYTE_PRODUCT
from kentron.engine.int8.screen import ByteScreen
from kentron.engine.int16.scores import HAS_PAIR_PRODUCT
from kentron.engine.int16.screen import ShortScreen
from kentron.engine.pruning.screen import PruningScreen
from kentron.rows import as_rows
from kentron.rows.storage import dense
from tests import naive

SCREENS = [FloatScreen, RowScreen, PruningScreen] + [ByteScreen] * HAS_BYTE_PRODUCT + [ShortScreen] * HAS_PAIR_PRODUCT


@pytest.fixture(params=SCREENS, autouse=True, scope="module")
def screen(request):
    """Every test runs on each screen, whatever the size of its rows, where the screen can take them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passes, "prefers_bytes", lambda *args, **options: request.param is ByteScreen)
        patch.setattr(passes, "prefers_rows", lambda *args: request.param is RowScreen)
        patch.setattr(passes, "prefers_shorts", lambda *args: request.param is ShortScreen)
        patch.setattr(passes, "may_prune", lambda *args: request.param is PruningScreen)
        patch.setattr(PruningScreen, "tried_work", lambda *args: 0)
        patch.setattr(passes, "loses_to_floats", lambda *args: False)
        patch.setattr(dense, "_LARGE_TABLE_BYTES", 0)  # The screens get each layout as it is.
        patch.setattr(byte_screen, "_WORTH_GROUPING", 1)
        yield request.param


@settings(max_examples=200)
@given(naive.hard_cases())
def test_one_pass_agrees_with_plain_distances(case):
    rows, centers = case
    assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))


@settings(max_examples=70)
@given(naive.hard_cases(most_rows=500, most_columns=128, most_centers=140))
def test_bounds_change_no_label_as_the_centers_move(case):
    rows, centers = case
    partition = as_rows(rows).partition(len(centers), threads=1)
    for turn in range(6):
        tally = partition.assign(centers)
        assert_array_equal(partition.labels(), naive.nearest(rows, centers))
        centers = tally.means.copy()
        if turn == 3:
            centers[-1] = rows[0]


@pytest.mark.parametrize("n_columns", [1, 2, 3, 4, 5, 7, 8, 9, 17])
def test_every_remainder_of_a_tile(n_columns):
    rng = np.random.default_rng(n_columns)
    for n_rows in range(1, 131):
        rows, centers = rng.normal(size=(n_rows, n_columns)), rng.normal(size=(1 + n_rows % 35, n_columns))
        assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))


@settings(max_examples=100)
@given(naive.hard_cases(most_rows=300, most_columns=100, most_centers=16, least_columns=16))
def test_few_centers_on_many_columns(case):
    rows, centers = case
    assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))
    partition = as_rows(rows).partition(len(centers), threads=1)
    for _ in range(4):
        tally = partition.assign(centers)
        assert_array_equal(partition.labels(), naive.nearest(rows, centers))
        centers = tally.means


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.uint8])
def test_every_remainder_of_a_run_of_columns(screen, dtype):
    rng = np.random.default_rng(0)
    for n_columns in range(16, 50):
        rows = rng.uniform(0, 255, (100 + n_columns, n_columns + 3)).astype(dtype)[:, 1:-2]
        centers = rng.uniform(100, 150, (1 + n_columns % 16, n_columns))
        partition = as_rows(rows).partition(len(centers), threads=1)
        partition.assign(centers)
        assert type(partition._labeller._screen) is screen
        assert_array_equal(partition.labels(), naive.nearest(rows, centers))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_that_count_at_unit_length(dtype):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(500, 37)) * 10.0 ** rng.uniform(-5, 5, (500, 1))).astype(dtype)
    units = rows / np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True)
    centers = units[:7] * rng.uniform(0.5, 1, (7, 1))
    assert_array_equal(as_rows(rows).directions().nearest(centers), naive.nearest(units, centers))


@pytest.mark.parametrize(("apart", "offset"), [(1, 30), (0.05, 0), (1e-3, 0)])
def test_rows_a_hair_from_the_border(apart, offset):
    rng = np.random.default_rng(0)
    for n_columns in 2, 16, 100, 700:
        centers = rng.normal(size=(2, n_columns)) * apart + offset
        across, along = centers[1] - centers[0], rng.normal(size=(2000, n_columns)) * 5
        along -= np.outer(along @ across / (across @ across), across)
        sides = rng.choice([-1, 1], 2000)
        hairs = 10.0 ** rng.uniform(-10, -1, 2000) / apart**2
        rows = centers.mean(axis=0) + along + np.outer(sides * hairs, across)
        assert_array_equal(as_rows(rows).nearest(centers), sides > 0)


@pytest.mark.parametrize("n_columns", [4, 16, 64])
def test_centers_whose_16_bit_codes_all_round_the_wrong_way(n_columns):
    """The longest center makes the step 1. Rounding then moves the other two apart, along the rows' own direction."""
    top = 32_000 // n_columns**0.5
    centers = np.outer([top, top - 999.51, top - 500.49], np.ones(n_columns))
    for hair in -10, -1, -0.01, 0.01, 1, 10:
        rows = as_rows(np.full((8, n_columns), top - 750 + hair))
        rows.frame = plain_frame(n_columns)
        assert_array_equal(rows.nearest(centers), 1 + (hair > 0))


@pytest.mark.parametrize("n_columns", [3, 40, 600])
def test_centers_much_nearer_to_the_origin_than_the_rows(n_columns):
    rng = np.random.default_rng(n_columns)
    half = rng.normal(size=(1000, n_columns))
    rows = as_rows(np.concatenate([half, -half]))
    rows.frame = plain_frame(n_columns)
    for nearness in 1e-1, 1e-3, 1e-7:
        partition, centers = rows.partition(9, threads=1), rng.normal(size=(9, n_columns)) * nearness
        for step in 1e-9, 1e-6, 1e-4, 1e-3, 1e-2:
            partition.assign(centers)
            assert_array_equal(partition.labels(), naive.nearest(rows.values, centers))
            centers = centers + rng.normal(size=centers.shape) * nearness * step


def test_an_outlier_does_not_pull_the_origin_to_the_mean():
    rows = np.random.default_rng(0).exponential(size=(200, 3))
    rows[0, 1] = 1e12
    origin = recentered(frame_around(rows), rows, rows.mean(axis=0)).origin
    assert_array_equal(origin[:3], [rows.mean(axis=0)[0], np.sort(rows[:, 1])[100], rows.mean(axis=0)[2]])


@pytest.mark.parametrize("width", [1e-2, 1e-4, 1e-6, 1e-8])
def test_tight_groups_far_from_each_other(width):
    rng = np.random.default_rng(0)
    for n_columns, k in (1, 20), (3, 20), (20, 20), (40, 9):
        rows = naive.blobs(rng.normal(size=(3, n_columns)), 3000, width)[0]
        assert_array_equal(as_rows(rows).nearest(rows[:k]), naive.nearest(rows, rows[:k]))


@pytest.mark.parametrize("exponent", [-1000, -600, -500, 500, 600, 1000])
@pytest.mark.parametrize("n_columns", [5, 21])
def test_a_power_of_two_changes_no_label_where_squares_leave_the_range(exponent, n_columns):
    rng = np.random.default_rng(0)
    rows, centers = rng.normal(size=(300, n_columns)), rng.normal(size=(9, n_columns))
    assert_array_equal(as_rows(rows * 2.0**exponent).nearest(centers * 2.0**exponent), naive.nearest(rows, centers))


def test_a_far_outlier_sends_few_other_rows_to_the_check(screen):
    rows = np.random.default_rng(0).normal(size=(2000, 20))
    rows[0] = 1e30
    partition = as_rows(rows).partition(10, threads=1)
    partition.assign(rows[:10])
    first = partition._labeller._work
    for _ in range(2):
        partition.assign(rows[:10])
    assert isinstance(partition._labeller._screen, screen)
    assert partition._labeller._work < first / 10


@pytest.mark.parametrize("n_columns", [1, 2, 3, 9])
def test_sparing_rows_the_drift_of_far_centers_changes_no_label(monkeypatch, screen, n_columns):
    monkeypatch.setattr(float_screen, "worth_neighborhoods", lambda source, k: True)
    rng = np.random.default_rng(n_columns)
    rows = rng.standard_t(3, (3000, n_columns)).round(1)
    partition, centers = as_rows(rows).partition(40, threads=1), rows[:40]
    for turn in range(40):
        tally = partition.assign(centers)
        assert_array_equal(partition.labels(), naive.nearest(rows, centers))
        centers = tally.means.copy()
        if turn % 3 < 2:  # A far center lands among the others.
            centers[rng.integers(40)] = rows[rng.integers(len(rows))]
    assert screen is ByteScreen or len(partition._labeller._screen._packed.radii)


def test_a_single_pass_that_keeps_the_scores_of_one_group_at_a_time(monkeypatch, screen):
    monkeypatch.setattr(byte_screen, "_RUN", 32)
    monkeypatch.setattr(byte_screen, "_LONGEST_TABLE", 32)

    @settings(max_examples=100 if screen is ByteScreen else 1)
    @given(naive.hard_cases(most_centers=200))
    def check(case):
        rows, centers = case
        assert_array_equal(as_rows(rows).nearest(centers), naive.nearest(rows, centers))

    check()


def test_a_codebook_serves_blocks_of_any_length_type_and_scale(screen):
    rng = np.random.default_rng(0)
    codebook = Codebook(rng.normal(size=(70, 20)))
    for n_rows, dtype, scale in (90, "f8", 1), (700, "f4", 1), (50, "f8", 1e12), (300, "f2", 1e-3), (3, "f8", 1):
        rows = (rng.normal(size=(n_rows, 20)) * scale).astype(dtype)
        assert_array_equal(as_rows(rows).nearest(codebook), naive.nearest(rows, codebook.centers))
    assert len(pickle.dumps(codebook)) < 1.1 * codebook.centers.nbytes


def test_progress_counts_up_to_all_rows():
    rows, calls = np.random.default_rng(0).normal(size=(30_000, 20)), []
    labels, cost = as_rows(rows, threads=2).labelled(rows[:100], lambda *call: calls.append(call))
    assert len(calls) > 1
    assert calls == sorted(calls)
    assert calls[-1] == (30_000, 30_000)
    assert cost.within_ss.sum() == pytest.approx(naive.cost(rows, rows[:100], labels))


def test_many_rows_on_two_threads():
    rows = naive.blobs(np.random.default_rng(1).normal(size=(30, 70)), 700)[0].astype(np.float32)
    partition, centers = as_rows(rows).partition(70, threads=2), rows[:70].astype(np.float64)
    for _ in range(3):
        tally = partition.assign(centers)
        centers, before = tally.means, centers
    assert_array_equal(partition.labels(), naive.nearest(rows, before))
