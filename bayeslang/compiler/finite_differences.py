"""The adjoints of an operator that has no rule for them, by central differences in its arguments.

The moved arguments go through the operator as one larger batch, since its cost may be mostly for the call.
"""

from typing import NamedTuple

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Point, Reduction, Term, Variable
from bayeslang.model.ranges import bounds
from bayeslang.model.vectors import segment
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, to_float, unboxed
from bayeslang.numerics.interval import Interval

_STEP = EPSILON ** (1 / 3)
"""It balances the truncation of a central difference against rounding, and leaves ten digits."""


def adjoints_by_differences(term: Apply, positions: list[int], adjoint: Term) -> list[Term]:
    """For an elementwise operator each has the size of the term, and otherwise that of its argument."""
    sizes = [term.size if term.operator.elementwise else term.arguments[i].size for i in positions]
    count = sum(size or 1 for size in sizes)
    random = [argument for argument in term.arguments if isinstance(argument, Expr)]
    differences = Reduction("differences", _Differences(term, positions), count)
    differences.cost = 2 * (len(sizes) if term.operator.elementwise else count) * term.operator.cost
    joined = differences(ops.spread(adjoint, term.size), *random)
    return [segment(joined, sizes, i) for i in range(len(sizes))]


class _Move(NamedTuple):
    argument: Variable
    elements: int | slice
    """An elementwise operator keeps the elements apart, so they all move at once."""
    allowed: Interval


class _Differences:
    """From a term's adjoint and its random arguments to the adjoints of those at `positions`, end to end."""

    def __init__(self, term: Apply, positions: list[int]) -> None:
        stand_ins = tuple(map(_stand_in, term.arguments))
        self._term = Apply(term.operator, stand_ins, term.size)
        self._arguments = [each for each in stand_ins if isinstance(each, Variable)]
        self._moves = [
            _Move(argument, elements, bounds(term.arguments[i]))
            for i in positions
            if isinstance(argument := stand_ins[i], Variable)
            for elements in _elements(argument, term.operator.elementwise)
        ]

    def __call__(self, adjoint: Value, *values: Value) -> Array:
        known = dict(zip(self._arguments, values, strict=True))
        count = Point(known, 1).count
        copies = {v: _copies(x, v.size, count, 2 * len(self._moves)) for v, x in known.items()}
        steps = [
            _step(np.asarray(known[move.argument], float)[move.elements], move.allowed)
            for move in self._moves
        ]
        for number, (move, step) in enumerate(zip(self._moves, steps, strict=True)):
            moved = copies[move.argument][move.elements]
            moved[..., 2 * number, :] += step
            moved[..., 2 * number + 1, :] -= step
        batch = Point({v: x.reshape(*x.shape[:-2], -1) for v, x in copies.items()}, 1)
        results = np.asarray(to_float(batch.value(self._term))).reshape(-1, len(steps), 2, count)
        slopes = ((results[:, n, 0] - results[:, n, 1]) / (2 * step) for n, step in enumerate(steps))
        products = (np.where(adjoint == 0, 0.0, to_float(adjoint) * slope) for slope in slopes)
        return np.vstack([x if self._term.operator.elementwise else x.sum(axis=0) for x in products])


def _stand_in(argument: Term) -> Term:
    if isinstance(argument, Expr):
        return Variable("argument", argument.size)
    return unboxed(argument) if isinstance(argument, np.ndarray) else argument


def _elements(argument: Variable, elementwise: bool) -> list[int | slice]:
    return [slice(None)] if argument.size is None or elementwise else list(range(argument.size))


def _copies(value: Value, size: int | None, count: int, copies: int) -> Array:
    """With an axis for the copies before that of the batch."""
    batch = np.broadcast_to(np.asarray(value), (count,) if size is None else (size, count))
    return np.repeat(batch[..., None, :], copies, axis=-2)


def _step(x: Floats, allowed: Interval) -> Floats:
    """In proportion to the value, or to its distance from an end of its range if that is less."""
    room = np.minimum(x - to_float(allowed.low), to_float(allowed.high) - x)
    size = np.abs(x) + 1
    step: Floats = _STEP * np.where(room > 0, np.minimum(room, size), size)
    return step
