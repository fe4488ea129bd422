import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import kentron
from tests.grouping.samples import HOSTILE, hostile, people


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def test_the_scatter_shows_each_row_at_its_real_values_in_its_groups_color(ax):
    assert kentron.cluster(people(), 3).plot(ax) is ax
    points = ax.collections[0]
    order = np.argsort(points.get_offsets()[:, 0].data)
    table = people().sort("height")
    assert_allclose(points.get_offsets()[order], table.select("height", "weight").to_numpy())
    assert len(set(zip(table["kind"], map(tuple, points.get_facecolors()[order]), strict=True))) == 3
    assert len(np.unique(points.get_facecolors(), axis=0)) == 3
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("height", "weight")


@pytest.mark.parametrize("shape", [(40, 6), (8, 30)])
def test_many_columns_are_drawn_on_their_principal_components(ax, shape):
    values = np.random.default_rng(0).normal(size=shape)
    kentron.cluster(values, 2, scale="none").plot(ax)
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    drawn = ax.collections[0].get_offsets().data
    assert_allclose(np.sort(abs(drawn), axis=0), np.sort(abs(left[:, :2] * singular[:2]), axis=0))


def test_a_sample_misses_no_group(ax):
    values = np.random.default_rng(0).normal(size=(40_000, 2))
    values[123] = 1e4
    kentron.cluster(values, 2, scale="z").plot(ax)
    points = ax.collections[0].get_offsets()
    assert len(points) < 6100
    assert points.max() == 1e4


def test_the_heatmap_holds_the_real_values(ax):
    grouping = kentron.cluster(people(), 3)
    grouping.plot_centers(ax)
    assert_allclose([float(text.get_text()) for text in ax.texts], grouping.centers.T.ravel(), atol=0.06)


@pytest.mark.parametrize(
    ("method", "options"),
    [("plot", {}), ("plot", {"color": HOSTILE[1]}), ("plot", {"color": HOSTILE[2]}), ("plot_centers", {})],
)
def test_dollar_signs_are_not_read_as_formulas(ax, method, options):
    getattr(kentron.cluster(hostile(), 3), method)(ax, **options)
    ax.figure.draw_without_rendering()
    assert "$a_^$" in [ax.get_ylabel(), *(label.get_text() for label in ax.get_yticklabels())]
