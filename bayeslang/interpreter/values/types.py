"""The values that expressions have."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard, TypeVar

import numpy as np

from bayeslang.interpreter.data import DataTable, is_data
from bayeslang.interpreter.values.keys import Keys
from bayeslang.model.expression import Expr, Term, Variable, size_of
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, Value
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.syntax import tree

if TYPE_CHECKING:
    from bayeslang.interpreter.values.entries import Binding

T = TypeVar("T")
NUMBER, EVENT, LABEL, TUPLE = "number", "event", "label", "tuple"
MIXED = "mixed"
"""Labels among numbers."""
CELL = "cell"
"""A bare data column, which is read as its place needs."""
NUMERIC = (NUMBER, EVENT, CELL)


class Outcome(Variable):
    """A variable declared by `likelihood`: drawn afresh for each observation."""

    __slots__ = ()


def has_rows(term: Term) -> bool:
    """Whether a term has an element for each row of a table, through a column or an outcome's law."""
    for variable in term.variables if isinstance(term, Expr) else ():
        if type(variable) is not Variable and (type(variable) is not Outcome or _is_drawn_by_row(variable)):
            return True
    return False


def _is_drawn_by_row(outcome: Variable) -> bool:
    law = getattr(outcome, "law", None)
    # Remembered, as outcomes may form a long chain.
    return law is not None and law.cache.computed("has rows", lambda: any(map(has_rows, law.parents)))


class Quantity(NamedTuple):
    """A number, an event or a label, or a list or table of them; constant or random."""

    term: Term
    kind: str = NUMBER
    keys: Keys | None = None
    error: Floats = 0.0
    method: Method = Method.EXACT
    """With `error`, these make a constant an `Estimate`. A random term has neither."""
    weight: Weight | None = None
    """For a computed probability, odds or evidence: the form that does not under- or overflow."""

    @staticmethod
    def of(number: Estimate | Weight, kind: str = NUMBER, keys: Keys | None = None) -> "Quantity":
        weight = number if isinstance(number, Weight) else None
        value, error, method = number.estimate() if isinstance(number, Weight) else number
        if method == Method.EXACT:
            return Quantity(value, kind, keys)
        return Quantity(value, kind, keys, error, method, weight)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.term, self.error if self.kind == NUMBER else 0.0, self.method)

    @property
    def is_approximate(self) -> bool:
        return self.method != Method.EXACT

    @property
    def is_list(self) -> bool:
        return size_of(self.term) is not None or has_rows(self.term)

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.term, Expr)

    @property
    def is_table(self) -> bool:
        return self.keys is not None and self.keys.of_table

    @property
    def key_values(self) -> Array | None:
        return None if self.keys is None else self.keys.values


class Tuple(NamedTuple):
    items: "tuple[ScriptValue, ...]"


class Items(NamedTuple):
    """A list or table that is no vector: of lists, tuples or distributions, or of a random length."""

    items: "tuple[ScriptValue, ...]"
    keys: Keys | None = None
    present: tuple[Term, ...] | None = None
    """For each item, the event that it is in the list."""


class Range(NamedTuple):
    """The whole numbers from `low` to `high`, which may be random."""

    low: Term
    high: Term

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.low, Expr) and not isinstance(self.high, Expr)


class Set(NamedTuple):
    members: Quantity | Items | Range


class Weighted(NamedTuple):
    """A table whose keys are distributions or unknowns, which can only be a mixture."""

    members: "tuple[ScriptValue, ...]"
    weights: Quantity | Items


class Choice(NamedTuple):
    """The option at a random position, where the use decides whether they are lists or distributions."""

    position: Quantity
    options: "tuple[ScriptValue, ...]"


class Distribution(NamedTuple):
    law: Law
    kind: str = NUMBER
    """Of its draws."""
    keys: Keys | None = None
    """Of its parameters, where they are lists."""
    of_counts: bool = False
    """Whether it is a multinomial, whose `law` is that of one trial."""


class Function(NamedTuple):
    definition: tree.Let
    closure: "dict[str, Binding]"
    cost: int
    """How many calls one call leads to."""


class Chain(NamedTuple):
    """An indexed unknown inside its own declaration: the elements so far, and perhaps the present one."""

    keys: Keys
    earlier: list[Quantity]
    present: Quantity | None = None


class Unevaluated(NamedTuple):
    """What a name stands for in a script that is checked and not run."""

    name: tree.Name | None = None
    statement: tree.Statement | None = None
    """The one that defines it."""


ScriptValue: TypeAlias = (
    Quantity
    | Tuple
    | Items
    | Range
    | Set
    | Weighted
    | Choice
    | Distribution
    | Function
    | Chain
    | Unevaluated
    | DataTable
)


