"""The Bernoulli distribution: 1 with probability `p`, and otherwise 0."""

import numpy as np

from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Kernel
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import PROBABILITY, Parameter, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special.differences import log_complement


class Bernoulli(Discrete):
    name = "bernoulli"
    summary = "An event that is true with probability p."
    example = "bernoulli(0.3)"
    sum_family = "binomial"
    parameters = (Parameter("p", PROBABILITY),)
    formula = ("p^x", "(1 - p)^(1 - x)")
    summaries = Summaries(mean="p", variance="p * (1 - p)")
    mean_parameter = 0
    has_kernel = True
    is_event = True
    scipy_name = "bernoulli"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, 1

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        (p,) = self.values
        return pick(p == 1, 1, 0), pick(p == 0, 0, 1)

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> Kernel:
        return Kernel(x, 1 - x)

    def _log_density(self, x: Numeric) -> Floats:
        (p,) = self.values
        return pick(x == 1, arithmetic.log(p), log_complement(p))

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return self._log_density(int(upper))

    def _mean(self) -> Operand:
        (p,) = self.operands
        return p

    def _variance(self) -> Operand:
        (p,) = self.operands
        return p * (1 - p)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return np.where(rng.random(shape) < self.floats[0], 1, 0)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        return self._exact[0] if x else 1 - self._exact[0]

    def _density_bits(self, x: Numeric) -> Floats:
        return 1.0

    def _rational_cdf(self, x: Exact) -> Exact:
        return self._rational_density(0)
