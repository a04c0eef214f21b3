"""A plan: a network on its way to a solver, with what became of the variables and the terms asked for."""

from collections.abc import Iterable, Mapping, Sequence
from operator import is_
from typing import TYPE_CHECKING, Any, NamedTuple

from bayeslang.graphs import reachable
from bayeslang.inference.network import Network, ancestry
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Substitution, Term, Variable, composed, in_order, variables_of
from bayeslang.model.laws import Law

if TYPE_CHECKING:
    from bayeslang.inference.conjugate.evidence import Update
    from bayeslang.inference.solver import Sampler

_MANY = 16
"""With fewer variables, finding those that a question needs costs more than it saves."""


class Plan(NamedTuple):
    network: Network
    terms: tuple[Term, ...] = ()
    """Those of the question, in the network's variables."""
    replacements: Mapping[Variable, Term] = {}
    priors: Mapping[Variable, Law] = {}
    """The laws that the updated or integrated variables had before any observation."""
    updates: "tuple[Update, ...]" = ()
    summed: tuple[Variable, ...] = ()
    integrated: tuple[Variable, ...] = ()
    sampled: tuple[Variable, ...] = ()
    samplers: "tuple[Sampler, ...]" = ()
    fixed_continuous: int = 0
    """How many continuous variables were set to a value. A case with fewer is infinitely more probable."""
    is_cut_short: bool = False
    """Whether it is one of an endless run of cases, of which the least probable are left out."""
    unsummed: "Plan | None" = None
    """The plan before some of its variables were summed inside the integrand, for questions about those."""
    updated: tuple[object, ...] | None = None
    """What the conjugate rules were last tried on."""
    predicted: Network | None = None
    """The network that prediction last gave."""

    def rewritten(
        self, network: Network, replacements: Mapping[Variable, Term] | None = None, **changes: Any
    ) -> "Plan":
        if replacements:
            replace = Substitution(replacements)
            changes["terms"] = tuple(map(replace, self.terms))
            changes["replacements"] = composed(self.replacements, replacements)
        return self._replace(network=network, **changes)

    def asking(self, terms: Sequence[Term]) -> "Plan":
        """With the terms of a question, and the variables that only it mentions."""
        if self.unsummed:
            asked = self.unsummed.asking(terms)
            summed = set(self.summed[len(asked.summed) :])
            if not summed.isdisjoint(ancestry(variables_of(asked.terms), asked.network.laws)):
                return asked
        network, terms = self.extended(terms)
        return self._replace(network=network, terms=terms)

    def extended(self, terms: Sequence[Term]) -> tuple[Network, tuple[Term, ...]]:
        """The network and the terms that `asking` gives, without the plan around them."""
        laws, gone = self.network.laws, self.replacements
        if not gone and variables_of(terms) <= laws.keys():
            return self.network, tuple(terms)
        replace, new = Substitution(gone), ancestry(variables_of(terms), {}, laws.keys() | gone.keys())
        added = {variable: law.substituted(replace) for variable, law in new.items()}
        terms = [collected(replace(term)) for term in terms] if gone else terms
        return Network(laws | added, self.network.factors), tuple(terms)

    def folded(self) -> "Plan":
        """With the finite terms that have one value in this case as constants, which need no sample."""
        terms = self.terms if self.network.is_discrete else tuple(map(self.network.folded, self.terms))
        return self if all(map(is_, terms, self.terms)) else self._replace(terms=terms)

    @property
    def is_as_declared(self) -> bool:
        """Whether it is discrete and no step has touched it, so it is just what the question is linked to."""
        touched = self.updates or self.summed or self.replacements or self.predicted
        return not touched and self.network.is_discrete

    def focused(self, terms: Sequence[Term]) -> "Plan":
        """Without the parts that have no bearing on the terms. Its evidence is then no longer the model's."""
        if len(self.network.laws) < _MANY or self.unsummed or self.is_as_declared:
            return self
        replace, part_of = Substitution(self.replacements), self.network.part_of

        def in_network(terms: Iterable[Term]) -> list[Variable]:
            return in_order(variables_of(map(replace, terms)))

        reached = reachable(in_network(terms), lambda v: () if v in part_of else in_network(v.law.parents))
        return self._replace(network=Network.joined({part_of[v]: None for v in reached if v in part_of}))

    @staticmethod
    def together(plans: Sequence["Plan"]) -> "Plan":
        """Which way each variable goes in any of several plans."""
        ways = ("updates", "summed", "integrated", "sampled", "samplers")
        found: dict[str, Any] = {
            way: tuple(dict.fromkeys(x for plan in plans for x in getattr(plan, way))) for way in ways
        }
        return Plan(Network({}), **found)
