"""The log masses of known counts under the families of regression, as stable terms with exact gradients."""

import math
from itertools import pairwise

import numpy as np

from bayeslang.compiler.factors import times_log
from bayeslang.compiler.stable import log_of
from bayeslang.distributions.families.negbinomial import NegBinomial
from bayeslang.distributions.ordinal import Ordinal
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Operator, Term, applies, size_of
from bayeslang.model.laws import Parametric
from bayeslang.model.vectors import stack, take
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_gamma, log_rising

_MOST_EVENTS = 1e5
"""Past this count, the terms of a negative binomial cancel by more than the family's own formula does."""


def log_count_mass(law: Parametric, x: Term) -> Term | None:
    """For each row. None where there is no such form."""
    if isinstance(x, Expr | str | tuple) or not (
        law.family is NegBinomial or issubclass(law.family, Ordinal)
    ):
        return None
    counts = np.asarray(to_float(x))
    if np.any(
        (counts % 1 != 0) | (counts < law.support.low) | (counts > min(law.support.high, _MOST_EVENTS))
    ):
        return None
    whole = counts.astype(np.int64) if counts.ndim else int(counts)
    return (_negative_binomial if law.family is NegBinomial else _ordinal)(whole, *law.parameters)


def _ordinal(level: Array | int, *parameters: Term) -> Term:
    """`logistic(high - eta) - logistic(low - eta)` as three factors, in which nothing cancels."""
    eta, *cuts = parameters
    low, high = (_at(level - 1, ends) for ends in ([-math.inf, *cuts], [*cuts, math.inf]))
    gaps = (fn.log(fn.one_minus_exp(ops.subtract(a, b))) for a, b in pairwise(cuts))
    outside = ops.add(fn.softplus(ops.subtract(eta, high)), fn.softplus(ops.subtract(low, eta)))
    return ops.subtract(_at(level - 1, [0.0, *gaps, 0.0]), outside)


def _at(index: Array | int, options: list[Term]) -> Term:
    return ops.select(index, *options) if any(map(size_of, options)) else take(stack(*options), index)


def _negative_binomial(count: Array | int, *parameters: Term) -> Term | None:
    """By the log odds of a failure, which keep their digits where r is large and p next to 1."""
    r, p = parameters
    if applies(p, fn.logistic):
        odds = ops.negate(p.arguments[0])
    elif applies(p, ops.divide) and (rest := _beside_one(p)) is not None:
        odds = log_of(rest)
    else:
        return None
    ways = _log_ways(count, r)
    if isinstance(r, Expr) and r.size is None and isinstance(count, np.ndarray):
        distinct, places = np.unique(
            count, return_inverse=True
        )  # Counts repeat, and this part is the slow one.
        ways = Apply(take, (_log_ways(distinct, r), places), len(count))
    successes, failures = ops.multiply(r, fn.softplus(odds)), times_log(count, fn.softplus(ops.negate(odds)))
    return ops.subtract(ways, ops.add(successes, failures))


def _beside_one(ratio: Apply) -> Term | None:
    """The x of `1 / (1 + x)`."""
    top, bottom = ratio.arguments
    is_so = ops.is_number(top, 1) and applies(bottom, ops.add) and ops.is_number(bottom.arguments[0], 1)
    return ops.add(*bottom.arguments[1:]) if is_so else None


def _ways(count: Value, r: Value) -> Floats:
    count, r = to_float(count), to_float(r)
    return log_rising(r, count, r + count) - log_gamma(count + 1)


def _ways_slope(count: Value, r: Value) -> Floats:
    slope: Floats = scipy.digamma(to_float(count) + to_float(r)) - scipy.digamma(to_float(r))
    return slope


_slope = Operator("digamma difference", _ways_slope)
_log_ways = Operator("log ways", _ways, derivative=lambda _, count, r: _slope(count, r))
"""The logarithm of `choose(count + r - 1, count)`."""
