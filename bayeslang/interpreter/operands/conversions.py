"""A value as the type that its place needs, or the error that says what it is instead."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import outcomes
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.inspection import key_of, labels_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import CELL, EVENT, NUMBER, NUMERIC, common_kind, kind_of
from bayeslang.interpreter.values.types import (
    Chain,
    Choice,
    Correlations,
    Distribution,
    Function,
    Items,
    JointNormal,
    Outcome,
    Quantity,
    Range,
    ScriptValue,
    Set,
    has_rows,
)
from bayeslang.interpreter.values.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Term, as_array, as_value, size_of
from bayeslang.model.inputs import check_values, is_stated
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree


def as_quantity(value: ScriptValue, span: Span, wanted: str = "a value or a list") -> Quantity:
    if type(value) is Quantity:
        return value
    if isinstance(value, Range) and isinstance(value.low, int) and isinstance(value.high, int):
        return Quantity(whole_numbers(value.low, value.high))
    if isinstance(value, Choice):
        options = [as_quantity(each, span, wanted) for each in value.options]
        return selected(value.position, options, span)
    if isinstance(value, Chain) and value.present:
        return value.present
    raise mismatch(value, wanted, span, _hint(value, brief(span)))


def _hint(value: ScriptValue, text: str) -> str | None:
    if isinstance(value, Distribution | JointNormal | Correlations):
        return f"name a draw from it, as in `prior x ~ {text}`, and use that"
    if isinstance(value, data.DataTable):
        return f"pick a column, as in `{text}.{value.names[0]}`" if value.names else None
    if isinstance(value, Range) or (isinstance(value, Items) and value.present):
        return "its length is random; `sum`, `prod`, `count`, `min`, `max` and `for` take such a list"
    hints = {Set: "a list has square brackets", Function: f"call it, as in `{text}(…)`"}
    return hints.get(type(value))


def whole_numbers(low: int, high: int) -> arithmetic.Array:
    check_length(high - low + 1)
    if max(abs(low), abs(high)) < 2**62:
        return np.arange(low, high + 1)
    return arithmetic.array(range(low, high + 1) if low <= high else [])


def as_number(value: ScriptValue, span: Span) -> Quantity:
    quantity = value if type(value) is Quantity else as_quantity(value, span, "a number")
    if quantity.kind not in NUMERIC:
        hint = "a table gives labels numbers, as in `{low: 1, high: 2}[x]`"
        raise mismatch(quantity, "a number", span, hint)
    return quantity


def as_event(value: ScriptValue, span: Span) -> Quantity:
    """An event whose term is true or false, where a Bernoulli variable's is 1 or 0."""
    quantity = as_quantity(value, span, "an event")
    term = quantity.term
    if quantity.kind not in (EVENT, CELL):
        example = "> 0" if quantity.kind == NUMBER else "= …"
        raise mismatch(quantity, "an event", span, f"compare it, as in `{brief(span)} {example}`")
    if quantity.kind == CELL or (isinstance(term, Apply) and term.operator in _LOGICAL):
        return quantity
    return quantity._replace(term=ops.equal(term, 1))


_LOGICAL = (*ops.COMPARISONS, *ops.CONNECTIVES)


def number(scope: Scope, node: tree.Expression, value: ScriptValue | None = None) -> Quantity:
    """The number at `node`, whose `value` may have been found already."""
    value = scope.value(node) if value is None else value
    if type(value) is Quantity and value.kind is NUMBER:
        return value
    try:
        return as_number(value, node.span)
    except BayesError as error:
        raise scope.placed(error, node.span) from None


def event(scope: Scope, node: tree.Expression, value: ScriptValue | None = None) -> Quantity:
    """The event at `node`, whose `value` may have been found already."""
    value = scope.value(node) if value is None else value
    try:
        return as_event(value, node.span)
    except BayesError as error:
        if key_of(value) is not None or isinstance(value, Set):
            error.hint = _comparison_hint(scope, node.span, key_of(value))
        raise scope.placed(error, node.span) from None


