"""How far off a constant may be, and how a tiny one keeps its digits."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.errors import AccuracyError, Span
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.interpreter.values.types import NUMBER, NUMERIC, Doubt, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model.expression import Expr, Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Value, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight

EXACT_TYPES = (int, Fraction, bool)


def doubt_of(
    operation: Callable[..., Term], operands: Sequence[Quantity], result: Value, span: Span
) -> Doubt | None:
    """The error of a constant result: its rounding, and how far it moves as each operand does."""
    doubts = {i: operand.doubt for i, operand in enumerate(operands) if operand.doubt}
    if not doubts and not isinstance(result, float):
        return None
    method = max((doubt.method for doubt in doubts.values()), default=Method.CLOSED_FORM)
    terms, centre = [operand.term for operand in operands], to_float(result)
    error = 0.0 if is_exact(result) else 4 * EPSILON * np.where(np.isfinite(centre), np.abs(centre), 0.0)
    for i, doubt in doubts.items():
        if np.any(doubt.error) and operands[i].kind in NUMERIC:
            ends = (to_float(terms[i]) + step for step in (doubt.error, -doubt.error))
            moves = [np.abs(to_float(operation(*terms[:i], end, *terms[i + 1 :])) - centre) for end in ends]
            error = error + np.fmax(np.fmax(*moves), 0.0)
    if np.asarray(result).dtype != bool:
        return Doubt(arithmetic.scalar(error), method)
    if np.any((error > 0) & ~_are_tied(operands, method)):
        message = f"{quoted(span)} is too close to call: its sides differ by less than their error"
        raise AccuracyError(message, "compare with a margin, as in `abs(a - b) < 0.01`", span)
    return Doubt(0.0, method)


def _are_tied(operands: Sequence[Quantity], method: Method) -> Value:
    """Whether two sides agree in every bit, by formula or because they were computed alike."""
    if len(operands) != 2 or any(each.kind not in NUMERIC for each in operands):
        return np.False_
    a, b = operands
    first, second = (each.doubt.error if each.doubt else 0.0 for each in operands)
    alike = method < Method.QUADRATURE or np.equal(first, second)
    return np.logical_and(alike, arithmetic.equal(a.term, b.term))


def weight_of(quantity: Quantity) -> Weight | None:
    """A single constant that is finite and not negative, in the form that does not under- or overflow."""
    term, _, _, doubt = quantity
    if isinstance(term, Expr | np.ndarray):
        return None
    if doubt and doubt.weight:
        return doubt.weight
    if doubt and 0 < term < math.inf:
        return Weight(arithmetic.log(term), doubt.error / to_float(term) + EPSILON, doubt.method)
    return Weight.of(term) if not doubt and 0 <= term < math.inf else None


def weighed(weight: Weight) -> Quantity:
    value, error, method = weight.estimate()
    return Quantity(value, doubt=None if method == Method.EXACT else Doubt(error, method, weight))


def by_logarithms(symbol: str, left: Quantity, right: Quantity) -> Quantity | None:
    """Sums, products and powers of positive constants keep their digits past the range of floats."""
    if not (a := weight_of(left)) or not np.isfinite(a.log):
        return None
    if symbol == "^" and type(right.term) in EXACT_TYPES and not right.doubt:
        return weighed(a**right.term)
    if symbol not in "+*/" or not (b := weight_of(right)) or not np.isfinite(b.log):
        return None
    return weighed(a + b if symbol == "+" else a * b if symbol == "*" else a / b)


def is_known(value: ScriptValue) -> bool:
    """Whether a value is a constant that carries its whole error itself."""
    return isinstance(value, Quantity) and value.is_constant


def estimate_of(quantity: Quantity) -> Estimate:
    error, method, _ = quantity.doubt or (0.0, Method.EXACT, None)
    return Estimate(quantity.term, error if quantity.kind == NUMBER else 0.0, method)


def perturbed(quantity: Quantity, perturbation: Perturbation) -> Quantity:
    """A number that has been moved has no error left, or that would be counted again."""
    if quantity.kind != NUMBER or (doubt := quantity.doubt) is None:
        return quantity
    weight, value = doubt.weight, perturbation.value(estimate_of(quantity))
    if weight is not None:
        log = weight.log + perturbation.directions(quantity.term) * weight.log_error
        weight = Weight(log, 0.0, weight.method)
    return quantity._replace(term=value, doubt=doubt._replace(error=0.0, weight=weight))
