"""Whether parameters stay in their ranges."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import Parameter
from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter.context import domain_checks
from bayeslang.interpreter.context.domain_checks import at_element, check_within, element
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.kinds import NUMERIC, kind_of
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Expr, Term, in_order
from bayeslang.model.laws import Law, Parametric
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.interval import Interval
from bayeslang.render.constants import shown

_SMALLEST = 1e-310
"""A float below this has fewer than 14 digits."""


def check_parameter(scope: Scope, family: str, parameter: Parameter, term: Term, span: Span) -> None:
    def error_at(position: int | None, needed: str | None = None) -> BayesError:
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

    check_within(scope, term, parameter.domain, error_at)
    if isinstance(term, float | Fraction) and 0 < abs(to_float(term)) < _SMALLEST:
        message = f"`{parameter.name}` of `{family}` is too small for floating point to keep its digits"
        raise LimitError(message, "rescale the model", span)
    if parameter.whole:
        domain_checks.check_whole(scope, term, lambda position: error_at(position, "a whole number"))


def check_law(scope: Scope, law: Law, span: Span) -> None:
    """For a law whose columns have just been read."""
    if isinstance(law, Parametric):
        for parameter, term in zip(law.family.parameters, law.parameters, strict=True):
            if kind_of(term) not in NUMERIC:
                raise BayesError(f"`{parameter.name}` of `{law.family.name}` is a column of text", None, span)
            check_parameter(scope, law.family.name, parameter, term, span)
        check_orders(scope, law.family, law.parameters, span)
    for part in law.alternatives:
        check_law(scope, part, span)


def described(domain: Interval) -> str:
    low, high, low_closed, high_closed = domain
    if high < math.inf and not high_closed:
        return f"strictly between {low} and {high}"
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


def check_orders(scope: Scope, family: type[Family], terms: Sequence[Term], span: Span) -> None:
    for lesser, greater, strict in family.orders:
        low, high = (family.parameters[position].name for position in (lesser, greater))
        gap = collected(ops.subtract(terms[greater], terms[lesser]))
        message = f"`{low}` of `{family.name}` must be {'below' if strict else 'at most'} its `{high}`"
        error_at = partial(_disordered, message, terms[lesser], terms[greater], span)
        check_within(scope, gap, Interval(0, math.inf, not strict), error_at)


def _disordered(message: str, lesser: Term, greater: Term, span: Span, position: int | None) -> BayesError:
    if isinstance(lesser, Expr) or isinstance(greater, Expr):
        return BayesError(message, "restrict the priors with `where`, so that this always holds", span)
    found = " and ".join(shown(element(term, position)) for term in (lesser, greater))
    return BayesError(f"{message}, but they are {found}{at_element(position)}", None, span)
