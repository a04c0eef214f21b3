"""The density to be sampled, in coordinates in which it is as near to a normal as its structure allows.

Group effects are narrow where their scale is small and wide where it is large, which makes a funnel. So each
is measured from its centre given the unknowns before it, in units of its spread there. Both come from its own
law times a normal approximation to what the data say of it. That is the non-centred parameterisation where
the data are weak and the centred one where they are strong (Papaspiliopoulos, Roberts and Sköld, 2007).
"""

from typing import NamedTuple, Self

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.hierarchy import Hierarchy
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Point, Substitution, Term, Variable
from bayeslang.numerics.arithmetic import Array

_LEAST_DATA_SHARE = 1e-3
"""Of an effect's precision. A smaller part left after subtracting the prior's is the error of the fit."""
_RESOLUTION = 1e-11
"""A step that is a smaller share than this of the centre keeps too few digits."""


class Site(NamedTuple):
    """Given the earlier coordinates z, and the scales at their anchor, a variable is about normal."""

    offset: Array
    precision: Array
    slopes: Array | None = None
    """Its mean is `offset + slopes @ z`."""
    axes: Array | None = None
    """The directions that `precision` is along, if they are not those of the elements."""


class SiteFit(NamedTuple):
    anchor: Array
    sites: dict[Variable, Site]


class Standardised(JointDensity):
    """The same density, with the coordinates of the group effects standardised."""

    def __init__(self, plain: JointDensity, hierarchy: Hierarchy, fit: SiteFit) -> None:
        super().__init__(plain.network, plain.variables)
        self.plain, self._hierarchy, self._fit = plain, hierarchy, fit
        self.leading = min(self.slice_of(variable).start for variable in hierarchy.effects)
        """How many coordinates come before those of the effects."""
        self._definitions: dict[Variable, Term] = {}
        self._plain: dict[Variable, Term] = {}
        """Each variable's coordinates before they were standardised."""
        self._log = ops.add(super().in_inputs()[0], *self._define())
        self._of_inputs = CompiledTerms([self._log], self._definitions)

    def with_network(self, network: Network) -> JointDensity:
        return Standardised(self.plain.with_network(network), self._hierarchy, self._fit)

    def in_single_precision(self) -> Self:
        rough = super().in_single_precision()
        rough._of_inputs = self._of_inputs.in_single_precision()
        return rough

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

    @cached_property
    def _plain_values(self) -> CompiledTerms:
        return CompiledTerms(list(self._plain.values()), self._definitions)

    def unstandardised(self, u: Array) -> Array:
        return np.vstack(self._evaluated(self._plain_values, self.inputs_at(u), self._sizes))

    def standardised(self, z: Array) -> Array:
        """The inverse of that. Each variable is linear in its own coordinates, so two points show how."""
        u = z.copy()
        for variable in self.variables:
            site, rows = self._fit.sites.get(variable), self.slice_of(variable)
            if site or variable in self._hierarchy.effects:
                u[rows] = 0.0
                origin = self.unstandardised(u)[rows]
                u[rows] = 1.0
                steps, units = z[rows] - origin, self.unstandardised(u)[rows] - origin
                if site and site.axes is not None:
                    steps, units = site.axes.T @ steps, site.axes.T @ units
                u[rows] = np.where(units == 0, 0.0, steps / units)
        return u

    def guess(self, scores: Array) -> Array:
        is_effect = self.by_coordinate(self._hierarchy.effects.__contains__)
        return np.where(is_effect[:, None], scores, super().guess(scores))

    def _define(self) -> list[Term]:
        """Defines each variable in the inputs, and gives the log Jacobians of standardising."""
        log_jacobians, anchored = [], dict[Variable, Term]()
        for variable, z in self.inputs.items():
            term: Term = z
            if variable in self._hierarchy.effects:
                term, log_jacobian = self._effect(variable, Substitution(anchored))
                log_jacobians.append(
                    log_jacobian
                    if variable.size is None
                    else vectors.total(ops.spread(log_jacobian, variable.size))
                )
            elif site := self._fit.sites.get(variable):
                there = self._fit.anchor[self.rows_of[variable]]
                term = ops.add(z, self._site_mean(variable, site), -there)
            if term is not z:
                self._definitions[z := Variable(variable.name, variable.size)] = term
            self._plain[variable], self._definitions[variable] = z, self.value_term(variable, z)
            if variable in self._hierarchy.scales:
                low, high = map(Substitution(anchored), self.ranges[variable])
                anchored[variable] = self.value_term(
                    variable, self._fit.anchor[self.rows_of[variable]], (low, high)
                )
        return log_jacobians

    def _effect(self, variable: Variable, at_anchor: Substitution) -> tuple[Term, Term]:
        """The law times the site over the law at the anchor is a normal, whose score the input is."""
        site, u = self._fit.sites.get(variable), self.inputs[variable]
        centre, spread = self.centre_and_spread_terms(variable)
        if site is None:
            return ops.add(centre, ops.multiply(spread, u)), fn.log(spread)
        gain: Term = self._hierarchy.gains.get(variable, 1)
        gain, prior_there = ops.divide(gain, at_anchor(gain)), ops.power(at_anchor(spread), -2.0)
        mean, fitted = self._site_mean(variable, site), site.precision if variable.size else site.precision[0]
        data = ops.subtract(fitted, prior_there)
        is_seen = ops.less(_LEAST_DATA_SHARE * fitted, data)
        data, prior_there = ops.where(is_seen, data, 0.0), ops.where(is_seen, prior_there, 0.0)
        gaps = (ops.subtract(mean, each) for each in (ops.multiply(gain, centre), at_anchor(centre)))
        here, there = (gap if site.axes is None else vectors.Matrix(site.axes.T)(gap) for gap in gaps)
        pull = ops.multiply(gain, ops.add(ops.multiply(data, here), ops.multiply(prior_there, there)))
        precision = ops.add(ops.multiply(data, ops.power(gain, 2)), ops.power(spread, -2.0))
        step = ops.add(ops.divide(pull, precision), ops.divide(u, ops.power(precision, 0.5)))
        step, logs = step if site.axes is None else vectors.Matrix(site.axes)(step), fn.log(precision)
        if not ops.is_number(centre, 0):
            # Where rounding would swallow the step from the centre, its density is counted here instead.
            is_lost = ops.less(spread, ops.multiply(_RESOLUTION, fn.absolute(centre)))
            step, logs = (
                ops.where(is_lost, 0.0, step),
                ops.add(logs, ops.where(is_lost, ops.power(u, 2), 0.0)),
            )
        return ops.add(centre, step), ops.multiply(-0.5, logs)

    def _site_mean(self, variable: Variable, site: Site) -> Term:
        parts: list[Term] = [site.offset]
        for earlier, z in self._plain.items():
            if site.slopes is not None and (slopes := site.slopes[:, self.slice_of(earlier)]).any():
                parts.append(
                    ops.multiply(slopes[:, 0], z) if earlier.size is None else vectors.Matrix(slopes)(z)
                )
        return ops.add(*parts) if variable.size else vectors.take(ops.add(*parts), 0)
