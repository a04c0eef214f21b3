"""The normal distribution."""

import math

import numpy as np

from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import (
    POSITIVE,
    AsPrior,
    Parameter,
    Parameterisation,
    Sufficient,
    Summaries,
)
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, LOG_2, Array, Floats, Numeric, abs, to_float
from bayeslang.numerics.branching import patched, pick
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import SMALLEST
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import LOG_ROOT_2PI

_ROOT_2 = math.sqrt(2)


class Normal(Symmetric):
    name = "normal"
    summary = "The bell curve, by its mean and standard deviation."
    example = "normal(0, 1)"
    is_log_concave = True
    parameters = (Parameter("mean"), Parameter("sd", POSITIVE))
    alternatives = (
        Parameterisation(
            (Parameter("mean"), Parameter("variance", POSITIVE)),
            lambda mean, variance: (mean, variance.sqrt()),
        ),
        Parameterisation(
            (Parameter("mean"), Parameter("precision", POSITIVE)),
            lambda mean, precision: (mean, (1 / precision).sqrt()),
        ),
    )
    formula = ("1 / sqrt(2 * pi)", "1 / sd", "exp(-((x - mean)^2 / (2 * sd^2)))")
    summaries = Summaries(mean="mean", variance="sd^2", mode="mean", median="mean")
    mean_parameter = 0
    is_gaussian = True
    is_closed_under_sums = True
    as_prior = AsPrior(
        "Precisions, 1 / variance, add, and the means are averaged with the precisions as weights.",
        "1 / sd^2",
    )
    scipy_name = "norm"
    sufficient = Sufficient(1, is_normal=True)

    def _log_density(self, x: Numeric) -> Floats:
        sd = self.floats[1]
        z = self._standardised(x)
        return -0.5 * z * z - (np.log(sd) + LOG_ROOT_2PI)

    def grad_log_density(self, x: Floats) -> Floats:
        sd = self.floats[1]
        return -self._standardised(x) / sd

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        z = self._standardised(x)
        return scipy.log_ndtr(-z if upper else z)

    def _log_distance_tail(self, x: Numeric, beyond: bool) -> Floats:
        z = abs(self._standardised(x))
        if beyond:
            return scipy.log_ndtr(-z) + LOG_2
        linear = self._log_distance(x) + LOG_2 - LOG_ROOT_2PI
        return pick(z < SMALLEST, linear, np.log(scipy.erf(z / _ROOT_2)))

    def _log_distance_quantile(self, within: Numeric, beyond: Numeric) -> Estimate:
        inner = to_float(within)
        far = -scipy.ndtri_exp(arithmetic.log(beyond) - LOG_2)
        log: Floats = np.log(pick(inner < 0.5, _ROOT_2 * scipy.erfinv(inner), far))
        log = patched(log, inner < SMALLEST, lambda p: arithmetic.log(p) + LOG_ROOT_2PI - LOG_2, within)
        # SciPy's inverse keeps only 12 digits for tails beyond the range of doubles.
        return Estimate(log, EPSILON * (16 + 2 * abs(log)) + pick(far > 37, 2e-12, 0.0))

    def _variance(self) -> Operand:
        _, sd = self.operands
        return sd**2

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.normal(self.floats[0], self.floats[1], shape)

    # Rounding.

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        move = step / self.floats[1]
        return -move * (self._standardised(x) + move / 2)
