"""Comparisons and membership. A label that a variable can never take is an error, not a silent false."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading, ties
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, dates, lists
from bayeslang.interpreter.operands.elementwise import apply, can_hit_a_point
from bayeslang.interpreter.values.constant_errors import as_weight, is_past_floats
from bayeslang.interpreter.values.inspection import is_column, is_constant, key_of, table_keys_of, term_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import CELL, EVENT, LABEL, MIXED, NUMBER, NUMERIC
from bayeslang.interpreter.values.types import (
    Choice,
    Distribution,
    Items,
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
    constant_list,
)
from bayeslang.interpreter.values.wording import brief, quoted, suggestion
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Operator, Term, Variable, as_value, variables_of
from bayeslang.model.ranges import is_whole, possible_values
from bayeslang.numerics.arithmetic import Array, Value, scalar
from bayeslang.render.constants import listing, shown
from bayeslang.syntax import tree

Side = tuple[ScriptValue, Span]
_ORDERS = {"<": ops.less, "<=": ops.at_most, ">": ops.less, ">=": ops.at_most}
_FEW = 20


def comparison(scope: Scope, node: tree.Comparison) -> Quantity:
    """A network is asked about the same few values again and again, so those events are kept."""
    first, second = scope.value(node.operands[0]), node.operands[1]
    if type(first) is not Quantity or type(variable := first.term) is not Variable or first.keys is not None:
        return _chain(scope, node, first)
    if type(second) is not tree.Constant or node.operators != ("=",) or not hasattr(variable, "law"):
        return _chain(scope, node, first)
    if scope.foreseen or (first.kind == NUMBER and (scope.inherits or not variable.law.is_discrete)):
        return _chain(scope, node, first)
    key, cache = (variable, first.kind, second.value, type(second.value).__name__), variable.law.cache
    return cache.get(key) or cache.put(key, _chain(scope, node, first))


def _chain(scope: Scope, node: tree.Comparison, first: ScriptValue) -> Quantity:
    left, parts = (first, node.operands[0].span), []
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        right = (_beside(scope, operand, left), operand.span)
        parts.append(_compare(scope, symbol, left, right, node.span))
        left = right
    return parts[0] if len(parts) == 1 else apply(scope, ops.both, parts, node.span, EVENT)


def _beside(scope: Scope, node: tree.Expression, other: Side) -> ScriptValue:
    """Beside a column, a bare name may be the text of its cells."""
    column = other[0]
    if (
        isinstance(node, tree.Name)
        and is_column(column)
        and column.kind == CELL
        and scope.lookup(node.name) is None
    ):
        check_labels(scope, node.name, reading.distinct(scope, column.term), other[1], node.span)
        return Quantity(node.name, LABEL)
    return scope.value_in_every_row(node)


def _compare(scope: Scope, symbol: str, left: Side, right: Side, span: Span) -> Quantity:
    if symbol in _ORDERS:
        x, y = left[0], right[0]
        if isinstance(x, Quantity) and isinstance(y, Quantity):
            x, y = dates.compared(x, y, ordered=True)
        a, b = _ordered(scope, x, left[1]), _ordered(scope, y, right[1])
        if a.is_approximate or b.is_approximate:
            a, b = _in_logarithms(a, b)
        return _below(scope, _ORDERS[symbol], (a, b) if symbol[0] == "<" else (b, a), span)
    if symbol in ("=", "!="):
        return equality(scope, left, right, span, negated=symbol == "!=")
    member = _membership(scope, left, right, span)
    return member if symbol == "in" else apply(scope, ops.negation, (member,), span, EVENT)


def _below(scope: Scope, operator: Operator, sides: Sequence[Quantity], span: Span) -> Quantity:
    sides = [_compared(*sides), _compared(*sides[::-1])]
    event = apply(scope, operator, sides, span, EVENT)
    if not scope.inherits:
        return event
    (lesser, greater), _ = conversions.aligned(sides, span)
    return event._replace(
        term=ties.ordered(scope, event.term, lesser.term, greater.term, operator is ops.less, span)
    )


def _compared(side: Quantity, other: Quantity) -> Quantity:
    """A side that is told its threshold, if it has a use for that."""
    if not isinstance(term := side.term, Apply) or "compared" not in term.operator.rules:
        return side
    if not other.is_constant or other.is_list or other.is_approximate:
        return side
    return side._replace(term=term.operator.rules["compared"](other.term)(*term.arguments))


def _ordered(scope: Scope, value: ScriptValue, span: Span) -> Quantity:
    if isinstance(value, Quantity) and value.kind in (LABEL, MIXED):
        if isinstance(value.term, str) and dates.is_unreadable(value.term):
            raise dates.no_date(value, span)
        error = BayesError(f"{quoted(span)} is a label, and labels have no order", "use `=`, `!=` or `in`")
        raise scope.placed(error, span)
    return conversions.as_number(value, span)


def _in_logarithms(a: Quantity, b: Quantity) -> tuple[Quantity, Quantity]:
    """Probabilities past the range of floats are compared by their logarithms."""
    if (a.is_list or b.is_list) and not (is_past_floats(a) or is_past_floats(b)):
        return a, b
    found = [weight for weight in (as_weight(a), as_weight(b)) if weight]
    if len(found) < 2 or not any(weight.is_past_floats for weight in found):
        return a, b
    a, b = (
        Quantity(scalar(weight.log), keys=each.keys, error=weight.log_error, method=weight.method)
        for each, weight in zip((a, b), found, strict=True)
    )
    return a, b


def equality(scope: Scope, left: Side, right: Side, span: Span, negated: bool = False) -> Quantity:
    if type(left[0]) is not Quantity or type(right[0]) is not Quantity:
        a, b = lists.unzipped(left[0]), lists.unzipped(right[0])
        if isinstance(a, Tuple) and isinstance(b, Tuple):
            if len(a.items) != len(b.items):
                raise BayesError(
                    f"a tuple of {len(a.items)} is compared with one of {len(b.items)}", None, span
                )
            pairs = zip(a.items, b.items, strict=True)
            parts = [equality(scope, (x, left[1]), (y, right[1]), span, negated) for x, y in pairs]
            return apply(scope, ops.either if negated else ops.both, parts, span, EVENT)
        _refuse_set_or_distribution(left, right)
    a, b = conversions.as_quantity(*left), conversions.as_quantity(*right)
    _check_comparable(scope, a, left[1], b, right[1])
    _check_comparable(scope, b, right[1], a, left[1])
    if scope.inherits and {a.kind, b.kind} in ({NUMBER}, {NUMBER, CELL}):
        (x, y), keys = conversions.aligned((a, b), span)
        if (snapped := ties.beside(scope, x.term, y.term, span)) is not x.term:
            return Quantity((ops.unequal if negated else ops.equal)(snapped, y.term), EVENT, keys)
    return apply(
        scope, ops.unequal if negated else ops.equal, dates.compared(a, b, ordered=False), span, EVENT
    )


def _refuse_set_or_distribution(left: Side, right: Side) -> None:
    for kind, symbol in ((Distribution, "~"), (Set, "in")):
        if isinstance(right[0], kind):
            message = f"{quoted(right[1])} is a {kind.__name__.lower()}, which `=` does not compare with"
            raise BayesError(message, f"write `{brief(left[1])} {symbol} {brief(right[1])}`", right[1])


def _check_comparable(scope: Scope, variable: Quantity, span: Span, other: Quantity, where: Span) -> None:
    if variable.is_constant or CELL in (variable.kind, other.kind):
        return
    is_label = other.kind == LABEL or (other.kind == MIXED and other.is_list)
    if variable.kind in NUMERIC and is_label:
        error = BayesError(
            f"{quoted(span)} is a number, so it is never the label {quoted(where)}", None, where
        )
        raise scope.placed(error, span)
    if variable.kind not in NUMERIC and (other.is_constant or other.kind in NUMERIC):
        values = possible_values(variable.term)
        if other.is_constant and (other.kind not in NUMERIC or variable.kind == LABEL):
            check_labels(scope, other.constant, values, span, where)
        elif variable.kind == LABEL:
            raise scope.placed(BayesError(f"{quoted(span)} is a label, so it is never a number"), span)
    elif variable.kind == other.kind == LABEL and scope.declared(span) and scope.declared(where):
        own, others = possible_values(variable.term), possible_values(other.term)
        if own is not None and others is not None and set(own.tolist()).isdisjoint(others.tolist()):
            hint = f"one is among {listing(own)}, and the other among {listing(others)}"
            raise BayesError(f"{quoted(span)} and {quoted(where)} have no label in common", hint, where)


def check_labels(scope: Scope, labels: Value, possible: Array | None, span: Span, where: Span) -> None:
    """Requires that the quantity at `span`, whose values are among `possible`, can take each label."""
    if possible is None:
        return
    known = set(possible.tolist())
    for label in dict.fromkeys(labels.tolist()) if isinstance(labels, np.ndarray) else (labels,):
        if label not in known and label not in scope.foreseen:
            hint = suggestion(label, possible) or f"it is one of {listing(possible)}"
            raise scope.placed(BayesError(f"{quoted(span)} is never `{shown(label)}`", hint, where), span)


def _membership(scope: Scope, left: Side, right: Side, span: Span) -> Quantity:
    value, (members, where) = left[0], right
    if isinstance(members, Choice):
        options = [_membership(scope, left, (option, where), span) for option in members.options]
        return conversions.as_event(conversions.selected(members.position, options, span), span)
    if isinstance(members, Set):
        members = members.members
    elif (keys := table_keys_of(members)) is not None:
        members = constant_list(keys)
    if not isinstance(value, Tuple | Items):
        value = conversions.as_quantity(*left)
        _refuse_continuous(value, members, left[1], span)
    if isinstance(members, Range):
        number = conversions.as_number(*left)
        if number.kind == NUMBER:
            number = number._replace(term=ties.whole(scope, number.term, span))
        return apply(scope, _between, (number, *map(Quantity, members)), span, EVENT)
    members = lists.as_list(scope, members, where)
    if isinstance(value, Quantity) and is_constant(members):
        _check_comparable(scope, value, left[1], members, where)
        listed = members.array
        if value.is_constant or len(listed) > _FEW or not len(listed):
            if value.kind == NUMBER or (value.kind == CELL and members.kind == NUMBER):
                value = value._replace(term=ties.among(scope, value.term, listed, span))
            return apply(scope, partial(_is_among, Keys(listed)), (value,), span, EVENT)
    parts = [
        apply(scope, ops.both, (equality(scope, left, (item, where), span), Quantity(present)), span, EVENT)
        for item, present in lists.each(members)
    ]
    return apply(scope, ops.either, parts, span, EVENT)


def _is_among(keys: Keys, values: Term) -> Term:
    return ops.at_most(0, keys.position(values) if isinstance(values, Expr) else keys.find(values))


def _between(x: Term, low: Term, high: Term) -> Term:
    whole = is_whole(x) or ops.equal(fn.floor(x), x)
    return ops.both(ops.at_most(low, x), ops.at_most(x, high), whole)


def _refuse_continuous(value: Quantity, members: ScriptValue, name: Span, span: Span) -> None:
    term = value.term
    if not isinstance(term, Expr) or value.kind not in NUMERIC or data.has_columns(term):
        return
    if not can_hit_a_point(term):
        low, high = _as_ends(members)
        message = f"{quoted(name)} is continuous, so it is never exactly one of these values"
        raise BayesError(message, f"for an interval, write `{low} < {brief(name)} < {high}`", span)


def _as_ends(members: ScriptValue) -> tuple[str, str]:
    """Two constants may have been meant as the ends of an interval."""
    ends = (
        key_of(members)
        if isinstance(members, Tuple)
        else members
        if isinstance(members, Range)
        else term_of(members)
    )
    if isinstance(ends, tuple | np.ndarray) and len(ends) == 2 and not variables_of(ends):
        return shown(as_value(ends[0])), shown(as_value(ends[1]))
    return "low", "high"
