"""The binomial distribution."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Kernel
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import NOT_NEGATIVE, PROBABILITY, Parameter, Summaries
from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, length, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special import beta


class Binomial(Discrete):
    name = "binomial"
    summary = "The number of successes in n trials, each with probability p."
    example = "binomial(10, 0.3)"
    sum_family = "binomial"
    parameters = (Parameter("n", NOT_NEGATIVE, whole=True), Parameter("p", PROBABILITY))
    formula = ("choose(n, x)", "p^x", "(1 - p)^(n - x)")
    summaries = Summaries(mean="n * p", variance="n * p * (1 - p)")
    mean_parameter = 1
    mean_is_product = True
    counts_events = True
    has_linear_ratios = True
    has_kernel = True
    scipy_name = "binom"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, parameters[0]

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        n, p = self.values
        return pick(p == 1, n, 0), pick(p == 0, 0, n)

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> Kernel:
        return Kernel(x, others[0] - x)

    def _log_density(self, x: Numeric) -> Floats:
        n, p = self.values
        return beta.log_density(x + 1, n - x + 1, p) - np.log1p(self.floats[0])

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        n, p = self.values
        return beta.log_tail(x + 1, n - x, p, not upper)

    def _mean(self) -> Operand:
        n, p = self.operands
        return n * p

    def _variance(self) -> Operand:
        n, p = self.operands
        return n * p * (1 - p)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        if np.any(self.floats[0] >= 2.0**63):
            raise AccuracyError("a count may be too large to tell from the next")
        return rng.binomial(np.asarray(self.floats[0]).astype(np.int64), self.floats[1], shape)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        n, k, p = int(self._exact[0]), int(x), self._exact[1]
        if p.denominator == 1:
            return int(k == n * p)
        return Fraction(
            math.comb(n, k) * p.numerator**k * (p.denominator - p.numerator) ** (n - k), p.denominator**n
        )

    def _density_bits(self, x: Numeric) -> Floats:
        return self.floats[0] * length(self.values[1])

    def _rational_cdf(self, x: Exact) -> Exact:
        n, p = self._exact
        return beta.exact_tail(n - x, x + 1, 1 - p)

    def _cdf_bits(self, x: Numeric) -> Floats:
        n, p = self.values
        return beta.exact_tail_bits(x + 1, n - x, p)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        k = np.clip(to_float(x), 0, self.floats[0])
        return beta.size(k + 1, self.floats[0] - k + 1)

    def _tail_error_scale(self, x: Numeric, log: Floats) -> Floats:
        return beta.tail_size(1.0, self.floats[0]) + self._error_scale(x, log)
