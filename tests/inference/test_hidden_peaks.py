"""Mass that a grid would step over: many peaks, narrow ones, ridges and small islands."""

import numpy as np
from inference_checks import Density, area, bell, holds
from scipy import special, stats

import bayeslang


def test_a_sine_gives_dozens_of_narrow_peaks():
    tops = [c + 2 * np.pi * k for k in range(16) for c in (np.pi / 6, 5 * np.pi / 6)]
    truth = Density(lambda x: bell(0.5, np.sin(x), 0.01) / 100, *np.add.outer(tops, [-0.15, 0, 0.15]).ravel())
    holds(
        "prior x ~ uniform(0, 100); observe 0.5 ~ normal(sin(x), 0.01)",
        {"evidence": truth.evidence, "mean x": truth.mean(), "prob x < 10": 4 / 32},
    )


def test_a_frequency_with_many_aliases():
    t, y = np.array([1.1, 2.9, 4.2, 7.7, 9.1, 13]), np.array([-0.89, 0.96, -0.25, -0.7, 1, -0.5])
    w = (np.arange(100_000) + 0.5) / 5000
    waves = np.sin(np.outer(w, t))
    precision, shift = (waves**2).sum(axis=1) / 0.01 + 0.25, waves @ y / 0.01
    weights = special.softmax(shift**2 / precision / 2 - np.log(precision) / 2)
    holds(
        f"prior w ~ uniform(0, 20); prior a ~ normal(0, 2); let t = {t.tolist()}\n"
        f"observe {y.tolist()} ~ normal(a * sin(w * t), 0.1)",
        {"mean w": weights @ w, "mean a": weights @ (shift / precision)},
    )


def test_spikes_on_a_broad_background_of_outliers():
    # Either datum is the spike's, or neither is.
    shrink, first, second = 1e6 / (1e6 + 1e-6), bell(3, 0, 1000), bell(500, 0, 1000)
    weights = np.array(
        [bell(3, 0, np.hypot(1000, 0.001)) * second, bell(500, 0, np.hypot(1000, 0.001)) * first]
    )
    holds(
        "prior mu ~ normal(0, 1000); observe [3, 500] ~ {normal(mu, 0.001): 0.5, normal(0, 1000): 0.5}",
        {"mean mu": weights @ [3, 500] * shrink / (weights.sum() + first * second)},
    )


def test_a_written_density_with_a_distant_spike():
    holds("prior x ~ density(exp(-x^2 / 2) + 1000 * exp(-(x - 37)^2 * 1e6 / 2))", {"mean x": 18.5})


def test_four_peaks_in_two_dimensions():
    def across(x):
        return area(lambda u: bell(u + x, 1, 3) * bell(1, u * u, 0.05), -1.4, -1, -0.4, 0.4, 1, 1.4)

    truth = Density(lambda x: across(x) * bell(x, 0, 3) * bell(4, x * x, 0.05), -2.2, -2, -1.8, 1.8, 2, 2.2)
    holds(
        "prior x ~ normal(0, 3); prior y ~ normal(1, 3); observe [4, 1] ~ normal([x^2, (y - x)^2], 0.05)",
        {"evidence": truth.evidence, "prob x < 0": truth.cdf(0)},
    )


def test_a_ring():
    square = Density(lambda r: stats.expon.pdf(r, scale=8) * bell(4, r, 0.1), 3, 4, 5)
    holds(
        "prior x ~ normal(0, 2); prior y ~ normal(0, 2); observe 4 ~ normal(x^2 + y^2, 0.1)",
        {"evidence": square.evidence, "mean x^2": square.mean() / 2},
    )


def test_a_small_disc_far_away():
    holds("prior (x, y) ~ density(1) where (x - 50)^2 + (y - 70)^2 < 0.01", {"mean x": 50, "sd y": 0.05})


def test_a_ball():
    holds(
        "prior (x, y, z) ~ density(1) where x^2 + y^2 + z^2 < 1", {"mean x^2": 1 / 5, "prob z > 0.5": 5 / 32}
    )


def test_two_tiny_islands():
    left, right = (
        area(lambda u, c=c: bell(c + u, 0, 10) / (1 + (c + u - 1) ** 2), -1e-4, 1e-4) for c in (-3, 7)
    )
    holds(
        "prior x ~ normal(0, 10) where abs(x - 7) < 1e-4 or abs(x + 3) < 1e-4; observe 1 ~ cauchy(x, 1)",
        {"prob x > 0": right / (left + right)},
    )


def test_narrow_features_of_the_question_itself():
    holds(
        "prior x ~ uniform(0, 10)",
        {
            "mean exp(-(x - 3.3)^2 * 1e8)": np.sqrt(np.pi) * 1e-5,
            "mean pdf(normal(x, 1e-4), 3.3)": 0.1,
            "prob x - floor(x) < 0.001": 0.001,
            "prob mod(x, 2) < 0.01": 0.005,
            "prob x^2 - 6 * x + 9 < 1e-6": 2e-4,
        },
    )


def test_the_shoulder_of_a_light_peak_beyond_a_valley_counts_in_a_spread():
    t = np.array([0.4138, 2.666, 3.068, 3.186, 3.515, 5.833])
    y = np.array([0.8612, -0.8424, -0.4239, -0.8371, -0.3523, 0.1975])
    w, f = np.meshgrid(np.linspace(-6, 12, 1801), np.linspace(-10, 10, 501))
    misfit = sum((np.sin(w * time + f) - seen) ** 2 for time, seen in zip(t, y, strict=True)) / 0.212**2
    weights = np.exp(-((w - 3) ** 2 + f**2 + misfit) / 2)
    sd = np.sqrt(np.average((w - np.average(w, weights=weights)) ** 2, weights=weights))
    model = f"prior w ~ normal(3, 1); prior f ~ normal(0, 1); observe {y.tolist()} ~ "
    found = bayeslang.run(model + f"normal(sin(w * {t.tolist()} + f), 0.212); sd w")[0]
    assert abs(found.value - sd) <= found.abs_error < 1e-7
