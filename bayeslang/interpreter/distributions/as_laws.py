"""Whatever stands after `~` as a law: a family, a set, a table of weights, a mixture or a choice."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.domain_checks import check_within, element
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.operands.elementwise import FROM_ZERO
from bayeslang.interpreter.values.inspection import constants_of, is_table, key_of, table_keys_of
from bayeslang.interpreter.values.keys import Keys, tally
from bayeslang.interpreter.values.kinds import TUPLE, common_kind, kind_of
from bayeslang.interpreter.values.types import (
    Choice,
    Correlations,
    Distribution,
    Items,
    JointNormal,
    MixtureTable,
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
    constant,
)
from bayeslang.interpreter.values.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import collected, same
from bayeslang.model.expression import Expr, Term, Variable, size_of
from bayeslang.model.laws import Categorical, Dirichlet, Mixture, Parametric, PointMass, Switch
from bayeslang.model.ranges import is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.interval import Interval
from bayeslang.render.constants import shown

_SLACK = Fraction(1, 1_000_000)
_NEARLY_ONE = Interval(1 - _SLACK, 1 + _SLACK)


def as_distribution(scope: Scope, value: ScriptValue, span: Span) -> Distribution:
    if type(value) is Distribution:
        return value
    if isinstance(value, Quantity | Items) and (values := table_keys_of(value)) is not None:
        return weighted(scope, values, value, span)
    if isinstance(value, Choice):
        return _chosen(scope, value, span)
    if isinstance(value, MixtureTable):
        return _mixture(scope, value.members, _weights(scope, value.weights, span), span)
    if isinstance(value, Set):
        value = value.members
    if isinstance(value, Range):
        return _uniform_range(scope, value, span)
    if isinstance(value, Tuple) and (key := key_of(value)) is not None:
        return Distribution(PointMass(key), TUPLE)
    if isinstance(value, Quantity) and not value.is_list:
        return Distribution(PointMass(value.term), value.kind)
    if isinstance(value, JointNormal | Correlations):
        hint = "it stands alone after a `~`, as in `prior x ~ …`; then use that name"
        raise mismatch(value, "a distribution of one value", span, hint)
    if not isinstance(value, Quantity | Items):
        raise scope.placed(mismatch(value, "a distribution", span), span)
    return _equally_likely(scope, lists.as_list(scope, value, span), span)


def drawable(scope: Scope, value: ScriptValue, span: Span) -> Distribution:
    """A distribution whose draws are values, as those of a declaration or a question are."""
    drawn = as_distribution(scope, value, span)
    if drawn.of_counts:
        hint = "write `observe COUNTS ~ multinomial(…)`, or use `categorical` or `binomial`"
        raise BayesError("a `multinomial` can only be observed", hint, span)
    if drawn.law.size == 0:
        raise BayesError(f"the parameters of {quoted(span)} are empty lists", None, span)
    return drawn


def _chosen(scope: Scope, choice: Choice, span: Span) -> Distribution:
    options = [
        scope.where(ops.equal(choice.position.term, i), as_distribution, scope, option, span)
        for i, option in enumerate(choice.options)
    ]
    (position,), options, keys = _paired([choice.position], options, span)
    law = Switch(position.term, tuple(option.law for option in options))
    return Distribution(law, common_kind(option.kind for option in options), keys)


def _paired(
    choosers: Sequence[Quantity], parts: Sequence[Distribution], span: Span
) -> tuple[list[Quantity], list[Distribution], Keys | None]:
    """The distributions that `choosers` pick among, with their elements in one order."""
    if any(part.of_counts for part in parts):
        raise BayesError("a `multinomial` cannot be one of several distributions", None, span)
    choosers, parts, keys = conversions.aligned_with_laws(choosers, parts, span)
    keys = keys or next((part.keys for part in parts if isinstance(part.law, Dirichlet)), None)
    return choosers, parts, keys


def _uniform_range(scope: Scope, value: Range, span: Span) -> Distribution:
    from bayeslang.distributions.discrete_uniform import DiscreteUniform

    width = collected(ops.subtract(value.high, value.low))

    def error_at(_: int | None) -> BayesError:
        if isinstance(width, Expr):
            return BayesError(f"the range {quoted(span)} can be empty", "bound its end with `where`", span)
        return BayesError(f"the range {quoted(span)} is empty", "the lower end comes first", span)

    check_within(scope, width, FROM_ZERO, error_at)
    return Distribution(Parametric(DiscreteUniform, value.low, value.high))


def _equally_likely(scope: Scope, members: Quantity | Items, span: Span) -> Distribution:
    count = lists.length(members)
    if not count:
        raise BayesError(f"{quoted(span)} is empty, so nothing can be drawn from it", None, span)
    if isinstance(members, Items) and members.present:
        total = ops.add(0, *members.present)
        check_within(
            scope, total, Interval(1), lambda _: BayesError(f"{quoted(span)} can be empty", None, span)
        )
        shares = [Quantity(ops.divide(there, total)) for there in members.present]
        return _mixture(scope, members.items, shares, span)
    constants = constants_of(members)
    if constants is None:
        items = [item for item, _ in lists.each(members)]
        return _mixture(scope, items, [Quantity(Fraction(1, count))] * count, span)
    values, counts = tally(constants)
    return Distribution(
        Categorical(values, None if counts is None else arithmetic.divide(counts, count)), kind_of(values)
    )


def weighted(scope: Scope, values: Array, weights: Quantity | Items, span: Span) -> Distribution:
    """Distinct constants with their weights."""
    if isinstance(weights, Items):
        members = list(map(constant, values.tolist()))
        return _mixture(scope, members, _weights(scope, weights, span), span)
    term = conversions.as_number(weights, span).term
    is_simplex = isinstance(term, Variable) and term.is_simplex
    total = 1 if is_simplex else _total(scope, [term], vectors.total(term), span)
    shares = term if ops.is_number(total, 1) else ops.divide(term, total)
    return Distribution(Categorical(values, shares), kind_of(values))


def _weights(scope: Scope, weights: Quantity | Items, span: Span) -> list[Quantity]:
    items = [item for item, _ in lists.each(lists.as_list(scope, weights, span))]
    if any(isinstance(item, Set | Distribution) or is_table(item) for item in items):
        hint = "to choose a distribution by an unknown `x`, write `match x { … }`"
        raise BayesError(f"the weights in {quoted(span)} must be numbers", hint, span)
    parts = [conversions.as_number(item, span) for item in items]
    if any(size_of(part.term) == 0 for part in parts):
        raise BayesError(f"a weight in {quoted(span)} is an empty list", None, span)
    paired, keys = conversions.aligned(parts, span)
    terms = [part.term for part in paired]
    total = _total(scope, terms, ops.add(*terms), span)
    return [Quantity(ops.divide(term, total), keys=keys) for term in terms]


def _total(scope: Scope, weights: Sequence[Term], total: Term, span: Span) -> Term:
    """What to divide the weights by. They must sum to 1 or all be whole, so a forgotten row is caught."""

    def negative(_: int | None) -> BayesError:
        return BayesError(
            f"a weight in {quoted(span)} {'can be' if is_random else 'is'} negative", None, span
        )

    def unnormalised(position: int | None) -> BayesError:
        message = "do not always sum to 1"
        if not isinstance(sums, Expr):
            message = f"sum to {shown(element(sums, position))}, not to 1"
        hint = f"if no row is missing, write `normalize({brief(span, 30)})`"
        return BayesError(f"these weights {message}", hint, span)

    is_random = isinstance(total, Expr)
    for weight in weights:
        if not isinstance(weight, np.ndarray) or not len(weight) or weight.min() < 0:
            check_within(scope, weight, FROM_ZERO, negative)
    is_pair = len(weights) == 2 and any(same(a, ops.subtract(1, b)) for a, b in (weights, weights[::-1]))
    total = 1 if is_pair else collected(total)
    if type(total) is int and total == 1:
        return 1
    if all(map(is_whole, weights)):
        check_within(
            scope, total, Interval(1), lambda _: BayesError("these weights are all zero", None, span)
        )
        return total
    if not scope.rerun:  # There each weight has been moved by its own error.
        sums = conversions.materialised(scope, Quantity(total)).term
        check_within(scope, sums, _NEARLY_ONE, unnormalised)
    return total


def _mixture(
    scope: Scope, members: Sequence[ScriptValue], weights: Sequence[Quantity], span: Span
) -> Distribution:
    keys = list(map(key_of, members))
    is_scalar = not any(weight.is_list for weight in weights)
    if is_scalar and None not in keys and len(set(keys)) == len(keys):
        values = arithmetic.array(keys)
        return Distribution(Categorical(values, vectors.stack(*(x.term for x in weights))), kind_of(values))
    parts = [as_distribution(scope, member, span) for member in members]
    weights, parts, own = _paired(weights, parts, span)
    law = Mixture(tuple(part.law for part in parts), tuple(weight.term for weight in weights))
    return Distribution(law if len(parts) > 1 else parts[0].law, common_kind(x.kind for x in parts), own)
