"""An observed event as factors. Each row of it is a fresh draw of the outcomes that it mentions.

A value or an interval of an outcome is a factor in the outcome's parents. An outcome that is not seen is
summed out if it is finite, and otherwise stays in the model as a new unknown for each row.
"""

import math
from collections.abc import Mapping, Sequence

from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.finite_laws import FEW_VALUES, masses
from bayeslang.interpreter.operands import outcomes
from bayeslang.interpreter.values.types import Outcome
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import applications
from bayeslang.model.expression import (
    Substitution,
    Term,
    Variable,
    applies,
    as_value,
    common_size,
    mentions,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Censored, Condition, Factor, Observation, ObservedDraws
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Categorical, Dirichlet, Law, Mixture, Parametric
from bayeslang.model.laws.copies import copies
from bayeslang.model.laws.parametric import is_event_law
from bayeslang.model.ranges import is_discrete, is_whole
from bayeslang.model.solving import solve
from bayeslang.numerics.arithmetic import Value, one_number
from bayeslang.numerics.limits import check_length, check_time

_UNKNOWN_COST = 200
"""A new unknown with its factors counts as this many elements of a list."""


def lower(scope: Scope, events: Sequence[Term], weight: Term) -> list[Factor]:
    """The factors of events that all hold, with each row counted `weight` times."""
    drawn = outcomes.drawn(variables_of(events))
    if not drawn:
        return [Condition(ops.either(ops.equal(weight, 0), event)) for event in events]
    if shares := next((outcome for outcome in drawn if isinstance(outcome.law, Dirichlet)), None):
        hint = "declare it with `prior`, and observe counts with `multinomial`"
        raise BayesError(f"`{shares.name}` is a fresh `dirichlet` draw, which cannot be observed", hint)
    lists = [outcome for outcome in drawn if outcome.size is not None]
    terms = [*events, *(term for outcome in drawn for term in outcome.law.terms)]
    if lists and not all(outcomes.goes_by_row(term, lists) for term in terms):
        split = outcomes.separated(drawn, lambda _: True)
        return lower(scope, [row for event in events for row in vectors.rows(split(event))], weight)
    if size_of(weight) is None and _are_parts_of_one_draw(events):
        return lower(scope, [row for event in events for row in vectors.rows(event)], weight)
    rows, has_columns = common_size([*events, weight, *lists]), any(map(data.has_columns, (*terms, weight)))
    seen, rest = _seen(events)
    per_row = [outcome for outcome, value in seen.items() if size_of(value) or data.has_columns(value)]
    if all(outcomes.goes_by_row(term, per_row) for term in terms):
        known = Substitution(seen)
        laws = {
            each: each.law.map(known) if each.law.parents & known.variables else each.law for each in drawn
        }
        draws: list[ObservedDraws] = [
            Observation(laws.pop(each), value, weight) for each, value in seen.items()
        ]
        rest = [event for event in map(known, rest) if event is not True]
        draws, rest = _without_hidden(laws, draws, rest, weight, has_columns or rows is not None)
        if not laws and (not has_columns or all(any(map(data.has_columns, draw.terms)) for draw in draws)):
            return [*(_for_rows(draw, rows) for draw in draws), *lower(scope, rest, weight)]
        if rows is None and not has_columns:
            return _with_copies(laws, draws, rest, weight)
    return _from_lists(scope, events, weight) if has_columns else _by_row(scope, events, weight, rows or 0)


def _are_parts_of_one_draw(events: Sequence[Term]) -> bool:
    """Whether the outcomes are the elements of lists, as those of an `mvnormal` or a chain are."""
    stacks = [x.arguments for x in applications(*events) if x.operator is vectors.stack]
    parts = {part for items in stacks for part in items if type(part) is Outcome and items.count(part) == 1}
    mentioned = {variable for variable in variables_of(events) if type(variable) is not Variable}
    return common_size(events) is not None and mentioned == parts


def _seen(events: Sequence[Term]) -> tuple[dict[Variable, Term], list[Term]]:
    """The outcomes whose values are given, and the other events."""
    seen: dict[Variable, Term] = {}
    rest = []
    for event in events:
        match _equation(event):
            case outcome, value if outcome not in seen and not outcome.law.members:
                seen[outcome] = value
            case _:
                rest.append(event)
    return seen, rest


def _equation(event: Term) -> tuple[Variable, Term] | None:
    if applies(event, ops.negation) and (inner := _equation(event.arguments[0])):
        law = inner[0].law
        is_bernoulli = is_event_law(law) and ops.is_number(inner[1], 1)
        return (inner[0], 0) if is_bernoulli else None
    if applies(event, ops.equal):
        for outcome, value in (event.arguments, event.arguments[::-1]):
            if type(outcome) is Outcome and (is_given(value) or data.is_data(value)):
                return outcome, value
    return None


def _without_hidden(
    laws: dict[Variable, Law], draws: list[ObservedDraws], events: list[Term], weight: Term, has_rows: bool
) -> tuple[list[ObservedDraws], list[Term]]:
    """Removes from `laws` each outcome that has a closed form, children first."""
    for outcome in reversed(list(laws)):
        if any(outcome in law.parents for law in laws.values()) or laws[outcome].members:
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
) -> Censored | None:
    event = ops.both(*events)
    if len(variables_of([event]) & laws.keys()) > 1 or isinstance(laws[outcome], Categorical):
        return None
    intervals = solve(event, outcome)
    if not intervals or len(intervals) > 1:
        return None
    low, high = intervals[0][:2]
    return Censored(laws[outcome], ops.subtract(low, 1) if is_whole(outcome) else low, high, weight)


