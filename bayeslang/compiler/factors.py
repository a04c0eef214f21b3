"""Factors in the forms in which a density is evaluated at many points."""

import numpy as np

from bayeslang.compiler.stable import complement, log_of, saturates, stable
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Apply,
    Operator,
    Term,
    applies,
    as_value,
    rewriter,
    rule_of,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Factor, LogFactor, Observation, Potential
from bayeslang.model.laws import Parametric
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.numerics.arithmetic import EPSILON, Floats, to_float, unboxed
from bayeslang.numerics.branching import anywhere, everywhere
from bayeslang.numerics.special import differences
from bayeslang.numerics.weight import Weight

_MOST_EVENTS = 2e4
"""A kernel's logarithms cancel against its constant, at a cost of about one rounding for each event.
Past this many, the family's own formula is used, and the parameter is far from saturated."""
_MANY_ROWS = 100


times_log = Operator(
    "xlogy",
    lambda *values: differences.times_log(*map(to_float, values)),
    derivative=lambda i, *operands: operands[1 - i],
)


def rounded(term: Term) -> Term:
    """`term` with its vectors of fractions given their floats, once rather than at each evaluation."""

    def with_floats(part: Term) -> Term | None:
        if isinstance(part, np.ndarray):
            return unboxed(part)
        if applies(part, ops.multiply) and any(rule_of(x, "is_step") for x in part.arguments):
            # A fraction times an event is worked out exactly, which is wasted once a float joins them.
            return Apply(ops.multiply, tuple(map(change, sorted(part.arguments, key=is_discrete))), part.size)
        return part if isinstance(part, Apply) and isinstance(part.operator, vectors.Position) else None

    change = rewriter(with_floats, refold=False)
    return change(term)


def stabilised(factor: Factor) -> list[Factor]:
    """Factors with the same product, whose logarithms are right where a parameter saturates."""
    if is_saturating := saturates(*factor.terms):
        factor = factor.map(stable)
    if not isinstance(factor, Observation) or not isinstance(law := factor.law, Parametric):
        return [factor]
    if law.family.has_kink and law.size is None and (factor.size or 0) > _MANY_ROWS:
        return [factor if variables_of(factor.data) else _sorted_laplace(law, *map(_floats, factor.data))]
    if not is_saturating or not law.family.has_kernel or variables_of([factor.value, *law.parameters[:-1]]):
        return [factor]
    return _from_kernel(factor, law) if saturates(law.parameters[-1]) else [factor]


def summed(rows: Term, count: int | None) -> Term:
    """Of `count` rows. What they all add, or are multiplied by, is taken out, to save passes over them."""
    if count is None:
        return rows
    if size_of(rows) is None:
        return ops.multiply(count, rows)
    if applies(rows, ops.add):
        return ops.add(*(summed(part, count) for part in rows.arguments))
    if applies(rows, ops.multiply) and isinstance(constant := rows.arguments[0], (int, float)):
        return ops.multiply(constant, summed(ops.multiply(*rows.arguments[1:]), count))
    return vectors.total(rows)


def _floats(term: Term) -> Floats:
    return to_float(as_value(term))


def _from_kernel(factor: Observation, law: Parametric) -> list[Factor]:
    value, *others = map(_floats, (factor.value, *law.parameters[:-1]))
    parameter = law.parameters[-1]
    successes, failures, exposure = kernel = law.family.kernel(value, *others)
    events: Floats = np.where(exposure > 0, successes, np.minimum(successes, failures))
    if anywhere(many := events > _MOST_EVENTS):
        if everywhere(many):
            return [factor]
        return [factor.rows(np.flatnonzero(many)), *stabilised(factor.rows(np.flatnonzero(~many)))]
    if not applies(parameter, fn.logistic) or anywhere(exposure):
        rest = times_log(failures, log_of(complement(parameter))) if anywhere(failures) else 0
        rows = ops.add(times_log(successes, log_of(parameter)), rest, ops.multiply(-exposure, parameter))
    else:
        rows = _logistic_rows(parameter.arguments[0], successes, failures)
    # The constant comes from near the likelihood's peak, where the least cancels.
    peak = (successes + 0.25) / np.where(exposure > 0, exposure, successes + failures + 0.5)
    parts = [law.family(*others, peak).logpdf(value) - kernel.log(peak), rows]
    parts = parts if ops.is_number(factor.weight, 1) else [times_log(factor.weight, ops.add(*parts))]
    error = 32 * EPSILON * np.sum(events + 1) * min(to_float(bounds(factor.weight).high), _MOST_EVENTS)
    return [LogFactor(ops.add(*(summed(part, factor.size) for part in parts)), float(error))]


def _logistic_rows(z: Term, successes: Floats, failures: Floats) -> Term:
    """k log p + (n - k) log(1 - p) is k z - n softplus(z). Little cancels if k is the rarer outcome."""
    z = ops.multiply(np.where(successes > failures, -1.0, 1.0)[()], z)
    rarer, trials = np.minimum(successes, failures), np.asarray(successes + failures)
    # The compiler has a quick form for a plain sum of softplus, which costs a rounding for each trial.
    is_plain = trials.min() == trials.max() <= _MOST_EVENTS
    rest = ops.multiply(-trials.item(0) if is_plain else -trials[()], fn.softplus(z))
    return ops.add(ops.multiply(rarer, z), rest) if anywhere(rarer) else rest


def _sorted_laplace(law: Parametric, values: Floats, weights: Floats) -> Factor:
    """A kink at each row calls for many nodes, so each takes its distances from running sums."""
    values, weights = np.broadcast_arrays(values, weights)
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
