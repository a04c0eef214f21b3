"""The hypergeometric distribution."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import NOT_NEGATIVE, Order, Parameter
from bayeslang.distributions.summed import Summed
from bayeslang.errors import LimitError
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, subtract, to_float
from bayeslang.numerics.branching import anywhere, pick, replaced
from bayeslang.numerics.special import beta


class Hypergeometric(Summed):
    name = "hypergeometric"
    summary = "The number of successes among draws from a population, without replacement."
    example = "hypergeometric(population = 50, successes = 20, draws = 10)"
    parameters = tuple(
        Parameter(name, NOT_NEGATIVE, whole=True) for name in ("population", "successes", "draws")
    )
    orders = (Order(1, 0), Order(2, 0))
    formula = (
        "choose(successes, x)",
        "choose(population - successes, draws - x)",
        "1 / choose(population, draws)",
    )
    has_fixed_ends = False
    scipy_name = "hypergeom"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, parameters[2]

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        population, successes, draws = self.values
        forced = subtract(draws, subtract(population, successes))
        return pick(forced > 0, forced, 0), pick(successes < draws, successes, draws)

    def _log_density(self, x: Numeric) -> Floats:
        """A ratio of binomial masses with any one `p`; at the share drawn, nothing cancels."""
        (population, successes, draws), k = self.floats, to_float(x)
        p = draws / np.maximum(population, 1)
        both = Binomial(successes, p).logpdf(k) + Binomial(population - successes, p).logpdf(draws - k)
        log = both - Binomial(population, p).logpdf(draws)
        return replaced(log, (draws > population) | (successes > population), -np.inf)

    def _mean(self) -> Operand:
        population, successes, draws = self.operands
        return successes * draws / pick(population > 0, population.value, 1)

    def _variance(self) -> Operand:
        population, successes, draws = self.operands
        pairs = pick(population > 1, (population * (population - 1)).value, 1)
        return self._mean() * ((population - successes) * (population - draws) / pairs)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        population, successes, draws = (np.asarray(value).astype(np.int64) for value in self.floats)
        if anywhere(population >= 10**9):
            raise LimitError(
                "a hypergeometric can be sampled only for a population below 1e9", "use a `binomial`"
            )
        return rng.hypergeometric(successes, population - successes, draws, shape)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        population, successes, draws, k = map(int, (*self._exact, x))
        if max(successes, draws) > population:
            return 0
        ways = math.comb(successes, k) * math.comb(population - successes, draws - k)
        return Fraction(ways, math.comb(population, draws))

    def _density_bits(self, x: Numeric) -> Floats:
        population, _, draws = self.floats
        fewer = np.maximum(np.minimum(draws, population - draws), 1)
        return fewer * np.log2(3 * (population + 1) / fewer)

    def _step(self, k: int) -> Exact:
        population, successes, draws = self._exact
        return Fraction((successes - k) * (draws - k), (k + 1) * (population - successes - draws + k + 1))

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return 2 * beta.size(self.floats[2] + 1, self.floats[0] - self.floats[2] + 1)
