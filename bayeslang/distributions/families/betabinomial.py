"""The beta-binomial distribution."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import NOT_NEGATIVE, POSITIVE, Parameter, Summaries
from bayeslang.distributions.summed import Summed
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, length, to_float
from bayeslang.numerics.branching import patched
from bayeslang.numerics.special import beta
from bayeslang.numerics.special.stirling import LARGE, log_beta, log_gamma


class BetaBinomial(Summed):
    name = "betabinomial"
    summary = "The number of successes in n trials whose one probability is a beta."
    example = "betabinomial(10, 2, 3)"
    parameters = (
        Parameter("n", NOT_NEGATIVE, whole=True),
        Parameter("alpha", POSITIVE),
        Parameter("beta", POSITIVE),
    )
    formula = ("choose(n, x)", "B(alpha + x, beta + n - x)", "1 / B(alpha, beta)")
    summaries = Summaries(
        mean="n * alpha / (alpha + beta)",
        variance="n * alpha * beta * (alpha + beta + n) / ((alpha + beta)^2 * (alpha + beta + 1))",
    )
    scipy_name = "betabinom"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, parameters[0]

    def _log_density(self, x: Numeric) -> Floats:
        (n, a, b), k = self.floats, to_float(x)
        choices = log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)
        plain = log_gamma(a + k) + log_gamma(b + (n - k)) - log_gamma(a + b + n) + choices - log_beta(a, b)
        return patched(plain, n + a + b > 500, _log_large_mass, k, n, *self.values[1:])

    def _mean(self) -> Operand:
        n, a, b = self.operands
        return n * (a / (a + b))

    def _variance(self) -> Operand:
        n, a, b = self.operands
        return self._mean() * (b / (a + b)) * ((a + b + n) / (a + b + 1))

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        n, a, b = self.floats
        return Binomial(n, rng.beta(a, b, shape))._draw(rng, shape)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        n, k, (_, a, b) = int(self._exact[0]), int(x), self._exact
        unit = math.lcm(a.denominator, b.denominator)

        def rising(start: Exact, count: int) -> int:
            return math.prod(range(int(start * unit), int((start + count) * unit), unit))

        # A table may hold shapes of 0, at values of their parents that a `where` has ruled out.
        return Fraction(math.comb(n, k) * rising(a, k) * rising(b, n - k), rising(a + b, n) or 1)

    def _density_bits(self, x: Numeric) -> Floats:
        return self.floats[0] * np.maximum(
            length(self.values[1]) + length(self.values[2]), np.log2(self.floats[0] + 1)
        )

    def _step(self, k: int) -> Exact:
        n, a, b = self._exact
        return Fraction((n - k) * (a + k), (k + 1) * (b + n - k - 1))

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        total = self.floats[0] + self.floats[1] + self.floats[2]
        return np.minimum(total * (2 + np.log1p(total)), 2 * LARGE)


def _log_large_mass(k: Floats, n: Floats, a: Numeric, b: Numeric) -> Floats:
    mirrored = to_float(a) + k > to_float(b) + (n - k)
    logs = patched(0.0, mirrored, _log_mass_from_below, n - k, n, b, a)
    return patched(logs, np.logical_not(mirrored), _log_mass_from_below, k, n, a, b)


def _log_mass_from_below(k: Floats, n: Floats, a: Numeric, b: Numeric) -> Floats:
    """Likelihood times prior over posterior, at the posterior's mean, where nothing cancels."""
    successes, failures = to_float(a) + k, to_float(b) + (n - k)
    p = successes / (successes + failures)
    return Binomial(n, p).logpdf(k) + beta.log_density(a, b, p) - beta.log_density(successes, failures, p)
