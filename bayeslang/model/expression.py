"""The expression core. A term is a constant value, a variable, or an operator applied to terms.

A term is a scalar or a vector. It is evaluated at a batch of points at once: a scalar's value has the
batch's axes, and a vector's has its elements on one more axis in front.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count
from operator import attrgetter, is_
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    NamedTuple,
    TypeAlias,
    TypedDict,
    TypeGuard,
    TypeVar,
    Unpack,
    cast,
)

import numpy as np

from bayeslang.errors import LimitError
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, Value, scalar, simplest
from bayeslang.numerics.interval import LINE, Interval, hull
from bayeslang.numerics.limits import check_time, checked, timed_arguments
from bayeslang.numerics.rational_array import with_whole_numbers

if TYPE_CHECKING:
    from bayeslang.model.laws.law import Law

T = TypeVar("T")
MAX_DEPTH = 150
_SHALLOW = 3
"""A walk looks at the clock only above this depth."""
_PLAIN = frozenset({int, bool, float, Fraction})
_serials = count()
_serial_of = attrgetter("serial")


class Expr:
    """A term that is not constant. Expressions are immutable and compare by identity."""

    __slots__ = ("depth", "size", "variables")
    __array_ufunc__ = None

    depth: int
    size: int | None
    """The number of elements; None for a scalar."""
    variables: frozenset["Variable"]


Term: TypeAlias = Expr | Value
"""A constant vector is a one-dimensional array."""


class Variable(Expr):
    """An unknown, an outcome or a placeholder. Its elements, if any, are independent given its parents."""

    __slots__ = ("law", "name", "serial")

    law: "Law"
    """As declared. It is set once, after the variable exists, since a `density` mentions its own variable."""

    def __init__(self, name: str, size: int | None = None, law: "Law | None" = None) -> None:
        check_time()
        self.name, self.size, self.depth = name, size, 0
        self.serial = next(_serials)
        """Orders variables reproducibly."""
        self.variables = frozenset({self})
        if law is not None:
            self.law = law

    @property
    def is_simplex(self) -> bool:
        """Whether its elements sum to 1."""
        return hasattr(self, "law") and self.law.sums_to_one

    def __repr__(self) -> str:
        return self.name


class Apply(Expr):
    __slots__ = ("arguments", "interval", "operator")

    def __init__(self, operator: "Operator", arguments: tuple[Term, ...], size: int | None) -> None:
        self.operator, self.size = operator, size
        self.interval: Interval | None = None
        """Its bounds under the declared laws, once `ranges.bounds` has found them."""
        self.variables = variables_of(arguments)
        self.depth = 1 + max([a.depth for a in arguments if isinstance(a, Expr)])
        self.arguments = timed_arguments(arguments, self.depth)
        if self.depth > MAX_DEPTH:
            raise LimitError(f"an expression of unknowns is nested more than {MAX_DEPTH} deep")

    def __repr__(self) -> str:
        return f"{self.operator.name}({', '.join(map(repr, self.arguments))})"


Pairs: TypeAlias = list[tuple[Term, Term]]


class Usage(NamedTuple):
    """How a script calls a function, and what `help` says of it."""

    form: str
    """Such as `mod(x, y)`, with a line for each number of arguments that it takes."""
    summary: str
    example: str

    @property
    def name(self) -> str:
        return self.form.partition("(")[0]

    @property
    def arities(self) -> list[int]:
        return [line.count(",") + 1 for line in self.form.splitlines()]


class Rules(TypedDict, total=False):
    """All that the algebra knows of an operator. A rule takes the arguments, unless it says more."""

    usage: Usage
    """With this, an operator in `model.functions` is a function of the language."""
    definition: Callable[..., Term]
    """The same function in simpler operators, for an engine that has only those."""
    derivative: Callable[..., Term | None]
    """`(i, *arguments)`: the partial derivative in argument i. Without it, differences are taken."""
    adjoint: Callable[..., Term | None]
    """`(g, i, *arguments)`: what reverse mode passes to argument i from g, where no `derivative` says it."""
    floats: Callable[..., Floats]
    """The function for operands that are all floats, if that is quicker."""
    bounds: Callable[..., Interval]
    """From an interval for each argument to one for the value."""
    inverse: Callable[..., list[Term]]
    """`(y, i, *arguments)`: the candidates for argument i at which the value reaches y."""
    undoes: "Operator"
    """Its inverse, against which it cancels before that can overflow."""
    domain: Interval
    """Where its first argument must lie."""
    divisor: int
    """The position of the argument that must not be 0."""
    jumps: Callable[..., Pairs]
    """Pairs of terms at whose meeting the value jumps."""
    kinks: Callable[..., Pairs]
    """Pairs of terms at whose meeting the slope jumps."""
    poles: Callable[..., list[Term]]
    """Terms at whose zeros the value is infinite."""
    repeated_jumps: Callable[..., Term]
    """Where there is no end to the jumps, a smooth term that is zero at each."""
    is_costly: bool
    """Whether each value takes inference, so that unlikely arguments are best left out."""
    needs_draws: bool
    """Whether its values are too costly or too rough for quadrature, so that a question on it is sampled."""
    compared: Callable[..., "Operator"]
    """`(threshold)`: the operator for a value that is only compared with it, whose error may not matter."""
    period: float
    is_step: bool
    """Whether the value is a whole number, or an event, and so constant between its jumps."""
    keeps_whole: bool
    """Whether whole arguments give a whole value."""
    picks: slice
    """The arguments of which the value, or each element of it, is always one."""
    linear_in: slice
    """The arguments in which it is linear, taken together."""
    log: Callable[..., Term]
    """The logarithm of the value, in a form that holds where the value itself under- or overflows."""
    complement: Callable[..., Term]
    """1 minus the value, in a form that holds where the value itself rounds to 1."""


class Operator:
    """A function applied element by element. Calling it builds a term, and folds constants."""

    elementwise = True
    is_commutative = False
    least_batch = 1
    """A function that is a long loop needs this many points at a time to be worth calling."""
    cost = 0
    """If it computes far more numbers than it takes and gives: about how many, for each point."""
    tolerance = 0.0
    """If a method with steps finds its value: the relative error that each step may leave."""

    def __init__(self, name: str, function: Callable[..., Value], **rules: Unpack[Rules]) -> None:
        self.name, self.function, self.rules = name, function, rules

    def __call__(self, *arguments: Term) -> Term:
        for argument in arguments:
            if isinstance(argument, Expr):
                return self.build(*arguments)
        value = self.function(*arguments)
        return value if type(value) in _PLAIN else simplest(scalar(value))

    def build(self, *arguments: Term) -> Term:
        if "undoes" in self.rules and applies(arguments[0], self.rules["undoes"]):
            inner: Term = arguments[0].arguments[0]
            return inner
        return Apply(self, arguments, common_size(arguments))

    def evaluate(self, node: Apply, point: "Point") -> Value:
        return self.function(*map(point.operand, node.arguments))

    def rewritten(self, node: Apply, change: Callable[[Term], Term]) -> Term:
        """The node with its arguments changed."""
        arguments = tuple(map(change, node.arguments))
        return node if all(map(is_, arguments, node.arguments)) else self(*arguments)

    def bounds(self, node: Apply, of: Callable[[Term], Interval]) -> Interval:
        if rule := self.rules.get("bounds"):
            return rule(*map(of, node.arguments))
        picks = self.rules.get("picks")
        return hull(*map(of, node.arguments[picks])) if picks else LINE


class Reduction(Operator):
    """A function of whole vectors, along their first axis, whose result has `size` elements."""

    elementwise = False

    def __init__(
        self, name: str, function: Callable[..., Value], size: int | None = None, **rules: Unpack[Rules]
    ) -> None:
        super().__init__(name, function, **rules)
        self.size = size

    def build(self, *arguments: Term) -> Term:
        return Apply(self, arguments, self.size)


class Point:
    """Values for variables, each with `ndim` batch axes, and for the terms evaluated there so far."""

    __slots__ = ("known", "ndim")

    def __init__(self, values: Mapping[Variable, Value] | None = None, ndim: int = 0) -> None:
        self.known: dict[Expr, Any] = dict(values or {})  # type: ignore[arg-type]
        self.ndim = ndim

    def value(self, term: Term) -> Any:
        """A `Value`. Whether it is a number, an array or a label depends on the term and on the batch."""
        if isinstance(term, Expr):
            value = self.known.get(term)
            if value is None:
                assert isinstance(term, Apply), f"{term} has no value"
                value = self.known[term] = checked(term.operator.evaluate(term, self))
            return value
        if self.ndim and isinstance(term, np.ndarray):
            return term.reshape(term.shape + (1,) * self.ndim)
        return term

    def operand(self, term: Term) -> Any:
        """A term's value for an operator. A count is exact, even if its solver keeps it in a float."""
        if type(term) is int:
            return term
        value = self.value(term)
        return exact_count(value) if type(term) is Variable and is_count(term) else value

    @property
    def variables(self) -> dict[Variable, Any]:
        """Without the other terms that have been evaluated."""
        return {variable: x for variable, x in self.known.items() if isinstance(variable, Variable)}

    @property
    def count(self) -> int:
        """How many points it has, along its one batch axis."""
        return max((x.shape[-1] for x in self.known.values() if np.ndim(x)), default=1)

    def in_parts(self, most: int) -> Iterator["Point"]:
        """The values of its variables, at most this many points at a time."""
        if self.count <= most:
            yield self
            return
        values = self.variables
        for start in range(0, self.count, most):
            part = slice(start, start + most)
            yield Point({v: x[..., part] if np.shape(x)[-1:] > (1,) else x for v, x in values.items()}, 1)

    def extended(self, values: Mapping[Variable, Value]) -> "Point":
        """This point with more variables, or with other values for some."""
        point = Point(values, self.ndim)
        kept = {term: value for term, value in self.known.items() if term.variables.isdisjoint(values)}
        point.known.update(kept)
        return point


