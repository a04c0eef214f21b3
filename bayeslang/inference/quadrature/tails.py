"""Where a mean may diverge: far out in the tails, along a ridge, or beside a pole."""

from collections.abc import Callable

import numpy as np

from bayeslang.inference.geometry.tails import rays, ridges
from bayeslang.inference.quadrature.query import QueryVariables, normal_scores
from bayeslang.model import functions as fn
from bayeslang.model.algebra import subterms
from bayeslang.model.breakpoints import poles_of
from bayeslang.model.expression import Point, Term, Variable, applies
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.transforms import REACH, Transform


class IntegrandTails:
    """Of the integral of `value` over the problem and `extra`. `values` gives its logs and signs."""

    def __init__(
        self,
        space: QueryVariables,
        extra: dict[Variable, Law],
        value: Term,
        values: Callable[[Point], tuple[Floats, Floats]],
    ) -> None:
        self.space, self.extra, self.value, self._values = space, extra, value, values
        self.axes = [*space.problem.variables, *extra]

    def pole_signs(self) -> set[float]:
        """The signs with which the integrand grows too fast to integrate, beside a division by zero."""
        signs: set[float] = set()
        for variable in self.axes:
            whole = variable in self.extra and self.extra[variable].is_discrete
            for pole in () if whole else poles_of(self.value, variable):
                around = {v: self.space.scatter.known[v][:64] for v in self.axes}
                place = to_float(Point(around, 1).value(pole))
                gap = np.maximum(1e-6 * np.std(around[variable]), 1e-9 * np.abs(place)) + np.zeros(64)
                for side in (-1, 1):
                    (far, _), (near, sign) = (
                        self._logs_at(around | {variable: place + side * g}) for g in (gap, gap / 1e3)
                    )
                    steep = np.isfinite(far) & (near - far > 0.999 * np.log(1e3))
                    signs.update(np.broadcast_to(sign, steep.shape)[steep].tolist())
        return signs

    def _logs_at(self, values: dict[Variable, Array]) -> tuple[Floats, Floats]:
        point = Point(values, 1)
        logs, signs = self._values(point)
        return logs + self.space.problem.log_density(self.extra, point), signs

    def contribute(self) -> bool:
        """Compares the integrand at far points along each axis with its size about the mode."""
        problem, count = self.space.problem, len(self.extra)
        centre, scores = problem.mode.position[:, None], normal_scores(len(problem.variables) + count)[:, :32]
        near = self._far_logs(centre + problem.mode.basis @ scores[: len(centre)], scores[len(centre) :], 0.0)
        far = []
        if problem.variables:
            z, volumes, _ = rays(problem.mode, problem.joint.is_logarithmic)
            volumes = volumes[:, 3:].ravel()
            far.append(
                self._far_logs(z[:, :, 3:].reshape(len(z), -1), np.ones((count, len(volumes))), volumes)
            )
        for axis, law in enumerate(self.extra.values()):
            logs = np.array([24.0, 40.0, 70.0, REACH])
            steps = np.concatenate([logs, logs * 10]) if any(Transform.of(*law.ends)) else np.exp(logs)
            scores = np.ones((count, 2 * len(steps)))
            scores[axis] = [*steps, *-steps]
            far.append(
                self._far_logs(centre.repeat(scores.shape[1], axis=1), scores, np.log(np.abs(scores[axis])))
            )
        return bool(np.concatenate(far).max() > near.max() - 12)

    def ridge_signs(self) -> set[float]:
        """The signs with which the integrand stays level along a ridge between heavy-tailed unknowns."""
        problem = self.space.problem
        if len(problem.variables) < 2:
            return set()

        def log_integrand(z: Array) -> Array:
            return self._far_logs(z, np.ones((len(self.extra), z.shape[1])), 0.0)

        joint = problem.joint
        axes = np.flatnonzero(joint.has_heavy_tails & joint.is_logarithmic)
        if (tails := ridges(log_integrand, problem.mode, joint.is_logarithmic, axes, joint.cost)) is None:
            return set()
        far = tails.points[:, tails.diverge(tails.log_masses(log_integrand)), -1]
        if not (count := far.shape[1]):
            return set()
        point, _ = problem.place(self.extra, far, np.ones((len(self.extra), count)))
        return set(np.ravel(self._values(point)[1]).tolist())

    def diverge_on_ridge(self) -> bool:
        """Whether an exponential cancels the density's fall along a line, which nodes far out would miss."""
        growths = (part for part in subterms(self.value) if applies(part, fn.exp))
        if not any(len(part.variables) > 1 for part in growths):
            return False
        mode, count = self.space.problem.mode, len(self.space.problem.variables)

        def surface(scores: Array, _: Array) -> Array:
            flat = scores.reshape(len(scores), -1)
            z = mode.position[:, None] + mode.basis @ flat[:count]
            return self._far_logs(z, flat[count:], 0.0).reshape(scores.shape[1:])

        maximum = maximise(surface, np.ones((1, len(self.axes))), np.eye(len(self.axes))[None], rounds=8)
        return bool(np.abs(maximum.basis).max() > 1e4)

    def _far_logs(self, z: Array, scores: Array, volumes: Floats) -> Array:
        point, log_jacobian = self.space.problem.place(self.extra, z, scores)
        logs = (
            self.space.problem.log_density(self.extra, point)
            + log_jacobian
            + volumes
            + self._values(point)[0]
        )
        return np.where(logs < np.inf, logs, -np.inf)
