"""Whether a `where` leaves nothing of a distribution, for some values of the other unknowns."""

import math
from functools import partial
from itertools import combinations

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.finite_laws import FEW_VALUES
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected
from bayeslang.model.breakpoints import breakpoints
from bayeslang.model.expression import (
    Expr,
    Term,
    Variable,
    in_order,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, PointMass, Switch
from bayeslang.model.ranges import bounds
from bayeslang.model.solving import solve_linear
from bayeslang.numerics.arithmetic import HALF
from bayeslang.numerics.interval import Interval
from bayeslang.render.constants import listing

_MOST_BREAKPOINTS = 12
"""A point between each pair is tried."""


def check_never_empty(scope: Scope, region: Term, members: list[Variable], law: Law, span: Span) -> None:
    """The `members` are drawn from `law`, and kept where `region` holds."""
    parts = ops.conjuncts(region)
    own = [part for part in parts if not variables_of([part]).isdisjoint(members)]
    left = ops.both(*(part for part in parts if variables_of([part]).isdisjoint(members)))
    if (
        own
        and len(members) == 1
        and (law.size or law.parents or variables_of(own) != {*members} or size_of(region))
    ):
        left = ops.both(left, _is_not_empty(law, members[0], ops.both(*own)))

    left = ops.both(left, *(_meets_bounds(part, members) for part in own))

    def error_at(_: int | None) -> BayesError:
        names = [each.name for each in in_order(variables_of([left]))]
        when = f"for some values of `{listing(names, 4)}`" if isinstance(left, Expr) else "for some elements"
        message = f"{when}, `where {quoted(span)[1:]} leaves no value of `{members[0].name}`"
        hint = "restrict the other unknowns in their own declarations, or state the condition with `observe`"
        return BayesError(message, hint if isinstance(left, Expr) else None, span)

    check_within(scope, ops.where(left, 1, 0), Interval(1), error_at)


def _meets_bounds(event: Term, members: list[Variable]) -> Term:
    """What a comparison of the members with other unknowns needs of those, even if it cannot be solved."""
    if not ops.is_inequality(event):
        return True
    lesser, greater = event.arguments
    for own, other in (event.arguments, event.arguments[::-1]):
        if isinstance(other, Expr) and other.variables.isdisjoint(members):
            low, high = (bounds(own).low, greater) if own is lesser else (lesser, bounds(own).high)
            return _is_surely_below(low, high) or ops.at_most(low, high)
    return True


def _is_not_empty(law: Law, draw: Variable, region: Term) -> Term:
    """The event that `region` has positive probability. It is true where that cannot be told."""
    holds = partial(_holds, region, draw)
    if isinstance(law, PointMass):
        return holds(law.value)
    if isinstance(law, Switch):
        return ops.select(law.index, *(_is_not_empty(branch, draw, region) for branch in law.branches))
    if isinstance(law, Mixture):
        parts = [_is_not_empty(part, draw, region) for part in law.components]
        return ops.either(*map(ops.both, map(_is_positive, law.weights), parts))
    if isinstance(law, Categorical):
        if len(law.values) > FEW_VALUES:
            return True
        return ops.either(*map(ops.both, map(_is_positive, law.shares), map(holds, law.values.tolist())))
    return _meets_support(law, draw, region) if isinstance(law, Parametric) else True


def _holds(region: Term, draw: Variable, value: Term) -> Term:
    return substitute(region, {draw: value})


def _is_positive(weight: Term) -> Term:
    return ops.less(0, weight)


def _meets_support(law: Parametric, draw: Variable, region: Term) -> Term:
    (low, high), whole = law.ends, law.is_whole
    before = ops.at_most if whole else ops.less
    if (interval := solve_linear(region, draw, whole)) is not None:
        pairs = [(low, interval.high), (interval.low, high), interval[:2]]
        return ops.both(*(before(a, b) for a, b in pairs if not _is_surely_below(a, b)))
    cuts = breakpoints(region, draw, kinks=False)
    if cuts.unsolved or len(cuts.points) > _MOST_BREAKPOINTS:
        return True
    points = [point for point in (*cuts.points, low, high) if not ops.is_infinite(point)]
    if whole:
        trials = [ops.add(fn.floor(point), step) for point in points for step in (-1, 0, 1)]
    else:
        trials = [ops.multiply(HALF, ops.add(a, b)) for a, b in combinations(points, 2)]
        trials += [
            ops.add(x, ops.multiply(side, ops.add(1, fn.absolute(x)))) for x in points for side in (-1, 1)
        ]
    return ops.either(
        *(ops.both(before(low, x), before(x, high), _holds(region, draw, x)) for x in [0, *trials])
    )


def _is_surely_below(a: Term, b: Term) -> bool:
    """Judged on the difference, since in floats `a < a + 1` fails for a large `a`."""
    if ops.is_number(a, -math.inf) or ops.is_number(b, math.inf):
        return True
    gap = bounds(collected(ops.subtract(b, a)))
    return bool(gap.low > 0)
