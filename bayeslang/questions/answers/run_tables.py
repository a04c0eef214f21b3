"""The answers of many runs of one script, as the columns of a table with a row for each run."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.distribution import Distribution
from bayeslang.questions.answers.region import Region
from bayeslang.questions.answers.rows import Rows
from bayeslang.questions.answers.simple import Text
from bayeslang.render.plain import key_text, plain

RunTable = dict[str, list[Any]]


def of_one_run(answers: Sequence[Answer]) -> RunTable:
    table: RunTable = {}
    for heading, answer in zip(_headings(answers), answers, strict=True):
        table |= _cells(heading, answer)
    return table


def of_a_batch(answers: Sequence[Answer], count: int) -> RunTable | None:
    """From answers that have a row for each run; None if they do not."""
    table: RunTable = {}
    for heading, answer in zip(_headings(answers), answers, strict=True):
        if not isinstance(answer, Rows) or len(answer) != count or not (columns := answer.columns):
            return None
        table |= _columns(heading, columns, count)
    return table


def joined(tables: Sequence[tuple[int, RunTable]]) -> RunTable:
    """Tables, each with its length, one below the other. A cell that one lacks is None."""
    headings = dict.fromkeys(heading for _, table in tables for heading in table)
    return {
        heading: list(chain.from_iterable(table.get(heading, [None] * count) for count, table in tables))
        for heading in headings
    }


def _headings(answers: Sequence[Answer]) -> list[str]:
    """Each question as it was written, numbered from its second time on."""
    headings, times = [], dict[str, int]()
    for answer in answers:
        times[answer.query] = count = times.get(answer.query, 0) + 1
        headings.append(answer.query if count == 1 else f"{answer.query} ({count})")
    return headings


def _cells(heading: str, answer: Answer) -> RunTable:
    match answer:
        case Rows():
            parts = [_cells(f"{heading} [{key_text(key)}]", row) for key, row in answer.items()]
            return {name: cells for part in parts for name, cells in part.items()}
        case Distribution(table=dict(table)):
            return {f"{heading} [{key_text(key)}]": [share] for key, share in table.items()}
        case Text():
            return {heading: [answer.text]}
        case Region(labels=tuple()) | Region(ends=(_, _, *_)):
            return {heading: [answer.value]}
    if not (cells := answer.as_row()):
        raise BayesError(f"the answer to `{answer.query}` does not fit in a row of a table", "use `run`")
    return _columns(heading, cells, 1)


def _columns(heading: str, columns: dict[str, Any], count: int) -> RunTable:
    table: RunTable = {}
    for part, column in columns.items():
        if part == "mass":  # Only some sets have one.
            continue
        value, error, method = column if isinstance(column, Estimate) else column.estimate()
        name = heading if part == "value" else f"{heading} {part}"
        table[name] = plain(value) if isinstance(value, np.ndarray) else [plain(value)] * count
        if method == Method.SAMPLING:
            table[f"{name} error"] = np.broadcast_to(error, count).tolist()
    return table
