"""One statement's pass over a table, by the cheapest way that gives what it needs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np

from bayeslang.data.cells import text
from bayeslang.data.checks import Check
from bayeslang.data.readings import Use, leaves, walk
from bayeslang.data.reads import Reads
from bayeslang.data.rows import LeftOut, Rows
from bayeslang.data.source import Source
from bayeslang.data.table import Column, DataTable, fields_of
from bayeslang.errors import BayesError, nearest
from bayeslang.model import operators as ops
from bayeslang.model.expression import applies
from bayeslang.numerics.arithmetic import scalar
from bayeslang.numerics.limits import check_length


class Request(NamedTuple):
    """What a statement needs of a table."""

    keys: Sequence[Use] = ()
    """The rows of a group agree on these."""
    required: Sequence[Check] = ()
    measured: Sequence[Use] = ()
    """Each group has their moments."""
    spread: bool = False
    """Whether their scatters and the sums of their products are needed too."""
    most_groups: int | None = None
    present: Sequence[Use] = ()
    """Other columns in which a row must have a cell."""

    @property
    def uses(self) -> list[Use]:
        return [*self.keys, *self.measured, *self.present]

    def fields(self, table: DataTable) -> list[int]:
        return fields_of(*table.conditions, *(use.term for use in self.uses))


def scan(table: DataTable, request: Request, reads: Reads) -> list[Rows]:
    """The table in groups."""
    request = request._replace(present=reads.gaps.get(table, ()))
    source, left_out, fields, parts = table.source, LeftOut(), request.fields(table), None
    _check_labels(table, request.uses, reads)
    if source.engine and not all(map(source.has_few, fields)):
        from bayeslang.data.aggregation import Aggregation
        from bayeslang.data.translation import Untranslatable

        with suppress(Untranslatable):
            parts = Aggregation(table, request).run(left_out)
    if parts is None:
        rows = _distinct(source, fields, request.most_groups)
        parts = [rows.sift(table.conditions, request.uses, request.required, left_out)]
    _report(table, request, left_out, reads)
    return parts


def read_in_order(table: DataTable, request: Request, reads: Reads) -> tuple[Rows, Rows]:
    """The rows that the table's filters keep, and those of them that have the cells for the request."""
    request = request._replace(present=reads.gaps.get(table, ()))
    source, left_out, fields = table.source, LeftOut(), request.fields(table)
    _check_labels(table, request.uses, reads)
    rows = _listed(table, fields) if source.engine else Rows.held(source, fields, grouped=False)
    rows.sift(table.conditions, [], (), left_out)
    complete = copy(rows).sift((), request.uses, request.required, left_out)
    _report(table, request, left_out, reads)
    return rows, complete


def _listed(table: DataTable, fields: list[int]) -> Rows:
    from bayeslang.data.engine import name
    from bayeslang.data.grouping import everything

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
    return Rows(
        source, cells, np.ones(count, np.int64), lambda i: (i, {f: scalar(cells[f][i]) for f in fields})
    )


def _distinct(source: Source, fields: Sequence[int], most: int | None = None) -> Rows:
    if not source.engine:
        return Rows.held(source, fields)
    from bayeslang.data.grouping import distinct_rows

    return distinct_rows(source, fields, most=most)


def _report(table: DataTable, request: Request, left_out: LeftOut, reads: Reads) -> None:
    reads.record(table, leaves(request.uses), left_out.fields)
    if left_out.count:
        reads.note(left_out.describe(table.source))


def _check_labels(table: DataTable, uses: list[Use], reads: Reads) -> None:
    """A label that no cell has may be a slip, or only something that has not happened yet."""
    source = table.source
    for node, _ in walk([*uses, *map(Use, table.conditions)]):
        if not (applies(node, ops.equal) or applies(node, ops.unequal)):
            continue
        column, label = sorted(node.arguments, key=lambda term: isinstance(term, str))
        if not isinstance(column, Column) or not isinstance(label, str):
            continue
        spelled = rf"^\s*{re.escape(label)}\s*$"
        if source.styles[column.field].find(spelled):
            continue
        if label not in (present := set(map(text, source.distinct(column.field)))):
            message = f"no cell in column `{column.name}` of {source.title} is `{label}`"
            if _is_slip(label, near := nearest(label, present)):
                raise BayesError(message, f"did you mean `{near}`?")
            reads.note(message)


def _is_slip(label: str, near: str | None) -> bool:
    """`day3` beside `day2` is no slip, and nor is `female` beside `male`."""
    if near is None or abs(len(near) - len(label)) > 1:
        return False
    return list(filter(str.isdigit, near)) == list(filter(str.isdigit, label))
