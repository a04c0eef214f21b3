"""The law that `density(…)` and `where` make."""

from dataclasses import dataclass, replace
from typing import Self

from bayeslang.caching import cached_property
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Term, Variable, common_size, substitute, variables_of
from bayeslang.model.laws.law import Law, TermChange
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight


@dataclass(eq=False)
class Density(Law):
    """The law proportional to `base` times `factor` where `region` holds.

    `factor` and `region` are written in the scalar placeholders `bound`, which nothing else mentions.
    A joint density has several, and as many `members`.
    Its normalising constant is itself a problem of inference, so `inference.densities` supplies that.
    """

    bound: tuple[Variable, ...]
    base: Law
    factor: Term
    region: Term
    members: tuple[Variable, ...] = ()
    has_transform = False

    def normaliser(self, point: Point) -> Weight:
        """The mass of the unnormalised law; 1 if that is infinite."""
        raise NotImplementedError

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.base.terms, self.factor, self.region)

    def map(self, change: TermChange) -> Self:
        return replace(
            self, base=self.base.map(change), factor=change(self.factor), region=change(self.region)
        )

    @property
    def alternatives(self) -> tuple[Law, ...]:
        return (self.base,)

    @cached_property
    def parents(self) -> frozenset[Variable]:
        return variables_of(self.terms).difference(self.bound)

    @cached_property
    def size(self) -> int | None:
        return self.base.size or common_size([self.factor, self.region])

    def element(self, index: Term) -> Self:
        factor, region = take(self.factor, index), take(self.region, index)
        return replace(self, base=self.base.element(index), factor=factor, region=region)

    def region_of(self, variables: tuple[Variable, ...]) -> Term:
        return substitute(self.region, dict(zip(self.bound, variables, strict=True)))

    @cached_property
    def possible_values(self) -> Array | None:
        return self.base.possible_values

    def mass(self, x: Value, point: Point) -> Weight:
        height = point.extended({self.bound[0]: x}).value(ops.where(self.region, self.factor, 0))
        return self.base.mass(x, point) * Weight.of(height) / self.normaliser(point)

    def chance(self, interval: Interval, point: Point) -> Weight:
        low, high, x = Variable("low"), Variable("high"), self.bound[0]
        narrowed = replace(
            self, region=ops.both(self.region, ops.less(low, x), ops.at_most(x, high)), members=()
        )
        inside = narrowed.normaliser(point.extended({low: interval.low, high: interval.high}))
        return inside / self.normaliser(point)
