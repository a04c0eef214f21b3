"""The solution of a differential equation as one node, whose arguments are the terms that it rests on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.caching import Cache
from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.loop_body import hoisted
from bayeslang.distributions.parameters import NOT_NEGATIVE, POSITIVE
from bayeslang.model import vectors
from bayeslang.model.breakpoints import breakpoints
from bayeslang.model.expression import (
    Expr,
    Operator,
    Point,
    Reduction,
    Term,
    Variable,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.ranges import bounds
from bayeslang.numerics import ode
from bayeslang.numerics.arithmetic import EPSILON, Array, Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, current_run
from bayeslang.numerics.roots import bisected

MOST_STEPS, MOST_STEPS_ALONE = 1000, 30_000
"""For each of many values of the unknowns, and for an equation that has none."""
_PART = 1024
"""With more points at a time, the arrays of a step leave the processor's cache."""
_SLOPES_PER_STEP, _USUAL_STEPS = 57, 20
_KEPT_CELLS = 4_000_000
_GRID = 2**14


class Equation(NamedTuple):
    """`state′ = slopes`, which are scalar terms in `time`, in `state` and in unknowns."""

    time: Variable
    state: Sequence[Variable]
    slopes: Sequence[Term]
    start: Sequence[Term]

    def solution(self, times: Term, tolerance: float) -> list[Term]:
        """For each part of the state, its values at the vector `times`."""
        slopes, parts = hoisted(self.slopes, {self.time, *self.state}, by_element=False)
        stops = _stops(self, float(to_float(bounds(times).high)))
        solver = _Solver(self._replace(slopes=slopes), list(parts), size_of(times) or 0, tolerance)
        paths = vectors.sliced(solver(times, stops, *self.start, *parts.values()), size_of(times) or 0)
        signs = _signs(self)
        return [
            _at_least(signs[x])(path) if x in signs else path
            for x, path in zip(self.state, paths, strict=True)
        ]


