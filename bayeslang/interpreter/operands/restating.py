"""An observation's draws one by one. The model keeps only their sums, so its statement is evaluated again."""

from bayeslang.interpreter import data
from bayeslang.interpreter.context.revision import model_at
from bayeslang.interpreter.context.scope import Rerun, Scope
from bayeslang.interpreter.operands import outcomes
from bayeslang.interpreter.values.entries import Entry
from bayeslang.model.factors import Factor, ObservedDraws


def observations(scope: Scope) -> list[Entry]:
    """Those in force, oldest first."""
    return [entry for entry in scope.model.log if entry.stated and entry.origin][::-1]


def scope_of(scope: Scope, entry: Entry) -> Scope:
    """What the entry's statement saw."""
    assert entry.origin is not None
    own = type(scope)(model_at(entry.origin, scope.model), {}, entry.origin.statement)
    own.gaps = scope.gaps
    own.rerun = scope.rerun and Rerun(scope.rerun.perturbation, {}, {}, answers_stand=False)
    return own


def factors(scope: Scope, entry: Entry) -> list[Factor]:
    """With lists for their columns."""
    assert entry.stated is not None
    own = scope_of(scope, entry)
    found = [_with_lists(own, factor) for factor in entry.stated(own, own.statement)]
    scope.sources |= own.sources
    return found


def _with_lists(scope: Scope, factor: Factor) -> Factor:
    if not any(map(data.has_columns, factor.terms)):
        return factor
    if isinstance(factor, ObservedDraws):
        law, terms = outcomes.law_with_lists(scope, factor.law, factor.data)
        return type(factor)(law, *terms)
    read = iter(outcomes.with_lists(scope, factor.terms))
    return factor.map(lambda _: next(read))
