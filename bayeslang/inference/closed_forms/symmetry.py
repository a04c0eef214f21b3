"""Events that compare two unknowns, and whether the model treats those two alike."""

from collections import Counter
from collections.abc import Hashable, Mapping

import numpy as np

from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.algebra import derivative, same
from bayeslang.model.breakpoints import breakpoints
from bayeslang.model.constancy import constant_or_same
from bayeslang.model.expression import Apply, Expr, Term, Variable, in_order, substitute
from bayeslang.model.factors import Factor, Potential
from bayeslang.model.laws import Law
from bayeslang.model.ranges import sign

_FIELDS = ("family", "values", "law", "base", "components", "branches")
"""What laws and factors hold beside their terms."""


def as_order(event: Term, network: Network) -> tuple[Variable, Variable] | None:
    """Two continuous scalars such that the event says `first < second`, as `b / a > 1` does."""
    if not ops.is_inequality(event) or len(event.variables) != 2:
        return None
    a, b = in_order(event.variables)
    if event.size or a.size or b.size or network.laws[a].has_atoms or network.laws[b].has_atoms:
        return None
    if set(map(id, event.arguments)) == {id(a), id(b)}:
        return event.arguments
    gap = ops.subtract(*event.arguments[::-1])
    if any(any(breakpoints(gap, variable)) for variable in (a, b)) or not _meet_on_diagonal(event, a, b):
        return None
    direction = sign(derivative(gap, b))
    return (a, b) if direction > 0 else (b, a) if direction < 0 else None


def _meet_on_diagonal(event: Apply, a: Variable, b: Variable) -> bool:
    """Whether two smooth sides are equal where `a = b`: as written, or as rational functions."""
    left, right = (substitute(side, {b: a}) for side in event.arguments)
    return same(left, right) or ops.is_number(constant_or_same(ops.subtract(left, right), lambda _: False), 0)


def are_exchangeable(a: Variable, b: Variable, network: Network) -> bool:
    """Whether the network is written alike with the two swapped."""
    swap, plain = _Signature({a: b, b: a}), _Signature({})
    laws = [(v, law) for v, law in network.laws.items() if v in (a, b) or not law.parents.isdisjoint((a, b))]
    factors = [factor for factor in network.factors if not factor.variables.isdisjoint((a, b))]
    return Counter(map(swap, (*laws, *factors))) == Counter(map(plain, (*laws, *factors)))


class _Signature:
    """A key that parts of a model share if they are written alike, once some variables are renamed."""

    def __init__(self, renaming: Mapping[Variable, Variable]) -> None:
        self.known: dict[Expr, Hashable] = dict(renaming)  # type: ignore[arg-type]

    def __call__(self, part: object) -> Hashable:
        if isinstance(part, Expr):
            if part not in self.known:
                self.known[part] = self._of_application(part) if isinstance(part, Apply) else part
            return self.known[part]
        if isinstance(part, Potential):
            return part.function, part.count, self(part.arguments)
        if isinstance(part, (Law, Factor)):
            return self((type(part), *(getattr(part, name, None) for name in _FIELDS), part.terms))
        if isinstance(part, np.ndarray):
            return tuple(part.tolist())
        return tuple(map(self, part)) if isinstance(part, tuple) else part

    def _of_application(self, term: Apply) -> Hashable:
        arguments = list(map(self, term.arguments))
        if term.operator.is_commutative:
            return term.operator, frozenset(Counter(arguments).items())
        return term.operator, *arguments
