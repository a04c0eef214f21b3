"""One statement's pass over a table, by the cheapest way that gives what it needs."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from bayeslang.data.cells import text
from bayeslang.data.checks import Check
from bayeslang.data.readings import Use, walk
from bayeslang.data.rows import LeftOut, Rows
from bayeslang.data.source import Source
from bayeslang.data.table import Column, DataTable, columns_of
from bayeslang.errors import BayesError, nearest
from bayeslang.model import operators as ops
from bayeslang.model.expression import applies
from bayeslang.numerics.limits import check_length

Note = Callable[[str], None]


def scan(
    table: DataTable,
    uses: list[Use],
    required: Sequence[Check],
    note: Note,
    measured: Sequence[Use] = (),
    spread: bool = False,
) -> list[Rows]:
    """The table in groups that agree on `uses`, with the moments of `measured` (its scatter if `spread`)."""
    source, left_out, everything = table.source, LeftOut(), [*uses, *measured]
    fields, parts = _fields(table, everything), None
    _check_labels(table, everything, note)
    if source.engine and not all(map(source.has_few, fields)):
        from bayeslang.data.aggregation import Aggregation
        from bayeslang.data.translation import Untranslatable

        with suppress(Untranslatable):
            parts = Aggregation(table, uses, required, measured).run(left_out, spread)
    parts = parts or [_distinct(source, fields).sift(table.conditions, everything, required, left_out)]
    _report(source, left_out, note)
    return parts


def read_in_order(
    table: DataTable, uses: list[Use], required: Sequence[Check], note: Note
) -> tuple[Rows, Rows]:
    """The rows that the table's filters keep, and those of them that have the cells for `uses`."""
    from copy import copy

    source, left_out, fields = table.source, LeftOut(), _fields(table, uses)
    _check_labels(table, uses, note)
    rows = _listed(table, fields) if source.engine else Rows.held(source, fields, grouped=False)
    rows.sift(table.conditions, [], (), left_out)
    complete = copy(rows).sift((), uses, required, left_out)
    _report(source, left_out, note)
    return rows, complete


def _listed(table: DataTable, fields: list[int]) -> Rows:
    from bayeslang.data.engine import name
    from bayeslang.data.grouping import everything, locator

    source, engine = table.source, table.source.engine
    assert engine
    if not engine.ordered:
        raise BayesError(
            f"this needs the rows of {source.title} one by one, and they stay on their cluster",
            "use its columns in `observe`, `where`, or `count`, `sum`, `mean`, `sd`, `min` and `max`",
        )
    check_length(count := int(_distinct(source, []).counts.sum()))
    result = engine.run(everything, fields)
    cells = {field: result[name(field)] for field in fields}
    return Rows(source, cells, np.ones(count, np.int64), locator(source, fields, everything, result))


def _fields(table: DataTable, uses: list[Use]) -> list[int]:
    return sorted({column.field for column in columns_of(*table.conditions, *(use.term for use in uses))})


def _distinct(source: Source, fields: Sequence[int]) -> Rows:
    if not source.engine:
        return Rows.held(source, fields)
    from bayeslang.data.grouping import distinct_rows

    return distinct_rows(source, fields)


def _report(source: Source, left_out: LeftOut, note: Note) -> None:
    if source.remark:
        note(source.remark)
    if left_out.count:
        note(left_out.describe(source))


def _check_labels(table: DataTable, uses: list[Use], note: Note) -> None:
    """A label that no cell has may be a slip, or only something that has not happened yet."""
    source = table.source
    for node, _ in walk([*uses, *map(Use, table.conditions)]):
        if not (applies(node, ops.equal) or applies(node, ops.unequal)):
            continue
        column, label = sorted(node.arguments, key=lambda term: isinstance(term, str))
        if not isinstance(column, Column) or not isinstance(label, str):
            continue
        present = set(map(text, set(source.sample[column.field])))
        if label not in present and source.engine:
            if not source.has_few(column.field):
                continue
            present = set(map(text, _distinct(source, [column.field]).cells[column.field]))
        if label not in present:
            message = f"no cell in column `{column.name}` of {source.title} is `{label}`"
            if _is_slip(label, near := nearest(label, present)):
                raise BayesError(message, f"did you mean `{near}`?")
            note(message)


def _is_slip(label: str, near: str | None) -> bool:
    """`day3` beside `day2` is no slip, and nor is `female` beside `male`."""
    if near is None or abs(len(near) - len(label)) > 1:
        return False
    return list(filter(str.isdigit, near)) == list(filter(str.isdigit, label))
