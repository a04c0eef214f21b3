"""The likelihood of one unknown, with the others integrated out: its posterior divided by its prior."""

from functools import partial

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError, BayesError, ImproperError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.plots.spans import AxisSpan, hull
from bayeslang.questions.elements import TAIL, central
from bayeslang.questions.plots.distributions import DensitySource
from bayeslang.questions.plots.extent import FAR_TAIL, span_of, support
from bayeslang.questions.plots.request import Request

_LARGEST_ERROR = 0.2
"""In the logarithm. A point that is less sure is left out: so are the tails of a sampled posterior."""
_VISIBLE = 5.0
"""How far below its peak the log likelihood can still be seen: e^-5 is under 1%."""


def source(posterior: Posterior, request: Request, notes: list[str]) -> DensitySource:
    term = request.y.term
    if not posterior.relevant(term).factors:
        message = f"nothing that is observed bears on `{request.y.words}`, so it has no likelihood"
        raise BayesError(message, "`observe` some data first")
    after = posterior.marginal(term)
    before = _prior(posterior, term, after)
    if not after.has_density:
        return DensitySource(request.words, _of_points(after, before), dashed=True)
    if after.method == Method.SAMPLING:
        notes.append(f"`{request.words}` is drawn only where the posterior has enough draws")
    log = partial(_log_ratio, after, before)
    return DensitySource(request.words, after, dashed=True, span=_span(after, before), log_likelihood=log)


def _prior(posterior: Posterior, term: Term, after: Marginal) -> Marginal:
    """An improper prior is cut to the posterior's range, which leaves its shape as it is."""
    try:
        before = posterior.prior.marginal(term)
        if before.has_density:
            before.quantile(TAIL)
    except ImproperError:
        low, high = central(after, TAIL / 10 if after.method == Method.SAMPLING else FAR_TAIL).tolist()
        window = ops.both(ops.at_most(low, term), ops.at_most(term, high))
        return posterior.prior.given(window).marginal(term)
    return before


def _of_points(after: Marginal, before: Marginal) -> Table:
    """Scaled to sum to 1."""
    atoms = after.atoms()
    assert atoms
    log = atoms.weights.logs - before.density(atoms.values).logs
    known = np.isfinite(log)
    return Table(atoms.values[known], Weight(log[known] - log[known].max()))


def _log_ratio(after: Marginal, before: Marginal, x: Array) -> Array:
    top, bottom = after.density(x), before.density(x)
    log = np.broadcast_to(top.log - bottom.log, x.shape)
    is_known = (top.log_error + bottom.log_error <= _LARGEST_ERROR) & (log < np.inf)
    # A density that is found numerically is 0 wherever it is too small to find.
    is_known &= (top.log > -np.inf) | (after.method <= Method.CLOSED_FORM)
    return np.where(is_known, log, np.nan)


def _span(after: Marginal, before: Marginal) -> AxisSpan:
    """The posterior's range, and the likelihood's where that ends. It may peak far from the posterior."""
    low, high = span_of(after)
    steps = np.sinh(np.linspace(-9, 9, 361)) / 10  # Out to 400 times the range, in steps of 5%.
    x = (low + high) / 2 + (high - low) * steps
    least, most = support(before)
    x = np.unique(np.clip(x, np.nextafter(least, np.inf), np.nextafter(most, -np.inf)))
    log = _log_ratio(after, before, x)
    if np.isfinite(log).sum() < 3:
        raise AccuracyError("the likelihood cannot be found well enough to draw", "plot the posterior")
    x, log = x[~np.isnan(log)], log[~np.isnan(log)]
    first, last = np.flatnonzero(log >= log.max() - _VISIBLE)[[0, -1]]
    # On a side where it levels off, it would take all the room.
    ends = [x[i] for i in (first - 1, last + 1) if 0 <= i < len(x)]
    return hull(
        [low, high, *ends, *(end for end in (least, most) if np.isclose(x[[first, last]], end).any())]
    )
