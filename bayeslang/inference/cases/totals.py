"""Draws as running totals, and a few made-up draws with the likelihood of those that were added.

The totals are fractions, which floats are too, so no rounding builds up however many draws there are.
"""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.rules import beta
from bayeslang.inference.conjugate.rules.statistic import split
from bayeslang.inference.conjugate.squares import EXACT_COLUMNS, exact_squares
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, structure
from bayeslang.model.expression import Expr, Point, Term, Variable, always, applies, common_size, never
from bayeslang.model.factor_rows import law_structure
from bayeslang.model.factors import Censored, NormalSummary, Observation, ObservedDraws, sufficient_of
from bayeslang.model.laws import Parametric, is_gaussian
from bayeslang.model.products import square
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_BITS, HALF, Number, to_float
from bayeslang.numerics.branching import everywhere
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.numerics.weight_arrays import as_integers

_KEPT_BITS = 256
_PLACEHOLDER = Variable("parameter")


class _Ratio(NamedTuple):
    """A number, or one for each row, in whole numbers."""

    top: Any
    bottom: int
    is_exact: bool

    @staticmethod
    def of(x: Any) -> "_Ratio":
        if isinstance(x, np.ndarray):
            return _Ratio(*as_integers(x), float not in set(map(type, x.tolist())))
        if type(x) is _Ratio:
            return x
        top, bottom = x.as_integer_ratio()
        return _Ratio(top, bottom, not isinstance(x, float))

    def minus(self, other: "_Ratio") -> "_Ratio":
        top = self.top * other.bottom - other.top * self.bottom
        return _Ratio(top, self.bottom * other.bottom, self.is_exact and other.is_exact)


class RunningTotal(NamedTuple):
    value: Fraction = Fraction(0)
    is_exact: bool = True

    def plus(self, *factors: Any) -> "RunningTotal":
        """With their product added, for each row if some are lists."""
        tops, bottoms, are_exact = zip(*map(_Ratio.of, factors), strict=True)
        top = math.prod(tops)
        value = self.value + Fraction(top.sum() if isinstance(top, np.ndarray) else top, math.prod(bottoms))
        if value.denominator.bit_length() > EXACT_BITS:
            return RunningTotal(arithmetic.shortened(value, _KEPT_BITS), False)
        return RunningTotal(value, self.is_exact and all(are_exact))

    @property
    def number(self) -> Number:
        return _number(self.value, self.is_exact)


class Totals:
    """Immutable. Those of draws that are equal but for their weights; a subclass adds up more."""

    def __init__(self, draw: ObservedDraws, key: Hashable, numbers: Sequence[Any]) -> None:
        self.first, self.key, self.numbers = draw, key, numbers
        """The first draw gives its law to the made-up ones. `numbers` is what was read from it."""
        self.totals: Sequence[RunningTotal] = ()
        """Empty while there is only that draw."""

    def plus(self, later: Sequence["Totals"]) -> tuple["Totals", Weight]:
        """With more draws, and the constant by which the made-up draws now miss their likelihood."""
        new = type(self)(self.first, self.key, self.numbers)
        new.totals = self.totals
        for each in later if self.totals else (self, *later):
            products = self._products(each)
            totals = new.totals or [RunningTotal()] * len(products)
            new.totals = [total.plus(*x) for total, x in zip(totals, products, strict=True)]
        return new, self._constant(later)

    @cached_property
    def draws(self) -> list[ObservedDraws]:
        return self._made_up() if self.totals else [self.first]

    def _products(self, other: "Totals") -> Sequence[Sequence[Any]]:
        """What a draw adds to each total."""
        return [[other.first.weight]]

    def _made_up(self) -> list[ObservedDraws]:
        return [self.first.with_weight(self.totals[0].number)]

    def _constant(self, later: Sequence["Totals"]) -> Weight:
        return ONE


