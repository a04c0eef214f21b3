"""Ranges of whole numbers, whose ends may be random."""

import math

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter import conversions
from bayeslang.interpreter.hazards import confine, forbid
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import Items, Meaning, Quantity, Range
from bayeslang.interpreter.wording import mismatch, quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.syntax import tree


def random_range(value: Range, span: Span) -> Items:
    lows, highs = bounds(value.low), bounds(value.high)
    if lows.low == -math.inf or highs.high == math.inf:
        message = f"the range {quoted(span)} depends on an unknown that has no bound"
        raise BayesError(message, "give that unknown a finite prior, or bound it with `where`", span)
    numbers = conversions.whole_numbers(math.ceil(lows.low), math.floor(highs.high)).tolist()
    present = []
    for k in numbers:
        check_time()
        above, below = (
            k >= lows.high or ops.at_most(value.low, k),
            k <= highs.low or ops.at_most(k, value.high),
        )
        present.append(ops.both(above, below))
    return Items(tuple(map(Quantity, numbers)), None, tuple(present))


def interval(scope: Scope, node: tree.Range) -> Range:
    return Range(_end(scope, node.low), _end(scope, node.high))


def _end(scope: Scope, node: tree.Expression) -> Term:
    end = conversions.number(scope, node)

    def complain(_: int | None) -> BayesError:
        hint = "for other steps use `linspace(0, 1, 101)`, and for an interval `low < x < high`"
        return BayesError(
            f"a range's ends are whole numbers, and {quoted(node.span)} is not", hint, node.span
        )

    if isinstance(end.term, np.ndarray) or size_of(end.term) is not None:
        raise mismatch(end, "a single number", node.span)
    if isinstance(end.term, Expr):
        check_whole(scope, end.term, complain)
        return end.term
    if end.term % 1 != 0:
        raise complain(None)
    return int(end.term)


def check_whole(scope: Scope, term: Term, complain: Meaning) -> None:
    if type(term) is int:
        return
    if not isinstance(term, Expr):
        forbid(scope, arithmetic.unequal(term % 1, 0), complain)
    elif not is_whole(term):
        confine(scope, ops.subtract(term, fn.floor(term)), Interval(0, 0), complain)
