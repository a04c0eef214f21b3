"""Residuals: terms at whose zeros a function may have a peak too narrow for any scan to land on.

The residual itself, such as a mean minus a datum, is smooth and broad, so its zeros are easy to find.
"""

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, subterms
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, rule_of, variables_of
from bayeslang.model.factors import Factor, NormalSummary, Observation
from bayeslang.model.laws import Law, Mixture, Parametric
from bayeslang.model.operators import is_even
from bayeslang.model.ranges import sign


def phases(term: Term) -> list[Term]:
    """The arguments of a term's periodic functions, in periods."""
    scalars = (part for part in subterms(term) if isinstance(part, Apply) and part.size is None)
    return [ops.divide(part.arguments[0], period) for part in scalars if (period := rule_of(part, "period"))]


def is_many_to_one(*terms: Term) -> bool:
    """Whether a term may come back to a value that it has left, so that one value has several sources."""
    return any(map(_turns, applications(*terms)))


def turning_variables(*terms: Term) -> frozenset[Variable]:
    """Those that make it so."""
    return variables_of(part for part in applications(*terms) if _turns(part))


def _turns(term: Apply) -> bool:
    operator, random = term.operator, [x for x in term.arguments if isinstance(x, Expr)]
    if operator is fn.absolute or (operator is ops.power and is_even(term.arguments[1])):
        return not sign(random[0])
    if operator is ops.multiply and len(random) > 1:
        share_variables = sum(len(x.variables) for x in random) > len(term.variables)
        return share_variables or sum(not sign(x) for x in random) > 1
    return "period" in operator.rules or operator is fn.modulo


def of_factor(factor: Factor) -> list[Term]:
    """Empty for a likelihood with one mode, which Newton's method finds from anywhere."""
    if isinstance(factor, (Observation, NormalSummary)):
        return _of_law(factor.law, factor.data[0], False)
    return [residual for term in factor.terms for residual in of_term(term, is_log=True)]


def _of_law(law: Law, value: Term, hidden: bool) -> list[Term]:
    if not isinstance(law, Parametric):
        hidden = hidden or isinstance(law, Mixture)
        return [residual for part in law.alternatives for residual in _of_law(part, value, hidden)]
    hidden = hidden or law.family.has_heavy_tails or is_many_to_one(*law.parameters)
    return [residual] if hidden and isinstance(residual := _off_centre(law, value), Expr) else []


def _off_centre(law: Parametric, value: Term) -> Term | None:
    parameters = law.parameters
    if law.family.mean_is_product:
        return ops.subtract(ops.multiply(*parameters), value)
    if law.family.has_log_location:
        return ops.subtract(parameters[0], fn.log(value))
    return None if law.family.location is None else ops.subtract(parameters[law.family.location], value)


def of_term(term: Term, is_log: bool = False) -> list[Term]:
    """The bases of squares that make a peak, as in `exp(-x^2)` or `1 / (1 + x^2)`; a `pdf`'s centre."""
    found, pending, seen = [], [(term, False)], set()
    while pending:
        part, bell = visit = pending.pop()
        if not isinstance(part, Apply) or not part.operator.elementwise or visit in seen:
            continue
        seen.add(visit)
        operator, (first, *rest) = part.operator, part.arguments
        if operator is ops.power and is_even(rest[0]) and not sign(first):
            found += [first] * (bell or (is_log and is_many_to_one(first)))
        if operator.name == "pdf" and hasattr(operator, "law"):
            found += _of_law(operator.law.with_terms(rest), first, True)
        bell = bell or operator in (fn.exp, fn.log) or (applies(part, ops.power) and sign(rest[0]) < 0)
        pending += [(first, bell), *((x, bell or operator is ops.divide) for x in rest)]
    return found
