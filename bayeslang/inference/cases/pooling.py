"""Many small observations as a few factors with the same product, so that one more costs no more."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from bayeslang.inference.cases.totals import Totals, normal_totals, totals_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Expr, applies, variables_of
from bayeslang.model.factor_rows import as_rows, shape_of_draw
from bayeslang.model.factors import Condition, Factor, NormalSummary, ObservedDraws, Potential
from bayeslang.model.laws import Parametric
from bayeslang.model.ranges import is_whole
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ONE, Weight

_FEW_ROWS, _LONG_LIST = 32, 5000
"""A list of at most the first is taken apart at once. One of more than the second is not even added up,
until questions have come between the observations."""
_FEWEST_EXCLUDED = 9


class Pool(NamedTuple):
    members: Mapping[Hashable, Totals | Factor] = {}
    constant: Weight = ONE
    """The part of the likelihood that the members leave out."""

    waiting: tuple[ObservedDraws, ...] = ()
    """Lists that would cost more to take apart than they have cost so far."""
    age: int = 0
    """How often it has grown."""

    def plus(self, factors: Iterable[Factor]) -> "Pool":
        members, constant = dict(self.members), self.constant
        later: dict[Hashable, list[Totals]] = {}
        waiting: list[ObservedDraws] = []
        most = _FEW_ROWS * (1 + self.age)
        for piece in (
            piece for each in (*self.waiting, *factors) for piece in _pieces(each, most, self.age > 1)
        ):
            check_time()
            if isinstance(piece, Totals):
                if members.setdefault(piece.key, piece) is not piece:
                    later.setdefault(piece.key, []).append(piece)
            elif isinstance(piece, Condition):
                key = _bound(piece) or structure(piece.event)
                members[key] = _tighter(members.get(key), piece)
            elif isinstance(piece, ObservedDraws) and (piece.size or 0) > most:
                waiting.append(piece)
            else:
                members[object()] = piece
        for key, draws in later.items():
            check_time()
            members[key], left_out = members[key].plus(draws)  # type: ignore[union-attr]
            constant = constant if left_out is ONE else constant * left_out
        return Pool(members, constant, tuple(waiting), self.age + 1)

    def joined(self, others: Sequence["Pool"]) -> "Pool":
        """With those of other unknowns."""
        members, constant = dict(self.members), self.constant
        for other in others:
            members.update(other.members)
            constant = constant if other.constant is ONE else constant * other.constant
        return Pool(members, constant, sum((other.waiting for other in others), self.waiting), self.age)

    def factors(self) -> tuple[Factor, ...]:
        """Draws that differ only in their constants are the rows of one."""
        groups: dict[Hashable, list[Factor]] = {}
        for key, member in self.members.items():
            check_time()
            if isinstance(member, Factor):
                groups.setdefault(_exclusion(member) or key, []).append(member)
            for draw in member.draws if isinstance(member, Totals) else ():
                groups.setdefault(shape_of_draw(draw) if draw.size is None else draw, []).append(draw)
        found = (*(factor for group in groups.values() for factor in _together(group)), *self.waiting)
        return found if self.constant is ONE else (*found, Potential(lambda: self.constant))


def _together(alike: list[Factor]) -> list[Factor]:
    if isinstance(alike[0], ObservedDraws):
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


def _pieces(factor: Factor, most_rows: int, is_reused: bool) -> Iterable[Totals | Factor]:
    """Totals where it can be added up, and a condition for each event that `and` joins."""
    if isinstance(factor, Condition) and factor.size is None and len(factor.variables) == 1:
        events = ops.conjuncts(factor.event)
        return map(Condition, events) if len(events) > 1 else [factor]
    if not isinstance(factor, ObservedDraws) or not _is_known(factor):
        return [factor]
    if factor.size is None:
        return [totals_of(factor)]
    if (is_reused or factor.size <= _LONG_LIST) and (whole := normal_totals(factor)):
        return [whole]
    if factor.size > most_rows or not (factor.law.size is None or type(factor.law) is Parametric):
        return [factor]
    return (totals_of(cast(ObservedDraws, factor.rows(row))) for row in range(factor.size))


def _is_known(draws: ObservedDraws) -> bool:
    lacks_scatter = isinstance(draws, NormalSummary) and draws.scatter is None
    return not (variables_of(draws.data) or draws.law.event_size or lacks_scatter)


def _bound(condition: Condition) -> Hashable | None:
    """A key that conditions share if they hold one term on one side of a number."""
    event = condition.event
    if ops.is_inequality(event) and event.size is None:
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
