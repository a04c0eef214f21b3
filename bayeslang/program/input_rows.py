"""The inputs of many runs, which are read by row or by column."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_length, check_time

InputRow = Mapping[str, Any]


class InputRows(NamedTuple):
    length: int
    columns: dict[str, Sequence[Any]]
    """With None where a row lacks a name."""
    row: Callable[[int], InputRow]


def input_rows(rows: Any) -> InputRows:
    """From a data frame, a dict of lists, or dicts."""
    import narwhals

    table = narwhals.from_native(rows, pass_through=True, eager_only=True)
    if isinstance(table, narwhals.DataFrame):
        return _of_columns(table.to_dict(as_series=False))
    return _of_columns(rows) if isinstance(rows, Mapping) else _of_rows(rows)


def _of_columns(given: Mapping[str, Any]) -> InputRows:
    are_lists = all(np.iterable(each) and not isinstance(each, str) for each in given.values())
    if not are_lists or len(lengths := set(map(len, given.values()))) > 1:
        raise BayesError("a dict of rows has an equally long list for each name")
    _check_names(given)
    check_length(length := max(lengths, default=0))
    columns: dict[str, Sequence[Any]] = {name: _cells(each) for name, each in given.items()}
    return InputRows(length, columns, lambda row: {name: each[row] for name, each in columns.items()})


def _cells(column: Any) -> list[Any]:
    is_whole = type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "iu"
    return column.tolist() if is_whole else list(column)


def _of_rows(given: Any) -> InputRows:
    rows: list[Any] = []
    for row in given if np.iterable(given) else [None]:
        if type(row) is not dict:
            _check_names(row)
        rows.append(row)
        if not len(rows) % 1000:
            check_length(len(rows))
            check_time()
    check_length(len(rows))
    _check_names(names := {name: None for row in rows for name in row})
    return InputRows(len(rows), {name: [row.get(name) for row in rows] for name in names}, rows.__getitem__)


def _check_names(row: object) -> None:
    if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
        raise BayesError("`rows` is a list of dicts from names to values, a dict of lists, or a data frame")
