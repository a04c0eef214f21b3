"""`plot`: which kind of layer each of its expressions is."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.interpreter.asking import curves, subjects
from bayeslang.interpreter.asking.conditions import conditions
from bayeslang.interpreter.asking.posing import Posed, prepared
from bayeslang.interpreter.context import propagation
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions import calls, replicates
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.inspection import is_table
from bayeslang.interpreter.values.kinds import NUMERIC
from bayeslang.interpreter.values.types import Outcome, Quantity
from bayeslang.interpreter.values.wording import brief, mismatch, quoted, words
from bayeslang.model.algebra import same
from bayeslang.model.expression import Expr
from bayeslang.numerics.arithmetic import are_labels
from bayeslang.questions.answers import Answer
from bayeslang.questions.ask import ask
from bayeslang.questions.plots.request import MOST_ROWS, Figure, Request
from bayeslang.questions.question import Question, Subject
from bayeslang.syntax import tree

MOST_LAYERS = 12


def pose(scope: Scope, node: tree.Question) -> Posed | Answer:
    """A plot with a quantity in it is a question about that, which `explain` can take up."""
    layers = subjects.arguments(scope, node)
    requests = [each for layer in layers for each in _requests(scope, layer)]
    _check_count(len(requests))
    given = conditions(scope, node.given)
    if given.variables:
        raise BayesError("a plot is given an event, not a variable", f"write `given {given.heading} = …`")
    drawn = [Quantity(each.term) for request in requests for each in (request.y, request.x) if each]
    drawn, given, posterior = prepared(scope, drawn, given)
    requests = _with_terms(requests, drawn)
    title = node.title and conversions.text(
        scope, node.title, "a text", 'put it in quotes, as in `title "Dose and response"`'
    )
    about = tuple(each.y for each in requests if each.is_random)[:1]
    figure = Figure(
        tuple(requests), ", ".join(map(subjects.words_of, layers)), title, propagation.method(scope)
    )
    question = Question("plot", about, given.words, figure, changes=scope.changes)
    has_rows = scope.row and scope.row.count
    return Posed(posterior, question, given, ()) if about or has_rows else ask(posterior, question)


def _check_count(layers: int) -> None:
    if layers > MOST_LAYERS:
        message = f"this has {layers:,} layers, which is past the limit of {MOST_LAYERS}"
        raise LimitError(message, "draw them in several plots")


def overlaid(rows: Sequence[Posed], captions: Sequence[str]) -> Answer:
    """Each row's layers on one pair of axes. One that is the same in all is drawn once."""
    requests: list[Request] = []
    figure = rows[0].question.argument
    if any(len(row.question.argument.layers) != len(figure.layers) for row in rows):
        raise BayesError("the number of layers changes along the list", "give each value a `plot` of its own")
    for alike in zip(*(row.question.argument.layers for row in rows), strict=True):
        first = alike[0]
        if not isinstance(first.y.term, Expr) and all(same(each.y.term, first.y.term) for each in alike):
            requests.append(first)
            continue
        for each, row, caption in zip(alike, rows, captions, strict=True):
            name = caption if len(figure.layers) == 1 else f"{each.words}, {caption}"
            requests.append(each._replace(words=name, posterior=row.posterior))
    _check_count(len(requests))
    inherited = max(row.question.argument.inherited for row in rows)
    figure = figure._replace(layers=tuple(requests), inherited=inherited)
    return ask(rows[0].posterior, rows[0].question._replace(argument=figure))


def _with_terms(requests: list[Request], drawn: list[Quantity]) -> list[Request]:
    remaining = (each.term for each in drawn)
    return [
        each._replace(
            y=each.y._replace(term=next(remaining)), x=each.x and each.x._replace(term=next(remaining))
        )
        for each in requests
    ]


