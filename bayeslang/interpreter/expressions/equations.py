"""`ode(f, start, times)`: the solution of a differential equation that a script's function states."""

import math

import numpy as np

from bayeslang.compiler.ode import MOST_STEPS_ALONE, Equation
from bayeslang.distributions.families.exponential import Exponential
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.errors import AccuracyError, BayesError, LimitError, Span
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.calls import called
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.values.error_sources import STEP_ERROR, ErrorSources
from bayeslang.interpreter.values.types import Function, Items, Quantity, has_rows
from bayeslang.interpreter.values.wording import mismatch, plural, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term, Variable, as_array, size_of, variables_of
from bayeslang.model.laws import Parametric
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.syntax import tree

_MOST_PARTS = 200
_TOLERANCES = (1e-12, 1e-11, 1e-9)
"""For each step: with no unknown, with one, and with more, where integrals have fewer digits."""
_OTHER_TOLERANCE = 30
"""The solution's error is how far it moves when the tolerance is this many times as large, or as small."""
_LEAST_STEPS = 16
"""It is at least that of so many steps."""
_EXAMPLE = "write `let change(t, x) = -k * x`, and then `ode(change, 10, [1, 2, 4])`"


def ode(scope: Scope, node: tree.Call) -> Quantity | Items:
    """A list for each part of the state. One number for `start`, or for `times`, takes away that level."""
    check_arity(node, 3, "ode(f, start, times)")
    first, second, third = node.arguments
    if not isinstance(function := scope.value(first), Function):
        raise mismatch(function, "the name of a function", first.span, _EXAMPLE)
    start, times = _numbers(scope, second), _numbers(scope, third)
    check_within(scope, times.term, Interval(0, math.inf, True, False), lambda _: _bad_time(third.span))
    paths = _solution(
        scope, _equation(scope, function, start, times, node), ops.spread(times.term, 1), node.span
    )
    paths = [x._replace(keys=times.keys) if times.is_list else conversions.rearranged(x, 0) for x in paths]
    return lists.listed(paths, start.keys) if start.is_list else paths[0]


def _numbers(scope: Scope, node: tree.Expression) -> Quantity:
    value = scope.value(node)
    value = lists.from_tuple(value)
    return conversions.not_empty(
        conversions.materialised(scope, conversions.number(scope, node, value)), node.span
    )


def _bad_time(span: Span) -> BayesError:
    hint = "`start` is the state at time 0, so count the times from there"
    return BayesError(
        f"the times of `ode` must be finite and 0 or more, unlike in {quoted(span)}", hint, span
    )


def _equation(
    scope: Scope, function: Function, start: Quantity, times: Quantity, node: tree.Call
) -> Equation:
    """The function is called once, with stand-ins. That for time has a law, so that its faults are found."""
    span, width = node.arguments[0].span, size_of(start.term) or 1
    if width > _MOST_PARTS:
        raise LimitError(
            f"the state of an `ode` can have at most {_MOST_PARTS} parts", None, node.arguments[1].span
        )
    end = bounds(times.term).high
    time = Variable(
        "time", law=Parametric(Uniform, 0, end) if 0 < end < math.inf else Parametric(Exponential, 1)
    )
    state = [Variable("state") for _ in range(width)]
    whole, taken = Quantity(vectors.stack(*state), keys=start.keys), len(function.definition.parameters or ())
    if taken not in (2, width + 1):
        message = (
            f"{quoted(span)} takes {plural(taken, 'argument')}, but the state has {plural(width, 'part')}"
        )
        hint = "it takes the time, and then each part of the state, or the whole state as one list"
        raise BayesError(message, hint, span, ("declared here", function.definition.span))
    parts = list(map(Quantity, state)) if taken == width + 1 else [whole]
    value = called(scope, function, [Quantity(time), *parts], node.span)
    slopes = lists.from_tuple(value)
    if not isinstance(slopes, Quantity) or has_rows(slopes.term) or (size_of(slopes.term) or 1) != width:
        message = f"{quoted(span)} must give {plural(width, 'number')}: the rate of change of each part"
        hint = "for several subjects, define the function and call `ode` inside a `for`"
        raise BayesError(message, hint, span, ("declared here", function.definition.span))
    slopes = conversions.aligned([whole, conversions.as_number(slopes, span)], node.span)[0][1]
    return Equation(time, state, *(vectors.elements(ops.spread(x.term, width)) for x in (slopes, start)))


def _solution(scope: Scope, equation: Equation, times: Term, span: Span) -> list[Quantity]:
    """An answer that rests on it is found again with other tolerances, and the change adds to its error."""
    unknowns = variables_of([times, *equation.start, *equation.slopes]) - {equation.time, *equation.state}
    tolerance = _TOLERANCES[min(sum(variable.size or 1 for variable in unknowns), 2)]
    if scope.rerun:
        tolerance *= _OTHER_TOLERANCE ** float(scope.rerun.perturbation.directions(STEP_ERROR.value))
    scope.sources |= ErrorSources.of(STEP_ERROR)
    paths = equation.solution(times, tolerance)
    if unknowns:
        return list(map(Quantity, paths))
    if len(lost := to_float(as_array(times))[~np.isfinite(np.array(paths)).all(axis=0)]):
        hint = f"it may be undefined or infinite by then, or take more than {MOST_STEPS_ALONE:,} steps"
        raise AccuracyError(f"the solution cannot be followed as far as time {min(lost):g}", hint, span)
    return [
        Quantity(x, error=_LEAST_STEPS * tolerance * np.abs(x), method=Method.QUADRATURE)
        for x in map(as_array, paths)
    ]
