"""Where weighted draws come from: the laws themselves, or importance sampling."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from bayeslang.compiler.factors import rounded, stabilised
from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.elimination import sample_at, summed_out
from bayeslang.inference.network import Network, width
from bayeslang.inference.sampling.forward import ancestral_sample
from bayeslang.inference.sampling.importance import Importance
from bayeslang.inference.sampling.particles import Particles
from bayeslang.inference.sampling.target import target_of
from bayeslang.inference.sampling.weighted import REPLICATES, DrawBatch
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Factor, Observation
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import Array

_LEAST_ACCEPTED = 0.02


class DrawSource(Protocol):
    @property
    def cost(self) -> int:
        """Roughly how many numbers one draw computes."""

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        """About `count` draws for each replicate."""


def source(network: Network, rng: np.random.Generator) -> DrawSource:
    """For a network in which some factor depends on every variable."""
    laws = network.laws.values()
    discrete = [variable for variable, law in network.laws.items() if law.is_discrete]
    if discrete and len(discrete) == len(laws):
        return Particles(network, rng)
    if not laws or any(map(_has_no_density, laws)):
        return LikelihoodWeighting(network)
    accepted = 0.0 if network.unconditioned.factors else _accepted(network, rng)
    if accepted > _LEAST_ACCEPTED:
        return LikelihoodWeighting(network)
    try:
        return (
            CollapsedImportance(network, discrete, rng) if discrete else Importance(target_of(network), rng)
        )
    except AccuracyError:
        if not accepted:
            raise
        return LikelihoodWeighting(network)


def _accepted(network: Network, rng: np.random.Generator) -> float:
    """The share of draws from the laws that the factors allow."""
    try:
        return float(np.isfinite(LikelihoodWeighting(network).batch(rng, 64).logs).mean())
    except (ImproperError, AccuracyError):
        return 0.0  # What cannot be drawn from may still have a density.


def _has_no_density(law: Law) -> bool:
    return not law.is_discrete and not law.has_transform


class LikelihoodWeighting:
    """Draws from the laws themselves, weighted by the factors."""

    def __init__(self, network: Network) -> None:
        self.laws, self.factors = (
            network.laws,
            [part.map(rounded) for factor in network.factors for part in stabilised(factor)],
        )
        self.cost = 5 * (width(*network.laws, *network.factors))

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        values = ancestral_sample(self.laws, count := REPLICATES * count, rng).variables
        if not values:
            return DrawBatch(np.zeros(count), lambda _: {})
        logs = [
            sum((factor.likelihood(part).log for factor in self.factors), np.zeros(part.count))
            for part in _parts(values, self.cost)
        ]
        return DrawBatch(
            np.nan_to_num(np.concatenate(logs), nan=-np.inf, neginf=-np.inf), lambda kept: _at(values, kept)
        )


class CollapsedImportance:
    """Samples the continuous unknowns with the discrete ones summed out, and then draws those given them."""

    def __init__(self, network: Network, discrete: list[Variable], rng: np.random.Generator) -> None:
        laws = {variable: law for variable, law in network.laws.items() if variable not in discrete}
        factors: list[Factor] = list(network.factors)
        for variable, law in laws.items():
            if not law.parents.isdisjoint(discrete):
                low, high = law.support[:2]
                flat = Parametric(Flat)
                laws[variable] = flat if -low == high == math.inf else Truncated(flat, low, high)
                factors.append(Observation(law, variable))
        inner = tuple(factor.map(rounded) for factor in factors if not factor.variables.isdisjoint(discrete))
        self._inner = Network({variable: network.laws[variable] for variable in discrete}, inner)
        self._cost = 20 * width(*discrete, *inner)
        outer = (factor for factor in factors if factor.variables.isdisjoint(discrete))
        target = target_of(Network(laws, (*outer, summed_out(self._inner))))
        target.cost += self._cost
        self._continuous = Importance(target, rng)

    @property
    def cost(self) -> int:
        return self._continuous.cost

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        batch = self._continuous.batch(rng, count)

        def values(kept: Array) -> dict[Variable, Array]:
            known = batch.values(kept)
            parts = [sample_at(self._inner, point, rng) for point in _parts(known, self._cost)]
            return known | {v: np.concatenate([part[v] for part in parts], axis=-1) for v in self._inner.laws}

        return DrawBatch(batch.logs, values)


def _at(values: dict[Variable, Array], index: Array | slice) -> dict[Variable, Array]:
    return {variable: draws[..., index] for variable, draws in values.items()}


def _parts(values: dict[Variable, Array], cost: int) -> Iterator[Point]:
    """The draws in parts small enough to work on."""
    return Point(values, 1).in_parts(max(16, 20_000_000 // (cost + 1)))
