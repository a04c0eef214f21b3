"""The sum of some draws stands for them only where it is a sufficient statistic."""

import pytest
from scipy import stats

from bayeslang import Session
from bayeslang.distributions import families
from bayeslang.inference.conjugate.sums import pooled
from bayeslang.model.expression import Variable
from bayeslang.model.laws import Parametric

UNKNOWN = Variable("p", law=Parametric(families.find("beta"), 2, 2))


@pytest.mark.parametrize(
    ("family", "parameters", "values"),
    [
        ("poisson", [UNKNOWN], [4]),
        ("geometric", [UNKNOWN], [4]),
        ("gamma", [2, UNKNOWN], [4]),
        ("gamma", [UNKNOWN, 2], [1, 3]),
        ("chisquared", [UNKNOWN], [1, 3]),
        ("cauchy", [0, UNKNOWN], [1, 3]),
    ],
)
def test_which_draws_become_their_sum(family, parameters, values):
    draws = [Variable(name, law=Parametric(families.find(family), *parameters)) for name in "ab"]
    assert pooled(draws, [1, 3], UNKNOWN.variables)[1] == values


def test_a_question_given_negative_binomial_draws():
    # The mean is 10 / (13 + sum), which is above 0.6 for sums up to 3.
    script = "prior p ~ beta(6, 3); likelihood y[1..2] ~ negbinomial(2, p); prob mean(p given y) > 0.6"
    assert Session().ask(script).value == pytest.approx(stats.betanbinom.cdf(3, 4, 6, 3), abs=1e-9)
