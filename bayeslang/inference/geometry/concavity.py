"""Whether a network's structure shows its density to be log-concave, and so to have one mode."""

from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Term, applies, variables_of
from bayeslang.model.factors import Condition, Factor, Observation
from bayeslang.model.laws import Law, Parametric, Truncated


def is_log_concave(network: Network) -> bool:
    """Apart from its conditions, which the caller knows to leave a convex region."""
    laws = network.laws.items()
    return all(map(_is_concave, network.factors)) and all(_is_concave_at(law, v) for v, law in laws)


def is_affine(term: Term) -> bool:
    """In all its unknowns. `algebra.affine` would write out the slopes, and take sums of vectors apart."""
    return all(map(_keeps_affine, applications(term)))


def _keeps_affine(term: Apply) -> bool:
    operator, arguments = term.operator, term.arguments
    random = [position for position, argument in enumerate(arguments) if isinstance(argument, Expr)]
    if operator is ops.multiply:
        return len(random) == 1
    linear = range(len(arguments))[operator.rules.get("linear_in", slice(0))]
    return all(position in linear for position in random)


def _is_concave(factor: Factor) -> bool:
    if isinstance(factor, Condition) or not factor.variables:
        return True
    if not isinstance(factor, Observation) or isinstance(factor.weight, Expr):
        return False
    law = factor.law
    if isinstance(law, Parametric) and law.family.has_kernel:
        *others, parameter = law.parameters
        return not variables_of([factor.value, *others]) and _has_concave_kernel(law, parameter)
    return _is_concave_at(law, factor.value)


def _has_concave_kernel(law: Parametric, t: Term) -> bool:
    """`log t`, `log(1 - t)` and `-t` are concave in t and in log t, and the first two in its logit."""
    is_chance = law.family.parameters[-1].domain.high == 1
    is_link = applies(t, fn.exp) or (applies(t, fn.logistic) and is_chance)
    return is_affine(t.arguments[0] if is_link and isinstance(t, Apply) else t)


def _is_concave_at(law: Law, x: Term) -> bool:
    if isinstance(law, Truncated) and not law.parents:
        return _is_concave_at(law.base, x)
    if not isinstance(law, Parametric) or not (law.family.is_log_concave or law.family.has_constant_density):
        return False
    fixed = [term for position, term in enumerate(law.parameters) if position != law.family.location]
    return not variables_of(fixed) and all(map(is_affine, (x, *law.parameters)))
