"""What a model's laws take for granted of its symbols, such as that a count is whole and not negative."""

import math
from collections.abc import Iterator

from bayeslang.distributions.parameters import POSITIVE
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.algebra import structure
from bayeslang.model.expression import Apply, Expr, Substitution, Term, applies, never
from bayeslang.model.factors import Factor, NormalSummary, ObservedDraws
from bayeslang.model.inputs import Letter, is_given, letters_in
from bayeslang.model.laws import Dirichlet, Law, Parametric
from bayeslang.model.vectors import elements
from bayeslang.numerics.interval import LINE, Interval

_Need = tuple[Term, Interval, bool]
"""A term, its range, and whether it is whole."""


def assumed(network: Network) -> tuple[Substitution, Substitution]:
    """A change that gives each symbol, and each parameter made of symbols, a letter that has its range.

    The second change puts such parameters back.
    """
    needs = [each for law in network.laws.values() for each in _of_law(law)]
    needs += [each for factor in network.factors for each in _of_factor(factor)]
    groups: dict[object, list[tuple[Expr, Interval, bool]]] = {}
    for term, interval, is_whole in (part for need in needs for part in _in_parts(*need)):
        groups.setdefault(structure(term), []).append((term, interval, is_whole))
    letters: dict[Expr, Letter] = {}
    for group in groups.values():
        terms, intervals, are_whole = zip(*group, strict=True)
        letter = Letter(getattr(terms[0], "name", "…"), _narrowest(intervals), any(are_whole))
        letter.serial = min(each.serial for each in terms[0].variables)
        letters |= dict.fromkeys(terms, letter)
    plain = Substitution({term: letter for term, letter in letters.items() if isinstance(term, Letter)})
    back = {letter: plain(term) for term, letter in letters.items() if isinstance(term, Apply)}
    return Substitution(letters), Substitution(back)


def _narrowest(intervals: tuple[Interval, ...]) -> Interval:
    low = max(intervals, key=lambda each: (each.low, not each.low_closed))
    high = min(intervals, key=lambda each: (each.high, each.high_closed))
    return Interval(low.low, high.high, low.low_closed, high.high_closed)


def _of_law(law: Law) -> Iterator[_Need]:
    """A parameter at the end of its range would make the law improper, or a point."""
    if isinstance(law, Dirichlet):
        yield law.alphas, POSITIVE, False
    if isinstance(law, Parametric):
        for (_, domain, is_whole), term in zip(law.family.parameters, law.parameters, strict=True):
            yield term, domain if is_whole else Interval(*domain[:2], False, False), is_whole


def _of_factor(factor: Factor) -> Iterator[_Need]:
    if not isinstance(factor, ObservedDraws):
        return
    law = factor.law
    yield from _of_law(law)
    if isinstance(law, Parametric):
        yield factor.data[0], Interval(law.support.low, math.inf, law.is_whole, False), law.is_whole
    if isinstance(factor, NormalSummary) and factor.scatter is not None and not never(factor.scatter):
        yield factor.weight, Interval(2, math.inf, True, False), False  # A sample's sd takes two values.
        yield factor.scatter, POSITIVE, False
    else:
        yield factor.weight, POSITIVE, False


def _in_parts(term: Term, interval: Interval, is_whole: bool) -> Iterator[tuple[Expr, Interval, bool]]:
    """The symbols of a positive product, such as `sigma / sqrt(n)`, are taken to be positive too."""
    if not isinstance(term, Expr) or not letters_in(term) or (interval[:2] == LINE[:2] and not is_whole):
        return
    if term.size is None and is_given(term):
        yield term, interval, is_whole
    if term.size is not None:
        parts = elements(term)
    elif interval == POSITIVE and applies(term, ops.power) and not ops.is_even(term.arguments[1]):
        parts = [term.arguments[0]]
    elif interval == POSITIVE and (applies(term, ops.multiply) or applies(term, ops.divide)):
        is_turned = not isinstance(first := term.arguments[0], Expr) and ops.less(first, 0)
        parts = [] if is_turned else list(term.arguments)
    else:
        return
    for part in parts:
        yield from _in_parts(part, interval, is_whole)
