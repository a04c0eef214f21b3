"""`observe 4 of 18` and `observe DATA ~ DIST`, checked and turned into factors."""

import math

from bayeslang.distributions.parameters import NOT_NEGATIVE, PROBABILITY, Parameter
from bayeslang.errors import BayesError, ImpossibleError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.asking.subjects import only_prior, words_of
from bayeslang.interpreter.context import domain_checks, ties
from bayeslang.interpreter.context.domain_checks import (
    at_element,
    check_never,
    check_within,
    element,
    outside,
)
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import parameters
from bayeslang.interpreter.distributions.as_laws import as_distribution
from bayeslang.interpreter.distributions.by_key import check_observed_once
from bayeslang.interpreter.expressions.comparisons import check_labels
from bayeslang.interpreter.observing import events, summaries
from bayeslang.interpreter.observing.percentages import refuse_percentage
from bayeslang.interpreter.operands import conversions, outcomes
from bayeslang.interpreter.values.inspection import key_of
from bayeslang.interpreter.values.kinds import LABEL, MIXED, NUMBER, NUMERIC, TUPLE
from bayeslang.interpreter.values.types import (
    Distribution,
    Items,
    JointNormal,
    Outcome,
    Quantity,
    ScriptValue,
    Set,
    Tuple,
)
from bayeslang.interpreter.values.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, applies, size_of, variables_of
from bayeslang.model.factors import Censored, Factor, Observation
from bayeslang.model.inputs import is_stated
from bayeslang.model.laws import Dirichlet, Law, Parametric, PointMass
from bayeslang.numerics import arithmetic
from bayeslang.render.constants import shown
from bayeslang.syntax import tree

Observe = tree.ObserveCount | tree.ObserveDraws | tree.ObserveEvent
_ONE = Quantity(1)
_FORM = "the form is `observe SUCCESSES of TRIALS`"


def weight_of(scope: Scope, node: tree.Expression | None) -> Quantity:
    if node is None:
        return _ONE
    weight = conversions.stated(scope, conversions.number(scope, node), node.span, "a weight")
    parameters.check_parameter(scope, "observe", Parameter("weight", NOT_NEGATIVE), weight.term, node.span)
    return weight._replace(term=ops.add(weight.term, 0) if weight.is_constant else weight.term)


def count(scope: Scope, statement: tree.ObserveCount) -> list[Factor]:
    successes = stated = _counts(scope, statement.successes, "successes")
    trials = _counts(scope, statement.trials, "trials")
    node = statement.subject or only_prior(scope, statement.span, "observe 4 of 18 for {}")
    chance, weight = _chance(scope, node), weight_of(scope, statement.weight)
    (chance, successes, trials, weight), _ = conversions.aligned(
        (chance, successes, trials, weight), statement.span
    )
    check_observed_once(scope, stated, successes, statement.successes.span)
    k, n, p = successes.term, trials.term, chance.term

    def too_many(at: int | None) -> BayesError:
        found = quoted(statement.successes.span) if isinstance(k, Expr) else shown(element(k, at))
        message = f"{found} successes cannot come from {shown(element(n, at))} trials"
        span = statement.successes.span._replace(end=statement.trials.span.end)
        return BayesError(message + at_element(at), _FORM, span)

    def no_chance(_: int | None) -> BayesError:
        hint = parameters.restriction_hint(p, PROBABILITY) if isinstance(p, Expr) else None
        message = f"`{words_of(node)}` is not always between 0 and 1"
        return scope.placed(BayesError(f"{message}, so it is not a probability", hint), node.span)

    if not isinstance(n, Expr):  # An unknown number of trials is only narrowed down.
        check_never(scope, n < k if type(k) is type(n) is int else ops.less(n, k), too_many)
    check_within(scope, p, PROBABILITY, no_chance)
    if statement.subject is None and size_of(p) is not None and not (successes.is_list or trials.is_list):
        raise BayesError("the prior is a list, so the counts must be lists too", "or name one: `for rate[A]`")
    from bayeslang.distributions.families.binomial import Binomial

    return _draws(scope, Parametric(Binomial, n, p), k, weight.term)


def _chance(scope: Scope, node: tree.Expression) -> Quantity:
    value = scope.value(node)
    if isinstance(node, tree.Name) and isinstance(value, Quantity) and value.kind == LABEL:
        hint = f"give each label its probability: `for match {node.name} {{LABEL: 0.5, …}}`"
        raise BayesError(f"`{node.name}` is a label, so it is not a probability", hint, node.span)
    return conversions.number(scope, node, value)


