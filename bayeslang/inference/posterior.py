"""The posterior: the one interface through which every question reaches inference."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, TypeVar

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import ImpossibleError, UndefinedError, no_evidence, overflow
from bayeslang.inference.cases import mixing
from bayeslang.inference.cases.batches import BatchPlan
from bayeslang.inference.cases.case import possible, total_evidence
from bayeslang.inference.cases.partition import FactorHistory, Partition, factors_since
from bayeslang.inference.cases.parts import Parts
from bayeslang.inference.closed_forms.marginals import closed_marginal, closed_probability
from bayeslang.inference.network import Declared, Network, width
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.possibility import PositiveEvidence
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, structure
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, applies, size_of, variables_of
from bayeslang.model.factors import Condition, Factor, check_spread_is_known
from bayeslang.model.inputs import check_values
from bayeslang.model.laws import Law
from bayeslang.model.ranges import is_discrete
from bayeslang.model.vectors import argmax, elements, largest, rows, smallest, take
from bayeslang.numerics.arithmetic import Array, is_float_array, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time, current_run
from bayeslang.numerics.weight import ONE, Weight

if TYPE_CHECKING:
    from bayeslang.inference.cases.filtering import Filter
    from bayeslang.inference.conjugate.evidence import Rounding
    from bayeslang.inference.elimination.belief_network import Belief
    from bayeslang.inference.planning.finite_methods import FiniteSolver

T = TypeVar("T")
_MANY, _LONG, _LONG_CHAIN = 10, 200, 32
_NO_PARTS = Partition()


class _Filtering(NamedTuple):
    history: FactorHistory
    """The observations that it holds."""
    chain: "Filter | None" = None
    prior: "Filter | None" = None
    """The same states without the observations. It may lag behind."""
    latest: tuple[Factor, ...] = ()
    """Those that the chain took in last."""
    next_try: int = _LONG_CHAIN
    """With fewer observed variables, no filter is started."""


class Posterior:
    """Immutable. It keeps its own work, so a second question does not redo the first one's."""

    def __init__(
        self, history: FactorHistory = None, givens: tuple[Factor, ...] = (), cache: Cache | None = None
    ) -> None:
        self.history, self._givens = history, givens
        self._cache = cache or Cache()
        self._conditioned = Cache(32)
        self._partition = _NO_PARTS
        """That of its observations once a question needs it, and until then of some earlier ones."""
        self._filtering: _Filtering | None = None
        """Likewise, but None until some question has been asked."""
        self._variants: Cache | None = None
        """It is shared with the posteriors that follow."""
        self._belief: Belief | None = None
        self._positive = PositiveEvidence(None if history or givens else frozenset())

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """The observations, in order."""
        return factors_since(None, self.history)[0]

    @property
    def has_observations(self) -> bool:
        return self.history is not None and bool(self.history[0] or self.factors)

    @property
    def givens(self) -> tuple[Factor, ...]:
        """The conditions of one question."""
        return self._givens

    @cached_property
    def parts(self) -> Parts:
        return Parts(self._observed().plus(self._givens), self._cache)

    @property
    def roundings(self) -> "Mapping[Variable, Rounding]":
        """Of the unknowns that the questions so far have solved for in floats."""
        return self.parts.roundings if "parts" in vars(self) else {}

    def _observed(self) -> Partition:
        self._partition = partition = self._partition.up_to(self.history)
        return partition

    @cached_property
    def _chain(self) -> "Filter | None":
        """A filter is started once observations have come between questions."""
        old, history = self._filtering, self.history
        if old is None or old.history is history:
            self._filtering = old or _Filtering(history)
            return old and old.chain
        chain, prior, next_try, latest = None, None, old.next_try, factors_since(old.history, history)[0]
        if old.chain and (chain := old.chain.after(latest)):
            prior = old.prior
        elif history and len(known := self._observed().part_of) >= next_try:
            from bayeslang.inference.cases.filtering import started

            chain = started(self._observed(), latest)
            next_try = len(known) + _LONG_CHAIN
        self._filtering = _Filtering(history, chain, prior, latest, next_try)
        return chain

    def _filtered(self, *terms: Term) -> "tuple[Posterior, list[Term]] | None":
        """A small model and its own terms, if these rest only on the latest states of a hidden chain."""
        if self._givens or not (chain := self._chain):
            return None
        key = ("filtered", *map(structure, terms))
        if not (own := self._conditioned.computed(key, lambda: chain.restated(terms) or [])):
            return None
        return self._conditioned.computed("filtered", lambda: Posterior((chain.factors, None))), own

    def retracting(self, factors: Sequence[Factor], history: FactorHistory) -> "Posterior":
        """Without some of its observations. `history` has the others."""
        posterior = Posterior(history)
        if self._partition.history:
            posterior._partition = self._observed().without(factors, history)
        return posterior

    def without_work(self) -> "Posterior":
        """For a history, which should hold little. It keeps only how its observations fall into parts."""
        posterior = Posterior(self.history, self._givens)
        posterior._partition, posterior._positive = self._partition, self._positive
        posterior._filtering = self._filtering
        return posterior

    @cached_property
    def unpooled(self) -> "Posterior":
        """The same, whose plans have the factors as they were observed."""
        is_pooled = any(part.pool for part in self._observed().part_of.values())
        return Posterior((self.factors, None), self._givens, self._cache) if is_pooled else self

    def observing(self, *factors: Factor) -> "Posterior":
        posterior, sure = self.assuming(factors)
        return posterior if sure else posterior.checked(factors)

    def assuming(self, factors: tuple[Factor, ...]) -> "tuple[Posterior, bool]":
        """With more observations, and whether they are surely possible or are yet to be `checked`."""
        posterior = Posterior((factors, self.history), self._givens)
        posterior._partition, posterior._filtering = self._partition, self._filtering
        posterior._variants = self._variants
        posterior._positive, sure = self._positive.after(factors)
        return posterior, sure

    def given(self, event: Term, asked: Sequence[Term] = (), declared: Declared | None = None) -> "Posterior":
        """If it is told what is `asked`, one sum may both answer that and show the event to be possible."""

        def conditioned() -> Posterior:
            condition = Condition(event)
            posterior = Posterior(self.history, (*self._givens, condition), self._cache)
            posterior._belief = declared and self._belief_given(event, variables_of(asked), declared)
            if posterior._belief:
                return posterior
            posterior._partition = self._observed()
            posterior._positive, sure = self._positive.after((condition,))
            return posterior if sure else posterior.checked((condition,), "what is given")

        return self._conditioned.computed(structure(event), conditioned)

    def _belief_given(self, event: Term, asked: frozenset[Variable], declared: Declared) -> "Belief | None":
        if self.history or self._givens or len(asked) != 1 or not isinstance(event, Expr):
            return None
        if not is_discrete(*asked):
            return None
        network = self._cache.get("belief network")
        if network is None or network.declared.names is not declared.names:
            from bayeslang.inference.elimination.belief_network import BeliefNetwork

            network = self._cache.put("belief network", BeliefNetwork(declared))
        belief: Belief | None = network.belief(*asked, event)
        return belief

    def batch_plan(self, given: Mapping[Variable, Term], terms: Sequence[Term], is_event: bool) -> BatchPlan:
        """For questions about `terms` where each of the inputs in `given` is the value of its term."""
        check_values(self.letters([*given.values(), *terms]))
        linked = self.parts.network_of([*given.values(), *terms])
        conditions = (Condition(ops.equal(x, v)) for v, x in given.items())
        return BatchPlan(Network.of([*linked.factors, *conditions], terms), terms, is_event)

    def letters(self, terms: Sequence[Term]) -> list[Variable]:
        """The symbols that a question about these terms rests on. Its answer is then a formula."""
        is_plain = (self._belief and self._belief.covers(terms)) or self._filtered(*terms)
        return [] if is_plain else self.parts.letters(terms)

    def variant(self, key: Hashable, restated: Callable[[int], tuple[Factor, ...]]) -> "Posterior":
        """With other observations, unchecked. Work on the parts that they leave alone is shared.

        `restated` gives the factors for the last so many. It goes on from the last variant with this key.
        """
        variants = self._variants = self._variants or Cache(32)
        last, before = variants.get(key) or (None, None)
        history, count = self.history, 0
        while history and history is not last:
            history, count = history[1], count + 1
        before, factors = before if history else None, restated(count)

        def made() -> Posterior:
            posterior = before.assuming(factors)[0] if before else Posterior((factors, None))
            posterior._cache = self._cache
            return posterior

        found = before if before and not count else self._conditioned.computed((before, factors), made)
        return variants.put(key, (self.history, found))[1]

    def checked(self, factors: Sequence[Factor], subject: str = "this observation") -> "Posterior":
        """Raises an error unless these of its factors are possible."""
        if not self._givens and self._chain and self._filtering and {*factors} <= {*self._filtering.latest}:
            return self
        if self.parts.are_possible(variables := variables_of(t for f in factors for t in f.variables)):
            return self
        hint = "check the values, or give the model a way to produce them"
        if any(isinstance(factor, Condition) for factor in factors) and not all(map(is_discrete, variables)):
            hint = (
                "a continuous unknown can be conditioned on `name = constant`, or on a range that it can take"
            )
        raise ImpossibleError(f"{subject} has probability zero under the model", hint)

    @cached_property
    def prior(self) -> "Posterior":
        """Without the observations, but with what is given."""
        if not self.history:
            return self
        prior = Posterior(None, self._givens)
        if not self._givens and (chain := self._chain) and self._filtering:
            before = chain.unobserved(self._filtering.prior)
            self._filtering, prior._filtering = (
                self._filtering._replace(prior=before),
                _Filtering(None, before),
            )
        return prior

    def relevant(self, term: Term) -> "Posterior":
        """Without the observations that have no bearing on a term."""
        if (filtered := self._filtered(term)) and filtered[0].factors:
            return filtered[0]
        linked = self.parts.network_of([term]).factors
        factors = tuple(factor for factor in linked if factor not in self._givens)
        return Posterior((factors, None), self._givens, self._cache)

    def factors_linked_to(self, terms: Sequence[Term]) -> tuple[Factor, ...]:
        factors = self.parts.bearing_on(terms, (*self.factors, *self._givens))
        return tuple(factor for factor in factors if factor not in self._givens)

    def evidence(self) -> Weight:
        check_spread_is_known(factor for part in self.parts.networks for factor in part.factors)
        groups = [possible(self.parts.cases([part])) for part in self.parts.networks]
        for variable, law in (
            item for cases in groups for case in cases for item in case.plan.priors.items()
        ):
            if not law.is_proper:
                raise no_evidence(variable.name)
        before = self.prior.parts
        given = (total_evidence(before.cases([part])) for part in before.networks)
        return reduce(Weight.__truediv__, given, reduce(Weight.__mul__, map(total_evidence, groups), ONE))

    def probability(self, event: Term) -> Weight:
        if filtered := self._filtered(event):
            return filtered[0].probability(*filtered[1])
        if found := (self._belief and self._belief.probability(event)) or self._by_formula(
            closed_probability, event
        ):
            return found
        if size_of(event) is not None:
            return self._in_one_batch(event) or Weight.stack(self._each("probability", event))
        if table := self._extreme(event):
            return table.probability(Interval(1, 1))
        cases, weights = self.parts.weighted_cases([event])
        each = [closed_probability(c.terms[0], c.network) or c.solver.probability(*c.terms) for c in cases]
        total = each[0] if weights is None else (weights * Weight.stack(each)).sum()
        return self._far_out(event) if cases[0].plan.is_cut_short and total.log < -12 else total

    def _in_one_batch(self, event: Term) -> Weight | None:
        """The integrals of a long list of events, all at once. A short list may get fractions one by one."""
        if (size_of(event) or 0) < _LONG:
            return None
        from bayeslang.inference.quadrature.batches import batch_probability

        return self._by_formula(batch_probability, event)

    def _far_out(self, event: Term) -> Weight:
        """An event that lies among the cases left out is followed there, as an observation would be."""
        linked = self.parts.network_of([event])
        before, after = (Network.of((*linked.factors, *extra)) for extra in ([], [Condition(event)]))
        return total_evidence(self.parts.cases([after])) / total_evidence(self.parts.cases([before]))

    def mean(self, term: Term) -> Estimate:
        if filtered := self._filtered(term):
            return filtered[0].mean(*filtered[1])
        if found := (self._belief and self._belief.marginal(term)) or self._by_formula(closed_marginal, term):
            return found.mean()
        if size_of(term) is not None:
            return self._mean_by_linearity(term) or Estimate.stack(self._each("mean", term))
        if found := self._extreme(term):
            return found.mean()
        if self._has_extremes(term) and (total := self._sum_of_means(term)):
            return total
        cases, weights = self.parts.weighted_cases([term])
        return mixing.average([case.solver.mean(*case.terms) for case in cases], weights)

    def _mean_by_linearity(self, vector: Term) -> Estimate | None:
        """A scalar that is added to every element, as in `max(rate) - rate`, is averaged once."""
        if not applies(vector, ops.add) or all(size_of(x) for x in vector.arguments if isinstance(x, Expr)):
            return None
        total = self._sum_of_means(vector)
        return total and self._with_constants(total, vector)

    def _has_extremes(self, term: Term) -> TypeGuard[Apply]:
        """Whether it is a sum such as `max(rate) - rate[A]`, which as a whole takes a branch for each key."""
        return applies(term, ops.add) and not self._extreme(term) and any(map(self._extreme, term.arguments))

    def _sum_of_means(self, term: Apply) -> Estimate | None:
        """None unless all are finite."""
        with suppress(UndefinedError):
            means = (self.mean(x) if isinstance(x, Expr) else Estimate.of(x) for x in term.arguments)
            if np.isfinite(to_float((total := reduce(Estimate.plus, means)).value)).all():
                return total
        return None

    def _with_constants(self, means: Estimate, vector: Term) -> Estimate:
        """A row that is 0 within its error may be so exactly, as a control's own is in `rate - rate[A]`."""
        values, errors = means.values.copy(), np.array(np.broadcast_to(means.error, size_of(vector) or 0))
        for row in np.flatnonzero(np.abs(to_float(values)) < errors).tolist():
            if ops.is_number(self.parts.folded(take(vector, row)), 0):
                values[row], errors[row] = 0, 0.0
        return Estimate(values, errors, means.method)

    def variance(self, term: Term) -> Estimate:
        if filtered := self._filtered(term):
            return filtered[0].variance(*filtered[1])
        if found := self._by_formula(closed_marginal, term):
            return found.variance()
        if size_of(term) is not None:
            return Estimate.stack([self.variance(element) for element in self._elements(term)])
        if found := self._extreme(term):
            return found.variance()
        solved = self.parts.weighted_cases([term])
        return mixing.variance(solved) if isinstance(self.parts.folded(term), Expr) else Estimate.of(0)

    def covariance(self, a: Term, b: Term) -> Estimate:
        first, second = self.mean(a), self.mean(b)
        if np.isinf(first.floats) or np.isinf(second.floats):
            raise UndefinedError("the covariance is undefined, since a mean is infinite", "ask for medians")
        product = self.mean(ops.multiply(ops.subtract(a, first.value), ops.subtract(b, second.value)))
        method = max(product.method, first.method, second.method)
        return Estimate(product.value, product.error + first.error * second.error, method)

    def marginal(self, term: Term) -> Marginal:
        if filtered := self._filtered(term):
            return filtered[0].marginal(*filtered[1])
        if self._belief and (table := self._belief.marginal(term)):
            return table
        found = self._by_formula(closed_marginal, term) or self._extreme(term)
        return found or self.parts.remembered(
            "marginal", [term], lambda: mixing.marginal(term, self.parts.weighted_cases([term]))
        )

    def _extreme(self, term: Term) -> Marginal | None:
        """The distribution of a scalar that picks from one long list of continuous unknowns."""
        if not isinstance(term, Apply) or len(term.variables) != 1 or term.size is not None:
            return None
        (variable,) = term.variables
        if (variable.size or 0) < _MANY or is_discrete(variable):
            return None
        if not any(part.operator in (argmax, largest, smallest) for part in applications(term)):
            return None
        from bayeslang.inference.quadrature.largest import extreme_marginal

        found = self.parts.remembered("extreme", [term], lambda: [self._by_formula(extreme_marginal, term)])
        return found[0]

    def formula(self, term: Term) -> Marginal | None:
        """Its distribution, or a batch for a vector, if that has a closed form."""
        if size_of(term) is not None:
            return self._by_formula(closed_marginal, term)
        (case, *others), _ = self.parts.weighted_cases([term])
        return None if others else closed_marginal(case.terms[0], case.network)

    def own_law(self, term: Term) -> Law | None:
        """The law of an unknown, if conjugacy leaves it one that rests on no other."""

        def law(term: Term, network: Network) -> Law | None:
            is_alone = isinstance(term, Variable) and term not in network.informed
            return network.laws[term] if is_alone and not network.laws[term].parents else None  # type: ignore[index]

        return self._by_formula(law, term)

    def marginals(self, vector: Term) -> list[Marginal]:
        """One batch for all the elements if there is a formula, or else one distribution for each."""
        found = self._by_formula(closed_marginal, vector)
        return [found] if found else self._each("marginal", vector)

    def outcomes(self, terms: Sequence[Term]) -> tuple[list[Array], Weight]:
        """The joint values of discrete terms that have positive probability, a column for each term."""
        if solved := self.finite_solver(terms):
            return solved[0].outcomes(solved[1])
        return mixing.outcomes(self.marginal, self.probability, terms)

    def finite_solver(self, terms: Sequence[Term]) -> "tuple[FiniteSolver, tuple[Term, ...]] | None":
        """Elimination and its own terms, if that alone answers about these."""
        (case, *others), _ = self.parts.weighted_cases(terms)
        return (solver, case.terms) if not others and (solver := case.finite_solver) else None

    def sample(self, term: Term, count: int) -> Array:
        check_cells(count * (size_of(term) or 1))
        draws = self._columns(rows(term), count)
        if any(is_float_array(column) and np.isnan(column).any() for column in draws):
            raise overflow()
        return draws[0] if size_of(term) is None else np.array(draws)

    def draws(self, variables: Sequence[Variable], count: int) -> Point:
        """Joint draws of whole variables, at which any term in them can be evaluated."""
        check_cells(count * width(*variables))
        parts = list(map(rows, variables))
        columns = iter(self._columns([term for part in parts for term in part], count))
        found = ([next(columns) for _ in part] for part in parts)
        return Point({v: np.array(x) if v.size else x[0] for v, x in zip(variables, found, strict=True)}, 1)

    def _columns(self, terms: Sequence[Term], count: int) -> list[Array]:
        run, cases = current_run(), self.parts.weighted_cases(terms)
        return mixing.sample(cases, count, np.random.default_rng([run.seed, next(run.draws)]))

    def plan(self, terms: Sequence[Term], moment: int | None = None) -> Plan:
        """What is done to find the terms' distributions, or a moment of them.

        Of many elements or cases, a few stand for all.
        """
        if len(terms) == 1 and self._extreme(terms[0]):
            (variable,) = variables_of(terms)
            return self.plan([variable])._replace(integrated=(variable,))
        if len(terms) == 1 and moment == 1 and self._has_extremes(term := terms[0]):
            return Plan.together([self.plan([x], 1) for x in term.arguments if isinstance(x, Expr)])
        asked = [[x] for term in terms if size_of(term) is not None for x in self._elements(term)[:8]]
        asked += filter(None, [[term for term in terms if size_of(term) is None]])
        cases = (case for group in asked for case in self.parts.weighted_cases(group).cases[:20])
        return Plan.together([case.with_method(moment) for case in cases])

    def _by_formula(self, formula: Callable[[Term, Network], T | None], term: Term) -> T | None:
        variables = variables_of([term])
        if len(variables) != 1 and size_of(term) is None:
            return None
        cases = self.parts.cases(self.parts.linked_to(variables))
        if len(cases) != 1 or cases[0].plan.unsummed:
            return None
        network, (term,) = cases[0].plan.focused([term]).extended([term])
        return formula(term, network)

    def _elements(self, vector: Term) -> list[Term]:
        return self.parts.remembered("elements", [vector], lambda: elements(vector))

    def _each(self, question: str, vector: Term) -> list[Any]:
        """Asks a scalar question, which `FiniteSolver` has too, of each element."""
        asked: Posterior | FiniteSolver = self
        linked = self.parts.network_of([vector])
        is_discrete = Network.of(linked.factors, [vector]).is_discrete
        if is_discrete and (solved := self.finite_solver([vector])):
            asked, (vector,) = solved
            asked.expect(vector)
        answers = []
        for element in self._elements(vector):
            check_time()
            answers.append(getattr(asked, question)(element))
        return answers
