"""`replicate`: fresh copies of observed data, or fresh draws of an outcome."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.names import mentions
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.operands import conversions, lists, outcomes, restating
from bayeslang.interpreter.values.entries import Binding, Entry
from bayeslang.interpreter.values.inspection import term_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import kind_of
from bayeslang.interpreter.values.types import (
    Distribution,
    Items,
    JointNormal,
    Outcome,
    Quantity,
    ScriptValue,
    Tuple,
    has_rows,
)
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same, structure
from bayeslang.model.expression import Expr, Substitution, Term, Variable, size_of, variables_of
from bayeslang.model.factors import Factor, Observation
from bayeslang.model.laws import Categorical, Parametric
from bayeslang.model.replicas import replica
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree

T = TypeVar("T")

_FORMS = "write `replicate(DATA)`, or `replicate(Y, n)` for n draws"


def replicate(scope: Scope, node: tree.Call) -> ScriptValue:
    if len(node.arguments) == 1:
        (source,) = node.arguments
        if isinstance(data := scope.value(source), Items | Tuple):
            return _once(scope, source, lambda entry: _nested_copy(scope, entry, data, source))
        return of_data(scope, source)[1]
    if len(node.arguments) != 2:
        raise BayesError(f"`replicate` takes 1 or 2 arguments, not {len(node.arguments)}", _FORMS, node.span)
    source, amount = node.arguments
    return _draws(scope, scope.value(source), conversions.count(scope, amount, "the number of draws"), source)


def of_data(scope: Scope, node: tree.Expression) -> tuple[Term, Quantity]:
    """The data, and their copy, which all its mentions in a statement share."""
    data = conversions.materialised(scope, conversions.as_quantity(scope.value(node), node.span, "data"))
    return _once(scope, node, lambda entry: _copy(scope, entry, data, node))


def _once(scope: Scope, node: tree.Expression, copy_in: Callable[[Entry], T | None]) -> T:
    """What `copy_in` finds in the one observation that names the data."""
    read = {name: binding for name, _ in mentions(node) if (binding := scope.binding(name))}
    entries = [entry for entry in restating.observations(scope) if _has_read(entry, read)]
    found = [(entry, copy) for entry in entries if (copy := copy_in(entry))]
    if len(found) != 1:
        cause = "several `observe` statements name" if found else "no `observe` statement names"
        hint = "write them as they stand before `~` or `of`; for new draws of an outcome, `replicate(Y, n)`"
        raise BayesError(f"{cause} {quoted(node.span)} as the data", hint, node.span)
    ((entry, copy),) = found
    scope.parents.update(entry.parents)
    scope.asked.setdefault(node.span, [])  # It rests on the observations.
    return cast(T, scope.queries.setdefault((entry, words(node.span)), copy))


def _has_read(entry: Entry, names: Mapping[str, Binding]) -> bool:
    """An application binds its values anew in each call, so those need only be equal, which `_copy` tests."""
    assert entry.origin is not None
    pairs = ((entry.origin.uses.get(name), binding) for name, binding in names.items())
    return all(old is new or (old and old.entry.span is None is new.entry.span) for old, new in pairs)


def _copy(scope: Scope, entry: Entry, data: Quantity, node: tree.Expression) -> tuple[Term, Quantity] | None:
    assert entry.origin is not None
    name, statement = f"replicate({brief(node.span)})", entry.origin.statement
    is_named = words(node.span) == words(getattr(statement, "data", statement).span)
    own, factors = restating.scope_of(scope, entry), restating.factors(scope, entry)
    drawn = own.value(statement.distribution) if isinstance(statement, tree.ObserveDraws) else None
    if isinstance(drawn, JointNormal):
        parts = scope.queries.setdefault((entry, "parts"), _joint_normal(own, drawn, factors, node))
        if is_named:
            return data.term, Quantity(parts[0] if len(parts) == 1 else vectors.stack(*parts), keys=data.keys)
        found = (
            x for x, each in zip(parts, factors, strict=True) if same(getattr(each, "value", 0), data.term)
        )
        return next(((data.term, Quantity(x, keys=data.keys)) for x in found), None)
    if is_named and isinstance(drawn, Distribution) and (counts := _multinomial(drawn, data, name)):
        return data.term, counts
    for factor in factors:
        if type(factor) is not Observation:
            continue
        law, value = factor.law, factor.value
        is_outcome = type(data.term) is Outcome and data.term.law.parents == law.parents
        if is_outcome or same(value, data.term):
            values = law.possible_values
            kind = data.kind if is_outcome else kind_of(value if values is None or law.is_whole else values)
            return value, Quantity(replica(Variable(name, size_of(value) or law.size, law)), kind, data.keys)
    return None


def _nested_copy(
    scope: Scope, entry: Entry, data: Items | Tuple, node: tree.Expression
) -> ScriptValue | None:
    """Several draws of an `mvnormal`, laid out as the data are: a list for each part, or for each draw."""
    own = restating.scope_of(scope, entry)
    statement = own.statement
    if not isinstance(statement, tree.ObserveDraws) or words(statement.data.span) != words(node.span):
        return None
    if not isinstance(joint := own.value(statement.distribution), JointNormal):
        return None
    made = _joint_normal(own, joint, restating.factors(scope, entry), node)
    parts = scope.queries.setdefault((entry, "parts"), made)
    if isinstance(data, Tuple) or any(isinstance(x, Quantity) and has_rows(x.term) for x in data.items):
        return data._replace(items=tuple(map(Quantity, parts)))
    rows = zip(*map(vectors.rows, parts), strict=True)
    copies = (
        Tuple(tuple(map(Quantity, row))) if isinstance(draw, Tuple) else Quantity(vectors.stack(*row))
        for draw, row in zip(data.items, rows, strict=True)
    )
    return data._replace(items=tuple(copies))


def _joint_normal(own: Scope, joint: JointNormal, factors: list[Factor], node: tree.Expression) -> list[Term]:
    """A copy for each factor. The factors themselves take each part given those that were observed."""
    from bayeslang.distributions.families.normal import Normal
    from bayeslang.interpreter.distributions import multivariate
    from bayeslang.model.multivariate import correlated

    name, size = f"replicate({brief(node.span)})", lists.length(joint.mean)
    if len(factors) == 1 and (whole := multivariate.as_vectors(joint)):
        mean, sd, matrix = whole
        z = replica(Variable(name, size, Parametric(Normal, 0, 1)))
        return [ops.add(mean, ops.multiply(sd, correlated(matrix, cast(Expr, z))))]
    operands = conversions.aligned(multivariate.operands_of(joint, node.span), node.span)[0]
    if any(size_of(each.term) not in (None, factors[0].size) for each in operands):
        raise BayesError("the means of this `mvnormal` are not by row", "index them by a column", node.span)
    means, laws = multivariate.regressions(operands, size, node.span)
    parts: list[Variable] = []
    for _ in range(size):
        law = outcomes.law_with_lists(own, laws.law(means, parts), ())[0]
        parts.append(Variable(name, factors[0].size, law))
    return list(map(replica, parts))


def _multinomial(drawn: Distribution, data: Quantity, name: str) -> Quantity | None:
    """Each count is binomial among the trials that are left."""
    from bayeslang.distributions.families.binomial import Binomial

    if not drawn.of_counts or not isinstance(drawn.law, Categorical):
        return None
    size, shares = len(drawn.law.values), drawn.law.shares
    left, counts = vectors.total(data.term), list[Term]()
    for position in range(size - 1):
        chance = ops.minimum(ops.divide(shares[position], ops.add(*shares[position:])), 1)
        counts.append(Variable(name, law=Parametric(Binomial, left, chance)))
        left = ops.maximum(ops.subtract(left, counts[-1]), 0)
    return Quantity(vectors.stack(*counts, left), keys=drawn.keys and Keys.of_list(drawn.keys, size))


def _draws(scope: Scope, value: ScriptValue, count: int, node: tree.Expression) -> Quantity:
    check_length(count)
    term, text = term_of(value), words(node.span)
    if isinstance(value, Quantity) and not value.is_table:
        kind, terms = value.kind, [value.term]
    else:
        law, kind, _, _ = drawable(scope, value, node.span)
        term, terms = Outcome(text, law.size or law.event_size, law), list(law.terms)
    assert term is not None
    drawn = outcomes.drawn(variables_of([term]))
    if not drawn or not count:
        hint = "an outcome is declared with `likelihood`; a `prior` has only one value"
        message = (
            f"{quoted(node.span)} is neither an outcome nor a distribution" if count else "it takes a draw"
        )
        raise BayesError(message, hint if count else _FORMS, node.span)
    if Quantity(term).is_list or any(each.size or each.law.members for each in drawn):
        raise BayesError(f"a draw of {quoted(node.span)} is not a single value", _FORMS, node.span)
    fresh: dict[Variable, Term] = {}
    for each in drawn:
        fresh[each] = Variable(each.name, count, each.law.substituted(Substitution(fresh)))
    key = ("replicate", text, count, *map(structure, terms))
    return scope.queries.setdefault(key, Quantity(replica(Substitution(fresh)(term)), kind))  # type: ignore[no-any-return]
