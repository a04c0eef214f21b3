"""Filtering: the past of a hidden chain as a few stand-ins for its latest states, so a step has a fixed cost.

The latest states separate the earlier ones from all that follows. A later observation or question that
reaches the past only through them is put to the stand-ins. Any other is left to the whole model.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np
from rpds import HashTrieMap

from bayeslang.caching import Cache
from bayeslang.distributions.families.normal import Normal
from bayeslang.errors import BayesError
from bayeslang.inference.cases.case import total_evidence
from bayeslang.inference.cases.partition import Partition
from bayeslang.inference.cases.parts import Parts
from bayeslang.inference.network import ancestry, parents_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.events import equation
from bayeslang.model.expression import Expr, Substitution, Term, Variable, in_order, rewriter, variables_of
from bayeslang.model.factors import Factor, Potential, check_spread_is_known
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Categorical, Law, Parametric, is_family
from bayeslang.model.laws.copies import copies
from bayeslang.model.products import square
from bayeslang.numerics.arithmetic import (
    EXACT_BITS,
    Array,
    Value,
    bits,
    settle,
    shortened,
    to_float,
)
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import ONE, Weight

_MOST_STATES, _MOST_CELLS, _KEPT_BITS = 6, 20_000, 128


class JointTable(NamedTuple):
    """The shares of the rows of some finite states, which follow uniform laws."""

    states: tuple[Variable, ...]
    rows: Array
    """The row of each joint value, or -1."""
    shares: Weight
    error: float
    """That of all the steps so far. Left in the shares, it would be doubled whenever they are normalised."""

    def factor(self, with_error: bool) -> Factor:
        shares, laws = self.shares, [cast(Categorical, each.law) for each in self.states]
        if self.error:
            shares = Weight(shares.log, self.error * with_error)

        def weigh(*values: Value) -> Weight:
            row = self.rows[tuple(law.positions(x) for law, x in zip(laws, values, strict=True))]
            return shares[row] * Weight.of((row >= 0) * self.rows.size)

        return Potential(weigh, *self.states)


class Filter(NamedTuple):
    known: "HashTrieMap[Variable, object]" = HashTrieMap()
    """The variables that the observations so far rest on."""
    stand_ins: Mapping[Variable, Term] = {}
    table: JointTable | None = None
    """None for normal states, whose stand-ins have their posterior as their laws."""
    evidence: Weight = ONE
    """That of the chain's observations, if it has a table."""
    in_floats: Mapping[Variable, Term] = {}
    """The stand-ins for questions, once the numbers of normal ones have been rounded."""

    @property
    def factors(self) -> tuple[Factor, ...]:
        """With the stand-ins' laws, they give the states' posterior and the evidence."""
        evidence = self.evidence
        return (self.table.factor(with_error=True), Potential(lambda: evidence)) if self.table else ()

    def restated(self, terms: Sequence[Term]) -> list[Term] | None:
        """In the stand-ins, unless they rest on none of the states, or on the past behind them."""
        variables = variables_of(terms)
        new = ancestry(variables, {}, self.known)
        replace = _substitution(variables, new, self.in_floats or self.stand_ins)
        is_apart = new.keys() >= variables | parents_of(new)
        return None if replace is None or is_apart else list(map(replace, terms))

    def after(self, factors: Sequence[Factor], states: Sequence[Variable] = ()) -> "Filter | None":
        """With more observations, which are then possible. By default it moves on to their states."""
        variables = variables_of(states).union(*(factor.variables for factor in factors))
        new = ancestry(variables, {}, self.known)
        states = states or _latest(factors, new)
        seen = _seen(factors)
        unseen = [variable.law for variable in (*(each for each in new if each not in seen), *states)]
        # The tail of a count would be cut before its weight is known.
        is_finite = (self.table or not self.stand_ins) and all(x.possible_values is not None for x in unseen)
        if not states or not (is_finite or all(is_family(law, Normal) for law in unseen)):
            return None
        if (replace := _substitution(variables, new, self.stand_ins)) is None:
            return None
        old = [self.table.factor(with_error=False)] if self.table else []
        parts = Parts(Partition().plus((*old, *(factor.substituted(replace) for factor in factors))), Cache())
        terms, found = list(map(replace, states)), None
        with suppress(BayesError):  # The whole model has its own words for what is wrong.
            if len(parts.networks) == len(parts.linked_to(variables_of(terms))) <= 1:
                found = (self._tabulated if is_finite else self._of_normals)(parts, states, terms)
        return found and found._replace(known=self.known.update(dict.fromkeys(new)))

    def unobserved(self, earlier: "Filter | None") -> "Filter | None":
        """The prior of its finite states, from that of `earlier` ones if it can be."""
        states = list(self.stand_ins)
        return self.table and ((earlier and earlier.after((), states)) or Filter().after((), states))

    def _tabulated(self, parts: Parts, states: Sequence[Variable], terms: list[Term]) -> "Filter | None":
        check_spread_is_known(factor for part in parts.networks for factor in part.factors)
        (case, *others), _ = parts.weighted_cases(terms)
        if others or not (solver := case.finite_solver):
            return None
        columns, shares = solver.outcomes(case.terms)
        laws = [Categorical(cast(Array, state.law.possible_values)) for state in states]
        places = tuple(law.positions(x) for law, x in zip(laws, columns, strict=True))
        if shares.method > Method.CLOSED_FORM or np.min(places) < 0:
            return None
        rows = np.full([len(law.values) for law in laws], -1)
        rows[places] = range(len(columns[0]))
        error = 0.0 if shares.exact is not None else float(np.max(shares.log_error))
        stand_ins = {state: Variable(state.name, law=law) for state, law in zip(states, laws, strict=True)}
        table = JointTable(
            tuple(stand_ins.values()), rows, shares, error + (self.table.error if self.table else 0)
        )
        evidence = self.evidence * total_evidence(parts.cases(parts.networks))
        return Filter(self.known, stand_ins, table, evidence)

    def _of_normals(self, parts: Parts, states: Sequence[Variable], terms: list[Term]) -> "Filter | None":
        (case, *others), _ = parts.weighted_cases(terms)
        network = case.network.linked_to(variables_of(case.terms))
        laws = network.laws
        if others or network.factors or not all(is_family(law, Normal) for law in laws.values()):
            return None
        if len(laws) > 2 * _MOST_STATES or not parts.are_possible(variables_of(terms)):
            return None

        def stand_ins(number: Callable[[Any], Term]) -> dict[Variable, Term]:
            return dict(zip(states, _changed(laws, case.terms, number), strict=True))

        means, variances = [x.terms[0] for x in laws.values()], [square(x.terms[1]) for x in laws.values()]
        if (numbers := _coefficients([*case.terms, *means, *variances])) is None:
            return None
        if not self.in_floats and all(
            isinstance(x, int | Fraction) and bits(x) <= EXACT_BITS // 4 for x in numbers
        ):
            return Filter(stand_ins=stand_ins(lambda number: number))
        short = stand_ins(lambda number: settle(shortened(number, _KEPT_BITS)))
        return Filter(stand_ins=short, in_floats=stand_ins(to_float))