def _comparison_hint(scope: Scope, span: Span, value: arithmetic.Value | None) -> str:
    """`value` is None for a set."""
    owners = (name for name, binding in scope.bindings() if value in labels_of(binding.value))
    unknowns = (name for name, binding in scope.bindings() if binding.entry.is_random)
    name = next(owners, None) or next(unknowns, "x")
    return f"write the whole comparison, as in `{name} {'in' if value is None else '='} {brief(span)}`"


def known(scope: Scope, quantity: Quantity, span: Span, what: str) -> Quantity:
    """A quantity that has no unknown in it, though it may have columns."""
    if isinstance(quantity.term, Expr) and not data.is_data(quantity.term):
        check_values(quantity.term.variables, span)
        raise scope.placed(BayesError(f"{what} must be known, and {quoted(span)} is random"), span)
    return quantity


def stated(scope: Scope, quantity: Quantity, span: Span, what: str) -> Quantity:
    """One that is known, or is a formula in symbols."""
    return quantity if is_stated(quantity.term) else known(scope, quantity, span, what)


def single(scope: Scope, quantity: Quantity, span: Span, what: str) -> Number:
    """One constant, from a number or an event."""
    if isinstance(quantity.term, Expr | np.ndarray):
        raise mismatch(known(scope, quantity, span, what), "a single value", span)
    return quantity.number


def count(scope: Scope, node: tree.Expression, what: str) -> int:
    size = single(scope, number(scope, node), node.span, what)
    if size < 0 or size % 1 != 0:
        raise BayesError(f"{what} must be a whole number that is not negative", None, node.span)
    return int(size)


def text(scope: Scope, node: tree.Expression, what: str, hint: str) -> str:
    value = scope.value(node)
    if not isinstance(value, Quantity) or not isinstance(value.term, str):
        raise mismatch(value, what, node.span, hint)
    return value.term


def file_name(scope: Scope, node: tree.Expression) -> str:
    head = node.table if isinstance(node, tree.Column) else node
    if isinstance(head, tree.Name) and (head is not node or scope.lookup(head.name) is None):
        raise BayesError(
            f"{quoted(node.span)} is not a file's name", f'write "{brief(node.span)}"', node.span
        )
    return text(scope, node, "a file's name", 'put it in quotes, as in "trial.csv"')


def not_empty(quantity: Quantity, span: Span) -> Quantity:
    if size_of(quantity.term) == 0:
        raise BayesError(f"{quoted(span)} is empty", None, span)
    return quantity


def materialised(scope: Scope, quantity: Quantity) -> Quantity:
    """A quantity with real lists for its columns."""
    if not has_rows(quantity.term):
        return quantity
    return reading.once(
        scope, (quantity.kind, quantity.keys), [quantity.term], lambda: _read(scope, quantity)
    )


def read_together(scope: Scope, quantities: Sequence[Quantity], span: Span) -> Sequence[Quantity]:
    """Quantities that pair up, with their columns read in one query so that the rows stay paired."""
    quantities, _ = aligned(quantities, span)
    terms = [each.term for each in quantities]
    if not any(map(data.has_columns, terms)):
        return quantities
    read = reading.once(scope, "lists", terms, lambda: data.materialise(terms, scope.reads))
    pairs = zip(quantities, read, strict=True)
    return [
        each._replace(term=term) if isinstance(term, Expr) else Quantity(term, kind_of(term))
        for each, term in pairs
    ]


def _read(scope: Scope, quantity: Quantity) -> Quantity:
    keys, positions = pairing.row_keys(quantity) or (None, 0)
    term, *read = outcomes.with_lists(scope, [quantity.term, positions][: 2 if keys else 1])
    if quantity.kind == NUMBER and kind_of(term) not in NUMERIC:
        raise BayesError("a column of text stands where numbers are needed")
    return with_keys(Quantity(term, kind_of(term) if quantity.kind == CELL else quantity.kind), keys, *read)


