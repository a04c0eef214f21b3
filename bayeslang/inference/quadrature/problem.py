"""The unknowns that factors bear on and no formula covers: their density, and the grids that integrate it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import impossible, improper
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.modes import KnownMode, find_modes, modes_from
from bayeslang.inference.network import MOST_AXES, Network, width
from bayeslang.inference.quadrature.axis_breakpoints import AxisBreakpoints, is_smooth
from bayeslang.inference.quadrature.candidates import ModeCandidates
from bayeslang.inference.quadrature.framing import frame, point_at
from bayeslang.inference.quadrature.smooth_grid import SmoothGrid
from bayeslang.inference.quadrature.whitening import LineOrder, Whitening, first_order
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Term, Variable
from bayeslang.model.factors import Condition
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import Array, Floats, abs, to_float
from bayeslang.numerics.interpolant import MarginalInterpolant
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import EFFORTS, Grid
from bayeslang.numerics.summation import Integrand
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import Cutter, IntegralAxis
from bayeslang.numerics.weight import ONE, ZERO, Weight

_FINEST = 2e-10
"""Enough for the eight digits promised in one dimension."""
_ANY = Variable("x")


def is_small(network: Network) -> bool:
    return width(*network.laws) <= MOST_AXES


def set_apart(network: Network) -> tuple[Network, Term]:
    """Without the conditions on variables that otherwise just follow proper laws; and their event."""
    others = network.unconditioned

    def can_stand_apart(condition: Condition) -> bool:
        free = [v for v in others.pruned([condition.event]).laws if v not in others.informed]
        return condition.size is None and bool(free) and all(others.laws[v].is_proper for v in free)

    if not (apart := list(filter(can_stand_apart, network.conditions))):
        return network, True
    kept = tuple(factor for factor in network.factors if factor not in apart)
    return Network(network.laws, kept), ops.both(*(condition.event for condition in apart))


def problem_of(network: Network, cache: Cache) -> "QuadratureProblem":
    def new() -> QuadratureProblem:
        whole = (x.base if isinstance(x, Truncated) and not x.parents else x for x in network.laws.values())
        return QuadratureProblem(network, found=cache.computed(("modes", *network.factors, *whole), list))

    return cache.computed(("quadrature", *network.factors, *network.laws.values()), new)


class QuadratureProblem:
    """The first axes of every integral. Any further axes are barren variables."""

    def __init__(
        self,
        network: Network,
        order: Sequence[Variable] | None = None,
        origin: "QuadratureProblem | None" = None,
        found: list[KnownMode] | None = None,
    ) -> None:
        """`found` is shared among the problems that differ only in how their laws are truncated."""
        self._found = [] if found is None else found
        self.joint = JointDensity(network, order)
        self.variables = self.joint.variables
        self._grids: dict[object, Grid] = {}
        self._smooth_grids: dict[object, SmoothGrid] = {}
        self._whitenings: dict[LineOrder, Whitening] = {}
        self._origin = origin
        """The same problem in another order."""
        self._sizes: dict[object, int] = {}
        self._in_order: dict[tuple[Variable, ...], QuadratureProblem] = {}

    def starting_with(self, variable: Variable) -> "QuadratureProblem":
        return self._reordered((variable, *(other for other in self.variables if other is not variable)))

    def ending_with(self, variable: Variable) -> "QuadratureProblem":
        return self._reordered((*(other for other in self.variables if other is not variable), variable))

    def _reordered(self, order: tuple[Variable, ...]) -> "QuadratureProblem":
        if order == self.variables:
            return self
        if order not in self._in_order:
            problem = self._in_order[order] = QuadratureProblem(self.joint.network, order, self)
            if self.joint.is_box and problem.joint.is_box:
                rows = [self.variables.index(variable) for variable in order]
                problem.modes = [Mode(p.position[rows], p.basis[rows], p.log_density) for p in self.modes]
        return self._in_order[order]

    @cached_property
    def interpolant(self) -> MarginalInterpolant:
        """The distribution of the first variable."""
        outermost = self.grid({}, 0).integrate(self.integrand(None)._replace(tabulate=True)).outermost
        assert outermost is not None
        return MarginalInterpolant(outermost)

    @property
    def tolerance(self) -> float:
        return _tolerance(len(self.variables))

    @cached_property
    def modes(self) -> list[Mode]:
        if not self.variables:
            return []
        hints = self._candidates.hints() if self.joint.residuals or self.joint.conditions else None
        modes = find_modes(self.joint, np.log(self.tolerance), hints, *self._found)
        if modes and not self._found:
            self._found.append((self.joint, modes[0]))
        return modes

    def is_same_as(
        self, other: "QuadratureProblem", values: Mapping[Variable, Term], tolerance: float
    ) -> bool:
        """Whether this is `other` in new variables, which have these `values` in the old.

        Its modes are sought from the other's alone, since an unchanged evidence shows that none is lost.
        """
        if not other.modes:
            return False
        near = np.hstack([mode.with_steps for mode in other.modes])
        point = other.joint.point_at(near)
        z = self.joint.unconstrained(np.vstack([point.value(values.get(v, v)) for v in self.variables]))
        z = z.reshape(len(z), len(other.modes), -1).swapaxes(0, 1)
        steps = np.fmax.reduce(np.abs(z[..., 1:] - z[..., :1]), axis=2, initial=1e-12)
        self.modes = modes_from(self.joint, np.nan_to_num(z[..., 0]), steps)
        if not self.modes or not np.isfinite(self.mode.log_mass):
            return False
        ratio = self.evidence / other.evidence
        return bool(abs(ratio.log) <= ratio.log_error <= tolerance)

    @property
    def mode(self) -> Mode:
        """The heaviest mode."""
        if not self.variables:
            return Mode(np.empty(0), np.empty((0, 0)), 0.0)
        if not self.modes:
            raise impossible()
        return self.modes[0]

    @cached_property
    def evidence(self) -> Weight:
        if not self.variables:
            return ONE
        if not self.modes:
            return ZERO
        smooth = self.smooth_grid({})
        if evidence := smooth and smooth.evidence:
            return evidence
        grid = self._new_grid({}, self._full_range_axes)
        evidence = grid.integrate(self.integrand(None)).weight()[0]
        if evidence.log == np.inf:
            raise improper(", ".join(variable.name for variable in self.variables))
        self._grids[(), grid.wide] = grid
        return evidence

    def grid(self, barren: dict[Variable, Law], wide: int) -> Grid:
        """A grid over the problem and `barren`, to refine for one integrand."""
        if (self._origin or self).evidence.is_zero:
            raise impossible()
        wide = max(wide, self._full_range_axes if not barren or self._may_resume else 0)
        key = tuple(barren.items()), wide
        if key not in self._grids:
            return self._new_grid(barren, wide)
        return self._grids[key].copy()

    def smooth_grid(self, barren: dict[Variable, Law], order: LineOrder = ()) -> SmoothGrid | None:
        """None unless the density is smooth with one mode. `order` is that of the problem's own lines."""
        key = tuple(barren.items()), order or first_order(self.joint)
        if key not in self._smooth_grids:
            count = len(self.variables) + len(barren)
            if not 0 < count <= MOST_AXES or not self._is_smooth or not all(map(_is_smooth, barren.values())):
                return None
            whitening = self.whitening(key[1])
            at = partial(_at_scores, self.joint, barren, whitening)
            self._smooth_grids[key] = SmoothGrid(at, count, _tolerance(count), whitening.rounding)
        return self._smooth_grids[key]

    def whitening(self, order: LineOrder) -> Whitening:
        if order not in self._whitenings:
            self._whitenings[order] = Whitening(self.joint, self.mode, order)
        return self._whitenings[order]

    @cached_property
    def _is_smooth(self) -> bool:
        joint = self.joint
        if not self.variables:
            return True
        if joint.conditions or joint.is_mixture or len(self.modes) != 1:
            return False
        return is_smooth(*joint.inner_terms, *self._kinks, *joint.ends)

    @cached_property
    def _kinks(self) -> list[Term]:
        return [kink for draw in self.joint.draws for kink in _kinks(draw.law, draw.value)]

    @property
    def _full_range_axes(self) -> int:
        """One axis is cheap to follow all the way."""
        cheap = len(self.variables) == 1 and self.joint.rows < 2000
        return len(self.variables) if cheap or self._may_resume else 0

    @cached_property
    def _may_resume(self) -> bool:
        """Whether there may be mass far beyond the modes: past a hole in the region, or on a shoulder."""
        smooth = (self._origin or self).smooth_grid({})
        return bool(self.joint.conditions or (smooth and smooth.has_far_mass))

    def keep(self, barren: dict[Variable, Law], grid: Grid, was_cut: bool) -> None:
        """Remembers the finest grid to start later integrands from, unless it was cut for one alone."""
        key = tuple(barren.items()), grid.wide
        first_size = self._sizes.setdefault(key, len(grid.levels[-1]))
        if key not in self._grids or (not was_cut and len(grid.levels[-1]) < 2 * first_size):
            self._grids[key] = grid

    def integrand(
        self,
        values: Callable[[Array], tuple[Floats, Floats]] | None,
        cuts: Cutter | None = None,
        is_probability: bool = False,
    ) -> Integrand:
        """An integrand that also cuts wherever the density itself breaks, or has a mode between nodes."""
        if not self.cuts and not self._candidates.residuals:
            return Integrand(values, cuts, is_probability)

        def both(depth: int, outer: Array, nodes: Array) -> Array | None:
            known = dict(zip(self.variables, outer[:, None], strict=False))
            own = self.cuts.at(depth, known, nodes) if depth < len(self.variables) else None
            last = depth + 1 == len(self.variables)
            modes = self._candidates.hidden_modes(outer, nodes, self._floor) if last else None
            found = [
                places for places in (own, modes, cuts and cuts(depth, outer, nodes)) if places is not None
            ]
            return np.concatenate(found) if found else None

        return Integrand(values, both, is_probability)

    @cached_property
    def cuts(self) -> AxisBreakpoints:
        return AxisBreakpoints(
            [*self.joint.network.terms, *self._kinks, *self.joint.ends],
            self.variables,
            self.joint.ranges,
            poles=False,
        )

    @cached_property
    def _candidates(self) -> ModeCandidates:
        return ModeCandidates(self.joint, self.cuts)

    @cached_property
    def _floor(self) -> float:
        """A log density too low to matter."""
        return float(self.joint.log_density_at(self.joint.place(self.modes[0].position[:, None])[0])[0]) - 80

    def ranges(self, barren: dict[Variable, Law]) -> dict[Variable, tuple[Term, Term]]:
        return self.joint.ranges | {variable: law.ends for variable, law in barren.items()}

    def _new_grid(self, barren: dict[Variable, Law], wide: int) -> Grid:
        joint, variables = self.joint, (*self.variables, *barren)
        axes = [
            IntegralAxis(self.joint.transforms[v], partial(frame, self.joint, self.modes))
            for v in self.variables
        ]
        axes += [law_axis(law, variables) for law in barren.values()]
        grid = Grid(axes, lambda x: log_density_with(joint, barren, point_at(variables, x)), wide=wide)
        grid.tolerance = max(grid.tolerance, _FINEST)
        return grid


