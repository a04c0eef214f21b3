"""The constants that make `density(…)` and `where` integrate to 1, and whether a law has one."""

import numpy as np

from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, ImproperError
from bayeslang.inference.likelihood import distribution
from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import monomial
from bayeslang.model.expression import Expr, Point, Substitution, Term, Variable, applies, in_order
from bayeslang.model.factors import Condition, Factor, Potential
from bayeslang.model.laws import Density, Dirichlet, Law, Parametric, Switch, Truncated
from bayeslang.model.probing import can_leave
from bayeslang.model.ranges import alternatives, ends, law_is_discrete
from bayeslang.numerics.arithmetic import Floats, Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, Weight

_NEVER = Interval(0, 0)


def kernel(law: Density, variables: tuple[Variable, ...]) -> list[Factor]:
    """The factors that take `law.base` to the unnormalised law. Independent ones stand apart."""
    rename = Substitution(dict(zip(law.bound, variables, strict=True)))
    region = [Condition(event) for event in ops.conjuncts(rename(law.region)) if event is not True]
    return [*region, *(Potential(_summed, log) for log in _log_factors(rename(law.factor)))]


def _summed(log: Floats) -> Weight:
    return Weight(to_float(log), 1e-15)


def _log_factors(term: Term, power: Term = 1) -> list[Term]:
    """Terms whose sum is `power × log(term)`, without forming what could overflow."""
    if applies(term, fn.exp):
        exponent = term.arguments[0]
        return [
            ops.multiply(power, part)
            for part in (exponent.arguments if applies(exponent, ops.add) else [exponent])
        ]
    if applies(term, ops.power):
        base, exponent = term.arguments
        even = not isinstance(exponent, Expr) and np.all(exponent % 2 == 0)
        return _log_factors(fn.absolute(base) if even else base, ops.multiply(power, exponent))
    if applies(term, ops.divide):
        return _log_factors(term.arguments[0], power) + _log_factors(term.arguments[1], ops.negate(power))
    if applies(term, ops.multiply):
        # Factors in the same variables stay together, since two of them may both be negative.
        groups: dict[object, list[Term]] = {}
        for factor in term.arguments:
            apart = applies(factor, fn.exp) or not isinstance(factor, Expr)
            groups.setdefault(id(factor) if apart else factor.variables, []).append(factor)
        if len(groups) > 1 and (isinstance(term.arguments[0], Expr) or np.all(term.arguments[0] > 0)):
            return [part for group in groups.values() for part in _log_factors(ops.multiply(*group), power)]
    return [] if ops.is_number(term, 1) else [ops.multiply(power, fn.log(term))]


def normaliser(law: Density, point: Point, within: Interval | None = None) -> Weight:
    """The mass of the unnormalised law, or of its part `within` an interval; 1 if the law is improper."""
    if within is not None:
        ends_ = Variable("low"), Variable("high")
        inside = ops.both(ops.less(ends_[0], law.bound[0]), ops.at_most(law.bound[0], ends_[1]))
        narrowed = Density(law.bound, law.base, law.factor, ops.both(law.region, inside))
        return normaliser(narrowed, point.extended(dict(zip(ends_, within[:2], strict=True))))
    values = {parent: point.value(parent) for parent in in_order(law.parents)}
    if law.size is not None:
        rows = [normaliser(law.element(row), point) for row in range(law.size)]  # type: ignore[arg-type]
        stacked = Weight.stack(rows)
        return stacked.rearranged(lambda x: x.reshape(x.shape + (1,) * (point.ndim + 1 - x.ndim)))
    if any(isinstance(value, np.ndarray) for value in values.values()):
        return _batch_mass(law, values)
    mass = _mass(law if not values else law.map(Substitution(values)))  # type: ignore[arg-type]
    return ONE if mass is None else mass


def _mass(law: Density) -> Weight | None:
    """For a law with no parents. None if it is infinite."""
    from bayeslang.inference.cases import Case, total_evidence  # Planning lowers densities with this module.
    from bayeslang.inference.planning import resolved

    if "mass" not in law.__dict__:
        if _diverges(law):
            law.__dict__["mass"] = None
            return None
        try:
            law.__dict__["mass"] = total_evidence(resolved(Case(_unnormalised(law), {})))
        except ImproperError:
            law.__dict__["mass"] = None
    mass: Weight | None = law.__dict__["mass"]
    if mass is not None and mass.is_zero:
        raise ImpossibleError("the `where` of this distribution has probability zero", "widen the region")
    return mass


def _diverges(law: Density) -> bool:
    """A power on a half-line is the common improper prior, and needs no integral."""
    half_line = isinstance(law.base, Truncated) and not is_proper(law.base) and ends(law.base)[0] == 0
    return half_line and law.region is True and monomial(law.factor, law.bound[0]) is not None


def _unnormalised(law: Density) -> Network:
    return Network(dict.fromkeys(law.bound, law.base), tuple(kernel(law, law.bound)))


def _batch_mass(law: Density, values: dict[Variable, Value]) -> Weight:
    from bayeslang.inference.elimination import evidence_at
    from bayeslang.inference.quadrature.batches import batch_evidence

    shape = np.broadcast_shapes(*(np.shape(x)[v.size is not None :] for v, x in values.items()))
    flat = {
        v: np.broadcast_to(x, (v.size, *shape) if v.size else shape).reshape((v.size, -1) if v.size else -1)
        for v, x in values.items()
    }
    evidence = evidence_at if law_is_discrete(law) else batch_evidence
    mass = evidence(_unnormalised(law), Point(flat, 1))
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


def is_proper(law: Law) -> bool:
    """Whether the mass is finite. Parameters that are unknown are taken to be well inside their ranges."""
    if isinstance(law, Density):
        try:
            return (
                bool(law.parents)
                or law.size is not None
                or (is_proper(law.base) and law.factor == 1)
                or _mass(law) is not None
            )
        except AccuracyError:
            return False
    if isinstance(law, Dirichlet):
        return isinstance(law.alphas, Expr) or bool(np.all(law.alphas > 0))
    if isinstance(law, Parametric | Truncated):
        typical = law.map(lambda term: 1 if isinstance(term, Expr) else term) if law.parents else law
        if isinstance(law, Truncated) and isinstance(law.low, Expr) and isinstance(law.high, Expr):
            return True
        return bool(distribution(typical, Point()).proper)  # type: ignore[attr-defined]
    if isinstance(law, Switch):  # A conjugate update keeps the prior for the case that its data say nothing.
        taken = (ops.equal(law.index, position) for position in range(len(law.branches)))
        return all(
            is_proper(b) or not can_leave(event, _NEVER) for b, event in zip(law.branches, taken, strict=True)
        )
    return all(map(is_proper, alternatives(law)))


def improper(name: str) -> ImproperError:
    return ImproperError(
        f"the posterior of `{name.partition('^')[0]}` is improper: its total mass is infinite",
        "observe data that pin it down, or give it a proper prior",
    )
