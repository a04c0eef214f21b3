"""The numbers that laws and factors give at a batch of points, exact where the points are."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Point
from bayeslang.model.factors import Censored, Condition, Draws, Factor, Observation, Potential, Summary
from bayeslang.model.laws import Categorical, Density, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.ranges import alternatives, has_atoms, law_is_discrete
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight import ZERO, Weight

_LOGPDF_ERROR = 2e-14


def likelihood(factor: Factor, point: Point) -> Weight:
    """The product over the factor's rows."""
    if isinstance(factor, Potential):
        return factor.function(*map(point.value, factor.arguments))
    if isinstance(factor, Condition):
        holds = point.value(factor.event)
        return Weight.of(np.all(holds, axis=0) if factor.size is not None else holds != 0)
    assert isinstance(factor, Draws)
    rows = _row_likelihoods(factor, point)
    if factor.size is None:
        return rows
    if len(rows.shape) <= point.ndim or rows.shape[0] != factor.size:
        shape = np.broadcast_shapes(rows.shape, (factor.size,) + (1,) * point.ndim)
        rows = rows.rearranged(lambda values: np.broadcast_to(values, shape))
    return rows.product()


def _row_likelihoods(factor: Draws, point: Point) -> Weight:
    if isinstance(factor, Censored):
        interval = Interval(point.value(factor.low), point.value(factor.high), low_closed=False)
        each = chance(factor.law, interval, point)
    else:
        assert isinstance(factor, Observation | Summary)
        each = mass(factor.law, point.value(factor.data[0]), point)
    rows = each if ops.is_number(factor.weight, 1) else each ** point.value(factor.weight)
    if isinstance(factor, Summary) and factor.scatter is not None:
        assert isinstance(factor.law, Parametric)
        sd = to_float(point.value(factor.law.parameters[1]))
        rows *= Weight(-to_float(point.value(factor.scatter)) / sd / sd / 2)
    return rows


def mass(law: Law, x: Value, point: Point) -> Weight:
    """The mass or density of `x`. Where a law has both, the points come first."""
    check_time()
    if isinstance(law, Parametric | Truncated):
        marginal = distribution(law, point)
        if any(map(_is_float_array, (x, *map(point.value, law.terms)))) or not marginal.proper:  # type: ignore[attr-defined]
            rounded = to_float(x) if isinstance(x, np.ndarray) else x
            return Weight(marginal.logpdf(rounded), _LOGPDF_ERROR)  # type: ignore[attr-defined]
        return ZERO if isinstance(x, str | tuple) else marginal.density(x)
    if isinstance(law, PointMass):
        return Weight.of(arithmetic.equal(x, point.value(law.value)))
    if isinstance(law, Categorical):
        return _categorical_mass(law, x, point)
    if isinstance(law, Density):
        from bayeslang.inference.normalising import normaliser  # It integrates, and so imports this module.

        inner = point.extended({law.bound[0]: x})
        kernel = mass(law.base, x, point) * Weight.of(inner.value(ops.where(law.region, law.factor, 0)))
        return kernel / normaliser(law, point)
    everything = _combined(law, point, lambda part: mass(part, x, point))
    if (
        not has_atoms(law)
        or law_is_discrete(law)
        or (isinstance(law, Switch) and not isinstance(law.index, Expr))
    ):
        return everything
    atoms = _combined(law, point, lambda part: mass(part, x, point) if has_atoms(part) else ZERO)
    # A hypothesis under which x has mass is infinitely likelier than one under which it has a density.
    rivals = (mass(part, x, point) for part in alternatives(law) if law_is_discrete(part))
    anywhere = reduce(Weight.__add__, rivals, ZERO) if isinstance(law, Switch) else atoms
    return _chosen(anywhere.is_zero, [atoms, everything])


