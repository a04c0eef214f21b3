"""Mixtures, truncations and affine images, against mpmath, scipy.stats and fractions."""

import math
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from scipy import stats

from bayeslang.distributions.affine import Affine
from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.cauchy import Cauchy
from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.geometric import Geometric
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.poisson import Poisson
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.distributions.truncated import Truncated
from bayeslang.errors import ImproperError
from bayeslang.model.expression import Point
from bayeslang.model.laws import Parametric
from bayeslang.model.laws.shifted import shifted
from bayeslang.numerics.arithmetic import array
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.credible.shortest_batches import shortest_intervals
from bayeslang.questions.modes import mode

INF, HALF = math.inf, F(1, 2)
mp = mpmath.mp.clone()
mp.dps = 40


def agrees(found, true, digits=10):
    """Within its own error, which is within the promise."""
    found = found.estimate() if isinstance(found, Weight) else found
    assert abs(mp.mpf(float(found.value)) - true) <= found.error + 3e-16 * abs(true)
    assert found.error <= 10.0 ** (1 - digits) * abs(true)


def mixture(*rows):
    return Mixture.of([part for part, _ in rows], Weight.of(array([weight for _, weight in rows])))


def point(value):
    return Table(array([value]), ONE)


@pytest.mark.parametrize("cut", [-1, 3, 40, 1000, 10**6])
def test_a_normal_cut_far_out_keeps_ten_digits(cut):
    made = Truncated(Normal(0, 1), cut, INF)
    with mp.workdps(80):
        tail = mp.ncdf(-cut)
        mean = mp.npdf(cut) / tail
        agrees(made.mean(), mean)
        agrees(made.variance(), 1 + cut * mean - mean**2)
        step = F(1, max(cut, 1))
        x = cut + mp.mpf(1) / step.denominator
        agrees(made.probability(Interval(cut + step)), mp.ncdf(-x) / tail)
        agrees(made.density(cut + step), mp.npdf(x) / tail)
        median = made.quantile(HALF)
        agrees(median, mp.findroot(lambda x: mp.ncdf(-x) / tail - 0.5, (median.value, median.value + 1e-9)))


def test_a_narrow_normal_with_a_large_offset_keeps_its_variance():
    made = Truncated(Normal(10**9, F(1, 1000)), 10**9, INF)
    agrees(made.variance(), (1 - 2 / mp.pi) / 10**6)


@pytest.mark.parametrize(
    ("base", "kernel", "low", "high"),
    [
        (Beta(HALF, HALF), lambda x: (x * (1 - x)) ** -0.5, 0, F(1, 10)),
        (Gamma(3, 2), lambda x: x**2 * mp.exp(-2 * (x - 5000)), 5000, 5003),
        (Cauchy(0, 1), lambda x: 1 / (1 + x * x), -2, 50),
        (Gamma(0, 0), lambda x: 1 / x, 1, 10),
        (Gamma(0, 1), lambda x: mp.exp(-x) / x, 1, INF),
        (Flat(), lambda x: 1, 2, 5),
    ],
)
def test_truncations_agree_with_integration(base, kernel, low, high):
    made, ends = Truncated(base, low, high), [mp.mpf(float(low)), mp.mpf(float(high))]
    area, first, second = (mp.quad(lambda x, k=k: x**k * kernel(x), ends) for k in range(3))
    agrees(made.mean(), first / area)
    agrees(made.variance(), second / area - (first / area) ** 2)
    for level in F(1, 10), F(9, 10):
        x = made.quantile(level).value
        assert mp.quad(kernel, [ends[0], float(x)]) / area == pytest.approx(float(level), rel=1e-10)


def test_a_truncated_beta_with_whole_shapes_is_exact():
    made = Truncated(Beta(2, 1), HALF, 1)
    assert (made.mean().value, made.variance().value) == (F(7, 9), F(13, 648))


def test_a_heavy_tail_that_is_kept_diverges():
    made = Truncated(Cauchy(0, 1), 1, INF)
    assert made.mean().value == made.variance().value == INF


def test_a_kernel_with_infinite_mass_is_refused():
    made = Truncated(Gamma(0, 0), 1, INF)
    assert made.logpdf(2.0) == pytest.approx(-math.log(2))
    with pytest.raises(ImproperError):
        made.mean()


def test_a_batch_of_truncations_is_each_of_them():
    means = np.array([-30.0, 0.0, 2.0, 500.0])
    made, true = Truncated(Normal(means, 1), 0, INF), stats.truncnorm(-means, INF, loc=means)
    assert made.mean().value == pytest.approx(true.mean(), rel=1e-9)
    assert made.quantile(F(1, 4)).value == pytest.approx(true.ppf(0.25), rel=1e-9)
    assert made.logpdf(1.0) == pytest.approx(true.logpdf(1.0))


def test_truncated_counts():
    made = Truncated(Poisson(2), HALF, INF)
    agrees(made.mean(), 2 / (1 - mp.exp(-2)))
    assert made.support[0] == 1
    assert made.quantile(HALF).value == 2
    assert Truncated(Binomial(4, HALF), 3, 10).mean().value == F(16, 5)


def test_a_quantile_lands_on_a_point_mass():
    made = mixture((point(HALF), 1), (Uniform(0, 1), 1))
    levels = F(1, 8), F(1, 4), HALF, F(3, 4), F(7, 8)
    assert [made.quantile(q).value for q in levels] == pytest.approx([0.25, 0.5, 0.5, 0.5, 0.75], rel=1e-12)
    assert made.probability(Interval(0, HALF, True, False)).exact == F(1, 4)
    assert made.probability(Interval(0, HALF)).exact == F(3, 4)
    assert (made.density(HALF).exact, made.variance().value) == (HALF, F(1, 24))