class _Counts(Totals):
    """Binomial or Poisson counts add up. The numbers are a count, its trials or exposure, and its weight."""

    def _products(self, other: Totals) -> Sequence[Sequence[Any]]:
        count, size, weight = other.numbers
        return [[count, weight], [size, weight]]

    def _made_up(self) -> list[ObservedDraws]:
        (count, size), (*trials, last) = (total.number for total in self.totals), self.first.law.terms
        parameters = (size, last) if trials else (ops.multiply(size, _scaled(last)[1]),)
        return [Observation(self.first.law.with_terms(parameters), count)]

    def _constant(self, later: Sequence[Totals]) -> Weight:
        """The chance that the sum fell among the draws as it did."""
        own = [*(total.number for total in self.totals), 1] if self.totals else self.numbers
        counts, sizes, weights = map(arithmetic.array, zip(own, *(x.numbers for x in later), strict=True))
        rows = Grouping(rows=len(counts))
        if len(self.first.law.terms) == 1:
            count, size = (rows.sum(ops.multiply(weights, x)) for x in (counts, sizes))
            return split(counts, sizes, weights, rows, (count, size)).likelihood(Point())
        draws = Observation(self.first.law.with_terms((sizes, _PLACEHOLDER)), counts, weights)
        trials = beta.binomial(draws, _PLACEHOLDER, rows)
        assert trials is not None
        return Weight.stack([factor.likelihood(Point()) for factor in trials.rest]).product()


class _Waits(Totals):
    """Exponential times, whole or cut short. The numbers are a time, its rate's multiplier and its weight."""

    def _products(self, other: Totals) -> Sequence[Sequence[Any]]:
        return [other.numbers, other.numbers[2:]]

    def _made_up(self) -> list[ObservedDraws]:
        first, (time, count) = self.first, self.totals
        mean = _number(time.value / count.value / Fraction(self.numbers[1]), time.is_exact)
        return [type(first)(first.law, mean, *first.data[1:-1], count.number)]

    def _constant(self, later: Sequence[Totals]) -> Weight:
        if type(self.first) is Censored:
            return ONE
        return _powers([(arithmetic.divide(x.numbers[1], self.numbers[1]), x.numbers[2]) for x in later])


class _Squares(Totals):
    """Normal draws whose means are linear in the same terms: their cross products, scatter and count.

    The numbers are those terms, the multiplier of the sd, the scatter, the slopes, the offset and the draw.
    """

    def _precision(self, other: Totals) -> Any:
        """Beside that of the first draw."""
        own, its = self.numbers[1], other.numbers[1]
        return 1 if own == its else ops.divide(square(own), square(its))

    def _products(self, other: Totals) -> Sequence[Sequence[Any]]:
        _, _, scatter, *slopes, offset, value = other.numbers
        weight, scatter = (_Ratio.of(ops.spread(x, other.first.size)) for x in (other.first.weight, scatter))
        columns = [*map(_Ratio.of, slopes), _Ratio.of(offset).minus(_Ratio.of(value))]
        precision = self._precision(other)
        products = [[weight, precision, a, b] for a, b in combinations_with_replacement(columns, 2)]
        return [*products, [scatter, precision], [weight]]

    def _made_up(self) -> list[ObservedDraws]:
        """A draw for each row of the triangular factor. A power of 2 keeps their weight within the count."""
        *products, scatter, count = self.totals
        terms, sd, cells = self.numbers[0], self.first.law.terms[1], iter(products)
        gram = [{k: next(cells) for k in range(j, len(terms) + 1)} for j in range(len(terms) + 1)]
        is_exact = scatter.is_exact and all(x.is_exact for x in products)
        are_slopes_exact = count.is_exact and all(gram[j][j].is_exact for j in range(len(terms)))
        values = [{k: x.value for k, x in row.items()} for row in gram]
        squares = exact_squares(values, [row[j].is_exact for j, row in enumerate(gram)])
        left = scatter.value + (squares.pop().weight if squares and squares[-1].column == len(terms) else 0)
        scale, weight = 1, Fraction(sum(each.weight for each in squares))
        while weight > count.value * scale**2:
            scale *= 2
        rows: list[tuple[Term, Number, Fraction]] = []
        for column, own, rest in squares:
            value = _number(-scale * rest.pop(len(terms), Fraction(0)), is_exact)
            slopes = (ops.multiply(_number(scale * x, are_slopes_exact), terms[k]) for k, x in rest.items())
            rows.append((ops.add(ops.multiply(scale, terms[column]), *slopes), value, own / scale**2))
        if spare := count.value - weight / scale**2:
            rows.append((0, 0, spare))
        scatters = [_number(left, is_exact)] + [0] * len(rows)
        return [
            NormalSummary(Parametric(Normal, mean, sd), value, its, _number(own, are_slopes_exact))
            for (mean, value, own), its in zip(rows, scatters, strict=False)
        ]

    def _constant(self, later: Sequence[Totals]) -> Weight:
        counts = (Grouping(rows=x.first.size).sum(x.first.weight) for x in later)
        return _powers(
            [(self._precision(x), ops.multiply(HALF, n)) for x, n in zip(later, counts, strict=True)]
        )


