import math
import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager, get_data_path
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import kentron
from kentron.views import lettering
from kentron.views.curves import plot_curves
from tests.grouping.samples import HOSTILE, hostile, people
from tests.views.samples import JAPANESE, crowded, daily_loads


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


def test_one_column_is_drawn_as_a_histogram_of_dots(ax):
    values = np.repeat([1, 2, 3, 11, 12], [2, 7, 3, 5, 4])
    kentron.cluster(pl.DataFrame({"visits": values}), 2, scale="none").plot(ax)
    expected = [(value, height + 1) for value in set(values) for height in range((values == value).sum())]
    assert sorted(map(tuple, ax.collections[0].get_offsets().data)) == sorted(expected)
    assert ax.get_ylabel() == "Rows of about that value"


@pytest.mark.parametrize("k", [10, 40])
def test_numbers_stay_apart_and_titles_whole_at_any_size(ax, k):
    kentron.cluster(crowded(k, 4, ("A long title " * 9, "ANOTHER ONE " * 9)), k, scale="z", drop="households").plot(ax)
    for inches in ((6.4, 4.8), (9, 7)):
        ax.figure.set_size_inches(inches)
        ax.figure.draw_without_rendering()
        boxes = [number.get_bbox_patch().get_window_extent() for number in ax.texts]
        assert [number.get_text() for number in ax.texts] == [str(group + 1) for group in range(k)]
        assert all(
            math.dist(a.get_points().mean(0), b.get_points().mean(0)) > 0.95 * a.width
            for a, b in combinations(boxes, 2)
        )
        for part in filter(None, (ax.xaxis.label, ax.yaxis.label, ax.get_legend())):
            assert ax.figure.bbox.count_contains(part.get_window_extent().corners()) == 4


@pytest.fixture
def fonts_with(tmp_path, monkeypatch):
    """Leaves Matplotlib its own fonts, and installs one that has these letters."""

    def install(letters):
        builder, names = FontBuilder(1000), [".notdef", "letter"]
        builder.setupGlyphOrder(names)
        builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "letter"))
        builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
        builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": f"Simulated {tmp_path.name[-6:]}", "styleName": "Regular"})
        builder.setupOS2()
        builder.setupPost()
        builder.save(tmp_path / "font.ttf")

    own = [font for font in font_manager.fontManager.ttflist if font.fname.startswith(get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "font.ttf")])
    lettering._installed_fonts.cache_clear()
    yield install
    lettering._installed_fonts.cache_clear()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["plot", "plot_centers"])
def test_an_installed_font_is_found_for_japanese(ax, fonts_with, method):
    fonts_with("".join(JAPANESE))
    getattr(kentron.cluster(crowded(3, names=JAPANESE), 3, scale="z"), method)(ax)
    ax.figure.draw_without_rendering()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_missing_font_is_named_with_its_remedy(ax, fonts_with):
    fonts_with("あ")
    with pytest.warns(UserWarning, match="No installed font can draw .*Install one"):
        kentron.cluster(crowded(2, names=("収入", "balance")), 2, scale="z").plot(ax)


def test_each_curve_is_its_groups_mean_within_a_band(ax):
    table = daily_loads()
    grouping = kentron.cluster(table, 3)
    plot_curves(ax, grouping._analysis.series[0], range(3))
    for curve, band, (_, members) in zip(ax.lines, ax.collections, table.groupby(grouping.groups), strict=True):
        assert_allclose(curve.get_ydata(), members.mean())
        edges = band.get_paths()[0].vertices
        low, high = edges[edges[:, 0] == 12, 1]
        assert 0.75 <= members["kWh 12:00"].between(low, high).mean() <= 0.85
    assert "<img" in grouping._repr_html_()


def test_the_elbows_title_agrees_with_the_verdict(ax):
    rng = np.random.default_rng(0)
    along = rng.uniform(0, 20, 1200)
    stripes = np.column_stack([along, 3 * (np.arange(1200) % 2) + rng.normal(0, 0.3, 1200)])
    grouping = kentron.cluster(stripes, scale="none", k_max=8)
    (parts,) = re.findall(r"fall into (\d clear parts)", grouping.summary())
    assert grouping.plot_elbow(ax).get_title("left").startswith(parts)
