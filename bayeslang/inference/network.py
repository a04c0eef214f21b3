"""A network is the part of a model that inference works on: laws for its variables, and factors."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Sized
from typing import NamedTuple

from bayeslang.caching import cached_property
from bayeslang.graphs import linked_groups
from bayeslang.model.constancy import only_value_or_same
from bayeslang.model.expression import Expr, Substitution, Term, Variable, in_order, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.laws import Law
from bayeslang.model.operators import conjuncts

MOST_AXES = 3
"""Of quadrature."""
MOST_LIMITED = 40
"""Only a scalar's range can take in an inequality, so a vector this short that has one is taken apart."""


class Declared(NamedTuple):
    """The unknowns of a model, which other questions may be about. `names` is replaced when they change."""

    names: Sized
    variables: Callable[[], frozenset[Variable]]


class Network:
    """Immutable. `laws` has parents first, and stands in for the variables' declared laws."""

    def __init__(self, laws: dict[Variable, Law], factors: tuple[Factor, ...] = ()) -> None:
        self.laws, self.factors = laws, factors

    @staticmethod
    def of(factors: Iterable[Factor], terms: Sequence[Term] = ()) -> "Network":
        """The variables that `factors` and `terms` depend on, as they were declared."""
        factors = tuple(factors)
        wanted = variables_of(terms).union(*(factor.variables for factor in factors))
        network = Network(ancestry(wanted, {}), factors)
        if not terms:
            network.informed = frozenset(network.laws)
        return network

    @cached_property
    def informed(self) -> frozenset[Variable]:
        """The variables that some factor depends on. The others are barren: they just follow their laws."""
        mentioned = frozenset().union(*(factor.variables for factor in self.factors))
        return frozenset(ancestry(mentioned, self.laws)) if mentioned else mentioned

    @property
    def terms(self) -> list[Term]:
        """Those of the factors, and then of the laws."""
        parts: list[Factor | Law] = [*self.factors, *self.laws.values()]
        return [term for part in parts for term in part.terms]

    @cached_property
    def is_discrete(self) -> bool:
        return all(each.is_discrete for each in self.laws.values())

    def folded(self, term: Term) -> Term:
        """A finite term that has one value under the conditions, as that constant."""
        if not isinstance(term, Expr):
            return term
        return only_value_or_same(term, [x for each in self.conditions for x in conjuncts(each.event)])

    @cached_property
    def conditions(self) -> list[Condition]:
        return [factor for factor in self.factors if isinstance(factor, Condition)]

    @property
    def unconditioned(self) -> "Network":
        return self._without_conditions if self.conditions else self

    @cached_property
    def _without_conditions(self) -> "Network":
        return Network(
            self.laws, tuple(factor for factor in self.factors if not isinstance(factor, Condition))
        )

    def linked_to(self, variables: frozenset[Variable]) -> "Network":
        """Only what has a bearing on these variables."""
        needed = self.pruned(variables)
        if not needed.informed:
            return Network(needed.laws)
        return Network.joined([part for part in needed.parts() if not variables.isdisjoint(part.laws)])

    def pruned(self, terms: Iterable[Term] = ()) -> "Network":
        """Without the variables that neither a factor nor one of `terms` depends on."""
        wanted = variables_of(terms) | self.informed
        return self if len(wanted) == len(self.laws) else Network(ancestry(wanted, self.laws), self.factors)

    def substituted(self, replacements: Mapping[Variable, Term]) -> "Network":
        """With the replaced variables gone. Their laws are dropped, and new variables bring their own."""
        replace = Substitution(replacements)
        laws = {v: law.substituted(replace) for v, law in self.laws.items() if v not in replacements}
        factors = tuple(factor.substituted(replace) for factor in self.factors)
        new = variables_of(replacements.values())
        return Network(ancestry(new.union(laws), laws) if new else laws, factors)

    def parts(self) -> list["Network"]:
        """The independent parts. Each constant factor is a part of its own."""
        return [self] if self._separate_parts is None else list(self._separate_parts)

    @cached_property
    def _separate_parts(self) -> list["Network"] | None:
        """None if it is in one piece."""
        if len(self.laws) == 1 and all(factor.variables for factor in self.factors):
            return None

        def links(item: Variable | Factor) -> Iterable[Variable]:
            return (
                item.variables
                if isinstance(item, Factor)
                else (item, *self.laws[item].parents, *self.laws[item].members)
            )

        items: list[Variable | Factor] = [*self.laws, *self.factors]
        groups = linked_groups(items, links)
        if len(groups) == 1:
            return None
        return [
            Network(
                {item: self.laws[item] for item in group if isinstance(item, Variable)},
                tuple(item for item in group if isinstance(item, Factor)),
            )
            for group in groups
        ]

    @cached_property
    def part_of(self) -> dict[Variable, "Network"]:
        return {variable: part for part in self.parts() for variable in part.laws}

    def independent_groups(self, terms: Sequence[Term]) -> list[list[Term]]:
        """The terms in groups that depend on different independent parts."""
        part_of = self.pruned(terms).part_of
        return linked_groups(terms, lambda term: [part_of[v] for v in variables_of([term])])

    @staticmethod
    def joined(parts: Iterable["Network"]) -> "Network":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        laws = {variable: law for part in parts for variable, law in part.laws.items()}
        return Network(laws, tuple(factor for part in parts for factor in part.factors))


def width(*items: Variable | Factor) -> int:
    """How many elements or rows they have, and at least 1."""
    return max(1, sum(item.size or 1 for item in items))


def parents_of(laws: Mapping[Variable, Law]) -> frozenset[Variable]:
    """The variables that any of these depends on directly."""
    return frozenset[Variable]().union(*(law.parents for law in laws.values()))


def ancestry(
    variables: Iterable[Variable], laws: Mapping[Variable, Law], known: Container[Variable] = ()
) -> dict[Variable, Law]:
    """The laws of `variables` and their ancestors, parents first; as declared, unless in `laws`.

    The search stops at those that are `known`, and leaves them out.
    """
    found: dict[Variable, Law] = {}
    pending = in_order(variables)[::-1]
    while pending:
        if (variable := pending.pop()) in found or variable in known:
            continue
        law = laws.get(variable) or variable.law
        if missing := [v for v in law.parents if v not in found and v not in known]:
            pending += variable, *in_order(missing)[::-1]
        else:
            found[variable] = law
            pending += law.members[::-1]
    return found
