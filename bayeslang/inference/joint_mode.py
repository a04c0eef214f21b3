"""The joint mode of several unknowns, with any others summed or integrated out."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.distributions.close_calls import rivals, too_close
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.cases.expansion import evidence
from bayeslang.inference.cases.mixing import sample
from bayeslang.inference.network import Network
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_element
from bayeslang.model.expression import Term, Variable
from bayeslang.model.factors import Condition
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.transforms import Transform

LogDensity = Callable[[Array], Array]
_END = 30.0
"""An unconstrained coordinate this far out stands for the end of its range."""
_NOISE = 1e-9


def joint_mode(posterior: Posterior, terms: Sequence[Term]) -> list[Estimate]:
    if solved := posterior.finite_solver(terms):
        return solved[0].mode(solved[1])
    discrete = [term for term in terms if is_discrete(term)]
    smooth = [term for term in terms if not is_discrete(term)]
    if not all(isinstance(term, Variable) or is_element(term) for term in smooth):
        raise BayesError("a joint mode is of unknowns, not of expressions", "ask for each `mode` on its own")
    if mixed := [term for term in smooth if posterior.marginal(term).atoms()]:
        return _points_first(posterior, terms, mixed[0])
    if not discrete:
        return _maximum(posterior, smooth)[1]
    columns, weights = posterior.outcomes(discrete)
    if not smooth and len(rivals(weights)):
        raise too_close("the joint mode")
    best: tuple[float, list[Estimate]] = (-np.inf, [])
    for row in np.argsort(-weights.log, kind="stable")[: 50 if smooth else 1].tolist():
        values = [column.tolist()[row] for column in columns]
        given = posterior.given(ops.both(*map(ops.equal, discrete, values)))
        log, found = _maximum(given, smooth) if smooth else (0.0, [])
        if log > best[0]:
            rest = iter(found), (Estimate(value, 0.0, weights.method) for value in values)
            best = log, [next(rest[is_discrete(term)]) for term in terms]
    return best[1]


def _points_first(posterior: Posterior, terms: Sequence[Term], first: Term) -> list[Estimate]:
    """An unknown with both point masses and a density has its mode on a point."""
    atoms = posterior.marginal(first).atoms()
    assert atoms is not None
    if len(atoms.values) > 1:
        raise AccuracyError(
            "a joint mode cannot weigh several point masses against a density",
            "ask for each `mode` on its own",
        )
    (value,), others = atoms.values.tolist(), [term for term in terms if term is not first]
    rest = iter(joint_mode(posterior.given(ops.equal(first, value)), others) if others else ())
    return [Estimate.of(value) if term is first else next(rest) for term in terms]


def _log_density(posterior: Posterior, terms: list[Term], values: list[float]) -> float:
    """Up to a constant, it is the evidence once the terms are set to the values."""
    observed = posterior.parts.network_of(terms).factors
    network = Network.of([*observed, Condition(ops.both(*map(ops.equal, terms, values)))])
    density = evidence(network)
    if density.method == Method.SAMPLING:
        raise AccuracyError(
            "this joint density needs sampling, which cannot place its peak", "ask for each `mean`"
        )
    return float(density.log)


def _maximum(posterior: Posterior, terms: list[Term]) -> tuple[float, list[Estimate]]:
    """Searches in unconstrained coordinates from the best of some draws, then again with a finer step."""
    ranges = [tuple(map(to_float, posterior.marginal(term).support)) for term in terms]
    transforms = [Transform.of(*ends) for ends in ranges]

    def place(z: Array) -> Array:
        return np.array(
            [
                transform.constrain(row, *ends)
                for transform, row, ends in zip(transforms, z, ranges, strict=True)
            ]
        )

    def log_density(z: Array, _: Array | None = None) -> Array:
        points = place(z).reshape(len(terms), -1).T.tolist()
        logs = [_log_density(posterior, terms, point) for point in points]
        return np.reshape(logs, z.shape[1:])

    draws = to_float(np.array(sample(posterior.parts.weighted_cases(terms), 60, np.random.default_rng(0))))
    z = np.array([c.unconstrained(x, *ends) for c, x, ends in zip(transforms, draws, ranges, strict=True)])
    z = z[:, np.isfinite(z).all(axis=0)]
    spreads, steps = np.std(draws, axis=1), z.std(axis=1)
    position = maximise(
        log_density, z.T[[log_density(z).argmax()]], np.diag(steps)[None], rounds=25
    ).position[0]
    free = np.ones(len(terms), dtype=bool)
    for _ in terms:
        position, free = _to_the_ends(log_density, position, free, transforms)
    before, position = _polished(log_density, position, free, steps)
    peak, log = place(position), log_density(position[:, None])[0]
    ends = np.where(position > 0, *np.array(ranges).T[::-1])
    errors = np.abs(peak - place(before)) + 5e-9 * spreads
    if not np.all(errors < 1e-3 * spreads) or not _is_top(log_density, position, free, steps, log):
        raise AccuracyError("the joint density has no smooth peak to find", "ask for the `mean` or `median`")
    found = zip(np.where(free, peak, ends).tolist(), errors.tolist(), strict=True)
    return log, [Estimate(*pair, Method.QUADRATURE) for pair in found]


def _to_the_ends(
    log_density: LogDensity, z: Array, free: Array, transforms: list[Transform]
) -> tuple[Array, Array]:
    """Fixes each coordinate at an end of its range, if the density is highest there."""
    z, free = z.copy(), free.copy()
    for axis, transform in enumerate(transforms):
        for side in (side for side, finite in zip((-1, 1), transform, strict=True) if finite and free[axis]):
            trials = np.repeat(z[:, None], 4, axis=1)
            trials[axis, 1:] = side * np.array([_END, 12.0, 3.0])
            here, end, near, inside = log_density(trials)
            if end > max(here, near) - _NOISE and end > inside + _NOISE:
                z[axis], free[axis] = side * _END, False
    return z, free


def _polished(log_density: LogDensity, z: Array, free: Array, steps: Array) -> tuple[Array, Array]:
    """The peak along the free coordinates, roughly and finely."""
    if not free.any():
        return z, z

    def filled(part: Array) -> Array:
        whole = np.multiply.outer(z, np.ones(part.shape[1:]))
        whole[free] = part
        return whole

    def along(part: Array, _: Array | None = None) -> Array:
        return log_density(filled(part))

    rough = maximise(along, z[None, free], np.diag(steps[free])[None], rounds=25)
    near = maximise(along, rough.position, rough.basis, rounds=12, step=4e-3, near=1e-4)
    # One more Newton step, in a basis in which the curvature is 1, with slopes of the fourth order.
    place, basis, gaps = near.position[0], near.basis[0], np.array([0.005, 0.01, 0.02])
    ahead, behind = (along(place[:, None, None] + side * basis[..., None] * gaps) for side in (1, -1))
    slopes = (ahead - behind) / (2 * gaps)
    fine, coarse = (basis @ (4 * slopes[:, i] - slopes[:, i + 1]) / 3 for i in (0, 1))
    return filled(place + coarse + np.sign(coarse - fine) * np.abs(fine) / 1e3), filled(place + fine)


def _is_top(log_density: LogDensity, z: Array, free: Array, steps: Array, log: float) -> bool:
    """Whether the density falls on both sides along each free coordinate, and is not cut off there."""
    moves = np.diag(steps / 100)[:, free]
    around = log_density(z[:, None] + np.hstack([moves, -moves]))
    return bool(log > -np.inf and np.all((around < log - _NOISE) & (around > -np.inf)))
