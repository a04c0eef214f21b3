"""Each job's cases: the one that cold rows ask, and then seeded new ones, no two alike, for warm rows."""

import itertools
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

# Gelman, Carlin, Stern, Dunson, Vehtari and Rubin, Bayesian Data Analysis, 3rd edition, 3.7 and 5.5.
BIOASSAY = {"dose": [-0.86, -0.30, -0.05, 0.73], "animals": [5, 5, 5, 5], "deaths": [0, 1, 3, 5]}
SCHOOLS = {"effect": [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0], "se": [15, 10, 16, 11, 9, 11, 10, 18]}


def distinct(draw: Callable[[random.Random], dict], *first: dict) -> Iterator[dict]:
    rng, seen = random.Random(0), set()
    for case in itertools.chain(first, map(draw, itertools.repeat(rng))):
        if (key := json.dumps(case)) not in seen:
            seen.add(key)
            yield case


def rate(rng):
    n = rng.randint(12, 100)
    return {"k": rng.randint(2, n - 2), "n": n}


def many(rng):
    pairs = {}
    while len(pairs) < 5000:
        n = rng.randint(12, 1000)
        pairs[rng.randint(2, n - 2), n] = None
    return {"k": [k for k, _ in pairs], "n": [n for _, n in pairs]}


def ab(rng):
    return {"ka": rng.randint(35, 45), "na": rng.randint(950, 1050), "kb": rng.randint(55, 65), "nb": 1100}


def rates(rng):
    generator = np.random.default_rng(rng.getrandbits(32))
    n = generator.integers(20, 2000, 100_000)
    return {
        "k": generator.binomial(n, generator.uniform(0.02, 0.5, n.size)).clip(1, n - 1).tolist(),
        "n": n.tolist(),
    }


def bioassay(rng):
    return BIOASSAY | {"dose": [round(x + rng.uniform(-0.01, 0.01), 3) for x in BIOASSAY["dose"]]}


def schools(rng):
    return SCHOOLS | {"effect": [round(y + rng.uniform(-1, 1), 1) for y in SCHOOLS["effect"]]}


def logistic(folder: Path, rng):
    """No coefficient is near zero, where a relative error says little."""
    seed = rng.getrandbits(32)
    generator, file = np.random.default_rng(seed), folder / f"logistic-{seed}.csv"
    x = generator.normal(size=(1000, 7)).round(2)
    y = generator.logistic(size=1000) < -0.6 + x @ [1.0, -0.8, 0.6, 0.5, -0.5, 0.7, -0.9]
    np.savetxt(file, np.column_stack([x, y]), "%g", ",", header="x1,x2,x3,x4,x5,x6,x7,y", comments="")
    return {"d": str(file)}


def power(size, rng):
    control = round(rng.uniform(0.15, 0.5), 3)
    arms = {arm: size + rng.randint(-3, 3) for arm in ("nc", "nt")}
    return arms | {"control": control, "treated": round(control + 1.8 / size**0.5, 3)}


def looks(rng):
    return {"n": rng.randint(20, 60), "truth": round(rng.uniform(0.35, 0.5), 3)}


def sizes(rng):
    return {"least": rng.randint(10, 30), "truth": round(rng.uniform(0.34, 0.42), 3)}


def experiment(file: Path) -> list[list[int]]:
    """Writes 10 million visits, unless they are there, and gives each variant's conversions and visits."""
    import pandas

    counted = file.with_suffix(".json")
    if not (counted.exists() and file.exists()):
        generator, size = np.random.default_rng(0), 10_000_000
        variant = generator.integers(4, size=size)
        converted = (generator.random(size) < 0.05 + 0.001 * variant).astype(int)
        columns = {
            "visitor": np.arange(size),
            "variant": pandas.Categorical.from_codes(variant, list("ABCD")),
        }
        pandas.DataFrame(columns | {"converted": converted}).to_csv(file, index=False)
        counts = np.column_stack([np.bincount(variant, converted), np.bincount(variant)])
        counted.write_text(json.dumps(counts.astype(int).tolist()))
    return json.loads(counted.read_text())
