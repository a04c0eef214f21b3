"""A question inside an expression. Its value is taken at once, or, given a variable, is a function of it."""

import math
from collections.abc import Sequence
from functools import partial

from bayeslang.errors import BayesError
from bayeslang.interpreter.asking import direct
from bayeslang.interpreter.asking.inner_answers import InnerAnswers
from bayeslang.interpreter.asking.posing import Posed, operands, pose
from bayeslang.interpreter.context.propagation import first_run
from bayeslang.interpreter.context.scope import Asked, Scope
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values.error_sources import NO_SOURCES, ErrorSources, Perturbation
from bayeslang.interpreter.values.inspection import is_constant
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import NUMBER
from bayeslang.interpreter.values.types import Quantity, ScriptValue, constant
from bayeslang.model import vectors
from bayeslang.model.algebra import same
from bayeslang.model.expression import Expr, Operator, Term, common_size
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.ask import ask
from bayeslang.questions.credible import checked_level
from bayeslang.syntax import tree

_RANGES = {"prob": Interval(0, 1), "cdf": Interval(0, 1), "correlation": Interval(-1, 1)}
_SIGNED = ("mean", "median", "mode", "quantile", "covariance")


def question(scope: Scope, node: tree.Question) -> ScriptValue:
    if node.callee and (function := calls.own_function(scope, node.callee)):
        return calls.applied(scope, function, (*node.arguments, *filter(None, [node.amount])), node.span)
    if node.word == "credible" and node.shape is None:
        return lists.listed([question(scope, node._replace(shape=end)) for end in ("lower", "upper")])
    first = first_run(scope, node.span)
    if first and scope.rerun and scope.rerun.answers_stand and first.table is None:
        return _used(scope, node, first)
    checks, parents, density, sources = scope.checks, scope.parents, scope.density, scope.sources
    scope.outer_sources |= scope.sources
    scope.checks, scope.parents, scope.density, scope.sources = [], set(), None, NO_SOURCES
    try:
        given = operands(scope, node)
        value = direct.value(scope, node, given)
        if value is None:
            if scope.locals:  # They may hold any number that the statement has used.
                scope.upstream |= sources
            value = _used(scope, node, _asked(scope, _as_number(pose(scope, node, given, node.word)), first))
            scope.checks.clear()
        checks.extend(scope.checks)
        if isinstance(value, Quantity) and not value.is_constant:
            parents.update(scope.parents)
        return value
    finally:
        scope.checks, scope.parents, scope.density = checks, parents, density
        scope.sources |= sources


def _as_number(posed: Posed) -> Posed:
    """As a function, `credible` is asked once for each end, which its `shape` names. An end is a quantile."""
    if posed.question.word != "credible":
        return posed
    if not isinstance(posed.question.subject.term, Expr):
        message = f"`{posed.question.subject.words}` has nothing random in it, so it has no credible interval"
        raise BayesError(message, "the quantity comes first, as in `credible(p, 0.9)`")
    tail = (1 - checked_level(posed.question.argument)) / 2
    level = tail if posed.question.shape == "lower" else 1 - tail
    return posed._replace(question=posed.question._replace(word="quantile", argument=level, shape=None))


def _used(scope: Scope, node: tree.Question, asked: Asked) -> ScriptValue:
    if is_constant(asked.value):
        asked = asked._replace(value=scope.use(asked.value))
    scope.asked.setdefault(node.span, []).append(asked)
    return asked.value


def _asked(scope: Scope, posed: Posed, first: Asked | None) -> Asked:
    _, question, conditions, _ = posed
    subjects = (subject.term for subject in question.subjects)
    terms = (question.argument, *subjects, *conditions.events, *conditions.variables)
    if first and not (scope.posterior is scope.model.posterior and _alike(terms, first.terms)):
        first = None
    if conditions.variables:
        table = first.table if first and isinstance(first.table, InnerAnswers) else InnerAnswers(posed)
        scope.sources |= ErrorSources(tables=frozenset({table}))
        return Asked(_function_of_variables(table, scope.rerun and scope.rerun.perturbation), terms, table)
    upstream, scope.sources = scope.sources, NO_SOURCES
    scope.upstream |= upstream
    return first or Asked(_answered(scope, posed, upstream), terms)


def _alike(a: Sequence[Term], b: Sequence[Term]) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def _answered(scope: Scope, posed: Posed, upstream: ErrorSources) -> ScriptValue:
    answer = ask(posed.posterior, posed.question)
    for text in answer.notes:
        scope.note(text)
    value, error, method = _estimate(answer)
    result, method = constant(value), max(method, upstream.so_far().method)
    if not isinstance(result, Quantity):
        return result
    own = next((each.keys for each in posed.about if each.is_list), None)
    keys = Keys.of_list(own, len(answer)) if isinstance(answer, Rows) else None
    weight = (
        (answer.columns or {}).get("value") if isinstance(answer, Rows) else getattr(answer, "weight", None)
    )
    if method == Method.EXACT:
        return Quantity(value, result.kind, keys)
    return Quantity(value, result.kind, keys, error, method, weight if isinstance(weight, Weight) else None)


def _estimate(answer: Answer) -> Estimate:
    estimate: Estimate = answer.estimate  # type: ignore[attr-defined]
    return estimate


class InnerQuestion(Operator):
    def __init__(self, answers: InnerAnswers, row: int | None, perturbation: Perturbation | None) -> None:
        word = answers.posed.question.word
        super().__init__(word, partial(answers.values, row, perturbation))
        known = _RANGES.get(word, Interval(-math.inf if word in _SIGNED else 0))
        self.rules["bounds"] = lambda *_: known


def _function_of_variables(answers: InnerAnswers, perturbation: Perturbation | None) -> Quantity:
    posed = answers.posed
    asked, variables = posed.question, posed.conditions.variables
    if asked.word == "mode" and len(asked.subjects) > 1:
        raise BayesError("a joint `mode` given a variable is a statement, not a value")
    size = common_size([*(subject.term for subject in asked.subjects), asked.argument])
    kind = posed.about[0].kind if asked.word in ("mode", "median") else NUMBER
    if size is None:
        return Quantity(InnerQuestion(answers, None, perturbation)(*variables), kind)
    term = vectors.stack(*(InnerQuestion(answers, row, perturbation)(*variables) for row in range(size)))
    return Quantity(term, kind, posed.about[0].keys)
