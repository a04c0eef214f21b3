"""Random small models. Each is a script, and its questions with their true answers at a given fineness."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from benchmarks.sweep.curves import Curve, axis, in_chunks, root


class Model(NamedTuple):
    script: str
    truths: Callable[[int], dict]
    """From a fineness to each question's true value and the scale of its errors."""


class Unknown(NamedTuple):
    """One unknown, named by `{0}` in its script."""

    script: str
    log_density: Callable
    low: float
    high: float
    marks: tuple = ()

    def curve(self, fineness):
        return Curve.over(self.log_density, self.low, self.high, 60 * fineness, self.marks)


def number(rng, low, high):
    """Log-uniform, with few digits so that the script and the reference have the same number."""
    return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.3g}")


def data(values):
    return np.array([float(f"{value:.4g}") for value in values])


def real_prior(rng):
    centre, scale = round(rng.normal(0, 2), 1), number(rng, 0.3, 10)
    return [
        (f"normal({centre}, {scale})", stats.norm(centre, scale)),
        (f"cauchy({centre}, {scale})", stats.cauchy(centre, scale)),
        (f"student(4, {centre}, {scale})", stats.t(4, centre, scale)),
        (f"laplace({centre}, {scale})", stats.laplace(centre, scale)),
    ][rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])]


def positive_prior(rng):
    shape, scale = number(rng, 0.5, 8), number(rng, 0.3, 5)
    return [
        (f"gamma({shape}, scale = {scale})", stats.gamma(shape, scale=scale)),
        (f"lognormal(0, {min(scale, 2)})", stats.lognorm(min(scale, 2))),
        (f"halfcauchy({scale})", stats.halfcauchy(scale=scale)),
        (f"halfnormal({scale})", stats.halfnorm(scale=scale)),
        (f"invgamma({shape}, {scale})", stats.invgamma(shape, scale=scale)),
    ][rng.choice(5, p=[0.5, 0.15, 0.1, 0.1, 0.15])]


def share_prior(rng):
    a, b = number(rng, 0.5, 20), number(rng, 1, 20)
    return f"beta({a}, {b})", stats.beta(a, b)


def real_likelihood(rng):
    """Text, its log likelihood for a column of values, and its kinks or narrow peaks."""
    scale, n = number(rng, 0.02, 3), int(number(rng, 2, 300))
    y, k = data(rng.normal(rng.normal(0, 3), number(rng, 0.3, 5), rng.integers(1, 6))), rng.integers(n + 1)
    shown, square = y.tolist(), abs(float(y[0]))
    return [
        (f"{shown} ~ normal({{0}}, {10 * scale:g})", lambda x: stats.norm.logpdf(y, x, 10 * scale), ()),
        (f"{shown} ~ cauchy({{0}}, {scale})", lambda x: stats.cauchy.logpdf(y, x, scale), y),
        (f"{shown} ~ laplace({{0}}, {10 * scale:g})", lambda x: stats.laplace.logpdf(y, x, 10 * scale), y),
        (
            f"{k} of {n} for logistic({{0}})",
            lambda x: math.log(math.comb(n, k)) + k * special.log_expit(x) + (n - k) * special.log_expit(-x),
            (),
        ),
        (
            f"{square} ~ normal({{0}}^2, {scale})",
            lambda x: stats.norm.logpdf(square, x**2, scale),
            (-math.sqrt(square), math.sqrt(square)),
        ),
    ][rng.integers(5)]


def positive_likelihood(rng):
    size, count = number(rng, 0.2, 20), int(number(rng, 1, 30))
    k, y = rng.poisson(size, count), data(rng.exponential(1 / size, count))
    cut, shown = rng.random(count) < 0.3, y.tolist()
    return [
        (f"{k.tolist()} ~ poisson({{0}})", lambda x: stats.poisson.logpmf(k, x), ()),
        (f"{k.tolist()} ~ poisson({{0}} + 0.5)", lambda x: stats.poisson.logpmf(k, x + 0.5), ()),
        (
            f"{shown} ~ exponential({{0}}) censored {cut.tolist()}",
            lambda x: np.where(cut, 0, np.log(x)) - x * y,
            (),
        ),
        (f"{shown} ~ normal(0, {{0}})", lambda x: stats.norm.logpdf(y, 0, x), ()),
        (f"{shown} ~ gamma({{0}}, 2)", lambda x: stats.gamma.logpdf(y, x, scale=0.5), ()),
    ][rng.integers(5)]


