"""`prior hand[1..5] ~ deal(LIST)`: draws without replacement."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.declared_laws import variable_type
from bayeslang.interpreter.expressions import labels
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.values.inspection import constants_of, table_keys_of
from bayeslang.interpreter.values.keys import tally
from bayeslang.interpreter.values.kinds import TUPLE, kind_of
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import mismatch, plural, quoted
from bayeslang.model.expression import Variable, always
from bayeslang.model.laws.dealing import Pack
from bayeslang.model.ranges import is_whole
from bayeslang.numerics.arithmetic import Array, to_float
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
    if len(names) > (size := int(counts.sum())):
        message = (
            f"{quoted(node.arguments[0].span)} has {plural(size, 'member')}, too few to deal {len(names):,}"
        )
        raise BayesError(message, "to draw with replacement, leave out `deal`", node.span)
    if len(names) > MOST_DEALT:
        hint = "for the number of successes in a large sample, use `hypergeometric`"
        raise LimitError(f"`deal` gives at most {MOST_DEALT:,} members, not {len(names):,}", hint, node.span)
    kind = kind_of(values)
    pack = Pack(np.arange(len(values)) if kind == TUPLE else values, counts)
    cards: list[Variable] = []
    for name in names:
        cards.append(variable_type(statement)(name, law=pack.next_card(cards)))
    return [lists.picked(values, card) if kind == TUPLE else Quantity(card, kind) for card in cards]


def _members(scope: Scope, node: tree.Expression) -> tuple[Array, Array]:
    """The different members, and how many there are of each. A table gives those numbers."""
    if isinstance(node, tree.Collection):
        labels.introduce_labels(scope, node.items)
    value = scope.value(node)
    members = lists.as_list(scope, value, node.span)
    constants = None if isinstance(members, Items) and members.present else constants_of(members)
    if constants is None:
        raise mismatch(members, "a list of known values", node.span)
    if (keys := table_keys_of(value)) is None:
        values, counts = tally(constants)
        return values, np.ones(len(values), dtype=np.int64) if counts is None else counts
    if not is_whole(constants) or not always(constants >= 0) or to_float(constants).sum() > 1e15:
        message = f"the numbers in {quoted(node.span)} must be counts"
        raise BayesError(message, "say how many there are of each, as in `{red: 5, blue: 3}`", node.span)
    return keys, constants.astype(np.int64)
