"""Fitting the sites that `Standardised` needs: what the data say of each group effect, near one point.

Few unknowns get them from a Laplace approximation, with their dependence on each other. Many get each
effect's own curvature, where the Markov chains are.
"""

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import triangular
from bayeslang.inference.sampling.hierarchy import Hierarchy
from bayeslang.inference.sampling.standardised import Site, SiteFit, Standardised
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array

_MOST_PROBES = 64
"""A longer list has several of its elements moved at once. Those of separate groups do not interact."""


def at_mode(hierarchy: Hierarchy) -> JointDensity:
    """Fits the sites with the scales held still, and moves the scales to the mode, until they stay."""
    plain = target = JointDensity(hierarchy.network, hierarchy.order)
    if not hierarchy.effects:
        return plain
    free = plain.by_coordinate(lambda variable: variable not in hierarchy.scales)
    is_effect = plain.by_coordinate(hierarchy.effects.__contains__)
    z, steps = plain.moderate_start
    z, basis = z.copy(), np.diag(steps[free])
    for _ in range(12):
        found = plain.maximise(z[None, free], basis[None], (z, free), rounds=30, step=0.7, near=0.1)
        if not np.isfinite(found.value[0]) or not np.abs(basis := found.basis[0]).max() < 1e50:
            break
        z[free], steps = found.position[0], np.full(plain.dimension, 0.3)
        target = Standardised(plain, hierarchy, SiteFit(z, _dense_sites(plain, hierarchy, z, free, basis)))
        start, steps[free] = target.standardised(z[:, None])[:, 0], np.linalg.norm(basis, axis=1)
        steps[is_effect & free] = 1.0
        found = target.maximise(start[None], np.diag(steps)[None], rounds=4, near=0.3)
        mode, spreads = found.position[0], np.linalg.norm(found.basis[0], axis=1)
        if not np.any((np.abs(mode - start) > np.minimum(spreads, 0.5))[~free]):
            break
        z = target.unstandardised(np.where(free, mode, np.clip(mode, start - 3, start + 3))[:, None])[:, 0]
    return target


def _dense_sites(
    plain: JointDensity, hierarchy: Hierarchy, anchor: Array, free: Array, basis: Array
) -> dict[Variable, Site]:
    """Each variable given those before it, under the normal that fits the free coordinates."""
    lower = np.eye(plain.dimension)
    lower[np.ix_(free, free)] = triangular(basis)
    inverse, sites = np.linalg.inv(lower), {}
    for variable in (*hierarchy.informed_effects, *hierarchy.coefficients):
        rows = plain.slice_of(variable)
        earlier = slice(
            rows.start if variable in hierarchy.effects else plain.slice_of(hierarchy.coefficients[0]).start
        )
        slopes = lower[rows, earlier] @ inverse[earlier, earlier]
        axes, variances = None, (lower[rows, rows] ** 2).sum(axis=1)
        if hierarchy.has_one_spread(variable):
            axes, spreads, _ = np.linalg.svd(lower[rows, rows])
            variances = spreads**2
        sites[variable] = Site(anchor[rows] - slopes @ anchor[earlier], 1 / variances, slopes, axes)
    return sites


def refitted(target: JointDensity, position: Array) -> tuple[JointDensity, Array]:
    """The density with sites fitted amid some draws, and the draws in its coordinates; if that is better."""
    plain, z = (
        (target.plain, target.unstandardised(position))
        if isinstance(target, Standardised)
        else (target, position)
    )
    if not (hierarchy := Hierarchy(plain.network)).effects:
        return target, position
    low, anchor, high = np.quantile(z, [0.16, 0.5, 0.84], axis=1)
    spreads = np.maximum(high - low, 1e-8 * np.abs(anchor)) / 2
    sites = {v: _diagonal_site(plain, plain.slice_of(v), anchor, spreads) for v in hierarchy.informed_effects}
    fitted = Standardised(plain, hierarchy, SiteFit(anchor, sites))
    moved = fitted.standardised(z)
    return (fitted, moved) if _misfit(fitted, moved) < _misfit(target, position) else (target, position)


def _misfit(target: JointDensity, position: Array) -> float:
    """The Fisher divergence from independent normals, but for constants."""
    logs, slopes = target.gradient(position)
    return float(np.sum(position.std(axis=1) * slopes.std(axis=1))) if np.isfinite(logs).all() else np.inf


def _diagonal_site(plain: JointDensity, rows: slice, anchor: Array, spreads: Array) -> Site:
    """One Newton step for each element alone, with its curvature from differences of the gradient."""
    elements, steps = np.arange(rows.start, rows.stop), spreads[rows] / 3
    probes = elements % min(len(elements), _MOST_PROBES)
    moves = np.zeros((len(anchor), probes.max() + 1))
    moves[elements, probes] = steps
    ahead, behind = (plain.gradient(anchor[:, None] + way * moves)[1][elements, probes] for way in (1, -1))
    own = (behind - ahead) / (2 * steps)
    own = np.where((own > 0) & (own < np.inf), own, spreads[rows] ** -2)
    move = np.clip(np.nan_to_num((ahead + behind) / (2 * own)), -2 * spreads[rows], 2 * spreads[rows])
    return Site(anchor[rows] + move, own)
