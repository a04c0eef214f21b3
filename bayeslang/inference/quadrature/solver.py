"""One case of a model in which some of the unknowns asked about are continuous."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.affine import Affine
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table, are_labels
from bayeslang.errors import ImpossibleError
from bayeslang.inference.formulas import closed_marginal
from bayeslang.inference.lowering import set_apart
from bayeslang.inference.network import Network
from bayeslang.inference.plan import Plan
from bayeslang.inference.quadrature.centring import turned
from bayeslang.inference.quadrature.derived import Derived
from bayeslang.inference.quadrature.extremes import branches, ranks
from bayeslang.inference.quadrature.integrals import Expectation
from bayeslang.inference.quadrature.moments import expectation, undefined
from bayeslang.inference.quadrature.problem import MOST_AXES, TooManyAxes, problem_of
from bayeslang.inference.quadrature.query import QueryVariables
from bayeslang.inference.quadrature.tabulated import tabulated
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected, derivative, subterms
from bayeslang.model.breakpoints import breakpoints, repeats_jumps
from bayeslang.model.expression import (
    Expr,
    Point,
    Substitution,
    Term,
    Variable,
    applies,
    substitute,
    variables_of,
)
from bayeslang.model.ranges import is_discrete, is_whole, possible_values
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import EPSILON, Array, Value, array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import ONE, ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.inference.sampling import SamplingSolver

T = TypeVar("T")


class Chance:
    """A probability or density as a function of some targets: a sum over disjoint branches."""

    def __init__(self, parts: list[Expectation], region: Weight) -> None:
        if any(len(part.axes) > MOST_AXES for part in parts):
            raise TooManyAxes
        self.parts, self.region = parts, region
        numeric = any(part.axes or part.space.core.variables for part in parts)
        self.method = max(region.method, Method.QUADRATURE if numeric else Method.CLOSED_FORM)

    def weight(self, *targets: Value) -> Weight:
        weights = [part.weight(*targets) for part in self.parts]
        total = reduce(Weight.__add__, weights) if weights else ZERO
        return total if self.region is ONE else total / self.region


class QuadratureSolver:
    """The network is lowered: its laws are plain, and any vector left in it is for the sampler.

    A condition on variables that otherwise just follow their laws is kept apart as the `region`, so that
    they keep their closed forms. `cache` holds the cores and samples, which outlive one question.
    """

    def __init__(self, network: Network, cache: Cache) -> None:
        self.whole, self.cache = network, cache
        self.network, self.region = set_apart(network)
        self._integrated: set[Variable] = set()
        self._sampled = False
        self._replace: Substitution | None = None

    @cached_property
    def evidence(self) -> Weight:
        return self._or_sampled(
            lambda: self._turned._core_evidence() * self._turned._region_mass,
            lambda sampled: sampled.evidence,
        )

    def _core_evidence(self) -> Weight:
        core = problem_of(self.network.pruned(), self.cache)
        self._integrated.update(core.variables)
        return core.evidence

    @cached_property
    def _turned(self) -> "QuadratureSolver":
        """The same model for integrals, with each variable measured from where its law crowds."""
        if not (changes := turned(self.network, self.cache)):
            return self
        replace = Substitution({variable: term for variable, (_, term) in changes.items()})
        laws = {v: changes[v][0] if v in changes else law.map(replace) for v, law in self.whole.laws.items()}
        factors = (
            f.map(lambda x: collected(replace(x))) if f.variables & changes.keys() else f
            for f in self.whole.factors
        )
        key = ("turned", *self.whole.factors, *self.whole.laws.items())
        twin = QuadratureSolver(self.cache.computed(key, lambda: Network(laws, tuple(factors))), self.cache)
        twin._integrated, twin._replace, twin._turned = self._integrated, replace, twin
        return twin

    def _finest(self, term: Term) -> tuple["QuadratureSolver", Term]:
        """The turned model and its term, unless that only adds the origins back, and hides their rounding."""
        if (twin := self._turned) is self:
            return self, term
        assert twin._replace is not None
        own = collected(twin._replace(term))
        for event, value in branches(twin.region, own):
            # The rounding of a ratio's top is only that of the ratio itself.
            whole = (
                value.arguments[0]
                if applies(value, ops.divide) and applies(value.arguments[0], ops.add)
                else value
            )
            sums = (part for part in subterms(event, value) if applies(part, ops.add) and part is not whole)
            if any(np.ptp(x) < 1e-5 * np.abs(x).min() for x in map(twin.rough, sums) if len(x)):
                return self, term
        return twin, own

    def probability(self, event: Term) -> Weight:
        return self._or_sampled(
            lambda: QuadratureSolver.chance(*self._finest(event)).weight(),
            lambda sampled: sampled.probability(event),
        )

    def mean(self, term: Term) -> Estimate:
        term = collected(term)

        def integral(part: Term) -> Estimate:
            return QuadratureSolver._integral(*self._finest(part))

        def exactly() -> Estimate:
            return (
                integral(term)
                if isinstance(self.region, Expr)
                else expectation(term, self.network, integral, self._mean_is_finite)
            )

        return self._or_sampled(exactly, lambda sampled: sampled.mean(term))

    def variance(self, term: Term) -> Estimate:
        if not isinstance(self.region, Expr) and (marginal := closed_marginal(term, self.network)):
            return marginal.variance()
        if applies(term, ops.add):
            term = ops.add(*(part for part in term.arguments if isinstance(part, Expr)))
        centre = self.mean(term)
        if np.isinf(to_float(centre.value)):
            return centre._replace(value=np.inf)
        spread = self.mean(ops.power(ops.subtract(term, centre.value), 2))
        return Estimate(
            spread.value, spread.error + np.square(centre.error), max(spread.method, centre.method)
        )

    def marginal(self, term: Term) -> Marginal:
        if not isinstance(self.region, Expr) and (marginal := closed_marginal(term, self.network)):
            return marginal
        return self._or_sampled(
            lambda: QuadratureSolver._derived(*self._finest(term)), lambda sampled: sampled.marginal(term)
        )

    def _derived(self, term: Term) -> Marginal:
        if is_discrete(term):
            return self._discrete(term)
        if applies(term, ops.add) and not isinstance(shift := term.arguments[0], Expr) and abs(shift) > 1e3:
            return Affine(self._derived(ops.add(*term.arguments[1:])), shift, 1)
        direct = Derived(self, term)
        if isinstance(self.region, Expr) or (space := self._space(term)).free:
            return direct
        return tabulated(term, space, direct) or direct

    def _discrete(self, term: Term) -> Marginal:
        if applies(term, take) and not isinstance(term.arguments[0], Expr) and are_labels(term.arguments[0]):
            positions = self._discrete(term.arguments[1]).atoms()
            assert positions is not None
            return Table(term.arguments[0][positions.values.astype(int)], positions.weights)
        values = possible_values(term)
        if is_whole(term) and (values is None or (len(values) > 64 and not ranks(term))):
            return Derived(self, term)
        if values is not None:
            return Table(
                values, Weight.stack([self.chance(ops.equal(term, x)).weight() for x in values.tolist()])
            )
        # A function of one unbounded count has that count's probabilities.
        count = next(part for part in subterms(term) if is_whole(part) or isinstance(part, Variable))
        if isinstance(substitute(term, {count: 1}), Expr) or not is_whole(count) or count.size is not None:
            raise TooManyAxes
        atoms = self.marginal(count).atoms()
        assert atoms is not None
        return Table(array([substitute(term, {count: k}) for k in atoms.values.tolist()]), atoms.weights)

    def sample(self, terms: Sequence[Term], count: int, rng: np.random.Generator) -> list[Array]:
        return self._sampler().sample(terms, count, rng)

    def plan(self, terms: Sequence[Term]) -> Plan:
        """What the questions so far have needed, or else what the terms' distributions need."""
        if not self._integrated and not self._sampled:
            for term in terms:
                self.marginal(term)
        variables = tuple(self.whole.laws)
        if self._sampled:
            return Plan(sampled=variables)
        return Plan(integrated=tuple(v for v in variables if v in self._integrated))

    def chance(self, event: Term, targets: Sequence[Variable] = ()) -> Chance:
        return self._chance(ops.both(event, self.region), targets, self._positive_region)

    def _chance(self, event: Term, targets: Sequence[Variable], region: Weight) -> Chance:
        parts = [Expectation.of(self._space(e, but=targets), e, 1, targets) for e, _ in branches(event, 1)]
        self._integrated.update(variable for part in parts for variable in part.axes)
        return Chance(parts, region)

    def density(self, term: Term, target: Variable) -> Chance | None:
        random = [(e, x) for e, x in branches(self.region, term) if isinstance(x, Expr)]
        parts = [part for e, x in random if (part := Expectation.density(self._space(e, x), e, x, target))]
        solved = len(parts) == len(random) and all(len(part.axes) <= MOST_AXES for part in parts)
        return Chance(parts, self._positive_region) if solved else None

    @cached_property
    def _region_mass(self) -> Weight:
        return self._chance(self.region, (), ONE).weight() if isinstance(self.region, Expr) else ONE

    @property
    def _positive_region(self) -> Weight:
        if self._region_mass.is_zero:
            raise ImpossibleError("what is observed or given has probability zero under the model")
        return self._region_mass

    def _integral(self, term: Term) -> Estimate:
        """The mean by quadrature, taken about a rough centre so that the error scales with the spread."""
        centre = self._offset(term)
        parts = [
            Expectation.of(self._space(e, x), e, collected(ops.subtract(x, centre)))
            for e, x in branches(self.region, term)
        ]
        Chance(parts, ONE)
        self._integrated.update(variable for part in parts for variable in part.axes)
        total = reduce(Estimate.plus, (part.estimate() for part in parts))
        if total.value != total.value:
            raise undefined()
        return total.over(self._positive_region.estimate()).plus(Estimate.of(centre))

    def _mean_is_finite(self, term: Term) -> bool:
        """Whether a glance at the far tails shows that a term's mean is finite."""
        return not Expectation.of(self._space(term), True, term).tails.contribute()

    def _offset(self, term: Term) -> float:
        values = self.rough(term)
        if not len(values) or not (spread := np.ptp(values)) < (size := np.abs(values).min()):
            return 0
        # Some is left, or a term that hardly varies would leave only its rounding to integrate.
        return float(np.median(values)) * (1 if spread > 1e-3 * size else 0.999)

    def rough(self, term: Term) -> Array:
        return self._space(term).rough(term)

    def near_modes(self, term: Term) -> Array:
        """The values of a term around each mode of the core."""
        return self._space(term).near_modes(term)

    def bounds(self, term: Term) -> tuple[Value, Value]:
        """The ends of a term's range, given the laws and what bounds the core."""
        if not isinstance(term, Expr):
            return term, term
        return self._space(term).bounds(term)[:2]

    def mapped_quantile(self, term: Term, tail: Value, upper: bool) -> Estimate | None:
        """A monotone function of one variable with a closed form has that variable's quantiles."""
        (variable, *others), law = term.variables, self.network.laws[next(iter(term.variables))]
        if others or isinstance(self.region, Expr) or law.parents or variable in self.network.informed:
            return None
        slope, jumps = self.bounds(derivative(term, variable)), breakpoints(term, variable, kinks=False)
        repeats = repeats_jumps(term)
        if jumps.points or jumps.unsolved or repeats or is_discrete(term) or slope[0] < 0 < slope[1]:
            return None
        marginal, upper = law.distribution(Point()), upper != (slope[0] < 0)
        if applies(term, fn.log) and term.arguments[0] is variable and hasattr(marginal, "log_quantile"):
            return marginal.log_quantile(tail, upper)  # type: ignore[no-any-return]
        x = marginal.quantile(tail, upper)
        if x.method == Method.EXACT:
            return Estimate.of(substitute(term, {variable: x.value}))
        if not np.isfinite(x.error + to_float(x.value)):
            return None
        # In fractions, so that nothing is lost in a sum on the way.
        places = (Fraction(x.value) + side * Fraction(x.error) for side in (0, -1, 1))
        value, *moved = (to_float(substitute(term, {variable: place})) for place in places)
        error = np.abs(np.subtract(moved, value)).max() + 8 * EPSILON * abs(value)
        return Estimate(value, error, x.method) if np.isfinite(error) else None

    def _space(self, *terms: Term, but: Sequence[Variable] = ()) -> QueryVariables:
        """The part of the network that is linked to the terms."""
        needed = self.network.linked_to(variables_of(terms).difference(but))
        if any(variable.size for variable in needed.laws):
            raise TooManyAxes
        return QueryVariables(needed, problem_of(needed.pruned(), self.cache))

    def _or_sampled(self, exactly: Callable[[], T], sampled: Callable[["SamplingSolver"], T]) -> T:
        try:
            return exactly()
        except TooManyAxes:
            self._sampled = True
            return sampled(self._sampler())

    def _sampler(self) -> "SamplingSolver":
        from bayeslang.inference.sampling import SamplingSolver

        key = ("sampled", *self.whole.factors, *self.whole.laws.items())
        return self.cache.computed(key, lambda: SamplingSolver(self.whole))
