"""Scalar terms that are written alike, rolled into one vector term of a few nodes."""

from collections.abc import Hashable, Sequence

import numpy as np

from bayeslang.errors import LimitError
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import is_element, structure
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, mentions
from bayeslang.numerics.limits import check_time

_DEEPEST = 10
_MOST_FORMS = 40
"""Each form is computed for every element."""


def rolled(terms: Sequence[Term], apart: Variable | None = None) -> Term:
    """The same vector as `stack(*terms)`. It uses the vector `apart` by single elements, if it can."""
    return ops.spread(_Roller(apart)(terms), len(terms))


def pattern(term: Term) -> Hashable:
    """A key that scalars share if they differ only in constants, and so roll into one form."""
    if is_element(term):
        return vectors.take, term.arguments[0]
    if isinstance(term, Apply) and term.operator.elementwise and term.depth <= _DEEPEST:
        return term.operator, *map(pattern, term.arguments)
    return structure(term) if isinstance(term, Expr) else None


class _Roller:
    def __init__(self, apart: Variable | None) -> None:
        self._apart = apart
        self._known: dict[tuple[Term, ...], Term] = {}

    def __call__(self, terms: Sequence[Term]) -> Term:
        """A scalar if they are all the same."""
        if (key := tuple(terms)) not in self._known:
            check_time()
            self._known[key] = terms[0] if len(set(key)) == 1 else self._roll(list(map(self._unfolded, key)))
        return self._known[key]

    def _unfolded(self, term: Term) -> Term:
        """A sum, product or extreme of a few elements, written out."""
        if isinstance(term, Apply) and isinstance(term.operator, vectors.Fold) and self._uses_apart(term):
            return term.operator.operator(*vectors.elements(term.arguments[0]))
        return term

    def _uses_apart(self, term: Term) -> bool:
        return self._apart is not None and mentions(term, self._apart)

    def _roll(self, terms: list[Term]) -> Term:
        groups: dict[Hashable, list[int]] = {}
        for position, term in enumerate(terms):
            groups.setdefault(_form(term), []).append(position)
        if len(groups) == 1:
            return self._alike(terms)
        if len(groups) > _MOST_FORMS:
            if any(map(self._uses_apart, terms)):
                message = f"the elements of this sequence have more than {_MOST_FORMS} different formulas"
                raise LimitError(message, "write each in terms of the last few, as a running total is")
            return vectors.stack(*terms)
        index, branches = np.zeros(len(terms), np.int64), []
        for number, positions in enumerate(groups.values()):
            index[positions] = number
            places = np.zeros(len(terms), np.int64)  # The other groups' elements repeat its first.
            places[positions] = np.arange(len(positions))
            branches.append(vectors.take(self([terms[i] for i in positions]), places))
        return ops.select(index, *branches)

    def _alike(self, terms: list[Term]) -> Term:
        nodes = [term for term in terms if isinstance(term, Apply)]
        if len(nodes) < len(terms) or _form(nodes[0]) is Expr:
            return vectors.stack(*terms)
        return nodes[0].operator(*map(self, zip(*(node.arguments for node in nodes), strict=True)))


def _form(term: Term) -> Hashable:
    """Terms of one form differ only in scalar arguments. Those that cannot be rolled have the form `Expr`."""
    if applies(term, vectors.take) and isinstance(vector := term.arguments[0], Expr):
        return vector
    if isinstance(term, Apply) and term.operator.elementwise:
        return term.operator, len(term.arguments)
    return Expr if isinstance(term, Expr) else None
