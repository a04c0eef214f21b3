"""Choosing the method for a question on discrete unknowns: counting, then elimination, and last sampling."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import TableSizeError
from bayeslang.inference.elimination.solver import EliminationSolver
from bayeslang.inference.enumeration.pools import needs_counting, tangles
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.solver import Solver
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Apply, Expr, Term, in_order, variables_of
from bayeslang.model.laws import Law
from bayeslang.model.laws.dealing import pack_of
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from numpy.random import Generator

    from bayeslang.inference.sampling.finite import FiniteSampler

T = TypeVar("T")


class FiniteSolver(Solver):
    """Terms are scalars. One that mentions a variable outside the network brings its declared law along."""

    def __init__(self, network: Network) -> None:
        self.network, self._plain, self._cache = network, EliminationSolver(network), Cache(32)

    @cached_property
    def _has_draws(self) -> bool:
        network = self.network
        terms = (term for factor in network.factors for term in factor.terms)
        return any(_has_draws(network.laws[v]) for v in network.informed) or any(map(tangles, terms))

    def _calls_for_counting(self, terms: Sequence[Term]) -> bool:
        barren = ancestry(variables_of(terms), self.network.laws, self.network.informed)
        return self._has_draws or any(map(tangles, terms)) or any(map(_has_draws, barren.values()))

    def _exact(self, terms: Sequence[Term]) -> tuple[EliminationSolver, Sequence[Term]]:
        """Elimination and its own terms, after counting the draws if they call for that."""
        if not self._calls_for_counting(terms):
            return self._plain, terms
        from bayeslang.inference.enumeration.rewriting import without_draws

        key = tuple(map(structure, terms))
        if found := self._cache.computed(key, lambda: without_draws(self.network, terms) or ()):
            return EliminationSolver(found[0]), found[1]
        return self._plain, terms

    def _sampler(self, terms: Sequence[Term]) -> "FiniteSampler":
        from bayeslang.inference.sampling.finite import FiniteSampler

        laws = ancestry(variables_of(terms) | self.network.informed, self.network.laws)
        return self._cache.computed(
            frozenset(laws), lambda: FiniteSampler(Network(laws, self.network.factors))
        )

    def _answer(
        self, ask: "Callable[[EliminationSolver | FiniteSampler, Sequence[Term]], T]", terms: Sequence[Term]
    ) -> T:
        try:
            return ask(*self._exact(terms))
        except TableSizeError:
            return ask(self._sampler(terms), terms)

    @cached_property
    def evidence(self) -> Weight:
        return self._answer(lambda solver, _: solver.evidence, [])

    @property
    def may_hold(self) -> bool:
        """Whether the evidence may be positive, as that of a model which has to be sampled always may."""
        try:
            return not self._exact([])[0].evidence.is_zero
        except TableSizeError:
            return True

    def expect(self, term: Term) -> None:
        """Says that questions about the parts of a term will follow, so that they can share their work."""
        if not self._calls_for_counting(in_order(variables_of([term]))):
            self._plain.expect(term)

    def probability(self, event: Term) -> Weight:
        return self._answer(lambda solver, terms: solver.probability(*terms), [event])

    def mean(self, term: Term) -> Estimate:
        try:
            return self._exact_mean(term)
        except TableSizeError:
            return self._sampler([term]).mean(term)

    def _exact_mean(self, term: Term) -> Estimate:
        if isinstance(term, Apply) and len(term.variables) > 1 and (mean := self._by_linearity(term)):
            return mean
        solver, terms = self._exact([term])
        return solver.mean(*terms)

    def _by_linearity(self, term: Apply) -> Estimate | None:
        first, *rest = term.arguments
        if term.operator is vectors.total:
            return self._exact_mean(ops.add(*vectors.elements(first)))
        if term.operator is ops.multiply and not isinstance(first, Expr):
            return Estimate.of(first).times(self._exact_mean(ops.multiply(*rest)))
        if term.operator is not ops.add:
            return None
        self.expect(term)
        means = [self._exact_mean(x) if isinstance(x, Expr) else Estimate.of(x) for x in term.arguments]
        mean = reduce(Estimate.plus, means)
        return mean if mean.value == mean.value else None

    def marginal(self, term: Term) -> Marginal:
        return self._answer(lambda solver, terms: solver.marginal(*terms), [term])

    def outcomes(self, terms: Sequence[Term]) -> tuple[list[Array], Weight]:
        return self._answer(lambda solver, own: solver.outcomes(own), terms)

    def sample(self, terms: Sequence[Term], count: int, rng: "Generator") -> list[Array]:
        if not self.network.factors and any(
            map(pack_of, ancestry(variables_of(terms), self.network.laws).values())
        ):
            return self._sampler(terms).sample(terms, count, rng)  # Dealing is quicker than counting.
        return self._answer(lambda solver, own: solver.sample(own, count, rng), terms)

    def mode(self, terms: Sequence[Term]) -> list[Estimate]:
        solver, terms = self._exact(terms)
        return solver.mode(terms)

    def independent(self, a: Term, b: Term) -> bool:
        solver, terms = self._exact([a, b])
        return solver.independent(*terms)


def _has_draws(law: Law) -> bool:
    if len(law.parents) < 2:
        return needs_counting(law)
    return law.cache.computed("has draws", lambda: needs_counting(law) or any(map(tangles, law.terms)))
