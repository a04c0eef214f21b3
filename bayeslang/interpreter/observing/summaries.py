"""Data that comes already summed: `summary(…)` and the counts of a `multinomial`."""

import math
from functools import partial
from typing import cast

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import NOT_NEGATIVE, Parameter
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.names import named
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import parameters
from bayeslang.interpreter.distributions.by_key import check_observed_once, list_by_key
from bayeslang.interpreter.observing.percentages import refuse_percentage
from bayeslang.interpreter.operands import arguments, conversions, lists, outcomes
from bayeslang.interpreter.values.types import Distribution, Quantity
from bayeslang.interpreter.values.wording import mismatch, suggestion
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, always
from bayeslang.model.factors import Factor, LogFactor, NormalSummary, Observation, Potential
from bayeslang.model.inputs import is_formula, is_given
from bayeslang.model.laws import Categorical, Law, Parametric
from bayeslang.model.vectors import elements, stack
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_BITS, Number
from bayeslang.numerics.interval import LINE
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.render.constants import listing
from bayeslang.syntax import tree

_PARTS = (Parameter("n", NOT_NEGATIVE, whole=True), Parameter("mean", LINE), Parameter("sd", NOT_NEGATIVE))


def parts_of(node: tree.Call) -> list[tuple[Parameter, tree.Expression]]:
    """The arguments of a `summary`, each with the part that it gives."""
    has_sd = len(node.arguments) > 2 or any(
        pair[0].name == "sd" for pair in map(named, node.arguments) if pair
    )
    parts = _PARTS if has_sd else _PARTS[:2]
    arguments.named_arguments(node, [part.name for part in _PARTS])
    return list(zip(parts, arguments.matched(node, [[part.name for part in parts]])[1], strict=True))


def summary(scope: Scope, node: tree.Call, drawn: Distribution, weight: Quantity) -> list[Factor]:
    law = drawn.law
    family = _family(law)
    if not (family and (family.is_gaussian or family.is_memoryless)) or outcomes.drawn(law.parents):
        hint = "observe the values themselves"
        raise BayesError(
            "a `summary` is enough only for draws from one `normal` or `exponential`", hint, node.span
        )
    given = [weight]
    for part, argument in parts_of(node):
        if part.whole:
            refuse_percentage(scope, argument)
        value = conversions.stated(
            scope, conversions.number(scope, argument), argument.span, f"`{part.name}`"
        )
        part = part._replace(domain=NOT_NEGATIVE) if family.is_memoryless else part
        parameters.check_parameter(scope, "summary", part, value.term, argument.span)
        given.append(value)
    paired, (drawn,), _ = conversions.aligned_with_laws(given, [drawn], node.span, laws_lead=True)
    check_observed_once(scope, given[2], paired[2], node.span)
    law, (times, n, mean, *sd) = outcomes.law_with_lists(scope, drawn.law, [each.term for each in paired])
    if family.is_memoryless:
        return [Observation(law, mean, ops.multiply(n, times))]
    scatter = ops.multiply(times, ops.maximum(ops.subtract(n, 1), 0), ops.power(sd[0], 2)) if sd else None
    if scatter is None and always(ops.at_most(n, 1)):
        scatter = 0
    if scatter is None and not (isinstance(law, Parametric) and is_given(law.parameters[1])):
        hint = "write `summary(n = …, mean = …, sd = …)`"
        raise BayesError("the spread is unknown, so the summary needs its `sd`", hint, node.span)
    # A missing scatter stands among the factor's terms as None, which every change of terms leaves alone.
    return [NormalSummary(law, mean, cast("Term", scatter), ops.multiply(n, times))]


def _family(law: Law) -> type[Family] | None:
    return law.family if isinstance(law, Parametric) and not law.alternatives else None


def multinomial(
    scope: Scope, values: Quantity, drawn: Distribution, weight: Quantity, span: Span
) -> list[Factor]:
    keys = drawn.keys
    assert keys is not None
    if weight.is_list or outcomes.drawn(drawn.law.parents) or not isinstance(drawn.law, Categorical):
        raise BayesError(
            "a `multinomial` takes one list of counts, with one weight", "observe each row apart", span
        )
    if data.has_columns(values.term):
        values = list_by_key(scope, values, keys, span, one_row=True)
    counts = lists.numbers(scope, values, span)
    if counts.is_table and counts.keys is not None:
        positions = keys.find(counts.keys.values)
        if positions.min() < 0:
            key = counts.keys.values[positions.argmin()]
            hint = suggestion(key, keys.values) or f"its keys are {listing(keys.values)}"
            raise BayesError(f"the `multinomial` has no key `{key}`", hint, span)
    else:
        counts, positions = list_by_key(scope, counts, keys, span), np.arange(len(keys))
    if is_formula(counts.term) or is_formula(weight.term):
        by_place = dict(zip(positions.tolist(), elements(counts.term), strict=True))
        return _in_letters(drawn.law, [by_place.get(place, 0) for place in range(len(keys))], weight.term)
    if not counts.is_constant:
        raise mismatch(counts, "a list of counts", span)
    parameters.check_parameter(
        scope, "multinomial", Parameter("count", NOT_NEGATIVE, True), counts.term, span
    )
    whole = [0] * len(keys)
    for position, count in zip(positions.tolist(), counts.array.tolist(), strict=True):
        whole[position] = int(count)
    return _counted(drawn.law, whole, weight.number)


def _in_letters(law: Categorical, counts: list[Term], times: Term) -> list[Factor]:
    ways = ops.divide(fn.factorial(ops.add(*counts)), ops.multiply(*map(fn.factorial, counts)))
    observed = Observation(law, law.values, ops.multiply(stack(*counts), times))
    return [observed, LogFactor(ops.multiply(times, fn.log(ways)), 0.0)]


def _counted(law: Law, counts: list[int], times: Number) -> list[Factor]:
    assert isinstance(law, Categorical)
    total, values = sum(counts), arithmetic.array(counts)
    if total * math.log2(len(counts) + 1) <= EXACT_BITS:
        ways = math.factorial(total) // math.prod(map(math.factorial, counts))
        observed = Observation(law, law.values, ops.multiply(values, times))
        return [observed, Potential(partial(Weight.__pow__, Weight.of(ways), times))]
    # The logarithm of a large coefficient would cancel. Poisson counts given their total have none.
    from bayeslang.distributions.families.poisson import Poisson

    shares = ops.divide(1, len(counts)) if law.probabilities is None else law.probabilities
    observed = Observation(Parametric(Poisson, ops.multiply(total, shares)), values, times)
    return [observed, Potential(partial(Weight.__pow__, ONE / Poisson(total).density(total), times))]
