"""`observe EVENT`, and the mistakes that look like it."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from bayeslang.errors import BayesError, ImpossibleError, Span
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.observing import events
from bayeslang.interpreter.observing.counts_and_draws import weight_of
from bayeslang.interpreter.operands import conversions, outcomes
from bayeslang.interpreter.values.entries import Entry
from bayeslang.interpreter.values.kinds import CELL, EVENT
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, Variable, applies, size_of, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.syntax import tree

_COUNT = r"\(?(\d+) *(?:/|in|,) *(\d+)\)?"
_REPEATABLE = "what is drawn afresh each time is declared with `likelihood`, not `prior`"
_RECENT = 20
_MOST_FACTS = 100
"""A longer list is known to be a repeat only by its text."""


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
    if len(values) > 1 or again or any(map(partial(_is_known, scope.model), facts_in([term]))):
        scope.note(f"{quoted(span)} counts only once; {_REPEATABLE}")


def facts_in(happened: Iterable[Term]) -> Iterator[Hashable]:
    """Each unknown, or element of one, that the events give a value, with that value."""
    parts = (
        part for event in happened if (size_of(event) or 0) <= _MOST_FACTS for part in ops.conjuncts(event)
    )
    for row in (row for part in parts for row in vectors.rows(part)):
        if applies(row, ops.equal):
            value, unknown = sorted(row.arguments, key=lambda side: isinstance(side, Expr))
            place = unknown.arguments if applies(unknown, vectors.take) else (unknown,)
            if not isinstance(value, Expr) and type(place[0]) is Variable:
                yield place, value


def _is_known(model: Model, fact: Hashable) -> bool:
    return (entry := model.facts.get(fact)) is not None and entry in model.log


def remembering(model: Model, entry: Entry) -> Model:
    """The model with the values that an observation has given."""
    facts = list(facts_in(factor.event for factor in entry.factors if isinstance(factor, Condition)))
    return model._replace(facts=model.facts.update(dict.fromkeys(facts, entry))) if facts else model


def _values_of_one(term: Term) -> Sequence[object]:
    """The list in `x = [a, b]`, for a single `x`."""
    if applies(term, ops.equal):
        for unknown, values in (term.arguments, term.arguments[::-1]):
            if isinstance(values, np.ndarray) and not Quantity(unknown).is_list:
                return list(values.tolist())
    return ()