class _Solver(Reduction):
    """From `(times, stops, *start, *parameters)` to the parts' values, end to end."""

    least_batch = _PART

    def __init__(self, equation: Equation, parameters: list[Variable], times: int, tolerance: float) -> None:
        super().__init__("ode", self._solve, len(equation.state) * times)
        self._program, self._width = CompiledTerms(list(equation.slopes)), len(equation.state)
        self._inputs = [equation.time, *equation.state, *parameters]
        self._is_vector = [True, True, *(each.size is not None for each in self._inputs[1:])]
        self.tolerance, self._recent = tolerance, Cache(_KEPT_CELLS, lambda found: found.size + 1000)
        # A step's arithmetic is several times as quick as a likelihood's.
        self.cost = (times + _USUAL_STEPS) * _SLOPES_PER_STEP * (len(self._program) + 4 * self._width) // 16

    def _slope(self, time: Array, state: Array, parameters: Sequence[Array]) -> Array:
        slopes = np.empty(state.shape)
        for i, slope in enumerate(
            self._program(dict(zip(self._inputs, (time, *state, *parameters), strict=True)))
        ):
            slopes[i] = slope
        return slopes

    def _solve(self, *arguments: Value) -> Array:
        """A question about a list asks for each of its elements in turn, at the same points."""
        values = [np.asarray(to_float(x), float) for x in arguments]
        key = (current_run().is_searching, *((x.shape, x.tobytes()) for x in values))
        return self._recent.computed(key, lambda: self._at(values))

    def _at(self, values: list[Array]) -> Array:
        shape = np.broadcast_shapes(*(x.shape[own:] for x, own in zip(values, self._is_vector, strict=True)))
        count = math.prod(shape)
        check_cells(count * (self.size or 0))
        flat = [
            np.broadcast_to(x, x.shape[:own] + shape).reshape(*x.shape[:own], count)
            for x, own in zip(values, self._is_vector, strict=True)
        ]
        found, most = np.empty((self.size or 0, count)), MOST_STEPS if shape else MOST_STEPS_ALONE
        for part in np.array_split(np.arange(count), count // _PART or 1):
            found[:, part] = self._part(most, *(x[..., part] for x in flat))
        return found.reshape(len(found), *shape)

    def _part(self, most_steps: int, times: Array, stops: Array, *others: Array) -> Array:
        merged = np.vstack([times, np.fmin(np.maximum(stops, 0), times.max(axis=0))])
        order = np.argsort(merged, axis=0)
        merged = np.take_along_axis(merged, order, axis=0)
        is_new = np.append(True, (merged[1:] != merged[:-1]).any(axis=1))
        start, parameters = np.array(others[: self._width]), others[self._width :]
        with np.errstate(all="ignore"):  # A trial step may overflow.
            found = ode.solve(self._slope, start, parameters, merged[is_new], self.tolerance, most_steps)
        places = (is_new.cumsum() - 1)[np.argsort(order, axis=0)[: len(times)]]
        return np.take_along_axis(found, places[None], axis=1).reshape(self.size or 0, -1)


def _stops(equation: Equation, end: float) -> Term:
    """The times at which the slopes jump or bend, whatever the state. A step could pass over a short dose."""
    found = breakpoints(vectors.stack(*equation.slopes), equation.time, poles=False)
    points = [x for x in found.points if variables_of([x]).isdisjoint(equation.state)]
    points = [each for x in points for each in vectors.rows(x)]
    switches = [x for x in found.unsolved if variables_of([x]) == {equation.time} and end < math.inf]
    known = [to_float(x) for x in points if not isinstance(x, Expr)]
    times = np.unique([*known, *_sign_changes(switches, equation.time, end), 0.0])
    times = times[(times <= end) & np.append(True, np.diff(times) > 4 * EPSILON * times[1:]) | (times == 0)]
    return vectors.stack(*times.tolist(), *(x for x in points if isinstance(x, Expr)))


def _sign_changes(terms: Sequence[Term], time: Variable, end: float) -> Array:
    """By bisection from a grid, and then from just past each change too, as a dose soon ends."""
    found = np.empty(0)
    for _ in range(2 if terms else 0):
        grid = np.union1d(np.linspace(0, end, _GRID), found * (1 + 8 * EPSILON))
        found = np.concatenate([_changes_on_grid(term, time, grid) for term in terms])
    return found


def _changes_on_grid(term: Term, time: Variable, grid: Array) -> Array:
    def signs(times: Array) -> Array:
        return np.atleast_2d(np.nan_to_num(np.sign(to_float(Point({time: times}, 1).value(term)))))

    at = np.flatnonzero(np.diff(signs(grid)).any(axis=0))
    before, halvings = signs(grid[at]), 60 if len(at) else 0
    return bisected(lambda times: (signs(times) == before).all(axis=0), grid[at], grid[at + 1], halvings)[1]


def _signs(equation: Equation) -> dict[Variable, Interval]:
    """The parts that are never negative: each starts so, and does not fall at 0 while the others are so."""
    starts = dict(zip(equation.state, map(bounds, equation.start), strict=True))
    at_zero = {x: substitute(slope, {x: 0}) for x, slope in zip(equation.state, equation.slopes, strict=True)}
    kept = {x: NOT_NEGATIVE for x, start in starts.items() if start.low >= 0}
    while falling := [x for x in kept if not bounds(at_zero[x], kept).low >= 0]:
        del kept[falling[0]]
    return {x: NOT_NEGATIVE if starts[x].contains(0) else POSITIVE for x in kept}


def _at_least(allowed: Interval) -> Operator:
    """Keeps the solver's error from taking a part out of its range."""
    least = 0.0 if allowed.low_closed else np.finfo(float).tiny
    return Operator(
        "not negative", lambda x: np.maximum(x, least), derivative=lambda *_: 1, bounds=lambda _: allowed
    )
