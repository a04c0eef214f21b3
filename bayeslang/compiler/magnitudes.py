"""A term's sign and the logarithm of its size, which hold far out in a tail where its value overflows."""

import math
import sys
from fractions import Fraction
from functools import partial, reduce

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Point, Term, Walk
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, to_float

SignedLog = tuple[Floats, Floats]


_LOG_RANGE = -math.log(sys.float_info.min)


def signed_log(term: Term, point: Point) -> SignedLog:
    """The log of a term's magnitude, and its sign. The term should be `stable` already."""
    return Walk[SignedLog](partial(_signed_log, point))(term)


def leaves_floats(term: Term, point: Point) -> bool:
    """Whether a part under- or overflows on its way to a value that matters, as x² may in `sqrt(x^2)`."""
    of, restored = Walk[SignedLog](partial(_signed_log, point)), Point(point.variables, point.ndim)
    for part in applications(term):
        if part.operator in (ops.multiply, ops.divide, ops.power):
            is_outside = reduce(np.logical_or, (np.abs(of(x)[0]) > _LOG_RANGE for x in part.arguments))
            if np.any(is_outside) and (careful := _from_arguments(part, point, of)):
                value = np.nan_to_num(careful[1]) * np.exp(careful[0])
                restored.known[part] = np.where(
                    is_outside & np.isfinite(value), value, to_float(point.value(part))
                )
    return not np.allclose(restored.value(term), point.value(term), rtol=1e-9, equal_nan=True)


def _signed_log(point: Point, term: Term, of: Walk[SignedLog]) -> SignedLog:
    value = to_float(point.value(term))
    log, sign = np.log(np.abs(value)), np.sign(value)
    if isinstance(term, (int, Fraction)) and term:
        return arithmetic.log(abs(term)), 1.0 if term > 0 else -1.0
    if not isinstance(term, Apply) or (plain := np.abs(log) < _LOG_RANGE).all():
        return log, sign
    if (careful := _from_arguments(term, point, of)) is None:
        return log, sign
    return np.where(plain, log, careful[0]), np.where(plain, sign, np.nan_to_num(careful[1]))


def _from_arguments(term: Apply, point: Point, of: Walk[SignedLog]) -> SignedLog | None:
    operator = term.operator
    if rule := operator.rules.get("log"):
        return to_float(point.value(rule(*term.arguments))), 1.0
    if operator is fn.absolute:
        return of(term.arguments[0])[0], 1.0
    if operator is ops.select:
        index, branches = point.value(term.arguments[0]), map(of, term.arguments[1:])
        log, sign = (to_float(operator.function(index, *parts)) for parts in zip(*branches, strict=True))
        return log, sign
    if operator in (vectors.total, vectors.largest, vectors.smallest):
        log, sign = of(term.arguments[0])
        unit = np.nan_to_num(np.max(log, axis=0), posinf=0.0, neginf=0.0)
        return _scaled(to_float(operator.function(sign * np.exp(log - unit))), unit)
    if operator not in (ops.add, ops.multiply, ops.divide, ops.power, ops.maximum, ops.minimum):
        return None
    logs, signs = zip(*map(of, term.arguments), strict=True)
    if operator is ops.power:
        exponent = to_float(point.value(term.arguments[1]))
        sign = np.where(signs[0] == 0, 1.0, signs[0] ** exponent)
        return logs[0] * exponent + 0 * sign, sign
    if operator in (ops.multiply, ops.divide):
        return (sum(logs) if operator is ops.multiply else logs[0] - logs[1]), reduce(np.multiply, signs)
    # A sum, a maximum and a minimum all scale with their arguments.
    unit = np.nan_to_num(reduce(np.maximum, logs), posinf=0.0, neginf=0.0)
    share = operator.function(*(sign * np.exp(log - unit) for log, sign in zip(logs, signs, strict=True)))
    return _scaled(to_float(share), unit)


def _scaled(share: Floats, log_unit: Floats) -> SignedLog:
    return np.log(np.abs(share)) + log_unit, np.sign(share)