def totals_of(draw: ObservedDraws) -> Totals:
    """Of one known draw, with a key that those share which can be added to it."""
    law, data = draw.law, draw.data
    found = normal_totals(draw) or (
        _counted(draw, law) if type(law) is Parametric and _is_ordinary(draw) else None
    )
    return found or Totals(draw, (type(draw), law_structure(law), *map(structure, data[:-1])), ())


def _is_ordinary(draws: ObservedDraws) -> bool:
    return _are_moderate(draws.data[0], draws.weight) and always(ops.less(0, draws.weight))


def _counted(draw: ObservedDraws, law: Parametric) -> Totals | None:
    family, has_trials = law.family, len(law.parameters) > 1
    if not (family.counts_events or family.is_memoryless):
        return None
    value: Any = draw.data[0]
    size, unknown = law.parameters if has_trials else _scaled(law.parameters[0])
    if not isinstance(unknown, Expr) or not _are_moderate(size) or size <= 0 or value < 0:  # type: ignore[operator]
        return None
    key, numbers = (type(draw), family, structure(unknown)), (value, size, draw.weight)
    if family.is_memoryless:
        return _Waits(draw, key, numbers) if sufficient_of(draw) else None
    are_whole = type(draw) is Observation and type(value) is type(draw.weight) is int
    is_possible = not has_trials or (type(size) is int and value <= size)
    return _Counts(draw, key, numbers) if are_whole and is_possible else None


def normal_totals(draw: ObservedDraws) -> Totals | None:
    """Of known normal draws with one sd: a single one, or a list."""
    if not is_gaussian(draw.law) or type(draw) is Censored or not _is_ordinary(draw):
        return None
    mean, (sd, unit) = draw.law.terms[0], _scaled(draw.law.terms[1])
    form = affine(mean, mean.variables if isinstance(mean, Expr) else ())
    offset, slopes = form or (0, {})
    if not form or not _are_moderate(offset, *slopes.values()) or any(map(never, slopes.values())):
        if not isinstance(mean, Expr):
            return None
        offset, slopes = 0, {mean: 1}
    scatter = draw.scatter if isinstance(draw, NormalSummary) else 0
    if len(slopes) >= EXACT_COLUMNS or not _are_moderate(sd, scatter) or not always(ops.less(0, sd)):
        return None
    if common_size([sd, unit, *slopes]) is not None:
        return None
    key = Normal, structure(unit), *map(structure, slopes)
    return _Squares(draw, key, (list(slopes), sd, scatter, *slopes.values(), offset, draw.data[0]))


def _scaled(term: Term) -> tuple[Term, Term]:
    """A constant and the rest, whose product is the term."""
    if applies(term, ops.multiply) and not isinstance(term.arguments[0], Expr):
        return term.arguments[0], ops.multiply(*term.arguments[1:])
    return (1, term) if isinstance(term, Expr) else (term, 1)


def _are_moderate(*terms: Term | None) -> bool:
    """Whether they are numbers whose products are still in the range of floats."""
    for x in terms:
        if not isinstance(x, int | float | Fraction | np.ndarray) or arithmetic.are_labels(x):
            return False
        size: Any = abs(to_float(x))
        if not everywhere((x == 0) | (size > 1e-40) & (size < 1e40)):
            return False
    return True


def _number(value: Fraction, is_exact: bool) -> Number:
    return arithmetic.settle(value) if is_exact else float(value)


def _powers(pairs: Sequence[tuple[Any, Any]]) -> Weight:
    """The product of bases to their exponents."""
    powers = [Weight.of(base) ** exponent for base, exponent in pairs if base != 1]
    return Weight.stack(powers).product() if powers else ONE
