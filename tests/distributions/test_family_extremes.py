"""Where SciPy or plain floating point is silently wrong, and where an answer is exact."""

import math
from fractions import Fraction as F

import numpy as np
import pytest

from bayeslang.distributions.discrete_uniform import DiscreteUniform
from bayeslang.distributions.families import find
from bayeslang.errors import ImproperError, UndefinedError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.special.differences import log_ratio
from benchmarks.sweep.families import Case, weighed
from benchmarks.sweep.references import mp, real

G, T = 10**9, 10**12
Beta, Binomial, Gamma, Normal, Student = map(find, ("beta", "binomial", "gamma", "normal", "student"))


def assert_ten_digits(outcome):
    assert outcome.error <= outcome.stated <= 1e-10, outcome


@pytest.mark.parametrize(
    ("distribution", "tail", "upper"),
    [
        (Beta(1000, G), 0.025, False),
        (Beta(G, 1000), 0.025, True),
        (Beta(500, 30), 1e-300, False),
        (Beta(30, 10**8), 1e-300, True),
        (Beta(5, G), 1e-300, False),
        (Beta(5, G), 0.35, True),
        (Beta(4, T), 1e-300, False),
        (Beta(10**11, 10 * T), 5e-10, False),
        (Beta(300 * T, 700 * T), 0.025, False),
        (Beta(F("0.001"), F("10.001")), F(1, 2), False),
        (Gamma(G, 1), 1e-6, False),
        (Student(3, 0, 1), 1e-200, False),
        (Student(2.5, 0, 1), 1e-300, False),
        (Student(0.1, 0, 1), 1e-20, False),
        (Student(4, 0, 1), F("0.499999999"), False),
        (Normal(0, 1), (1 + F("0.999999999")) / 2, False),
        (Normal(0, 1), F(1, 2) + F(1, 10**25), False),
        (Normal(0, 1), F(1, 10**2000), True),
    ],
    ids=lambda x: str(x)[:30],
)
def test_quantiles(distribution, tail, upper):
    outcome = Case(distribution).quantile(tail, upper)
    assert outcome.error < math.inf and outcome.stated <= 1e-10


@pytest.mark.parametrize(
    ("distribution", "x"),
    [
        (Gamma(G, 1), 999850000),
        (Gamma(10**6, 1), 995400),
        (Gamma(T, 3), F(T + 7 * 10**6, 3)),
        (Gamma(5, 1), 1000),
        (Gamma(5, 1), F(1, 10**400)),
        (find("invgamma")(T, 7), F(7, T + 3 * 10**6)),
        (Beta(10000, 39), F("0.9317")),
        (Beta(9001, 1001), F(1, 2)),
        (Beta(5, G), 5.5e-9),
        (Beta(425.5, 11), 0.9564703382109515),
        (Beta(0.5, 0.5), 1e-16),
        (find("cauchy")(2.5, 1), -F(10**400)),
        (find("pareto")(0.5, 1), F(10**400)),
        (find("lognormal")(24, 0.001), 25.8e9),
        (Beta(5, 9 * 10**6), 5.5e-7),
        (Beta(3 * 10**11, 7 * 10**11), F("0.2999972")),
        (Beta(T, T), 0.499986901873494),
        (Beta(T + 1, 1), 1 - F(1, T)),
        (Beta(F("0.001"), F("10.001")), F(1, 10**400)),
        (Beta(2 * 10**6, T), F("2.001e-6")),
        (Student(1, 0, 1), -1e160),
        (Student(1, 0, 1), -1e-8),
        (Student(0.002, 0, 1), -1e160),
        (Student(1000, 0, 1), 100),
        (Normal(G + F("0.00055"), F("0.0004")), G + F("0.001")),
        (find("poisson")(1000), 5),
        (find("poisson")(T), T - 5 * 10**6),
        (Binomial(10000, F(1, 2)), 100),
        (Binomial(T, F(3, 10)), 3 * 10**11 + 10**6),
        (find("betabinomial")(10, 0.3 * T, 0.7 * T), 3),
        (find("negbinomial")(T, F(T, T + 1)), 1),
    ],
    ids=lambda x: str(x)[:30],
)
def test_densities_and_tails(distribution, x):
    case = Case(distribution)
    assert_ten_digits(weighed("density", distribution.density(x), case.reference.density(real(x))))
    for upper, truth in enumerate(case.tails(x)):
        assert_ten_digits(weighed("tail", distribution.tail(x, bool(upper)), truth))


