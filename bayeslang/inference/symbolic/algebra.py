"""Simplifying terms. FLINT factors rational functions, in which every other kind of term is one letter."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import flint

from bayeslang.errors import BayesError, LimitError
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, in_order, variables_of
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.model.ranges import bounds, is_whole, sign
from bayeslang.numerics.arithmetic import HALF, settle
from bayeslang.numerics.limits import check_time

Polynomial: TypeAlias = Any

_MOST_ATOMS, _MOST_MONOMIALS, _HIGHEST_POWER = 100, 3000, 200
"""FLINT cannot be interrupted. Within these, a step takes milliseconds."""
_RING = flint.fmpq_mpoly_ctx.get(("x", _MOST_ATOMS), flint.Ordering.lex)
_ONE = _RING.constant(1)
_ARITHMETIC = (ops.add, ops.multiply, ops.divide, ops.power, fn.exp)


class _Ratio(NamedTuple):
    """In lowest terms."""

    top: Polynomial
    bottom: Polynomial = _ONE

    def plus(self, other: "_Ratio") -> "_Ratio":
        top = _times(self.top, other.bottom) + _times(other.top, self.bottom)
        return _reduced(top, _times(self.bottom, other.bottom))

    def times(self, other: "_Ratio") -> "_Ratio":
        return _reduced(_times(self.top, other.top), _times(self.bottom, other.bottom))


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    check_time()
    if len(a) * len(b) > 100 * _MOST_MONOMIALS or len(product := a * b) > _MOST_MONOMIALS:
        raise too_long()
    return product


def _reduced(top: Polynomial, bottom: Polynomial) -> _Ratio:
    common = top.gcd(bottom)
    common *= (bottom / common).leading_coefficient()
    return _Ratio(top / common, bottom / common)


def too_long() -> LimitError:
    return LimitError("this formula is too long to simplify", "give some of the symbols values, using `with`")


class Algebra:
    """Sums list their `variables` in the order of declaration."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._atoms: list[Term] = []
        self._places: dict[object, int] = {}
        self._shortest: dict[Expr, Term] = {}
        for variable in in_order(variables):
            self._atom(variable)

    def simplified(self, term: Term) -> Term:
        """The shortest of its forms: multiplied out, factored, or simplified part by part."""
        if not isinstance(term, Apply):
            return _rational(term)
        if term not in self._shortest:
            forms = [self._by_parts(term)]
            if term.operator in _ARITHMETIC:
                forms.insert(0, self.factored(term))
                if (ratio := self._ratio(term)).bottom == _ONE:
                    forms.insert(0, self._sum(ratio.top))
            if term.operator is ops.power and ops.is_number(term.arguments[1], HALF):
                forms.append(ops.sqrt(self.simplified(term.arguments[0])))
            self._shortest[term] = min(forms, key=_complexity)
        return self._shortest[term]

    def factored(self, term: Term) -> Term:
        return _written(self.collected([(term, 1)]))

    def product(self, powers: SymbolicPowers) -> Term:
        """With the exponents of like bases added. Its sums are factored if that makes it shorter."""
        return min((_written(self.collected(powers, each)) for each in (True, False)), key=_complexity)

    def collected(self, powers: SymbolicPowers, factors_sums: bool = True) -> SymbolicPowers:
        found: dict[object, tuple[Term | None, list[Term]]] = {}
        for base, exponent in (each for power in powers for each in self._factors(*power, factors_sums)):
            found.setdefault(_key(base), (base, []))[1].append(exponent)
        summed = ((base, self.simplified(ops.add(*exponents))) for base, exponents in found.values())
        return [(base, exponent) for base, exponent in summed if not ops.is_number(exponent, 0)]

    def _by_parts(self, term: Apply) -> Term:
        if term.operator in (ops.multiply, ops.divide, ops.power):
            return _written(self.collected([(term, 1)], False))
        parts = list(map(self.simplified, term.arguments))
        if term.operator is fn.gammafn and is_whole(parts[0]):
            return fn.factorial(self.simplified(ops.subtract(parts[0], 1)))
        return term.operator(*parts)

    def _factors(self, base: Term | None, exponent: Term, factors_sums: bool = True) -> SymbolicPowers:
        """A power that is not whole is spread only over the factors that are surely positive."""
        check_time()
        if base is None:
            return _of_exponential(exponent)
        parts = self._split(base, factors_sums)
        if is_negative(exponent) and any(ops.is_number(x, 0) for x, _ in parts):
            raise BayesError("this divides by 0, whatever the symbols are")
        if type(exponent) is not int:
            is_sure = [x is None or sign(x) > 0 for x, _ in parts]
            rest = [part for part, sure in zip(parts, is_sure, strict=True) if not sure]
            parts = [part for part, sure in zip(parts, is_sure, strict=True) if sure]
            if len(rest) == 1 and rest[0][1] in (1, -1):
                parts += rest
            elif rest:
                parts.append((_written(rest), 1))
        return [(each, ops.multiply(power, exponent)) for each, power in parts]

    def _split(self, term: Term, factors_sums: bool) -> SymbolicPowers:
        if not isinstance(term, Apply):
            return _primes(_rational(term))
        operator, (first, *rest) = term.operator, term.arguments
        if operator is ops.multiply:
            return [each for factor in term.arguments for each in self._split(factor, factors_sums)]
        if operator is ops.divide:
            return self._split(first, factors_sums) + self._factors(rest[0], -1, factors_sums)
        if operator is ops.power:
            return self._factors(first, self.simplified(rest[0]), factors_sums)
        if operator is fn.exp:
            return _of_exponential(first)
        if operator is ops.add and factors_sums:
            top, bottom = self._ratio(term)
            return self._irreducible(top) + [(x, ops.negate(k)) for x, k in self._irreducible(bottom)]
        simple = self.simplified(term)
        if isinstance(simple, Apply) and simple.operator in (operator, ops.add):
            return [(simple, 1)]
        return self._split(simple, factors_sums)

    def _irreducible(self, polynomial: Polynomial) -> SymbolicPowers:
        """Each factor has the sign that makes it positive, or else most of its coefficients."""
        constant, factors = polynomial.factor()
        powers: SymbolicPowers = []
        for factor, count in factors:
            balance = sum(1 if each > 0 else -1 for each in factor.coeffs())
            is_turned = (sign(self._sum(factor)) or balance or (constant if count % 2 else 1)) < 0
            constant *= (-1) ** count if is_turned else 1
            base = self._sum(-factor if is_turned else factor)
            powers += [(base, int(count))] if len(factor) > 1 else self._factors(base, int(count))
        return _primes(_fraction(constant)) + powers

    def _ratio(self, term: Term) -> _Ratio:
        term = _rational(term)
        if isinstance(term, int | Fraction):
            return _Ratio(_RING.constant(flint.fmpq(term.numerator, term.denominator)))
        if applies(term, ops.add):
            total = _Ratio(_RING.constant(0))
            for part in term.arguments:
                total = total.plus(self._ratio(part))
            return total
        if not isinstance(term, Apply) or term.operator not in _ARITHMETIC:
            simple = self.simplified(term)
            is_atom = isinstance(simple, Variable | float) or (
                isinstance(simple, Apply) and simple.operator not in _ARITHMETIC
            )
            return self._atom(simple) if is_atom else self._ratio(simple)
        result, others = _Ratio(_ONE), []
        for base, exponent in self.collected([(term, 1)]):
            if base is None or type(exponent) is not int or abs(exponent) > _HIGHEST_POWER:
                others.append((base, exponent))
                continue
            each = self._ratio(base)
            for _ in range(abs(exponent)):
                result = result.times(each if exponent > 0 else _Ratio(*each[::-1]))
        return result.times(self._atom(_written(others))) if others else result

    def _atom(self, term: Term) -> _Ratio:
        if (key := _key(term)) not in self._places:
            if len(self._atoms) == _MOST_ATOMS:
                raise too_long()
            self._places[key] = len(self._atoms)
            self._atoms.append(term)
        return _Ratio(_RING.gen(self._places[key]))

    def _sum(self, polynomial: Polynomial) -> Term:
        def monomial(powers: Iterable[int], coefficient: Any) -> Term:
            pairs = sorted(((x, int(k)) for x, k in zip(self._atoms, powers, strict=False) if k), key=_rank)
            return ops.multiply(_fraction(coefficient), *(ops.power(*each) for each in pairs))

        return ops.add(*(monomial(*each) for each in polynomial.terms()))


