"""The distribution of any expression, from the probabilities of its intervals."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.inversion import one_by_one
from bayeslang.distributions.marginal import Atoms
from bayeslang.errors import AccuracyError
from bayeslang.inference.quadrature.extremes import branches
from bayeslang.inference.quadrature.integrator import Chance, Integrator
from bayeslang.inference.quadrature.quantiles import Inversion
from bayeslang.inference.quadrature.space import IntegrationSpace
from bayeslang.inference.solver import MarginalOfTerm, Moments
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected, derivative
from bayeslang.model.breakpoints import breakpoints, repeats_jumps
from bayeslang.model.events import lies_in, unsaturated
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Term,
    Variable,
    Walk,
    applies,
    as_numeric,
    as_value,
    substitute,
    variables_of,
)
from bayeslang.model.ranges import is_discrete, possible_values
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, Weight

_MOST_ATOMS = 20_000
_GRID_TAILS = (1e-7, 1e-3, 0.05, 0.3)


class IntegratedMarginal(MarginalOfTerm):
    def __init__(self, integrator: Integrator, solver: Moments, term: Term) -> None:
        super().__init__(solver, term)
        self.integrator, self.has_density = integrator, not is_discrete(term)
        self._low, self._high = Variable("low"), Variable("high")
        self._chances: dict[object, Chance] = {}
        self._powers: dict[float, tuple[float, float]] = {}

    @cached_property
    def method(self) -> Method:
        return self.chance(None, True).method

    @cached_property
    def _space(self) -> IntegrationSpace:
        return self.integrator.space(self.term)

    @cached_property
    def support(self) -> tuple[Numeric, Numeric]:
        return self._space.bounds(self.term)[:2]

    def chance(self, low_closed: bool | None, high_closed: bool | None) -> Chance:
        """The probability of an interval as a function of its ends. An end that is None is infinite."""
        key = low_closed, high_closed
        if key not in self._chances:
            ends: tuple[Term, Term] = (
                -math.inf if low_closed is None else self._low,
                math.inf if high_closed is None else self._high,
            )
            event = lies_in(self.term, (*ends, bool(low_closed), bool(high_closed)))
            self._chances[key] = self.integrator.chance(event, (self._low, self._high))
        return self._chances[key]

    def probability(self, interval: Interval) -> Weight:
        low, high, low_closed, high_closed = interval
        if np.all(low == -math.inf) and np.all(high == math.inf):
            return ONE
        if not shape_of(low, high) and unsaturated(event := lies_in(self.term, interval)) is not event:
            return self.integrator.chance(event).weight()
        chance = self.chance(
            None if np.all(low == -math.inf) else low_closed,
            None if np.all(high == math.inf) else high_closed,
        )
        return chance.weight(low, high)

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        values = self._candidates(tail)
        if not len(values):
            return None
        weights = self.probability(Interval(values, values))
        present = ~np.asarray(weights.is_zero, dtype=bool)
        return Atoms(values[present], weights[present]) if present.any() else None

    def _candidates(self, tail: float) -> Array:
        if self.has_density:
            found = {x for _, term in branches(True, self.term) for x in Walk(_plateaus)(collected(term))}
            return arithmetic.array(sorted(x for x in found if x == x))
        if (values := possible_values(self.term)) is not None and len(values) <= _MOST_ATOMS // 10:
            return np.sort(values)
        low, high = (self.quantile(max(tail, 1e-13), upper).value for upper in (False, True))
        if high - low > _MOST_ATOMS:
            raise AccuracyError(
                "this count has too many likely values to list", "ask for `credible` or `prob`"
            )
        return np.arange(int(low), int(high) + 1)

    @cached_property
    def _inversion(self) -> Inversion:
        atoms = self.atoms() if self.has_density else None
        return Inversion(self, self._space.rough(self.term), () if atoms is None else atoms.values.tolist())

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if isinstance(tail, np.ndarray):
            return one_by_one(lambda each: self.quantile(each, upper), tail)
        return self._mapped_quantile(tail, upper) or self._inversion.quantile(tail, upper)

    def _mapped_quantile(self, tail: Numeric, upper: bool) -> Estimate | None:
        """A monotone function of one variable with a closed form has that variable's quantiles."""
        term, network = self.term, self.integrator.whole
        variable, *others = variables_of([term])
        if others or (law := network.laws[variable]).parents or variable in network.informed:
            return None
        slope, jumps = (
            self._space.bounds(derivative(term, variable)),
            breakpoints(term, variable, kinks=False),
        )
        repeats = repeats_jumps(term)
        if jumps.points or jumps.unsolved or repeats or is_discrete(term) or slope[0] < 0 < slope[1]:
            return None
        marginal, upper = law.distribution(Point()), upper != (slope[0] < 0)
        if applies(term, fn.log) and term.arguments[0] is variable and hasattr(marginal, "log_quantile"):
            return marginal.log_quantile(tail, upper)  # type: ignore[no-any-return]
        x = marginal.quantile(tail, upper)
        if x.method == Method.EXACT:
            return Estimate.of(as_numeric(substitute(term, {variable: x.value})))
        if not np.isfinite(x.error + to_float(x.value)):
            return None
        # In fractions, so that nothing is lost in a sum on the way.
        places = (Fraction(x.number) + side * Fraction(float(x.error)) for side in (0, -1, 1))
        value, *moved = (float(to_float(as_value(substitute(term, {variable: place})))) for place in places)
        error = np.abs(np.subtract(moved, value)).max() + 8 * EPSILON * abs(value)
        return Estimate(value, error, x.method) if np.isfinite(error) else None

    def density(self, x: Numeric) -> Weight:
        if not self.has_density:
            return self.probability(Interval(x, x))
        low, high = map(float, self.float_support)
        x = np.asarray(to_float(x))
        inside = np.clip(x, low + self._margin(low), high - self._margin(high))
        weight = self._inner_density(inside)
        for end, beyond, side in ((low, x < inside, 1), (high, x > inside, -1)):
            if math.isfinite(end) and beyond.any():
                nearness = np.where(beyond, np.abs(x - end) / self._margin(end), 1.0)
                weight *= self._approach(end, side, np.log(nearness))
        return Weight(
            np.where((low <= x) & (x <= high), weight.log, -np.inf)[()], weight.error, weight.method
        )

    def _inner_density(self, x: Floats) -> Weight:
        solved = self._solved_density
        return solved.weight(x) if solved else self._window(x, *map(float, self.float_support))

    def _approach(self, end: float, side: int, log_nearness: Array) -> Weight:
        """How the density changes within the margin: as the power that it follows just outside, if any."""
        if end not in self._powers:
            x = end + side * self._margin(end) * np.array([1, 10, 100])
            weight, steps = self._inner_density(x), np.diff(np.log(np.abs(x - end)))
            near, far = np.diff(weight.log) / steps
            error = abs(far - near) + np.max(weight.log_error)
            self._powers[end] = near, error
        power, error = self._powers[end]
        if not abs(power) > 10 * error:  # It is level, as far as can be seen.
            doubt = np.where(log_nearness < 0, np.nan_to_num(abs(power) + error), 0.0)
            return Weight(0.0, doubt[()])
        depth = np.nan_to_num(np.abs(log_nearness), posinf=0.0)
        return Weight(power * log_nearness, error * depth * (1 + depth), Method.QUADRATURE)

    def _margin(self, end: float) -> float:
        """How near an end of the support the density can still be computed."""
        least = 1e-14 if self._solved_density else 1e-9
        return max(least * self._inversion.spread, 2e3 * least * abs(end)) if math.isfinite(end) else 0.0

    @cached_property
    def _solved_density(self) -> Chance | None:
        return self.integrator.density(self.term, self._low)

    def _window(self, x: Floats, low: float, high: float) -> Weight:
        """The mass of a narrow window over its width, which loses no digits; a wider one shows the error."""
        room = np.minimum(
            np.minimum(x - low, high - x), self._inversion.spread + np.abs(x - self._inversion.centre) / 30
        )
        half = np.minimum(np.maximum(2e-5 * room, 1e8 * EPSILON * np.abs(x)), room / 4)
        lows, highs = np.array([x - half, x - 3 * half]), np.array([x + half, x + 3 * half])
        windows = self.probability(Interval(lows, highs, False, False))
        logs = windows.log - np.log(highs - lows)
        cancelled = 0.0 if isinstance(self.term, Variable) else self._inversion.spread
        rounding = 8 * EPSILON * (np.abs(x) + cancelled) / half
        error = np.max(windows.error) + np.nan_to_num(np.abs(logs[1] - logs[0]), posinf=1.0) / 2 + rounding
        return Weight(logs[0], error, Method.QUADRATURE)

    def grid_points(self) -> Array:
        return self._grid_points

    @cached_property
    def _grid_points(self) -> Array:
        marks = [self._inversion.near(tail, upper) for tail in _GRID_TAILS for upper in (False, True)]
        knots = np.unique(np.concatenate([marks, self._space.near_modes(self.term)]))
        knots = knots[(self.support[0] <= knots) & (knots <= self.support[1])]
        if not len(knots):
            return knots
        return np.unique(np.interp(np.arange(0, len(knots) - 0.9, 0.2), np.arange(len(knots)), knots))


def _plateaus(term: Term, of: Walk[list[Numeric]]) -> list[Numeric]:
    """The values at which a term may stay while its variables move."""
    if not isinstance(term, Expr):
        return term.tolist() if isinstance(term, np.ndarray) else [as_numeric(term)]
    if is_discrete(term):
        values = possible_values(term)
        return [0] if values is None else values.tolist()
    if not isinstance(term, Apply):
        return []
    operator = term.operator
    if picks := operator.rules.get("picks"):
        return [value for argument in term.arguments[picks] for value in of(argument)]
    parts = list(map(of, term.arguments))
    zero: list[Numeric] = (
        [0] if operator in (ops.multiply, ops.divide) and any(0 in part for part in parts) else []
    )
    few = operator.elementwise and math.prod(map(len, parts)) <= _MOST_ATOMS
    return zero + ([as_numeric(operator(*values)) for values in product(*parts)] if few else [])
