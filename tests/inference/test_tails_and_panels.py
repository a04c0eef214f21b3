"""Cases in which a few nodes or one path would mislead an estimate of a tail or of an error."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid

from bayeslang import Session
from bayeslang.errors import AccuracyError


def test_mass_pressed_against_a_limit_is_not_taken_for_a_level_tail():
    model = """
    prior a ~ normal(4.1, 0.946) where a > 4.34; observe 0.09474 ~ normal(a^2, 0.152)
    prior b ~ normal(-5.6, 0.877) where b > -4.94; observe 1.55 ~ normal(b^2, 2.29)
    """
    a, b = np.linspace(4.34, 4.345, 20_001), np.linspace(-4.94, 5, 200_001)
    of_a = np.exp((logs := -(((a - 4.1) / 0.946) ** 2 + ((a**2 - 0.09474) / 0.152) ** 2) / 2) - logs.max())
    of_b = np.exp(-(((b + 5.6) / 0.877) ** 2 + ((b**2 - 1.55) / 2.29) ** 2) / 2)
    below = cumulative_trapezoid(of_b, b, initial=0) / np.trapezoid(of_b, b)
    right = np.trapezoid(of_a * (1 - np.interp(a - 6.84, b, below)), a) / np.trapezoid(of_a, a)
    assert Session().ask(model + "prob a - b < 6.84").value == pytest.approx(right, abs=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_a_loss_that_diverges_on_only_some_rays_is_never_finite(seed):
    """exp(s^2 / 2) outgrows the tail of s, wherever the second arm is ahead."""
    model = """
    prior share[1..2] ~ beta(200, 3800); prior level[1..2] ~ normal(3, 2); prior s ~ halfnormal(2)
    observe summary(n = [200, 200], mean = [3.5, 3.6], sd = [0.8, 0.8]) ~ normal(level, s)
    let worth = share * exp(level + s^2 / 2)
    """
    with pytest.raises(AccuracyError, match="may be infinite"):
        Session(seed=seed).ask(model + "mean max(worth) - worth[1]")


def test_a_tabulated_density_is_within_its_error_where_the_last_coefficients_are_small_by_chance():
    data = np.array([0.9728, 0.6678, 2.109, 1.097, 1.377])
    session = Session()
    session.run("prior x ~ normal(0, 5); prior s ~ gamma(6.92, scale = 3.73)")
    session.run("observe y ~ student(3, x, s)", y=data)
    s, t = np.exp(np.linspace(-5, 6, 600)), np.linspace(-6, 6, 700)

    def height(x):
        likelihood = stats.t.pdf(data[:, None], 3, x, s).prod(axis=0)
        return stats.norm.pdf(x, 0, 5) * (s * stats.gamma.pdf(s, 6.92, scale=3.73)) @ likelihood

    total = np.trapezoid([height(1.1 + np.sinh(each) / 2) * np.cosh(each) / 2 for each in t], t)
    for x in (1.183523, 1.3, 1.5):
        answer = session.ask(f"pdf(x, {x})")
        assert abs(answer.value - height(x) / total) <= answer.abs_error < 1e-6
