"""The joint mode of several unknowns, with any others summed or integrated out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.cases import Case, total_evidence
from bayeslang.inference.mixing import sample
from bayeslang.inference.network import Network
from bayeslang.inference.planning import resolved
from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_element
from bayeslang.model.expression import Term, Variable, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.charts import Chart
from bayeslang.numerics.climbing import climb
from bayeslang.numerics.estimate import Estimate, Method

if TYPE_CHECKING:
    from bayeslang.inference.posterior import Posterior


def joint_mode(posterior: "Posterior", terms: Sequence[Term]) -> list[Estimate]:
    cases, _ = posterior.parts.solved(terms)
    if len(cases) == 1 and hasattr(cases[0].solution, "mode"):
        return cases[0].solution.mode(cases[0].terms)
    discrete = [term for term in terms if is_discrete(term)]
    smooth = [term for term in terms if not is_discrete(term)]
    if not all(isinstance(term, Variable) or is_element(term) for term in smooth):
        raise BayesError("a joint mode is of unknowns, not of expressions", "ask for each `mode` on its own")
    if not discrete:
        return _summit(posterior, smooth)[1]
    columns, weights = posterior.outcomes(discrete)
    best: tuple[float, list[Estimate]] = (-np.inf, [])
    for row in np.argsort(-weights.log, kind="stable")[: 50 if smooth else 1].tolist():
        values = [column.tolist()[row] for column in columns]
        given = posterior.given(ops.both(*map(ops.equal, discrete, values)))
        height, found = _summit(given, smooth) if smooth else (0.0, [])
        if height > best[0]:
            rest = iter(found), (Estimate(value, 0.0, weights.method) for value in values)
            best = height, [next(rest[is_discrete(term)]) for term in terms]
    return best[1]


def _log_density(posterior: "Posterior", terms: list[Term], values: list[float]) -> float:
    """Up to a constant, it is the evidence once the terms are set to the values."""
    observed = Network.joined(posterior.parts.linked_to(variables_of(terms))).factors
    network = Network.of([*observed, Condition(ops.both(*map(ops.equal, terms, values)))])
    density = total_evidence(resolved(Case(network, {})))
    if density.method == Method.SAMPLING:
        raise AccuracyError(
            "this joint density needs sampling, which cannot place its peak", "ask for each `mean`"
        )
    return float(density.log)


def _summit(posterior: "Posterior", terms: list[Term]) -> tuple[float, list[Estimate]]:
    """Climbs in unconstrained coordinates from the best of some draws, then again with a finer step."""
    ranges = [tuple(map(to_float, bounds(term)[:2])) for term in terms]
    charts = [Chart.of(*ends) for ends in ranges]

    def place(z: Array) -> Array:
        return np.array([chart.place(row, *ends) for chart, row, ends in zip(charts, z, ranges, strict=True)])

    def surface(z: Array, _: Array | None = None) -> Array:
        points = place(z).reshape(len(terms), -1).T.tolist()
        heights = [_log_density(posterior, terms, point) for point in points]
        return np.reshape(heights, z.shape[1:])

    draws = sample(posterior.parts.solved(terms), 60, np.random.default_rng(0))
    z = np.array(
        [c.unconstrained(to_float(x), *ends) for c, x, ends in zip(charts, draws, ranges, strict=True)]
    )
    z = z[:, np.isfinite(z).all(axis=0)]
    summit = climb(surface, z.T[[surface(z).argmax()]], np.diag(z.std(axis=1))[None])
    coarse = climb(surface, summit.position, summit.basis, step=4e-3, near=1e-4)
    fine = climb(surface, coarse.position, coarse.basis, step=1e-3, near=1e-5)
    before, after = place(coarse.position[0]), place(fine.position[0])
    spreads = np.std(draws, axis=1)
    errors = np.abs(after - before) + 1e-8 * spreads
    level = np.abs(summit.basis).max() > 1e3 * z.std(axis=1).max() and np.abs(summit.position).max() < 20
    if level or not np.all(errors < 1e-3 * spreads) or not np.isfinite(fine.height[0]):
        raise AccuracyError("the joint density has no smooth peak to find", "ask for the `mean` or `median`")
    return fine.height[0], [
        Estimate(*pair, Method.QUADRATURE) for pair in zip(after.tolist(), errors.tolist(), strict=True)
    ]
