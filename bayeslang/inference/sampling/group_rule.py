"""A small integration rule for each group, all groups in one array.

Newton's method fits a normal to each group's integrand, and the rule's nodes follow that normal, as in
adaptive Gauss-Hermite quadrature. Arrays end in an axis for the groups and one for the points of the shared
unknowns. A group's few coordinates come first, and are looped over: LAPACK is slow on so many tiny matrices.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np

from bayeslang.inference.sampling.lattice import lattice
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.triangular import ldl

GroupIntegrand = Callable[[Array], Array]
"""The log density of each group, at its coordinates."""

MOST_STEPS, _PLAIN_STEPS = 14, 4
"""Steps are damped after the first few, since a skewed integrand can make them swing."""
_MOST_SHRINKING, _MOST_GROWTH = 30.0, 4.0
_MOST_NODES = 64
_WIDENINGS = (0.0, 0.68, 1.05)
"""Times the root of the nodes along an axis, these are the spreads of nodes that leave the least variance."""


class GroupNormals(NamedTuple):
    centre: Array
    basis: Array
    """Upper triangular. Its columns are steps of one standard deviation."""

    def at(self, scores: Array) -> Array:
        return self.centre + sum(
            self.basis[:, j] * score for j, score in enumerate(scores) if np.ndim(score) or score
        )

    @property
    def log_volume(self) -> Array:
        return np.asarray(sum(np.log(math.sqrt(math.tau) * self.basis[j, j]) for j in range(len(self.basis))))


class Fitted(NamedTuple):
    best: GroupNormals
    last: GroupNormals
    values: Array
    """At the `stencil` of `last`, which `best` was found from. Minus infinity where the fit is far off."""


@cache
def stencil(dimension: int) -> tuple[Array, Array]:
    """The centre, a step each way along each axis, and one along each pair of axes; and weights for them.

    Those are the sigma points of the unscented transform. Along one axis they are Gauss and Hermite's three.
    """
    reach = max(3, dimension)
    axes = math.sqrt(reach) * np.eye(dimension)
    nodes = np.array([0 * axes[0], *axes, *-axes, *(a + b for a, b in combinations(axes, 2))])
    return nodes, np.array([1 - dimension / reach, *[1 / (2 * reach)] * (2 * dimension)])


def fitted(integrand: GroupIntegrand, normals: GroupNormals, tolerance: float) -> Fitted:
    """Steps until no normal moves by `tolerance` sds, nor changes its log spread by a quarter of that."""
    nodes, _ = stencil(len(normals.centre))
    before, height = normals.centre, np.array(-np.inf)
    for attempt in range(MOST_STEPS):
        values = np.array([integrand(normals.at(node)) for node in nodes])
        best, change = _newton_step(normals, values, attempt >= _PLAIN_STEPS)
        if (has_fallen := ~(values[0] >= height - 1) & (height > -np.inf)).any():
            back = (3 * before + normals.centre) / 4
            best = GroupNormals(
                np.where(has_fallen, back, best.centre), np.where(has_fallen, normals.basis, best.basis)
            )
            change = np.where(has_fallen, np.inf, change)
            before, height = (
                np.where(has_fallen, before, normals.centre),
                np.where(has_fallen, height, values[0]),
            )
        else:
            before, height = normals.centre, values[0]
        last, normals = normals, best
        if not (change > tolerance).any():
            return Fitted(best, last, values)
    return Fitted(best, last, np.where(change < 1 + tolerance, values, -np.inf))


def _newton_step(normals: GroupNormals, values: Array, is_damped: bool) -> tuple[GroupNormals, Array]:
    """The normal whose logarithm passes through the stencil's values, and how far it is from the old one."""
    size = len(normals.centre)
    reach, rises = max(3, size), values[1:] - values[0]
    if not math.isfinite(rises.sum()):
        # Outside the support counts as far down; with no density, nothing moves.
        rises = np.where(np.isfinite(values[0]), np.where(np.isfinite(rises), rises, -10.0 * reach), np.nan)
    ahead, behind = rises[:size], rises[size : 2 * size]
    upper = [{i: -(ahead[i] + behind[i]) / reach} for i in range(size)]
    for (i, j), rise in zip(combinations(range(size), 2), rises[2 * size :], strict=True):
        upper[i][j] = (ahead[i] + ahead[j] - rise) / reach
    if is_damped:
        upper = [{j: (entry + (i == j)) / 2 for j, entry in row.items()} for i, row in enumerate(upper)]
    # The basis and the slopes are divided by the curvature's Cholesky factor.
    columns, slopes = list(normals.basis.swapaxes(0, 1)), list((ahead - behind) / (2 * math.sqrt(reach)))
    centre, change = normals.centre, np.array(0.0)
    for i, square, ratios in ldl(upper, lambda _, left: np.maximum(np.abs(left), _MOST_GROWTH**-2)):
        pivot = np.sqrt(square)
        for j, ratio in ratios.items():
            columns[j], slopes[j] = columns[j] - ratio * columns[i], slopes[j] - ratio * slopes[i]
            change = np.maximum(change, 2 * pivot * np.abs(ratio))
        columns[i], slopes[i] = columns[i] / pivot, slopes[i] / pivot
        centre = centre + columns[i] * slopes[i]
        change = np.maximum(change, np.maximum(np.abs(slopes[i]), 4 * np.abs(np.log(pivot))))
        columns[i] = columns[i] * np.maximum(pivot / _MOST_SHRINKING, 1.0)
    return GroupNormals(centre, np.stack(columns, axis=1)), change


