"""The questions that need no posterior: sample statistics of lists, and functions of distributions."""

from typing import Any

import numpy as np

from bayeslang.distributions.parameters import PROBABILITY, Parameter
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.asking import subjects
from bayeslang.interpreter.asking.posing import OF_A_LIST, Operands
from bayeslang.interpreter.context import ties
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.distributions.parameters import check_parameter
from bayeslang.interpreter.functions import by_group, samples
from bayeslang.interpreter.operands import conversions, lists, outcomes
from bayeslang.interpreter.operands.elementwise import check_result
from bayeslang.interpreter.values.inspection import is_known_list, is_table
from bayeslang.interpreter.values.keys import tally
from bayeslang.interpreter.values.kinds import NUMBER, NUMERIC, kind_of
from bayeslang.interpreter.values.types import Distribution, Quantity, ScriptValue, constant
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model.expression import Expr, as_value
from bayeslang.model.laws import Parametric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Value, is_exact, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.special.differences import SMALLEST
from bayeslang.numerics.weight import Weight
from bayeslang.syntax import tree

_OF_A_DISTRIBUTION = ("mean", "median", "sd", "variance", "quantile", "pdf", "cdf")


def value(scope: Scope, node: tree.Question, given: Operands) -> ScriptValue | None:
    """The question's value, if it is of this kind."""
    if not given.values:
        return None
    first = given.values[0]
    if node.word == "mode" and is_table(first):
        return None  # It is a question about the table's distribution.
    if (
        node.word in OF_A_LIST
        and not subjects.is_distribution(first)
        and all(map(is_known_list, _lists(node, given)))
    ):
        return _of_lists(scope, node, given)
    is_simplex = isinstance(first, Distribution) and first.law.sums_to_one
    if node.word in _OF_A_DISTRIBUTION and subjects.is_distribution(first) and not is_simplex:
        return _of_distribution(scope, node, given)
    return None


def _lists(node: tree.Question, given: Operands) -> list[ScriptValue]:
    return list(given.values[:1] if node.word == "quantile" else given.values)


def _of_distribution(scope: Scope, node: tree.Question, given: Operands) -> Quantity:
    from bayeslang.inference.functionals import functional

    span = given.nodes[0].span
    law, kind, _, _ = drawn = drawable(scope, given.values[0], span)
    if kind not in NUMERIC and node.word != "pdf":
        raise BayesError(f"{quoted(span)} does not give a number, so it has no `{node.word}`", None, span)
    points = [_point(scope, node, given.values[1], kind in NUMERIC)] if len(given.values) > 1 else []
    points, (drawn,), keys = conversions.aligned_with_laws(points, [drawn], node.span, laws_lead=True)
    law, terms = drawn.law, [point.term for point in points]
    if not isinstance(law, Parametric) and any(map(data.has_columns, (*law.terms, *terms))):
        law, terms = outcomes.law_with_lists(scope, law, terms)
        if kind in NUMERIC and terms:
            _point(scope, node, Quantity(terms[0], kind_of(terms[0])))
    if node.word == "pdf" and kind == NUMBER and scope.inherits and law.is_discrete:
        terms = [ties.in_support(scope, terms[0], law, node.span)]
    term = functional(node.word, law, *terms)
    if isinstance(term, Expr) or is_exact(term):
        return Quantity(term, keys=keys)
    check_result(scope, term, [term], node.span)
    size = np.nan_to_num(np.abs(to_float(term)), posinf=0.0)
    result = Quantity(term, keys=keys, error=arithmetic.scalar(1e-11 * size), method=Method.CLOSED_FORM)
    if node.word in ("pdf", "cdf") and np.any(size < SMALLEST):  # The logarithm keeps what has underflowed.
        logs = to_float(as_value(functional(f"log{node.word}", law, *terms)))
        errors = arithmetic.scalar(1e-11 + 16 * EPSILON * np.nan_to_num(np.abs(logs), posinf=0.0))
        return result._replace(weight=Weight(logs, errors, Method.CLOSED_FORM))
    return result


def _point(scope: Scope, node: tree.Question, value: ScriptValue, is_number: bool = True) -> Quantity:
    span = node.arguments[1].span
    point = conversions.not_empty(
        (conversions.as_number if is_number else conversions.as_quantity)(value, span), span
    )
    if node.word == "quantile":
        check_parameter(scope, "quantile", Parameter("level", PROBABILITY), point.term, span)
    return point


def _of_lists(scope: Scope, node: tree.Question, given: Operands) -> ScriptValue:
    word, first, span = node.word, given.values[0], given.nodes[0].span
    if node.given:
        return by_group.summary(scope, word, first, node)
    if word == "mode":
        return _commonest(
            conversions.materialised(scope, conversions.as_quantity(first, span)).array, node, span
        )
    if word != "quantile":
        return samples.statistic(scope, word, given.values, span, node.span)
    values = lists.numbers(scope, conversions.as_number(first, span), span)
    level = conversions.materialised(scope, conversions.as_quantity(given.values[1], node.span))
    level = _point(scope, node, level)
    conversions.known(scope, level, node.span, "the level")
    return Quantity(_quantile(values.array, level.constant), keys=level.keys)


def _commonest(values: Array, node: tree.Question, span: Span) -> ScriptValue:
    if len(node.arguments) > 1 or not len(values):
        raise BayesError("the sample `mode` needs one list that is not empty", None, span)
    distinct, counts = tally(values)
    return constant(arithmetic.scalar(distinct[0 if counts is None else counts.argmax()]))


def _quantile(values: Array, level: Value) -> Value:
    """As for a discrete variable: the smallest value whose share reaches the level."""
    ranks: Any = arithmetic.elementwise(lambda q: max(-int(-q * len(values) // 1), 1) - 1, level)
    found: Value = arithmetic.ordered(values)[ranks]
    return arithmetic.scalar(found)
