"""The Laplace distribution."""

import numpy as np

from bayeslang.distributions.closed_forms import log_hazard, log_tail_of_hazard
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, abs
from bayeslang.numerics.estimate import Estimate


class Laplace(Symmetric):
    name = "laplace"
    summary = "A sharp peak with an exponential tail on each side."
    example = "laplace(0, 1)"
    is_log_concave = True
    parameters = (Parameter("location"), Parameter("scale", POSITIVE))
    formula = ("1 / 2", "1 / scale", "exp(-(abs(x - location) / scale))")
    has_kink = True
    corner = 0
    scipy_name = "laplace"

    def _log_density(self, x: Numeric) -> Floats:
        scale = self.floats[1]
        return -abs(self._standardised(x)) - np.log(2 * scale)

    def grad_log_density(self, x: Floats) -> Floats:
        scale = self.floats[1]
        return -np.sign(self._standardised(x)) / scale

    def _log_distance_tail(self, x: Numeric, beyond: bool) -> Floats:
        return -abs(self._standardised(x)) if beyond else log_tail_of_hazard(self._log_distance(x), False)

    def _log_distance_quantile(self, within: Numeric, beyond: Numeric) -> Estimate:
        return log_hazard(within, beyond)

    def _variance(self) -> Operand:
        _, scale = self.operands
        return 2 * scale**2

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.laplace(self.floats[0], self.floats[1], shape)
