"""The chi-squared distribution: a gamma with shape `df / 2` and rate `1 / 2`."""

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.numerics.arithmetic import HALF, Array, Floats, Value, divide, multiply
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.roots import Solution


class ChiSquared(Continuous):
    name = "chisquared"
    summary = "The sum of the squares of df standard normals."
    example = "chisquared(3)"
    parameters = (Parameter("df", POSITIVE),)
    formula = ("x^(df / 2 - 1)", "exp(-x / 2)", "2^(-df / 2)", "1 / Γ(df / 2)")
    scipy_name = "chi2"

    @cached_property
    def _gamma(self) -> Gamma:
        return Gamma(divide(self.values[0], 2), HALF)

    def _log_density(self, x: Value) -> Floats:
        return self._gamma._log_density(x)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._gamma.grad_log_density(x)

    def _log_tail(self, x: Value, upper: bool) -> Floats:
        return self._gamma._log_tail(x, upper)

    def _unconstrained_quantile(self, below: Value, above: Value) -> Solution:
        return self._gamma._unconstrained_quantile(below, above)

    def _mean(self) -> Value:
        return self.values[0]

    def _variance(self) -> Value:
        return multiply(2, self.values[0])

    def _moment(self, power: Value) -> Estimate:
        return self._gamma._moment(power)

    def _mean_log(self) -> Estimate:
        return self._gamma._mean_log()

    def _mode(self) -> Value:
        return self._gamma._mode()

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return self._gamma.centre_and_spread()

    def size_biased(self) -> Family:
        return self._gamma.size_biased()

    def _scaled(self, factor: Value) -> Family:
        return self._gamma._scaled(factor)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.chisquare(self.floats[0], shape)

    # Rounding.

    def log_ratio(self, x: Value, step: Floats) -> Floats:
        return self._gamma.log_ratio(x, step)

    def _error_scale(self, x: Value, log: Floats) -> Floats:
        return self._gamma._error_scale(x, log)
