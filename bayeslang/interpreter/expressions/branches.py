"""`if` and `match`. A branch that is not taken is not evaluated, or its faults do not count."""

import math
from collections.abc import Sequence
from itertools import product
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context import ties
from bayeslang.interpreter.context.domain_checks import at_element, check_never, element, has_laws
from bayeslang.interpreter.context.names import tuple_items
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.comparisons import check_labels
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.elementwise import check_result
from bayeslang.interpreter.values.inspection import are_all, key_of, tuple_parts
from bayeslang.interpreter.values.kinds import CELL, NUMBER, NUMERIC
from bayeslang.interpreter.values.types import Choice, Quantity, ScriptValue, Tuple
from bayeslang.interpreter.values.wording import plural, quoted
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term
from bayeslang.model.ranges import possible_values
from bayeslang.model.vectors import Position
from bayeslang.numerics.arithmetic import Array, Value, array
from bayeslang.render.constants import shown
from bayeslang.syntax import tree

CaseValue: TypeAlias = Value | EllipsisType
_ANY = Ellipsis


def choose(position: Quantity, options: Sequence[ScriptValue], span: Span) -> ScriptValue:
    """The option at a position that is random, or is a list."""
    if are_all(options, Quantity) and (position.is_list or not any(each.is_list for each in options)):
        return conversions.selected(position, options, span)
    if are_all(options, Tuple) and len({len(each.items) for each in options}) == 1:
        parts = zip(*(option.items for option in options), strict=True)
        return Tuple(tuple(choose(position, part, span) for part in parts))
    return Choice(position, tuple(options))


def conditional(scope: Scope, node: tree.If) -> ScriptValue:
    condition = conversions.event(scope, node.condition)
    if isinstance(condition.term, bool):
        return scope.value(node.then if condition.term else node.otherwise)
    then = scope.where(condition.term, scope.value, node.then)
    otherwise = scope.where(ops.negation(condition.term), scope.value, node.otherwise)
    return _checked(scope, choose(condition, (otherwise, then), node.span), node.span)


def _checked(scope: Scope, result: ScriptValue, span: Span) -> ScriptValue:
    """An element may be undefined in a branch that it does not take, but a sum may have brought it here."""
    if isinstance(result, Quantity) and isinstance(result.term, np.ndarray) and result.kind in NUMERIC:
        check_result(scope, result.term, [result.term], span)
    return result


class _FirstCase(Position):
    """The first of several tuples that matches, where a part may be a wildcard."""

    def __init__(self, patterns: Sequence[tuple[CaseValue, ...]]) -> None:
        super().__init__(patterns)
        self.patterns = patterns

    def _find(self, *values: Value) -> int:
        for position, pattern in enumerate(self.patterns):
            if all(part is _ANY or part == value for part, value in zip(pattern, values, strict=True)):
                return position
        return -1


def match(scope: Scope, node: tree.Match) -> ScriptValue:
    subject = scope.value(node.subject)
    items = tuple_parts(subject)
    parts, keys = conversions.aligned(
        [conversions.as_quantity(x, node.subject.span) for x in items], node.span
    )
    domains = [possible_values(part.term) if isinstance(part.term, Expr) else None for part in parts]
    patterns = [_pattern(scope, key, len(parts)) for key in node.keys]
    _check_cases(scope, node, patterns, parts, domains)
    operator = _operator(patterns)
    if scope.inherits:
        parts = [
            _near_cases(scope, *each, node.span)
            for each in zip(parts, zip(*patterns, strict=True), strict=True)
        ]
    position = operator(*(part.term for part in parts))
    _check_covered(scope, node, operator, position, parts, domains)
    if isinstance(position, int):
        return scope.value(node.values[position])
    options = [scope.where(ops.equal(position, i), scope.value, value) for i, value in enumerate(node.values)]
    return _checked(scope, choose(Quantity(position, keys=keys), options, node.span), node.span)


def _near_cases(scope: Scope, part: Quantity, cases: Sequence[CaseValue], span: Span) -> Quantity:
    if part.kind != NUMBER:
        return part
    keys = array([case for case in cases if case is not _ANY])
    return part._replace(term=ties.among(scope, part.term, keys, span))


