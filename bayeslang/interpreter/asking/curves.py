"""The layer `EXPR for x in …`: where to evaluate the expression, and its values there."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.interpreter.asking import subjects
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions import comprehensions
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.keys import tally
from bayeslang.interpreter.values.kinds import NUMERIC
from bayeslang.interpreter.values.types import Quantity, Range, constant
from bayeslang.interpreter.values.wording import mismatch, quoted, words
from bayeslang.model import vectors
from bayeslang.model.expression import never, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number, are_labels, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.questions.plots.request import Request
from bayeslang.questions.question import Subject
from bayeslang.render.constants import shown
from bayeslang.render.plain import key_text
from bayeslang.syntax import tree

_STEPS, _COSTLY_STEPS = 400, 100
"""Across a range of all numbers. A value is costly if it is random, or the answer to a question."""
_MOST_POINTS, _MOST_COSTLY_POINTS = 2001, 401
"""Of a list, or of a range of whole numbers."""
_PROBES = (Fraction(383, 1009), Fraction(631, 1009), Fraction(907, 1009))
"""Shares of a range, which fall on no whole number unless its length is a multiple of the prime 1009."""


def requests(scope: Scope, node: tree.Comprehension, most: int) -> list[Request]:
    """One curve, or one for each key if the expression is a list."""
    function = _Function(scope, node)
    ends = _ends(scope, function.clause.source)
    points = function.over_range(*ends) if ends else function.over_list()
    values = [function.at(x) for x in points]
    found = [each for each in values if each is not None]
    if not found:
        raise BayesError(f"{quoted(node.span)} has no point to draw", None, node.span)
    if len({size_of(each.term) for each in found}) > 1:
        raise BayesError(
            f"the length of {quoted(node.element.span)} changes along the curve", None, node.span
        )
    name, first = words(node.element.span), found[0]
    across = Subject(arithmetic.array(points), function.clause.names[0].name)

    def curve(caption: str, row: int | None) -> Request:
        terms = (
            np.nan if v is None else v.term if row is None else vectors.take(v.term, row) for v in values
        )
        return Request("curve", caption, Subject(vectors.stack(*terms), name), across)

    if (size := size_of(first.term)) is None:
        return [curve(name, None)]
    if not 0 < size <= most:
        message = f"{quoted(node.element.span)} has {size:,} elements, and a plot takes 1 to {most} curves"
        raise LimitError(message, "index it, to pick some", node.element.span)
    keys = range(1, size + 1) if first.keys is None else first.keys.values.tolist()
    return [curve(f"{name} [{key_text(key)}]", row) for row, key in enumerate(keys)]


def _ends(scope: Scope, source: tree.Expression) -> tuple[Number, Number] | None:
    """Those of a range. Written here, they need not be whole."""
    if isinstance(source, tree.Range):
        low, high = (_end(scope, each) for each in (source.low, source.high))
    elif isinstance(source, tree.Name) and isinstance(named := scope.value(source), Range):
        low, high = (
            conversions.single(scope, Quantity(end), source.span, "a curve's range") for end in named
        )
    else:
        return None
    if not low <= high:
        raise BayesError(
            f"the range {quoted(source.span)} is empty", "put the smaller end first", source.span
        )
    return low, high


def _end(scope: Scope, node: tree.Expression) -> Number:
    end = conversions.single(scope, conversions.number(scope, node), node.span, "a curve's range")
    if not np.isfinite(to_float(end)):
        raise BayesError(f"a curve's range has finite ends, and {quoted(node.span)} is not", None, node.span)
    return end


def _between(low: Number, high: Number, share: Fraction) -> Number:
    return high if share == 1 else low + (high - low) * share


class _Function:
    """The expression as a function of the clause's variable. Each point is evaluated once."""

    def __init__(self, scope: Scope, node: tree.Comprehension) -> None:
        self.scope, self.element, (self.clause,) = scope, node.element, node.clauses
        if len(self.clause.names) > 1:
            raise BayesError("a curve has one variable", "write `EXPR for x in …`", self.clause.span)
        self._values: dict[Number, Quantity | None] = {}
        self._is_costly = False

    def at(self, x: Number) -> Quantity | None:
        """None where the curve has a gap."""
        if x not in self._values:
            check_time()
            bound = {**self.scope.locals, self.clause.names[0].name: constant(x)}
            before = sum(map(len, self.scope.asked.values()))
            value = self._values[x] = self.scope.within("locals", bound, self._evaluated)
            self._is_costly |= sum(map(len, self.scope.asked.values())) > before
            self._is_costly |= value is not None and not value.is_constant
        return self._values[x]

    def _evaluated(self) -> Quantity | None:
        scope, span = self.scope, self.element.span
        for test in self.clause.filters:
            if not conversions.single(scope, conversions.event(scope, test), test.span, "a curve's `if`"):
                return None
        value = scope.value(self.element)
        quantity = conversions.materialised(scope, subjects.quantity(scope, "plot", value, self.element))
        if quantity.kind not in NUMERIC:
            raise mismatch(quantity, "a number", span)
        return quantity

    def _failure(self, x: Number) -> BayesError | None:
        """Why there is no value at `x`, if there is none."""
        count = len(self.scope.checks)
        try:
            self.at(x)
        except LimitError:
            raise
        except BayesError as error:
            del self.scope.checks[count:]
            return error
        return None

    def over_list(self) -> list[Number]:
        source = self.clause.source
        values = comprehensions.source(self.scope, self.clause.names, source)
        values = conversions.as_quantity(values, source.span, "a list of numbers or labels")
        distinct, _ = tally(conversions.known(self.scope, values, source.span, "a curve's list").array)
        points = distinct if are_labels(distinct) else np.sort(distinct)
        kept = points[list(self._thinned(len(points), points[:1].tolist()))].tolist()
        return [x for x in kept if self.at(x) is not None]

    def _thinned(self, count: int, first: list[Number]) -> Sequence[int]:
        """The positions to draw, of `count`. The `first` point shows what they cost."""
        for x in first:
            self.at(x)
        most = _MOST_COSTLY_POINTS if self._is_costly else _MOST_POINTS
        if count <= most:
            return range(count)
        self.scope.note(f"the curve of {quoted(self.element.span)} has {most:,} of its {count:,} points")
        return [i * (count - 1) // (most - 1) for i in range(most)]

    def over_range(self, low: Number, high: Number) -> list[Number]:
        """All numbers, unless the expression fails off the whole ones, or is 0 there as a probability is."""
        probes = [_between(low, high, share) for share in _PROBES]
        failures = [self._failure(x) for x in probes]
        if low % 1 or high % 1:
            return self._all_numbers(low, high)
        if all(failures):
            return self._whole_numbers(int(low), int(high))
        points = self._all_numbers(low, high)
        varies = self.clause.names[0].name in dict(names.mentions(self.element))
        if varies and all(self._is_zero_or_gap(x) for x in (*probes, *points) if x % 1 and x in self._values):
            return self._whole_numbers(int(low), int(high))
        return points

    def _is_zero_or_gap(self, x: Number) -> bool:
        value = self._values[x]
        return value is None or never(value.term)

    def _whole_numbers(self, low: int, high: int) -> list[Number]:
        points = (low + i for i in self._thinned(high - low + 1, [low]))
        return [x for x in points if self.at(x) is not None]

    def _all_numbers(self, low: Number, high: Number) -> list[Number]:
        """A single point with no value, as 0 in `log(x)`, is a gap. A stretch of them is an error."""
        steps = _COSTLY_STEPS if self._is_costly else _STEPS
        points = list(dict.fromkeys(_between(low, high, Fraction(i, steps)) for i in range(steps + 1)))
        failed = None
        for x in points:
            error = self._failure(x)
            if error and (failed or len(points) == 1):
                error.message += f" (at {self.clause.names[0].name} = {shown(x)})"
                raise error
            if failed := error:
                self._values[x] = None
        return points
