"""Laws: distributions whose parameters are terms, and so may depend on other variables.

Where a law's terms are vectors it stands for one law an element.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bayeslang.caching import cached_property
from bayeslang.model.expression import Term, Variable, common_size, variables_of
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array

if TYPE_CHECKING:
    from bayeslang.distributions.family import Family

Change = Callable[[Term], Term]


class Law:
    """Immutable, and compared by identity."""

    sums_to_one = False
    is_count = False
    """Whether it is a family of whole numbers, or a truncated one."""

    @property
    def terms(self) -> tuple[Term, ...]:
        """Every term in the law, those of its parts too."""
        raise NotImplementedError

    def map(self, change: Change) -> "Law":
        """The same law with each term changed."""
        raise NotImplementedError

    @cached_property
    def parents(self) -> frozenset[Variable]:
        return variables_of(self.terms)

    @cached_property
    def size(self) -> int | None:
        return common_size(self.terms)

    def element(self, index: Term) -> "Law":
        """The law of one element, or of several."""
        return self if self.size is None else self.map(lambda term: take(term, index))


class Parametric(Law):
    """A family with its parameters in their standard order."""

    def __init__(self, family: type["Family"], *parameters: Term) -> None:
        self.family, self.parameters, self.is_count = family, parameters, not family.has_density

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.parameters

    def map(self, change: Change) -> Law:
        return Parametric(self.family, *map(change, self.parameters))


class _Whole(Law):
    """A law whose one vector is a whole, and not one parameter an element."""

    size = None


class Categorical(_Whole):
    """Distinct constant `values` with a vector of `probabilities`, or all equally likely."""

    def __init__(self, values: Array, probabilities: Term = None) -> None:
        self.values, self.probabilities = values, probabilities

    @property
    def terms(self) -> tuple[Term, ...]:
        return () if self.probabilities is None else (self.probabilities,)

    def map(self, change: Change) -> Law:
        return Categorical(self.values, *map(change, self.terms))


class Dirichlet(_Whole):
    """The law of a vector of shares. It is the one law under which elements are dependent."""

    sums_to_one = True

    def __init__(self, alphas: Term) -> None:
        self.alphas = alphas

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.alphas,)

    def map(self, change: Change) -> Law:
        return Dirichlet(change(self.alphas))


class PointMass(Law):
    def __init__(self, value: Term) -> None:
        self.value = value

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.value,)

    def map(self, change: Change) -> Law:
        return PointMass(change(self.value))


class Mixture(Law):
    """Each draw comes from one of `components`; `weights` has a term for each, and they sum to 1."""

    def __init__(self, components: tuple[Law, ...], weights: tuple[Term, ...]) -> None:
        self.components, self.weights = components, weights

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.weights, *(term for law in self.components for term in law.terms))

    @cached_property
    def size(self) -> int | None:
        return common_size(self.weights) or next(filter(None, (law.size for law in self.components)), None)

    def map(self, change: Change) -> Law:
        return Mixture(tuple(law.map(change) for law in self.components), tuple(map(change, self.weights)))

    def element(self, index: Term) -> Law:
        weights = tuple(take(weight, index) for weight in self.weights)
        return Mixture(tuple(law.element(index) for law in self.components), weights)


class Switch(Law):
    """The branch at position `index`, as `match` and `if` choose it (false is 0). Build it with `switch`."""

    def __init__(self, index: Term, branches: tuple[Law, ...]) -> None:
        self.index, self.branches = index, branches

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.index, *(term for law in self.branches for term in law.terms))

    @cached_property
    def size(self) -> int | None:
        return common_size([self.index]) or next(filter(None, (law.size for law in self.branches)), None)

    def map(self, change: Change) -> Law:
        return self._changed(change(self.index), lambda law: law.map(change))

    def element(self, index: Term) -> Law:
        return self._changed(take(self.index, index), lambda law: law.element(index))

    def _changed(self, index: Term, change: Callable[[Law], Law]) -> Law:
        if isinstance(index, int):
            return change(self.branches[index])
        return Switch(index, tuple(map(change, self.branches)))


def switch(index: Term, branches: tuple[Law, ...]) -> Law:
    return branches[index] if isinstance(index, int) else Switch(index, branches)


class Truncated(Law):
    """A family kept between `low` and `high`, both included, and renormalised."""

    def __init__(self, base: Law, low: Term, high: Term) -> None:
        self.base, self.low, self.high, self.is_count = base, low, high, base.is_count

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.base.terms, self.low, self.high)

    def map(self, change: Change) -> Law:
        return Truncated(self.base.map(change), change(self.low), change(self.high))


class Density(Law):
    """The law proportional to `base` times `factor` where `region` holds.

    `factor` and `region` are written in the scalar placeholders `bound`, which nothing else mentions.
    A joint density has several. It is then the law of each of as many variables, listed in `members`.
    """

    def __init__(
        self,
        bound: tuple[Variable, ...],
        base: Law,
        factor: Term,
        region: Term,
        members: tuple[Variable, ...] = (),
    ) -> None:
        self.bound, self.base, self.factor, self.region, self.members = bound, base, factor, region, members

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.base.terms, self.factor, self.region)

    @cached_property
    def parents(self) -> frozenset[Variable]:
        return variables_of(self.terms).difference(self.bound)

    @cached_property
    def size(self) -> int | None:
        return self.base.size or common_size([self.factor, self.region])

    def map(self, change: Change) -> Law:
        return Density(
            self.bound, self.base.map(change), change(self.factor), change(self.region), self.members
        )

    def element(self, index: Term) -> Law:
        factor, region = take(self.factor, index), take(self.region, index)
        return Density(self.bound, self.base.element(index), factor, region, self.members)
