import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.grouping.samples import analyzed
from tests.views.samples import daily_loads


def series(headers, values):
    return analyzed(dict(zip(headers, values.T, strict=True)), 2, scale="z").series


def test_each_group_has_its_mean_curve_inside_a_band_of_its_members():
    table = daily_loads()
    analysis = analyzed(table.to_dict("list"), 3, scale="z")
    (found,) = analysis.series
    assert (found.name, found.ticks[7], found.positions[7]) == ("kWh", "07:00", 7)
    members = table.groupby(analysis.labels)
    assert_allclose(found.means, members.mean())
    for edge, share in ((found.low, 0.1), (found.high, 0.9)):
        assert_allclose(edge, [np.quantile(own, share, axis=0, method="averaged_inverted_cdf") for _, own in members])


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("CO2", [f"CO2_{year}" for year in range(1998, 2004)]),
        ("", [f"{year} [YR{year}]" for year in range(1998, 2004)]),
        ("", ["Nov 2020", "Dec 2020", "Jan 2021", "Feb 2021", "Mar 2021", "Apr 2021"]),
        ("sales", [f"sales_2020-{month:02}" for month in range(1, 7)]),
        ("", ["1/29/20", "1/30/20", "1/31/20", "2/1/20", "2/2/20", "2/3/20"]),
        ("", ["Q3 2020", "Q4 2020", "Q1 2021", "Q2 2021", "Q3 2021", "Q4 2021"]),
        ("nm", [f"{length}nm" for length in range(400, 700, 50)]),
    ],
)
def test_headers_of_times_and_wavelengths(name, headers):
    (found,) = series([*headers, "age"], np.random.default_rng(0).normal(size=(40, 7)))
    assert (found.name, found.columns) == (name, tuple(headers))


def test_numbered_columns_are_a_series_only_if_they_run_smoothly():
    rng, headers = np.random.default_rng(0), [f"Q{number}" for number in range(1, 13)]
    noise = rng.normal(size=(100, 12))
    assert len(series(headers, noise.cumsum(axis=1))) == 1
    # The items of a questionnaire all follow each other, the far as closely as the near.
    assert series(headers, noise + rng.normal(0, 3, (100, 1))) == ()
