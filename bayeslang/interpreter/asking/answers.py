"""A question as a statement."""

import numpy as np

from bayeslang.interpreter import data
from bayeslang.interpreter.asking import changes, direct, subjects, summary_tables, sweeps
from bayeslang.interpreter.asking.conditions import by_row, check_listed, row_keys
from bayeslang.interpreter.asking.posing import Operands, Posed, operands, pose
from bayeslang.interpreter.context import domain_checks, propagation
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.functions import of_tables
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.printing import check_characters, printed
from bayeslang.interpreter.values.inspection import is_known_list, key_of
from bayeslang.interpreter.values.types import (
    Choice,
    Distribution,
    MixtureTable,
    Quantity,
    Range,
    ScriptValue,
    Tuple,
)
from bayeslang.interpreter.values.wording import words
from bayeslang.model.expression import Point
from bayeslang.model.inputs import Input
from bayeslang.numerics import arithmetic
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.accuracy import check_accuracy
from bayeslang.questions.answers import Answer, Rows, Text
from bayeslang.questions.answers.simple import single
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question, Subject
from bayeslang.questions.widening import widened
from bayeslang.render.plain import key_text
from bayeslang.syntax import tree
from bayeslang.syntax.nodes.expressions import BY_GROUP


def asked(scope: Scope, node: tree.Question) -> tuple[Posed | Answer, Answer]:
    """The question and its answer, which has a row for each value of the lists after `given` and `with`."""
    if node.word == "plot":
        return _plotted(scope, node)
    name = node.span.text[:3]
    if node.word == "loo" and not node.callee and scope.is_variable(name):  # The word is not reserved.
        span = node.span._replace(end=node.span.start + len(name))
        node = node._replace(word="value", arguments=(tree.Name(name, span),))

    def together(count: int) -> dict[int, tuple[Posed | Answer, Answer]]:
        return {row: (each, each) for row, each in sweeps.answers(scope, node, count).items()}

    rows, found = by_row(scope, lambda own: _with_errors(own, node), True, together)
    if not rows:
        return found[0]
    results = [result for _, result in found]
    table = Rows.of(row_keys(rows), results, results[0].question, ", ".join(rows[0].key))
    return table, table


def _plotted(scope: Scope, node: tree.Question) -> tuple[Posed | Answer, Answer]:
    from bayeslang.interpreter.asking import plots

    rows, found = by_row(scope, lambda own: prepare(own, node), afresh=True)
    if not rows:
        return found[0], answer(found[0])
    captions = [", ".join(f"{name} = {key_text(x)}" for name, x in row.key.items()) for row in rows]
    result = plots.overlaid([each for each in found if isinstance(each, Posed)], captions)
    return result, result


def _with_errors(scope: Scope, node: tree.Question) -> tuple[Posed | Answer, Answer]:
    """One row's question, and its answer with the errors that it inherits."""
    result = answer(posed := prepare(scope, node))
    inherits = (scope.sources or scope.upstream) and (isinstance(posed, Posed) or node.changes)
    if not inherits or node.word in ("sample", "plot") or _has_symbols(posed):
        return posed, result
    scope.sources = scope.sources.beside(result.estimates())
    groups = propagation.reruns(scope, lambda again: answer(prepare(again, node)))
    own_method = result.method
    result = widened(result, [[each.result for each in group] for group in groups], propagation.method(scope))
    if isinstance(posed, Posed) and (groups or result.method != own_method):
        result = check_accuracy(result, posed.posterior, posed.question)
    return posed, result.replace(notes=tuple(dict.fromkeys(result.notes)))


def _has_symbols(posed: Posed | Answer) -> bool:
    return isinstance(posed, Posed) and bool(posed.posterior.letters(posed.question.terms))


def placed(scope: Scope, answer: Answer) -> Answer:
    """The answer with its statement's line, text and notes."""
    statement = scope.statement
    return answer.replace(line=statement.line, query=statement.span.text, notes=(*scope.notes, *answer.notes))


