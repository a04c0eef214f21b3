"""Splitting on which of several quantities is the largest, so that each of the others can be a pivot."""

from collections.abc import Iterator

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import collected, subterms
from bayeslang.model.expression import Apply, Expr, Substitution, Term
from bayeslang.numerics.limits import check_time


def branches(event: Term, term: Term, depth: int = 2) -> Iterator[tuple[Term, Term]]:
    """Disjoint events whose union is `event`, each with what `term` comes to there."""
    extreme = next(filter(_is_extreme, subterms(event, term)), None) if depth else None
    if not isinstance(extreme, Apply):
        yield event, term
        return
    operator = extreme.operator
    items = extreme.arguments if operator.elementwise else vectors.elements(extreme.arguments[0])
    smallest = operator in (ops.minimum, vectors.smallest)
    for i, item in enumerate(items):
        check_time()
        replace = Substitution({extreme: i if operator is vectors.argmax else item})
        if ops.is_number(rest := replace(event), False):
            continue
        # Ties go to the first.
        beats = (
            (ops.less if j < i else ops.at_most)(*((item, other) if smallest else (other, item)))
            for j, other in enumerate(items)
            if j != i
        )
        yield from branches(ops.both(rest, *beats), collected(replace(term)), depth - 1)


def _is_extreme(term: Expr) -> bool:
    if not isinstance(term, Apply) or term.size is not None:
        return False
    if term.operator in (ops.maximum, ops.minimum):
        return sum(isinstance(argument, Expr) for argument in term.arguments) > 1
    return term.operator in (vectors.argmax, vectors.largest, vectors.smallest)