def _mixed(draw: ObservedDraws, parent: Variable, table: Mapping[Value, Term]) -> ObservedDraws:
    components = tuple(draw.law.map(Substitution({parent: value})) for value in table)
    return type(draw)(Mixture(components, tuple(table.values())), *draw.data)


def _chance(laws: Mapping[Variable, Law], event: Term) -> Term | None:
    """The probability of an event in a few finite outcomes, given their other parents."""
    tables = {outcome: masses(law) for outcome, law in reversed(list(laws.items()))}
    if math.prod(len(table) if table else math.inf for table in tables.values()) > FEW_VALUES:
        return None
    if not all(v in laws or data.has_columns(v) for v in variables_of([event])) and not is_discrete(event):
        return None
    for outcome, table in tables.items():
        event = ops.add(*(ops.multiply(p, substitute(event, {outcome: x})) for x, p in (table or {}).items()))
    return event


def _for_rows(draw: ObservedDraws, rows: int | None) -> ObservedDraws:
    """A value given once holds in every row."""
    return (
        draw if rows is None or draw.size is not None else draw.with_weight(ops.multiply(draw.weight, rows))
    )


def _with_copies(
    laws: Mapping[Variable, Law], draws: Sequence[ObservedDraws], events: Sequence[Term], weight: Term
) -> list[Factor]:
    """One row's factors, with new unknowns for the outcomes in `laws` each time that the row counts."""
    if not is_whole(weight):
        hint = (
            "a fraction of a draw is defined for a value or an interval of an outcome whose parents are known"
        )
        raise BayesError("this observation can only have a whole number as its weight", hint)
    times = int(one_number(as_value(weight)))
    check_length(times * len(laws) * _UNKNOWN_COST)
    factors = [*(draw.with_weight(1) for draw in draws), *map(Condition, events)]
    result: list[Factor] = []
    for _ in range(times):
        check_time()
        fresh = copies(laws, Variable)
        result += [factor.map(fresh) for factor in factors]
    return result


def _by_row(scope: Scope, events: Sequence[Term], weight: Term, rows: int) -> list[Factor]:
    drawn, factors = outcomes.drawn(variables_of(events)), []
    check_length(rows * len(drawn) * _UNKNOWN_COST)
    for row in range(rows):
        check_time()
        fresh = copies({each: each.law.element(row) for each in drawn}, Outcome)
        factors += lower(
            scope, [fresh(vectors.take(event, row)) for event in events], vectors.take(weight, row)
        )
    return factors


def _from_lists(scope: Scope, events: Sequence[Term], weight: Term) -> list[Factor]:
    """The same with the columns read, for what cannot be done where the data is."""
    weight, *events = outcomes.with_lists(scope, [weight, *events])
    return lower(scope, events, weight)
