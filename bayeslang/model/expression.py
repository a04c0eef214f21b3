"""The expression core. A term is a constant value, a variable, or an operator applied to terms.

A term is a scalar or a vector. It is evaluated at a batch of points at once: a scalar's value has the
batch's axes, and a vector's has its elements on one more axis in front.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bayeslang.errors import LimitError
from bayeslang.numerics.arithmetic import Value, scalar, simplest
from bayeslang.numerics.rational_array import with_whole_numbers

if TYPE_CHECKING:
    from bayeslang.model.laws import Law

Term: TypeAlias = Any
"""An `Expr`, or a constant `Value` (a one-dimensional array if it is a vector)."""

MAX_DEPTH = 150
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


class Variable(Expr):
    """An unknown, an outcome or a placeholder. Its elements, if any, are independent given its parents."""

    __slots__ = ("law", "name", "serial")

    law: "Law"
    """As declared. It is set once, after the variable exists, since a `density` mentions its own variable."""

    def __init__(self, name: str, size: int | None = None, law: "Law | None" = None) -> None:
        self.name, self.size, self.depth = name, size, 0
        self.serial = next(_serials)
        """Orders variables reproducibly."""
        self.variables = frozenset({self})
        if law is not None:
            self.law = law

    @property
    def is_shares(self) -> bool:
        """Whether its elements sum to 1."""
        return hasattr(self, "law") and self.law.sums_to_one

    def __repr__(self) -> str:
        return self.name


class Apply(Expr):
    __slots__ = ("arguments", "operator")

    def __init__(self, operator: "Operator", arguments: tuple[Term, ...], size: int | None) -> None:
        self.operator, self.arguments, self.size = operator, arguments, size
        self.variables = variables_of(arguments)
        self.depth = 1 + max([a.depth for a in arguments if isinstance(a, Expr)])
        if self.depth > MAX_DEPTH:
            raise LimitError(f"an expression of unknowns is nested more than {MAX_DEPTH} deep")

    def __repr__(self) -> str:
        return f"{self.operator.name}({', '.join(map(repr, self.arguments))})"


class Operator:
    """A function applied element by element. Calling it builds a term, and folds constants."""

    elementwise = True
    least_batch = 1
    """A function that is a long loop needs this many points at a time to be worth calling."""

    def __init__(self, name: str, function: Callable[..., Value]) -> None:
        self.name, self.function = name, function

    def __call__(self, *arguments: Term) -> Term:
        for argument in arguments:
            if isinstance(argument, Expr):
                return self.build(*arguments)
        return simplest(scalar(self.function(*arguments)))

    def build(self, *arguments: Term) -> Term:
        return Apply(self, arguments, common_size(arguments))

    def evaluate(self, node: Apply, point: "Point") -> Value:
        return self.function(*map(point.operand, node.arguments))

    def substitute(self, node: Apply, replace: "Substitution") -> Term:
        return self(*map(replace, node.arguments))


class Reduction(Operator):
    """A function of whole vectors, along their first axis, whose result has `size` elements."""

    elementwise = False

    def __init__(self, name: str, function: Callable[..., Value], size: int | None = None) -> None:
        super().__init__(name, function)
        self.size = size

    def build(self, *arguments: Term) -> Term:
        return Apply(self, arguments, self.size)


class Point:
    """Values for variables, each with `ndim` batch axes, and for the terms evaluated there so far."""

    __slots__ = ("known", "ndim")

    def __init__(self, values: Mapping[Variable, Value] | None = None, ndim: int = 0) -> None:
        self.known: dict[Expr, Value] = dict(values or {})  # type: ignore[arg-type]
        self.ndim = ndim

    def value(self, term: Term) -> Value:
        if isinstance(term, Expr):
            value = self.known.get(term)
            if value is None:
                assert isinstance(term, Apply), f"{term} has no value"
                value = self.known[term] = term.operator.evaluate(term, self)
            return value
        if self.ndim and isinstance(term, np.ndarray):
            return term.reshape(term.shape + (1,) * self.ndim)
        return term

    def operand(self, term: Term) -> Value:
        """A term's value for an operator. A count is exact, even if its solver keeps it in a float."""
        value = self.value(term)
        if type(term) is not Variable or not hasattr(term, "law") or not term.law.is_count:
            return value
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) <= 2**53 else value
        is_floats = type(value) is np.ndarray and value.ndim and value.dtype.kind == "f"
        return with_whole_numbers(value) if is_floats else value

    def extended(self, values: Mapping[Variable, Value]) -> "Point":
        """This point with more variables, or with other values for some."""
        point = Point(values, self.ndim)
        kept = {term: value for term, value in self.known.items() if term.variables.isdisjoint(values)}
        point.known.update(kept)
        return point


class Substitution:
    """Replaces variables by terms, folding what becomes constant and keeping shared parts shared."""

    def __init__(self, replacements: Mapping[Any, Term]) -> None:
        """The keys are variables, or any other expressions."""
        self.variables = variables_of(replacements)
        self._done: dict[Expr, Term] = dict(replacements)

    def __call__(self, term: Term) -> Term:
        if not isinstance(term, Expr) or self.variables.isdisjoint(term.variables):
            return term
        if term not in self._done:
            self._done[term] = term.operator.substitute(term, self) if isinstance(term, Apply) else term
        return self._done[term]


def substitute(term: Term, replacements: Mapping[Any, Term]) -> Term:
    return Substitution(replacements)(term)


def size_of(term: Term) -> int | None:
    if isinstance(term, Expr):
        return term.size
    return len(term) if isinstance(term, np.ndarray) else None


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


def mentions(term: Term, variable: Variable) -> bool:
    return isinstance(term, Expr) and variable in term.variables


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    return sorted(variables, key=_serial_of)


def applies(term: Term, operator: Operator) -> bool:
    return isinstance(term, Apply) and term.operator is operator
