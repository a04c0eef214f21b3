"""The metric of Hamiltonian Monte Carlo: a linear map under which the posterior is near a standard normal.

It minimises the Fisher divergence, so it is fitted to draws and to their gradients together (after Seyboldt,
Carlson and Carpenter, whose method nutpie uses). For a normal posterior that is exact from very few draws.
"""

from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array

_RANK = 24
"""In many dimensions, only this many leading directions of the draws, and of the gradients, are fitted."""
_WORTHWHILE = 1.25
"""A smaller stretch does not repay its matrix products."""
_RIDGE = 1e-5
"""Added to covariances, which have fewer draws behind them than dimensions at first."""


class Metric(NamedTuple):
    """W = diag(scales) S, where S stretches some orthonormal axes. W Wᵀ is the inverse mass matrix."""

    scales: Array
    axes: Array
    stretches: Array

    def velocity(self, momentum: Array) -> Array:
        """W p."""
        return self.scales * self._stretched(momentum, self.stretches)

    def force(self, gradient: Array) -> Array:
        """Wᵀ g."""
        return self._stretched(self.scales * gradient, self.stretches)

    def whitened(self, steps: Array) -> Array:
        """W⁻¹ x."""
        return self._stretched(steps / self.scales, 1 / self.stretches)

    def precision_times(self, steps: Array) -> Array:
        """(W Wᵀ)⁻¹ x."""
        return self._stretched(steps / self.scales, self.stretches**-2) / self.scales

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scales).sum() + np.log(self.stretches).sum())

    def _stretched(self, x: Array, stretches: Array) -> Array:
        return x + self.axes @ ((stretches - 1) * (self.axes.T @ x)) if len(stretches) else x


def fitted_metric(deviations: Array, gradients: Array, with_axes: bool = True) -> Metric:
    """From draws less their mean, and the gradients there. Each has a column for each draw."""
    x, g = _winsorised(deviations), _winsorised(gradients - np.median(gradients, axis=1, keepdims=True))
    x_spread, g_spread = (np.sqrt(np.mean(each**2, axis=1, keepdims=True)) for each in (x, g))
    scales = np.fmin(np.sqrt(x_spread / g_spread), 30 * x_spread)
    scales = np.where((scales > 0) & (scales < np.inf), scales, 1.0)
    if not with_axes:
        return Metric(scales, np.empty((len(x), 0)), np.empty((0, 1)))
    x, g = x / scales, g * scales
    basis = np.eye(len(x)) if len(x) <= 4 * _RANK else np.linalg.qr(np.hstack([_leading(x), _leading(g)])).Q
    of_draws, root = _covariance(basis.T @ x), _power(_covariance(basis.T @ g), 0.5)
    # The geometric mean of the draws' covariance and the inverse of the gradients'.
    inverse = np.linalg.inv(root)
    variances, axes = np.linalg.eigh(inverse @ _power(root @ of_draws @ root, 0.5) @ inverse)
    stretches = np.sqrt(np.maximum(variances, _RIDGE**2))
    kept = np.maximum(stretches, 1 / stretches) > _WORTHWHILE
    return Metric(scales, basis @ axes[:, kept], stretches[kept, None])


def _winsorised(columns: Array) -> Array:
    """With the few draws that lie far out drawn in. Each is shrunk whole, which keeps linear relations."""
    sizes = np.abs(columns)
    excess = np.nan_to_num(sizes / (4 * np.quantile(sizes, 0.9, axis=1, keepdims=True)), posinf=0.0)
    return columns / np.maximum(excess.max(axis=0), 1.0)  # type: ignore[no-any-return]


def _leading(columns: Array) -> Array:
    """Spans the directions in which they vary most."""
    return np.asarray(columns @ np.linalg.eigh(columns.T @ columns).eigenvectors[:, -_RANK:])


def _covariance(columns: Array) -> Array:
    return columns @ columns.T / columns.shape[1] + _RIDGE * np.eye(len(columns))  # type: ignore[no-any-return]


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, _RIDGE**2) ** exponent @ vectors.T  # type: ignore[no-any-return]
