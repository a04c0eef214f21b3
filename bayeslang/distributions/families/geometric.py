"""The geometric distribution."""

import math
from typing import Any

import numpy as np

from bayeslang.distributions.closed_forms import draw_poisson
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Kernel
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE_PROBABILITY, Parameter, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, abs, length, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special.differences import log_complement, log_one_minus_exp, times_log


class Geometric(Discrete):
    name = "geometric"
    summary = "The number of failures before the first success."
    example = "geometric(0.2)"
    sum_family = "negbinomial"
    parameters = (Parameter("p", POSITIVE_PROBABILITY),)
    formula = ("p", "(1 - p)^x")
    summaries = Summaries(mean="(1 - p) / p", variance="(1 - p) / p^2")
    has_linear_ratios = True
    has_kernel = True

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return 0, pick(self.values[0] == 1, 0, math.inf)

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> Kernel:
        return Kernel(1.0, x)

    def _log_density(self, x: Numeric) -> Floats:
        (p,) = self.values
        return arithmetic.log(p) + times_log(to_float(x), log_complement(p))

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        log = (to_float(x) + 1) * log_complement(self.values[0])
        return log if upper else log_one_minus_exp(log)

    def _mean(self) -> Operand:
        (p,) = self.operands
        return (1 - p) / p

    def _variance(self) -> Operand:
        (p,) = self.operands
        return (1 - p) / p / p

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return draw_poisson(rng, rng.exponential(self._mean().floats, shape), shape)

    def in_scipy(self, stats: Any) -> Any:
        return stats.geom(float(self.values[0]), loc=-1)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        return self._exact[0] * (1 - self._exact[0]) ** int(x)

    def _density_bits(self, x: Numeric) -> Floats:
        return (abs(to_float(x)) + 1) * length(self.values[0])

    def _rational_cdf(self, x: Exact) -> Exact:
        return 1 - (1 - self._exact[0]) ** (int(x) + 1)
