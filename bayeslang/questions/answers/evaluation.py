"""What a script or an application asks of a marginal: `pdf`, `cdf`, `quantile` and draws."""

import math
from fractions import Fraction
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import HALF, Array, Floats, Numeric, Value, are_labels, to_float, written
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import current_run
from bayeslang.numerics.weight import Weight
from bayeslang.render.plain import key_text


def applied(marginal: Marginal, word: str, at: Any) -> Estimate | Weight:
    if are_labels(at) and not (word == "pdf" and has_labels(marginal)):
        raise BayesError(f"`{word}` needs a number here, not a label")
    if word == "quantile":
        return quantile(marginal, at)
    return marginal.density(at) if word == "pdf" else marginal.probability(Interval(-math.inf, at))


def quantile(marginal: Marginal, level: Numeric) -> Estimate:
    """The levels 0 and 1 give the support's ends."""
    if not np.all(inside := arithmetic.at_most(0, level) & arithmetic.at_most(level, 1)):
        wrong = arithmetic.scalar(np.asanyarray(level).ravel()[np.argmin(inside)])
        hint = f"for {key_text(wrong)} percent, write `{key_text(wrong)}%`" if 1 < wrong <= 100 else None
        raise BayesError(f"a quantile's level lies between 0 and 1, not at {key_text(wrong)}", hint)
    if isinstance(level, np.ndarray):
        at_end = (level == 0) | (level == 1)
        value, error, method = marginal.quantile(
            arithmetic.masked(at_end, HALF, level) if at_end.any() else level
        )
        for end, bound in enumerate(marginal.support):
            value = arithmetic.where(level == end, bound, value) if np.any(level == end) else value
        return Estimate(value, np.where(at_end, 0.0, error), method)
    if level in (0, 1):
        return Estimate.of(marginal.support[int(level)])
    return (
        marginal.quantile(arithmetic.subtract(1, level), True) if level > HALF else marginal.quantile(level)
    )


def evaluated(marginal: Marginal, word: str, argument: ArrayLike) -> Floats:
    """One of the functions for an application: a float or an array of floats, in the argument's shape."""
    at = np.asarray(argument)
    if at.dtype.kind == "f" and np.isnan(at).any():
        raise BayesError(f"`{word}` cannot take NaN")
    if not at.size:
        return np.empty(at.shape)
    flat: Value = at.ravel().astype(object) if at.dtype.kind == "U" else at.ravel()
    if not at.ndim:
        flat = written(at.item()) if at.dtype.kind == "f" and np.isfinite(at) else at.item()
    result = applied(marginal, word, flat)
    value = to_float((result.estimate() if isinstance(result, Weight) else result).value)
    return np.broadcast_to(value, at.size).reshape(at.shape).copy() if at.ndim else value


def checked_count(count: Value) -> int:
    if not isinstance(count, int | float | Fraction | np.integer) or not (count >= 1 and count % 1 == 0):
        shown = "a list" if isinstance(count, np.ndarray) else key_text(count)
        raise BayesError(f"the number of draws must be a whole number from 1 up, not {shown}")
    if count > (limit := current_run().limits.output_values):
        raise LimitError(f"{key_text(count)} draws are past the limit of {limit:,} values of output")
    return int(count)


def drawn(marginal: Marginal, count: int, rng: "np.random.Generator") -> Array:
    draws = marginal.sample(rng, checked_count(count))
    return to_float(draws) if draws.dtype == object and not are_labels(draws) else draws


def has_labels(marginal: Marginal) -> TypeGuard[Table]:
    return isinstance(marginal, Table) and marginal.labelled
