"""Dates. One is a label in ISO spelling, which counts as days where it is compared, subtracted or ranked."""

from collections.abc import Callable, Sequence
from typing import TypeGuard

import numpy as np

from bayeslang.data import dates
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.values.kinds import CELL, LABEL
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import functions as fn
from bayeslang.model.expression import Expr, Term, applies
from bayeslang.model.ranges import possible_values
from bayeslang.syntax import tree


def _labels(term: Term) -> list[str]:
    values = possible_values(term) if isinstance(term, Expr) else np.atleast_1d(np.array(term, dtype=object))
    return [] if values is None else values.tolist()


def is_date(value: ScriptValue) -> TypeGuard[Quantity]:
    if type(value) is not Quantity or value.kind not in (CELL, LABEL):
        return False
    if isinstance(term := value.term, data.Column):
        return term.style.has_dates
    if applies(term, dates.date):
        return True
    labels = _labels(term)
    return bool(labels) and all(
        isinstance(label, str) and dates.of_text(label) for label in dict.fromkeys(labels)
    )


def _has_times(term: Term) -> bool:
    if isinstance(term, data.Column):
        return term.style.has_times
    if applies(term, dates.date):
        count = term.arguments[0]
        return not applies(count, fn.floor) and any(c.style.has_times for c in data.columns_of(count))
    return any(":" in label for label in _labels(term))


def in_days(value: Quantity, whole: bool = False) -> Quantity:
    term = value.term.arguments[0] if applies(value.term, dates.date) else dates.days(value.term)
    return Quantity(fn.floor(term) if whole and not applies(term, fn.floor) else term, keys=value.keys)


def of_days(count: Quantity, like: Quantity) -> Quantity:
    """The date that is `count` days after 1970, with a time of day if `like` has one."""
    term = dates.date(count.term)
    if isinstance(term, float):
        raise BayesError("this date is outside the years 1 to 9999")
    if isinstance(term, str) and ":" not in term and _has_times(like.term):
        term += " 00:00:00"
    return Quantity(term, LABEL, count.keys)


def of_statistic(name: str, value: ScriptValue, statistic: Callable[[ScriptValue], Quantity]) -> Quantity:
    """The first, last or middle of some dates is a date."""
    if name in ("min", "max", "median", "mean") and is_date(value):
        return of_days(statistic(in_days(value)), value)
    return statistic(value)


def compared(a: Quantity, b: Quantity, ordered: bool) -> tuple[Quantity, Quantity]:
    """The sides of a comparison, in days if they are dates. A timestamp meets a date by its day."""
    if not {a.kind, b.kind} <= {CELL, LABEL}:
        return a, b
    if ordered and CELL in (a.kind, b.kind):  # A column then has to hold dates, or name its first other cell.
        are_dates = is_date(b if a.kind == CELL else a) or (a.kind == b.kind and is_date(a))
    else:
        are_dates = is_date(b) and is_date(a)
    if not are_dates:
        return a, b
    times = _has_times(a.term), _has_times(b.term)
    return in_days(a, times[0] and not times[1]), in_days(b, times[1] and not times[0])


def summed(values: Sequence[ScriptValue], node: tree.Operation) -> tuple[list[ScriptValue], Quantity | None]:
    """The operands of `+` and `-` with dates in days, and a date among them if the result is one."""
    if node.operators[0] not in "+-" or not any(found := list(map(is_date, values))):
        return list(values), None
    signs = (1 if symbol == "+" else -1 for symbol in ("+", *node.operators))
    surplus = sum(sign for sign, is_one in zip(signs, found, strict=True) if is_one)
    if surplus not in (0, 1):
        hint = "subtract one date from another, or add a number of days to one"
        raise BayesError(f"{quoted(node.span)} is neither a date nor a number of days", hint, node.span)
    operands = [in_days(value) if is_date(value) else value for value in values]
    return operands, next(filter(is_date, values)) if surplus else None


def date(scope: Scope, node: tree.Call) -> Quantity:
    check_arity(node, 1, 'date("2026-03-07")')
    span = node.arguments[0].span
    value = conversions.as_quantity(scope.value(node.arguments[0]), span, "a date")
    if value.kind != CELL and not is_date(value):
        raise no_date(value, span)
    return Quantity(dates.date(in_days(value, whole=True).term), LABEL, value.keys)


def is_unreadable(text: str) -> bool:
    return dates.parts_of(text) is not None and dates.of_text(text) is None


def no_date(value: Quantity, span: Span) -> BayesError:
    is_open = isinstance(value.term, str) and "first" in (dates.parts_of(value.term) or ())
    reason = "may have the day or the month first" if is_open else "is not a date"
    return BayesError(f"{quoted(span)} {reason}", 'write a date as "2026-03-07"', span)
