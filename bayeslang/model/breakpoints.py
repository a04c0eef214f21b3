"""Where a term jumps, bends or has a pole as one variable moves."""

from typing import NamedTuple

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, is_function_of, subterms
from bayeslang.model.expression import (
    Apply,
    Expr,
    Pairs,
    Term,
    Variable,
    applies,
    mentions,
    rule_of,
)
from bayeslang.model.preimages import preimages
from bayeslang.model.ranges import is_discrete, sign


class Breakpoints(NamedTuple):
    """Where a term may jump or bend, as one variable moves: at `points`, and at the zeros of `unsolved`.

    The points are terms in the other variables. Some may be spurious, or NaN.
    """

    points: list[Term]
    unsolved: list[Term]


def breakpoints(term: Term, variable: Variable, kinks: bool = True, poles: bool = True) -> Breakpoints:
    found = Breakpoints([], [])
    for part in subterms(term):
        if is_function_of(part, variable):
            for left, right in [*meetings(part, kinks), *(_poles(part) if poles else ())]:
                if mentions(left, variable) or mentions(right, variable):
                    _equate(left, right, variable, found)
    return found


def pole_terms(term: Term) -> list[Term]:
    """The parts at whose zeros a term divides by zero or takes its logarithm."""
    return list(
        dict.fromkeys(
            zero for part in applications(term) for zero, _ in _poles(part) if isinstance(zero, Expr)
        )
    )


def meetings(term: Apply, kinks: bool) -> Pairs:
    """The pairs of terms at whose meeting an operator jumps or, if `kinks`, bends or jumps yet again."""
    rules, arguments = term.operator.rules, term.arguments
    pairs = rules["jumps"](*arguments) if "jumps" in rules else []
    if kinks and "kinks" in rules:
        pairs += rules["kinks"](*arguments)
    if kinks and "repeated_jumps" in rules and not all(map(is_discrete, arguments)):
        pairs.append((rules["repeated_jumps"](*arguments), 0))
    return pairs


def repeats_jumps(term: Term) -> bool:
    return any(rule_of(part, "repeated_jumps") for part in subterms(term))


def _poles(term: Apply) -> Pairs:
    rule = rule_of(term, "poles")
    return [(root, 0) for zero in rule(*term.arguments) for root in _vanishing(zero)] if rule else []


def _vanishing(term: Term) -> list[Term]:
    """The parts of a term that can pass through zero and take it along."""
    if applies(term, fn.absolute) or (applies(term, ops.power) and sign(term.arguments[1]) > 0):
        return _vanishing(term.arguments[0])
    if applies(term, ops.multiply):
        return [root for factor in term.arguments for root in _vanishing(factor)]
    return [] if sign(term) else [term]


def _equate(left: Term, right: Term, variable: Variable, found: Breakpoints) -> None:
    if mentions(right, variable):
        left, right = (ops.subtract(left, right), 0) if mentions(left, variable) else (right, left)
    points = preimages(left, right, variable)
    if points is None:
        found.unsolved.append(ops.subtract(left, right))
    else:
        found.points.extend(points)
