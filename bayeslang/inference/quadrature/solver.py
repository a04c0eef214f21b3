"""Questions about a few continuous unknowns. Each is first put as integrals, whose axes can be counted."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.affine import Affine
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.inference.closed_forms.marginals import closed_marginal
from bayeslang.inference.closed_forms.moments import expectation
from bayeslang.inference.network import MOST_AXES, Network
from bayeslang.inference.quadrature.averaged_marginal import AveragedMarginal, Averages
from bayeslang.inference.quadrature.centring import hides_rounding, reparameterised
from bayeslang.inference.quadrature.expectation import Expectation
from bayeslang.inference.quadrature.extremes import ranks
from bayeslang.inference.quadrature.integrated_marginal import IntegratedMarginal
from bayeslang.inference.quadrature.integrator import Integrator, have_few_axes
from bayeslang.inference.quadrature.problem import is_small, problem_of
from bayeslang.inference.quadrature.tabulated_marginal import tabulated
from bayeslang.inference.solver import Moments, Query, Solver
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected, structure, subterms
from bayeslang.model.events import without_not
from bayeslang.model.expression import Expr, Substitution, Term, Variable, applies, as_numeric, substitute
from bayeslang.model.ranges import is_discrete, is_whole, possible_values
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, are_labels, array
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.weight import Weight

_FEW_VALUES = 64
"""A whole number with more values gets its distribution from its tails, and not from each value."""
_LARGE_SHIFT = 1e3


class Work(NamedTuple):
    """The axes of each integral that a question calls for, and its answer. Neither is computed yet."""

    axes: Callable[[], list[Sequence[Variable]]]
    answer: Callable[[], Any]

    @staticmethod
    def of(integrals: Callable[[], Sequence[Expectation]], answer: Callable[[], Any]) -> "Work":
        return Work(lambda: [integral.axes for integral in integrals()], answer)

    def then(self, change: Callable[[Any], Any]) -> "Work":
        return Work(self.axes, lambda: change(self.answer()))


class QuadratureSolver(Moments):
    """`otherwise` gives a solver for draws, and for a part of a mean that turns out to be beyond reach."""

    def __init__(self, network: Network, cache: Cache, otherwise: Callable[[Network], Solver]) -> None:
        self._integrator, self._otherwise = Integrator(network, cache), otherwise
        self._averaged = Cache(16)

    def planned(self, query: Query, term: Term) -> Work | None:
        """None unless it can be put as integrals with few axes. The caller keeps it, to spare a cycle."""
        if (work := self._work(query, term)) is None or self._is_small:
            return work
        return work if _are_few(work) and have_few_axes(self._integrator.region_parts) else None

    @cached_property
    def _is_small(self) -> bool:
        """Whether no integral at all could have too many axes."""
        network = self._integrator.whole
        return is_small(network) and not any(variable.size for variable in network.laws)

    def axes(self, work: Work) -> set[Variable]:
        """The variables that a question integrates numerically."""
        return set().union(*work.axes(), *(integral.axes for integral in self._integrator.region_parts))

    @property
    def may_hold(self) -> bool:
        """Whether the evidence is positive. A mode shows that without an integral."""
        integrator = self._integrator
        problem = problem_of(integrator.network.pruned(), integrator.cache)
        is_plain = integrator.region is True and not problem.joint.conditions
        return bool(is_plain and problem.modes) or not self._evidence().is_zero

    def _evidence(self) -> Weight:
        return (self._reparameterised[0] or self)._integrator.evidence

    def mean(self, term: Term) -> Estimate:
        work = self._work("mean", term)
        return work.answer() if work else self._otherwise(self._integrator.whole).mean(term)

    def sample(self, terms: Sequence[Term], count: int, rng: np.random.Generator) -> list[Array]:
        return self._otherwise(self._integrator.whole).sample(terms, count, rng)

    def _work(self, query: Query, term: Term) -> Work | None:
        """None where a question cannot be put as integrals at all."""
        if query == "mean":
            return self._mean(collected(term))
        if not self._is_small and not self._integrator.can_integrate(term):
            return None
        if query == "evidence":
            is_reached = is_small(self._integrator.network.pruned())
            return Work(list, self._evidence) if is_reached else None
        solver, term = self._best_parameterised(term)
        return solver._marginal(term) if query == "marginal" else solver._probability(term)

    def _probability(self, event: Term) -> Work:
        if not (side := _one_side(event)) or not (averages := self._averages(side[0])):
            chance = cache(lambda: self._integrator.chance(event))
            return Work.of(lambda: chance().parts, lambda: chance().weight())
        tail = side[1]
        return Work(
            lambda: [averages.axes],
            lambda: averages.answer(lambda x: x.probability(tail)) or self._integrator.chance(event).weight(),
        )

    def _averages(self, term: Term) -> Averages | None:
        if self._integrator.region is not True:
            return None
        return self._averaged.computed(
            structure(term), lambda: Averages.of(self._integrator.space(term), term)
        )

    @cached_property
    def _reparameterised(self) -> tuple["QuadratureSolver | None", Substitution]:
        """The same model with each variable measured from where its mass is, if any moves; and the change."""
        network, replace = reparameterised(self._integrator)
        if network is self._integrator.whole:
            return None, replace
        twin = QuadratureSolver(network, self._integrator.cache, self._otherwise)
        twin._reparameterised = None, Substitution({})
        return twin, replace

    def _best_parameterised(self, term: Term) -> tuple["QuadratureSolver", Term]:
        twin, replace = self._reparameterised
        if twin is None or hides_rounding(twin._integrator, own := collected(replace(term))):
            return self, term
        return twin, own

    def _mean(self, term: Term) -> Work | None:
        if isinstance(self._integrator.region, Expr):
            return self._integral(term)
        network, mean_is_finite = self._integrator.network, self._integrator.mean_is_finite
        answer = partial(expectation, term, network, self._integrated, mean_is_finite)
        if self._is_small:
            return Work(lambda: work.axes() if (work := self._planned_mean(term, answer)) else [], answer)
        return self._planned_mean(term, answer)

    def _planned_mean(self, term: Term, answer: Callable[[], Estimate]) -> Work | None:
        """A first pass finds the parts that have no closed form. If there are none, it has the answer."""
        integrands, tail_checks = list[Term](), list[Term]()

        def noted(part: Term) -> Estimate:
            integrands.append(part)
            return Estimate.of(1)

        def checked(part: Term) -> bool:
            tail_checks.append(part)
            return True

        found = expectation(term, self._integrator.network, noted, checked)
        if not integrands and not tail_checks:
            return Work(list, lambda: found)
        parts = list(map(self._integral, integrands))
        if None in parts:
            return None
        return Work(lambda: [axes for part in parts if part for axes in part.axes()], answer)

    def _integral(self, term: Term) -> Work | None:
        if not self._is_small and not self._integrator.can_integrate(term):
            return None
        solver, own = self._best_parameterised(term)
        return Work.of(lambda: solver._integrator.mean_parts(own), lambda: solver._integrator.mean(own))

    def _integrated(self, term: Term) -> Estimate:
        if (work := self._integral(term)) and (self._is_small or _are_few(work)):
            return work.answer()  # type: ignore[no-any-return]
        return self._otherwise(self._integrator.whole).mean(term)

    def _marginal(self, term: Term) -> Work | None:
        if is_discrete(term):
            return self._discrete(term)
        if (
            applies(term, ops.add)
            and not isinstance(shift := term.arguments[0], Expr)
            and abs(shift) > _LARGE_SHIFT
        ):
            rest = self._marginal(ops.add(*term.arguments[1:]))
            return rest and rest.then(lambda marginal: Affine(marginal, shift, 1))
        if not (averages := self._averages(term)):
            return self._adaptive_marginal(term)

        def adaptive() -> Marginal:
            return self._adaptive_marginal(term).answer()  # type: ignore[no-any-return]

        return Work(
            lambda: [averages.axes],
            lambda: AveragedMarginal(self, term, averages, adaptive) if averages.grid else adaptive(),
        )

    def _adaptive_marginal(self, term: Term) -> Work:
        work, space = self._marginal_by_cdf(term), self._integrator.space(term)
        if isinstance(self._integrator.region, Expr) or space.barren:
            return work
        return work.then(lambda direct: tabulated(term, space, direct) or direct)

    def _marginal_by_cdf(self, term: Term) -> Work:
        derived = IntegratedMarginal(self._integrator, self, term)
        return Work.of(lambda: derived.chance(None, True).parts, lambda: derived)

    def _discrete(self, term: Term) -> Work | None:
        if applies(term, take) and not isinstance(labels := term.arguments[0], Expr) and are_labels(labels):
            return _mapped(self._discrete(term.arguments[1]), lambda positions: labels[positions.astype(int)])
        values = possible_values(term)
        if is_whole(term) and (values is None or (len(values) > _FEW_VALUES and not ranks(term))):
            return self._marginal_by_cdf(term)
        if values is not None:
            chances = [self._integrator.chance(ops.equal(term, x)) for x in values.tolist()]
            parts = [part for chance in chances for part in chance.parts]
            return Work.of(
                lambda: parts, lambda: Table(values, Weight.stack([chance.weight() for chance in chances]))
            )
        # A function of one unbounded count has that count's probabilities.
        count = next(part for part in subterms(term) if is_whole(part) or isinstance(part, Variable))
        if isinstance(substitute(term, {count: 1}), Expr) or not is_whole(count) or count.size is not None:
            return None
        closed = closed_marginal(count, self._integrator.whole)
        counts = Work(list, lambda: closed) if closed else self._discrete(count)
        return _mapped(counts, lambda ks: array([substitute(term, {count: k}) for k in ks.tolist()]))


def _are_few(work: Work) -> bool:
    return all(len(axes) <= MOST_AXES for axes in work.axes())


def _one_side(event: Term) -> tuple[Term, Interval] | None:
    """An inequality as a term, and the interval that it puts the term in."""
    if not ops.is_inequality(event := without_not(event)):
        return None
    small, large = event.arguments
    if isinstance(small, Expr) and isinstance(large, Expr):
        return ops.subtract(large, small), beyond(0, True)
    return (
        (small, beyond(as_numeric(large), False))
        if isinstance(small, Expr)
        else (large, beyond(as_numeric(small), True))
    )


def _mapped(discrete: Work | None, function: Callable[[Array], Array]) -> Work | None:
    """The distribution of a function of a discrete term."""

    def table(marginal: Marginal) -> Marginal:
        atoms = marginal.atoms()
        assert atoms is not None
        return Table(function(atoms.values), atoms.weights)

    return discrete and discrete.then(table)
