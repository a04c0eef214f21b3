"""Families between two ends, which are their first and last parameters. Any other is a point between them."""

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, Numeric, to_float
from bayeslang.numerics.branching import everywhere
from bayeslang.numerics.estimate import Estimate, from_log, sum_of
from bayeslang.numerics.special.differences import exact_difference


class Ranged(Continuous):
    """It works with the distance from each end, so that both tails keep their digits."""

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return parameters[0], parameters[-1]

    @property
    def _width(self) -> Numeric:
        return exact_difference(self.values[-1], self.values[0])

    def _gaps(self, x: Numeric, upper: bool = False) -> tuple[Numeric, Numeric]:
        """The distances from `x` to the low end and to the high end, or if `upper` the other way round."""
        to_low, to_high = exact_difference(x, self.values[0]), exact_difference(self.values[-1], x)
        return (to_high, to_low) if upper else (to_low, to_high)

    def _log_share(self, tail: Numeric, rest: Numeric, upper: bool) -> Estimate:
        """The share of the width, from one end, that holds the mass `tail`. `rest` is `1 - tail`."""
        raise NotImplementedError

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        width = sum_of(arithmetic.log(self._width))
        up = from_log(self._log_share(below, above, False).plus(width))
        down = from_log(self._log_share(above, below, True).plus(width))
        low, high = Estimate.of(self.values[0]).plus(up), Estimate.of(self.values[-1]).minus(down)
        return Estimate.where(np.fmin(low.error, np.inf) <= np.fmin(high.error, np.inf), low, high)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        if not everywhere(self.values[0] == 0):
            return super()._log_quantile(below, above)
        return self._log_share(below, above, False).plus(sum_of(arithmetic.log(self._width)))

    def score(self, position: int, x: Floats) -> Floats:
        """Those of the ends follow from the others, since the family is closed under shifts and stretches."""
        if 0 < position < len(self.values) - 1:
            return self._peak_score(x)
        upper = position > 0
        moment = self.grad_log_density(x) * to_float(self._gaps(x, upper)[1])
        if len(self.values) > 2:
            moment = moment + self._peak_score(x) * to_float(self._gaps(self.values[1], upper)[1])
        return ((-1 if upper else 1) - moment) / to_float(self._width)

    def _peak_score(self, x: Floats) -> Floats:
        raise NotImplementedError

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        if not (everywhere(factor > 0) or everywhere(factor < 0)):
            return None
        points = [(Operand(point) * factor + shift).value for point in self.values]
        return type(self)(*points[:: 1 if everywhere(factor > 0) else -1])
