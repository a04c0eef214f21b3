"""What the wide run times: the example of every word that `help` knows, and scripts at two sizes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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

_ROWS = 'data d = "SIZE.csv"\n'
_LINE = f"{_ROWS}prior a, b ~ normal(0, 5); prior s ~ halfnormal(2)\n"
_LINE += "observe d.real ~ normal(a + b * d.share, s)\n"
_RATE = "prior p ~ beta(1, 1)\n"
_COUNTS = "let y = mod((1..SIZE)^2, 7); prior r ~ gamma(1, 1); observe y ~ poisson(r)\n"
_RATES = "prior x[1..SIZE] ~ beta(1, 1); observe 40 + mod(1..SIZE, 17) of 1000 for x\n"
_TRIAL = f"let n = SIZE; {_RATE}prior k ~ binomial(n, p); let win = prob(p > 0.25 given k) > 0.95\n"
_GROUPS = "prior m ~ normal(0, 2); prior s ~ halfnormal(1); prior x[1..SIZE] ~ normal(m, s)\n"
_WAVE = "let y = round(sin((1..SIZE) / 5) + cos((1..SIZE)^2), 2)\n"
_LIST = "let x = 1 + mod((1..SIZE)^2, 101) / 7\n"

# Each script, and the smaller number that SIZE stands for. A line with ROUND is written out for 1 to SIZE.
_SIZED = {
    "arriving, one rate": (f"{_RATE}observe mod(ROUND, 4) of 3; mean p", 100),
    "arriving, in a loop": (f"{_RATE}for i in 1..SIZE {{ observe 1 of 3; mean p }}", 100),
    "arriving, asked at the end": (f"{_RATE}observe mod(ROUND, 4) of 3\nmean p; evidence; loo", 100),
    "arriving, hypotheses": ("prior p ~ {0.2, 0.5, 0.7}\nobserve mod(ROUND, 3) of 3; posterior p", 50),
    "arriving, a point null": (
        "prior p ~ {0.5: 0.5, beta(1, 1): 0.5}\nobserve mod(ROUND, 4) of 3; test p = 0.5",
        20,
    ),
    "arriving, keyed": ("prior x[1..20] ~ beta(1, 1)\nobserve 1 of 3 for x[1 + mod(ROUND, 20)]; mean x", 50),
    "arriving, normal": ("prior m ~ normal(0, 9)\nobserve sin(ROUND) ~ normal(m, 2); credible for m", 50),
    "arriving, Dirichlet": (
        "prior x ~ dirichlet([1, 1, 1])\nobserve 1 + mod(ROUND, 3) ~ categorical(x); mean x[1]",
        50,
    ),
    "arriving, regression": (
        "prior a, b ~ normal(0, 9)\nobserve sin(ROUND) ~ normal(a + b * cos(ROUND), 1); mean b",
        20,
    ),
    "arriving, not conjugate": (
        "prior x ~ lognormal(0, 1)\nobserve 2 + sin(ROUND) ~ weibull(x, 2); mean x",
        10,
    ),
    "arriving, separate models": ("prior pROUND ~ beta(1, 1); observe 1 of 3 for pROUND; mean pROUND", 100),
    "arriving, conditions": ("prior x ~ uniform(0, 1)\nobserve x > ROUND / 1e6; prob x > 0.5", 50),
    "arriving, values ruled out": ("prior x ~ {0..1000}\nobserve x != ROUND; mean x", 20),
    "arriving, a running score": (
        f"{_RATE}let s = 0\nlet s = s + log(mean(p)); observe ROUND of ROUND\ns",
        50,
    ),
    "arriving, an inherited error": (
        'prior m ~ normal(0, 9); let s = approx(2, 0.0001, "sampling")\nobserve ROUND ~ normal(m, s); mean m',
        20,
    ),
    "arriving, a hidden chain": (
        "prior x[t in 1..SIZE] ~ bernoulli(if t = 1 then 0.5 else if x[t - 1] then 0.7 else 0.3)\n"
        "observe mod(ROUND, 3) ~ poisson(1 + x[ROUND]); prob x[ROUND]",
        50,
    ),
    "arriving, a hidden walk": (
        "prior x[t in 1..SIZE] ~ normal(if t = 1 then 0 else x[t - 1], 1)\n"
        "observe mod(ROUND, 3) ~ normal(x[ROUND], 2); credible for x[ROUND]",
        50,
    ),
    "exact, hypotheses": ("prior x ~ {1..SIZE}; observe 7 ~ {1..x}; mean x; credible for x", 100_000),
    "exact, a sum of dice": ("prior die[1..SIZE] ~ {1..6}; prob sum(die) > 3 * SIZE", 10),
    "exact, a chain": (
        "prior s[t in 1..SIZE] ~ bernoulli(if t = 1 then 0.5 else if s[t - 1] then 0.7 else 0.3)\n"
        "observe s[SIZE]; prob s[1]; prob s; independent s[1], s[3] given s[2]",
        100,
    ),
    "exact, a BIF network": ('include "SIZE.bif"; observe nSIZE = yes; posterior n1; mode n2, n3', 100),
    "exact, a deal": (
        "prior card[1..SIZE] ~ deal({red: 500, black: 500})\n"
        "prob sum(card = red) > SIZE / 2 given card[1] = red",
        20,
    ),
    "exact, birthdays": ("prior day[1..SIZE] ~ {1..365}; prob distinct(day)", 6),
    "exact, order": ("prior x[1..SIZE] ~ {1..6}; posterior max(x); mean sort(x)[2]; prob any(x = 1)", 5),
    "exact, the best of several": ("prior x[1..SIZE] ~ {1..6}; posterior argmax(x)", 5),
    "exact, rows of an answer": (f"{_RATE}prior k ~ binomial(SIZE, p); mean p given k", 200),
    "exact, a change point": (
        "prior c ~ {1..SIZE}; prior early, late ~ gamma(1, 1)\n"
        "observe mod(1..SIZE, 3) ~ poisson(if (1..SIZE) <= c then early else late); mode c; mean late",
        20,
    ),
    "closed form, counts": (f"prior x ~ beta(1, 1); observe 3 * SIZE of 10 * SIZE; {_QUESTIONS}", 10**8),
    "closed form, tests": (
        f"{_RATE}observe SIZE of 2 * SIZE; odds p > 0.5; bayesfactor p > 0.5; test p > 0.5\n"
        "variance p; evidence",
        100,
    ),
    "closed form, a mixture": (
        f"prior x ~ {{beta(4, 16): 0.8, beta(1, 1): 0.2}}; observe 3 * SIZE of 10 * SIZE; {_QUESTIONS}",
        10**5,
    ),
    "closed form, a predicted count": (
        "prior p ~ beta(quantiles = {0.05: 0.1, 0.95: 0.3}); likelihood x ~ binomial(SIZE, p); predict x",
        10**8,
    ),
    "closed form, indexed": (
        "prior x[1..SIZE] ~ gamma(2, 1); observe mod(1..SIZE, 17) ~ poisson(x); mean x; credible for x",
        10_000,
    ),
    "closed form, shares": (
        "prior x ~ dirichlet(repeat(1, SIZE)); observe mod(1..SIZE, 17) ~ multinomial(x)\n"
        "mean x; credible for x",
        500,
    ),
    "closed form, regression": (
        f"{_ROWS}prior w[0..2] ~ flat; prior s ~ density(1 / s) where s > 0\n"
        "observe d.real ~ normal(w[0] + w[1] * d.share + w[2] * d.positive, s); credible for w; posterior s",
        2000,
    ),
    "closed form, summaries": (
        "prior x[1..SIZE] ~ normal(0, 9)\n"
        "observe summary(n = 20, mean = mod(1..SIZE, 7), sd = 1) ~ normal(x, 1); posterior x",
        1000,
    ),
    "closed form, lifetimes": (
        f"{_ROWS}prior x ~ gamma(1, 1)\n"
        "observe d.positive ~ exponential(x) censored d.event weight d.count; posterior x",
        2000,
    ),
    "closed form, a multivariate normal": (
        "prior x[1..SIZE] ~ mvnormal(repeat(0, SIZE), [[0.5^abs(i - j) for i in 1..SIZE] for j in 1..SIZE])\n"
        "observe 1 ~ normal(x[1], 1); mean x; print correlation(x[1], x[2]), covariance(x[1], x[2])",
        4,
    ),
    "closed form, symbols": (
        "symbol a, b, n; prior p ~ beta(a, b)\nobserve ROUND of n\nposterior p; mean p; explain mean p",
        4,
    ),
    "quadrature, the best of several": (f"{_RATES}posterior argmax(x); prob x = max(x); sample 10 of x", 100),
    "quadrature, the largest": (
        f"{_RATES}plot max(x); credible shortest for max(x); explain mean max(x) - x[1]\n"
        "explain prob max(x) > 0.08",
        100,
    ),
    "quadrature, regret": (f"{_RATES}mean max(x) - x; prob x > x[1]; prob argmin(x) = 1", 20),
    "quadrature, one dimension": (
        f"{_ROWS}prior x ~ lognormal(0, 1); observe d.positive ~ weibull(x, 2); {_QUESTIONS}",
        2000,
    ),
    "quadrature, two dimensions": (
        f"{_ROWS}prior x ~ lognormal(0, 1); prior s ~ halfnormal(5)\n"
        f"observe d.positive ~ weibull(x, s); {_QUESTIONS}",
        200,
    ),
    "quadrature, three dimensions": (
        f"{_ROWS}prior x ~ normal(0, 5); prior b ~ normal(0, 5); prior s ~ halfnormal(5)\n"
        "observe d.real ~ student(4, x + b * d.share, s); mean x; credible for b; prob s > 1",
        20,
    ),
    "quadrature, regression": (f"{_LINE}posterior a, b, s; predict normal(a + b, s)", 200),
    "quadrature, a hierarchy": (
        "prior m ~ beta(1, 1); prior c ~ exponential(0.1); prior x[1..SIZE] ~ beta(m * c, (1 - m) * c)\n"
        "observe mod(1..SIZE, 13) of 30 for x; mean m; credible for x[1]; mean x",
        20,
    ),
    "quadrature, normal groups": (
        f"{_ROWS}prior m ~ normal(0, 2); prior s, e ~ halfnormal(1); prior x[d.count] ~ normal(m, s)\n"
        "observe d.real ~ normal(x[d.count], e); mean m, s, x",
        200,
    ),
    "quadrature, a walk": (
        "prior q ~ halfnormal(1); prior r ~ halfnormal(2)\n"
        "prior x[t in 1..SIZE] ~ normal(if t = 1 then 0 else x[t - 1], q)\n"
        "observe 3 * sin((1..SIZE) / 5) + cos((1..SIZE)^2) ~ normal(x, r); mean q; credible for x[5]",
        10,
    ),
    "quadrature, a sequence": (
        f"{_WAVE}prior a ~ uniform(-1, 1)\n"
        "let f[t in 1..SIZE] = if t = 1 then 0 else a * (y[t - 1] - f[t - 1])\n"
        "observe y ~ normal(f, 1); mean a",
        50,
    ),
    "quadrature, a differential equation": (
        "prior k ~ lognormal(0, 0.5); let slope(t, y) = k * y * (1 - y); let t = linspace(0.1, 5, SIZE)\n"
        "observe logistic(t - 2) ~ normal(ode(slope, 0.1, t), 0.2); mean k",
        10,
    ),
    "quadrature, a Gaussian process": (
        f"{_WAVE}prior r ~ gamma(4, 2); let k(a, b) = exp(-(a - b)^2 / (2 * r^2)) + 0.5 * (a = b)\n"
        "observe y ~ mvnormal(repeat(0, SIZE), [[k(a, b) for a in 1..SIZE] for b in 1..SIZE]); mean r",
        6,
    ),
    "quadrature, ordered levels": (
        "prior cut[1..2] ~ normal(0, 3) where increasing(cut)\n"
        "observe 1 + mod(1..SIZE, 3) ~ ordinal(0, cut); mean cut",
        100,
    ),
    "sampling, groups": (
        f"{_GROUPS}observe mod(1..SIZE, 13) of 30 for logistic(x); mean m; credible for s",
        5,
    ),
    "sampling, regression": (
        f"{_ROWS}prior w[0..3] ~ normal(0, 2.5)\n"
        "observe d.event ~ bernoulli(logistic(w[0] + w[1] * d.real + w[2] * d.share + w[3] * d.count))\n"
        "mean w; credible for w[1]",
        200,
    ),
    "sampling, draws": (f'{_RATE}observe 4 of 18; sample SIZE of p to "work.csv"', 10_000),
    "checks, loo": (f"{_COUNTS}loo", 2000),
    "checks, loo of a regression": (f"{_LINE}loo", 200),
    "checks, loo of a hidden chain": (
        "prior x[t in 1..SIZE] ~ bernoulli(if t = 1 then 0.5 else if x[t - 1] then 0.7 else 0.3)\n"
        "observe mod(1..SIZE, 3) ~ poisson(1 + x); loo",
        50,
    ),
    "checks, replicates": (f"{_COUNTS}prob sample_sd(replicate(y)) >= sd(y)", 20),
    "with, a list": ("let s = 2; prior p ~ beta(s, s); observe 14 of 20; prob p > 0.5 with s = 1..SIZE", 100),
    "with, many observations": (f"{_RATE}observe mod(ROUND, 4) of 3\nmean p with p ~ beta(9, 9)", 100),
    "with, a finite model": (
        "let q = 0.5; prior a ~ bernoulli(q); prior b ~ bernoulli(if a then 0.9 else 0.2); observe b\n"
        "prob a with q = linspace(0.1, 0.9, SIZE)",
        30,
    ),
    "design, power": (f"{_TRIAL}prob win given p = [0.25, 0.45]; prob win given p ~ beta(9, 11)", 200),
    "design, two arms": (
        "prior a, b ~ beta(1, 1); prior j ~ binomial(SIZE, a); prior k ~ binomial(SIZE, b)\n"
        "prob prob(b > a given j, k) > 0.975 given a = 0.3 and b = 0.45",
        20,
    ),
    "design, sizes": (f"{_TRIAL}prob win given p = 0.45 with n = 1..SIZE", 20),
    "data, groups": (
        f"{_ROWS}data kept = d where d.real > 0; mean kept.real given kept.count; count(d given d.event)\n"
        'print columns(d), unique(d.count), median(d.real), date("2026-03-07")',
        20_000,
    ),
    "plots, a fit": (f"{_LINE}plot d.real against d.share, a + b * x for x in 0..1", 200),
    "plots, a forest": (f"{_RATES}plot x", 50),
    "plots, data": (
        f"{_ROWS}{_RATE}observe d.event ~ bernoulli(p); plot d.real; plot likelihood(p), p",
        2000,
    ),
    "plots, a picture": (f'{_RATES}plot x to "work.svg"', 5),
    "explain, many observations": (
        f"{_RATE}observe mod(ROUND, 4) of 3\nexplain mean p; explain evidence",
        100,
    ),
    "explain, many keys": (f"{_RATES}explain mean x", 1000),
    "explain, many hypotheses": ("prior x ~ {1..SIZE}; observe 7 ~ {1..x}; explain posterior x", 1000),
    "scripts, show and save": (
        f'{_RATE}let cROUND = ROUND; observe 1 of cROUND\nshow; save "work.bayes"',
        100,
    ),
    "scripts, undo and reset": (
        f"{_RATE}observe 1 of ROUND; undo; assert mean(p) = 0.5\nreset; help mean",
        100,
    ),
    "scripts, an included one": ('include "model.bayes"; observe 1 of ROUND; reset', 20),
    "scripts, printing": ('print ROUND, f"{ROUND / 7:.2f}", approx(0.5, 0.001, "sampling")', 100),
    "scripts, definitions": (
        "let f(x) = match mod(x, 2) { 0: x, _: -x }\nlet cROUND = f(ROUND)\nprint c1",
        200,
    ),
    "scripts, a running sum": (
        "let s = 0\nprior xROUND ~ normal(1, 1); let s = s + xROUND\nposterior s",
        30,
    ),
    "functions of numbers": (
        f"{_LIST}let p = 1 / (1 + x); print sum(exp(p) + log(x) + log10(x) + log2(x) + sqrt(x) + logit(p))\n"
        "print sum(sin(x) + cos(x) + tan(x) + abs(x) + floor(x) + ceil(x) + round(x, 1) + mod(x, 2))\n"
        "print sum(choose(20, floor(x)) + factorial(floor(x)) + gammafn(x) + betafn(x, 2) + logistic(x))",
        2000,
    ),
    "functions of lists": (
        f"{_LIST}print min(x), max(x), argmin(x), argmax(x), prod(x / x), any(x > 9), all(x > 0)\n"
        "print increasing(x), sort(x)[1], cumsum(x)[1], count(unique(x)), normalize(x)[1]\n"
        "print distinct(x), mode(x), variance(x)\n"
        "print sample_mean(x), sample_median(x), sample_variance(x), sum(y^2 for y in x if y > 2)",
        2000,
    ),
    "functions of distributions": (
        f"{_LIST}prior r ~ gamma(2, 1); let old = posterior(r); let q = (1..SIZE) / (SIZE + 1)\n"
        "print sum(pdf(r, x)), sum(cdf(old, x)), sum([quantile(r, each) for each in q])",
        100,
    ),
}
_SIZED |= {
    f"family {name}, rows": (
        f"{_ROWS}prior x ~ lognormal(0, 1); observe {draws}; mean x; credible for x",
        2000,
    )
    for name, draws in _OBSERVED.items()
}


class Workload(NamedTuple):
    name: str
    text: str
    size: int | None = None
    """The smaller of its two, if it has sizes."""

    def at(self, size: int | None) -> str:
        lines = (
            line.replace("ROUND", str(number))
            for line in self.text.replace("SIZE", str(size)).splitlines()
            for number in range(1, size + 1 if "ROUND" in line else 2)
        )
        return "\n".join(lines) if size else self.text


def write_files(folder: Path, text: str) -> None:
    """Those that a script reads."""
    (folder / "trial.csv").write_text("arm,cured\nA,1\nA,0\nB,1\nB,1\n")
    (folder / "model.bayes").write_text("prior p ~ beta(1, 1)\n")
    for size, ending in re.findall(r'"(\d+)\.(csv|bif)"', text):
        if not (file := folder / f"{size}.{ending}").exists():
            (_write_rows if ending == "csv" else _write_network)(file, int(size))


def _write_rows(file: Path, size: int) -> None:
    rng = np.random.default_rng(size)
    columns = {
        "real": rng.normal(1, 1, size),
        "positive": rng.gamma(2, 1, size),
        "share": rng.uniform(0.01, 0.99, size),
        "count": rng.binomial(30, 0.1, size),
        "event": rng.binomial(1, 0.3, size),
    }
    np.savetxt(
        file, np.column_stack(list(columns.values())), "%.6g", ",", header=",".join(columns), comments=""
    )


def _write_network(file: Path, size: int) -> None:
    """Each variable after the second rests on the two before it."""
    rows = "(yes, yes) 0.9, 0.1; (yes, no) 0.6, 0.4; (no, yes) 0.5, 0.5; (no, no) 0.2, 0.8;"
    lines = [f"variable n{i} {{ type discrete [ 2 ] {{ yes, no }}; }}" for i in range(1, size + 1)]
    lines += [f"probability ( n{i} ) {{ table 0.3, 0.7; }}" for i in (1, 2)]
    lines += [f"probability ( n{i} | n{i - 1}, n{i - 2} ) {{ {rows} }}" for i in range(3, size + 1)]
    file.write_text("\n".join(lines))


def workloads() -> Iterator[Workload]:
    words = {"statement": catalogue.statements() + catalogue.CLAUSES, "function": catalogue.functions()}
    for kind, entries in (words | {"family": catalogue.families()}).items():
        yield from (Workload(f"{kind} {entry.name}", entry.example) for entry in entries)
    for name in families.names():
        if name != "flat":
            yield Workload(
                f"family {name}, summaries", f"prior x ~ {families.find(name).example}; {_SUMMARIES}"
            )
    yield from (Workload(name, text, size) for name, (text, size) in _SIZED.items())
