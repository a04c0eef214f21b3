"""A network is the part of a model that inference works on: laws for its variables, and factors."""

from collections.abc import Iterable, Mapping

from bayeslang.caching import cached_property
from bayeslang.model.expression import Substitution, Term, Variable, in_order, variables_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.laws import Density, Law


class Network:
    """Immutable. `laws` has parents first, and stands in for the laws that the variables were declared with."""

    def __init__(self, laws: dict[Variable, Law], factors: tuple[Factor, ...] = ()) -> None:
        self.laws, self.factors = laws, factors

    @staticmethod
    def of(factors: Iterable[Factor], terms: Iterable[Term] = ()) -> "Network":
        """The variables that `factors` and `terms` depend on, as they were declared."""
        factors = tuple(factors)
        wanted = variables_of(terms).union(*(factor.variables for factor in factors))
        return Network(ancestry(wanted, {}), factors)

    @cached_property
    def constrained(self) -> frozenset[Variable]:
        """The variables that some factor depends on. The others simply follow their laws."""
        mentioned = frozenset[Variable]().union(*(factor.variables for factor in self.factors))
        return frozenset(ancestry(mentioned, self.laws)) if mentioned else mentioned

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
        if not needed.constrained:
            return Network(needed.laws)
        return Network.joined([part for part in needed.parts() if not variables.isdisjoint(part.laws)])

    def pruned(self, terms: Iterable[Term] = ()) -> "Network":
        """Without the variables that neither a factor nor one of `terms` depends on."""
        wanted = variables_of(terms) | self.constrained
        return self if len(wanted) == len(self.laws) else Network(ancestry(wanted, self.laws), self.factors)

    def substituted(self, replacements: Mapping[Variable, Term]) -> "Network":
        """With the replaced variables gone. Their laws are dropped, and new variables bring their own."""
        replace = Substitution(replacements)
        laws = {
            variable: law if replace.variables.isdisjoint(law.parents) else law.map(replace)
            for variable, law in self.laws.items()
            if variable not in replacements
        }
        factors = tuple(
            f if replace.variables.isdisjoint(f.variables) else f.map(replace) for f in self.factors
        )
        new = variables_of(replacements.values())
        return Network(ancestry(new.union(laws), laws) if new else laws, factors)

    def parts(self) -> list["Network"]:
        """The independent parts. Each constant factor is a part of its own."""
        leaders = {variable: variable for variable in self.laws}

        def leader(variable: Variable) -> Variable:
            while leaders[variable] is not variable:
                leaders[variable] = leaders[leaders[variable]]
                variable = leaders[variable]
            return variable

        links = [(variable, *_neighbours(law)) for variable, law in self.laws.items()]
        for first, *rest in filter(None, (*links, *(tuple(factor.variables) for factor in self.factors))):
            for other in rest:
                leaders[leader(other)] = leader(first)
        groups: dict[object, tuple[dict[Variable, Law], list[Factor]]] = {}
        for variable, law in self.laws.items():
            groups.setdefault(leader(variable), ({}, []))[0][variable] = law
        for factor in self.factors:
            key = leader(next(iter(factor.variables))) if factor.variables else object()
            groups.setdefault(key, ({}, []))[1].append(factor)
        return [self] if len(groups) == 1 else [Network(laws, tuple(fs)) for laws, fs in groups.values()]

    @staticmethod
    def joined(parts: Iterable["Network"]) -> "Network":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        laws = {variable: law for part in parts for variable, law in part.laws.items()}
        return Network(laws, tuple(factor for part in parts for factor in part.factors))


def _neighbours(law: Law) -> Iterable[Variable]:
    return (*law.parents, *law.members) if isinstance(law, Density) else law.parents


def ancestry(variables: Iterable[Variable], laws: Mapping[Variable, Law]) -> dict[Variable, Law]:
    """The laws of `variables` and of all that they depend on, parents first; as declared, unless in `laws`."""
    found: dict[Variable, Law] = {}
    pending = in_order(variables)[::-1]
    while pending:
        variable = pending[-1]
        law = laws.get(variable) or variable.law
        if variable not in found and (missing := [v for v in law.parents if v not in found]):
            pending.extend(in_order(missing)[::-1])
            continue
        pending.pop()
        if variable not in found:
            found[variable] = law
            if isinstance(law, Density):
                pending.extend(law.members[::-1])
    return found
