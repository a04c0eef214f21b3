"""One `observe` statement's factors, in the smallest form that says the same."""

from collections.abc import Callable

import numpy as np

from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.errors import BayesError, ImpossibleError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import parameters
from bayeslang.interpreter.observing import counts_and_draws, facts
from bayeslang.interpreter.values.error_sources import CELL_ROUNDING, ErrorSources
from bayeslang.interpreter.values.keys import tally
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, always, as_array, size_of
from bayeslang.model.factors import Condition, Factor, Observation, ObservedDraws
from bayeslang.model.laws import Mixture, Parametric, PointMass
from bayeslang.numerics.arithmetic import scalar
from bayeslang.syntax import tree


def stated(scope: Scope, statement: counts_and_draws.Observe) -> list[Factor]:
    """With a row for each draw, and columns as they are."""
    if isinstance(statement, tree.ObserveCount):
        return counts_and_draws.count(scope, statement)
    if isinstance(statement, tree.ObserveDraws):
        return counts_and_draws.draws(scope, statement)
    return facts.event(scope, statement)


def factors(scope: Scope, statement: counts_and_draws.Observe) -> tuple[Factor, ...]:
    found = stated(scope, statement)
    _check_unknowns(scope, found)
    if any(data.Column in map(type, factor.variables) for factor in found):
        found = _reduced(scope, found, _parameters(statement).span)
    if moved := scope.reads.moved:
        return _with_rounding(scope, found, moved)
    return compacted(found)


def _with_rounding(
    scope: Scope, found: list[Factor], moved: Callable[[float], list[Factor]]
) -> tuple[Factor, ...]:
    """The rounding of cells, or of a matrix, is one more source of error. No table is read again for it."""

    def work(again: Scope) -> tuple[Factor, ...]:
        step = float(again.rerun.perturbation.value(CELL_ROUNDING)) if again.rerun else 0.0
        return compacted(moved(step) if step else found)

    if not (scope.sources or scope.upstream):
        scope.work = work
    scope.sources |= ErrorSources.of(CELL_ROUNDING)
    return work(scope)


def compacted(found: list[Factor]) -> tuple[Factor, ...]:
    return tuple(compact for factor in found if (compact := _compact(factor)))


def _parameters(statement: counts_and_draws.Observe) -> tree.Expression | counts_and_draws.Observe:
    return getattr(statement, "distribution", None) or getattr(statement, "subject", None) or statement


def _check_unknowns(scope: Scope, found: list[Factor]) -> None:
    if scope.parents and any(_truth(factor) is False for factor in found):
        raise ImpossibleError("this observation contradicts itself, so it has probability zero")
    if not scope.rests_on_a_prior():
        hint = "an observation teaches something about an unknown declared with `prior`"
        raise BayesError("this observation mentions no unknown", hint)


def _truth(factor: Factor) -> bool | None:
    """That of a condition with no unknown in it."""
    return always(factor.event) if isinstance(factor, Condition) and not factor.variables else None


def _reduced(scope: Scope, found: list[Factor], span: Span) -> list[Factor]:
    """A parameter that has both columns and unknowns can be checked only now."""
    reduced = data.reduce(found, scope.reads)
    for factor in reduced:
        if isinstance(factor, ObservedDraws) and isinstance(law := factor.law, Parametric):
            for parameter, term in zip(law.family.parameters, law.parameters, strict=True):
                if isinstance(term, Expr):
                    parameters.check_parameter(scope, law.family.name, parameter, term, span)
    return reduced


def _as_bernoulli(factor: Factor) -> Factor:
    """A table of two rows whose weights are lists is a Bernoulli law, which inference knows better."""
    if (
        type(factor) is not Observation
        or not isinstance(law := factor.law, Mixture)
        or len(law.components) != 2
    ):
        return factor
    values = [part.value for part in law.components if isinstance(part, PointMass)]
    if len(values) < 2 or any(isinstance(x, Expr | np.ndarray) for x in values) or values[0] == values[1]:
        return factor
    first, second = (ops.equal(factor.value, value) for value in values)
    if isinstance(first, Expr) or not always(ops.either(first, second)):
        return factor
    return Observation(Parametric(Bernoulli, law.weights[0]), ops.add(first, 0), factor.weight)


def _compact(factor: Factor) -> Factor | None:
    """Without the rows of weight zero, and with repeated values counted. None if nothing is left."""
    if not isinstance(factor, ObservedDraws):
        return None if _truth(factor) else factor
    weight = factor.weight
    if factor.size == 0 or not (weight.any() if isinstance(weight, np.ndarray) else weight):
        return None
    if factor.size is None:
        return factor
    if isinstance(weight, np.ndarray) and not weight.all():
        factor = factor.rows(np.flatnonzero(weight))
    factor = _as_bernoulli(factor)
    if (
        type(factor) is not Observation
        or factor.law.size is not None
        or size_of(factor.weight) is not None
        or isinstance(factor.value, Expr)
    ):
        return factor
    observed = as_array(factor.value)
    if observed.dtype.kind == "f" or (observed.dtype == object and not isinstance(observed[0], str)):
        return factor  # Measurements seldom repeat.
    values, counts = tally(observed)
    if len(values) == 1:
        return Observation(factor.law, scalar(values[0]), ops.multiply(len(observed), factor.weight))
    return factor if counts is None else Observation(factor.law, values, ops.multiply(counts, factor.weight))
