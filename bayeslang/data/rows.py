"""Rows in memory, or groups of equal ones. Their cells are read, checked and computed with, exactly."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from bayeslang.data import checks
from bayeslang.data.cells import Cell, text
from bayeslang.data.checks import Check
from bayeslang.data.readings import columns_read
from bayeslang.data.reads import LeftOut
from bayeslang.data.source import Raw
from bayeslang.data.style import Unreadable
from bayeslang.data.table import Column, DataTable, columns_of, has_columns
from bayeslang.errors import BayesError, abridged
from bayeslang.model.expression import Apply, Expr, Term, as_value, size_of
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array, Value, to_float
from bayeslang.numerics.limits import check_time, checked


class TableRequest(NamedTuple):
    """What a statement needs of a table."""

    keys: Sequence[Term] = ()
    """The rows of a group agree on these."""
    required: Sequence[Check] = ()
    measured: Sequence[Term] = ()
    """Each group has their moments."""
    spread: bool = False
    """Whether the sums of their products are needed too."""
    present: Sequence[Term] = ()
    """Other terms for which a row must have the cells."""
    most_groups: int | None = None

    @property
    def terms(self) -> list[Term]:
        return [*self.keys, *self.measured, *self.present]

    def fields(self, table: DataTable) -> list[int]:
        columns = columns_of(*table.conditions, *self.terms)
        return sorted({column.field for column in columns if column.table.source is table.source})


class GroupMoments(NamedTuple):
    """Of a term, in each group."""

    mean: Array
    low: Array
    high: Array
    magnitude: Array
    """The size of the numbers that were added up for the mean."""
    error: Array
    """The most by which an engine's floats have moved a row's value."""


class TableRows:
    def __init__(
        self, raw: Raw, known: Mapping[Term, Term] = {}, tables: Mapping[DataTable, "TableRows"] = {}
    ) -> None:
        """Where rows pair up with a list's or another table's, `tables` has those of each table."""
        self.raw, self.counts, self.known, self.tables = raw, raw.counts, dict(known), tables
        self.origins = np.arange(len(raw.counts))
        """Each group's position before any was dropped."""

    def filter(self, conditions: Iterable[Term], left_out: LeftOut) -> "TableRows":
        for condition in conditions:
            self.sift([condition], checks.of_terms([condition]), left_out)
            self._keep(self.array(condition) != 0)
        return self

    def sift(self, terms: Sequence[Term], required: Iterable[Check], left_out: LeftOut) -> "TableRows":
        """Keeps the rows that have the cells for `terms`, and checks them."""
        self._read(columns_read(terms, but=self.known.__contains__), left_out)
        for check in required:
            if not (holds := self.array(check.holds)).all():
                self._refuse(int(holds.argmin()), check.event, f"but {check.complaint}", check.hint)
        return self

    def value(self, term: Term) -> Term:
        """The term with an element for each group in the place of each column, and of each list."""
        if not has_columns(term):
            return take(term, self.origins)
        if isinstance(term, Apply) and term not in self.known:
            check_time()
            self.known[term] = checked(self._computed(term))
        return self.known[term]

    def array(self, term: Term) -> Array:
        """The value in each group of a term that mentions no unknown."""
        if not len(self.counts):
            return np.zeros(0, dtype=np.int64)
        return arithmetic.broadcast(as_value(self.value(term)), self.counts.shape)

    def moments(self, term: Term) -> GroupMoments:
        values = self.array(term)
        return GroupMoments(values, values, values, np.abs(to_float(values)), np.zeros(len(values)))

    def scatter(self, a: Term, b: Term) -> Array:
        """In each group, the sum of the products of two terms' distances from their means."""
        return np.zeros_like(self.counts)

    def _computed(self, node: Apply) -> Term:
        if node.operator is not take or has_columns(vector := node.arguments[0]):
            return node.operator(*map(self.value, node.arguments))
        index = self.value(node.arguments[1])
        if not isinstance(index, Expr):  # It may be anything in a branch not taken.
            index = np.clip(np.nan_to_num(to_float(index)), 0, (size_of(vector) or 0) - 1).astype(np.int64)
        return take(vector, index)

    def _read(self, columns: list[Column], left_out: LeftOut) -> None:
        """A row that is left out may have anything in its other cells."""
        cells = {column: self._cells(column) for column in columns}
        absent = np.zeros(len(self.counts), dtype=bool)
        for column, (values, codes) in cells.items():
            missing = np.array([value is None for value in values], dtype=bool)[codes]
            left_out.columns.update([column] if missing.any() else [])
            absent |= missing
        for column, (values, codes) in cells.items():
            wrong = np.array([isinstance(value, Unreadable) for value in values], dtype=bool)[codes] & ~absent
            if wrong.any():
                reason, hint = values[codes[group := int(wrong.argmax())]]
                self._refuse(group, column, f"which {reason}", hint)
            self.known[column] = checked(_spread(values, codes))
        left_out.count += int(self.counts[absent].sum())
        self._keep(~absent)

    def _cells(self, column: Column) -> tuple[list[Value], Array]:
        """The value of each distinct cell of a column, and which of them each group has."""
        (raw, origins), places = self._origin(column), dict[Cell, int]()
        codes = [places.setdefault(cell, len(places)) for cell in raw.cells[column.field][origins].tolist()]
        values: list[Any] = column.style.read_all(list(places), column.style.settled(column.reading))
        return values, np.array(codes, np.intp)

    def _origin(self, column: Column) -> tuple[Raw, Array]:
        """Where a column's cells are, and the position there of each group."""
        rows = self.tables.get(column.table)
        return (rows.raw, rows.origins[self.origins]) if rows else (self.raw, self.origins)

    def _keep(self, kept: Array) -> None:
        if not kept.all():
            self.counts, self.origins = self.counts[kept], self.origins[kept]
            self.known = {term: take(values, np.flatnonzero(kept)) for term, values in self.known.items()}

    def _refuse(self, group: int, term: Term, complaint: str, hint: str | None) -> NoReturn:
        first, *_ = columns = columns_of(term)
        raw, origins = self._origin(first)
        row, cells = raw.locate(int(origins[group]))
        own = {column.field: column.name for column in columns if column.table is first.table}
        shown = " and ".join(f"column `{own[field]}` has {_quoted(cells.get(field))}" for field in own)
        raise BayesError(f"in {first.table.source.place(row)}, {shown}, {complaint}", hint)


def _spread(values: list[Value], codes: Array) -> Array:
    """`values[codes]`, with another value in place of those that are missing or unreadable."""
    gaps = [value is None or isinstance(value, Unreadable) for value in values]
    filler = 0 if all(gaps) else values[gaps.index(False)]
    filled = arithmetic.array([filler if gap else value for value, gap in zip(values, gaps, strict=True)])
    return (arithmetic.unboxed(filled) if len(codes) > EXACT_ELEMENTS else filled)[codes]


def _quoted(cell: Cell) -> str:
    word = text(cell)
    word = word if word.isprintable() else repr(word)[1:-1]
    return f"`{abridged(word, 60)}`"
