"""The mistakes that show without running a script. The errors are the interpreter's own."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from bayeslang.distributions import families
from bayeslang.distributions.family import Family, forms_of
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.names import CALLEE, KEY, LABEL, Occurrence, is_call_of, tuple_items
from bayeslang.interpreter.declaring.deals import checked_call, is_deal
from bayeslang.interpreter.distributions.parameters import check_parameter
from bayeslang.interpreter.evaluator import Evaluator
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.expressions.labels import introduce_labels
from bayeslang.interpreter.expressions.unknown_names import undefined_name
from bayeslang.interpreter.functions.builtins import FUNCTIONS
from bayeslang.interpreter.observing.summaries import parts_of
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import matched
from bayeslang.interpreter.static.outline import Outline
from bayeslang.interpreter.static.static_scope import NeedsValue, StaticScope, is_written_out
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.numerics.silence import silenced
from bayeslang.syntax import tree

MOST_MISTAKES = 100


class Mistake(NamedTuple):
    error: BayesError
    statement: Span
    """The one that has it or, if that is in another file, the one that includes it."""


def mistakes(outline: Outline) -> list[Mistake]:
    """The first of them, in the order of the script."""
    with silenced():
        return list(islice(_distinct(outline), MOST_MISTAKES))


def _distinct(outline: Outline) -> Iterator[Mistake]:
    seen = set()  # A script may be included twice.
    for scope, origin in zip(outline.scopes, outline.origins, strict=True):
        span = scope.statement.span
        for error in _errors(scope):
            if error.at(span).span not in seen:
                seen.add(error.span)
                yield Mistake(error, span if span.source is origin.span.source else origin.span)


def _errors(scope: StaticScope) -> Iterator[BayesError]:
    if scope.error:
        yield scope.error
    if scope.any_name:
        return
    past, labelled = 0, set()
    for each in scope.occurrences:
        if each.name.span.start < past or (each.role == LABEL and id(each.parent) in labelled):
            continue
        if each.role == LABEL:
            labelled.add(id(each.parent))
        try:
            with suppress(NeedsValue):
                _RULES.get(each.role, _check_name)(scope, each)
        except BayesError as error:
            yield error
            if (
                isinstance(each.parent, tree.Call | tree.Question)
                and each.role == CALLEE
                and error.span == each.name.span
            ):
                past = each.parent.span.end  # There is no telling what its arguments are.


def _check_name(scope: StaticScope, occurrence: Occurrence) -> None:
    if scope.defines(occurrence):
        return
    scope.enter(occurrence)
    statement = scope.statement
    if isinstance(statement, tree.Data) and statement.source.span.start == occurrence.name.span.start:
        conversions.file_name(scope, statement.source)  # A file's name that lacks its quotes.
    if not (scope.any_label and _may_be_label(scope, occurrence)):
        raise undefined_name(scope, occurrence.name)


def _may_be_label(scope: StaticScope, occurrence: Occurrence) -> bool:
    """False only where the place calls for a number, a list or a distribution."""
    name, role, parent, _ = occurrence
    match parent:
        case tree.Index():
            return role == KEY
        case tree.Comparison():
            is_ordered = set(parent.operators) <= {"<", "<=", ">", ">="}
            return not is_ordered and not any(type(each) is tree.Constant for each in parent.operands)
        case tree.Call():
            return not _is_numeric(scope, parent)
        case tree.Question():
            return parent.word in ("value", "pdf") or bool(
                parent.callee and scope.is_variable(parent.callee.name)
            )
        case tree.ObserveDraws():
            return name is parent.data and not _is_numeric(scope, parent.distribution)
        case tree.If():
            return name is not parent.condition
    needs_more = (tree.Operation, tree.Unary, tree.Range, tree.Column, tree.Clause)
    return not isinstance(
        parent, (*needs_more, tree.ObserveCount, tree.ObserveEvent, tree.Declare, tree.Loop)
    )


def _is_numeric(scope: StaticScope, node: tree.Expression) -> bool:
    """Whether it calls a family or a built-in function that takes no single label."""
    if not isinstance(node, tree.Call) or scope.is_variable(node.callee.name):
        return False
    word = node.callee.name
    return bool(families.find(word)) or word in IN_SCRIPTS or (word in FUNCTIONS and len(node.arguments) == 1)


def _check_labels(scope: StaticScope, occurrence: Occurrence) -> None:
    """New labels cannot stand beside variables."""
    parent = occurrence.parent
    if scope.any_label or scope.closure is not None or tuple_items(parent):
        return
    if isinstance(parent, tree.TableLiteral | tree.Collection):
        before = StaticScope(scope.model, scope.given, scope.statement)
        before.enter(occurrence)
        introduce_labels(before, parent.keys if isinstance(parent, tree.TableLiteral) else parent.items)


def _check_call(scope: StaticScope, occurrence: Occurrence) -> None:
    """The interpreter matches a call's arguments before it evaluates any, so it is run as far as that."""
    node, word, statement = occurrence.parent, occurrence.name.name, scope.statement
    assert isinstance(node, tree.Call | tree.Question)
    scope.enter(occurrence)
    is_function = calls.own_function(scope, occurrence.name) is not None
    if (scope.is_own(occurrence) and not is_function) or (
        isinstance(node, tree.Question) and not node.arguments
    ):
        return
    is_observed = isinstance(statement, tree.ObserveDraws) and node is statement.data
    if is_observed and not is_function and is_call_of(node, "summary"):
        parts_of(node)
    elif isinstance(statement, tree.Declare) and node is statement.distribution and is_deal(scope, statement):
        checked_call(statement)
    elif not is_function and isinstance(node, tree.Call) and (family := families.find(word)):
        scope.within("reads_numbers", True, _check_family, scope, family, node)
    else:
        has_prior = any(isinstance(each, tree.Declare | tree.Change) for each in tree.walk(statement))
        scope.density = scope.value if has_prior or scope.closure is not None else None
        # Which changes are allowed shows only in a model that has been run.
        Evaluator.value(scope, node._replace(changes=()) if isinstance(node, tree.Question) else node)


def _check_family(scope: StaticScope, family: type[Family], node: tree.Call) -> None:
    """The names and the number of the parameters, and the range of each that is written out."""
    forms, names = forms_of(family)  # type: ignore[arg-type]
    which, arguments = matched(node, names)
    if all(map(is_written_out, arguments)):
        Evaluator.value(scope, node)
    elif which < len(forms):
        for parameter, argument in zip(forms[which], arguments, strict=True):
            if is_written_out(argument):
                term = conversions.number(scope, argument).term
                check_parameter(scope, family.name, parameter, term, argument.span)


_RULES: dict[str, Callable[[StaticScope, Occurrence], None]] = {CALLEE: _check_call, LABEL: _check_labels}
