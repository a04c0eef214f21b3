"""A question of the script as one that `questions` answers, with the posterior that it is put to."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking import subjects
from bayeslang.interpreter.asking.conditions import NONE, Conditions, conditions
from bayeslang.interpreter.context import domain_checks, ties
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.names import tuple_items
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.functions.samples import ACROSS
from bayeslang.interpreter.operands import conversions, outcomes
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.entries import ElementSummary
from bayeslang.interpreter.values.inspection import is_known_list, is_table
from bayeslang.interpreter.values.kinds import NUMBER, NUMERIC
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import brief, plural, quoted
from bayeslang.model.expression import Expr, Term, Variable, variables_of
from bayeslang.model.inputs import check_values
from bayeslang.numerics import arithmetic
from bayeslang.questions.credible import checked_level
from bayeslang.questions.question import Question
from bayeslang.syntax import tree

_ABOUT_EVENTS = ("prob", "odds", "bayesfactor", "test")
_ABOUT_THE_DATA = ("evidence", "loo", "bayesfactor", "test")
_ABOUT_NUMBERS = ("mean", "sd", "variance", "covariance", "correlation", "quantile", "cdf")
OF_A_LIST = ("mean", "median", "sd", "variance", "mode", "quantile", "covariance", "correlation")
"""Of lists with nothing random in them, these are sample statistics."""
_PLAIN = frozenset({Variable})
_FORMS = {
    "evidence": (0, "evidence()"),
    "loo": (0, "loo()"),
    "independent": (2, "independent x, y"),
    "covariance": (2, "covariance(x, y)"),
    "correlation": (2, "correlation(x, y)"),
    "quantile": (2, "quantile(x, 0.95)"),
    "pdf": (2, "pdf(x, 0.5)"),
    "cdf": (2, "cdf(x, 0.5)"),
}


class Posed(NamedTuple):
    posterior: Posterior
    """Conditioned on the events that are given, but not yet on the variables."""
    question: Question
    conditions: Conditions
    about: Sequence[Quantity]
    model: Model | None = None
    """The one that it is put to, if `with` has changed that."""


class Operands(NamedTuple):
    """A question's arguments, evaluated."""

    nodes: Sequence[tree.Expression]
    values: Sequence[ScriptValue]
    conditions: Conditions


def operands(scope: Scope, node: tree.Question) -> Operands:
    count, form = _FORMS.get(node.word, (1, f"{node.word}(x)"))
    if len(node.arguments) != count and (count != 1 or (node.arguments and node.word != "mode")):
        form = f"{node.word}([…])" if node.word in ACROSS else form
        message = f"`{node.word}` takes {plural(count, 'argument')}, not {len(node.arguments)}"
        raise BayesError(message, f"write `{form}`", node.span)
    nodes = subjects.arguments(scope, node)
    nodes = [*nodes, node.against] if node.against else nodes
    values, summaries = [], []
    for each in nodes:
        before = len(scope.summaries)
        value = scope.value(each)
        values.append(value if node.word == "value" else subjects.table_as_list(scope, value, each.span))
        summaries.append(scope.summaries[before:])
    subjects.check_random(node, values, summaries)
    lists = values[:1] if node.word == "quantile" else values
    if lists and node.word in OF_A_LIST and all(is_known_list(x) and not is_table(x) for x in lists):
        return Operands(nodes, values, NONE)  # What is given makes groups.
    return Operands(nodes, values, conditions(scope, node.given))


def pose(scope: Scope, node: tree.Question, given: Operands, word: str) -> Posed:
    nodes, values, conditioned = given
    if conditioned.drawn and word in _ABOUT_THE_DATA:
        message = f"`{word}` weighs the observations, and they do not update what is drawn after `given`"
        raise BayesError(message, "for another prior, write `with`", conditioned.drawn[0].span)
    if word in ("bayesfactor", "test") and conditioned.words and not scope.posterior.has_observations:
        scope.note(
            "nothing is observed, so the Bayes factor is 1: `given` conditions the prior odds too;"
            " to weigh future data, write `odds(A given DATA) / odds(A)`"
        )
    argument: Any = node.amount and _amount(scope, node, node.amount)
    if word == "loo":
        from bayeslang.interpreter.asking.draw_sets import draw_sets

        argument = draw_sets(scope)
    points = []
    if word in subjects.AT_A_POINT:
        points, nodes, values = [_point(scope, word, values[1], nodes[1])], nodes[:1], values[:1]
    about = [_about(scope, word, value, each) for value, each in zip(values, nodes, strict=True)]
    if word in ACROSS and about[0].is_list:
        scope.summaries.append(ElementSummary(word, nodes[0].span))
    if points and not about[0].is_list:
        argument, points = conversions.materialised(scope, points[0]).term, []
        if word == "pdf" and about[0].kind == NUMBER and scope.inherits:
            places = argument if isinstance(argument, np.ndarray) else arithmetic.array([argument])
            about[0] = about[0]._replace(term=ties.among(scope, about[0].term, places, node.span))
    about += points
    if len(about) > 1 and word != "mode":
        paired, keys = conversions.aligned(about, node.span)
        about = [each._replace(keys=keys) if each.is_list else each for each in paired]
    about, conditioned, posterior = prepared(scope, about, conditioned)
    if points:
        argument = about.pop().term
    named = tuple(map(partial(subjects.subject, scope), about, nodes))
    question = Question(word, named, conditioned.words, argument, node.shape, changes=scope.changes)
    return Posed(posterior, question, conditioned, about)


