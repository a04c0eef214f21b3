"""`let v[t in KEYS] = …`: a value for each key, which may use those before it."""

from collections.abc import Callable, Mapping, Sequence

from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import BayesError
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.indexed import declared_keys, key_parts, parts_of_keys
from bayeslang.interpreter.expressions.calls import check_extent
from bayeslang.interpreter.expressions.comprehensions import goes_by_element
from bayeslang.interpreter.operands import conversions, lists, outcomes
from bayeslang.interpreter.values.entries import DomainCheck
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import TUPLE, kind_of
from bayeslang.interpreter.values.types import Chain, Items, Outcome, Quantity, ScriptValue
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Substitution, Term, Variable, mentions, size_of
from bayeslang.model.laws import Parametric, PointMass
from bayeslang.model.probing import can_leave
from bayeslang.model.ranges import is_discrete
from bayeslang.model.rolling import rolled
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.syntax import tree

_FEW = 8
"""A sequence this short stays a list of plain terms, in which closed forms can be found."""


def sequence(scope: Scope, statement: tree.Let) -> ScriptValue:
    """Constants and finite unknowns go one by one, and stay exact. Continuous ones make the whole a scan."""
    name, keys = statement.name.name, declared_keys(scope, statement.name, statement.axes)
    is_recursive = any(word == name for word, _ in names.mentions(statement.value))
    if len(keys) > _FEW and not is_recursive and (values := _at_once(scope, statement, keys, {})):
        return values._replace(keys=keys)
    earlier: list[ScriptValue] = []
    for key in keys.values.tolist():
        value = _element(scope, statement, key, Chain(keys, earlier))
        if len(keys) > _FEW and is_recursive and isinstance(value, Quantity):
            if not is_discrete(value.term):
                return _scanned(scope, statement, keys, value)
            value = value._replace(term=_named(vectors.element_name(name, key), value.term))
        earlier.append(value)
    return lists.listed(earlier, keys)


def _element(scope: Scope, statement: tree.Let, key: object, chain: Chain) -> ScriptValue:
    check_time()
    own = {**key_parts(statement.axes, key), statement.name.name: chain}
    value = check_extent(scope.value_with(own, statement.value))
    if isinstance(value, Quantity) and value.is_list:
        value = conversions.materialised(scope, value)
        check_length(len(chain.keys) * lists.length(value))
    return value


def _named(name: str, term: Term) -> Term:
    """A function of finite unknowns as one more, so that terms stay shallow and are summed step by step."""
    if not isinstance(term, Apply) or not all(map(is_discrete, term.variables)):
        return term
    if term.size is not None:
        return vectors.stack(*(_named(name, each) for each in vectors.elements(term)))
    return (Outcome if outcomes.drawn(term.variables) else Variable)(name, law=PointMass(term))


def _at_once(scope: Scope, statement: tree.Let, keys: Keys, own: Mapping[str, Quantity]) -> Quantity | None:
    """The formula for all the keys as lists, if that is the same as for each in turn."""
    parts = parts_of_keys(statement.axes, keys)
    if any(kind_of(part[:1]) == TUPLE for part in parts.values()):
        return None
    if not scope.within("locals", {**scope.locals, **own}, goes_by_element, scope, statement.value, parts):
        return None
    columns = {word: Quantity(part, kind_of(part)) for word, part in parts.items()}
    value = conversions.as_quantity(scope.value_with({**own, **columns}, statement.value), statement.span)
    return value._replace(term=ops.spread(value.term, len(keys)))


def _scanned(scope: Scope, statement: tree.Let, keys: Keys, example: Quantity) -> Quantity | Items:
    """The formula is written in a stand-in for the whole. Elements that are lists lie end to end in it."""
    from bayeslang.compiler.scan import scan

    name, width, checks = statement.name.name, size_of(example.term), len(scope.checks)
    whole = Variable(name, len(keys) * (width or 1), Parametric(Flat))
    body = None if width else _at_once(scope, statement, keys, {name: Quantity(whole, keys=keys)})
    solution = body and scan(whole, conversions.as_number(body, statement.value.span).term)
    if solution is None:
        del scope.checks[checks:]
        solution = scan(whole, rolled(_steps(scope, statement, keys, _split(whole, width, example)), whole))
    if solution is None:
        message = "a long sequence can use its earlier elements only in arithmetic, comparisons and `if`"
        raise BayesError(message, "`sum`, `prod`, `min` and `max` of a few work too", statement.value.span)
    scope.checks[checks:] = _solved_checks(scope.checks[checks:], whole, solution)
    if width is None:
        return Quantity(solution, keys=keys)
    return Items(tuple(map(_split(solution, width, example), range(len(keys)))), keys)


def _split(whole: Term, width: int | None, example: Quantity) -> Callable[[int], Quantity]:
    """From a position in the sequence to its element of `whole`."""

    def element(position: int) -> Quantity:
        if width is None:
            return Quantity(vectors.take(whole, position))
        parts = (vectors.take(whole, position * width + k) for k in range(width))
        return Quantity(vectors.stack(*parts), keys=example.keys)

    return element


def _steps(scope: Scope, statement: tree.Let, keys: Keys, stand_in: Callable[[int], Quantity]) -> list[Term]:
    earlier: list[ScriptValue] = []
    terms, span = [], statement.value.span
    for position, key in enumerate(keys.values.tolist()):
        value = conversions.as_number(_element(scope, statement, key, Chain(keys, earlier)), span)
        earlier.append(like := stand_in(position))
        if size_of(value.term) != size_of(like.term):
            message = f"the elements of `{statement.name.name}` must all be numbers, or lists of one length"
            raise BayesError(message, None, span)
        terms += vectors.rows(conversions.aligned([like, value], span)[0][1].term)
    return terms


def _solved_checks(checks: Sequence[DomainCheck], whole: Variable, solution: Term) -> list[DomainCheck]:
    """The stand-in may take any value, so only the faults that the sequence itself can meet are kept."""
    kept = [check for check in checks if not mentions(check.fault, whole)]
    pending = [check for check in checks if mentions(check.fault, whole)]
    solved = Substitution({whole: solution})

    def can_happen(some: Sequence[DomainCheck]) -> bool:
        faults = [check.fault for check in some]
        lists = [x for x in faults if size_of(x)] + [vectors.stack(*(x for x in faults if not size_of(x)))]
        return any(size_of(x) and can_leave(solved(x), Interval(0, 0)) for x in lists)

    while len(pending) > 1 and can_happen(pending):  # Each trial runs the scan, so they are halved.
        first = pending[: len(pending) // 2]
        pending = first if can_happen(first) else pending[len(first) :]
    if len(pending) == 1 and can_happen(pending):
        kept.append(pending[0]._replace(fault=solved(pending[0].fault)))
    return kept
