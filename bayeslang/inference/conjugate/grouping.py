"""Which element of an unknown each row of a factor is about, and sums over the rows of each element."""

from typing import Any, NamedTuple

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_element, mentions_of, same
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, rewriter, size_of
from bayeslang.model.vectors import GroupSums, take, total
from bayeslang.numerics import arithmetic


class Grouping(NamedTuple):
    """`rows` rows (None for one) that are about the elements `index` of an unknown with `size` elements.

    `index` is None where they are about the unknown as a whole, a number where all are about one element.
    """

    size: int | None = None
    index: Any = None
    rows: int | None = None

    @property
    def groups(self) -> int | None:
        """The size of a sum: None where the rows are about a single number."""
        return None if isinstance(self.index, int) else self.size

    @property
    def one_each(self) -> bool:
        """Whether every sum is over one row."""
        return self.rows is None or (self.index is None and self.size is not None)

    def sum(self, term: Term) -> Term:
        """The sum over each group's rows. What a group's rows share is taken out, and stays in view."""
        if self.one_each:
            return term
        if not isinstance(term, Expr):
            return self._plain_sum(term)
        if term.size is not None and applies(term, ops.add):
            return ops.add(*map(self.sum, term.arguments))
        factors = term.arguments if applies(term, ops.multiply) else (term,)
        shared = [self._shared(factor) for factor in factors]
        rest = [factor for factor, share in zip(factors, shared, strict=True) if share is None]
        random = [factor for factor in rest if isinstance(factor, Expr)]
        if len(random) == 1 and applies(random[0], ops.add):
            constants = [factor for factor in rest if factor is not random[0]]
            inner = ops.add(*(self.sum(ops.multiply(*constants, part)) for part in random[0].arguments))
        else:
            inner = self._plain_sum(ops.multiply(*rest))
        return ops.multiply(inner, *(share for share in shared if share is not None))

    def at_rows(self, term: Term) -> Term:
        """From a term with a value for each group, one with a value for each row."""
        return take(term, self.index) if isinstance(self.index, np.ndarray) else term

    def part(self, term: Term) -> Term:
        """From a term with a value for each element, one with a value for each group."""
        return take(term, self.index) if isinstance(self.index, int) else term

    def to_elements(self, term: Term) -> Term:
        """From a term with a value for each group, one for each element: zero for those without rows."""
        if not isinstance(self.index, int):
            return term
        assert self.size is not None
        chosen = np.zeros(self.size, dtype=np.int64)
        chosen[self.index] = 1
        return ops.multiply(chosen, rewriter(self._whole)(term))

    def _whole(self, term: Term) -> Term | None:
        if isinstance(term, Apply) and is_element(term):
            vector, index = term.arguments
            return vector if vector.size == self.size and same(index, self.index) else term
        return None if isinstance(term, Apply) and term.operator.elementwise else term

    def _plain_sum(self, term: Term) -> Term:
        if not isinstance(self.index, np.ndarray):
            return ops.multiply(self.rows or 0, term) if size_of(term) is None else total(term)
        assert self.size is not None
        if size_of(term) is None:
            return ops.multiply(np.bincount(self.index, minlength=self.size), term)
        return GroupSums(self.index, self.size)(term)

    def _shared(self, term: Term) -> Term | None:
        """`term` with a value for each group, if the rows of a group are seen to share it; otherwise None."""
        if size_of(term) is None:
            return term
        if not isinstance(term, Apply):
            return None
        if term.operator.elementwise:
            arguments = [x for argument in term.arguments if (x := self._shared(argument)) is not None]
            return None if len(arguments) < len(term.arguments) else term.operator(*arguments)
        if not is_element(term) or not self.rows:
            return None
        vector, index = term.arguments
        if (index == index[0]).all() and (self.groups is None or vector.size != self.size):
            return take(vector, int(index[0]))
        if not isinstance(self.index, np.ndarray):
            return None
        positions = np.arange(self.size or 0) % vector.size
        positions[self.index] = index
        return take(vector, positions) if np.array_equal(positions[self.index], index) else None


def locate(variable: Variable, terms: tuple[Term, ...], rows: int | None) -> tuple[Expr, Grouping] | None:
    """The one way in which `terms` mention `variable`: whole, or through one constant index."""
    if variable.size is None:
        return variable, Grouping(None, None, rows)
    atom, *others = mentions_of(variable, terms)
    if not all(same(atom, other) for other in others) or atom.size not in (None, rows):
        return None
    index = arithmetic.scalar(atom.arguments[1]) if isinstance(atom, Apply) else None
    return atom, Grouping(variable.size, index, rows)
