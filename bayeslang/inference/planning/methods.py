"""Choosing the method for a question: elimination, else quadrature if it has few axes, else sampling."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, TypeVar, cast

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.marginal import Marginal
from bayeslang.inference.closed_forms.marginals import closed_marginal
from bayeslang.inference.network import Network
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.solver import Query, Solver
from bayeslang.model import operators as ops
from bayeslang.model.algebra import needs_draws
from bayeslang.model.expression import Expr, Term
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:  # Each method is loaded when it is first needed, to keep start-up short.
    from numpy.random import Generator

    from bayeslang.inference.planning.finite_methods import FiniteSolver
    from bayeslang.inference.quadrature.solver import Work
    from bayeslang.inference.sampling import SamplingSolver

T = TypeVar("T")


def solver_for(network: Network, cache: Cache) -> "FiniteSolver | ContinuousSolver":
    return elimination_for(network, cache) if network.is_discrete else ContinuousSolver(network, cache)


def elimination_for(network: Network, cache: Cache) -> "FiniteSolver":
    from bayeslang.inference.planning.finite_methods import FiniteSolver

    # Declared laws are found again from the terms, so one elimination serves all questions.
    declared = all(law is getattr(variable, "law", None) for variable, law in network.laws.items())
    key = ("elimination", *network.factors, *(() if declared else network.laws.items()))
    return cache.computed(key, lambda: FiniteSolver(network.pruned() if declared else network))


def _sampling_for(network: Network, cache: Cache) -> "SamplingSolver":
    from bayeslang.inference.sampling import SamplingSolver

    return cache.computed(
        ("sampling", *network.factors, *network.laws.items()), lambda: SamplingSolver(network)
    )


class ContinuousSolver(Solver):
    """Sends each question to quadrature, unless the integrals that it calls for have too many axes."""

    def __init__(self, network: Network, cache: Cache) -> None:
        from bayeslang.inference.quadrature import QuadratureSolver

        self.network, self.cache = network, cache
        self._quadrature = QuadratureSolver(network, cache, partial(_sampling_for, cache=cache))
        self._planned = Cache(16)

    def _work(self, query: Query, term: Term) -> "Work | None":
        """None if the question is sampled."""

        def planned() -> "list[Work | None]":
            return [None if needs_draws(term) else self._quadrature.planned(query, term)]

        return self._planned.computed((query, cast(Hashable, term)), planned)[0]

    def _answer(self, query: Query, term: Term, sampled: Callable[[Solver], T]) -> T:
        work = self._work(query, term)
        return work.answer() if work else sampled(_sampling_for(self.network, self.cache))

    def with_method(self, plan: Plan, query: Query, terms: Sequence[Term]) -> Plan:
        """The plan with the variables that these questions integrate or sample."""
        terms = [term for term in terms if isinstance(term, Expr) and not closed_marginal(term, self.network)]
        if len(works := list(takewhile(bool, (self._work(query, term) for term in terms)))) < len(terms):
            samplers = _sampling_for(self.network, self.cache).samplers
            return plan._replace(sampled=tuple(self.network.laws), samplers=samplers)
        axes = {variable for work in works if work for variable in self._quadrature.axes(work)}
        return plan._replace(integrated=tuple(variable for variable in self.network.laws if variable in axes))

    @property
    def samples_evidence(self) -> bool:
        return not self._work("evidence", True)

    @property
    def may_hold(self) -> bool:
        """For a network whose evidence is not sampled."""
        return self._quadrature.may_hold

    @cached_property
    def evidence(self) -> Weight:
        return self._answer("evidence", True, lambda solver: solver.evidence)

    def probability(self, event: Term) -> Weight:
        return self._answer("probability", event, lambda solver: solver.probability(event))

    def mean(self, term: Term) -> Estimate:
        return self._answer("mean", term, lambda solver: solver.mean(term))

    def variance(self, term: Term) -> Estimate:
        marginal = closed_marginal(term, self.network)
        return marginal.variance() if marginal else super().variance(term)

    def mean_square(self, deviation: Term) -> Estimate:
        return self._answer("mean", ops.power(deviation, 2), lambda solver: solver.mean_square(deviation))

    def marginal(self, term: Term) -> Marginal:
        closed = closed_marginal(term, self.network)
        return closed or self._answer("marginal", term, lambda solver: solver.marginal(term))

    def sample(self, terms: Sequence[Term], count: int, rng: "Generator") -> list[Array]:
        return _sampling_for(self.network, self.cache).sample(terms, count, rng)
