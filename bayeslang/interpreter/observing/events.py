"""An observed event as factors. Each row of it is a fresh draw of the outcomes that it mentions.

A value or an interval of an outcome is a factor in the outcome's parents. An outcome that is not seen is
summed out if it is finite, and otherwise stays in the model as a new unknown for each row.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.errors import BayesError
from bayeslang.interpreter import data, outcomes
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import Outcome
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Expr,
    Substitution,
    Term,
    Variable,
    applies,
    common_size,
    mentions,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Censored, Condition, Draws, Factor, Observation
from bayeslang.model.laws import Categorical, Density, Law, Mixture, Parametric, PointMass, Switch
from bayeslang.model.ranges import is_discrete, is_whole, law_is_discrete, law_values
from bayeslang.model.solving import solve
from bayeslang.numerics.limits import check_length, check_time

_FEW_VALUES = 400


def lower(scope: Scope, events: Sequence[Term], weight: Term) -> list[Factor]:
    """The factors of events that all hold, with each row counted `weight` times."""
    drawn = outcomes.drawn(variables_of(events))
    if not drawn:
        return [Condition(ops.either(ops.equal(weight, 0), event)) for event in events]
    lists = [outcome for outcome in drawn if outcome.size is not None]
    terms = [*events, *(term for outcome in drawn for term in outcome.law.terms)]
    if lists and not all(outcomes.goes_by_row(term, lists) for term in terms):
        split = outcomes.separated(drawn, lambda _: True)
        return lower(scope, [row for event in events for row in outcomes.scalars(split(event))], weight)
    seen, rest = _seen(events)
    per_row = [outcome for outcome, value in seen.items() if size_of(value) or data.has_columns(value)]
    has_columns = any(map(data.has_columns, (*terms, weight)))
    if not all(outcomes.goes_by_row(term, per_row) for term in terms):
        return (
            _from_lists(scope, drawn, events, weight)
            if has_columns
            else _by_row(scope, drawn, events, weight)
        )
    known = Substitution(seen)
    laws = {
        outcome: outcome.law.map(known) if outcome.law.parents & known.variables else outcome.law
        for outcome in drawn
    }
    draws: list[Factor] = [Observation(laws.pop(outcome), value, weight) for outcome, value in seen.items()]
    rest = [event for event in map(known, rest) if event is not True]
    rows = common_size([*events, weight, *lists])
    draws, rest = _without_hidden(laws, draws, rest, weight, has_columns or rows is not None)
    if has_columns and (laws or not all(any(map(data.has_columns, draw.terms)) for draw in draws)):
        return _from_lists(scope, drawn, events, weight)
    if laws:
        return _with_copies(laws, draws, rest, weight, rows)
    return [_for_rows(draw, rows) for draw in draws] + lower(scope, rest, weight)


def _seen(events: Sequence[Term]) -> tuple[dict[Variable, Term], list[Term]]:
    """The outcomes whose values are given, and the other events."""
    seen: dict[Variable, Term] = {}
    rest = []
    for event in events:
        outcome, value = _equation(event) or (None, None)
        if outcome is None or outcome in seen or (isinstance(outcome.law, Density) and outcome.law.members):
            rest.append(event)
        else:
            seen[outcome] = value
    return seen, rest


def _equation(event: Term) -> tuple[Variable, Term] | None:
    if applies(event, ops.negation) and (inner := _equation(event.arguments[0])):
        law = inner[0].law
        is_flip = isinstance(law, Parametric) and law.family is Bernoulli and ops.is_number(inner[1], 1)
        return (inner[0], 0) if is_flip else None
    if applies(event, ops.equal):
        for outcome, value in (event.arguments, event.arguments[::-1]):
            if type(outcome) is Outcome and (not isinstance(value, Expr) or data.is_data(value)):
                return outcome, value
    return None


def _without_hidden(
    laws: dict[Variable, Law], draws: list[Factor], events: list[Term], weight: Term, has_rows: bool
) -> tuple[list[Factor], list[Term]]:
    """Removes from `laws` each outcome that has a closed form, children first."""
    for outcome in reversed(list(laws)):
        if any(outcome in law.parents for law in laws.values()) or getattr(laws[outcome], "members", ()):
            continue
        own = [event for event in events if mentions(event, outcome)]
        children = [draw for draw in draws if outcome in draw.variables]
        if own and not children and (censored := _censored(outcome, laws, own, weight)):
            draws, events = [*draws, censored], [event for event in events if not mentions(event, outcome)]
        elif not own and len(children) == 1 and (table := masses(laws[outcome])):
            draws = [_mixed(draw, outcome, table) if draw is children[0] else draw for draw in draws]
        elif own or children:
            continue
        del laws[outcome]
    repeats = has_rows or not ops.is_number(weight, 1)
    is_apart = laws and repeats and all(draw.variables.isdisjoint(laws) for draw in draws)
    if not is_apart or (chance := _chance(laws, ops.both(*events))) is None:
        return draws, events
    laws.clear()
    return [*draws, Observation(Parametric(Bernoulli, chance), 1, weight)], []


def _censored(
    outcome: Variable, laws: Mapping[Variable, Law], events: Sequence[Term], weight: Term
) -> Factor | None:
    event = ops.both(*events)
    if len(event.variables & laws.keys()) > 1 or isinstance(laws[outcome], Categorical):
        return None
    intervals = solve(event, outcome)
    if not intervals or len(intervals) > 1:
        return None
    low, high = intervals[0][:2]
    return Censored(laws[outcome], ops.subtract(low, 1) if is_whole(outcome) else low, high, weight)


def masses(law: Law) -> dict[object, Term] | None:
    """The probability of each value of a law that has few."""
    values = law_values(law) if law_is_discrete(law) else None
    if values is None or len(values) > _FEW_VALUES:
        return None
    return {value: mass(law, value) for value in values.tolist()}


def mass(law: Law, value: object) -> Term:
    if isinstance(law, Categorical):
        values = law.values.tolist()
        if value not in values:
            return 0
        shares = law.probabilities
        return ops.divide(1, len(values)) if shares is None else vectors.take(shares, values.index(value))
    if isinstance(law, Parametric) and law.family is Bernoulli:
        return law.parameters[0] if value == 1 else ops.subtract(1, law.parameters[0]) if value == 0 else 0
    if isinstance(law, PointMass):
        return ops.where(ops.equal(law.value, value), 1, 0)
    if isinstance(law, Switch):
        return ops.select(law.index, *(mass(branch, value) for branch in law.branches))
    if isinstance(law, Mixture):
        parts = zip(law.weights, law.components, strict=True)
        return ops.add(*(ops.multiply(weight, mass(part, value)) for weight, part in parts))
    from bayeslang.inference.functionals import functional

    return 0 if isinstance(value, str) else functional("pdf", law, value)


def _mixed(draw: Factor, parent: Variable, table: Mapping[object, Term]) -> Factor:
    assert isinstance(draw, Draws)
    components = tuple(draw.law.map(Substitution({parent: value})) for value in table)
    return type(draw)(Mixture(components, tuple(table.values())), *draw.data)


def _chance(laws: Mapping[Variable, Law], event: Term) -> Term | None:
    """The probability of an event in a few finite outcomes, given their other parents."""
    tables = {outcome: masses(law) for outcome, law in reversed(list(laws.items()))}
    if math.prod(len(table) if table else math.inf for table in tables.values()) > _FEW_VALUES:
        return None
    if not all(v in laws or data.has_columns(v) for v in variables_of([event])) and not is_discrete(event):
        return None
    for outcome, table in tables.items():
        event = ops.add(*(ops.multiply(p, substitute(event, {outcome: x})) for x, p in (table or {}).items()))
    return event


def _for_rows(draw: Factor, rows: int | None) -> Factor:
    """A value given once holds in every row."""
    assert isinstance(draw, Draws)
    if rows is None or draw.size is not None:
        return draw
    return type(draw)(draw.law, *draw.data[:-1], ops.multiply(draw.weight, rows))


def _with_copies(
    laws: Mapping[Variable, Law],
    draws: Sequence[Factor],
    events: Sequence[Term],
    weight: Term,
    rows: int | None,
) -> list[Factor]:
    if not is_whole(weight):
        hint = (
            "a fraction of a draw is defined for a value or an interval of an outcome whose parents are known"
        )
        raise BayesError("this observation can only have a whole number as its weight", hint)
    check_length(float(np.sum(np.broadcast_to(weight, rows or 1), dtype=float)) * len(laws) * 200)
    factors = [*(_once(draw) for draw in draws), *map(Condition, events)]
    result: list[Factor] = []
    for row in range(rows or 1):
        for _ in range(int(vectors.take(weight, row))):
            check_time()
            fresh = outcomes.copies(list(laws), lambda outcome, row=row: laws[outcome].element(row), Variable)  # type: ignore[misc]
            result += [factor.rows(row).map(Substitution(fresh)) for factor in factors]
    return result


def _once(draw: Factor) -> Factor:
    assert isinstance(draw, Draws)
    return type(draw)(draw.law, *draw.data[:-1], 1)


def _by_row(scope: Scope, drawn: Sequence[Variable], events: Sequence[Term], weight: Term) -> list[Factor]:
    factors = []
    for row in range(common_size(events) or 0):
        check_time()
        fresh = Substitution(
            outcomes.copies(drawn, lambda outcome, row=row: outcome.law.element(row), Outcome)
        )  # type: ignore[misc]
        factors += lower(
            scope, [fresh(vectors.take(event, row)) for event in events], vectors.take(weight, row)
        )
    return factors


def _from_lists(
    scope: Scope, drawn: Sequence[Variable], events: Sequence[Term], weight: Term
) -> list[Factor]:
    """The same with the columns read, for what cannot be done where the data is."""
    weight, *events = outcomes.with_lists(scope, [weight, *events])
    return lower(scope, events, weight)
