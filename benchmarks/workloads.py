"""What the wide run times: the example of every word that `help` knows, and models at two sizes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bayeslang import catalogue
from bayeslang.distributions import families

_SUMMARIES = "posterior x; credible shortest for x; mode x; prob x > 1"
_QUESTIONS = (
    "posterior x; median x; sd x; credible shortest for x; mode x; prob x > 0.3; sample 1000 of x; plot x"
)

# For each family: an unknown `x` with no conjugate prior, and rows `d.COLUMN` that inform it.
_OBSERVED = {
    "bernoulli": "d.event ~ bernoulli(x / (1 + x))",
    "beta": "d.share ~ beta(x, 2)",
    "betabinomial": "d.count ~ betabinomial(30, x, 5)",
    "binomial": "d.count ~ binomial(30, x / (1 + x))",
    "cauchy": "d.real ~ cauchy(x, 1)",
    "chisquared": "d.positive ~ chisquared(x)",
    "exponential": "d.positive ~ exponential(x)",
    "gamma": "d.positive ~ gamma(x, 1)",
    "geometric": "d.count ~ geometric(x / (1 + x))",
    "halfcauchy": "d.positive ~ halfcauchy(x)",
    "halfnormal": "d.positive ~ halfnormal(x)",
    "invgamma": "d.positive ~ invgamma(x, 1)",
    "laplace": "d.real ~ laplace(x, 1)",
    "lognormal": "d.positive ~ lognormal(0, x)",
    "negbinomial": "d.count ~ negbinomial(x, 0.4)",
    "normal": "d.real ~ normal(1, x)",
    "pareto": "1 + d.positive ~ pareto(x, 1)",
    "poisson": "d.count ~ poisson(x)",
    "student": "d.real ~ student(4, x, 1)",
    "uniform": "d.share ~ uniform(0, x)",
    "weibull": "d.positive ~ weibull(x, 2)",
}

# Each method's models: the script, in which SIZE stands for a number, and its small and large sizes.
_MODELS = {
    "exact, hypotheses": ("prior x ~ {1..SIZE}; observe 7 ~ {1..x}; mean x; credible for x", 10, 1_000_000),
    "exact, a sum of dice": ("prior die[1..SIZE] ~ {1..6}; prob sum(die) > 3 * SIZE", 3, 100),
    "exact, a chain": (
        "prior s[t in 1..SIZE] ~ bernoulli(if t = 1 then 0.5 else if s[t - 1] then 0.7 else 0.3)\n"
        "observe s[SIZE]; prob s[1]; prob s[2]",
        5,
        1000,
    ),
    "closed form, counts": (f"prior x ~ beta(1, 1); observe 3 * SIZE of 10 * SIZE; {_QUESTIONS}", 2, 10**9),
    "closed form, a mixture": (
        f"prior x ~ {{beta(4, 16): 0.8, beta(1, 1): 0.2}}; observe 3 * SIZE of 10 * SIZE; {_QUESTIONS}",
        2,
        10**6,
    ),
    "closed form, a predicted count": (
        "prior p ~ beta(quantiles = {0.05: 0.1, 0.95: 0.3}); likelihood x ~ binomial(SIZE, p); posterior x",
        100,
        10**9,
    ),
    "closed form, indexed": (
        "prior x[1..SIZE] ~ gamma(2, 1); observe mod(1..SIZE, 17) ~ poisson(x); mean x; credible for x",
        5,
        100_000,
    ),
    "closed form, regression": (
        'data d = "SIZE.csv"; prior w[0..2] ~ flat; prior s ~ density(1 / s) where s > 0\n'
        "observe d.real ~ normal(w[0] + w[1] * d.share + w[2] * d.positive, s); credible for w; posterior s",
        20,
        100_000,
    ),
    "quadrature, the best of several": (
        "prior x[1..SIZE] ~ beta(1, 1); observe 40 + mod(1..SIZE, 17) of 1000 for x; posterior argmax(x)",
        3,
        200,
    ),
    "quadrature, one dimension": (
        f'data d = "SIZE.csv"; prior x ~ lognormal(0, 1); observe d.positive ~ weibull(x, 2); {_QUESTIONS}',
        20,
        100_000,
    ),
    "quadrature, two dimensions": (
        'data d = "SIZE.csv"; prior x ~ lognormal(0, 1); prior s ~ halfnormal(5)\n'
        f"observe d.positive ~ weibull(x, s); {_QUESTIONS}",
        20,
        5000,
    ),
    "quadrature, three dimensions": (
        'data d = "SIZE.csv"; prior x ~ normal(0, 5); prior b ~ normal(0, 5); prior s ~ halfnormal(5)\n'
        "observe d.real ~ student(4, x + b * d.share, s); mean x; credible for b; prob s > 1",
        20,
        1000,
    ),
    "quadrature, a hierarchy": (
        "prior m ~ beta(1, 1); prior c ~ exponential(0.1); prior x[1..SIZE] ~ beta(m * c, (1 - m) * c)\n"
        "observe mod(1..SIZE, 13) of 30 for x; mean m; credible for x[1]; mean x",
        8,
        500,
    ),
    "quadrature, a walk": (
        "prior q ~ halfnormal(1); prior r ~ halfnormal(2)\n"
        "prior x[t in 1..SIZE] ~ normal(if t = 1 then 0 else x[t - 1], q)\n"
        "observe 3 * sin((1..SIZE) / 5) + cos((1..SIZE)^2) ~ normal(x, r); mean q; credible for x[5]",
        10,
        400,
    ),
    "sampling, many groups": (
        "prior m ~ normal(0, 2); prior s ~ halfnormal(1); prior x[1..SIZE] ~ normal(m, s)\n"
        "observe mod(1..SIZE, 13) of 30 for logistic(x); mean m; mean s",
        50,
        150,
    ),
    "sampling, regression": (
        'data d = "SIZE.csv"; prior w[0..3] ~ normal(0, 2.5)\n'
        "observe d.event ~ bernoulli(logistic(w[0] + w[1] * d.real + w[2] * d.share + w[3] * d.count))\n"
        "mean w; credible for w[1]",
        20,
        5000,
    ),
    "sampling, a hierarchy": (
        "prior m ~ normal(0, 2); prior s ~ halfnormal(1); prior x[1..SIZE] ~ normal(m, s)\n"
        "observe mod(1..SIZE, 13) of 30 for logistic(x); mean m; credible for s",
        5,
        30,
    ),
}


def write_files(folder: Path) -> None:
    """Those that the scripts read."""
    (folder / "trial.csv").write_text("arm,cured\nA,1\nA,0\nB,1\nB,1\n")
    (folder / "model.bayes").write_text("prior p ~ beta(1, 1)\n")
    for size in (20, 1000, 5000, 100_000):
        rng = np.random.default_rng(size)
        columns = {
            "real": rng.normal(1, 1, size),
            "positive": rng.gamma(2, 1, size),
            "share": rng.uniform(0.01, 0.99, size),
            "count": rng.binomial(30, 0.1, size),
            "event": rng.binomial(1, 0.3, size),
        }
        cells = np.column_stack(list(columns.values()))
        np.savetxt(folder / f"{size}.csv", cells, "%.6g", ",", header=",".join(columns), comments="")


def scripts() -> Iterator[tuple[str, str]]:
    """Each one's name and text."""
    words = {"statement": catalogue.statements() + catalogue.CLAUSES, "function": catalogue.functions()}
    for kind, entries in (words | {"family": catalogue.families()}).items():
        yield from ((f"{kind} {entry.name}", entry.example) for entry in entries)
    for name in families.names():
        if name != "flat":
            yield f"family {name}, summaries", f"prior x ~ {families.find(name).example}; {_SUMMARIES}"
    for name, observed in _OBSERVED.items():
        for size in (20, 100_000):
            model = f'data d = "{size}.csv"; prior x ~ lognormal(0, 1); observe {observed}'
            yield f"family {name}, {size:,} rows", f"{model}; mean x; credible for x"
    for name, (text, *sizes) in _MODELS.items():
        yield from ((f"{name}, size {size:,}", text.replace("SIZE", str(size))) for size in sizes)
