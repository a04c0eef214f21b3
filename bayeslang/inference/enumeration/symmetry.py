"""What terms can tell apart: which values of a draw, and which draws from each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bayeslang.inference.enumeration.pools import ValuePool, compares
from bayeslang.inference.enumeration.written_out import argument_key
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, Walk
from bayeslang.model.undefined_cells import Undefined
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.limits import check_time

COUNTING_FOLDS = (ops.add, ops.both, ops.either, ops.maximum, ops.minimum)
"""Over draws that they treat alike, these rest only on how many draws have each value."""
_FEWEST_ALIKE = 3


class CannotCount(Exception):
    """The outcomes are too many, or a term is undefined in some. Another method has to answer."""


class Symmetry:
    """A feature is a function of one draw. Those that are written alike, for one pool, have one number."""

    def __init__(self, terms: Sequence[Term], pools: Mapping[Variable, ValuePool]) -> None:
        self.pools = pools
        self.features: dict[Variable, set[int]] = defaultdict(set)
        self.compared: set[ValuePool] = set()
        """The pools of which two draws are compared for equality."""
        self._roles: dict[Variable, Counter[object]] = defaultdict(Counter)
        self._numbers: dict[object, int] = {}
        self._examples: dict[int, Expr] = {}
        self._tables: dict[int, Array] = {}
        self.feature = Walk(self._numbered)
        self._seen: set[Expr] = set()
        for term in terms:
            self._visit(term, object())

    def draw_of(self, term: Term) -> Variable | None:
        """The one draw that a scalar term is a function of."""
        if not isinstance(term, Expr) or len(term.variables) != 1 or term.size is not None:
            return None
        (variable,) = term.variables
        return variable if variable in self.pools else None

    def _numbered(self, term: Term, of: Walk[int]) -> int:
        if isinstance(term, Apply):
            key: object = (term.operator, *map(of, term.arguments))
        else:
            key = self.pools[term] if isinstance(term, Variable) else argument_key(term)
        return self._numbers.setdefault(key, len(self._numbers))

    def _visit(self, term: Term, user: object) -> None:
        if isinstance(term, Expr) and (draw := self.draw_of(term)):
            self._examples.setdefault(number := self.feature(term), term)
            self.features[draw].add(number)
            self._roles[draw][user, number] += 1
        elif isinstance(term, Apply) and term not in self._seen:
            self._seen.add(term)
            check_time()
            pools = {self.pools[x] for x in term.arguments} if compares(term, self.pools) else set()
            if len(pools) == 1 and not next(iter(pools)).is_dealt:
                self.compared |= pools
                return
            is_fold = term.operator in COUNTING_FOLDS
            for argument in term.arguments:
                self._visit(argument, term if is_fold else object())

    def table(self, feature: int) -> Array:
        """A feature's value for each value of its pool."""
        if feature not in self._tables:
            (draw,) = (term := self._examples[feature]).variables
            point = Point({draw: (values := self.pools[draw].values)}, 1)
            if np.any(Undefined(point, {})(term)):
                raise CannotCount
            self._tables[feature] = arithmetic.broadcast(point.value(term), values.shape)
        return self._tables[feature]

    def classes(self, pool: ValuePool, draws: Iterable[Variable], *more: Array) -> Array:
        """A number for each value, shared by those that neither the draws' features nor `more` tell apart."""
        tables = map(self.table, sorted(set().union(*(self.features[draw] for draw in draws))))
        groups, _ = row_groups([np.zeros(len(pool.values), dtype=np.intp), *tables, *more])
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        return np.asarray(np.argsort(np.argsort(firsts))[groups])

    def blocks(self, draws: Iterable[Variable]) -> list[list[Variable]]:
        """The groups of draws that can be swapped for each other without changing any term."""
        groups: dict[object, list[Variable]] = defaultdict(list)
        for draw in draws:
            groups[self.pools[draw], frozenset(self._roles[draw].items())].append(draw)
        return [group for group in groups.values() if len(group) >= _FEWEST_ALIKE]
