"""`where` and `density(…)`: formulas in the unknowns that are being declared."""

from collections.abc import Callable, Mapping, Sequence

from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import BayesError, ImpossibleError, Span
from bayeslang.inference.densities import density, restrict
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.emptiness import check_never_empty
from bayeslang.interpreter.distributions.by_key import list_by_key
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.kinds import CELL
from bayeslang.interpreter.values.types import Distribution, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import mismatch, quoted
from bayeslang.model.expression import Expr, Substitution, Term, Variable, as_value, size_of
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.solving import solve
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import one_number
from bayeslang.numerics.interval import Interval
from bayeslang.syntax import tree

Naming = Callable[[Sequence[ScriptValue]], Mapping[str, ScriptValue]]
"""The names by which `density` and `where` know the variables that are being declared."""


def region_of(
    scope: Scope,
    node: tree.Expression,
    own: Mapping[str, ScriptValue],
    members: Sequence[Variable],
    size: int | None,
) -> Term:
    event = conversions.as_event(scope.value_with(own, node), node.span)
    region = list_by_key(scope, event, scope.keys, node.span).term
    if not isinstance(region, Expr) or region.variables.isdisjoint(members):
        if region is True:
            return True
        hint = "`where` restricts the unknown that is being declared; `observe` states other facts"
        raise BayesError(f"{quoted(node.span)} does not mention `{members[0].name}`", hint, node.span)
    pairing.agreed(size, region.size, node.span)
    return region


def _check_not_empty(region: Term, draw: Variable, statement: tree.Declare) -> None:
    """Refuses a region in which plainly no value of `draw` lies."""
    if not isinstance(region, Expr) or region.variables != {draw} or region.size or draw.law.size:
        return
    if statement.where is None or (intervals := solve(region, draw)) is None:
        return
    low, high = draw.law.support[:2]
    ends = ([one_number(as_value(end)) for end in each] for each in intervals)
    widths = [arithmetic.subtract(min(high, last), max(low, first)) for first, last in ends]
    if not any(width > 0 or (width == 0 and draw.law.has_atoms) for width in widths):
        span = statement.where.span
        message = f"{quoted(span)} has probability zero under {quoted(statement.distribution.span)}"
        raise ImpossibleError(message, "`where` keeps a part of the distribution", span)


def density_of(
    scope: Scope, statement: tree.Declare, members: Sequence[Variable], naming: Naming, call: tree.Call
) -> Distribution:
    """The law of `density(…)` on the statement's region."""
    check_arity(call, 1, "density(exp(-x))")
    own = naming(list(map(Quantity, members)))
    region: Term = True
    factor = conversions.as_number(scope.value_with(own, call.arguments[0]), call.span)
    if factor.kind == CELL:
        raise mismatch(factor, "a formula in the unknown", call.arguments[0].span)
    factor = list_by_key(scope, factor, scope.keys, call.span)
    scope.keys = scope.keys or factor.keys
    if statement.where is not None:
        region = region_of(scope, statement.where, own, members, size_of(factor.term))
        check_never_empty(scope, region, list(members), Parametric(Flat), statement.where.span)
    law = density(members, factor.term, region)
    if law.size is None:
        _check_density(scope, statement, members, factor.term, region, call.span)
    return Distribution(law, keys=scope.keys if law.size else None)


def _check_density(
    scope: Scope, statement: tree.Declare, members: Sequence[Variable], factor: Term, region: Term, span: Span
) -> None:
    """The members have no law yet, so substitutes for them range over the line, and then over the region."""
    line = Variable(members[0].name, law=density(members[:1], 1, True))
    _check_not_empty(Substitution({members[0]: line})(region), line, statement)
    probes = [Variable(member.name) for member in members]
    renamed = Substitution(dict(zip(members, probes, strict=True)))
    flat = density(probes, 1, renamed(region))
    for probe in probes:
        probe.law = flat
    error = BayesError(
        "this density can be negative or undefined", "say where the unknown lies with `where`", span
    )
    check_within(scope, renamed(factor), Interval(0), lambda _: error)


def restricted(scope: Scope, statement: tree.Declare, draw: Variable, region: Term) -> Law:
    """The law of `draw` on a region, which must leave some of it."""
    assert statement.where is not None
    _check_not_empty(region, draw, statement)
    check_never_empty(scope, region, [draw], draw.law, statement.where.span)
    return restrict(draw.law, draw, region)
