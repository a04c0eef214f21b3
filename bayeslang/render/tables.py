"""Columns of keys and numbers to a grid of texts."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from bayeslang.numerics.arithmetic import Array, scalar
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.render import constants, numbers, quantities
from bayeslang.render.plain import key_text
from bayeslang.render.quantities import ShownNumber

LONG, SHORTENED = 50, 20
"""A table of more than `LONG` rows shows `SHORTENED` of them."""
GAP = "…"
QUANTILES = {"lower": "2.5%", "upper": "97.5%"}
"""The headings for the ends of a distribution's interval."""
RESULTS = ("value", "posterior", "probability")
"""The headings of the column that a table is for. It shows both decimals and fractions, and bars."""

CellColumn: TypeAlias = Array | Estimate | Weight
"""One cell a row: labels or other plain values, numbers with their errors, or probabilities."""
Columns: TypeAlias = dict[str, CellColumn]
"""A table, by its headings."""
Headed = Sequence[tuple[str, CellColumn]]
"""Columns with their headings, which may repeat: the keys' heading is the user's."""


class Stack(NamedTuple):
    """One column of a grid."""

    heading: str
    cells: list[str]
    numeric: bool = False

    @property
    def indents(self) -> list[int]:
        """The characters before each cell that line numbers up on their points."""
        wholes = [len(re.split(r"[.e/ ]", cell, maxsplit=1)[0]) * self.numeric for cell in self.cells]
        longest = max(wholes, default=0)
        return [longest - whole for whole in wholes]


class TextGrid(NamedTuple):
    stacks: list[Stack]
    bars: list[float] | None = None
    """Lengths from 0 to 1, beside each row."""


def ends(count: int) -> list[int]:
    """The rows to show of `count`: all, or the first and the last."""
    return [*range(count)] if count <= LONG else [*range(SHORTENED - 5), *range(count - 5, count)]


def most_probable(weights: Array, count: int) -> Array:
    """The positions of up to `count` of the greatest weights, or of their logarithms, in order."""
    return np.sort(np.argsort(-np.asarray(weights), kind="stable")[:count])


def likeliest_rows(weights: Weight, long: int, count: int) -> tuple[Array, Weight | None]:
    """The rows to show: all, or of more than `long` the `count` most probable, with the others' total."""
    every = np.arange(weights.shape[0])
    if len(every) <= long:
        return every, None
    shown = most_probable(weights.logs, count)
    return shown, weights.rounded()[np.delete(every, shown)].sum()


def shortened(columns: Headed, digits: int) -> TextGrid:
    count = length(columns[0][1])
    table = grid(columns, ends(count), digits)
    if count > LONG:
        for stack in table.stacks:
            stack.cells.insert(-5, GAP if stack.heading else "")
        if table.bars:
            table.bars.insert(-5, 0.0)
    return table


def grid(columns: Headed, rows: Sequence[int], digits: int) -> TextGrid:
    stacks, bars = [], None
    row_digits = _row_digits(dict(columns[1:]), rows, digits)
    for heading, column in columns:
        if isinstance(column, np.ndarray):
            stacks.append(_keys(heading, column[list(rows)], digits))
            continue
        cells = [quantities.cell(column, i) for i in rows]
        places = (
            row_digits
            if heading in ("mean", "median", *QUANTILES, *QUANTILES.values())
            else [digits] * len(rows)
        )
        stacks += _quantities(heading, cells, places)
        if heading in RESULTS and isinstance(column, Weight):
            bars = _bars(column[list(rows)], relative=heading != "value")
    return TextGrid(stacks, bars)


def length(column: CellColumn) -> int:
    if isinstance(column, Weight):
        return column.shape[0]
    return len(column.values if isinstance(column, Estimate) else column)


def _keys(heading: str, keys: Array, digits: int) -> Stack:
    items = [scalar(key) for key in keys]
    texts = [constants.value(key, digits) if isinstance(key, float) else key_text(key) for key in items]
    if len(set(texts)) < len(set(items)):
        texts = list(map(key_text, items))
    return Stack(heading, texts, not any(isinstance(key, str | tuple | bool) for key in items))


def _quantities(heading: str, cells: list[ShownNumber], digits: list[int]) -> list[Stack]:
    numeric = not any(
        isinstance(cell, Estimate) and isinstance(cell.value, str | tuple | bool) for cell in cells
    )
    decimals = Stack(heading, list(map(quantities.decimal, cells, digits)), numeric)
    fractions = list(map(quantities.short_fraction, cells))
    short = all(fractions) and any("/" in text for text in fractions)
    if heading not in RESULTS:
        return [Stack(heading, fractions) if short and isinstance(cells[0], Weight) else decimals]
    if short:
        return [decimals, Stack("", [f"= {text}" if "/" in text else "" for text in fractions])]
    if numeric and any(cell.method == Method.SAMPLING for cell in cells):
        return [decimals, Stack("standard error", list(map(quantities.standard_error, cells)), True)]
    return [decimals]


def _row_digits(columns: dict[str, CellColumn], rows: Sequence[int], digits: int) -> list[int]:
    lower, upper = (columns.get(name, columns.get(other)) for name, other in QUANTILES.items())
    if not (isinstance(lower, Estimate) and isinstance(upper, Estimate)):
        return [digits] * len(rows)
    return [numbers.resolving(lower.at(i).number, upper.at(i).number, digits) for i in rows]


def _bars(weights: Weight, relative: bool) -> list[float] | None:
    """None where the weights are not probabilities."""
    logs = np.nan_to_num(np.asarray(weights.log, dtype=float), nan=-np.inf, neginf=-np.inf)
    peak = logs.max(initial=-np.inf)
    if not -np.inf < peak <= 1e-9:
        return None
    return list(np.exp(logs - peak if relative else logs))
