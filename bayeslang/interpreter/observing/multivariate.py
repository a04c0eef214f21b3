"""`observe DATA ~ mvnormal(…)`: one list is one draw, and columns give one for each row."""

from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.parameters import Parameter
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.multivariate import (
    as_vectors,
    is_singular,
    operands_of,
    parts_of,
    regressions,
    singular,
)
from bayeslang.interpreter.distributions.parameters import check_parameter
from bayeslang.interpreter.operands import conversions, lists, outcomes
from bayeslang.interpreter.values.inspection import are_all, is_constant
from bayeslang.interpreter.values.types import Items, JointNormal, Quantity, ScriptValue, Tuple, has_rows
from bayeslang.interpreter.values.wording import plural, quoted
from bayeslang.model import functions as fn
from bayeslang.model import multivariate, vectors
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, size_of, variables_of
from bayeslang.model.factors import Factor, LogFactor, Observation
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EPSILON, is_exact
from bayeslang.syntax import tree

_LEAST_SHARE = 0.03
"""Of a part's variance, the share that the earlier parts must leave for rounding not to show."""


def joint_draws(
    scope: Scope, statement: tree.ObserveDraws, joint: JointNormal, weight: Quantity
) -> list[Factor]:
    """A known matrix that is nearly singular in floats is moved by its rounding, to see what that does."""
    found, matrix = _draws(scope, statement, joint, weight), joint.matrix

    def moved(step: float) -> list[Factor]:
        assert isinstance(matrix, Quantity)
        other = Quantity(multivariate.moved_by_rounding(matrix.term, step))
        return _draws(scope.afresh(), statement, joint._replace(matrix=other), weight)

    if not is_constant(matrix) or any(has_rows(term) for factor in found for term in factor.terms):
        return found
    if (not is_exact(matrix.term) or as_vectors(joint)) and multivariate.is_singular(
        matrix.term, _LEAST_SHARE
    ):
        scope.reads.moved = moved
    return found


def _draws(scope: Scope, statement: tree.ObserveDraws, joint: JointNormal, weight: Quantity) -> list[Factor]:
    span, size = statement.distribution.span, lists.length(joint.mean)
    if statement.censored:
        raise BayesError("only draws of a number can be `censored`", None, statement.censored.span)
    values = _by_part(scope, scope.value(statement.data), size, statement.data.span)
    if isinstance(values, Quantity) and isinstance(joint.mean, Quantity):
        values = conversions.aligned([joint.mean, values], statement.span)[0][1]
    if isinstance(values, Quantity) and not weight.is_list and (whole := as_vectors(joint)):
        if is_singular(joint):
            raise singular(span)
        found = [_one_draw(values.term, *whole, weight.term)]
    else:
        paired, _ = conversions.aligned(
            [*parts_of(values), weight, *operands_of(joint, span)], statement.span
        )
        seen, times = [each.term for each in paired[:size]], paired[size].term
        means, laws = regressions(paired[size + 1 :], size, span)
        found = [Observation(laws.law(means, seen[:i]), x, times) for i, x in enumerate(seen)]
    if fresh := outcomes.drawn(variables_of(term for factor in found for term in factor.terms)):
        message = (
            f"`{fresh[-1].name}` is drawn afresh for each observation, so an `mvnormal` cannot rest on it"
        )
        raise BayesError(message, "declare it with `prior`", span)
    return found


def _by_part(scope: Scope, value: ScriptValue, size: int, span: Span) -> Quantity | Items:
    """A number for each part, or for each part a list with a number for each draw."""
    value = lists.unzipped(value)
    draws = value.items if isinstance(value, Items) and not value.present else ()
    if draws and are_all(draws, Quantity) and not any(has_rows(each.term) for each in draws):
        value = lists.unzipped(Items(tuple(Tuple(tuple(parts_of(each))) for each in draws)))
        if not isinstance(value, Tuple):
            raise BayesError(f"the draws in {quoted(span)} differ in length", None, span)
    values = lists.as_list(scope, lists.from_tuple(value), span)
    for each in values.items if isinstance(values, Items) else [values]:
        known = conversions.known(scope, conversions.as_number(each, span), span, "data")
        check_parameter(scope, "mvnormal", Parameter("data"), known.term, span)
    if lists.length(values) != size:
        message = (
            f"a draw in {quoted(span)} has {plural(lists.length(values), 'part')}, but the mean has {size}"
        )
        raise BayesError(
            message, "one list is one draw; `(xs, ys)` or `[d.x, d.y]` has a draw for each row", span
        )
    return values


def _one_draw(values: Term, mean: Term, sd: Term, matrix: Term, weight: Term) -> Factor:
    if not isinstance(matrix, Expr):
        scaled = ops.divide(values, sd)
        means, sds = multivariate.conditionals(matrix, ops.divide(mean, sd), scaled).parameters
        return Observation(Parametric(Normal, ops.multiply(sd, means), ops.multiply(sd, sds)), values, weight)
    log = multivariate.log_density(matrix, ops.divide(ops.subtract(values, mean), sd))
    log = ops.subtract(log, vectors.total(fn.log(ops.spread(sd, size_of(values)))))
    return LogFactor(ops.multiply(weight, log), 64 * EPSILON * (size_of(matrix) or 0))