def prepare(scope: Scope, node: tree.Question) -> Posed | Answer:
    """The question for the posterior, or the answer where none is needed."""
    if node.changes:
        with changes.applied(scope, node) as question:
            posed = prepare(scope, question)
            return posed._replace(model=scope.model) if isinstance(posed, Posed) else posed
    if node.callee and calls.own_function(scope, node.callee):
        node = tree.Question("value", (node,), (), node.span)
    if node.word == "plot":
        from bayeslang.interpreter.asking import plots

        return plots.pose(scope, node)
    if node.word == "posterior" and not node.arguments and len(scope.model.priors) > 1:
        names = subjects.declared(scope, "prior")
        each = [node._replace(arguments=(tree.Name(name, node.span),)) for name in names]
        return Rows.of(names, [_with_errors(scope.afresh(), one)[1] for one in each], "posterior", "unknown")
    if summary_tables.has_several_subjects(node):
        return _table(scope, node)
    inner = node.arguments[0] if node.word == "value" and node.given else None
    if isinstance(inner, tree.Call) and _is_summary(scope, inner):
        node = node._replace(arguments=(inner._replace(given=node.given, span=node.span),), given=())
    given = operands(scope, node)
    check_listed(scope, given.conditions)
    if (value := _direct(scope, node, given)) is None:
        return pose(scope, node, given, node.word)
    shown = given.nodes[0] if node.word == "value" else node
    if _is_random(value):
        return pose(scope, node, Operands([shown], [value], given.conditions), "posterior")
    if scope.checks:
        domain_checks.raise_if_possible(scope.checks, given.conditions.applied(scope.posterior))
    value = propagation.widened(scope, value, lambda again: _direct(again, node, operands(again, node)))
    return _constant(scope, value, shown)


def _is_summary(scope: Scope, node: tree.Call) -> bool:
    """Whether it is a statistic of a column, so that `sum(d.x) given d.g` is `sum(d.x given d.g)`."""
    if node.given or len(node.arguments) != 1 or node.callee.name not in BY_GROUP:
        return False
    value = scope.afresh().value(node.arguments[0])
    return isinstance(value, data.DataTable) or is_known_list(value)


def _table(scope: Scope, node: tree.Question) -> Rows:
    """Each subject is a question of its own, with its own errors."""
    found, question, has_variables = [], Question(node.word), False
    for subject in node.arguments:
        own = scope.afresh()
        posed, result = _with_errors(own, node._replace(arguments=(subject,)))
        found.append((subjects.words_of(subject), result))
        for text in own.notes:
            scope.note(text)
        if isinstance(posed, Posed):
            question, has_variables = posed.question, bool(posed.conditions.variables)
    about = Subject(0, ", ".join(name for name, _ in found))  # Only its words are used.
    given = ", ".join(words(each.span) for each in node.given)
    question = question._replace(word=node.word, subjects=(about,), given=given, changes=scope.changes)
    return summary_tables.table(question, found, has_variables)


def _direct(scope: Scope, node: tree.Question, given: Operands) -> ScriptValue | None:
    """The value of an expression, or of a question that needs no posterior."""
    value = given.values[0] if node.word == "value" else direct.value(scope, node, given)
    return conversions.materialised(scope, value) if isinstance(value, Quantity) else value


def _is_random(value: ScriptValue) -> bool:
    if isinstance(value, Tuple):
        return any(map(_is_random, value.items))
    return (
        not value.is_constant
        if isinstance(value, Quantity)
        else isinstance(value, Distribution | MixtureTable | Choice)
    )


def _constant(scope: Scope, value: ScriptValue, node: tree.Expression) -> Answer:
    text = words(node.span)
    text += f" with {scope.changes}" if scope.changes and not text.endswith(scope.changes) else ""
    check_characters(value)
    if isinstance(value, Range):
        value = conversions.as_quantity(value, node.span)
    if isinstance(value, Tuple) and (key := key_of(value)) is not None:
        return single(Estimate.certain(key), text)
    if isinstance(value, data.DataTable):
        return Text(text=of_tables.preview(scope, value))
    if not isinstance(value, Quantity) or isinstance(node, tree.FString):
        return Text(text=printed(scope, value, node.span))
    subject = Subject(value.term, text, value.key_values)
    if not value.is_approximate:
        return ask(scope.model.posterior, Question("value", (subject,)))
    error, method, weight = value.error, value.method, value.weight
    if isinstance(value.term, np.ndarray):
        estimate = Estimate(value.term, np.broadcast_to(error, value.term.shape), method)
        return Rows(index=subject.index, batch=single(weight or estimate), question=text)
    result = single(Estimate(value.numeric, float(error), method), text)
    return result.replace(weight=weight) if weight else result


def answer(posed: Posed | Answer) -> Answer:
    if isinstance(posed, Answer):
        return posed
    posterior, question, conditions = posed[:3]
    if not conditions.variables:
        return ask(posterior, question)
    rows = conditions.rows(posterior)
    terms = [each.term for each in question.subjects]
    inputs = [Input(each) for each in conditions.variables]
    given, values = conditions.pooled(posterior, terms, inputs) if terms else (conditions, inputs)
    points = (Point(dict(zip(inputs, row, strict=True))) for row in rows)
    answers = [ask(given.at(posterior, list(map(at.value, values))), question) for at in points]
    keys = arithmetic.array([row if len(row) > 1 else row[0] for row in rows])
    return Rows.of(keys, answers, question.words, conditions.heading)
