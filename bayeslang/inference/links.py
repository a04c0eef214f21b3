"""Logarithms taken through a term, where its value itself would round to 0 or 1, or overflow."""

from functools import reduce

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Operator, Point, Term, applies, size_of, variables_of
from bayeslang.model.factors import Factor, Observation, Potential
from bayeslang.model.laws import Parametric
from bayeslang.model.vectors import take, total
from bayeslang.numerics.arithmetic import Floats, to_float
from bayeslang.numerics.weight import Weight

_log_logistic = fn.logistic.rules["log"]
_log_complement = Operator("log_complement", lambda log: np.log(-np.expm1(log)))
_counted = Operator("counted", lambda count, log: np.where(count == 0, 0.0, count * log))
_logistic_counts = Operator(
    "logistic_counts", lambda z, k, n: z * np.where(z < 0, k, k - n) - n * np.log1p(np.exp(-np.abs(z)))
)
"""k log p + (n - k) log(1 - p) for p = logistic(z), with one exponential."""
_MOST_RARER = 2e4
"""Past so many of the rarer outcome the binomial's own formula, which does not cancel, is better."""


def stabilised(factor: Factor) -> Factor:
    """The same factor, from the logs of p and 1 - p if its success probability has a link."""
    if not isinstance(factor, Observation) or not isinstance(factor.law, Parametric):
        return factor
    family, successes = factor.law.family, factor.value
    if family.name == "laplace" and factor.law.size is None and (factor.size or 0) > 100:
        return factor if variables_of(factor.data) else _sorted_laplace(factor.law, *factor.data)
    if family.name not in ("bernoulli", "binomial") or isinstance(successes, Expr):
        return factor
    *counts, p = factor.law.parameters
    trials = counts[0] if counts else 1
    if isinstance(trials, Expr) or (tails := log_tails(p)) is None:
        return factor
    k, n = to_float(successes), to_float(trials)
    if np.max(rarer := np.minimum(k, n - k)) > _MOST_RARER:
        return factor
    coefficient = _log_coefficient(family, n, rarer) if counts else 0
    if applies(p, fn.logistic):
        rows = ops.add(coefficient, _logistic_counts(p.arguments[0], k, n))
    else:
        rows = ops.add(coefficient, _counted(k, tails[0]), _counted(n - k, tails[1]))
    rows = rows if ops.is_number(factor.weight, 1) else _counted(factor.weight, rows)
    return Potential(Weight, rows if size_of(rows) is None else total(rows))


def _sorted_laplace(law: Parametric, values: Floats, weights: Floats) -> Factor:
    """A kink at each row calls for many nodes, so each takes its distances from running sums."""
    values, weights = np.broadcast_arrays(to_float(values), to_float(weights))
    order, middle = np.argsort(values), np.median(values)
    values, weights = values[order] - middle, weights[order]
    counts, sums = (
        np.append(0, np.cumsum(x, dtype=np.longdouble)).astype(float) for x in (weights, weights * values)
    )

    def likelihood(location: Floats, scale: Floats) -> Weight:
        x, scale = to_float(location) - middle, to_float(scale)
        below = np.searchsorted(values, x)
        distance = x * (2 * counts[below] - counts[-1]) + sums[-1] - 2 * sums[below]
        return Weight(-distance / scale - counts[-1] * np.log(2 * scale))

    return Potential(likelihood, *law.parameters)


def _log_coefficient(binomial: type[Family], n: Floats, k: Floats) -> Floats:
    """The binomial coefficient, from the mass at its peak, where little cancels."""
    p = np.maximum(k, 0.25) / np.maximum(n, 1)
    return binomial(n, p).logpdf(k) - k * np.log(p) - (n - k) * np.log1p(-p)


def log_tails(p: Term) -> tuple[Term, Term] | None:
    """log p and log(1 - p), if p is written so that they can be had without rounding it."""
    if not isinstance(p, Apply):
        return None
    if p.operator is fn.logistic:
        return _log_logistic(p.arguments[0]), _log_logistic(ops.negate(p.arguments[0]))
    if p.operator is fn.exp:
        return p.arguments[0], _log_complement(p.arguments[0])
    if hasattr(p.operator, "log_tails"):
        return p.operator.log_tails(*p.arguments)  # type: ignore[no-any-return]
    if p.operator is take and (tails := log_tails(p.arguments[0])):
        return take(tails[0], p.arguments[1]), take(tails[1], p.arguments[1])
    if p.operator is ops.add and len(p.arguments) == 2 and ops.is_number(p.arguments[0], 1):
        tails = log_tails(ops.negate(p.arguments[1]))
        return tails and (tails[1], tails[0])
    return None


def signed_log(term: Term, point: Point) -> tuple[Floats, Floats]:
    """The log of a term's magnitude, and its sign. Overflow and underflow on the way are undone."""
    if applies(term, ops.add) and (tails := log_tails(term)):
        logs = to_float(point.value(tails[0]))
        if not np.isnan(logs).any():
            return logs, 1.0
    value = to_float(point.value(term))
    log = np.log(np.abs(value))
    if not isinstance(term, Apply) or np.isfinite(log).all():
        return log, np.sign(value)
    operator = term.operator
    if operator is fn.exp:
        return to_float(point.value(term.arguments[0])), 1.0
    if operator not in (ops.add, ops.multiply, ops.divide, ops.power):
        return log, np.sign(value)
    logs, signs = zip(*(signed_log(argument, point) for argument in term.arguments), strict=True)
    if operator is ops.add:
        peak = np.nan_to_num(reduce(np.maximum, logs), posinf=0.0, neginf=0.0)
        share = sum(sign * np.exp(part - peak) for part, sign in zip(logs, signs, strict=True))
        careful = np.log(np.abs(share)) + peak, np.sign(share)
    elif operator is ops.power:
        exponent = to_float(point.value(term.arguments[1]))
        sign = np.where(signs[0] == 0, 1.0, signs[0] ** exponent)
        careful = logs[0] * exponent + 0 * sign, sign
    else:
        careful = (sum(logs) if operator is ops.multiply else logs[0] - logs[1]), reduce(np.multiply, signs)
    plain = np.isfinite(log)
    return np.where(plain, log, careful[0]), np.where(plain, np.sign(value), np.nan_to_num(careful[1]))
