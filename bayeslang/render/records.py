"""Answers for other programs: JSON and CSV, with every digit."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.numerics.arithmetic import array, scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.silence import silenced
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.questions.answers import Answer, Column, Derivation, Distribution, Region, Rows, Samples
from bayeslang.questions.answers.cells import Separate
from bayeslang.questions.answers.plain import key_text, plain
from bayeslang.render import numbers

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def json(answer: Answer) -> str:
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


def csv(answer: Answer) -> str:
    """A heading and rows, with no newline at the end."""
    from csv import writer

    with silenced():
        headings, rows = _table(answer)
        lines = _Lines()
        writer(lines).writerows([map(_as_text, headings), *rows])
    return "\n".join(lines)


def _table(answer: Answer) -> tuple[list[str], Iterable[Iterable[Any]]]:
    if isinstance(answer, Rows) and answer.columns is None:
        return _long_table(answer)
    columns = _columns(answer)
    return [heading for heading, _ in columns], zip(*(_cells(column) for _, column in columns), strict=True)


def _long_table(answer: Rows) -> tuple[list[str], list[list[Any]]]:
    """Rows that are tables themselves, one below the other."""
    parts = [_table(answer.cells.answer(position)) for position in range(len(answer))]
    headings = list(dict.fromkeys(heading for names, _ in parts for heading in names))
    records = (
        (key, dict(zip(names, row, strict=True)))
        for key, (names, rows) in zip(_cells(answer.index), parts, strict=True)
        for row in rows
    )
    return [answer.heading, *headings], [[key, *map(record.get, headings)] for key, record in records]


def _columns(answer: Answer) -> list[tuple[str, Column]]:
    match answer:
        case Rows():
            return [(answer.heading, answer.index), *(answer.columns or {}).items()]
        case Distribution(values=np.ndarray() as values):
            return [(answer.subject or "value", values), *answer.columns.items()]
        case Region(labels=None):
            lower, upper = zip(*answer.ends, strict=True)
            return [("lower", Estimate.stack(lower)), ("upper", Estimate.stack(upper))]
        case Region(labels=tuple(labels)):
            return [("value", array(labels))]
        case Samples():
            return [("value", answer.draws)]
        case Derivation():
            return _columns(answer.answer)
    columns = Separate([answer]).columns()
    return [*columns.items()] if columns else [("text", array([str(answer)]))]


def _cells(column: Column) -> list[Any]:
    if isinstance(column, Weight):
        cells, logs = _cells(column.estimate()), np.asarray(column.log)
        for i in np.flatnonzero(np.isfinite(logs) & (np.abs(logs) > LOG_RANGE)):
            cells[i] = numbers.from_log(float(logs[i]), 17, float(column[i].log_error))
        return cells
    values = column.value if isinstance(column, Estimate) else column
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
