"""Student's t distribution."""

import math

import numpy as np

from bayeslang.distributions.closed_forms import Moment, infinite_unless
from bayeslang.distributions.parameters import POSITIVE, Parameter, Summaries
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.errors import UndefinedError
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, abs
from bayeslang.numerics.branching import anywhere, everywhere, patched, pick
from bayeslang.numerics.estimate import Estimate, linear
from bayeslang.numerics.special import beta
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_beta
from bayeslang.numerics.special.tails import FAR


class Student(Symmetric):
    name = "student"
    summary = "A bell with heavy tails, the heavier the smaller df is."
    example = "student(4, 0, 1)"
    parameters = (Parameter("df", POSITIVE), Parameter("location"), Parameter("scale", POSITIVE))
    formula = (
        "Γ((df + 1) / 2) / Γ(df / 2) / sqrt(pi * df)",
        "1 / scale",
        "(1 + (x - location)^2 / scale^2 / df)^(-(df + 1) / 2)",
    )
    summaries = Summaries(
        mean="location where df > 1",
        variance="scale^2 * df / (df - 2) where df > 2",
        mode="location",
        median="location",
    )
    location, scale = 1, 2
    has_heavy_tails = True
    scipy_name = "t"

    @staticmethod
    def degrees_of_freedom(*parameters: Numeric) -> Numeric:
        return parameters[0]

    def _logit(self, x: Numeric) -> Floats:
        """The logit of `z^2 / (df + z^2)`, which is a beta with shapes `1 / 2` and `df / 2`."""
        return 2 * self._log_distance(x) - np.log(self.floats[0])

    def _log_density(self, x: Numeric) -> Floats:
        df, _, scale = self.floats
        z = self._standardised(x)
        spread: Floats = np.log1p(z * z / df)
        if anywhere(spread == np.inf):
            spread = pick(spread == np.inf, self._logit(x), spread)
        return -(df + 1) / 2 * spread - (np.log(scale * np.sqrt(df)) + log_beta(df / 2, 0.5))

    def grad_log_density(self, x: Floats) -> Floats:
        (df, _, scale), z = self.floats, self._standardised(x)
        return -(df + 1) / (df / z + z) / scale

    def score(self, position: int, x: Floats) -> Floats:
        df, squares = self.floats[0], self._standardised(x) ** 2
        gammas = scipy.digamma((df + 1) / 2) - scipy.digamma(df / 2)
        return (gammas - np.log1p(squares / df) + (squares - 1) / (df + squares)) / 2

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        df, z = self.floats[0], self._standardised(x)
        log = np.log(scipy.stdtr(df, -z if upper else z))
        # SciPy squares z, and for one degree of freedom loses digits next to the centre.
        unsound = (log < FAR) | (abs(z) > 1e100) | (df == 1)
        return patched(
            log, unsound, lambda x, *v: Symmetric._log_tail(Student(*v), x, upper), x, *self.values
        )

    def _log_distance_tail(self, x: Numeric, beyond: bool) -> Floats:
        half, logit = self.floats[0] / 2, self._logit(x)
        return beta.log_logit_tail(half, 0.5, -logit) if beyond else beta.log_logit_tail(0.5, half, logit)

    def _log_distance_quantile(self, within: Numeric, beyond: Numeric) -> Estimate:
        df = self.floats[0]
        return linear(beta.logit_quantile(0.5, df / 2, within, beyond), np.log(df) / 2, 0.5)

    def _mean(self) -> Numeric:
        if anywhere(self.values[0] <= 1):
            raise UndefinedError(
                "a student distribution with df at most 1 has no mean or variance: they are undefined",
                "ask for the `median` or a `credible` interval",
            )
        return self.values[1]

    def _variance(self) -> Estimate:
        df, _, scale = self.operands
        self._mean()
        return infinite_unless(df > 2, scale**2 * (df / (df - 2)))

    def _moment(self, power: Numeric) -> Moment | None:
        return math.inf if power == 2 and everywhere(self.values[0] <= 2) else super()._moment(power)

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        df, location, scale = self.floats
        # A gamma draw as its log, since for a small shape the draw itself would underflow.
        half = df / 2
        log_precision = (
            np.log(rng.standard_gamma(half + 1, shape) / half) - rng.standard_exponential(shape) / half
        )
        return location + scale * rng.standard_normal(shape) * np.exp(-log_precision / 2)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        """The rounding of the logit is magnified."""
        return abs(np.log(self.floats[0])) * (1 + abs(log) / 4)