def test_in_a_gap_the_quantile_is_the_smallest_value():
    made = mixture((Uniform(0, 1), 1), (Uniform(5, 6), 1))
    assert made.quantile(HALF).value == 1
    assert Affine(made, 0, -1).quantile(HALF).value == -5


def test_the_median_between_distant_peaks():
    """The tails that cross over are equal where (x - 0) / 1 = (300 - x) / 2."""
    agrees(mixture((Normal(0, 1), 1), (Normal(300, 2), 1)).quantile(HALF), 100)


def test_a_mixture_over_a_batch():
    """Normals whose means follow a normal, on a fine grid, are one wider normal."""
    means = np.linspace(-12, 12, 2001)
    made = Mixture.over(Normal(means, 2), Weight(-(means**2) / 2))
    agrees(made.variance(), 5)
    agrees(made.quantile(F(1, 1000), upper=True), -mp.sqrt(10) * mp.erfinv(mp.mpf(2) / 1000 - 1))
    assert np.exp(made.density(np.array([0.0, 3.0])).log) == pytest.approx(stats.norm(0, 5**0.5).pdf([0, 3]))
    assert len(made.grid_points()) < 500


def test_a_mixture_of_counts():
    made = Mixture.over(Poisson(np.array([1, 40])), Weight.of(np.array([1, 3])))
    counts = np.arange(200)
    masses = (stats.poisson(1).pmf(counts) + 3 * stats.poisson(40).pmf(counts)) / 4
    for level in 0.1, 0.3, 0.99:
        assert made.quantile(level).value == np.searchsorted(np.cumsum(masses), level)
    assert np.exp(made.atoms().weights.log[:60]) == pytest.approx(masses[:60])


def test_an_offset_of_a_billion_costs_no_digits():
    made = Affine(Gamma(2, 1), 10**9, F(-1, 1000))
    agrees(made.probability(Interval(-INF, 10**9 - F(1, 1000))), 2 / mp.e)
    agrees(made.density(10**9 - F(1, 1000)), 1000 / mp.e)
    assert made.mean().value == 10**9 - F(2, 1000)


def test_a_shifted_family_answers_as_its_image():
    def moved(family, parameters, shift, stretch, sign):
        return shifted(Parametric(family, *parameters), shift, stretch, sign).distribution(Point())

    assert moved(Geometric, [F(1, 3)], 2, 1, -1).quantile(F(1, 8)).value == -3  # (2/3)^5 > 1/8 > (2/3)^6
    peak, is_tied = mode(moved(Beta, [HALF, HALF], 1, 2, 1))
    assert (peak.value, is_tied) == (1, True)
    shifts = np.array([1, 2, 3])
    low, high = (shifts - end.floats for end in shortest_intervals(moved(Beta, [2, 3], shifts, 1, -1), HALF))
    assert stats.beta(2, 3).cdf(low) - stats.beta(2, 3).cdf(high) == pytest.approx([0.5] * 3)
    assert stats.beta(2, 3).pdf(low) == pytest.approx(stats.beta(2, 3).pdf(high))


def test_a_mirrored_count_breaks_ties_towards_the_smaller_value():
    made = Affine(Binomial(3, HALF), 0, -1)
    assert [made.quantile(q).value for q in (F(1, 8), F(1, 7), HALF)] == [-3, -2, -2]
    assert made.probability(Interval(-2, 0, False, True)).exact == HALF


@pytest.mark.parametrize(
    "made",
    [
        Truncated(Normal(0, 1), 1000, INF),
        Truncated(Gamma(0, 0), 1, 10),
        Truncated(Poisson(2), 1, INF),
        Affine(Beta(2, 3), 5, -2),
        mixture((point(3), 1), (Normal(0, 1), 2)),
        Mixture.over(Gamma(np.array([1.0, 9.0]), 1), Weight.of(np.array([1, 3]))),
    ],
)
def test_draws_have_the_mean(made):
    draws = made.sample(np.random.default_rng(1), 500).astype(float)
    assert draws.shape == (500,)
    assert abs(draws.mean() - made.mean().value) < 4 * math.sqrt(made.variance().value / 500)


def test_quantiles_at_several_levels_at_once():
    levels = np.array([0.1, 0.5, 0.9])
    table = Table(np.array([1, 2, 3]), Weight.of(np.array([1, 2, 1])))
    assert table.quantile(levels).value.tolist() == [1, 2, 3]
    twice_the_same = Mixture.of([Normal(1, 2), Normal(1, 2)], Weight.of(np.array([1, 3])))
    assert twice_the_same.quantile(levels).value == pytest.approx(stats.norm(1, 2).ppf(levels))


def test_a_batch_of_truncated_counts():
    counts = Truncated(Poisson(np.array([2, 5])), 1, INF)
    assert counts.mean().value == pytest.approx([rate / -math.expm1(-rate) for rate in (2, 5)])
    medians = [stats.poisson(rate).ppf((1 + math.exp(-rate)) / 2) for rate in (2, 5)]
    assert counts.quantile(HALF).value.tolist() == medians


def test_images_of_images_with_factors_of_both_signs():
    image = Affine(Affine(Gamma(3, 1), 1, 2), 0, np.array([1, -1]))
    low, high = 1 + 2 * stats.gamma(3).ppf([0.1, 0.9])
    assert image.quantile(F(1, 10)).value == pytest.approx([low, -high])
