"""Observations that no value of the unknowns rules out, and so need no inference to be accepted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeslang.inference.planning.lowering import equation
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, Variable, always, as_array
from bayeslang.model.factors import Censored, Condition, Factor, LogFactor, Observation, Potential, Summary
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, Switch
from bayeslang.model.ranges import bounds, is_whole, sign
from bayeslang.numerics import arithmetic
from bayeslang.numerics.interval import Interval


class PositiveEvidence(NamedTuple):
    """Shows from structure alone that the evidence is positive.

    Each factor must be positive everywhere, or set a variable to a value that any parents can give.
    """

    pinned: frozenset[Variable] | None
    """The variables that have been set; None once some other factor has come."""

    def after(self, factors: Sequence[Factor]) -> tuple["PositiveEvidence", bool]:
        """The same with more factors, and whether they are surely possible."""
        doubtful = [factor for factor in factors if not is_always_positive(factor)]
        if not doubtful:
            return self, True
        pinned = self.pinned
        for factor in doubtful:
            for event in ops.conjuncts(factor.event) if isinstance(factor, Condition) else [False]:
                variable, value = equation(Condition(event)) or (None, None)
                if pinned is None or not isinstance(variable, Variable) or variable in pinned:
                    return PositiveEvidence(None), False
                if not variable.law.is_discrete or value is None or not _can_take(variable.law, value):
                    return PositiveEvidence(None), False
                pinned |= {variable}
        return PositiveEvidence(pinned), True


def is_always_positive(factor: Factor) -> bool:
    if isinstance(factor, (Potential, LogFactor, Summary)):
        return True
    if isinstance(factor, Censored):
        return _covers(factor.law, factor.low, inside=True) and bool(np.all(factor.high == np.inf))
    return isinstance(factor, Observation) and _covers(factor.law, factor.value)


def _can_take(law: Law, value: Any) -> bool:
    """Kept, since a network is asked about the same few values again and again."""
    return law.cache.computed(("can take", value), lambda: bool(_covers(law, value)))


def _covers(law: Law, x: Term, inside: bool = False) -> bool:
    if isinstance(x, Expr) or (isinstance(x, (str, tuple)) and isinstance(law, Parametric)):
        return False
    if isinstance(law, (Mixture, Switch)):
        return all(_covers(part, x, inside) for part in law.alternatives)
    if isinstance(law, Categorical):
        values, weights = law.values.tolist(), law.probabilities
        if weights is not None and not isinstance(weights, Expr):
            values = [
                value for value, weight in zip(values, as_array(weights).tolist(), strict=True) if weight
            ]
        listed = set(x.tolist()) <= set(values) if isinstance(x, np.ndarray) else x in values
        return listed and not inside and (not isinstance(weights, Expr) or sign(weights) > 0)
    if not isinstance(law, Parametric) or not law.family.has_fixed_ends:
        return False
    low, high = law.ends
    if isinstance(low, Expr) or isinstance(high, Expr):
        return False
    # A density may be zero at an end of its support, and nothing lies above the upper end.
    above = arithmetic.less if law.family.has_density and not inside else arithmetic.at_most
    below = arithmetic.less if law.family.has_density or inside else arithmetic.at_most
    within = always(above(low, x)) and always(below(x, high))
    within = within and (law.family.has_density or is_whole(x))
    return within and all(map(_is_interior, law.parameters, (p.domain for p in law.family.parameters)))


def _is_interior(parameter: Term, domain: Interval) -> bool:
    """Whether an unknown parameter stays off the ends of its range, where outcomes become impossible."""
    if not isinstance(parameter, Expr):
        return always(arithmetic.less(domain.low, parameter)) and always(
            arithmetic.less(parameter, domain.high)
        )
    x = bounds(parameter)
    return not (x.low_closed and x.low == domain.low) and not (x.high_closed and x.high == domain.high)
