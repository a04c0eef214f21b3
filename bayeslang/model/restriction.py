"""The laws that `where` and `density` make."""

from collections.abc import Sequence

from bayeslang.distributions.families.flat import Flat
from bayeslang.model import operators as ops
from bayeslang.model.expression import Substitution, Term, Variable, mentions
from bayeslang.model.laws import Density, Law, Parametric, Truncated
from bayeslang.model.solving import solve, solve_linear


def restrict(law: Law, variable: Variable, condition: Term) -> Law:
    """`law` given `condition`, which is written in `variable`."""
    if isinstance(law, Density) and len(law.bound) == 1:
        region = Substitution({variable: law.bound[0]})(condition)
        return Density(law.bound, law.base, law.factor, ops.both(law.region, region))
    bound = Variable(variable.name, law=law)
    region = Substitution({variable: bound})(condition)
    if isinstance(law, Parametric) and len(intervals := solve(region, bound) or []) == 1:
        return Truncated(law, intervals[0].low, intervals[0].high)
    return Density((bound,), law, 1, region)


def density(variables: Sequence[Variable], factor: Term, region: Term) -> Law:
    """The law of `variables` whose density is proportional to `factor` on `region`."""
    flat = Parametric(Flat)
    bound = tuple(Variable(variable.name, law=flat) for variable in variables)
    rename = Substitution(dict(zip(variables, bound, strict=True)))
    factor, region = rename(factor), rename(region)
    if len(bound) > 1:
        return Density(bound, flat, factor, region, tuple(variables))
    if (interval := solve_linear(region, bound[0])) is None:
        return Density(bound, flat, factor, region)
    base = bound[0].law = Truncated(flat, interval.low, interval.high)
    return Density(bound, base, factor, True) if mentions(factor, bound[0]) else base
