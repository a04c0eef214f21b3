"""Formulas, given values, against scipy.stats; and the simplifier against the terms that it is given."""

import math
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

from bayeslang import BayesError, Session, render
from bayeslang.inference.symbolic.algebra import Algebra
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, substitute
from bayeslang.model.inputs import Letter
from bayeslang.numerics.interval import LINE, Interval

VALUES = {"a": 3.5, "b": 2.25, "n": 9, "y": 4, "m": -0.7, "s": 1.3, "t": 2.5, "x": 0.8}
a, b, n, y, m, s, t, x = VALUES.values()
SYMBOLS = f"symbol {', '.join(VALUES)}; "

# The prior and the likelihood of q, as a script and in SciPy.
MODELS = {
    "beta(a, b); observe y of n": (stats.beta(a, b), lambda q: stats.binom.pmf(y, n, q)),
    "uniform(0, 1); observe y of n for 1 - q": (stats.uniform(), lambda q: stats.binom.pmf(y, n, 1 - q)),
    "beta(a + 1, a * b); observe [1, 0, 1] ~ bernoulli(q)": (
        stats.beta(a + 1, a * b),
        lambda q: q * q * (1 - q),
    ),
    "beta(a, b); observe y ~ negbinomial(n, q)": (stats.beta(a, b), lambda q: stats.nbinom.pmf(y, n, q)),
    "gamma(a, b); observe y ~ poisson(t * q)": (
        stats.gamma(a, 0, 1 / b),
        lambda q: stats.poisson.pmf(y, t * q),
    ),
    "gamma(shape = a, scale = b); observe [y, n, 2] ~ poisson(q)": (
        stats.gamma(a, 0, b),
        lambda q: stats.poisson.pmf([y, n, 2], q).prod(),
    ),
    "exponential(b); observe [x, t] ~ exponential(q) censored [false, true]": (
        stats.expon(0, 1 / b),
        lambda q: q * math.exp(-q * (x + t)),
    ),
    "normal(m, t); observe x ~ normal(q, s / sqrt(n))": (
        stats.norm(m, t),
        lambda q: stats.norm.pdf(x, q, s / math.sqrt(n)),
    ),
    "normal(mean = m, variance = 2); observe [x, a, 1.5] ~ normal(mean = 2 * q + 1, precision = t)": (
        stats.norm(m, math.sqrt(2)),
        lambda q: stats.norm.pdf([x, a, 1.5], 2 * q + 1, t**-0.5).prod(),
    ),
    "normal(m, t); observe x ~ lognormal(q, s)": (
        stats.norm(m, t),
        lambda q: stats.lognorm.pdf(x, s, 0, np.exp(q)),
    ),
    "invgamma(a, b); observe [x, t] ~ normal(mean = m, variance = q)": (
        stats.invgamma(a, 0, b),
        lambda q: stats.norm.pdf([x, t], m, math.sqrt(q)).prod(),
    ),
    "pareto(a, b); observe [x, t] ~ uniform(0, q)": (stats.pareto(a, 0, b), lambda q: (q > t) / q**2),
}


def evaluated(formula):
    assert formula.kind == "formula"
    return Session().ask(formula.value, **VALUES)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.long
def test_formulas_agree_with_integrals(model):
    (prior, likelihood), session = MODELS[model], Session()
    low, high = (t, math.inf) if "pareto" in model else prior.support()
    low, high = (-8, 8) if low == -math.inf else (low, high)
    total, first, second = integrate.quad_vec(
        lambda q: q ** np.arange(3) * prior.pdf(q) * likelihood(q), low, high, epsrel=1e-8
    )[0]
    session.run(f"{SYMBOLS}prior q ~ {model}")
    mean, variance = first / total, second / total - (first / total) ** 2
    expected = {"evidence": total, "mean": mean, "variance": variance, "sd": math.sqrt(variance)}
    for question, value in expected.items():
        assert evaluated(session.ask(question)).value == pytest.approx(value, rel=1e-7), question
    posterior = session.ask("posterior").value
    assert Session().ask(f"mean({posterior})", **VALUES).value == pytest.approx(mean, rel=1e-7)
    mode = evaluated(session.ask("mode")).value
    heights = [prior.pdf(q) * likelihood(q) for q in (mode - 1e-4, mode + 1e-9, mode + 1e-4)]
    assert np.argmax(heights) == 1
    assert len(session.ask("explain mean").steps) >= 5


