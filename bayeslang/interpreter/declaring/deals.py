"""`prior hand[1..5] ~ deal(LIST)`: draws without replacement."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.declared_laws import variable_type
from bayeslang.interpreter.expressions import labels
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.values.inspection import constants_of, table_keys_of
from bayeslang.interpreter.values.keys import tally
from bayeslang.interpreter.values.kinds import EVENT, NUMERIC, TUPLE, kind_of
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import mismatch, plural, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Term, Variable
from bayeslang.model.laws.dealing import Pack, UnknownPack
from bayeslang.model.ranges import is_whole, possible_values
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree

MOST_DEALT = 1000
"""Each card's law mentions all those before it, so the work grows as the square of their number."""


def is_deal(scope: Scope, statement: tree.Declare) -> bool:
    return is_call_of(statement.distribution, "deal") and not scope.is_variable("deal")


def checked_call(statement: tree.Declare) -> tree.Call:
    node = statement.distribution
    assert isinstance(node, tree.Call)
    check_arity(node, 1, "deal([…])")
    if statement.where is not None:
        hint = "state the condition with `observe`, or leave those members out of the list"
        raise BayesError("`deal` takes no `where`", hint, statement.where.span)
    return node


def dealt(scope: Scope, statement: tree.Declare, names: Sequence[str]) -> list[ScriptValue]:
    """A card for each name, from one pack."""
    node = checked_call(statement)
    values, counts = _members(scope, node.arguments[0])

    def too_few(_: int | None) -> BayesError:
        has, hint = "can have too few members", "bound it in the prior"
        if isinstance(size, int):
            has, hint = f"has {plural(size, 'member')}, too few", "to draw with replacement, leave out `deal`"
        return BayesError(f"{quoted(node.arguments[0].span)} {has} to deal {len(names):,}", hint, node.span)

    size: Term = collected(ops.add(*counts)) if isinstance(counts, list) else int(counts.sum())
    check_within(scope, size, Interval(len(names)), too_few)
    if len(names) > MOST_DEALT:
        hint = "for the number of successes in a large sample, use `hypergeometric`"
        raise LimitError(f"`deal` gives at most {MOST_DEALT:,} members, not {len(names):,}", hint, node.span)
    kind = kind_of(values)
    numbered = np.arange(len(values)) if kind == TUPLE else values
    if isinstance(counts, list):
        check_length(len(values) * len(names))
    pack = UnknownPack(numbered, counts, len(names)) if isinstance(counts, list) else Pack(numbered, counts)
    cards: list[Variable] = []
    for name in names:
        cards.append(variable_type(statement)(name, law=pack.next_card(cards)))
    return [lists.picked(values, card) if kind == TUPLE else Quantity(card, kind) for card in cards]


def _members(scope: Scope, node: tree.Expression) -> tuple[Array, Array | list[Term]]:
    """The different members, and how many there are of each: terms, if that rests on unknowns."""
    if isinstance(node, tree.Collection):
        labels.introduce_labels(scope, node.items)
    value = scope.value(node)
    members = lists.as_list(scope, value, node.span)
    if (keys := table_keys_of(value)) is not None:
        return keys, _counts(scope, members, node.span)
    constants = None if isinstance(members, Items) and members.present else constants_of(members)
    if constants is None:
        return _unknown_members(members, node.span)
    values, counts = tally(constants)
    return values, np.ones(len(values), dtype=np.int64) if counts is None else counts


def _counts(scope: Scope, table: Quantity | Items, span: Span) -> Array | list[Term]:
    def error(_: int | None = None) -> BayesError:
        hint = "say how many there are of each, as in `{red: 5, blue: 3}`"
        return BayesError(f"the numbers in {quoted(span)} must be counts", hint, span)

    if not isinstance(table, Quantity) or table.kind not in NUMERIC or not is_whole(table.term):
        raise error()
    check_within(scope, table.term, Interval(0), error)
    if not table.is_constant:
        return vectors.elements(table.term)
    if to_float(table.array).sum() > 1e15:
        raise error()
    return table.array.astype(np.int64)


def _unknown_members(members: Quantity | Items, span: Span) -> tuple[Array, list[Term]]:
    found: dict[Value, list[Term]] = defaultdict(list)
    for item, there in lists.each(members):
        if not isinstance(item, Quantity) or item.is_list or (values := possible_values(item.term)) is None:
            raise mismatch(members, "a list of known values, or of finite unknowns", span)
        for value in [False, True] if item.kind == EVENT else values.tolist():
            found[value].append(ops.both(there, ops.equal(item.term, value)))
    return arithmetic.array(list(found)), [ops.add(0, *events) for events in found.values()]
