"""Groups of equal rows in memory. Their cells are read, checked and computed with, exactly if few."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import NamedTuple, NoReturn

import numpy as np

from bayeslang.data import cells, checks
from bayeslang.data.cells import Cell, Unreadable
from bayeslang.data.checks import Check
from bayeslang.data.readings import Use, arguments, leaves
from bayeslang.data.source import Source
from bayeslang.data.table import Column, columns_of
from bayeslang.errors import BayesError
from bayeslang.model.expression import Expr, Term
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array, Value
from bayeslang.numerics.limits import check_time

Locate = Callable[[int], tuple[int | None, dict[int, Cell]]]
"""For a group, the number of its first row, if rows have numbers, and that row's cells."""


class Moments(NamedTuple):
    """Of a term in each group: the sums of its distances from `centre` and their squares, and its range."""

    centre: Value
    first: Value
    second: Value
    low: Value
    high: Value
    error: Value
    """The most by which an engine's arithmetic has moved a row's value."""

    @staticmethod
    def of(values: Array) -> "Moments":
        """Those of groups whose rows agree."""
        zero = np.zeros(len(values), dtype=np.int64)
        return Moments(values, zero, zero, values, values, zero)

    def mean(self, counts: Array) -> Value:
        return arithmetic.add(self.centre, arithmetic.divide(self.first, counts))

    def scatter(self, counts: Array) -> Value:
        """The sum of squares about the mean."""
        shift = arithmetic.divide(arithmetic.multiply(self.first, self.first), counts)
        return arithmetic.where(self.low < self.high, arithmetic.subtract(self.second, shift), 0)


class LeftOut:
    """The rows that have a missing cell, and the columns that it is in."""

    def __init__(self) -> None:
        self.count = 0
        self.fields: set[int] = set()

    def add(self, count: int, fields: Iterable[int]) -> None:
        self.count += count
        self.fields.update(fields)

    def describe(self, source: Source) -> str:
        names = " or ".join(f"`{source.names[field]}`" for field in sorted(self.fields))
        rows = "1 row" if self.count == 1 else f"{self.count:,} rows"
        verb = "is" if self.count == 1 else "are"
        return f"{rows} of {source.title} {verb} left out for a missing cell in {names}"


