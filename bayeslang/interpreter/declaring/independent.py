"""`prior a, b ~ DIST`, where the distribution gives one value: a draw of it for each name."""

from collections.abc import Sequence

from bayeslang.errors import BayesError
from bayeslang.inference.densities import density, jointly
from bayeslang.inference.functionals import functional
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.emptiness import check_never_empty
from bayeslang.interpreter.declaring.restrictions import region_of, restricted
from bayeslang.interpreter.values.types import Distribution, Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model.events import lies_in
from bayeslang.model.expression import Substitution, Term, Variable, size_of, variables_of
from bayeslang.model.laws import Law
from bayeslang.syntax import tree


def independent_laws(
    scope: Scope, statement: tree.Declare, drawn: Distribution, members: Sequence[Variable]
) -> list[Law]:
    """The law of each member. A `where` that relates two of them makes it one joint law."""
    if statement.where is None:
        return [drawn.law] * len(members)
    draws = [Variable(member.name, law=drawn.law) for member in members]
    own = {draw.name: Quantity(draw, drawn.kind) for draw in draws}
    region = region_of(scope, statement.where, own, draws, None)
    if size_of(region) is not None:
        raise BayesError(
            f"{quoted(statement.where.span)} is a list, where one event is needed", None, statement.where.span
        )
    parts = ops.conjuncts(region)
    if any(len(variables_of([part]).intersection(draws)) > 1 for part in parts):
        return [joint_law(scope, statement, draws, members, region)] * len(members)
    laws = []
    for draw in draws:
        others = set(draws) - {draw}
        condition = ops.both(*(part for part in parts if others.isdisjoint(variables_of([part]))))
        laws.append(drawn.law if condition is True else restricted(scope, statement, draw, condition))
    return laws


def joint_law(
    scope: Scope,
    statement: tree.Declare,
    draws: Sequence[Variable],
    members: Sequence[Variable],
    region: Term,
) -> Law:
    """The product of the densities of the `draws`, normalised over the region."""
    assert statement.where is not None
    laws, span = [draw.law for draw in draws], statement.where.span
    if any(
        not law.has_formula or law.has_atoms or (_has_parameters(law) and not law.is_proper) for law in laws
    ):
        message = f"{quoted(span)} relates the unknowns, which needs a proper continuous family or `flat`"
        raise BayesError(message, "state the condition with `observe`", span)
    check_never_empty(scope, region, list(draws), laws[0], span)
    region = Substitution(dict(zip(draws, members, strict=True)))(region)
    if len(set(laws)) == 1:
        return jointly(members, laws[0], region)
    limits, factors = list[Term](), list[Term]()
    for member, law in zip(members, laws, strict=True):
        limits.append(lies_in(member, (*law.ends, False, False)))
        factors += [functional("pdf", law, member)] if _has_parameters(law) else []
    return density(members, ops.multiply(1, *factors), ops.both(region, *limits))


def _has_parameters(law: Law) -> bool:
    """False for `flat`, whole or truncated."""
    return bool((*law.alternatives, law)[0].terms)
