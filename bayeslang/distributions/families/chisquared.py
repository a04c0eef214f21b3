"""The chi-squared distribution: a gamma with shape `df / 2` and rate `1 / 2`."""

from typing import Any

from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.parameters import POSITIVE, Parameter, Summaries
from bayeslang.numerics.arithmetic import HALF, Numeric, divide


class ChiSquared(Gamma):
    name = "chisquared"
    summary = "The sum of the squares of df standard normals."
    example = "chisquared(3)"
    sum_family = "chisquared"
    parameters = (Parameter("df", POSITIVE),)
    formula = ("x^(df / 2 - 1)", "exp(-x / 2)", "2^(-df / 2)", "1 / Γ(df / 2)")
    summaries = Summaries(mean="df", variance="2 * df", mode="df - 2 where df > 2")
    alternatives = ()
    improper_at_zero = False
    as_prior = None

    def __init__(self, df: Numeric) -> None:
        super().__init__(df)
        self._values, self._floats = (divide(df, 2), HALF), (self.floats[0] / 2, 0.5)

    def in_scipy(self, stats: Any) -> Any:
        return stats.chi2(float(self.values[0]))
