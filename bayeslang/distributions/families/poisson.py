"""The Poisson distribution."""

import math

import numpy as np

from bayeslang.distributions.closed_forms import draw_poisson
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Kernel
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import NOT_NEGATIVE, Parameter, Summaries
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special import gamma


class Poisson(Discrete):
    name = "poisson"
    summary = "The number of events when `rate` of them are expected."
    example = "poisson(3)"
    sum_family = "poisson"
    parameters = (Parameter("rate", NOT_NEGATIVE),)
    formula = ("rate^x", "exp(-rate)", "1 / Γ(x + 1)")
    summaries = Summaries(mean="rate", variance="rate")
    mean_parameter = 0
    mean_is_product = True
    counts_events = True
    rational = False
    has_linear_ratios = True
    has_kernel = True
    scipy_name = "poisson"

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return 0, pick(self.values[0] == 0, 0, math.inf)

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> Kernel:
        return Kernel(x, exposure=1.0)

    def _log_density(self, x: Numeric) -> Floats:
        return gamma.log_density(x + 1, self.values[0])

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return gamma.log_tail(x + 1, self.values[0], not upper)

    def _mean(self) -> Operand:
        (rate,) = self.operands
        return rate

    def _variance(self) -> Operand:
        return self._mean()

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return draw_poisson(rng, self.floats[0], shape)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return gamma.size(np.maximum(to_float(x), 0) + 1)
