"""Where weighted draws come from: the laws themselves, importance sampling, or Markov chains."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

import numpy as np

from bayeslang.compiler.factors import rounded, stabilised
from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.elimination.nested import sample_at, summed_out
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network, width
from bayeslang.inference.sampling.collapsed_groups import CollapsedGroups
from bayeslang.inference.sampling.forward import ancestral_sample
from bayeslang.inference.sampling.groups import grouped_variables
from bayeslang.inference.sampling.hierarchy import Hierarchy, with_scale_mixtures
from bayeslang.inference.sampling.importance import Importance
from bayeslang.inference.sampling.markov import MarkovChains, chain_count
from bayeslang.inference.sampling.normal_groups import NormalGroups
from bayeslang.inference.sampling.particles import Particles
from bayeslang.inference.sampling.sites import at_mode
from bayeslang.inference.sampling.weighted import REPLICATES, DrawBatch, draws_at
from bayeslang.inference.solver import Sampler
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Factor, Observation
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight

_LEAST_ACCEPTED = 0.02
_MOST_DENSE, _MOST_CURVED = 160, 40
"""With more unknowns a search for modes takes longer than chains do, and importance weights are uneven.
The second holds where lists of unknowns multiply each other, which bends the posterior's ridges."""
_Draw = Callable[[dict[Variable, Array], Array, Array, np.random.Generator], dict[Variable, Array]]
"""More unknowns, from the values of the kept draws, all the log weights, and the positions of those kept."""


class DrawSource(Protocol):
    @property
    def sampler(self) -> Sampler: ...

    @property
    def patience(self) -> float:
        """After so many draws, uneven weights call for the next of `sources`. Infinite for the last."""

    @property
    def cost(self) -> int:
        """Roughly how many numbers one draw computes."""

    @property
    def evidence(self) -> Weight | None:
        """None if it is the mean of the draws' weights."""

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        """About `count` draws for each replicate."""


def sources(network: Network, rng: np.random.Generator) -> Iterator[DrawSource]:
    """The best first, and then any to turn to if its weights prove uneven. Each variable is informed."""
    laws = network.laws.values()
    discrete = [variable for variable, law in network.laws.items() if law.is_discrete]
    if discrete and len(discrete) == len(laws):
        yield Particles(network, rng)
        return
    is_plain = not laws or any(map(_has_no_density, laws))
    accepted = 1.0 if is_plain else 0.0 if network.unconditioned.factors else _accepted(network, rng)
    if accepted <= _LEAST_ACCEPTED:
        try:
            yield from _with_discrete(network, discrete, rng) if discrete else _continuous(network, rng)
            return
        except AccuracyError:
            if not accepted:
                raise
    yield LikelihoodWeighting(network)


def _continuous(network: Network, rng: np.random.Generator) -> Iterator[DrawSource]:
    """Collapse first, then weigh, and run chains only where that fails."""
    hierarchy = Hierarchy(network := with_scale_mixtures(network))
    members = [] if hierarchy.has_local_scales else grouped_variables(network)
    if normals := NormalGroups.of(network, members):
        for source in _continuous(normals.network, rng):
            sampler = source.sampler._replace(collapsed=(*source.sampler.collapsed, *members))
            yield _Then(source, normals.draw, 0, sampler)
        return
    whole = JointDensity(network, hierarchy.order)
    shared = whole.dimension - width(*members)
    most = _MOST_CURVED if hierarchy.multiplies_lists else _MOST_DENSE
    if members and shared <= most and (whole.dimension > most or _repays_a_rule(network, members, shared)):
        groups = CollapsedGroups(whole, members)
        yield from Importance(at_mode(Hierarchy(groups.network, network)), rng, groups).sources(rng)
    if hierarchy.has_local_scales or whole.dimension > most:
        yield MarkovChains(whole, rng, [])
        return
    yield from (direct := Importance(at_mode(hierarchy), rng)).sources(rng)
    yield MarkovChains(direct.target, rng, direct.modes, direct.starts(chain_count(direct.target), rng))


def _repays_a_rule(network: Network, members: list[Variable], shared: int) -> bool:
    """Whether groups are most of the unknowns, and too far from normal to be drawn with the others.

    A group of m rows adds about 1 / m to the variance of a log weight, so up to m such groups are drawn well.
    """
    rows = width(*(factor for factor in network.factors if not factor.variables.isdisjoint(members)))
    return width(*members) > max(3 * shared, math.sqrt(rows))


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

    evidence, patience, sampler = None, math.inf, Sampler("laws")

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
            np.nan_to_num(np.concatenate(logs), nan=-np.inf, neginf=-np.inf),
            lambda kept: draws_at(values, kept),
        )


def _with_discrete(
    network: Network, discrete: list[Variable], rng: np.random.Generator
) -> Iterator[DrawSource]:
    """Samples the continuous unknowns with the discrete ones summed out."""
    outer, inner = summed_over(network, discrete)
    cost = 20 * width(*inner.laws, *inner.factors)

    def draw(
        known: dict[Variable, Array], _: Array, __: Array, own: np.random.Generator
    ) -> dict[Variable, Array]:
        parts = [sample_at(inner, point, own) for point in _parts(known, cost)]
        return {v: np.concatenate([part[v] for part in parts], axis=-1) for v in inner.laws}

    return (
        _Then(each, draw, cost, each.sampler._replace(summed=tuple(inner.laws)))
        for each in _continuous(outer, rng)
    )


def summed_over(network: Network, discrete: Collection[Variable]) -> tuple[Network, Network]:
    """The network without some discrete unknowns; and theirs, given the others."""
    laws = {variable: law for variable, law in network.laws.items() if variable not in discrete}
    factors: list[Factor] = list(network.factors)
    for variable, law in laws.items():
        if not law.parents.isdisjoint(discrete):
            low, high = law.support[:2]
            flat = Parametric(Flat)
            laws[variable] = flat if -low == high == math.inf else Truncated(flat, low, high)
            factors.append(Observation(law, variable))
    own = tuple(factor.map(rounded) for factor in factors if not factor.variables.isdisjoint(discrete))
    inner = Network({variable: network.laws[variable] for variable in discrete}, own)
    outer = (factor for factor in factors if factor.variables.isdisjoint(discrete))
    return Network(laws, (*outer, summed_out(inner))), inner


class _Then:
    """Draws the unknowns that were summed or integrated out, given each draw of the others."""

    def __init__(self, first: DrawSource, draw: _Draw, cost: int, sampler: Sampler) -> None:
        self._first, self._draw, self.cost, self.sampler = first, draw, first.cost + cost, sampler

    @property
    def patience(self) -> float:
        return self._first.patience

    @property
    def evidence(self) -> Weight | None:
        return self._first.evidence

    def batch(self, rng: np.random.Generator, count: int) -> DrawBatch:
        batch, seed = self._first.batch(rng, count), rng.integers(2**63)
        logs, earlier = batch.logs, batch.rest

        def rest(known: dict[Variable, Array], kept: Array) -> dict[Variable, Array]:
            known = known | earlier(known, kept) if earlier else known
            return known | self._draw(known, logs, kept, np.random.default_rng(seed))

        return batch._replace(rest=rest)


def _parts(values: dict[Variable, Array], cost: int) -> Iterator[Point]:
    """The draws in parts small enough to work on."""
    return Point(values, 1).in_parts(max(16, 20_000_000 // (cost + 1)))