def _counts(scope: Scope, node: tree.Expression, what: str) -> Quantity:
    refuse_percentage(scope, node)
    counts = conversions.number(scope, node)
    if type(counts.term) is int and counts.term >= 0:
        return counts
    if what == "successes":
        conversions.stated(scope, counts, node.span, "an observed count")

    def error_at(at: int | None) -> BayesError:
        found = quoted(node.span) if isinstance(counts.term, Expr) else shown(element(counts.term, at))
        message = f"the number of {what} must be whole and not negative, and {found}{at_element(at)} is not"
        return BayesError(message, _FORM, node.span)

    check_within(scope, counts.term, NOT_NEGATIVE, error_at)
    domain_checks.check_whole(scope, counts.term, error_at)
    return counts


def _draws(scope: Scope, law: Law, value: Term, weight: Term) -> list[Factor]:
    if not outcomes.drawn(law.parents):
        return [Observation(law, value, weight)]
    return events.lower(scope, [ops.equal(Outcome("draw", law.size, law), value)], weight)


def draws(scope: Scope, statement: tree.ObserveDraws) -> list[Factor]:
    node = statement.data
    source = scope.value(statement.distribution)
    if isinstance(source, JointNormal):
        from bayeslang.interpreter.observing.multivariate import joint_draws

        return joint_draws(scope, statement, source, weight_of(scope, statement.weight))
    drawn = _source(scope, source, statement.distribution.span)
    weight = weight_of(scope, statement.weight)
    is_summary = is_call_of(node, "summary")
    if statement.censored and (is_summary or drawn.of_counts or drawn.kind not in NUMERIC):
        raise BayesError("only draws of a number can be `censored`", None, statement.censored.span)
    if isinstance(node, tree.Call) and is_summary and not scope.is_variable(node.callee.name):
        return summaries.summary(scope, node, drawn, weight)
    if drawn.of_counts or _gives_counts(drawn):
        refuse_percentage(scope, node)
    values, drawn = _data(scope, node, drawn)
    stated = values
    if drawn.of_counts:
        return summaries.multinomial(scope, values, drawn, weight, node.span)
    cut = conversions.event(scope, statement.censored) if statement.censored else Quantity(False)
    (values, cut, weight), (drawn,), _ = conversions.aligned_with_laws(
        (values, cut, weight), [drawn], statement.span, laws_lead=True
    )
    check_observed_once(scope, stated, values, node.span)
    _check_values(scope, values, drawn, statement, ops.either(cut.term, ops.equal(weight.term, 0)))
    if statement.censored is None:
        if tied := _tied_draws(scope, drawn, values.term, statement.span):
            return events.lower(scope, [tied], weight.term)
        return _draws(scope, drawn.law, values.term, weight.term)
    conversions.known(scope, cut, statement.censored.span, "what is censored")
    return _censored(scope, drawn.law, values.term, cut.term, weight.term)


def _tied_draws(scope: Scope, drawn: Distribution, values: Term, span: Span) -> Term | None:
    """In a rerun, the event that the data were drawn, where a listed value may be one within its error."""
    law = drawn.law
    if not scope.inherits or drawn.kind != NUMBER or not law.is_discrete or law.is_whole:
        return None
    draw = Outcome("draw", law.size, law)
    snapped = ties.beside(scope, draw, values, span)
    return None if snapped is draw else ops.equal(snapped, values)


def _gives_counts(drawn: Distribution) -> bool:
    return isinstance(drawn.law, Parametric) and drawn.kind == NUMBER and drawn.law.is_whole


def _source(scope: Scope, value: ScriptValue, span: Span) -> Distribution:
    unknowns = variables_of([value.term]) if type(value) is Quantity and not value.is_table else ()
    if any(isinstance(each, data.Column) for each in unknowns) and (own := _regression_hint(scope)):
        hint = own
    elif any(hasattr(each, "law") and not each.law.is_discrete for each in unknowns):
        hint = f"name a family, as in `bernoulli({brief(span)})`"
    elif isinstance((drawn := as_distribution(scope, value, span)).law, Dirichlet):
        hint = "observe counts with `multinomial`"
    elif isinstance(drawn.law, PointMass):
        hint = "for an event, write `=`"
    else:
        return drawn
    raise BayesError(f"{quoted(span)} is not a distribution that data can be drawn from", hint, span)


