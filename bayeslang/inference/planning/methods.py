"""Choosing the method for a question: elimination, else quadrature if it has few axes, else sampling."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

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
    from bayeslang.inference.sampling import SamplingSolver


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

    def _chosen(self, query: Query, term: Term) -> Solver:
        return (
            self._quadrature if self._is_integrated(query, term) else _sampling_for(self.network, self.cache)
        )

    def _is_integrated(self, query: Query, term: Term) -> bool:
        return not needs_draws(term) and self._quadrature.can_answer(query, term)

    def with_method(self, plan: Plan, query: Query, terms: Sequence[Term]) -> Plan:
        """The plan with the variables that these questions integrate or sample."""
        terms = [term for term in terms if isinstance(term, Expr) and not closed_marginal(term, self.network)]
        if not all(self._is_integrated(query, term) for term in terms):
            samplers = _sampling_for(self.network, self.cache).samplers
            return plan._replace(sampled=tuple(self.network.laws), samplers=samplers)
        axes = {variable for term in terms for variable in self._quadrature.axes(query, term)}
        return plan._replace(integrated=tuple(variable for variable in self.network.laws if variable in axes))

    @property
    def samples_evidence(self) -> bool:
        return not self._is_integrated("evidence", True)

    @property
    def may_hold(self) -> bool:
        """For a network whose evidence is not sampled."""
        return self._quadrature.may_hold

    @cached_property
    def evidence(self) -> Weight:
        return self._chosen("evidence", True).evidence

    def probability(self, event: Term) -> Weight:
        return self._chosen("probability", event).probability(event)

    def mean(self, term: Term) -> Estimate:
        return self._chosen("mean", term).mean(term)

    def variance(self, term: Term) -> Estimate:
        marginal = closed_marginal(term, self.network)
        return marginal.variance() if marginal else super().variance(term)

    def mean_square(self, deviation: Term) -> Estimate:
        return self._chosen("mean", ops.power(deviation, 2)).mean_square(deviation)

    def marginal(self, term: Term) -> Marginal:
        return closed_marginal(term, self.network) or self._chosen("marginal", term).marginal(term)

    def sample(self, terms: Sequence[Term], count: int, rng: "Generator") -> list[Array]:
        return _sampling_for(self.network, self.cache).sample(terms, count, rng)
