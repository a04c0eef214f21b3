"""The improper distribution whose density is the same on the whole real line."""

import math

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.numerics.arithmetic import Floats, Numeric
from bayeslang.numerics.branching import anywhere


class Flat(Continuous):
    name = "flat"
    summary = "An improper prior that favours no real number."
    example = "flat"
    parameters = ()
    formula = ()
    has_constant_density = True

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return -math.inf, math.inf

    @property
    def proper(self) -> bool:
        return False

    def _log_density(self, x: Numeric) -> Floats:
        return self._broadcast(0.0, x)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._broadcast(0.0, x)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return 0.0, 1.0

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        return None if anywhere(factor == 0) else self
