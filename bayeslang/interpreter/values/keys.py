"""The keys of an indexed unknown or a table."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import overload

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.model.expression import Substitution, Term, as_array, size_of
from bayeslang.model.vectors import Position
from bayeslang.numerics.arithmetic import Array, Number, Value, equal, to_float
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.limits import paced
from bayeslang.numerics.rational_array import is_rational_array


class KeyOrigin:
    """The columns, or formulas of columns, from which the unknown `name` has its keys."""

    def __init__(self, name: str, terms: Sequence[Term], words: str) -> None:
        self.name, self.terms, self.words = name, terms, words
        self.table = data.columns_of(*terms)[0].table
        self.formulas = tuple(map(repr, terms))
        """The same for every filter of the table."""
        self._appearance: Array | None = None

    @staticmethod
    def of(name: str, terms: Sequence[Term], words: str) -> "tuple[KeyOrigin, ...]":
        """No origin, unless the terms have the columns of one table. The keys of some may be from lists."""
        tables = {column.table for column in data.columns_of(*terms)}
        return (KeyOrigin(name, terms, words),) if len(tables) == 1 else ()

    @property
    def is_by_row(self) -> bool:
        """Whether a row's cells give the whole of its key."""
        return all(data.is_data(term) and size_of(term) is None for term in self.terms)

    def is_of(self, table: data.DataTable) -> bool:
        """Whether `table` has rows of the same file or frame, even if that was opened again."""
        return self.is_by_row and (table.source.title, table.names) == (
            self.table.source.title,
            self.table.names,
        )

    def terms_in(self, table: data.DataTable) -> list[Term]:
        own = Substitution({column: table.column(column.name) for column in data.columns_of(*self.terms)})
        return list(map(own, self.terms))

    def indexed(self, table: data.DataTable) -> str:
        """The unknown, as it is written for each row of `table`."""
        if not {column.name for column in data.columns_of(*self.terms)} <= set(table.names):
            return f"{self.name}[{table.name}.COLUMN]"
        return f"{self.name}[{self.words.replace(f'{self.table.name}.', f'{table.name}.')}]"

    def appear_as(self, keys: "Keys") -> bool:
        """Whether the rows bring up `keys` in the order that they have."""
        if not self.is_by_row:
            return False
        if self._appearance is None:
            try:
                positions = as_array(*data.materialise([keys.position(*self.terms)], data.Reads()))
            except BayesError:  # The rows of a cluster have no order.
                return False
            self._appearance = keys.values[tally(positions[positions >= 0])[0]]
        found = keys.find(self._appearance)
        return np.array_equal(found[found >= 0], np.arange(len(keys)))


