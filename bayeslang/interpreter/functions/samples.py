"""Statistics across the elements of a list, which are random if the elements are."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, dates, lists
from bayeslang.interpreter.operands.arguments import only_argument
from bayeslang.interpreter.operands.elementwise import TermOperation, apply, check_divisor
from bayeslang.interpreter.values.inspection import is_column
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.model import operators as ops
from bayeslang.model import sequences, vectors
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.numerics.arithmetic import HALF, Array
from bayeslang.syntax import tree

ACROSS = ("mean", "median", "sd", "variance")
"""The questions that have a function `sample_…`."""


def sample_statistic(scope: Scope, node: tree.Call) -> Quantity:
    word = node.callee.name.lower().removeprefix("sample_")
    return statistic(scope, word, [only_argument(scope, node)], node.arguments[0].span, node.span)


def statistic(scope: Scope, word: str, values: Sequence[ScriptValue], subject: Span, span: Span) -> Quantity:
    """One of `_STATISTICS`, of one list or of two that pair up."""
    if word in ("mean", "median") and dates.is_date(values[0]):
        return dates.of_statistic(word, values[0], lambda days: statistic(scope, word, [days], subject, span))
    if word in data.STATISTICS and is_column(values[0]):
        return reading.statistic(scope, word, conversions.as_number(values[0], subject).term)
    if len(values) > 1:
        values = conversions.read_together(
            scope, [conversions.as_number(each, subject) for each in values], span
        )
    operands = [lists.numbers(scope, each, subject)._replace(keys=None) for each in values]
    if word not in ("mean", "median") and lists.length(operands[0]) < 2:
        raise BayesError(f"the sample `{word}` needs at least two values", None, subject)
    if word == "correlation":
        check_divisor(scope, ops.multiply(*(_covariance(each.term, each.term) for each in operands)), span)
    return apply(scope, _STATISTICS[word], operands, span)


def _mean(values: Term) -> Term:
    return ops.divide(vectors.total(values), size_of(values) or 0)


def _median(values: Term) -> Term:
    count = size_of(values) or 0
    if count < 3:
        return _mean(values)
    ordered = sequences.sort(values)
    below, above = (vectors.take(ordered, place) for place in ((count - 1) // 2, count // 2))
    return above if count % 2 else ops.multiply(HALF, ops.add(below, above))


def _covariance(x: Term, y: Term) -> Term:
    first, second = _deviations(x), _deviations(y)
    products = ops.power(first, 2) if x is y and isinstance(x, Expr) else ops.multiply(first, second)
    return ops.divide(vectors.total(products), (size_of(x) or 0) - 1)


def _deviations(values: Term) -> Term:
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values - values[0]  # Exact values lose their offset before a long list turns to floats.
    return ops.subtract(values, _mean(values))


def _correlation(x: Array, y: Array) -> Term:
    return ops.divide(_covariance(x, y), ops.sqrt(ops.multiply(_covariance(x, x), _covariance(y, y))))


_STATISTICS: dict[str, TermOperation] = {
    "mean": _mean,
    "median": _median,
    "variance": lambda x: _covariance(x, x),
    "sd": lambda x: ops.sqrt(_covariance(x, x)),
    "covariance": _covariance,
    "correlation": _correlation,
}