@pytest.mark.parametrize(
    ("distribution", "low", "high"),
    [
        (Normal(0, 1), F(-1, T), F(1, T)),
        (Normal(0, 1), 50, F("50.01")),
        (Normal(G, F("0.001")), G + F("0.001"), G + F("0.001") + F(1, T * 1000)),
        (find("laplace")(0, 1), F(-1, 10**5), F(2, 10**5)),
        (Beta(9001, 1001), F("0.4999"), F("0.5")),
        (Beta(0.001, 0.001), F("0.3"), F("0.31")),
        (find("poisson")(G), G + 10**5, G + 10**5 + 40),
        (find("geometric")(1e-12), G, G + 10**6),
    ],
    ids=lambda x: str(x)[:30],
)
def test_narrow_intervals(distribution, low, high):
    (to_low, past_low), (to_high, past_high) = map(Case(distribution).tails, (low, high))
    truth = to_high - to_low if to_low < 0.5 else past_low - past_high
    assert_ten_digits(weighed("", distribution.probability(Interval(low, high, low_closed=False)), truth))


def test_long_sums():
    """With shapes a and 1 the masses telescope, and a symmetric hypergeometric has half on each side."""
    a, k = F(1, 1000), T // 3
    truth = mp.rf(k + 1, real(a)) / mp.rf(T + 1, real(a))
    assert_ten_digits(weighed("", find("betabinomial")(T, a, 1).tail(k, False), truth))
    assert_ten_digits(weighed("", find("betabinomial")(T, a, 1).tail(k, True), 1 - truth))
    assert_ten_digits(weighed("", find("hypergeometric")(2 * T, T, 2 * G + 1).tail(G, False), mp.mpf(0.5)))


@pytest.mark.parametrize("last", [20_030, 20_082, 25_700, 25_751, 51_263])
def test_a_long_sum_whose_panels_have_odd_widths(last):
    a, n = F(1, 3), 51_300
    truth = mp.rf(last + 1, real(a)) / mp.rf(n + 1, real(a))
    assert_ten_digits(weighed("", find("betabinomial")(n, a, 1).sum_between(-1, last), truth))


def test_a_quantile_beyond_doubles_says_so_and_its_log_is_right():
    tiny = Beta(F("0.001"), F("10.001"))
    assert tiny.quantile(F(1, 40)).error > tiny.quantile(F(1, 40)).value
    assert Student(0.002, 0, 1).quantile(0.025).error == math.inf
    assert_ten_digits(Case(tiny).quantile(F(1, 40), False, logged=True))
    assert tiny.mean_log().value == pytest.approx(float(mp.psi(0, "0.001") - mp.psi(0, "10.002")), rel=1e-13)


def test_rational_answers_are_exact():
    assert Beta(5, 15).probability(Interval(high=F(1, 2))).exact == F(129813, 131072)
    assert Beta(2, 2).probability(Interval(F(1, 4), F(1, 2))).exact == F(11, 32)
    assert Beta(2, 3).moment(-1) == (4, 0, Method.EXACT)
    assert Beta(5, 15).mode().value == F(2, 9)
    assert Binomial(np.array([2, 3]), F(1, 3)).density(1).exact.tolist() == [F(4, 9), F(4, 9)]
    assert find("pareto")(2, 3).probability(Interval(4, 6)).exact == F(5, 16)
    assert find("uniform")(2, 12).quantile(F(1, 20)).value == F(5, 2)
    assert find("hypergeometric")(5, 2, 2).probability(Interval(high=1)).exact == F(9, 10)
    assert find("betabinomial")(4, 1, 1).probability(Interval(1, 3)).exact == F(3, 5)
    assert Normal(0, arithmetic.power(2, F(1, 2))).affine(1, 3).variance().value == 18
    assert Gamma(2.5, 1).probability(Interval(0)).exact == 1


