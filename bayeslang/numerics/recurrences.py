"""Linear recurrences, `v[t] = b[t] + Σ a_k[t] v[source_k[t]]`, for a batch of coefficients at once.

Time is the first axis. A source is an earlier position, or -1 where there is none.
"""

from collections.abc import Sequence

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.limits import check_time

_WIDEST_BAND = 64
"""LAPACK works through the whole band, and the loop only through the lags that are used."""


class LinearRecurrence:
    """The sources make it a triangular system `(I - A) v = b`. Its transpose runs back in time."""

    def __init__(self, sources: Sequence[Array]) -> None:
        self.sources = sources
        self.lags = list(map(lag_of, sources))

    def solve(self, b: Array, coefficients: Sequence[Floats], transposed: bool = False) -> Array:
        """A coefficient with fewer axes than `b` is the same at all times."""
        shape = np.broadcast_shapes(b.shape, *map(np.shape, coefficients))
        if self.lags == [1]:
            return _first_order(coefficients[0], b, np.empty(shape), transposed)
        v, full = np.array(np.broadcast_to(b, shape)), [np.broadcast_to(a, shape) for a in coefficients]
        if all(0 < lag <= _WIDEST_BAND for lag in self.lags) and v[0].size < len(v):
            return self._by_point(v, full, transposed)
        return self._by_time(v, full, transposed)

    def _by_time(self, v: Array, coefficients: Sequence[Array], transposed: bool) -> Array:
        for t in range(len(v))[:: -1 if transposed else 1]:
            check_time()
            for a, source in zip(coefficients, self.sources, strict=True):
                if (s := source[t]) >= 0:
                    v[s if transposed else t] += a[t] * v[t if transposed else s]
        return v

    def _by_point(self, v: Array, coefficients: Sequence[Array], transposed: bool) -> Array:
        """A banded triangular solve for each point, where those are fewer than the times."""
        from scipy.linalg.blas import dtbsv

        width = max(self.lags)
        band = np.zeros((width + 1, len(v)), order="F")
        for point in np.ndindex(v.shape[1:]):
            column = (slice(None), *point)
            for a, lag in zip(coefficients, self.lags, strict=True):
                band[lag, :-lag] = -a[column][lag:]
            v[column] = dtbsv(width, band, v[column], lower=1, trans=transposed, diag=1)
        return v


def lag_of(source: Array) -> int:
    """How far back a source looks, if that is the same from the first time that it can be. Otherwise 0."""
    lag = int(len(source) - 1 - source[-1])
    return lag if np.array_equal(source, lagged(len(source), lag)) else 0


def lagged(size: int, lag: int) -> Array:
    return np.maximum(np.arange(size) - lag, -1)


def _first_order(a: Floats, b: Array, v: Array, transposed: bool) -> Array:
    if not isinstance(a, np.ndarray) or a.ndim < b.ndim:
        a = np.asarray(a)[None]
    else:
        a = a[:0:-1] if transposed else a[1:]
    way = slice(None, None, -1 if transposed else 1)
    _cyclic_reduction(a, b[way], v[way])
    return v


def _cyclic_reduction(a: Array, b: Array, v: Array) -> None:
    """Fills in `v[t + 1] = b[t + 1] + a[t] v[t]`, in log n rounds (Hockney, 1965). One `a` serves all t.

    Two steps at a time give a recurrence of half the length for the odd elements, and those give the even.
    """
    v[0] = b[0]
    if len(b) == 1:
        return
    to_odd, to_even = (a[::2], a[1::2]) if len(a) > 1 else (a, a)
    double = to_odd[1:] * to_even[: len(to_odd) - 1] if len(a) > 1 else a * a
    _cyclic_reduction(double, to_odd * b[:-1:2] + b[1::2], v[1::2])
    np.add(to_even * v[1:-1:2], b[2::2], out=v[2::2])
