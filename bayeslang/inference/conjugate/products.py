"""Terms as products of powers, so that a scale shared by prior and data cancels."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from bayeslang.distributions.parameters import POSITIVE
from bayeslang.model import operators as ops
from bayeslang.model.algebra import same
from bayeslang.model.expression import Apply, Expr, Operator, Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number, Value
from bayeslang.numerics.limits import check_time

T = TypeVar("T")
_LEVELS = 2
"""Sums are simplified as they are built, so there is nothing to find further in."""
Powers = tuple[tuple[Expr, Number], ...]


class Product(NamedTuple):
    """`constant × Π base^exponent`."""

    constant: Value
    powers: Powers = ()

    @property
    def unit(self) -> Term:
        return ops.multiply(*(ops.power(base, exponent) for base, exponent in self.powers))

    @property
    def term(self) -> Term:
        return ops.multiply(self.constant, self.unit) if self.powers else self.constant


positive = Operator("positive", lambda x: x, bounds=lambda _: POSITIVE)
"""Marks a term that is known to be above 0, so that nothing searches for its zeros."""


def simplified(term: Term) -> Term:
    """`term` with like factors merged, and those that all parts of a sum share taken out."""
    return factorised(term).term if isinstance(term, Apply) else term


def quotient(top: Term, bottom: Term) -> Term:
    return simplified(ops.divide(top, bottom))


def square(term: Term) -> Term:
    return simplified(ops.power(term, 2))


def alike(items: Iterable[T], term_of: Callable[[T], Term]) -> list[list[T]]:
    """`items` in groups whose terms are written alike."""
    groups: list[tuple[Term, list[T]]] = []
    for item in items:
        check_time()
        term = term_of(item)
        if group := next((group for other, group in groups if same(other, term)), None):
            group.append(item)
        else:
            groups.append((term, [item]))
    return [group for _, group in groups]


def factorised(term: Term) -> Product:
    """Only whole powers are spread over factors, since their signs are not known."""
    if not isinstance(term, Expr):
        return Product(term)
    return _factorised(term, 1, _LEVELS)


def _factorised(term: Term, exponent: Number, levels: int) -> Product:
    """`term^exponent`, looking into this many levels of sums."""
    if not isinstance(term, Expr):
        return Product(term if exponent == 1 else arithmetic.power(term, exponent))
    if isinstance(term, Apply) and type(exponent) is int:
        operator, arguments = term.operator, term.arguments
        if operator is ops.multiply:
            return _product(_factorised(argument, exponent, levels) for argument in arguments)
        if operator is ops.divide:
            return _product(map(_factorised, arguments, (exponent, -exponent), (levels, levels)))
        if operator is ops.power and not isinstance(arguments[1], Expr | np.ndarray):
            return _factorised(arguments[0], arithmetic.multiply(arguments[1], exponent), levels)
        if operator is ops.add and levels and isinstance(arguments[0], Expr):
            parts = [_factorised(argument, 1, levels - 1) for argument in arguments]
            if common := _common(parts):
                divisor = Product(1, tuple((base, -power) for base, power in common))
                rest = ops.add(*(_product([part, divisor]).term for part in parts))
                return _factorised(ops.multiply(Product(1, common).unit, rest), exponent, 0)
    return Product(1, ((term, exponent),))


def _product(factors: Iterable[Product]) -> Product:
    constant: Value = 1
    powers: dict[Expr, Number] = {}
    for factor in factors:
        constant = arithmetic.multiply(constant, factor.constant)
        for base, exponent in factor.powers:
            known = next((other for other in powers if same(other, base)), base)
            powers[known] = arithmetic.add(powers.get(known, 0), exponent)
    return Product(constant, tuple(power for power in powers.items() if power[1] != 0))


def _common(parts: list[Product]) -> Powers:
    return tuple(
        (base, exponent)
        for base, exponent in parts[0].powers
        if all(any(e == exponent and same(b, base) for b, e in part.powers) for part in parts[1:])
    )
