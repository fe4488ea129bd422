import numpy as np
import pandas as pd
import pytest

from kentron import InputError
from tests.grouping.samples import prepared

N = 120
RNG = np.random.default_rng(0)
BASE = {"speed": RNG.normal(90, 4, N), "spin": RNG.normal(2200, 150, N)}
SCATTERED = RNG.choice(np.arange(200, 90_000), N, replace=False)
SIX_DIGITS = RNG.choice(RNG.integers(400_000, 700_000, 9), N)
FIVE_DIGITS = SIX_DIGITS // 10
PANEL = np.repeat(SCATTERED[:40] // 100 * 40 + np.arange(40), 3)
RANK = pd.Series(BASE["speed"]).rank(ascending=False).to_numpy()
SKEWED = RNG.lognormal(0, 0.6, N)
BODIES = RNG.normal(75, 12, N)
DESIGN = {"stratum": RNG.integers(1, 15, N), "PSU": RNG.integers(1, 3, N)}


def measured(more, **options):
    return prepared(BASE | more, **options).preparation.names


@pytest.mark.parametrize(
    "columns",
    [
        *({header: SCATTERED} for header in ["rownames", "idno", "SEQN", "PID", "schoolid"]),
        *({header: PANEL} for header in ["firm", "nr", "hid", "Subject"]),
        {"Rk": np.arange(N) // 2 + 1},
        {"fielder_2": SIX_DIGITS, "game": SIX_DIGITS + 7},
        {"vendor": FIVE_DIGITS},
        {"pitcher": FIVE_DIGITS, "on_1b": np.where(np.arange(N) < 8, FIVE_DIGITS, np.nan)},
        {"Pos": RANK},
        {"order of speed": RANK},
        {"rank": pd.Series(BASE["spin"]).groupby(np.arange(N) % 2).rank().to_numpy()},
        {"tag": ["W1", "F12", *map(str, SCATTERED[2:])]},
        {"family": ["136A", *map(str, PANEL[1:])]},
        {"PERWT": SKEWED * 100},
        {"weight": SKEWED / SKEWED.mean()},
        {"wt": SKEWED * 5000, **DESIGN},
    ],
    ids=" ".join,
)
def test_bookkeeping_is_left_out_and_named(columns):
    result = prepared(BASE | columns)
    assert result.preparation.names == tuple(BASE)
    for header in columns:
        assert any(f'"{header}"' in note and "--" in note for note in result.notes)


@pytest.mark.parametrize(
    "columns",
    [
        *({header: SCATTERED} for header in ["paid", "bid", "lipid", "resid"]),
        *({header: SIX_DIGITS} for header in ["state population", "price", "Employees", "northing"]),
        {"offer": SIX_DIGITS // 1000 * 1000},
        {"altitude": FIVE_DIGITS},
        {"school": RNG.integers(6, 18, N)},
        {"patient": np.arange(N) // 60},
        {"rank": RNG.permutation(N) + 1},
        {"weight": BODIES},
        {"sample weight": SKEWED * 30},
        {"weight": SKEWED / SKEWED.mean(), "length": BODIES},
        {"PSU": RNG.normal(35, 1, N)},
        {"psu": RNG.integers(4, 9, N) * 100},
    ],
    ids=" ".join,
)
def test_a_measurement_that_looks_alike_stays(columns):
    assert measured(columns) == (*BASE, *columns)


def test_a_body_weight_stays_in_a_survey_whose_own_weight_is_suggested():
    result = prepared(BASE | DESIGN | {"Weight": BODIES, "WTMEC2YR": SKEWED * 9000})
    assert result.preparation.names == (*BASE, "Weight")
    assert any("--weight WTMEC2YR" in note for note in result.notes)


def test_a_plus_keeps_the_column_and_the_only_column_stays():
    assert measured({"rank": RANK, "pweight": SKEWED}, columns="+rank") == (*BASE, "rank")
    assert prepared({"pweight": SKEWED}).preparation.names == ("pweight",)


def test_a_slip_among_amounts_is_no_id():
    with pytest.raises(InputError, match="15O"):
        prepared(BASE | {"amount": ["15O", "3x", *map(str, SCATTERED[2:])]})