def share_likelihood(rng):
    n = int(number(rng, 1, 3000))
    k = rng.choice([0, n, rng.integers(n + 1)], p=[0.15, 0.15, 0.7])
    return [
        (f"{k} of {n} for {{0}}", lambda x: stats.binom.logpmf(k, n, x), ()),
        (f"{k} of {n} for 0.05 + 0.9 * {{0}}", lambda x: stats.binom.logpmf(k, n, 0.05 + 0.9 * x), ()),
    ][rng.choice(2, p=[0.7, 0.3])]


def unknown(rng, kind=None):
    """A prior that may be a mixture or truncated, and one observation."""
    prior, likelihood = [
        (real_prior, real_likelihood),
        (positive_prior, positive_likelihood),
        (share_prior, share_likelihood),
    ][rng.integers(3) if kind is None else kind]
    (text, first), (other, second), (seen, log_likelihood, marks) = prior(rng), prior(rng), likelihood(rng)
    (low, high), log_prior, form = first.support(), first.logpdf, rng.random()
    if form < 0.2:
        text = "{{" + f"{text}: 0.75, {other}: 0.25" + "}}"
        log_prior = lambda x: np.logaddexp(first.logpdf(x) + np.log(3), second.logpdf(x)) - np.log(4)  # noqa: E731
    elif form < 0.4:
        low = float(f"{first.ppf(rng.uniform(0.05, 0.9)):.3g}")
        text, log_prior = f"{text} where {{0}} > {low}", lambda x: first.logpdf(x) - first.logsf(low)
    kinks = [each.median() for each in (first, second) if each.dist.name == "laplace"]
    script = f"prior {{0}} ~ {text}; observe {seen}"
    return Unknown(
        script, lambda x: log_prior(x) + log_likelihood(x[:, None]).sum(axis=1), low, high, (*marks, *kinks)
    )


def of_curve(curve, name, picks, cheap=False):
    """The questions about one quantity. `picks` are two levels and two thresholds."""
    (level, tail, a, b), spread = picks, curve.spread
    truths = {
        "evidence": (np.exp(curve.log_evidence), 0),
        f"mean {name}": (curve.mean(), spread),
        f"sd {name}": (curve.sd(), 0),
        f"median {name}": (curve.quantile(0.5), spread),
        f"credible {level} for {name}": ([[curve.quantile((1 + s * level) / 2) for s in (-1, 1)]], spread),
        f"prob {name} < {a}": (curve.tail(a), 0),
        f"prob {name} > {b}": (curve.tail(b, True), 0),
        f"pdf({name}, {a})": (curve.pdf(a), 0),
        f"mean 1 / (1 + {name}^2)": (curve.mean(lambda x: 1 / (1 + x**2)), 0),
    }
    if cheap:
        return truths
    kinked = curve.cut(a)
    above = kinked.mean(lambda x: x * (x > a))
    return truths | {
        f"quantile({name}, {tail})": (curve.quantile(tail), spread),
        f"credible {level} shortest for {name}": (curve.shortest(level), spread),
        f"mean abs({name} - {a})": (kinked.mean(lambda x: abs(x - a)), 0),
        f"mean {name} given {name} > {a}": (above and above / curve.tail(a, True), spread),
        f"prob {name}^2 > {abs(a)}^2": (curve.tail(abs(a), True) + curve.tail(-abs(a)), 0),
    }


def picks_for(rng, curve):
    levels = rng.uniform(0.05, 0.95), 1 - number(rng, 1e-5, 0.5)
    thresholds = (float(f"{curve.quantile(level):.7g}") for level in levels)
    return rng.choice([0.5, 0.9, 0.95, 0.999]), number(rng, 1e-6, 0.5), *thresholds


