"""Transitions that move many Markov chains in lockstep, so that they share NumPy's cost for each call.

Every chain takes the same number of leapfrog steps. That number is jittered, which stands in for the
no-U-turn rule (Hoffman, Radul and Sountsov, 2021). Arrays have a column for each chain.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from bayeslang.inference.geometry.laplace import Mode, nearest
from bayeslang.inference.sampling.metric import Metric
from bayeslang.numerics.arithmetic import Array


class Target(Protocol):
    def gradient(self, z: Array) -> tuple[Array, Array]:
        """The log densities at some points, and the gradients of those."""

    def slopes(self, z: Array) -> Array:
        """The gradients alone."""


_DIVERGENT = 50.0
"""A rise in energy that shows the integrator to be unstable."""
_SMALL_STEPS = (0.25, 0.06)
"""A factor, and the share of trajectories that take it, so that chains can enter and leave narrow places."""


class ChainState(NamedTuple):
    position: Array
    logs: Array
    slopes: Array

    @staticmethod
    def at(target: Target, position: Array) -> "ChainState":
        logs, slopes = target.gradient(position)
        return ChainState(position, logs, _defined(slopes))

    def of(self, chains: Array) -> "ChainState":
        return ChainState(*(each[..., chains] for each in self))

    def or_else(self, other: "ChainState", chosen: Array) -> "ChainState":
        return ChainState(*(np.where(chosen, own, rest) for own, rest in zip(self, other, strict=True)))


class MoveOutcome(NamedTuple):
    acceptance: float
    """Its mean chance inside the support, less ten times the share that diverged."""
    inside: float
    """The share of trajectories that ended there."""


class HamiltonianKernel(NamedTuple):
    """Hamiltonian Monte Carlo. `step` and `length` are times, in which a unit normal turns one radian."""

    metric: Metric
    step: float
    length: float
    reach: float = math.inf
    """What the edge of the support leaves of `length`. Longer trajectories would mostly end outside."""
    most_leaps: int = 256

    @property
    def leaps(self) -> float:
        """About how many gradients one transition takes."""
        return min(min(self.length, self.reach) / self.step + 0.5, self.most_leaps)

    def moved(
        self, target: Target, state: ChainState, rng: np.random.Generator
    ) -> tuple[ChainState, MoveOutcome]:
        count = len(state.logs)
        steps = self.step * rng.uniform(0.8, 1.2, count)
        steps[rng.random(count) < _SMALL_STEPS[1]] *= _SMALL_STEPS[0]
        momentum = rng.standard_normal(state.position.shape)
        leaps = max(1, round(self.leaps * rng.uniform(0.5, 1.5)))
        end, last = self._leapfrog(target, state, momentum, steps, leaps)
        rise = state.logs - end.logs + (_squared_lengths(last) - _squared_lengths(momentum)) / 2
        chances = metropolis_chances(-rise)
        is_inside = end.logs != -np.inf
        scores = (chances - 10 * (np.isfinite(end.logs) & (rise > _DIVERGENT)))[is_inside]
        outcome = MoveOutcome(max(float(scores.sum()) / max(len(scores), 1), 0.0), float(is_inside.mean()))
        return end.or_else(state, rng.random(count) < chances), outcome

    def _leapfrog(
        self, target: Target, state: ChainState, momentum: Array, steps: Array, leaps: int
    ) -> tuple[ChainState, Array]:
        metric, position = self.metric, state.position
        momentum = momentum + steps / 2 * metric.force(state.slopes)
        for _ in range(leaps - 1):
            position = position + steps * metric.velocity(momentum)
            momentum += steps * metric.force(_defined(target.slopes(position)))
        end = ChainState.at(target, position + steps * metric.velocity(momentum))
        return end, momentum + steps / 2 * metric.force(end.slopes)


def jumped(target: Target, state: ChainState, modes: list[Mode], rng: np.random.Generator) -> ChainState:
    """Offers each chain the matching place at another mode, by the affine map between their normals."""
    own = nearest(modes, state.position.T)
    other = (own + rng.integers(1, len(modes), len(own))) % len(modes)
    scores, places = np.empty((2, *state.position.shape))
    for i, (position, basis, _) in enumerate(modes):
        scores[:, own == i] = np.linalg.solve(basis, state.position[:, own == i] - position[:, None])
    for i, (position, basis, _) in enumerate(modes):
        places[:, other == i] = position[:, None] + basis @ scores[:, other == i]
    end = ChainState.at(target, places)
    volumes = np.array([mode.log_mass - mode.log_density for mode in modes])
    chances = metropolis_chances(end.logs - state.logs + volumes[other] - volumes[own])
    is_reversible = nearest(modes, end.position.T) == other
    return end.or_else(state, is_reversible & (rng.random(len(own)) < chances))


def _defined(slopes: Array) -> Array:
    """Where the gradient is undefined there is no force. The Metropolis test is right for any force."""
    return slopes if math.isfinite(slopes.sum()) else np.where(np.isfinite(slopes), slopes, 0.0)


def metropolis_chances(log_ratios: Array) -> Array:
    """A density that overflows, or is undefined, counts as zero."""
    return np.where(log_ratios < np.inf, np.exp(np.minimum(log_ratios, 0.0)), 0.0)


def _squared_lengths(columns: Array) -> Array:
    return np.einsum("ij,ij->j", columns, columns)  # type: ignore[no-any-return]
