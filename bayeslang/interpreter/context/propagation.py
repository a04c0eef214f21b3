"""Propagation of error: an answer that a script uses again passes on its error and its method.

No formula follows a number through a prior, an update and an integral, so the statements that rest on it are
evaluated again with the number moved by its error, and the change is added to the result's error.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar, cast

import numpy as np

from bayeslang.errors import AccuracyError, BayesError, LimitError, Span
from bayeslang.interpreter.context.scope import Asked, Compared, Rerun, Scope
from bayeslang.interpreter.values.entries import Replay
from bayeslang.interpreter.values.error_sources import ErrorSources, Perturbation, perturbations
from bayeslang.interpreter.values.inspection import is_constant
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue, Tuple
from bayeslang.numerics.arithmetic import scalar
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.widening import Perturbations, change, too_close, widened_weight

T = TypeVar("T")


class Trial(NamedTuple, Generic[T]):
    """A statement's work under one perturbation."""

    result: T
    asked: Mapping[Span, list[Asked]]


def evaluated(scope: Scope, work: Callable[[Scope], T]) -> T:
    """The result of `work`, with all that they inherit in the errors of its constants."""
    scope.work = work
    return widened(scope, work(scope), work)


def widened(scope: Scope, result: T, work: Callable[[Scope], object]) -> T:
    if scope.rerun or not (scope.upstream or (scope.sources and _has_derived_constants(scope, result))):
        return result
    groups, inherited = reruns(scope, work), method(scope)
    for span, questions in scope.asked.items() if scope.upstream else ():
        for position, asked in enumerate(questions):
            found = (
                [x.asked[span][position].value for x in group if position < len(x.asked.get(span, ()))]
                for group in groups
            )
            value = _widened(asked.value, list(filter(None, found)), inherited)
            questions[position] = asked._replace(value=value)
            if is_constant(value):
                scope.sources |= ErrorSources.of(value.estimate)
    return _widened(result, [[each.result for each in group] for group in groups], inherited)


def method(scope: Scope) -> Method:
    """The crudest method among the numbers that a statement rests on."""
    return (scope.sources | scope.upstream).so_far().method


def reruns(scope: Scope, work: Callable[[Scope], T]) -> list[list[Trial[T]]]:
    """The work of a statement under each perturbation of all that it rests on."""
    groups = []
    for group in perturbations((scope.sources | scope.upstream).so_far()):
        outcomes = [_trial(scope, work, perturbation) for perturbation in group]
        # One side may leave a parameter's range, as a probability of 1 does.
        if not (found := [each for each in outcomes if isinstance(each, Trial)]):
            cause = f"within the error of a computed number that it uses, {outcomes[0]}"
            raise AccuracyError(f"this has no bound on its error: {cause}", too_close().hint)
        groups.append(found)
    return groups


def _trial(scope: Scope, work: Callable[[Scope], T], perturbation: Perturbation) -> Trial[T] | str:
    """The result, or why there is none."""
    again = scope.afresh()
    again.rerun = Rerun(perturbation, scope.asked, scope.compared, answers_stand=False)
    try:
        return Trial(work(again), again.asked)
    except LimitError:
        raise
    except BayesError as error:
        return error.message


def replay(scope: Scope) -> Replay | None:
    """How to do a statement's work again, after the model has moved on."""
    if scope.work is None:
        return None
    first = scope.afresh()
    if not scope.asked:  # Only the names that it read are kept alive.
        first.model = scope.model.seen_through(scope.uses)
    return Replay(partial(_replayed, first, scope.work, scope.asked, scope.compared))


def _replayed(
    first: Scope,
    work: Callable[[Scope], T],
    asked: Mapping[Span, list[Asked]],
    compared: Mapping[Span, list[Compared]],
    perturbation: Perturbation,
) -> T:
    again = first.afresh()
    again.rerun = Rerun(perturbation, asked, compared, answers_stand=True)
    return work(again)


def _parts(value: object) -> Sequence[ScriptValue]:
    if isinstance(value, Mapping):
        return list(value.values())
    return value.items if isinstance(value, Tuple | Items) else ()


def _has_derived_constants(scope: Scope, value: object) -> bool:
    """Whether a value has constants other than the answers themselves, which have their errors already."""
    if is_constant(value):
        return not any(
            value is each for each in (*scope.computed, *(used.value for used in scope.uses.values()))
        )
    return any(_has_derived_constants(scope, part) for part in _parts(value))


def _widened(value: T, groups: Perturbations[object], method: Method) -> T:
    """A value, or values by name, with the error of each constant in it widened."""
    if is_constant(value):
        return cast(T, _widened_constant(value, groups, method))
    if not (parts := _parts(value)):
        return value
    if any(len(_parts(other)) != len(parts) for group in groups for other in group):
        raise too_close()
    others = [list(zip(*map(_parts, group), strict=True)) for group in groups]
    parts = tuple(_widened(part, [group[i] for group in others], method) for i, part in enumerate(parts))
    if isinstance(value, Mapping):
        return cast(T, dict(zip(value, parts, strict=True)))
    return cast(T, cast(Tuple | Items, value)._replace(items=parts))


def _widened_constant(value: Quantity, results: Perturbations[object], method: Method) -> Quantity:
    """Arithmetic has passed on some or all of the same error already, so the larger of the two counts."""
    groups = [[other for other in group if is_constant(other)] for group in results]
    if list(map(len, groups)) != list(map(len, results)):
        raise too_close()
    moved = change(value.constant, [[other.constant for other in group] for group in groups], method)
    if weight := value.weight:
        others = [[other.weight for other in group if other.weight] for group in groups]
        wider = widened_weight(Weight(weight.log), others, method)
        weight = Weight(weight.log, np.fmax(weight.error, wider.error), max(weight.method, method))
    elif not np.any(moved):
        return value
    return value._replace(
        error=scalar(np.fmax(value.error, moved)), method=max(value.method, method), weight=weight
    )


def first_run(scope: Scope, span: Span) -> Asked | None:
    """In a rerun, what the question or f-string here was when the statement was first evaluated."""
    if scope.rerun is None:
        return None
    earlier, position = scope.rerun.asked.get(span, ()), len(scope.asked.get(span, ()))
    return earlier[position] if position < len(earlier) else None
