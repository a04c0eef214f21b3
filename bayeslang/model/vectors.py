"""Building vectors, taking their elements and reducing them. Positions count from 0."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model import operators as ops
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Pairs,
    Point,
    Reduction,
    Rules,
    Term,
    Variable,
    applies,
    as_array,
    size_of,
    variables_of,
)
from bayeslang.numerics import arithmetic, interval
from bayeslang.numerics.arithmetic import Array, Numeric, Value, scalar
from bayeslang.numerics.distinct import distinct, sum_by_group
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time, paced
from bayeslang.numerics.rational_array import is_rational_array

if TYPE_CHECKING:
    from bayeslang.model.laws.law import Law

_SPARSE_CELLS = 5000
"""From this size on, group sums by a sparse matrix repay its import."""


class _Stack(Operator):
    elementwise = False

    def build(self, *arguments: Term) -> Term:
        whole = arguments[0].arguments[0] if applies(arguments[0], take) else None
        places = [
            item.arguments[1] for item in arguments if applies(item, take) and item.arguments[0] is whole
        ]
        # The elements of a computed vector are picked at once. Those of a variable show more structure apart.
        is_picked = isinstance(whole, Expr) and len(places) == len(arguments) and not variables_of(places)
        if is_picked and (isinstance(whole, Apply) or places == list(range(size_of(whole) or 0))):
            return take(arguments[0].arguments[0], np.array(places))  # type: ignore[union-attr]
        return Apply(self, arguments, len(arguments))

    def evaluate(self, node: Apply, point: Point) -> Value:
        values = [point.operand(argument) for argument in node.arguments]
        if not any(isinstance(value, np.ndarray) for value in values):
            stacked: Value = point.value(arithmetic.array([scalar(value) for value in values]))
            return stacked
        return arithmetic.moved(lambda *arrays: np.stack(np.broadcast_arrays(*arrays)), *values)


class _Take(Operator):
    """`take(vector, positions)`. Constant positions go inwards, so only their elements are mentioned."""

    elementwise = False

    def build(self, *arguments: Term) -> Term:
        vector, index = arguments
        if size_of(vector) is None:
            return vector
        if isinstance(vector, Apply) and not isinstance(index, Expr):
            if vector.operator is stack:
                return self._picked(vector, index) if isinstance(index, np.ndarray) else _item(vector, index)
            if vector.operator is self:
                return self(vector.arguments[0], self(vector.arguments[1], index))
            if vector.operator.elementwise:
                return vector.operator(*(self(argument, index) for argument in vector.arguments))
        if (
            isinstance(index, np.ndarray)
            and len(index) == size_of(vector)
            and np.array_equal(index, np.arange(len(index)))
        ):
            return vector
        return Apply(self, (vector, index), size_of(index))

    def _picked(self, vector: Apply, index: Array) -> Term:
        used, positions = np.unique(index, return_inverse=True)
        items = stack(*(vector.arguments[i] for i in used))
        if not isinstance(items, Expr):
            return as_array(items)[positions]
        in_place = np.array_equal(positions, np.arange(len(used)))
        return items if in_place else Apply(self, (items, positions), len(index))

    def evaluate(self, node: Apply, point: Point) -> Any:
        vector, index = node.arguments
        values = point.operand(vector)
        if not isinstance(index, Expr):
            return scalar(values.take(index, axis=0) if type(values) is np.ndarray else values[index])
        positions = np.asarray(point.value(index), dtype=np.intp)
        if positions.ndim == 0:
            return scalar(values[positions])
        if index.size is not None:
            return np.take_along_axis(values, positions, axis=0)
        return arithmetic.element_at(values, positions)


def _item(vector: Apply, position: Value) -> Term:
    item: Term = vector.arguments[cast(int, position)]
    return item


class Fold(Reduction):
    """Reduces a vector. On a written-out list it is the operator itself, which shows more structure."""

    def __init__(
        self, name: str, operator: Operator, function: Callable[..., Value], **rules: Unpack[Rules]
    ) -> None:
        super().__init__(name, function, **rules)
        self.operator = operator

    def build(self, *arguments: Term) -> Term:
        (vector,) = arguments
        if self.operator is ops.add and isinstance(vector, Variable) and vector.is_simplex:
            return 1
        return self.operator(*vector.arguments) if applies(vector, stack) else super().build(vector)


class _Total(Fold):
    def bounds(self, node: Apply, of: Callable[[Term], Interval]) -> Interval:
        return interval.multiply(of(node.arguments[0]), of(node.arguments[0].size))


class _Argmax(Reduction):
    def bounds(self, node: Apply, of: Callable[[Term], Interval]) -> Interval:
        return Interval(0, node.arguments[0].size - 1)


class Matrix(Reduction):
    """A constant matrix of floats, times a vector."""

    def __init__(self, matrix: Array) -> None:
        super().__init__("matrix product", lambda vector: matrix @ arithmetic.to_float(vector), len(matrix))
        self.rules["adjoint"] = lambda g, *_: Matrix(matrix.T)(ops.spread(g, len(matrix)))


class GroupSums(Reduction):
    """For each number below `size`, the sum of the elements whose `index` it is. It is `take` transposed."""

    def __init__(self, index: Array, size: int) -> None:
        super().__init__("sums", self._sums, size, adjoint=lambda g, *_: take(g, index))
        self.index, self._count = index, size

    def __call__(self, *arguments: Term) -> Term:
        return super().__call__(ops.spread(arguments[0], len(self.index)))

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array]:
        order = np.argsort(self.index, kind="stable")
        return order, *np.unique(self.index[order], return_index=True)

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array

        rows = len(self.index)
        return csr_array((np.ones(rows), (self.index, np.arange(rows))), shape=(self._count, rows))

    def _sums(self, values: Array) -> Value:
        if values.ndim == 2 and values.dtype == float and values.size > _SPARSE_CELLS:
            return np.asarray(self._matrix @ np.asarray(values))
        if values.size == len(values) and values.dtype.kind == "f":
            return np.bincount(self.index, values.ravel(), self._count).reshape(-1, *values.shape[1:])
        if values.dtype.kind in "bi":
            values = arithmetic.summable(values)
        if values.ndim == 1:
            return sum_by_group(values, self.index, self._count)
        sums = np.zeros((self._count, *values.shape[1:]), dtype=values.dtype)
        if len(self.index):
            order, present, starts = self._runs
            sums[present] = np.add.reduceat(values[order], starts, axis=0)
        return sums


class Position(Operator):
    """Where a value, or the tuple of several, stands among `keys`; `default` where it does not."""

    def __init__(self, keys: Sequence[Any], default: int = -1) -> None:
        self.positions: dict[Value, int] = {}
        for place in reversed(range(len(keys))):
            if not place % 4096:  # Fractions are slow to hash.
                check_time()
            self.positions[keys[place]] = place
        self.default = default
        super().__init__("position", self._find_all, is_step=True, jumps=self._jumps)

    def _jumps(self, *arguments: Term) -> Pairs:
        keys: list[Any] = [key if len(arguments) > 1 else (key,) for key in self.positions]
        pairs = ((argument, x) for key in keys for argument, x in zip(arguments, key, strict=True))
        return [(argument, x) for argument, x in pairs if not isinstance(x, (str, tuple))]

    def _find_all(self, *values: Value) -> Value:
        if len(values) > 1 or not is_rational_array(x := values[0]):
            return arithmetic.elementwise(self._find, *values)
        # Fractions are slow to look up, so only those whose floats are a key's are tried, once each.
        near = np.isin(arithmetic.to_float(x), self._floats)
        tried, places = distinct(x[near])
        found = np.full(x.shape, self.default)
        found[near] = np.asarray(arithmetic.elementwise(self._find, tried))[places]
        return found

    @cached_property
    def _floats(self) -> Array:
        return np.array(
            [arithmetic.to_float(key) for key in self.positions if not isinstance(key, (str, tuple))]
        )

    def _find(self, *values: Value) -> int:
        key: Value = values if len(values) > 1 else values[0]
        return self.positions.get(key, self.default)


def _take(vector: Value, index: int | Array) -> Value:
    return vector[index] if isinstance(vector, np.ndarray) else vector


def _total(values: Array) -> Array:
    """Down many short rows a product with ones is several times as quick as NumPy's sum."""
    is_large = values.ndim == 2 and values.shape[1] > 1 and len(values) > 16
    return np.ones(len(values)) @ values if is_large else np.add.reduce(values)