def as_number(posed: Posed) -> Posed:
    """As a function, `credible` is asked once for each end, which its `shape` names. An end is a quantile."""
    if posed.question.word != "credible":
        return posed
    if not isinstance(posed.question.subject.term, Expr):
        message = f"`{posed.question.subject.words}` has nothing random in it, so it has no credible interval"
        raise BayesError(message, "the quantity comes first, as in `credible(p, 0.9)`")
    tail = (1 - checked_level(posed.question.argument)) / 2
    level = tail if posed.question.shape == "lower" else 1 - tail
    return posed._replace(question=posed.question._replace(word="quantile", argument=level, shape=None))


def prepared(
    scope: Scope, about: list[Quantity], given: Conditions
) -> tuple[list[Quantity], Conditions, Posterior]:
    """Quantities and conditions as inference takes them, and the posterior given the events."""
    about, given = _ready(scope, about, given)
    posterior = scope.posterior
    if given.events and not given.drawn:
        asked = [*(each.term for each in about), *given.variables]
        posterior = given.applied(posterior, asked, scope.model.declared)
    if scope.model.inexact and not scope.rerun:
        supposed = [each.unknown for each in given.drawn] + list(given.events if given.drawn else ())
        terms = [*(each.term for each in about), *given.variables, *supposed]
        _inherit_from_observations(scope, posterior, terms)
    if given.drawn:
        from bayeslang.interpreter.asking.design_priors import redrawn

        about, given, posterior = redrawn(scope, about, given)
    if scope.checks:
        domain_checks.raise_if_possible(scope.checks, posterior)
    return about, given, posterior


def _inherit_from_observations(scope: Scope, posterior: Posterior, terms: Sequence[Term]) -> None:
    """With no terms the question is the evidence, on which they all bear."""
    linked = set(posterior.factors_linked_to(terms) if terms else posterior.factors)
    for entry in scope.model.inexact:
        if not linked.isdisjoint(entry.factors):
            scope.sources |= entry.sources


def _point(scope: Scope, word: str, value: ScriptValue, node: tree.Expression) -> Quantity:
    point = conversions.as_quantity(value, node.span)
    read = conversions.not_empty(conversions.materialised(scope, point), node.span)
    read = read if word == "pdf" else conversions.as_number(read, node.span)
    (conversions.stated if word == "pdf" else conversions.known)(
        scope, read, node.span, f"the point of `{word}`"
    )
    return point


def _amount(scope: Scope, node: tree.Question, amount: tree.Expression) -> Term:
    form = "credible 0.95 for {}" if node.word == "credible" else "sample 10 of {}"
    if tuple_items(amount) or (amount.span.text == "interval" and not scope.is_variable("interval")):
        message = f"{quoted(amount.span)} has no place after `{node.word}`"
        raise BayesError(message, f"write `{form.format('X')}`", amount.span)
    value = conversions.as_quantity(scope.value(amount), amount.span, "a number")
    if isinstance(value.term, Expr):
        check_values(value.term.variables, amount.span)
        what = "level" if node.word == "credible" else "count"
        message = f"{quoted(amount.span)} is random, where the {what} goes"
        raise BayesError(message, f"write `{form.format(brief(amount.span))}`", amount.span)
    return conversions.single(scope, conversions.as_number(value, amount.span), amount.span, "it")


def _about(scope: Scope, word: str, value: ScriptValue, node: tree.Expression) -> Quantity:
    try:
        if word in _ABOUT_EVENTS:
            return conversions.not_empty(conversions.event(scope, node, value), node.span)
        about = subjects.quantity(scope, word, value, node)
        if word in _ABOUT_NUMBERS and about.kind not in NUMERIC:
            raise BayesError(
                f"`{subjects.words_of(node)}` is not a number, so it has no `{word}`",
                "ask for its `mode` or `posterior`",
            )
    except BayesError as error:
        raise scope.placed(error, node.span) from None
    if isinstance(about.term, np.ndarray | str):
        hint = f"to draw from its elements, write `{{{brief(node.span)}}}`"
        raise BayesError(f"{quoted(node.span)} has nothing random in it", hint, node.span)
    return about


def _ready(scope: Scope, about: list[Quantity], given: Conditions) -> tuple[list[Quantity], Conditions]:
    """Inference takes no columns, and discrete variables only one by one."""
    every: Sequence[Term] = [*(each.term for each in about), *given.events, *given.variables]
    if _PLAIN.issuperset(map(type, variables_of(every))):
        return about, given
    keys, positions = next((found for found in map(pairing.row_keys, about) if found and found[0]), (None, 0))
    *every, positions = outcomes.with_lists(scope, [*every, positions])
    split = outcomes.separated(outcomes.drawn(variables_of(every)), lambda each: each.law.is_discrete)
    every = list(map(split, every))
    first, second = len(about), len(about) + len(given.events)
    about = [
        conversions.with_keys(each._replace(term=term), keys if each.is_list else None, positions)
        for each, term in zip(about, every[:first], strict=True)
    ]
    return about, given._replace(events=tuple(every[first:second]), variables=tuple(every[second:]))
