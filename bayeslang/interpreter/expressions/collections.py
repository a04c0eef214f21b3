"""Lists, ranges, sets, tables and tuples."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import conversions
from bayeslang.interpreter.hazards import confine, forbid
from bayeslang.interpreter.keys import Keys, tally
from bayeslang.interpreter.scope import PREDEFINED, Scope
from bayeslang.interpreter.values import (
    Doubt,
    Items,
    Meaning,
    Quantity,
    Range,
    Set,
    Tuple,
    Weighted,
    common_kind,
    constant,
    key_of,
    kind_of,
)
from bayeslang.interpreter.wording import mismatch, quoted, shown, suggestion
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.syntax import tree


def listed(items: Sequence[Meaning], keys: Keys | None = None) -> Quantity | Items:
    """Values as one vector, if they are all scalars."""
    if not all(type(item) is Quantity and not item.is_list for item in items):
        return Items(tuple(items), keys)
    term = vectors.stack(*[item.term for item in items])
    kind = common_kind([item.kind for item in items])
    if isinstance(term, Expr) or not any(item.doubt for item in items):
        return Quantity(term, kind, keys)
    errors = np.array([item.doubt.error if item.doubt else 0.0 for item in items])
    return Quantity(term, kind, keys, Doubt(errors, max(item.doubt.method for item in items if item.doubt)))


def as_list(scope: Scope, value: Meaning, span: Span) -> Quantity | Items:
    """A list, range, set, table or column as a vector or as items."""
    if isinstance(value, Set):
        value = value.members
    if isinstance(value, Range) and any(isinstance(end, Expr) for end in value):
        return _random_range(value, span)
    if isinstance(value, Items):
        return value
    quantity = conversions.materialised(scope, conversions.as_quantity(value, span, "a list"))
    if size_of(quantity.term) is None:
        raise scope.placed(mismatch(quantity, "a list", span), span)
    return quantity


def _random_range(value: Range, span: Span) -> Items:
    lows, highs = bounds(value.low), bounds(value.high)
    if lows.low == -math.inf or highs.high == math.inf:
        message = f"the range {quoted(span)} depends on an unknown that has no bound"
        raise BayesError(message, "give that unknown a finite prior, or bound it with `where`", span)
    numbers = conversions.whole_numbers(math.ceil(lows.low), math.floor(highs.high)).tolist()
    present = []
    for k in numbers:
        check_time()
        above, below = (
            k >= lows.high or ops.at_most(value.low, k),
            k <= highs.low or ops.at_most(k, value.high),
        )
        present.append(ops.both(above, below))
    return Items(tuple(map(Quantity, numbers)), None, tuple(present))


def length(values: Quantity | Items) -> int:
    return len(values.items) if isinstance(values, Items) else size_of(values.term) or 0


def each(scope: Scope, value: Meaning, span: Span) -> Iterator[tuple[Meaning, Term]]:
    """The elements of a list, each with the event that it is there."""
    values = as_list(scope, value, span)
    for position in range(length(values)):
        check_time()
        present = values.present[position] if isinstance(values, Items) and values.present else True
        yield item_at(values, position), present


def item_at(values: Quantity | Items, position: int) -> Meaning:
    if isinstance(values, Items):
        return values.items[position]
    item = conversions.rearranged(values, position)
    return item._replace(kind=kind_of(item.term)) if item.is_constant else item


def unzipped(value: Meaning) -> Meaning:
    """A list of tuples as a tuple of lists; anything else as it is."""
    if not isinstance(value, Items) or value.present or not all(type(x) is Tuple for x in value.items):
        return value
    if len({len(item.items) for item in value.items}) != 1:
        return value
    return Tuple(tuple(listed(part) for part in zip(*(item.items for item in value.items), strict=True)))


def collection(scope: Scope, node: tree.Collection) -> Meaning:
    if node.kind == "tuple":
        return Tuple(tuple(map(scope.value, node.items)))
    check_length(len(node.items))
    if (written := _written(node.items)) is not None:
        values = constant(arithmetic.array(written))
        return values if node.kind == "list" else Set(values)
    if node.kind == "list":
        return _joined(scope, list(map(scope.value, node.items)), node, lambda x: isinstance(x, Range))
    introduce_labels(scope, node.items)
    members = list(map(scope.value, node.items))
    return Set(_joined(scope, members, node, lambda x: isinstance(x, Range) or getattr(x, "is_list", False)))


def numbers(scope: Scope, node: tree.Numbers) -> Quantity:
    check_length(len(node.values))
    return Quantity(arithmetic.array(node.values))


def _written(nodes: Sequence[tree.Expression]) -> list[arithmetic.Value] | None:
    """The values of plain literals, which long lists and the tables of networks consist of."""
    values = []
    for node in nodes:
        if type(node) is tree.Constant:
            values.append(node.value)
        elif (
            type(node) is tree.Unary
            and node.operator == "-"
            and type(number := node.operand) is tree.Constant
        ):
            if isinstance(number.value, str):
                return None
            values.append(-number.value)
        else:
            return None
    return values


def _joined(scope: Scope, items: list[Meaning], node: tree.Collection, spreads: Meaning) -> Meaning:
    """The items as a list, in which those that `spreads` picks stand for their elements."""
    if not any(map(spreads, items)):
        return listed(items)
    if len(items) == 1:
        return items[0]._replace(keys=None) if isinstance(items[0], Quantity) else items[0]
    parts = [as_list(scope, item, node.span) if spreads(item) else listed([item]) for item in items]
    check_length(sum(map(length, parts)))
    pairs = [pair for part in parts for pair in each(scope, part, node.span)]
    return masked([item for item, _ in pairs], [present for _, present in pairs])


def masked(items: Sequence[Meaning], present: Sequence[Term]) -> Quantity | Items:
    return (
        listed(items) if all(each is True for each in present) else Items(tuple(items), None, tuple(present))
    )


def introduce_labels(scope: Scope, members: Sequence[tree.Expression]) -> None:
    """Makes labels of the bare names among a set's members or a table's keys that are not defined."""
    if all(type(member) is tree.Constant for member in members):
        return
    tuples = [each.items for each in members if isinstance(each, tree.Collection) and each.kind == "tuple"]
    for position in range(max(map(len, tuples), default=0)):
        introduce_labels(scope, [items[position] for items in tuples if position < len(items)])
    names = [member for member in members if isinstance(member, tree.Name)]
    variables = [name for name in names if scope.is_variable(name.name)]
    labels = [name for name in names if not scope.is_variable(name.name)]
    if all(name.name in PREDEFINED for name in labels):
        return
    for name in labels:
        if variables and scope.lookup(name.name) is None:
            raise _half_labels(scope, name, variables[0])
        scope.labels[name.name] = name.span


def _half_labels(scope: Scope, label: tree.Name, variable: tree.Name) -> BayesError:
    message = f"`{variable.name}` is a variable, but `{label.name}` beside it is not defined"
    near = suggestion(label.name, (name for name, _ in scope.bindings() if name != variable.name))
    hint = f'if they are all labels, write "{variable.name}" in quotes'
    return BayesError(message, f"{near} {hint}" if near else hint, label.span, scope.declared(variable.span))


def table(scope: Scope, node: tree.Table) -> Meaning:
    labels, numbers = _written(node.keys), _written(node.values)
    if labels is not None and numbers is not None:
        values = arithmetic.array(numbers)
        return Quantity(values, kind_of(values), table_keys(labels, node.span))
    introduce_labels(scope, node.keys)
    return tabulated(list(map(scope.value, node.keys)), list(map(scope.value, node.values)), node.span)


def tabulated(keys: Sequence[Meaning], values: Sequence[Meaning], span: Span) -> Meaning:
    constants = list(map(key_of, keys))
    if None in constants:
        return Weighted(tuple(keys), listed(values))
    return listed(values, table_keys(constants, span))


def table_keys(keys: Sequence[arithmetic.Value] | arithmetic.Array, span: Span) -> Keys:
    values = keys if isinstance(keys, np.ndarray) else arithmetic.array(keys)
    if isinstance(keys, np.ndarray) or len(set(keys)) < len(keys):
        distinct, counts = tally(values)
        if counts is not None:
            message = f"the key `{shown(distinct[counts.argmax()])}` comes twice in this table"
            raise BayesError(message, "give each key one row", span)
    return Keys(values, of_table=True)


def interval(scope: Scope, node: tree.Range) -> Range:
    return Range(_end(scope, node.low), _end(scope, node.high))


def _end(scope: Scope, node: tree.Expression) -> Term:
    end = conversions.number(scope, node)

    def complain(_: int | None) -> BayesError:
        hint = "for other steps use `linspace(0, 1, 101)`, and for an interval `low < x < high`"
        return BayesError(
            f"a range's ends are whole numbers, and {quoted(node.span)} is not", hint, node.span
        )

    if isinstance(end.term, np.ndarray) or size_of(end.term) is not None:
        raise mismatch(end, "a single number", node.span)
    if isinstance(end.term, Expr):
        check_whole(scope, end.term, complain)
        return end.term
    if end.term % 1 != 0:
        raise complain(None)
    return int(end.term)


def check_whole(scope: Scope, term: Term, complain: Meaning) -> None:
    if type(term) is int:
        return
    if not isinstance(term, Expr):
        forbid(scope, arithmetic.unequal(term % 1, 0), complain)
    elif not is_whole(term):
        confine(scope, ops.subtract(term, fn.floor(term)), Interval(0, 0), complain)


def picked(values: arithmetic.Array, position: Term, doubt: Doubt | None = None) -> Meaning:
    """One of an array's constants, which may be tuples."""
    whole = unzipped(constant(values))
    if isinstance(whole, Tuple):
        columns = map(arithmetic.array, zip(*values.tolist(), strict=True))
        return Tuple(tuple(picked(column, position) for column in columns))
    if isinstance(whole, Items):
        raise BayesError("these values must all be tuples of one length, or none of them")
    return Quantity(vectors.take(values, position), whole.kind, None, doubt)
