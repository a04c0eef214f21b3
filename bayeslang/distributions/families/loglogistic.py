"""The log-logistic distribution: the odds of being below `x` are `(x / scale)^shape`."""

import numpy as np

from bayeslang.distributions.closed_forms import Moment, infinite_unless, log_tail_of_odds
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, to_float
from bayeslang.numerics.branching import anywhere, pick
from bayeslang.numerics.estimate import Estimate, exp_of, linear, sum_of
from bayeslang.numerics.special.differences import log_ratio, times_log
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_gamma


class LogLogistic(Continuous):
    name = "loglogistic"
    summary = "A lifetime whose risk rises and then falls (shape above 1); the scale is its median."
    example = "loglogistic(shape = 3, scale = 100)"
    parameters = (Parameter("shape", POSITIVE), Parameter("scale", POSITIVE))
    formula = ("shape / scale", "(x / scale)^(shape - 1)", "(1 + (x / scale)^shape)^-2")
    survival = "(1 + (x / scale)^shape)^-1"
    scale = 1
    has_heavy_tails = True
    scipy_name = "fisk"

    def _log_density(self, x: Numeric) -> Floats:
        (shape, scale), log = self.floats, log_ratio(x, self.values[1])
        return np.log(shape / scale) + times_log(shape - 1, log) - 2 * np.logaddexp(0, shape * log)

    def grad_log_density(self, x: Floats) -> Floats:
        shape, scale = self.floats
        return np.divide(-1 - shape * np.tanh(shape * log_ratio(x, scale) / 2), x)

    def score(self, position: int, x: Floats) -> Floats:
        shape, scale = self.floats
        log = np.log(x / scale)
        return 1 / shape - log * np.tanh(shape * log / 2)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        shape, scale = self.floats[0], self.values[1]
        return log_tail_of_odds(shape * log_ratio(x, scale), upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        shape, scale = self.floats[0], self.values[1]
        log_odds = log_ratio(below, above)
        logit = Estimate(log_odds, 8 * EPSILON * (1 + abs(log_odds)))
        return linear(logit, arithmetic.log(scale), 1 / shape)

    def _variance(self) -> Estimate:
        """`E[X^2] (1 - πt cot πt)`, where `t = 1 / shape`; by a series if that cancels."""
        t, k = 1 / self.floats[0], np.arange(12, 0, -1)
        series: Floats = 2 * t * t * np.polyval(scipy.zeta(2 * k), t * t)
        direct: Floats = 1 - np.pi * t / np.tan(np.pi * t)
        share = pick(t < 0.2, series, pick(t < 0.5, direct, 1.0))
        return self._moment(2).times(Estimate.of(share, 64 * EPSILON))

    def _moment(self, power: Numeric) -> Estimate:
        """`scale^power Γ(1 + power / shape) Γ(1 - power / shape)`."""
        shape, scale = self.operands
        logs = log_gamma(((shape + power) / shape).floats), log_gamma(((shape - power) / shape).floats)
        return infinite_unless(shape > abs(power), exp_of(to_float(power) * scale.log().floats, *logs))

    def _mean_log(self) -> Estimate:
        return sum_of(arithmetic.log(self.values[1]))

    def _mode(self) -> Moment:
        shape, scale = self.operands
        if not anywhere(shape > 1):
            return 0
        factor: Floats = np.exp(log_ratio((shape - 1).value, (shape + 1).value) / shape.floats)
        return Estimate.of(pick(shape > 1, scale.floats * factor, 0.0), 256 * EPSILON)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        shape, scale = self.floats
        return np.log(scale), 1.8 / shape

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[1] * np.exp(rng.logistic(size=shape) / self.floats[0])

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return 2 * abs(self.floats[0] * log_ratio(x, self.values[1]))
