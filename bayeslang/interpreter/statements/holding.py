"""What a statement leaves in memory. Large arrays are counted as they are made, and the rest here."""

from collections.abc import Iterator

from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.scope import BYTES_PER_PART, Scope
from bayeslang.interpreter.statements.state import State
from bayeslang.interpreter.values.entries import Entry
from bayeslang.interpreter.values.inspection import keys_of, term_of
from bayeslang.model.expression import Term
from bayeslang.numerics.limits import checked, current_run, hold
from bayeslang.syntax import tree

_BYTES_PER_ENTRY, _BYTES_PER_CHARACTER_OF_SYNTAX = 2000, 150


def charged(state: State, scope: Scope, script_length: int) -> State:
    """`script_length` is that of a text which nothing has been charged for yet."""
    run = current_run()
    if run.account is None:
        return state
    if (entry := scope.entry) is not None:
        hold(entry, _bytes(entry, scope) + script_length)
        for term in _terms(entry, state.model):
            checked(term)
    run.account.settle(keep=entry is not None)
    if state.model is scope.model or not state.past:
        return state
    if run.account.is_short(run.limits.memory):  # The history gives way before a statement is refused.
        return state._replace(past=())
    *earlier, last = state.past
    if last.posterior is state.model.posterior:
        return state
    # A posterior keeps its work, so the history keeps none.
    return state._replace(past=(*earlier, last._replace(posterior=last.posterior.without_work())))


def _terms(entry: Entry, model: Model) -> Iterator[Term]:
    """Those that a statement builds itself, and are the value of no expression."""
    for factor in entry.factors:
        yield from factor.terms
    for name in entry.names:
        value = model.names[name].value
        if (keys := keys_of(value)) is not None:
            yield keys.values
        for holder in (value, term_of(value)):
            if (law := getattr(holder, "law", None)) is not None:
                yield from law.terms


def _bytes(entry: Entry, scope: Scope) -> int:
    size = _BYTES_PER_ENTRY + BYTES_PER_PART * scope.parts
    if isinstance(statement := scope.statement, tree.Let) and statement.parameters is not None:
        size += _BYTES_PER_CHARACTER_OF_SYNTAX * len(statement.span.text)
    return size
