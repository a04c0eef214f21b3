"""The Pareto distribution: the mass above `x` is `(minimum / x)^shape`."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.distributions.closed_forms import infinite_unless, is_whole, log_hazard, log_tail_of_hazard
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import POSITIVE, AsPrior, Parameter, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Exact, Floats, Numeric, abs, length, subtract
from bayeslang.numerics.branching import everywhere, patched, pick
from bayeslang.numerics.estimate import Estimate, linear, sum_of
from bayeslang.numerics.special.differences import SMALLEST, exact_difference, log_ratio


class Pareto(Continuous):
    name = "pareto"
    summary = "A power law above a minimum."
    example = "pareto(shape = 2, minimum = 1)"
    parameters = (Parameter("shape", POSITIVE), Parameter("minimum", POSITIVE))
    formula = ("shape", "minimum^shape", "x^(-1 - shape)")
    summaries = Summaries(
        mean="shape * minimum / (shape - 1) where shape > 1",
        variance="shape * minimum^2 / ((shape - 1)^2 * (shape - 2)) where shape > 2",
        mode="minimum",
        median="minimum * 2^(1 / shape)",
    )
    survival = "(minimum / x)^shape"
    scale = 1
    has_heavy_tails = True
    as_prior = AsPrior("The count adds to the shape, and the minimum rises to the largest value seen.")
    scipy_name = "pareto"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return parameters[1], math.inf

    def _log_density(self, x: Numeric) -> Floats:
        shape, minimum = self.floats
        return np.log(shape / minimum) - (shape + 1) * log_ratio(x, self.values[1])

    def grad_log_density(self, x: Floats) -> Floats:
        shape = self.floats[0]
        return self._broadcast(-np.divide(shape + 1, x), x)

    def score(self, position: int, x: Floats) -> Floats:
        shape, minimum = self.floats
        return 1 / shape - np.log(x / minimum)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        shape, minimum = self.floats[0], self.values[1]
        growth = log_ratio(x, minimum)
        if upper:
            return -shape * growth
        log = patched(
            np.log(growth), growth < SMALLEST, lambda x, m: log_ratio(exact_difference(x, m), m), x, minimum
        )
        return log_tail_of_hazard(np.log(shape) + log, upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        """`log(x / minimum)` is an exponential with rate `shape`."""
        shape, minimum = self.floats[0], self.values[1]
        log = linear(log_hazard(below, above), -np.log(shape))
        growth, log_minimum = np.exp(log.floats), arithmetic.log(minimum)
        return Estimate(log_minimum + growth, log.error * growth + 2 * EPSILON * (abs(log_minimum) + growth))

    def _variance(self) -> Estimate:
        shape, minimum = self.operands
        return infinite_unless(shape > 2, (minimum / (shape - 1)) ** 2 * (shape / (shape - 2)))

    def _moment(self, power: Numeric) -> Estimate:
        shape, minimum = self.operands
        moment = minimum**power * (shape / exact_difference(shape.value, power))
        return infinite_unless(shape > power, Estimate.of(moment.value, 2048 * EPSILON))

    def _mean_log(self) -> Estimate:
        return sum_of(arithmetic.log(self.values[1]), 1 / self.floats[0])

    def _mode(self) -> Numeric:
        return self.values[1]

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        shape, minimum = self.floats
        return np.log(minimum) - np.log(shape), 1.3 + np.divide(1, shape)

    def size_biased(self) -> Family | None:
        shape, minimum = self.values
        return Pareto(subtract(shape, 1), minimum) if everywhere(shape > 1) else None

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[1] * np.exp(rng.standard_exponential(shape) / self.floats[0])

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        return Fraction(self._exact[0] * (1 - self._rational_cdf(x)), x)

    def _density_bits(self, x: Numeric) -> Floats:
        shape, minimum = self.values
        return pick(is_whole(shape), (self.floats[0] + 1) * (length(x) + length(minimum)), math.inf)

    def _rational_cdf(self, x: Exact) -> Exact:
        shape, minimum = self._exact
        return 1 - Fraction(minimum, x) ** int(shape)
