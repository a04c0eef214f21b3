"""Where an expression is undefined. That is an error only in a branch that can be taken.

A constant fault is raised at once. A random one waits for the statement that uses the expression,
since `1 / k` is sound in a question `given k > 0`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.errors import BayesError, LimitError, SymbolError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.scope import Scope, guarded
from bayeslang.interpreter.values.entries import DomainCheck
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, as_numeric, as_value, never
from bayeslang.model.inputs import letters_in
from bayeslang.model.probing import can_leave
from bayeslang.model.ranges import is_whole, within
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, scalar
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval

ErrorAt = Callable[[int | None], BayesError]
"""The error, given the position of the first element at fault; None for a scalar or a random fault."""
_NEVER = Interval(0, 0)
_POSTPONED: ContextVar[list[Term] | None] = ContextVar("postponed", default=None)


@contextmanager
def postponing() -> Iterator[list[Term]]:
    """Collects the events that must hold, and cannot be checked until the letters in a script have values."""
    token = _POSTPONED.set(events := list[Term]())
    try:
        yield events
    finally:
        _POSTPONED.reset(token)


def postpone(event: Callable[..., Term], *arguments: Any) -> None:
    if (events := _POSTPONED.get()) is not None:
        events.append(event(*arguments))


def has_laws(term: Term) -> bool:
    """False where a term mentions a column, which the data layer checks, or a density's own unknown."""
    return not isinstance(term, Expr) or all(hasattr(variable, "law") for variable in term.variables)


def check_never(scope: Scope, fault: Term, error_at: ErrorAt) -> None:
    if fault is False or (isinstance(fault, np.ndarray) and not fault.any()):
        return
    position = int(fault.argmax()) if isinstance(fault, np.ndarray) else None
    fault = guarded(fault, scope.guard)
    if isinstance(fault, Expr):
        if has_laws(fault):
            scope.checks.append(DomainCheck(fault, lambda: error_at(position)))
    elif not never(fault):
        raise error_at(int(fault.argmax()) if isinstance(fault, np.ndarray) else None)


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


def check_within(scope: Scope, term: Term, allowed: Interval, error_at: ErrorAt) -> None:
    """Requires `term` to stay in an interval."""
    if not isinstance(term, Expr):
        if (fault := outside(term, allowed)) is not False:
            check_never(scope, fault, error_at)
    elif letters_in(term):
        postpone(within, term, allowed)
    elif has_laws(term) and can_leave(term, allowed):
        fault = outside(term, allowed)
        reached = guarded(fault, scope.guard)
        if not scope.guard or not has_laws(reached) or can_leave(reached, _NEVER):
            check_never(scope, fault, error_at)


def raise_if_possible(checks: Iterable[DomainCheck], posterior: Posterior | None = None) -> None:
    """Raises the error of the first fault with positive probability; by default, under the prior."""
    for fault, error in dict.fromkeys(checks):
        if not _is_impossible(fault, posterior or Posterior()):
            raise error()


def _is_impossible(fault: Term, posterior: Posterior) -> bool:
    if not isinstance(fault, Expr) or not has_laws(fault):
        return isinstance(fault, Expr) or never(fault)
    try:
        chance = posterior.probability(fault)
    except LimitError:
        raise
    except SymbolError:  # It is checked when `with` gives the values.
        postpone(ops.negation, fault)
        return True
    except BayesError:
        return False
    return chance.method != Method.SAMPLING and bool(np.all(chance.is_zero))


def element(term: Term, position: int | None) -> Value:
    """The constant that an error is about."""
    return scalar(term[position or 0]) if isinstance(term, np.ndarray) else as_value(term)


def at_element(position: int | None) -> str:
    return "" if position is None else f" (element {position + 1})"


def check_whole(scope: Scope, term: Term, error_at: ErrorAt) -> None:
    if type(term) is int:
        return
    if not isinstance(term, Expr):
        check_never(scope, arithmetic.unequal(as_numeric(term) % 1, 0), error_at)
    elif not is_whole(term):
        check_within(scope, ops.subtract(term, fn.floor(term)), Interval(0, 0), error_at)
