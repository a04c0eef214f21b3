"""Families on a finite range of whole numbers whose tails have no formula but the sum of their masses."""

from fractions import Fraction

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.discrete import Discrete
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, to_float
from bayeslang.numerics.branching import replaced

_TABLE = 20_000
"""Up to this many values for each tail asked, and ten times as many in all, one pass adds up every tail."""


class Summed(Discrete):
    def _step(self, k: int) -> Exact:
        """The mass of `k + 1` over that of `k`."""
        raise NotImplementedError

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        low, high = self.float_support
        k = np.clip(to_float(x), low, high)
        if self.shape or high - low > _TABLE * min(np.size(k), 10):
            total = self.sum_between(k, high) if upper else self.sum_between(low - 1, k)
            log = replaced(total.log, total.error == np.inf, np.nan)
        else:
            log = self._log_tails[int(upper), np.nan_to_num(k - low).astype(int)]
        return np.minimum(log, 0.0)

    @cached_property
    def _log_tails(self) -> Array:
        low, high = map(float, self.float_support)
        logs = np.asarray(self.logpdf(np.arange(low, high + 2)))
        return np.array([np.logaddexp.accumulate(logs)[:-1], np.logaddexp.accumulate(logs[::-1])[-2::-1]])

    def _rational_cdf(self, x: Exact) -> Exact:
        """By Horner's rule, in integers."""
        low = int(self.support[0])
        top = bottom = 1
        for k in reversed(range(low, int(x))):
            step = self._step(k)
            top, bottom = bottom * step.denominator + top * step.numerator, bottom * step.denominator
        return self._rational_density(low) * Fraction(top, bottom)
