"""Observations that no value of the unknowns rules out, and so need no inference to be accepted."""

import numpy as np

from bayeslang.model.expression import Expr, Term
from bayeslang.model.factors import Censored, Factor, Observation, Potential, Summary
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, Switch
from bayeslang.model.ranges import alternatives, bounds, ends
from bayeslang.model.solving import sign
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.interval import Interval


def always_positive(factor: Factor) -> bool:
    if isinstance(factor, Potential | Summary):
        return True
    if isinstance(factor, Censored):
        return _covers(factor.law, factor.low, inside=True) and bool(np.all(factor.high == np.inf))
    return isinstance(factor, Observation) and _covers(factor.law, factor.value)


def _covers(law: Law, x: Term, inside: bool = False) -> bool:
    if isinstance(x, Expr):
        return False
    if isinstance(law, Mixture | Switch):
        return all(_covers(part, x, inside) for part in alternatives(law))
    if isinstance(law, Categorical):
        listed = set(np.ravel(x).tolist()) <= set(law.values.tolist()) and not inside
        return listed and (law.probabilities is None or sign(law.probabilities) > 0)
    if not isinstance(law, Parametric) or law.family.name == "hypergeometric":
        return False
    low, high = ends(law)
    if isinstance(low, Expr) or isinstance(high, Expr):
        return False
    # A density may be zero at an end of its support, and nothing lies above the upper end.
    above = arithmetic.less if law.family.has_density and not inside else arithmetic.at_most
    below = arithmetic.less if law.family.has_density or inside else arithmetic.at_most
    within = _all(above(low, x)) and _all(below(x, high))
    return within and all(map(_is_interior, law.parameters, (p.domain for p in law.family.parameters)))


def _all(truths: Value) -> bool:
    return bool(truths.all() if isinstance(truths, np.ndarray) else truths)


def _is_interior(parameter: Term, domain: Interval) -> bool:
    """Whether an unknown parameter stays off the ends of its range, where outcomes become impossible."""
    if not isinstance(parameter, Expr):
        return (bool(np.all(parameter % 1 == 0)) and domain.high == np.inf) or (
            _all(parameter > domain.low) and _all(parameter < domain.high)
        )
    x = bounds(parameter)
    return not (x.low_closed and x.low == domain.low) and not (x.high_closed and x.high == domain.high)
