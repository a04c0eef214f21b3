"""One trapezoid grid over a smooth density with one mode, which serves every smooth integrand.

Each method gives None where the rule does not converge, and adaptive panels then take the question.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.compiler.magnitudes import signed_log
from bayeslang.inference.quadrature.framing import point_at
from bayeslang.model.expression import Point, Term, Variable
from bayeslang.model.residuals import is_many_to_one
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.trapezoid import Trapezoid, errors, first_rule
from bayeslang.numerics.weight import Weight

_ONE = np.ones(1)
_MOST_ROUNDS = 4
_FORMULAS = 1e-10
"""Densities and tails have ten digits, and what they lack need not show as roughness."""
_ORDINARY = 1e150
_SLIGHT = 1e-6
"""The mass of the nodes at which a probability is not computed, as a share of the tolerance."""
_INTERPOLATION = 0.1
"""A partial sum's error, over the roughness of its terms. Integrating a wave makes it about 0.01."""


@dataclass(eq=False)
class Nodes:
    """A rule, and the density on it."""

    rule: Trapezoid
    x: Array
    """A row for each variable, and a column for each node and then for each probe."""
    log_densities: Array
    shares: Array
    """Of the mass. Those of the nodes add up to 1."""
    weights: Array
    """Of the nodes alone, in the rule's shape."""
    log_mass: float
    errors: Array
    """The density's: for each line, from its step and from its ends."""
    slight: float
    """A bound on the mass that `terms` leaves out."""

    @cached_property
    def _weighty(self) -> Array:
        return np.flatnonzero(self.weights > self.slight / self.weights.size)

    @cached_property
    def weighty_x(self) -> Array:
        """Most nodes are far out, and add nothing to a probability unless it is tiny."""
        return self.x[:, self._weighty]

    @cached_property
    def weighty_weights(self) -> Array:
        return self.weights.ravel()[self._weighty]

    def terms(self, values: Floats) -> Array:
        """From rows of values at `weighty_x`."""
        rows = np.atleast_2d(values * self.weighty_weights)
        terms = np.zeros((len(rows), self.weights.size))
        terms[:, self._weighty] = rows
        return terms.reshape(-1, *self.weights.shape)


class Sums(NamedTuple):
    """Some integrals on one set of nodes. All errors are in units of `scales`."""

    values: Array
    scales: Floats
    errors: Array
    """For each integral, as in `Nodes`."""
    noise: Floats
    """The errors that no finer rule removes."""
    sizes: Callable[[], Array]
    """How much each node matters."""


