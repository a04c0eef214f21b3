"""Random models with several modes, saturating links or rare branches.

The references are trapezoid rules on fixed grids over the whole prior, so they search for nothing.
"""

import numpy as np
from scipy import special, stats

from benchmarks.sweep.curves import in_chunks
from benchmarks.sweep.generators import Model, data, number


def on_grid(script, log_density, ranges, points, quantities):
    """A model of two unknowns. `log_density` and each of `quantities` take a column and a row of nodes."""

    def truths(fineness):
        u, v = (np.linspace(*ends, count * fineness) for ends, count in zip(ranges, points, strict=True))
        logs = in_chunks(lambda part: log_density(part[:, None], v))(u)
        weights = np.exp(logs - logs.max())
        found = {"evidence": (np.exp(logs.max()) * weights.sum() * (u[1] - u[0]) * (v[1] - v[0]), 0)}
        weights /= weights.sum()
        for name, quantity in quantities.items():
            values = quantity(u[:, None], v)
            mean = (weights * values).sum()
            spread = np.sqrt((weights * (values - mean) ** 2).sum())
            found |= {f"mean {name}": (mean, spread), f"sd {name}": (spread, 0)}
        return found

    return Model(script, truths)


def normal_rows(y, means, sd):
    """The log likelihood of data whose means come one by one."""
    return sum(-(((each - mean) / sd) ** 2) / 2 for each, mean in zip(y, means, strict=True)) - len(
        y
    ) * np.log(sd * np.sqrt(2 * np.pi))


def swappable(rng):
    """Two decay rates, which only their priors tell apart."""
    times, sd = data(np.geomspace(0.2, 15, 6)), number(rng, 0.02, 0.1)
    y = data(
        np.exp(-np.outer(times, [number(rng, 0.05, 0.3), number(rng, 0.8, 3)])).sum(axis=1)
        + rng.normal(0, sd, 6)
    )
    centres = np.round(rng.normal(-1, 1, 2), 1)
    script = (
        f"prior a ~ lognormal({centres[0]}, 1); prior b ~ lognormal({centres[1]}, 1); "
        f"let t = {times.tolist()}; observe {y.tolist()} ~ normal(exp(-a * t) + exp(-b * t), {sd})"
    )

    def log_density(u, v):
        means = (np.exp(-np.exp(u) * t) + np.exp(-np.exp(v) * t) for t in times)
        return normal_rows(y, means, sd) + normal_rows(centres, (u, v), 1)

    quantities = {"a": lambda u, _: np.exp(u), "log(a / b)": lambda u, v: u - v}
    return on_grid(script, log_density, [(c - 9, c + 10) for c in centres], (700, 700), quantities)


def mixture(rng):
    """Two components with unequal weights, for data in two or three clusters."""
    clusters, sd = rng.normal(0, 4, rng.integers(2, 4)), number(rng, 0.3, 1)
    y, share = (
        data(rng.normal(rng.choice(clusters, rng.integers(4, 10)), sd)),
        round(rng.uniform(0.2, 0.8), 1),
    )
    script = (
        "prior a ~ normal(0, 4); prior b ~ normal(1, 4); "
        f"observe {y.tolist()} ~ {{normal(a, {sd}): {share}, normal(b, {sd}): 1 - {share}}}"
    )

    def log_density(a, b):
        rows = (
            np.logaddexp(
                normal_rows([k], [a], sd) + np.log(share), normal_rows([k], [b], sd) + np.log(1 - share)
            )
            for k in y
        )
        return sum(rows) + normal_rows([0, 1], (a, b), 4)

    return on_grid(
        script, log_density, [(-34, 34)] * 2, (750, 750), {"a": lambda a, _: a, "a * b": np.multiply}
    )


def periodic(rng):
    """A wave's frequency and phase, from few and uneven times."""
    times, sd = data(np.sort(rng.uniform(0, 6, rng.integers(3, 7)))), number(rng, 0.2, 0.5)
    y = data(np.sin(rng.normal(3, 1) * times + rng.normal(0, 0.5)) + rng.normal(0, sd, len(times)))
    script = (
        "prior w ~ normal(3, 1); prior f ~ normal(0, 1); "
        f"observe {y.tolist()} ~ normal(sin(w * {times.tolist()} + f), {sd})"
    )

    def log_density(w, f):
        return normal_rows(y, (np.sin(w * t + f) for t in times), sd) + normal_rows([3, 0], (w, f), 1)

    return on_grid(
        script,
        log_density,
        [(-5.5, 11.5), (-8.5, 8.5)],
        (1700, 350),
        {"w": lambda w, _: w, "f": lambda _, f: f},
    )


