"""What can be told of a value, whatever its type."""

from collections.abc import Sequence
from typing import TypeGuard, TypeVar

import numpy as np

from bayeslang.data.table import is_data
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import LABEL, MIXED
from bayeslang.interpreter.values.types import (
    Chain,
    Choice,
    Distribution,
    Items,
    MixtureTable,
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
)
from bayeslang.model.expression import Expr, Term
from bayeslang.model.laws import Law
from bayeslang.model.ranges import possible_values
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value

T = TypeVar("T")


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


def key_of(value: ScriptValue) -> Value | None:
    """The Python constant of a single number, label or tuple; None for anything else."""
    if type(value) is Quantity:
        return None if isinstance(value.term, Expr | np.ndarray) else value.term
    if type(value) is Tuple:
        parts = tuple([key for key in map(key_of, value.items) if key is not None])
        return parts if len(parts) == len(value.items) else None
    return None


def constants_of(members: Quantity | Items) -> Array | None:
    """A list's members as an array, if each is a constant number, label or tuple."""
    if isinstance(members, Quantity):
        return members.array if members.is_constant else None
    keys = list(map(key_of, members.items))
    return None if None in keys else arithmetic.array(keys)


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
    if isinstance(value, MixtureTable):
        return (*value.members, value.weights)
    if isinstance(value, Law):
        return value.alternatives
    if isinstance(value, Choice):
        return value.options
    return value.items if isinstance(value, Tuple | Items) else ()


def terms_in(value: ScriptValue) -> list[Term]:
    """Those of a value and of all its parts."""
    found: list[Term] = []
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, Distribution):
            found += part.law.terms
        elif isinstance(part, Quantity | Range):
            found += [part.term] if isinstance(part, Quantity) else part
        else:
            pending += [each for each in _parts(part) if not isinstance(each, Law)]
            pending += [part.position] if isinstance(part, Choice) else []
    return found


def labels_of(value: ScriptValue | None) -> list[str]:
    """The labels that a quantity can take."""
    if not isinstance(value, Quantity) or value.kind not in (LABEL, MIXED):
        return []
    values = possible_values(value.term)
    return [] if values is None else [each for each in values.tolist() if isinstance(each, str)]