def started(partition: Partition, recent: Sequence[Factor]) -> Filter | None:
    """For the part that all the recent observations are in, if it is a chain that can be filtered."""
    parts = partition.parts(variable for factor in recent for variable in factor.variables)
    if len(parts) != 1 or not all(factor.variables for factor in recent):
        return None
    network = parts[0].network
    states = _latest(recent, network.laws)
    found = len(network.laws) > len(states) > 0 and Filter().after(network.factors, states)
    return found._replace(known=partition.part_of) if found else None


def _substitution(
    variables: frozenset[Variable], new: Mapping[Variable, Law], stand_ins: Mapping[Variable, Term]
) -> Substitution | None:
    """None unless the variables reach the past only through the states."""
    if any(v.size or isinstance(v, Input) for v in new):
        return None
    if not (variables | parents_of(new)) - new.keys() <= stand_ins.keys():
        return None
    replace = copies(new if stand_ins else {}, values=stand_ins)
    for variable in new:
        cast(Variable, replace(variable)).law.settle()
    return replace


def _coefficients(terms: Sequence[Term]) -> list[Any] | None:
    """None unless the terms are sums and products, whose numbers are finite."""
    inside = list(applications(*terms))
    if any(part.operator not in (ops.add, ops.multiply) for part in inside):
        return None
    numbers = [
        x for x in (*terms, *(x for part in inside for x in part.arguments)) if not isinstance(x, Expr)
    ]
    return numbers if all(math.isfinite(to_float(x)) for x in numbers) else None


def _changed(
    laws: Mapping[Variable, Law], terms: Sequence[Term], number: Callable[[Any], Term]
) -> list[Term]:
    """The terms in copies of some normals, with a function applied to each variance and other constant."""
    change = rewriter(lambda term: None if isinstance(term, Expr) else number(term))
    changed = {
        variable: Parametric(Normal, change(law.terms[0]), ops.sqrt(change(square(law.terms[1]))))
        for variable, law in laws.items()
    }
    return list(map(copies(changed), map(change, terms)))


def _seen(factors: Iterable[Factor]) -> set[Term]:
    """The variables that they give values."""
    return {found[0] for found in map(equation, factors) if found}


def _latest(factors: Sequence[Factor], new: Mapping[Variable, Law]) -> list[Variable]:
    """The variables of the last factors, and the parents of the new ones, as far as a table has room."""
    last = factors[-_MOST_STATES:][::-1]
    pending, seen = [variable for factor in last for variable in in_order(factor.variables)], _seen(last)
    listed = {variable: law.possible_values for variable, law in new.items()}  # Parents first: no recursion.
    sizes: dict[Variable, int] = {}
    for variable in pending:
        if len(sizes) == _MOST_STATES:
            break
        values = listed[variable] if variable in new else variable.law.possible_values
        size = 1 if values is None else len(values)
        if not (values is None and variable in seen) and size * math.prod(sizes.values()) <= _MOST_CELLS:
            sizes.setdefault(variable, size)
        pending += in_order(variable.law.parents.difference(pending)) if variable in new else ()
    return list(sizes)
