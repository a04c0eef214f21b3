"""Piecewise Chebyshev interpolation, for a smooth function whose values are costly and have errors."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time

_DEGREE = 16
_NODES = -np.cos(np.arange(_DEGREE + 1) * np.pi / _DEGREE)
"""Every other one serves half the degree, which is tried first."""
_LEBESGUE = 3.0
"""At these nodes, errors in the values grow by at most this factor. Random ones do not grow."""
_MOST_PIECES = 40


class _Piece(NamedTuple):
    places: Array
    coefficients: Array
    noise: Array
    """The error of the value at each place."""
    truncation: float
    is_settled: bool


class Piecewise:
    """Pieces are halved until their last coefficients are below the values' errors, or `tolerance`.

    If it `is_smooth`, the function's errors are no noise, and only the tolerance counts.
    The tolerance may be a function of the place; a piece has the least at its nodes.
    """

    def __init__(
        self,
        function: Callable[[Array], Estimate],
        edges: Array,
        tolerance: float | Callable[[Array], Array],
        is_smooth: bool = False,
    ) -> None:
        self._is_smooth = is_smooth
        self._function, self._tolerance, self.method = function, tolerance, Method.CLOSED_FORM
        pieces = [self._piece(low, high) for low, high in pairwise(edges)]
        while len(pieces) < _MOST_PIECES and not all(piece.is_settled for piece in pieces):
            at = int(np.argmax([0 if piece.is_settled else piece.truncation for piece in pieces]))
            low, high = pieces[at].places[[0, -1]]
            pieces[at : at + 1] = self._piece(low, (low + high) / 2), self._piece((low + high) / 2, high)
        del self._function
        self.edges = np.array([*(piece.places[0] for piece in pieces), pieces[-1].places[-1]])
        self.places = np.concatenate([piece.places for piece in pieces])
        self._coefficients = np.array([piece.coefficients for piece in pieces]).T
        self._errors = np.concatenate([piece.noise + piece.truncation for piece in pieces])

    def _piece(self, low: float, high: float) -> _Piece:
        places = low * (1 - _NODES) / 2 + high * (1 + _NODES) / 2
        tolerance = np.min(self._tolerance(places)) if callable(self._tolerance) else self._tolerance
        values, errors = np.empty((2, len(places)))
        for new, known in ((np.s_[::2], np.s_[::2]), (np.s_[1::2], np.s_[:])):
            check_time()
            found = self._function(places[new])
            self.method = max(self.method, found.method)
            values[new], errors[new] = found.floats, found.error
            if not np.isfinite(values[new] + errors[new]).all():
                raise FloatingPointError
            coefficients = np.polynomial.chebyshev.chebfit(
                _NODES[known], values[known], len(_NODES[known]) - 1
            )
            last = float(np.abs(coefficients[-2:]).sum())
            if is_settled := last <= max(tolerance, 0 if self._is_smooth else errors[known].mean() / 3):
                break
        noise = errors[known] * (1 if found.method == Method.SAMPLING else _LEBESGUE)
        padded = np.pad(coefficients, (0, _DEGREE + 1 - len(coefficients)))
        # Where the coefficients have not fallen off, as at a kink, those beyond them add up.
        return _Piece(places[known], padded, noise, last * (1 if is_settled else _DEGREE), is_settled)

    def __call__(self, x: Array, derivative: int = 0) -> Array:
        """For `x` within the edges."""
        at = np.clip(np.searchsorted(self.edges, x) - 1, 0, len(self.edges) - 2)
        half = np.diff(self.edges)[at] / 2
        coefficients = (
            np.polynomial.chebyshev.chebder(self._coefficients, derivative)
            if derivative
            else self._coefficients
        )
        t = (x - self.edges[at]) / half - 1
        later = sooner = np.zeros(np.shape(x))
        for row in coefficients[:0:-1]:  # Clenshaw's recurrence.
            sooner, later = row[at] + 2 * t * sooner - later, sooner
        return (coefficients[0][at] + t * sooner - later) / half**derivative

    def error(self, x: Array) -> Array:
        return np.interp(x, self.places, self._errors)
