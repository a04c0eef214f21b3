"""The unknowns that factors bear on and no formula covers: their density, and the grids that integrate it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import ImpossibleError
from bayeslang.inference.continuous.cuts import Cuts
from bayeslang.inference.joint import Joint
from bayeslang.inference.likelihood import distribution, mass
from bayeslang.inference.network import Network
from bayeslang.inference.normalising import improper
from bayeslang.inference.peaks import Peak, find_peaks
from bayeslang.model.expression import Point, Term, Variable, variables_of
from bayeslang.model.laws import Law
from bayeslang.model.ranges import ends, law_is_discrete
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.charts import Chart
from bayeslang.numerics.climbing import climb
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.profile import Profile
from bayeslang.numerics.quadrature import EFFORTS, Grid, Integrand
from bayeslang.numerics.tree import Axis, Cutter
from bayeslang.numerics.weight import ONE, ZERO, Weight

MOST_AXES = 3
_REACHES = np.array([4.0, 30.0, 1e3])
_FINEST = 2e-10
"""Enough for the eight digits promised in one dimension."""


class TooManyAxes(Exception):
    """Quadrature gives way to sampling."""


def core_of(network: Network, cache: dict[object, Any]) -> "Core":
    key = ("core", *network.factors, *network.laws.values())
    if key not in cache:
        if sum(variable.size or 1 for variable in network.laws) > MOST_AXES:
            raise TooManyAxes
        cache[key] = Core(network)
    return cache[key]  # type: ignore[no-any-return]


class Core:
    """The first axes of every integral. Further axes are variables that simply follow their laws."""

    def __init__(self, network: Network, order: Sequence[Variable] | None = None) -> None:
        self.joint = Joint(network, order)
        self.variables = self.joint.variables
        self._grids: dict[object, Grid] = {}
        self._sizes: dict[object, int] = {}
        self._turned: dict[tuple[Variable, ...], Core] = {}

    def starting_with(self, variable: Variable) -> "Core":
        return self._reordered((variable, *(other for other in self.variables if other is not variable)))

    def ending_with(self, variable: Variable) -> "Core":
        return self._reordered((*(other for other in self.variables if other is not variable), variable))

    def _reordered(self, order: tuple[Variable, ...]) -> "Core":
        if order not in self._turned:
            core = self._turned[order] = self if order == self.variables else Core(self.joint.network, order)
            if not variables_of(
                end for j in (self.joint, core.joint) for ends_ in j.ranges.values() for end in ends_
            ):
                rows = [self.variables.index(variable) for variable in order]
                core.peaks = [Peak(p.position[rows], p.basis[rows], p.log_density) for p in self.peaks]
        return self._turned[order]

    @cached_property
    def profile(self) -> Profile:
        """The distribution of the first variable."""
        outermost = self.grid({}, 0).integrate(self.integrand(None)._replace(tabulate=True)).outermost
        assert outermost is not None
        return Profile(outermost)

    @property
    def tolerance(self) -> float:
        return max(EFFORTS[len(self.variables)].tolerance, _FINEST)

    @cached_property
    def peaks(self) -> list[Peak]:
        return find_peaks(self.joint) if self.variables else []

    @property
    def peak(self) -> Peak:
        """The heaviest peak."""
        if not self.variables:
            return Peak(np.empty(0), np.empty((0, 0)), 0.0)
        if not self.peaks:
            raise ImpossibleError("the observations have probability zero under the model")
        return self.peaks[0]

    @cached_property
    def evidence(self) -> Weight:
        if not self.variables:
            return ONE
        if not self.peaks:
            return ZERO
        grid = self._new_grid({}, self._wide)
        evidence = grid.integrate(self.integrand(None)).weight()[0]
        if evidence.log == np.inf:
            raise improper(", ".join(variable.name for variable in self.variables))
        self._grids[(), grid.wide] = grid
        return evidence

    def grid(self, extra: dict[Variable, Law], wide: int) -> Grid:
        """A grid over the core and `extra`, to refine for one integrand."""
        if self.evidence.is_zero:
            raise ImpossibleError("the observations have probability zero under the model")
        wide = max(wide, self._wide if self.joint.conditions or not extra else 0)
        key = tuple(extra.items()), wide
        if key not in self._grids:
            return self._new_grid(extra, wide)
        return self._grids[key].copy()

    @property
    def _wide(self) -> int:
        """One axis is cheap to follow all the way, and a region with holes may resume anywhere."""
        cheap = len(self.variables) == 1 and self.joint.rows < 2000
        return len(self.variables) if cheap or self.joint.conditions else 0

    def keep(self, extra: dict[Variable, Law], grid: Grid, was_cut: bool) -> None:
        """Remembers the finest grid to start later integrands from, unless it was cut for one alone."""
        key = tuple(extra.items()), grid.wide
        first_size = self._sizes.setdefault(key, len(grid.levels[-1]))
        if key not in self._grids or (not was_cut and len(grid.levels[-1]) < 2 * first_size):
            self._grids[key] = grid

    def integrand(
        self,
        values: Callable[[Array], tuple[Floats, Floats]] | None,
        cuts: Cutter | None = None,
        ceiling: bool = False,
    ) -> Integrand:
        """An integrand that also cuts wherever the density itself breaks."""
        if not self._cuts:
            return Integrand(values, cuts, ceiling)

        def both(depth: int, outer: Array, nodes: Array) -> Array | None:
            known = dict(zip(self.variables, outer[:, None], strict=False))
            own = self._cuts.at(depth, known, nodes) if depth < len(self.variables) else None
            found = [places for places in (own, cuts and cuts(depth, outer, nodes)) if places is not None]
            return np.concatenate(found) if found else None

        return Integrand(values, both, ceiling)

    @cached_property
    def _cuts(self) -> Cuts:
        network = self.joint.network
        terms = [term for factor in network.factors for term in factor.terms]
        terms += [term for law in network.laws.values() for term in law.terms]
        ranges = [end for ends_ in self.joint.ranges.values() for end in ends_]
        return Cuts([*terms, *ranges], self.variables, self.joint.ranges, poles=False)

    def ranges(self, extra: dict[Variable, Law]) -> dict[Variable, tuple[Term, Term]]:
        return self.joint.ranges | {variable: ends(law) for variable, law in extra.items()}

    def log_density(self, extra: dict[Variable, Law], point: Point) -> Floats:
        logs = [mass(law, point.known[variable], point).log for variable, law in extra.items()]
        return sum(logs, self.joint.log_density_at(point) if self.variables else 0.0)

    def place(self, extra: dict[Variable, Law], z: Array, scores: Array) -> tuple[Point, Floats]:
        """The core at `z`, and `extra` at `scores` spreads from their centres; and the log Jacobian."""
        point, log_jacobian = self.joint.place(z)
        for (variable, law), score in zip(extra.items(), scores, strict=True):
            low, high, centre, spread, _ = law_frame(law, point)
            if law_is_discrete(law):
                point.known[variable] = np.clip(np.rint(centre + spread * score), low, high)
            else:
                chart = Chart.of(*ends(law))
                x = point.known[variable] = chart.place(centre + spread * score, low, high)
                log_jacobian = log_jacobian + np.log(chart.slope(x, low, high) * spread)
        return point, log_jacobian

    def _new_grid(self, extra: dict[Variable, Law], wide: int) -> Grid:
        variables = (*self.variables, *extra)
        axes = [Axis(self.joint.charts[variable], self._frame) for variable in self.variables]
        axes += [law_axis(law, variables) for law in extra.values()]
        grid = Grid(axes, lambda x: self.log_density(extra, point_at(variables, x)), wide=wide)
        grid.tolerance = max(grid.tolerance, _FINEST)
        return grid

    def _frame(self, outer: Array) -> Frame:
        """The next variable's range, and its peaks given the variables further out."""
        point = point_at(self.variables, outer)
        low, high = self.joint.range_at(self.variables[len(outer)], point)
        places: list[tuple[Floats, Floats]]
        if not len(outer):
            places = [(peak.position[0], np.linalg.norm(peak.basis[0])) for peak in self.peaks]
        else:
            places = [self._conditional_peak(peak, outer, point) for peak in self.peaks]
        # The chart is finest about its centre, so that goes to the narrowest peak.
        if len(places) > 1:
            places.sort(key=lambda place: np.median(place[1]))
        return Frame(low, high, *places[0], places[1:])

    def _conditional_peak(self, peak: Peak, outer: Array, point: Point) -> tuple[Array, Array]:
        """Climbs from the normal approximation, since a funnel or a banana leaves it."""
        depth, joint = len(outer), self.joint
        z = [
            joint.charts[v].unconstrained(point.known[v], *joint.range_at(v, point))
            for v in self.variables[:depth]
        ]
        lower = np.transpose(np.linalg.qr(peak.basis.T, mode="r"))
        scores = np.linalg.solve(lower[:depth, :depth], z - peak.position[:depth, None])
        # A ridge may run straight on, or bend away: the best of several reaches is taken.
        reached = np.clip(np.nan_to_num(scores)[..., None], -_REACHES, _REACHES)
        starts = peak.position[depth:, None, None] + np.tensordot(lower[depth:, :depth], reached, 1)

        def surface(inner: Array, climbers: Array) -> Array:
            known = point_at(self.variables, outer[:, climbers].repeat(inner.shape[2], axis=1))
            placed, log_jacobian = joint.place(inner.reshape(len(inner), -1), known)
            return (joint.log_density_at(placed) + log_jacobian).reshape(inner.shape[1:])  # type: ignore[no-any-return]

        rows = np.arange(outer.shape[1])
        best = np.fmax(surface(starts, rows), -np.inf).argmax(axis=1) if np.abs(scores).max() > 20 else 1
        start = starts[:, rows, best].T
        basis = np.tile(lower[depth:, depth:], (len(start), 1, 1))
        summits = climb(surface, start, basis, rounds=20, near=2.0, floor=peak.log_density - 18)
        centre, spread = summits.position[:, 0], np.linalg.norm(summits.basis[:, 0], axis=1)
        sound = (summits.height > -np.inf) & (spread > 0) & (spread < 1e100)
        return np.where(sound, centre, start[:, 0]), np.where(sound, spread, abs(lower[depth, depth]))


def point_at(variables: Sequence[Variable], coordinates: Array) -> Point:
    return Point(dict(zip(variables, coordinates, strict=False)), 1)


def law_axis(law: Law, variables: Sequence[Variable]) -> Axis:
    """The axis of a variable that follows `law`, inside the axes of `variables`."""
    return Axis(
        Chart.of(*ends(law)), lambda outer: law_frame(law, point_at(variables, outer)), law_is_discrete(law)
    )


def law_frame(law: Law, point: Point) -> Frame:
    low, high = (to_float(point.value(end)) for end in ends(law))
    return Frame(low, high, *distribution(law, point).centre_and_spread())  # type: ignore[attr-defined]
