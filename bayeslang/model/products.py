"""Terms as products of powers, in which a shared scale cancels and independent factors stand apart."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayeslang.distributions.parameters import POSITIVE
from bayeslang.model import operators as ops
from bayeslang.model.algebra import same
from bayeslang.model.expression import Apply, Expr, Operator, Term, Walk, applies, never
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


def factorised(term: Term, exponent: Number = 1, levels: int = _LEVELS) -> Product:
    """`term^exponent`, looking into this many levels of sums."""
    parts = [_of_power(*power, levels) for power in powers(term, exponent)]
    return parts[0] if len(parts) == 1 else _product(parts)


def powers(term: Term, exponent: Number = 1, is_positive: bool = False) -> list[tuple[Term, Number]]:
    """Bases and exponents whose product is `term^exponent`.

    A power that is not whole is spread over factors only if each `is_positive`.
    """
    if isinstance(term, Apply) and (is_positive or type(exponent) is int):
        check_time()
        operator, (first, *rest) = term.operator, term.arguments
        if operator is ops.multiply:
            return [power for factor in term.arguments for power in powers(factor, exponent, is_positive)]
        if operator is ops.divide:
            return powers(first, exponent, is_positive) + powers(rest[0], -exponent, is_positive)
        if operator is ops.power and not isinstance(rest[0], (Expr, np.ndarray)):
            return powers(first, arithmetic.multiply(rest[0], exponent), is_positive)
    return [(term, exponent)]


def _of_power(base: Term, exponent: Number, levels: int) -> Product:
    """What all the parts of a sum share is taken out of it."""
    if not isinstance(base, Expr):
        return Product(base if exponent == 1 else arithmetic.power(base, exponent))
    if levels and type(exponent) is int and applies(base, ops.add) and isinstance(base.arguments[0], Expr):
        parts = [factorised(argument, 1, levels - 1) for argument in base.arguments]
        if common := _common(parts):
            divisor = Product(1, tuple((factor, -power) for factor, power in common))
            rest = ops.add(*(_product([part, divisor]).term for part in parts))
            return factorised(ops.multiply(Product(1, common).unit, rest), exponent, 0)
    return Product(1, ((base, exponent),))


def _product(factors: Iterable[Product]) -> Product:
    constant: Value = 1
    merged: dict[Expr, Number] = {}
    for factor in factors:
        constant = arithmetic.multiply(constant, factor.constant)
        for base, exponent in factor.powers:
            known = next((other for other in merged if same(other, base)), base)
            merged[known] = arithmetic.add(merged.get(known, 0), exponent)
    return Product(constant, tuple(power for power in merged.items() if power[1] != 0))


def _common(parts: list[Product]) -> Powers:
    return tuple(
        (base, exponent)
        for base, exponent in parts[0].powers
        if all(any(e == exponent and same(b, base) for b, e in part.powers) for part in parts[1:])
    )


def monomial(term: Term, variable: Expr) -> tuple[Term, Number] | None:
    """`term` as `coefficient × variable^exponent`, for a positive variable or an atom of one."""
    return Walk(partial(_monomial, variable))(term)  # type: ignore[no-any-return]


def _monomial(variable: Expr, term: Term, of: Walk[Any]) -> tuple[Term, Number] | None:
    if same(term, variable):
        return 1, 1
    if not isinstance(term, Expr) or term.variables.isdisjoint(variable.variables):
        return term, 0
    if not isinstance(term, Apply) or term.operator not in (ops.add, ops.multiply, ops.divide, ops.power):
        return None
    parts = list(map(of, term.arguments))
    if None in parts:
        return None
    coefficients, exponents = zip(*parts, strict=True)
    coefficient = term.operator(*coefficients)
    if term.operator is ops.multiply:
        return coefficient, reduce(arithmetic.add, exponents)
    if term.operator is ops.divide:
        return coefficient, arithmetic.subtract(*exponents)
    if term.operator is ops.add:
        present = {e for c, e in zip(coefficients, exponents, strict=True) if not never(c)}
        return (coefficient, present.pop()) if len(present) == 1 else None
    power = term.arguments[1]
    if isinstance(power, (Expr, np.ndarray)):
        return None
    return coefficient, arithmetic.multiply(exponents[0], power)
