"""A question as a statement."""

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.interpreter import conversions, hazards
from bayeslang.interpreter.asking import statistics, subjects
from bayeslang.interpreter.asking.functions import InnerQuestion
from bayeslang.interpreter.asking.questions import Operands, Posed, operands, pose
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.literals import check_characters, printed
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import (
    Choice,
    Distribution,
    Meaning,
    Quantity,
    Range,
    Tuple,
    Weighted,
    key_of,
)
from bayeslang.interpreter.wording import words
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Apply, Expr
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers import Answer, Number, Rows, Text
from bayeslang.questions.answers.cells import Singles
from bayeslang.questions.answers.values import single
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question, Subject
from bayeslang.syntax import tree

MOST_ROWS = 100_000


def prepare(scope: Scope, node: tree.Question) -> Posed | Answer:
    """The question for the posterior, or the answer where none is needed."""
    if node.callee and calls.own_function(scope, node.callee):
        node = tree.Question("value", (node,), (), node.span)
    if node.word == "posterior" and not node.arguments and len(scope.model.priors) > 1:
        names = subjects.declared(scope, "prior")
        each = [node._replace(arguments=(tree.Name(name, node.span),)) for name in names]
        return Rows.of(names, [answer(prepare(scope, one)) for one in each], "posterior", "unknown")
    given = operands(scope, node)
    value = given.values[0] if node.word == "value" else statistics.direct(scope, node, given)
    if value is None:
        return pose(scope, node, given, node.word)
    shown = given.nodes[0] if node.word == "value" else node
    if isinstance(value, Quantity):
        value = conversions.materialised(scope, value)
    if _is_random(value):
        return pose(scope, node, Operands([shown], [value], given.conditions), "posterior")
    if scope.hazards:
        hazards.settle(scope.hazards, given.conditions.applied(scope.model.posterior))
    return _constant(scope, value, shown)


def _is_random(value: Meaning) -> bool:
    if isinstance(value, Tuple):
        return any(map(_is_random, value.items))
    return (
        not value.is_constant
        if isinstance(value, Quantity)
        else isinstance(value, Distribution | Weighted | Choice)
    )


def _constant(scope: Scope, value: Meaning, node: tree.Expression) -> Answer:
    text = words(node.span)
    check_characters(value)
    if isinstance(value, Range):
        value = conversions.as_quantity(value, node.span)
    if isinstance(value, Tuple) and (key := key_of(value)) is not None:
        return single(Estimate(key, 0.0, Method.EXACT), text)
    if not isinstance(value, Quantity):
        return Text(text=printed(scope, value, node.span))
    subject = Subject(value.term, text, None if value.keys is None else value.keys.values)
    if value.doubt is None:
        return ask(scope.model.posterior, Question("value", (subject,)))
    error, method, weight = value.doubt
    if isinstance(value.term, np.ndarray):
        estimate = Estimate(value.term, np.broadcast_to(error, value.term.shape), method)
        return Rows(index=subject.index, cells=Singles(weight or estimate), question=text)
    result = single(Estimate(value.term, float(error), method), text)
    return result.replace(weight=weight) if weight else result


def answer(posed: Posed | Answer) -> Answer:
    if isinstance(posed, Answer):
        return posed
    posterior, question, conditions, _ = posed
    if not conditions.variables:
        return _with_inner_errors(ask(posterior, question), question)
    if question.word == "plot":
        raise BayesError(
            "a plot is given an event, not a variable", f"write `given {conditions.heading} = …`"
        )
    columns, _ = posterior.outcomes(list(conditions.variables))
    if len(columns[0]) > MOST_ROWS:
        raise LimitError(f"this has {len(columns[0]):,} rows, which is past the limit of {MOST_ROWS:,}")
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    answers = [_with_inner_errors(ask(conditions.at(posterior, row), question), question) for row in rows]
    keys = arithmetic.array([row if len(row) > 1 else row[0] for row in rows])
    return Rows.of(keys, answers, question.words, conditions.heading)


def _with_inner_errors(result: Answer, question: Question) -> Answer:
    """An average of inner answers is no better than they are."""
    if question.word not in ("mean", "median", "sd", "quantile") or not isinstance(result, Number):
        return result
    term = question.subject.term
    parts = subterms(term) if isinstance(term, Expr) and term.depth else ()
    inner = [
        part.operator
        for part in parts
        if isinstance(part, Apply) and isinstance(part.operator, InnerQuestion)
    ]
    found = [estimate for operator in inner for estimate in operator.answers.found.values() if estimate]
    if not found:
        return result
    value, error, method = result.estimate
    worst = max(float(np.max(estimate.error)) for estimate in found)
    return result.replace(
        estimate=Estimate(value, error + worst, max(method, *(each.method for each in found)))
    )
