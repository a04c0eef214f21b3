"""The kinds of quantity."""

from collections.abc import Iterable

import numpy as np

from bayeslang.model.expression import Term

NUMBER, EVENT, LABEL, TUPLE = "number", "event", "label", "tuple"
MIXED = "mixed"
"""Labels among numbers."""


CELL = "cell"
"""A bare data column, which is read as its place needs."""


NUMERIC = (NUMBER, EVENT, CELL)


KINDS: dict[type, str] = {bool: EVENT, str: LABEL, tuple: TUPLE}


def kind_of(value: Term | None) -> str:
    if not isinstance(value, np.ndarray):
        return KINDS.get(type(value), NUMBER)
    if value.dtype != object:
        return EVENT if value.dtype == bool else NUMBER
    return common_kind(KINDS.get(each, NUMBER) for each in set(map(type, value.tolist())))


def common_kind(kinds: Iterable[str]) -> str:
    found = set(kinds)
    if len(found) > 1:
        found.discard(CELL)
    if len(found) == 1:
        return found.pop()
    return TUPLE if TUPLE in found else NUMBER if found <= {NUMBER, EVENT} else MIXED
