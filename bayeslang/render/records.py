"""Answers for other programs: JSON and CSV, with every digit."""

import math
from typing import Any

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.numerics.arithmetic import scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.silence import silenced
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.render import numbers
from bayeslang.render.blocks import Renderable
from bayeslang.render.plain import key_text, plain
from bayeslang.render.tables import CellColumn, Headed

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def json(answer: Renderable) -> str:
    """One line of strict JSON, all in ASCII."""
    return _dumped(answer.to_dict())


def error_json(error: BayesError, statement: Span | None) -> str:
    """An error as the answer to a statement."""
    return _dumped(_error(error, statement))


def _dumped(record: dict[str, Any]) -> str:
    from json import dumps

    return dumps(record, allow_nan=False)


def _error(error: BayesError, statement: Span | None) -> dict[str, Any]:
    """`column` is on the statement's first line; `place` is where the fault is, which may be elsewhere."""
    span, statement = error.span, statement or error.span
    is_first = span and statement and (span.source, span.line) == (statement.source, statement.line)
    return {
        "line": statement.line if statement else None,
        "query": statement.text if statement else "",
        "kind": "error",
        "value": error.message,
        **dict.fromkeys(("exact", "log", "method", "abs_error")),
        "notes": [],
        "column": error.column if is_first or not statement else statement.column,
        "hint": error.hint,
        "file": statement.source.name if statement else None,
        "place": f"{span.source.name}:{span.line}:{span.column}" if span else None,
    }


class _Lines(list[str]):
    def write(self, line: str) -> None:
        self.append(line.removesuffix("\r\n"))


def csv(answer: Renderable) -> str:
    """A heading and rows, with no newline at the end."""
    from csv import writer

    lines = _Lines()
    with silenced():
        tables = list(map(_by_heading, answer.tables()))
    headings = list(dict.fromkeys(heading for table in tables for heading in table))
    writer(lines).writerow(_as_text(name) for name, _ in headings)
    for table in tables:
        blanks = [None] * len(next(iter(table.values())))
        writer(lines).writerows(zip(*(table.get(heading, blanks) for heading in headings), strict=True))
    return "\n".join(lines)


def _by_heading(table: Headed) -> dict[tuple[str, int], list[Any]]:
    """A heading comes with the number of times that it has stood before."""
    names = [name for name, _ in table]
    return {(name, names[:i].count(name)): _cells(column) for i, (name, column) in enumerate(table)}


def _cells(column: CellColumn) -> list[Any]:
    if isinstance(column, Weight):
        cells, logs = _cells(column.estimate()), np.asarray(column.log)
        for i in np.flatnonzero(np.isfinite(logs) & (np.abs(logs) > LOG_RANGE)):
            cells[i] = numbers.from_log(float(logs[i]), 17, float(column[i].log_error))
        return cells
    values = column.values if isinstance(column, Estimate) else column
    if values.dtype.kind in "iu" or (values.dtype.kind == "f" and not np.isnan(values).any()):
        return list(values.tolist())
    return [_cell(scalar(value)) for value in values.tolist()]


def _cell(value: Any) -> Any:
    if isinstance(value, str | tuple | bool):
        return _as_text(key_text(value))
    number = value if isinstance(value, int) else plain(value)
    return None if isinstance(number, float) and math.isnan(number) else number


def _as_text(text: str) -> str:
    """A spreadsheet runs what starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA) else text
