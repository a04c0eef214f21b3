"""Terms of draws in plain scalars, with sorting and counting of values written as sums and comparisons."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayeslang.inference.enumeration.pools import ValuePool, compares
from bayeslang.model import operators as ops
from bayeslang.model import sequences, vectors
from bayeslang.model.expression import Apply, Expr, Term, Variable, Walk, applies
from bayeslang.model.ranges import possible_values, union
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, is_float_array
from bayeslang.numerics.limits import check_time

_MOST_TESTS = 100_000
"""Of one draw against one value. Each is a term."""


def argument_key(term: Term) -> object:
    """Tells apart the arguments of an operator, which are kept alive elsewhere."""
    return id(term) if isinstance(term, np.ndarray) else (type(term), term)


class WrittenOut(Walk[Term]):
    """Parts that are written alike come out as one."""

    def __init__(self, pools: Mapping[Variable, ValuePool]) -> None:
        super().__init__(self._rule)
        self.pools = pools
        self.is_new: dict[Variable, Variable] = {}
        """For some draws, the event that no earlier one from the same pool has that value."""
        self._shared: dict[object, Term] = {}

    def _rule(self, term: Term, _: object) -> Term:
        if not isinstance(term, Apply):
            return term
        if (plainer := self._plainer(term)) is not None:
            return self(plainer)
        if term.size is not None and (term.operator.elementwise or term.operator is vectors.take):
            return Apply(vectors.stack, tuple(map(self, vectors.elements(term))), term.size)
        arguments = tuple(map(self, term.arguments))
        if not any(isinstance(x, Expr) for x in arguments) or (
            term.size is None and term.operator.elementwise
        ):
            rebuilt = term.operator(*arguments)
        else:
            rebuilt = Apply(term.operator, arguments, term.size)
        return self._shared.setdefault((term.operator, *map(argument_key, arguments)), rebuilt)

    def _plainer(self, term: Apply) -> Term | None:
        first, last = term.arguments[0], term.arguments[-1]
        if isinstance(term.operator, vectors.Fold):
            return term.operator.operator(*vectors.elements(first)) if _is_written(first) else None
        if term.operator is sequences.value_count:
            return ops.add(*self._firsts(vectors.elements(first)))
        if term.operator is ops.equal and applies(first, sequences.value_count):
            items = vectors.elements(first.arguments[0])
            return self._all_different(items) if ops.is_number(last, len(items)) else None
        if (
            term.operator is vectors.take
            and applies(first, sequences.sorted_vector)
            and isinstance(last, int)
        ):
            return _order_statistic(vectors.elements(first.arguments[0]), last)
        if term.operator in (ops.less, ops.at_most) and isinstance(first, Expr) != isinstance(last, Expr):
            return _extreme_compared(term)
        if term.operator is ops.equal and _is_extreme(first) and isinstance(last, int):
            return ops.both(ops.at_most(first, last), ops.at_most(last, first))
        if compares(term, self.pools) and first is not last and self._are_different_cards(term.arguments):
            return term.operator is ops.unequal
        return None

    def _pool(self, items: Sequence[Term]) -> ValuePool | None:
        """The pool with equal weights of which the items are different draws."""
        pools = {self.pools.get(x) if isinstance(x, Variable) else None for x in items}
        pool = pools.pop()
        return pool if pool and not pools and pool.is_uniform and len(set(items)) == len(items) else None

    def _are_different_cards(self, items: Sequence[Term]) -> bool:
        return bool((pool := self._pool(items)) and pool.is_dealt)

    def _novelties(self, items: Sequence[Term]) -> list[Term] | None:
        """For each item, the event that its value is new, where that needs no comparison."""
        if (pool := self._pool(items)) is None:
            return None
        if pool.is_dealt:
            return [True] * len(items)
        draws = [variable for variable, own in self.pools.items() if own is pool]
        return (
            [self.is_new.setdefault(v, Variable("is new")) for v in draws]
            if len(draws) == len(items)
            else None
        )

    def _firsts(self, items: list[Term]) -> list[Term]:
        """Events of which one holds for each different value."""
        if novelties := self._novelties(items):
            return novelties
        if (values := _values(items)) is not None:
            return [ops.either(*(ops.equal(x, value) for x in items)) for value in values.tolist()]
        return [ops.both(*(ops.unequal(x, y) for y in items[:i])) for i, x in enumerate(items)]

    def _all_different(self, items: list[Term]) -> Term:
        if self._pool(items) or (values := _values(items)) is None:
            pairs = (ops.unequal(a, b) for a, b in ops.every_pair(*items))
            return ops.both(*(self._novelties(items) or pairs))
        return ops.both(
            *(ops.at_most(ops.add(*(ops.equal(x, y) for x in items)), 1) for y in values.tolist())
        )


def _is_written(vector: Term) -> bool:
    """Whether a vector's elements are simpler than the vector."""
    if not isinstance(vector, Apply):
        return False
    return vector.operator.elementwise or vector.operator in (vectors.take, sequences.sorted_vector)


def _values(items: Sequence[Term]) -> Array | None:
    """Those that the items can have, unless they are too many or are rounded."""
    values = union(list(map(possible_values, items)))
    return (
        None if values is None or len(values) * len(items) > _MOST_TESTS or is_float_array(values) else values
    )


def _order_statistic(items: list[Term], place: int) -> Term | None:
    """It lies above each value that at most `place` of the items are at or below."""
    if (values := _values(items)) is None:
        return None
    values, passed = arithmetic.ordered(values), []
    for value in values[:-1].tolist():
        check_time()
        passed.append(ops.at_most(ops.add(*(ops.at_most(x, value) for x in items)), place))
    return vectors.take(values, ops.add(0, *passed))


def _is_extreme(term: Term) -> bool:
    operator = term.operator if isinstance(term, Apply) else None
    return (operator.operator if isinstance(operator, vectors.Fold) else operator) in (
        ops.maximum,
        ops.minimum,
    )


def _extreme_compared(term: Apply) -> Term | None:
    """A `max` or `min` against a constant, as a comparison of each operand: two partial results, not many."""
    low, high = term.arguments
    extreme = low if isinstance(low, Expr) else high
    if not applies(extreme, ops.maximum) and not applies(extreme, ops.minimum):
        return None
    join = ops.both if (extreme is low) == (extreme.operator is ops.maximum) else ops.either
    return join(
        *(term.operator(x, high) if extreme is low else term.operator(low, x) for x in extreme.arguments)
    )
