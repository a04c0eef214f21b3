"""One statement's pass over its tables, by the cheapest way that gives what it needs."""

import re
from collections.abc import Iterable
from contextlib import suppress
from unicodedata import normalize

from bayeslang.data.cells import text
from bayeslang.data.readings import columns_read
from bayeslang.data.reads import Gaps, LeftOut, Reads, Reread
from bayeslang.data.rows import TableRequest, TableRows
from bayeslang.data.source import Raw, matching
from bayeslang.data.table import Column, DataTable, has_columns
from bayeslang.errors import BayesError, nearest
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, subterms
from bayeslang.model.expression import Term, size_of


def scan(
    request: TableRequest, reads: Reads, table: DataTable | None = None, in_order: bool = False
) -> list[TableRows]:
    """The rows in groups, in any order. `in_order`, or beside a list or another table, each is a group."""
    tables = [table] if table else _tables(request.terms)
    gaps = [column for table in tables for column in reads.gaps.get(table, ())]
    request, left_out = request._replace(present=[*request.present, *gaps]), LeftOut()
    _check_labels([*request.terms, *(event for table in tables for event in table.conditions)], reads)
    if in_order or not (table := table or sole_table(request.terms)):
        parts = [_paired(tables, request, left_out, reads.gaps)]
    else:
        parts = _grouped(table, request, left_out)
    reads.record(tables, columns_read(request.terms), left_out)
    return parts


def sole_table(terms: list[Term]) -> DataTable | None:
    """The table that has all the columns, unless rows must pair up with a list's or another table's."""
    tables = _tables(terms)
    return tables[0] if len(tables) == 1 and not _list_lengths(terms) else None


def _tables(terms: list[Term]) -> list[DataTable]:
    return list(dict.fromkeys(column.table for column in columns_read(terms)))


def _list_lengths(terms: list[Term]) -> list[int]:
    """Those of the lists that pair up with the rows."""
    parts = [*terms, *filter(has_columns, subterms(*terms))]
    return [size for part in parts if (size := size_of(part)) is not None]


def _grouped(table: DataTable, request: TableRequest, left_out: LeftOut) -> list[TableRows]:
    source, fields = table.source, request.fields(table)
    if not all(map(source.has_few, fields)):
        from bayeslang.data.aggregation import Aggregation
        from bayeslang.data.plain_cells import Untranslatable

        with suppress(Untranslatable):
            return Aggregation(table, request).run(left_out)
    rows = TableRows(source.groups(fields, request.most_groups)).filter(table.conditions, left_out)
    return [rows.sift(request.terms, request.required, left_out)]


def _paired(tables: list[DataTable], request: TableRequest, left_out: LeftOut, gaps: Gaps) -> TableRows:
    listed = {t: TableRows(t.source.rows(request.fields(t))).filter(t.conditions, left_out) for t in tables}
    lengths = [(size, "a list") for size in _list_lengths(request.terms)]
    lengths += [(len(rows.counts), f"a column of {table.source.title}") for table, rows in listed.items()]
    for length, subject in lengths:
        if length != lengths[0][0]:
            if any(gaps.values()) and not gaps.spares_lists:
                gaps.spares_lists = True
                raise Reread(gaps)
            raise BayesError(
                f"{lengths[0][1]} has {lengths[0][0]:,} elements, but {subject} has {length:,}",
                "lengths must agree; after `where`, take every column from the filtered table",
            )
    paired = TableRows(Raw.of_rows({}, lengths[0][0]), tables=listed)
    return paired.sift(request.terms, request.required, left_out)


def _check_labels(terms: list[Term], reads: Reads) -> None:
    """A label that no cell has may be a slip, or only something that has not happened yet."""
    for node in applications(*terms):
        if node.operator not in (ops.equal, ops.unequal):
            continue
        column, label = sorted(node.arguments, key=lambda term: isinstance(term, str))
        if not isinstance(column, Column) or not isinstance(label, str):
            continue
        source = column.table.source
        alike = matching(source.sample[column.field], rf"(?i)^\s*{re.escape(label)}\.?\s*$", "$^")
        note_lookalikes(column, sorted(set(map(text, alike))), reads)
        if column.style.find(rf"^\s*{re.escape(label)}\s*$"):
            continue
        if label not in (present := set(map(text, source.distinct(column.field)))):
            message = f"no cell in column `{column.name}` of {source.title} is `{label}`"
            if _is_slip(label, near := nearest(label, present)):
                raise BayesError(message, f"did you mean `{near}`?")
            reads.note(message)


def note_lookalikes(column: Column, labels: Iterable[str], reads: Reads) -> None:
    """`Drug` and `drug.` may be meant as `drug`, but the genotypes `AA` and `Aa` are not the same."""
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)) != label:
            reads.note(f"`{other}` and `{label}` in column `{column.name}` count as different labels")
            return


def _is_slip(label: str, near: str | None) -> bool:
    """`day3` beside `day2` is no slip, and nor is `female` beside `male`."""
    if near is None or abs(len(near) - len(label)) > 1:
        return False
    return list(filter(str.isdigit, near)) == list(filter(str.isdigit, label))
