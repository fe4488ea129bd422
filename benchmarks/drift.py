"""How often `predict` reports drift: on fresh rows of the same population, and on rows that have changed.

All tables are simulated.
"""

import numpy as np
import polars as pl

import kentron

FITS, DRAWS = 5, 20


def customers(rng, n):
    kind = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    frame = pl.DataFrame(
        {
            "age": rng.normal(np.array([30, 45, 60])[kind], 8).round(),
            "spend": rng.lognormal(np.array([4, 6, 5])[kind], 1).round(2),
            "visits": rng.poisson(np.array([2, 9, 4])[kind]),
            "plan": rng.choice(["basic", "plus", "family"], n, p=[0.6, 0.3, 0.1]),
        }
    )
    return frame.with_columns(frame["spend"].set(pl.Series(rng.random(n) < 0.1), None))


def noise(width):
    return lambda rng, n: pl.DataFrame(rng.normal(size=(n, width)), orient="row")


def shifted(frame, deviations):
    first = frame.to_series()
    return frame.with_columns(first + deviations * first.std())


def main():
    print("population, k, rows of the fit, new rows: alarms on fresh rows, and after a shift of 0.5 and of 1 SD")
    populations = [("customers", customers, 3), ("noise in 5 columns", noise(5), 8), ("in 100", noise(100), 10)]
    for name, draw, k in populations:
        for n_fit, n_new in [(100, 100), (100, 5000), (2000, 20), (2000, 200), (2000, 5000)]:
            rng, alarms = np.random.default_rng(0), np.zeros(3)
            for _ in range(FITS):
                first = draw(rng, n_fit)
                model = kentron.cluster(first, k, columns=first.columns, scale="z", effort=0.05)
                for _ in range(DRAWS):
                    rows = draw(rng, n_new)
                    alarms += [bool(model.assign(shifted(rows, by)).drift) for by in (0, 0.5, 1)]
            print(f"{name}, {k}, {n_fit}, {n_new}:", *(f"{share:.0%}" for share in alarms / FITS / DRAWS), flush=True)


if __name__ == "__main__":
    main()
