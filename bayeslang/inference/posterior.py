"""The posterior: the one interface through which every question reaches inference."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, ImproperError, UndefinedError
from bayeslang.inference.cases import Case, check_comparable, likeliest, total_evidence
from bayeslang.inference.formulas import closed_marginal, closed_probability
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.normalising import is_proper
from bayeslang.inference.plan import Plan
from bayeslang.inference.possibility import always_positive
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, Variable, applies, size_of, variables_of
from bayeslang.model.factors import Condition, Factor, Summary
from bayeslang.model.ranges import is_discrete
from bayeslang.model.vectors import elements
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_cells, check_time, current_run
from bayeslang.numerics.weight import ONE, Weight

T = TypeVar("T")
_Chain = tuple[tuple[Factor, ...], "_Chain"] | None
_MOST_CACHED = 2000


class Posterior:
    """Immutable. It keeps its own work, so a second question does not redo the first one's."""

    def __init__(
        self, chain: _Chain = None, givens: tuple[Factor, ...] = (), cache: dict[object, Any] | None = None
    ) -> None:
        self._chain, self._givens = chain, givens
        self._cache: dict[object, Any] = {} if cache is None else cache

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """The observations, in order. They are kept as a chain so that adding one takes constant time."""
        groups, link = [], self._chain
        while link:
            groups.append(link[0])
            link = link[1]
        return tuple(factor for group in reversed(groups) for factor in group)

    def observing(self, *factors: Factor) -> "Posterior":
        posterior = Posterior((factors, self._chain), self._givens)
        if doubtful := [factor for factor in factors if not always_positive(factor)]:
            posterior._check_possible(doubtful, "this observation has probability zero under the model")
        return posterior

    def given(self, event: Term) -> "Posterior":
        condition = Condition(event)
        posterior = Posterior(self._chain, (*self._givens, condition), self._cache)
        posterior._check_possible([condition], "what is given has probability zero under the model")
        return posterior

    @cached_property
    def prior(self) -> "Posterior":
        return Posterior(None, self._givens) if self._chain else self

    def evidence(self) -> Weight:
        if any(isinstance(factor, Summary) and factor.scatter is None for factor in self.factors):
            raise BayesError(
                "the evidence depends on the spread of the data", "add `sd = …` to the `summary`"
            )
        cases = [likeliest(self._cases_of([part])) for part in self._parts]
        for variable, law in (item for group in cases for case in group for item in case.priors.items()):
            if not is_proper(law):
                raise ImproperError(
                    f"there is no evidence, because the prior of `{variable.name}` is improper",
                    f"give `{variable.name}` a proper prior",
                )
        total = reduce(Weight.__mul__, map(total_evidence, cases), ONE)
        for part in self.prior._parts if self._givens else ():
            total /= total_evidence(self.prior._cases_of([part]))
        return total

    def probability(self, event: Term) -> Weight:
        if found := self._by_formula(closed_probability, event):
            return found
        if size_of(event) is not None:
            return Weight.stack(self._each(self.probability, event))
        cases, weights = self._solved([event])
        chances = [closed_probability(*c.terms, c.network) or c.solution.probability(*c.terms) for c in cases]
        return chances[0] if weights is None else (weights * Weight.stack(chances)).sum()

    def mean(self, term: Term) -> Estimate:
        if found := self._by_formula(closed_marginal, term):
            return found.mean()
        if size_of(term) is not None:
            return self._mean_by_parts(term) or Estimate.stack(self._each(self.mean, term))
        cases, weights = self._solved([term])
        return _average([case.solution.mean(case.terms[0]) for case in cases], weights)

    def _mean_by_parts(self, vector: Term) -> Estimate | None:
        """A scalar that is added to every element, as in `max(rate) - rate`, is averaged once."""
        if not applies(vector, ops.add) or all(size_of(x) for x in vector.arguments if isinstance(x, Expr)):
            return None
        with suppress(UndefinedError):
            total = reduce(
                Estimate.plus,
                (self.mean(x) if isinstance(x, Expr) else Estimate.of(x) for x in vector.arguments),
            )
            if np.isfinite(to_float(total.value)).all():
                return total
        return None

    def variance(self, term: Term) -> Estimate:
        if found := self._by_formula(closed_marginal, term):
            return found.variance()
        if size_of(term) is not None:
            return Estimate.stack(self._each(self.variance, term))
        cases, weights = self._solved([term])
        if weights is None and hasattr(cases[0].solution, "variance"):
            return cases[0].solution.variance(*cases[0].terms)
        centre = self.mean(term)
        if np.isinf(to_float(centre.value)):
            return centre._replace(value=np.inf)
        spreads = [_spread_about(case, centre) for case in cases]
        return _average(spreads, weights)

    def covariance(self, a: Term, b: Term) -> Estimate:
        first, second = self.mean(a), self.mean(b)
        if np.isinf([to_float(first.value), to_float(second.value)]).any():
            raise UndefinedError("the covariance is undefined, since a mean is infinite", "ask for medians")
        product = self.mean(ops.multiply(ops.subtract(a, first.value), ops.subtract(b, second.value)))
        method = max(product.method, first.method, second.method)
        return Estimate(product.value, product.error + first.error * second.error, method)

    def marginal(self, term: Term) -> Marginal:
        return self._by_formula(closed_marginal, term) or self._remembered(
            ("marginal", term), lambda: self._mixture(term)
        )

    def _mixture(self, term: Term) -> Marginal:
        cases, weights = self._solved([term])
        parts = [closed_marginal(*c.terms, c.network) or c.solution.marginal(*c.terms) for c in cases]
        if weights is None:
            return parts[0]
        from bayeslang.inference.mixing import mixed

        return mixed(parts, weights, term)

    def marginals(self, vector: Term) -> list[Marginal]:
        found = self._by_formula(closed_marginal, vector)
        return [found] if found else self._each(self.marginal, vector)

    def outcomes(self, terms: Sequence[Term]) -> tuple[list[Array], Weight]:
        from bayeslang.inference.mixing import joint_outcomes

        return joint_outcomes(self, terms, *self._solved(terms))

    def mode(self, terms: Sequence[Term]) -> list[Estimate]:
        from bayeslang.inference.modes import joint_mode

        return joint_mode(self, terms, self._solved(terms)[0])

    def independent(self, a: Term, b: Term) -> bool:
        from bayeslang.inference.independence import independent

        return independent(self, a, b, self._solved([a, b])[0])

    def relevant(self, term: Term) -> "Posterior":
        """Without the observations that have no bearing on a term."""
        linked = {factor for part in self._linked(variables_of([term])) for factor in part.factors}
        return Posterior((tuple(f for f in self.factors if f in linked), None), self._givens)

    def unlinked(self, a: Term, b: Term) -> bool:
        """Whether no chain of laws and observations joins the two terms."""
        first, second = variables_of([a]), variables_of([b])
        parts = Network.of((*self.factors, *self._givens), [a, b]).parts()
        return all(first.isdisjoint(part.laws) or second.isdisjoint(part.laws) for part in parts)

    def sample(self, term: Term, count: int) -> Array:
        check_cells(count * (size_of(term) or 1))
        draws = self.joint_sample([term] if size_of(term) is None else elements(term), count)
        return draws[0] if size_of(term) is None else np.array(draws)

    def joint_sample(self, terms: Sequence[Term], count: int) -> list[Array]:
        rng, (cases, weights) = np.random.default_rng(current_run().seed), self._solved(terms)
        shares = np.ones(1) if weights is None else np.exp(weights.log)
        counts = rng.multinomial(count, shares / shares.sum()).tolist()
        parts = [c.solution.sample(c.terms, n, rng) for c, n in zip(cases, counts, strict=True) if n]
        order = rng.permutation(count)
        return [np.concatenate(column)[order] for column in zip(*parts, strict=True)]

    def log_density(self, values: dict[Term, float]) -> float:
        """The log of the joint density of some variables, up to a constant."""
        equations = Condition(ops.both(*(ops.equal(term, value) for term, value in values.items())))
        network = Network.of([*Network.joined(self._linked(variables_of(values))).factors, equations])
        density = total_evidence(list(Case(network, {}).resolved()))
        if density.method == Method.SAMPLING:
            raise AccuracyError(
                "this joint density needs sampling, which cannot place its peak", "ask for each `mean`"
            )
        return float(density.log)

    def plan(self, terms: Sequence[Term]) -> Plan:
        scalars = [scalar for term in terms for scalar in (elements(term)[:1] or [term])]
        cases, _ = self._solved(scalars)
        plans = [Plan(case.updates, case.summed) for case in cases[:20]]
        plans += [_method_plan(case) for case in cases[:20]]
        fields = (
            dict.fromkeys(item for items in field for item in items) for field in zip(*plans, strict=True)
        )
        return Plan(*map(tuple, fields))

    @cached_property
    def _parts(self) -> list[Network]:
        factors = (*self.factors, *self._givens)
        return Network.of(factors).parts() if factors else []

    @cached_property
    def _part_of(self) -> dict[Variable, Network]:
        return {variable: part for part in self._parts for variable in part.laws}

    def _linked(self, variables: frozenset[Variable]) -> list[Network]:
        """The parts of the model that these variables depend on."""
        part_of = self._part_of
        reached = variables if variables <= part_of.keys() else ancestry(variables, {})
        found = {id(part): part for variable in reached if (part := part_of.get(variable))}
        return [part for part in self._parts if id(part) in found] if len(found) > 1 else list(found.values())

    def _cases_of(self, parts: list[Network]) -> list[Case]:
        key = ("cases", *(factor for part in parts for factor in part.factors))
        return self._remembered(
            key, lambda: list(Case(Network.joined(parts), self._cache).resolved()), shared=True
        )

    def _solved(self, terms: Sequence[Term]) -> tuple[list[Case], Weight | None]:
        """The cases for a question, with their probabilities if there are several."""
        return self._remembered(("solved", *terms), lambda: self._solve(terms))

    def _solve(self, terms: Sequence[Term]) -> tuple[list[Case], Weight | None]:
        observed = self._cases_of(self._linked(variables_of(terms)))
        if len(observed) > 1:
            observed = likeliest(observed)
            check_comparable(observed or [Case(Network({}), {})])
        cases = [leaf for case in observed for leaf in case.asking(terms).resolved()]
        if len(cases) > 1:
            cases = likeliest(cases)
        if not cases:
            raise ImpossibleError("the observations have probability zero under the model")
        if len(cases) == 1:
            return cases, None
        check_comparable(cases)
        return cases, Weight.stack([case.evidence for case in cases]).normalised()

    def _by_formula(self, formula: Callable[[Term, Network], T | None], term: Term) -> T | None:
        variables = variables_of([term])
        if len(variables) != 1 or len(cases := self._cases_of(self._linked(variables))) != 1:
            return None
        case = cases[0].asking([term])
        return formula(case.terms[0], case.network)

    def _check_possible(self, factors: list[Factor], message: str) -> None:
        """A posterior that is still improper, or hard to integrate, is for a question to report."""
        variables = frozenset[Variable]().union(*(factor.variables for factor in factors))
        parts = self._linked(variables) + [part for part in self._parts if not part.laws]
        try:
            possible = all(
                any(not case.evidence.is_zero for case in self._cases_of([part])) for part in parts
            )
        except (ImproperError, AccuracyError):
            return
        except ImpossibleError:
            possible = False
        if not possible:
            raise ImpossibleError(
                message,
                "a continuous unknown can be conditioned on `name = constant` or on a range"
                if any(isinstance(f, Condition) for f in factors) and not all(map(is_discrete, variables))
                else "check the values, or give the model a way to produce them",
            )

    def _each(self, ask: Callable[[Term], T], vector: Term) -> list[T]:
        return [check_time() or ask(element) for element in elements(vector)]  # type: ignore[func-returns-value]

    def _remembered(self, key: tuple[Any, ...], compute: Callable[[], T], shared: bool = False) -> T:
        """Work on the same factors is `shared` with the posteriors that `given` makes; the rest is not."""
        key = (
            key if shared else (*self._givens, *(k if not isinstance(k, np.ndarray) else id(k) for k in key))
        )
        found = self._cache.get(key)
        if found is None:
            if len(self._cache) > _MOST_CACHED:
                self._cache.clear()
            found = self._cache[key] = compute()
        return found  # type: ignore[no-any-return]


def _average(parts: list[Estimate], weights: Weight | None) -> Estimate:
    if weights is None:
        return parts[0]
    infinite = {part.value: part for part in parts if np.isinf(to_float(part.value))}
    if len(infinite) > 1:
        raise UndefinedError("it diverges both ways", "ask for the median")
    if infinite:
        return infinite.popitem()[1]
    terms = Estimate.stack(parts).times(weights.estimate())
    return Estimate(arithmetic.total(terms.value), 0.0, terms.method).plus(
        Estimate(0, np.sum(terms.error), terms.method)
    )


def _spread_about(case: Case, centre: Estimate) -> Estimate:
    """The law of total variance, for one case."""
    solution, (term,) = case.solution, case.terms
    if hasattr(solution, "variance"):
        gap = solution.mean(term).minus(centre)
        return solution.variance(term).plus(gap.times(gap))
    spread = solution.mean(ops.power(ops.subtract(term, centre.value), 2))
    return spread.plus(Estimate(0, centre.error**2, centre.method))


def _method_plan(case: Case) -> Plan:
    solution = case.solution
    if not hasattr(solution, "plan"):
        return Plan(summed=tuple(case.network.pruned(case.terms).laws))
    return solution.plan(case.terms)  # type: ignore[no-any-return]