def log_density_with(joint: JointDensity, barren: dict[Variable, Law], point: Point) -> Floats:
    logs = [law.mass(point.known[variable], point).log for variable, law in barren.items()]
    return sum(logs, joint.log_density_at(point) if joint.variables else 0.0)


def place_with(
    joint: JointDensity, barren: dict[Variable, Law], z: Array, scores: Array
) -> tuple[Point, Floats]:
    """The joint at `z`, and `barren` at `scores` spreads from their centres; and the log Jacobian."""
    point, log_jacobian = joint.place(z)
    for (variable, law), score in zip(barren.items(), scores, strict=True):
        low, high, centre, spread, _ = law_frame(law, point)
        if law.is_discrete:
            point.known[variable] = np.clip(np.rint(centre + spread * score), low, high)
        else:
            transform = Transform.of(*law.ends)
            x = point.known[variable] = transform.constrain(centre + spread * score, low, high)
            log_jacobian = log_jacobian + np.log(transform.derivative(x, low, high) * spread)
    return point, log_jacobian


def _at_scores(
    joint: JointDensity, barren: dict[Variable, Law], whitening: Whitening, scores: Array
) -> tuple[Array, Array]:
    own = len(joint.variables)
    point, log_jacobian = place_with(joint, barren, whitening.coordinates(scores[:own]), scores[own:])
    x = np.array([point.known[variable] for variable in (*joint.variables, *barren)])
    return x, np.asarray(log_density_with(joint, barren, point) + (log_jacobian + whitening.log_volume))


