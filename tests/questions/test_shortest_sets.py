"""Shortest sets and modes, against their defining equations solved by mpmath."""

import math
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bayeslang.distributions.affine import Affine
from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.cauchy import Cauchy
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.invgamma import InvGamma
from bayeslang.distributions.families.lognormal import LogNormal
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.distributions.families.weibull import Weibull
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.distributions.truncated import Truncated
from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import array
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.credible import region
from bayeslang.questions.credible.level_set import highest_density
from bayeslang.questions.credible.shortest_batches import shortest_intervals
from bayeslang.questions.modes import mode

HALF, NINETY = F(1, 2), F(9, 10)
mp = mpmath.mp.clone()
mp.dps = 40


def mixture(*rows):
    return Mixture.of([part for part, _ in rows], Weight.of(array([weight for _, weight in rows])))


def table(rows):
    return Table(array(list(rows)), Weight.of(array(list(rows.values()))))


def shortest(marginal, level=NINETY):
    return region(marginal, level, "shortest")


def check(pieces, pdf, cdf, level, fixed=()):
    """The free ends are within their errors of ends that have equal density and hold the level."""
    ends = [end for piece in pieces for end in piece]
    free = [i for i, end in enumerate(ends) if end.value not in fixed]

    def equations(*factors):
        x = [mp.mpf(float(end.value)) for end in ends]
        for i, factor in zip(free, factors, strict=True):
            x[i] *= factor
        left_out = 1 - sum(cdf(b) - cdf(a) for a, b in zip(x[::2], x[1::2], strict=True))
        balance = left_out * (1 - level).denominator / (1 - level).numerator - 1
        return [balance, *(mp.log(pdf(x[i]) / pdf(x[free[0]])) for i in free[1:])]

    for i, factor in zip(
        free, mp.findroot(equations, [1] * len(free), solver="mdnewton", tol=1e-30), strict=True
    ):
        size = abs(ends[i].value)
        assert (
            abs(factor - 1) * size <= ends[i].error <= 1e-9 * max(size, abs(ends[-1].value - ends[0].value))
        )


def beta(a, b):
    a, b = mp.mpf(float(a)), mp.mpf(float(b))
    return lambda x: x ** (a - 1) * (1 - x) ** (b - 1), lambda x: mp.betainc(a, b, 0, x, regularized=True)


PEAKED = [
    (Beta(5, 15), *beta(5, 15)),
    (Beta(1.25, 300), *beta(1.25, 300)),
    (
        Gamma(12, 5),
        lambda x: x**11 * mp.exp(-5 * x),
        lambda x: 1 - sum((5 * x) ** k / mp.fac(k) for k in range(12)) / mp.exp(5 * x),
    ),
    (InvGamma(1, 2), lambda x: mp.exp(-2 / x) / x**2, lambda x: mp.exp(-2 / x)),
    (LogNormal(0, 2), lambda x: mp.npdf(mp.log(x), 0, 2) / x, lambda x: mp.ncdf(mp.log(x), 0, 2)),
    (Weibull(3, 1), lambda x: x**2 * mp.exp(-(x**3)), lambda x: -mp.expm1(-(x**3))),
]


@pytest.mark.parametrize("level", [F(1, 10**6), F(1, 20), NINETY, 1 - F(1, 10**20)])
@pytest.mark.parametrize(("family", "pdf", "cdf"), PEAKED)
def test_a_single_peak(family, pdf, cdf, level):
    check(shortest(family, level).ends, pdf, cdf, level)


@pytest.mark.parametrize("level", [F(1, 20), NINETY, 1 - F(1, 10**20)])
@pytest.mark.parametrize(("family", "pdf", "cdf"), PEAKED)
def test_the_general_way_solves_the_same_equations(family, pdf, cdf, level):
    check(highest_density(family, None, level), pdf, cdf, level)


def test_a_u_shape_leaves_out_the_middle():
    found = shortest(Beta(0.3, 0.6), F(4, 5))
    assert (len(found.ends), found.lower, found.upper) == (2, 0, 1)
    check(found.ends, *beta(0.3, 0.6), F(4, 5), fixed=(0, 1))


@pytest.mark.parametrize(("level", "pieces"), [(F(1, 200), 1), (NINETY, 2), (1 - F(1, 10**12), 2)])
def test_a_thin_distant_spike(level, pieces):
    made = mixture((Normal(0, 1), 99), (Normal(300, F(1, 10**4)), 1))
    found, sd = shortest(made, level), mp.mpf(1) / 10**4
    assert len(found.ends) == pieces
    pdf, cdf = (lambda x, f=f: (99 * f(x) + f(x, 300, sd)) / 100 for f in (mp.npdf, mp.ncdf))
    check(found.ends, pdf, cdf, level)
    assert mode(made)[0].value == pytest.approx(300, abs=1e-12)


def test_a_peak_at_the_boundary_is_touched_exactly():
    assert shortest(Beta(1, 1700)).intervals == [[0, pytest.approx(-math.expm1(math.log(0.1) / 1700))]]
    assert shortest(Truncated(Cauchy(0, 1), 1, math.inf)).lower == 1
    assert shortest(Beta(1.001, 10)).intervals == [[0, pytest.approx(stats.beta(1.001, 10).ppf(0.9))]]
    assert shortest(Affine(Gamma(1, 1), 7, -1)).intervals == [[pytest.approx(7 - math.log(10)), 7]]


def test_a_flat_density_has_equal_tails():
    assert shortest(Uniform(2, 12)).intervals == [[2.5, 11.5]]
    assert shortest(Beta(1, 1)).intervals == [[0.05, 0.95]]


