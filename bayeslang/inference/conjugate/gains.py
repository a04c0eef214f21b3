"""Effects written as a scale times a standard score, as in `mu + tau * z`. That scale is the gain."""

from collections.abc import Mapping, Sequence

from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.network import Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, is_element, same
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, mentions, rewriter, variables_of
from bayeslang.model.factors import Factor
from bayeslang.model.laws import Law, Parametric, is_family
from bayeslang.model.ranges import sign


def gain_of(variable: Variable, laws: Mapping[Variable, Law], users: Sequence[Apply]) -> Term:
    """What multiplies a list wherever `users` have it; 1 if nothing unknown does."""
    found = [
        _cofactor(user, used)
        for user in users
        if not is_element(user)
        for used in user.arguments
        if _is_use(used, variable)
    ]
    if not found or not all(same(found[0], other) for other in found) or mentions(found[0], variable):
        return 1
    is_top = all(other in laws and not laws[other].parents for other in variables_of(found[:1]))
    return found[0] if is_top else 1


def centred(network: Network, fewest: int) -> tuple[Network, dict[Variable, Term]] | None:
    """With a long list of normal scores times its gain as a new list, in which the data may be linear."""
    laws = network.laws
    lists = [
        v for v, law in laws.items() if (v.size or 0) > fewest and is_family(law, Normal) and not law.parents
    ]
    items: list[Factor | Law] = [*network.factors, *laws.values()] if lists else []
    terms = [term for item in items for term in item.terms]
    for variable in lists:
        gain = gain_of(variable, laws, list(applications(*terms)))
        if isinstance(gain, Expr) and gain.size is None:
            return _centred(network, variable, gain)
    return None


def _centred(network: Network, scores: Variable, gain: Expr) -> tuple[Network, dict[Variable, Term]]:
    law = Parametric(Normal, *(ops.multiply(gain, term) for term in network.laws[scores].terms))
    effects = Variable(scores.name, scores.size, law)

    def rewrite(term: Term) -> Term | None:
        if applies(term, ops.multiply) and any(_is_use(factor, scores) for factor in term.arguments):
            return ops.multiply(
                *(change(factor) for factor in term.arguments if not _is_scale(factor, scores))
            )
        return effects if term is scores else None

    change = rewriter(rewrite)
    laws = {
        v: own.map(change) if scores in own.parents else own
        for v, own in network.laws.items()
        if v is not scores
    }
    factors = tuple(
        factor.map(change) if scores in factor.variables else factor for factor in network.factors
    )
    return Network(ancestry([*laws, effects], laws), factors), {scores: ops.divide(effects, gain)}


def _is_use(term: Term, variable: Variable) -> bool:
    return term is variable or (is_element(term) and term.arguments[0] is variable)


def _is_scale(factor: Term, scores: Variable) -> bool:
    return (
        isinstance(factor, Expr) and factor.size is None and not _is_use(factor, scores) and sign(factor) > 0
    )


def _cofactor(user: Apply, used: Expr) -> Term:
    """The unknown positive factors beside a list or its elements, with one value for each element."""
    factors: list[Term] = []
    for factor in user.arguments if user.operator is ops.multiply else ():
        if factor is used or not isinstance(factor, Expr) or sign(factor) <= 0:
            continue
        if is_element(factor) and is_element(used) and same(factor.arguments[1], used.arguments[1]):
            factors += [factor.arguments[0]] * (factor.arguments[0].size == used.arguments[0].size)
        elif factor.size is None or isinstance(used, Variable):
            factors.append(factor)
    return ops.multiply(*factors)