def _regression_hint(scope: Scope) -> str | None:
    """For a formula of columns, as R writes a regression."""
    statement = scope.statement
    assert isinstance(statement, tree.ObserveDraws)
    node, outcome = statement.distribution, brief(statement.data.span)
    if scope.rests_on_a_prior() and isinstance(node, tree.Operation):
        return f"name a family, as in `normal({brief(node.span, 60)}, sigma)`; see `help regression`"
    if scope.parents:
        return None
    spans = sorted((x.span for x in tree.walk(node) if isinstance(x, tree.Column)), key=lambda x: x.start)
    parts = {f"b{k}": brief(span) for k, span in enumerate(spans[:4] or [node.span], 1)}
    mean = " + ".join(["a", *(f"{slope} * {part}" for slope, part in parts.items())])
    return (
        f"a regression names its unknowns: `prior a, {', '.join(parts)} ~ normal(0, 10); "
        f"prior sigma ~ halfnormal(10); observe {outcome} ~ normal({mean}, sigma)`; see `help regression`"
    )


def _data(scope: Scope, node: tree.Expression, drawn: Distribution) -> tuple[Quantity, Distribution]:
    """The data and their distribution. `DATA - start ~ DIST` is `DATA ~ start + DIST`."""
    value = scope.value(node)
    if isinstance(value, Tuple | Items):
        keys = [key_of(item) for item in ([value] if isinstance(value, Tuple) else value.items)]
        if None not in keys:
            return Quantity(arithmetic.array(keys), TUPLE), drawn
    if isinstance(value, Set):
        raise mismatch(value, "data", node.span, "a list has square brackets")
    values = conversions.as_quantity(value, node.span, "data")
    if values.is_constant or data.is_data(values.term) or is_stated(values.term):
        return values, drawn
    parts = values.term.arguments if applies(values.term, ops.add) else ()
    known = ops.add(*(x for x in parts if not isinstance(x, Expr) or data.is_data(x)))
    offset = ops.add(*(x for x in parts if isinstance(x, Expr) and not data.is_data(x)))
    is_apart = variables_of([known]).isdisjoint(unknowns := variables_of([offset])) and not outcomes.drawn(
        unknowns
    )
    if Quantity(known).is_list and is_apart and isinstance(drawn.law, Parametric):
        from bayeslang.interpreter.distributions.shifting import moved

        shift = Quantity(ops.negate(offset), keys=values.keys if size_of(offset) else None)
        return values._replace(term=known), moved(scope, drawn, shift, _ONE, node.span)
    hint = "`prior` declares an unknown; `observe DATA ~ …` states data, and `observe x = 2` a value"
    raise scope.placed(BayesError(f"{quoted(node.span)} is random, so it is not data", hint), node.span)


def _check_values(
    scope: Scope, values: Quantity, drawn: Distribution, statement: tree.ObserveDraws, excused: Term
) -> None:
    """Names a value that the distribution never gives."""
    span, where = statement.data.span, statement.distribution.span
    if not values.is_constant or size_of(values.term) == 0:
        return
    if drawn.kind not in NUMERIC:
        if values.kind not in NUMERIC or drawn.kind != MIXED:
            check_labels(scope, values.constant, drawn.law.possible_values, where, span)
        return
    if values.kind == TUPLE:
        raise BayesError(f"{quoted(where)} gives numbers, not tuples", "a list has square brackets", span)
    if values.kind not in NUMERIC:
        raise mismatch(values, "a number", span, f"{quoted(where)} gives numbers")
    x = values.numeric
    fault = ops.either(
        outside(x, drawn.law.support._replace(low_closed=True, high_closed=True)), abs(x) == math.inf
    )
    if drawn.law.is_whole:
        fault = ops.either(fault, arithmetic.unequal(x % 1, 0))

    def error_at(at: int | None) -> BayesError:
        message = f"{shown(element(x, at))}{at_element(at)} has probability zero under {quoted(where)}"
        low, high = map(shown, drawn.law.support[:2])
        numbers = "whole numbers" if drawn.law.is_whole else "numbers"
        return ImpossibleError(message, f"it gives {numbers} from {low} to {high}", span)

    check_never(scope, ops.both(fault, ops.negation(excused)), error_at)


def _censored(scope: Scope, law: Law, value: Term, cut: Term, weight: Term) -> list[Factor]:
    seen, beyond = ops.where(cut, 0, weight), ops.where(cut, weight, 0)
    if not outcomes.drawn(law.parents):
        return [Observation(law, value, seen), Censored(law, value, math.inf, beyond)]
    draw = Outcome("draw", law.size, law)
    return events.lower(scope, [ops.equal(draw, value)], seen) + events.lower(
        scope, [ops.less(value, draw)], beyond
    )