def is_count(term: Term) -> bool:
    return type(term) is Variable and hasattr(term, "law") and term.law.is_count


def exact_count(value: Value) -> Value:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= 2**53 else value
    is_floats = type(value) is np.ndarray and value.ndim and value.dtype.kind == "f"
    return with_whole_numbers(np.asarray(value)) if is_floats else value


class Walk(Generic[T]):
    """A function of terms that visits a shared part once, and so takes time in step with a term's size.

    `rule` is given a term, and this walk to call on the term's arguments.
    """

    def __init__(self, rule: Callable[[Term, "Walk[T]"], T], known: Mapping[Any, T] = {}) -> None:
        self.rule = rule
        self.known: dict[Expr, T] = dict(known)

    def __call__(self, term: Term) -> T:
        if not isinstance(term, Expr):
            return self.rule(term, self)
        if term not in self.known:
            if term.depth > _SHALLOW:
                check_time()
            self.known[term] = self.rule(term, self)
        return self.known[term]


def rewriter(rewrite: Callable[[Term], Term | None], refold: bool = True) -> Walk[Term]:
    """A change of terms that applies `rewrite` from the top down, and looks inside where that gives None.

    Unless it may `refold`, each operator keeps its arguments as they come, which is for evaluation only.
    """

    def rule(term: Term, change: Walk[Term]) -> Term:
        if (result := rewrite(term)) is not None:
            return result
        if not isinstance(term, Apply):
            return term
        if refold:
            return term.operator.rewritten(term, change)
        arguments = tuple(map(change, term.arguments))
        return (
            term if all(map(is_, arguments, term.arguments)) else Apply(term.operator, arguments, term.size)
        )

    return Walk(rule)


