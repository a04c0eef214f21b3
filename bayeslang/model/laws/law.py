"""What every law tells: its terms, its support, and its masses at a batch of points."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Substitution, Term, Variable, common_size, variables_of
from bayeslang.model.ranges import bounds, whole_numbers
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.distributions.family import Family
    from bayeslang.distributions.truncated import Truncated

TermChange = Callable[[Term], Term]


class Law:
    """Immutable, and compared by identity. Where its terms are vectors it stands for one law an element."""

    event_size: int | None = None
    """The length of one draw, if that is a vector whose elements depend on each other."""
    members: tuple[Variable, ...] = ()
    """The variables that it is the joint law of, if there are several."""
    sums_to_one = False
    is_count = False
    """Whether it is a family of whole numbers, or a truncated one."""
    has_formula = False
    """Whether it has a `distribution`."""

    # Structure

    @property
    def terms(self) -> tuple[Term, ...]:
        """Every term in the law, those of its parts too."""
        raise NotImplementedError

    def map(self, change: TermChange) -> "Law":
        """The same law with each term changed."""
        raise NotImplementedError

    def substituted(self, replace: Substitution) -> "Law":
        return self if replace.variables.isdisjoint(self.parents) else self.map(replace)

    def with_terms(self, terms: Iterable[Term]) -> "Law":
        """The same law with other terms, in the order of its own."""
        remaining = iter(terms)
        return self.map(lambda _: next(remaining))

    @property
    def alternatives(self) -> tuple["Law", ...]:
        """The laws that it chooses among or restricts."""
        return ()

    @cached_property
    def parents(self) -> frozenset[Variable]:
        return variables_of(self.terms)

    @cached_property
    def size(self) -> int | None:
        """How many independent draws it stands for; None for one."""
        return common_size(self.terms)

    def element(self, index: Term) -> "Law":
        """The law of one element, or of several."""
        return self if self.size is None else self.map(lambda term: take(term, index))

    # Support

    @property
    def ends(self) -> tuple[Term, Term]:
        """The ends of the support, as terms in the parents."""
        lows, highs = zip(*(part.ends for part in self.alternatives), strict=True)
        return ops.minimum(*lows), ops.maximum(*highs)

    @cached_property
    def support(self) -> Interval:
        """An interval that holds every draw, whatever the parents are."""
        low, high = map(bounds, self.ends)
        closed = self.has_atoms
        return Interval(low.low, high.high, closed and low.low_closed, closed and high.high_closed)

    def region_of(self, variables: tuple[Variable, ...]) -> Term:
        """The event that variables with this law satisfy, beyond lying between its ends."""
        return True

    @cached_property
    def has_atoms(self) -> bool:
        """Whether some value may have positive probability."""
        return any(part.has_atoms for part in self.alternatives)

    @cached_property
    def is_discrete(self) -> bool:
        return self.has_atoms and all(part.is_discrete for part in self.alternatives)

    @property
    def has_transform(self) -> bool:
        """Whether it has a density between its ends, so that each element maps to the whole line."""
        return not self.has_atoms and not self.event_size

    @cached_property
    def is_whole(self) -> bool:
        return self.has_atoms and all(part.is_whole for part in self.alternatives)

    @cached_property
    def possible_values(self) -> Array | None:
        """Values that include all those of a finite law, in the order declared. None if they are too many."""
        return whole_numbers(self.support) if self.has_atoms else None

    def settle(self) -> None:
        """Keeps what may rest on its parents' laws, so that a long chain needs no deep recursion."""
        _ = self.is_discrete, self.is_whole, self.support

    @cached_property
    def is_proper(self) -> bool:
        """Whether the mass is finite. Unknown parameters are taken to be well inside their ranges."""
        return all(part.is_proper for part in self.alternatives)

    # Numbers, which are exact where the point is

    def mass(self, x: Value, point: Point) -> Weight:
        """The mass or density of `x`. Where a law has both, the point masses come first."""
        raise NotImplementedError

    def chance(self, interval: Interval, point: Point) -> Weight:
        """The probability of an interval."""
        return self.distribution(point).probability(interval)

    def distribution(self, point: Point) -> "Family | Truncated":
        raise BayesError(
            "this distribution has no formula", "declare it with `prior`, and ask about that name"
        )

    @cached_property
    def cache(self) -> Cache:
        """Work that rests on this law, and lasts as long as it does."""
        return Cache(100)