class SmoothGrid:
    """`at` takes scores, in which the density is near a standard normal, to variables and log densities."""

    def __init__(
        self, at: Callable[[Array], tuple[Array, Array]], dimension: int, tolerance: float, rounding: float
    ) -> None:
        self._at, self._dimension, self.tolerance, self._rounding = at, dimension, tolerance, rounding
        self.cache = Cache(2)
        """Work that rests on its nodes."""

    @cached_property
    def nodes(self) -> Nodes | None:
        """The finest so far."""
        return (found := self._settled(self._first, self._mass, 2.0)) and found[0]

    def _mass(self, nodes: Nodes) -> Sums:
        return Sums(_ONE, _ONE, nodes.errors[None], self._noise(nodes), lambda: nodes.weights)

    @cached_property
    def _first(self) -> Nodes | None:
        return self._lay(first_rule(self._dimension))

    @property
    def has_far_mass(self) -> bool:
        """Whether the probes meet a shoulder, which may be too low for panels about the mode to notice."""
        first = self._first
        return bool(first and first.rule.far_probes(first.shares).sum() > self.tolerance)

    @property
    def evidence(self) -> Weight | None:
        self._refined(self._mass, 0.75)  # Evidences are multiplied together, and their errors add up.
        if (nodes := self.nodes) is None:
            return None
        return Weight(nodes.log_mass, nodes.errors.sum() + self._noise(nodes), Method.QUADRATURE)

    def _noise(self, nodes: Nodes) -> float:
        return self._rounding + _FORMULAS + 8 * EPSILON * abs(nodes.log_mass)

    def mean(self, term: Term, axes: Sequence[Variable], may_diverge: bool) -> Estimate | None:
        """Of a term in its stable form. It is centred, so the error scales with the spread."""

        def deviations(nodes: Nodes) -> Sums:
            point, weights = point_at(axes, nodes.x), nodes.weights
            every = _weighted(term, point, nodes)
            terms = every[: weights.size].reshape(weights.shape)
            mean = terms.sum()
            terms = terms - mean * weights
            scale = total if (total := np.abs(terms).sum()) > 1e-280 else math.nan
            own = errors(terms[None]) / scale + nodes.errors
            own[0, 0, 1] += np.fmax(np.abs(every[weights.size :]), 0.0).sum() / scale
            noise = self._noise(nodes) + 256 * EPSILON * abs(mean) / scale
            if may_diverge and nodes.rule.has_level_tail(
                np.ravel(signed_log(term, point)[0] + nodes.log_densities)
            ):
                noise = math.inf
            return Sums(mean[None], scale, own, noise, lambda: np.abs(terms) / scale + weights)

        if (found := self._refined(deviations, 8.0)) is None:
            return None
        return Estimate(float(found[0][0]), float(found[1][0]), Method.QUADRATURE)

    def average(
        self, parts: Callable[[Nodes], Array], sources: Sequence[Term], are_interpolated: bool = False
    ) -> Weight | None:
        """Probabilities, from a row of their `parts` at the nodes, or at those of the outer lines.

        `sources` are the terms through which the parts depend on the nodes.
        """

        def chances(nodes: Nodes) -> Sums:
            terms = parts(nodes)
            chance = np.maximum(terms.reshape(len(terms), -1).sum(axis=1), 0.0)
            # Past the ends the integrand may be as great as the density, and an interpolant has its errors.
            own = np.zeros((len(terms), 1, 1)) + nodes.errors * (_INTERPOLATION * are_interpolated, 1.0)
            own[:, : terms.ndim - 1] += errors(terms)
            # The outer trials of a search matter less than those in the middle.
            scale = np.minimum(np.maximum(chance, chance[len(chance) // 2]), 4 * chance)
            noise = self._noise(nodes) + (64 * EPSILON * are_interpolated + nodes.slight) / scale
            own = own / scale[:, None, None] + nodes.errors
            return Sums(chance, scale, own, noise, lambda: nodes.weights / scale.min())

        if (found := self._refined(chances, 8.0)) is None:
            return None
        # Where a term turns, all that keeps a probability from 1 may lie between two nodes.
        if (1 - found[0] < 100 * found[1]).any() and is_many_to_one(*sources):
            return None
        return Weight(np.log(found[0]), found[1] / found[0], Method.QUADRATURE)

    def _refined(self, sums: Callable[[Nodes], Sums], slack: float) -> tuple[Array, Array] | None:
        """Values and their errors, which are within `slack` tolerances."""
        if (found := self._settled(self.nodes, sums, slack)) is None:
            return None
        self.nodes = found[0]
        return found[1:]

    def _settled(
        self, nodes: Nodes | None, sums: Callable[[Nodes], Sums], slack: float
    ) -> tuple[Nodes, Array, Array] | None:
        allowed, rounds = slack * self.tolerance, 0
        while nodes is not None:
            found, rounds = sums(nodes), rounds + 1
            error = found.errors.sum(axis=(1, 2)) + found.noise
            if (worst := error.max()) <= allowed:
                return nodes, found.values, error * found.scales
            if rounds == _MOST_ROUNDS or not worst < math.inf or not np.max(found.noise) < allowed:
                break
            rule = nodes.rule.refined(found.sizes(), found.errors[..., 0].max(axis=0), allowed / 4)
            nodes = self._lay(rule) if rule else None
        return None

    def _lay(self, rule: Trapezoid) -> Nodes | None:
        check_time()
        x, densities = self._at(rule.scores)
        logs, count = densities + rule.log_weights, rule.size
        if not abs(peak := logs.item(top := logs[:count].argmax())) < math.inf:
            return None
        # Far out, what is undefined is an overflow, and no function should be tried there.
        lost = count + (~(densities[count:] > -math.inf)).nonzero()[0]
        x[:, lost], logs[lost], densities[lost] = x[:, top, None], -math.inf, -math.inf
        terms = np.exp(logs - peak, out=logs)
        terms *= 1 / (total := terms[:count].sum())
        weights = terms[:count].reshape(rule.shape)
        own, log_total, slight = errors(weights[None])[0], math.log(total), _SLIGHT * self.tolerance
        own[0, 1] += terms[count:].sum()
        return Nodes(rule, x, densities, terms, weights, peak + log_total, own, slight)


def _weighted(term: Term, point: Point, nodes: Nodes) -> Array:
    """A term's values times the weights; by logarithms, if either may have left the range of floats."""
    sizes = np.abs(values := to_float(point.value(term)))
    if sizes.min() > 1 / _ORDINARY and sizes.max() < _ORDINARY:
        return np.ravel(values * nodes.shares)
    logs, signs = signed_log(term, point)
    return np.ravel(signs * np.exp(logs + nodes.log_densities + nodes.rule.log_weights - nodes.log_mass))
