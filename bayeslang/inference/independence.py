"""Independence: exactly for finite variables; otherwise from the structure, or from a visible dependence."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from bayeslang.errors import AccuracyError
from bayeslang.inference.network import Network
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import abs
from bayeslang.numerics.estimate import Method

_LEVELS = (Fraction(1, 2), Fraction(1, 5), Fraction(9, 10))


def independent(posterior: Posterior, a: Term, b: Term) -> bool:
    if solved := posterior.finite_solver([a, b]):
        return solved[0].independent(*solved[1])
    cases, _ = posterior.parts.weighted_cases([a, b])
    declared = Network.of([f for part in posterior.parts.networks for f in part.factors], [a, b])
    views = [(declared, (a, b)), *((case.network, case.terms) for case in cases if len(cases) == 1)]
    if any(len(network.independent_groups(terms)) == 2 for network, terms in views):
        return True
    exact = is_discrete(a) and is_discrete(b)
    for first, second in product(list(_events(posterior, a)), list(_events(posterior, b))):
        together, one, other = (
            posterior.probability(e).estimate() for e in (ops.both(first, second), first, second)
        )
        gap = together.minus(one.times(other))
        if abs(gap.number) > 2 * float(gap.error):
            return False
        exact = exact and gap.method == Method.EXACT
    if exact:
        return True
    raise AccuracyError(
        "the model links these two, but any dependence between them is smaller than the numerical error",
        "ask for `correlation(x, y)` to see how small",
    )


def _events(posterior: Posterior, term: Term) -> Iterator[Term]:
    marginal = posterior.marginal(term)
    if not marginal.has_density and (atoms := marginal.atoms()):
        return (ops.equal(term, value) for value in atoms.values.tolist())
    return (ops.at_most(term, marginal.quantile(level).value) for level in _LEVELS)