def _tolerance(axes: int) -> float:
    return max(EFFORTS[axes].tolerance, _FINEST)


def _is_smooth(law: Law) -> bool:
    return (
        law.has_formula and not law.has_atoms and not _kinks(law, _ANY) and is_smooth(*law.terms, *law.ends)
    )


def _kinks(law: Law, value: Term) -> list[Term]:
    if isinstance(law, Parametric) and law.family.corner is not None:
        return [ops.less(law.parameters[law.family.corner], value)]
    return [kink for part in law.alternatives for kink in _kinks(part, value)]


def law_axis(law: Law, variables: Sequence[Variable]) -> IntegralAxis:
    """The axis of a variable that follows `law`, inside the axes of `variables`."""
    return IntegralAxis(
        Transform.of(*law.ends),
        lambda outer: law_frame(law, point_at(variables, outer)),
        law.is_discrete,
    )


def law_frame(law: Law, point: Point) -> Frame:
    def found() -> Frame:
        low, high = (to_float(point.value(end)) for end in law.ends)
        return Frame(low, high, *law.distribution(point).centre_and_spread())

    return found() if law.parents or law.size else law.cache.computed("frame", found)


def is_logarithmic(law: Law) -> bool:
    """Whether its axis is a logarithm or a logit."""
    return any(Transform.of(*law.ends)) and not law.is_discrete
