"""Lists as operands: each is one vector if it can be, and otherwise `Items`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.constant_errors import as_weight
from bayeslang.interpreter.values.inspection import are_all, is_constant
from bayeslang.interpreter.values.keys import Keys, tally
from bayeslang.interpreter.values.kinds import NUMBER, TUPLE, common_kind, kind_of
from bayeslang.interpreter.values.types import Items, Quantity, Range, ScriptValue, Set, Tuple
from bayeslang.interpreter.values.wording import mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, Variable, size_of, variables_of
from bayeslang.model.inputs import check_values
from bayeslang.model.ranges import bounds
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight


def listed(items: Sequence[ScriptValue], keys: Keys | None = None) -> Quantity | Items:
    """Values as one vector, if they are all scalars."""
    if not are_all(items, Quantity) or any(item.is_list for item in items):
        return Items(tuple(items), keys)
    term = vectors.stack(*[item.term for item in items])
    kind = common_kind([item.kind for item in items])
    if isinstance(term, Expr) or not any(item.is_approximate for item in items):
        return Quantity(term, kind, keys)
    errors = np.array([item.error for item in items])
    method = max(item.method for item in items)
    return Quantity(term, kind, keys, errors, method, _weights(items))


def from_tuple(value: ScriptValue) -> ScriptValue:
    """A tuple as the list of its items; anything else as it is."""
    return listed(value.items) if isinstance(value, Tuple) else value


def _weights(items: Sequence[Quantity]) -> Weight | None:
    """The items as weights, if one of them lies past the range of floats and none is negative."""
    if not any(item.weight and item.weight.is_past_floats for item in items):
        return None
    weights = [weight for item in items if item.kind == NUMBER and (weight := as_weight(item))]
    return Weight.stack(weights) if len(weights) == len(items) else None


def as_list(scope: Scope, value: ScriptValue, span: Span) -> Quantity | Items:
    """A list, range, set, table or column as a vector or as items."""
    if isinstance(value, Set):
        value = value.members
    if isinstance(value, Range) and not value.is_constant:
        return random_range(value, span)
    if isinstance(value, Items):
        return value
    quantity = conversions.materialised(scope, conversions.as_quantity(value, span, "a list"))
    if size_of(quantity.term) is None:
        raise scope.placed(mismatch(quantity, "a list", span), span)
    return quantity


def numbers(scope: Scope, value: ScriptValue, span: Span) -> Quantity:
    """A vector of numbers that is not empty."""
    values = conversions.as_number(as_list(scope, value, span), span)
    return conversions.not_empty(values, span)


def is_known(value: object) -> bool:
    """Whether it holds constants alone."""
    if isinstance(value, Tuple) or (isinstance(value, Items) and not value.present):
        return all(map(is_known, value.items))
    return is_constant(value)


def distinct(values: Quantity | Items) -> Quantity | Items:
    """Each member once, in the order of their first appearance. Two unknowns are two members."""
    if is_constant(values) and not values.is_approximate:
        return Quantity(tally(values.array)[0], values.kind)
    found: dict[object, tuple[ScriptValue, Term]] = {}
    for item, there in each(values):
        first, before = found.get(key := _identity(item), (item, False))
        found[key] = first, ops.either(before, there)
    return masked(list(found.values()))


def _identity(item: ScriptValue) -> object:
    if isinstance(item, Tuple):
        return tuple(map(_identity, item.items))
    if isinstance(item, Quantity) and isinstance(item.term, np.ndarray):
        return "list", tuple(item.term.tolist())
    return item.term if isinstance(item, Quantity) else ("object", id(item))


def length(values: Quantity | Items) -> int:
    return len(values.items) if isinstance(values, Items) else size_of(values.term) or 0


def each(values: Quantity | Items) -> Iterator[tuple[ScriptValue, Term]]:
    """The elements of a list, each with the event that it is there."""
    present = values.present if isinstance(values, Items) else None
    for position in range(length(values)):
        check_time()
        yield item_at(values, position), present[position] if present else True


def item_at(values: Quantity | Items, position: int | Variable) -> ScriptValue:
    if isinstance(position, Variable):
        assert isinstance(values, Quantity)
        return Quantity(vectors.take(values.term, position), values.kind)
    if isinstance(values, Items):
        return values.items[position]
    item = conversions.rearranged(values, position)
    return item._replace(kind=kind_of(item.term)) if item.is_constant else item


def unzipped(value: ScriptValue) -> ScriptValue:
    """A list of tuples as a tuple of lists; anything else as it is."""
    if not isinstance(value, Items) or value.present or not are_all(rows := value.items, Tuple):
        return value
    if len({len(row.items) for row in rows}) != 1:
        return value
    return Tuple(tuple(map(listed, zip(*(row.items for row in rows), strict=True))))


def masked(elements: Sequence[tuple[ScriptValue, Term]]) -> Quantity | Items:
    """The list of elements that come with the events that they are there."""
    items, present = tuple(item for item, _ in elements), tuple(there for _, there in elements)
    return listed(items) if all(there is True for there in present) else Items(items, None, present)


def picked(values: arithmetic.Array, position: Term, method: Method = Method.EXACT) -> Quantity | Tuple:
    """One of an array's constants, which may be tuples."""
    if (kind := kind_of(values)) != TUPLE:
        return Quantity(vectors.take(values, position), kind, method=method)
    rows = values.tolist()
    if not are_all(rows, tuple) or len(set(map(len, rows))) != 1:
        raise BayesError("these values must all be tuples of one length, or none of them")
    return Tuple(tuple(picked(arithmetic.array(column), position) for column in zip(*rows, strict=True)))


def random_range(value: Range, span: Span) -> Items:
    lows, highs = bounds(value.low), bounds(value.high)
    if lows.low == -math.inf or highs.high == math.inf:
        check_values(variables_of([value.low, value.high]), span)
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
