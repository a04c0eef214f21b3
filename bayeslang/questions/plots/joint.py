"""The joint distribution of two unknowns."""

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.questions.answers.plots.layers import Contours, Curve, Layer, Masses
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.plots.curves import drawn, summarised
from bayeslang.questions.plots.distributions import places
from bayeslang.questions.plots.request import MOST_ROWS, Request
from bayeslang.render.tables import most_probable

_LEVELS = (0.95, 0.5)
_LEAST_MASS = 1e-4
"""Of a value that is drawn, as a share of the likeliest one's."""
_CELLS, _OUTSIDE = 256, 0.002
"""The grid has this many cells a side, and leaves out this share of the draws at each end."""
_BANDWIDTH = 0.17
"""In sds. Scott's rule, n^(-1/6), for 40,000 draws."""
_IQR = 1.349
"""Of a standard normal."""


def is_joint(request: Request) -> bool:
    terms = [request.y.term, request.x and request.x.term]
    return request.kind == "pair" and all(isinstance(term, Expr) and size_of(term) is None for term in terms)


def layer(posterior: Posterior, request: Request, notes: list[str]) -> Layer:
    assert request.x
    x, y = request.x.term, request.y.term
    across = _few_values(posterior, x)
    if across is not None and _few_values(posterior, y) is not None:
        return _masses(posterior, request.words, x, y)
    if across is not None:
        notes.append(f"each interval of `{request.words}` is given that value of `{request.x.words}`")
        given = (marginal_of(posterior.given(ops.equal(x, value)), y) for value in across.tolist())
        (lower, median, upper), method = summarised(given)
        return Curve(request.words, places(across), median, (lower, upper), joined=False, method=method)
    draws = drawn(posterior, vectors.stack(x, y))
    return Contours(request.words, _outlines(*draws))


def _few_values(posterior: Posterior, term: Term) -> Array | None:
    """The likely values of labels, or of a discrete number that has few."""
    atoms = posterior.marginal(term).atoms(_LEAST_MASS) if is_discrete(term) else None
    if atoms is None:
        return None
    log = atoms.weights.logs
    likely = np.flatnonzero(log >= log.max() + np.log(_LEAST_MASS))
    if len(likely) > MOST_ROWS and not are_labels(atoms.values):
        return None
    return atoms.values[likely[most_probable(log[likely], MOST_ROWS)]]


def _masses(posterior: Posterior, name: str, x: Term, y: Term) -> Masses:
    (across, up), weights = posterior.outcomes([x, y])
    probability = np.exp(weights.log)
    ranked = -np.sort(-probability)
    least = ranked[np.searchsorted(np.cumsum(ranked), _LEVELS[0] - 1e-12)]
    kept = np.flatnonzero(probability >= _LEAST_MASS * ranked[0])[: MOST_ROWS**2]
    inside = probability[kept] >= least * (1 - 1e-9)  # Equal masses are all in or all out.
    return Masses(name, places(across[kept]), to_float(up[kept]), probability[kept], inside, weights.method)


def _outlines(x: Array, y: Array) -> dict[float, tuple[Array, Array]]:
    """Contours of a Gaussian kernel density estimate, each of which encloses its share of the draws.

    The estimate is made of x and of what a line in x leaves of y, so that a narrow ridge stays narrow.
    """
    from contourpy import contour_generator
    from scipy import ndimage

    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    centre, slope = np.median(x), _slope(x, y)
    rest = y - slope * (x - centre)
    (across, column, x_width), (up, row, y_width) = _axis(x, 0.0), _axis(rest, 1e-6 * _spread(y))
    counts = np.histogram2d(row, column, _CELLS, [(-0.5, _CELLS - 0.5)] * 2)[0]
    density = ndimage.gaussian_filter(counts, (y_width, x_width), mode="constant")
    density[[0, -1]] = density[:, [0, -1]] = 0  # So that every line closes.
    heights = ndimage.map_coordinates(density, [row, column], order=1)
    contours, outlines = contour_generator(across, up, density, line_type="Separate"), {}
    for level in _LEVELS:
        lines = contours.lines(max(np.quantile(heights, 1 - level), density.max() * 1e-9))
        u, v = np.concatenate([part for line in lines for part in (line, [[np.nan, np.nan]])]).T
        # Smoothing spills over the edge of a bounded quantity.
        outlines[level] = np.clip(u, x.min(), x.max()), np.clip(v + slope * (u - centre), y.min(), y.max())
    return outlines


def _spread(values: Array) -> float:
    """An sd that heavy tails do not inflate."""
    return float(min(np.ptp(np.quantile(values, [0.25, 0.75])) / _IQR or np.inf, values.std()))


def _slope(x: Array, y: Array) -> float:
    """By least squares, without the outermost draws."""
    inner = np.all([np.clip(v, *np.quantile(v, [0.01, 0.99])) == v for v in (x, y)], axis=0)
    dx, dy = x[inner] - x[inner].mean(), y[inner] - y[inner].mean()
    return float(np.nan_to_num(dx @ dy / (dx @ dx)))


def _axis(values: Array, least_spread: float) -> tuple[Array, Array, float]:
    """The middles of the grid's cells, and in units of cells the draws' places and the bandwidth."""
    bandwidth = _BANDWIDTH * max(_spread(values), least_spread)
    if not 0 < bandwidth < np.inf:
        raise AccuracyError("a quantity that does not vary has no joint regions", "plot the other alone")
    low, high = np.quantile(values, [_OUTSIDE, 1 - _OUTSIDE])
    room = max(3 * bandwidth, (high - low) / 50)
    middles, step = np.linspace(low - room, high + room, _CELLS, retstep=True)
    return middles, (values - middles[0]) / step, max(bandwidth / step, 0.7)