def with_keys(rows: Quantity, keys: Keys | None, positions: Term = 0) -> Quantity:
    """Rows under the keys at `positions`, if no key has two."""
    if keys is None:
        return rows
    positions = as_array(positions)
    present, firsts = np.unique(positions, return_index=True)
    if len(present) < len(positions) or not len(present) or present[0] < 0:
        return rows
    return rearranged(rows, firsts, keys.at(present))


def rearranged(quantity: Quantity, positions: Term, keys: Keys | None = None) -> Quantity:
    """The elements at `positions`."""
    term, kind, _, error, method, weight = quantity
    if method == Method.EXACT or isinstance(positions, Expr):
        return Quantity(vectors.take(term, positions), kind, keys)
    error = error[np.asarray(positions)] if isinstance(error, np.ndarray) and error.ndim else error
    return Quantity(vectors.take(term, positions), kind, keys, error, method, weight and weight[positions])


def aligned(operands: Sequence[Quantity], span: Span) -> tuple[Sequence[Quantity], Keys | None]:
    """Operands whose lists pair up, and the keys of the result."""
    if not any(operand.is_list for operand in operands if type(operand.term) is not int):
        return operands, None
    operands = _from_several_tables(operands)
    places, keys = pairing.pair(operands, span)
    pairs = zip(operands, places, strict=True)
    return [operand if place is None else rearranged(operand, place, keys) for operand, place in pairs], keys


def _from_several_tables(operands: Sequence[Quantity]) -> Sequence[Quantity]:
    """Rows of different tables that keep their keys, as in `(rate - old.x) - (rate - new.x)`, pair by key."""
    terms = [operand.term for operand in operands]
    if sum(map(data.has_columns, terms)) < 2 or len(pairing.tables_of(*terms)) < 2:
        return operands
    found = {
        i: by_key
        for i, x in enumerate(operands)
        if data.has_columns(x.term) and (by_key := pairing.row_keys(x))
    }
    if len(found) < 2:
        return operands
    read = list(operands)
    for i, (keys, positions) in found.items():
        term, positions = data.materialise([terms[i], positions], data.Reads())
        keyed = with_keys(Quantity(term, operands[i].kind), keys, positions)
        read[i] = operands[i] if keyed.keys is None else keyed
    return read


def aligned_with_laws(
    operands: Sequence[Quantity], laws: Sequence[Distribution], span: Span, laws_lead: bool = False
) -> tuple[list[Quantity], list[Distribution], Keys | None]:
    """The same with distributions, whose parameters are their lists. The first keys set the order."""
    draws = [Quantity(Outcome("draw", each.law.size, each.law), keys=each.keys) for each in laws]
    if not any(each.is_list for each in (*draws, *operands)):
        return list(operands), list(laws), None
    places, keys = pairing.pair([*draws, *operands] if laws_lead else [*operands, *draws], span)
    places = places[len(laws) :] + places[: len(laws)] if laws_lead else places
    return (
        [x if at is None else rearranged(x, at, keys) for x, at in zip(operands, places, strict=False)],
        [
            x if at is None else x._replace(law=x.law.element(at), keys=keys)
            for x, at in zip(laws, places[len(operands) :], strict=True)
        ],
        keys,
    )


def selected(index: Quantity, options: Sequence[Quantity], span: Span) -> Quantity:
    """The option at a position that is random or a list."""
    (index, *options), keys = aligned([index, *options], span)
    position = index.term
    terms, kind = [option.term for option in options], common_kind(option.kind for option in options)
    if len(terms) > 2 and not any(isinstance(term, Expr | np.ndarray) for term in terms):
        term = vectors.take(arithmetic.array(terms), position)
    else:
        term = ops.select(position, *terms)
    method = max(option.method for option in options)
    if method == Method.EXACT or isinstance(term, Expr):
        return Quantity(term, kind, keys)
    errors = [option.error for option in options]
    error = ops.maximum(*errors) if isinstance(position, Expr) else ops.select(position, *errors)
    return Quantity(term, kind, keys, arithmetic.to_float(as_value(error)), method)
