"""Probabilities, densities and means in one network, each put as a sum of integrals."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import AccuracyError, ImpossibleError, no_mean
from bayeslang.inference.network import MOST_AXES, Network
from bayeslang.inference.quadrature.expectation import Expectation
from bayeslang.inference.quadrature.extremes import branches
from bayeslang.inference.quadrature.problem import is_small, problem_of, set_apart
from bayeslang.inference.quadrature.space import IntegrationSpace
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected
from bayeslang.model.events import unsaturated
from bayeslang.model.expression import Expr, Term, Variable, variables_of
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import ONE, ZERO, Weight


def have_few_axes(integrals: Sequence[Expectation]) -> bool:
    return all(len(integral.axes) <= MOST_AXES for integral in integrals)


class Chance:
    """A probability or density as a function of some targets: a sum of disjoint parts, over a `total`."""

    def __init__(self, parts: list[Expectation], total: Callable[[], Weight]) -> None:
        self.parts, self.total = parts, total

    @property
    def method(self) -> Method:
        numeric = any(part.axes or part.space.problem.variables for part in self.parts)
        return max(self.total().method, Method.QUADRATURE if numeric else Method.CLOSED_FORM)

    def weight(self, *targets: Value) -> Weight:
        if not have_few_axes(self.parts):
            raise AccuracyError(f"this needs an integral over more than {MOST_AXES} unknowns")
        total, weights = self.total(), [part.weight(*targets) for part in self.parts]
        weight = reduce(Weight.__add__, weights) if weights else ZERO
        return weight if total is ONE else weight / total


class Integrator:
    """The network is lowered: its laws are plain.

    A condition on variables that otherwise just follow their laws is kept apart as the `region`, so that
    they keep their closed forms.
    """

    def __init__(self, network: Network, cache: Cache) -> None:
        self.whole, self.cache = network, cache
        self.network, self.region = set_apart(network)

    def can_integrate(self, *terms: Term) -> bool:
        """Whether the terms and the region rest on scalars, of which the factors bear on few."""
        needed = self.network.linked_to(variables_of([*terms, self.region]))
        return not any(variable.size for variable in needed.laws) and is_small(needed.pruned())

    def space(self, *terms: Term, but: Sequence[Variable] = ()) -> IntegrationSpace:
        """The part of the network that is linked to the terms."""
        needed = self.network.linked_to(variables_of(terms).difference(but))
        return IntegrationSpace(needed, problem_of(needed.pruned(), self.cache))

    @property
    def evidence(self) -> Weight:
        return problem_of(self.network.pruned(), self.cache).evidence * self._region_mass

    @cached_property
    def region_parts(self) -> list[Expectation]:
        return self._parts(self.region, ()) if isinstance(self.region, Expr) else []

    @cached_property
    def _region_mass(self) -> Weight:
        return Chance(self.region_parts, lambda: ONE).weight() if isinstance(self.region, Expr) else ONE

    def _positive_region_mass(self) -> Weight:
        if self._region_mass.is_zero:
            raise ImpossibleError("what is observed or given has probability zero under the model")
        return self._region_mass

    def chance(self, event: Term, targets: Sequence[Variable] = ()) -> Chance:
        return Chance(
            self._parts(unsaturated(ops.both(event, self.region)), targets), self._positive_region_mass
        )

    def _parts(self, event: Term, targets: Sequence[Variable]) -> list[Expectation]:
        return [Expectation.of(self.space(e, but=targets), e, 1, targets) for e, _ in branches(event, 1)]

    def density(self, term: Term, target: Variable) -> Chance | None:
        """None unless the term can be solved for a variable on each of its branches."""
        random = [(e, x) for e, x in branches(self.region, term) if isinstance(x, Expr)]
        parts = [part for e, x in random if (part := Expectation.density(self.space(e, x), e, x, target))]
        solved = len(parts) == len(random) and have_few_axes(parts)
        return Chance(parts, self._positive_region_mass) if solved else None

    def mean(self, term: Term) -> Estimate:
        if self.region is True and (found := Expectation.of(self.space(term), True, term).smooth_estimate()):
            total = found
        else:
            centre = self._offset(term)  # So that the error scales with the spread.
            total = reduce(Estimate.plus, (part.estimate() for part in self.mean_parts(term, centre)))
            total = total.over(self._positive_region_mass().estimate()).plus(Estimate.of(centre))
        if total.value != total.value:
            raise no_mean()
        return total

    def mean_parts(self, term: Term, centre: float = 0) -> list[Expectation]:
        return [
            Expectation.of(self.space(e, x), e, collected(ops.subtract(x, centre)))
            for e, x in branches(self.region, term)
        ]

    def _offset(self, term: Term) -> float:
        values = self.space(term).rough(term)
        if not len(values) or not (spread := np.ptp(values)) < (size := np.abs(values).min()):
            return 0
        # From a term that hardly varies only 99.9% is taken, or just its rounding would be left.
        return float(np.median(values)) * (1 if spread > 1e-3 * size else 0.999)

    def mean_is_finite(self, term: Term) -> bool:
        """Whether a few points in the far tails show that a term's mean is finite."""
        if not self.can_integrate(term):
            return False
        integral = Expectation.of(self.space(term), True, term)
        if len(integral.axes) == 1 and (found := integral.smooth_estimate()):
            return bool(np.isfinite(found.error + found.floats))
        return not integral.tails_contribute()
