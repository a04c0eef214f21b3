"""Moves between peaks along one coordinate, which no trajectory would cross (Ritter and Tanner, 1992).

A frequency, or the place of a bump, has several peaks when the other unknowns are held still. Its conditional
density is scanned on a grid at a few chains. The average proposes values to all, under a Metropolis test.
"""

from typing import NamedTuple

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.modes import trough_depths
from bayeslang.inference.sampling.hamiltonian import ChainState, metropolis_chances
from bayeslang.model.residuals import turning_variables
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import searching

_MOST_COORDINATES, _LONGEST_LIST, _SCANNED_CHAINS = 12, 8, 4
_SCORES = np.linspace(-5, 5, 301)
"""The first grid, in spreads of the prior."""
_REFINEMENTS, _REFINED_PEAKS, _PARTS = 3, 4, 12
_TROUGH, _NEGLIGIBLE = 3.0, 12.0
"""In log density: a fall that parts two peaks, and one below a chain at which a peak does not count."""


class GridProposal(NamedTuple):
    coordinate: int
    edges: Array
    shares: Array
    """The chance that each cell between the edges is proposed."""
    troughs: Array

    def moved(self, target: JointDensity, state: ChainState, rng: np.random.Generator) -> ChainState:
        position, totals = state.position.copy(), np.append(0, self.shares.cumsum())
        old, new = state.position[self.coordinate], np.interp(rng.random(len(state.logs)), totals, self.edges)
        position[self.coordinate] = new
        end = ChainState.at(target, position)
        chances = metropolis_chances(end.logs - state.logs + self._log_density(old) - self._log_density(new))
        return end.or_else(state, rng.random(len(new)) < chances)

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log(np.pad(self.shares / np.diff(self.edges), 1))[self.edges.searchsorted(x)])

    def peak_of(self, positions: Array) -> Array:
        return np.asarray(self.troughs.searchsorted(positions[self.coordinate]))


@searching()
def scans_of(target: JointDensity, state: ChainState) -> list[GridProposal]:
    """For the coordinates that have several peaks. Only an unknown whose effect can turn back is tried."""
    turning = turning_variables(*target.network.terms)
    is_tried = target.by_coordinate(lambda v: v in turning and (v.size or 1) <= _LONGEST_LIST)
    if not is_tried.any():
        return []
    centres = target.guess(np.zeros((target.dimension, 1)))[:, 0]
    chains = state.of(np.argsort(-state.logs)[:: len(state.logs) // _SCANNED_CHAINS])
    scans = (
        _scan(target, chains, coordinate, centres[coordinate] + target.prior_spreads[coordinate] * _SCORES)
        for coordinate in np.flatnonzero(is_tried)[:_MOST_COORDINATES].tolist()
    )
    return list(filter(None, scans))


def _scan(target: JointDensity, chains: ChainState, coordinate: int, grid: Array) -> GridProposal | None:
    x, logs = _conditionals(target, chains.position, coordinate, np.append(grid, chains.position[coordinate]))
    logs = np.maximum(logs, chains.logs - _NEGLIGIBLE - _TROUGH)
    depths = trough_depths(logs)
    if not depths.max() > _TROUGH:
        return None
    # The root of the density is wider, and so suits the chains that were not scanned.
    heights = np.exp(np.maximum(np.maximum(logs[1:], logs[:-1]) - logs.max(axis=0), -_NEGLIGIBLE) / 2)
    masses = heights * np.diff(x)[:, None]
    is_trough = depths.mean(axis=1) > _TROUGH / 2
    troughs = x[np.diff(is_trough, prepend=False)]
    return GridProposal(
        coordinate, x, (masses / masses.sum(axis=0)).mean(axis=1), (troughs[::2] + troughs[1::2]) / 2
    )


def _conditionals(target: JointDensity, chains: Array, coordinate: int, grid: Array) -> tuple[Array, Array]:
    """A grid that is refined about the highest peaks, and the log density on it, a column for each chain."""
    x, logs = np.empty(0), np.empty((0, chains.shape[1]))
    for _ in range(1 + _REFINEMENTS):
        z = np.tile(chains, len(grid))
        z[coordinate] = grid.repeat(chains.shape[1])
        found = target.log_density(z).reshape(len(grid), -1)
        x, kept = np.unique(np.append(x, grid), return_index=True)
        logs = np.vstack([logs, np.where(found < np.inf, found, -np.inf)])[kept]
        middle, lower = logs[1:-1], np.minimum(logs[:-2], logs[2:])
        heights = np.where(middle >= np.maximum(logs[:-2], logs[2:]), middle, -np.inf)
        is_high = heights >= np.sort(heights, axis=0)[-_REFINED_PEAKS]
        tops = np.flatnonzero((is_high & (heights > lower + 1)).any(axis=1))  # Those that are not resolved.
        if not len(grid := np.linspace(x[tops], x[tops + 2], _PARTS)[1:-1].ravel()):
            break
    return x, logs