def _pattern(scope: Scope, node: tree.Expression, width: int) -> tuple[CaseValue, ...]:
    items = tuple_items(node)
    pattern = tuple([_case(scope, item) for item in items or (node,)])
    if not items and (pattern[0] is _ANY or isinstance(pattern[0], tuple)):
        pattern = pattern * width if pattern[0] is _ANY else pattern[0]
    if len(pattern) != width:
        message = f"this case has {plural(len(pattern), 'part')}, but the value has {width}"
        raise BayesError(message, None, node.span)
    return pattern


def _case(scope: Scope, node: tree.Expression) -> CaseValue:
    if type(node) is tree.Constant:
        return node.value
    if isinstance(node, tree.Name) and (node.name == "_" or scope.lookup(node.name) is None):
        return _ANY if node.name == "_" else node.name
    if (key := key_of(scope.value(node))) is None:
        error = BayesError(
            f"a case is one constant, and {quoted(node.span)} is not", "use `if` for other tests"
        )
        raise scope.placed(error, node.span)
    return key


def _check_cases(
    scope: Scope,
    node: tree.Match,
    patterns: Sequence[tuple[CaseValue, ...]],
    parts: Sequence[Quantity],
    domains: Sequence[Array | None],
) -> None:
    if len(set(patterns)) < len(patterns):
        again = next(i for i, pattern in enumerate(patterns) if pattern in patterns[:i])
        raise BayesError(f"the case {quoted(node.keys[again].span)} comes twice", None, node.keys[again].span)
    written = node.subject.items if isinstance(node.subject, tree.Collection) else [node.subject] * len(parts)
    for i, (part, domain) in enumerate(zip(parts, domains, strict=True)):
        if domain is None or part.kind == CELL:
            continue
        labels = {pattern[i] for pattern in patterns if isinstance(pattern[i], str)}.difference(
            domain.tolist()
        )
        for pattern, key in zip(patterns, node.keys, strict=True) if labels else ():
            # A function may be written for more labels than this argument takes.
            if (
                isinstance(label := pattern[i], str)
                and label in labels
                and (scope.closure is None or scope.lookup(label) is None)
            ):
                check_labels(scope, label, domain, written[i].span, key.span)


def _operator(patterns: Sequence[tuple[CaseValue, ...]]) -> Position:
    wild = [i for i, pattern in enumerate(patterns) if _ANY in pattern]
    if wild and set(patterns[wild[0]]) != {_ANY}:
        return _FirstCase(patterns)
    exact = patterns[: wild[0]] if wild else patterns
    return Position([each if len(each) > 1 else each[0] for each in exact], wild[0] if wild else -1)


def _check_covered(
    scope: Scope,
    node: tree.Match,
    operator: Position,
    position: Term,
    parts: Sequence[Quantity],
    domains: Sequence[Array | None],
) -> None:
    missing: tuple[Value, ...] | None = None
    if isinstance(position, Expr):
        if operator.default >= 0 or not has_laws(position):
            return
        choices: list[Any] = [
            np.atleast_1d(np.asanyarray(p.term)) if p.is_constant else d
            for p, d in zip(parts, domains, strict=True)
        ]
        if all(each is not None for each in choices) and math.prod(map(len, choices)) <= 100_000:
            cases = product(*(each.tolist() for each in choices))
            if (missing := next((case for case in cases if operator._find(*case) < 0), None)) is None:
                return

    def error_at(at: int | None) -> BayesError:
        case = missing if isinstance(position, Expr) else tuple(element(part.term, at) for part in parts)
        value = f"`{shown(case if len(case) > 1 else case[0])}`" if case else "some values"
        subject = "" if value == quoted(node.subject.span) else f" of {quoted(node.subject.span)}"
        message = f"this `match` has no case for {value}{subject}{at_element(at)}"
        error = BayesError(message, "add the case, or `_: …` for all the rest", node.subject.span)
        return scope.placed(error, node.subject.span)

    check_never(scope, ops.equal(position, -1), error_at)
