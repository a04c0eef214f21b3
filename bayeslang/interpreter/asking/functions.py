"""A question inside an expression. Its value is taken at once, or, given a variable, is a function of it."""

import math
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, ImpossibleError
from bayeslang.interpreter.asking import statistics
from bayeslang.interpreter.asking.questions import AT_A_POINT, Posed, operands, pose
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.keys import Keys
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import NUMBER, Doubt, Meaning, Quantity, constant
from bayeslang.model import vectors
from bayeslang.model.expression import Operator, common_size
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.ask import ask
from bayeslang.syntax import tree

_RANGES = {"prob": Interval(0, 1), "cdf": Interval(0, 1), "correlation": Interval(-1, 1)}
_SIGNED = ("mean", "median", "mode", "quantile", "covariance")


def question(scope: Scope, node: tree.Question) -> Meaning:
    if node.callee and (function := calls.own_function(scope, node.callee)):
        return calls.applied(scope, function, node.arguments, node.span)
    outer = scope.hazards, scope.parents, scope.density
    scope.hazards, scope.parents, scope.density = [], set(), None
    try:
        given = operands(scope, node)
        value = statistics.direct(scope, node, given)
        if value is None:
            value = _asked(scope, pose(scope, node, given, node.word))
            scope.hazards.clear()
        outer[0].extend(scope.hazards)
        if not getattr(value, "is_constant", True):
            outer[1].update(scope.parents)
        return value
    finally:
        scope.hazards, scope.parents, scope.density = outer


def _asked(scope: Scope, posed: Posed) -> Meaning:
    scope.asked = True
    if posed.conditions.variables:
        return _function_of_variables(posed)
    answer = ask(posed.posterior, posed.question)
    for text in answer.notes:
        scope.note(text)
    value, error, method = _estimate(answer)
    result = constant(value)
    if not isinstance(result, Quantity):
        return result
    keys = Keys(answer.index) if isinstance(answer, Rows) else None
    weight = (
        (answer.columns or {}).get("value") if isinstance(answer, Rows) else getattr(answer, "weight", None)
    )
    doubt = Doubt(error, method, weight if isinstance(weight, Weight) else None)
    return Quantity(value, result.kind, keys, None if method == Method.EXACT else doubt)


def _estimate(answer: Answer) -> Estimate:
    estimate: Estimate = answer.estimate  # type: ignore[attr-defined]
    return estimate


class InnerAnswers:
    """A question's answer for each value of the variables that it is given, found when it is first needed."""

    def __init__(self, posed: Posed) -> None:
        self.posed = posed
        self.found: dict[tuple[Value, ...], Estimate | None] = {}

    def value(self, row: int | None, *values: Value) -> Value:
        """NaN where the values are impossible."""
        if values not in self.found:
            posterior, asked, conditions, _ = self.posed
            try:
                self.found[values] = _estimate(ask(conditions.at(posterior, values), asked))
            except ImpossibleError:
                self.found[values] = None
        estimate = self.found[values]
        if estimate is None:
            return math.nan
        return estimate.value if row is None else arithmetic.scalar(estimate.value[row])


class InnerQuestion(Operator):
    def __init__(self, answers: InnerAnswers, row: int | None) -> None:
        word = answers.posed.question.word
        super().__init__(word, partial(arithmetic.elementwise, partial(answers.value, row)))
        self.answers, self.range = answers, _RANGES.get(word, Interval(-math.inf if word in _SIGNED else 0))


def _function_of_variables(posed: Posed) -> Quantity:
    asked, answers = posed.question, InnerAnswers(posed)
    if asked.word == "mode" and len(asked.subjects) > 1:
        raise BayesError("a joint `mode` given a variable is a statement, not a value")
    size = common_size([*(subject.term for subject in asked.subjects), asked.argument])
    kind = posed.about[0].kind if asked.word in ("mode", "median") else NUMBER
    if size is None:
        return Quantity(InnerQuestion(answers, None)(*posed.conditions.variables), kind)
    term = vectors.stack(*(InnerQuestion(answers, row)(*posed.conditions.variables) for row in range(size)))
    has_points = asked.word in AT_A_POINT and isinstance(asked.argument, np.ndarray)
    return Quantity(term, kind, None if has_points else posed.about[0].keys)
