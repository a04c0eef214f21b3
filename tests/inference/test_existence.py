"""What diverges is infinite, and what does not exist is an error; never a plausible number."""

import numpy as np
import pytest
from inference_checks import holds
from scipy import integrate, stats

import bayeslang

NORMALS = "prior x ~ normal(0, 1); prior y ~ normal(0, 1)"


@pytest.mark.parametrize(
    "script",
    [
        "prior s ~ halfcauchy(1); likelihood y ~ normal(0, s); mean y",
        "prior r ~ gamma(1, 1); likelihood t ~ exponential(r); mean t - 1 / r",
        "prior mu ~ flat; prior tau ~ flat where tau > 0\n"
        "observe [1, 4, -2] ~ normal(mu, sqrt(1 + tau^2)); mean mu",
        "prior x ~ uniform(0, 10); mean 1 / (x - 3)",
        f"{NORMALS}; mean x / y",
    ],
)
def test_undefined_means(script):
    with pytest.raises(bayeslang.UndefinedError):
        bayeslang.run(script)


def test_means_on_either_side_of_diverging():
    holds(
        f"{NORMALS}; prior s ~ halfcauchy(1); likelihood w ~ normal(0, sqrt(s))",
        {
            "mean w": 0,
            "variance w": np.inf,
            "mean 1 / abs(x - 8)": np.inf,
            "mean exp(x^2 / 2)": np.inf,
            "mean exp(x^2 / 2.1)": np.sqrt(21),
            "mean exp(x * y / 2)": 2 / np.sqrt(3),
        },
    )


def test_a_mean_that_diverges_along_a_line_is_not_finite():
    with pytest.raises(bayeslang.AccuracyError, match="may be infinite"):
        bayeslang.run(f"{NORMALS}; mean exp(x * y)")


def test_an_sd_whose_variance_overflows():
    holds("prior w ~ lognormal(0, 20)", {"sd w": np.exp(400)})


@pytest.mark.parametrize(
    "model",
    [
        "prior a ~ flat; prior b ~ flat; observe [1, 2] ~ laplace(a + b^2, 1)",
        "prior a ~ flat; prior b ~ flat; observe [0, 0, 5, 5] of 5 for logistic(a + b * [-2, -1, 1, 2])",
        "prior a ~ flat; observe 300 of 500 for 0.1 + 0.8 * logistic(a)",
        "prior a ~ density(exp(-abs(a)) + 1e-30)",
        "prior c ~ flat; prior b ~ flat; prior a ~ halfnormal(1)\n"
        "observe [5, 3.1, 2.2, 1.5, 1.3] ~ normal(c + b * exp(-a * [0, 1, 2, 3, 4]), 0.2)",
    ],
)
def test_improper_posteriors(model):
    with pytest.raises(bayeslang.BayesError, match="improper"):
        bayeslang.run(f"{model}; median a")


def test_a_pole_that_a_condition_rules_out_leaves_a_sampled_mean():
    model = "prior x[1..4] ~ normal(0, 1); let y = x[1] + sin(prod(x)) / 1e9; "
    found = bayeslang.run(model + "mean 1 / y given abs(y - 1) > 2")[0]
    tails = [integrate.quad(lambda x: stats.norm.pdf(x) / x, *ends)[0] for ends in ((-12, -1), (3, 12))]
    expected = sum(tails) / (stats.norm.cdf(-1) + stats.norm.sf(3))
    assert found.method == "sampling" and abs(found.value - expected) <= found.abs_error
