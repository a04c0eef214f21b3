"""The steps in which outcomes are built up: one draw at a time, or one class of values for many draws."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bayeslang.inference.enumeration.pools import ValuePool
from bayeslang.inference.enumeration.symmetry import COUNTING_FOLDS, Symmetry
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, Variable, rewriter
from bayeslang.numerics.arithmetic import Array, scalar
from bayeslang.numerics.distinct import sum_by_group

PoolState = tuple[int, ...]
"""What later steps need to know of a pool, such as how many cards of each class are left."""
Move = tuple[int, int, PoolState]
"""A choice, the number of ways to make it, and the state after it."""


class CountingStep(NamedTuple):
    pool: ValuePool
    moves: Callable[[PoolState], Iterator[Move]]
    values: dict[Variable, Array]
    """The value of each variable that the step sets, for each choice."""


class CountingSteps:
    """`start` has each pool's first state. `counted` rewrites a term in the variables that the steps set."""

    def __init__(
        self,
        symmetry: Symmetry,
        order: Sequence[Variable],
        apart: set[Variable],
        is_new: Mapping[Variable, Variable],
    ) -> None:
        self.symmetry, self.is_new, pools = symmetry, is_new, symmetry.pools
        tracked = symmetry.compared | {pools[draw] for draw in is_new}
        blocks = symmetry.blocks(v for v in order if v not in apart and pools[v] not in tracked)
        self._block_of = {draw: block for block in blocks for draw in block}
        self._counts: dict[Variable, tuple[Array, list[Variable]]] = {}
        """By a block's first draw: a value of each class, and how many of the block are in that class."""
        self.start: dict[ValuePool, PoolState] = {}
        by_draw: dict[Variable, CountingStep] = {}
        by_class: list[CountingStep] = []
        for pool in dict.fromkeys(map(pools.__getitem__, order)):
            singles = [v for v in order if pools[v] is pool and v not in self._block_of]
            own = [block for block in blocks if pools[block[0]] is pool]
            make = self._dealt if pool.is_dealt else self._tracked if pool in tracked else self._replaced
            make = self._sorted if pool.is_sorted else make
            by_draw.update(zip(singles, make(pool, singles, own), strict=True))
            by_class += self._by_class(pool, own)
        self.steps = [by_draw[v] for v in order if v in by_draw] + by_class
        self.by_draw = 0 if any(pool.is_sorted for pool in self.start) else len(by_draw)
        """How many of the steps, which come first, leave every row the same number of ways to go on."""
        self.counted = rewriter(self._counted)

    def _replaced(
        self, pool: ValuePool, singles: list[Variable], blocks: list[list[Variable]]
    ) -> Iterator[CountingStep]:
        self.start[pool] = tuple(map(len, blocks))
        for draw in singles:
            classes = self.symmetry.classes(pool, [draw])
            yield CountingStep(
                pool, partial(_draw, _totals(pool, classes)), {draw: pool.values[_firsts(classes)]}
            )

    def _dealt(
        self, pool: ValuePool, singles: list[Variable], blocks: list[list[Variable]]
    ) -> list[CountingStep]:
        """Cards are told apart only while some later draw needs it, so this goes from last to first."""
        later, steps = self.symmetry.classes(pool, [block[0] for block in blocks]), []
        for draw in reversed(singles):
            firsts = _firsts(classes := self.symmetry.classes(pool, [draw], later))
            steps.append(
                CountingStep(pool, partial(_deal, later[firsts].tolist()), {draw: pool.values[firsts]})
            )
            later = classes
        self.start[pool] = (*_totals(pool, later), *map(len, blocks))
        return steps[::-1]

    def _tracked(self, pool: ValuePool, singles: list[Variable], _: object) -> Iterator[CountingStep]:
        """Draws that are compared. Within a class, each new value is taken to be the first that is unused."""
        classes = self.symmetry.classes(pool, singles, pool.weights)
        order, sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
        usable = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes) < len(singles)
        values, kept = pool.values[order[usable]], np.minimum(sizes, len(singles))
        weights = pool.weights[_firsts(classes)].tolist()
        rows = list(zip((kept.cumsum() - kept).tolist(), sizes.tolist(), weights, strict=True))
        moves = partial(_draw_tracked, rows, pool in self.symmetry.compared)
        self.start[pool] = (0,) * len(rows)
        choices = np.arange(2 * len(values))
        for draw in singles:
            novelty = {self.is_new[draw]: choices % 2 == 1} if draw in self.is_new else {}
            yield CountingStep(pool, moves, {draw: values[choices // 2], **novelty})

    def _sorted(self, pool: ValuePool, singles: list[Variable], _: object) -> Iterator[CountingStep]:
        order = np.argsort(pool.values, kind="stable")
        moves = partial(_next_in_order, pool.weights[order].tolist(), pool.is_dealt)
        self.start[pool] = (-1, 0, len(singles))
        return (CountingStep(pool, moves, {draw: pool.values[order]}) for draw in singles)

    def _by_class(self, pool: ValuePool, blocks: list[list[Variable]]) -> Iterator[CountingStep]:
        if not blocks:
            return
        classes = self.symmetry.classes(pool, [block[0] for block in blocks])
        weights = _totals(pool, classes)
        for block in blocks:
            self._counts[block[0]] = _firsts(classes), [Variable("count") for _ in weights]
        shared = cache(partial)  # Steps with the same moves then share the work of listing them.
        for place, weight in enumerate(weights):
            for number, block in enumerate(blocks):
                left, is_last = number - len(blocks), place == len(weights) - 1
                moves = (
                    shared(_count_cards, left, is_last)
                    if pool.is_dealt
                    else shared(_count, left, weight, is_last)
                )
                yield CountingStep(pool, moves, {self._counts[block[0]][1][place]: np.arange(len(block) + 1)})

    def _counted(self, term: Term) -> Term | None:
        """In a fold, the operands of a block's draws give way to some for each class."""
        if not isinstance(term, Apply) or term.operator not in COUNTING_FOLDS:
            return None
        operands: list[Term] = []
        for operand in term.arguments:
            block = self._block_of.get(draw) if (draw := self.symmetry.draw_of(operand)) else None
            if block is None:
                operands.append(self.counted(operand))
            elif draw is block[0]:
                firsts, counts = self._counts[draw]
                table = self.symmetry.table(self.symmetry.feature(operand))[firsts]
                operands += _over_classes(term, table, counts)
        return term.operator(*operands)


def _over_classes(fold: Apply, table: Array, counts: list[Variable]) -> list[Term]:
    """The operands that stand for a feature of many draws. `table` has its value in each class."""
    operator = fold.operator
    if operator is ops.add:
        return [ops.multiply(scalar(table[i]) * 1, counts[i]) for i in np.flatnonzero(table != 0)]
    if operator is ops.either:
        return [ops.less(0, counts[i]) for i in np.flatnonzero(table != 0)]
    if operator is ops.both:
        return [ops.equal(counts[i], 0) for i in np.flatnonzero(table == 0)]
    values = [scalar(table[i]) for i in range(len(table))]
    absent = min(values) if operator is ops.maximum else max(values)
    return [ops.where(ops.less(0, count), x, absent) for x, count in zip(values, counts, strict=True)]


def _firsts(classes: Array) -> Array:
    return np.unique(classes, return_index=True)[1]


def _totals(pool: ValuePool, classes: Array) -> list[int]:
    return list(sum_by_group(pool.weights, classes, classes.max() + 1).tolist())


def _draw(weights: list[int], state: PoolState) -> Iterator[Move]:
    return ((choice, weight, state) for choice, weight in enumerate(weights) if weight)


def _deal(later: list[int], state: PoolState) -> Iterator[Move]:
    """The state starts with the cards left in each class. `later` has the class that each becomes part of."""
    merged = [0] * (max(later) + 1)
    for place, cards in zip(later, state, strict=False):
        merged[place] += cards
    after = (*merged, *state[len(later) :])
    return (
        (choice, state[choice], _plus(after, place, -1))
        for choice, place in enumerate(later)
        if state[choice]
    )


def _draw_tracked(classes: list[tuple[int, int, int]], is_compared: bool, state: PoolState) -> Iterator[Move]:
    """The state counts the used values of each class. A choice is twice a value's place, plus 1 if new."""
    for place, ((first, size, weight), used) in enumerate(zip(classes, state, strict=True)):
        if is_compared and weight:
            yield from ((2 * (first + old), weight, state) for old in range(used))
        elif used:
            yield 2 * first, weight * used, state
        if used < size and weight:
            yield 2 * (first + used) + 1, weight * (size - used), _plus(state, place, 1)


def _next_in_order(weights: list[int], is_dealt: bool, state: PoolState) -> Iterator[Move]:
    """The state has the last value's place, how many more draws share it, and how many lie above it."""
    last, ties, left = state
    if ties:
        yield last, 1, (last, ties - 1, left)
        return
    for place, weight in enumerate(weights[last + 1 :], last + 1):
        for count in range(1, (min(left, weight) if is_dealt else left * bool(weight)) + 1):
            ways = math.comb(left, count) * (math.perm(weight, count) if is_dealt else weight**count)
            yield place, ways, (place, count - 1, left - count)


def _count(block: int, weight: int, is_last: bool, state: PoolState) -> Iterator[Move]:
    """The state ends with how many draws of each block have no class yet. The last class takes them all."""
    left = state[block]
    for count in range(left if is_last else 0, left + 1):
        if ways := math.comb(left, count) * weight**count:
            yield count, ways, _plus(state, block, -count)


def _count_cards(block: int, is_last: bool, state: PoolState) -> Iterator[Move]:
    """The state starts with the cards of the present class, which is dropped after the last block."""
    left, cards = state[block], state[0]
    for count in range(left if is_last else 0, min(left, cards) + 1):
        after = _plus(_plus(state, block, -count), 0, -count)
        yield count, math.comb(left, count) * math.perm(cards, count), after[1:] if block == -1 else after


def _plus(state: PoolState, place: int, change: int) -> PoolState:
    changed = list(state)
    changed[place] += change
    return tuple(changed)
