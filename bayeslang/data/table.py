"""Tables and their columns, as the interpreter sees them. Nothing here reads a row."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard
from unicodedata import normalize

from bayeslang.errors import BayesError, nearest
from bayeslang.model.expression import Expr, Term, Variable, in_order
from bayeslang.model.operators import select
from bayeslang.model.vectors import Position

if TYPE_CHECKING:
    from bayeslang.data.source import TableSource
    from bayeslang.data.style import ColumnStyle, Reading


class Column(Variable):
    """One row's cell. It has no law and no size, so a term with columns is a formula for each row."""

    __slots__ = ("_readings", "field", "reading", "style", "table")

    def __init__(self, table: "DataTable", field: int, reading: "Reading" = "natural") -> None:
        super().__init__(table.source.names[field])
        self.table, self.field, self.style, self.reading = table, field, table.styles[field], reading
        self._readings = {reading: self}

    def read_as(self, reading: "Reading") -> "Column":
        """The same cell in a place that reads it so."""
        if reading not in self._readings:
            self._readings[reading] = Column(self.table, self.field, reading)
            self._readings[reading].serial = self.serial
        return self._readings[reading]

    @property
    def words(self) -> str:
        """As a script writes it."""
        name = self.name if self.name.isidentifier() else f'"{self.name}"'
        return f"{self.table.name}.{name}"


class DataTable:
    """The rows of a source for which each of `conditions` holds."""

    def __init__(self, styles: "list[ColumnStyle]", conditions: tuple[Term, ...] = ()) -> None:
        self.source, self.styles, self.conditions = styles[0].source, styles, conditions
        self.names, self.name = self.source.names, self.source.title
        """What the script calls it."""
        self.columns = tuple(Column(self, field) for field in range(len(styles)))

    @staticmethod
    def of(source: "TableSource") -> "DataTable":
        from bayeslang.data.style import ColumnStyle

        return DataTable([ColumnStyle(source, field) for field in range(len(source.names))])

    def column(self, name: str) -> Column:
        found = [column for column in self.columns if _spelling(column.name) == _spelling(name)]
        found = found or self._in_another_case(name)
        if len(found) > 1:
            raise BayesError(f"{self.source.title} has {len(found)} columns named `{name}`", "rename them")
        if not found:
            near = nearest(name, self.names)
            listed = f"its columns are {', '.join(self.names[:30])}"
            hint = "; ".join([f"did you mean `{near}`? {listed}" if near else listed, *self.source.notes])
            raise BayesError(f"{self.source.title} has no column `{name}`", hint)
        if fault := self.source.faults.get(found[0].field):
            raise BayesError(f"column `{name}` of {fault}")
        return found[0]

    def _in_another_case(self, name: str) -> list[Column]:
        """DuckDB renames an `X` that follows an `x` to `X_1`, so beside that, `X` need not mean `x`."""
        found = [column for column in self.columns if _loosely(column.name) == _loosely(name)]
        renamed = [each for each in self.names if re.fullmatch(rf"{re.escape(name)}(_\d+)+", each)]
        if found and renamed:
            message = (
                f"`{name}` may mean the column `{found[0].name}` of {self.source.title}, or `{renamed[0]}`"
            )
            raise BayesError(message, "write one of those; DuckDB numbers names that differ only in case")
        return found


def _spelling(name: str) -> str:
    """A script's names are normalised, so a header's are too."""
    return " ".join(normalize("NFKC", name).split())


def _loosely(name: str) -> str:
    return _spelling(name).lstrip("# ").lower()


def has_columns(term: Term) -> TypeGuard[Expr]:
    return isinstance(term, Expr) and any(isinstance(variable, Column) for variable in term.variables)


def is_data(term: Term | None) -> TypeGuard[Expr]:
    """Whether `term` mentions columns and no unknown."""
    return isinstance(term, Expr) and all(isinstance(variable, Column) for variable in term.variables)


def has_few_values(*terms: Term) -> bool:
    """Whether grouping by the raw cells of their columns gives few groups."""
    return all(column.table.source.has_few(column.field) for column in columns_of(*terms))


def by_row(term: Term, operands: Iterable[Term]) -> Term:
    """`term`, still with an element for each row if folding has dropped its operands' columns (`d.x^0`)."""
    if has_columns(term) or not (columns := columns_of(*operands)):
        return term
    return select(Position((), 0)(columns[0]), term)


def columns_of(*terms: Term) -> list[Column]:
    variables = {variable for term in terms if isinstance(term, Expr) for variable in term.variables}
    return [variable for variable in in_order(variables) if isinstance(variable, Column)]