def single(rng):
    x = unknown(rng)
    picks = picks_for(rng, x.curve(1))
    return Model(x.script.format("x"), lambda fineness: of_curve(x.curve(fineness), "x", picks))


def pair(rng):
    """Two independent unknowns, compared."""
    kind = rng.integers(3)
    first, second = unknown(rng, kind), unknown(rng, kind)
    gap = float(f"{first.curve(1).quantile(0.7) - second.curve(1).quantile(0.4):.4g}")

    def truths(fineness):
        a, b = first.curve(fineness), second.curve(fineness)

        def below(shift):
            return b.cut(*(a.edges - shift)).mean(lambda y: a.tail(y + shift))

        means, both = (a.mean(), b.mean()), b.cut(*a.edges)
        found = {f"prob a - b < {gap}": (below(gap), 0)}
        reach = 30 * (a.spread + b.spread)
        found["quantile(a - b, 0.8)"] = (root(lambda t: below(t) - 0.8, gap - reach, gap + reach), reach / 30)
        if None not in means:
            larger = both.mean(lambda y: y * a.tail(y)), a.cut(*b.edges).mean(lambda x: x * b.tail(x))
            found["mean max(a, b)"] = (None if None in larger else sum(larger), a.spread + b.spread)
            found["mean a * b"] = (means[0] * means[1], a.spread * b.spread)
        ends = [f(a.quantile(0.5), b.quantile(0.5)) for f in (min, max)]
        if kind:
            ratio = float(f"{a.quantile(0.6) / b.quantile(0.3):.4g}")
            found[f"prob a / b > {ratio}"] = (
                b.cut(*a.edges / ratio).mean(lambda y: a.tail(y * ratio, True)),
                0,
            )
        middle = root(
            lambda t: a.tail(t, True) * b.tail(t, True) - 0.5, ends[0] - 9 * (a.spread + b.spread), ends[1]
        )
        return found | {"median min(a, b)": (middle, min(a.spread, b.spread))}

    return Model(f"{first.script.format('a')}; {second.script.format('b')}", truths)


