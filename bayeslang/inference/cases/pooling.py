"""Many small observations as a few factors with the same product, so that one more costs no more."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bayeslang.inference.cases.totals import Totals, totals_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Apply, Expr, applies, variables_of
from bayeslang.model.factors import Condition, Draws, Factor, Potential, Summary
from bayeslang.model.laws import Parametric
from bayeslang.model.ranges import is_whole
from bayeslang.model.row_groups import as_rows, shape_of_draw
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ONE, Weight

_MOST_ROWS = 32
"""A longer list is quicker as it is."""
_FEWEST_EXCLUDED = 9


class Pool(NamedTuple):
    members: Mapping[Hashable, Totals | Factor] = {}
    constant: Weight = ONE
    """The part of the likelihood that the members leave out."""

    def plus(self, factors: Iterable[Factor]) -> "Pool":
        members, constant = dict(self.members), self.constant
        later: dict[Hashable, list[Totals]] = {}
        for factor in (piece for each in factors for piece in _pieces(each)):
            check_time()
            if isinstance(factor, Condition):
                key = _bound(factor) or structure(factor.event)
                members[key] = _tighter(members.get(key), factor)
            elif not isinstance(factor, Draws) or factor.size is not None or not _is_known(factor):
                members[object()] = factor
            elif members.setdefault((new := totals_of(factor)).key, new) is not new:
                later.setdefault(new.key, []).append(new)
        for key, draws in later.items():
            check_time()
            members[key], left_out = members[key].plus(draws)  # type: ignore[union-attr]
            constant = constant if left_out is ONE else constant * left_out
        return Pool(members, constant)

    def joined(self, others: Sequence["Pool"]) -> "Pool":
        """With those of other unknowns."""
        members, constant = dict(self.members), self.constant
        for other in others:
            members.update(other.members)
            constant = constant if other.constant is ONE else constant * other.constant
        return Pool(members, constant)

    def factors(self) -> tuple[Factor, ...]:
        """Draws that differ only in their constants are the rows of one."""
        groups: dict[Hashable, list[Factor]] = {}
        for key, member in self.members.items():
            check_time()
            if isinstance(member, Factor):
                groups.setdefault(_exclusion(member) or key, []).append(member)
            for draw in member.draws if isinstance(member, Totals) else ():
                groups.setdefault(shape_of_draw(draw), []).append(draw)
        found = tuple(factor for group in groups.values() for factor in _together(group))
        return found if self.constant is ONE else (*found, Potential(lambda: self.constant))


def _together(alike: list[Factor]) -> list[Factor]:
    if isinstance(alike[0], Draws):
        return alike if len(alike) == 1 else [as_rows(alike)]
    if len(alike) < _FEWEST_EXCLUDED:
        return alike
    terms, values = zip(*(each.terms[0].arguments for each in alike), strict=True)  # type: ignore[union-attr]
    return [Condition(ops.less(Position(values)(terms[0]), 0))]


def _exclusion(factor: Factor) -> Hashable | None:
    """A key that conditions share if each rules out a value of one whole term."""
    if isinstance(factor, Condition) and factor.size is None and applies(factor.event, ops.unequal):
        term, value = factor.event.arguments
        return (Position, structure(term)) if type(value) is int and is_whole(term) else None
    return None


def _pieces(factor: Factor) -> Iterator[Factor]:
    if isinstance(factor, Condition) and factor.size is None and len(factor.variables) == 1:
        events = ops.conjuncts(factor.event)
        yield from map(Condition, events) if len(events) > 1 else [factor]
    elif isinstance(factor, Draws) and 0 < (factor.size or 0) <= _MOST_ROWS and _is_known(factor):
        has_rows = factor.law.size is None or type(factor.law) is Parametric
        yield from map(factor.rows, range(factor.size or 0)) if has_rows else [factor]
    else:
        yield factor


def _is_known(draws: Draws) -> bool:
    lacks_scatter = isinstance(draws, Summary) and draws.scatter is None
    return not (variables_of(draws.data) or draws.law.event_size or lacks_scatter)


def _bound(condition: Condition) -> Hashable | None:
    """A key that conditions share if they hold one term on one side of a number."""
    event = condition.event
    if isinstance(event, Apply) and event.size is None and event.operator in (ops.less, ops.at_most):
        sides = [structure(side) if isinstance(side, Expr) else None for side in event.arguments]
        return (event.operator, *sides) if None in sides else None
    return None


def _tighter(old: object, new: Condition) -> Factor:
    """Of two conditions with one key, one that implies the other."""
    if not isinstance(old, Condition):
        return new
    if not _bound(new):
        return old
    (low, high), (old_low, old_high) = new.event.arguments, old.event.arguments  # type: ignore[union-attr]
    is_tighter = arithmetic.less(high, old_high) if isinstance(low, Expr) else arithmetic.less(old_low, low)
    return new if is_tighter else old
