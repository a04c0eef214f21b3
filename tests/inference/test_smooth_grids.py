"""Smooth posteriors with one mode, which one trapezoid grid serves, and those that only seem so."""

import numpy as np
import pytest
from inference_checks import Density, area, bell, holds, root
from scipy import special, stats

import bayeslang
from bayeslang.inference.geometry import modes
from bayeslang.numerics import quadrature
from bayeslang.numerics.trapezoid import PartialSums, errors, first_rule

RATES = "prior a ~ beta(41, 961); prior b ~ beta(61, 1041)"
A, B = stats.beta(41, 961), stats.beta(61, 1041)
DOSES, DEATHS = np.array([-0.86, -0.3, -0.05, 0.73]), np.array([0, 1, 3, 5])
BIOASSAY = f"""prior a ~ flat; prior b ~ normal(0, 10)
observe {DEATHS.tolist()} of [5, 5, 5, 5] for logistic(a + b * {DOSES.tolist()})"""


@pytest.fixture
def no_panels(monkeypatch):
    monkeypatch.setattr(quadrature.Grid, "integrate", lambda *_: pytest.fail("adaptive panels were laid"))


@pytest.mark.parametrize("where", np.linspace(-1, 1, 9) + 0.013)
@pytest.mark.parametrize("power", [0, 1, 2])
def test_the_stated_error_covers_a_jump_or_a_kink(power, where):
    rule = first_rule(1)
    x = rule.scores[0, : rule.size]
    terms = (x > where) * (x - where) ** power * bell(x) * np.exp(rule.log_weights[: rule.size])
    truth = area(lambda x: (x - where) ** power * bell(x), where, 12)
    assert abs(terms.sum() - truth) <= errors(terms[None]).sum() < 0.2


def test_partial_sums_of_a_normal():
    rule, ends = first_rule(1), np.array([-np.inf, -2.5, 0.1, 1.7, np.inf])
    terms = (bell(rule.scores[0]) * np.exp(rule.log_weights))[None, : rule.size]
    found = PartialSums(terms).up_to(rule.lines[0].position(ends[:, None]))
    np.testing.assert_allclose(found[:, 0], special.ndtr(ends), atol=1e-13)


@pytest.mark.parametrize(
    "term, b_at",
    [
        ("b / a - 1", lambda t, a: a * (1 + t)),
        ("b - a", lambda t, a: a + t),
        ("log(b / a)", lambda t, a: a * np.exp(t)),
        ("(b / (1 - b)) / (a / (1 - a)) - 1", lambda t, a: special.expit(special.logit(a) + np.log1p(t))),
    ],
)
def test_quantities_that_rise_with_one_rate(no_panels, term, b_at):
    def cdf(t):
        return area(lambda a: A.pdf(a) * special.betainc(61, 1041, max(b_at(t, a), 0)), 0.005, 0.04, 0.12)

    low = root(lambda t: cdf(t) - 0.1, -0.3, 0.3)
    holds(
        RATES,
        {f"quantile({term}, 0.1)": low, f"quantile(-({term}), 0.9)": -low, f"prob {term} < 0.01": cdf(0.01)},
    )


def test_a_logistic_regression_needs_one_start_and_no_panels(no_panels, monkeypatch):
    monkeypatch.setattr(modes, "_first_search", lambda *_: pytest.fail("many starts were tried"))
    nodes, weights = np.polynomial.legendre.leggauss(150)

    def mass(least_b, least_a=lambda b: -12 + 0 * b, of=lambda a, b: 1):
        b = (least_b + (70 - least_b) * (1 + nodes) / 2)[:, None]
        a = least_a(b) + (25 - least_a(b)) * (1 + nodes) / 2
        logits = a[..., None] + b[..., None] * DOSES
        density = np.exp((DEATHS * logits - 5 * np.logaddexp(0, logits)).sum(axis=-1) - b**2 / 200)
        return (70 - least_b) * weights @ ((25 - least_a(b)) * density * of(a, b)) @ weights

    total = mass(-8)
    holds(
        BIOASSAY,
        {
            "mean a": mass(-8, of=lambda a, b: a) / total,
            "prob b > 10": mass(10) / total,
            "median -a / b given b > 0": root(lambda t: mass(0, lambda b: -t * b) / mass(0) - 0.5, -0.3, 0.1),
        },
    )


def test_a_ratio_whose_bottom_may_change_sign():
    def cdf(t):
        return area(lambda y: bell(y, 3) * special.ndtr(np.sign(y) * (t * y - 1) / 4), -9, 0, 3, 15)

    holds("prior x ~ normal(1, 4); prior y ~ normal(3, 1)", {"prob x / y < 0.7": cdf(0.7)})


def test_a_threshold_that_floats_cannot_hold():
    posterior = Density(lambda x: bell(x, 25, 3) * special.expit(x - 25) ** 3, -10, 25, 60)
    model = "prior x ~ normal(25, 3); observe 3 of 3 for logistic(x - 25)"
    holds(model, {"prob logistic(x) < 1 - 1 / 10^12": posterior.cdf(np.log(10**12 - 1))})


@pytest.mark.parametrize(
    "other", ["", "prior y ~ normal(0, 1); observe 1 of 2 for logistic(y + logistic(x) / 10^20)"]
)
def test_a_low_wide_shoulder_counts(other):
    def likelihood(x):
        chance = 0.25 + 0.75 * special.expit(x)
        return (chance / 0.6) ** 72 * ((1 - chance) / 0.4) ** 48

    posterior = Density(lambda x: likelihood(x) * bell(x, 0, 1e10), -1e11, -1e10, -40, -2, 0, 2, 40)
    model = f"prior x ~ normal(0, 10^10); observe 72 of 120 for 0.25 + 0.75 * logistic(x); {other}"
    holds(model, {"prob x > 0": 1 - posterior.cdf(0)})


def test_separated_data_are_improper_though_the_density_is_log_concave():
    with pytest.raises(bayeslang.ImproperError):
        bayeslang.run(
            "prior a ~ flat; prior b ~ flat; observe [0, 0, 5] of 5 for logistic(a + b * [1, 2, 3]); mean b"
        )