def test_ties_of_discrete_quantiles_are_decided_exactly():
    nudge = F(1, 10**30)
    for distribution, k, mass in [
        (DiscreteUniform(1, 20), 10, F(1, 2)),
        (DiscreteUniform(1, 10**30), 10**29, F(1, 10)),
        (Binomial(3, F(1, 10)), 1, F(972, 1000)),
        (Binomial(2 * G + 1, F(1, 2)), G, F(1, 2)),
        (find("geometric")(F(3, 10)), 1, F(51, 100)),
    ]:
        assert distribution.quantile(mass) == distribution.quantile(1 - mass, True) == (k, 0, Method.EXACT)
        assert distribution.quantile(mass + nudge).value == k + 1


def test_a_tie_that_cannot_be_decided_is_in_the_error():
    assert find("poisson")(1).quantile(math.exp(-1)).error == 1


def test_certain_counts():
    for distribution, k in [
        (Binomial(10, 0), 0),
        (Binomial(T, 1.0), T),
        (Binomial(0, 0.3), 0),
        (find("poisson")(0), 0),
        (find("negbinomial")(2.5, 1), 0),
    ]:
        assert distribution.quantile(0.025).value == distribution.quantile(0.975).value == k
        assert distribution.logpdf(k) == pytest.approx(0, abs=1e-13)
        assert distribution.atoms().values.tolist() == [k]


def test_densities_at_the_ends_are_limits():
    shapes = np.array([0.5, 1, 2, 1e6])
    assert np.exp(Beta(shapes, 3e6).logpdf(0.0)).tolist() == pytest.approx([math.inf, 3e6, 0, 0])
    assert np.exp(Gamma(shapes, 2).logpdf(0)).tolist() == pytest.approx([math.inf, 2, 0, 0])
    assert np.exp(find("weibull")(shapes, 2).logpdf(0)).tolist() == pytest.approx([math.inf, 0.5, 0, 0])
    assert find("invgamma")(2, 1).density(0).is_zero and find("lognormal")(0, 1).density(0).is_zero


def test_moments_that_diverge_or_do_not_exist():
    assert Student(2, 1, 1).variance()[:2] == find("invgamma")(1, 1).mean()[:2] == (math.inf, 0)
    assert Beta(1, 1).moment(-1).value == Gamma(0.5, 1).moment(-0.5).value == math.inf
    assert find("pareto")(F("1.001"), 1).mean().value == 1001
    assert find("lognormal")(0, 40).mean().error == math.inf  # Finite, but not a double.
    with pytest.raises(UndefinedError):
        Student(1, 0, 1).mean()


@pytest.mark.parametrize(
    ("distribution", "kernel"),
    [
        (Beta(0, 0), 16 / 3),
        (Gamma(F(1, 2), 0), 2),
        (find("invgamma")(0, 1), 4 / math.e**4),
        (find("flat")(), 1),
    ],
    ids=str,
)
def test_an_improper_distribution_has_a_kernel_and_no_answers(distribution, kernel):
    assert not distribution.proper
    assert math.exp(distribution.logpdf(0.25)) == pytest.approx(kernel)
    for ask in (
        distribution.mean,
        lambda: distribution.quantile(0.5),
        lambda: distribution.probability(Interval(0, 1)),
    ):
        with pytest.raises(ImproperError, match="improper"):
            ask()


@pytest.mark.parametrize("level", [1e-12, 0.025, 0.5, 0.975])
def test_a_quantile_of_a_wide_count(level):
    """With shapes 2 and 1 the mass at or below k is (k + 1)(k + 2) / ((n + 1)(n + 2))."""
    k = find("betabinomial")(G, 2, 1).quantile(F(level)).value
    assert k * (k + 1) < F(level) * (G + 1) * (G + 2) <= (k + 1) * (k + 2)


def test_a_ratio_of_numbers_beyond_the_floats():
    assert log_ratio(20 * 10**307, 25 * 10**307) == pytest.approx(math.log(0.8), rel=1e-11)