def _product(values: Array) -> Value:
    """Exactly until the result is past the budget, and then the rest at once."""
    result: Value = 1
    for done, row in enumerate(values):
        if done >= arithmetic.EXACT_BITS or not arithmetic.has_exact(result):
            rest = arithmetic.to_float(values[done:])
            zero = (rest == 0).any(axis=0)
            return arithmetic.where(
                zero if zero.any() else False, 0, arithmetic.multiply(result, rest.prod(axis=0))
            )
        result = arithmetic.multiply(result, row)
    return result


def _largest(values: Array) -> Value:
    return (
        arithmetic.element_at(values, arithmetic.argmax(values))
        if is_rational_array(values)
        else values.max(axis=0)
    )


def _smallest(values: Array) -> Value:
    if is_rational_array(values):
        return arithmetic.element_at(values, arithmetic.argmax(arithmetic.multiply(values, -1)))
    least: Numeric = values.min(axis=0)
    return least


def pairs_of_elements(vector: Term) -> Pairs:
    return ops.every_pair(*elements(vector))


def _adjoint_of_take(g: Term, _: int, vector: Expr, index: Term) -> Term | None:
    if isinstance(index, np.ndarray):  # In a branch that is not taken, a position may be -1.
        return GroupSums(index % (size := vector.size or 1), size)(ops.spread(g, len(index)))
    return (
        ops.where(ops.equal(index, np.arange(vector.size or 0)), g, 0.0) if size_of(index) is None else None
    )


