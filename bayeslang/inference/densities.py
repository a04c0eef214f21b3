"""The laws that `where` and `density` make, with the constants that make them integrate to 1."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, ImproperError
from bayeslang.inference.cases.expansion import evidence
from bayeslang.inference.network import Network
from bayeslang.inference.planning.lowering import kernel
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Substitution, Term, Variable, in_order, mentions
from bayeslang.model.laws import Density, Law, Parametric, Truncated
from bayeslang.model.products import monomial
from bayeslang.model.solving import solve, solve_linear
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import ONE, Weight


def restrict(law: Law, variable: Variable, condition: Term) -> Law:
    """`law` given `condition`, which is written in `variable`."""
    if isinstance(law, Density) and len(law.bound) == 1:
        region = Substitution({variable: law.bound[0]})(condition)
        return replace(law, region=ops.both(law.region, region))
    bound = Variable(variable.name, law=law)
    region = Substitution({variable: bound})(condition)
    if isinstance(law, Parametric) and len(intervals := solve(region, bound) or []) == 1:
        return Truncated(law, intervals[0].low, intervals[0].high)
    return _Normalised((bound,), law, 1, region)


def density(variables: Sequence[Variable], factor: Term, region: Term) -> Law:
    """The law of `variables` whose density is proportional to `factor` on `region`."""
    flat = Parametric(Flat)
    bound = tuple(Variable(variable.name, law=flat) for variable in variables)
    rename = Substitution(dict(zip(variables, bound, strict=True)))
    factor, region = rename(factor), rename(region)
    if len(bound) > 1:
        return _Normalised(bound, flat, factor, region, tuple(variables))
    if (interval := solve_linear(region, bound[0])) is None:
        return _Normalised(bound, flat, factor, region)
    base = bound[0].law = Truncated(flat, interval.low, interval.high)
    return _Normalised(bound, base, factor, True) if mentions(factor, bound[0]) else base


def jointly(variables: Sequence[Variable], base: Law, region: Term) -> Law:
    """The law of independent draws from `base`, given that they lie in `region`."""
    bound = tuple(Variable(variable.name, law=base) for variable in variables)
    region = Substitution(dict(zip(variables, bound, strict=True)))(region)
    kind = _Ordered if base.is_proper and _is_an_order(region, bound) else _Normalised
    return kind(bound, base, 1, region, tuple(variables))


def _is_an_order(region: Term, variables: Sequence[Variable]) -> bool:
    """Whether it puts them all in one row, each below the next."""
    parts = ops.conjuncts(region)
    pairs = [x.arguments for x in parts if ops.is_inequality(x)]
    following = {low: high for low, high in pairs if isinstance(low, Variable) and isinstance(high, Variable)}
    row = list(set(following) - set(following.values()))[:1]
    while row and row[-1] in following and len(row) <= len(variables):
        row.append(following[row[-1]])
    return len(row) == len(variables) == len(parts) + 1 and set(row) == set(variables)


class _Ordered(Density):
    """Draws that are alike come in each order with the same chance."""

    def normaliser(self, point: Point) -> Weight:
        return Weight.of(Fraction(1, math.factorial(len(self.bound))))


class _Normalised(Density):
    def normaliser(self, point: Point) -> Weight:
        if self.size is not None:
            rows = Weight.stack([self.element(row).normaliser(point) for row in range(self.size)])
            return rows.rearranged(lambda x: x.reshape(x.shape + (1,) * (point.ndim + 1 - x.ndim)))
        values = {parent: point.value(parent) for parent in in_order(self.parents)}
        if any(isinstance(value, np.ndarray) for value in values.values()):
            return _batch_mass(self, values)
        if values:
            return self.map(Substitution(values)).normaliser(point)
        return self._mass or ONE

    @cached_property
    def is_proper(self) -> bool:
        if self.parents or self.size is not None or (self.base.is_proper and self.factor == 1):
            return True
        try:
            return self._mass is not None
        except AccuracyError:
            return False

    @cached_property
    def _mass(self) -> Weight | None:
        """For a law with no parents. None if it is infinite."""
        if self._is_power_on_half_line:
            return None
        try:
            mass = evidence(_unnormalised(self))
        except ImproperError:
            return None
        if mass.is_zero:
            raise ImpossibleError("the `where` of this distribution has probability zero", "widen the region")
        return mass

    @property
    def _is_power_on_half_line(self) -> bool:
        """This is the common improper prior, and needs no integral."""
        half_line = isinstance(self.base, Truncated) and not self.base.is_proper and self.base.ends[0] == 0
        return half_line and self.region is True and monomial(self.factor, self.bound[0]) is not None


def _unnormalised(law: Density) -> Network:
    return Network(dict.fromkeys(law.bound, law.base), tuple(kernel(law, law.bound)))


def _batch_mass(law: Density, values: dict[Variable, Array]) -> Weight:
    from bayeslang.inference.elimination.nested import evidence_at
    from bayeslang.inference.quadrature.batches import batch_evidence

    shape = np.broadcast_shapes(*(np.shape(x)[v.size is not None :] for v, x in values.items()))
    flat = {
        v: np.broadcast_to(x, (v.size, *shape) if v.size else shape).reshape((v.size, -1) if v.size else -1)
        for v, x in values.items()
    }
    mass = (evidence_at if law.is_discrete else batch_evidence)(_unnormalised(law), Point(flat, 1))
    sizes = [np.abs(x).max(axis=0) if x.ndim > 1 else np.abs(x) for x in flat.values() if x.dtype.kind == "f"]
    if np.any((mass.log == np.inf) & np.all([(size > 1e-3) & (size < 1e3) for size in sizes], axis=0)):
        raise BayesError(
            "this `density` has infinite mass, so it cannot be normalised for each value of its parents",
            "declare the unknowns together: `prior (x, y) ~ density(…) where …`",
        )
    # The other infinite ones are left undefined, which is an error unless they are far out in a tail.
    mass = (
        mass
        if mass.exact is not None
        else Weight(np.where(mass.log < np.inf, mass.log, np.nan), mass.error, mass.method)
    )
    return mass.rearranged(lambda x: x.reshape(shape))
