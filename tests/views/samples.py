"""Simulated tables that put a report's layout to the test."""

import numpy as np
import pandas as pd

JAPANESE = (
    "過去十二か月間における一世帯あたりの平均購入金額の合計（税込み、単位は千円）",
    "会員登録をしてから現在までに実店舗およびオンライン店舗を訪れた回数の合計",
)


def customers(n=600, seed=0, shares=(0.45, 0.3, 0.15, 0.1), growth=1.0):
    """Four kinds of customers, with a skewed amount, a mostly blank one, a response, a category and free text."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(4, n, p=shares)
    remarks = np.array(["waits for the coupon", "asks about delivery", "likes the lounge", "wants an invoice"])
    return pd.DataFrame(
        {
            "customer": [f"C{number:05}" for number in range(n)],
            "spend": (growth * np.exp(np.array([5.3, 6.5, 8.2, 8.6])[kind] + rng.normal(0, 0.3, n))).round(2),
            "visits": np.maximum(rng.normal(np.array([4, 22, 30, 3])[kind], 2.5), 0).round(),
            "age": rng.normal(np.array([29, 41, 52, 47])[kind], 5).round(),
            "responded": (rng.random(n) < np.array([0.08, 0.15, 0.34, 0.2])[kind]).astype(int),
            "refund": np.where(rng.random(n) < 0.06, rng.gamma(4, 40, n).round(2), np.nan),
            "region": np.array(["North", "South", "East", "West"])[np.where(rng.random(n) < 0.6, kind, 0)],
            "remark": [f"The customer {text} since order {rng.integers(10**6)} came in" for text in remarks[kind]],
        }
    )


def crowded(k, rows_a_group=12, names=("income", "balance")):
    """Groups that crowd into a corner beside one far off, with figures of six digits and more."""
    rng = np.random.default_rng(k)
    centers = np.array([divmod(group, 7) for group in range(k)], float)
    centers[0] = -25
    values = 4e5 + 1e4 * (centers.repeat(rows_a_group, axis=0) + rng.normal(0, 0.08, (k * rows_a_group, 2)))
    table = pd.DataFrame(values, columns=list(names))
    table["households"] = rng.integers(20_000, 90_000, len(table))
    table["channel"] = rng.choice(["Shop", "Onlinebestellungsabwicklung_und_Versand"], len(table))
    return table


def daily_loads(k=3, rows_a_group=25):
    """A curve over 24 hours in each row, with its peak at its group's hour."""
    rng = np.random.default_rng(0)
    hours, peaks = np.arange(24), np.linspace(7, 20, k).repeat(rows_a_group)[:, None]
    values = 1 + 3 * np.exp(-((hours - peaks) ** 2) / 8) * rng.normal(1, 0.15, peaks.shape)
    return pd.DataFrame(values + rng.normal(0, 0.1, values.shape), columns=[f"kWh {hour:02}:00" for hour in hours])
