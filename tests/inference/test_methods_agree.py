"""Each method, forced onto models that a more exact one also solves."""

import numpy as np
import pytest

import bayeslang
from benchmarks.sweep import models
from benchmarks.sweep.forcing import METHODS, forced

MODELS = {
    "beta": "prior x ~ beta(2, 3); observe 7 of 30",
    "gamma": "prior x ~ gamma(2, 10); observe [0, 1, 0] ~ poisson(x)",
    "censored": "prior x ~ gamma(2, 1); observe [3, 5, 9] ~ exponential(x) censored [false, false, true]",
    "mixture": "prior x ~ {beta(4, 16): 0.8, beta(1, 1): 0.2}; observe 5 of 10",
    "truncated": "prior x ~ normal(0, 1) where x > 0.1; observe [0.5, -0.4] ~ normal(x, 0.5)",
    "unknown noise": (
        "prior t ~ gamma(3, 1); prior x ~ normal(0, precision = t)\n"
        "observe [0.1, 0.9, -0.2, 0.6, 0.3] ~ normal(x, precision = t)"
    ),
    "line": (
        "prior a ~ normal(0, 1); prior x ~ normal(0, 1)\n"
        "observe [0.3, 0.4, 0.9] ~ normal(a + x * [1, 2, 3], 0.3)"
    ),
}
QUESTIONS = "evidence; mean x; sd x; prob x > 0.25; credible 0.8 for x"


def answers(script, method):
    with forced(method):
        return bayeslang.run(script)


@pytest.mark.parametrize("name", MODELS)
def test_closed_form_quadrature_and_sampling(name):
    formulas, integrals, draws = (answers(f"{MODELS[name]}; {QUESTIONS}", method) for method in METHODS)
    for formula, integral, drawn in zip(formulas, integrals, draws, strict=True):
        assert formula.method in ("exact", "closed form")
        assert (integral.method, drawn.method) == ("quadrature", "sampling")
        assert (
            np.abs(np.subtract(integral.value, formula.value)).max() <= integral.abs_error + formula.abs_error
        )
        # Among 42 sampled numbers, four standard errors are passed about once in 400 seeds.
        assert np.abs(np.subtract(drawn.value, formula.value)).max() <= drawn.abs_error * 4 / 3


@pytest.mark.parametrize("kind", models.NAMES)
@pytest.mark.long
def test_random_models_against_the_reference(kind):
    seeds = range(6 if kind == "single" else 1)
    outcomes = [outcome for seed in seeds for outcome in models.check(kind, seed, METHODS[:2])]
    assert len(outcomes) >= 3
    assert [outcome for outcome in outcomes if outcome.verdict != "right"] == []
