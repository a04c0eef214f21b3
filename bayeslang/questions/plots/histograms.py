"""Known lists, counted."""

import math

import numpy as np

from bayeslang.model.expression import as_array
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.questions.answers.plots.layers import Histogram
from bayeslang.questions.answers.plots.spans import hull, padded
from bayeslang.questions.plots.distributions import is_named
from bayeslang.questions.plots.request import Request, check_finite

_MOST_BINS = 60


def is_binned(request: Request) -> bool:
    return request.kind == "data" and not is_named(as_array(request.y.term))


def binned(requests: list[Request], counted: bool, notes: list[str]) -> list[Histogram]:
    """All in the same bins. Unless `counted`, each encloses an area of 1."""
    if not requests:
        return []
    samples = [to_float(np.asanyarray(request.y.term)) for request in requests]
    for request, values in zip(requests, samples, strict=True):
        check_finite(request, np.isfinite(values), notes)
    samples = [values[np.isfinite(values)] for values in samples]
    edges = edges_for(np.concatenate(samples), max(map(len, samples)))
    return [
        Histogram(request.words, edges, np.histogram(values, edges, density=not counted)[0].astype(float))
        for request, values in zip(requests, samples, strict=True)
    ]


def edges_for(values: Array, count: int) -> Array:
    """The narrower of Sturges's and Freedman and Diaconis's widths, made round.

    Whole numbers lie in the middles of bins, and as many in each.
    """
    low, high = padded(*hull(values))
    is_whole = bool((values % 1 == 0).all()) and max(-low, high) < 2**52
    quartiles = np.ptp(np.quantile(values, [0.25, 0.75])) or math.inf
    width = min((high - low) / (math.log2(count) + 1), 2 * quartiles / count ** (1 / 3))
    width = max(width, (high - low) / _MOST_BINS, 4 * math.ulp(max(-low, high)))
    unit = 10.0 ** math.floor(math.log10(width))
    width = unit * min((1, 2, 5, 10), key=lambda factor: abs(math.log(unit * factor / width)))
    if is_whole:
        low, high = hull(values)
        width = 1.0 if high - low <= _MOST_BINS / 2 else max(width, 1.0)
    first, last = math.floor(low / width), math.floor(high / width) + 1
    edges = np.arange(first, last + 1) * width - is_whole / 2
    edges[0], edges[-1] = min(edges[0], low), max(edges[-1], high)  # Rounding must lose no value.
    return edges
