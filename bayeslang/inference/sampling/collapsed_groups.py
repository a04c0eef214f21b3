"""A network with its groups integrated out, which leaves only the shared unknowns to be sampled.

Searches see a fixed rule, which is smooth but approximate. Draws are weighted by a random rule that has no
bias, so the answers are those of the whole model however few its nodes are (importance sampling squared).
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import repeat
from typing import TypeVar

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.compiler.by_group import by_group
from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.gradient import with_gradient
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network, width
from bayeslang.inference.sampling import group_rule
from bayeslang.inference.sampling.group_rule import Fitted, GroupNormals, RandomRule
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Point, Reduction, Term, Variable, in_order
from bayeslang.model.factors import LogFactor, Observation
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.threads import batch_size, mapped

T = TypeVar("T")
_SMOOTH, _ROUGH = 0.05, 2.0
"""Tolerances of the fit: for the fixed rule, and for the random one, which is right for any fit."""
_MOST_VARIANCE = 0.05
"""Of a draw's log weight, from the random rule. It costs about this share of the effective size."""
_COPIED_ELEMENTS = 4000
"""Copies are made only while memory allows."""


class CollapsedGroups:
    def __init__(self, whole: JointDensity, members: list[Variable]) -> None:
        self.members, self.size = members, members[0].size or 0
        self.whole, network = whole, whole.network
        self._inputs = [Variable(variable.name, self.size) for variable in members]
        self._definitions: dict[Variable, Term] = {}
        own = [factor for factor in network.factors if not factor.variables.isdisjoint(members)]
        self._log = ops.add(_by_group(own, members), *map(self._define, members, self._inputs))
        self._program = CompiledTerms([self._log], self._definitions)
        shared = {variable: law for variable, law in network.laws.items() if variable not in members}
        self._shared = in_order(shared)
        self.rest = Network(shared, tuple(factor for factor in network.factors if factor not in own))
        self.network = Network(
            shared,
            (*self.rest.factors, LogFactor(self._integral(), 0.0, whole.is_surely_proper, whole.is_mixture)),
        )
        self._fits = Cache(1)
        self._prior = GroupNormals(
            np.zeros((len(members), self.size, 1)), np.eye(len(members))[..., None, None]
        )
        self._start: GroupNormals | None = None
        self._highest = -np.inf
        """The fit at the highest point so far is where later fits start."""
        self.rule = RandomRule(1, 1.0, True)
        self.copies: int = 2 ** int(np.clip(np.log2(_COPIED_ELEMENTS / self.size / len(members)), 0, 2))
        """Draws of the groups for each of the shared unknowns. The rule's nodes give them at little cost."""

    def _define(self, variable: Variable, v: Variable) -> Term:
        """Defines a member by non-centred coordinates v, and gives their log prior."""
        coordinates, law = self.whole, self.whole.network.laws[variable]
        centre, spread = coordinates.centre_and_spread_terms(variable)
        self._definitions[variable] = coordinates.value_term(
            variable, ops.add(centre, ops.multiply(spread, v))
        )
        if plain := coordinates.location_scale_law(variable):
            return _by_group([Observation(plain.standardised()[2], v)], [v, *self.members])
        jacobian = coordinates.log_jacobians(variable, spread)
        return ops.add(_by_group([Observation(law, variable)], self.members), jacobian)

    def _integral(self) -> Term:
        """The fixed rule's log integral as a term. Its gradient is the mean of the integrand's (Fisher)."""
        sizes = [variable.size for variable in self._shared]
        slopes = Reduction("group gradients", self._gradients, width(*self._shared))

        def adjoint(g: Term, i: int, *arguments: Term) -> Term:
            return ops.multiply(g, vectors.segment(slopes(*arguments), sizes, i))

        integral = Reduction("groups", self._log_integrals, adjoint=adjoint)
        integral.cost = (
            group_rule.MOST_STEPS * self._program.rows * len(group_rule.stencil(len(self.members))[0])
        )
        integral.least_batch = max(1, 2_000_000 // self.size // len(self.members) ** 2 // 8)
        return integral(*self._shared)

    def _parts(self, point: Point) -> list[Point]:
        return list(point.in_parts(batch_size(self._program.rows)))

    def _each(self, function: Callable[..., T], *parts: list[Point] | list[Array] | list[Fitted]) -> list[T]:
        return mapped(function, *parts, work=self._program.rows)

    def _integrand(self, part: Point) -> group_rule.GroupIntegrand:
        program, shape = self._program.given(part.variables), (self.size, part.count)
        return lambda v: np.broadcast_to(program(dict(zip(self._inputs, v, strict=True)))[0], shape)

    def _first_normals(self) -> GroupNormals:
        return self._start or self._prior

    def _fitted(self, *values: Value) -> tuple[list[Point], list[Fitted]]:
        """A value and its gradient are asked for in turn, and share this."""

        def fit(part: Point) -> Fitted:
            found = group_rule.fitted(integrand := self._integrand(part), self._first_normals(), _SMOOTH)
            if self._start and (found.values[0] == -np.inf).any():  # That start may be far too narrow here.
                return group_rule.fitted(integrand, self._prior, _SMOOTH)
            return found

        parts = self._parts(Point(dict(zip(self._shared, values, strict=True)), 1))
        key = tuple(np.asarray(value).tobytes() for value in values)
        return parts, self._fits.computed(key, lambda: self._each(fit, parts))

    def _log_integrals(self, *values: Value) -> Array:
        fits = self._fitted(*values)[1]
        logs = [group_rule.integrated(fit)[0].sum(axis=0) for fit in fits]
        for fit, each in zip(fits, logs, strict=True):
            if each[best := np.nan_to_num(each, nan=-np.inf).argmax()] > self._highest:
                self._highest, self._start = each[best], GroupNormals(*(x[..., best, None] for x in fit.best))
        return np.concatenate(logs)

    @cached_property
    def _weighted_gradient(self) -> tuple[Variable, CompiledTerms]:
        shares = Variable("share", self.size)
        return shares, with_gradient(
            vectors.total(ops.multiply(shares, self._log)), self._shared, self._definitions
        )

    def _gradients(self, *values: Value) -> Array:
        name, whole = self._weighted_gradient

        def gradient(part: Point, fit: Fitted) -> Array:
            program = whole.given(part.variables)
            sums = [np.zeros((variable.size or 1, part.count)) for variable in self._shared]
            for node, share in zip(
                group_rule.stencil(len(self.members))[0], group_rule.integrated(fit)[1], strict=False
            ):
                _, *slopes = program({name: share, **dict(zip(self._inputs, fit.last.at(node), strict=True))})
                sums = [total + slope for total, slope in zip(sums, slopes, strict=True)]
            return np.vstack(sums)

        return np.hstack(self._each(gradient, *self._fitted(*values)))

    # The random rule

    @property
    def cost(self) -> int:
        """Of a draw. One value of a row takes about half of what `JointDensity.cost` counts for it."""
        values = self.rule.cost(len(self.members))
        return values * (self._program.rows + 5 * self.size * len(self.members)) // 2 // self.copies

    @property
    def has_single_forms(self) -> bool:
        return self._program.has_single_forms

    def in_single_precision(self) -> "CollapsedGroups":
        rough = copy(self)
        rough._program = self._program.in_single_precision()
        return rough

    def choose_rule(self, point: Point, rng: np.random.Generator) -> bool:
        """The first whose estimates agree with some that start far off, and so show a group's second mode."""
        parts, count, near = self._parts(point), len(self.members), self._first_normals()
        integrands = list(map(self._integrand, parts))
        far = near._replace(centre=2 * rng.standard_normal(near.centre.shape))
        fits, far_fits = ([group_rule.fitted(f, x, _ROUGH).best for f in integrands] for x in (near, far))

        def estimates(rule: RandomRule, normals: list[GroupNormals]) -> Array:
            shifts = (rng.random((count + 1, self.size, part.count)) for part in parts)
            return np.hstack(
                [group_rule.drawn(*x)[0] for x in zip(integrands, normals, repeat(rule), shifts)]
            )

        def variance(rule: RandomRule) -> float:
            own = estimates(rule, fits if rule.refits else [near] * len(parts))
            return float(np.nanmean(((own - estimates(rule, far_fits)) ** 2).sum(axis=0)) / (1 + rule.refits))

        for rules in group_rule.random_rules(self.copies, count):
            least, self.rule = min((np.nan_to_num(variance(rule), nan=np.inf), rule) for rule in rules)
            if least < _MOST_VARIANCE:
                return True
        return False

    def draw(self, point: Point, uniforms: Array) -> tuple[Array, dict[Variable, Array]]:
        """Unbiased log integrals at each point, and the members' values, with `copies` of each in turn."""
        parts = self._parts(point)
        shifts = np.split(uniforms, np.cumsum([part.count for part in parts[:-1]], dtype=int), axis=-1)
        logs, *values = zip(
            *self._each(partial(self._draw, self._first_normals()), parts, shifts), strict=True
        )
        return np.concatenate(logs), dict(zip(self.members, map(np.hstack, values), strict=True))

    def _draw(self, start: GroupNormals, part: Point, uniforms: Array) -> list[Array]:
        integrand = self._integrand(part)
        normals = group_rule.fitted(integrand, start, _ROUGH).best if self.rule.refits else start
        logs, copies = group_rule.drawn(integrand, normals, self.rule, uniforms, self.copies)
        program = self._values.given(part.variables)
        values = zip(*(program(dict(zip(self._inputs, v, strict=True))) for v in copies), strict=True)
        return [logs.sum(axis=0), *(np.stack(each, axis=-1).reshape(self.size, -1) for each in values)]

    def slopes(self, draws: dict[Variable, Array]) -> tuple[Array, Array]:
        """The shared unknowns' coordinates, and the whole density's slopes in them, averaged over copies."""
        whole, found = self.whole, []
        is_shared = whole.by_coordinate(lambda variable: variable not in self.members)
        for part in Point(draws, 1).in_parts(64 * self.copies):
            z = whole.unconstrained(np.vstack([part.known[variable] for variable in whole.variables]))
            found.append([z[is_shared], whole.slopes(z)[is_shared]])
        z, slopes = (
            np.hstack(each).reshape(is_shared.sum(), -1, self.copies) for each in zip(*found, strict=True)
        )
        return z[..., 0], slopes.mean(axis=2)

    @cached_property
    def _values(self) -> CompiledTerms:
        return CompiledTerms(list(self.members), self._definitions)


def _by_group(factors: list, members: list[Variable]) -> Term:  # type: ignore[type-arg]
    log = by_group(factors, members)
    assert log is not None
    return log
