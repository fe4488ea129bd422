import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from kentron.engine import passes
from kentron.engine.float32.screen import FloatScreen
from kentron.engine.passes import no_labels
from kentron.engine.sums import NO_ACCUMULATOR
from kentron.rows import as_rows
from tests import naive


def nearest(rows, centers):
    rows = np.ascontiguousarray(rows, dtype=np.float64)
    return np.stack([np.nansum((rows - center) ** 2, axis=1) for center in centers]).argmin(axis=0)


@settings(max_examples=200)
@given(naive.hard_cases(most_rows=300, most_columns=70, most_centers=30), st.sampled_from([0.02, 0.15, 0.7]))
def test_blanks_change_no_label_as_the_centers_move(case, share):
    rows, centers = case
    rows = rows.astype(np.float32) if rows.dtype == np.uint8 else rows
    rows[np.random.default_rng(0).random(rows.shape) < share] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passes, "prefers_rows", lambda *args: True)  # Wherever that screen can take the rows.
        assert_array_equal(as_rows(rows, missing="ignore").nearest(centers), nearest(rows, centers))
        partition = as_rows(rows, missing="ignore").partition(len(centers), threads=1)
        for _ in range(4):
            tally = partition.assign(centers)
            assert_array_equal(partition.labels(), nearest(rows, centers))
            centers = tally.means


@pytest.mark.parametrize("far", [1e10, 1e15, 1e40])
def test_a_far_center_is_nearest_to_rows_that_lack_its_far_column(far):
    rng = np.random.default_rng(0)
    rows, centers = rng.normal(size=(500, 3)), rng.normal(size=(5, 3))
    rows[::5, 0], rows[1, 1], centers[3, 0] = np.nan, far, far
    labels = as_rows(rows, missing="ignore").nearest(centers)
    assert_array_equal(labels, nearest(rows, centers))
    assert (labels == 3).any()


def test_the_bounds_spare_rows_with_blanks_a_second_look():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(6400, 2)) + 1e9
    centers = values[:10].copy()
    values[rng.random(values.shape) < 0.3] = np.nan
    rows = as_rows(values, missing="ignore").plain
    screen, looks = FloatScreen(rows.source, rows.frame, rows.pad_columns(centers), no_labels(6400), False, 1), []
    for step in 0, 1e-4:
        screen.aim(rows.pad_columns(centers + step), 0)
        looks.append(screen._screen(screen.scratch(), NO_ACCUMULATOR, 0, 6400)[0])
    assert looks[0] == 6400
    assert looks[1] < 64
