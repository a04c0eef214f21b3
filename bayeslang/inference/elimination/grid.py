"""All the joint values of some variables, visited a bounded number at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bayeslang.inference.elimination.contraction import TableScope
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Expr, Point, Term, Variable, applies, in_order
from bayeslang.model.undefined_cells import Undefined
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Mask, Value, simplest, unboxed
from bayeslang.numerics.limits import check_cells, check_time

CHUNK = 2**17
CROWDED = "too many unknowns meet in one expression, or they have too many values"


class Domain(NamedTuple):
    values: Array
    cut: bool = False
    """Whether improbable values are left out, here or among the variable's ancestors."""
    undefined: bool = False
    """Whether the last value only stands in for an undefined one."""


class Domains:
    """The domains of variables. Those given by `outside` vary together, along the one axis `batch`."""

    def __init__(self, outside: Point | None = None) -> None:
        self.domains: dict[Variable, Domain] = {}
        self.outside = {
            v: x for v, x in (outside.known if outside else {}).items() if isinstance(v, Variable)
        }
        self.batch = Variable("batch")
        lengths = [np.shape(value)[-1] for value in self.outside.values() if np.ndim(value)]
        self.domains[self.batch] = Domain(np.arange(max(lengths, default=1)))

    def knows(self, variables: Iterable[Variable]) -> bool:
        return all(variable in self.domains or variable in self.outside for variable in variables)

    def axes(self, variables: Iterable[Variable]) -> TableScope:
        found = {self.batch if variable in self.outside else variable for variable in variables}
        return tuple(in_order(found & self.domains.keys()))

    def size(self, variables: Iterable[Variable]) -> int:
        return math.prod([len(self.domains[axis].values) for axis in self.axes(variables)])


class ValueGrid:
    """Its cells are numbered as in a flat table over `axes`."""

    def __init__(self, space: Domains, axes: TableScope) -> None:
        self.space, self.axes = space, axes
        self.domains = [space.domains[axis] for axis in axes]
        self.shape = tuple(len(domain.values) for domain in self.domains)
        self.size = math.prod(self.shape)
        check_cells(self.size, CROWDED)

    def at(self, cells: Array, form: Callable[[Array], Array] = simplest) -> tuple[Point, Undefined]:
        """`form` says how fractions are held. Exact weights need them as Python's."""
        values: dict[Variable, Array] = {}
        marks: dict[Expr, Mask] = {}
        indices = np.unravel_index(cells, self.shape) if len(self.axes) > 1 else [cells] * len(self.axes)
        for axis, domain, index in zip(self.axes, self.domains, indices, strict=True):
            values[axis] = form(domain.values)[index]
            if domain.undefined:
                marks[axis] = index == len(domain.values) - 1
        if self.space.batch in values:
            index = values[self.space.batch]
            for variable, value in self.space.outside.items():
                values[variable] = value[..., index] if np.shape(value)[-1:] > (1,) else value
        point = Point(values, 1)
        return point, Undefined(point, marks)

    def chunks(self, length: int = CHUNK) -> Iterator[Array]:
        for start in range(0, self.size, length):
            check_time()
            yield np.arange(start, min(start + length, self.size))

    def tabulate(self, term: Term) -> tuple[Array, Array]:
        """A scalar term's value in each cell, and whether it is undefined there."""
        if len(self.axes) == 1 and not self.domains[0].undefined and _is_plain(term, self.axes[0]):
            values = Point({self.axes[0]: self.domains[0].values}, 1).value(term)
            return values, np.zeros(self.size, dtype=bool)
        chunks = self.chunks(max(1, CHUNK // _longest_vector(term)))
        parts = [self._evaluated(term, cells) for cells in chunks]
        if len(parts) == 1:
            return parts[0]
        values, undefined = zip(*parts, strict=True)
        return arithmetic.joined(values), np.concatenate(undefined)

    def _evaluated(self, term: Term, cells: Array) -> tuple[Array, Array]:
        point, undefined = self.at(cells, unboxed)
        return _filled(point.value(term), cells), _filled(undefined(term), cells)


def _is_plain(term: Term, axis: Variable) -> bool:
    """Whether a term is the variable, or says that it has some label or integer, and so is always defined."""
    if applies(term, ops.equal):
        return term.arguments[0] is axis and type(term.arguments[1]) in (str, int, bool)
    return term is axis


def _filled(value: Value, cells: Array) -> Array:
    return np.zeros(len(cells), dtype=bool) if value is False else arithmetic.broadcast(value, cells.shape)


def _longest_vector(term: Term) -> int:
    return max([1, *(part.size or 1 for part in subterms(term) if isinstance(part, Expr))])
