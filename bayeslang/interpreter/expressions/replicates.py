"""`replicate`: fresh copies of observed data, or fresh draws of an outcome."""

from collections.abc import Mapping

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.names import mentions
from bayeslang.interpreter.context.scope import Asked, Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.operands import conversions, outcomes, restating
from bayeslang.interpreter.values.entries import Binding, Entry
from bayeslang.interpreter.values.inspection import term_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import kind_of
from bayeslang.interpreter.values.types import Distribution, Outcome, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same, structure
from bayeslang.model.expression import Substitution, Term, Variable, size_of, variables_of
from bayeslang.model.factors import Observation
from bayeslang.model.laws import Categorical, Parametric
from bayeslang.model.replicas import replica
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree

_FORMS = "write `replicate(DATA)`, or `replicate(Y, n)` for n draws"


def replicate(scope: Scope, node: tree.Call) -> Quantity:
    if len(node.arguments) == 1:
        return of_data(scope, node.arguments[0])[1]
    if len(node.arguments) != 2:
        raise BayesError(f"`replicate` takes 1 or 2 arguments, not {len(node.arguments)}", _FORMS, node.span)
    source, amount = node.arguments
    return _draws(scope, scope.value(source), conversions.count(scope, amount, "the number of draws"), source)


def of_data(scope: Scope, node: tree.Expression) -> tuple[Term, Quantity]:
    """The data, and their copy, which all its mentions in a statement share."""
    data = conversions.materialised(scope, conversions.as_quantity(scope.value(node), node.span, "data"))
    read = {name: binding for name, _ in mentions(node) if (binding := scope.binding(name))}
    entries = [entry for entry in restating.observations(scope) if _has_read(entry, read)]
    found = [(entry, copy) for entry in entries if (copy := _copy(scope, entry, data, node))]
    if len(found) != 1:
        cause = "several `observe` statements name" if found else "no `observe` statement names"
        hint = "write them as they stand before `~` or `of`; for new draws of an outcome, `replicate(Y, n)`"
        raise BayesError(f"{cause} {quoted(node.span)} as the data", hint, node.span)
    ((entry, pair),) = found
    observed, copy = scope.queries.setdefault((entry, words(node.span)), pair)
    scope.parents.update(entry.parents)
    scope.asked.setdefault(node.span, []).append(Asked(copy))  # It rests on the observations.
    return observed, copy


def _has_read(entry: Entry, names: Mapping[str, Binding]) -> bool:
    """An application binds its values anew in each call, so those need only be equal, which `_copy` tests."""
    assert entry.origin is not None
    pairs = ((entry.origin.uses.get(name), binding) for name, binding in names.items())
    return all(old is new or (old and old.entry.span is None is new.entry.span) for old, new in pairs)


def _copy(scope: Scope, entry: Entry, data: Quantity, node: tree.Expression) -> tuple[Term, Quantity] | None:
    assert entry.origin is not None
    name, statement = f"replicate({brief(node.span)})", entry.origin.statement
    is_named = words(node.span) == words(getattr(statement, "data", statement).span)
    for factor in restating.factors(scope, entry):
        if type(factor) is not Observation:
            continue
        law, value = factor.law, factor.value
        if is_named and (counts := _multinomial(scope, entry, data, name)):
            return data.term, counts
        is_outcome = type(data.term) is Outcome and data.term.law.parents == law.parents
        if is_outcome or same(value, data.term):
            values = law.possible_values
            kind = data.kind if is_outcome else kind_of(value if values is None or law.is_whole else values)
            return value, Quantity(replica(Variable(name, size_of(value) or law.size, law)), kind, data.keys)
    return None


def _multinomial(scope: Scope, entry: Entry, data: Quantity, name: str) -> Quantity | None:
    """Each count is binomial among the trials that are left."""
    from bayeslang.distributions.families.binomial import Binomial

    own = restating.scope_of(scope, entry)
    assert isinstance(own.statement, tree.ObserveDraws)
    drawn = own.value(own.statement.distribution)
    if not isinstance(drawn, Distribution) or not drawn.of_counts or not isinstance(drawn.law, Categorical):
        return None
    size = len(drawn.law.values)
    shares = [1] * size if drawn.law.probabilities is None else vectors.elements(drawn.law.probabilities)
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
