"""The Cauchy distribution."""

import math

import numpy as np

from bayeslang.distributions.closed_forms import LOG_RIGHT_ANGLE, log_share_of_right_angle
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.errors import UndefinedError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, to_float
from bayeslang.numerics.branching import anywhere, pick
from bayeslang.numerics.estimate import Estimate


class Cauchy(Symmetric):
    name = "cauchy"
    summary = "A bell whose tails are so heavy that it has no mean."
    example = "cauchy(0, 1)"
    sum_family = "cauchy"
    added_parameters = 2
    parameters = (Parameter("location"), Parameter("scale", POSITIVE))
    formula = ("1 / pi", "1 / scale", "(1 + (x - location)^2 / scale^2)^-1")
    has_heavy_tails = True
    scipy_name = "cauchy"

    @staticmethod
    def degrees_of_freedom(*parameters: Numeric) -> Numeric:
        return 1

    def _log_density(self, x: Numeric) -> Floats:
        scale = self.floats[1]
        z = self._standardised(x)
        spread: Floats = np.log1p(z * z)
        if anywhere(spread == np.inf):
            spread = pick(spread == np.inf, 2 * self._log_distance(x), spread)
        return -spread - np.log(math.pi * scale)

    def grad_log_density(self, x: Floats) -> Floats:
        scale = self.floats[1]
        z = self._standardised(x)
        return -2 / (1 / z + z) / scale

    def _log_distance_tail(self, x: Numeric, beyond: bool) -> Floats:
        return log_share_of_right_angle(-self._log_distance(x) if beyond else self._log_distance(x))

    def _log_distance_quantile(self, within: Numeric, beyond: Numeric) -> Estimate:
        inner = to_float(within) < 0.5
        log_angle = arithmetic.log(pick(inner, within, beyond)) + LOG_RIGHT_ANGLE
        log = pick(log_angle < -20, log_angle, np.log(np.tan(np.exp(log_angle))))
        return Estimate(pick(inner, log, -log), 4 * EPSILON * (2 + abs(log)))

    def _mean(self) -> Numeric:
        raise UndefinedError(
            "a cauchy distribution has no mean or variance: they are undefined",
            "ask for the `median` or a `credible` interval",
        )

    def _variance(self) -> Numeric:
        return self._mean()

    def _moment(self, power: Numeric) -> float | None:
        return math.inf if power % 2 == 0 else None

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[0] + self.floats[1] * rng.standard_cauchy(shape)