def test_a_step_is_taken_whole_before_the_level_ground_beside_it():
    ((low, high),) = shortest(mixture((Uniform(0, 10), 1), (Uniform(4, 6), 1)), F(4, 5)).intervals
    assert (low, high) == pytest.approx((2, 8), rel=1e-11)


def test_an_end_that_floats_cannot_hold_is_refused():
    with pytest.raises(AccuracyError):
        shortest(Beta(0.001, 0.001), F(19, 20))


def test_one_unsure_point_does_not_flatten_the_rest():
    class Unsure(Gamma):
        def density(self, x):
            sure = super().density(x)
            return Weight(sure.log, np.where(x < 1e-3, 1e9, sure.error))

    ((low, high),) = highest_density(Unsure(3, 1), None, NINETY)
    assert stats.gamma(3).pdf(low.value) == pytest.approx(stats.gamma(3).pdf(high.value), rel=1e-9)


def test_point_masses_come_first():
    made = mixture((Table(array([5]), ONE), 1), (Normal(0, 1), 1))
    assert shortest(made, F(2, 5)).intervals == [[5, 5]]
    assert shortest(made, F(2, 5)).mass == 0.5
    z = stats.norm.ppf(0.9)
    assert shortest(made).intervals == [pytest.approx([-z, z], rel=1e-11), [5, 5]]
    assert mode(made)[0].value == 5


def test_discrete_ties_go_to_the_earlier_value():
    made = table({1: 3, 2: 1, 3: 1, 4: 3, 50: 2})
    assert shortest(made, F(4, 5)).intervals == [[1, 1], [4, 50]]
    assert shortest(made, F(17, 20)).intervals == [[1, 2], [4, 50]]
    assert shortest(made, F(17, 20)).held.value == NINETY
    assert shortest(Binomial(3, HALF), F(3, 8)).intervals == [[1, 1]]
    assert shortest(Binomial(3, 0.5), F(3, 4)).intervals == [[1, 2]]


def test_labels_are_listed_in_their_own_order():
    assert region(table({"c": 3, "a": 1, "b": 6}), NINETY).value == ["c", "b"]


def test_a_batch_has_every_shape_of_interval():
    a, b = np.array([5, 1, 1, 7, 1.001, 2, 4000]), np.array([15, 1, 9, 1, 10, 2, 2])
    lower, upper = shortest_intervals(Beta(a, b), NINETY)
    true = stats.beta(a, b)
    assert true.cdf(upper.value) - true.cdf(lower.value) == pytest.approx(0.9, rel=1e-11)
    assert true.pdf(lower.value)[[0, 5, 6]] == pytest.approx(true.pdf(upper.value)[[0, 5, 6]], rel=1e-9)
    assert (lower.value[1], lower.value[2], upper.value[3], lower.value[4]) == pytest.approx((0.05, 0, 1, 0))
    assert shortest_intervals(Beta(np.array([0.5, 2]), 0.5), NINETY) is None


@pytest.mark.parametrize(
    ("family", "true"),
    [
        (
            Beta(np.array([1, 2, 9, 30, 50]), np.array([1, 30, 20, 30, 3])),
            stats.beta([1, 2, 9, 30, 50], [1, 30, 20, 30, 3]),
        ),
        (Normal(np.array([0, 0.25, 0.5, 0.9]), 0.1), stats.norm([0, 0.25, 0.5, 0.9], 0.1)),
    ],
)
def test_a_batch_of_truncations_has_no_shorter_interval(family, true):
    lower, upper = (end.value for end in shortest_intervals(Truncated(family, 0.2, 0.8), NINETY))
    mass = true.cdf(0.8) - true.cdf(0.2)
    assert (true.cdf(upper) - true.cdf(lower)) / mass == pytest.approx(0.9, rel=1e-10)
    starts = true.cdf(0.2) + mass * np.linspace(0, 0.1, 201)[:, None]
    assert np.all(upper - lower <= (true.ppf(starts + 0.9 * mass) - true.ppf(starts)).min(axis=0) + 1e-10)


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(0.1, 3), st.integers(1, 9)), min_size=2, max_size=4))
def test_no_point_outside_is_denser_than_one_inside(parts):
    made = mixture(*((Normal(mean, sd), weight) for mean, sd, weight in parts))
    found, x = shortest(made), np.linspace(-20, 20, 4001)
    means, sds, weights = np.array(parts).T
    density = stats.norm.pdf(x[:, None], means, sds) @ weights / weights.sum()
    held = np.diff(stats.norm.cdf(np.array(found.intervals)[..., None], means, sds) @ weights).sum()
    inside = np.array([each in found for each in x])
    assert held / weights.sum() == pytest.approx(0.9, rel=1e-10)
    assert density[inside].min() >= density[~inside].max() * (1 - 1e-9)
    assert np.exp(made.density(mode(made)[0].value).log) >= density.max() * (1 - 1e-12)


def test_the_mode_of_a_mixture_has_ten_digits():
    peak, tied = mode(mixture((Normal(0, 1), 2), (Normal(1, 2), 1)))
    true = mp.findroot(lambda x: mp.diff(lambda x: 2 * mp.npdf(x) + mp.npdf(x, 1, 2), x), 0)
    assert abs(peak.value - true) <= peak.error < 1e-10
    assert not tied


@pytest.mark.parametrize(
    ("made", "first"),
    [
        (mixture((Normal(-9, 1), 1), (Normal(9, 1), 1)), -9),
        (Beta(HALF, HALF), 0),
        (Uniform(2, 3), 2),
        (Binomial(5, HALF), 2),
        (mixture((Uniform(0, 10), 1), (Uniform(4, 6), 1)), 4),
    ],
)
def test_of_tied_modes_the_first_is_given(made, first):
    peak, tied = mode(made)
    assert tied
    assert peak.value == pytest.approx(first, rel=1e-11)
