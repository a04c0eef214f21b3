"""One step of a differential equation, by an explicit method or by an implicit one for where it is stiff.

Each gives the change of the state, and an estimate of its error. Both take the slope at each end of the step,
so that a jump anywhere in it shows. The last axis of every array runs through a batch of points.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.rules import lobatto

Slope = Callable[[Array, Array, Sequence[Array]], Array]
"""From the time, the state and the parameters to the state's rate of change."""

_SUBSTEPS = (14, 12, 10, 8, 6, 4, 2)
"""The most come first, so that those still running are the start of an array."""
_STAGES = (7, 6)
_MOST_ITERATIONS = 12
EXPLICIT_POWER, IMPLICIT_POWER = 2 * len(_SUBSTEPS) - 1, 2 * _STAGES[1] - 1
"""The powers of the step's length with which the estimates of error grow."""


class OdeStep(NamedTuple):
    time: Array
    length: Array
    state: Array
    parameters: Sequence[Array]

    def at(self, chosen: Array) -> "OdeStep":
        time, length, state, *parameters = (x[..., chosen] for x in (*self[:3], *self.parameters))
        return OdeStep(time, length, state, parameters)

    def repeated(self, times: int) -> "OdeStep":
        time, length, state, *rest = (np.concatenate([x] * times, -1) for x in (*self[:3], *self.parameters))
        return OdeStep(time, length, state, rest)

    @property
    def ends(self) -> tuple[Array, Array]:
        """Just inside it, where a slope that jumps at an end has the value of the step's own side."""
        end = self.time + self.length
        inside = np.minimum(16 * EPSILON * end, self.length / 4)
        return self.time + inside, end - inside


def extrapolated(slope: Slope, step: OdeStep) -> tuple[Array, Array]:
    """The midpoint rule in several numbers of substeps, extrapolated to substeps of length 0.

    This is the method of Gragg (1965) and of Bulirsch and Stoer (1966). All the numbers of substeps go as one
    array, so its high order costs few calls of NumPy.
    """
    count, copies = len(step.time), step.repeated(len(_SUBSTEPS))
    (t, _, y, parameters), last = copies, copies.ends[1]
    h = (step.length / np.array(_SUBSTEPS)[:, None]).ravel()
    before, change = (
        np.zeros(y.shape),
        h * np.tile(slope(step.ends[0], step.state, step.parameters), len(_SUBSTEPS)),
    )
    results = []
    for done in range(1, _SUBSTEPS[0] + 1):
        after = slope(np.minimum(t + done * h, last), y + change, parameters)
        after *= 2 * h
        after += before
        if done in _SUBSTEPS:
            results.append((before[:, -count:] + 2 * change[:, -count:] + after[:, -count:]) / 4)
            running = (x[..., :-count] for x in (t, y, h, last, change, after, *parameters))
            t, y, h, last, change, after, *parameters = running
        before, change = change, after
    change, error = np.tensordot(_weights(), results, 1)
    return change, error


@cache
def _weights() -> Array:
    """Those of the polynomial in h² at 0; and how they differ if the result of most substeps is left out."""

    def lagrange(counts: Sequence[int]) -> list[float]:
        return [float(np.prod([n * n / (n * n - m * m) for m in counts if m != n])) for n in counts]

    weights = lagrange(counts := _SUBSTEPS[::-1])
    return np.array([weights, np.subtract(weights, [*lagrange(counts[:-1]), 0])])


def collocated(slope: Slope, step: OdeStep, negligible: Array) -> tuple[Array, Array]:
    """Two Lobatto IIIC methods at once, whose stages `Z = h A f(y + Z)` are found by Newton's method.

    In the eigenvectors of A each stage has a small system of its own (Hairer and Wanner, Solving Ordinary
    Differential Equations II, IV.5 and IV.8). The iteration ends when its corrections are `negligible`.
    """
    nodes, matrix, values, vectors, inverse = _tableau()
    (parts, count), copies = step.state.shape, step.repeated(len(nodes))
    times = np.clip(step.time + nodes[:, None] * step.length, *step.ends).ravel()
    scaled = step.length[:, None, None] * jacobians(slope, step)
    systems = _inverses(np.eye(parts) - values[:, None, None, None] * scaled)
    stages = np.zeros((parts, len(nodes), count))
    for _ in range(_MOST_ITERATIONS):
        slopes = slope(times, copies.state + stages.reshape(parts, -1), copies.parameters)
        residuals = inverse @ (step.length * (matrix @ slopes.reshape(stages.shape)) - stages)
        correction = (vectors @ np.einsum("spij,jsp->isp", systems, residuals)).real
        stages += correction
        if not np.any((unsettled := np.maximum(abs(correction).max(axis=1) - negligible, 0)) > 0):
            break
    change = stages[:, _STAGES[0] - 1]
    return change, abs(change - stages[:, -1]) + unsettled


@cache
def _tableau() -> tuple[Array, ...]:
    """The nodes and the matrix A of both methods; and A's eigenvalues, eigenvectors and their inverse."""
    (nodes, matrix), (more_nodes, other) = map(_lobatto, _STAGES)
    gap = np.zeros(_STAGES)
    values, vectors = np.linalg.eig(both := np.block([[matrix, gap], [gap.T, other]]))
    return np.append(nodes, more_nodes), both, values, vectors, np.linalg.inv(vectors)


def _lobatto(stages: int) -> tuple[Array, Array]:
    """Each row gives the first node its weight, and integrates polynomials of degree `stages - 2` exactly."""
    x = np.array([-1, *lobatto(stages).nodes[1:-1], 1])
    integrals = legendre.legval(x, legendre.legint(np.eye(stages - 1), lbnd=-1)) / 2
    conditions = np.vstack([np.eye(1, stages), legendre.legvander(x, stages - 2).T])
    wanted = np.vstack([np.full(stages, 1 / (stages * (stages - 1))), integrals])
    return (x + 1) / 2, np.linalg.solve(conditions, wanted).T


def _inverses(matrices: Array) -> Array:
    """NumPy refuses a whole batch for one singular matrix. Then all the steps fail, and are shortened."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        return np.full(matrices.shape, np.nan)


def jacobians(slope: Slope, step: OdeStep) -> Array:
    """For each point, the slope's derivatives in the state. They are needed only roughly."""
    (parts, count), sizes = step.state.shape, abs(step.state)
    moves, copies = EPSILON**0.5 * (sizes + 1e-6 * sizes.max(axis=0) + 1e-100), step.repeated(parts + 1)
    moved = copies.state + (np.eye(parts, parts + 1)[..., None] * moves[:, None]).reshape(parts, -1)
    slopes = slope(copies.ends[0], moved, copies.parameters).reshape(parts, -1, count)
    derivatives = (slopes[:, :-1] - slopes[:, -1:]) / moves
    return np.asarray(np.nan_to_num(derivatives, posinf=0.0, neginf=0.0).transpose(2, 0, 1))