def test_a_normal_with_unknown_variance():
    session = Session()
    session.run(
        f"{SYMBOLS}prior v ~ invgamma(a, b); prior q ~ normal(m, sqrt(v / t));"
        "observe summary(n = n, mean = x, sd = s) ~ normal(q, sqrt(v))"
    )
    data = x + s * stats.zscore(np.arange(n), ddof=1)
    marginal = stats.multivariate_t(np.full(n, m), b / a * (np.eye(n) + 1 / t), 2 * a)
    assert evaluated(session.ask("evidence")).value == pytest.approx(marginal.pdf(data))
    assert session.ask("posterior q").value.startswith(
        "student(df = 2 * a + n, location = (n * x + m * t) / (n + t)"
    )


def test_the_derivation_has_the_textbook_steps():
    text = str(Session().ask("symbol a, b, n, y; prior p ~ beta(a, b); observe y of n; explain mean"))
    for step in (
        "f(data | p) π(p) = choose(n, y) p^(a + y - 1) (1 - p)^(b + n - y - 1) / B(a, b)",
        "dp = choose(n, y) B(a + y, b + n - y) / B(a, b)",
        "p | data ~ beta(alpha = a + y, beta = b + n - y)",
        "= n / (a + b + n) × y / n + (a + b) / (a + b + n) × a / (a + b)",
    ):
        assert step in text
    script = "symbol mu, tau, sigma, x; prior q ~ normal(mu, tau); observe x ~ normal(q, sigma); explain mean"
    text = str(Session().ask(script))
    assert "1 / V = 1 / tau^2 + 1 / sigma^2" in text
    assert "= tau^2 / (tau^2 + sigma^2) × x + sigma^2 / (tau^2 + sigma^2) × mu" in text


def test_a_formula_is_typeset():
    answer = Session().ask("symbol sigma_0, n, xbar; xbar + sigma_0 / sqrt(n)")
    assert r"\bar{x}+\frac{{\sigma}_{{0}}}{\sqrt{{n}}}" in render.latex(answer)
    assert "<msqrt><mi>n</mi></msqrt>" in render.html(answer)


def test_bound_values_take_the_place_of_symbols():
    script = "symbol a, b; prior p ~ beta(a, b); mean p"
    assert Session().ask(script, a=1).value == "1 / (b + 1)"
    assert Session().ask(script, a=1, b=3).exact == Fraction(1, 4)


def test_a_saved_script_keeps_its_symbols(tmp_path):
    Session(files=tmp_path).run('symbol a, b; prior p ~ beta(a, b); let m = mean(p); save "m.bayes"')
    assert Session(files=tmp_path).ask('include "m.bayes"; m').value == "a / (a + b)"


def test_other_scripts_do_not_load_the_algebra():
    code = "import sys, bayeslang; bayeslang.run('prior p ~ beta(1, 1); observe 1 of 2; explain mean')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'flint' not in sys.modules"], check=True)


def random_term(rng, letters, depth):
    if not depth:
        return rng.choice([*letters, *letters, 1, 2, -3, Fraction(1, 2)])
    first, second = (random_term(rng, letters, rng.randrange(depth)) for _ in range(2))
    exponent = rng.choice([2, -1, -2, 3, Fraction(1, 2), Fraction(-3, 2), letters[0]])
    binary = rng.choice([ops.add, ops.subtract, ops.multiply, ops.divide])(first, second)
    return rng.choice([binary, binary, ops.power(binary, exponent), fn.exp(first), fn.absolute(binary)])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_simplifying_keeps_the_value_of_a_random_term():
    rng, compared = random.Random(1), 0
    letters = [Letter("u", Interval(0, math.inf, False, False)), Letter("v", LINE), Letter("w", LINE)]
    for _ in range(300):
        term = random_term(rng, letters, 4)
        at = dict(zip(letters, (rng.uniform(0.2, 2), rng.uniform(-2, 2), rng.uniform(-2, -0.2)), strict=True))
        if isinstance(term, Expr) and 1e-6 < abs(value := float(substitute(term, at))) < 1e6:
            try:
                simple = Algebra(letters).simplified(term)
            except BayesError as error:  # In floats, 1 / (1 / 0) is 0.
                assert "divides by 0" in error.message
                continue
            assert float(substitute(simple, at)) == pytest.approx(value, rel=1e-6, abs=1e-9), term
            compared += 1
    assert compared > 150


def test_models_that_share_only_a_symbol_are_derived_apart():
    coin = "prior q ~ beta(a, b); observe y of n for q; "
    gauge = "prior r ~ normal(m, t); observe x ~ normal(r, s / sqrt(n)); "
    for own, question in (coin, "explain mean q"), (gauge, "explain mean r"):
        alone, together = (Session().run(SYMBOLS + model + question)[-1] for model in (own, coin + gauge))
        assert together.value == alone.value


def test_a_formula_goes_into_a_text():
    (answer,) = Session().run(SYMBOLS + 'prior q ~ beta(a, b); print f"it is {mean(q)}"')
    assert answer.value == "it is a / (a + b)"