def is_negative(term: Term) -> bool:
    """Whether it is written with a minus in front."""
    first = term.arguments[0] if applies(term, ops.multiply) or applies(term, ops.divide) else term
    return (
        is_negative(first) if first is not term else isinstance(first, int | float | Fraction) and first < 0
    )


def _written(powers: SymbolicPowers) -> Term:
    """As a textbook orders them: a quotient of numbers and powers, and then any exponential."""
    constant: Term = 1
    sides: tuple[dict[object, tuple[Term, list[Term]]], ...] = ({}, {})
    for position, (base, exponent) in enumerate(sorted(_with_roots_joined(powers), key=_rank)):
        if base is None:
            continue
        if not isinstance(base, Expr) and type(exponent) is int:
            constant = ops.multiply(constant, ops.power(base, exponent))
            continue
        is_below = is_negative(exponent) or (
            applies(exponent, ops.add) and all(map(is_negative, exponent.arguments))
        )
        exponent = _negated(exponent) if is_below else exponent
        group = position if type(exponent) is int else _key(exponent)
        sides[is_below].setdefault(group, (exponent, []))[1].append(base)
    top, bottom = (
        [ops.power(ops.multiply(*bases), exponent) for exponent, bases in side.values()] for side in sides
    )
    bells = [fn.exp(exponent) for base, exponent in powers if base is None]
    if not any(isinstance(each, Expr) for each in bottom):
        return ops.multiply(ops.divide(constant, ops.multiply(*bottom)), *top, *bells)
    above, below = constant.as_integer_ratio() if isinstance(constant, int | Fraction) else (constant, 1)
    if not top and above == 1:
        top, bells = bells, []
    quotient = ops.divide(ops.multiply(abs(above), *top), ops.multiply(below, *bottom))  # type: ignore[arg-type]
    return ops.multiply(-1 if is_negative(above) else 1, quotient, *bells)


