"""The range of values over which a distribution is worth drawing."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.questions.answers.plots.spans import AxisSpan, hull
from bayeslang.questions.elements import TAIL, central
from bayeslang.questions.plots.request import MOST_ROWS

NEAR_TAIL, FAR_TAIL = Fraction(1, 10), Fraction(1, 2000)
LEAST_MASS = 1e-6
"""What may be left out of an endless run of point masses."""
WIDEST = 3
"""To show more of the prior, the range may grow to this many times what the posterior needs."""


def support(marginal: Marginal) -> Array:
    return np.array([to_float(end) for end in marginal.support])


def span_of(marginal: Marginal, priors: Sequence[Marginal] = ()) -> AxisSpan:
    """Nearly all of a distribution, and as much of its prior and its support as leaves it room."""
    every = [marginal, *priors]
    if not any(each.has_density for each in every):
        atoms = filter(None, (each.atoms(LEAST_MASS) for each in every))
        values = np.concatenate([to_float(each.values) for each in atoms])
        if len(np.unique(values)) <= MOST_ROWS:
            return hull(values)
    span = needed = _bulk(marginal)
    wanted = [central(prior, tail) for prior in priors for tail in (NEAR_TAIL, TAIL)]
    for other in *wanted, *map(support, every):
        other = np.where(np.isfinite(other), other, span)
        longer = np.array([min(span[0], other[0]), max(span[1], other[1])])
        span = longer if np.ptp(longer) <= WIDEST * (np.ptp(needed) or np.inf) else span
    return hull(span)


def _bulk(marginal: Marginal) -> Array:
    middle = central(marginal, TAIL)
    if marginal.method == Method.SAMPLING:  # A far quantile would take millions of draws.
        wide = np.clip(middle + np.ptp(middle) * np.array([-0.3, 0.3]), *support(marginal))
    else:
        wide = central(marginal, FAR_TAIL)
    if width := np.ptp(middle):  # A heavy tail would squeeze the rest into a line.
        wide = np.clip(wide, middle[0] - width / 2, middle[1] + width / 2)
    return np.asarray(wide)
