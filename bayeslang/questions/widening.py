"""Widening an answer's errors by how far it moves when the numbers that it rests on move by theirs."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import Floats, Value, are_labels, equal, scalar, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Answer

T = TypeVar("T")
Perturbations = Sequence[Sequence[T]]
"""Results of perturbed runs. The largest change within each group counts, and the groups' changes add up."""


def too_close() -> AccuracyError:
    return AccuracyError(
        "this is too close to call: it changes within the error of a computed number that it uses",
        "compare with a margin, or write that number out to the digits that you want",
    )


def change(value: Value, groups: Perturbations[Value], method: Method) -> Floats:
    """How far a value moves. A label or a truth has no error in which to count that, so it must not move."""
    if any(shape_of(other) != shape_of(value) for group in groups for other in group):
        raise too_close()
    if not are_labels(value) and np.asarray(value).dtype != bool:
        return _total(groups, lambda other: _distance(to_float(other), to_float(value)))
    # Ties between closed forms are decided where they are compared, by `result_estimate`.
    if method > Method.CLOSED_FORM and not all(np.all(equal(x, value)) for group in groups for x in group):
        raise too_close()
    return 0.0


def _distance(a: Floats, b: Floats) -> Floats:
    return np.where(a == b, 0.0, np.abs(a - b))


def _total(groups: Perturbations[T], distance: Callable[[T], Floats]) -> Floats:
    return scalar(sum((np.array([distance(other) for other in group]).max(axis=0) for group in groups), 0.0))


def widened_weight(weight: Weight, groups: Perturbations[Weight], method: Method) -> Weight:
    method = max(method, weight.method)
    groups = [alike for group in groups if (alike := [x for x in group if x.shape == weight.shape])]
    error = np.log1p(
        _total(groups, lambda x: np.where(x.log == weight.log, 0, abs(np.expm1(x.log - weight.log))))
    )
    if not np.all(error < np.inf):
        raise too_close()
    if weight.exact is not None and not np.any(error):
        return Weight(None, 0.0, method, weight.exact)
    return Weight(weight.log, weight.error + scalar(error), method)


def widened(part: T, groups: Perturbations[Any], method: Method) -> T:
    """An answer, or a part of one, with each of its numbers widened."""
    result: Any = part
    if isinstance(part, Estimate):
        moved = change(part.value, _mapped(groups, lambda other: other.value), method)
        result = Estimate(part.value, part.error + moved, max(part.method, method))
    elif isinstance(part, Weight):
        result = widened_weight(part, _mapped(groups, lambda other: other), method)
    elif isinstance(part, Answer):
        result = part.replace(**widened(vars(part), _mapped(groups, vars), method))
    elif isinstance(part, dict):
        result = {key: widened(x, _fields(groups, key), method) for key, x in part.items()}
    elif isinstance(part, tuple) and any(isinstance(x, tuple | Answer) for x in part):
        if any(len(other) not in (0, len(part)) for group in groups for other in group):
            raise too_close()
        fields = _mapped(groups, lambda other: dict(enumerate(other)))
        items = widened(dict(enumerate(part)), fields, method).values()
        result = getattr(part, "_make", tuple)(items)
    return result  # type: ignore[no-any-return]


def _mapped(groups: Perturbations[Any], function: Callable[[Any], Any]) -> list[list[Any]]:
    return [[function(other) for other in group] for group in groups]


def _fields(groups: Perturbations[dict[Any, Any]], key: object) -> list[list[Any]]:
    """One field of each result that has it."""
    found = ([other[key] for other in group if other.get(key) is not None] for group in groups)
    return [group for group in found if group]
