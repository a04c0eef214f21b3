"""Draws from Hamiltonian chains. A replicate is a few whole chains, so the replicates are independent."""

import math

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.starts import moderate
from bayeslang.inference.geometry.tails import check_proper
from bayeslang.inference.sampling.annealing import annealed_evidence
from bayeslang.inference.sampling.controls import controls_at, has_controls
from bayeslang.inference.sampling.diagnostics import check_defined, nothing_allowed
from bayeslang.inference.sampling.warm_up import warmed
from bayeslang.inference.sampling.weighted import REPLICATES, DrawBatch
from bayeslang.inference.solver import Sampler
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import report
from bayeslang.numerics.weight import Weight

_MOST_CHAINS = 512
_DRAWS_PER_WARM_UP = 150
"""About how many draws an answer takes, over the iterations of a warm-up."""
_MOST_RAYS = 200


def chain_count(target: JointDensity) -> int:
    """More chains share each call, but each must warm up. This many make the sum of those costs least."""
    best = math.sqrt(_DRAWS_PER_WARM_UP * target.call_cost / target.gradient_cost)
    return int(np.clip(2 ** round(math.log2(best)), REPLICATES, _MOST_CHAINS))


class MarkovChains:
    """`starts` has a column for each chain. Without them no search has been made, and none is near a mode."""

    patience, sampler = math.inf, Sampler("chains")

    def __init__(
        self, target: JointDensity, rng: np.random.Generator, modes: list[Mode], starts: Array | None = None
    ) -> None:
        self._chains = self._warm = warmed(
            target, modes, _starts(target, rng) if starts is None else starts, rng
        )
        target, _, state, kernel, _ = self._warm
        self.cost = round(kernel.leaps * (target.gradient_cost + target.call_cost / len(state.logs)))
        self._seed = rng.integers(2**63)
        steps = kernel.metric.velocity(rng.standard_normal(state.position.shape))
        check_defined(target.log_density(state.position + 0.5 * steps))
        if not modes:
            self._check_proper()

    def _check_proper(self) -> None:
        """Along the coordinates with improper priors, and then as many others as can be afforded."""
        target, state = self._warm.target, self._warm.state
        axes = np.argsort(~target.is_improper, kind="stable")[:_MOST_RAYS]
        basis = np.zeros((target.dimension, len(axes)))
        basis[axes, np.arange(len(axes))] = state.position[axes].std(axis=1)
        best = state.logs.argmax()
        check_proper(target, Mode(state.position[:, best], basis, state.logs[best]))

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        chains, (dimension, number) = self._chains, self._chains.state.position.shape
        length, states = math.ceil(count * REPLICATES / number), []
        for iteration in range(length):
            report("sampling", iteration / length)
            chains, _ = chains.moved(rng)
            states.append(chains.state)
        self._chains = chains  # Only now, so an interruption changes nothing.
        z = np.stack([state.position for state in states], axis=2).reshape(dimension, -1)
        batch = DrawBatch(np.zeros(z.shape[1]), lambda kept: chains.target.point_at(z[:, kept]).variables)
        if not has_controls(chains.target, dimension):
            return batch
        slopes = np.stack([state.slopes for state in states], axis=2).reshape(dimension, -1)
        rows = controls_at(z - self._warm.state.position.mean(axis=1, keepdims=True), slopes)
        return batch._replace(controls=lambda *_: rows)  # All have weight.

    @cached_property
    def evidence(self) -> Weight:
        return annealed_evidence(self._warm, np.random.default_rng(self._seed))


def _starts(target: JointDensity, rng: np.random.Generator) -> Array:
    """About the centre of the prior, wherever the density is not zero."""
    count, centres, spreads = chain_count(target), moderate(target).T, target.moderate_start[1][:, None]
    # A vague prior centres a scale too high, and never too low. One that is raised may lead to a minor peak.
    centres = np.minimum(centres, centres[:, :1])
    for tries, width in ((2, 0.5), (32, 2.0)):
        z = np.tile(centres, tries * count // 2) + width * spreads * rng.standard_normal(
            (len(spreads), tries * count)
        )
        logs = target.log_density(z)
        if (allowed := np.flatnonzero(np.isfinite(logs))).size >= count / tries:
            return np.asarray(z[:, np.resize(allowed[np.argsort(-logs[allowed])], count)])
    raise nothing_allowed()
