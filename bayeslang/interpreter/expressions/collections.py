"""Lists, sets, tables and tuples."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import conversions
from bayeslang.interpreter.expressions.doubts import weight_of
from bayeslang.interpreter.expressions.labels import introduce_labels
from bayeslang.interpreter.expressions.ranges import random_range
from bayeslang.interpreter.keys import Keys, tally
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import (
    NUMBER,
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
from bayeslang.interpreter.wording import mismatch, quoted, shown
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.numerics.weight import Weight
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
    method = max(item.doubt.method for item in items if item.doubt)
    return Quantity(term, kind, keys, Doubt(errors, method, _weights(items)))


def _weights(items: Sequence[Quantity]) -> Weight | None:
    """The items as weights, if one of them lies past the range of floats and none is negative."""
    kept = (item.doubt.weight for item in items if item.doubt and item.doubt.weight)
    if not any(weight.is_past_floats for weight in kept):
        return None
    weights = [weight for item in items if item.kind == NUMBER and (weight := weight_of(item))]
    return Weight.stack(weights) if len(weights) == len(items) else None


def as_list(scope: Scope, value: Meaning, span: Span) -> Quantity | Items:
    """A list, range, set, table or column as a vector or as items."""
    if isinstance(value, Set):
        value = value.members
    if isinstance(value, Range) and any(isinstance(end, Expr) for end in value):
        return random_range(value, span)
    if isinstance(value, Items):
        return value
    quantity = conversions.materialised(scope, conversions.as_quantity(value, span, "a list"))
    if size_of(quantity.term) is None:
        raise scope.placed(mismatch(quantity, "a list", span), span)
    return quantity


def numbers(scope: Scope, value: Meaning, span: Span) -> Quantity:
    """A vector of numbers that is not empty."""
    values = conversions.as_number(as_list(scope, value, span), span)
    if not length(values):
        raise BayesError(f"{quoted(span)} is empty", None, span)
    return values


def is_known(value: Meaning) -> bool:
    """Whether it holds constants alone."""
    if isinstance(value, Items | Tuple):
        return not getattr(value, "present", None) and all(map(is_known, value.items))
    return isinstance(value, Quantity) and value.is_constant


def distinct(values: Quantity | Items) -> Quantity | Items:
    """Each member once, in the order of their first appearance. Two unknowns are two members."""
    if isinstance(values, Quantity) and values.is_constant and not values.doubt:
        return Quantity(tally(values.term)[0], values.kind)
    found: dict[object, tuple[Meaning, Term]] = {}
    for position in range(length(values)):
        check_time()
        item = item_at(values, position)
        there = values.present[position] if isinstance(values, Items) and values.present else True
        first, before = found.get(key := _identity(item), (item, False))
        found[key] = first, ops.either(before, there)
    return masked([item for item, _ in found.values()], [there for _, there in found.values()])


def _identity(item: Meaning) -> object:
    if isinstance(item, Tuple):
        return tuple(map(_identity, item.items))
    if isinstance(item, Quantity) and isinstance(item.term, np.ndarray):
        return "list", tuple(item.term.tolist())
    return item.term if isinstance(item, Quantity) else ("object", id(item))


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


def long_list(scope: Scope, node: tree.Numbers) -> Quantity:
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


def table(scope: Scope, node: tree.Table) -> Meaning:
    labels, written = _written(node.keys), _written(node.values)
    if labels is not None and written is not None:
        values = arithmetic.array(written)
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


def picked(values: arithmetic.Array, position: Term, doubt: Doubt | None = None) -> Meaning:
    """One of an array's constants, which may be tuples."""
    whole = unzipped(constant(values))
    if isinstance(whole, Tuple):
        columns = map(arithmetic.array, zip(*values.tolist(), strict=True))
        return Tuple(tuple(picked(column, position) for column in columns))
    if isinstance(whole, Items):
        raise BayesError("these values must all be tuples of one length, or none of them")
    return Quantity(vectors.take(values, position), whole.kind, None, doubt)
