"""The errors of operations on constants, and the logarithms in which a tiny constant keeps its digits."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.errors import AccuracyError, Span
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.interpreter.values.kinds import NUMBER, NUMERIC
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model.expression import Expr, Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Mask, Value, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method, magnitude
from bayeslang.numerics.weight import Weight

EXACT_TYPES = (int, Fraction, bool)


def result_estimate(
    operation: Callable[..., Term], operands: Sequence[Quantity], result: Value, span: Span
) -> Estimate:
    """A constant result with its error: its rounding, and how far it moves as each operand does."""
    method = max((operand.method for operand in operands), default=Method.EXACT)
    if method == Method.EXACT and not isinstance(result, float):
        return Estimate.certain(result, method)
    terms, centre = [operand.term for operand in operands], to_float(result)
    error = 0.0 if is_exact(result) else 4 * EPSILON * magnitude(centre)
    for i, operand in enumerate(operands):
        if np.any(operand.error) and operand.kind in NUMERIC:
            ends = (to_float(operand.term) + step for step in (operand.error, -operand.error))
            moves = [np.abs(to_float(operation(*terms[:i], end, *terms[i + 1 :])) - centre) for end in ends]
            error = error + np.fmax(np.fmax(*moves), 0.0)
    if np.asarray(result).dtype != bool:
        return Estimate.certain(result, max(method, Method.CLOSED_FORM))._replace(
            error=arithmetic.scalar(error)
        )
    if np.any((error > 0) & ~_are_tied(operands, method)):
        message = f"{quoted(span)} is too close to call: its sides differ by less than their error"
        raise AccuracyError(message, "compare with a margin, as in `abs(a - b) < 0.01`", span)
    return Estimate.certain(result, method)


def _are_tied(operands: Sequence[Quantity], method: Method) -> Mask:
    """Whether two sides agree in every bit, by formula or because they were computed alike."""
    if len(operands) != 2 or any(each.kind not in NUMERIC for each in operands):
        return np.False_
    a, b = operands
    alike = method < Method.QUADRATURE or np.equal(a.error, b.error)
    return np.logical_and(alike, arithmetic.equal(a.term, b.term))


def as_weight(quantity: Quantity) -> Weight | None:
    """A single constant that is finite and not negative, in the form that does not under- or overflow."""
    term = quantity.term
    if isinstance(term, Expr | np.ndarray):
        return None
    if quantity.weight:
        return quantity.weight
    if not quantity.is_approximate:
        return Weight.of(term) if 0 <= term < math.inf else None
    if 0 < term < math.inf:
        return Weight(arithmetic.log(term), quantity.error / to_float(term) + EPSILON, quantity.method)
    return None


def by_logarithms(symbol: str, left: Quantity, right: Quantity) -> Quantity | None:
    """Sums, products and powers of positive constants keep their digits past the range of floats."""
    if not (a := as_weight(left)) or not np.isfinite(a.log):
        return None
    if symbol == "^" and type(right.term) in EXACT_TYPES and not right.is_approximate:
        return Quantity.of(a**right.term)
    if symbol not in "+*/" or not (b := as_weight(right)) or not np.isfinite(b.log):
        return None
    return Quantity.of(a + b if symbol == "+" else a * b if symbol == "*" else a / b)


def perturbed(quantity: Quantity, perturbation: Perturbation) -> Quantity:
    """A number that has been moved has no error left, or that would be counted again."""
    if quantity.kind != NUMBER or not quantity.is_approximate:
        return quantity
    if (weight := quantity.weight) is not None:
        log = weight.log + perturbation.directions(quantity.term) * weight.log_error
        weight = Weight(log, 0.0, weight.method)
    return quantity._replace(term=perturbation.value(quantity.estimate), error=0.0, weight=weight)