def constant(value: Value) -> Quantity | Items | Tuple:
    """A Python scalar, tuple or array as the language's value."""
    if isinstance(value, np.ndarray):
        return constant_list(value)
    return Tuple(tuple(map(constant, value))) if isinstance(value, tuple) else Quantity(value, kind_of(value))


def constant_list(values: Array) -> Quantity | Items:
    kind = kind_of(values)
    return Items(tuple(map(constant, values))) if kind == TUPLE else Quantity(values, kind)


def is_constant(value: object) -> TypeGuard[Quantity]:
    """Whether it is a quantity with neither unknowns nor columns, which carries its whole error itself."""
    return isinstance(value, Quantity) and value.is_constant


def is_list(value: object) -> TypeGuard[Quantity]:
    return isinstance(value, Quantity) and value.is_list


def is_table(value: object) -> TypeGuard[Quantity]:
    return isinstance(value, Quantity) and value.is_table


def is_column(value: object) -> TypeGuard[Quantity]:
    """Whether it is a column, or a formula of columns with no unknown in it."""
    return isinstance(value, Quantity) and is_data(value.term)


def is_known_list(value: ScriptValue) -> bool:
    """Whether it is a list, a range or a column with nothing random in it."""
    if isinstance(value, Range):
        return value.is_constant
    return isinstance(value, Quantity) and (isinstance(value.term, np.ndarray) or is_data(value.term))


def are_all(values: Sequence[object], kind: type[T]) -> TypeGuard[Sequence[T]]:
    return all(type(value) is kind for value in values)


def term_of(value: ScriptValue) -> Term | None:
    return value.term if isinstance(value, Quantity) else None


def keys_of(value: ScriptValue | None) -> Keys | None:
    return value.keys if isinstance(value, Quantity | Items | Distribution | Chain) else None


def table_keys_of(value: ScriptValue) -> Array | None:
    """The keys of a table, whatever its values are."""
    return (
        value.keys.values
        if isinstance(value, Quantity | Items) and value.keys is not None and value.keys.of_table
        else None
    )


def tuple_parts(value: ScriptValue) -> tuple[ScriptValue, ...]:
    """The items of a tuple; anything else is one part."""
    return value.items if isinstance(value, Tuple) else (value,)


def kind_of(value: Value) -> str:
    if not isinstance(value, np.ndarray):
        return KINDS.get(type(value), NUMBER)
    if value.dtype != object:
        return EVENT if value.dtype == bool else NUMBER
    return common_kind(KINDS.get(each, NUMBER) for each in set(map(type, value.tolist())))


KINDS: dict[type, str] = {bool: EVENT, str: LABEL, tuple: TUPLE}


def common_kind(kinds: Iterable[str]) -> str:
    found = set(kinds)
    if len(found) > 1:
        found.discard(CELL)
    if len(found) == 1:
        return found.pop()
    return TUPLE if TUPLE in found else NUMBER if found <= {NUMBER, EVENT} else MIXED


def key_of(value: ScriptValue) -> Value | None:
    """The Python constant of a single number, label or tuple; None for anything else."""
    if type(value) is Quantity:
        return None if isinstance(value.term, Expr | np.ndarray) else value.term
    if type(value) is Tuple:
        parts = tuple(map(key_of, value.items))
        return None if None in parts else parts
    return None


def extent(value: ScriptValue, most: int) -> int:
    """How many parts a nested value has, counted no further than `most`. Shared parts count each time."""
    count, pending = 0, list[ScriptValue | Law]([value])
    while pending and count <= most:
        parts = _parts(pending.pop())
        count += len(parts)
        pending += parts
    return count


def _parts(value: ScriptValue | Law) -> Sequence[ScriptValue | Law]:
    if type(value) is Quantity:
        return ()
    if isinstance(value, Set | Distribution):
        return value[:1]
    if isinstance(value, Weighted):
        return (*value.members, value.weights)
    if isinstance(value, Law):
        return value.alternatives
    if isinstance(value, Choice):
        return value.options
    return value.items if isinstance(value, Tuple | Items) else ()


def noun(value: ScriptValue) -> str:
    """What a value is, for a message."""
    if isinstance(value, Quantity):
        if value.is_list:
            kind = (
                "labels" if value.kind in (LABEL, MIXED) else "events" if value.kind == EVENT else "numbers"
            )
            return f"a {'table' if value.is_table else 'list'} of {kind}"
        return {NUMBER: "a number", EVENT: "an event"}.get(value.kind, "a label")
    if isinstance(value, Items):
        return "a list of random length" if value.present else "a list that holds more than plain values"
    return noun(value.options[0]) if isinstance(value, Choice) else _NOUNS[type(value)]


_NOUNS: dict[type, str] = {
    Tuple: "a tuple",
    Range: "a range",
    Set: "a set",
    Weighted: "a mixture",
    Distribution: "a distribution",
    Function: "a function",
    Unevaluated: "a variable",
    Chain: "the unknown that is being declared",
    DataTable: "a data table",
}