def _marginal(rng, script, log_joint, low, inner, panels=30):
    """A model asked about its first unknown, `x`. `inner` gives the others' nodes and log weights."""

    def curve(fineness):
        *nodes, log_weights = inner(fineness)
        log_density = lambda x: special.logsumexp(log_joint(x[:, None], *nodes) + log_weights, axis=1)  # noqa: E731
        return Curve.over(in_chunks(log_density), low, np.inf, panels * (fineness + 1) // 2, scan=401)

    picks = picks_for(rng, curve(1))
    return Model(script, lambda fineness: of_curve(curve(fineness), "x", picks, cheap=True))


def location_and_scale(rng):
    y, df = data(rng.normal(rng.normal(0, 3), number(rng, 0.3, 3), rng.integers(3, 9))), rng.integers(3, 9)
    text, scale = positive_prior(rng)
    script = f"prior x ~ normal(0, 5); prior s ~ {text}; observe {y.tolist()} ~ student({df}, x, s)"
    constant = len(y) * stats.t.logpdf(0, df)

    def log_joint(x, log):
        rows = sum(np.log1p(((each - x) / np.exp(log)) ** 2 / df) for each in y) * -(df + 1) / 2
        return rows + constant + (1 - len(y)) * log + stats.norm.logpdf(x, 0, 5) + scale.logpdf(np.exp(log))

    return _marginal(
        rng, script, log_joint, -np.inf, lambda fineness: axis(np.log(y.std()), 1, 12 * fineness)
    )


def regression(rng):
    """Logistic, with two coefficients or three."""
    rows, extra, trials = rng.integers(3, 6), rng.choice([1, 2], p=[0.7, 0.3]), rng.integers(2, 9)
    design, k = np.round(rng.normal(size=(extra, rows)), 1), rng.integers(trials + 1, size=rows)
    slopes = " + ".join(f"w[{j + 1}] * {column.tolist()}" for j, column in enumerate(design))
    script = (
        f"prior x ~ normal(0, 2); prior w[1..{extra}] ~ normal(0, 1); "
        f"observe {k.tolist()} of {trials} for logistic(x + {slopes})"
    )
    constant = sum(math.log(math.comb(trials, each)) for each in k)

    def inner(fineness):
        step = (0.1 if extra == 1 else 0.3) * 2 / (fineness + 1)  # The trapezoid rule suits a smooth bell.
        w = np.array(list(product(np.arange(-8, 8, step), repeat=extra)))
        return (w @ design).T, stats.norm.logpdf(w).sum(axis=1) + extra * np.log(step)

    def log_joint(x, effects):
        each = (y * (x + e) - trials * np.logaddexp(0, x + e) for y, e in zip(k, effects, strict=True))
        return sum(each) + constant + stats.norm.logpdf(x, 0, 2)

    return _marginal(rng, script, log_joint, -np.inf, inner, 12 // extra)


def hierarchy(rng):
    """Normal group effects, asked about their spread."""
    groups, (text, prior) = rng.integers(2, 9), positive_prior(rng)
    sds = data(rng.uniform(0.5, 3, groups))
    y = data(rng.normal(1, np.hypot(sds, number(rng, 0.1, 5))))
    script = (
        f"prior mu ~ normal(0, 5); prior x ~ {text}; prior effect[1..{groups}] ~ normal(mu, x); "
        f"observe {y.tolist()} ~ normal(effect, {sds.tolist()})"
    )

    def covariance(x):
        return 25 + np.eye(groups) * x[..., None, None] ** 2

    def weighted(x):
        return np.linalg.solve(covariance(x) + np.diag(sds**2), y)

    def log_density(x):
        log_determinant = np.linalg.slogdet(2 * np.pi * (covariance(x) + np.diag(sds**2)))[1]
        return prior.logpdf(x) - (weighted(x) @ y + log_determinant) / 2

    def truths(fineness):
        curve = Curve.over(log_density, 0, np.inf, 60 * fineness)
        first = curve.mean(lambda x: (covariance(x)[..., 0, :] * weighted(x)).sum(axis=-1))
        overall = curve.mean(lambda x: 25 * weighted(x).sum(axis=-1))
        return of_curve(curve, "x", picks) | {"mean effect[1]": (first, sds[0]), "mean mu": (overall, 1)}

    picks = picks_for(rng, Curve.over(log_density, 0, np.inf, 60))
    return Model(script, truths)


def network(rng):
    """A chain of three finite unknowns and a sum that is observed, enumerated in fractions."""
    tables = rng.integers(1, 9, size=(3, 3, 3)).tolist()
    shown = [["{" + ", ".join(f"{v}: {w}" for v, w in enumerate(row)) + "}" for row in t] for t in tables]
    cases = [", ".join(f"{v}: {row}" for v, row in enumerate(table)) for table in shown]
    least = rng.integers(1, 5)
    script = (
        f"prior a ~ {shown[0][0]}; prior b ~ match a {{{cases[1]}}}; prior c ~ match b {{{cases[2]}}}; "
        f"observe a + b + c >= {least}"
    )
    joint = {
        x: math.prod(Fraction(t[i][j], sum(t[i])) for t, i, j in zip(tables, (0, *x), x, strict=False))
        for x in product(range(3), repeat=3)
        if sum(x) >= least
    }
    evidence = sum(joint.values())

    def mean(function):
        return float(sum(function(*x) * mass for x, mass in joint.items()) / evidence), 0

    truths = {
        "evidence": (float(evidence), 0),
        "prob a = c": mean(lambda a, b, c: a == c),
        "mean a * b + c": mean(lambda a, b, c: a * b + c),
        "prob max(a, b) > c": mean(lambda a, b, c: max(a, b) > c),
    }
    return Model(script, lambda _: truths)


KINDS = {single: 10, pair: 4, location_and_scale: 2, regression: 2, hierarchy: 2, network: 1}
"""With how many of each there are in a round."""
