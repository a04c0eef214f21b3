"""The lognormal distribution: `log(x)` is normal."""

from typing import Any

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE, Parameter, Parameterisation, Sufficient, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Mask, Numeric, abs, add, to_float
from bayeslang.numerics.branching import patched, pick, replaced
from bayeslang.numerics.estimate import Estimate, exp_of
from bayeslang.numerics.special.differences import log_one_minus_exp, log_ratio, split


def _from_moments(mean: Operand, sd: Operand) -> tuple[Operand, Operand]:
    variance = (1 + (sd / mean) ** 2).log()
    return mean.log() - variance / 2, variance.sqrt()


class LogNormal(Continuous):
    name = "lognormal"
    summary = "A positive quantity whose logarithm is normal."
    example = "lognormal(0, 1)"
    is_closed_under_products = True
    parameters = (Parameter("meanlog"), Parameter("sdlog", POSITIVE))
    alternatives = (
        Parameterisation((Parameter("mean", POSITIVE), Parameter("sd", POSITIVE)), _from_moments),
    )
    formula = ("1 / sqrt(2 * pi)", "1 / x", "1 / sdlog", "exp(-((log(x) - meanlog)^2 / (2 * sdlog^2)))")
    summaries = Summaries(
        mean="exp(meanlog + sdlog^2 / 2)",
        variance="(exp(sdlog^2) - 1) * exp(2 * meanlog + sdlog^2)",
        mode="exp(meanlog - sdlog^2)",
        median="exp(meanlog)",
    )
    has_log_location = True
    excludes_zero = True
    sufficient = Sufficient(0, is_normal=True)

    @property
    def _is_narrow(self) -> Mask:
        mean, sd = self.floats
        return (20 * sd < abs(mean)) & (abs(mean) < 600)

    def _deviation(self, x: Numeric) -> Floats:
        """`log(x) - meanlog`. A small sdlog would magnify the rounding of `log(x)`."""
        mean, rest = split(self.values[0])
        plain = arithmetic.log(x) - mean
        return patched(plain, self._is_narrow, lambda x, mean: log_ratio(x, np.exp(mean)), x, mean) - rest

    def _log_density(self, x: Numeric) -> Floats:
        sdlog = self.values[1]
        log = Normal(0, sdlog).logpdf(self._deviation(x)) - arithmetic.log(x)
        return replaced(log, x == 0, -np.inf)

    def grad_log_density(self, x: Floats) -> Floats:
        sdlog = self.floats[1]
        return -(self._deviation(x) / sdlog / sdlog + 1) / x

    def score(self, position: int, x: Floats) -> Floats:
        sdlog = self.floats[1]
        z = self._deviation(x) / sdlog
        return (z * z - 1 if position else z) / sdlog

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        sdlog = self.values[1]
        return Normal(0, sdlog)._log_tail(self._deviation(x), upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        value, error, _ = Normal(*self.values)._quantile(below, above)
        return Estimate(to_float(value), error + EPSILON * abs(to_float(value)))

    def _variance(self) -> Estimate:
        mean, sd = self.floats
        return exp_of(2 * mean, 2 * sd * sd, log_one_minus_exp(-sd * sd))

    def _moment(self, power: Numeric) -> Estimate:
        (mean, sd), p = self.floats, to_float(power)
        return exp_of(p * mean, p * p * sd * sd / 2)

    def _mean_log(self) -> Numeric:
        return self.values[0]

    def _mode(self) -> Estimate:
        mean, sd = self.floats
        return exp_of(mean, -sd * sd)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return self.floats[0], self.floats[1]

    def _scaled(self, factor: Numeric) -> Family:
        return LogNormal(add(self.values[0], arithmetic.log(factor)), self.values[1])

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.lognormal(self.floats[0], self.floats[1], shape)

    def in_scipy(self, stats: Any) -> Any:
        meanlog, sdlog = map(float, self.values)
        return stats.lognorm(sdlog, scale=np.exp(meanlog))

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        mean, sd = self.floats
        return pick(self._is_narrow, 1, abs(mean)) * (1 + np.sqrt(2 * abs(log) + 2 * abs(mean))) / sd / 4
