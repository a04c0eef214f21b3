"""The errors of operations on constants, and the logarithms in which a tiny constant keeps its digits."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from bayeslang.errors import AccuracyError, Span
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import NUMBER, NUMERIC
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term, as_value
from bayeslang.numerics import arithmetic, elementary
from bayeslang.numerics.arithmetic import (
    EPSILON,
    Floats,
    Mask,
    Value,
    is_exact,
    is_float_array,
    to_float,
)
from bayeslang.numerics.estimate import Estimate, Method, magnitude
from bayeslang.numerics.rational_array import ratios_of
from bayeslang.numerics.weight import LOG_RANGE, Weight

_LEAST = math.exp(-LOG_RANGE)
_OF_WEIGHTS: dict[Callable[..., Term], Callable[..., Weight]] = {
    ops.add: lambda *terms: reduce(Weight.__add__, terms),
    ops.multiply: lambda *factors: reduce(Weight.__mul__, factors),
    ops.divide: Weight.__truediv__,
    ops.power: Weight.__pow__,
    vectors.total: Weight.sum,
    vectors.product: Weight.product,
}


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
            ends = (to_float(operand.numeric) + step for step in (operand.error, -operand.error))
            results = (as_value(operation(*terms[:i], end, *terms[i + 1 :])) for end in ends)
            moves = [np.abs(to_float(each) - centre) for each in results]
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
    if len(operands) != 2 or not all(each.is_constant and each.kind in NUMERIC for each in operands):
        return np.False_
    a, b = operands
    alike = method < Method.QUADRATURE or np.equal(a.error, b.error)
    return np.logical_and(alike, arithmetic.equal(a.constant, b.constant))


def as_weight(quantity: Quantity) -> Weight | None:
    """Constants that are finite and not negative, in the form that does not under- or overflow."""
    if not quantity.is_constant:
        return None
    if quantity.weight:
        return quantity.weight
    if isinstance(quantity.term, np.ndarray):
        return _list_as_weight(quantity)
    number = quantity.number
    if not quantity.is_approximate:
        return Weight.of(number) if 0 <= number < math.inf else None
    if 0 < number < math.inf:
        return Weight(arithmetic.log(number), quantity.error / to_float(number) + EPSILON, quantity.method)
    return None


def _list_as_weight(numbers: Quantity) -> Weight | None:
    log = to_float(elementary.log(numbers.array))
    error = np.where(numbers.error > 0, numbers.error / to_float(numbers.array), 0.0) + EPSILON
    if not np.all((log < math.inf) & (error < math.inf)):
        return None
    return Weight(log, error, max(numbers.method, Method.CLOSED_FORM))


def is_past_floats(quantity: Quantity) -> bool:
    return quantity.weight is not None and quantity.weight.is_past_floats


def recovered(
    operation: Callable[..., Term], operands: Sequence[Quantity], result: Value, keys: Keys | None
) -> Quantity | None:
    """The result again by logarithms, if floats have lost an operand or a part of it."""
    if operation not in _OF_WEIGHTS:
        return None
    is_lost = any(map(is_past_floats, operands)) or _has_underflowed(result, operands)
    return by_logarithms(operation, operands, keys) if is_lost else None


def _has_underflowed(result: Value, operands: Sequence[Quantity]) -> bool:
    """Whether a float in a result is too small to keep its digits, and not for a zero among the operands."""
    if isinstance(result, float):
        return 0 <= result < _LEAST
    if (
        not isinstance(result, np.ndarray)
        or not is_float_array(result)
        or not 0 <= result.min(initial=1.0) < _LEAST
    ):
        return False
    lost = (result < _LEAST) & (ratios_of(result).bottom == 0)
    for operand in operands:
        if operand.is_constant:
            lost &= arithmetic.unequal(operand.constant, 0)
    return bool(lost.any())


def by_logarithms(
    operator: Callable[..., Term], operands: Sequence[Quantity], keys: Keys | None
) -> Quantity | None:
    """Sums, products and powers of positive constants keep their digits past the range of floats.

    Lists have been paired up. None where floats do as well, or where the result is undefined.
    """
    bases, powers = (operands[:1], operands[1:]) if operator is ops.power else (operands, ())
    if operator not in _OF_WEIGHTS or any(each.is_approximate or not is_exact(each.term) for each in powers):
        return None
    weights = [weight for base in bases if (weight := as_weight(base))]
    if len(weights) < len(bases):
        return None
    combine, exponent = _OF_WEIGHTS[operator], [each.term for each in powers]
    if not any(each.is_list for each in operands) and all(np.isfinite(each.log) for each in weights):
        return Quantity.of(combine(*weights, *exponent))
    result = combine(*(Weight(each.log, each.log_error, each.method) for each in weights), *exponent)
    if not np.all(result.log < math.inf) or not any(each.is_past_floats for each in (result, *weights)):
        return None
    in_floats = to_float(as_value(operator(*(to_float(each.numeric) for each in operands))))
    return _sharpened(Quantity.of(result, keys=keys), in_floats)


def _sharpened(found: Quantity, in_floats: Floats) -> Quantity:
    """Where a result in floats agrees with that from logarithms, it is the more accurate."""
    from_logs = to_float(found.numeric)
    agrees = np.abs(in_floats - from_logs) <= found.error
    return found._replace(term=arithmetic.scalar(np.where(agrees, in_floats, from_logs)))


def perturbed(quantity: Quantity, perturbation: Perturbation) -> Quantity:
    """A number that has been moved has no error left, or that would be counted again."""
    if quantity.kind != NUMBER or not quantity.is_approximate:
        return quantity
    if (weight := quantity.weight) is not None:
        log = weight.log + perturbation.directions(quantity.constant) * weight.log_error
        weight = Weight(log, 0.0, weight.method)
    return quantity._replace(term=perturbation.value(quantity.estimate), error=0.0, weight=weight)
