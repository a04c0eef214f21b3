"""Likelihoods whose parameters round to 0 or 1, or overflow, where the posterior has its mass."""

import math

import mpmath
import pytest
from scipy.integrate import quad

from bayeslang import Session
from bayeslang.errors import AccuracyError

exp, log = mpmath.exp, mpmath.log


def expit(z):
    return 1 / (1 + exp(-z))


LINKS = [
    ("logistic(z)", expit),
    ("1 / (1 + exp(-z))", expit),
    ("exp(z) / (1 + exp(z))", expit),
    ("1 - 1 / (1 + exp(z))", expit),
    ("(1 + exp(-z))^-1", expit),
    ("exp(z) / (exp(z) + exp(-z / 2))", lambda z: expit(1.5 * z)),
    ("3^z / (2 + 3^z)", lambda z: 3**z / (2 + 3**z)),
    ("0.25 + 0.75 * logistic(z)", lambda z: 0.25 + 0.75 * expit(z)),
    ("0.25 + 0.75 / (1 + exp(-z))", lambda z: 0.25 + 0.75 * expit(z)),
    ("logistic(z) * logistic(2 * z)", lambda z: expit(z) * expit(2 * z)),
    ("1 - exp(-log(1 + exp(z)))", expit),
    ("cdf(normal(0, 4), z)", lambda z: mpmath.ncdf(z / 4)),
]


def posterior_mean(log_likelihood, points):
    """Under a normal(0, 5) prior, on equally spaced points."""
    logs = [log_likelihood(b) - b * b / 50 for b in points]
    top = max(logs)
    weights = [exp(each - top) for each in logs]
    return float(mpmath.fdot(weights, points) / mpmath.fsum(weights))


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(400):
        yield


@pytest.mark.parametrize(("written", "link"), LINKS, ids=[written for written, _ in LINKS])
@pytest.mark.parametrize(
    "prior", ["normal(0, 5)", "normalize({b / 25: exp(-(b / 25)^2 / 50) for b in 1..160})"]
)
def test_one_failure_at_a_large_dose(written, link, prior):
    def log_likelihood(b):
        return 900 * log(link(b)) + 100 * log(1 - link(b)) + log(1 - link(25 * b))

    right = posterior_mean(log_likelihood, [mpmath.mpf(k) / 25 for k in range(1, 161)])
    script = (
        f"prior b ~ {prior}; let p(z) = {written}; observe [900, 0] of [1000, 1] for p(b * [1, 25]); mean b"
    )
    assert Session().ask(script).value == pytest.approx(right, rel=1e-6)


def softplus_counts(b):
    return sum(k * log(log(1 + exp(b * x))) - log(1 + exp(b * x)) for k, x in ((2, 1), (800, 400)))


def underflowing_rate(b):
    return 89920 * b - exp(b) - exp(-80 * b)


def many_trials(b):
    return 900000 * log(expit(b)) + 100000 * log(expit(-b)) + log(expit(-25 * b))


@pytest.mark.parametrize(
    ("observed", "log_likelihood", "centre", "step"),
    [
        ("[2, 800] ~ poisson(log(1 + exp(b * [1, 400])))", softplus_counts, 2, 0.01),
        ("[90000, 1] ~ poisson(exp(b * [1, -80]))", underflowing_rate, 11.406, 0.001),
        ("[900000, 0] of [1000000, 1] for logistic(b * [1, 25])", many_trials, 2.197, 0.001),
    ],
)
def test_a_rate_or_a_link_that_overflows(observed, log_likelihood, centre, step):
    right = posterior_mean(log_likelihood, [centre + mpmath.mpf(k) * step for k in range(-70, 71)])
    answer = Session().ask(f"prior b ~ normal(0, 5); observe {observed}; mean b")
    assert answer.value == pytest.approx(right, rel=1e-8)


LENGTH = "prior x, y ~ halfnormal(u); observe 2 * u ~ normal(sqrt(x^2 + y^2), u); mean x / u"


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_a_length_has_the_same_posterior_in_any_unit_that_floats_can_square(unit):
    def mass(power):  # In polar coordinates, where the mean of the cosine is 2 / pi.
        return quad(lambda r: r**power * math.exp(-(r**2) / 2 - (r - 2) ** 2 / 2), 0, 20, epsabs=1e-13)[0]

    answer = Session().ask(LENGTH, u=unit)
    assert abs(answer.value - 2 / math.pi * mass(2) / mass(1)) <= answer.abs_error < 1e-5


@pytest.mark.parametrize("unit", [1e-200, 1e-160, 1e200])
def test_squares_that_leave_floating_point_are_refused(unit):
    with pytest.raises(AccuracyError, match="too large or too small"):
        Session().ask(LENGTH, u=unit)


@pytest.mark.parametrize(
    ("value", "right"),
    [
        ("if x > 1 then exp(x) else 0", 101 * math.exp(-0.01)),
        ("abs(exp(x) - 2)", 99 + 2 * (2 * (1 - 2**-1.01) - 101 * (1 - 2**-0.01))),
    ],
)
def test_a_mean_counts_the_tail_in_which_its_values_overflow(value, right):
    answer = Session().ask(f"prior x ~ exponential(1.01); mean ({value})")
    assert abs(answer.value - right) <= answer.abs_error < 1e-6


def test_a_mean_is_refused_where_such_a_tail_cannot_be_followed():
    with pytest.raises(AccuracyError, match="too large for floating point"):
        Session().ask("prior x ~ exponential(1.01); mean floor(exp(x))")


@pytest.mark.parametrize(
    "question",
    [
        "prob logistic(x) < C",
        "prob 1 / (1 + exp(-x)) <= C",
        "cdf(logistic(x), C)",
        "prob not logistic(x) > C",
    ],
)
def test_a_threshold_next_to_the_limit_of_a_function_keeps_its_digits(question):
    def mass(low, high):
        return quad(lambda x: math.exp(-((x - 27) ** 2) / 2 - abs(x - 26)), low, high, epsabs=0)[0]

    below = mass(10, 26) + mass(26, cut := math.log(10**12 - 1))
    model = "let C = 1 - 1 / 10^12; prior x ~ normal(27, 1); observe 26 ~ laplace(x, 1)\n"
    answer = Session().ask(model + question)
    assert answer.value == pytest.approx(below / (below + mass(cut, 45)), abs=answer.abs_error + 1e-12)


@pytest.mark.parametrize(("a", "term"), [("normal(1, 2)", "b * a"), ("student(3, 1, 2)", "b * exp(a / 3)")])
def test_a_median_at_an_infinite_density_is_within_its_error(a, term):
    answer = Session().ask(f"prior a ~ {a}; prior b ~ laplace(0, 1); median {term}")
    assert abs(answer.value) <= answer.abs_error < 1e-7  # It is 0 by symmetry.
