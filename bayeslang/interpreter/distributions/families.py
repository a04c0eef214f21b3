"""Calls of families: their laws, in whichever parameters they are given."""

import math
from collections.abc import Sequence
from itertools import pairwise
from types import SimpleNamespace

from bayeslang.distributions.family import Family, forms_of
from bayeslang.distributions.parameters import POSITIVE, Parameter, Parameterisation
from bayeslang.errors import BayesError, Span, errors_at
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import as_laws
from bayeslang.interpreter.distributions.by_key import list_by_key
from bayeslang.interpreter.distributions.parameters import check_orders, check_parameter
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.operands.arguments import matched
from bayeslang.interpreter.values.inspection import is_constant, table_keys_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import EVENT, NUMBER, NUMERIC, kind_of
from bayeslang.interpreter.values.types import Distribution, Items, Quantity, has_rows
from bayeslang.interpreter.values.wording import mismatch, quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Term
from bayeslang.model.laws import Dirichlet, Parametric
from bayeslang.numerics.interval import Interval
from bayeslang.syntax import tree

_MOST_CUTS = 100
_MATHS = SimpleNamespace(
    add=ops.add,
    subtract=ops.subtract,
    multiply=ops.multiply,
    divide=ops.divide,
    power=ops.power,
    log=fn.log,
)


def family_call(scope: Scope, family: type[Family], node: tree.Call) -> Distribution:
    forms, names = forms_of(family)  # type: ignore[arg-type]
    which, arguments = matched(node, names)
    if which == len(forms):
        return _from_quantiles(scope, family, arguments[0])
    values, keys = conversions.aligned([conversions.number(scope, each) for each in arguments], node.span)
    terms = [value.term for value in values]
    for parameter, term, argument in zip(forms[which], terms, arguments, strict=True):
        check_parameter(scope, family.name, parameter, term, argument.span)
    if which:
        terms = _converted(scope, family, family.alternatives[which - 1], terms, node.span)
    check_orders(scope, family, terms, node.span)
    return Distribution(Parametric(family, *terms), EVENT if family.is_event else NUMBER, keys)


def _converted(
    scope: Scope, family: type[Family], form: Parameterisation, given: Sequence[Term], span: Span
) -> list[Term]:
    def error_at(_: int | None) -> BayesError:
        names = " and ".join(f"`{parameter.name}`" for parameter in form.parameters)
        return BayesError(f"no `{family.name}` has this {names}", form.hint, span)

    terms = list(form.convert(_MATHS, *given))
    may_be_improper = any(ops.is_number(term, 0) for term in given)  # Only by a zero that is written.
    for parameter, term in zip(family.parameters, terms, strict=True):
        check_within(
            scope, term, parameter.domain if may_be_improper else _proper(parameter.domain), error_at
        )
    return terms


def _proper(domain: Interval) -> Interval:
    return domain._replace(low_closed=False) if domain.high == math.inf else domain


def _from_quantiles(scope: Scope, family: type[Family], node: tree.Expression) -> Distribution:
    from bayeslang.distributions.elicitation import from_quantiles

    table = scope.value(node)
    levels = table_keys_of(table)
    if levels is None or not is_constant(table) or table.kind != NUMBER or kind_of(levels) not in NUMERIC:
        raise mismatch(table, "a table of levels and values", node.span, "as in `{0.05: 0.1, 0.95: 0.3}`")
    with errors_at(node.span):
        parameters = from_quantiles(family, dict(zip(levels.tolist(), table.array.tolist(), strict=True)))
    return Distribution(Parametric(family, *parameters))


def dirichlet(scope: Scope, node: tree.Call) -> Distribution:
    argument = _one_list(node, "alphas")
    value = scope.value(argument)
    if isinstance(value, Quantity) and has_rows(value.term):
        value = list_by_key(scope, value, scope.keys, argument.span)
    alphas = lists.numbers(scope, value, argument.span)
    check_parameter(scope, "dirichlet", Parameter("alphas", POSITIVE), alphas.term, argument.span)
    if lists.length(alphas) < 2:
        raise BayesError("a `dirichlet` needs at least two shares", None, argument.span)
    return Distribution(Dirichlet(alphas.term), keys=_keys(alphas))


def categorical(scope: Scope, node: tree.Call) -> Distribution:
    """A `multinomial` too, which differs in how it is observed."""
    argument = _one_list(node, "probabilities")
    weights = lists.as_list(scope, scope.value(argument), argument.span)
    if not lists.length(weights) or (isinstance(weights, Items) and weights.present):
        raise mismatch(weights, "a list of probabilities that is not empty", argument.span)
    keys = _keys(weights)
    drawn = as_laws.weighted(scope, keys.values, weights, argument.span)
    return drawn._replace(keys=keys, of_counts=True) if node.callee.name.lower() == "multinomial" else drawn


def ordinal(scope: Scope, node: tree.Call) -> Distribution:
    from bayeslang.distributions.ordinal import with_cuts

    _, (first, second) = matched(node, [["eta", "cut"]])
    eta, listed = conversions.number(scope, first), lists.as_list(scope, scope.value(second), second.span)
    if not 0 < lists.length(listed) <= _MOST_CUTS or (isinstance(listed, Items) and listed.present):
        raise mismatch(listed, f"a list of 1 to {_MOST_CUTS} cut points", second.span)
    cuts = [conversions.as_number(cut, second.span) for cut, _ in lists.each(listed)]
    values, keys = conversions.aligned([eta, *cuts], node.span)
    family, terms = with_cuts(len(cuts)), [value.term for value in values]
    for position, term in enumerate(terms):
        name, span = ("cut", second.span) if position else ("eta", first.span)
        check_parameter(scope, "ordinal", Parameter(name), term, span)

    def disordered(_: int | None) -> BayesError:
        message = f"the cut points of `ordinal` must increase, and {quoted(second.span)} may not"
        return BayesError(
            message, "write `prior cut[1..3] ~ normal(0, 3) where increasing(cut)`", second.span
        )

    for low, high in pairwise(terms[1:]):
        check_within(scope, collected(ops.subtract(high, low)), Interval(0), disordered)
    return Distribution(Parametric(family, *terms), NUMBER, keys)


def _one_list(node: tree.Call, parameter: str) -> tree.Expression:
    if len(node.arguments) > 1:
        name = node.callee.name
        raise BayesError(f"`{name}` takes one list of `{parameter}`", f"write `{name}([…])`", node.span)
    return matched(node, [[parameter]])[1][0]


def _keys(values: Quantity | Items) -> Keys:
    return Keys.of_list(values.keys, lists.length(values))
