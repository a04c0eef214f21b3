"""Tables as data frames."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.numerics.arithmetic import scalar, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.render.plain import key_text
from bayeslang.render.tables import CellColumn, Columns, length

_BACKENDS = ("pandas", "polars", "pyarrow")


def check_backend(backend: str) -> None:
    if backend not in _BACKENDS:
        raise BayesError(f"`{backend}` is not a kind of data frame", f"choose from {', '.join(_BACKENDS)}")


def frame(columns: Columns, backend: str) -> Any:
    return _native({name: _cells(column) for name, column in columns.items()}, backend)


def frame_of_lists(columns: Mapping[str, Any], backend: str) -> Any:
    """From columns of Python values. Those that are no single number or text are written as text."""
    return _native({name: _alike(cells) for name, cells in columns.items()}, backend)


def _alike(cells: list[Any]) -> Any:
    if len(cells) and set(map(type, cells)) in ({int}, {float}):
        numbers = np.array(cells)  # A frame takes an array far sooner.
        if numbers.dtype == type(cells[0]):
            return numbers
    cells = list(map(scalar, cells))
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({bool}, {str}) or (kinds == {int} and max(map(abs, filter(None, cells)), default=0) < 2**63):
        return cells
    convert = to_float if kinds <= {int, float, Fraction, Decimal} else str
    return [None if cell is None else convert(cell) for cell in cells]


def _native(data: dict[str, Any], backend: str) -> Any:
    import narwhals

    check_backend(backend)
    try:
        return narwhals.from_dict(data, backend=backend).to_native()  # type: ignore[arg-type]
    except ModuleNotFoundError as error:
        raise BayesError(f"`{backend}` is not installed", "install it, or use `.value`") from error


def _cells(column: CellColumn) -> Any:
    with np.errstate(all="ignore"):
        column = column.estimate() if isinstance(column, Weight) else column
    values = np.array(column.value if isinstance(column, Estimate) else column)
    if values.dtype != object:
        return values
    labelled = any(isinstance(value, str | tuple) for value in values)
    return [key_text(value) for value in values] if labelled else to_float(values)


def one_below_another(parts: list[Columns]) -> tuple[Columns, list[int]]:
    """Tables with the same headings as one, and the length of each."""
    names = list(parts[0]) if parts else []
    columns: Columns = {name: np.concatenate([_cells(part[name]) for part in parts]) for name in names}
    return columns, [length(part[names[0]]) for part in parts]
