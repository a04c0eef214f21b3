"""Filters, keys and lists, from terms with columns."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from bayeslang.data import checks
from bayeslang.data.cells import is_missing, text
from bayeslang.data.checks import Check
from bayeslang.data.readings import Use, arguments, leaves, walk
from bayeslang.data.reads import Reads
from bayeslang.data.rows import LeftOut, Rows, joined, positions
from bayeslang.data.scan import Request, read_in_order, scan
from bayeslang.data.table import Column, DataTable, columns_of, has_columns, is_data
from bayeslang.errors import BayesError
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array


def filtered(table: DataTable, event: Term) -> DataTable:
    if isinstance(event, Expr) and not is_data(event):
        raise BayesError("a filter cannot depend on an unknown", "filter by the table's columns alone")
    if size_of(event) is not None or any(c.table.source is not table.source for c in columns_of(event)):
        raise BayesError(f"a filter of {table.source.title} can use only its own columns, and no list")
    return DataTable(table.source, (*table.conditions, event))


def row_count(table: DataTable, reads: Reads) -> int:
    return sum(int(rows.counts.sum()) for rows in scan(table, Request(), reads))


def sole_table(uses: list[Use]) -> DataTable | None:
    """The table that has all the columns, unless rows must pair up with a list's or another table's."""
    tables = {column.table for column in columns_of(*(use.term for use in uses))}
    return tables.pop() if len(tables) == 1 and not _list_lengths(uses) else None


def is_formula(use: Use) -> bool:
    """Whether a row's cells decide the term."""
    return is_data(use.term) and sole_table([use]) is not None


def _list_lengths(uses: list[Use]) -> list[int]:
    """Those of the lists that pair up with the rows."""
    terms = [use.term for use in [*uses, *walk(uses)]]
    return [size for term in terms if (size := size_of(term)) is not None]


def instantiation(value: Callable[[Use], Array], kept: Array | None = None) -> Callable[[Use], Term]:
    """Puts each formula's `value` in its place, and keeps only the elements `kept` of the lists beside it."""

    @cache
    def rebuilt(use: Use) -> Term:
        if is_formula(use):
            return value(use)
        parts = arguments(use)
        if use.term.operator is take and not has_columns(vector := parts[0].term):
            index = instantiate(parts[1])
            return take(vector, index if isinstance(index, Expr) else positions(index, size_of(vector) or 0))
        return use.term.operator(*map(instantiate, parts))

    def instantiate(use: Use) -> Term:
        if has_columns(use.term):
            return rebuilt(use)
        return use.term if kept is None else take(use.term, kept)

    return instantiate


def paired(uses: list[Use], required: Sequence[Check], reads: Reads) -> Callable[[Use], Term]:
    """The instantiation of `uses` in row order, where lists and tables pair up by position."""
    formulas = leaves(uses, is_formula)
    lengths = [(size, "a list") for size in _list_lengths(uses)]
    tables: dict[DataTable, tuple[Rows, Array]] = {}
    for table in dict.fromkeys(columns_of(use.term)[0].table for use in formulas):
        own = [use for use in formulas if _is_of(table, use)]
        listed, complete = read_in_order(
            table, Request(own, [c for c in required if _is_of(table, c.use)]), reads
        )
        tables[table] = complete, np.searchsorted(listed.origins, complete.origins)
        lengths.append((len(listed.counts), f"a column of {table.source.title}"))
    for length, subject in lengths:
        if length != lengths[0][0]:
            raise BayesError(
                f"{lengths[0][1]} has {lengths[0][0]:,} elements, but {subject} has {length:,}",
                "lengths must agree; after `where`, take every column from the filtered table",
            )
    found = np.bincount(np.concatenate([places for _, places in tables.values()]), minlength=lengths[0][0])
    kept = np.flatnonzero(found == len(tables))
    aligned = {table: rows.taken(np.isin(places, kept)) for table, (rows, places) in tables.items()}
    instantiate = instantiation(lambda use: aligned[columns_of(use.term)[0].table].value(use), kept)
    for check in required:
        if len(kept) and not is_formula(check.use):
            table = columns_of(check.use.term)[0].table
            aligned[table].require(check, np.asarray(instantiate(check.use)))
    return instantiate


def _is_of(table: DataTable, use: Use) -> bool:
    return is_formula(use) and columns_of(use.term)[0].table is table


def materialise(terms: Sequence[Term], reads: Reads) -> list[Term]:
    if not any(map(has_columns, terms)):
        return list(terms)
    uses = [Use(term, "natural") for term in terms]
    return list(map(paired(uses, [check for use in uses for check in checks.of_term(use)], reads), uses))


def _values(use: Use, reads: Reads) -> tuple[Array, Array]:
    """A term's values, with the number of rows that each stands for."""
    required = list(checks.of_term(use))
    if table := sole_table([use]):
        parts = scan(table, Request([use], required), reads)
        return joined([rows.value(use) for rows in parts]), joined([rows.counts for rows in parts])
    values = paired([use], required, reads)(use)
    return values, np.ones(len(values), dtype=np.int64)


def distinct(term: Term, reads: Reads) -> Array:
    keys = set(_values(Use(term, "keys"), reads)[0].tolist())
    if not keys:
        raise no_rows(term, "keys")
    if isinstance(term, Column):
        for word in sorted(key for key in keys if isinstance(key, str) and is_missing(key)):
            reads.note(f"`{word}` in column `{term.name}` counts as a label; only an empty label is missing")
    return arithmetic.array(sorted(keys, key=lambda key: (isinstance(key, str), key)))


def no_rows(term: Term, wanted: str) -> BayesError:
    column = columns_of(term)[0]
    return BayesError(
        f"column `{column.name}` of {column.table.source.title} has too few rows to give {wanted}"
    )


def first_rows(table: DataTable, count: int) -> list[list[str]]:
    """The text in each column of the first rows. A filter is tried only on the rows that are held."""
    source = table.source
    rows = Rows.held(source, range(len(source.names)), grouped=False).sift(
        table.conditions, [], (), LeftOut()
    )
    return [list(map(text, cells[:count].tolist())) for cells in rows.cells.values()]
