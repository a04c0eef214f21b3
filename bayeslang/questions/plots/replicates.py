"""A predictive check: the data's histogram, and the range of each bar among replicated data."""

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.sampling.forward import draw
from bayeslang.model import vectors
from bayeslang.model.expression import Variable, applies, as_value, in_order
from bayeslang.model.replicas import replica
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time, current_run
from bayeslang.questions.answers.plot import Plot
from bayeslang.questions.answers.plots.layers import Curve, Histogram
from bayeslang.questions.plots import histograms
from bayeslang.questions.plots.request import MOST_ROWS, Request
from bayeslang.render.plain import key_text

_COPIES, _FEWEST_COPIES, _CELLS = 2000, 200, 2_000_000
_TAIL = 0.002
"""Of the replicated values, this share at each end may lie outside the picture."""


def plot(posterior: Posterior, request: Request) -> Plot:
    assert request.x is not None
    observed, name = np.atleast_1d(np.asanyarray(as_value(request.x.term))), request.x.words
    copies = _copies(posterior, request, len(observed))
    if applies(request.y.term, vectors.stack):  # The counts of a multinomial.
        labels = [key_text(key) for key in request.y.index.tolist()]
        return _by_label(request, labels, to_float(observed), to_float(copies))
    if are_labels(observed):
        labels = list(dict.fromkeys([*observed.tolist(), *np.unique(copies.astype(str)).tolist()]))
        seen, drawn = (np.array([np.sum(x == label, axis=0) for label in labels]) for x in (observed, copies))
        return _by_label(request, list(map(key_text, labels)), seen, drawn)
    observed, copies = to_float(observed), to_float(copies)
    # Heavy tails must not squeeze the data into one bar.
    reach = np.array([observed.min(), observed.max()]) + np.array([-1, 1]) * (np.ptp(observed) or np.inf)
    ends = np.clip(np.quantile(copies, [_TAIL, 1 - _TAIL], method="inverted_cdf"), *reach)
    edges = histograms.edges_for(np.append(observed, ends), len(observed))
    counts = np.array([np.histogram(copy, edges)[0] for copy in copies.T]).T
    bars = Histogram(name, edges, np.histogram(observed, edges)[0].astype(float))
    return Plot(
        layers=(bars, _ranges(request, (edges[1:] + edges[:-1]) / 2, counts)), x_name=name, y_name="count"
    )


def _copies(posterior: Posterior, request: Request, size: int) -> Array:
    """A column for each."""
    count, copy = int(np.clip(_CELLS // size, _FEWEST_COPIES, _COPIES)), request.y.term
    copy = copy.arguments[0] if applies(copy, replica) else copy
    if not isinstance(copy, Variable):
        return posterior.sample(copy, count)
    check_time()
    point = posterior.draws(in_order(copy.law.parents), count)
    return draw(copy, copy.law, point, count, np.random.default_rng(current_run().seed)).reshape(size, count)


def _ranges(request: Request, x: Array, counts: Array) -> Curve:
    lower, median, upper = np.quantile(counts.astype(float), [0.025, 0.5, 0.975], axis=1)
    return Curve(request.words, x, median, (lower, upper), joined=False, method=Method.SAMPLING)


def _by_label(request: Request, labels: list[str], observed: Array, counts: Array) -> Plot:
    assert request.x is not None
    if len(labels) > MOST_ROWS:
        raise BayesError(f"`{request.x.words}` has more than {MOST_ROWS} labels, which is too many to draw")
    x = arithmetic.array(labels)
    data = Curve(request.x.words, x, observed.astype(float), joined=False)
    return Plot(layers=(_ranges(request, x, counts), data), y_name="count")
