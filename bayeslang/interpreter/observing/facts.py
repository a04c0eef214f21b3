"""`observe EVENT`, and the slips that look like it."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from bayeslang.errors import BayesError, ImpossibleError, Span
from bayeslang.interpreter import conversions, outcomes
from bayeslang.interpreter.observing import events
from bayeslang.interpreter.observing.forms import weight_of
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import CELL, EVENT, Quantity
from bayeslang.interpreter.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, applies, size_of, variables_of
from bayeslang.model.factors import Factor
from bayeslang.syntax import tree

_COUNT = r"\(?(\d+) *(?:/|in|,) *(\d+)\)?"
_REPEATABLE = "what is drawn afresh each time is declared with `likelihood`, not `prior`"
_RECENT = 20


def event(scope: Scope, statement: tree.ObserveEvent) -> list[Factor]:
    node, span = statement.event, statement.event.span
    if span.text[0] in "(0123456789" and (count := re.fullmatch(_COUNT, span.text)):
        raise BayesError(f"{quoted(span)} is not an event", f"write `observe {count[1]} of {count[2]}`", span)
    value = scope.value(node)
    if isinstance(value, Quantity) and value.kind not in (EVENT, CELL) and value.is_constant:
        raise mismatch(value, "an event", span, _data_hint(scope, span))
    operands = conversions.event(scope, node, value), weight_of(scope, statement.weight)
    (happened, weight), _ = conversions.aligned(operands, statement.span)
    if size_of(weight.term) == 0:
        return []
    if outcomes.drawn(variables_of([happened.term])):
        return events.lower(scope, ops.conjuncts(happened.term), weight.term)
    _check_once(scope, happened.term, statement)
    return events.lower(scope, [happened.term], weight.term)


def _data_hint(scope: Scope, span: Span) -> str:
    repeatable = [name for name, binding in scope.bindings() if binding.entry.role == "likelihood"]
    if len(repeatable) == 1:
        return f"write `observe {repeatable[0]} = {brief(span)}`"
    return f"say where the data came from, as in `observe {brief(span)} ~ DISTRIBUTION`"


def _check_once(scope: Scope, term: Term, statement: tree.ObserveEvent) -> None:
    """An unknown has one value, so seeing it again is no second draw."""
    span, values = statement.event.span, _values_of_one(term)
    if len(set(values)) > 1:
        message = f"{quoted(span)} gives one unknown several values, so it has probability zero"
        raise ImpossibleError(message, _REPEATABLE, span)
    text, recent = statement.span.text, islice(scope.model.log, _RECENT)
    earlier = [entry.uses for entry in recent if entry.span and entry.span.text == text]
    again = any(all(uses.get(name) is each for name, each in scope.uses.items()) for uses in earlier)
    if len(values) > 1 or again:
        scope.note(f"{quoted(span)} counts only once; {_REPEATABLE}")


def _values_of_one(term: Term) -> Sequence[object]:
    """The list in `x = [a, b]`, for a single `x`."""
    if applies(term, ops.equal):
        for unknown, values in (term.arguments, term.arguments[::-1]):
            if isinstance(values, np.ndarray) and not Quantity(unknown).is_list:
                return list(values.tolist())
    return ()