def integrated(fit: Fitted) -> tuple[Array, Array]:
    """Each group's log integral by the sigma points, and each point's share in it."""
    nodes, weights = stencil(len(fit.last.centre))
    offsets = np.log(weights) + (nodes[: len(weights)] ** 2).sum(axis=1) / 2
    logs, shares = _summed(fit.values[: len(weights)] + offsets[:, None, None])
    return logs + fit.last.log_volume, shares


class RandomRule(NamedTuple):
    nodes: int
    width: float
    """Of the nodes, in sds. The more there are the further they should spread, unless a group is normal."""
    refits: bool
    """Whether the normals are fitted at each point. With many groups the shared unknowns hardly move them."""

    def cost(self, dimension: int) -> int:
        """In values of the integrand."""
        return self.nodes + self.refits * len(stencil(dimension)[0])


def random_rules(fewest: int, dimension: int) -> list[list[RandomRule]]:
    """The cheapest first. Those in one list differ only in their widths."""
    rules = []
    for nodes in (2**power for power in range(fewest.bit_length() - 1, _MOST_NODES.bit_length())):
        widths = sorted({max(1.0, factor * nodes ** (0.5 / dimension)) for factor in _WIDENINGS})
        rules += [[RandomRule(nodes, width, refits) for width in widths] for refits in (False, True)]
    return sorted(rules, key=lambda alike: alike[0].cost(dimension))


def drawn(
    integrand: GroupIntegrand, normals: GroupNormals, rule: RandomRule, uniforms: Array, copies: int = 0
) -> tuple[Array, list[Array]]:
    """The log of an unbiased estimate of each integral, and some draws that have it as their weight.

    The rule is a randomly shifted lattice, and the draws are nodes picked by their shares. `uniforms` has a
    row for each coordinate's shift, and one more for the picks.
    """
    size, count, width = len(normals.centre), rule.nodes, rule.width
    points, wide = lattice(count, size), normals._replace(basis=width * normals.basis)
    levels = points.T[np.argsort(points[0]), :, None, None] + uniforms[:size]
    levels[:, 0] = (np.arange(count)[:, None, None] + uniforms[0]) / count
    levels -= np.floor(levels)
    scores = scipy.ndtri(np.maximum(levels, 1e-16))
    places = [wide.at(each) for each in scores]
    values = np.einsum("nigp,nigp->ngp", scores, scores) / 2
    for value, place in zip(values, places, strict=True):
        value += integrand(place)
    logs, shares = _summed(values)
    return logs + wide.log_volume - math.log(count), _picked(places, shares, uniforms[size], copies)


def _picked(places: list[Array], shares: Array, uniforms: Array, copies: int) -> list[Array]:
    """Systematic resampling, in which each copy alone has the right chances.

    It goes through the few nodes, where `resampled` would go through the many groups and points.
    """
    if len(places) == 1 or not copies:
        return places[:1] * copies
    levels = uniforms + np.arange(copies)[:, None, None] / copies
    levels -= np.floor(levels)
    picks = sum((total < levels).view(np.int8) for total in accumulate(shares[:-1]))
    cells = np.arange(uniforms.size).reshape(uniforms.shape) + np.multiply(
        picks, uniforms.size, dtype=np.intp
    )
    return list(np.stack(places, axis=1).reshape(len(places[0]), -1).take(cells, axis=1).swapaxes(0, 1))


def _summed(logs: Array) -> tuple[Array, Array]:
    """The log of their exponentials' sum along the first axis, and each one's share. Overflow counts as 0."""
    if not logs.max() < np.inf:
        logs = np.where(logs == np.inf, -np.inf, logs)
    top = np.maximum(logs.max(axis=0), -1e300)
    total = (parts := np.exp(logs - top)).sum(axis=0)
    return top + np.log(total), parts / np.maximum(total, 1e-300)
