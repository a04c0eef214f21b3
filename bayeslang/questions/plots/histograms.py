"""Known lists, counted."""

import math

import numpy as np

from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.weight import ONE
from bayeslang.questions.answers.plots.layers import Histogram
from bayeslang.questions.answers.plots.spans import hull, padded
from bayeslang.questions.plots.request import Request

_MOST_BINS = 60


def is_binned(request: Request) -> bool:
    return request.kind == "data" and not are_labels(request.y.term) and request.y.term.dtype != bool


def frequencies(request: Request) -> Table:
    """Of labels or events."""
    return Table(request.y.term, ONE)


def binned(requests: list[Request], counted: bool, notes: list[str]) -> list[Histogram]:
    """All in the same bins. Unless `counted`, each encloses an area of 1."""
    if not requests:
        return []
    samples = [_finite(request, notes) for request in requests]
    edges = _edges(np.concatenate(samples), max(map(len, samples)))
    return [
        Histogram(request.words, edges, np.histogram(values, edges, density=not counted)[0].astype(float))
        for request, values in zip(requests, samples, strict=True)
    ]


def _finite(request: Request, notes: list[str]) -> Array:
    values = to_float(request.y.term)
    finite: Array = values[np.isfinite(values)]
    if not len(finite):
        raise BayesError(f"`{request.words}` has no finite value to draw")
    if len(finite) < len(values):
        notes.append(f"the plot leaves out the infinite values of `{request.words}`")
    return finite


def _edges(values: Array, count: int) -> Array:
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
