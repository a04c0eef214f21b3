"""The density to be sampled, in coordinates in which it is as near to a normal as its structure allows.

Group effects are narrow where their scale is small and wide where it is large, which makes a funnel. So each
is measured from its centre given the unknowns before it, in units of its spread there. Both come from its own
law times a normal approximation to what the data say of it. That is the non-centred parameterisation where
the data are weak and the centred one where they are strong (Papaspiliopoulos, Roberts and Sköld, 2007).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import triangular
from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Operator,
    Point,
    Substitution,
    Term,
    Variable,
    variables_of,
)
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import Array, Floats, Value
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.limits import check_cells

_TOO_MANY = "too many unknowns have no closed form; use conjugate priors for the groups, or fewer groups"
_MANY_EFFECTS = 40
_LEAST_DATA_SHARE = 0.02
"""Of an effect's precision. What is left after subtracting the prior's may be only the error of the fit."""
_RESOLUTION = 1e-11
"""A step that is a smaller share than this of the centre keeps too few digits."""


class _Site(NamedTuple):
    """Given the earlier coordinates z, and the scales at their anchor, a variable is about normal."""

    offset: Array
    slopes: Array
    """Its mean is `offset + slopes @ z`."""
    precision: Array


class _Fit(NamedTuple):
    anchor: Array
    sites: dict[Variable, _Site]


def target_of(network: Network) -> JointDensity:
    """Fits the sites with the scales held still, and moves the scales to the mode, until they stay."""
    # Unknowns without parents come first, so that a group effect can depend on all of them.
    plain = target = JointDensity(network, sorted(network.laws, key=lambda v: bool(network.laws[v].parents)))
    check_cells(plain.dimension**3, _TOO_MANY)
    scales = scales_of(network)
    if not (effects := [v for v, law in network.laws.items() if _scales(law) and v not in scales]):
        return plain
    free, is_effect = (
        plain.by_coordinate(lambda v: v not in scales),
        plain.by_coordinate(effects.__contains__),
    )
    low, z, high = plain.guess(np.tile([-1.0, 0.0, 1.0], (plain.dimension, 1))).T
    steps = np.clip(np.nan_to_num(np.abs(high - low) / 2), 1e-9, 1e9)
    z = np.where(~free & (steps > 5), 0.0, z)
    basis = np.diag(np.minimum(steps, 1.0))[np.ix_(free, free)]
    for _ in range(12):
        found = plain.maximise(z[None, free], basis[None], (z, free), rounds=30, step=0.7, near=0.2)
        if not np.isfinite(found.value[0]) or not np.abs(basis := found.basis[0]).max() < 1e50:
            break
        z[free], steps = found.position[0], np.full(plain.dimension, 0.3)
        target = Standardised(plain, _Fit(z, _sites(plain, effects, z, free, basis)))
        steps[free] = np.linalg.norm(basis, axis=1)
        start, steps = np.where(is_effect, 0.0, z), np.where(is_effect, 1.0, steps)
        found = target.maximise(start[None], np.diag(steps)[None], rounds=4, near=0.3)
        mode, spreads = found.position[0], np.linalg.norm(found.basis[0], axis=1)
        if not np.any((np.abs(mode - start) > np.minimum(spreads, 0.5))[~free]):
            break
        z = target.unstandardised(np.where(free, mode, np.clip(mode, start - 3, start + 3)))
    return target


def _sites(
    plain: JointDensity, effects: list[Variable], anchor: Array, free: Array, basis: Array
) -> dict[Variable, _Site]:
    """From the normal that fits the free coordinates."""
    lower = np.eye(plain.dimension)
    lower[np.ix_(free, free)] = triangular(basis)
    inverse, sites = np.linalg.inv(lower), {}
    for variable in effects:
        rows = _slice(plain.rows_of[variable])
        earlier = slice(rows.start)
        slopes = lower[rows, earlier] @ inverse[earlier, earlier]
        variance = (lower[rows, rows] ** 2).sum(axis=1)
        sites[variable] = _Site(anchor[rows] - slopes @ anchor[earlier], slopes, 1 / variance)
    return sites


class Standardised(JointDensity):
    """The same density, with the coordinates of the group effects standardised."""

    def __init__(self, plain: JointDensity, fit: _Fit) -> None:
        super().__init__(plain.network, plain.variables)
        self._fit = fit
        effects = sum(variable.size or 1 for variable in fit.sites)
        self.is_mostly_effects = effects > max(_MANY_EFFECTS, 0.8 * self.dimension)
        self._definitions: dict[Variable, Term] = {}
        self._plain: dict[Variable, Term] = {}
        """Each variable's coordinates before they were standardised."""
        self._log = ops.add(super().in_inputs()[0], *self._define())
        self._of_inputs = CompiledTerms([self._log], self._definitions)

    def in_inputs(self) -> tuple[Term, dict[Variable, Term]]:
        return self._log, self._definitions

    def log_density(self, z: Array, outer: Point | None = None) -> Array:
        return self._evaluated(self._of_inputs, self.inputs_at(z), [None])[0]

    def point_at(self, z: Array) -> Point:
        values = self._evaluated(self._values, self.inputs_at(z), self._sizes)
        return Point(dict(zip(self.variables, values, strict=True)), 1)

    @cached_property
    def _values(self) -> CompiledTerms:
        return CompiledTerms(list(self.variables), self._definitions)

    def unstandardised(self, u: Array) -> Array:
        """Of one point."""
        program = CompiledTerms(list(self._plain.values()), self._definitions)
        return np.vstack(program(self.inputs_at(u[:, None]).known))[:, 0]

    def guess(self, scores: Array) -> Array:
        is_effect = self.by_coordinate(self._fit.sites.__contains__)
        return np.where(is_effect[:, None], scores, super().guess(scores))

    def _define(self) -> list[Term]:
        """Defines each variable in the inputs, and gives the log Jacobians of standardising."""
        log_jacobians, scales, anchored = [], scales_of(self.network), dict[Variable, Term]()
        for variable, z in self.inputs.items():
            if variable in self._fit.sites:
                term, log_jacobian = self._unstandardised(variable, Substitution(anchored))
                log_jacobians.append(log_jacobian if variable.size is None else vectors.total(log_jacobian))
                self._definitions[z := Variable(variable.name, variable.size)] = term
            self._plain[variable], self._definitions[variable] = z, self.value_term(variable, z)
            if variable in scales:
                low, high = map(Substitution(anchored), self.ranges[variable])
                anchored[variable] = self.value_term(
                    variable, self._fit.anchor[self.rows_of[variable]], (low, high)
                )
        return log_jacobians

    def _unstandardised(self, variable: Variable, at_anchor: Substitution) -> tuple[Term, Term]:
        """The law times the site over the law at the anchor is a normal, whose score the input is."""
        site, u = self._fit.sites[variable], self.inputs[variable]
        centre, spread = self._centre_and_spread_terms(variable)
        centre_there, spread_there = at_anchor(centre), at_anchor(spread)
        mean, fitted = self._site_mean(variable, site), site.precision if variable.size else site.precision[0]
        prior_there = ops.power(spread_there, -2.0)
        data = ops.maximum(ops.subtract(fitted, prior_there), _LEAST_DATA_SHARE * fitted)
        pull = ops.add(
            ops.multiply(data, ops.subtract(mean, centre)),
            ops.multiply(prior_there, ops.subtract(mean, centre_there)),
        )
        precision = ops.add(data, ops.power(spread, -2.0))
        step = ops.add(ops.divide(pull, precision), ops.divide(u, ops.power(precision, 0.5)))
        # Where rounding would swallow the step from the centre, its density is counted here instead.
        is_lost = ops.less(spread, ops.multiply(_RESOLUTION, fn.absolute(centre)))
        logs = ops.add(fn.log(precision), ops.where(is_lost, ops.power(u, 2), 0.0))
        return ops.add(centre, ops.where(is_lost, 0.0, step)), ops.multiply(-0.5, logs)

    def _site_mean(self, variable: Variable, site: _Site) -> Term:
        parts: list[Term] = [site.offset]
        for earlier, z in self._plain.items():
            if (slopes := site.slopes[:, self.rows_of[earlier]]).any():
                parts.append(ops.multiply(slopes, z) if earlier.size is None else vectors.Matrix(slopes)(z))
        return ops.add(*parts) if variable.size else vectors.take(ops.add(*parts), 0)

    def _centre_and_spread_terms(self, variable: Variable) -> tuple[Term, Term]:
        law = self.network.laws[variable]
        if isinstance(law, Parametric) and not any(self.transforms[variable]):
            location, scale = law.family.location, law.family.scale
            if location is not None and scale is not None:
                return law.parameters[location], law.parameters[scale]
        terms = (*law.terms, *self.ranges[variable])
        centre, spread = (Operator("rough", partial(self._rough, variable, part))(*terms) for part in (0, 1))
        return centre, spread

    def _rough(self, variable: Variable, part: int, *values: Value) -> Floats:
        """`centre_and_spread` as a function of the law's terms and of the ends of the variable's range."""
        *terms, low, high = values
        law = self.network.laws[variable].with_terms(terms)
        found = self.centre_and_spread_under(law, variable, Point(), (low, high))[part]
        return np.broadcast_to(found, shape_of(*values))


def _slice(rows: int | slice) -> slice:
    return rows if isinstance(rows, slice) else slice(rows, rows + 1)


def scales_of(network: Network) -> frozenset[Variable]:
    return frozenset[Variable]().union(*map(_scales, network.laws.values()))


def _scales(law: Law) -> frozenset[Variable]:
    """The unknowns that set a law's spread."""
    if isinstance(law, Truncated):
        return _scales(law.base)
    if not isinstance(law, Parametric):
        return frozenset()
    return variables_of(p for position, p in enumerate(law.parameters) if position != law.family.location)
