"""What the interpreter asks of data. The engines are imported when a table is first used.

A column is a *scalar* placeholder for one row's cell, so a term with columns is a formula for each row,
built with the ordinary operators.

- Length. `has_columns(term)` says that the term acts as a list. Its length is checked here, once it is read.
  Whatever needs the elements (`d.x[3]`, `print`, a question, `for`) calls `materialise` first.
- Kind. A bare `Column` passes as a number, an event or a label, and its cells are read as the place needs.
- Lookups. `rate[d.variant]` is `take(rate, Position(keys)(column))`, and `match` is `select` on a `Position`.
- Checks. What depends on a cell is checked here, with its row and column: that arithmetic is defined, a key
  is known, a parameter is in its domain, a value in its family's support, and a weight not negative.

Errors have no span. All that one statement reads shares its `Reads`, and may raise `Reread`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bayeslang.data.reads import Gaps, Reads, Reread
from bayeslang.data.table import Column, DataTable, by_row, columns_of, has_columns, is_data
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate

if TYPE_CHECKING:
    from pathlib import Path

__all__ = ["Column", "DataTable", "Gaps", "Reads", "Reread", "by_row", "columns_of", "has_columns", "is_data"]

STATISTICS = frozenset({"count", "sum", "mean", "variance", "sd", "min", "max", "median"})


def load(path: "Path", title: str) -> DataTable:
    """The table in a file that `Files` has allowed and resolved. Messages call it `title`."""
    from bayeslang.data.formats import open_file

    return DataTable.of(open_file(path, title))


def bind(value: object, name: str) -> DataTable | None:
    """The table of a data frame bound to `name`; None if `value` is not one.

    A dict of equally long lists counts as one, so call this on a dict only where a table is needed.
    """
    from bayeslang.data.frames import open_frame

    source = open_frame(value, name)
    return DataTable.of(source) if source else None


def formulas(terms: Sequence[Term]) -> list[Expr]:
    """The largest parts of the terms that a row's cells decide."""
    from bayeslang.data.readings import leaves

    return leaves(terms, lambda term: is_data(term) and size_of(term) is None)


def filtered(table: DataTable, event: Term) -> DataTable:
    """`d where event`. It is an error if the event mentions an unknown or another table."""
    from bayeslang.data.queries import filtered

    return filtered(table, event)


def row_count(table: DataTable, reads: Reads) -> int:
    from bayeslang.data.queries import row_count

    return row_count(table, reads)


def cells(table: DataTable, most: int) -> Sequence[Sequence[object]] | None:
    """A bound frame's columns as they are, for `save`; None if it is on a cluster or past `most` rows."""
    from bayeslang.data.frames import cells

    return cells(table.source, most)


def distinct(term: Term, reads: Reads) -> Array:
    """The sorted keys of `prior rate[term]`, for a term that `is_data`."""
    from bayeslang.data.queries import distinct

    return distinct(term, reads)


def statistic(name: str, term: Term, reads: Reads) -> Estimate:
    """One of `STATISTICS` of a term that `is_data`, computed by the engine. Others need `materialise`."""
    from bayeslang.data.queries import statistic

    return statistic(name, term, reads)


def by_group(name: str, term: Term, by: Sequence[Term], reads: Reads) -> tuple[list[Array], Array, Estimate]:
    """The same for each combination of values of `by` that has rows: its keys, its size and the statistic.

    The keys are sorted. Any of the terms may be a list. The variance of one row is given as 0.
    """
    from bayeslang.data.queries import by_group

    return by_group(name, term, by, reads)


def first_rows(table: DataTable, count: int) -> list[list[str]]:
    """The text in each column of up to `count` rows from the start of the table; none from a cluster."""
    from bayeslang.data.queries import first_rows

    return first_rows(table, count)


def materialise(terms: Sequence[Term], reads: Reads) -> list[Term]:
    """The terms with real vectors, in row order, for their columns. A row is left out of all or none."""
    from bayeslang.data.queries import materialise

    return materialise(terms, reads)


def reduce(factors: Sequence[Factor], reads: Reads) -> list[Factor]:
    """One statement's factors, without columns: distinct rows with counts, or sufficient statistics.

    They are `Observation`s, `Censored`s or `Condition`s, and may hold lists beside columns. `k of n for p` is
    `Observation(Parametric(Binomial, n, p), k)`. `censored c` is an `Observation` with the weight
    `weight * not c` and a `Censored` with `weight * c`, in one call. An event that needs a fresh variable for
    each row goes through `materialise` instead.
    """
    from bayeslang.data.reduction import reduce

    return reduce(factors, reads)
