"""What all families share. A family's own file holds only its formulas.

Each such file has its sections in one order: declaration, density, tails, quantiles, moments, shape, draws;
and last, what only the machine needs: exact forms, and rounding.
A family derives from `Continuous`, `Symmetric`, `Folded` or `Discrete`, which say what it must supply.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.closed_forms import Moment, as_estimate
from bayeslang.distributions.marginal import Marginal, difference_of_tails
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import (
    AsPrior,
    Order,
    Parameter,
    Parameterisation,
    Sufficient,
    Summaries,
)
from bayeslang.errors import ImproperError
from bayeslang.numerics import arithmetic, whole_if_possible
from bayeslang.numerics.arithmetic import (
    EPSILON,
    EXACT_BITS,
    Array,
    Batch,
    Exact,
    FloatArray,
    Floats,
    Mask,
    Numeric,
    abs,
    is_exact,
    is_infinity,
    scalar,
    to_float,
)
from bayeslang.numerics.branching import anywhere, everywhere, pick, replaced, shape_of
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.limits import current_run
from bayeslang.numerics.special.stirling import log_error
from bayeslang.numerics.weight import Weight

_DENSITY_ERROR = 2048 * EPSILON
"""The log of a scale, up to 700, may cancel in a log density."""
_EXACT_WORK = 2e9
"""The budget for an array of exact results, each of which costs the square of its length in bits."""
_GRID_TAILS = np.array([1e-15, 1e-9, 1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5])


class Kernel(NamedTuple):
    """A likelihood proportional to `t^successes (1 - t)^failures exp(-exposure t)` in a parameter t."""

    successes: Floats
    failures: Floats = 0.0
    exposure: Floats = 0.0

    def log(self, t: Floats) -> Floats:
        rest = np.where(self.failures > 0, self.failures * np.log1p(-t), 0.0)
        return self.successes * np.log(t) + rest - self.exposure * t


class Family(Marginal):
    """Built from exact scalars, floats or arrays, which the caller has checked against the declaration."""

    name: ClassVar[str]
    summary: ClassVar[str]
    example: ClassVar[str]
    formula: ClassVar[tuple[str, ...]]
    """The factors of the density or mass at `x`, as a textbook gives them. `explain` shows them."""
    formula_in_words: ClassVar[str] = ""
    """In place of `formula`, where the value picks the parameters that its mass rests on."""
    survival: ClassVar[str | None] = None
    """The mass above `x`, if it has a short formula."""
    summaries: ClassVar[Summaries] = Summaries()
    scipy_name: ClassVar[str]
    """Its name in `scipy.stats`, if that has the same parameters. Otherwise it gives `in_scipy`."""
    as_prior: ClassVar[AsPrior | None] = None
    mean_parameter: ClassVar[int | None] = None
    """The position of a parameter that the sample mean estimates."""
    parameters: ClassVar[tuple[Parameter, ...]]
    alternatives: ClassVar[tuple[Parameterisation, ...]] = ()
    orders: ClassVar[tuple[Order, ...]] = ()
    location: ClassVar[int | None] = None
    """The position of a parameter that shifts the distribution."""
    scale: ClassVar[int | None] = None
    """The position of a parameter that stretches it about its location, or about 0."""
    improper_at_zero: ClassVar[bool] = False
    """Whether a parameter of 0 leaves the distribution with infinite mass."""

    has_kernel: ClassVar[bool] = False
    """Whether it gives `kernel`."""
    is_closed_under_sums: ClassVar[bool] = False
    """Whether a linear combination of independent draws is in the family too."""
    sum_family: ClassVar[str | None] = None
    """The family of a sum of independent draws. If another, this is that with a first parameter of 1."""
    added_parameters: ClassVar[int] = 1
    """How many leading parameters add up in such a sum. The draws must share the others."""
    is_closed_under_products: ClassVar[bool] = False
    """Whether its logarithm is normal, so a product of powers of independent draws is in the family too."""
    has_mirror: ClassVar[bool] = False
    """Whether 1 - X is in the family too, with its two parameters swapped."""
    is_given_by_its_ends: ClassVar[bool] = False
    """Whether its two parameters are the ends of its support."""
    mean_is_product: ClassVar[bool] = False
    """Whether its mean is the product of its parameters."""
    has_log_location: ClassVar[bool] = False
    """Whether its first parameter shifts the logarithm of a draw."""
    has_fixed_ends: ClassVar[bool] = True
    """Whether all of `support_of` is possible while the parameters are inside their ranges."""
    has_kink: ClassVar[bool] = False
    """Whether its log density falls in two straight lines from its location."""
    corner: ClassVar[int | None] = None
    """The position of a parameter at which the density's slope jumps."""
    has_heavy_tails: ClassVar[bool] = False
    """Whether a tail falls only as a power, so that some moments are infinite."""
    has_constant_density: ClassVar[bool] = False
    has_equal_masses: ClassVar[bool] = False
    is_log_concave: ClassVar[bool] = False
    """Whether its log density is concave in `x`, whatever its parameters."""
    is_gaussian: ClassVar[bool] = False
    """Whether its log density is quadratic in `x` and in its location."""
    is_memoryless: ClassVar[bool] = False
    """Whether its hazard is constant, so that only the total of the times matters, censored or not."""
    counts_events: ClassVar[bool] = False
    """Whether it counts independent events: at a rate, or in as many trials as a first parameter says."""
    is_event: ClassVar[bool] = False
    """Whether a draw is true or false. Its one parameter is the chance of true."""
    excludes_zero: ClassVar[bool] = False
    """Whether its density is 0 at 0, whatever its parameters."""
    sufficient: ClassVar[Sufficient | None] = None
    """What an engine sums in place of fetching the rows of a large table."""

    def __init__(self, *values: Numeric) -> None:
        self.values = values
        self.floats: tuple[Floats, ...] = tuple(map(to_float, values))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self.values))})"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        """The ends, picked from constants and the parameters themselves, so those may be terms."""
        return 0, math.inf

    @staticmethod
    def degrees_of_freedom(*parameters: Any) -> Any:
        """Those of the Student's t that it is, or None. The parameters may be terms."""
        return None

    @staticmethod
    def kernel(x: Floats, *others: Floats) -> "Kernel":
        """How the likelihood of `x` depends on the last parameter, given the others."""
        raise NotImplementedError

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self.support_of(*self.values)

    @cached_property
    def proper(self) -> bool:
        """Whether every distribution of the batch has a finite mass."""
        return not self.improper_at_zero or all(everywhere(value > 0) for value in self.floats)

    @property
    def arguments(self) -> tuple[Numeric, ...]:
        return self.values

    @property
    def operands(self) -> tuple[Operand, ...]:
        """`values`, for formulas that are exact where those are."""
        return tuple(map(Operand, self.values))

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(*self.floats)

    def logpdf(self, x: Numeric) -> Floats:
        """The log density, or log mass if discrete, or log kernel if improper; -inf outside the support."""
        return replaced(self._log_density(x), self._excludes(x), -np.inf)

    def score(self, position: int, x: Floats) -> Floats:
        """The slope of `logpdf` in a parameter other than its location, its scale and that of its kernel.

        For a family that does not give it, differences are taken.
        """
        raise NotImplementedError

    def log_tail(self, x: Numeric, upper: bool) -> Floats:
        self._require_proper()
        before, after = self.outside(x)
        if not anywhere(beyond := before | after):
            return self._broadcast(self._log_tail(x, upper), x)
        log = 0.0 if everywhere(beyond) else self._log_tail(x, upper)
        log = replaced(replaced(log, before, 0.0 if upper else -np.inf), after, -np.inf if upper else 0.0)
        return self._broadcast(log, x)

    def density(self, x: Numeric) -> Weight:
        self._require_proper()
        exact = self._exactly(_exact_density, self._density_bits, x)
        if exact is not None:
            return Weight.of(exact)
        log = self.logpdf(x)
        return Weight(log, self._error(x, log) + _DENSITY_ERROR)

    def tail(self, x: Numeric, upper: bool) -> Weight:
        """The mass at or below `x`, or above it."""
        self._require_proper()
        exact = self.exact_cdf(x)
        if exact is not None:
            return Weight.of(1 - exact if upper else exact)
        log = self.log_tail(x, upper)
        if everywhere((log == 0) | (log == -np.inf)) and everywhere(np.logical_or(*self.outside(x))):
            return Weight.of(pick(log == 0, 1, 0))
        return Weight(log, self._error(x, log, of_tail=True))

    def exact_cdf(self, x: Numeric) -> Numeric | None:
        """None where it is irrational or too long."""
        return self._exactly(_exact_cdf, self._cdf_bits, x)

    def mass_between(self, low: Numeric, high: Numeric) -> Weight:
        """The mass above `low` and at or below `high`: a difference of tails, unless too much cancels."""
        if is_infinity(low, -1):
            return self.tail(high, False)
        if is_infinity(high, 1):
            return self.tail(low, True)
        mass = self._difference_of_tails(low, high)
        if mass.exact is not None:
            return mass

        def summed(log: Floats, error: Floats, low: Numeric, high: Numeric, *values: Numeric) -> Estimate:
            total = type(self)(*values).sum_between(low, high)
            better = total.error < np.fmin(error, np.inf)
            return Estimate(pick(better, total.log, log), pick(better, total.error, error))

        narrow = np.logical_not(mass.error <= 2e-11 + 2 * log_error(mass.log))
        best = Estimate(mass.log, mass.error).patched(
            narrow, summed, mass.log, mass.error, low, high, *self.values
        )
        return Weight(best.floats, best.error)

    def sum_between(self, low: Numeric, high: Numeric) -> Weight:
        """The mass above `low` and at or below `high`, added up from the density."""
        raise NotImplementedError

    def outside(self, x: Numeric) -> tuple[Mask, Mask]:
        """Whether there is no mass at or below `x`, and whether there is none above it."""
        low, high = self.support
        return _at_most(x, low) if self.has_density else arithmetic.less(x, low), _at_most(high, x)

    def mean(self) -> Estimate:
        self._require_proper()
        return self._estimate(self._mean())

    def variance(self) -> Estimate:
        self._require_proper()
        return self._estimate(self._variance())

    def moment(self, power: Numeric) -> Estimate | None:
        """The mean of `X^power`: infinite where it diverges, and None without a closed form."""
        self._require_proper()
        if power in (0, 1):
            return self.mean() if power else self._estimate(1)
        moment = self._moment(power)
        return None if moment is None else self._estimate(moment)

    def mean_log(self) -> Estimate | None:
        """The mean of `log(X)`, or None without a closed form."""
        self._require_proper()
        mean = self._mean_log()
        return None if mean is None else self._estimate(mean)

    def mode(self) -> Estimate | None:
        """None unless every distribution of the batch has a single peak."""
        self._require_proper()
        mode = self._mode()
        return None if mode is None else self._estimate(mode)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        """Cheap, rough and finite, in unconstrained coordinates.

        Those are `log(x - low)` on a half-line, the logit on a bounded support, and otherwise, or if the
        family is discrete, `x` itself.
        """
        raise NotImplementedError

    def affine(self, shift: Numeric, factor: Numeric) -> "Family | None":
        """The distribution of `shift + factor * X`, if it is a family."""
        if not everywhere(shift == 0):
            return None
        if everywhere(factor == 1):
            return self
        return self._scaled(factor) if everywhere(factor > 0) else None

    def size_biased(self) -> "Family | None":
        """The distribution whose density is proportional to `x` times this one's, if it is a family."""
        return None

    def chance_below(self, other: Self) -> Weight | None:
        """The probability that a draw is below an independent one from `other`, if it has a formula."""
        return None

    def in_scipy(self, stats: Any) -> Any:
        """The same distribution from the module `scipy.stats`."""
        values = list(map(float, self.values))
        named = {} if self.scale is None else {"scale": values.pop(self.scale)}
        return getattr(stats, self.scipy_name)(*values, **named)

    def grid_points(self) -> FloatArray:
        tails = _GRID_TAILS.reshape(-1, *[1] * len(self.shape))
        points = [self.quantile(tails), self.quantile(tails, upper=True), self.mode()]
        x = np.concatenate([np.ravel(to_float(each.value)) for each in points if each is not None])
        return np.unique(x[np.isfinite(x)])

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        self._require_proper()
        shape = self.shape
        if shape[-1:] == (count,):
            return self._draw(rng, shape)
        return np.moveaxis(self._draw(rng, (count, *shape)), 0, -1)

    # A family supplies these. `x` is exact or floating; what they give outside the support is not used.

    def _log_density(self, x: Numeric) -> Floats:
        raise NotImplementedError

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        raise NotImplementedError

    def _mean(self) -> Moment:
        """A family that gives `_moment` need not give this."""
        mean = self._moment(1)
        assert mean is not None
        return mean

    def _variance(self) -> Moment:
        raise NotImplementedError

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        raise NotImplementedError

    # It may supply these.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        """The size of the terms that cancel in a log density, and by default in a log tail."""
        return 0.0

    def _tail_error_scale(self, x: Numeric, log: Floats) -> Floats:
        return self._error_scale(x, log)

    @property
    def _exact(self) -> tuple[Exact, ...]:
        """`values`, for the two rational forms, which are asked only of a family with exact scalars."""
        return cast("tuple[Exact, ...]", self.values)

    def _density_bits(self, x: Numeric) -> Floats:
        """For exact arguments, the length of the exact density; infinite where it is irrational."""
        return math.inf

    def _rational_density(self, x: Exact) -> Exact:
        """For scalars, inside the support."""
        raise NotImplementedError

    def _cdf_bits(self, x: Numeric) -> Floats:
        return self._density_bits(x)

    def _rational_cdf(self, x: Exact) -> Exact:
        raise NotImplementedError

    def _moment(self, power: Numeric) -> Moment | None:
        return self.variance().plus(self.mean().times(self.mean())) if power == 2 else None

    def _mean_log(self) -> Moment | None:
        return None

    def _mode(self) -> Moment | None:
        return None

    def _scaled(self, factor: Numeric) -> "Family | None":
        if self.scale is None:
            return None
        values = list(self.values)
        values[self.scale] = arithmetic.multiply(values[self.scale], factor)
        return type(self)(*values)

    # The rest is shared.

    def _require_proper(self) -> None:
        if not self.proper:
            named = (f"{p.name} = {value}" for p, value in zip(self.parameters, self.values, strict=True))
            shown = f"{self.name}({', '.join(named)})" if self.values and not self.shape else self.name
            raise ImproperError(
                f"the distribution {shown} is improper: its total mass is infinite",
                "observe more data, or use a proper prior",
            )

    def _difference_of_tails(self, low: Numeric, high: Numeric) -> Weight:
        if (mass := difference_of_tails(self.tail, low, high)).exact is not None:
            return mass
        empty = arithmetic.at_most(high, low) | self.outside(high)[0] | self.outside(low)[1]
        return Weight(replaced(mass.log, empty, -np.inf), replaced(mass.error + 2 * EPSILON, empty, 0.0))

    def _excludes(self, x: Numeric) -> Mask:
        low, high = self.support
        below = x == low if is_infinity(low, -1) else arithmetic.less(x, low)
        return below | (x == high if is_infinity(high, 1) else arithmetic.less(high, x))

    def _error(self, x: Numeric, log: Floats, of_tail: bool = False) -> Floats:
        scale = self._tail_error_scale(x, log) if of_tail else self._error_scale(x, log)
        return replaced(log_error(log, scale), abs(log) == math.inf, 0.0)

    def _broadcast(self, value: Batch, *arguments: Numeric) -> Batch:
        """The value with the shape of the batch."""
        shape = shape_of(*self.floats, *arguments)
        return (
            np.broadcast_to(np.asarray(value), shape) if shape and shape_of(value) != shape else scalar(value)
        )

    def _estimate(self, value: Moment) -> Estimate:
        estimate = as_estimate(value)
        return Estimate(self._broadcast(estimate.value), estimate.error, estimate.method)

    def _exactly(
        self, function: Callable[..., Exact], bits: Callable[[Numeric], Floats], x: Numeric
    ) -> Numeric | None:
        """A function's exact results over the batch, or None if they are irrational or too long."""
        count = math.prod(shape := shape_of(x, *self.floats))
        if count > arithmetic.EXACT_ELEMENTS or not all(map(is_exact, (x, *self.values))):
            return None
        if not shape:
            return function(self, arithmetic.scalar(x)) if bits(x) <= EXACT_BITS else None
        if not count or (self.has_density and not current_run().wants_fractions):
            return None
        if not np.max(bits(x)) <= min(EXACT_BITS, math.sqrt(_EXACT_WORK / count)):
            return None
        if not self.shape:
            return arithmetic.elementwise(partial(function, self), x)
        return arithmetic.elementwise(lambda x, *values: function(type(self)(*values), x), x, *self.values)


@cache
def forms_of(family: type[Family]) -> tuple[list[Sequence[Parameter]], list[list[str]]]:
    """Each list of parameters that a family takes, and their names; last `quantiles`, if it takes that."""
    forms: list[Sequence[Parameter]] = [
        family.parameters,
        *(other.parameters for other in family.alternatives),
    ]
    names = [[parameter.name for parameter in form] for form in forms]
    return forms, [*names, ["quantiles"]] if family.has_density and len(family.parameters) == 2 else names


def _exact_density(family: Family, x: Exact) -> Exact:
    return 0 if family._excludes(x) else whole_if_possible(family._rational_density(x))


def _exact_cdf(family: Family, x: Exact) -> Exact:
    before, after = family.outside(x)
    return 0 if before else 1 if after else whole_if_possible(family._rational_cdf(x))


def _at_most(a: Numeric, b: Numeric) -> Mask:
    """An exact number too large for a float is still short of an infinite end."""
    return a <= b if is_infinity(a, 1) or is_infinity(b, -1) else arithmetic.at_most(a, b)
