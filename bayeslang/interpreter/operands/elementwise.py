"""An operation on operands that pair up, with its domain checked and the errors of constants carried."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.domain_checks import (
    at_element,
    check_never,
    check_within,
    element,
    has_laws,
    postpone,
)
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.constant_errors import (
    by_logarithms,
    is_past_floats,
    recovered,
    result_estimate,
)
from bayeslang.interpreter.values.kinds import EVENT, NUMBER
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, as_numeric, as_value
from bayeslang.model.inputs import is_formula, is_ordinary
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_TYPES, Mask, Numeric, Value, abs, is_exact, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.rational_array import Irrational
from bayeslang.render.constants import listing

TermOperation = Callable[..., Term]
FROM_ZERO, _ABOVE_ZERO = Interval(0), Interval(0, math.inf, False)
"""Unlike the domains of parameters, these allow infinity."""


def apply(
    scope: Scope,
    operation: TermOperation,
    operands: Sequence[Quantity],
    span: Span,
    kind: str = NUMBER,
    has_poles: bool = False,
) -> Quantity:
    """`operation` on operands that pair up. Unless it `has_poles`, an infinite result is an overflow."""
    operands, keys = conversions.aligned(operands, span)
    terms = [operand.term for operand in operands]
    for term in terms:
        if type(term) is np.ndarray and not len(term):
            return Quantity(np.empty(0, bool if kind == EVENT else np.int64), kind, keys)
    term = data.by_row(operation(*terms), terms)
    if isinstance(term, Expr):
        postpone(_is_ordinary_if_constant, term)
        return Quantity(term, kind, keys)
    term = term.item() if isinstance(term, np.generic) else term
    if type(term) not in EXACT_TYPES:
        check_time()
        if kept := recovered(operation, operands, term, keys):
            return kept
        check_result(scope, term, terms, span, has_poles)
    elif not any(operand.is_approximate for operand in operands) or _roots_cancel(operation, operands):
        return Quantity(term, kind, keys)
    return Quantity.of(result_estimate(operation, operands, term, span), kind, keys)


def _is_ordinary_if_constant(term: Expr) -> Term:
    return not is_formula(term) or is_ordinary(term)


def of_weights(operator: TermOperation, left: Quantity, right: Quantity, span: Span) -> Quantity | None:
    """Before the checks on floats, which would take a tiny divisor for zero."""
    if not (left.weight or right.weight):
        return None
    if (left.is_list or right.is_list) and not (is_past_floats(left) or is_past_floats(right)):
        return None
    if not (left.is_constant and right.is_constant):
        return None
    return by_logarithms(operator, *conversions.aligned((left, right), span))


def _roots_cancel(operation: TermOperation, operands: Sequence[Quantity]) -> bool:
    """Whether an exact result came from what roots or logarithms were taken of, and not from their floats."""
    rounded = [operand for operand in operands if operand.is_approximate]
    if not all(type(x.term) is Irrational and x.method <= Method.CLOSED_FORM for x in rounded):
        return False
    return not is_exact(operation(*(to_float(operand.constant) for operand in operands)))


def check_result(
    scope: Scope, result: Value, terms: Sequence[Term], span: Span, has_poles: bool = False
) -> None:
    if is_exact(result) or np.isfinite(floats := to_float(result)).all():
        return

    def undefined(position: int | None) -> BayesError:
        values = [element(term, position if shape_of(result) else None) for term in terms]
        operands = f" for {listing(values)}" if all(value == value for value in values) else ""
        return BayesError(f"{quoted(span)} is not defined{operands}{at_element(position)}", None, span)

    def too_large(position: int | None) -> BayesError:
        hint = "numbers reach 1e3000 while they are exact and 1e308 after that; work with logarithms"
        return LimitError(f"{quoted(span)} is too large{at_element(position)}", hint, span)

    check_never(scope, arithmetic.scalar(np.isnan(floats)), undefined)
    if not has_poles and all(is_exact(term) or np.isfinite(to_float(as_value(term))).all() for term in terms):
        check_never(scope, arithmetic.scalar(_overflows(as_numeric(result))), too_large)


def _overflows(result: Numeric) -> Mask:
    return arithmetic.equal(abs(result), math.inf) if shape_of(result) else math.isinf(result)


def check_divisor(scope: Scope, divisor: Term, span: Span, when: Term = True) -> None:
    def error_at(position: int | None) -> BayesError:
        verb = "can divide" if isinstance(divisor, Expr) else "divides"
        hint = "rule that case out with `if`, `where` or `given`" if isinstance(divisor, Expr) else None
        return BayesError(f"division by zero: {quoted(span)} {verb} by 0{at_element(position)}", hint, span)

    if not isinstance(divisor, Expr):
        if type(divisor) not in EXACT_TYPES or not divisor:
            check_never(scope, ops.both(when, arithmetic.equal(divisor, 0)), error_at)
    elif _has_steps(divisor):
        low, high = bounds(divisor)[:2]
        check_never(scope, low <= 0 <= high and ops.both(when, ops.equal(divisor, 0)), error_at)
    elif can_hit_a_point(divisor):
        check_within(scope, ops.where(when, fn.absolute(divisor), 1), _ABOVE_ZERO, error_at)


def _has_steps(term: Expr) -> bool:
    """Whether continuous unknowns are rounded or cut off at 0, so that they can give exactly 0."""
    if not has_laws(term) or all(map(is_discrete, term.variables)):
        return False
    if isinstance(term, Apply) and term.operator in (ops.maximum, ops.minimum):
        return any(ops.is_number(argument, 0) for argument in term.arguments)
    return is_discrete(term)


def can_hit_a_point(term: Expr) -> bool:
    return any(hasattr(v, "law") and v.law.has_atoms for v in term.variables) or is_discrete(term)


def check_domain(scope: Scope, term: Term, allowed: Interval, span: Span, reason: str) -> None:
    hint = "rule that out with `where` in the prior, or with `if` or `given`"
    check_within(
        scope, term, allowed, lambda _: BayesError(f"{quoted(span)} is undefined: {reason}", hint, span)
    )
