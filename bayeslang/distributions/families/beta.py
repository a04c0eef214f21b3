"""The beta distribution."""

import math

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.closed_forms import gamma_ratio, infinite_unless, is_whole, log_power_remainder
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import (
    NOT_NEGATIVE,
    POSITIVE,
    AsPrior,
    Parameter,
    Parameterisation,
    Summaries,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    HALF,
    Array,
    Exact,
    Floats,
    Numeric,
    abs,
    add,
    divide,
    is_exact,
    length,
    subtract,
    to_float,
)
from bayeslang.numerics.branching import anywhere, everywhere, pick, replaced
from bayeslang.numerics.estimate import Estimate, rounded, sum_of
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.special import beta, gamma
from bayeslang.numerics.special.differences import times_log
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_beta
from bayeslang.numerics.weight import Weight


def _from_moments(mean: Operand, sd: Operand) -> tuple[Operand, Operand]:
    total = mean * (1 - mean) / sd**2 - 1
    return mean * total, (1 - mean) * total


class Beta(Continuous):
    name = "beta"
    summary = "A proportion, as if alpha successes and beta failures had been seen."
    example = "beta(2, 8)"
    parameters = (Parameter("alpha", NOT_NEGATIVE), Parameter("beta", NOT_NEGATIVE))
    alternatives = (
        Parameterisation(
            (Parameter("mean", Interval(0, 1, False, False)), Parameter("sd", POSITIVE)),
            _from_moments,
            "a beta's sd is below sqrt(mean * (1 - mean))",
        ),
    )
    formula = ("x^(alpha - 1)", "(1 - x)^(beta - 1)", "1 / B(alpha, beta)")
    summaries = Summaries(
        mean="alpha / (alpha + beta)",
        variance="alpha * beta / ((alpha + beta)^2 * (alpha + beta + 1))",
        mode="(alpha - 1) / (alpha + beta - 2) where alpha > 1 and beta > 1",
    )
    improper_at_zero = True
    has_mirror = True
    as_prior = AsPrior(
        "The successes add to alpha, and the failures to beta.",
        "alpha + beta",
        flat=(1, 1),
        gains=("successes", "failures"),
    )
    scipy_name = "beta"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 0, 1

    @cached_property
    def _log_normaliser(self) -> Floats:
        a, b = self.floats
        return replaced(log_beta(a, b), (a == 0) | (b == 0), 0.0)

    def _log_density(self, x: Numeric) -> Floats:
        a, b = self.values
        return beta.log_density(a, b, x, self._log_normaliser)

    def grad_log_density(self, x: Floats) -> Floats:
        a, b = self.floats
        return times_log(a - 1, np.reciprocal(x + 0.0)) - times_log(b - 1, np.reciprocal(1.0 - x))

    def score(self, position: int, x: Floats) -> Floats:
        a, b = self.floats
        log = np.log1p(-x) if position else np.log(x)
        return log - scipy.digamma(self.floats[position]) + scipy.digamma(a + b)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        a, b = self.values
        return beta.log_tail(a, b, x, upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        logit = beta.logit_quantile(self.values[0], self.values[1], below, above)
        log = -np.logaddexp(0, -logit.floats)
        return rounded(log, -np.expm1(log) * logit.error + 4 * EPSILON * abs(log))

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        a, b = self.values
        if everywhere(a == b) and is_exact(below) and everywhere((a == 1) | (below == above)):
            return Estimate.of(below)
        found = beta.logit_quantile(a, b, below, above)
        logit, error = found.floats, found.error
        x = np.exp(-np.logaddexp(0, -logit))
        return rounded(
            x, x * (np.expm1(np.fmin(error, 1)) * (1 - x) + 4 * EPSILON * (1 + abs(logit) * (1 - x)))
        )

    def _mean(self) -> Operand:
        a, b = self.operands
        return a / (a + b)

    def _variance(self) -> Operand:
        a, b = self.operands
        return a / (a + b) * (b / (a + b)) / (a + b + 1)

    def _moment(self, power: Numeric) -> Estimate:
        a, total = self.values[0], add(*self.values)
        moment = gamma_ratio(a, power, total).over(gamma_ratio(total, power, total))
        return infinite_unless(arithmetic.less(-power, a), moment)

    def _mean_log(self) -> Estimate:
        a, b = self.floats
        # Both digammas lose their logs first, or they would cancel where the mean is next to 1.
        rest = gamma.digamma_remainder
        return sum_of(-np.log1p(b / a), rest(a), -rest(a + b))

    def _mode(self) -> Numeric | None:
        a, b = self.values
        if anywhere((a < 1) & (b < 1) | (a == 1) & (b == 1)):
            return None
        peak = divide(subtract(a, 1), subtract(add(a, b), 2))
        return arithmetic.where((a > 1) & (b > 1), peak, pick(a < b, 0, 1))

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return beta.logit_centre_and_spread(*self.floats)

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        if everywhere(shift == 1) and everywhere(factor == -1):
            return Beta(*self.values[::-1])
        return super().affine(shift, factor)

    def size_biased(self) -> Family:
        return Beta(add(self.values[0], 1), self.values[1])

    def chance_below(self, other: "Beta") -> Weight | None:
        if (exact := self._rational_chance_below(other)) is not None:
            return Weight.of(exact)
        found = beta.log_chance_below(*map(float, (*self.floats, *other.floats)))
        return None if found is None else Weight(*found)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.beta(self.floats[0], self.floats[1], shape)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        a, b = map(int, self._exact)
        return a * math.comb(a + b - 1, a) * x ** (a - 1) * (1 - x) ** (b - 1)

    def _density_bits(self, x: Numeric) -> Floats:
        a, b = self.values
        return pick(is_whole(a) & is_whole(b), (self.floats[0] + self.floats[1]) * (1 + length(x)), math.inf)

    def _rational_cdf(self, x: Exact) -> Exact:
        return beta.exact_tail(self._exact[0], self._exact[1], x)

    def _cdf_bits(self, x: Numeric) -> Floats:
        a, b = self.values
        rational = is_whole(a) & is_whole(b) | (a == b) & (x == HALF)
        return pick(rational, beta.exact_tail_bits(a, b, x), math.inf)

    def _rational_chance_below(self, other: "Beta") -> Numeric | None:
        """With whole shapes, a tail is a binomial's, and its mean over the other beta a beta-binomial's."""
        from bayeslang.distributions.families.betabinomial import BetaBinomial

        (a, b), (c, d) = self._exact, other._exact
        if a == b and c == d:
            return HALF
        if is_whole(c) and is_whole(d):
            return BetaBinomial(int(c + d) - 1, a, b).exact_cdf(int(c) - 1)
        return Beta(d, c)._rational_chance_below(Beta(b, a)) if is_whole(a) and is_whole(b) else None

    # Rounding.

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        if anywhere((x == 0) | (x == 1)):
            return super().log_ratio(x, step)
        a, b = (shape - 1 for shape in self.operands)
        tangent = (a / x - b / (1 - x)).floats * step
        left, right = step / to_float(x), -step / to_float(1 - x)
        return tangent + log_power_remainder(a.floats, left) + log_power_remainder(b.floats, right)

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return beta.size(*self.floats)

    def _tail_error_scale(self, x: Numeric, log: Floats) -> Floats:
        return beta.tail_size(*self.floats)
