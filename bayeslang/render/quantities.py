"""Estimates, probabilities, intervals and families to text."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bayeslang.numerics.arithmetic import Value, array, one_number, scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.render import constants, numbers

ShownNumber = Estimate | Weight
STANDARD_ERRORS = 3
"""How many make a sampled estimate's `error`."""


def decimal(quantity: ShownNumber, digits: int) -> str:
    if isinstance(quantity, Weight):
        return _weight(quantity, digits)
    value = scalar(quantity.value)
    if isinstance(value, bool | str | tuple):
        return constants.value(value, digits)
    if value != value:
        return ""  # A row of a table that lacks this number.
    return numbers.decimal(one_number(value), digits, _uncertainty(quantity.error, quantity.method))


def fraction(quantity: ShownNumber) -> str | None:
    """An exact number as a whole number or a fraction, if that is short."""
    value: Any = quantity.exact if isinstance(quantity, Weight) else quantity.value
    return numbers.fraction(scalar(value)) if quantity.method == Method.EXACT else None


def short_fraction(quantity: ShownNumber) -> str:
    """Empty unless it reads well in a column or a formula."""
    text = fraction(quantity) or ""
    return text if len(text) <= 13 else ""


def both(quantity: ShownNumber, digits: int) -> list[str]:
    """The decimal, and then the fraction if it says more."""
    return list(dict.fromkeys(filter(None, (decimal(quantity, digits), fraction(quantity)))))


def plain(quantity: ShownNumber, digits: int) -> str:
    """As one would write it in a script: 0.25, but 1/3."""
    if quantity.method != Method.EXACT:
        return decimal(quantity, digits)
    return constants.value((quantity.estimate() if isinstance(quantity, Weight) else quantity).value, digits)


def printed(quantity: ShownNumber, digits: int = 6, keys: Sequence[Value] | None = None) -> str:
    """A constant or a whole list as `print` shows it. A list with `keys` is a table."""
    shape = quantity.shape if isinstance(quantity, Weight) else getattr(quantity.value, "shape", ())
    if not shape:
        return plain(quantity, digits)
    texts = [plain(cell(quantity, position), digits) for position in range(shape[0])]
    return constants.listed(texts, None if keys is None else [constants.value(key, digits) for key in keys])


def cell(column: ShownNumber, position: int) -> ShownNumber:
    return column[position] if isinstance(column, Weight) else column.at(position)


def spread(number: ShownNumber, size: int) -> ShownNumber:
    """A column of `size` rows. What is not an array yet is the same in each."""
    if isinstance(number, Weight):
        return number.rearranged(lambda each: np.broadcast_to(each, size))
    value = number.value if isinstance(number.value, np.ndarray) else array([scalar(number.value)])
    return Estimate(np.broadcast_to(value, size), np.broadcast_to(number.error, size), number.method)


def stacked(cells: Sequence[ShownNumber]) -> ShownNumber:
    """A column of weights if all are weights, and otherwise of estimates."""
    weights = [each for each in cells if isinstance(each, Weight)]
    if len(weights) == len(cells):
        return Weight.stack(weights)
    return Estimate.stack([each.estimate() if isinstance(each, Weight) else each for each in cells])


def interval(low: Estimate, high: Estimate, digits: int) -> str:
    digits = numbers.resolving(low.number, high.number, digits)
    opening, closing = "(" if low.value == -math.inf else "[", ")" if high.value == math.inf else "]"
    return f"{opening}{decimal(low, digits)}, {decimal(high, digits)}{closing}"


def family(name: str, arguments: Iterable[tuple[str, str]]) -> str:
    named = ", ".join(f"{parameter} = {text}" for parameter, text in arguments)
    return f"{name}({named})" if named else name


def standard_error(quantity: ShownNumber, digits: int = 2) -> str:
    if isinstance(quantity, Weight) and quantity.is_past_floats:
        return f"{numbers.decimal(float(quantity.log_error) / STANDARD_ERRORS, digits)} in the log"
    estimate = quantity.estimate() if isinstance(quantity, Weight) else quantity
    return numbers.decimal(float(estimate.error) / STANDARD_ERRORS, digits)


def _weight(weight: Weight, digits: int) -> str:
    log, log_error = float(weight.log), _uncertainty(weight.log_error, weight.method)
    if weight.exact is None and abs(log) > LOG_RANGE:
        return numbers.from_log(log, digits, log_error)
    text = decimal(weight.estimate(), digits)
    if text != "1":
        return text
    # Rounding would claim a certainty that is not there.
    rest = 1 - one_number(weight.exact) if weight.exact is not None else -math.expm1(log)
    error = 0.0 if weight.exact is not None else log_error
    return f"1 - {numbers.decimal(rest, min(digits, 3), error)}" if rest > 20 * error else text


def _uncertainty(error: Value, method: Method) -> float:
    """Half the smallest unit that a printed digit may have: the bound, or a quarter of a standard error.

    Rounding a sampled number then moves it by less than its `error`.
    """
    return float(to_float(error)) / (4 * STANDARD_ERRORS if method == Method.SAMPLING else 1)
