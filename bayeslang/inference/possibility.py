"""Observations that no value of the unknowns rules out, and so need no inference to be accepted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.events import equation
from bayeslang.model.expression import Expr, Term, Variable, always, as_array
from bayeslang.model.factors import (
    Censored,
    Condition,
    Factor,
    LogFactor,
    NormalSummary,
    Observation,
    Potential,
)
from bayeslang.model.inputs import is_formula
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, Switch
from bayeslang.model.ranges import bounds, is_whole, sign, within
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
    return always(positive_where(factor))


def positive_where(factor: Factor) -> Term:
    """An event about the symbols in a factor, under which no value of its unknowns rules it out."""
    if isinstance(factor, (Potential, LogFactor, NormalSummary)):
        return True
    if isinstance(factor, Censored):
        return bool(np.all(factor.high == np.inf)) and _covers(factor.law, factor.low, inside=True)
    return isinstance(factor, Observation) and _covers(factor.law, factor.value)


def _can_take(law: Law, value: Any) -> bool:
    """Kept, since a network is asked about the same few values again and again."""
    return law.cache.computed(("can take", value), lambda: always(_covers(law, value)))


def _covers(law: Law, x: Term, inside: bool = False) -> Term:
    if _is_random(x) or (isinstance(x, (str, tuple)) and isinstance(law, Parametric)):
        return False
    if isinstance(law, (Mixture, Switch)):
        return _all(*(_covers(part, x, inside) for part in law.alternatives))
    if isinstance(law, Categorical) and not isinstance(x, Expr):
        values, weights = law.values.tolist(), law.probabilities
        if weights is not None and not isinstance(weights, Expr):
            values = [
                value for value, weight in zip(values, as_array(weights).tolist(), strict=True) if weight
            ]
        listed = set(x.tolist()) <= set(values) if isinstance(x, np.ndarray) else x in values
        return listed and not inside and (not isinstance(weights, Expr) or sign(weights) > 0)
    return isinstance(law, Parametric) and law.family.has_fixed_ends and _is_inside(law, x, inside)


def _is_inside(law: Parametric, x: Term, is_censored: bool) -> Term:
    low, high = law.ends
    if _is_random(low) or _is_random(high):
        return False
    # A density may be zero at an end of its support, and nothing lies above the upper end.
    has_density = law.family.has_density
    return _all(
        within(x, (low, high, is_censored or not has_density, not (has_density or is_censored))),
        has_density or is_whole(x),
        *map(_is_interior, law.parameters, (each.domain for each in law.family.parameters)),
    )


def _is_interior(parameter: Term, domain: Interval) -> Term:
    """Whether a parameter stays off the ends of its range, where outcomes become impossible."""
    if not _is_random(parameter):
        return within(parameter, (domain.low, domain.high, False, False))
    x = bounds(parameter)
    return not (x.low_closed and x.low == domain.low) and not (x.high_closed and x.high == domain.high)


def _is_random(term: Term) -> bool:
    return isinstance(term, Expr) and not is_formula(term)


def _all(*events: Term) -> Term:
    """Constant vectors of different lengths may be among them."""
    formulas = [event for event in events if isinstance(event, Expr)]
    holds = all(isinstance(event, Expr) or always(event) for event in events)
    return ops.both(*formulas) if holds and formulas else holds
