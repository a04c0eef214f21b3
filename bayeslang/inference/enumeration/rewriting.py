"""A network with its draws replaced by one unknown: the row of a table of all that is said about them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.inference.enumeration.counting import counted
from bayeslang.inference.enumeration.pools import ValuePool, needs_counting, pools_of, tangles
from bayeslang.inference.enumeration.symmetry import CannotCount
from bayeslang.inference.network import Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Substitution, Term, Variable, rewriter, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.laws import Categorical, Law
from bayeslang.numerics import arithmetic


def without_draws(network: Network, terms: Sequence[Term]) -> tuple[Network, list[Term]] | None:
    """The same evidence and the same distribution of the terms. None if the draws cannot be counted."""
    laws = ancestry(variables_of(terms) | network.informed, network.laws)
    pools = _draws(laws, [*terms, *(term for factor in network.factors for term in factor.terms)])
    if not pools:
        return None
    events, factors = _split(network.factors, pools)
    summaries = _Summaries(pools)
    others = {variable: law.map(summaries.change) for variable, law in laws.items() if variable not in pools}
    rest = Network(others, tuple(factor.map(summaries.change) for factor in factors))
    terms = list(map(summaries.change, terms))
    try:
        columns, ways, total = counted(list(summaries.names), events, laws, pools)
    except CannotCount:
        return None
    # A last row stands for the outcomes that the events rule out.
    shares = [Fraction(each, total) for each in (*ways.tolist(), total - ways.sum())]
    row = Variable("outcome", law=Categorical(np.arange(len(shares)), arithmetic.array(shares)))
    filled = (arithmetic.joined([x, x[:1]]) if len(x) else np.zeros(1, dtype=np.int64) for x in columns)
    values = {name: vectors.take(x, row) for name, x in zip(summaries.names.values(), filled, strict=True)}
    rest = rest.substituted(values)
    possible = Condition(ops.less(row, len(ways)))
    return Network({row: row.law} | rest.laws, (*rest.factors, possible)), list(
        map(Substitution(values), terms)
    )


def _draws(laws: Mapping[Variable, Law], terms: Sequence[Term]) -> dict[Variable, ValuePool]:
    """The draws that call for counting, and those that they meet in a term."""
    pools = pools_of(laws)
    wanted = {
        v for variable in pools if needs_counting(laws[variable]) for v in (variable, *laws[variable].parents)
    }
    terms = [*terms, *(term for variable, law in laws.items() if variable not in pools for term in law.terms)]
    parts = [part for term in terms for part in ops.conjuncts(term) if isinstance(part, Expr)]
    wanted |= variables_of(filter(tangles, terms))
    wanted |= variables_of(part for part in parts if not wanted.isdisjoint(part.variables))
    closed = ancestry(wanted & pools.keys(), laws)
    return {variable: pool for variable, pool in pools.items() if variable in closed}


def _split(factors: Sequence[Factor], pools: Mapping[Variable, ValuePool]) -> tuple[list[Term], list[Factor]]:
    """The observed events of the draws alone, and the other factors."""
    events, others = list[Term](), list[Factor]()
    for factor in factors:
        if not isinstance(factor, Condition):
            others.append(factor)
            continue
        for event in ops.conjuncts(factor.event):
            if not isinstance(event, Expr) or not event.variables <= pools.keys():
                others.append(Condition(event))
            else:
                events += vectors.rows(event)
    return events, others


class _Summaries:
    """Gives a name to each largest part of a term that mentions only draws."""

    def __init__(self, pools: Mapping[Variable, ValuePool]) -> None:
        self.pools, self.change = pools, rewriter(self._rewritten)
        self.names: dict[Term, Variable] = {}

    def _is_inside(self, term: Term) -> bool:
        return isinstance(term, Expr) and term.variables <= self.pools.keys()

    def _rewritten(self, term: Term) -> Term | None:
        if not isinstance(term, Expr) or term.variables.isdisjoint(self.pools):
            return term
        if self._is_inside(term):
            if term.size is None:
                return self.names.setdefault(term, Variable("summary"))
            return vectors.stack(*map(self.change, vectors.elements(term)))
        assert isinstance(term, Apply)
        inside = list(filter(self._is_inside, term.arguments))
        if not term.operator.is_commutative or len(inside) < 2:
            return None
        outside = (x for x in term.arguments if not self._is_inside(x))
        return term.operator(self.change(term.operator(*inside)), *map(self.change, outside))