def _extreme(name: str, operator: Operator, function: Callable[[Array], Value], sign: int) -> Operator:
    def adjoint(g: Term, _: int, vector: Expr) -> Term | None:
        return _adjoint_of_take(g, 0, vector, argmax(ops.multiply(sign, vector)))

    return Fold(name, operator, function, picks=ops.ALL, kinks=pairs_of_elements, adjoint=adjoint)


_FIRST = slice(1)

stack: Operator = _Stack(
    "stack",
    lambda *items: arithmetic.array(items),
    picks=ops.ALL,
    linear_in=ops.ALL,
    adjoint=lambda g, i, *_: take(g, i),
)
take: Operator = _Take(
    "take",
    _take,
    picks=_FIRST,
    linear_in=_FIRST,
    adjoint=_adjoint_of_take,
    jumps=lambda vector, index: ops.positions_of(index, size_of(vector) or 0),
)
total = _Total(
    "sum",
    ops.add,
    arithmetic.total,
    floats=_total,
    linear_in=ops.ALL,
    keeps_whole=True,
    adjoint=lambda g, *_: g,
)
product: Operator = Fold(
    "prod",
    ops.multiply,
    _product,
    keeps_whole=True,
    adjoint=lambda g, _, vector: ops.divide(ops.multiply(g, product(vector)), vector),
)
largest = _extreme("largest", ops.maximum, _largest, 1)
smallest = _extreme("smallest", ops.minimum, _smallest, -1)
argmax = _Argmax("argmax", arithmetic.argmax, is_step=True, jumps=pairs_of_elements)
"""The position of the first largest element. The smallest is that of the negated vector."""


def scalars(
    variable: Variable,
    law: "Law | None",
    positions: Iterable[int] | None = None,
    keys: Sequence[Value] = (),
    kind: type[Variable] = Variable,
) -> list[Variable]:
    """New variables for a vector's elements, which are independent under `law`, or for some of them."""
    chosen = range(variable.size or 0) if positions is None else positions
    return [
        kind(element_name(variable.name, keys[k] if keys else k + 1), law=law and law.element(k))
        for k in chosen
    ]


def element_name(name: str, key: Value) -> str:
    return f"{name}[{', '.join(map(str, key)) if isinstance(key, tuple) else key}]"


def sliced(vector: Term, width: int) -> list[Term]:
    """Consecutive parts of a vector, in which it stays whole, and is computed once."""
    places = np.arange(size_of(vector) or 0).reshape(-1, width)
    return [
        Apply(take, (vector, row), width) if isinstance(vector, Expr) else take(vector, row) for row in places
    ]


def segment(joined: Term, sizes: Sequence[int | None], position: int) -> Term:
    """One of several scalars and vectors that lie end to end in a vector."""
    start, size = sum(each or 1 for each in sizes[:position]), sizes[position]
    return take(joined, start if size is None else np.arange(start, start + size))


def whole_of(parts: Sequence[Term]) -> Term | None:
    """The vector that was `sliced` into these, if any. One part is its own whole."""
    if len(parts) == 1:
        return parts[0]
    wholes = {
        part.arguments[0] if applies(part, take) and isinstance(part.arguments[0], Expr) else None
        for part in parts
    }
    places = [part.arguments[1] for part in parts if applies(part, take)]
    if len(wholes) > 1 or (whole := wholes.pop()) is None or variables_of(places):
        return None
    return whole if np.array_equal(np.concatenate(places), np.arange(whole.size or 0)) else None


def elements(vector: Term) -> list[Term]:
    return list(map(paced(lambda position: take(vector, position)), range(size_of(vector) or 0)))


def rows(term: Term) -> list[Term]:
    """The elements of a list; a single value is one row."""
    return [term] if size_of(term) is None else elements(term)
