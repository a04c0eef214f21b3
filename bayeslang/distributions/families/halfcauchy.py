"""The half-Cauchy distribution: the size of a Cauchy with location 0."""

import math

from bayeslang.distributions.closed_forms import Moment
from bayeslang.distributions.families.cauchy import Cauchy
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.distributions.symmetric import Folded
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Numeric, abs, to_float
from bayeslang.numerics.estimate import exp_of


class HalfCauchy(Folded):
    name = "halfcauchy"
    summary = "The positive half of a Cauchy: a prior for a scale that may be large."
    example = "halfcauchy(5)"
    parameters = (Parameter("scale", POSITIVE),)
    formula = ("2 / pi", "1 / scale", "(1 + x^2 / scale^2)^-1")
    unfolded = Cauchy
    has_heavy_tails = True
    scipy_name = "halfcauchy"

    def _variance(self) -> Numeric:
        return math.inf

    def _moment(self, power: Numeric) -> Moment:
        if abs(power) >= 1:
            return math.inf
        cosine = math.sin(math.pi / 2 * to_float(1 - abs(power)))
        return exp_of(to_float(power) * arithmetic.log(self.values[0]), -math.log(cosine))

    def _mean_log(self) -> Numeric:
        return arithmetic.log(self.values[0])
