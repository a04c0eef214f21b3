"""What a statement requires of each row, as events in the row's cells."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bayeslang.data.table import Column, has_columns, is_data
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Operator, Term, size_of
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.vectors import Position, take
from bayeslang.numerics.arithmetic import Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.render.constants import listing, shown

finite = Operator("finite", lambda x: np.isfinite(to_float(x)))
defined = Operator("defined", lambda x: ~np.isnan(to_float(x)))
_SYMBOLS = {ops.divide: "the division", ops.power: "the power or root"}


class Check(NamedTuple):
    """`event` holds in each row where `guard` does. The complaint follows the cells that break it."""

    event: Term
    guard: Term
    complaint: str
    hint: str | None = None

    @property
    def holds(self) -> Term:
        return ops.either(self.event, ops.negation(self.guard))


def of_terms(
    terms: Iterable[Term], guard: Term = True, seen: set[tuple[Apply, Term]] | None = None
) -> list[Check]:
    """That arithmetic is defined and lookups succeed, innermost first."""
    found, seen = [], set() if seen is None else seen
    for node in filter(has_columns, terms):
        if isinstance(node, Apply) and (node, guard) not in seen:
            seen.add((node, guard))
            for position, argument in enumerate(node.arguments):
                found += of_terms([argument], ops.both(guard, _reaches(node, position)), seen)
            found += _of_node(node, guard)
    return found


def _of_node(node: Apply, guard: Term) -> Iterator[Check]:
    if node.operator is take:
        yield from _of_index(node.arguments[1], size_of(node.arguments[0]) or 0, guard)
    elif node.operator is ops.select:
        yield from _of_branch(node.arguments[0], len(node.arguments) - 1, guard)
    elif _can_fail(node.operator) and is_data(node):
        name = _SYMBOLS.get(node.operator, f"`{node.operator.name}`")
        hint = "leave such rows out with `data NAME = TABLE where …`"
        yield Check(finite(node), guard, f"{name} is undefined or infinite there", hint)
    elif node.operator in (ops.add, ops.multiply) and is_data(node):
        yield Check(defined(node), guard, "the arithmetic on an infinite cell is undefined there")


def _can_fail(operator: Operator) -> bool:
    """Whether finite arguments can give no finite value."""
    return operator is fn.exp or not operator.rules.keys().isdisjoint(("domain", "divisor", "poles"))


def _reaches(node: Apply, position: int) -> Term:
    """The rows in which an argument matters."""
    if node.operator is ops.select and position:
        return _chooses(node.arguments[0], position - 1)
    if node.operator in (ops.both, ops.either):
        before = node.operator(*filter(is_data, node.arguments[:position]))
        return before if node.operator is ops.both else ops.negation(before)
    return True


def _chooses(index: Term, branch: int) -> Term:
    return ops.equal(index, branch) if is_data(index) else True


def _of_branch(index: Term, count: int, guard: Term) -> Iterator[Check]:
    if count != 2 or isinstance(getattr(index, "operator", None), Position):
        yield from _of_index(index, count, guard)


def _of_index(index: Term, count: int, guard: Term) -> Iterator[Check]:
    if not is_data(index):
        return
    if isinstance(index, Apply) and isinstance(index.operator, Position):
        keys = sorted(index.operator.positions, key=index.operator.positions.__getitem__)
        yield Check(ops.at_most(0, index), guard, f"it must be one of {listing(keys)}")
    else:
        inside = ops.both(ops.at_most(0, index), ops.less(index, count), _whole(index))
        yield Check(inside, guard, f"the list has no such element: it has {count}")


def _whole(term: Term) -> Term:
    return ops.equal(fn.floor(term), term)


def of_range(
    term: Term, domain: tuple[Term, Term, bool, bool], whole: bool, subject: str, guard: Term
) -> Iterator[Check]:
    """The ends may be terms; those with unknowns are left to inference."""
    low, high, low_closed, high_closed = domain
    ends = [
        (low, "at least" if low_closed else "above", low_closed, low, term),
        (high, "at most" if high_closed else "below", high_closed, term, high),
    ]
    if whole and is_data(term):
        yield Check(_whole(term), guard, f"{subject} must be a whole number")
    if is_data(term) and (ops.is_infinite(low) or ops.is_infinite(high)):
        yield Check(finite(term), guard, f"{subject} must be finite")
    for end, words, closed, lesser, greater in ends:
        if ops.is_infinite(end):
            continue
        if is_data(event := (ops.at_most if closed else ops.less)(lesser, greater)):
            bound = "the bound in its row" if isinstance(end, Expr | np.ndarray) else shown(end)
            bound = f"`{end.name}`" if isinstance(end, Column) else bound
            yield Check(event, guard, f"{subject} must be {words} {bound}")


def of_law(law: Law, value: Term | None, guard: Term) -> Iterator[Check]:
    """That parameters are in their domains, and `value`, unless it is None, in the support."""
    if isinstance(law, Switch):
        yield from of_terms([law.index], guard)
        yield from _of_branch(law.index, len(law.branches), guard)
        for i, branch in enumerate(law.branches):
            decided = value if is_data(law.index) else None
            yield from of_law(branch, decided, ops.both(guard, _chooses(law.index, i)))
    elif isinstance(law, Mixture):
        for weight, component in zip(law.weights, law.components, strict=True):
            yield from of_terms([weight], guard)
            yield from of_range(weight, Interval(0, 1), False, "a probability", guard)
            yield from of_law(component, None, guard)
    else:
        yield from of_terms(law.terms, guard)
    if isinstance(law, Truncated):
        yield from of_law(law.base, value, guard)
        if value is not None:
            yield from of_range(
                value, (law.low, law.high, True, True), False, "under `where` the value", guard
            )
    if isinstance(law, Parametric):
        yield from _of_family(law, value, guard)
    elif is_data(value) and (values := listed_values(law)):
        yield from _of_index(Position(values)(value), len(values), guard)


def _of_family(law: Parametric, value: Term | None, guard: Term) -> Iterator[Check]:
    family, terms = law.family, law.parameters
    names = [f"the `{parameter.name}` of `{family.name}`" for parameter in family.parameters]
    for parameter, term, name in zip(family.parameters, terms, names, strict=True):
        yield from of_range(term, parameter.domain, parameter.whole, name, guard)
    for order in family.orders:
        below = (-math.inf, terms[order.greater], True, not order.strict)
        yield from of_range(terms[order.lesser], below, False, names[order.lesser], guard)
    if value is not None:
        support = (*law.ends, not family.excludes_zero, True)
        yield from of_range(value, support, not family.has_density, f"a value of `{family.name}`", guard)


def listed_values(law: Law) -> list[Value]:
    """The values of a law that lists them all; otherwise none."""
    if isinstance(law, Categorical):
        return law.values.tolist()  # type: ignore[no-any-return]
    if isinstance(law, PointMass):
        return [] if isinstance(law.value, Expr | np.ndarray) else [law.value]
    parts = list(map(listed_values, law.alternatives)) if isinstance(law, Mixture | Switch) else []
    return list(dict.fromkeys(value for part in parts for value in part)) if all(parts) else []
