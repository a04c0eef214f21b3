"""What evaluating a term hides: undefined parts behind a comparison."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Point, Term
from bayeslang.model.laws import Density, Law, Switch
from bayeslang.numerics.arithmetic import Mask, Value
from bayeslang.numerics.limits import check_time

_ALWAYS_DEFINED = (*ops.COMPARISONS, ops.negation, ops.maximum, ops.minimum)


class Undefined:
    """Where terms are undefined at a point. A branch that is not taken does not count."""

    def __init__(self, point: Point, marks: dict[Expr, Mask]) -> None:
        self.point, self._marks = point, marks

    def __call__(self, term: Term) -> Mask:
        """A mask that broadcasts to the term's value, or just False."""
        if not isinstance(term, Apply):
            return self._marks.get(term, False) if isinstance(term, Expr) else self._constant(term)
        if term not in self._marks:
            check_time()
            mask = self._find(term, [self(argument) for argument in term.arguments])
            self._marks[term] = mask if mask is not False and np.any(mask) else False
        return self._marks[term]

    def _constant(self, value: Value) -> Mask:
        return isinstance(value, float) and value != value

    def in_terms(self, terms: Iterable[Term]) -> Mask:
        """Where any element of any of `terms` is undefined."""
        return _any([_any_element(self(term)) for term in terms])

    def in_law(self, law: Law) -> Mask:
        if isinstance(law, Density):
            return self.in_law(law.base)
        if not isinstance(law, Switch):
            return self.in_terms(law.terms)
        branches = [self.in_law(branch) for branch in law.branches]
        if all(mask is False for mask in branches):
            return self.in_terms([law.index])
        chosen: Any = ops.select.function(self.point.value(law.index), *branches)
        return _any_element(chosen | self(law.index))

    def _find(self, term: Apply, masks: list[Mask]) -> Mask:
        operator, value = term.operator, self.point.value
        if operator in (ops.select, ops.both, ops.either, vectors.stack, vectors.take):
            return self._passed_on(term, masks) if any(mask is not False for mask in masks) else False
        if not operator.elementwise:
            masks = [_any_element(mask) for mask in masks]
        if "divisor" in operator.rules:
            masks.append(value(term.arguments[operator.rules["divisor"]]) == 0)
        elif operator is ops.power:
            base, exponent = map(value, term.arguments)
            masks.append(np.logical_and(base == 0, exponent < 0))
        if operator not in _ALWAYS_DEFINED and np.asarray(value(term)).dtype.kind in "fO":
            masks.append(value(term) != value(term))
        return _any(masks)

    def _passed_on(self, term: Apply, masks: list[Mask]) -> Mask:
        operator, value = term.operator, self.point.value
        if operator is ops.select:
            chosen: Any = ops.select.function(value(term.arguments[0]), *masks[1:])
            return _any([masks[0], chosen])
        if operator is vectors.stack:
            return np.stack(np.broadcast_arrays(*map(np.atleast_1d, masks)))
        if operator is vectors.take:
            if np.ndim(masks[0]) < 2:
                return masks[0] | masks[1]
            marked = Point(ndim=1)
            marked.known.update({a: value(a) for a in term.arguments if isinstance(a, Expr)})
            marked.known[term.arguments[0]] = masks[0]
            return _any([marked.value(term), masks[1]])
        # An operand that settles `and` or `or` guards the others: `x != 0 and 1 / x > 2`.
        settling = [
            np.logical_and((value(argument) != 0) == (operator is ops.either), np.logical_not(mask))
            for argument, mask in zip(term.arguments, masks, strict=True)
        ]
        unsettled: Mask = np.logical_not(_any(settling))
        return _any(masks) & unsettled


def _any(masks: list[Mask]) -> Mask:
    masks = [mask for mask in masks if mask is not False]
    return reduce(np.logical_or, masks) if masks else False


def _any_element(mask: Mask) -> Mask:
    return mask.any(axis=0) if isinstance(mask, np.ndarray) and mask.ndim > 1 else mask
