"""Where an expression is undefined. That is an error only in a branch that can be taken.

A constant fault is raised at once. A random one waits for the statement that uses the expression,
since `1 / k` is sound in a question `given k > 0`.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.scope import Scope, guarded
from bayeslang.interpreter.values.entries import DomainCheck
from bayeslang.interpreter.values.types import ScriptValue
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term
from bayeslang.model.probing import can_leave
from bayeslang.model.ranges import is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, scalar
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval

Complaint = Callable[[int | None], BayesError]
"""The error, given the position of the first element at fault; None for a scalar or a random fault."""
_NEVER = Interval(0, 0)


def has_laws(term: Term) -> bool:
    """False where a term mentions a column, which the data layer checks, or a density's own unknown."""
    return not isinstance(term, Expr) or all(hasattr(variable, "law") for variable in term.variables)


def forbid(scope: Scope, fault: Term, complain: Complaint) -> None:
    if fault is False or (isinstance(fault, np.ndarray) and not fault.any()):
        return
    position = int(fault.argmax()) if isinstance(fault, np.ndarray) else None
    fault = guarded(fault, scope.guard)
    if isinstance(fault, Expr):
        if has_laws(fault):
            scope.checks.append(DomainCheck(fault, lambda: complain(position)))
    elif np.any(fault):
        raise complain(int(fault.argmax()) if isinstance(fault, np.ndarray) else None)


def outside(term: Term, allowed: Interval) -> Term:
    low, high, low_closed, high_closed = allowed
    if type(term) is int or type(term) is Fraction:
        return not (
            (low <= term if low_closed else low < term) and (term <= high if high_closed else term < high)
        )
    below = (ops.less if low_closed else ops.at_most)(term, low)
    if isinstance(term, Expr) and high == np.inf:
        return below
    return ops.either(below, (ops.less if high_closed else ops.at_most)(high, term))


def confine(scope: Scope, term: Term, allowed: Interval, complain: Complaint) -> None:
    """Requires `term` to stay in an interval."""
    if not isinstance(term, Expr):
        if (fault := outside(term, allowed)) is not False:
            forbid(scope, fault, complain)
    elif has_laws(term) and can_leave(term, allowed):
        fault = outside(term, allowed)
        reached = guarded(fault, scope.guard)
        if not scope.guard or not has_laws(reached) or can_leave(reached, _NEVER):
            forbid(scope, fault, complain)


def raise_if_possible(checks: Iterable[DomainCheck], posterior: Posterior | None = None) -> None:
    """Raises the first hazard that has positive probability; by default, before any observation."""
    for fault, error in dict.fromkeys(checks):
        if not _is_impossible(fault, posterior or Posterior()):
            raise error()


def _is_impossible(fault: Term, posterior: Posterior) -> bool:
    if not isinstance(fault, Expr) or not has_laws(fault):
        return isinstance(fault, Expr) or not np.any(fault)
    try:
        chance = posterior.probability(fault)
    except LimitError:
        raise
    except BayesError:
        return False
    return chance.method != Method.SAMPLING and bool(np.all(chance.is_zero))


def element(term: Term, position: int | None) -> Value:
    """The constant that a complaint is about."""
    return scalar(term[position or 0]) if isinstance(term, np.ndarray) else term


def at_element(position: int | None) -> str:
    return "" if position is None else f" (element {position + 1})"


def check_whole(scope: Scope, term: Term, complain: ScriptValue) -> None:
    if type(term) is int:
        return
    if not isinstance(term, Expr):
        forbid(scope, arithmetic.unequal(term % 1, 0), complain)
    elif not is_whole(term):
        confine(scope, ops.subtract(term, fn.floor(term)), Interval(0, 0), complain)
