"""The laws that choose among other laws: at random, or by a term."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Point, Term, common_size
from bayeslang.model.laws.law import Law, TermChange
from bayeslang.model.probing import can_leave
from bayeslang.model.ranges import union
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.interval import Interval, hull
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ZERO, Weight


class _Choice(Law):
    def _combined(self, point: Point, weigh: Callable[[Law], Weight]) -> Weight:
        """What the whole gives, from what each alternative gives."""
        raise NotImplementedError

    @cached_property
    def support(self) -> Interval:
        return hull(*(part.support for part in self.alternatives))

    @cached_property
    def possible_values(self) -> Array | None:
        return union([part.possible_values for part in self.alternatives])

    def mass(self, x: Value, point: Point) -> Weight:
        check_time()
        everything = self._combined(point, lambda part: part.mass(x, point))
        if not self._weighs_points_against_densities:
            return everything
        atoms = self._combined(point, lambda part: part.mass(x, point) if part.has_atoms else ZERO)
        return _selected(self._rival_mass(x, point, atoms).is_zero, [atoms, everything])

    @property
    def _weighs_points_against_densities(self) -> bool:
        return self.has_atoms and not self.is_discrete

    def _rival_mass(self, x: Value, point: Point, atoms: Weight) -> Weight:
        """Where this is positive, `x` has a point mass, which is infinitely likelier than a density."""
        return atoms

    def chance(self, interval: Interval, point: Point) -> Weight:
        return self._combined(point, lambda part: part.chance(interval, point))


class Mixture(_Choice):
    """Each draw comes from one of `components`; `weights` has a term for each, and they sum to 1."""

    def __init__(self, components: tuple[Law, ...], weights: tuple[Term, ...]) -> None:
        self.components, self.weights = components, weights

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.weights, *(term for law in self.components for term in law.terms))

    def map(self, change: TermChange) -> Law:
        return Mixture(tuple(law.map(change) for law in self.components), tuple(map(change, self.weights)))

    @property
    def alternatives(self) -> tuple[Law, ...]:
        return self.components

    @cached_property
    def size(self) -> int | None:
        return common_size(self.weights) or next(filter(None, (law.size for law in self.components)), None)

    def element(self, index: Term) -> Law:
        weights = tuple(take(weight, index) for weight in self.weights)
        return Mixture(tuple(law.element(index) for law in self.components), weights)

    def _combined(self, point: Point, weigh: Callable[[Law], Weight]) -> Weight:
        pairs = zip(self.weights, self.components, strict=True)
        return reduce(Weight.__add__, (Weight.of(point.value(w)) * weigh(part) for w, part in pairs))


class Switch(_Choice):
    """The branch at position `index`, as `match` and `if` choose it (false is 0). Build it with `switch`."""

    def __init__(self, index: Term, branches: tuple[Law, ...]) -> None:
        self.index, self.branches = index, branches

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.index, *(term for law in self.branches for term in law.terms))

    def map(self, change: TermChange) -> Law:
        return self._changed(change(self.index), lambda law: law.map(change))

    @property
    def alternatives(self) -> tuple[Law, ...]:
        return self.branches

    @cached_property
    def size(self) -> int | None:
        return common_size([self.index]) or next(filter(None, (law.size for law in self.branches)), None)

    def element(self, index: Term) -> Law:
        return self._changed(take(self.index, index), lambda law: law.element(index))

    def _changed(self, index: Term, change: Callable[[Law], Law]) -> Law:
        if isinstance(index, int):
            return change(self.branches[index])
        return Switch(index, tuple(map(change, self.branches)))

    @cached_property
    def is_proper(self) -> bool:
        """A conjugate update keeps an improper prior as the branch for data that say nothing, never taken."""
        return all(
            branch.is_proper or not can_leave(ops.equal(self.index, position), Interval(0, 0))
            for position, branch in enumerate(self.branches)
        )

    @property
    def _weighs_points_against_densities(self) -> bool:
        return isinstance(self.index, Expr) and super()._weighs_points_against_densities

    def _rival_mass(self, x: Value, point: Point, atoms: Weight) -> Weight:
        return reduce(
            Weight.__add__, (part.mass(x, point) for part in self.branches if part.is_discrete), ZERO
        )

    def _combined(self, point: Point, weigh: Callable[[Law], Weight]) -> Weight:
        index = point.value(self.index)
        if not isinstance(index, np.ndarray):
            return weigh(self.branches[index])
        used = set(index.ravel().tolist()) if index.size < 1000 else set(np.unique(index).tolist())
        return _selected(index, [weigh(law) if i in used else ZERO for i, law in enumerate(self.branches)])


def switch(index: Term, branches: tuple[Law, ...]) -> Law:
    return branches[index] if isinstance(index, int) else Switch(index, branches)


def _selected(index: Value, weights: list[Weight]) -> Weight:
    if all(weight.exact is not None for weight in weights):
        return Weight.of(ops.select.function(index, *(weight.exact for weight in weights)))
    log = ops.select.function(index, *(weight.log for weight in weights))
    error = ops.select.function(index, *(weight.error + 0.0 for weight in weights))
    return Weight(to_float(log), to_float(error), max(weight.method for weight in weights))
