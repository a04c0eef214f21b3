"""One table, statements about it, and what SciPy says of them. Every kind of table must agree."""

import math

import numpy as np
import pandas as pd
from scipy import stats


def table(rows=300):
    rng = np.random.default_rng(7)
    arm = rng.choice(["A", "B", "NA", "007"], rows)
    age = rng.uniform(10, 70, rows).round(3)
    age[::17] = np.nan
    time = rng.gamma(2, 3, rows).round(5) + 0.5
    time[::23] = np.nan
    return pd.DataFrame(
        {
            "arm": arm,
            "cured": rng.random(rows) < 0.3,
            "smoker": rng.choice(["yes", "no"], rows),
            "visits": rng.integers(0, 5, rows),
            "age": age,
            'it\'s "time".`s`': time.round(5),
            "mass": (rng.normal(0, 1, rows) + np.where(arm == "A", 1e9, 5)).round(2),
        }
    )


TIME = r'''"it's \"time\".`s`"'''


def _gaussian_evidence(y, mean, sd):
    """Draws of known `sd` about a mean whose prior is normal(mean, 10)."""
    n, scatter = len(y), math.fsum((y - y.mean()) ** 2)
    rest = -(n - 1) / 2 * math.log(2 * math.pi * sd**2) - math.log(n) / 2 - scatter / sd**2 / 2
    return rest + stats.norm(mean, math.sqrt(100 + sd**2 / n)).logpdf(y.mean())


def cases(frame):
    """Scripts about `d`, each with the value of its one answer."""
    d = frame.rename(columns={frame.columns[5]: "time"})
    timed, adults = d.dropna(subset="time"), d[d.age >= 18].dropna(subset="time")
    namibia, late = d[d.arm == "NA"], timed.time > 6
    heavy, light = d.mass[d.arm == "A"], d.mass[d.arm != "A"]
    chosen = timed[timed.arm.isin(["B", "007"]) & (timed.smoker == "yes")]
    by_decade = d[d.age // 10 == 3]

    def choice(law, densities):
        likelihoods = np.array([density.logpdf(timed.time).sum() for density in densities])
        script = f"prior k ~ {{1, 2}}; observe d.{TIME} ~ {law}; log(evidence())"
        return script, np.logaddexp(*likelihoods) - math.log(2)

    both = timed.dropna(subset="age")
    lines = [stats.lognorm(2, scale=np.exp(k * both.age / 50 + both.cured)) for k in (1, 2)]
    return {
        "regression": (
            f"prior k ~ {{1, 2}}; observe d.{TIME} ~ lognormal(k * d.age / 50 + d.cured, 2); log(evidence())",
            np.logaddexp(*(line.logpdf(both.time).sum() for line in lines)) - math.log(2),
        ),
        "keys": (
            'prior p[d.arm] ~ beta(1, 1); observe d.cured ~ bernoulli(p[d.arm]); mean p["NA"]',
            (namibia.cured.sum() + 1) / (len(namibia) + 2),
        ),
        "event": (
            f"prior p ~ beta(1, 1); observe (d.{TIME} > 6) ~ bernoulli(p); mean p",
            (late.sum() + 1) / (len(timed) + 2),
        ),
        "filter and weight": (
            f"data a = d where d.age >= 18; prior r ~ gamma(1, 1)\n"
            f"observe a.{TIME} ~ exponential(r) weight a.visits; mean r",
            (1 + adults.visits.sum()) / (1 + (adults.visits * adults.time).sum()),
        ),
        "censoring": (
            f"prior r ~ gamma(1, 1); observe d.{TIME} ~ exponential(r) censored d.smoker; mean r",
            (1 + (timed.smoker == "no").sum()) / (1 + timed.time.sum()),
        ),
        "groups far apart": (
            "prior a ~ normal(1e9, 10); prior b ~ normal(5, 10)\n"
            'observe d.mass ~ normal(if d.arm = "A" then a else b, 1); log(evidence())',
            _gaussian_evidence((heavy - 1e9).round(2), 0, 1) + _gaussian_evidence(light, 5, 1),
        ),
        "computed key": (
            "prior p[floor(d.age / 10)] ~ beta(1, 1)\n"
            "observe d.cured ~ bernoulli(p[floor(d.age / 10)]); mean p[3]",
            (by_decade.cured.sum() + 1) / (len(by_decade) + 2),
        ),
        "label filter": (
            f'data a = d where d.arm in ["B", "007"] and d.smoker; mean(a.{TIME})',
            chosen.time.mean(),
        ),
        "count": ("count(d.age)", d.age.count()),
        "sd": (f"sd(log(d.{TIME}) * d.visits)", (np.log(timed.time) * timed.visits).std()),
        "max": ("max(d.age)", d.age.max()),
        "lognormal": choice("lognormal(k, 2)", [stats.lognorm(2, scale=math.exp(k)) for k in (1, 2)]),
        "gamma": choice("gamma(k, 0.25)", [stats.gamma(k, scale=4) for k in (1, 2)]),
        "invgamma": choice("invgamma(k, 4)", [stats.invgamma(k, scale=4) for k in (1, 2)]),
        "chisquared": choice("chisquared(3 * k)", [stats.chi2(3 * k) for k in (1, 2)]),
        "halfnormal": choice("halfnormal(4 * k)", [stats.halfnorm(scale=4 * k) for k in (1, 2)]),
    }