def _requests(scope: Scope, node: tree.Expression | tree.Against) -> list[Request]:
    if isinstance(node, tree.Against):
        return [_pair(scope, node)]
    if isinstance(node, tree.Comprehension) and node.kind == "curve":
        return curves.requests(scope, node, MOST_LAYERS)
    if isinstance(node, tree.Question) and _is_likelihood(scope, node):
        return [_likelihood(scope, node)]
    if is_call_of(node, "replicate") and len(node.arguments) == 1 and not scope.is_variable("replicate"):
        observed, copy = replicates.of_data(scope, node.arguments[0])
        data = Subject(observed, words(node.arguments[0].span))
        return [
            Request(
                "replicate", words(node.span), Subject(copy.term, words(node.span), copy.key_values), data
            )
        ]
    value = subjects.table_as_list(scope, scope.value(node), node.span)
    quantity = conversions.materialised(scope, subjects.quantity(scope, "plot", value, node))
    subject = _subject(scope, quantity, node)
    if _is_curve(quantity, node):
        return [Request("curve", subject.words, subject._replace(keys=None), Subject(subject.index, ""))]
    if isinstance(quantity.term, np.ndarray) and not _is_few_estimates(quantity):
        return [Request("data", subject.words, subject)]
    is_fixed = subjects.is_distribution(value) or (is_table(value))
    is_fixed = is_fixed and isinstance(quantity.term, Outcome) and not quantity.term.law.parents
    return [Request("distribution" if is_fixed else "quantity", subject.words, subject)]


def _is_curve(known: Quantity, node: tree.Expression) -> bool:
    """A table of numbers by numbers, such as the powers for a list of sample sizes."""
    is_written = isinstance(node, tree.TableLiteral | tree.Comprehension)
    is_asked = isinstance(node, tree.Question) and bool(node.given or node.changes)
    keys = known.keys
    if not (is_written or is_asked) or keys is None or keys.implied or keys.origins:
        return False
    return known.is_constant and known.kind in NUMERIC and not are_labels(keys.values)


def _is_few_estimates(known: Quantity) -> bool:
    """Such as `mean(rate)`, whose numbers are read by their keys."""
    return known.keys is not None and len(known.keys) <= MOST_ROWS and known.kind in NUMERIC


def _subject(scope: Scope, quantity: Quantity, node: tree.Expression) -> Subject:
    conversions.not_empty(quantity, node.span)
    if isinstance(quantity.term, str):
        hint = f"for a title, write `title {brief(node.span)}`"
        raise BayesError(f"{quoted(node.span)} has nothing random in it", hint, node.span)
    return subjects.subject(scope, quantity, node)


def _is_likelihood(scope: Scope, node: tree.Question) -> bool:
    return node.word == "likelihood" and not (node.callee and calls.own_function(scope, node.callee))


def _likelihood(scope: Scope, node: tree.Question) -> Request:
    if len(node.arguments) > 1:
        raise BayesError("`likelihood` takes one unknown", "write `likelihood(p)`", node.span)
    (unknown,) = node.arguments or [subjects.only_prior(scope, node.span, "likelihood({})")]
    quantity = conversions.as_quantity(scope.value(unknown), unknown.span, "an unknown")
    if quantity.is_constant or quantity.is_list:
        hint = f"pick one element, as in `{brief(unknown.span)}[…]`" if not quantity.is_constant else None
        raise mismatch(quantity, "one unknown", unknown.span, hint)
    return Request("likelihood", words(node.span), _subject(scope, quantity, unknown))


def _pair(scope: Scope, node: tree.Against) -> Request:
    sides = conversions.read_together(scope, [_side(scope, each) for each in (node.y, node.x)], node.span)
    y, x = (conversions.materialised(scope, each) for each in sides)
    if y.kind not in NUMERIC:
        hint = f"labels go along the bottom: `{brief(node.x.span)} against {brief(node.y.span)}`"
        raise mismatch(y, "a number", node.y.span, hint if x.kind in NUMERIC else None)
    if x.is_list != y.is_list:
        single, node_of_it = (y, node.y) if x.is_list else (x, node.x)
        raise mismatch(single, "a list", node_of_it.span, "`against` pairs two lists, or two single values")
    if x.kind not in NUMERIC and not x.is_constant and (x.is_list or y.is_constant):
        raise mismatch(x, "a number", node.x.span)
    across = subjects.subject(scope, x, node.x)
    return Request("pair", words(node.span), _subject(scope, y, node.y), across)


def _side(scope: Scope, node: tree.Expression) -> Quantity:
    """A table is its values here, and a distribution a draw."""
    value = scope.value(node)
    return value if isinstance(value, Quantity) else subjects.quantity(scope, "plot", value, node)
