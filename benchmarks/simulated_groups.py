"""Simulated tables with a known number of groups, and simulated tables with none."""

import numpy as np

from kentron.arrays import Floats

SHAPES = ("round", "unequal", "long", "heavy-tailed")
NOISES = ("normal", "correlated", "uniform", "oblong", "ball", "exponential", "lognormal", "heavy-tailed", "discrete")
CURVES = ("ring", "half ring", "open ring", "thick ring", "band", "sphere")
NESTINGS = {"no groups": 1, "kinds of units": 2, "kinds of rows": 3}
"""With the number of groups in each."""
COLUMNS = (1, 2, 2, 2, 3, 3, 4, 5, 8, 10, 20, 50)


def with_groups(shape: str, seed: int, fewest: int = 2, most: int = 10) -> tuple[Floats, int]:
    """Rows and their number of groups. The nearest centers are 4.5 to 7 units apart; the sd is about 1."""
    rng = np.random.default_rng([seed, SHAPES.index(shape)])
    k, columns = int(rng.integers(fewest, most + 1)), int(rng.choice(COLUMNS))
    centers = _spaced_centers(k, columns, rng) * rng.uniform(4.5, 7)
    sizes = np.full(k, rng.choice([30, 50, 100, 200]))
    if shape == "unequal":
        sizes = np.exp(rng.uniform(np.log(30), np.log(300), k)).astype(int)
    groups = [center + _spread(shape, size, columns, rng) for center, size in zip(centers, sizes, strict=True)]
    return rng.permutation(np.vstack(groups)), k


def fringed_clouds(seed: int, clumps: int = 60) -> Floats:
    """Two large normal groups far apart, each within a fringe of tight clumps that hold a quarter of the rows."""
    rng = np.random.default_rng(seed)
    ways = rng.normal(size=(clumps, 3))
    fringe = ways / np.linalg.norm(ways, axis=1, keepdims=True) * rng.uniform(3, 5, (clumps, 1))
    fringe[::2, 0] += 40
    clouds = rng.normal(size=(60 * clumps, 3))
    clouds[::2, 0] += 40
    return rng.permutation(np.vstack([clouds, fringe.repeat(20, axis=0) + rng.normal(0, 0.05, (20 * clumps, 3))]))


def without_groups(noise: str, seed: int) -> Floats:
    """20 to 5,000 rows from a distribution that has one peak, or none."""
    rng = np.random.default_rng([seed, len(SHAPES) + NOISES.index(noise)])
    rows, columns = size = int(rng.choice([20, 50, 100, 200, 300, 500, 1000, 2000, 5000])), int(rng.choice(COLUMNS))
    normal = rng.normal(size=size)
    ratings, counts, flags = rng.integers(1, 6, size), rng.poisson(2, size), rng.random(size) < 0.3
    return {
        "normal": normal,
        "correlated": normal @ rng.normal(size=(columns, columns)),
        "uniform": rng.random(size),
        "oblong": rng.random(size) * rng.uniform(1, 6, columns),
        "ball": normal / np.linalg.norm(normal, axis=1, keepdims=True) * rng.random((rows, 1)) ** (1 / columns),
        "exponential": rng.exponential(size=size),
        "lognormal": np.exp(normal),
        "heavy-tailed": rng.standard_t(3, size),
        "discrete": (ratings, counts, flags)[seed % 3],
    }[noise].astype(np.float64)


def along_curve(curve: str, rows: int, seed: int) -> Floats:
    """Rows that are spread evenly over a bent shape."""
    rng = np.random.default_rng([seed, rows, CURVES.index(curve)])
    angles = rng.uniform(0, {"half ring": np.pi, "open ring": 5.2}.get(curve, 2 * np.pi), rows)
    ring, normal = np.c_[np.cos(angles), np.sin(angles)], rng.normal(size=(rows, 3))
    return {
        "thick ring": ring + 0.1 * normal[:, :2],
        "band": np.c_[ring, 0.1 * normal[:, 2]],
        "sphere": normal / np.linalg.norm(normal, axis=1, keepdims=True),
    }.get(curve, ring)


def nested(nesting: str, units: int, size: int, shared: int, own: int, seed: int) -> Floats:
    """About `size` rows for each unit. They repeat its values in the `shared` columns, and differ in the rest."""
    rng = np.random.default_rng(seed)
    unit = np.arange(units).repeat(rng.integers(size // 2, size * 3 // 2 + 1, units))
    of_units = rng.normal(size=(units, shared))
    of_rows = rng.normal(size=(len(unit), own)) + 0.4 * rng.normal(size=(units, 1))[unit]
    if nesting == "kinds of units":
        of_units += 4.25 * np.eye(shared)[np.arange(units) % 2]
    if nesting == "kinds of rows":
        of_rows += 5 * np.eye(own)[rng.integers(3, size=len(unit))]
    return np.c_[(np.round(4 * of_units) / 4 if seed % 2 else of_units)[unit], of_rows]


def _spaced_centers(k: int, columns: int, rng: np.random.Generator) -> Floats:
    """Centers at least 1 apart: packed, each at 1 from another, or (every other time) scattered in a box."""
    packed = rng.random() < 0.5
    centers = np.zeros((1, columns))
    while len(centers) < k:
        step = rng.normal(size=columns)
        beside = rng.choice(centers) + step / np.linalg.norm(step)
        candidate = beside if packed else rng.random(columns) * 2 * k ** (1 / columns)
        if np.linalg.norm(centers - candidate, axis=1).min() > 1 - 1e-9:
            centers = np.vstack([centers, candidate])
    return centers / np.linalg.norm(centers[:, None] - centers, axis=2)[np.triu_indices(k, 1)].min()


def _spread(shape: str, size: int, columns: int, rng: np.random.Generator) -> Floats:
    normal = rng.normal(size=(size, columns))
    if shape == "unequal":
        return normal * rng.uniform(0.6, 1.2)
    if shape == "long":
        axes = np.r_[1.5, 0.5, rng.uniform(0.5, 1.5, columns)][:columns] if columns > 1 else np.ones(1)
        return normal * axes @ np.linalg.qr(rng.normal(size=(columns, columns))).Q
    if shape == "heavy-tailed":
        freedom = rng.choice([3, 4, 5])
        return normal * np.sqrt((freedom - 2) / rng.chisquare(freedom, (size, 1)))
    return normal
