"""Numerically stable forms, as rewrites: `1 / (1 + exp(-x))` written out is as good as `logistic(x)`.

A term saturates where it can overflow, underflow or round to 1 while its logarithm is still ordinary. Each
operator that does so has a `log` rule, and a `complement` rule if its value is a probability.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import all_same, applications, collected, degree
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Reduction,
    Term,
    Variable,
    Walk,
    applies,
    rewriter,
    rule_of,
    size_of,
    substitute,
)
from bayeslang.model.ranges import bounds, is_whole
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.weight import log_sum_exp

_MOST_LINKS = 4
"""The complement of a polynomial in k probabilities has up to 2^k parts."""

log_add_exp: Operator = Operator(
    "logaddexp",
    lambda *logs: reduce(np.logaddexp, map(to_float, logs)),
    derivative=lambda i, *logs: fn.exp(ops.subtract(logs[i], log_add_exp(*logs))),
)
_log_sum_exp: Operator = Reduction(
    "logsumexp",
    lambda logs: log_sum_exp(to_float(logs)),
    adjoint=lambda g, _, logs: ops.multiply(g, fn.exp(ops.subtract(logs, _log_sum_exp(logs)))),
)


def saturates(*terms: Term) -> bool:
    return any(map(_is_exponential, applications(*terms)))


def _is_exponential(term: Apply) -> bool:
    if term.operator is not ops.power:
        return "log" in term.operator.rules
    exponent = term.arguments[1]
    return isinstance(exponent, Expr) and not is_whole(exponent)  # A whole power may be exact.


def stable(term: Term) -> Term:
    """The same term, with its logarithms, ratios and complements of saturating parts in stable forms."""
    if not saturates(term):
        return term

    def rewrite(part: Term) -> Term | None:
        if applies(part, fn.log) and saturates(part.arguments[0]):
            return log_of(change(part.arguments[0]))
        if applies(part, ops.divide) and _is_saturating_sum(part.arguments[1]):
            return _ratio(*map(change, part.arguments))
        if applies(part, ops.power) and ops.is_number(part.arguments[1], -1):
            return change(ops.divide(1, part.arguments[0])) if _is_saturating_sum(part.arguments[0]) else None
        if (subtracted := _subtracted_from_one(part)) is not None:
            inner = change(subtracted)
            return complement(inner) if _is_link(inner) else None
        return None

    change = rewriter(rewrite)
    return change(term)


def log_of(term: Term) -> Term:
    """The logarithm of a term that is not negative."""
    return Walk(_log)(term)


def _log(term: Term, of: Walk[Term]) -> Term:
    if not isinstance(term, Apply) or not saturates(term):
        return fn.log(term)
    operator, arguments = term.operator, term.arguments
    if rule := operator.rules.get("log"):
        return rule(*arguments)
    if "picks" in operator.rules:
        return _inside_picks(term, of)
    if operator is ops.multiply:
        apart, rest = _saturating_factors(term)
        return ops.add(fn.log(rest), *map(of, apart))
    if operator is ops.divide and _is_not_negative(arguments[1]):
        return ops.subtract(*map(of, arguments))
    if operator is ops.power and _is_not_negative(arguments[0]):
        return ops.multiply(arguments[1], of(arguments[0]))
    if operator is vectors.total and _is_not_negative(arguments[0]):
        return _log_sum_exp(of(arguments[0]))
    return _log_of_sum(term, of) if operator is ops.add else fn.log(term)


def _log_of_sum(term: Apply, of: Walk[Term]) -> Term:
    if (subtracted := _subtracted_from_one(term)) is not None and (rest := _expanded(subtracted)) is not None:
        return of(rest)
    if not all(map(_is_not_negative, term.arguments)):
        return fn.log(term)
    first, *others = term.arguments
    if ops.is_number(first, 1):
        return fn.softplus(of(ops.add(*others)))
    return log_add_exp(*map(of, term.arguments))


def complement(p: Term) -> Term:
    """1 - p, for a probability."""
    expanded = _expanded(p)
    return collected(ops.subtract(1, p)) if expanded is None else expanded


def _expanded(p: Term) -> Term | None:
    """1 - p as a sum of products in which nothing cancels; None where no such form is known.

    If p is linear in a link L, it is `p0 (1 - L) + p1 L`, so 1 - p is `(1 - p0) (1 - L) + (1 - p1) L`.
    """
    if not isinstance(p, Apply) or not saturates(p):
        return None
    if rule := p.operator.rules.get("complement"):
        return rule(*p.arguments)
    if "picks" in p.operator.rules and "linear_in" in p.operator.rules:
        return _inside_picks(p, complement)
    if (subtracted := _subtracted_from_one(p)) is not None:
        return subtracted
    links = [part for part in applications(p) if _is_link(part)]
    if not 0 < len(links) <= _MOST_LINKS:
        return None
    link, stand_in = links[0], Variable("link", links[0].size)
    if degree(linear := substitute(p, {link: stand_in}), stand_in) != 1:
        return None
    without, within = (complement(substitute(linear, {stand_in: end})) for end in (0, 1))
    return ops.spread(ops.add(ops.multiply(without, complement(link)), ops.multiply(within, link)), p.size)


def _is_link(term: Term) -> bool:
    """Whether a term is a probability whose complement has a form of its own."""
    return bool(rule_of(term, "complement") and (known := bounds(term)).low >= 0 and known.high <= 1)


def _ratio(top: Term, bottom: Term) -> Term:
    """With `a / (a + b)` as `logistic(log a - log b)`, and other ratios as a difference of logarithms."""
    if applies(top, ops.add) and saturates(top):
        return ops.add(*(_ratio(part, bottom) for part in top.arguments))
    apart, rest = _saturating_factors(top)
    parts = bottom.arguments if applies(bottom, ops.add) else ()
    for position, part in enumerate(parts):
        own, scale = _saturating_factors(part)
        if all_same(own, apart) and bounds(scale).low > 0:
            others = ops.add(*parts[:position], *parts[position + 1 :])
            return ops.multiply(
                ops.divide(rest, scale), fn.logistic(ops.subtract(log_of(part), log_of(others)))
            )
    return ops.multiply(rest, fn.exp(ops.subtract(ops.add(*map(log_of, apart)), log_of(bottom))))


def _saturating_factors(term: Term) -> tuple[list[Term], Term]:
    """Those that are not negative, and the product of the rest."""
    factors = term.arguments if applies(term, ops.multiply) else (term,)
    apart = [factor for factor in factors if saturates(factor) and _is_not_negative(factor)]
    return apart, ops.multiply(*(factor for factor in factors if not any(factor is x for x in apart)))


def _is_saturating_sum(term: Term) -> bool:
    if not (applies(term, ops.add) or applies(term, vectors.total)):
        return False
    return saturates(term) and all(map(_is_not_negative, term.arguments))


def _subtracted_from_one(term: Term) -> Term | None:
    if not applies(term, ops.add) or len(term.arguments) != 2 or not ops.is_number(term.arguments[0], 1):
        return None
    rest = ops.negate(term.arguments[1])
    return rest if _is_not_negative(rest) else None


def _inside_picks(term: Apply, function: Callable[[Term], Term]) -> Term:
    """A function of a term that picks one of its arguments. For `max` and `min` it must be increasing."""
    arguments, picks = list(term.arguments), term.operator.rules["picks"]
    arguments[picks] = (ops.spread(function(x), size_of(x)) for x in arguments[picks])
    return term.operator(*arguments)


def _is_not_negative(term: Term) -> bool:
    return bool(bounds(term).low >= 0)
