"""Calls of families: which parameter each argument is, and whether it stays in its range."""

import math
from collections.abc import Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.distributions.parameters import POSITIVE, Parameter, Parameterisation
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import conversions, distributions, spellings
from bayeslang.interpreter.expressions import collections
from bayeslang.interpreter.expressions.functions import numbers
from bayeslang.interpreter.hazards import at_element, confine, element
from bayeslang.interpreter.keys import Keys
from bayeslang.interpreter.names import named
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import EVENT, NUMBER, Distribution, Items, Quantity
from bayeslang.interpreter.wording import mismatch, quoted, shown, suggestion
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, in_order
from bayeslang.model.laws import Dirichlet, Parametric
from bayeslang.numerics.interval import Interval
from bayeslang.syntax import tree

if TYPE_CHECKING:
    from bayeslang.distributions.family import Family

_MATHS = SimpleNamespace(
    add=ops.add,
    subtract=ops.subtract,
    multiply=ops.multiply,
    divide=ops.divide,
    power=ops.power,
    sqrt=ops.sqrt,
    log=fn.log,
)


def matched(node: tree.Call, forms: Sequence[Sequence[str]]) -> tuple[int, Sequence[tree.Expression]]:
    """The first of the lists of parameters that the arguments fit, and the arguments in its order."""
    pairs = list(map(named, node.arguments))
    if not any(pairs) and len(pairs) == len(forms[0]):
        return 0, node.arguments
    by_name = named_arguments(node, [name for form in forms for name in form])
    by_position = [argument for argument, pair in zip(node.arguments, pairs, strict=True) if not pair]
    for which, form in enumerate(forms):
        free = [name for name in form if name not in by_name]
        if len(free) == len(by_position) == len(form) - len(by_name) and (by_name or not which):
            given = by_name | dict(zip(free, by_position, strict=True))
            return which, [given[name] for name in form]
    name, missing = node.callee.name, [each for each in forms[0] if each not in by_name][len(by_position) :]
    needed = f"parameter{'s' * (len(missing) > 1)} {' and '.join(f'`{each}`' for each in missing)}"
    message = f"`{name}` needs its {needed}" if missing else f"`{name}` has too many parameters"
    if not by_name.keys() <= set(forms[0]):
        message = f"these parameters of `{name}` do not go together"
    shapes = [f"{name}({', '.join(f'{p} = …' if i else p for p in form)})" for i, form in enumerate(forms)]
    raise BayesError(message, "write " + " or ".join(f"`{shape}`" for shape in shapes), node.span)


def named_arguments(node: tree.Call, known: Sequence[str]) -> dict[str, tree.Expression]:
    found: dict[str, tree.Expression] = {}
    for name, value in filter(None, map(named, node.arguments)):
        if name.name in found:
            raise BayesError(f"the parameter `{name.name}` is given twice", None, name.span)
        if name.name not in known:
            usual = [each for each in spellings.PARAMETERS.get(name.name, ()) if each in known]
            hint = f"did you mean `{usual[0]}`?" if usual else suggestion(name.name, known)
            names = f"its parameters are {', '.join(dict.fromkeys(known)) or 'none'}"
            message = f"`{node.callee.name}` has no parameter `{name.name}`"
            raise BayesError(message, f"{hint} {names}" if hint else names, name.span)
        found[name.name] = value
    return found


@cache
def _forms(family: "type[Family]") -> tuple[list[Sequence[Parameter]], list[list[str]]]:
    """Each list of parameters that a family takes, and their names; last `quantiles`, if it takes that."""
    forms: list[Sequence[Parameter]] = [
        family.parameters,
        *(other.parameters for other in family.alternatives),
    ]
    names = [[parameter.name for parameter in form] for form in forms]
    return forms, [*names, ["quantiles"]] if family.has_density and len(family.parameters) == 2 else names


def family_call(scope: Scope, family: "type[Family]", node: tree.Call) -> Distribution:
    forms, names = _forms(family)  # type: ignore[arg-type]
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
    return Distribution(Parametric(family, *terms), EVENT if family.name == "bernoulli" else NUMBER, keys)


def _converted(
    scope: Scope, family: "type[Family]", form: Parameterisation, given: Sequence[Term], span: Span
) -> list[Term]:
    def complain(_: int | None) -> BayesError:
        names = " and ".join(f"`{parameter.name}`" for parameter in form.parameters)
        hint = "a beta's sd is below sqrt(mean * (1 - mean))" if family.name == "beta" else None
        return BayesError(f"no `{family.name}` has this {names}", hint, span)

    terms = list(form.convert(_MATHS, *given))
    for parameter, term in zip(family.parameters, terms, strict=True):
        # Only a zero that is written makes a family improper.
        confine(
            scope,
            term,
            parameter.domain if 0 in map(_constant, given) else _proper(parameter.domain),
            complain,
        )
    return terms


def _constant(term: Term) -> Term:
    return None if isinstance(term, Expr | np.ndarray) else term