class Substitution(Walk[Term]):
    """Replaces variables, or any other expressions, by terms, and folds what becomes constant."""

    def __init__(self, replacements: Mapping[Any, Term]) -> None:
        super().__init__(_inside, replacements)
        self.variables = variables_of(replacements)

    def __call__(self, term: Term) -> Term:
        if not isinstance(term, Expr) or self.variables.isdisjoint(term.variables):
            return term
        return super().__call__(term)


def _inside(term: Term, change: Walk[Term]) -> Term:
    return term.operator.rewritten(term, change) if isinstance(term, Apply) else term


def rule_of(term: Term, name: str) -> Any:
    """One of the `Rules` of a term's outermost operator; None if there is none."""
    return term.operator.rules.get(name) if isinstance(term, Apply) else None


def substitute(term: Term, replacements: Mapping[Any, Term]) -> Term:
    return Substitution(replacements)(term)


def composed(first: Mapping[Variable, Term], second: Mapping[Variable, Term]) -> dict[Variable, Term]:
    """The replacements that do both in turn."""
    return dict(zip(first, map(Substitution(second), first.values()), strict=True)) | dict(second)


def size_of(term: Term | None) -> int | None:
    if isinstance(term, Expr):
        return term.size
    return len(term) if isinstance(term, np.ndarray) else None


def as_value(term: Term) -> Value:
    """A term that is known to be constant."""
    assert not isinstance(term, Expr)
    return term


def as_numeric(term: Term) -> Numeric:
    """A term that is known to be a constant number, or a vector of them."""
    assert not isinstance(term, Expr)
    return cast("Numeric", term)


def as_array(term: Term) -> Array:
    """A term that is known to be a constant vector."""
    assert isinstance(term, np.ndarray)
    return term


def always(event: Term) -> bool:
    """Whether a term is constant, and each of its elements is true or not 0."""
    return bool(event.all() if isinstance(event, np.ndarray) else not isinstance(event, Expr) and event)


def never(event: Term) -> bool:
    """Whether a term is constant, and each of its elements is false or 0."""
    return not (event.any() if isinstance(event, np.ndarray) else isinstance(event, Expr) or event)


def common_size(terms: Iterable[Term]) -> int | None:
    """The size of the vectors among `terms`. The interpreter has checked that they agree."""
    for term in terms:
        if (size := size_of(term)) is not None:
            return size
    return None


def variables_of(terms: Iterable[Term]) -> frozenset[Variable]:
    sets = []
    for term in terms:  # Before Python 3.12 a comprehension costs as much as all the rest.
        if isinstance(term, Expr):
            sets.append(term.variables)
    return sets[0] if len(sets) == 1 else frozenset().union(*sets)


def mentions(term: Term, variable: Variable) -> TypeGuard[Expr]:
    return isinstance(term, Expr) and variable in term.variables


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    return sorted(variables, key=_serial_of)


def applies(term: Term | None, operator: Operator) -> TypeGuard[Apply]:
    return isinstance(term, Apply) and term.operator is operator