LINKS = {
    "1 / (1 + exp(-z))": lambda z: (special.log_expit(z), special.log_expit(-z)),
    "exp(z) / (1 + exp(z))": lambda z: (special.log_expit(z), special.log_expit(-z)),
    "0.2 + 0.8 / (1 + exp(-z))": lambda z: (
        np.log(0.2 + 0.8 * special.expit(z)),
        np.log(0.8) + special.log_expit(-z),
    ),
    "cdf(normal(0, 3), z)": lambda z: (special.log_ndtr(z / 3), special.log_ndtr(-z / 3)),
}


def written_link(rng):
    """A dose-response curve written out by hand, with one failure at a dose where it has rounded to 1."""
    written, trials = list(LINKS)[rng.integers(len(LINKS))], int(number(rng, 100, 600))
    doses, n = [0, 1, round(number(rng, 20, 60))], [trials, trials, 1]
    k = [round(trials * share) for share in (rng.uniform(0.3, 0.5), rng.uniform(0.85, 0.95), 0)]
    script = (
        f"prior a ~ normal(0, 1); prior b ~ normal(0, 2); let p(z) = {written}; "
        f"observe {k} of {n} for p(a + b * {doses})"
    )

    def log_density(a, b):
        total = normal_rows([0], [a], 1) + normal_rows([0], [b], 2)
        for dose, cured, size in zip(doses, k, n, strict=True):
            log_p, log_q = LINKS[written](a + b * dose)
            total = total + cured * log_p + (size - cured) * log_q + np.log(special.comb(size, cured))
        return total

    return on_grid(
        script, log_density, [(-6, 6), (-4, 10)], (500, 1200), {"a": lambda a, _: a, "b": lambda _, b: b}
    )


def heavy_hierarchy(rng):
    """Group effects with Student's tails, one of them far from the rest."""
    effects, sd = data([*rng.normal(0, 1, 3), rng.choice([-1, 1]) * number(rng, 3, 10)]), number(rng, 0.5, 2)
    script = (
        f"prior m ~ normal(0, 3); prior e[1..4] ~ student(3, m, 1); "
        f"observe {effects.tolist()} ~ normal(e, {sd})"
    )

    def truths(fineness):
        m, e = np.linspace(-27, 27, 300 * fineness), np.linspace(-35, 35, 500 * fineness)
        rows = stats.t.pdf(e - m[:, None], 3)[..., None] * stats.norm.pdf(effects, e[:, None], sd)
        likelihoods = rows.sum(axis=1)
        weights = stats.norm.pdf(m, 0, 3) * likelihoods.prod(axis=1)
        weights /= weights.sum()
        last = weights @ (rows[..., -1] @ e / likelihoods[:, -1])
        return {"mean m": (weights @ m, 1), "mean m^2": (weights @ m**2, 1), "mean e[4]": (last, sd)}

    return Model(script, truths)


def rare_branch(rng):
    """A cost with a large loss in the far tail of a product of lognormals, which is itself lognormal."""
    count, sd = int(rng.integers(4, 7)), number(rng, 0.2, 0.5)
    spread = sd * np.sqrt(count)
    limit, loss = float(f"{np.exp(spread * rng.uniform(3, 5)):.3g}"), number(rng, 1e3, 1e6)
    usual, score = np.exp(spread**2 / 2), np.log(limit) / spread
    chance = stats.norm.sf(score)
    excess = usual * stats.norm.sf(score - spread) - limit * chance
    truths = {
        f"prob prod(x) > {limit}": (chance, 0),
        f"mean prod(x) + (if prod(x) > {limit} then {loss} else 0)": (usual + loss * chance, 0),
        f"mean prod(x) + {loss} * max(prod(x) - {limit}, 0)": (usual + loss * excess, 0),
    }
    return Model(f"prior x[1..{count}] ~ lognormal(0, {sd})", lambda _: truths)


KINDS = dict.fromkeys((swappable, mixture, periodic, written_link, heavy_hierarchy, rare_branch), 1)
