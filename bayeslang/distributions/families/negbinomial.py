"""The negative binomial distribution."""

import math

import numpy as np

from bayeslang.distributions.closed_forms import draw_poisson, is_whole
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.family import Kernel
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import (
    NOT_NEGATIVE,
    POSITIVE,
    POSITIVE_PROBABILITY,
    Parameter,
    Parameterisation,
    Summaries,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, abs, length, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special import beta
from bayeslang.numerics.special.library import scipy


class NegBinomial(Discrete):
    name = "negbinomial"
    summary = (
        "The number of failures before the r-th success, for any r above 0. Its variance is mean + mean² / r."
    )
    example = "negbinomial(3, 0.25)"
    sum_family = "negbinomial"
    parameters = (Parameter("r", POSITIVE), Parameter("p", POSITIVE_PROBABILITY))
    alternatives = (
        Parameterisation(
            (Parameter("mean", NOT_NEGATIVE), Parameter("r", POSITIVE)),
            lambda mean, r: (r, 1 / (1 + mean / r)),
        ),
    )
    formula = ("Γ(x + r)", "1 / Γ(r)", "1 / Γ(x + 1)", "p^r", "(1 - p)^x")
    summaries = Summaries(mean="r * (1 - p) / p", variance="r * (1 - p) / p^2")
    has_linear_ratios = True
    has_kernel = True
    scipy_name = "nbinom"

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return 0, pick(self.values[1] == 1, 0, math.inf)

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> Kernel:
        return Kernel(others[0], x)

    def _log_density(self, x: Numeric) -> Floats:
        r, p = self.values
        return beta.log_density(r, x + 1, p) + arithmetic.log(p) - np.log(self.floats[0] + to_float(x))

    def score(self, position: int, x: Floats) -> Floats:
        r, p = self.floats
        return scipy.digamma(x + r) - scipy.digamma(r) + np.log(p)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        r, p = self.values[0], self.values[1]
        return beta.log_tail(r, x + 1, p, upper)

    def _mean(self) -> Operand:
        r, p = self.operands
        return r * (1 - p) / p

    def _variance(self) -> Operand:
        r, p = self.operands
        return r * (1 - p) / p / p

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        r, p = self.operands
        return draw_poisson(rng, rng.gamma(r.floats, ((1 - p) / p).floats, shape), shape)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        r, k, p = int(self._exact[0]), int(x), self._exact[1]
        return math.comb(max(k + r - 1, 0), k) * p**r * (1 - p) ** k

    def _density_bits(self, x: Numeric) -> Floats:
        r, p = self.values
        return pick(is_whole(r), (self.floats[0] + abs(to_float(x))) * length(p), math.inf)

    def _rational_cdf(self, x: Exact) -> Exact:
        return beta.exact_tail(self._exact[0], x + 1, self._exact[1])

    def _cdf_bits(self, x: Numeric) -> Floats:
        r, p = self.values
        return pick(is_whole(r), beta.exact_tail_bits(r, x + 1, p), math.inf)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return beta.size(self.floats[0], np.maximum(to_float(x), 0) + 1)

    def _tail_error_scale(self, x: Numeric, log: Floats) -> Floats:
        return beta.tail_size(self.floats[0], np.floor(np.maximum(to_float(x), 0)) + 1)
