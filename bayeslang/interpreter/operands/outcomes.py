"""Outcomes: which ones a statement draws, fresh copies of them, and the columns in their laws."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.graphs import reachable
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.kinds import LABEL, NUMERIC, kind_of
from bayeslang.interpreter.values.types import Outcome
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import (
    Apply,
    Expr,
    Substitution,
    Term,
    Variable,
    in_order,
    variables_of,
)
from bayeslang.model.laws import Law, Parametric, Switch
from bayeslang.model.ranges import possible_values
from bayeslang.numerics.limits import check_length

VARIABLE_COST = 20
"""A variable counts as this many elements of a list."""


def drawn(variables: Iterable[Variable]) -> list[Variable]:
    """The outcomes among `variables` and those that they depend on, parents first."""
    return in_order(
        reachable(_outcomes(variables), lambda each: _outcomes((*each.law.parents, *each.law.members)))
    )


def _outcomes(variables: Iterable[Variable]) -> list[Variable]:
    return [variable for variable in variables if type(variable) is Outcome]


def separated(outcomes: Sequence[Variable], splits: Callable[[Variable], bool]) -> Substitution:
    """Replaces the outcomes or unknowns that are lists, and that `splits` picks, by one for each element."""
    fresh: dict[Variable, Term] = {}
    for outcome in outcomes:
        law = outcome.law.map(Substitution(fresh)) if outcome.law.parents & fresh.keys() else outcome.law
        if outcome.size is not None and splits(outcome):
            check_length(outcome.size * VARIABLE_COST)
            fresh[outcome] = vectors.stack(*vectors.scalars(outcome, law, kind=type(outcome)))
        elif law is not outcome.law:
            fresh[outcome] = type(outcome)(outcome.name, outcome.size, law)
    return Substitution(fresh)


def goes_by_row(term: Term, variables: Iterable[Variable]) -> bool:
    """Whether each row of `term` needs only the same row of `variables`, were those lists."""
    variables = frozenset(variables)
    pending, seen = [term], set()
    while pending:
        part = pending.pop()
        if not isinstance(part, Apply) or part in seen or part.variables.isdisjoint(variables):
            continue
        seen.add(part)
        if part.operator is vectors.take and variables.isdisjoint(variables_of(part.arguments[:1])):
            pending.append(part.arguments[1])
        elif part.operator.elementwise:
            pending += part.arguments
        else:
            return False
    return True


def with_lists(scope: Scope, terms: Sequence[Term]) -> Sequence[Term]:
    """Terms with real lists for the columns in them and in the laws of their outcomes."""
    involved = drawn(variables_of(terms))
    inner = [term for outcome in involved for term in outcome.law.terms if data.has_columns(term)]
    if not inner and not any(map(data.has_columns, terms)):
        return terms
    read = data.materialise([*terms, *inner], scope.reads)
    for term in read:
        _check_comparisons(term)
    lists = dict(zip(inner, read[len(terms) :], strict=True))
    fresh: dict[Variable, Term] = {}
    for outcome in involved if inner else ():
        law = outcome.law.map(lambda term: lists.get(term, term) if isinstance(term, Expr) else term)
        _check_parameters(law := law.map(Substitution(fresh)))
        fresh[outcome] = Outcome(outcome.name, law.size, law)
    return list(map(Substitution(fresh), read[: len(terms)]))


def law_with_lists(scope: Scope, law: Law, terms: Sequence[Term]) -> tuple[Law, list[Term]]:
    """A law and some terms, `with_lists` for their columns."""
    draw, *read = with_lists(scope, [Outcome("draw", law.size, law), *terms])
    assert isinstance(draw, Outcome)
    return draw.law, read


def _check_parameters(law: Law) -> None:
    """Only once a column is read is it known to be text."""
    if isinstance(law, Parametric) and any(kind_of(term) not in NUMERIC for term in law.parameters):
        raise BayesError(f"a parameter of `{law.family.name}` is a column of text, not of numbers")
    if isinstance(law, Switch) and kind_of(law.index) not in NUMERIC:
        raise BayesError("a column of text stands where an event is needed", "compare it with a label")
    for part in law.alternatives:
        _check_parameters(part)


def _check_comparisons(term: Term) -> None:
    for part in subterms(term) if isinstance(term, Expr) else ():
        if isinstance(part, Apply) and part.operator in (ops.equal, ops.unequal):
            cells, other = sorted(part.arguments, key=lambda side: isinstance(side, Expr))
            is_text = isinstance(cells, np.ndarray) and kind_of(cells) == LABEL
            if is_text and kind_of(possible_values(other)) in NUMERIC:
                raise BayesError("a column of text is compared with a number, which it never equals")
