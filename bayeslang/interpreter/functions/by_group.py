"""Summaries by group, as in `mean d.x given d.g`. An event after `given` picks rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, dates
from bayeslang.interpreter.operands.elementwise import apply
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.inspection import is_known_list, tuple_parts
from bayeslang.interpreter.values.keys import KeyOrigin, Keys, combined
from bayeslang.interpreter.values.kinds import EVENT
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate
from bayeslang.render.constants import shown
from bayeslang.syntax import tree


def summary(scope: Scope, word: str, value: ScriptValue, node: tree.Call | tree.Question) -> Quantity:
    """`value` is that of the node's first argument."""
    return dates.of_statistic(word, value, partial(_of_numbers, scope, word, node))


def _of_numbers(scope: Scope, word: str, node: tree.Call | tree.Question, value: ScriptValue) -> Quantity:
    subject = node.arguments[0].span
    if word not in data.STATISTICS:
        hint = "groups have a `count`, `sum`, `mean`, `median`, `sd`, `variance`, `min` and `max`"
        raise BayesError(f"`{word}` takes no `given` for a list with nothing random in it", hint, node.span)
    given = [(part, each) for each in node.given for part in _parts(scope, each, subject)]
    values = _subject(word, value, given[0][0], subject)
    (values, *paired), _ = conversions.aligned([values, *(part for part, _ in given)], node.span)
    by = [part.term for part in paired if part.kind != EVENT]
    events = [part for part in paired if part.kind == EVENT]
    picked = apply(scope, ops.both, events, node.span, EVENT).term if events else True
    query = partial(_query, scope, word, values.term, picked, by)
    columns, sizes, found, kept = reading.once(scope, ("by group", word), [values.term, picked, *by], query)
    if not len(kept):
        if word in ("count", "sum") and not by:
            return Quantity(0)
        raise BayesError(f"no row is left to give the `{word}` of {quoted(subject)}", None, node.span)
    keys = None
    if by:
        text = ", ".join(dict.fromkeys(words(each.span) for part, each in given if part.kind != EVENT))
        name = f"{word}({brief(subject)} given {', '.join(brief(each.span) for each in node.given)})"
        keys = Keys(combined([column[kept] for column in columns]), origins=KeyOrigin.of(name, by, text))
    if word in ("sd", "variance") and sizes[kept].min() < 2:
        group = f"the group `{shown(keys.values[sizes[kept].argmin()])}`" if keys else "this"
        hint = "leave such groups out with a condition after `given`"
        raise BayesError(
            f"the sample `{word}` needs at least two values, and {group} has one", hint, node.span
        )
    return conversions.rearranged(Quantity.of(found), kept if by else int(kept[0]), keys)


def _query(
    scope: Scope, word: str, term: Term, picked: Term, by: Sequence[Term]
) -> tuple[list[Array], Array, Estimate, Array]:
    """The keys, sizes and statistics of the groups, and the positions of those whose rows are `picked`.

    The event is one more key, and no filter, so that all the statement's reads leave out the same rows.
    """
    if not by and len(pairing.tables_of(term, picked)) == 1:
        values, rows = (reading.from_lists(scope, each) for each in (term, picked))
        if values is not None and rows is not None:
            term, picked = values[rows], True
    if picked is True:
        columns, sizes, found = data.by_group(word, term, by, scope.reads)
        return columns, sizes, found, np.arange(len(sizes))
    term = term if word == "count" else ops.where(picked, term, 0)
    (holds, *columns), sizes, found = data.by_group(word, term, [picked, *by], scope.reads)
    return columns, sizes, found, np.flatnonzero(holds)


def _parts(scope: Scope, node: tree.Expression, subject: Span) -> Sequence[Quantity]:
    value = scope.value(node)
    parts = tuple_parts(value)
    if not all(map(is_known_list, parts)):
        hint = "after `given` come columns to group by, or conditions that pick rows"
        raise BayesError(
            f"{quoted(subject)} has nothing random in it, so `given` has no effect", hint, node.span
        )
    return [conversions.as_quantity(part, node.span) for part in parts]


def _subject(word: str, value: ScriptValue, first: Quantity, span: Span) -> Quantity:
    """A table's rows are counted through the first thing that they are grouped by."""
    if word == "count" and isinstance(value, data.DataTable):
        if any(column.table is not value for column in data.columns_of(first.term)):
            hint = f"take the columns after `given` from {quoted(span)}"
            raise BayesError(f"{quoted(span)} is grouped by a column of another table", hint, span)
        return first
    if word == "count" and isinstance(value, Items) and value.keys is not None:  # A dict of lists.
        return first
    quantity = conversions.as_quantity(value, span, "a column or a list")
    if not is_known_list(quantity):
        hint = "a random quantity is conditioned inside a question, as in `mean(sum(x) given a)`"
        raise BayesError(
            f"only a column or a known list has a `{word}` by group, not {quoted(span)}", hint, span
        )
    return quantity if word == "count" else conversions.as_number(quantity, span)
