"""Conditioning: given the others, a variable's own distribution function removes it from an integral.

An indicator on a grid gives few digits. Solving the event for a variable that nothing else depends on,
and taking that variable's probability, leaves a smooth integrand and one dimension fewer.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.graphs import linked_groups
from bayeslang.model import operators as ops
from bayeslang.model.algebra import derivative
from bayeslang.model.events import without_not
from bayeslang.model.expression import (
    Expr,
    Point,
    Term,
    Variable,
    applies,
    as_numeric,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.factor_rows import as_rows
from bayeslang.model.factors import Censored, Potential
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.preimages import preimages
from bayeslang.model.ranges import is_discrete
from bayeslang.model.solving import cuts_of, holds_on, solve_as, solve_linear
from bayeslang.numerics.arithmetic import Floats, Numeric, abs, is_exact, to_float, where
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, ZERO, Weight

_FEW = 6


class Conditional(NamedTuple):
    """A probability or density given all but the variables solved for."""

    at: Callable[[Point], Weight]
    sources: list[Term]
    """Terms whose jumps and kinks include those of the function."""

    def as_factor(self, variables: Sequence[Variable]) -> Potential:
        """`variables` are all that it depends on."""
        return Potential(lambda *x: self.at(Point(dict(zip(variables, x, strict=True)), 1)), *variables)


def conditional_probability(event: Term, solvable: dict[Variable, Law]) -> Conditional | None:
    """None unless each part of the event mentions one of `solvable`, and can be solved for it."""
    present = [variable for variable in variables_of([event]) if variable in solvable]
    if not present:
        return Conditional(lambda point: Weight.of(point.value(event) != 0), [event])
    if len(present) == 1 and (solved := _solved(event, present[0], solvable[present[0]])):
        return solved
    if not applies(event := without_not(event), ops.both) and not applies(event, ops.either):
        return None
    linked = linked_groups(event.arguments, lambda part: [v for v in variables_of([part]) if v in solvable])
    if len(linked) == 1:
        return None
    groups = [event.operator(*group) for group in linked]
    return _all_of(groups, solvable) if event.operator is ops.both else _any_of(groups, solvable)


def solved_for_most(event: Term, candidates: dict[Variable, Law]) -> tuple[list[Variable], Conditional]:
    """For all the candidates, or all but one, or else as many as one pass can. The best come first."""
    for left_out in (None, *reversed(candidates)):
        solvable = {v: law for v, law in candidates.items() if v is not left_out}
        if conditional := conditional_probability(event, solvable):
            return list(solvable), conditional
    best = conditional_probability(event, solvable := {})
    for variable, law in candidates.items():
        if conditional := conditional_probability(event, solvable | {variable: law}):
            solvable[variable], best = law, conditional
    assert best is not None
    return list(solvable), best


def _all_of(events: list[Term], solvable: dict[Variable, Law]) -> Conditional | None:
    if len(events) > _FEW and (together := _at_once(events, solvable)):
        return together
    parts = [part for event in events if (part := conditional_probability(event, solvable))]
    if len(parts) < len(events):
        return None
    sources = [source for part in parts for source in part.sources]
    return Conditional(lambda point: reduce(Weight.__mul__, (part.at(point) for part in parts)), sources)


def _at_once(events: list[Term], solvable: dict[Variable, Law]) -> Conditional | None:
    """Many variables of one family, each on one side of a limit, are one censored observation."""
    draws = []
    for event in events:
        present = [variable for variable in variables_of([event]) if variable in solvable]
        law = solvable[present[0]] if len(present) == 1 else None
        if (
            not isinstance(law, Parametric)
            or law.is_discrete
            or not (span := solve_linear(event, present[0]))
        ):
            return None
        draws.append(Censored(law, *span))
    if len({cast(Parametric, draw.law).family for draw in draws}) > 1 or any(draw.size for draw in draws):
        return None
    return Conditional(as_rows(draws).map(rounded).likelihood, [])


def _any_of(events: list[Term], solvable: dict[Variable, Law]) -> Conditional | None:
    """Adds up the chances that each is the first to hold, so that nothing cancels."""
    holds = [part for event in events if (part := conditional_probability(event, solvable))]
    fails = [part for event in events if (part := conditional_probability(ops.negation(event), solvable))]
    if len(holds) + len(fails) < 2 * len(events):
        return None

    def at(point: Point) -> Weight:
        total, none_yet = ZERO, ONE
        for held, failed in zip(holds, fails, strict=True):
            total, none_yet = total + none_yet * held.at(point), none_yet * failed.at(point)
        return total

    return Conditional(at, [source for part in holds for source in part.sources])


def _solved(event: Term, unknown: Variable, law: Law) -> Conditional | None:
    whole = law.is_discrete
    intervals = solve_as(event, unknown, whole)
    if intervals is None or any(size_of(end) for interval in intervals for end in interval):
        return None if whole else _by_pieces(event, unknown, law)

    def at(point: Point) -> Weight:
        spans = (Interval(_end_at(low, point), _end_at(high, point)) for low, high in intervals)
        return reduce(Weight.__add__, (_chance(law, span, point) for span in spans)) if intervals else ZERO

    return Conditional(at, _meetings([end for interval in intervals for end in interval], law))


def _end_at(end: Term, point: Point) -> Numeric:
    """Solving divides only by what is never 0, so 0 over 0 is 0 over a number that has underflowed."""
    value: Numeric = point.value(end)
    if applies(end, ops.divide) and np.any(is_zero := point.value(end.arguments[0]) == 0):
        return where(is_zero, 0.0, value)
    return value


def _chance(law: Law, span: Interval, point: Point) -> Weight:
    """In a closed form, the error also counts the rounding of the ends that were solved for."""
    mass = law.chance(span, point)
    if point.ndim or mass.exact is not None or mass.is_zero or law.is_discrete:
        return mass
    low, high = (
        end if is_exact(end) or np.isinf(to_float(end)) else np.nextafter(to_float(end), side * np.inf)
        for end, side in zip(span[:2], (-1, 1), strict=True)
    )
    wider = law.chance(Interval(low, high), point)
    return Weight(mass.log, mass.error + abs(wider.log - mass.log), mass.method)


def _meetings(places: list[Term], law: Law) -> list[Term]:
    """Terms that break where two of `places`, or one and an end of the support, meet."""
    finite = [end for end in (*places, *law.ends) if isinstance(end, Expr) or abs(as_numeric(end)) < math.inf]
    pairs = ((a, b) for i, a in enumerate(finite[: len(places)]) for b in finite[i + 1 :])
    return [*places, *law.terms, *(ops.less(a, b) for a, b in pairs)]


def _by_pieces(event: Term, unknown: Variable, law: Law) -> Conditional | None:
    """For cuts whose order differs from point to point."""
    if (places := cuts_of(event, unknown)) is None:
        return None

    def at(point: Point) -> Weight:
        low, high = (to_float(point.value(end)) for end in law.ends)
        inside = (np.fmax(np.fmin(to_float(point.value(place)), high), low) for place in places)
        total = ZERO
        for a, b in pairwise(np.sort(np.broadcast_arrays(low, high, *inside), axis=0)):
            if np.any(holds := (a < b) & holds_on(event, unknown, piece := Interval(a, b), point)):
                total += Weight.where(holds, _chance(law, piece, point), ZERO)
        return total

    return Conditional(at, [event, *_meetings(places, law)])


def _is_straight(term: Term, variable: Variable) -> bool:
    """Whether a term is linear between its kinks."""
    slope = derivative(term, variable)
    return is_discrete(slope) or variable not in variables_of([slope])


def conditional_density(
    term: Term,
    target: Variable,
    unknown: Variable,
    law: Law,
    log_density: Callable[[Point], Floats],
    region: Conditional,
) -> Conditional | None:
    """The density of `term` at `target`: that of `unknown` at each root over the slope, times `region`."""
    roots = preimages(term, target, unknown)
    if roots is None or any(size_of(root) is not None for root in roots):
        return None
    if len(roots) > 1 and len(variables_of([term])) > 1 and not _is_straight(term, unknown):
        return None  # Where two roots meet the integrand has a pole, and floats cannot come near enough.
    slope = derivative(term, unknown)

    def at(point: Point) -> Weight:
        goal, seen = point.known[target], list[Floats]()
        total: Floats = -np.inf
        for root in roots:
            x = to_float(point.value(root)) + 0.0 * goal
            there = point.extended({unknown: x})
            rise = np.abs(to_float(there.value(slope)))
            solves = np.abs(to_float(there.value(term)) - goal) <= 1e-7 * (np.abs(goal) + rise * np.abs(x))
            for earlier in seen:
                solves &= x != earlier
            seen.append(x)
            log = log_density(there) - np.log(rise) + region.at(there).log
            total = np.logaddexp(total, np.where(solves & (log == log), log, -np.inf))
        return Weight(total, 1e-13)

    moved = [substitute(source, {unknown: root}) for root in roots for source in (term, *region.sources)]
    return Conditional(at, [*moved, *_meetings(roots, law)])
