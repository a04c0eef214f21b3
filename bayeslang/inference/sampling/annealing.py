"""The evidence, where Markov chains give the posterior: annealed importance sampling (Neal, 2001).

Chains start from normals fitted to the posterior, q, and pass through the densities q^(1 - β) p^β as β rises
to 1. The mean of the weights that they gather estimates the integral of p without bias.
"""

import math
from itertools import pairwise

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.sampling.diagnostics import HINT, scaled
from bayeslang.inference.sampling.hamiltonian import ChainState
from bayeslang.inference.sampling.warm_up import Chains
from bayeslang.inference.sampling.weighted import MOST_WORK, PRECISION, REPLICATES, standard_error
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import report
from bayeslang.numerics.weight import Weight, log_sum_exp

_FEWEST_STAGES, _SPARE_STARTS = 16, 8
_EVEN = 1.0
"""A variance of the log weights. Below it, more runs gain as much as longer ones."""


def annealed_evidence(chains: Chains, rng: np.random.Generator) -> Weight:
    """Anneals ever more slowly until the weights are even, and then again and again."""
    # Annealing makes three times the calls of a transition, so more chains share them.
    call_cost, cost = 3 * chains.target.call_cost, 2 * chains.target.cost
    count = REPLICATES * min(math.ceil(call_cost / cost / REPLICATES), 32)
    annealing, stages, runs, error = _Annealing(chains), _FEWEST_STAGES, list[Array](), math.inf
    budget = max(MOST_WORK / (chains.kernel.leaps + 1) / (call_cost + count * cost), 16 * _FEWEST_STAGES)
    while error > PRECISION and (budget := budget - stages) >= 0:
        logs = annealing.log_weights(stages, count, rng)
        if not runs and not (variance := np.var(logs[logs > -np.inf])) < _EVEN:
            stages = math.ceil(stages * np.clip(np.nan_to_num(2 * variance / _EVEN, nan=2.0), 2, 8))
            continue
        runs.append(logs.reshape(REPLICATES, -1))
        sums = scaled(np.hstack(runs)).sum(axis=1)
        error = float(standard_error(sums / sums.sum() - 1 / REPLICATES))
    if not runs:
        raise AccuracyError("sampling cannot bound the error of the evidence: its runs disagree", HINT)
    return Weight(float(log_sum_exp(np.ravel(runs))) - math.log(np.size(runs)), 3 * error, Method.SAMPLING)


class _Annealing:
    """q has a normal at each mode that chains are at, with their metric as its covariance."""

    def __init__(self, chains: Chains) -> None:
        self._target, self._kernel, self._power = chains.target, chains.kernel, 0.0
        self._own_centres = chains.deviations(chains.state.position)[1]
        self._centres, counts = np.unique(self._own_centres, axis=1, return_counts=True)
        volume = self._kernel.metric.log_volume + len(self._centres) / 2 * math.log(math.tau)
        self._log_heights = np.log(counts / counts.sum()) - volume

    def log_weights(self, stages: int, count: int, rng: np.random.Generator) -> Array:
        z, logs = self._starts(count // REPLICATES, rng)
        # Where the tails of p and q differ, the density changes fastest near the two ends.
        powers = (1 - np.cos(np.linspace(0, math.pi, stages + 1))) / 2
        for before, power in pairwise(powers):
            report("finding the evidence", power)
            self._power = power
            state = ChainState.at(self, z)
            logs += (power - before) * (state.logs - self._reference(z)[0]) / power
            z = self._kernel.moved(self, state, rng)[0].position
        return np.where(logs < np.inf, logs, -np.inf)

    def _starts(self, each: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of q inside the region, `each` to a replicate; and the log of the share they stand for."""
        centres = rng.choice(self._own_centres, _SPARE_STARTS * each * REPLICATES, axis=1)
        z = centres + self._kernel.metric.velocity(rng.standard_normal(centres.shape))
        is_inside = (self._target.log_density(z) > -np.inf).reshape(REPLICATES, -1)
        chosen = np.argsort(~is_inside, axis=1, kind="stable")[None, :, :each]
        z = np.take_along_axis(z.reshape(len(z), REPLICATES, -1), chosen, axis=2).reshape(len(z), -1)
        return z, np.repeat(np.log(np.maximum(is_inside.mean(axis=1), 1 / _SPARE_STARTS)), each)

    def gradient(self, z: Array) -> tuple[Array, Array]:
        (own, slopes), (reference, pulls) = self._target.gradient(z), self._reference(z)
        return self._between(own, reference), self._between(slopes, pulls)

    def slopes(self, z: Array) -> Array:
        return self._between(self._target.slopes(z), self._reference(z)[1])

    def _between(self, of_target: Array, of_reference: Array) -> Array:
        return self._power * of_target + (1 - self._power) * of_reference

    def _reference(self, z: Array) -> tuple[Array, Array]:
        """The log of q, and its gradient."""
        steps = [centre[:, None] - z for centre in self._centres.T]
        pulls = np.array([self._kernel.metric.precision_times(step) for step in steps])
        each = self._log_heights[:, None] - (pulls * steps).sum(axis=1) / 2
        logs = np.asarray(log_sum_exp(each))
        return logs, (np.exp(each - logs)[:, None] * pulls).sum(axis=0)
