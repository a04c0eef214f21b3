"""Posterior expectations as integrals: which variables are solved for, and which are axes."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.magnitudes import signed_log
from bayeslang.compiler.stable import stable
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.geometry.concavity import is_affine
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.mean_checks import MeanChecks
from bayeslang.inference.quadrature.axis_breakpoints import AxisBreakpoints, is_plain
from bayeslang.inference.quadrature.conditioning import Conditional, conditional_density, solved_for_most
from bayeslang.inference.quadrature.problem import (
    QuadratureProblem,
    is_logarithmic,
    law_frame,
    log_density_with,
    place_with,
)
from bayeslang.inference.quadrature.smooth_grid import Nodes, SmoothGrid
from bayeslang.inference.quadrature.space import IntegrationSpace
from bayeslang.model import operators as ops
from bayeslang.model import residuals
from bayeslang.model.breakpoints import pole_terms
from bayeslang.model.expression import Expr, Point, Term, Variable, as_numeric, variables_of
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.summation import Integral
from bayeslang.numerics.weight import Weight

_TARGETS_AT_ONCE = 8


class Expectation:
    """The posterior mean of `value × conditional`, for any values of some `targets` that they mention."""

    def __init__(
        self,
        space: IntegrationSpace,
        conditional: Conditional,
        solvable: Sequence[Variable],
        value: Term = 1,
        targets: Sequence[Variable] = (),
        is_probability: bool = True,
    ) -> None:
        self.space, self.conditional, self.value, self.targets = space, conditional, value, targets
        self.barren = {v: law for v, law in space.barren.items() if v not in solvable}
        self.axes = [v for v in (*space.problem.variables, *self.barren) if v not in solvable]
        self.is_probability = is_probability

    @staticmethod
    def of(
        space: IntegrationSpace, event: Term, value: Term = 1, targets: Sequence[Variable] = ()
    ) -> "Expectation":
        """The mean of `value` where `event` holds, which is solved for as many variables as can be."""
        candidates = [v for v in space.leaves if v not in variables_of([value])]
        solvable, conditional = _conditioned(space, event, candidates)
        if (
            not space.barren
            and len(rivals := [v for v in space.problem.variables if v in variables_of([event])]) > 1
        ):
            # The boundary of the event should cross the innermost axis steeply.
            space = IntegrationSpace(
                space.problem.joint.network, space.problem.ending_with(space.by_influence(rivals, event)[0])
            )
        return Expectation(space, conditional, solvable, value, targets, not isinstance(value, Expr))

    @staticmethod
    def density(space: IntegrationSpace, event: Term, term: Term, target: Variable) -> "Expectation | None":
        """The density of `term` at `target` where `event` holds, if it can be solved for."""
        problem, mentioned = space.problem, variables_of([term])
        leaves = [v for v in space.leaves if v in mentioned and not space.barren[v].is_discrete]
        alone = list(problem.variables) if len(problem.variables) == 1 and not space.barren else []
        for unknown in space.by_influence(leaves, term) + alone:
            others = [v for v in space.leaves if v not in mentioned]
            solvable, region = _conditioned(space, event, others)
            law = space.barren.get(unknown) or problem.joint.network.laws[unknown]
            log_density = _joint_density(problem) if alone else _law_density(unknown, law)
            if conditional := conditional_density(term, target, unknown, law, log_density, region):
                return Expectation(
                    space, conditional, [*solvable, unknown], 1, [target], is_probability=False
                )
        return None

    def weight(self, *targets: Value) -> Weight:
        """For a value of 1. The targets are scalars, or arrays of one shape."""
        shape = shape_of(*targets)
        if 0 in shape:
            return Weight(np.empty(shape))
        if not self.axes:
            return self._without_axes(targets, shape)
        columns = np.empty((len(targets), math.prod(shape)))
        for column, target in zip(columns, targets, strict=True):
            column.reshape(shape)[...] = to_float(target)
        # Targets share one grid, to which each adds its own breakpoints.
        step = _TARGETS_AT_ONCE if len(self._cuts.breaks[0].points) < 4 else 2
        chunks = (columns[:, i : i + step] for i in range(0, columns.shape[1], step))
        shares = np.hstack([self._shares(chunk, bool(shape)) for chunk in chunks])
        log, error = shares.reshape(2, *shape)
        return Weight(log, error, Method.QUADRATURE)

    def _shares(self, columns: Array, searching: bool) -> Array:
        """The log of each target's integral over the density's, and its relative error."""

        def parts(nodes: Nodes) -> Array:
            return nodes.terms(np.exp(self._values_at(columns, nodes.weighty_x)[0]))

        if found := self._smooth_grid and self._smooth_grid.average(parts, self._sources):
            return np.array([found.log, found.error])
        self._smooth_grid = None  # A search would try it in vain at each step.
        every = self._integral(columns, searching).weight(slice(None))[:, 0]
        logs, errors = every.logs, np.asarray(every.error)
        return np.array([logs[1:] - logs[0], errors[1:] + errors[0]])

    @cached_property
    def _smooth_grid(self) -> SmoothGrid | None:
        is_smooth = self.is_probability and not self._cuts
        return self.space.problem.smooth_grid(self.barren) if is_smooth else None

    def _without_axes(self, targets: Sequence[Value], shape: tuple[int, ...]) -> Weight:
        if self.is_probability and not shape:
            return self.conditional.at(Point(dict(zip(self.targets, targets, strict=True))))
        flat = (np.broadcast_to(to_float(target), shape).ravel() for target in targets)
        weight = self.conditional.at(Point(dict(zip(self.targets, flat, strict=True)), 1))
        weight = weight.rearranged(
            lambda values: np.broadcast_to(values, np.prod(shape, dtype=int)).reshape(shape)
        )
        return weight / self.space.problem.evidence

    def estimate(self) -> Estimate:
        """Infinite if it diverges, and NaN if it diverges both ways."""
        if not self.axes or not isinstance(self.value, Expr):
            return Estimate.of(as_numeric(self.value)).times(self.weight().estimate())
        if divergence := self._divergence():
            return divergence
        value, error, log_scale, magnitude = (part[:, 0] for part in self._integral(np.empty((0, 1)))[:4])
        if not np.isfinite(value[1]):
            return Estimate(float(value[1]), 0.0, Method.QUADRATURE)
        if error[1] > 1e-3 * magnitude[1] > 0 and self._is_unbounded:
            raise _unsettled()
        scale = np.exp(log_scale[1] - log_scale[0]) / value[0]
        bound = scale * (error[1] + abs(value[1]) * error[0] / value[0])
        return Estimate(float(value[1] * scale), float(bound), Method.QUADRATURE)

    def smooth_estimate(self) -> Estimate | None:
        """The same for a smooth value and no condition, if the trapezoid rule converges."""
        grid = self.space.problem.smooth_grid(self.barren)
        if not grid or not is_plain(self.value) or not grid.nodes:
            return None
        if divergence := self._divergence():
            return divergence
        if len(self.axes) > 1 and self._full_range_axes:
            return None
        try:
            return grid.mean(self._stable_value, self.axes, not self._is_tame)
        except ImproperError:  # At a far probe, a parameter of a family has rounded to 0.
            return None

    def _divergence(self) -> Estimate | None:
        """The mean, if it diverges beside a pole or along a ridge, where no nodes would show it."""
        term, joint = self._stable_value, self.space.problem.joint
        may_diverge = joint.dimension > 1 or len(variables_of([term])) > 1 or pole_terms(term)
        if not may_diverge or not self._is_unbounded:
            return None
        if signs := self._checks.pole_signs(term) or self._ridge_signs():
            return Estimate(signs.pop() * np.inf if len(signs) == 1 else np.nan, 0.0, Method.QUADRATURE)
        if self._checks.is_level_along_a_line(term):
            raise _unsettled()
        return None

    def _values_at(self, columns: Array, x: Array) -> tuple[Floats, Floats]:
        """A row for each column of targets."""
        known = zip((*self.targets, *self.axes), (*columns[:, :, None], *x[:, None]), strict=True)
        logs, signs = self._values(Point(dict(known), 2))
        return np.broadcast_to(logs, (columns.shape[1], x.shape[1])), signs

    def _integral(self, columns: Array, searching: bool = False) -> Integral:
        problem, known = self.space.problem, dict(zip(self.targets, columns[:, :, None], strict=True))
        values = partial(self._values_at, columns)

        def cuts(depth: int, outer: Array, nodes: Array) -> Array | None:
            return self._cuts.at(depth, known | dict(zip(self.axes, outer[:, None], strict=False)), nodes)

        grid = problem.grid(self.barren, self._full_range_axes)
        integrand = problem.integrand(values, cuts if self._cuts else None, self.is_probability)
        integral = grid.integrate(integrand._replace(bound=self._bound))
        if not 0 < integral.value[0, 0] < np.inf:
            raise AccuracyError(
                "the posterior's far tails could not be integrated", "try a more informative prior"
            )
        problem.keep(self.barren, grid, bool(self._cuts))
        # A search may look far past its goal, and needs only to know that next to nothing is there.
        if integral.unreached is not None and not (searching and integral.unreached < 1e-10):
            raise AccuracyError("this is too far out in a tail for numerical integration to reach")
        return integral

    @cached_property
    def _checks(self) -> MeanChecks:
        """In the problem's coordinates, and then the `barren` variables' distances from their centres."""
        problem, (position, basis, height) = self.space.problem, self.space.problem.mode
        count, whole = len(position), np.eye(len(self.axes))
        centre = place_with(problem.joint, self.barren, position[:, None], np.zeros((len(self.barren), 1)))[0]
        spreads = np.array([np.ravel(law_frame(law, centre).spread)[0] for law in self.barren.values()])
        whole[:count, :count], whole[count:, count:] = basis, np.diag(spreads)
        has_end = list(map(is_logarithmic, self.barren.values()))

        def placed(z: Array) -> tuple[Point, Floats]:
            return place_with(problem.joint, self.barren, z[:count], z[count:] / spreads[:, None])

        def density_at(z: Array) -> tuple[Point, Floats]:
            point, log_jacobian = placed(z)
            logs = log_density_with(problem.joint, self.barren, point) + self.conditional.at(point).log
            return point, logs + log_jacobian

        mode = Mode(np.append(position, np.zeros(len(self.barren))), whole, height)
        in_logs = np.append(problem.joint.is_logarithmic, has_end).astype(bool)
        return MeanChecks(lambda z: placed(z)[0], density_at, mode, in_logs)

    def tails_contribute(self) -> bool:
        return self._checks.tails_contribute(self._stable_value)

    def _ridge_signs(self) -> set[float]:
        """Panels follow each axis to its ends, but not a ridge between heavy-tailed unknowns."""
        joint = self.space.problem.joint
        axes = np.flatnonzero(joint.has_heavy_tails & joint.is_logarithmic)
        return (
            self._checks.ridge_signs(self._stable_value, axes, joint.cost) if joint.dimension > 1 else set()
        )

    @cached_property
    def _bound(self) -> float:
        """On the size of a value that varies."""
        if not isinstance(self.value, Expr):
            return math.inf
        return max(abs(float(to_float(end))) for end in self.space.bounds(self.value)[:2])

    @cached_property
    def _is_unbounded(self) -> bool:
        """Whether its mean may diverge."""
        return isinstance(self.value, Expr) and not self._is_tame and not self._bound < math.inf

    @cached_property
    def _is_tame(self) -> bool:
        """A log-concave density's tails are exponential, and outrun a line."""
        return not self.barren and self.space.problem.joint.is_log_concave and is_affine(self.value)

    @cached_property
    def _stable_value(self) -> Term:
        return stable(self.value)

    def _values(self, point: Point) -> tuple[Floats, Floats]:
        logs = self.conditional.at(point).log
        if not isinstance(self.value, Expr):
            return logs, 1.0
        size, signs = signed_log(self._stable_value, point)
        return np.where(logs > -np.inf, logs + size, -np.inf), np.where(signs < 0, -1.0, 1.0)

    @property
    def _sources(self) -> list[Term]:
        return [
            self.value,
            *self.conditional.sources,
            *(t for law in self.barren.values() for t in law.terms),
        ]

    @cached_property
    def _cuts(self) -> AxisBreakpoints:
        sources = self._sources + [ops.less(residual, 0) for residual in residuals.of_term(self.value)]
        return AxisBreakpoints(
            sources,
            self.axes,
            self.space.problem.ranges(self.barren),
            self.targets,
            beside=self.space.problem.cuts,
        )

    @cached_property
    def _full_range_axes(self) -> int:
        """How many axes span their whole range from the start. An unbounded mean may lie far out."""
        if not self._is_unbounded:
            return 0
        return len(self.axes) if len(self.axes) == 1 or self.tails_contribute() else 0


def _unsettled() -> AccuracyError:
    return AccuracyError(
        "the integral for this mean does not settle, so it may be infinite", "ask for the median"
    )


def _conditioned(
    space: IntegrationSpace, event: Term, candidates: list[Variable]
) -> tuple[list[Variable], Conditional]:
    return solved_for_most(event, {v: space.barren[v] for v in space.by_influence(candidates, event)})


def _law_density(unknown: Variable, law: Law) -> Callable[[Point], Floats]:
    return lambda point: law.mass(point.known[unknown], point).log


def _joint_density(problem: QuadratureProblem) -> Callable[[Point], Floats]:
    return problem.joint.log_density_at