class Rows:
    """Each group has raw `cells` for some fields, and the values that an engine found for some terms."""

    def __init__(self, source: Source, cells: dict[int, Array], counts: Array, locate: Locate) -> None:
        self.source, self.cells, self.counts, self._locate = source, cells, counts, locate
        self.known: dict[Use, Array] = {}
        self.summed: dict[Term, Moments] = {}
        self.products: dict[tuple[Term, Term], Array] = {}
        """The sums of the products of two terms' distances from their centres."""
        self.origins = np.arange(len(counts))
        """Each group's position before any was dropped."""

    @staticmethod
    def held(source: Source, fields: Sequence[int], grouped: bool = True) -> "Rows":
        """Those of a source with no engine."""
        rows = list(zip(*(source.sample[field] for field in fields), strict=True))
        rows = rows if fields else [()] * len(source.sample[0])
        counts = Counter(rows)
        groups = list(counts) if grouped else rows

        def locate(group: int) -> tuple[int, dict[int, Cell]]:
            row = rows.index(groups[group]) if grouped else group
            return row, dict(zip(fields, groups[group], strict=True))

        columns = {field: objects([row[i] for row in groups]) for i, field in enumerate(fields)}
        sizes = list(counts.values()) if grouped else [1] * len(rows)
        return Rows(source, columns, np.array(sizes, dtype=np.int64), locate)

    def sift(
        self, conditions: Sequence[Term], uses: list[Use], required: Sequence[Check], left_out: LeftOut
    ) -> "Rows":
        """Keeps the rows that meet `conditions` and have the cells for `uses`, and checks them."""
        for condition in conditions:
            use = Use(condition, "event")
            self.sift((), [use], list(checks.of_term(use)), left_out)
            self._keep(self.value(use) != 0)
        self._read(leaves(uses, self.known.__contains__), left_out)
        for check in required:
            if len(self.counts):
                self.require(check, self.value(check.use))
        return self

    def require(self, check: Check, holds: Array) -> None:
        if not holds.all():
            fields = [c.field for c in columns_of(check.event) if c.table.source is self.source]
            self._refuse(int(np.argmin(holds)), fields, f"but {check.complaint}", check.hint)

    def value(self, use: Use) -> Array:
        """A term's value in each group. It mentions no unknown."""
        if not isinstance(use.term, Expr):
            return np.repeat(arithmetic.array([use.term]), len(self.counts))
        if use not in self.known:
            check_time()
            self.known[use] = self._computed(use)
        return self.known[use]

    def moments(self, term: Term) -> Moments:
        return self.summed[term] if term in self.summed else Moments.of(self.value(Use(term)))

    def taken(self, groups: Array) -> "Rows":
        rows = copy(self)
        rows._keep(groups)
        return rows

    def _computed(self, use: Use) -> Array:
        if not len(self.counts):
            return np.zeros(0, dtype=np.int64)
        if isinstance(use.term, Column):
            values, codes = self._cells(use)
            return _filled(values)[codes]
        values = [self.value(part) if isinstance(part.term, Expr) else part.term for part in arguments(use)]
        if use.term.operator is take:
            values[1] = positions(values[1], len(values[0]))
        return use.term.operator.function(*values)  # type: ignore[no-any-return]

    def _read(self, uses: list[Use], left_out: LeftOut) -> None:
        """A row that is left out may have anything in its other cells."""
        columns = {use: self._cells(use) for use in uses if use not in self.known}
        absent = np.zeros(len(self.counts), dtype=bool)
        for use, (values, codes) in columns.items():
            missing = np.array([value is None for value in values], dtype=bool)[codes]
            left_out.add(0, [use.term.field] if missing.any() else [])
            absent |= missing
        for use, (values, codes) in columns.items():
            wrong = np.array([isinstance(value, Unreadable) for value in values], dtype=bool)[codes] & ~absent
            if wrong.any():
                reason, hint = values[codes[group := int(wrong.argmax())]]
                self._refuse(group, [use.term.field], f"which {reason}", hint)
            self.known[use] = _filled(values)[codes]
        left_out.add(int(self.counts[absent].sum()), ())
        self._keep(~absent)

    def _cells(self, use: Use) -> tuple[list[Value], Array]:
        """The value of each distinct cell of a column, and which of them each group has."""
        style, places = self.source.styles[use.term.field], dict[Cell, int]()
        codes = [places.setdefault(cell, len(places)) for cell in self.cells[use.term.field].tolist()]
        reading, values = style.settled(use.reading), []
        for i, cell in enumerate(places):
            if i % 4096 == 0:
                check_time()
            values.append(cells.read(cell, reading, style))
        return values, np.array(codes, np.intp)

    def _keep(self, kept: Array) -> None:
        if kept.dtype == bool and kept.all():
            return
        self.counts, self.origins = self.counts[kept], self.origins[kept]
        self.cells = {field: values[kept] for field, values in self.cells.items()}
        self.known = {use: values[kept] for use, values in self.known.items()}
        self.summed = {term: Moments(*(part[kept] for part in sums)) for term, sums in self.summed.items()}
        self.products = {pair: sums[kept] for pair, sums in self.products.items()}

    def _refuse(self, group: int, fields: list[int], complaint: str, hint: str | None) -> NoReturn:
        row, found = self._locate(int(self.origins[group]))
        shown = " and ".join(
            f"column `{self.source.names[field]}` has {_quoted(found.get(field))}" for field in fields
        )
        raise BayesError(f"in {self.source.place(row)}, {shown}, {complaint}", hint)


def _filled(values: list[Value]) -> Array:
    """With another value in place of those that are missing or unreadable."""
    gaps = [value is None or isinstance(value, Unreadable) for value in values]
    filler = 0 if all(gaps) else values[gaps.index(False)]
    filled = arithmetic.array([filler if gap else value for value, gap in zip(values, gaps, strict=True)])
    return arithmetic.unboxed(filled) if len(filled) > EXACT_ELEMENTS else filled


def _quoted(cell: Cell) -> str:
    word = cells.text(cell)
    word = word if word.isprintable() else repr(word)[1:-1]
    return f"`{word[:60]}…`" if len(word) > 60 else f"`{word}`"


def objects(values: Sequence[Value]) -> Array:
    return np.fromiter(values, dtype=object, count=len(values))


def positions(index: Array, count: int) -> Array:
    """Checked indices as integers. One in a branch that its row does not take may be anything."""
    return np.clip(np.nan_to_num(arithmetic.to_float(index)), 0, count - 1).astype(np.int64)  # type: ignore[no-any-return]


def joined(parts: Sequence[Array]) -> Array:
    return arithmetic.joined([part for part in parts if len(part)] or parts[:1])
