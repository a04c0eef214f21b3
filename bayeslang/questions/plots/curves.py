"""Values against known ones, as a curve or as points, with 95% intervals where they are random."""

from collections.abc import Iterable

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.inference.posterior import Posterior
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term, as_array, size_of
from bayeslang.numerics.arithmetic import HALF, Array, are_labels, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import afresh, check_time
from bayeslang.questions.answers.plots.layers import Curve
from bayeslang.questions.elements import TAIL, Elements, central, marginal_of
from bayeslang.questions.plots.distributions import places
from bayeslang.questions.plots.request import Request, check_finite

DRAWS = 40_000
"""The ends of a normal's 95% interval then have a standard error of 0.34% of its width."""
_AT_ONCE = 101
_MOST_POINTS, _MOST_INTERVALS = 5000, 500


def layer(posterior: Posterior, request: Request, notes: list[str]) -> Curve:
    assert request.x
    x, y = (
        each if size_of(each) is not None else vectors.stack(each)
        for each in (request.x.term, request.y.term)
    )
    if request.kind == "pair":
        x, y = _thinned(x, y, notes)
    methods = [Method.EXACT, Method.EXACT]
    if isinstance(x, Expr):
        notes.append(f"`{request.x.words}` is random, and is drawn at its median")
        (_, x, _), methods[0] = _intervals(posterior, x)
    band = None
    if isinstance(y, Expr):
        (lower, y, upper), methods[1] = _intervals(posterior, y)
        band = lower, upper
    y = to_float(as_array(y))
    x = places(as_array(x))
    shown = np.isfinite(y) & (x.dtype == object or np.isfinite(x))
    check_finite(request, shown, notes)
    if x.dtype != object:
        x = np.where(np.isfinite(x), x, np.nan)
    is_joined = request.kind == "curve" and len(x) > 1
    return Curve(request.words, x, np.where(shown, y, np.nan), band, is_joined, max(methods))


def _thinned(x: Term, y: Term, notes: list[str]) -> tuple[Term, Term]:
    """Of too many points, a fixed random choice, with the outermost."""
    count, known = size_of(y) or 1, [each for each in (x, y) if not isinstance(each, Expr)]
    most = _MOST_POINTS if len(known) == 2 else _MOST_INTERVALS
    if count <= most:
        return x, y
    numbers = [to_float(each) for each in known if not are_labels(each)]
    outermost = [int(find(each)) for each in numbers for find in (np.argmin, np.argmax)]
    chosen = [*outermost, *np.random.default_rng(0).choice(count, most, replace=False).tolist()]
    kept = np.sort(list(dict.fromkeys(chosen))[:most])
    notes.append(f"the plot shows {most:,} of {count:,} points")
    return vectors.take(x, kept), vectors.take(y, kept)


def summarised(marginals: Iterable[Marginal]) -> tuple[Array, Method]:
    """Three rows, of the 95% intervals' lower ends, the medians and the upper ends; and their method."""
    rows, method = [], Method.CLOSED_FORM
    for each in marginals:
        rows.append(np.insert(central(each, TAIL), 1, to_float(each.quantile(HALF).value)))
        method = max(method, each.method)
    return np.array(rows).T, method


def _intervals(posterior: Posterior, vector: Term) -> tuple[Array, Method]:
    """As `summarised`. An element may be a constant, as the NaN of a gap is."""
    elements = vectors.elements(vector)
    is_random = np.array([isinstance(each, Expr) for each in elements])
    ends = np.tile([np.nan if isinstance(each, Expr) else to_float(each) for each in elements], (3, 1))
    random = vector if is_random.all() else vectors.take(vector, np.flatnonzero(is_random))
    ends[:, is_random], method = _random_intervals(posterior, random)
    return ends, method


def _random_intervals(posterior: Posterior, vector: Term) -> tuple[Array, Method]:
    """An integral for each point would take seconds, so without a formula they are read from draws."""
    size = size_of(vector) or 1
    probes = (marginal_of(posterior, vectors.take(vector, i)) for i in (size // 3, size - 1))
    if all(each.method <= Method.CLOSED_FORM for each in probes):
        return summarised(Elements(posterior, vector))
    parts = []
    for positions in np.array_split(np.arange(size), -(-size // _AT_ONCE)):
        check_time()
        with afresh():  # The same draws for each part, so that the parts join up.
            draws = drawn(posterior, vectors.take(vector, positions))
        parts.append(np.quantile(draws, [float(TAIL), 0.5, float(1 - TAIL)], axis=1, method="inverted_cdf"))
    return np.concatenate(parts, axis=1), Method.SAMPLING


def drawn(posterior: Posterior, vector: Term) -> Array:
    """A row of joint draws for each element."""
    return np.asarray(posterior.sample(vector, DRAWS), dtype=float)