def _of_exponential(exponent: Term) -> SymbolicPowers:
    """`exp(k log(x))` is a power of x."""
    parts = exponent.arguments if applies(exponent, ops.multiply) else (exponent,)
    for log in parts:
        if applies(log, fn.log):
            return [(log.arguments[0], ops.multiply(*(each for each in parts if each is not log)))]
    return [(None, exponent)]


def _with_roots_joined(powers: SymbolicPowers) -> SymbolicPowers:
    """A number's root joins a like one, as in `sqrt(2 * pi)`, since alone it would become a float."""
    roots = [power for base, power in powers if isinstance(base, Expr) and type(power) is Fraction]
    result: SymbolicPowers = []
    for base, power in powers:
        is_root = isinstance(base, int) and isinstance(power, Fraction)
        like = [each for each in roots if is_root and type(ops.subtract(power, each)) is int]
        root = min(like, key=lambda each: abs(each - power), default=None)  # type: ignore[operator]
        result += [(base, power)] if root is None else [(base, root), (base, ops.subtract(power, root))]
    return result


def _rank(power: tuple[Term | None, Term]) -> tuple[bool, str]:
    """In a product, plain letters come first, in the order of the alphabet."""
    base, exponent = power
    return (False, base.name) if isinstance(base, Variable) and type(exponent) is int else (True, "")


def _negated(term: Term) -> Term:
    return ops.add(*map(ops.negate, term.arguments)) if applies(term, ops.add) else ops.negate(term)


def _primes(term: Term) -> SymbolicPowers:
    """So that the roots of numbers cancel too. A large one is left whole."""
    if not isinstance(term, int | Fraction) or term == 0:
        return [(term, 1)]
    powers: SymbolicPowers = [(-1, 1)] * (term < 0)
    for whole, power in (abs(term.numerator), 1), (term.denominator, -1):
        factors = flint.fmpz(whole).factor() if whole < 2**40 else [(whole, 1)]
        powers += [(int(prime), power * int(count)) for prime, count in factors]
    return powers


def _rational(term: Term) -> Term:
    """A float within rounding of a short fraction is that fraction, as the square of `sqrt(2)` is."""
    if not isinstance(term, float) or not math.isfinite(term):
        return term
    near = Fraction(term).limit_denominator(10**4)
    return settle(near) if abs(term) < 1e4 and math.isclose(near, term, rel_tol=2e-15) else term


def _fraction(number: Any) -> Term:
    return settle(Fraction(int(number.p), int(number.q)))


def _key(term: Term | None) -> object:
    """Equal for terms that are written alike."""
    return (term.operator, *map(_key, term.arguments)) if isinstance(term, Apply) else term


def _complexity(term: Term) -> tuple[int, float]:
    """A form from which a letter has cancelled is simpler, however long."""
    return len(variables_of([term])), _length(term)


def _length(term: Term) -> float:
    """About how many signs it has. A minus costs less than a name."""
    if isinstance(term, Apply):
        return (term.operator not in (ops.add, ops.multiply)) / 2 + sum(map(_length, term.arguments))
    return 0.1 if ops.is_number(term, -1) else 1


def decided(term: Term) -> Term | None:
    """A comparison that the ranges of its sides settle, or the side that a `max` always takes."""
    if not isinstance(term, Apply) or len(term.arguments) != 2:
        return None
    first, second = term.arguments
    if term.operator not in (*ops.COMPARISONS, ops.maximum):
        return None
    gap = ops.subtract(second, first)
    low, high, side = *bounds(gap)[:2], sign(gap)
    if term.operator is ops.maximum:
        return second if low >= 0 else first if high <= 0 else None
    if term.operator is ops.less:
        return True if side > 0 else False if high <= 0 else None
    if term.operator is ops.at_most:
        return True if low >= 0 else False if side < 0 else None
    return term.operator is ops.unequal if side else None