class Keys:
    """Distinct constants in order. Those of a table make its values weights where a distribution is due."""

    def __init__(
        self,
        values: Array,
        of_table: bool = False,
        origins: tuple[KeyOrigin, ...] = (),
        implied: bool = False,
    ) -> None:
        self.values, self.of_table, self.origins = values, of_table, origins
        self.implied = implied
        """Whether they only number the elements of a plain list."""

    @staticmethod
    def of_list(keys: "Keys | None", size: int) -> "Keys":
        """A list's keys, or else its positions."""
        if keys is None:
            return Keys(np.arange(1, size + 1), implied=True)
        return Keys(keys.values, origins=keys.origins) if keys.of_table else keys

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_labels(self) -> bool:
        """Judged by the first."""
        return bool(len(self)) and isinstance(self.values[0], str)

    @cached_property
    def position(self) -> Position:
        """The operator that looks up a random key."""
        return Position(self.values.tolist())

    @cached_property
    def _order(self) -> Array:
        return np.argsort(np.asarray(self.values), kind="stable")

    @cached_property
    def parts(self) -> list[list[Value]]:
        """If the keys are tuples of one length, the distinct values at each place in them."""
        values = self.values.tolist() if self.values.dtype == object else []
        if not all(type(key) is tuple for key in values) or len(set(map(len, values))) != 1:
            return []
        return [list(dict.fromkeys(part)) for part in zip(*values, strict=True)]

    def mentions(self, label: str) -> bool:
        """Whether the label is a key or a part of one."""
        return self.values.dtype == object and (self.find(label) >= 0 or any(label in x for x in self.parts))

    def covers(self, other: "Keys") -> bool:
        """Whether each of `other` is among these. Positions are not the keys of a column."""
        if (self.implied and other.origins) or (other.implied and self.origins):
            return False
        if self.values is other.values or np.array_equal(self.values, other.values):
            return True
        return bool(np.all(self.find(other.values) >= 0))

    def matches(self, other: "Keys") -> bool:
        return len(self) == len(other) and self.covers(other)

    def joining(self, others: Sequence["Keys"]) -> "Keys":
        """These keys, coming from all the columns that the others come from."""
        origins = tuple(dict.fromkeys(origin for keys in (self, *others) for origin in keys.origins))
        return self if origins == self.origins else Keys(self.values, self.of_table, origins)

    def at(self, positions: Array) -> "Keys":
        return Keys(self.values[positions], self.of_table, self.origins, self.implied)

    @overload
    def find(self, wanted: Array) -> Array: ...
    @overload
    def find(self, wanted: Number | str) -> int: ...
    @overload
    def find(self, wanted: Value) -> int | Array: ...
    def find(self, wanted: Value) -> int | Array:
        """The position of a constant key, or of each in an array; -1 where there is none."""
        if not isinstance(wanted, np.ndarray):
            if len(self) > 1000 and self.values.dtype != object and type(wanted) is int:
                return int(self.find(np.array([wanted]))[0])
            return self._find_one(wanted)
        if self.values.dtype != object and wanted.dtype != object and len(self):
            found = self._order[
                np.searchsorted(self.values, np.asarray(wanted), sorter=self._order) % len(self)
            ]
            nearest = self.values[found]
            if np.array_equal(is_there := equal(nearest, wanted), nearest == wanted):
                return np.where(is_there, found, -1)  # Unless different fractions share a float.
        return np.fromiter(map(paced(self._find_one), wanted.tolist()), np.int64, len(wanted))

    def _find_one(self, key: Value) -> int:
        positions: dict[Value, int] = self.position.positions
        found = positions.get(key, -1)
        if found >= 0 or not isinstance(key, float | Fraction):
            return found
        # A float stands for the decimal that rounds to it.
        if isinstance(key, Fraction):
            found = positions.get(to_float(key), -1) if self.values.dtype.kind == "f" else -1
            return found if found >= 0 and isinstance(self.values[found], float) else -1
        return positions.get(Fraction(repr(key)), -1) if math.isfinite(key) else -1


class RowPosition(Position):
    """Looks up each row's key where a keyed list has met the rows, so that the result can keep the keys."""

    def __init__(self, keys: Keys) -> None:
        super().__init__(keys.values.tolist())
        self.keys = keys


def combined(columns: Sequence[Array]) -> Array:
    """One key for each row of the columns: a tuple if there are several."""
    if len(columns) == 1:
        return columns[0]
    return np.fromiter(zip(*(column.tolist() for column in columns), strict=True), object, len(columns[0]))


def tally(values: Array) -> tuple[Array, Array | None]:
    """The distinct values in the order of their first appearance, and their counts if any repeats."""
    if values.dtype == object:
        from collections import Counter

        counter = Counter(values.tolist())
        if len(counter) == len(values):
            return values, None
        return np.fromiter(counter, object, len(counter)), np.array(list(counter.values()))
    if np.all(values[1:] > values[:-1]):
        return values, None
    alike = distinct(values)[1] if is_rational_array(values) else values  # Fractions may share a float.
    _, first, counts = np.unique(alike, return_index=True, return_counts=True)
    order = np.argsort(first)
    return (values, None) if len(first) == len(values) else (values[first[order]], counts[order])
