"""The half-normal distribution: the size of a normal with mean 0."""

import math

import numpy as np

from bayeslang.distributions.closed_forms import gamma_ratio, infinite_unless
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE, Parameter, Sufficient
from bayeslang.distributions.symmetric import Folded
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import HALF, LOG_2, Numeric, divide, square
from bayeslang.numerics.estimate import Estimate, sum_of


class HalfNormal(Folded):
    name = "halfnormal"
    summary = "The positive half of a normal with mean 0: a prior for a standard deviation."
    example = "halfnormal(5)"
    is_log_concave = True
    parameters = (Parameter("scale", POSITIVE),)
    formula = ("sqrt(2 / pi)", "1 / scale", "exp(-(x^2 / (2 * scale^2)))")
    unfolded = Normal
    scipy_name = "halfnorm"
    sufficient = Sufficient(2)

    def _mean(self) -> Operand:
        (scale,) = self.operands
        return scale * math.sqrt(2 / math.pi)

    def _variance(self) -> Operand:
        (scale,) = self.operands
        return scale**2 * (1 - 2 / math.pi)

    def _moment(self, power: Numeric) -> Estimate:
        rate = divide(HALF, square(self.values[0]))  # The square is a gamma with shape 1/2.
        return infinite_unless(power > -1, gamma_ratio(HALF, divide(power, 2), rate))

    def _mean_log(self) -> Estimate:
        return sum_of(arithmetic.log(self.values[0]), -(np.euler_gamma + LOG_2) / 2)
