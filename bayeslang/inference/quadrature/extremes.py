"""Splitting on which of several quantities is the largest, so that each of the others can be solved for."""

from collections.abc import Iterator, Sequence

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import collected, subterms
from bayeslang.model.expression import Apply, Expr, Substitution, Term, applies
from bayeslang.numerics.limits import check_time


def branches(event: Term, term: Term, depth: int = 2) -> Iterator[tuple[Term, Term]]:
    """Disjoint events whose union is `event`, each with what `term` comes to there."""
    # Two limits on one extreme would tie its items together, so that event is split instead.
    if (
        sum(
            map(
                _is_extreme,
                (side for part in subterms(event) if isinstance(part, Apply) for side in part.arguments),
            )
        )
        == 1
    ):
        event = _spelt_out(event)
    extreme = next(filter(_is_extreme, subterms(event, term)), None) if depth else None
    if not isinstance(extreme, Apply):
        yield event, term
        return
    operator = extreme.operator
    items = _items(extreme)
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
        yield from branches(collected(ops.both(rest, *beats)), collected(replace(term)), depth - 1)


def _spelt_out(event: Term) -> Term:
    """The largest is below a limit when all are, and above it when any is; likewise the smallest."""
    if not isinstance(event, Apply):
        return event
    if event.operator in ops.CONNECTIVES:
        return event.operator(*map(_spelt_out, event.arguments))
    if event.operator is ops.equal and ops.is_inequality(inner := event.arguments[0]):
        for truth, meaning in enumerate((ops.negation(inner), inner)):  # The rows of an event's table.
            if ops.is_number(event.arguments[1], truth):
                return _spelt_out(meaning)
    if event.operator in (ops.less, ops.at_most):
        for position, (side, other) in enumerate((event.arguments, event.arguments[::-1])):
            if _is_extreme(side) and side.operator is not vectors.argmax and not _is_extreme(other):
                pairs = ((other, item) if position else (item, other) for item in _items(side))
                every = (side.operator in (ops.maximum, vectors.largest)) != bool(position)
                return (ops.both if every else ops.either)(*(event.operator(*pair) for pair in pairs))
    return event


def _items(extreme: Apply) -> Sequence[Term]:
    return extreme.arguments if extreme.operator.elementwise else vectors.elements(extreme.arguments[0])


def _is_extreme(term: Term) -> bool:
    if not isinstance(term, Apply) or term.size is not None:
        return False
    if term.operator in (ops.maximum, ops.minimum):
        return sum(isinstance(argument, Expr) for argument in term.arguments) > 1
    return term.operator in (vectors.argmax, vectors.largest, vectors.smallest)


def ranks(term: Term) -> bool:
    """Whether a term says which element is the largest, so that each of its values is a branch."""
    return any(applies(part, vectors.argmax) for part in subterms(term))