def chance(law: Law, interval: Interval, point: Point) -> Weight:
    """The probability of an interval."""
    if isinstance(law, Mixture | Switch):
        return _combined(law, point, lambda part: chance(part, interval, point))
    if isinstance(law, PointMass):
        return Weight.of(contains(interval, point.value(law.value)))
    if isinstance(law, Categorical):
        parts = (mass(law, x, point) * Weight.of(contains(interval, x)) for x in law.values.tolist())
        return reduce(Weight.__add__, parts)
    if isinstance(law, Density):
        from bayeslang.inference.normalising import normaliser

        return normaliser(law, point, interval) / normaliser(law, point)
    return distribution(law, point).probability(interval)


def contains(interval: Interval, x: Value) -> Value:
    above = arithmetic.at_most if interval.low_closed else arithmetic.less
    below = arithmetic.at_most if interval.high_closed else arithmetic.less
    return np.logical_and(above(interval.low, x), below(x, interval.high))


def distribution(law: Law, point: Point) -> Marginal:
    """A family, or a truncated one, at a batch of points. One that is the same at all points is kept."""
    if law.parents or law.size is not None:
        return _distribution(law, point)
    if "distribution" not in law.__dict__:
        law.__dict__["distribution"] = _distribution(law, point)
    return law.__dict__["distribution"]  # type: ignore[no-any-return]


def _distribution(law: Law, point: Point) -> Marginal:
    if isinstance(law, Parametric):
        values = list(map(point.value, law.parameters))
        if any(map(_is_float_array, values)):
            values = [to_float(value) if isinstance(value, np.ndarray) else value for value in values]
        return law.family(*values)
    if isinstance(law, Truncated):
        from bayeslang.distributions import truncated

        base: Any = distribution(law.base, point)
        return truncated.Truncated(base, point.value(law.low), point.value(law.high))
    raise BayesError("this distribution has no formula", "declare it with `prior`, and ask about that name")


def _is_float_array(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _categorical_mass(law: Categorical, x: Value, point: Point) -> Weight:
    position = _positions(law.values, x)
    if law.probabilities is None:
        return Weight.of(position >= 0) * Weight.of(arithmetic.divide(1, len(law.values)))
    probabilities = point.value(law.probabilities)
    if np.ndim(position) == 0:
        return Weight.of(probabilities[position]) if position >= 0 else ZERO
    if position.ndim <= point.ndim:
        picked = np.take_along_axis(probabilities, position[None], axis=0)[0]
    else:
        check_cells(len(position) * probabilities[0].size if point.ndim else 0)
        picked = np.take_along_axis(probabilities, position, axis=0)
    return Weight.of(arithmetic.where(position >= 0, picked, 0))


def _positions(values: Value, x: Value) -> Value:
    if isinstance(x, np.ndarray) and x.size == len(values) and np.array_equal(x.ravel(), values):
        return np.arange(len(values)).reshape(x.shape)
    if _is_float_array(x) or isinstance(x, float):
        values = arithmetic.array([v if isinstance(v, str | tuple) else float(v) for v in values.tolist()])
    return Position(values.tolist()).function(x)


def _combined(law: Law, point: Point, weigh: Callable[[Law], Weight]) -> Weight:
    """What a mixture or a switch gives, from what its parts give."""
    if isinstance(law, Mixture):
        parts = (
            Weight.of(point.value(w)) * weigh(part)
            for w, part in zip(law.weights, law.components, strict=True)
        )
        return reduce(Weight.__add__, parts)
    assert isinstance(law, Switch)
    index = point.value(law.index)
    if not isinstance(index, np.ndarray):
        return weigh(law.branches[index])
    used = set(index.ravel().tolist()) if index.size < 1000 else set(np.unique(index).tolist())
    return _chosen(index, [weigh(branch) if i in used else ZERO for i, branch in enumerate(law.branches)])


def _chosen(index: Value, weights: list[Weight]) -> Weight:
    if all(weight.exact is not None for weight in weights):
        return Weight.of(ops.select.function(index, *(weight.exact for weight in weights)))
    log = ops.select.function(index, *(weight.log for weight in weights))
    error = ops.select.function(index, *(weight.error + 0.0 for weight in weights))
    return Weight(log, error, max(weight.method for weight in weights))