def _proper(domain: Interval) -> Interval:
    return domain._replace(low_closed=False) if domain.high == math.inf else domain


def check_parameter(scope: Scope, family: str, parameter: Parameter, term: Term, span: Span) -> None:
    def complain(position: int | None, needed: str | None = None) -> BayesError:
        start = f"`{parameter.name}` of `{family}` must be {needed or described(parameter.domain)}"
        if not isinstance(term, Expr):
            return BayesError(
                f"{start}, not {shown(element(term, position))}{at_element(position)}", None, span
            )
        hint = (
            "use `round` or `floor`, or a discrete prior"
            if needed
            else restriction_hint(term, parameter.domain)
        )
        return scope.placed(BayesError(f"{start}, and {quoted(span)} is not always so", hint), span)

    confine(scope, term, parameter.domain, complain)
    if parameter.whole:
        collections.check_whole(scope, term, lambda position: complain(position, "a whole number"))


def described(domain: Interval) -> str:
    low, high, low_closed, _ = domain
    if high < math.inf:
        return f"between {low} and {high}" if low_closed else f"above {low} and at most {high}"
    return "finite" if low == -math.inf else f"finite and {'at least' if low_closed else 'above'} {low}"


def restriction_hint(term: Expr, domain: Interval) -> str:
    name = in_order(term.variables)[0].name
    if len(term.variables) > 1 or term not in term.variables:
        return "restrict the priors with `where`, or use a function such as `exp` or `logistic`"
    condition = (
        f"{name} > {domain.low}" if domain.high == math.inf else f"{domain.low} < {name} < {domain.high}"
    )
    return f"end its declaration with `where {condition}`, or choose a family with that range"


def check_orders(scope: Scope, family: "type[Family]", terms: Sequence[Term], span: Span) -> None:
    for lesser, greater, strict in family.orders:
        low, high = (family.parameters[position].name for position in (lesser, greater))
        gap = distributions.simplified(ops.subtract(terms[greater], terms[lesser]))
        message = f"`{low}` of `{family.name}` must be {'below' if strict else 'at most'} its `{high}`"
        complain = partial(_disordered, message, terms[lesser], terms[greater], span)
        confine(scope, gap, Interval(0, math.inf, not strict), complain)


def _disordered(message: str, lesser: Term, greater: Term, span: Span, position: int | None) -> BayesError:
    if isinstance(lesser, Expr) or isinstance(greater, Expr):
        return BayesError(message, "restrict the priors with `where`, so that this always holds", span)
    found = " and ".join(shown(element(term, position)) for term in (lesser, greater))
    return BayesError(f"{message}, but they are {found}{at_element(position)}", None, span)


def _from_quantiles(scope: Scope, family: "type[Family]", node: tree.Expression) -> Distribution:
    from bayeslang.distributions.beliefs import from_quantiles

    table = scope.value(node)
    is_table = isinstance(table, Quantity) and table.is_table and table.is_constant and table.kind == NUMBER
    if not is_table or any(isinstance(level, str | tuple) for level in table.keys.values):
        raise mismatch(table, "a table of levels and values", node.span, "as in `{0.05: 0.1, 0.95: 0.3}`")
    try:
        parameters = from_quantiles(
            family, dict(zip(table.keys.values.tolist(), table.term.tolist(), strict=True))
        )
    except BayesError as error:
        raise error.at(node.span) from None
    return Distribution(Parametric(family, *parameters))


def dirichlet(scope: Scope, node: tree.Call) -> Distribution:
    argument = _one_list(node, "alphas")
    alphas = numbers(scope, scope.value(argument), argument)
    check_parameter(scope, "dirichlet", Parameter("alphas", POSITIVE), alphas.term, argument.span)
    if collections.length(alphas) < 2:
        raise BayesError("a `dirichlet` needs at least two shares", None, argument.span)
    return Distribution(Dirichlet(alphas.term), keys=_keys(alphas))


def categorical(scope: Scope, node: tree.Call) -> Distribution:
    """A `multinomial` too, which differs in how it is observed."""
    argument = _one_list(node, "probabilities")
    weights = collections.as_list(scope, scope.value(argument), argument.span)
    if not collections.length(weights) or (isinstance(weights, Items) and weights.present):
        raise mismatch(weights, "a list of probabilities that is not empty", argument.span)
    keys = _keys(weights)
    drawn = distributions.weighted(scope, keys.values, weights, argument.span)
    return drawn._replace(keys=keys, of_counts=True) if node.callee.name.lower() == "multinomial" else drawn


def _one_list(node: tree.Call, parameter: str) -> tree.Expression:
    if len(node.arguments) > 1:
        name = node.callee.name
        raise BayesError(f"`{name}` takes one list of `{parameter}`", f"write `{name}([…])`", node.span)
    return matched(node, [[parameter]])[1][0]


def _keys(values: Quantity | Items) -> Keys:
    return Keys(np.arange(1, collections.length(values) + 1) if values.keys is None else values.keys.values)
