"""With parameters from the prior and data from the model, credible sets cover at their level."""

import numpy as np
import pytest
from scipy import special, stats

import bayeslang

LEVELS = (0.5, 0.9)
DESIGN = np.random.default_rng(0).normal(size=(4, 6)).round(1)


def urn(rng):
    x = rng.integers(1, 21)
    return x, rng.binomial(6, x / 21)


def counts(rng):
    x = rng.gamma(2, 1 / 0.5)
    return x, rng.poisson(x, 3)


def outliers(rng):
    x = rng.normal(0, 3)
    return x, x + rng.standard_cauchy(3)


def doses(rng):
    w = rng.normal(size=4)
    return w[0], rng.binomial(8, special.expit(w @ DESIGN))


LINEAR = " + ".join(f"w[{i + 1}] * {row.tolist()}" for i, row in enumerate(DESIGN))
CASES = {
    "exact": ("prior x ~ {1..20}; observe y of 6 for x / 21", urn, 300),
    "closed form": ("prior x ~ gamma(2, 0.5); observe y ~ poisson(x)", counts, 600),
    "quadrature": ("prior x ~ normal(0, 3); observe y ~ cauchy(x, 1)", outliers, 120),
    "sampling": (
        f"prior w[1..4] ~ normal(0, 1); observe y of 8 for logistic({LINEAR}); let x = w[1]",
        doses,
        50,
    ),
}


@pytest.mark.parametrize("method", CASES)
@pytest.mark.long
def test_credible_sets_cover_at_their_level(method):
    model, draw, count = CASES[method]
    program = bayeslang.compile(model + "".join(f"; credible {level} for x" for level in LEVELS))
    rng, covered, promised = np.random.default_rng(1), [], []
    for _ in range(count):
        truth, y = draw(rng)
        regions = program.run(y=y)
        assert {region.method for region in regions} == {method}
        covered.append([truth in region for region in regions])
        promised.append([region.mass for region in regions])
    for hits, level in zip(np.sum(covered, axis=0), np.mean(promised, axis=0), strict=True):
        assert stats.binomtest(int(hits), count, level).pvalue > 0.005
