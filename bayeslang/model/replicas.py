"""Replicated data. A statistic of many fresh draws is sampled, with the draws kept as one vector."""

from collections.abc import Sequence

from bayeslang.model.algebra import applications
from bayeslang.model.expression import Operator, Term, Variable, size_of, variables_of

_MOST_INTEGRATED = 2


class _Replica(Operator):
    """The identity. It drops out of single elements, and of a vector that has been taken apart."""

    def build(self, *arguments: Term) -> Term:
        is_whole = any(variable.size for variable in variables_of(arguments))
        return (
            super().build(*arguments)
            if is_whole and (size_of(*arguments) or 0) > _MOST_INTEGRATED
            else arguments[0]
        )


replica = _Replica("replica", lambda draws: draws, picks=slice(1), derivative=lambda *_: 1, needs_draws=True)


def kept_whole(terms: Sequence[Term]) -> frozenset[Variable]:
    """The vectors of fresh draws in these terms."""
    if not any(variable.size for variable in variables_of(terms)):
        return frozenset()
    marked = (part for part in applications(*terms) if part.operator is replica)
    return frozenset(variable for variable in variables_of(marked) if variable.size)
